"""The errors of a field's expectation, each over its own span of rows, and the margin that each is given."""

import math
from typing import NamedTuple

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, fresh
from neocort.streams.expectation.memory import prediction, span_of, unexplained
from neocort.streams.expectation.model import LEVEL, Expectation
from neocort.streams.expectation.profile import HABIT_DAYS
from neocort.streams.expectation.resolution import finest_change
from neocort.streams.statistics.scale import MEMORY_ROWS, WILD, Scale, averaged, bound, update_scale
from neocort.streams.statistics.trend import clip


class Error(NamedTuple):
    """One way in which a prediction can fail."""

    name: str
    span: int
    """The rows over which it is averaged."""
    margin: float
    """An incident starts at this many times the error's usual peak."""


ERRORS = (
    Error("jump", 1, 1.85),
    Error("level", 1, 2.15),
    Error("drift", 12, 1.9),
    Error("job", 1, 2.6),
    Error("noise", 32, 2.09),
    Error("partner", 4, 2.2),
    Error("next row", 16, 1.45),
    Error("eighth row", 12, 1.62),
    Error("slow course", 8, 1.57),
)
COUNT = len(ERRORS)
JUMP, OFFSET, DRIFT, JOB, NOISE, PARTED, NEXT_ROW, EIGHTH_ROW, SLOW_COURSE = range(COUNT)
SIGNED = PARTED
"""The errors before this one have two sides, since the usual way up need not be the usual way down."""

SPANS = np.array([error.span for error in ERRORS], np.float64)
MARGINS = np.array([error.margin for error in ERRORS])

_UNFORESEEN = 3.0  # A jump counts as at most so many times the memory's error.
_LEAST_NOISE_CHANGE = 0.4  # The usual peak of the noise's logarithm counts as at least this.
_LEAST_PARTING = 0.25  # of a usual residual
_LEAST_PEAK = 2.75  # mean errors
_LEAST_SURPRISE = 0.81  # over the usual
_SLOW_SURPRISE = 2.8  # times that, in the slow region
_POOR = 0.25  # The fast region has little to go on where it leaves this share of the swing unexplained.
_DOUBT = 0.22  # Its errors then need so much more margin,
_SLOW_DOUBT = 1.8  # and the slow region's need so much where it explains nothing.
_YOUNG_TICKS = 400.0  # A region that has learned from so many needs twice the margin.


class Errors(Struct):
    """The latest row's errors, and the running means behind them."""

    means: Floats = fresh(np.zeros, COUNT)
    swing: Scale = fresh(Scale)  # of the residuals
    last: float = math.nan
    step: float = 0.0
    still_rows: Count = 0  # since the value last changed
    bend: Scale = fresh(Scale)  # of the second differences, which a smooth cycle hardly adds to
    bends: Count = 0
    noise: float = 0.0  # their mean, zeros included
    wild_rows: Count = 2  # since a jump that was no noise

    sizes: Floats = fresh(np.zeros, COUNT)  # NaN where there is no telling
    floors: Floats = fresh(np.zeros, COUNT)  # what each usual peak counts as, at least
    doubts: Floats = fresh(np.zeros, COUNT)  # the share by which each margin is wider
    grain: float = 0.0
    noise_before: float = 0.0  # the running mean without this row
    residual: float = 0.0  # the value less the baseline
    offset: float = 0.0  # the level of the residuals before it
    below: float = 0.0  # the baseline's range, less the baseline
    above: float = 0.0
    spread: float = 1.0
    job_spread: float = 1.0  # what the jump was divided by for a job
    caps: Floats = fresh(np.full, COUNT, np.inf)  # what each size counts as, at most

    stored = ("means", "swing", "last", "step", "still_rows", "bend", "bends", "noise", "wild_rows")


@compiled
def outside(errors: Errors, offset: float) -> float:
    """How far the value is beyond the baseline's range, moved by `offset`, at an ordinary hour's spread."""
    residual = errors.residual - offset
    return (residual - min(max(residual, errors.below), errors.above)) / errors.spread


@compiled
def smooth(errors: Errors, error: int, size: float) -> None:
    """Add a row's size to an error's running mean."""
    errors.sizes[error] = math.nan
    if not math.isnan(size):
        errors.means[error] += (size - errors.means[error]) / SPANS[error]
        errors.sizes[error] = errors.means[error]


@compiled
def _measure_jump(errors: Errors, model: Expectation, value: float) -> None:
    """The error of the local prediction. A value has not jumped if it stays, or was foreseen."""
    moved = abs(value - model.predictions[LEVEL])
    jump = clip(value - model.local, 2 * moved) if model.level.count else math.nan
    errors.caps[JUMP] = _UNFORESEEN * abs(value - prediction(model.regions[0], 0, 0)) / model.spread.of_jump
    errors.job_spread = model.spread.of_jump / model.spread.of_hour
    errors.sizes[JUMP] = jump / (model.spread.of_jump * math.sqrt(max(model.pause, 1.0)))


