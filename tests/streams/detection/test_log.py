"""The incident log, on made-up verdicts and through the detectors."""

import pickle
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest

from neocort import Detector, Fleet
from neocort.core.model import rebuild
from neocort.core.times import NO_TIME
from neocort.streams import EventDetector
from neocort.streams.detection.log import IncidentLog, News
from neocort.streams.detections import FAULTY, INCIDENT, NORMAL, STARTS, verdicts


def logged(*fields, cuts=(), times=None):
    """Each field is a character for each row: healthy (.), a severity, or a letter that alerts."""
    names, rows = list("xyz"[: len(fields)]), len(fields[0])
    out = verdicts(rows, len(fields))
    for place, text in enumerate(fields):
        for row, mark in enumerate(text):
            if mark != ".":
                out.flags[row, place] = FAULTY + STARTS * mark.isalpha()
                out.details[row, place] = "_abcdefghi".index(mark) if mark.isalpha() else int(mark), row, -row
    out.status[:] = np.where(out.flags.any(axis=1), INCIDENT, NORMAL)
    times = np.full(rows, NO_TIME) if times is None else np.array(times)
    log, news = IncidentLog(), News([], {})
    for first, stop in pairwise([0, *cuts, rows]):
        part = type(out)(*(array[first:stop] for array in out))
        alerts = np.flatnonzero((part.flags & STARTS).any(axis=1)).tolist()
        log.take(part, times[first:stop], {row: f"alert {first + row}" for row in alerts}, names, news, first)
        arrays, log = log.export(), IncidentLog()
        log.restore(arrays, len(names))
    return log.incidents(news, names), {
        row: [i.number for i in over] for row, over in news.recoveries.items()
    }


def outline(incidents):
    return [(i.start, i.peak, i.end, i.severity, "".join(i.fields)) for i in incidents]


def test_an_incident_ends_at_its_last_felt_row_and_recovers_after_the_calm_ones():
    (incident,), recoveries = logged("..b350200..")
    assert outline([incident]) == [(2, 4, 6, 5, "x")]
    assert (incident.seen, incident.expected, incident.cause) == (4, -4, "alert 2")
    assert (incident.ongoing, recoveries) == (False, {9: [1]})


def test_a_field_that_turns_faulty_joins_the_latest_incident_and_others_overlap():
    incidents, recoveries = logged(".a1111111.", "...b22....", "....171...")
    assert outline(incidents) == [(1, 1, 8, 1, "x"), (3, 5, 6, 7, "zy")]
    assert recoveries == {7: [2], 9: [1]}


def test_a_new_alert_takes_its_fields_and_supersedes_an_incident_that_keeps_none():
    incidents, recoveries = logged(".a1e55", ".a111g")
    assert outline(incidents) == [(1, 1, 4, 1, "xy"), (3, 3, 5, 5, "x"), (5, 5, 5, 7, "y")]
    assert [(i.superseded, i.ongoing) for i in incidents] == [(True, False), (False, True), (False, True)]
    assert not recoveries


def test_a_row_with_no_time_takes_the_one_before():
    (incident,), _ = logged(".a31.", times=[10, NO_TIME, 30, NO_TIME, 50], cuts=(1, 3))
    assert [time.astype(int) for time in (incident.start, incident.peak, incident.end)] == [10, 30, 30]


@pytest.mark.parametrize("seed", range(10))
def test_chunking_and_saving_change_nothing(seed):
    generator = np.random.default_rng(seed)
    fields = ["".join(generator.choice(list("....00123459ch"), 80)) for _ in range(3)]
    whole = logged(*fields)
    assert len(whole[0]) > 10
    assert logged(*fields, cuts=range(1, 80)) == whole
    assert logged(*fields, cuts=sorted(generator.integers(0, 80, 9).tolist())) == whole


def outage(fields=1):
    values = np.random.default_rng(0).normal(250, 2, (1500, fields))
    values[1200:1210, -1] = 0
    return values, np.datetime64("2024-03-01", "us") + np.arange(1500) * np.timedelta64(5, "m")


