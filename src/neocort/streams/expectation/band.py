"""The band round an expected value.

Each side moves out when a value passes it and in when none does, so it is passed as often as it should be,
whatever the errors' distribution. Gibbs and Candès 2021, "Adaptive conformal inference under distribution
shift".
"""

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, fresh
from neocort.streams.statistics.scale import MEMORY_ROWS, WILD, Scale, averaged, update_scale

BELOW, ABOVE = range(2)

_TAIL = 0.0035  # the share of healthy rows beyond each side
_RECENT_ROWS = 50
_RATE = 0.04  # by which a side moves out when it is passed; more at first
_FIRST_REACH = 4.0


class Band(Struct):
    """Sizes are in the field's unit, for an hour of ordinary spread."""

    count: Count = 0
    scale: Scale = fresh(Scale)
    recent: float = 0.0
    reaches: Floats = fresh(np.full, 2, _FIRST_REACH)  # by side, in likely errors

    stored = ("count", "scale", "recent", "reaches")


@compiled
def reach(band: Band, side: int) -> float:
    """How far the band goes on one side."""
    return float(band.reaches[side] * (band.scale.mean / 2 + band.recent / 2))


@compiled
def update_band(band: Band, error: float) -> None:
    """Learn from a value that lay so far above what was expected."""
    band.count += 1
    rate = _RATE + WILD / (band.count + _RECENT_ROWS)
    for side in range(2):
        passed = (error if side == ABOVE else -error) > reach(band, side)
        band.reaches[side] = min(max(band.reaches[side] * (1 + rate * (passed - _TAIL)), 1.0), WILD * WILD)
    update_scale(band.scale, abs(error), MEMORY_ROWS)
    band.recent = averaged(band.recent, abs(error), min(band.count, _RECENT_ROWS), band.scale)