@compiled
def _measure_level(errors: Errors, model: Expectation, value: float) -> None:
    """The error of the baseline."""
    schedule = model.schedule
    errors.residual, errors.spread = value - model.baseline, model.spread.of_level
    errors.below, errors.above = model.low - model.baseline, model.high - model.baseline
    errors.offset = model.local - model.baseline if model.level.count else 0.0
    errors.sizes[OFFSET] = outside(errors, 0.0)
    is_young = 0 < schedule.days < HABIT_DAYS  # Then a value at the long level is right, whatever was due.
    errors.caps[OFFSET] = errors.caps[DRIFT] = abs(value - model.anchor.value) if is_young else math.inf
    errors.means[DRIFT] = clip(errors.means[DRIFT], bound(errors.swing))
    smooth(errors, DRIFT, clip(errors.sizes[OFFSET], bound(errors.swing)))
    errors.sizes[JOB] = schedule.missed if schedule.days else 0.0


@compiled
def _set_floors(errors: Errors, model: Expectation) -> None:
    """However calm a field has been, its errors can be expected to peak as those of normal noise do."""
    errors.grain, finest = model.resolution.grain, 2 * finest_change(model.resolution, errors.residual)
    for error in range(JUMP, JOB):
        narrowing = math.sqrt(SPANS[error])  # A level's errors stay alike from row to row, and narrow less.
        usual = _LEAST_PEAK * (errors.swing.mean if error > JUMP else model.usual) / math.sqrt(narrowing)
        errors.floors[error] = max(finest, usual, errors.grain / narrowing)
    errors.floors[JOB] = max(2 * model.schedule.spread if model.schedule.days else 0.0, errors.floors[OFFSET])
    errors.floors[NOISE], errors.floors[PARTED] = _LEAST_NOISE_CHANGE, _LEAST_PARTING


@compiled
def _measure_noise(errors: Errors, model: Expectation, value: float, learn: bool) -> None:
    """The logarithm of the recent noise over the usual."""
    step = 0.0 if math.isnan(errors.last) else value - errors.last
    bend = abs(step - errors.step) / model.spread.of_jump
    errors.last, errors.step, errors.still_rows = value, step, 0 if step else errors.still_rows + 1
    errors.sizes[NOISE] = math.nan
    errors.noise_before, errors.wild_rows = errors.means[NOISE], errors.wild_rows + 1
    if model.blind_rows > 1 and errors.wild_rows > 2:
        if learn:
            update_scale(errors.bend, bend, MEMORY_ROWS)
            errors.bends += 1
            errors.noise = averaged(errors.noise, bend, min(errors.bends, MEMORY_ROWS), errors.bend)
        errors.means[NOISE] = averaged(
            errors.means[NOISE], bend, min(errors.bends + 1, SPANS[NOISE]), errors.bend
        )
        pad = errors.bend.mean / (2 * WILD) + model.resolution.finest / WILD + errors.grain / 2
        errors.sizes[NOISE] = math.log((errors.means[NOISE] + pad) / (errors.noise + pad)) if pad else 0.0


@compiled
def measure(errors: Errors, model: Expectation, value: float, learn: bool) -> None:
    """Size the errors that the expectation has before it takes the value."""
    _measure_jump(errors, model, value)
    _measure_level(errors, model, value)
    _set_floors(errors, model)
    _measure_noise(errors, model, value, learn)


@compiled
def measure_memory(errors: Errors, model: Expectation) -> None:
    """Size the memory's errors, once it has taken the value."""
    for error in range(NEXT_ROW, COUNT):
        region, horizon = model.regions[1 if error == SLOW_COURSE else 0], 0 if error == NEXT_ROW else 1
        is_blind = model.blind_rows < min(span_of(region) * region.stride, model.count - 1)
        surprise = region.surprises[horizon] / math.sqrt(max(model.spread.of_jump, 1.0))
        smooth(errors, error, math.nan if is_blind else surprise - 1)
        errors.sizes[error] = errors.sizes[error] * (errors.sizes[error] > 0)
        errors.floors[error] = _LEAST_SURPRISE * (_SLOW_SURPRISE if error == SLOW_COURSE else 1.0)
        poor, doubt = (1.0, _SLOW_DOUBT) if error == SLOW_COURSE else (_POOR, _DOUBT)
        youth = (_YOUNG_TICKS / (region.learned + 1)) ** 2
        errors.doubts[error] = doubt * min(unexplained(region, horizon) / poor, 1.0) ** 4 + youth


@compiled
def forget_jump(errors: Errors) -> None:
    """The row's jump is a fault of its own, so the three second differences that it is in are no noise."""
    errors.means[NOISE], errors.wild_rows = errors.noise_before, 0


@compiled
def forget_fault(errors: Errors) -> None:
    """The value is back, so the running means need not go on telling of the fault."""
    errors.means[DRIFT] = 0.0
    errors.means[NOISE], errors.step = errors.noise, 0.0
