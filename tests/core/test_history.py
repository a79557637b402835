"""A default detector of release 0.1 gives back the rows that it learned, and today's goes on from them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import neocort
from neocort.core.migrations import migrate
from neocort.core.model import rebuild
from neocort.core.modelfile import read_model
from neocort.core.times import NO_TIME
from tests.core.histories import NOISE, STREAMS, requests, unpacked, usual

EXACT_ROWS = 7808


@pytest.fixture
def recover(tmp_path):
    def recovered(name):
        arrays = migrate(*read_model(unpacked(name, tmp_path)), 1)[1]
        return arrays["history.values"], arrays["history.times"].view("datetime64[us]"), STREAMS[name]()

    return recovered


def test_a_gauge_comes_back_with_its_gaps_holes_and_garbage(recover):
    values, times, truth = recover("three_fields")
    assert_array_equal(times, truth.times)
    assert_allclose(values[:, 0], truth.values[:, 0], rtol=1e-9)


def test_counts_come_back_as_the_same_whole_numbers(recover):
    values, _, truth = recover("three_fields")
    assert_array_equal(values[:, 2], truth.values[:, 2])


def test_a_counter_ends_at_its_last_reading_and_has_its_rates_and_their_scatter(recover):
    values, times, truth = recover("three_fields")
    assert values[-1, 1] == truth.values[-1, 1]
    assert np.nanmin(values[:, 1]) >= 0
    rates, true_rates = (np.diff(each[-1000:, 1]) for each in (values, truth.values))
    assert np.median(np.abs(rates - true_rates)) < 1.5 * NOISE
    assert 0.9 < np.diff(rates).std() / np.diff(true_rates).std() < 1.4
    reset = times[np.nanargmax(values[:, 1])] - truth.times[truth.values[:, 1].argmax()]
    assert abs(reset) < np.timedelta64(1, "h")


def test_the_latest_rows_of_a_long_stream_come_back_one_by_one(recover):
    values, times, truth = recover("one_minute")
    assert_allclose(values[-EXACT_ROWS:, 0], truth.values[-EXACT_ROWS:], atol=NOISE / 1000)
    assert times[-1] == truth.times[-1]
    assert np.count_nonzero(times[-EXACT_ROWS:] != truth.times[-EXACT_ROWS:]) < 5  # beside the gap


def test_its_earlier_weeks_come_back_as_five_minute_means(recover):
    values, times, _ = recover("one_minute")
    assert times[-1] - times[0] > np.timedelta64(28, "D")
    assert set(np.diff(times[:-EXACT_ROWS]).tolist()) == {np.timedelta64(5, "m").item()}
    errors = np.abs(values[:-EXACT_ROWS, 0] - usual(times[:-EXACT_ROWS]))
    assert np.quantile(errors, 0.99) < 2 * NOISE


def test_rows_that_were_not_learned_are_left_out(recover):
    values, times, truth = recover("frozen")
    assert_array_equal(times, np.delete(truth.times, truth.frozen))
    errors = np.abs(values[:, 0] - np.delete(truth.values, truth.frozen))
    assert np.median(errors) < NOISE / 10
    assert errors.max() < 2 * NOISE


def test_a_stream_with_no_times_gets_none(recover):
    values, times, truth = recover("untimed")
    assert (times.view(np.int64) == NO_TIME).all()
    assert_allclose(values[:, 0], truth.values[-EXACT_ROWS:], atol=NOISE / 100)


def test_a_young_detector_and_an_empty_one_go_on_as_todays_would(tmp_path):
    later = requests(300, 3, first_day=1)
    for name in ("young", "empty"):
        fresh, stored = neocort.Detector(), neocort.load(unpacked(name, tmp_path))
        fresh.run(*STREAMS[name]()[:2])
        assert stored.field_names == fresh.field_names
        assert_array_equal(stored.run(*later[:2]).score, fresh.run(*later[:2]).score)


def test_it_is_quiet_through_a_healthy_week_and_alerts_at_once_on_an_outage(tmp_path):
    detector = neocort.load(unpacked("one_minute", tmp_path))
    values, times, _ = requests(60, 7, first_day=30, seed=1)
    values[-10:] = 0
    found = detector.run(values, times)
    assert "learning" not in found.status
    assert np.flatnonzero(found.alert).tolist() == [len(values) - 10]
    assert [incident.number for incident in found.incidents] == [1]


def test_it_knows_the_daily_shape(tmp_path):
    detector = neocort.load(unpacked("one_minute", tmp_path))
    values, times, _ = requests(60, 0.5, first_day=30, seed=1)
    values[360:] = requests(60, 0.25, first_day=30.75, seed=2).values  # the evening's low, in the morning
    assert 360 <= detector.run(values, times).alert.argmax() <= 362


def test_incidents_of_a_stream_with_no_times_count_rows_from_its_first(tmp_path):
    (incident,) = neocort.load(unpacked("untimed", tmp_path)).run([1e6]).incidents
    assert incident.start == len(STREAMS["untimed"]().values)


def test_it_is_saved_again_as_any_other(tmp_path):
    detector, later = neocort.load(unpacked("frozen", tmp_path)), requests(900, 1, first_day=30)[:2]
    detector.save(tmp_path / "again")
    assert not any(name.startswith("history") for name in read_model(tmp_path / "again")[1])
    assert_array_equal(neocort.load(tmp_path / "again").run(*later).score, detector.run(*later).score)


def test_damaged_arrays_are_refused_or_give_a_working_detector(tmp_path):
    description, arrays = read_model(unpacked("one_minute", tmp_path))
    used = [name for name in arrays if name.startswith("clock") or ".by_" in name or name.endswith("rows")]
    for name in (name for name in used if arrays[name].ndim == 0):
        for number in (-1, 0, 2**61):
            try:
                detector = rebuild(description, arrays | {name: np.array(number, arrays[name].dtype)})
            except neocort.ModelFileError:
                continue
            assert 0 <= detector.step(1.0).score <= 1
