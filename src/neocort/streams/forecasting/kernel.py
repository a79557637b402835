"""The forecaster's step: learn from old forecasts, sense the row, and forecast each horizon."""

import math
from collections.abc import Sequence

import numpy as np

from neocort.core.arrays import Floats, Integers, Singles
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, fresh, verify
from neocort.htm.connections.segments import has_room
from neocort.htm.temporal_memory.kernel import compute
from neocort.streams.forecasting.horizon import (
    DEPARTURE,
    OWN_FEATURES,
    REPEATED,
    HorizonModel,
    commit,
    forecast,
    latest,
    learn_due,
    new_horizon_model,
)
from neocort.streams.forecasting.regression import drop
from neocort.streams.forecasting.regressors import (
    NO_FIELD,
    REGRESSOR_FEATURES,
    LaggedRegressors,
    correlate,
    new_regressors,
    observe,
    pass_on,
    regressor_features,
    review,
)
from neocort.streams.forecasting.tile_coding import ACTIVE, TileCoder, encode, list_active, new_tile_coder
from neocort.streams.statistics.calendar import (
    NO_SEASON,
    SEASON_FEATURES,
    Calendar,
    compare,
    season_features,
    turn,
)
from neocort.streams.statistics.level import Level, update_level
from neocort.streams.statistics.thresholds import AdaptiveThresholds, adapt, new_thresholds, usual_peak
from neocort.streams.statistics.trend import SMOOTHING_ROWS, clip, follow_rises, ratio

PARTS = ("memory", "trend", "seasons", "context")

Outputs = tuple[Floats, Floats, Singles, Floats]
"""The arrays of `Forecasts`, in order."""

_LARGEST = 1e290  # values are held within this, so that sums and multiples stay finite
_SEASON_START = OWN_FEATURES + len(SMOOTHING_ROWS)
_REGRESSOR_START = _SEASON_START + SEASON_FEATURES
_SWING, _STEP = range(2)
_PEAK_ROWS = 2000.0
_WILD = 4.0  # usual peaks


class ForecasterState(Struct):
    """All that a forecaster knows."""

    target: int
    uses_memory: int
    uses_trend: int
    uses_seasons: int
    reported: Integers  # by horizon: its model

    value: float = math.nan  # the latest, or its stand-in
    next_value: float = math.nan  # the forecast of the next row
    seasonal_step: float = 0.0  # the profile's step to the next row
    low: float = math.inf
    high: float = -math.inf
    unit: float = 0.0  # the usual departure from the level
    pace: float = 0.0  # the usual step
    unseen: Count = 0  # rows since the last value
    rises: Floats = fresh(np.zeros, len(SMOOTHING_ROWS))
    level: Level = fresh(Level)
    thresholds: AdaptiveThresholds = fresh(new_thresholds, 2)
    calendar: Calendar = fresh(Calendar)
    regressors: LaggedRegressors
    coder: TileCoder
    models: tuple[HorizonModel, ...]  # the first looks one row ahead, to stand in for missing values

    stored = (
        *("value", "next_value", "seasonal_step", "low", "high", "unit", "pace", "unseen", "rises"),
        *("level", "thresholds", "calendar", "regressors", "coder", "models"),
    )

    def validate(self) -> None:
        verify(self.unit >= 0, "scale")


def new_forecaster_state(
    horizons: Sequence[int], fields: int, target: int, parts: Sequence[str], seed: int
) -> ForecasterState:
    """A forecaster that has seen no row."""
    steps = sorted({1, *horizons})
    regressors = new_regressors(fields - 1 if "context" in parts else 0)
    features = _REGRESSOR_START + REGRESSOR_FEATURES * len(regressors.fields)
    return ForecasterState(
        target=target,
        uses_memory=int("memory" in parts),
        uses_trend=int("trend" in parts),
        uses_seasons=int("seasons" in parts),
        reported=np.searchsorted(steps, horizons).astype(np.int64),
        regressors=regressors,
        coder=new_tile_coder(seed),
        models=tuple(new_horizon_model(step, features, tuple(parts) != ("memory",)) for step in steps),
    )


@compiled
def _known(value: float) -> float:
    return clip(value, _LARGEST) if math.isfinite(value) else math.nan


@compiled
def _gauge(state: ForecasterState, signal: int, size: float) -> float:
    """Learn the size of a swing or a step, and return the usual one."""
    thresholds = state.thresholds
    limit = max(2.5 * usual_peak(thresholds, signal), 4 * thresholds.rms[signal])
    adapt(thresholds, signal, size, limit if limit else size, _PEAK_ROWS)
    peak, rms = usual_peak(thresholds, signal), float(thresholds.rms[signal])
    return min(rms, 2 * peak) if peak else rms  # one of the first values may have been wild


