"""The usual size of something, such as an error, in its own unit."""

import math

from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct
from neocort.core.times import WEEK

MEMORY_ROWS = 2000.0
"""Over so many rows a usual size is averaged."""

WILD = 8.0
"""A size counts for at most this many usual ones."""

_STRAY_ROWS = 32


class Scale(Struct):
    """The running mean of the sizes that were not 0.

    It starts again after many sizes in a row of quite another order, so that neither garbage nor a long
    standstill misleads it for long.
    """

    mean: float = 0.0
    count: Count = 0
    strays: Count = 0  # sizes in a row that were of another order

    stored = ("mean", "count", "strays")


@compiled
def week_rows(interval: float) -> float:
    """The rows of a week, but no fewer than `MEMORY_ROWS`. The interval is 0 in a stream with no times."""
    return max(WEEK / interval if interval else 0.0, MEMORY_ROWS)


@compiled
def bound(scale: Scale) -> float:
    """The most that a size counts for."""
    return WILD * scale.mean if scale.count > WILD else math.inf


@compiled(inline=False)
def update_scale(scale: Scale, size: float, rows: float) -> None:
    """Take a size into the mean of so many."""
    if size > 0:
        is_stray = size < scale.mean / (WILD + min(scale.count, rows)) or size / MEMORY_ROWS > scale.mean
        scale.strays = scale.strays + 1 if is_stray else 0
        if scale.strays == _STRAY_ROWS:
            scale.mean, scale.count, scale.strays = 0.0, 0, 0
        size, scale.count = min(size, bound(scale)), scale.count + 1
        scale.mean += (size - scale.mean) / min(scale.count, rows)


@compiled
def averaged(mean: float, size: float, rows: float, scale: Scale) -> float:
    """The next value of a running mean over `rows` sizes, each of which is held within a scale's bound."""
    limit = bound(scale)
    mean = min(mean, limit)
    return mean + (min(size, limit) - mean) / rows
