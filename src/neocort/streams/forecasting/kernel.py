"""The forecaster's step: settle old forecasts, sense the row, and forecast each horizon."""

import math
from collections.abc import Sequence

import numpy as np

from neocort.core.arrays import Floats, Integers, Singles
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Arrays, Struct, verify
from neocort.htm.connections.segments import has_room
from neocort.htm.temporal_memory.kernel import compute
from neocort.streams.forecasting.horizon import (
    DEPARTURE,
    OWN_CLUES,
    REPEATED,
    Outlook,
    commit,
    foresee,
    latest,
    new_outlook,
    settle,
)
from neocort.streams.forecasting.regression import drop
from neocort.streams.forecasting.regressors import (
    CLUES_A_LEADER,
    NOBODY,
    Leaders,
    correlate,
    hear,
    leader_clues,
    new_leaders,
    pass_on,
    review,
)
from neocort.streams.forecasting.tile_coding import ACTIVE, Cortex, encode, listen_in, new_cortex
from neocort.streams.statistics.calendar import (
    NO_SEASON,
    SEASON_CLUES,
    Calendar,
    compare,
    new_calendar,
    season_clues,
    turn,
)
from neocort.streams.statistics.level import Level, follow, new_level
from neocort.streams.statistics.thresholds import Yardsticks, measure, new_yardsticks, usual_peak
from neocort.streams.statistics.trend import SMOOTHING_ROWS, clip, follow_rises, ratio

PARTS = ("memory", "trend", "seasons", "context")

_LARGEST = 1e290  # values are held within this, so that sums and multiples stay finite
_SEASON_START = OWN_CLUES + len(SMOOTHING_ROWS)
_LEADER_START = _SEASON_START + SEASON_CLUES
_SWING, _STEP = range(2)
_PEAK_ROWS = 2000.0
_WILD = 4.0  # usual peaks


class Engine(Struct):
    """All that a forecaster knows."""

    target: int
    uses_memory: int
    uses_trend: int
    uses_seasons: int
    reported: Integers  # by horizon: its outlook

    value: float = math.nan  # the latest, or its stand-in
    next_value: float = math.nan  # the forecast of the next row
    seasonal_step: float = 0.0  # the profile's step to the next row
    low: float = math.inf
    high: float = -math.inf
    unit: float = 0.0  # the usual departure from the level
    pace: float = 0.0  # the usual step
    unseen: int = 0  # rows since the last value
    rises: Floats
    level: Level
    yardsticks: Yardsticks
    calendar: Calendar
    leaders: Leaders
    cortex: Cortex
    outlooks: tuple[Outlook, ...]  # the first looks one row ahead, to stand in for missing values

    stored = (
        *("value", "next_value", "seasonal_step", "low", "high", "unit", "pace", "unseen", "rises"),
        *("level", "yardsticks", "calendar", "leaders", "cortex", "outlooks"),
    )

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        verify(0 <= self.unseen < 2**62 and self.unit >= 0, "scale")


def new_engine(horizons: Sequence[int], fields: int, target: int, parts: Sequence[str], seed: int) -> Engine:
    """An engine that has seen no row."""
    steps = sorted({1, *horizons})
    leaders = new_leaders(fields - 1 if "context" in parts else 0)
    clues, blends = _LEADER_START + CLUES_A_LEADER * len(leaders.fields), tuple(parts) != ("memory",)
    return Engine(
        target=target,
        uses_memory=int("memory" in parts),
        uses_trend=int("trend" in parts),
        uses_seasons=int("seasons" in parts),
        reported=np.searchsorted(steps, horizons).astype(np.int64),
        rises=np.zeros(len(SMOOTHING_ROWS)),
        level=new_level(),
        yardsticks=new_yardsticks(2),
        calendar=new_calendar(),
        leaders=leaders,
        cortex=new_cortex(seed),
        outlooks=tuple(new_outlook(step, clues, blends) for step in steps),
    )


@compiled
def _known(value: float) -> float:
    return clip(value, _LARGEST) if math.isfinite(value) else math.nan


@compiled
def _gauge(engine: Engine, signal: int, size: float) -> float:
    """Learn the size of a swing or a step, and return the usual one."""
    sticks = engine.yardsticks
    limit = max(2.5 * usual_peak(sticks, signal), 4 * sticks.bulk[signal])
    measure(sticks, signal, size, limit if limit else size, _PEAK_ROWS)
    peak, bulk = usual_peak(sticks, signal), float(sticks.bulk[signal])
    return min(bulk, 2 * peak) if peak else bulk  # one of the first values may have been wild


