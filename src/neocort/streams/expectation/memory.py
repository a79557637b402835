"""Sequence memory: a sparse code of the recent past, and what has followed each such code.

A region takes a tick every `stride` rows: their mean. Each of its cells watches three stretches of the last
36 ticks, and is active, by degrees, when they pass its threshold. A readout of the cells predicts the next
tick and the eighth, and how far off each prediction is likely to be. The surprise is the error over that
likely error, so a beat that is always hard to time is no surprise, and one that comes in a quiet stretch is.

The cells have no temporal memory's context. It helps only where something tells when a sequence starts, which
a stream of numbers does not, and its segments take a megabyte or more.
"""

import math
import random

import numpy as np

from neocort.core.arrays import Floats, Singles
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load, store
from neocort.core.jit.struct import Count, Struct, aligned, fresh
from neocort.streams.expectation.readout import Readout, estimate, fit, new_readout
from neocort.streams.statistics.scale import MEMORY_ROWS, WILD, Scale, update_scale
from neocort.streams.statistics.trend import clip, ratio, squash

HORIZONS = (1, 8)
"""In ticks."""

EDGES = (0, 1, 2, 3, 4, 6, 8, 10, 13, 16, 19, 23, 27, 31, 36)
"""The stretches of the past whose means a region senses, in ticks ago. Older ones are longer."""

INPUTS = len(EDGES) + 1
"""The first features: those means, the height of them all, and a constant. The cells come after."""

REGIONS = ((1, 128), (4, 96))
"""By region: its stride, and its number of features."""

_WINDOW, _LAGS, _OUTPUTS = EDGES[-1], HORIZONS[-1] + 1, 2 * len(HORIZONS)
_FAN_IN = 3
_THRESHOLDS = (-0.4, 1.2)  # the cells' are spread evenly between these, so about a third are active
_LEARNING_ROWS = 3  # Once a region is mature, it learns from one row in so many.
_LOG_FLOOR = 0.2  # added to an error, in usual ones, before its logarithm is learned


def _connect() -> Singles:
    """Each feature's weight on each input. It is the same in every region, and in every release."""
    draw, features = random.Random(0).random, max(count for _, count in REGIONS)
    weights = np.eye(INPUTS, features, dtype=np.float32)
    for cell in range(INPUTS, features):
        for source in sorted(range(INPUTS - 1), key=lambda _: draw())[:_FAN_IN]:
            weights[source, cell] = math.copysign(_FAN_IN**-0.5, draw() - 0.5)
        weights[-1, cell] = -np.interp(draw(), (0, 1), _THRESHOLDS)
    return weights


SYNAPSES = _connect()


class Region(Struct):
    """One time scale of one field. What is by lag is in rings, by the tick on which it was made."""

    stride: int
    rows: Count = 0  # in the tick under way
    mean: float = 0.0
    count: Count = 0  # of ticks
    upset: Count = 0  # ticks until a gap, a job or a fault has left the window
    learned: Count = 0
    ticks: Floats = fresh(np.zeros, _WINDOW)  # a ring
    center: float = 0.0  # the mean of very many ticks
    swing: Scale = fresh(Scale)  # of a tick from the mean of its window
    usual: tuple[Scale, ...] = fresh(lambda: tuple(Scale() for _ in HORIZONS))  # by horizon: the error
    readout: Readout

    codes: Singles  # by lag and feature
    origins: Floats = fresh(np.zeros, _LAGS)  # by lag: a value is this plus `units` times an output
    units: Floats = fresh(np.zeros, _LAGS)
    outputs: Floats = fresh(np.zeros, (_LAGS, _OUTPUTS))  # by lag: each horizon's value and log error
    outcomes: Floats = fresh(np.zeros, (_LAGS, _OUTPUTS))  # what they should have been
    surprises: Floats = fresh(np.zeros, len(HORIZONS))  # of the latest tick
    inputs: Floats = fresh(np.ones, INPUTS)  # scratch

    stored = (
        *("rows", "mean", "count", "upset", "learned", "ticks", "center", "swing", "usual", "readout"),
        *("codes", "origins", "units", "outputs", "outcomes", "surprises"),
    )


def new_region(stride: int, features: int) -> Region:
    """A region that has learned nothing."""
    readout = new_readout(features, _OUTPUTS)
    return Region(stride=stride, readout=readout, codes=aligned((_LAGS, features), np.float32))


@compiled
def span_of(region: Region) -> int:
    """The ticks for which one tick bears on the surprises."""
    return len(region.ticks) + len(region.origins)


