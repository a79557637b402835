"""Yardsticks: how large a signal ordinarily gets, in its own unit."""

import math

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Arrays, Struct, verify

PEAKS = 8
"""A signal is measured against its eighth-highest peak, so seven faults leave the measure unchanged."""

_LONGEST_PEAK = 50  # rows after which a signal that stays high counts again
_FIRST_ROWS = 60  # at the start every row counts as a peak
_BULK_ROWS = 1000


class Yardsticks(Struct):
    """For each of several signals, its highest recent peaks and the size of its ordinary values."""

    rows: Integers
    peaks: Floats  # falling
    bulk: Floats  # the root mean square, leaving out what passed the limit
    rising: Floats  # the peak under way
    ages: Integers

    stored = ("rows", "peaks", "bulk", "rising", "ages")

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        verify(all((getattr(self, name) >= 0).all() for name in self.stored), "yardsticks")


def new_yardsticks(count: int) -> Yardsticks:
    """Yardsticks that have seen nothing."""
    return Yardsticks(
        rows=np.zeros(count, np.int64),
        peaks=np.zeros((count, PEAKS)),
        bulk=np.zeros(count),
        rising=np.zeros(count),
        ages=np.zeros(count, np.int64),
    )


@compiled
def usual_peak(sticks: Yardsticks, signal: int) -> float:
    """The height that the signal has reached `PEAKS` times lately."""
    return float(sticks.peaks[signal, PEAKS - 1])


@compiled
def _follow_peak(sticks: Yardsticks, signal: int, size: float) -> None:
    """Count each excursion once, at its highest, however many rows it lasts."""
    peak = sticks.rising[signal] = max(sticks.rising[signal], size)
    sticks.ages[signal] += 1
    if size <= peak / 2 or sticks.ages[signal] >= _LONGEST_PEAK or sticks.rows[signal] < _FIRST_ROWS:
        sticks.rising[signal], sticks.ages[signal] = 0.0, 0
        for place in range(PEAKS):
            kept = sticks.peaks[signal, place]
            sticks.peaks[signal, place], peak = max(kept, peak), min(kept, peak)


@compiled
def measure(sticks: Yardsticks, signal: int, size: float, limit: float, memory: float) -> None:
    """Learn a signal's size on a row. Peaks fade over `memory` rows, and faster in a young stream."""
    sticks.rows[signal] += 1
    rows, bulk = sticks.rows[signal], sticks.bulk[signal]
    kept = 1 - 1 / min(memory, 3.0 * rows + 1)
    for place in range(PEAKS):
        sticks.peaks[signal, place] *= kept
    _follow_peak(sticks, signal, size)
    unit = max(size, bulk)  # squares of the sizes themselves could overflow
    if unit > 0 and size <= max(limit, bulk):
        weight = 1 / min(rows, _BULK_ROWS)
        sticks.bulk[signal] = unit * math.sqrt(
            (1 - weight) * (bulk / unit) ** 2 + weight * (size / unit) ** 2
        )
