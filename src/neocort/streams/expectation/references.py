"""The earlier days that a day should resemble, and the trend that carries them to the present."""

import math

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, fresh, verify
from neocort.streams.expectation.days import SLOTS, Days, new_days, value_at
from neocort.streams.statistics.clock import insert_sorted

WEEKS = 3
"""A day is compared with the same weekday of so many weeks."""

LIKE_DAYS = 5
"""It is also compared with so many of the latest days of its class: working days, or days off."""

_KEPT = 7 * WEEKS + 2
_SATURDAY, _SUNDAY = 5, 6
_SAMPLES = 48  # of a day, for its level
_TREND_DAYS = 14


class References(Struct):
    """The days that were learned, and those of them that today is compared with."""

    days: Days = fresh(new_days, _KEPT)
    weekdays: Integers = fresh(np.zeros, _KEPT, np.int64)  # as `days`; a holiday counts as a Sunday
    levels: Floats = fresh(np.full, _KEPT, np.nan)  # as `days`; NaN until more than half of one is known
    weekly_count: Count = 0
    weekly: Integers = fresh(np.zeros, WEEKS, np.int64)  # how many days ago
    like_count: Count = 0
    like: Integers = fresh(np.zeros, LIKE_DAYS, np.int64)
    daily_trend: float = 0.0  # the rise in a day, from one day to the next
    weekly_trend: float = 0.0  # the rise in a day, from one week to the next
    ordered: Floats = fresh(np.zeros, _SAMPLES)  # scratch

    stored = (
        *("days", "weekdays", "levels", "weekly_count", "weekly"),
        *("like_count", "like", "daily_trend", "weekly_trend"),
    )

    def validate(self) -> None:
        verify(self.weekly_count <= WEEKS and self.like_count <= LIKE_DAYS, "calendar")


@compiled
def weekday_of(day: int, is_holiday: bool) -> int:
    """From 0 for Monday."""
    return _SUNDAY if is_holiday else (day + 3) % 7


@compiled
def close_day(references: References, day: int, weekday: int) -> None:
    """Note a day that has ended: its weekday, and its level, which is the mean of its middle values."""
    ordered, count, row = references.ordered, 0, day % _KEPT
    if references.days.numbers[row] != day:
        return
    for sample in range(_SAMPLES):
        value = value_at(references.days, day * SLOTS + sample * (SLOTS // _SAMPLES))
        if not math.isnan(value):
            insert_sorted(ordered, count, value)
            count += 1
    rise = 0.0
    for place in range(count // 8, count - count // 8):
        rise += (ordered[place] - ordered[count // 2]) / (count - count // 8 * 2)
    references.levels[row] = ordered[count // 2] + rise if 2 * count >= _SAMPLES else math.nan
    references.weekdays[row] = weekday


@compiled
def _level(references: References, day: int) -> float:
    return references.levels[day % _KEPT] if references.days.numbers[day % _KEPT] == day else math.nan


@compiled(inline=False)
def _trend(references: References, latest: int, lag: int) -> float:
    """The median rise in a day, over `lag` days. It is 0 unless most days agree: a step is no trend."""
    ordered, count = references.ordered, 0
    for day in range(latest - _TREND_DAYS + 1, latest + 1):
        rise = _level(references, day) - _level(references, day - lag)
        if not math.isnan(rise):
            insert_sorted(ordered, count, rise / lag)
            count += 1
    if count < 2:
        return math.nan
    return ordered[count // 2] if ordered[count // 4] > 0 or ordered[count - 1 - count // 4] < 0 else 0.0


@compiled
def _before(references: References, day: int) -> int:
    """The latest day before this one that was learned, or this one if there is none."""
    latest = day
    for other in references.days.numbers:
        if day - 366 < other < day and (other > latest or latest == day):
            latest = other
    return latest


@compiled
def choose(references: References, day: int, weekday: int) -> None:
    """Choose the references for a day. One that is the first of its class takes the latest days."""
    weekly = like = 0
    for any_class in range(2):
        later, other = day, _before(references, day)
        while other < later and (any_class or weekly < WEEKS or like < LIKE_DAYS):
            its_weekday = references.weekdays[other % _KEPT]
            if its_weekday == weekday and weekly < WEEKS:
                references.weekly[weekly], weekly = day - other, weekly + 1
            if like < LIKE_DAYS and (any_class or (its_weekday >= _SATURDAY) == (weekday >= _SATURDAY)):
                references.like[like], like = day - other, like + 1
            later, other = other, _before(references, other)
        if like:
            break
    references.weekly_count, references.like_count = weekly, like
    latest = _before(references, day)
    by_day, by_week = _trend(references, latest, 1), _trend(references, latest, 7)
    references.daily_trend = references.weekly_trend = 0.0 if math.isnan(by_day) else by_day
    if not math.isnan(by_week):  # What is cleared each week grows from day to day only.
        agree = by_week != 0 and by_day != 0 and (by_week > 0) == (by_day > 0)
        references.weekly_trend = (by_week if abs(by_week) < 2 * abs(by_day) else by_day) if agree else 0.0
