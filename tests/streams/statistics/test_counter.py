"""Which fields are read as counters, and what their restarts and faults do."""

import numpy as np
import pytest

from tests.streams.weeks import INTERVALS, TODAY, Weeks, at

NOON = at(TODAY, 12)


def since_last(weeks, totals, moments):
    """Totals that start again from zero at each of these moments."""
    restarted = totals.copy()
    for row in map(weeks.row, moments):
        restarted[row:] = totals[row:] - totals[row - 1]
    return restarted


def disk(weeks, cleanups=()):
    """Grows from 40% by about two points a day."""
    return 40 + since_last(weeks, np.cumsum(weeks.traffic()) * weeks.interval / 1e7, cleanups)


@pytest.mark.parametrize("interval", INTERVALS)
def test_a_restarted_counter_stays_one_and_only_its_outage_alerts(interval):
    weeks = Weeks(interval)
    totals = np.cumsum(weeks.traffic() * ~weeks.during(NOON, 1))
    values = since_last(weeks, totals, [at(3, 7), at(12), at(23, 13), at(23, 15), at(TODAY, 9)])
    assert weeks.run(values).counted[50:].all()
    assert weeks.around(values, at(23, 13), 2) == {}
    assert [*weeks.around(values, NOON)] == [NOON]


def test_a_counter_of_rare_events_is_one_and_a_burst_of_them_alerts():
    weeks = Weeks()
    values = np.cumsum(weeks.random.poisson(0.05 + 50 * weeks.during(NOON, 0.5)))
    assert weeks.run(values).counted[weeks.during(at(2))].all()
    assert [*weeks.around(values, NOON)] == [NOON]


@pytest.mark.parametrize("interval", INTERVALS)
def test_a_disk_that_grows_and_is_cleaned_each_week_is_no_counter(interval):
    weeks = Weeks(interval)
    values = disk(weeks, [at(day, 3) for day in range(7, TODAY, 7)])
    assert not weeks.run(values).counted[weeks.during(at(7, 4))].any()
    assert weeks.alerts(values, since=27) == []


def test_a_disk_whose_cleanup_stops_alerts():
    weeks = Weeks(days=40)
    found = weeks.alerts(disk(weeks, [at(day, 3) for day in range(7, 35, 7)]), since=TODAY)
    assert at(35, 3) <= found[0] < at(37)


def test_a_disk_that_has_only_grown_alerts_when_it_loses_half_its_data():
    weeks = Weeks()
    values = disk(weeks) - 50 * weeks.during(NOON)
    assert [*weeks.around(values, NOON)] == [NOON]
    assert not weeks.run(values).counted[weeks.during(NOON + 1)].any()


def test_a_disk_that_has_shown_itself_a_gauge_alerts_when_it_is_wiped():
    weeks = Weeks()
    values = disk(weeks, [at(day, 3) for day in range(7, TODAY, 7)])
    values[weeks.row(NOON) :] -= values[weeks.row(NOON)]
    assert [*weeks.around(values, NOON)] == [NOON]


def test_the_kind_that_is_given_decides_whether_a_fall_to_zero_is_a_restart():
    weeks = Weeks()
    values = since_last(weeks, np.cumsum(weeks.traffic()), [NOON])
    assert weeks.around(values, NOON, kind="counter") == {}
    assert min(weeks.around(values, NOON, kind="gauge")) == NOON
    assert not weeks.run(values, kind="gauge").counted.any()


@pytest.mark.parametrize("factor", [0, 0.5, 1000])
def test_one_bad_reading_leaves_a_counter_a_counter(factor):
    weeks = Weeks()
    values = np.cumsum(weeks.traffic() * ~weeks.during(NOON, 1))
    values[weeks.row(at(25, 12))] *= factor
    assert weeks.run(values).counted[50:].all()
    assert [*weeks.around(values, NOON)] == [NOON]
