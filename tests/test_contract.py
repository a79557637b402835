"""The contract that every model keeps. A new model adds one `Case`."""

import copy
import dataclasses
import pickle
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest

import neocort
from neocort import SDR, Detector, Forecaster, InputError, ModelFileError, ParameterError, SequenceModel
from neocort.core.model import rebuild
from neocort.encoders import DeltaEncoder, RandomScalarEncoder
from neocort.htm import AnomalyLikelihood, Classifier, Predictor, SpatialPooler, TemporalMemory
from neocort.streams import EventDetector

ROWS = 900


@dataclasses.dataclass
class Case:
    make: Callable
    rows: Callable  # () -> a sliceable input of ROWS rows
    run: Callable  # (model, rows) -> a list with one comparable output for each row
    step: Callable  # (model, row) -> the same for one row
    bad_row: object
    impossible: dict


def patterns(size, active):
    generator = np.random.default_rng(1)
    known = [SDR.random(size, active, generator) for _ in range(7)]
    return [known[row % 7].with_noise(generator.choice([0, 0, 0.2, 1]), generator) for row in range(ROWS)]


def readings(fields=1):
    generator = np.random.default_rng(2)
    values = np.sin(np.arange(ROWS) / 4)[:, None] + generator.normal(0, 0.05, (ROWS, fields))
    values[[3, 500]], values[800:812, -1] = np.nan, generator.normal(4, 3, 12)
    times = np.datetime64("2024-03-01") + np.arange(ROWS) * np.timedelta64(30, "m")
    return list(zip(values, times, strict=True))


def pooler(**settings):
    return Case(
        lambda: SpatialPooler((10, 10), (9, 12), active=9, seed=3, **settings),
        lambda: patterns(100, 20),
        lambda model, rows: list(model.run(rows)),
        lambda model, row: model.step(row),
        SDR(101, [100]),
        {"pool": 0},
    )


def memory(**settings):
    return Case(
        lambda: TemporalMemory(200, 4, max_segments=300, seed=3, **settings),
        lambda: patterns(200, 20),
        lambda model, rows: model.run(rows).tolist(),
        lambda model, row: model.step(row),
        SDR(201, [200]),
        {"cells_per_column": 0},
    )


def detector(make, fields=1):
    def run(model, rows):
        many = model.run([value for value, _ in rows], [time for _, time in rows])
        return list(zip(many.score, many.alert, many.raw, many.status, many.cause, strict=True))

    bad_row = (np.zeros(fields), "no time")
    return Case(make, lambda: readings(fields), run, lambda m, row: m.step(*row), bad_row, {"sensitivity": 0})


def forecaster(fields):
    def run(model, rows):
        many = model.run([value for value, _ in rows], [time for _, time in rows])
        return np.hstack((many.point, many.quantile(0.9))).tolist()

    def step(model, row):
        one = model.step(*row)
        return [*one.point, *one.quantile(0.9)]

    make, bad_row = lambda: Forecaster((4, 2), seed=3), (np.zeros(fields), "no time")
    return Case(make, lambda: readings(fields), run, step, bad_row, {"horizons": (1, 0)})