@compiled
def _take_value(state: ForecasterState, value: float) -> None:
    if not state.level.count:
        state.value = value
    state.low, state.high, state.unseen = min(state.low, value), max(state.high, value), 0
    update_level(state.level, value)
    state.unit = _gauge(state, _SWING, abs(value - state.level.value))
    state.pace = _gauge(state, _STEP, abs(value - state.value))


@compiled
def _take_context(state: ForecasterState, row: Floats, step: float, learn: bool) -> None:
    regressors = state.regressors
    for field in range(len(regressors.paces)):
        observe(regressors, field, _known(row[field + (field >= state.target)]))
    pass_on(regressors)
    if learn and len(regressors.paces) and not math.isnan(step):
        correlate(regressors, clip(ratio(step - state.seasonal_step, state.pace), 3.0))
        slot = review(regressors, state.pace)
        for place in range(len(state.models) if slot != NO_FIELD else 0):
            for feature in range(REGRESSOR_FEATURES):
                drop(state.models[place].regression, _REGRESSOR_START + slot * REGRESSOR_FEATURES + feature)


@compiled
def _move_on(state: ForecasterState, value: float) -> None:
    """Show every part the row's value. If it is missing, its own forecast stands in, within reason."""
    if math.isnan(value):
        span, state.unseen = state.high - state.low, state.unseen + 1
        value = min(max(state.next_value, state.low - span), state.high + span)
    step, state.value, calendar = value - state.value, value, state.calendar
    limit = _WILD * max(state.unit, usual_peak(state.thresholds, _SWING))
    follow_rises(state.rises, step, limit)
    compare(calendar, value, state.rises[-2], limit)
    height, pace = ratio(state.rises[-1], state.unit), ratio(step, state.pace)
    seasonal = calendar.seasonal != 0 and calendar.followed != NO_SEASON
    encode(state.coder, height, pace, calendar.seasons[max(calendar.followed, 0)], seasonal)


@compiled
def _gather_features(state: ForecasterState, model: HorizonModel) -> None:
    """Give the regression what each part knows of the change over the horizon."""
    horizon, features = model.horizon, model.features[model.newest]
    for place in range(len(features)):
        features[place] = 0.0
    if state.uses_trend:
        features[DEPARTURE] = ratio(state.value - state.level.value, state.unit)
        for place in range(len(state.rises)):
            features[OWN_FEATURES + place] = ratio(state.rises[place], state.unit)
    if state.uses_seasons and state.calendar.followed != NO_SEASON:
        own = features[_SEASON_START:]
        season_features(state.calendar, horizon, state.level.value, state.unit, own)
        features[REPEATED] = own[0] - own[1]  # from the value to the profile at the horizon
    regressor_features(state.regressors, horizon, state.unit, features[_REGRESSOR_START:])


@compiled
def _forecast(state: ForecasterState, place: int, floor: float) -> None:
    model = state.models[place]
    point = clip(max(forecast(model, state.coder.active, state.value, state.unit), floor), _LARGEST)
    commit(model, point, state.unit, state.unseen)
    if not place:
        state.next_value = point
        state.seasonal_step = model.features[model.newest, _SEASON_START] * state.unit


@compiled(entry=True)
def advance(
    state: ForecasterState, values: Floats, times: Integers, first: int, stop: int, learn: bool, out: Outputs
) -> int:
    """Take rows up to `stop`, filling `out`. Stops early if the memory needs room."""
    coder, models, (points, spreads, reaches, floors) = state.coder, state.models, out
    for row in range(first, stop):
        if learn and state.uses_memory and not has_room(coder.memory.segments, ACTIVE):
            return row
        value = _known(values[row, state.target])
        for place in range(len(models)):
            learn_due(models[place], value, state.unit, learn)
        _take_context(state, values[row], value - state.value, learn)
        if not math.isnan(value):
            _take_value(state, value)
        turn(state.calendar, times[row], value, value - state.level.value, state.unit, learn)
        floors[row] = 0.0 if state.low >= 0 else -math.inf
        if state.level.count:
            _move_on(state, value)
            if state.uses_memory:
                compute(coder.memory, coder.columns, learn and not state.unseen)
                list_active(coder)
            for place in range(len(models)):
                _gather_features(state, models[place])
                _forecast(state, place, floors[row])
        for place in range(len(state.reported)):
            model = models[state.reported[place]]
            points[row, place], spreads[row, place] = latest(model, reaches[row, place])
    return stop
