"""A row's place in the day's profile, with a clock that may have shifted and jobs that must come."""

import math

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, fresh, verify
from neocort.core.times import DAY, NO_TIME
from neocort.streams.expectation.days import NO_DAY, SLOT, SLOTS, extremes, value_at
from neocort.streams.expectation.profile import (
    CENTER,
    DAYS,
    ERROR,
    HABIT_DAYS,
    HIGH,
    LOW,
    ORDINARY,
    ORDINARY_ERROR,
    RECENT_DAYS,
    SLACK,
    SURE_HIGH,
    SURE_LOW,
    Profile,
    begin_day,
    forecast_of,
    record,
)
from neocort.streams.expectation.references import WEEKS
from neocort.streams.statistics.scale import WILD
from neocort.streams.statistics.trend import clip, ratio

_HOUR = SLOTS // 24
_LONGEST_INTERVAL = 1.5 * DAY
_STANDS_OUT = 3.0  # so many ordinary errors tell a job from the hours round it
_FADING = 0.04  # of the evidence of a shifted clock, in a slot, so that chance gathers none
_DOUBTFUL = 3.0  # With so much evidence of a shifted clock, the range covers both clocks,
_BELIEF = 24.0  # and with so much the shifted one is followed.


class Schedule(Struct):
    """What the calendar expects of the latest row. All of it is NaN where the calendar cannot tell."""

    profile: Profile = fresh(Profile)
    slot: int = NO_DAY
    width: int = 1  # slots that a row stands for
    count: Count = 0  # of the values learned in this slot, which have the next mean and largest error
    mean: float = 0.0
    worst: float = 0.0
    shifts: Floats = fresh(np.zeros, 2)  # the evidence that the stream runs an hour late, and an hour early
    doubt: int = 0  # the shift in slots that may have come
    shift: int = 0  # and the one that is followed
    spread: float = math.nan  # the ordinary error, over the two hours round this row
    is_sharp: int = 0
    is_special: int = 0
    is_faulty: int = 0  # whether the owner has seen the values jump away, and they are not back
    missed: float = 0.0  # under 0 by how far a job fell short of half its height; over 0 for a dip

    is_timed: int = 0
    seam: float = math.nan  # on a day's first row: how far its references put the last row above the old ones
    center: float = math.nan
    low: float = math.nan
    high: float = math.nan
    error: float = math.nan
    days: float = 0.0

    stored = (
        *("profile", "slot", "width", "count", "mean", "worst"),
        *("is_sharp", "is_special", "is_faulty", "shifts", "doubt", "shift", "spread", "missed"),
    )

    def validate(self) -> None:
        verify(0 < self.width <= 2 * SLOTS and {self.doubt, self.shift} <= {-_HOUR, 0, _HOUR}, "schedule")


