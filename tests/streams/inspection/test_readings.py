"""What is read from a field must account for the detector's results."""

import numpy as np
import pytest

from neocort import Detector
from neocort.streams.detection.errors import JOB, PARTED
from neocort.streams.detection.fault import ECHO_ROWS, GAP
from neocort.streams.expectation.memory import HORIZONS, REGIONS
from neocort.streams.expectation.model import MEMORY
from neocort.streams.inspection import recording
from neocort.streams.inspection.readings import NO_REASON, FieldReader
from tests.streams.inspection.faults import FAULTS, NAMES, TIMES, service

VALUES = service()


@pytest.fixture(scope="module")
def recorded():
    return recording.record_detector(Detector(fields=NAMES), VALUES, TIMES)


@pytest.fixture(scope="module")
def readings(recorded):
    """By row and field."""
    return {
        (row, film.place): reading
        for window in recorded.windows
        for film in window.fields
        for row, reading in zip(window.rows, film.readings, strict=True)
    }


def test_a_gauge_has_the_band_of_the_result_and_a_counter_that_of_its_rate(readings):
    found = Detector(fields=NAMES).run(VALUES, TIMES)
    for (row, place), reading in readings.items():
        whole = np.array([each[row, place] for each in (VALUES, found.expected, found.lower, found.upper)])
        assert reading.is_counter == found.counted[row, place]
        whole = (whole - VALUES[row - 1, place]) / 900 if reading.is_counter else whole
        known = 1 if np.isnan(reading.expected) else 4  # A field that starts again has no band of its own.
        np.testing.assert_allclose(reading[:known], whole[:known])
    assert readings[FAULTS["rate"].start, 3].value == 10


@pytest.mark.parametrize(("fault", "reason"), [("job", JOB), ("gap", GAP), ("partner", PARTED)])
def test_an_alert_has_a_reason_that_is_past_its_limit(recorded, readings, fault, reason):
    row = next(row for row in recorded.found.causes if row in FAULTS[fault])
    places = [place for place in range(len(NAMES)) if readings[row, place].is_news]
    assert places
    for place in places:
        reading = readings[row, place]
        assert reading.reason == reason
        assert abs(reading.evidence[reason]) >= 1
        assert readings[FAULTS[fault].start - 1, place].reason == NO_REASON
        assert reading.partner == (1 - place if reason == PARTED else -1)


def test_the_strongest_evidence_gives_the_score_of_a_normal_row(recorded, readings):
    rows = [row for row, place in readings if not place and recorded.found.status[row] == "normal"]
    evidence = np.abs([[readings[row, at].evidence for at in range(4)] for row in rows])
    most, score = np.nanmax(evidence, axis=(1, 2)), recorded.found.score[rows]
    is_calm = np.array(
        ["incident" not in recorded.found.status[max(row - ECHO_ROWS, 0) : row] for row in rows]
    )
    assert is_calm.sum() > 300
    lift = (score - most / (1 + most))[is_calm]  # Earlier evidence may keep a score raised.
    assert lift.min() > -1e-9
    assert (lift < 1e-9).sum() > 50


def test_the_shares_of_the_predictors_give_what_was_expected(readings):
    blended = [reading for reading in readings.values() if reading.shares.sum() > 0]
    assert 0.9 * len(readings) < len(blended) < len(readings)
    for reading in blended:
        assert reading.shares.sum() == pytest.approx(1)
        assert np.nansum(reading.shares * reading.predictions) == pytest.approx(reading.expected)


def test_each_region_shows_its_window_its_cells_and_its_predictions():
    values = np.sin(np.arange(1200) / 3) + np.random.default_rng(0).normal(0, 0.05, 1200)
    values[-1] = 500
    detector = Detector(fields="x")
    detector.run(values[:1000])
    reader = FieldReader(detector.state, 0, 1000)
    for row in range(1000, 1200):
        detector.step(values[row])
        reader.read(row)
    for (stride, _), ticks in zip(REGIONS, reader.ticks, strict=True):
        assert [tick.row for tick in ticks] == list(range(999, 1200, stride))
        for number, tick in enumerate(ticks):
            means = values[: tick.row + 1].reshape(-1, stride).mean(axis=1)
            np.testing.assert_allclose(tick.window, means[-len(tick.window) :])
            assert 0 < np.count_nonzero(tick.cells) < len(tick.cells)
            for place, horizon in enumerate(HORIZONS):
                assert number < horizon or tick.predicted[place] == ticks[number - horizon].coming[place]
        errors = np.array([np.abs(tick.window[-1] - tick.predicted) for tick in ticks])
        likely = np.array([tick.likely for tick in ticks])
        assert 0.5 < np.median(errors[:-1] / likely[:-1]) < 2
        assert (likely[-1] < 10 * np.median(likely)).all()
    assert [tick.predicted[0] for tick in reader.ticks[0][1:]] == [
        reading.predictions[MEMORY] for reading in reader.readings
    ]


def test_blank_rows_in_the_future_have_nothing_to_tell():
    times = np.datetime64("2024-03-01", "us") + np.arange(6) * np.timedelta64(1, "h")
    times[4:] += np.timedelta64(200 * 365, "D")
    values = np.array([1, 2, 1, 2, np.nan, np.nan])
    (film,) = recording.record_detector(Detector(fields="x"), values, times).windows[0].fields
    assert np.isnan([reading.value for reading in film.readings]).tolist() == [False] * 4 + [True] * 2
