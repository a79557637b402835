"""Adaptive thresholds: how large a signal ordinarily gets, in its own unit."""

import math

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, verify

PEAKS = 8
"""A signal is measured against its eighth-highest peak, so seven faults leave the measure unchanged."""

_LONGEST_PEAK = 50  # rows after which a signal that stays high counts again
_FIRST_ROWS = 60  # at the start every row counts as a peak
_RMS_ROWS = 1000


class AdaptiveThresholds(Struct):
    """For each of several signals, its highest recent peaks and the size of its ordinary values."""

    rows: Integers
    peaks: Floats  # falling
    rms: Floats  # the root mean square, leaving out what passed the limit
    rising: Floats  # the peak under way
    ages: Integers

    stored = ("rows", "peaks", "rms", "rising", "ages")

    def validate(self) -> None:
        verify(all((getattr(self, name) >= 0).all() for name in self.stored), "thresholds")


def new_thresholds(count: int) -> AdaptiveThresholds:
    """Thresholds that have seen nothing."""
    return AdaptiveThresholds(
        rows=np.zeros(count, np.int64),
        peaks=np.zeros((count, PEAKS)),
        rms=np.zeros(count),
        rising=np.zeros(count),
        ages=np.zeros(count, np.int64),
    )


@compiled
def usual_peak(thresholds: AdaptiveThresholds, signal: int) -> float:
    """The height that the signal has reached `PEAKS` times lately."""
    return float(thresholds.peaks[signal, PEAKS - 1])


@compiled
def _follow_peak(thresholds: AdaptiveThresholds, signal: int, size: float) -> None:
    """Count each excursion once, at its highest, however many rows it lasts."""
    peak = thresholds.rising[signal] = max(thresholds.rising[signal], size)
    thresholds.ages[signal] += 1
    if size <= peak / 2 or thresholds.ages[signal] >= _LONGEST_PEAK or thresholds.rows[signal] < _FIRST_ROWS:
        thresholds.rising[signal], thresholds.ages[signal] = 0.0, 0
        for place in range(PEAKS):
            kept = thresholds.peaks[signal, place]
            thresholds.peaks[signal, place], peak = max(kept, peak), min(kept, peak)


@compiled
def adapt(thresholds: AdaptiveThresholds, signal: int, size: float, limit: float, memory: float) -> None:
    """Learn a signal's size on a row. Peaks fade over `memory` rows, and faster in a young stream."""
    thresholds.rows[signal] += 1
    rows, rms = thresholds.rows[signal], thresholds.rms[signal]
    kept = 1 - 1 / min(memory, 3.0 * rows + 1)
    for place in range(PEAKS):
        thresholds.peaks[signal, place] *= kept
    _follow_peak(thresholds, signal, size)
    unit = max(size, rms)  # squares of the sizes themselves could overflow
    if unit > 0 and size <= max(limit, rms):
        weight = 1 / min(rows, _RMS_ROWS)
        thresholds.rms[signal] = unit * math.sqrt(
            (1 - weight) * (rms / unit) ** 2 + weight * (size / unit) ** 2
        )
