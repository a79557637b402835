"""Counters: a field that only rises, but for a reset now and then, is read as a rate."""

import math

from neocort.core.compiler import compiled
from neocort.core.struct import Struct

_RISES_PER_FALL = 20


class Counter(Struct):
    """The evidence on whether a field is a counter."""

    last: float = math.nan
    elapsed: float = 0.0  # intervals since `last`
    rises: int = 0  # since the last fall
    falls: int = 0  # that came too soon after another to be resets
    is_counter: int = 0

    stored = ("last", "elapsed", "rises", "falls", "is_counter")


@compiled
def looks_like_counter(counter: Counter) -> bool:
    """Whether the field should be read as a rate from now on."""
    return counter.falls < 2 and (counter.is_counter != 0 or counter.rises >= _RISES_PER_FALL)


@compiled
def read(counter: Counter, value: float, elapsed: float, learn: bool) -> float:
    """The value, or for a counter its rise per interval. NaN if it is missing or the counter was reset."""
    counter.elapsed += elapsed if elapsed > 0 else 1.0
    if math.isnan(value):
        return value
    rise, intervals = value - counter.last, counter.elapsed
    counter.last, counter.elapsed = value, 0.0
    if learn and rise > 0:
        counter.rises += 1
    elif learn and rise < 0 and counter.falls < 2:
        counter.falls = counter.falls + 1 if counter.rises < _RISES_PER_FALL else 1
        counter.rises = 0
    if not counter.is_counter:
        return value
    return rise / max(intervals, 1e-3) if rise >= 0 else math.nan
