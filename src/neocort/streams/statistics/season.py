"""A season: earlier cycles of the stream, each weighted as far as it has matched the present one."""

import math

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.bits import lowest_bit
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load, where
from neocort.core.jit.struct import Struct, fresh, verify
from neocort.streams.statistics.lags import SLOTS, SeasonalLags, move_to, record

VIEWS = LATELY, USUALLY = 0, 1
"""A profile favours either the cycles most like the last few rows, or those a long period apart."""

CYCLES = LANES
SHORT_CYCLES = 21
"""So many lags are multiples of the short period. The rest are further multiples of the long one."""

_FAST_ROWS = 10.0
_SLOW_ROWS = 250.0
_WIDTH = 6.0  # an echo so many mismatches from the median counts half
_TINY = 1e-305
_FADE = 0.95  # of the weight, for each step down the list of lags


class Season(Struct):
    """Positions, periods and lags are in slots, and need not be whole. A period of 0 is none."""

    short: float = 0.0
    long: float = 0.0
    position: float = 0.0
    stride: float = 1.0  # slots from one row to the next
    short_phase: float = 0.0  # from 0 to 1
    long_phase: float = 0.0
    mismatch: float = math.inf  # that of the best lag
    history: SeasonalLags = fresh(SeasonalLags)

    lags: Floats = fresh(np.zeros, CYCLES)
    counts: Floats = fresh(np.zeros, CYCLES)  # by lag: the rows compared
    fast: Floats = fresh(np.zeros, CYCLES)  # by lag: the mean mismatch of late
    slow: Floats = fresh(np.zeros, CYCLES)

    weights: Floats = fresh(np.zeros, (len(VIEWS), CYCLES))  # scratch, by view and lag
    echoes: Floats = fresh(np.zeros, CYCLES)  # scratch, by lag

    stored = (
        *("short", "long", "position", "stride", "short_phase", "long_phase", "mismatch", "history"),
        *("lags", "counts", "fast", "slow"),
    )

    def validate(self) -> None:
        verify(0 <= self.short <= self.long < SLOTS and (self.lags >= 0).all(), "season")


@compiled
def set_periods(season: Season, short: float, long: float) -> None:
    """Compare with cycles of these lengths. What is known of a lag stays unless that lag moves."""
    season.short, season.long = short, long
    passed = np.floor(SHORT_CYCLES * short / long + 0.01) if long else 0.0
    for cycle in range(CYCLES):
        lag = (cycle + 1) * short if cycle < SHORT_CYCLES else (passed + cycle + 1 - SHORT_CYCLES) * long
        if abs(lag - season.lags[cycle]) > 1:
            season.counts[cycle] = 0
        season.lags[cycle] = lag


@compiled
def _recall(season: Season, lag: float, ahead: float) -> float:
    """The value one lag before the position `ahead` of this one, or more lags if that is yet to come."""
    back = lag * max(np.ceil(ahead / lag), 1.0) - ahead
    if not back < min(season.history.span, SLOTS - 2):
        return math.nan
    place = season.position - back
    slot = np.floor(place + 1e-6)
    before = season.history.past[int(slot) % SLOTS]
    after = season.history.past[(int(slot) + 1) % SLOTS]
    return float(
        before if place - slot < 1e-6 or math.isnan(after) else before + (after - before) * (place - slot)
    )


@compiled
def _compare(season: Season, value: float, unit: float) -> None:
    """Update each lag's mismatch, which one wild value can raise only so far."""
    best = math.inf
    for cycle in range(CYCLES):
        gap = abs(value - _recall(season, season.lags[cycle], 0.0))
        if not math.isnan(gap):
            if not season.counts[cycle]:
                season.fast[cycle] = season.slow[cycle] = min(1.5 * season.mismatch, unit)
            season.counts[cycle] += 1
            gap = min(gap, 4 * (unit + season.fast[cycle]))
            season.fast[cycle] += (gap - season.fast[cycle]) / _FAST_ROWS
            season.slow[cycle] += (gap - season.slow[cycle]) / min(season.counts[cycle] + 2, _SLOW_ROWS)
            season.slow[cycle] = min(season.slow[cycle], 4 * (unit + season.fast[cycle]))
        if season.counts[cycle]:  # a young lag may only have been lucky
            best = min(best, season.slow[cycle] * (1 + 4 / season.counts[cycle]))
    season.mismatch = best


@compiled
def pass_through(season: Season, slot: int, position: float, value: float, unit: float) -> None:
    """Go to a row's place, and note its value unless that is NaN."""
    move_to(season.history, slot)
    if season.short:
        season.short_phase = (season.short_phase + (position - season.position) / season.short) % 1
        season.long_phase = (season.long_phase + (position - season.position) / season.long) % 1
    season.position = position
    if not math.isnan(value):
        record(season.history, value)
        if season.short:
            _compare(season, value, unit)


@compiled
def weigh_cycles(season: Season) -> None:
    """Set the weight of each lag, for `profile`."""
    floor, prior = season.mismatch / 100 + _TINY, 1.0
    for cycle in range(CYCLES):
        fast = (season.mismatch + floor) / (season.fast[cycle] + season.slow[cycle] / 10 + floor)
        slow = (season.mismatch + floor) / (season.slow[cycle] + floor)
        turns = season.lags[cycle] / season.long
        is_long, known = abs(turns - np.rint(turns)) < 1e-3, season.counts[cycle] > 0
        season.weights[LATELY, cycle] = prior * (2 if is_long else 1) * slow * fast**3 if known else 0.0
        season.weights[USUALLY, cycle] = prior * (8 if is_long else 1) * slow if known else 0.0
        prior *= _FADE


@compiled
def look_back(season: Season, rows: int) -> None:
    """Find what each earlier cycle did so many rows from now, for `profile`."""
    for cycle in range(CYCLES):
        season.echoes[cycle] = _recall(season, season.lags[cycle], rows * season.stride)


@compiled
def _median(echoes: Floats, weights: Floats) -> float:
    """The least echo with half of the weight at or under it. NaN if none has any."""
    total, under = 0.0, load(weights, 0) * 0.0  # by echo
    for cycle in range(CYCLES):
        total += 0.0 if math.isnan(echoes[cycle]) else weights[cycle]
        under = where(load(echoes, 0) >= echoes[cycle], under + weights[cycle], under)
    median, enough = math.inf, under >= total / 2
    while enough:
        median = min(median, echoes[lowest_bit(enough)])
        enough &= enough - 1
    return median if total > 0 else math.nan


@compiled
def profile(season: Season, view: int) -> float:
    """The weighted mean of the echoes, in which those far from their median count for little. NaN if none."""
    median, total, shift = _median(season.echoes, season.weights[view]), 0.0, 0.0
    for cycle in range(CYCLES):
        gap = season.echoes[cycle] - median
        if not math.isnan(gap):
            weight = season.weights[view, cycle] / (1 + (gap / (_WIDTH * season.mismatch + _TINY)) ** 2)
            total, shift = total + weight, shift + weight * gap
    return median + shift / total
