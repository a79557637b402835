"""The usual size of something, such as an error, in its own unit."""

import math

from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct
from neocort.core.times import WEEK

MEMORY_ROWS = 2000.0
"""Over so many rows a usual size is averaged."""

WILD = 8.0
"""A size counts for at most this many usual ones."""

_DWARFED_ROWS = 32


class Scale(Struct):
    """The running mean of the sizes that were not 0. Garbage cannot lift it for long, even as the first."""

    mean: float = 0.0
    count: Count = 0
    dwarfed: Count = 0  # sizes in a row that were too small for any mean without garbage in it

    stored = ("mean", "count", "dwarfed")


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
        scale.dwarfed = scale.dwarfed + 1 if size < scale.mean / (WILD + min(scale.count, rows)) else 0
        if scale.dwarfed == _DWARFED_ROWS:
            scale.mean, scale.count, scale.dwarfed = 0.0, 0, 0
        size, scale.count = min(size, bound(scale)), scale.count + 1
        scale.mean += (size - scale.mean) / min(scale.count, rows)


@compiled
def averaged(mean: float, size: float, rows: float, scale: Scale) -> float:
    """The next value of a running mean over `rows` sizes, each of which is held within a scale's bound."""
    limit = bound(scale)
    mean = min(mean, limit)
    return mean + (min(size, limit) - mean) / rows
