"""What earlier releases stored opens, and does what it did in the release that stored it.

A folder of `stored` is a version of the format. `store.py` adds to one; no file in it is ever remade.
"""

import gzip
import json
import zipfile
from itertools import zip_longest

import numpy as np
import pytest

from neocort.core.model import rebuild
from tests.contract.samples import CASES, MODELS, PICKLES, plain
from tests.contract.store import STORED, open_stored, outputs_file, sample_of, stored_files

# Another processor adds single floats in another order, and learning carries the difference along.
TOLERANCE = {"rel": 1e-3, "abs": 1e-4, "nan_ok": True}


def leaves(outputs):
    """Nested lists as a flat one, with the length of each before its items."""
    if not isinstance(outputs, list):
        return [outputs]
    return [len(outputs), *(leaf for item in outputs for leaf in leaves(item))]


def assert_as_recorded(path, opened):
    recorded = leaves(json.loads(gzip.decompress(outputs_file(path).read_bytes())))
    expected = [pytest.approx(leaf, **TOLERANCE) if isinstance(leaf, float) else leaf for leaf in recorded]
    pairs = enumerate(zip_longest(leaves(plain(sample_of(path).use(opened))), expected, fillvalue=...))
    # Only the first difference is shown, since pytest can take an hour to lay out all of them.
    assert next(((place, found, wanted) for place, (found, wanted) in pairs if found != wanted), None) is None


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("path", stored_files(), ids=lambda path: path.relative_to(STORED).as_posix())
def test_it_opens_and_does_what_was_recorded(path):
    assert_as_recorded(path, open_stored(path))


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("detector_of_three_fields", "peaks"),
        ("fleet_of_detectors", "peaks"),
        ("forecaster_with_context", "weights"),
        ("fleet_of_forecasters", "weights"),
        ("real_time_net", "weights"),
    ],
)
def test_the_comparison_notices_when_something_learned_is_lost(name, part):
    path = STORED / "1" / f"{name}.gz"
    description, arrays = open_stored(path).snapshot()
    zeroed = {key: np.zeros_like(array) for key, array in arrays.items() if key.endswith(part)}
    assert zeroed
    damaged = rebuild(description, arrays | zeroed)
    with pytest.raises(AssertionError):
        assert_as_recorded(path, damaged)


def test_the_file_from_numpy_2_0_has_its_stray_member():
    with gzip.open(STORED / "1" / "likelihood_under_numpy_2.0.gz") as file, zipfile.ZipFile(file) as archive:
        assert "allow_pickle.npy" in archive.namelist()


def test_every_class_of_model_and_every_pickle_is_stored():
    files = {path: path.stem.replace("_", " ") for path in stored_files()}
    assert {name for path, name in files.items() if path.parent.name == "pickles"} == set(PICKLES)
    models = {name for path, name in files.items() if path.parent.name != "pickles"}
    assert models >= set(MODELS) - set(CASES)
    kinds = {name: type(case.make()) for name, case in CASES.items()}
    assert {kinds[name] for name in models & set(CASES)} == set(kinds.values())
