"""The trend, as rises above running means, and arithmetic that holds in any unit."""

import math

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled

LARGEST_RATIO = 1e6

SMOOTHING_ROWS = (1.0, 2.0, 8.0, 32.0, 256.0)
"""The lengths of the running means that `follow_rises` compares with."""


@compiled
def clip(value: float, limit: float) -> float:
    """The value, kept within `limit` of zero."""
    return min(max(value, -limit), limit)


@compiled
def ratio(size: float, unit: float) -> float:
    """A size as a finite number of units, even if the unit is 0. A missing size is 0."""
    return 0.0 if size == 0 or math.isnan(size) else clip(size / unit, LARGEST_RATIO)


@compiled
def squash(value: float) -> float:
    """From -1 to 1, and near the value itself if that is small."""
    return value / math.sqrt(1 + value * value)


@compiled
def follow_rises(rises: Floats, step: float, limit: float) -> None:
    """Take a step. Each of `rises` is how far the latest value is above a running mean of those before.

    A step counts up to `limit`, so that a wild value leaves almost no trace once the stream is back.
    """
    for place in range(len(SMOOTHING_ROWS)):
        rises[place] = clip(rises[place] * (1 - 1 / SMOOTHING_ROWS[place]) + clip(step, limit), 4 * limit)
