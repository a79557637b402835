"""The expectation of one field, which joins its calendar, its recent level and its sequence memory.

It has two answers for each row. The *baseline* is what the calendar and the trend expect, whatever the last
rows held; without a calendar it is the level of the last few hundred rows. The *prediction* also knows the
last rows, and blends several predictors by their recent losses.
"""

import math

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, fresh
from neocort.streams.expectation.memory import REGIONS, Region, compute, new_region, prediction, span_of
from neocort.streams.expectation.resolution import Resolution, resolved, update_resolution
from neocort.streams.expectation.schedule import Schedule, learn_row, move_to
from neocort.streams.expectation.spread import Spread, set_spread, update_spread
from neocort.streams.statistics.clock import Clock
from neocort.streams.statistics.level import Level, move_level, new_level, restart_level, update_level
from neocort.streams.statistics.scale import MEMORY_ROWS, WILD, Scale, averaged, bound, update_scale
from neocort.streams.statistics.trend import clip, ratio

PREDICTORS = LEVEL, SEASONAL, SMOOTHED, MEMORY, PARTNER = range(5)
"""The level of the last rows; the baseline plus their residuals' level; the same with a quicker mean of them;
the fast region; and the partner among the other fields."""

LOCAL_ROWS = 10

_ANCHOR_STRIDE = 4  # rows between the samples of the long level
_LOSS_ROWS = 500
_GRAIN_SHARE = 0.3  # of the least step: the memory is not expected to come nearer
_SHARPNESS = 8  # A predictor's weight is the inverse of its loss, to this power.
_BRIDGED_ROWS = 3  # So many missing values are filled in from the memory's predictions.


class Expectation(Struct):
    """All that is known of a field's course."""

    schedule: Schedule = fresh(Schedule)
    spread: Spread = fresh(Spread)
    resolution: Resolution = fresh(Resolution)
    anchor: Level = fresh(Level)
    level: Level = fresh(new_level, LOCAL_ROWS)
    residuals: Level = fresh(new_level, LOCAL_ROWS)  # from the baseline
    smoothed: float = 0.0  # residual
    basis: int = 0  # what the residuals are from: 0 for the anchor, else the calendar at some shift
    regions: tuple[Region, ...] = fresh(lambda: tuple(new_region(*build) for build in REGIONS))
    count: Count = 0  # of values
    learned: Count = 0
    scale: Scale = fresh(Scale)  # of the local prediction's errors
    usual: float = 0.0  # their mean, zeros included
    losses: Floats = fresh(np.zeros, len(PREDICTORS))
    pause: float = 0.0  # intervals since the last value
    blanks: Count = 0  # rows since then
    irregularity: float = 0.0  # how far the steps in time usually are from one interval
    is_edge: int = 0  # whether a job may start or end about now, so that the value says nothing of the level
    blind_rows: Count = 0  # since a gap or a job, which the memory cannot follow

    is_rebased: int = 0  # whether the basis has changed on this row
    baseline: float = math.nan
    low: float = math.nan  # the baseline's range
    high: float = math.nan
    predictions: Floats = fresh(np.zeros, len(PREDICTORS))
    local: float = math.nan  # the blend of those that no single row can lead astray; NaN after a long pause

    stored = (
        *("schedule", "spread", "resolution", "anchor", "level", "residuals", "smoothed", "basis"),
        *("regions", "count", "learned", "scale", "usual", "losses"),
        *("pause", "blanks", "irregularity", "is_edge", "blind_rows"),
    )


@compiled
def blend(model: Expectation, count: int) -> float:
    """The weighted mean of the first so many predictions. One that is NaN is left out."""
    least, total, rise = math.inf, 0.0, 0.0
    for place in range(count):
        least = least if math.isnan(model.predictions[place]) else min(least, model.losses[place])
    for place in range(count):
        if not math.isnan(model.predictions[place]):
            weight = (least / model.losses[place]) ** _SHARPNESS if model.losses[place] > least else 1.0
            total += weight
            rise += weight * (model.predictions[place] - model.predictions[LEVEL])
    return float(model.predictions[LEVEL] + rise / total)


@compiled
def restart(model: Expectation) -> None:
    """Forget the last rows, which say nothing of the next."""
    restart_level(model.level)
    restart_level(model.residuals)


@compiled
def upset(model: Expectation) -> None:
    """Keep the memory from learning until the latest row has left its windows."""
    for place in range(len(model.regions)):
        model.regions[place].upset = span_of(model.regions[place])


