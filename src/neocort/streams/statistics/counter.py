"""Counters: a field that only rises, but for a restart from zero now and then, is read as a rate."""

import math

from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, verify

_RISES = 20  # in a row, make a field a counter
_LONE_RISE = 4  # A rise after a standstill counts as so many, since a gauge that climbs does so on every row.
_NEAR_ZERO = 0.01  # of the last reading: what a restart may leave, beside a few rows' rise
_RESTART_ROWS = 4


class Counter(Struct):
    """A field's latest readings, and the evidence on whether it is a counter."""

    is_counter: int = 0
    is_settled: int = 0  # whether its kind was given, or it has shown itself a gauge
    is_misread: int = 0  # whether the owner should now flip `is_counter`
    rises: Count = 0  # since the last fall
    last: float = math.nan
    earlier: float = math.nan  # the reading before the last
    elapsed: float = 0.0  # since `last`
    gap: float = 0.0  # between those two
    rise: float = 0.0  # the latest
    has_fallen: int = 0  # whether the last reading was a fall and no restart

    base: float = math.nan  # This row's reading is `base` plus its rate times `duration`.
    duration: float = 0.0

    stored = (
        *("is_counter", "is_settled", "is_misread", "rises", "last", "earlier"),
        *("elapsed", "gap", "rise", "has_fallen"),
    )

    def validate(self) -> None:
        verify({self.is_counter, self.is_settled, self.is_misread} <= {0, 1}, "counter")


@compiled
def _classify(counter: Counter, value: float, is_glitch: bool) -> None:
    """A field is a gauge for good once it has fallen, not to zero, and the next reading confirms it."""
    if counter.has_fallen and not is_glitch:
        counter.is_settled, counter.is_misread = 1, counter.is_counter
    elif value < counter.last:
        counter.rises = 0
    elif value > counter.last and not counter.is_counter:
        counter.rises += _LONE_RISE if counter.last == counter.earlier else 1
        counter.is_misread = counter.rises >= _RISES


@compiled
def read(counter: Counter, value: float, elapsed: float, learn: bool) -> float:
    """The value, or for a counter its rise in a unit of time. NaN if it is missing or has no rate."""
    counter.elapsed += elapsed
    counter.base, counter.duration = counter.last, counter.elapsed
    if math.isnan(value) or (counter.is_settled and not counter.is_counter):
        return value
    is_glitch = value >= counter.earlier and (value < counter.last or counter.last < counter.earlier)
    if is_glitch:  # The last reading was out of line, and this one goes on from the one before.
        counter.base, counter.duration = counter.earlier, counter.elapsed + counter.gap
    rise, most = value - counter.base, _NEAR_ZERO * counter.base + _RESTART_ROWS * counter.rise
    is_restart = rise < 0 and 0 <= value <= min(most, counter.base / 2)
    if learn and not counter.is_settled:
        _classify(counter, value, is_glitch)
    counter.has_fallen, counter.rise = rise < 0 and not is_restart, rise if rise > 0 else counter.rise
    counter.earlier, counter.last, counter.gap, counter.elapsed = counter.base, value, counter.duration, 0.0
    if not counter.is_counter:
        return value
    if is_restart or (rise < 0 and counter.is_settled):
        counter.base = 0.0 if is_restart else math.nan
        return math.nan
    return rise / counter.duration if counter.duration > 0 else math.nan