@compiled
def _ordinary_error(schedule: Schedule, slot: int) -> float:
    """The mean over an hour either way, in which a job counts for little."""
    stride = max(schedule.width, _HOUR // 4)
    reach, least, total, count = max(_HOUR // stride, 1) * stride, math.inf, 0.0, 0
    for summing in range(2):
        for near in range(slot - reach, slot + reach + 1, stride):
            error = forecast_of(schedule.profile, near, ORDINARY_ERROR)
            if summing and not math.isnan(error):
                total, count = total + min(error, _STANDS_OUT * least), count + 1
            least = error if error < least else least
    return total / count if count else math.nan


@compiled
def _misfit(schedule: Schedule, slot: int) -> float:
    """How far the mean of the slot that has ended is from this one's, or in a job from its range."""
    center = forecast_of(schedule.profile, slot, CENTER)
    low, high = forecast_of(schedule.profile, slot, LOW), forecast_of(schedule.profile, slot, HIGH)
    nearest = min(max(schedule.mean, low), high) if _is_sharp(schedule, slot) else center
    return abs(schedule.mean - nearest)


@compiled
def _weigh_shifts(schedule: Schedule) -> None:
    """A CUSUM test: does the profile of an hour before or after fit better?

    Doubt comes soon, and belief late. A fault that fits neither counts for neither, and one that began
    with a jump counts only where a job is due on either clock.
    """
    own, best = _misfit(schedule, schedule.slot), 0
    for side in range(2):
        slot = schedule.slot + (2 * side - 1) * _HOUR
        other = _misfit(schedule, slot)
        is_telling = not schedule.is_faulty or schedule.is_sharp
        for near in (slot, (slot + schedule.slot) // 2):
            is_telling = is_telling or _is_sharp(schedule, near)
        gain = -_FADING * schedule.width / (WILD if schedule.shifts[side] > 2 * _DOUBTFUL else 1)
        if is_telling and max(own, other) > _STANDS_OUT * min(own, other) + schedule.spread:
            gain += clip(ratio(own - other, schedule.spread), _DOUBTFUL * schedule.width)
        schedule.shifts[side] = min(max(schedule.shifts[side] + gain, 0.0), _BELIEF)
        best = side if schedule.shifts[side] > schedule.shifts[best] else best
    schedule.doubt = (2 * best - 1) * _HOUR if schedule.shifts[best] >= _DOUBTFUL else 0
    if schedule.shift != schedule.doubt and (schedule.shift or schedule.shifts[best] == _BELIEF):
        schedule.shift = 0 if schedule.shift else schedule.doubt


@compiled(inline=False)
def _is_sharp(schedule: Schedule, slot: int) -> bool:
    """Whether the profile has a job or a step within the slack, and no mere slope."""
    profile = schedule.profile
    slope = abs(forecast_of(profile, slot + _HOUR, CENTER) - forecast_of(profile, slot - _HOUR, CENTER))
    height = forecast_of(profile, slot, HIGH) - forecast_of(profile, slot, LOW)
    return height > slope / 2 + _STANDS_OUT * schedule.spread


@compiled
def _is_special(schedule: Schedule, slot: int) -> bool:
    """Whether today is a month's end or the like, and may lie far from an ordinary day here."""
    profile, ordinary = schedule.profile, forecast_of(schedule.profile, slot, ORDINARY)
    far = max(forecast_of(profile, slot, HIGH) - ordinary, ordinary - forecast_of(profile, slot, LOW))
    return bool(profile.is_today.any() and far > _STANDS_OUT * schedule.spread)


@compiled
def _reached(schedule: Schedule, slot: int, side: int) -> float:
    """How high the stream went near a slot, on any clock in doubt. With a `side` of -1, how low, negated."""
    reach = (2 * SLACK if schedule.width <= 2 * SLACK else 0) + abs(schedule.doubt)
    low, high, _ = extremes(schedule.profile.references.days, slot - reach, slot + reach)
    return math.nan if low > high else high if side > 0 else -low


@compiled
def _is_dropped(schedule: Schedule, slot: int, side: int, half: float) -> bool:
    """Whether a job has been missing so often lately, on weekdays that had it, that it is gone."""
    missing = 0
    for lag in range(1, RECENT_DAYS + 1):
        had_it = False
        for week in range(1, WEEKS + 1):
            had_it |= _reached(schedule, slot - (lag + 7 * week) * SLOTS, side) > half
        missing += had_it and _reached(schedule, slot - lag * SLOTS, side) < half
    return missing >= HABIT_DAYS


@compiled
def _missed(schedule: Schedule) -> float:
    """Look back for a peak or a dip that was due, and has had all the time that its slack allows."""
    profile, slot = schedule.profile, schedule.slot - max(2 * SLACK, schedule.width) - abs(schedule.doubt)
    before, after = forecast_of(profile, slot - _HOUR, CENTER), forecast_of(profile, slot + _HOUR, CENTER)
    days, known = profile.references.days, forecast_of(profile, slot, DAYS)
    is_watched = not math.isnan(before + after + value_at(days, slot) + value_at(days, slot - 2 * SLACK))
    for side in range(-1, 2 if is_watched and known >= HABIT_DAYS else -1, 2):
        foot = max(side * before, side * after)
        top = side * forecast_of(profile, slot, SURE_HIGH if side > 0 else SURE_LOW)
        half = foot / 2 + top / 2
        if top - foot > _STANDS_OUT * schedule.spread + abs(before - after) / 2:
            lacking = half - _reached(schedule, slot, side)
            if lacking > 0 and not _is_dropped(schedule, slot, side, half):
                return -side * lacking
    return 0.0


@compiled(inline=False)
def _begin_slot(schedule: Schedule, slot: int, is_holiday: bool) -> None:
    if schedule.count and schedule.width <= _HOUR:
        _weigh_shifts(schedule)
    if slot // SLOTS != schedule.profile.day:
        last, is_next = schedule.slot + schedule.shift, 0 < slot - schedule.slot <= 2 * schedule.width
        before = forecast_of(schedule.profile, last, ORDINARY) if is_next else math.nan
        begin_day(schedule.profile, slot // SLOTS, is_holiday)
        schedule.seam = forecast_of(schedule.profile, last, ORDINARY) - before if is_next else math.nan
    schedule.slot, schedule.count, schedule.mean, schedule.worst = slot, 0, 0.0, 0.0
    schedule.spread = _ordinary_error(schedule, slot + schedule.shift)
    schedule.is_sharp = _is_sharp(schedule, slot)
    for halves in range(1, 3 if schedule.doubt else 0):
        schedule.is_sharp |= _is_sharp(schedule, slot + schedule.doubt // 2 * halves)
    schedule.is_special = _is_special(schedule, slot)
    schedule.missed = _missed(schedule)


@compiled
def move_to(schedule: Schedule, time: int, interval: float, is_holiday: bool) -> None:
    """Go to a row's time on the wall clock. The stream has a row in each `interval`, or that is 0."""
    schedule.is_timed = time != NO_TIME and 0 < interval < _LONGEST_INTERVAL
    schedule.center, schedule.seam, schedule.days = math.nan, math.nan, 0.0
    if not schedule.is_timed:
        return
    slot, rest = divmod(time + int(min(interval, SLOT) / 2), SLOT)
    schedule.width = max(int(interval / SLOT + 0.5), 1)
    if slot != schedule.slot:
        _begin_slot(schedule, slot, is_holiday)
    profile, shifted = schedule.profile, slot + schedule.doubt
    if forecast_of(profile, slot, DAYS) and forecast_of(profile, shifted, DAYS):
        schedule.center = forecast_of(profile, slot + schedule.shift, CENTER)
        schedule.days = forecast_of(profile, slot, DAYS)
        schedule.low = min(forecast_of(profile, slot, LOW), forecast_of(profile, shifted, LOW))
        schedule.high = max(forecast_of(profile, slot, HIGH), forecast_of(profile, shifted, HIGH))
        schedule.error = forecast_of(profile, slot, ERROR)
        for halves in range(1, 3 if schedule.doubt else 0):
            near_error = forecast_of(profile, slot + schedule.doubt // 2 * halves, ERROR)
            schedule.error = near_error if near_error > schedule.error else schedule.error
        if interval < SLOT:
            past_middle = rest / SLOT - 0.5
            near = forecast_of(profile, slot + schedule.shift + (1 if past_middle > 0 else -1), CENTER)
            schedule.center += 0.0 if math.isnan(near) else (near - schedule.center) * abs(past_middle)


@compiled
def learn_row(schedule: Schedule, value: float, error: float, level: float) -> None:
    """Learn the row's value, and the size of the error in predicting it from the `level` of the last rows."""
    if schedule.is_timed:
        schedule.count += 1
        schedule.mean += (value - schedule.mean) / schedule.count
        schedule.worst = max(schedule.worst, error)
        first = schedule.slot - schedule.width // 2
        ordinary = forecast_of(schedule.profile, schedule.slot, ORDINARY)
        last = first + schedule.width - 1
        record(schedule.profile, first, last, schedule.mean, ordinary, schedule.worst, level)
