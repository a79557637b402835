"""A day's profile: for each slot, the value, the range and the size of error that earlier days lead to.

Every figure is a median of earlier days, so that one day's fault or garbage does not enter it. Where two
middle days differ, the range covers both.
"""

import math

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, fresh
from neocort.streams.expectation.days import NO_DAY, SLOTS, Days, extremes, new_days, value_at, write
from neocort.streams.expectation.references import References, choose, close_day, weekday_of
from neocort.streams.statistics.clock import insert_sorted

SLACK = 4
"""A job may come so many slots early or late."""

HABIT_DAYS = 3
"""What has happened at the same hour on so many of the last `RECENT_DAYS` is expected."""

RECENT_DAYS = 6

CENTER, LOW, HIGH, ERROR, ORDINARY, ORDINARY_ERROR, SURE_LOW, SURE_HIGH, DAYS = range(9)
"""The places in a slot's forecast.

`LOW` and `HIGH` bound the slot's neighbours within the slack, and most days reached `SURE_LOW` and
`SURE_HIGH` there. `ERROR` is the largest error to expect within the slack. The ordinary figures are by
weekday alone, and `DAYS` counts the days behind them.
"""

_MONTH_END, _MONTH_START, _HOLIDAY = _OCCASIONS = range(3)
_KEPT_OCCASIONS = 2
_CACHED = 64


class Profile(Struct):
    """Earlier days, and the forecasts that they give for today."""

    day: int = NO_DAY
    weekday: int = 0
    references: References = fresh(References)
    recent: Days = fresh(new_days, RECENT_DAYS + 1)  # departures from the ordinary profile
    occasions: tuple[Days, ...] = fresh(lambda: tuple(new_days(_KEPT_OCCASIONS + 1) for _ in _OCCASIONS))
    counts: Integers = fresh(np.zeros, len(_OCCASIONS), np.int64)  # by occasion: its days so far
    is_today: Integers = fresh(np.zeros, len(_OCCASIONS), np.int64)  # by occasion
    slots: Integers = fresh(np.full, _CACHED, NO_DAY)  # whose forecasts are at hand
    forecasts: Floats = fresh(np.zeros, (_CACHED, DAYS + 1))
    ordered: Floats = fresh(np.zeros, (ERROR + 1, RECENT_DAYS))  # scratch: each figure, over some days

    stored = (
        *("day", "weekday", "references", "recent"),
        *("occasions", "counts", "is_today", "slots", "forecasts"),
    )


