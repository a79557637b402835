"""A field's level: the mean of the middle half of its latest values."""

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.arrays import fill
from neocort.core.jit.bits import count_bits
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load, padded
from neocort.core.jit.struct import Count, Struct, fresh, verify

WINDOW = 128


class Level(Struct):
    """No spike moves it, however large, and it has fully followed a step after three quarters of a window."""

    count: Count = 0
    value: float = 0.0
    latest: Floats = fresh(np.full, WINDOW, np.inf)  # a ring
    ordered: Floats = fresh(np.full, WINDOW, np.inf)  # the same values, rising

    stored = ("count", "value", "latest")

    def validate(self) -> None:
        verify(~np.isnan(self.latest), "level")
        self.ordered[: len(self.latest)] = np.sort(self.latest)


def new_level(window: int) -> Level:
    """The level of so many values."""
    return Level(latest=np.full(window, np.inf), ordered=np.full(padded(window), np.inf))


@compiled
def _rank(ordered: Floats, value: float) -> int:
    below = 0
    for start in range(0, len(ordered), LANES):
        below += count_bits(load(ordered, start) < value)
    return below


@compiled
def replace_sorted(ordered: Floats, old: float, value: float) -> None:
    """Put a finite value in place of an old one, in a rising array of whole lanes."""
    gone, new = _rank(ordered, old), _rank(ordered, value)
    for place in range(gone, new - 1):
        ordered[place] = ordered[place + 1]
    for place in range(gone, new, -1):
        ordered[place] = ordered[place - 1]
    ordered[new - 1 if new > gone else new] = value


@compiled(inline=False)
def update_level(level: Level, value: float) -> None:
    """Take a finite value in place of the oldest."""
    ordered, oldest = level.ordered, level.count % len(level.latest)
    replace_sorted(ordered, level.latest[oldest], value)
    level.latest[oldest] = value
    level.count += 1
    held = min(level.count, len(level.latest))
    middle, total = ordered[held // 2], 0.0
    for place in range(held // 4, held - held // 4):
        total += ordered[place] - middle
    level.value = middle + total / (held - held // 4 * 2)


@compiled
def move_level(level: Level, rise: float) -> None:
    """Raise every value by a finite amount."""
    level.value += rise
    for place in range(len(level.latest)):
        level.latest[place] += rise
        level.ordered[place] += rise


@compiled
def restart_level(level: Level) -> None:
    """Forget every value."""
    level.count = 0
    fill(level.latest, np.inf)
    fill(level.ordered, np.inf)
