"""What earlier releases stored opens, and does what it did in the release that stored it.

A folder of `stored` is a version of the format. `store.py` adds to one; no file in it is ever remade. The
default detector of format 1 is gone, so one that was stored must do what today's does after the same rows.
"""

import dataclasses
import gzip
import json
import zipfile
from itertools import zip_longest

import numpy as np
import pytest

from neocort.core.model import rebuild
from tests.contract.samples import CASES, MODELS, PICKLES, ROWS_LEARNED, plain, readings
from tests.contract.store import STORED, open_stored, outputs_file, sample_of, stored_files

# Another processor adds single floats in another order, and learning carries the difference along.
TOLERANCE = {"rel": 1e-3, "abs": 1e-4, "nan_ok": True}


def leaves(outputs):
    """Nested lists as a flat one, with the length of each before its items."""
    if not isinstance(outputs, list):
        return [outputs]
    return [len(outputs), *(leaf for item in outputs for leaf in leaves(item))]


DEFAULT_DETECTORS = [
    STORED / "1" / f"{name}.gz"
    for name in (
        "detector_of_three_fields",
        "fleet_of_detectors",
        "pickles/fleet_of_detectors",
        "pickles/river_detector",
    )
]
FAULT = 800  # the row at which the samples' last field goes wild


def assert_as_recorded(path, opened):
    if path in DEFAULT_DETECTORS:
        recorded = leaves(plain(sample_of(path).use(sample_of(path).make())))
    else:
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


@pytest.mark.parametrize("path", DEFAULT_DETECTORS[:2], ids=lambda path: path.stem)
def test_the_comparison_notices_a_detector_that_starts_afresh(path):
    with pytest.raises(AssertionError):
        assert_as_recorded(path, dataclasses.replace(open_stored(path)))


def test_a_default_detector_goes_on_alerting_with_no_new_warm_up():
    detector = open_stored(DEFAULT_DETECTORS[0])
    found = detector.run(*zip(*CASES["detector of three fields"].rows()[ROWS_LEARNED:], strict=True))
    assert "learning" not in found.status
    assert FAULT <= ROWS_LEARNED + found.alert.argmax() <= FAULT + 1
    assert (found.incidents[0].number, found.incidents[0].fields[0]) == (1, "field 2")


def test_so_does_each_in_a_fleet():
    fleet = open_stored(DEFAULT_DETECTORS[1])
    values, times = readings(slice(ROWS_LEARNED, None))
    for key, scale in zip(fleet.keys, (1, 50), strict=True):
        found = fleet.member(key).run(values * scale, times)
        assert "learning" not in found.status
        assert FAULT <= ROWS_LEARNED + found.alert.argmax() <= FAULT + 3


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
