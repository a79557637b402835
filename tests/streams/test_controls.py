"""The detector's controls, and the zone that it takes from its input."""

import copy
import dataclasses

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import neocort
from neocort import Detector, Fleet, InputError, ParameterError
from neocort.streams import detector as module
from neocort.streams.controls import AUTO, COUNTER, GAUGE
from neocort.streams.detection.kernel import DetectorState

TIMES = np.datetime64("2024-03-26", "us") + np.arange(2000) * np.timedelta64(5, "m")
RISE, FALL = 1000, 1600


def faulty():
    values = np.random.default_rng(0).normal(250, 2, len(TIMES))
    values[RISE : RISE + 3] += 100
    values[FALL : FALL + 3] -= 200
    return values


def found(detector, values=None):
    alerts = detector.run(faulty() if values is None else values, TIMES).alert
    return [row for row in (RISE, FALL) if alerts[row : row + 3].any()]


@pytest.mark.parametrize(
    ("controls", "rows"),
    [
        ({}, [RISE, FALL]),
        ({"direction": "up"}, [RISE]),
        ({"direction": {"value": "DOWN"}}, [FALL]),
        ({"min_change": 150}, [FALL]),
        ({"ignore_spans": [(TIMES[RISE], TIMES[RISE + 2])]}, [FALL]),
        ({"ignore_spans": "2024-03-31T15:00/2024-03-31T16:00", "timezone": "Europe/Berlin"}, [RISE]),
    ],
)
def test_a_control_leaves_only_the_faults_that_matter(controls, rows):
    assert found(Detector(**controls)) == rows


def test_each_field_gets_its_own_controls_whenever_its_name_is_learned(monkeypatch):
    built, build = [], module.new_detector_state
    monkeypatch.setattr(module, "new_detector_state", lambda *given: built.append(given[0]) or build(*given))
    controls = {"direction": {"b": "down"}, "min_change": 2, "kind": {"c": "counter", "a": "gauge"}}
    row = {"a": 1.0, "b": 2.0, "c": 3.0}
    for use in (
        lambda: Detector(fields=list(row), **controls),
        lambda: Detector(**controls).step(row),
        lambda: Detector(**controls).run(pl.DataFrame([row] * 5)),
        lambda: Fleet(Detector(**controls)).run(pl.DataFrame([row | {"host": "x"}] * 5), keys="host"),
    ):
        use()
        assert [each.tolist() for each in built[-1]] == [[0, -1, 0], [2, 2, 2], [GAUGE, AUTO, COUNTER]]


def test_a_misspelt_field_is_refused_and_changes_nothing():
    with pytest.raises(ParameterError, match="direction names 'cpo', but the fields are 'cpu', 'disk'"):
        Detector(fields=["cpu", "disk"], direction={"cpo": "up"})
    detector = Detector(kind={"cpu": "gauge"})
    for values in (faulty(), pl.DataFrame({"cpo": faulty()}), pd.Series(faulty(), TIMES, name="disk")):
        with pytest.raises(ParameterError, match="kind names 'cpu'"):
            detector.run(values)
    assert detector.run(pd.Series(faulty(), TIMES, name="cpu")).incidents[0].fields == ("cpu",)


@pytest.mark.parametrize(
    "control",
    [{"direction": "sideways"}, {"min_change": -1}, {"min_change": {"a": "big"}}, {"kind": ["gauge"]}],
)
def test_a_bad_value_is_refused(control):
    with pytest.raises(ParameterError, match=next(iter(control))):
        Detector(**control)


EVERY = {
    "direction": {"value": "up"},
    "min_change": 3,
    "kind": "gauge",
    "timezone": "Europe/Berlin",
    "holidays": ["DE", "2024-03-28"],
    "ignore_spans": ["2024-03-27"],
}


@pytest.mark.parametrize("name", EVERY)
def test_the_classic_pipeline_refuses_it(name):
    with pytest.raises(ParameterError, match=f"takes no {name}"):
        Detector.classic(0, 100, **{name: EVERY[name]})


def test_controls_are_stored_and_hash(tmp_path):
    detector = Detector(**EVERY)
    detector.run(faulty()[:900], TIMES[:900])
    detector.save(tmp_path / "model")
    loaded = neocort.load(tmp_path / "model")
    assert hash(dataclasses.astuple(loaded)) == hash(dataclasses.astuple(dataclasses.replace(detector)))
    scores = [each.run(faulty()[900:], TIMES[900:]).score for each in (loaded, detector)]
    np.testing.assert_array_equal(*scores)


