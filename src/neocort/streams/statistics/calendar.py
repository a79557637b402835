"""Which season a stream follows: the clock's days and weeks, or periods found in its rows."""

import math

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, fresh, verify
from neocort.core.times import DAY, NO_TIME
from neocort.streams.statistics.clock import MAX_SLOTS_A_DAY, Clock, tick
from neocort.streams.statistics.lags import SeasonalLags, forget, move_to, record, search
from neocort.streams.statistics.periods import long_period, short_period
from neocort.streams.statistics.season import (
    USUALLY,
    VIEWS,
    Season,
    look_back,
    pass_through,
    profile,
    set_periods,
    weigh_cycles,
)
from neocort.streams.statistics.trend import clip, ratio, squash

BY_CLOCK, BY_ROW, NO_SEASON = 0, 1, -1

_VIEW_FEATURES = 8
SEASON_FEATURES = len(VIEWS) * _VIEW_FEATURES + 2

_NOW, _BEFORE, _FAST, _SLOW = range(4)  # the latest two residuals, and a fast and a slow mean
_KEPT_RESIDUALS = 1024
_CLEARLY = 0.7  # of the clock's mismatch


class Calendar(Struct):
    """Both seasons, and how the stream has run against the profile of the one that it follows."""

    clock: Clock = fresh(Clock)
    history: SeasonalLags = fresh(SeasonalLags)  # of the departures from the level
    seasons: tuple[Season, ...] = fresh(lambda: (Season(), Season()))
    followed: int = NO_SEASON
    rows: int = 0
    swing: float = 0.0  # the mean distance of the values from their running mean
    leftover: float = 0.0  # the same for the residuals
    seasonal: int = 0  # whether the profile explains enough for the phases to mean something
    residuals: Floats = fresh(np.zeros, (len(VIEWS), 4))  # by view: `_NOW`, `_BEFORE`, `_FAST` and `_SLOW`
    earlier: Floats = fresh(np.zeros, _KEPT_RESIDUALS)  # a ring of the usual view's residuals, by row
    expected: Floats = fresh(np.zeros, len(VIEWS))  # scratch, by view: the profile on this row

    stored = (
        *("clock", "history", "seasons", "followed", "rows"),
        *("swing", "leftover", "seasonal", "residuals", "earlier"),
    )

    def validate(self) -> None:
        verify(self.followed in (BY_CLOCK, BY_ROW, NO_SEASON), "season")


@compiled
def _follow_rows(calendar: Calendar, value: float, departure: float, unit: float, learn: bool) -> None:
    history, season, due = calendar.history, calendar.seasons[BY_ROW], calendar.history.next_search
    elapsed = calendar.clock.elapsed
    slot = history.slot + (int(elapsed + 0.5) if 1.5 < elapsed < 1e9 else 1)
    move_to(history, slot)
    if not math.isnan(value):
        record(history, departure)
        if learn:
            search(history, unit, 0)
    if history.next_search > due and history.lag_count:
        short = short_period(history, season.short)
        if short:
            turns = season.long / season.short if abs(short - season.short) < short / 50 else 1.0
            set_periods(season, short, long_period(history, short, turns))
    pass_through(season, slot, float(slot), value, unit)


@compiled
def _follow_clock(calendar: Calendar, value: float, unit: float) -> None:
    """Days and weeks; for daily rows, weeks and years of 52 weeks. A row with no time comes on schedule."""
    clock, season = calendar.clock, calendar.seasons[BY_CLOCK]
    day = float(clock.slots_a_day)
    short, long = (day, 7 * day) if day > 1 else (7.0, 364.0)
    if short != season.short:
        forget(season.history)
        set_periods(season, short, long)
    season.stride = clock.interval / DAY * day
    position = season.position + season.stride if clock.slot == NO_TIME else float(clock.slot)
    if day == MAX_SLOTS_A_DAY and season.stride < 0.75:  # a slot is the mean of several rows
        position = (float(clock.last) - float(clock.origin)) / DAY * day
    else:
        season.stride = max(np.rint(season.stride), 1.0)
    pass_through(season, int(np.floor(position + 0.499)), position, value, unit)


