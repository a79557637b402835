"""Days and weeks: their level, spread and trend, and what must not enter them."""

import numpy as np
import pytest

from tests.streams.generated import alerts, clock, noise, wave
from tests.streams.weeks import INTERVALS, TODAY, Weeks, at

NOON = at(TODAY, 12)


@pytest.mark.parametrize("interval", [15, *INTERVALS, 3600])
def test_healthy_weeks_are_quiet_and_an_outage_alerts_at_once_at_any_interval(interval):
    weeks = Weeks(interval, seed=1, days=TODAY + 1)
    found = weeks.alerts(weeks.traffic() * ~weeks.during(NOON, 1))
    assert [moment for moment in found if moment <= NOON + 1.25] == [NOON]


@pytest.mark.parametrize("interval", INTERVALS)
def test_a_working_day_as_quiet_as_a_weekend_alerts_by_noon(interval):
    weeks = Weeks(interval)
    found = weeks.alerts(weeks.traffic(days_off=[TODAY]), since=TODAY)
    assert at(TODAY, 6) < found[0] < NOON


@pytest.mark.parametrize("interval", INTERVALS)
@pytest.mark.parametrize("days_ago", [1, 7])
@pytest.mark.parametrize("factor", [0, 3], ids=["outage", "spike"])
def test_one_earlier_fault_does_not_mask_the_same_one_today(factor, days_ago, interval):
    weeks, earlier = Weeks(interval), NOON - 24 * days_ago
    is_faulty = weeks.during(earlier, 1) | weeks.during(NOON, 1)
    assert [*weeks.around(weeks.traffic() * np.where(is_faulty, factor, 1), NOON)] == [NOON]


@pytest.mark.parametrize("days_ago", [1, 7])
@pytest.mark.parametrize("factor", [0, 1000], ids=["outage", "spike"])
def test_one_earlier_fault_is_neither_expected_nor_missed_today(factor, days_ago):
    weeks, earlier = Weeks(), NOON - 24 * days_ago
    many = weeks.run(weeks.traffic() * np.where(weeks.during(earlier, 3), factor, 1))
    today = weeks.during(NOON - 1, 5)
    assert not many.alert[today].any()
    for edge in (many.lower, many.expected, many.upper):
        np.testing.assert_allclose(edge[today], weeks.course()[today], rtol=0.2)


@pytest.mark.parametrize("garbage", [2**32 - 1, -1e30])
@pytest.mark.parametrize("days", [2, 14, 28])
def test_a_dozen_garbage_values_do_not_blind_it(garbage, days):
    weeks = Weeks()
    values = weeks.traffic() * np.where(weeks.during(NOON, 2), 0.6, 1)
    values[weeks.random.choice(weeks.row(at(days)), 12, replace=False)] = garbage
    assert [*weeks.around(values, NOON, 2)] == [NOON]


@pytest.mark.parametrize("daily_rise", [8, -2])
def test_a_trend_is_expected_and_hides_no_fault(daily_rise):
    weeks = Weeks()
    course = weeks.course() + daily_rise * weeks.hours / 24
    values, blank = course + weeks.noise(3), weeks.during(at(TODAY))
    assert [*weeks.around(values - 40 * weeks.during(at(TODAY, 1), 1), at(TODAY, 1))] == [at(TODAY, 1)]
    by_calendar = weeks.run(np.where(blank, np.nan, values)).expected
    assert abs(np.mean((by_calendar - course)[blank])) < abs(daily_rise) / 2


@pytest.mark.parametrize("period", [71, 130])
def test_a_cycle_that_does_not_keep_to_the_day_is_quiet(period):
    assert max(alerts(wave(period=period) + noise() / 2, clock(4000, 30)), default=0) < 3 * 48


@pytest.mark.parametrize("interval", INTERVALS)
def test_a_slow_leak_alerts_within_a_day_and_a_half(interval):
    weeks = Weeks(interval)
    found = weeks.alerts(40 + weeks.noise(0.5) + 4 * np.maximum(weeks.hours - at(TODAY), 0) / 24, TODAY)
    assert at(TODAY) < found[0] < at(TODAY, 36)


def noisy_by_day(weeks):
    return 100 + weeks.noise() * (1 + 7 * np.exp(-(((weeks.hours % 24 - 14) / 4) ** 2)))


@pytest.mark.parametrize("interval", INTERVALS)
def test_noise_that_sets_in_sharply_each_morning_is_quiet(interval):
    weeks = Weeks(interval, days=42)
    assert len(weeks.alerts(100 + weeks.noise() * np.where(abs(weeks.hours % 24 - 14) < 6, 8, 1))) <= 2


@pytest.mark.parametrize("interval", INTERVALS)
def test_what_is_noise_by_day_is_a_fault_by_night(interval):
    weeks = Weeks(interval)
    values = noisy_by_day(weeks)
    values[[weeks.row(at(TODAY - 1, 14)), weeks.row(at(TODAY, 2))]] = 120
    assert [*weeks.around(values, at(TODAY - 1, 14), 12)] == [at(TODAY, 2)]


def test_the_band_follows_the_spread_of_the_hour():
    weeks = Weeks()
    many = weeks.run(noisy_by_day(weeks))
    night, day = (np.mean((many.upper - many.lower)[weeks.during(at(TODAY, hour), 3)]) for hour in (1, 12.5))
    assert 4 < day / night < 16
