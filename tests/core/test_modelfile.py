import json
import os

import numpy as np
import pytest

import neocort
from neocort import ModelFileError
from neocort.core import modelfile
from neocort.core.migrations import present_version
from neocort.htm import AnomalyLikelihood


@pytest.fixture
def saved(tmp_path):
    model = AnomalyLikelihood(window=4)
    model.run([0.25, 0.5])
    model.save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, change, write=np.savez):
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["neocort.json"].tobytes())
    change(header, arrays)
    with path.open("wb") as file:
        write(file, **arrays | {"neocort.json": np.frombuffer(json.dumps(header).encode(), np.uint8)})


def test_it_is_one_file_of_named_arrays(saved):
    assert list(saved.parent.iterdir()) == [saved]
    with np.load(saved, allow_pickle=False) as archive:
        assert set(archive) == {
            "neocort.json",
            *(n for n, a in neocort.load(saved).snapshot()[1].items() if a.ndim),
        }
        assert archive["recent"].tolist() == [0.25, 0.5, 0, 0]


def test_every_truncation_is_refused(saved):
    whole = saved.read_bytes()
    for length in range(0, len(whole), 7):
        saved.write_bytes(whole[:length])
        with pytest.raises(ModelFileError, match="truncated"):
            neocort.load(saved)


def test_a_flipped_bit_is_refused_unless_it_changes_nothing(saved):
    whole, expected, refused = saved.read_bytes(), repr(neocort.load(saved).snapshot()), 0
    for place in range(len(whole)):
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :])
        try:
            assert repr(neocort.load(saved).snapshot()) == expected
        except ModelFileError:
            refused += 1
    assert refused > len(whole) / 2


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda header, arrays: arrays["recent"].fill(0), "altered"),
        (lambda header, arrays: header["model"]["parameters"].update(history=5), "altered"),
        (lambda header, arrays: header["numbers"].update(steps=7), "altered"),
        (lambda header, arrays: header.update(version=99), "format version 99, newer"),
        (lambda header, arrays: header.update(version=0), "version, 0, is not valid"),
        (lambda header, arrays: arrays.update(recent=np.array([print], object)), "not a neocort model"),
    ],
)
def test_a_changed_file_is_refused_with_the_reason(saved, change, reason):
    rewrite(saved, change)
    with pytest.raises(ModelFileError, match=f"cannot load .*model: .*{reason}"):
        neocort.load(saved)


def test_a_compressed_file_is_refused_before_it_is_unpacked(saved):
    rewrite(saved, lambda header, arrays: None, np.savez_compressed)
    with pytest.raises(ModelFileError, match="compressed"):
        neocort.load(saved)


@pytest.mark.parametrize(
    ("description", "reason"),
    [
        ({"class": "htm.Oracle", "parameters": {}}, "does not know"),
        ({"class": "htm.Segment", "parameters": {}}, "does not know"),
        ({"class": "__main__.main", "parameters": {}}, "does not know"),
        ({"class": "htm.AnomalyLikelihood", "parameters": {"window": 0}}, "window"),
        ({"class": "htm.AnomalyLikelihood", "parameters": {"colour": 0}}, "colour"),
        ({"class": "htm.AnomalyLikelihood", "parameters": "none"}, "parameters"),
        ({"class": "htm.AnomalyLikelihood", "parameters": {}}, "lacks"),
        ({"class": "encoders.DateEncoder", "parameters": {}}, "no model"),
    ],
)
def test_a_file_with_a_valid_checksum_is_still_checked(tmp_path, description, reason):
    modelfile.write_model(tmp_path / "model", description | {"version": present_version()}, {})
    with pytest.raises(ModelFileError, match=reason):
        neocort.load(tmp_path / "model")


def test_a_failed_save_leaves_the_old_file_whole(saved, monkeypatch):
    def full_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, os.strerror(28))

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(OSError, match="No space"):
        AnomalyLikelihood().save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_saving_keeps_a_file_private(saved):
    saved.chmod(0o600)
    AnomalyLikelihood().save(saved)
    assert saved.stat().st_mode & 0o777 == 0o600
