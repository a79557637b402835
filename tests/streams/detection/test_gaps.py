"""Missing values."""

import numpy as np
import pytest

from neocort import Detector
from tests.streams.weeks import INTERVALS, TODAY, Weeks, at

MORNING = at(TODAY, 8)
at_any_interval = pytest.mark.parametrize("interval", INTERVALS)


@at_any_interval
def test_values_that_stay_missing_alert_once_and_recover_when_they_are_back(interval):
    weeks = Weeks(interval)
    blank = weeks.during(MORNING, 8)
    many, last = weeks.run(np.where(blank, np.nan, weeks.traffic())), np.flatnonzero(blank)[-1]
    (found,) = np.flatnonzero(many.alert & weeks.during(at(TODAY)))
    assert MORNING < weeks.hours[found] <= MORNING + 3.5
    assert set(many.status[found : last + 1]) == {"incident"}
    assert set(many.status[last + 12 :]) == {"normal"}
    assert np.isnan(many.incidents[-1].seen)


@at_any_interval
def test_a_few_missing_rows_are_no_fault(interval):
    weeks = Weeks(interval)
    values, row = weeks.traffic(), weeks.row(MORNING)
    values[row : row + 6] = values[weeks.random.random(len(values)) < 0.02] = np.nan
    assert weeks.alerts(values, since=TODAY) == []


@at_any_interval
@pytest.mark.parametrize("hours", [5, 77])
def test_a_gap_in_the_times_alone_is_no_fault(hours, interval):
    weeks = Weeks(interval)
    kept = ~weeks.during(at(26, 8), hours)
    many = Detector().run(weeks.traffic()[kept], weeks.times[kept])
    assert not many.alert[weeks.row(at(26, 8)) :].any()


def test_a_gap_counts_against_the_streams_usual_ones():
    weeks = Weeks()
    values = np.where(weeks.hours % 24 < 4, np.nan, weeks.traffic())
    assert weeks.alerts(values, since=26) == []
    (found,) = weeks.alerts(np.where(weeks.during(MORNING, 15), np.nan, values), since=26)
    assert found > MORNING + 4


def test_one_long_gap_does_not_hide_the_next():
    weeks = Weeks()
    blank = weeks.during(MORNING - 72, 24) | weeks.during(MORNING, 3)
    assert len(weeks.around(np.where(blank, np.nan, weeks.traffic()), MORNING, 3)) == 1


def test_the_one_field_that_is_missing_is_named():
    weeks = Weeks()
    values = np.c_[weeks.traffic(), np.where(weeks.during(MORNING, 6), np.nan, weeks.noise())]
    (cause,) = weeks.around(values, MORNING, 6, fields=["requests", "cpu"]).values()
    assert cause.startswith("cpu: no values for ")


def test_values_that_come_back_wrong_alert_again():
    weeks = Weeks()
    values = np.where(weeks.during(MORNING, 4), np.nan, weeks.traffic()) * ~weeks.during(MORNING + 4, 2)
    _, wrong = weeks.around(values, MORNING, 6)
    assert MORNING + 4 <= wrong <= MORNING + 4.25


def test_blank_rows_are_a_fault_only_up_to_the_present(set_present):
    weeks = Weeks()
    values = np.where(weeks.during(MORNING), np.nan, weeks.traffic())
    set_present(weeks.times[weeks.row(MORNING)])
    assert weeks.alerts(values, since=TODAY) == []
    set_present(weeks.times[-1])
    assert len(weeks.alerts(values, since=TODAY)) == 1
