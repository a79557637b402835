"""Month ends, holidays and changes of the clock."""

import numpy as np
import pandas as pd
import pytest

from neocort import Detector
from tests.streams.weeks import INTERVALS, TODAY, Weeks, at

MONTH_ENDS = np.array([30, 59, 90, 120, 151])  # of January to May 2024, in days from its start
CHANGE = at(27, 1)  # Berlin's clocks changed at 01:00 UTC, 27 days after each of these Mondays
SEASONS = [pytest.param("2024-03-04", 1, id="spring"), pytest.param("2024-09-30", -1, id="autumn")]


def months(days):
    weeks = Weeks(900, days=154)
    return weeks, weeks.load(at(day, 20) for day in days)


@pytest.mark.parametrize("days", [MONTH_ENDS, MONTH_ENDS + 1], ids=["last day", "first day"])
def test_a_monthly_job_alerts_at_first_and_is_quiet_after_two_runs(days):
    weeks, values = months(days)
    found = {moment // 24 for moment in weeks.alerts(values)}
    assert days[0] in found
    assert found.isdisjoint(days[2:])


def test_a_month_end_job_in_the_middle_of_a_month_alerts():
    weeks, values = months([*MONTH_ENDS, 135])
    (found,) = weeks.around(values, at(135, 20))
    assert at(135, 20) <= found <= at(135, 20.5)


def test_a_month_end_job_is_still_expected_after_it_was_skipped_once():
    weeks, values = months(np.delete(MONTH_ENDS, -2))
    assert weeks.around(values, at(MONTH_ENDS[-1], 20)) == {}


@pytest.mark.parametrize("holidays", ["DE", ["2024-05-01"]], ids=["country", "date"])
def test_a_holiday_is_expected_to_be_like_a_sunday(holidays):
    weeks = Weeks(start="2024-04-01")
    values = weeks.traffic(days_off=[0, TODAY] if holidays == "DE" else [TODAY])  # Easter Monday, May Day
    assert weeks.alerts(values, since=TODAY, holidays=holidays) == []
    assert weeks.alerts(values, since=TODAY)[0] // 24 == TODAY


def test_an_outage_on_a_holiday_alerts():
    weeks = Weeks(start="2024-04-01")
    values = weeks.traffic(days_off=[TODAY]) * ~weeks.during(at(TODAY, 13), 1)
    assert [*weeks.around(values, at(TODAY, 13), holidays="2024-05-01")] == [at(TODAY, 13)]


def test_a_holiday_is_no_guide_to_the_same_weekday_a_week_later():
    weeks = Weeks(start="2024-04-01")
    values = weeks.traffic(days_off=[TODAY - 14, TODAY - 7])
    assert weeks.alerts(values, since=TODAY, holidays=["2024-04-17", "2024-04-24"]) == []


@pytest.mark.parametrize("interval", INTERVALS)
@pytest.mark.parametrize("ahead", [1, -1])
def test_traffic_that_shifts_by_an_hour_with_no_offsets_alerts_on_the_first_morning_at_most(ahead, interval):
    weeks = Weeks(interval, days=42)
    found = weeks.alerts(weeks.traffic(ahead=ahead * weeks.during(CHANGE)), since=27)
    assert len(found) <= 1
    assert all(moment < CHANGE + 12 for moment in found)


@pytest.mark.parametrize("ahead", [1, -1])
def test_a_shifted_clock_hides_no_fault(ahead):
    weeks, fault = Weeks(), at(TODAY, 12)
    values = weeks.traffic(ahead=ahead * weeks.during(CHANGE)) * np.where(weeks.during(fault, 2), 0.6, 1)
    assert [*weeks.around(values, fault, 2)] == [fault]


@pytest.mark.parametrize("hour", [9, 12, 15])
def test_a_fault_is_not_taken_for_a_shifted_clock(hour):
    weeks = Weeks()
    fault = weeks.during(at(TODAY, hour), 3)
    assert set(weeks.run(weeks.course() + weeks.noise(3) - 40 * fault).status[fault]) == {"incident"}


def test_noise_is_not_taken_for_a_shifted_clock():
    """The job would then be missed an hour before it is due."""
    for seed in range(12):
        weeks = Weeks(900, seed, days=42)
        causes = weeks.run(weeks.load(at(day, 4) for day in range(2, 42, 7))).causes
        assert [cause for cause in causes.values() if "has not come" in cause] == []


@pytest.mark.parametrize("ahead", [1, -1])
def test_a_job_that_shifts_by_an_hour_with_no_offsets_alerts_on_one_night_at_most(ahead):
    weeks = Weeks(days=42)
    values = weeks.load(at(day, 5) - ahead * (at(day, 5) > CHANGE) for day in range(42))
    assert {moment // 24 for moment in weeks.alerts(values)} <= {CHANGE // 24}


@pytest.mark.parametrize("given", ["offsets", "timezone"])
@pytest.mark.parametrize(("start", "ahead"), SEASONS)
def test_a_job_keeps_to_the_wall_clock_of_a_zone(start, ahead, given):
    weeks, skipped = Weeks(start=start), at(TODAY, 5) - ahead
    values = weeks.load(at(day, 5) - ahead * (at(day, 5) > CHANGE) for day in range(32) if day != TODAY)
    if given == "offsets":
        many = Detector().run(values, pd.to_datetime(weeks.times, utc=True).tz_convert("Europe/Berlin"))
    else:
        many = weeks.run(values, timezone="Europe/Berlin")
    (found,) = weeks.hours[many.alert & weeks.during(CHANGE)]
    assert skipped < found <= skipped + 2


@pytest.mark.parametrize(("start", "ahead"), SEASONS)
def test_wall_clock_times_that_skip_or_repeat_an_hour_are_quiet(start, ahead):
    weeks = Weeks(start=start)
    shift = ahead * weeks.during(CHANGE)
    many = Detector().run(weeks.traffic(ahead=shift), weeks.times + 3600 * shift)
    assert not many.alert[weeks.during(CHANGE)].any()
