"""Counters: a field that only rises, but for a reset now and then, is read as a rate."""

import math

from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, verify

_RISES_PER_FALL = 20
_MAX_DEBT = 3 * _RISES_PER_FALL


class Counter(Struct):
    """The evidence on whether a field is a counter."""

    last: float = math.nan
    elapsed: float = 0.0  # intervals since `last`
    rises: int = 0  # since the last fall
    debt: int = 0  # each fall adds to it and each rise pays one off; too much, and it is no counter for good
    rate: float = 0.0
    earlier_rate: float = 0.0
    is_counter: int = 0
    is_misread: int = 0  # whether the owner should now flip `is_counter`

    stored = ("last", "elapsed", "rises", "debt", "rate", "earlier_rate", "is_counter", "is_misread")

    def validate(self) -> None:
        verify({self.is_counter, self.is_misread} <= {0, 1}, "counter")


@compiled
def _steadied(counter: Counter, rate: float) -> float:
    """The median of the last three rates, unless this one is a burst.

    A reading taken early or late moves some of the rise from one row to the next, which is no fault.
    """
    low, high = min(counter.rate, counter.earlier_rate), max(counter.rate, counter.earlier_rate)
    counter.rate, counter.earlier_rate = rate, counter.rate
    median = min(max(rate, low), high)
    return rate if rate > 3 * median else median


@compiled
def read(counter: Counter, value: float, elapsed: float, learn: bool) -> float:
    """The value, or for a counter its rise per interval. NaN if it is missing or the counter was reset."""
    counter.elapsed += elapsed if elapsed > 0 else 1.0
    if math.isnan(value):
        return value
    rise, intervals = value - counter.last, counter.elapsed
    counter.last, counter.elapsed = value, 0.0
    if learn and abs(rise) > 0 and counter.debt <= _MAX_DEBT:
        counter.rises = counter.rises + 1 if rise > 0 else 0
        counter.debt = max(counter.debt - 1, 0) if rise > 0 else counter.debt + _RISES_PER_FALL
        if counter.is_counter:
            counter.is_misread = counter.debt > _MAX_DEBT
        else:
            counter.is_misread = counter.rises >= _RISES_PER_FALL
    if not counter.is_counter:
        return value
    return _steadied(counter, min(rise / max(intervals, 1e-3), 1e300)) if rise >= 0 else math.nan
