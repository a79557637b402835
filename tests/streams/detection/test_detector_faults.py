"""What must raise an alert, and the life of an incident."""

import re

import numpy as np
import pytest

from neocort import Detector
from tests.streams.generated import DAY, START, alerts, clock, daily, noise, wave

PEAK = START // DAY * DAY + DAY  # where a day's high half begins


def stuck(shape, jitter):
    shape[PEAK : PEAK + 80], jitter[PEAK : PEAK + 80] = shape[PEAK], 0


def missing_peak(shape, jitter):
    shape[PEAK : PEAK + DAY // 2] = 0


def shifted_phase(shape, jitter):
    shape[PEAK:] = -shape[PEAK:]


def changed_rhythm(shape, jitter):
    shape[PEAK:] = wave(len(shape) - PEAK, period=0.6 * DAY)


def more_noise(shape, jitter):
    jitter[PEAK:] *= 3


def less_noise(shape, jitter):
    jitter[PEAK:] /= 5


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize(
    "fault", [stuck, missing_peak, shifted_phase, changed_rhythm, more_noise, less_noise]
)
def test_a_fault_inside_the_usual_range_is_caught(fault, timed, seed):
    shape, jitter = wave(), noise(seed=seed)
    usual = shape + jitter
    fault(shape, jitter)
    found = alerts(np.clip(shape + jitter, usual.min(), usual.max()), clock(4000) if timed else None)
    assert PEAK <= found[0] < PEAK + DAY
    assert len(found) <= (4 if timed and fault in (shifted_phase, changed_rhythm, more_noise) else 2)


def test_a_stuck_sensor_is_called_that():
    values = noise()
    values[START : START + 100] = 0.3
    (cause,) = Detector().run(values).causes.values()
    assert re.fullmatch(r"value: stuck at 0\.3 for \d\d rows", cause)


def test_a_missing_peak_is_told_as_less_than_was_expected():
    values = wave()
    values[PEAK : PEAK + DAY // 2] = 0
    (incident,) = Detector().run(values + noise(), clock(4000)).incidents
    assert re.search(r"\S+, expected about \S+", incident.cause)
    assert incident.seen + 5 < incident.expected <= 12


def test_the_regions_see_a_wrong_shape_that_has_no_rhythm_and_no_unusual_size():
    generator = np.random.default_rng(0)
    ramps = [np.r_[np.linspace(0, 10, 24), np.zeros(generator.integers(5, 40))] for _ in range(90)]
    ramps[70] = np.r_[np.linspace(0, 10, 12), np.linspace(10, 0, 12), np.zeros(20)]
    values, start = np.concatenate(ramps), sum(map(len, ramps[:70]))
    ((row, cause),) = Detector().run(values + noise(len(values)) / 20).causes.items()
    assert start < row < start + 40
    assert "unfamiliar" in cause


def test_an_incident_alerts_at_once_and_ends_when_the_stream_recovers():
    values = noise()
    values[START : START + 20] += 12
    many = Detector().run(values)
    assert np.flatnonzero(many.alert).tolist() == [START]
    assert many.score[START] > 0.5 > many.score[:START].max()
    assert set(many.status[START : START + 20]) == {"incident"}
    assert set(many.status[START + 150 :]) == set(many.status[400:START]) == {"normal"}


@pytest.mark.parametrize("length", [1, 25])
@pytest.mark.parametrize(
    "background", [noise(5000), daily(5000), np.zeros(5000)], ids=["noise", "daily", "flat"]
)
def test_a_fault_that_comes_back_alerts_again(background, length):
    values, starts = background.copy(), [1500, 1930, 2555, 3100, 3777, 4400]
    for start in starts:
        values[start : start + length] += 40
    assert alerts(values) == starts


@pytest.mark.parametrize("size", [10, -1e6])
@pytest.mark.parametrize("background", [noise(6000), daily(6000) / 3], ids=["noise", "daily"])
def test_a_lasting_change_alerts_once_and_becomes_the_new_normal(background, size):
    values = background.copy()
    values[START:] += size
    values[5000] += 15
    many = Detector().run(values)
    assert np.flatnonzero(many.alert).tolist() == [START, 5000]
    assert set(many.status[START + 600 : 5000]) == {"normal"}


def test_after_a_flat_start_it_finds_the_scale():
    values = np.r_[np.zeros(1000), 1e-3 * noise(3000)]
    values[START] = 0.015
    first, *settling, last = alerts(values)
    assert (first, last) == (1000, START)
    assert len(settling) <= 2
    assert max(settling, default=0) < 1500


def test_a_burst_stands_out_in_a_mostly_zero_series():
    values = np.random.default_rng(0).poisson(0.1, 4000)
    values[START] = 12
    assert [row for row in alerts(values) if row > 1000] == [START]


@pytest.mark.parametrize(("minutes", "rows"), [(None, 300), (1, 300), (15, 191), (60, 100)])
def test_it_is_learning_for_300_rows_or_for_100_that_cover_two_days(minutes, rows):
    many = Detector().run(noise(400), minutes and clock(400, minutes))
    assert (many.status == "learning").tolist() == [True] * rows + [False] * (400 - rows)


def test_the_score_means_the_same_on_every_stream():
    streams = [noise(), 1e9 * daily(), np.random.default_rng(0).poisson(30, 4000)]
    usual = [np.median(Detector().run(values).score[1000:]) for values in streams]
    assert 0.1 < min(usual) <= max(usual) < 0.3


def test_sensitivity_trades_misses_for_false_alerts_and_leaves_the_score_alone():
    values = noise()
    values[[2000, START]] = 4.5, 9
    shy, usual, keen = (alerts(values, sensitivity=sensitivity) for sensitivity in (0.5, 1, 1.6))
    assert (shy, usual) == ([], [START])
    assert {2000, START} < set(keen)
    assert Detector(sensitivity=0.5).run(values).score[START] == Detector().run(values).score[START]


@pytest.mark.parametrize(("learn", "accepted"), [(True, True), (False, False)])
def test_without_learning_a_fault_never_becomes_familiar(learn, accepted):
    detector, values = Detector(), noise(9000)
    starts = START + np.cumsum(np.random.default_rng(0).integers(200, 300, 20))
    values[starts] = 15
    detector.run(values[:START])
    found = START + np.flatnonzero(detector.run(values[START:], learn=learn).alert)
    assert (found.tolist() == starts.tolist()) != accepted


def test_without_learning_a_new_detector_stays_learning():
    assert set(Detector().run(noise(1000), learn=False).status) == {"learning"}
