"""One field's signals: their size on each row, and the evidence that each gives."""

import math

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, fresh
from neocort.core.times import NO_TIME
from neocort.streams.detection.noise import NoiseStatistics, noise_change, update_noise
from neocort.streams.detection.region import Region, new_region, rescale, sense
from neocort.streams.detection.signals import (
    ABOVE,
    COUNT,
    FAST,
    NOISIER,
    OFF_SEASON,
    PAUSE,
    PEAK_MARGINS,
    RISE,
    RMS_MARGINS,
    STUCK,
    SWING,
)
from neocort.streams.statistics.clock import Clock
from neocort.streams.statistics.lags import SeasonalLags, forget, move_to, record, repeat, search
from neocort.streams.statistics.level import WINDOW, Level, update_level
from neocort.streams.statistics.thresholds import AdaptiveThresholds, adapt, new_thresholds, usual_peak

# By region: rows in a tick, ticks in a shape, and features. A slow tick divides no usual period,
# so that a region meets a season at every phase and is not surprised when a gap shifts it.
_SHAPES = ((1, 2, 2), (4, 8, 1), (13, 8, 1))
_MIN_LACKING = np.array([0.4, 0.4, 0.3])  # by region: the share of a shape that must be new for an alert
_MEASURED_ROWS = 64  # a signal is no evidence until its threshold has seen this many
_CALM_ROWS = 50  # over which the recent swing is averaged
_LONG_PAUSE = 8  # intervals; a longer one upsets the level, and with it the season
_LONGEST_STUCK = 300  # rows after which one value is the new normal
_MAX_EVIDENCE = 1e6


class Field(Struct):
    """All that is known of one field. Its departure is its value less its level."""

    level: Level = fresh(Level)
    by_row: SeasonalLags = fresh(SeasonalLags)
    by_clock: SeasonalLags = fresh(SeasonalLags)
    slots_a_day: int = 0  # of `by_clock`
    noise: NoiseStatistics = fresh(NoiseStatistics)
    regions: tuple[Region, ...]
    thresholds: AdaptiveThresholds = fresh(new_thresholds, len(PEAK_MARGINS))
    pause: float = 0.0  # intervals since the last value
    rows: int = 0  # since the last value
    steady_rows: int = WINDOW  # since an unusual pause
    upset: float = 0.0  # the longest of the latest unusual pauses
    unsettled_rows: int = 0  # until the level has got over a long one
    recent_swing: float = 0.0
    off_season: float = 0.0

    departure: float = 0.0
    residual: float = 0.0  # outside what the seasonal lags expect
    sizes: Floats = fresh(np.zeros, len(PEAK_MARGINS))  # by signal; NaN where there is no telling
    floors: Floats = fresh(np.zeros, len(PEAK_MARGINS))
    evidence: Floats = fresh(np.zeros, COUNT)

    stored = (
        "level", "by_row", "by_clock", "slots_a_day", "noise", "regions", "thresholds", "pause", "rows",
        "steady_rows", "upset", "unsettled_rows", "recent_swing", "off_season",
    )  # fmt: skip


def new_field(seed: int) -> Field:
    """A field that has seen no value."""
    return Field(regions=tuple(new_region(*shape, seed) for shape in _SHAPES))


@compiled
def scale_of(field: Field) -> float:
    """The size of an ordinary departure, in the field's unit."""
    return float(field.thresholds.rms[SWING])


@compiled
def report(field: Field, signal: int, size: float, floor: float) -> None:
    """Set a signal's size on this row, and the least limit that it may have."""
    field.sizes[signal], field.floors[signal] = size, floor


@compiled
def _report_sides(field: Field, upper: int, size: float, floor: float) -> None:
    """Report a signed size as two signals, since the usual way up need not be the usual way down."""
    if not math.isnan(size):
        report(field, upper, max(size, 0.0), floor)
        report(field, upper + 1, max(-size, 0.0), floor)


@compiled
def _compare(field: Field, history: SeasonalLags, slot: int, day: int, learn: bool) -> None:
    """Lower the residual to the distance from what these lags expect, and let their history run on."""
    if move_to(history, slot):
        outside = field.departure - min(max(field.departure, history.low), history.high)
        field.residual = field.residual if abs(field.residual) <= abs(outside) else outside
    if learn and not math.isnan(field.departure):
        record(history, field.departure)
        search(history, scale_of(field), day)
    else:
        repeat(history)


@compiled
def _follow_lags(field: Field, clock: Clock, learn: bool) -> None:
    """Either set of lags may explain a value: a gap shifts those by row, and a change of clock the rest."""
    field.residual = math.nan
    if clock.slots_a_day != field.slots_a_day:
        field.slots_a_day = clock.slots_a_day
        forget(field.by_clock)
    for by_clock in range(1 + (clock.slot != NO_TIME)):
        history = field.by_clock if by_clock else field.by_row
        _compare(
            field, history, clock.slot if by_clock else history.slot + 1, by_clock * clock.slots_a_day, learn
        )