@compiled
def _choose(calendar: Calendar, timed: bool) -> None:
    """The clock is followed unless the rows have a period that is not whole days, and that matches better."""
    clock, rows = calendar.seasons[BY_CLOCK], calendar.seasons[BY_ROW]
    by_clock, by_row = clock.mismatch if timed else math.inf, rows.mismatch
    days = rows.short * clock.stride / clock.short
    if by_clock < math.inf and clock.stride >= 1 and abs(days - np.rint(days)) < days / 50:
        by_row = math.inf
    margin = (1 + _CLEARLY) / 2 if calendar.followed == BY_ROW else _CLEARLY
    chosen = BY_ROW if by_row < margin * by_clock else BY_CLOCK
    calendar.followed = chosen if min(by_row, by_clock) < math.inf else NO_SEASON


@compiled
def turn(calendar: Calendar, time: int, value: float, departure: float, unit: float, learn: bool) -> None:
    """Take a row's time, its value or NaN, and that value's departure from the level."""
    tick(calendar.clock, time, learn)
    timed = calendar.clock.slots_a_day > 0 and calendar.clock.interval < 1.5 * DAY
    _follow_rows(calendar, value, departure, unit, learn)
    if timed:
        _follow_clock(calendar, value, unit)
    _choose(calendar, timed)


@compiled
def _averaged(mean: float, value: float, rows: float, limit: float) -> float:
    """A running mean's next value. Both stay within a limit, which may have fallen."""
    return clip(mean + (clip(value, limit) - mean) / rows, limit)


@compiled
def _appraise(calendar: Calendar, rise: float, limit: float) -> None:
    """Decide whether the stream is `seasonal`."""
    if not math.isnan(calendar.expected[USUALLY]):
        leftover = calendar.residuals[USUALLY, _NOW] - calendar.residuals[USUALLY, _SLOW]
        rows = min(calendar.rows / 4 + 1, 1000.0)
        calendar.swing = _averaged(calendar.swing, abs(rise), rows, limit)
        calendar.leftover = _averaged(calendar.leftover, abs(leftover), rows, limit)
    enough = calendar.swing * (1.0 if calendar.seasonal else 0.9)
    calendar.seasonal = calendar.followed != NO_SEASON and calendar.leftover < enough


@compiled
def compare(calendar: Calendar, value: float, rise: float, limit: float) -> None:
    """Set the row's value, or its stand-in, against the profiles. It is `rise` above its running mean."""
    calendar.rows += 1
    season = calendar.seasons[max(calendar.followed, 0)]
    if calendar.followed != NO_SEASON:
        weigh_cycles(season)
        look_back(season, 0)
    for view in range(len(VIEWS)):
        expected = profile(season, view) if calendar.followed != NO_SEASON else math.nan
        residuals, residual = calendar.residuals[view], 0.0 if math.isnan(expected) else value - expected
        calendar.expected[view] = expected
        residuals[_BEFORE], residuals[_NOW] = clip(residuals[_NOW], limit), residual
        residuals[_FAST] = _averaged(residuals[_FAST], residual, 4.0, limit)
        residuals[_SLOW] = _averaged(residuals[_SLOW], residual, 32.0, limit)
    calendar.earlier[calendar.rows % _KEPT_RESIDUALS] = clip(calendar.residuals[USUALLY, _NOW], limit)
    _appraise(calendar, rise, limit)


@compiled
def _earlier_residual(calendar: Calendar, ahead: int) -> float:
    """The residual a short period before the row that is `ahead` of this one."""
    season = calendar.seasons[calendar.followed]
    back = int(season.short / season.stride + 0.5) - ahead
    if not 0 <= back < _KEPT_RESIDUALS:
        return 0.0
    return float(calendar.earlier[(calendar.rows - back) % _KEPT_RESIDUALS])


@compiled
def season_features(calendar: Calendar, horizon: int, level: float, unit: float, features: Floats) -> None:
    """Fill `features` with each profile's change over the horizon, and the residuals that may carry over.

    A residual also comes scaled by that change and by the profile's height, as a busy day is
    busier most at its peak.
    """
    season = calendar.seasons[calendar.followed]
    look_back(season, horizon)
    for view in range(len(VIEWS)):
        own, residuals = features[view * _VIEW_FEATURES :], calendar.residuals[view]
        own[0] = ratio(profile(season, view) - calendar.expected[view], unit)
        for place in range(len(residuals)):
            own[1 + place] = ratio(residuals[place], unit)
        own[5] = own[1 + _NOW] * squash(own[0] / 2)
        own[6] = own[1 + _NOW] * squash(ratio(calendar.expected[view] - level, unit) / 2)
        own[7] = own[1 + _FAST] * squash(own[0] / 2)
    features[SEASON_FEATURES - 2] = ratio(_earlier_residual(calendar, 0), unit)
    features[SEASON_FEATURES - 1] = ratio(_earlier_residual(calendar, horizon), unit)
