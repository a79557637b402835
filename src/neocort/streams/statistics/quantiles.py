"""A forecast's prediction interval: its likely error, and how many such errors away each quantile lies.

Each quantile moves out when an outcome passes it and in when none does, so in the long run it is
passed as often as it should be, whatever the errors' distribution: Gibbs and Candès 2021,
"Adaptive conformal inference under distribution shift".
"""

import math

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, fresh

TAILS = (0.35, 0.2, 0.1, 0.05, 0.025, 0.005)
"""The share of outcomes beyond each tracked quantile, on either side of the point forecast."""

_LAPLACE = -np.log(2 * np.array(TAILS))  # the distribution that it starts from
_FAST_ROWS = 10.0
_SLOW_ROWS = 200.0
_RATE = 0.01


class PredictionInterval(Struct):
    """The errors are in the stream's unit."""

    count: float = 0.0
    fast: float = 0.0  # the mean error of late
    slow: float = 0.0
    reaches: Floats = fresh(np.tile, _LAPLACE, (2, 1))  # by side (below, above) and tail, in likely errors

    stored = ("count", "fast", "slow", "reaches")


@compiled
def likely_error(interval: PredictionInterval) -> float:
    """The size of error to expect now."""
    return (interval.fast + interval.slow) / 2


@compiled
def note_error(interval: PredictionInterval, size: float, limit: float) -> None:
    """Take an error's size. Past `limit`, one error can raise the means only so many times."""
    interval.count += 1
    size = min(size, max(limit, 20 * interval.fast)) if limit else size
    interval.fast += (size - interval.fast) / min(interval.count, _FAST_ROWS)
    interval.slow += (size - interval.slow) / min(interval.count, _SLOW_ROWS)
    interval.slow = min(interval.slow, max(limit, 20 * interval.fast))


@compiled
def calibrate(interval: PredictionInterval, error: float) -> None:
    """Learn from an outcome that lay so many likely errors above its forecast."""
    rate = max(_RATE, 1 / (interval.count + 20))
    for side in range(2):
        reaches, beyond, inner = interval.reaches[side], error if side else -error, 1e-3
        for place in range(len(TAILS)):
            tail = TAILS[place]
            moved = reaches[place] * (1 + rate * ((beyond > reaches[place]) - tail) / math.sqrt(tail))
            reaches[place] = inner = min(max(moved, inner), 1e3)
