"""Missing values: a run of them is a fault when it is far longer than the field's usual ones."""

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, fresh
from neocort.core.times import HOUR
from neocort.streams.statistics.scale import week_rows

_FEW_ROWS = 12.0  # A shorter run is never a fault,
_SHORT_TIME = 0.5 * HOUR  # nor is one that is briefer.
_USUAL_RUNS = 3  # A length that so many runs have reached is usual.
_MARGIN = 2.5


class Gaps(Struct):
    """Lengths are in rows."""

    rows: Count = 0  # of the run under way
    longest: Floats = fresh(np.zeros, _USUAL_RUNS)  # falling, and fading over about two months

    stored = ("rows", "longest")


@compiled
def update_gaps(gaps: Gaps, is_missing: bool, interval: float, learn: bool) -> float:
    """Take a row, and return the evidence that it gives."""
    if is_missing:
        gaps.rows += 1
        least = max(_FEW_ROWS, _SHORT_TIME / interval) if interval else _MARGIN * _FEW_ROWS
        return gaps.rows / max(least, _MARGIN * gaps.longest[-1])
    run, gaps.rows = float(gaps.rows), 0
    if learn and (run or gaps.longest[0] > 1):
        kept = 1 - 1 / (8 * week_rows(interval))
        for place in range(_USUAL_RUNS):
            gaps.longest[place], run = max(kept * gaps.longest[place], run), min(gaps.longest[place], run)
    return 0.0
