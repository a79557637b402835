"""One horizon: its forecast from what is known now, and what it learns when that forecast falls due."""

import math

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Floats, Singles
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, fresh, verify
from neocort.streams.forecasting.aggregation import Aggregation, aggregate, new_aggregation, update_regrets
from neocort.streams.forecasting.regression import Regression, estimate, fit, new_regression
from neocort.streams.forecasting.tile_coding import PADDING, READOUT_ACTIVE, Readout, correct, read
from neocort.streams.statistics.quantiles import PredictionInterval, calibrate, likely_error, note_error
from neocort.streams.statistics.trend import clip, ratio

BIAS, RECALLED, DEPARTURE, REPEATED, OWN_FEATURES = range(5)
"""The places of the features that every regression has. Other features start at `OWN_FEATURES`."""

LAST_VALUE, MEMORY, REGRESSION, SEASON, LEVEL = range(5)
"""The experts in the aggregation, each a change from the last value."""

_VALUE, _UNIT, _POINT, _SPREAD, _SHAPE, _EXPERTS = range(6)
_SHAPE_RATE = 0.3


class HorizonModel(Struct):
    """Changes are in the units that the stream had when they were forecast."""

    horizon: int
    aggregates: int  # if not, the memory forecasts alone
    newest: int = 0
    features: Floats  # a ring of the forecasts that are not yet due, by row
    active: NDArray[np.uint16]  # the same ring
    notes: Floats  # the same ring; the unit is NaN where none was made
    change: Readout = fresh(Readout)
    shape: Readout = fresh(Readout)  # the logarithm of how much harder than usual the forecast is
    regression: Regression
    aggregation: Aggregation
    interval: PredictionInterval = fresh(PredictionInterval)

    stored = (
        *("newest", "features", "active", "notes"),
        *("change", "shape", "regression", "aggregation", "interval"),
    )

    def validate(self) -> None:
        verify(0 <= self.newest < self.horizon and (self.active <= PADDING).all(), "waiting forecasts")


def new_horizon_model(horizon: int, features: int, aggregates: bool) -> HorizonModel:
    """A model that expects the last value."""
    return HorizonModel(
        horizon=horizon,
        aggregates=int(aggregates),
        features=np.zeros((horizon, features)),
        active=np.full((horizon, READOUT_ACTIVE), PADDING, np.uint16),
        notes=np.full((horizon, _EXPERTS + LEVEL + 1), np.nan),
        regression=new_regression(features),
        aggregation=new_aggregation(LEVEL + 1),
    )


@compiled
def learn_due(model: HorizonModel, value: float, unit: float, learn: bool) -> None:
    """Go to the next row, and learn from the forecast that was made for it unless its value is NaN."""
    model.newest = (model.newest + 1) % model.horizon
    notes, active = model.notes[model.newest], model.active[model.newest]
    error = value - notes[_POINT]
    if math.isnan(error):
        return
    note_error(model.interval, abs(error) / notes[_SHAPE], 4 * unit)
    if learn and notes[_SPREAD] > 0:
        calibrate(model.interval, ratio(error, notes[_SPREAD]))
        hardness = ratio(abs(error), notes[_SPREAD]) * notes[_SHAPE] / _hardness(model, active)
        correct(model.shape, active, _SHAPE_RATE * (min(hardness, 4.0) - 1 - read(model.shape, active) / 10))
    if learn and notes[_UNIT] > 0:
        change = ratio(value - notes[_VALUE], notes[_UNIT])
        correct(model.change, active, clip(change - read(model.change, active), 1.0))
        if model.aggregates:
            fit(model.regression, model.features[model.newest], change)
            update_regrets(model.aggregation, notes[_EXPERTS:], change)


@compiled
def _hardness(model: HorizonModel, active: NDArray[np.uint16]) -> float:
    return math.exp(clip(read(model.shape, active), 3.0))


@compiled
def forecast(model: HorizonModel, active: NDArray[np.uint16], value: float, unit: float) -> float:
    """The forecast from `value`, once this row's other features are in the ring."""
    features, notes = model.features[model.newest], model.notes[model.newest]
    experts = notes[_EXPERTS:]
    for place in range(READOUT_ACTIVE):
        model.active[model.newest, place] = active[place]
    features[BIAS], features[RECALLED] = 1.0, read(model.change, active)
    experts[LAST_VALUE], experts[MEMORY], experts[LEVEL] = 0.0, features[RECALLED], -features[DEPARTURE]
    experts[SEASON] = features[REPEATED]
    experts[REGRESSION] = estimate(model.regression, features)
    notes[_VALUE], notes[_UNIT], notes[_SHAPE] = value, unit, _hardness(model, active)
    return value + unit * (
        aggregate(model.aggregation, experts) if model.aggregates else float(experts[MEMORY])
    )


@compiled
def commit(model: HorizonModel, point: float, unit: float, unseen: int) -> None:
    """Note the point forecast and its likely error, which grows with the rows `unseen` of late."""
    notes = model.notes[model.newest]
    spread = likely_error(model.interval) * notes[_SHAPE] if model.interval.count else unit
    widened = min(spread * math.sqrt(1 + unseen / model.horizon), max(spread, unit))
    notes[_POINT], notes[_SPREAD] = point, widened


@compiled
def latest(model: HorizonModel, reaches: Singles) -> tuple[float, float]:
    """This row's point forecast and likely error, NaN before the first value. Copies out the `reaches`."""
    for side in range(2):
        for tail in range(reaches.shape[1]):
            reaches[side, tail] = model.interval.reaches[side, tail]
    return model.notes[model.newest, _POINT], model.notes[model.newest, _SPREAD]