@compiled
def _follow_time(model: Expectation, clock: Clock) -> None:
    """An unusual gap, repeat or step back in time breaks every sequence, and a long pause the level too."""
    oddity = abs(clock.elapsed - 1)
    model.pause, model.blind_rows = model.pause + abs(clock.elapsed), model.blind_rows + 1
    is_scheduled = model.spread.is_job or (model.schedule.is_special and model.schedule.is_timed)
    if oddity > 0.5 + WILD * model.irregularity or model.blanks > _BRIDGED_ROWS or is_scheduled:
        model.blind_rows = 0
        upset(model)
    model.irregularity += (min(oddity, WILD / 2) - model.irregularity) / min(model.count + 1, _LOSS_ROWS)
    was_edge, model.is_edge = model.is_edge, model.spread.is_job and model.schedule.is_sharp
    if model.level.count and (
        (was_edge and not model.is_edge) or model.pause > LOCAL_ROWS * (1 + model.irregularity)
    ):
        restart(model)


@compiled
def expect(model: Expectation, clock: Clock, local_time: int, is_holiday: bool) -> None:
    """Work out the baseline and the predictions for a row, from its time alone."""
    schedule, predictions = model.schedule, model.predictions
    move_to(schedule, local_time, clock.interval, is_holiday)
    set_spread(model.spread, schedule, max(model.usual, model.resolution.finest + model.resolution.grain))
    _follow_time(model, clock)
    model.baseline = model.low = model.high = model.anchor.value if model.count else math.nan
    if schedule.days:
        model.baseline = schedule.center  # Noise alone widens the range of earlier days by their spread.
        model.low = min(schedule.low + schedule.spread, schedule.center)
        model.high = max(schedule.high - schedule.spread, schedule.center)
    basis = 2 * schedule.shift + 1 if schedule.days else 0
    model.is_rebased, model.basis = basis != model.basis, basis
    if model.is_rebased:
        restart(model)
    elif not math.isnan(schedule.seam):  # The references change at midnight, but the stream does not.
        move_level(model.residuals, -schedule.seam)
        model.smoothed -= schedule.seam
    predictions[LEVEL] = model.level.value if model.level.count else math.nan
    predictions[SEASONAL] = model.baseline + model.residuals.value if model.residuals.count else math.nan
    predictions[SMOOTHED] = model.baseline + model.smoothed if model.residuals.count else math.nan
    predictions[MEMORY] = math.nan if model.regions[0].upset else prediction(model.regions[0], 0, 0)
    predictions[PARTNER] = math.nan
    model.local = predictions[SEASONAL] if model.is_edge else blend(model, MEMORY)


@compiled
def _learn_errors(model: Expectation, value: float, interval: float) -> None:
    error = abs(resolved(model.resolution, value - model.local))
    model.learned += 1
    update_resolution(model.resolution, value, model.anchor.value if model.count else value, interval)
    if not (math.isnan(error) or model.is_edge):
        update_scale(model.scale, error, MEMORY_ROWS)
        model.usual = averaged(model.usual, error, min(model.learned, MEMORY_ROWS), model.scale)
        update_spread(model.spread, model.schedule, error, model.usual, interval)
        for place in range(len(model.losses)):
            loss = abs(value - model.predictions[place])
            loss = 2 * error if math.isnan(loss) else loss
            model.losses[place] = averaged(
                model.losses[place], loss, min(model.learned, _LOSS_ROWS), model.scale
            )
    level = model.level.value if model.count else value
    if model.schedule.is_sharp and model.level.count:  # A job that comes as predicted is still a job.
        error = max(abs(value - level), error)
    learn_row(model.schedule, value, 0.0 if math.isnan(error) else error, level)


@compiled
def _follow_level(model: Expectation, value: float) -> None:
    if not (model.is_edge and model.level.count):
        update_level(model.level, value)
        residual = value - model.baseline if model.count else 0.0
        quick = residual if not model.residuals.count else model.smoothed / 2 + residual / 2
        update_level(model.residuals, residual)
        model.smoothed = model.residuals.value + clip(quick - model.residuals.value, bound(model.scale) / 2)
    if model.count % _ANCHOR_STRIDE == 0:
        update_level(model.anchor, model.level.value)
    model.count, model.pause, model.blanks = model.count + 1, 0.0, 0


@compiled
def observe(model: Expectation, value: float, interval: float, learn: bool) -> None:
    """Take the row's value, or NaN."""
    if math.isnan(value):
        model.blanks += 1
        if model.blanks > _BRIDGED_ROWS or not model.count:
            return
        value, learn = prediction(model.regions[0], 0, 0), False
    else:
        if learn:
            _learn_errors(model, value, interval)
        _follow_level(model, value)
    finest = model.resolution.finest + model.resolution.grain * _GRAIN_SHARE
    for place in range(len(model.regions)):
        compute(model.regions[place], value, finest, learn)


@compiled
def unpredicted(model: Expectation, value: float) -> float:
    """From 0 to 1: how far the memory's prediction was from the value, as a share of the field's swing."""
    region = model.regions[0]
    return min(ratio(abs(value - prediction(region, 0, 0)), region.swing.mean), 1.0) if region.count else 1.0
