"""Rhythms: the lags at which a field repeats itself, found by comparing it with its own past."""

import math

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Floats, Integers, Singles
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load, store
from neocort.core.jit.struct import Arrays, Struct, verify

SLOTS = 8192
MOST_LAGS = 5

_LONGEST_FREE_LAG = 3000
_COMPARED = 1024  # slots compared at a free lag; at whole days, a week's worth if that is more
_GRADES = 100  # history is compared in whole grades, up to this many either way
_NO_MATCH = 1e9


class Rhythm(Struct):
    """A ring of past values, one for each slot, and the lags that match the present best."""

    slot: int = 0  # the latest
    span: int = 0  # slots since the first
    in_slot: int = 0  # values averaged into the latest slot
    next_search: int = 0
    period: int = 0  # the shortest lag that matches well, or 0
    lag_count: int = 0
    lags: Integers
    past: Floats  # NaN where nothing was seen

    low: float = 0.0  # the least and the greatest value one lag ago
    high: float = 0.0
    grades: NDArray[np.int16]  # scratch
    errors: Singles  # scratch, by lag

    stored = ("slot", "span", "in_slot", "next_search", "period", "lag_count", "lags", "past")

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        verify(0 <= self.lag_count <= MOST_LAGS and 0 <= self.span < 2**62 and self.in_slot >= 0, "rhythm")


def new_rhythm() -> Rhythm:
    """A rhythm that has seen no value."""
    return Rhythm(
        lags=np.zeros(MOST_LAGS, np.int64),
        past=np.full(SLOTS, np.nan),
        grades=np.zeros(SLOTS + LANES, np.int16),
        errors=np.zeros(SLOTS, np.float32),
    )


@compiled
def forget(rhythm: Rhythm) -> None:
    """Start again, as when the slots change their meaning."""
    rhythm.span = rhythm.next_search = rhythm.period = rhythm.lag_count = 0


@compiled
def move_to(rhythm: Rhythm, slot: int) -> bool:
    """Go to a slot, and set `low` and `high` to what is expected there. False if nothing is."""
    ahead = slot - rhythm.slot
    if not (rhythm.span and -rhythm.span < ahead < SLOTS):
        forget(rhythm)
        ahead = SLOTS
    for step in range(ahead):
        rhythm.past[(slot - step) % SLOTS] = math.nan
    if ahead:
        rhythm.slot, rhythm.span, rhythm.in_slot = slot, rhythm.span + ahead if rhythm.span else 1, 0
    rhythm.low, rhythm.high, seen = math.inf, -math.inf, 0
    for place in range(rhythm.lag_count):
        earlier = rhythm.past[(slot - rhythm.lags[place]) % SLOTS]
        if not math.isnan(earlier):
            rhythm.low, rhythm.high, seen = min(rhythm.low, earlier), max(rhythm.high, earlier), seen + 1
    return seen >= 2  # one cycle alone would echo its own faults


@compiled
def record(rhythm: Rhythm, value: float) -> None:
    """Average a value into the present slot."""
    place = rhythm.slot % SLOTS
    rhythm.in_slot += 1
    mean = rhythm.past[place] if rhythm.in_slot > 1 else value
    rhythm.past[place] = mean + (value - mean) / rhythm.in_slot


@compiled
def repeat(rhythm: Rhythm) -> None:
    """Fill the present slot from the best lag, so that the rhythm runs on without learning."""
    if rhythm.lag_count and not rhythm.in_slot:
        rhythm.past[rhythm.slot % SLOTS] = rhythm.past[(rhythm.slot - rhythm.lags[0]) % SLOTS]


@compiled
def _grade(rhythm: Rhythm, count: int, scale: float) -> None:
    """Lay out the latest slots, newest first, as small integers. Three times `scale` is the limit."""
    for age in range(count):
        grade = rhythm.past[(rhythm.slot - age) % SLOTS] / scale * (_GRADES / 3)
        rhythm.grades[age] = 0 if math.isnan(grade) else int(min(max(grade, -_GRADES), _GRADES))


@compiled
def _mismatch(rhythm: Rhythm, lag: int, count: int) -> float:
    """The mean distance between the latest `count` grades and those `lag` earlier; at lag 0, and zero."""
    grades = rhythm.grades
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
def mismatch_at(rhythm: Rhythm, lag: int) -> float:
    """Just after a search of free lags, the mismatch at any lag. At lag 0, that of expecting nothing."""
    count = min(min(rhythm.span, _LONGEST_FREE_LAG + _COMPARED) - lag, _COMPARED)
    return _mismatch(rhythm, lag, count) if count >= LANES else math.inf


@compiled
def _measure_lags(rhythm: Rhythm, count: int, day: int) -> int:
    """Fill `errors` for every lag that may be a period, and return the bound on lags."""
    errors, bound = rhythm.errors, count - max(LANES, day, count // 4) + 1
    if not day:
        bound = min(bound, _LONGEST_FREE_LAG)
    errors[0] = _NO_MATCH
    compared, total = max(_COMPARED, 7 * day), 0.0
    for lag in range(1, bound):
        tried = not day or lag % day == 0
        errors[lag] = _mismatch(rhythm, lag, min(count - lag, compared)) if tried else _NO_MATCH
        total += errors[lag]
    lag = 1
    while not day and lag < bound and errors[lag] < total / (bound - 1):
        errors[lag] = _NO_MATCH  # a smooth field is like its recent past, which is no rhythm
        lag += 1
    return bound


@compiled
def _choose_lags(rhythm: Rhythm, bound: int, flat: float, day: int) -> None:
    """Keep the best lags, if they clearly beat expecting nothing and come near the very best."""
    errors, enough = rhythm.errors, 0.9 * flat
    while rhythm.lag_count < MOST_LAGS:
        best, least = 0, enough
        for lag in range(1, bound):
            if errors[lag] < least:
                best, least = lag, errors[lag]
        if not best:
            return
        enough = min(enough, 1.5 * least + 0.05 * flat)
        while not rhythm.lag_count and errors[rhythm.period] > enough:
            rhythm.period += 1
        rhythm.lags[rhythm.lag_count] = best
        rhythm.lag_count += 1
        first = last = best  # the lags beside it are the same cycle, a little early or late
        while not day and first > 1 and errors[first - 1] < flat:
            first -= 1
        while not day and last + 1 < bound and errors[last + 1] < flat:
            last += 1
        for lag in range(first, last + 1):
            errors[lag] = _NO_MATCH


@compiled(inline=False)
def search(rhythm: Rhythm, scale: float, day: int) -> None:
    """Now and then, choose the lags afresh: whole days of `day` slots each, or any lags if that is 0."""
    if rhythm.span < max(rhythm.next_search, 2 * LANES):
        return
    rhythm.next_search = rhythm.span + min(rhythm.span // 8, 512)
    rhythm.period = rhythm.lag_count = 0
    count = min(rhythm.span, SLOTS if day else _LONGEST_FREE_LAG + _COMPARED)
    if scale > 0:
        _grade(rhythm, count, scale)
        flat = _mismatch(rhythm, 0, min(count, max(_COMPARED, 7 * day)))
        _choose_lags(rhythm, _measure_lags(rhythm, count, day), flat, day)
    if day and rhythm.lag_count and count < 16 * day:  # too soon to measure a week, so presume one
        kept, lag = min(rhythm.lag_count, MOST_LAGS - 1), 7 * day
        for place in range(kept):
            lag = 14 * day if rhythm.lags[place] == 7 * day else lag
        rhythm.lags[kept], rhythm.lag_count = lag, kept + 1