def test_spans_need_times():
    with pytest.raises(InputError, match="pass times="):
        Detector(ignore_spans="2024-03-27").run(faulty())


@pytest.fixture
def wall_clocks(monkeypatch):
    """The local times that kernels have been given."""
    seen, advance = [], DetectorState.advance

    def spy(state, inputs, row, stop, learn, out):
        reached = advance(state, inputs, row, stop, learn, out)
        seen.extend(inputs[2][row : reached if reached >= 0 else ~reached].tolist() if learn else ())
        return reached

    monkeypatch.setattr(DetectorState, "advance", spy)
    return seen


ZONED = pd.date_range("2024-03-30 22:00", periods=12, freq="h", tz="Europe/Berlin")
VALUES = np.linspace(5.5, 9.5, len(ZONED))
FRAME = pd.DataFrame({"time": ZONED, "load": VALUES})
TEXTS = [time.isoformat() for time in ZONED]


@pytest.mark.parametrize(
    "use",
    [
        lambda model: model.run(VALUES, ZONED),
        lambda model: model.run(VALUES, FRAME["time"]),
        lambda model: model.run(VALUES, list(ZONED.to_pydatetime())),
        lambda model: model.run(VALUES, np.array(TEXTS)),
        lambda model: model.run(VALUES, pl.Series(ZONED)),
        lambda model: model.run(VALUES, pa.array(ZONED)),
        lambda model: model.run(FRAME),
        lambda model: model.run(FRAME[::-1]),
        lambda model: model.run(FRAME.set_index("time")),
        lambda model: model.run(FRAME.set_index("time")["load"]),
        lambda model: model.run(FRAME[["load"]], ZONED),
        lambda model: model.run(FRAME.assign(time=TEXTS)),
        lambda model: model.run(FRAME.astype({"time": object})),
        lambda model: model.run(FRAME.convert_dtypes(dtype_backend="pyarrow")),
        lambda model: model.run(pl.from_pandas(FRAME)),
        lambda model: model.run(pa.Table.from_pandas(FRAME)),
        lambda model: [model.run(FRAME[row : row + 4]) for row in (0, 4, 8)],
        lambda model: list(map(model.step, VALUES, TEXTS)),
        lambda model: list(map(model.step, VALUES, ZONED)),
        lambda model: [model.step(row) for _, row in FRAME.iterrows()],
        lambda model: [model.step(row) for _, row in FRAME.set_index("time").iterrows()],
        lambda model: Fleet(model).run(FRAME.assign(host="a"), keys="host"),
        lambda model: Fleet(model).run(VALUES, ZONED, keys=["a"] * len(VALUES)),
        lambda _: Detector(timezone="Europe/Berlin").run(VALUES, ZONED.tz_convert(None)),
        lambda _: Detector(timezone="Europe/Berlin").run(VALUES, ZONED.tz_convert("Asia/Tokyo")),
    ],
)
def test_the_kernel_gets_the_inputs_wall_clock(use, wall_clocks):
    use(Detector())
    assert wall_clocks == ZONED.tz_localize(None).as_unit("us").asi8.tolist()


def test_blank_rows_in_the_future_are_no_fault_and_leave_no_trace(set_present):
    values, blanks, detector = faulty(), np.full(1100, np.nan), Detector()
    detector.run(values[:900], TIMES[:900])
    stepped, untouched = copy.deepcopy(detector), copy.deepcopy(detector)
    assert copy.deepcopy(detector).run(blanks, TIMES[900:]).alert.sum() == 1
    set_present(TIMES[899])
    ahead = detector.run(blanks, TIMES[900:])
    assert not ahead.alert.any()
    assert [one.status for one in map(stepped.step, blanks, TIMES[900:])] == ahead.status.tolist()
    wanted = untouched.run(values[900:], TIMES[900:])
    for each in (detector, stepped):
        many = each.run(values[900:], TIMES[900:])
        np.testing.assert_array_equal([many.score, many.expected], [wanted.score, wanted.expected])
        assert many.incidents == wanted.incidents
