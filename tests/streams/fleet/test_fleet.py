import copy
import gc
import pickle
import tempfile

import numpy as np
import pandas as pd
import polars as pl
import pytest

import neocort
from neocort import Detector, Fleet, InputError, ModelFileError, ParameterError
from neocort.core.model import rebuild
from neocort.streams import EventDetector

NAMES = ["a", "../b", "/c"]
ROWS = 4500
KEYS = np.random.default_rng(0).choice(NAMES, ROWS)
TIMES = np.datetime64("2024-03-01T00:00:00", "us") + np.arange(ROWS) * np.timedelta64(1, "m")
VALUES = np.sin(np.arange(ROWS) / 24) + np.random.default_rng(1).normal(0, 0.05, ROWS)
VALUES[4300] = 50


@pytest.fixture(scope="module")
def alone():
    scores, causes = np.empty(ROWS), np.empty(ROWS, object)
    for name in NAMES:
        rows = np.flatnonzero(name == KEYS)
        results = Detector(seed=3).run(VALUES[rows], TIMES[rows])
        scores[rows], causes[rows] = results.score, results.cause
    assert causes[4300]
    return list(zip(scores, causes, strict=True))


def run(fleet, start=0, stop=ROWS):
    results = fleet.run(VALUES[start:stop], TIMES[start:stop], keys=KEYS[start:stop])
    return list(zip(results.score, results.cause, strict=True))


@pytest.mark.parametrize("settings", [{"workers": 1}, {"workers": 3}, {"workers": 2, "memory": 0}])
def test_results_are_those_of_each_key_alone(alone, settings):
    fleet = Fleet(Detector(seed=3), **settings)
    stepped = [fleet.step(VALUES[row], TIMES[row], key=KEYS[row]) for row in range(20)]
    rest = run(fleet, 20, 20) + run(fleet, 20, 2200) + run(fleet, 2200)
    assert [(one.score, one.cause) for one in stepped] + rest == alone


def test_idle_models_go_to_a_folder_that_vanishes(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    fleet = Fleet(memory=2**20)
    fleet.run(np.ones(24), keys=[f"../{number}" for number in range(24)])
    assert 0 < fleet.nbytes <= max(fleet.memory, 2 * fleet.member("../23").nbytes)
    assert len(list(tmp_path.glob("*/*.npz"))) >= 9
    del fleet
    gc.collect()
    assert not list(tmp_path.iterdir())


def through_file(fleet):
    with tempfile.TemporaryDirectory() as folder:
        fleet.save(f"{folder}/fleet")
        return neocort.load(f"{folder}/fleet")


@pytest.mark.parametrize(
    "carry", [through_file, copy.deepcopy, lambda fleet: pickle.loads(pickle.dumps(fleet))]
)
@pytest.mark.parametrize("cut", [0, 2000])
def test_continuing_a_copy_equals_never_stopping(alone, carry, cut):
    fleet = Fleet(Detector(seed=3), memory=0)
    assert run(fleet, 0, cut) + run(carry(fleet), cut) == alone


@pytest.mark.parametrize("kind", [pl.DataFrame, pd.DataFrame, lambda data: pl.DataFrame(data).to_arrow()])
def test_a_table_comes_back_as_the_same_kind(alone, kind):
    table = kind({"time": TIMES, "host": KEYS, "rack": np.ones(ROWS, int), "value": VALUES})
    fleet = Fleet(Detector(seed=3))
    results = fleet.run(table, keys=["host", "rack"])
    assert type(results) is type(table)
    assert np.asarray(results["anomaly_score"]).tolist() == [score for score, _ in alone]
    assert set(through_file(fleet).keys) == {(name, 1) for name in NAMES}


def test_all_keys_have_the_first_rows_fields():
    fleet = Fleet()
    fleet.step({"x": 1, "y": 2}, key="a")
    fleet.step({"y": 2, "x": 1}, key="b")
    assert fleet.member("b").field_names == ("x", "y")


def test_missing_keys_are_one_key():
    fleet = Fleet()
    fleet.run(pd.DataFrame({"host": pd.array(["a", None, None], "string"), "value": 1.0}), keys="host")
    fleet.run([1, 2, 3], keys=[np.nan, float("nan"), None])
    assert fleet.keys == ("a", None)


def test_a_rejected_call_changes_nothing(alone):
    fleet = Fleet(Detector(seed=3))
    first = run(fleet, 0, 100)
    for values, times, keys in [
        ([1, 2], None, ["a"]),
        ([1, 2], None, "ab"),
        ([1, "x"], None, ["a", "new"]),
        ([1, 2], [TIMES[0], "no time"], ["a", "new"]),
        (np.ones((2, 2)), None, ["new", "a"]),
        (pl.DataFrame({"value": [1.0]}), None, "host"),
        (pl.DataFrame({"host": ["a"], "value": [1.0], "alert": ["x"]}), None, "host"),
    ]:
        with pytest.raises(InputError):
            fleet.run(values, times, keys=keys)
    with pytest.raises(InputError, match="no key 'new'"):
        fleet.member("new")
    assert first + run(fleet, 100) == alone
    assert set(fleet.keys) == set(NAMES)


@pytest.mark.parametrize("settings", [{"model": "x"}, {"workers": 0}, {"memory": -1}])
def test_impossible_parameters_are_named(settings):
    with pytest.raises(ParameterError, match=next(iter(settings))):
        Fleet(**settings)


@pytest.mark.parametrize("index", [b"{", b"[[], 3]", b'[[1], ["a"]]', b'[["value"], ["a", "b"]]'])
def test_a_forged_list_of_keys_is_refused(index):
    fleet = Fleet()
    fleet.step(1.0, key="a")
    description, arrays = fleet.snapshot()
    with pytest.raises(ModelFileError):
        rebuild(description, arrays | {"index": np.frombuffer(index, np.uint8)})


def test_a_fleet_of_event_detectors():
    events = np.array(["open", "read", "close"] * 300).repeat(2)
    events[1604] = "open"
    results = through_file(Fleet(EventDetector())).run(events, keys=[0, 1] * 900)
    assert results.score[::2].tolist() == EventDetector().run(events[::2]).score.tolist()
    assert list(results.causes) == [1604]
