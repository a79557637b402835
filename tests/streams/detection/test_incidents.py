"""When a fault is news, when it is over, and how grave it is."""

import numpy as np
import pytest

from tests.streams.weeks import INTERVALS, SETTLED, TODAY, Weeks, at

NOON = at(TODAY, 12)
at_any_interval = pytest.mark.parametrize("interval", INTERVALS)


def steady(weeks):
    return 250 + weeks.noise(2)


def todays_incidents(weeks, many):
    """Those that start from 08:00 to 14:00 today."""
    return [each for each in many.incidents if each.start in weeks.times[weeks.during(NOON - 4, 6)]]


@at_any_interval
def test_a_fault_in_another_field_alerts_during_an_incident(interval):
    weeks = Weeks(interval, days=TODAY + 1)
    cpu, requests = (
        steady(weeks) + 200 * weeks.during(NOON - 2, 8),
        steady(weeks) - 40 * weeks.during(NOON, 1),
    )
    first, second = todays_incidents(weeks, weeks.run(np.c_[cpu, requests], fields=["cpu", "requests"]))
    assert (first.start, first.fields) == (weeks.times[weeks.row(NOON - 2)], ("cpu",))
    assert (second.start, second.fields) == (weeks.times[weeks.row(NOON)], ("requests",))
    assert second.end < first.end


def test_faults_that_start_together_share_one_alert():
    weeks = Weeks(60, days=SETTLED + 1)
    start = at(SETTLED, 12)
    values = np.column_stack([steady(weeks) + 40 * weeks.during(start + lag / 60, 1) for lag in range(3)])
    assert [*weeks.around(values, start)] == [start]


@at_any_interval
@pytest.mark.parametrize(
    ("first", "then"),
    [(30, -250), (-30, 250), (30, -30), (30, 300), (-30, -250)],
    ids=["up then down", "down then up", "as far the other way", "far higher", "far lower"],
)
def test_a_fault_that_turns_round_or_grows_much_worse_alerts_again(first, then, interval):
    weeks = Weeks(interval)
    values = steady(weeks) + first * weeks.during(NOON - 3, 3) + then * weeks.during(NOON, 2)
    assert [*weeks.around(values, NOON - 3, 5)] == [NOON - 3, NOON]


@at_any_interval
def test_a_fault_that_grows_a_little_worse_does_not(interval):
    weeks = Weeks(interval)
    values = steady(weeks) + 60 * weeks.during(NOON - 3, 5) + 8 * weeks.during(NOON, 2)
    assert [*weeks.around(values, NOON - 3, 5)] == [NOON - 3]


@at_any_interval
def test_a_fault_that_creeps_to_many_times_its_size_alerts_again_but_seldom(interval):
    weeks = Weeks(interval, days=TODAY + 1)
    values = steady(weeks) + weeks.during(NOON) * (30 + 25 * (weeks.hours - NOON))
    found = weeks.alerts(values, since=TODAY)
    assert found[0] == NOON
    assert 2 <= len(found) <= 4


@at_any_interval
def test_a_harmless_incident_does_not_hide_an_outage(interval):
    weeks = Weeks(interval)
    found = weeks.alerts(weeks.traffic(days_off=[TODAY]) * ~weeks.during(NOON + 1, 1), since=TODAY)
    assert found[0] < NOON
    assert NOON + 1 in found


@at_any_interval
@pytest.mark.parametrize("hours", [0.5, 6])
def test_an_incident_lasts_as_long_as_its_outage(hours, interval):
    weeks = Weeks(interval)
    outage = weeks.during(NOON - 2, hours)
    many, (first, *_, last) = weeks.run(weeks.traffic() * ~outage), np.flatnonzero(outage)
    incident = todays_incidents(weeks, many)[0]
    assert (incident.start, incident.ongoing) == (weeks.times[first], False)
    assert weeks.times[last] <= incident.end <= weeks.times[last + 3]
    assert set(many.status[outage]) == {"incident"}
    assert many.score[outage].min() > 0.5
    (told,) = (row for row, over in many.recoveries.items() if incident in over)
    assert last < told <= last + 12
    assert many.status[told] == "normal"


@at_any_interval
@pytest.mark.parametrize("factor", [0, 3], ids=["outage", "spike"])
def test_nothing_alerts_in_the_two_days_after_a_fault_is_over(factor, interval):
    weeks = Weeks(interval, days=TODAY + 3)
    assert weeks.alerts(weeks.traffic() * np.where(weeks.during(NOON, 1), factor, 1), since=TODAY) == [NOON]


def test_a_fault_whose_noise_has_grown_with_its_level_alerts_once():
    weeks = Weeks(60)
    for start in (NOON, NOON + 24):
        assert len(weeks.around(weeks.load([start]), start)) == 1


@at_any_interval
def test_a_second_outage_alerts_three_hours_after_the_first_has_ended(interval):
    weeks = Weeks(interval)
    is_out = weeks.during(NOON - 2, 1) | weeks.during(NOON + 2, 1)
    assert [*weeks.around(weeks.traffic() * ~is_out, NOON - 2, 5)] == [NOON - 2, NOON + 2]


@pytest.mark.parametrize("interval", [300, 900])
def test_an_outage_outranks_a_first_saturday(interval):
    weeks = Weeks(interval, days=18)
    outage = weeks.times[weeks.row(at(16, 12))]
    incidents = weeks.run(weeks.traffic() * ~weeks.during(at(16, 12), 1)).incidents
    saturday = [each.severity for each in incidents if each.start.item().day == 6]
    (gravest,) = (each.severity for each in incidents if each.start == outage)
    assert gravest > max(saturday) > 0


def test_severity_grows_with_the_fault_and_not_with_the_unit():
    weeks = Weeks()
    values, fault = steady(weeks), weeks.during(NOON, 1)
    small, large, huge, scaled = (
        todays_incidents(weeks, weeks.run(unit * (values + size * fault)))[0].severity
        for size, unit in [(25, 1), (100, 1), (1e6, 1), (25, 1e6)]
    )
    assert 1 < small < large < huge
    assert scaled == pytest.approx(small, rel=1e-3)