def test_a_detector_tells_of_an_outage():
    values, times = outage(2)
    many = Detector(fields=["cpu", "requests"]).run(values, times)
    worst = max(many.incidents, key=lambda incident: incident.severity)
    assert (worst.start, worst.fields[0], worst.seen) == (times[1200], "requests", 0)
    assert worst.expected == pytest.approx(250, abs=5)
    assert times[1209] <= worst.end < times[1300]
    assert [worst] in many.recoveries.values()
    assert many.expected.shape == many.lower.shape == many.upper.shape == many.counted.shape == values.shape
    assert (many.lower[1100] < 250).all()
    assert (many.upper[1100] > 250).all()


@pytest.mark.parametrize("fields", [1, 2])
def test_step_equals_run_across_a_save(fields):
    values, times = outage(fields)
    many, detector, ones = Detector().run(values, times), Detector(), []
    for row in range(len(values)):
        detector = pickle.loads(pickle.dumps(detector)) if row == 1205 else detector
        ones.append(detector.step(values[row], times[row]))
    assert list({i.number: i for one in ones for i in one.incidents}.values()) == many.incidents
    assert {row: list(one.recoveries) for row, one in enumerate(ones) if one.recoveries} == many.recoveries
    for part in ("expected", "lower", "upper"):
        stepped = np.reshape([getattr(one, part) for one in ones], values.shape)
        np.testing.assert_array_equal(stepped, getattr(many, part))


def test_a_detection_still_unpacks_as_five_and_pickles_whole():
    detector = Detector()
    detector.run(*outage())
    one = pickle.loads(pickle.dumps(detector.step(250.0)))
    assert tuple(one) == (one.score, one.alert, one.raw, one.status, one.cause)
    assert one.lower < one.expected < one.upper


def test_a_model_stored_with_no_log_opens_and_sees_its_incident_end():
    values, times = outage()
    detector = Detector()
    detector.run(values[:1205], times[:1205])
    description, arrays = detector.snapshot()
    opened = rebuild(description, {name: array for name, array in arrays.items() if "log." not in name})
    assert min(opened.run(values[1205:], times[1205:]).recoveries.items())[1][0].start == times[1205]


def test_events_and_the_classic_pipeline_have_incidents_and_no_band():
    events = EventDetector().run(["open", "read", "close"] * 200 + ["close"] + ["open", "read", "close"] * 9)
    classic = Detector.classic(0, 100).run([10, 20, 30] * 300 + [*range(100, 0, -7)] + [10, 20, 30] * 50)
    for many in (events, classic):
        assert [incident.start for incident in many.incidents] == list(many.causes) != []
        assert np.isnan(many.expected).all()
        assert list(many.columns()) == ["anomaly_score", "alert", "status", "cause"]


def test_a_fleet_gives_each_incident_its_key():
    values, times = outage(2)
    both = np.stack([np.roll(values, 50, axis=0), values], axis=1).reshape(-1, 2)
    many = Fleet().run(both, times.repeat(2), keys=["a", "b"] * len(times))
    assert [(i.key, i.start) for i in many.incidents if i.seen == 0] == [
        ("b", times[1200]),
        ("a", times[1250]),
    ]
    assert all(over[0].key == "ab"[row % 2] for row, over in many.recoveries.items())
    np.testing.assert_array_equal(many.expected[1::2], Detector().run(values, times).expected)


def test_the_band_gives_way_to_a_frames_own_columns():
    values, times = outage()
    frame = pl.DataFrame({"time": times, "load": values[:, 0], "upper": 9.0})
    assert Detector().run(frame).columns[-3:] == ["expected_upper", "lower_upper", "upper_upper"]
    answer = Detector(fields=["load"]).run(frame)
    assert answer.columns[-3:] == ["anomaly_expected", "anomaly_lower", "anomaly_upper"]
    assert answer["upper"].equals(frame["upper"])


def test_results_that_were_pickled_with_no_band_are_usable():
    many = Detector().run(*outage())
    for name in [*vars(many)][5:]:
        del vars(many)[name]
    opened = pickle.loads(pickle.dumps(many))
    assert list(opened.columns()) == ["anomaly_score", "alert", "status", "cause"]
    assert (np.isnan(opened.upper).sum(), opened.counted.sum(), opened.incidents) == (1500, 0, [])


def test_a_wide_pandas_frame_gets_a_band_for_each_field():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(5, 60))).add_prefix("sensor ")
    assert list(Detector().run(frame).columns[-2:]) == ["lower_sensor 59", "upper_sensor 59"]
