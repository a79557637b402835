"""What a fault must not leave behind, in its own field or in another."""

import numpy as np
import pytest
from scipy.signal import lfilter

from neocort import Detector
from tests.streams.generated import alerts, clock, noise, wave

ROWS, FAULT = 9000, 7000
TIMES = clock(ROWS, 5)


def load(seed=0):
    return 200 + wave(ROWS, 288, 50) + 3 * noise(ROWS, seed)


def later_alerts(values):
    return [row for row in alerts(values, TIMES) if row > 3000]


@pytest.mark.parametrize("garbage", [9999, 1e9])
def test_an_hour_of_garbage_alerts_once(garbage):
    values = load()
    values[FAULT : FAULT + 12] = garbage
    assert later_alerts(values) == [FAULT]


def test_a_stuck_sensor_does_not_alert_again_when_it_comes_free():
    values = load()
    values[FAULT : FAULT + 60] = values[FAULT]
    many = Detector().run(values, TIMES)
    (incident,) = [each for each in many.incidents if each.start > TIMES[3000]]
    assert TIMES[FAULT] < incident.start < incident.end < TIMES[FAULT + 120]


def test_nor_does_one_that_the_day_has_passed_from_below_to_above():
    values = load()
    values[FAULT : FAULT + 170] = values[FAULT]
    assert FAULT + 170 not in later_alerts(values)


def test_the_band_is_back_on_the_values_just_after_an_outage():
    values = load()
    values[FAULT : FAULT + 24] = 0
    many, after = Detector().run(values, TIMES), slice(FAULT + 27, FAULT + 70)
    assert np.abs(many.expected - values)[after].max() < 15


def test_two_fields_that_wander_together_do_not_part():
    first = load() + lfilter([1], [1, -0.98], 3 * noise(ROWS, 4))
    causes = Detector().run(np.column_stack([first, 2 * first + noise(ROWS, 9)]), TIMES).causes
    assert [row for row, cause in causes.items() if "moves with" in cause and row > 2016] == []


def test_an_outage_at_night_outranks_a_first_saturday_that_is_further_off():
    hours = np.arange(3200) / 4
    values = 100 + 3 * noise(3200) + 200 * ((abs(hours % 24 - 12.4) < 4.5) & (hours // 24 % 7 < 5))
    values[2900:2908] = 0
    severities = {
        str(each.start)[:10]: each.severity for each in Detector().run(values, clock(3200)).incidents
    }
    assert severities["2024-01-31"] > severities["2024-01-06"]


def test_a_month_end_that_is_higher_all_day_is_news_once():
    times = clock(130 * 96)
    days = times.astype("datetime64[D]")
    is_month_end = days.astype("datetime64[M]") != (days + 1).astype("datetime64[M]")
    found = alerts(200 + wave(len(times), height=50) + 3 * noise(len(times)) + 100 * is_month_end, times)
    assert {str(days[row]) for row in found if is_month_end[row - 1 : row + 1].any()} == {"2024-01-31"}


def test_what_seemed_a_counter_and_then_falls_is_told_in_its_own_unit():
    values = 500 + np.cumsum(np.random.default_rng(1).uniform(0, 0.02, ROWS))
    values[FAULT:] -= 300
    many = Detector().run(values, TIMES)
    incident = next(each for each in many.incidents if each.start == TIMES[FAULT])
    assert (incident.seen, incident.expected) == pytest.approx((values[FAULT], values[FAULT - 1]), abs=0.1)
    assert np.isfinite(many.expected[1:]).all()
