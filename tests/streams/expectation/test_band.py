"""What a detector says it expected."""

import numpy as np
import pytest

from neocort import Detector
from tests.streams.weeks import INTERVALS, SETTLED, TODAY, Weeks, at

NIGHTS = [at(day, 2) for day in range(TODAY + 2)]
HEALTHY = {
    "traffic": lambda weeks: weeks.traffic(),
    "noise": lambda weeks: weeks.noise(),
    "skewed": lambda weeks: np.exp(weeks.noise(0.6)),
    "heavy tails": lambda weeks: weeks.random.standard_t(4, len(weeks.hours)),
    "wandering": lambda weeks: np.convolve(weeks.noise(), 0.95 ** np.arange(200), "same"),
    "counts": lambda weeks: weeks.random.poisson(weeks.course() / 20),
    "counter": lambda weeks: np.cumsum(weeks.traffic()),
    "nightly job": lambda weeks: weeks.load(NIGHTS),
}


@pytest.mark.parametrize("interval", [60, 300])
@pytest.mark.parametrize("kind", HEALTHY)
def test_the_band_holds_nearly_all_healthy_rows_but_not_all(kind, interval):
    weeks = Weeks(interval, days=21 if interval == 60 else 32)
    values = HEALTHY[kind](weeks)
    many, known = weeks.run(values), weeks.during(at(7))
    assert ((many.lower <= many.expected) & (many.expected <= many.upper))[known].all()
    assert 0.98 <= np.mean(((many.lower <= values) & (values <= many.upper))[known]) <= 0.999


@pytest.mark.parametrize("interval", INTERVALS)
def test_the_expected_value_is_nearer_to_the_true_course_than_the_values_are(interval):
    weeks = Weeks(interval)
    values, settled = weeks.traffic(), weeks.during(at(SETTLED))
    ours, theirs = (
        np.abs(each - weeks.course())[settled].mean() for each in (weeks.run(values).expected, values)
    )
    assert ours < 0.8 * theirs


@pytest.mark.parametrize("interval", INTERVALS)
def test_the_band_opens_for_a_job_and_is_narrow_before_and_after(interval):
    weeks = Weeks(interval)
    many = weeks.run(weeks.load(NIGHTS))
    start, middle = weeks.row(at(TODAY, 2)), weeks.row(at(TODAY, 2.5))
    assert many.lower[start] < 10 < 200 < many.upper[start] < 400
    assert many.expected[middle] == pytest.approx(200, rel=0.2)
    calm = weeks.during(at(TODAY), 1) | weeks.during(at(TODAY, 4), 20)
    assert 2 < many.lower[calm].min() < many.upper[calm].max() < 20


def test_what_is_expected_does_not_follow_an_outage():
    weeks = Weeks()
    outage = weeks.during(at(TODAY, 10), 4)
    many = weeks.run(weeks.traffic() * ~outage)
    np.testing.assert_allclose(many.expected[outage], weeks.course()[outage], rtol=0.1)
    assert (many.lower[outage] > 200).all()


def test_a_row_with_no_value_still_has_a_band():
    weeks = Weeks()
    blank = weeks.during(at(TODAY, 8), 6)
    many = weeks.run(np.where(blank, np.nan, weeks.traffic()))
    np.testing.assert_allclose(many.expected[blank], weeks.course()[blank], rtol=0.1)
    assert (many.lower < many.upper)[blank].all()


@pytest.mark.parametrize("moment", [at(0, 5), at(1, 12), at(9), at(TODAY, 2.25)])
def test_what_is_expected_depends_on_no_later_row(moment):
    weeks = Weeks()
    values = np.c_[weeks.traffic(), weeks.load(NIGHTS), np.cumsum(weeks.traffic())]
    stop = weeks.row(moment) + 1
    whole, short = weeks.run(values), Detector().run(values[:stop], weeks.times[:stop])
    for part in ("expected", "lower", "upper"):
        np.testing.assert_array_equal(getattr(short, part), getattr(whole, part)[:stop])


def test_a_healthy_rows_own_value_does_not_enter_its_band():
    weeks, ones = Weeks(days=9), []
    values = weeks.traffic()
    for factor in (0.98, 1.02, np.nan):
        many = weeks.run(np.r_[values[:-1], factor * weeks.course()[-1]])
        ones.append((many.lower[-1], many.expected[-1], many.upper[-1]))
    assert ones[0] == ones[1] == ones[2]


@pytest.mark.parametrize(("unit", "offset"), [(1e-6, 0), (1.8, 32), (1, 1e6)])
def test_the_band_is_in_the_fields_unit(unit, offset):
    weeks = Weeks(days=10)
    values = weeks.traffic()
    plain, other = weeks.run(values), weeks.run(values * unit + offset)
    for part in ("expected", "lower", "upper"):
        np.testing.assert_allclose((getattr(other, part) - offset) / unit, getattr(plain, part), atol=0.5)
