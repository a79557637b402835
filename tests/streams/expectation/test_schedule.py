"""Jobs: quiet when they come as usual, and an alert when they do not."""

import numpy as np
import pytest

from tests.streams.weeks import INTERVALS, TODAY, Weeks, at

pytestmark = pytest.mark.parametrize("interval", INTERVALS)

NIGHTS = [at(day, 2) for day in range(TODAY + 2)]
WEDNESDAYS = [at(day, 4) for day in range(TODAY % 7, TODAY + 1, 7)]


@pytest.mark.parametrize("hour", [2, 13.5, 23.75])
def test_a_daily_job_is_quiet_after_three_runs(interval, hour):
    weeks = Weeks(interval, days=16)
    found = weeks.alerts(weeks.load(at(day, hour) for day in range(16)), since=3)
    assert [moment for moment in found if (moment - hour + 2) % 24 < 5] == []


def test_a_new_daily_job_alerts_at_first_and_is_quiet_after_three_runs(interval):
    weeks = Weeks(interval)
    found = weeks.alerts(weeks.load(NIGHTS[22:]))
    assert at(22, 2) <= found[0] <= at(22, 2.5)
    assert found[-1] < at(25)


def test_a_weekly_job_is_quiet_after_three_runs(interval):
    weeks = Weeks(interval, seed=1)
    assert weeks.alerts(weeks.load(WEDNESDAYS), since=17) == []


def test_a_job_of_working_days_is_not_missed_at_the_weekend(interval):
    weeks = Weeks(interval)
    assert weeks.alerts(weeks.load(night for night in NIGHTS if night // 24 % 7 < 5)) == []


@pytest.mark.parametrize("starts", [NIGHTS[: TODAY + 1], WEDNESDAYS], ids=["daily", "weekly"])
def test_a_skipped_job_alerts_within_two_hours(interval, starts):
    weeks = Weeks(interval, days=TODAY + 1)
    (found,) = weeks.around(weeks.load(starts[:-1]), starts[-1])
    assert starts[-1] < found <= starts[-1] + 2


@pytest.mark.parametrize("starts", [NIGHTS, WEDNESDAYS], ids=["daily", "weekly"])
def test_a_job_at_the_wrong_hour_alerts(interval, starts):
    weeks = Weeks(interval)
    found = weeks.around(weeks.load([*starts, at(TODAY, 15)]), at(TODAY, 15))
    assert at(TODAY, 15) <= min(found) <= at(TODAY, 15.5)


def test_a_weekly_job_on_the_wrong_day_alerts(interval):
    weeks = Weeks(interval)
    found = weeks.around(weeks.load([*WEDNESDAYS, at(TODAY + 1, 4)]), at(TODAY + 1, 4))
    assert at(TODAY + 1, 4) <= min(found) <= at(TODAY + 1, 4.5)


def test_a_job_that_is_gone_for_good_is_missed_for_three_nights_at_most(interval):
    weeks = Weeks(interval)
    days = np.array(weeks.alerts(weeks.load(NIGHTS[:22]))) // 24
    assert np.unique(days).tolist() in ([22], [22, 23], [22, 23, 24])


def test_a_job_that_runs_on_for_hours_alerts(interval):
    weeks = Weeks(interval)
    values = np.where(weeks.during(at(TODAY, 2.5), 5), 200 + weeks.noise(16), weeks.load(NIGHTS))
    assert at(TODAY, 2.75) < weeks.alerts(values, since=TODAY)[0] <= at(TODAY, 5)