@compiled
def _note_pause(field: Field) -> None:
    """An unusual gap, repeat or step back in time spoils the shapes that span it."""
    size, field.pause = abs(field.pause - 1), 0.0
    report(field, PAUSE, size, 0.5)
    unusual = size > _limit(field, PAUSE) and field.level.count > 0
    if unusual:
        field.upset = max(size, field.upset if field.steady_rows < WINDOW + 2 else 0.0)
    field.steady_rows = 0 if unusual else field.steady_rows + 1
    field.unsettled_rows = WINDOW if unusual and size >= _LONG_PAUSE else max(field.unsettled_rows - 1, 0)


@compiled
def _level_signals(field: Field, epsilon: float) -> None:
    """A departure that is large for this field, or for the last few dozen rows."""
    swing, scale = abs(field.departure), scale_of(field)
    report(field, SWING, swing, epsilon)
    _report_sides(field, ABOVE, field.departure, max(4.5 * scale, 2.5 * field.noise.usual) + epsilon)
    if scale > 0:
        _report_sides(field, RISE, field.departure / (field.recent_swing + scale / 10 + epsilon), 16.0)
    field.recent_swing += (min(swing, 20 * scale) - field.recent_swing) / min(field.level.count, _CALM_ROWS)


@compiled
def _seasonal_signal(field: Field, epsilon: float) -> None:
    """A departure that stays outside what earlier cycles held, by a good share of the season's height."""
    if not (math.isnan(field.residual) or field.unsettled_rows):
        field.off_season += (min(abs(field.residual), 2 * scale_of(field)) - field.off_season) / 4
        height = max(usual_peak(field.thresholds, SWING), 2 * field.noise.usual)
        report(field, OFF_SEASON, field.off_season, height / 6 + epsilon)


@compiled
def _noise_signals(field: Field, value: float, epsilon: float, learn: bool) -> None:
    """Changed noise, and a value that stops changing though it seldom has."""
    noise, scale = field.noise, scale_of(field)
    update_noise(noise, value, scale, field.steady_rows >= 2, learn)
    _report_sides(field, NOISIER, noise_change(noise, scale / 1000 + epsilon), 0.9)
    if noise.change_rate > 0.25 and noise.still_rows < _LONGEST_STUCK:
        report(field, STUCK, float(noise.still_rows), 50 / noise.change_rate)


@compiled
def _shape_signals(field: Field, value: float, epsilon: float, learn: bool) -> None:
    """Each region's surprise. Its encoder's radius follows the usual surprise, so that more can show."""
    scale = scale_of(field)
    for place in range(len(field.regions)):
        region, signal = field.regions[place], FAST + place
        steady = field.steady_rows >= region.stride * (region.length + 2)
        steady = steady or 3 * field.upset < region.stride  # a pause well inside a tick is harmless
        ticked = sense(region, value, abs(field.noise.step), min(field.rows, region.stride), learn and steady)
        if steady and region.radius and region.met > 2 * region.length:
            report(field, signal, region.surprise, _MIN_LACKING[place] * region.radius)
        if ticked and learn and scale > epsilon:
            least = scale / 4 if field.thresholds.rows[signal] >= _MEASURED_ROWS else 3 * scale
            grain = min(2 * field.noise.least_step / region.stride, 8 * scale)  # counts move in whole steps
            rescale(region, max(5 * usual_peak(field.thresholds, signal), least, grain), field.level.value)


@compiled
def observe(field: Field, clock: Clock, value: float, learn: bool) -> None:
    """Take a row's value, or NaN, and size the signals that need no other field."""
    for signal in range(len(field.sizes)):
        field.sizes[signal] = math.nan
    field.departure = value - (field.level.value if field.level.count else value)
    field.pause, field.rows = field.pause + abs(clock.elapsed), field.rows + 1
    _follow_lags(field, clock, learn)
    if not math.isnan(value):
        _note_pause(field)
        update_level(field.level, value)
        epsilon = 1e-13 * abs(field.level.value)  # what rounding alone could cause
        _level_signals(field, epsilon)
        _seasonal_signal(field, epsilon)
        _noise_signals(field, value, epsilon, learn)
        _shape_signals(field, value, epsilon, learn)
        field.rows = 0


@compiled
def _limit(field: Field, signal: int) -> float:
    peak, rms = usual_peak(field.thresholds, signal), field.thresholds.rms[signal]
    return float(max(PEAK_MARGINS[signal] * peak, RMS_MARGINS[signal] * rms, field.floors[signal]))


@compiled
def weigh(field: Field, memory: float, weight: float, learn: bool) -> None:
    """Turn this row's sizes into evidence, times `weight`, and then let the thresholds learn them."""
    for signal in range(len(field.sizes)):
        size, limit = field.sizes[signal], _limit(field, signal)
        if signal < COUNT:
            known = size > 0 and field.thresholds.rows[signal] >= _MEASURED_ROWS
            field.evidence[signal] = weight * min(size / limit, _MAX_EVIDENCE) if known else 0.0
        if learn and not math.isnan(size):
            ordinary = max(2.5 * usual_peak(field.thresholds, signal), 4 * field.thresholds.rms[signal])
            adapt(field.thresholds, signal, size, ordinary, memory)
