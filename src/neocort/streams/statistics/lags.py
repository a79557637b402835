"""Seasonal lags: those at which a field repeats itself, found by comparing it with its own past."""

import math

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Floats, Integers, Singles
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load, store
from neocort.core.jit.struct import Count, Struct, fresh, verify

SLOTS = 8192
MAX_LAGS = 5

_LONGEST_FREE_LAG = 3000
_COMPARED = 1024  # slots compared at a free lag; at whole days, a week's worth if that is more
_GRADES = 100  # history is compared in whole grades, up to this many either way
_NO_MATCH = 1e9


class SeasonalLags(Struct):
    """A ring of past values, one for each slot, and the lags that match the present best."""

    slot: int = 0  # the latest
    span: Count = 0  # slots since the first
    in_slot: Count = 0  # values averaged into the latest slot
    next_search: int = 0
    period: int = 0  # the shortest lag that matches well, or 0
    lag_count: Count = 0
    lags: Integers = fresh(np.zeros, MAX_LAGS, np.int64)
    past: Floats = fresh(np.full, SLOTS, np.nan)  # NaN where nothing was seen

    low: float = 0.0  # the least and the greatest value one lag ago
    high: float = 0.0
    grades: NDArray[np.int16] = fresh(np.zeros, SLOTS + LANES, np.int16)  # scratch
    errors: Singles = fresh(np.zeros, SLOTS, np.float32)  # scratch, by lag

    stored = ("slot", "span", "in_slot", "next_search", "period", "lag_count", "lags", "past")

    def validate(self) -> None:
        verify(self.lag_count <= MAX_LAGS, "history")


@compiled
def forget(history: SeasonalLags) -> None:
    """Start again, as when the slots change their meaning."""
    history.span = history.next_search = history.period = history.lag_count = 0


@compiled
def move_to(history: SeasonalLags, slot: int) -> bool:
    """Go to a slot, and set `low` and `high` to what is expected there. False if nothing is."""
    ahead = slot - history.slot
    if not (history.span and -history.span < ahead < SLOTS):
        forget(history)
        ahead = SLOTS
    for step in range(ahead):
        history.past[(slot - step) % SLOTS] = math.nan
    if ahead:
        history.slot, history.span, history.in_slot = slot, history.span + ahead if history.span else 1, 0
    history.low, history.high, seen = math.inf, -math.inf, 0
    for place in range(history.lag_count):
        earlier = history.past[(slot - history.lags[place]) % SLOTS]
        if not math.isnan(earlier):
            history.low, history.high, seen = min(history.low, earlier), max(history.high, earlier), seen + 1
    return seen >= 2  # one cycle alone would echo its own faults


@compiled
def record(history: SeasonalLags, value: float) -> None:
    """Average a value into the present slot."""
    place = history.slot % SLOTS
    history.in_slot += 1
    mean = history.past[place] if history.in_slot > 1 else value
    history.past[place] = mean + (value - mean) / history.in_slot


@compiled
def repeat(history: SeasonalLags) -> None:
    """Fill the present slot from the best lag, so that the season runs on without learning."""
    if history.lag_count and not history.in_slot:
        history.past[history.slot % SLOTS] = history.past[(history.slot - history.lags[0]) % SLOTS]


@compiled
def _grade(history: SeasonalLags, count: int, scale: float) -> None:
    """Lay out the latest slots, newest first, as small integers. Three times `scale` is the limit."""
    for age in range(count):
        grade = history.past[(history.slot - age) % SLOTS] / scale * (_GRADES / 3)
        history.grades[age] = 0 if math.isnan(grade) else int(min(max(grade, -_GRADES), _GRADES))


@compiled
def _mismatch(history: SeasonalLags, lag: int, count: int) -> float:
    """The mean distance between the latest `count` grades and those `lag` earlier; at lag 0, and zero."""
    grades = history.grades
    store(grades, SLOTS, 0)
    sums, whole = load(grades, SLOTS), count // LANES * LANES
    for start in range(0, whole, LANES):
        now, then = load(grades, start), load(grades, start + lag if lag else SLOTS)
        sums = sums + max(now, then) - min(now, then)
    store(grades, SLOTS, sums)
    total = 0
    for lane in range(LANES):
        total += grades[SLOTS + lane]
    return total / whole


@compiled
def mismatch_at(history: SeasonalLags, lag: int) -> float:
    """Just after a search of free lags, the mismatch at any lag. At lag 0, that of expecting nothing."""
    count = min(min(history.span, _LONGEST_FREE_LAG + _COMPARED) - lag, _COMPARED)
    return _mismatch(history, lag, count) if count >= LANES else math.inf


@compiled
def _measure_lags(history: SeasonalLags, count: int, day: int) -> int:
    """Fill `errors` for every lag that may be a period, and return the bound on lags."""
    errors, bound = history.errors, count - max(LANES, day, count // 4) + 1
    if not day:
        bound = min(bound, _LONGEST_FREE_LAG)
    errors[0] = _NO_MATCH
    compared, total = max(_COMPARED, 7 * day), 0.0
    for lag in range(1, bound):
        tried = not day or lag % day == 0
        errors[lag] = _mismatch(history, lag, min(count - lag, compared)) if tried else _NO_MATCH
        total += errors[lag]
    lag = 1
    while not day and lag < bound and errors[lag] < total / (bound - 1):
        errors[lag] = _NO_MATCH  # a smooth field is like its recent past, which is no season
        lag += 1
    return bound


@compiled
def _choose_lags(history: SeasonalLags, bound: int, flat: float, day: int) -> None:
    """Keep the best lags, if they clearly beat expecting nothing and come near the very best."""
    errors, enough = history.errors, 0.9 * flat
    while history.lag_count < MAX_LAGS:
        best, least = 0, enough
        for lag in range(1, bound):
            if errors[lag] < least:
                best, least = lag, errors[lag]
        if not best:
            return
        enough = min(enough, 1.5 * least + 0.05 * flat)
        while not history.lag_count and errors[history.period] > enough:
            history.period += 1
        history.lags[history.lag_count] = best
        history.lag_count += 1
        first = last = best  # the lags beside it are the same cycle, a little early or late
        while not day and first > 1 and errors[first - 1] < flat:
            first -= 1
        while not day and last + 1 < bound and errors[last + 1] < flat:
            last += 1
        for lag in range(first, last + 1):
            errors[lag] = _NO_MATCH


@compiled(inline=False)
def search(history: SeasonalLags, scale: float, day: int) -> None:
    """Now and then, choose the lags afresh: whole days of `day` slots each, or any lags if that is 0."""
    if history.span < max(history.next_search, 2 * LANES):
        return
    history.next_search = history.span + min(history.span // 8, 512)
    history.period = history.lag_count = 0
    count = min(history.span, SLOTS if day else _LONGEST_FREE_LAG + _COMPARED)
    if scale > 0:
        _grade(history, count, scale)
        flat = _mismatch(history, 0, min(count, max(_COMPARED, 7 * day)))
        _choose_lags(history, _measure_lags(history, count, day), flat, day)
    if day and history.lag_count and count < 16 * day:  # too soon to measure a week, so presume one
        kept, lag = min(history.lag_count, MAX_LAGS - 1), 7 * day
        for place in range(kept):
            lag = 14 * day if history.lags[place] == 7 * day else lag
        history.lags[kept], history.lag_count = lag, kept + 1