@compiled
def _take_value(engine: Engine, value: float) -> None:
    if not engine.level.count:
        engine.value = value
    engine.low, engine.high, engine.unseen = min(engine.low, value), max(engine.high, value), 0
    follow(engine.level, value)
    engine.unit = _gauge(engine, _SWING, abs(value - engine.level.value))
    engine.pace = _gauge(engine, _STEP, abs(value - engine.value))


@compiled
def _take_context(engine: Engine, row: Floats, step: float, learn: bool) -> None:
    leaders = engine.leaders
    for field in range(len(leaders.paces)):
        hear(leaders, field, _known(row[field + (field >= engine.target)]))
    pass_on(leaders)
    if learn and len(leaders.paces) and not math.isnan(step):
        correlate(leaders, clip(ratio(step - engine.seasonal_step, engine.pace), 3.0))
        seat = review(leaders, engine.pace)
        for place in range(len(engine.outlooks) if seat != NOBODY else 0):
            for clue in range(CLUES_A_LEADER):
                drop(engine.outlooks[place].regression, _LEADER_START + seat * CLUES_A_LEADER + clue)


@compiled
def _move_on(engine: Engine, value: float) -> None:
    """Show every part the row's value. If it is missing, its own forecast stands in, within reason."""
    if math.isnan(value):
        span, engine.unseen = engine.high - engine.low, engine.unseen + 1
        value = min(max(engine.next_value, engine.low - span), engine.high + span)
    step, engine.value, calendar = value - engine.value, value, engine.calendar
    limit = _WILD * max(engine.unit, usual_peak(engine.yardsticks, _SWING))
    follow_rises(engine.rises, step, limit)
    compare(calendar, value, engine.rises[-2], limit)
    height, pace = ratio(engine.rises[-1], engine.unit), ratio(step, engine.pace)
    seasonal = calendar.rhythmic != 0 and calendar.followed != NO_SEASON
    encode(engine.cortex, height, pace, calendar.seasons[max(calendar.followed, 0)], seasonal)


@compiled
def _gather_clues(engine: Engine, outlook: Outlook) -> None:
    """Give the regression what each part knows of the change over the horizon."""
    horizon, clues = outlook.horizon, outlook.clues[outlook.newest]
    for place in range(len(clues)):
        clues[place] = 0.0
    if engine.uses_trend:
        clues[DEPARTURE] = ratio(engine.value - engine.level.value, engine.unit)
        for place in range(len(engine.rises)):
            clues[OWN_CLUES + place] = ratio(engine.rises[place], engine.unit)
    if engine.uses_seasons and engine.calendar.followed != NO_SEASON:
        own = clues[_SEASON_START:]
        season_clues(engine.calendar, horizon, engine.level.value, engine.unit, own)
        clues[REPEATED] = own[0] - own[1]  # from the value to the profile at the horizon
    leader_clues(engine.leaders, horizon, engine.unit, clues[_LEADER_START:])


@compiled
def _forecast(engine: Engine, place: int, floor: float) -> None:
    outlook = engine.outlooks[place]
    point = clip(max(foresee(outlook, engine.cortex.heard, engine.value, engine.unit), floor), _LARGEST)
    commit(outlook, point, engine.unit, engine.unseen)
    if not place:
        engine.next_value = point
        engine.seasonal_step = outlook.clues[outlook.newest, _SEASON_START] * engine.unit


@compiled(entry=True)
def advance(
    engine: Engine,
    values: Floats,
    times: Integers,
    first: int,
    stop: int,
    learn: bool,
    points: Floats,
    spreads: Floats,
    reaches: Singles,
    floors: Floats,
) -> int:
    """Take rows up to `stop`, filling the arrays of `Forecasts`. Stops early if the memory needs room."""
    cortex, outlooks = engine.cortex, engine.outlooks
    for row in range(first, stop):
        if learn and engine.uses_memory and not has_room(cortex.memory.segments, ACTIVE):
            return row
        value = _known(values[row, engine.target])
        for place in range(len(outlooks)):
            settle(outlooks[place], value, engine.unit, learn)
        _take_context(engine, values[row], value - engine.value, learn)
        if not math.isnan(value):
            _take_value(engine, value)
        turn(engine.calendar, times[row], value, value - engine.level.value, engine.unit, learn)
        floors[row] = 0.0 if engine.low >= 0 else -math.inf
        if engine.level.count:
            _move_on(engine, value)
            if engine.uses_memory:
                compute(cortex.memory, cortex.columns, learn and not engine.unseen)
                listen_in(cortex)
            for place in range(len(outlooks)):
                _gather_clues(engine, outlooks[place])
                _forecast(engine, place, floors[row])
        for place in range(len(engine.reported)):
            outlook = outlooks[engine.reported[place]]
            points[row, place], spreads[row, place] = latest(outlook, reaches[row, place])
    return stop
