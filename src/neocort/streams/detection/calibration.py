"""Calibration: how high an error peaks when all is well.

The rows are cut into blocks, and the highest error of each of the last 64 is kept. The usual peak is a high
quantile of those, taken further out the heavier their tail is. A fault spoils only the blocks that it covers,
so it moves the quantile little, however large it is, and what comes in more than a fifth of them is usual.
The highest blocks count most in a young stream, where they may be all that has shown of a heavy tail.
"""

import math

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, verify
from neocort.streams.statistics.level import replace_sorted

BLOCK_ROWS = 128.0
"""The length that blocks grow to, at least. In a young stream they are shorter, so that there are enough."""

_BLOCKS = 64
_FEWEST_BLOCKS = 16
_FIRST_BLOCK_ROWS = 4.0
_USUAL_SHARE = 0.2  # of the blocks pass the quantile
_UPPER_WEIGHT = 0.25  # on the way from it to the quantile of half that share
_YOUNG_ROWS = 16000.0  # That weight has halved after so many rows.
_LOWER_WEIGHT = 0.18  # on the way to it from the median
_HEAVIEST = 3.0  # times the quantile: the most that the higher one counts as
_DWARFED = 0.1  # of the third highest peak: a smaller error is no news
_ALIKE = 0.85  # Peaks that keep coming to this share of the highest are usual, however short the blocks.
_GARBAGE = 20.0  # Peaks so many times the next lower one have no say on smaller errors.


class Calibration(Struct):
    """The block maxima of several errors, each in its own unit."""

    counts: Integers  # of blocks
    lengths: Floats  # of a block, in rows
    rows: Floats  # in the block under way
    highest: Floats  # in that block
    peaks: Floats  # by error: a ring of blocks, infinite where there is none yet

    ordered: Floats  # the same, rising
    usual: Floats  # by error: the usual peak without garbage, where garbage starts, and the peak with it

    stored = ("counts", "lengths", "rows", "highest", "peaks", "usual")

    def validate(self) -> None:
        verify((self.counts >= 0).all() and (self.peaks >= 0).all(), "calibration")
        self.ordered[:] = np.sort(self.peaks)


def new_calibration(errors: int) -> Calibration:
    """A calibration that has seen no error."""
    rows, highest = np.zeros((2, errors))
    peaks, ordered = np.full((2, errors, _BLOCKS), np.inf)
    counts, lengths = np.zeros(errors, np.int64), np.full(errors, _FIRST_BLOCK_ROWS)
    usual = np.full((errors, 3), np.inf)
    return Calibration(
        counts=counts, lengths=lengths, rows=rows, highest=highest, peaks=peaks, ordered=ordered, usual=usual
    )


@compiled
def usual_peak(calibration: Calibration, error: int, size: float) -> float:
    """The peak against which an error of this size is measured. It is infinite while too little is known."""
    return float(calibration.usual[error, 2 if size > calibration.usual[error, 1] else 0])


@compiled
def _passed_by(ordered: Floats, count: int, share: float) -> float:
    """The peak that this share of the first so many pass."""
    above, rest = divmod(count * share, 1.0)
    place = count - 1 - int(above)
    return float(ordered[place] - rest * (ordered[place] - ordered[place - 1]))


@compiled
def _extrapolate(ordered: Floats, count: int, youth: float) -> float:
    """The usual peak, by the first so many of the rising ones."""
    quantile, upper = _passed_by(ordered, count, _USUAL_SHARE), _passed_by(ordered, count, _USUAL_SHARE / 2)
    upper, median = min(upper, _HEAVIEST * quantile) if quantile else upper, ordered[(count - 1) // 2]
    peak = quantile + youth * _UPPER_WEIGHT * (upper - quantile) + _LOWER_WEIGHT * (quantile - median)
    return float(max(peak, _DWARFED * ordered[count - 3]))


@compiled
def _merge(calibration: Calibration, error: int) -> None:
    """Make the blocks twice as long."""
    peaks, ordered, oldest = calibration.peaks[error], calibration.ordered[error], calibration.counts[error]
    for block in range(_BLOCKS):
        ordered[block] = peaks[(oldest + block) % _BLOCKS]
    for block in range(_BLOCKS):
        peaks[block] = max(ordered[2 * block], ordered[2 * block + 1]) if 2 * block < _BLOCKS else math.inf
    for block in range(_BLOCKS):
        ordered[block] = math.inf
    for block in range(_BLOCKS // 2):
        replace_sorted(ordered, math.inf, peaks[block])
    calibration.counts[error], calibration.lengths[error] = _BLOCKS // 2, 2 * calibration.lengths[error]


@compiled(inline=False)
def _end_block(calibration: Calibration, error: int, longest: float) -> None:
    ordered, place = calibration.ordered[error], calibration.counts[error] % _BLOCKS
    replace_sorted(ordered, calibration.peaks[error, place], calibration.highest[error])
    calibration.peaks[error, place] = calibration.highest[error]
    calibration.rows[error] = calibration.highest[error] = 0.0
    calibration.counts[error] += 1
    if calibration.counts[error] >= _BLOCKS and calibration.lengths[error] * math.sqrt(2) < longest:
        _merge(calibration, error)
    _set_usual(calibration, error)


@compiled
def _set_usual(calibration: Calibration, error: int) -> None:
    """Garbage starts at the first wide gap above the median."""
    ordered = calibration.ordered[error]
    count = min(calibration.counts[error], _BLOCKS)
    rows = calibration.counts[error] * calibration.lengths[error]
    if count >= _FEWEST_BLOCKS:
        clean = count // 2 + 1
        while clean < count and not ordered[clean] > _GARBAGE * ordered[clean - 1] > 0:
            clean += 1
        garbage = ordered[clean] / 2 if clean < count else math.inf
        usual = calibration.usual[error]
        alike = ordered[count - min(max(int(rows / BLOCK_ROWS / 2), 3), count // 2)]
        regular = alike if alike > _ALIKE * ordered[count - 1] else 0.0
        youth = 1 / (1 + (rows / _YOUNG_ROWS) ** 2)
        usual[1], usual[2] = garbage, max(_extrapolate(ordered, count, youth), regular)
        usual[0] = _extrapolate(ordered, clean, youth) if clean < count else usual[2]


@compiled
def calibrate(calibration: Calibration, error: int, size: float, rows: float, longest: float) -> None:
    """Learn an error's finite size on a row that counts as so many `rows`. Blocks grow to about `longest`."""
    calibration.highest[error] = max(calibration.highest[error], size)
    calibration.rows[error] += rows
    if calibration.rows[error] >= min(calibration.lengths[error], longest):
        _end_block(calibration, error, longest)


@compiled
def forget_error(calibration: Calibration, error: int) -> None:
    """Start again, for an error whose meaning has changed."""
    calibration.counts[error], calibration.lengths[error] = 0, _FIRST_BLOCK_ROWS
    calibration.rows[error] = calibration.highest[error] = 0.0
    calibration.usual[error, 0] = calibration.usual[error, 1] = math.inf
    for block in range(_BLOCKS):
        calibration.peaks[error, block] = calibration.ordered[error, block] = math.inf
