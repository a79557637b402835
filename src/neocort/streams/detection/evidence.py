"""Evidence: each error of a field over its limit, so that 1 starts an incident on any stream."""

import math

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, fresh
from neocort.core.times import HOUR, SECOND
from neocort.streams.detection.calibration import (
    BLOCK_ROWS,
    Calibration,
    calibrate,
    new_calibration,
    usual_peak,
)
from neocort.streams.detection.errors import (
    COUNT,
    DRIFT,
    JOB,
    JUMP,
    MARGINS,
    NOISE,
    OFFSET,
    SIGNED,
    SPANS,
    Errors,
)
from neocort.streams.statistics.trend import clip, ratio

_OTHER_SIDE = 0.25  # of its usual peak: what a side's counts as, at least
_GRAIN = 2.3  # of the least step is added to a usual peak, since counts move in whole steps
_BLOCK = 2.0 * HOUR  # What recurs every few hours is usual, however many rows they hold,
_LEVEL_BLOCK = 10.0 * HOUR  # and the level wanders over more.
_PACE = 0.18  # Limits fall by this power of the interval, since fewer rows a week give chance fewer tries.
_USUAL_INTERVAL = 300.0 * SECOND  # which rows with no times are taken to have
_FAULT_RATE = 0.25  # A row of a lasting fault counts as so many, so that the fault stays news for long.


class Evidence(Struct):
    """The errors' usual peaks, the lower sides after all the upper ones, and the latest row's evidence."""

    calibration: Calibration = fresh(new_calibration, COUNT + SIGNED)
    weight: float = 1.0
    interval: float = math.nan
    pace: float = 1.0  # the weight that follows from the interval
    values: Floats = fresh(np.zeros, COUNT)  # by error, with its sign

    stored = ("calibration",)


@compiled
def _pace(evidence: Evidence, error: int) -> float:
    """A jump's margin is wide enough for any fast stream, and those of shapes are too narrow to lower."""
    if error == JUMP:
        return max(evidence.pace, 1.0)
    return evidence.pace if error < NOISE else min(evidence.pace, 1.0)


@compiled(inline=False)
def limit_of(evidence: Evidence, errors: Errors, error: int, size: float) -> float:
    """The size at which an error gives an evidence of 1, on the side of this one."""
    own, other = (COUNT + error, error) if size < 0 and error < SIGNED else (error, COUNT + error)
    pace = _pace(evidence, error)
    peak = max(usual_peak(evidence.calibration, own, abs(size)), errors.floors[error] * max(pace, 1.0))
    if error < JOB:
        peak = max(peak, _OTHER_SIDE * usual_peak(evidence.calibration, other, 0.0))
        peak += _GRAIN * errors.grain / math.sqrt(SPANS[error])
    return float(MARGINS[error] * (1 + errors.doubts[error]) * peak / (evidence.weight * pace))


@compiled
def weigh(evidence: Evidence, errors: Errors, weight: float, interval: float) -> None:
    """Turn this row's errors into evidence, times `weight`."""
    evidence.weight = weight
    if interval != evidence.interval:
        evidence.interval = interval
        evidence.pace = (min(interval or _USUAL_INTERVAL, HOUR) / _USUAL_INTERVAL) ** _PACE
    for error in range(COUNT):
        size, evidence.values[error] = errors.sizes[error], 0.0
        if abs(size) > 0:
            size = clip(size, errors.caps[error])
            evidence.values[error] = ratio(size, limit_of(evidence, errors, error, size))
    if not ratio(errors.sizes[OFFSET], errors.sizes[DRIFT]) > 0.5:
        evidence.values[DRIFT] = 0.0  # The mean lags behind a value that is back.


@compiled
def learn_errors(evidence: Evidence, errors: Errors, interval: float, is_faulty: bool) -> None:
    """Let the calibration learn this row's errors.

    A jump is learned at its full size, job or not. Frequent jumps pass for jobs at some hours by chance, and
    the others would then seem rare.
    """
    level_rows = max(_LEVEL_BLOCK / interval, BLOCK_ROWS) if interval else BLOCK_ROWS
    other_rows = max(_BLOCK / interval, BLOCK_ROWS) if interval else BLOCK_ROWS
    for error in range(COUNT):
        size, is_level = errors.sizes[error], OFFSET <= error <= JOB
        size = size * errors.job_spread if error == JUMP else size
        rows = _FAULT_RATE if is_faulty and OFFSET <= error <= NOISE else 1.0
        for side in range(0 if not math.isfinite(size) else 2 if error < SIGNED else 1):
            longest = level_rows if is_level else other_rows
            calibrate(evidence.calibration, side * COUNT + error, -size if side else size, rows, longest)
