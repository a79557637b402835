"""Add what a folder of `stored` lacks: `python -m tests.contract.store VERSION [NAME ...]`.

Run it with the release that writes that version of the format. It replaces no file. Without names it makes
no sample, and only records the outputs of those that have none.
"""

import gzip
import json
import pickle
import sys
import tempfile
from pathlib import Path

import neocort
from tests.contract.samples import MODELS, PICKLES, plain

STORED = Path(__file__).parent / "stored"


def stored_files(version="*"):
    """Every model file and pickle."""
    return sorted([*STORED.glob(f"{version}/*.gz"), *STORED.glob(f"{version}/pickles/*.gz")])


def sample_of(path):
    return (PICKLES if path.parent.name == "pickles" else MODELS)[path.stem.replace("_", " ")]


def outputs_file(path):
    return path.parent / "outputs" / f"{path.stem}.json.gz"


def open_stored(path):
    """The model or other object that a stored file holds."""
    content = gzip.decompress(path.read_bytes())
    if path.parent.name == "pickles":
        return pickle.loads(content)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model").write_bytes(content)
        return neocort.load(Path(folder, "model"))


def as_bytes(path):
    made = sample_of(path).make()
    if path.parent.name == "pickles":
        return pickle.dumps(made)
    with tempfile.TemporaryDirectory() as folder:
        made.save(Path(folder, "model"))
        return Path(folder, "model").read_bytes()


def outputs(path):
    return json.dumps(plain(sample_of(path).use(open_stored(path)))).encode()


def add(path, content):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(content(), mtime=0))


if __name__ == "__main__":
    version, *names = sys.argv[1:]
    for name in names:  # such as detector or pickles/encoders
        path = STORED / version / f"{name}.gz"
        add(path, lambda path=path: as_bytes(path))
    for path in stored_files(version):
        add(outputs_file(path), lambda path=path: outputs(path))
