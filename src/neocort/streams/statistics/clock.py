"""The stream's clock: its sampling interval, and where each row falls on a grid of the day."""

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, fresh, verify
from neocort.core.times import DAY, NO_TIME, SECOND

MAX_SLOTS_A_DAY = 288

_FIRST_STEPS = 9
_NUDGE = 1.02


class Clock(Struct):
    """Times are in microseconds. Until the interval is known, and without times, it is 0."""

    last: int = NO_TIME
    interval: float = 0.0
    steps: Count = 0
    first_steps: Floats = fresh(np.zeros, _FIRST_STEPS)
    slots_a_day: Count = 0
    origin: int = 0

    elapsed: float = 1.0  # intervals from the previous row to this one; 1 if that is not known
    seconds: float = 1.0  # the same in seconds, or 1 if the stream has no times
    slot: int = NO_TIME  # this row's place on the grid

    stored = ("last", "interval", "steps", "first_steps", "slots_a_day", "origin")

    def validate(self) -> None:
        verify(self.slots_a_day <= MAX_SLOTS_A_DAY, "clock")
        verify(0 <= self.interval < 2**64 and (self.first_steps >= 0).all(), "clock")


@compiled
def insert_sorted(ordered: Floats, count: int, value: float) -> None:
    """Add a value to the first `count` of a rising array."""
    while count and ordered[count - 1] > value:
        ordered[count] = ordered[count - 1]
        count -= 1
    ordered[count] = value


@compiled
def _follow_interval(clock: Clock, step: float) -> None:
    """Start from the median of the first steps, then drift toward the median of the later ones."""
    if clock.steps < _FIRST_STEPS:
        insert_sorted(clock.first_steps, clock.steps, step)
        clock.steps += 1
        clock.interval = clock.first_steps[_FIRST_STEPS // 2] if clock.steps == _FIRST_STEPS else 0.0
    else:
        clock.interval = min(max(step, clock.interval / _NUDGE), clock.interval * _NUDGE)


@compiled
def tick(clock: Clock, time: int, learn: bool) -> None:
    """Take a row's time, which may be missing, repeated or earlier than the last."""
    clock.elapsed, clock.slot, clock.seconds = 1.0, NO_TIME, clock.interval / SECOND or 1.0
    if time == NO_TIME:
        clock.last += int(clock.interval) if clock.last != NO_TIME else 0
        return
    if clock.last != NO_TIME:
        step = float(time) - float(clock.last)
        clock.seconds = step / SECOND if step >= 0 else clock.seconds
        if step > 0 and learn:
            _follow_interval(clock, step)
        if clock.interval:
            clock.elapsed = step / clock.interval
    clock.last = time
    if clock.interval:
        wanted = min(max(DAY / clock.interval, 1.0), MAX_SLOTS_A_DAY)
        if not clock.slots_a_day / 1.5 < wanted < clock.slots_a_day * 1.5 and 0.99 < clock.elapsed < 1.01:
            clock.slots_a_day, clock.origin = int(wanted + 0.5), time
        if clock.slots_a_day:
            clock.slot = int(np.floor((float(time) - float(clock.origin)) / DAY * clock.slots_a_day + 0.499))