@compiled
def _month(day: int) -> int:
    """The month of the year, from 0 for March."""
    day = (day + 719_468) % 146_097  # since 1 March of a year that 400 divides
    year = (day - day // 1460 + day // 36_524 - day // 146_096) // 365
    return (5 * (day - 365 * year - year // 4 + year // 100) + 2) // 153


@compiled(inline=False)
def begin_day(profile: Profile, day: int, is_holiday: bool) -> None:
    """Move to another day."""
    close_day(profile.references, profile.day, profile.weekday)
    for occasion in range(len(profile.counts)):
        count, numbers = profile.counts[occasion], profile.occasions[occasion].numbers
        profile.counts[occasion] += numbers[count % len(numbers)] == count
    profile.day, profile.weekday = day, weekday_of(day, is_holiday)
    profile.is_today[_MONTH_END] = _month(day) != _month(day + 1)
    profile.is_today[_MONTH_START] = _month(day) != _month(day - 1)
    profile.is_today[_HOLIDAY] = is_holiday
    choose(profile.references, day, profile.weekday)
    for place in range(_CACHED):
        profile.slots[place] = NO_DAY


@compiled(inline=False)
def _add(ordered: Floats, count: int, center: float, low: float, high: float, error: float) -> int:
    insert_sorted(ordered[CENTER], count, center)
    insert_sorted(ordered[LOW], count, low)
    insert_sorted(ordered[HIGH], count, high)
    insert_sorted(ordered[ERROR], count, error)
    return count + 1


@compiled(inline=False)
def _add_day(ordered: Floats, count: int, days: Days, slot: int, rise: float) -> int:
    """Add an earlier slot, raised by `rise`, to the `count` that are there. Returns how many there are."""
    low, high, error = extremes(days, slot - SLACK, slot + SLACK)
    if low > high:
        return count
    center = value_at(days, slot)
    center = low / 2 + high / 2 if math.isnan(center) else center
    return _add(ordered, count, center + rise, low + rise, high + rise, error)


@compiled
def _middle(ordered: Floats, count: int) -> tuple[float, float, float, float]:
    """The medians, with a range that covers both middle days. An error counts only if two days had it."""
    under, over = (count - 1) // 2, count // 2
    center = ordered[CENTER, under] + (ordered[CENTER, over] - ordered[CENTER, under]) / 2
    error = ordered[ERROR, over if count > 2 else under]
    return center, ordered[LOW, under], ordered[HIGH, over], error


@compiled
def _by_weekday(profile: Profile, slot: int, forecast: Floats) -> None:
    """The latest days of today's class count as one, beside the same weekday of each earlier week."""
    references, ordered, count = profile.references, profile.ordered, 0
    for lag in references.like[: references.like_count]:
        count = _add_day(ordered, count, references.days, slot - lag * SLOTS, lag * references.daily_trend)
    forecast[DAYS], sure_low, sure_high = max(count - 1, 0), math.inf, -math.inf
    if count:
        spared = int(count > HABIT_DAYS)
        sure_low, sure_high = ordered[LOW, count - 1 - spared], ordered[HIGH, spared]
        center, low, high, error = _middle(ordered, count)
        count = _add(ordered, 0, center, low, high, error)
    weeks, every_low, every_high = 0, -math.inf, math.inf
    for lag in references.weekly[: references.weekly_count]:
        earlier, rise = slot - lag * SLOTS, lag * references.weekly_trend
        low, high, _ = extremes(references.days, earlier - SLACK, earlier + SLACK)
        if low <= high:
            weeks, every_low, every_high = weeks + 1, max(every_low, low + rise), min(every_high, high + rise)
        count = _add_day(ordered, count, references.days, earlier, rise)
    if weeks > 1:
        sure_low, sure_high = min(sure_low, every_low), max(sure_high, every_high)
    forecast[DAYS] += count
    for figure in range(DAYS):
        forecast[figure] = math.nan
    if count:
        forecast[CENTER], forecast[LOW], forecast[HIGH], forecast[ERROR] = _middle(ordered, count)
        forecast[ORDINARY], forecast[ORDINARY_ERROR] = forecast[CENTER], forecast[ERROR]
        forecast[ERROR] *= forecast[DAYS] > 1  # One day cannot tell a job from a fault.
        forecast[SURE_LOW] = max(sure_low, ordered[LOW, count // 2])
        forecast[SURE_HIGH] = min(sure_high, ordered[HIGH, (count - 1) // 2])


@compiled
def _by_occasion(profile: Profile, occasion: int, slot: int, forecast: Floats) -> None:
    """Add what earlier month ends, say, held beyond an ordinary day. Each such day widens the range."""
    ordered, count = profile.ordered, _add(profile.ordered, 0, 0.0, 0.0, 0.0, 0.0)
    for back in range(1, _KEPT_OCCASIONS + 1):
        earlier = slot + (profile.counts[occasion] - back - profile.day) * SLOTS
        count = _add_day(ordered, count, profile.occasions[occasion], earlier, 0.0)
    forecast[CENTER] += ordered[CENTER, count // 2] if count > _KEPT_OCCASIONS else 0.0
    forecast[LOW], forecast[HIGH] = forecast[LOW] + ordered[LOW, 0], forecast[HIGH] + ordered[HIGH, count - 1]
    forecast[SURE_LOW] += max(ordered[CENTER, count // 2], 0.0)
    forecast[SURE_HIGH] += min(ordered[CENTER, (count - 1) // 2], 0.0)
    forecast[ERROR] = max(forecast[ERROR], ordered[ERROR, count - 1])


@compiled
def _by_habit(profile: Profile, slot: int, forecast: Floats) -> None:
    """Widen the range to what has become a habit, such as a new job or level, before the medians move."""
    ordered, count = profile.ordered, 0
    for lag in range(1, RECENT_DAYS + 1):
        count = _add_day(ordered, count, profile.recent, slot - lag * SLOTS, 0.0)
    if count >= HABIT_DAYS:
        forecast[LOW] = min(forecast[LOW], forecast[ORDINARY] + ordered[LOW, HABIT_DAYS - 1])
        forecast[HIGH] = max(forecast[HIGH], forecast[ORDINARY] + ordered[HIGH, count - HABIT_DAYS])
        forecast[ERROR] = max(forecast[ERROR], ordered[ERROR, count - HABIT_DAYS])


@compiled(inline=False)
def _work_out(profile: Profile, slot: int, forecast: Floats) -> None:
    _by_weekday(profile, slot, forecast)
    if forecast[DAYS]:
        for occasion in range(len(profile.counts)):
            if profile.is_today[occasion]:
                _by_occasion(profile, occasion, slot, forecast)
        _by_habit(profile, slot, forecast)


@compiled
def forecast_of(profile: Profile, slot: int, figure: int) -> float:
    """A figure for a slot of today, or near it. It is NaN, or 0 days, if no earlier day has that slot."""
    if profile.slots[slot % _CACHED] != slot:
        profile.slots[slot % _CACHED] = slot
        _work_out(profile, slot, profile.forecasts[slot % _CACHED])
    return float(profile.forecasts[slot % _CACHED, figure])


@compiled
def record(
    profile: Profile, first: int, last: int, value: float, ordinary: float, error: float, level: float
) -> None:
    """Learn the value of some slots, which the `ordinary` profile had at that figure or NaN."""
    write(profile.references.days, first, last, value, error, level)
    if not math.isnan(ordinary):
        write(profile.recent, first, last, value - ordinary, error, 0.0)
        today = profile.day * SLOTS
        for occasion in range(len(profile.counts)):
            if profile.is_today[occasion]:
                start = profile.counts[occasion] * SLOTS
                own = start + max(first - today, 0), start + min(last - today, SLOTS - 1)
                write(profile.occasions[occasion], own[0], own[1], value - ordinary, error, 0.0)
