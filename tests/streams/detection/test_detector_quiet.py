"""What must raise no alert, and what must change none."""

import numpy as np
import pytest

from neocort import Detector
from tests.streams.generated import DAY, START, alerts, clock, daily, noise, wave, weekly

FIRST_WEEK = 8 * DAY  # the first weekend is news to any detector


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize(("make", "most"), [(noise, 2), (daily, 2), (weekly, 12)])
def test_false_alerts_in_thirty_thousand_rows_are_few(make, most, timed):
    """Each of the 90 edges of a weekend is a step of six times the noise, which is about a jump's limit."""
    found = [row for seed in range(3) for row in alerts(make(10_000, seed), clock(10_000) if timed else None)]
    assert sum(row > FIRST_WEEK for row in found) <= most


@pytest.mark.parametrize("minutes", [5, 15, 60])
def test_young_streams_of_noise_are_quiet_at_any_interval(minutes):
    assert sum(len(alerts(noise(600, seed), clock(600, minutes))) for seed in range(30)) <= 2


@pytest.mark.parametrize("seconds", [15, 60])
def test_a_drop_that_recurs_every_few_hours_off_the_calendar_becomes_usual(seconds):
    days = np.arange(14 * 86_400 // seconds) * seconds / 86_400
    times = np.datetime64("2024-01-01T00:00:00") + np.arange(len(days)) * seconds
    found = alerts(100 * (days * 7.3 % 1) + noise(len(days)), times)
    assert sum(days[row] > 7 for row in found) <= 1


def test_the_band_holds_the_values_again_after_days_at_a_standstill():
    values = daily(9000)
    values[2000:4000] = 0
    many, later = Detector().run(values, clock(9000)), slice(7000, None)
    assert 0.98 < ((many.lower <= values) & (values <= many.upper))[later].mean() < 0.999
    assert np.median((many.upper - many.lower)[later]) < 20


CALM = {
    "constant": np.full(4000, 0.1),
    "zero": np.zeros(4000),
    "A A A B": np.tile([1.0, 1, 1, 2], 1000),
    "long cycle": np.tile(np.random.default_rng(0).random(37), 100),
    "clean wave": 1e6 + wave(period=50.3),
    "square wave": np.sign(wave() + 0.1),
    "ramp down": -0.1 * np.arange(4000),
    "drift": np.arange(4000) / 50 + noise(),
    "growing swing": np.exp(np.arange(4000) / 3000) * noise(),
    "counts": np.random.default_rng(0).poisson(5, 4000),
    "coin": np.random.default_rng(0).integers(0, 2, 4000),
}


@pytest.mark.parametrize("values", CALM.values(), ids=CALM.keys())
def test_an_uneventful_stream_raises_no_alert(values):
    assert alerts(values) == []


def eventful():
    values = np.round(daily())
    values[1500] += 40
    values[2200:2300] = values[2200]
    values[START:] += 30
    return values


@pytest.mark.parametrize(
    ("unit", "offset"), [(1000, 0), (1 / 3, -273.15), (1, 2**40), (1e297, 0), (1e-300, 0)]
)
def test_unit_and_offset_change_no_alert(unit, offset):
    expected = alerts(eventful(), clock(4000))
    assert len(expected) == 3
    assert alerts(eventful() * unit + offset, clock(4000)) == expected


@pytest.mark.parametrize("rows", [1, 250, 1501, 3010])
def test_cutting_the_input_short_changes_no_earlier_output(rows):
    whole, short = Detector().run(eventful(), clock(4000)), Detector().run(eventful()[:rows], clock(rows))
    for name, column in short.columns().items():
        np.testing.assert_array_equal(column, whole.columns()[name][:rows])


def missing(values, times):
    values[np.random.default_rng(0).random(len(values)) < 0.03] = np.nan
    values[[1000, 1001]] = np.inf, -np.inf
    return values, times


def outage(values, times):
    values[2000:2150] = np.nan
    return values, times


def gaps(values, times):
    kept = np.ones(len(values), bool)
    kept[1200:1203] = kept[1600:1640] = kept[2000:2500] = False
    return values[kept], times[kept]


def repeats(values, times):
    counts = np.ones(len(values), int)
    counts[[1200, 2000]], counts[2400:2410] = 3, 2
    return np.repeat(values, counts), np.repeat(times, counts)


def clocks_forward(values, times):
    times[2000:] += np.timedelta64(1, "h")
    return values, times


def clocks_back(values, times):
    times[2000:] -= np.timedelta64(1, "h")
    return values, times


def lost_times(values, times):
    times[::50] = times[2000:2100] = np.datetime64("NaT", "m")
    return values, times


def jitter(values, times):
    return values, times + np.random.default_rng(0).integers(-100, 100, len(times)) * np.timedelta64(1, "s")


@pytest.mark.parametrize("upset", [missing, gaps, repeats, clocks_forward, clocks_back, lost_times, jitter])
def test_trouble_with_the_record_is_no_incident_and_hides_none(upset):
    values = daily()
    values[3600 : 3600 + DAY // 2] = 50 + noise(DAY // 2)
    values, times = upset(values, clock(4000))
    (row,) = alerts(values, times)
    assert 400 - DAY // 2 < len(values) - row <= 400


def test_a_long_run_of_missing_values_is_an_incident_of_its_own_and_hides_no_other():
    values = daily()
    values[3600 : 3600 + DAY // 2] = 50 + noise(DAY // 2)
    blank, row = alerts(*outage(values, clock(4000)))
    assert 2000 < blank < 2150
    assert 3600 <= row < 3600 + DAY // 2


@pytest.mark.parametrize("make", [Detector, lambda: Detector.classic(35, 65)])
def test_a_missing_value_gets_an_output(make):
    values = daily(1000)
    values[[0, 700, 701]] = np.nan, np.inf, -np.inf
    many = make().run(values)
    assert many.score[[0, 700, 701]].tolist() == [0, 0, 0]
    assert ((many.score >= 0) & (many.score <= 1) & (many.raw >= 0) & (many.raw <= 1)).all()


@pytest.mark.parametrize("row", [0, 5, 1500])
@pytest.mark.parametrize("glitch", [1e300, -1.7e308])
def test_one_wild_value_does_not_blind_it(glitch, row):
    values = daily()
    values[row] = glitch
    values[START] += 40
    assert [found for found in alerts(values) if found != row] == [START]


def test_a_counter_is_watched_as_a_rate_and_its_reset_is_no_incident():
    rates = np.random.default_rng(0).poisson(200 + 10 * wave())
    rates[START : START + 30] = 0
    totals = np.cumsum(rates)
    totals[1500:] -= totals[1499]
    kept = np.r_[:2000, 2005:4000]
    causes = Detector(fields=["requests"]).run(totals[kept], clock(4000)[kept]).causes
    assert list(causes) in ([START - 5], [START - 4], [START - 3])
    assert next(iter(causes.values())).startswith("rate of requests: ")


def test_a_gauge_that_starts_by_rising_is_not_taken_for_a_counter():
    values = wave(period=400)
    values[START] -= 50
    causes = Detector().run(values).causes
    assert list(causes) == [START]
    assert causes[START].startswith("value: -50, expected about ")