def symbols():
    """A cycle with a branch, gaps, faults, and from row 450 more one-off symbols than a small model holds."""
    generator = np.random.default_rng(5)
    rows = [name for _ in range(ROWS // 5) for name in ("a", 1, str(generator.choice(["b", "c"])), "d", 2.5)]
    rows[3], rows[310], rows[500], rows[806] = None, "d", None, "stray"
    rows[452::5] = [f"once {row}" for row in range(452, ROWS, 5)]
    return rows


def ranked(labels, probabilities):
    return [(label, float(p)) for label, p in zip(labels, probabilities, strict=True) if label is not None]


def readout(make, run, step, impossible):
    return Case(
        make,
        lambda: list(zip(patterns(200, 20), symbols(), strict=True)),
        lambda model, rows: run(model.run([sdr for sdr, _ in rows], [label for _, label in rows], top=3)),
        lambda model, row: step(model.step(*row, top=3)),
        (SDR(200, [1]), ["no label"]),
        impossible,
    )


SMALL = {"columns": 200, "cells_per_column": 16, "max_symbols": 40}


def sequence_model():
    def run(model, rows):
        return [(surprise, ranked(*next_)) for surprise, *next_ in zip(*model.run(rows, top=3), strict=True)]

    return Case(
        lambda: SequenceModel(seed=3, **SMALL),
        symbols,
        run,
        lambda model, row: (model.step(row), list(model.predict(3).items())),
        b"bytes",
        {"layers": 1},
    )


def event_detector():
    def run(model, rows):
        many = model.run(rows)
        return list(zip(many.score, many.alert, many.raw, many.status, many.cause, strict=True))

    make, step = lambda: EventDetector(seed=3, **SMALL), lambda model, row: model.step(row)
    return Case(make, symbols, run, step, b"bytes", {"sensitivity": 0})


CASES = {
    "global pooler": pooler(),
    "local boosted pooler": pooler(inhibition_radius=2, pool_radius=3, boost=3.0),
    "memory": memory(),
    "punishing memory": memory(punishment=0.02),
    "likelihood": Case(
        lambda: AnomalyLikelihood(warm_up=50),
        lambda: np.random.default_rng(4).random(ROWS).tolist(),
        lambda model, rows: model.run(rows).tolist(),
        lambda model, row: model.step(row),
        1.5,
        {"window": 0},
    ),
    "classic detector": detector(lambda: Detector.classic(-2, 2, seed=3)),
    "detector": detector(lambda: Detector(seed=3)),
    "detector of three fields": detector(lambda: Detector(seed=3), fields=3),
    "forecaster": forecaster(fields=1),
    "forecaster with context": forecaster(fields=2),
    "classifier": readout(
        lambda: Classifier(200, max_labels=40),
        lambda ranking: list(map(ranked, *ranking)),
        lambda chances: list(chances.items()),
        {"rate": 0},
    ),
    "predictor": readout(
        lambda: Predictor(200, (1, 4), max_labels=40),
        lambda ranking: [list(map(ranked, *row)) for row in zip(*ranking, strict=True)],
        lambda forecasts: [list(chances.items()) for chances in forecasts.values()],
        {"horizons": (1, 0)},
    ),
    "delta encoder": Case(
        lambda: DeltaEncoder(RandomScalarEncoder(0.01)),
        lambda: [float(value[0]) for value, _ in readings()],
        lambda model, rows: list(model.encode(rows)),
        lambda model, row: model.encode(row),
        "no number",
        {"encoder": None},
    ),
    "sequence model": sequence_model(),
    "event detector": event_detector(),
}


@pytest.fixture(params=CASES.values(), ids=CASES.keys())
def case(request):
    return request.param


def test_parameters_are_frozen_and_validated(case):
    model = case.make()
    ((name, value),) = case.impossible.items()
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(model, name, value)
    with pytest.raises(ParameterError, match=name):
        dataclasses.replace(model, **case.impossible)


def test_state_is_plain_arrays(case):
    model = case.make()
    case.run(model, case.rows())
    _, arrays = model.snapshot()
    assert arrays
    assert all(type(array) is np.ndarray and array.dtype.kind in "biuf" for array in arrays.values())


def test_step_equals_run(case):
    model, rows = case.make(), case.rows()
    assert [case.step(model, row) for row in rows] == case.run(case.make(), rows)


def test_chunking_changes_nothing(case):
    model, rows = case.make(), case.rows()
    cuts = [0, 0, 1, 2, 130, 131, 640, ROWS]
    chunked = [out for a, b in pairwise(cuts) for out in case.run(model, rows[a:b])]
    assert chunked == case.run(case.make(), rows)


def test_threads_change_nothing(case):
    rows = case.rows()
    with ThreadPoolExecutor(3) as threads:
        results = list(threads.map(lambda _: case.run(case.make(), rows), range(3)))
    assert results == [case.run(case.make(), rows)] * 3


def through_file(model, folder):
    model.save(folder / "model")
    return neocort.load(folder / "model")


@pytest.mark.parametrize("cut", [0, 1, 333, 805])
@pytest.mark.parametrize(
    "carry",
    [through_file, lambda model, _: pickle.loads(pickle.dumps(model)), lambda model, _: copy.deepcopy(model)],
    ids=["file", "pickle", "deepcopy"],
)
def test_continuing_a_copy_equals_never_stopping(case, carry, cut, tmp_path):
    model, rows = case.make(), case.rows()
    case.run(model, rows[:cut])
    carried = carry(model, tmp_path)
    assert type(carried) is type(model)
    assert repr(carried) == repr(model)
    assert case.run(carried, rows[cut:]) == case.run(model, rows[cut:])


def test_a_rejected_call_changes_nothing(case):
    model, rows = case.make(), case.rows()
    first = case.run(model, rows[:100])
    with pytest.raises(InputError):
        case.step(model, case.bad_row)
    with pytest.raises(InputError):
        case.run(model, [*rows[100:110], case.bad_row])
    assert first + case.run(model, rows[100:]) == case.run(case.make(), rows)


def test_forged_state_is_refused_or_harmless(case):
    """Tests run with bounds checks on, so an index that loading let through would raise here."""
    model, rows = case.make(), case.rows()
    case.run(model, rows[:400])
    description, arrays = model.snapshot()
    for name, array in arrays.items():
        extremes = (np.nan, -1e38, 1e38) if array.dtype.kind == "f" else _integer_extremes(array.dtype)
        for forged in [array.astype(np.complex64), array[None], *(np.full_like(array, x) for x in extremes)]:
            try:
                loaded = rebuild(description, arrays | {name: forged})
            except ModelFileError:
                continue
            assert forged.dtype == array.dtype
            assert len(case.run(loaded, rows[400:420])) == 20
        with pytest.raises(ModelFileError):
            rebuild(description, {key: value for key, value in arrays.items() if key != name})


def _integer_extremes(dtype):
    return (True,) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max, 100)
