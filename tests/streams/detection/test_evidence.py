"""What counts as evidence on young, constant, bursty and wide streams."""

import numpy as np
import pytest

from neocort import Detector
from tests.streams.generated import START, alerts, clock, daily, noise
from tests.streams.weeks import TODAY, Weeks, at


@pytest.mark.parametrize("level", [8e9, -0.25])
@pytest.mark.parametrize(("share", "found"), [(5e-7, []), (-9e-5, []), (3e-4, [START]), (-3e-4, [START])])
def test_a_constant_stream_may_move_by_a_ten_thousandth_of_itself(share, found, level):
    values = np.full(4000, level)
    values[START:] *= 1 + share
    assert alerts(values, clock(4000)) == found


def test_a_stream_of_zeros_may_not_move_at_all():
    assert alerts(1e-12 * (np.arange(4000) >= START)) == [START]


def test_a_stream_that_was_never_constant_has_no_such_allowance():
    assert alerts(8e9 + noise() + 4096 * (np.arange(4000) >= START)) == [START]


def test_nor_has_one_that_was_stuck_for_a_while():
    values = 8e9 + noise() + 4096 * (np.arange(4000) >= START)
    values[1000:1100] = values[1000]
    assert START in alerts(values)


def test_an_unnoticed_move_hides_no_later_fault():
    rows = np.arange(4000)
    assert alerts(8e9 + 4096 * (rows >= 2000) + 4e8 * (rows >= START)) == [START]


@pytest.mark.parametrize("row", [40, 150])
@pytest.mark.parametrize("size", [300, -300])
@pytest.mark.parametrize("make", [noise, daily])
def test_a_gross_spike_alerts_during_warm_up(make, size, row):
    values = make(280)
    values[row] += size
    many = Detector().run(values)
    assert list(many.causes) == [row]
    assert many.status[[row - 1, row, -1]].tolist() == ["learning", "incident", "learning"]


def test_a_gross_spike_alerts_during_the_warm_up_of_a_constant_stream():
    values = np.full(280, 5.0)
    values[150] = 5e6
    assert alerts(values) == [150]


def test_a_modest_spike_alerts_only_after_warm_up():
    values = noise()
    values[[150, START]] = 11
    assert alerts(values) == [START]


@pytest.mark.parametrize("minutes", [5, 15, 60])
def test_noise_is_quiet_just_after_warm_up(minutes):
    assert sum(len(alerts(noise(600, seed), clock(600, minutes))) for seed in range(50)) <= 5


def test_on_a_bursty_stream_a_wild_record_alerts_and_another_burst_does_not():
    generator, values = np.random.default_rng(0), 10 + noise()
    bursts = np.cumsum(generator.integers(20, 80, 70))
    values[bursts] = generator.uniform(100, 400, 70)
    values[bursts[0]] = 400
    values[[bursts[45], bursts[60]]] = 390, 480
    assert [row for row in alerts(values) if row > 1000] == [bursts[60]]


def test_evidence_does_not_pile_up_across_twelve_healthy_fields():
    weeks = Weeks(days=TODAY + 1)
    phases = 2 * np.pi * (weeks.hours[:, None] / 24 + weeks.random.random(12))
    values = 50 + 5 * np.sin(phases) + weeks.random.normal(0, 2, phases.shape)
    values[weeks.during(at(TODAY, 12), 1), 7] -= 30
    assert weeks.alerts(values, since=14) == [at(TODAY, 12)]


@pytest.mark.parametrize("fields", [1, 3])
def test_a_field_takes_at_most_200_kilobytes_after_four_weeks_at_five_minutes(fields):
    weeks, detector = Weeks(days=28), Detector()
    detector.run(np.column_stack([weeks.traffic() for _ in range(fields)]), weeks.times)
    stored = sum(array.nbytes for array in detector.snapshot()[1].values())
    assert max(detector.nbytes, stored) <= 200_000 * fields
