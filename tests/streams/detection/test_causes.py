"""A cause gives the field, what it held and what it should have."""

import re

import numpy as np
import pytest

from tests.streams.weeks import TODAY, Weeks, at

NOON = at(TODAY, 12)


def numbers(weeks, values, wording, moment=NOON, hours=1):
    """The numbers that stand for each # in the wording of the only cause."""
    (cause,) = weeks.around(values, moment, hours, fields=["requests"]).values()
    match = re.fullmatch(re.escape(wording).replace(r"\#", r"(-?[\d,.]+)"), cause)
    assert match, cause
    return [float(number.replace(",", "")) for number in match.groups()]


@pytest.mark.parametrize(
    ("usual", "seen", "cause"),
    [
        (250, 0, "requests: 0, expected about 250"),
        (250, 12_345.678, "requests: 12,300, expected about 250"),
        (-0.004, 0.0125, "requests: 0.0125, expected about -0.004"),
        (1_000_250, 1_000_000, "requests: 1,000,000, expected about 1,000,250"),
    ],
)
def test_a_wrong_level_is_told_with_as_many_digits_as_it_needs(usual, seen, cause):
    weeks = Weeks()
    values = np.where(weeks.during(NOON, 1), seen, usual + weeks.noise(min(abs(usual), 250) / 500))
    assert weeks.around(values, NOON, fields=["requests"]) == {NOON: cause}


def test_what_was_expected_is_that_of_the_hour():
    weeks = Weeks()
    values = weeks.traffic() * ~weeks.during(NOON + 1, 1)
    assert numbers(weeks, values, "requests: 0, expected about #") == pytest.approx([500], rel=0.06)


@pytest.mark.parametrize(
    ("rise", "period", "rate"), [(6000, "a second", 20), (30, "a minute", 6), (2, "an hour", 24)]
)
def test_a_counter_is_told_as_a_rate_in_a_period_that_suits_it(rise, period, rate):
    weeks = Weeks()
    values = np.cumsum((rise + weeks.noise(rise / 50)) * ~weeks.during(NOON, 1))
    wording = f"rate of requests: 0 {period}, expected about #"
    assert numbers(weeks, values, wording) == pytest.approx([rate], rel=0.06)


def test_a_stuck_value_is_told_with_how_long_it_has_been():
    weeks = Weeks()
    values = np.where(weeks.during(NOON, 8), 250.125, 250 + weeks.noise(5))
    ((found, cause),) = weeks.around(values, NOON, 8).items()
    hours = found - NOON + 1 / 12
    length = f"{round(hours)} hours" if hours >= 2 else f"{round(60 * hours)} minutes"
    assert cause == f"value: stuck at 250.125 for {length}"


def test_missing_values_are_told_with_how_long_they_have_been():
    weeks = Weeks()
    values = np.where(weeks.during(NOON, 8), np.nan, weeks.noise())
    (found,) = weeks.around(values, NOON)
    assert numbers(weeks, values, "requests: no values for # minutes") == [round(60 * (found - NOON) + 5)]


def test_less_noise_is_told_with_its_factor():
    weeks = Weeks()
    values = 250 + weeks.noise(5) * np.where(weeks.during(NOON, 12), 0.1, 1)
    (factor,) = numbers(weeks, values, "requests: # times calmer than usual", hours=8)
    assert 2 < factor < 10


def test_a_skipped_job_is_told_with_its_usual_height():
    weeks = Weeks()
    values = weeks.load(at(day, 2) for day in range(TODAY + 2) if day != TODAY)
    wording = "requests: #, expected about # at a usual peak that has not come"
    assert numbers(weeks, values, wording, at(TODAY, 2)) == pytest.approx([10, 200], rel=0.3)