@compiled
def prediction(region: Region, place: int, age: int) -> float:
    """The value that was predicted `age` ticks before the latest, for the horizon in this place."""
    lag = (region.count - 1 - age) % _LAGS
    return float(region.origins[lag] + region.units[lag] * region.outputs[lag, 2 * place])


@compiled
def unexplained(region: Region, place: int) -> float:
    """A horizon's usual error as a share of the swing: near 0 if it is predicted well, and about 1 if not."""
    return ratio(region.usual[place].mean, region.swing.mean)


@compiled
def _compare(region: Region, tick: float, finest: float, learn: bool) -> None:
    """Set a new tick against each prediction of it."""
    for place in range(len(HORIZONS)):
        lag, usual = (region.count - HORIZONS[place]) % _LAGS, region.usual[place]
        error = abs(tick - prediction(region, place, HORIZONS[place] - 1))
        likely = usual.mean * math.exp(clip(region.outputs[lag, 2 * place + 1], math.log(4 * WILD)))
        region.surprises[place] = min(ratio(error, max(likely, finest)), 4 * WILD)
        region.outcomes[lag, 2 * place] = clip(ratio(tick - region.origins[lag], region.units[lag]), WILD)
        region.outcomes[lag, 2 * place + 1] = math.log(min(ratio(error, usual.mean), 2 * WILD) + _LOG_FLOOR)
        if learn:
            update_scale(usual, error, MEMORY_ROWS)


@compiled
def _sense(region: Region, tick: float, learn: bool) -> None:
    """Take a tick into the window, and set the inputs: each stretch's mean less the window's, in swings."""
    inputs, now, rise = region.inputs, region.count, 0.0
    for age in range(1 if now else _WINDOW):
        region.ticks[(now - age) % _WINDOW] = tick
    place = now % _WINDOW
    for stretch in range(len(EDGES) - 1):
        sums = 0.0
        for _ in range(EDGES[stretch], EDGES[stretch + 1]):
            sums, place = sums + (region.ticks[place] - tick), place - 1 if place else _WINDOW - 1
        inputs[stretch], rise = sums / (EDGES[stretch + 1] - EDGES[stretch]), rise + sums / _WINDOW
    if learn:
        update_scale(region.swing, abs(rise), MEMORY_ROWS)
    unit, origin = region.swing.mean, tick + rise
    height = ratio(origin - region.center, unit)
    oldest = ratio(region.ticks[(now + 1) % _WINDOW] - region.center, unit)
    if not now or (learn and min(abs(height), abs(oldest)) > WILD**3):  # The field has moved to new ground.
        region.center, height = origin, 0.0
    elif learn and abs(height) <= WILD**3:
        region.center += (origin - region.center) / min(now + 1, 2 * MEMORY_ROWS)
    for stretch in range(len(EDGES) - 1):
        inputs[stretch] = clip(ratio(inputs[stretch] - rise, unit), WILD)
    inputs[INPUTS - 2] = 2 * squash(height / 2)
    region.origins[now % _LAGS], region.units[now % _LAGS] = origin, unit


@compiled
def _activate(region: Region, code: Singles) -> None:
    for start in range(0, len(code), LANES):
        overlaps = load(SYNAPSES[INPUTS - 1], start)
        for source in range(INPUTS - 1):
            overlaps = overlaps + load(SYNAPSES[source], start) * region.inputs[source]
        store(code, start, max(overlaps, 0.0))
    for source in range(INPUTS):
        code[source] = region.inputs[source]


@compiled
def _learn(region: Region) -> None:
    """Learn from the oldest code, whose every horizon has now come due."""
    region.learned += 1
    if region.learned < MEMORY_ROWS or region.stride >= _LEARNING_ROWS or not region.learned % _LEARNING_ROWS:
        lag = (region.count - HORIZONS[-1]) % _LAGS
        fit(region.readout, region.codes[lag], region.outcomes[lag])


@compiled(inline=False)
def compute(region: Region, value: float, finest: float, learn: bool) -> None:
    """Take a row's value. If it ends a tick: compare, learn, sense, activate and predict.

    No prediction is expected to come nearer than `finest`.
    """
    region.rows += 1
    region.mean = value if region.rows == 1 else region.mean + (value - region.mean) / region.rows
    if region.rows < region.stride:
        return
    region.rows, region.upset = 0, max(region.upset - 1, 0)
    if region.count >= HORIZONS[-1]:
        _compare(region, region.mean, finest, learn and not region.upset)
        if learn and not region.upset and region.swing.mean:
            _learn(region)
    _sense(region, region.mean, learn and not region.upset)
    lag = region.count % _LAGS
    _activate(region, region.codes[lag])
    for output in range(_OUTPUTS):
        region.outputs[lag, output] = estimate(region.readout, output, region.codes[lag])
    region.count += 1
