"""One field's signals: their size on each row, and the evidence that each gives."""

import math

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct
from neocort.core.times import NO_TIME
from neocort.streams.detection.noise import Texture, feel, noise_change
from neocort.streams.detection.region import Region, new_region, rescale, sense
from neocort.streams.detection.signals import (
    ABOVE,
    BULK_MARGINS,
    COUNT,
    FAST,
    NOISIER,
    OFF_RHYTHM,
    PAUSE,
    PEAK_MARGINS,
    RISE,
    STUCK,
    SWING,
)
from neocort.streams.statistics.clock import Clock
from neocort.streams.statistics.lags import Rhythm, forget, move_to, new_rhythm, record, repeat, search
from neocort.streams.statistics.level import WINDOW, Level, follow, new_level
from neocort.streams.statistics.thresholds import Yardsticks, measure, new_yardsticks, usual_peak

# By region: rows in a tick, ticks in a shape, and features. A slow tick divides no usual period,
# so that a region meets a rhythm at every phase and is not surprised when a gap shifts it.
_SHAPES = ((1, 2, 2), (4, 8, 1), (13, 8, 1))
_LEAST_LACKING = np.array([0.4, 0.4, 0.3])  # by region: the share of a shape that must be new for an alert
_MEASURED_ROWS = 64  # a signal is no evidence until its yardstick has seen this many
_CALM_ROWS = 50  # over which the recent swing is averaged
_LONG_PAUSE = 8  # intervals; a longer one upsets the level, and with it the rhythm
_LONGEST_STUCK = 300  # rows after which one value is the new normal
_MOST_EVIDENCE = 1e6


class Field(Struct):
    """All that is known of one field. Its departure is its value less its level."""

    level: Level
    by_row: Rhythm
    by_clock: Rhythm
    slots_a_day: int = 0  # of `by_clock`
    texture: Texture
    regions: tuple[Region, ...]
    yardsticks: Yardsticks
    pause: float = 0.0  # intervals since the last value
    rows: int = 0  # since the last value
    steady_rows: int = WINDOW  # since an unusual pause
    upset: float = 0.0  # the longest of the latest unusual pauses
    unsettled_rows: int = 0  # until the level has got over a long one
    recent_swing: float = 0.0
    off_rhythm: float = 0.0

    departure: float = 0.0
    residual: float = 0.0  # outside what the rhythm expects
    sizes: Floats  # by signal; NaN where there is no telling
    floors: Floats
    evidence: Floats

    stored = (
        "level", "by_row", "by_clock", "slots_a_day", "texture", "regions", "yardsticks", "pause", "rows",
        "steady_rows", "upset", "unsettled_rows", "recent_swing", "off_rhythm",
    )  # fmt: skip


def new_field(seed: int) -> Field:
    """A field that has seen no value."""
    return Field(
        level=new_level(),
        by_row=new_rhythm(),
        by_clock=new_rhythm(),
        texture=Texture(),
        regions=tuple(new_region(*shape, seed) for shape in _SHAPES),
        yardsticks=new_yardsticks(len(PEAK_MARGINS)),
        sizes=np.zeros(len(PEAK_MARGINS)),
        floors=np.zeros(len(PEAK_MARGINS)),
        evidence=np.zeros(COUNT),
    )


@compiled
def scale_of(field: Field) -> float:
    """The size of an ordinary departure, in the field's unit."""
    return float(field.yardsticks.bulk[SWING])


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
def _compare(field: Field, rhythm: Rhythm, slot: int, day: int, learn: bool) -> None:
    """Lower the residual to the distance from what this rhythm expects, and let the rhythm run on."""
    if move_to(rhythm, slot):
        outside = field.departure - min(max(field.departure, rhythm.low), rhythm.high)
        field.residual = field.residual if abs(field.residual) <= abs(outside) else outside
    if learn and not math.isnan(field.departure):
        record(rhythm, field.departure)
        search(rhythm, scale_of(field), day)
    else:
        repeat(rhythm)


@compiled
def _follow_rhythms(field: Field, clock: Clock, learn: bool) -> None:
    """Either rhythm may explain a value: a gap shifts the one by rows, and a change of clock the other."""
    field.residual = math.nan
    if clock.slots_a_day != field.slots_a_day:
        field.slots_a_day = clock.slots_a_day
        forget(field.by_clock)
    for by_clock in range(1 + (clock.slot != NO_TIME)):
        rhythm = field.by_clock if by_clock else field.by_row
        _compare(
            field, rhythm, clock.slot if by_clock else rhythm.slot + 1, by_clock * clock.slots_a_day, learn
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
def _watch_level(field: Field, dust: float) -> None:
    """A departure that is large for this field, or for the last few dozen rows."""
    swing, scale = abs(field.departure), scale_of(field)
    report(field, SWING, swing, dust)
    _report_sides(field, ABOVE, field.departure, max(4.5 * scale, 2.5 * field.texture.usual_noise) + dust)
    if scale > 0:
        _report_sides(field, RISE, field.departure / (field.recent_swing + scale / 10 + dust), 16.0)
    field.recent_swing += (min(swing, 20 * scale) - field.recent_swing) / min(field.level.count, _CALM_ROWS)


@compiled
def _watch_rhythm(field: Field, dust: float) -> None:
    """A departure that stays outside what earlier cycles held, by a good share of the rhythm's height."""
    if not (math.isnan(field.residual) or field.unsettled_rows):
        field.off_rhythm += (min(abs(field.residual), 2 * scale_of(field)) - field.off_rhythm) / 4
        height = max(usual_peak(field.yardsticks, SWING), 2 * field.texture.usual_noise)
        report(field, OFF_RHYTHM, field.off_rhythm, height / 6 + dust)


@compiled
def _watch_texture(field: Field, value: float, dust: float, learn: bool) -> None:
    """Changed noise, and a value that stops changing though it seldom has."""
    texture, scale = field.texture, scale_of(field)
    feel(texture, value, scale, field.steady_rows >= 2, learn)
    _report_sides(field, NOISIER, noise_change(texture, scale / 1000 + dust), 0.9)
    if texture.liveliness > 0.25 and texture.still_rows < _LONGEST_STUCK:
        report(field, STUCK, float(texture.still_rows), 50 / texture.liveliness)


@compiled
def _watch_shapes(field: Field, value: float, dust: float, learn: bool) -> None:
    """Each region's surprise. Its encoder's radius follows the usual surprise, so that more can show."""
    scale = scale_of(field)
    for place in range(len(field.regions)):
        region, signal = field.regions[place], FAST + place
        steady = field.steady_rows >= region.stride * (region.length + 2)
        steady = steady or 3 * field.upset < region.stride  # a pause well inside a tick is harmless
        ticked = sense(
            region, value, abs(field.texture.step), min(field.rows, region.stride), learn and steady
        )
        if steady and region.radius and region.met > 2 * region.length:
            report(field, signal, region.surprise, _LEAST_LACKING[place] * region.radius)
        if ticked and learn and scale > dust:
            least = scale / 4 if field.yardsticks.rows[signal] >= _MEASURED_ROWS else 3 * scale
            grain = min(2 * field.texture.least_step / region.stride, 8 * scale)  # counts move in whole steps
            rescale(region, max(5 * usual_peak(field.yardsticks, signal), least, grain), field.level.value)


@compiled
def observe(field: Field, clock: Clock, value: float, learn: bool) -> None:
    """Take a row's value, or NaN, and size the signals that need no other field."""
    for signal in range(len(field.sizes)):
        field.sizes[signal] = math.nan
    field.departure = value - (field.level.value if field.level.count else value)
    field.pause, field.rows = field.pause + abs(clock.elapsed), field.rows + 1
    _follow_rhythms(field, clock, learn)
    if not math.isnan(value):
        _note_pause(field)
        follow(field.level, value)
        dust = 1e-13 * abs(field.level.value)  # what rounding alone could cause
        _watch_level(field, dust)
        _watch_rhythm(field, dust)
        _watch_texture(field, value, dust, learn)
        _watch_shapes(field, value, dust, learn)
        field.rows = 0


@compiled
def _limit(field: Field, signal: int) -> float:
    peak, bulk = usual_peak(field.yardsticks, signal), field.yardsticks.bulk[signal]
    return float(max(PEAK_MARGINS[signal] * peak, BULK_MARGINS[signal] * bulk, field.floors[signal]))


@compiled
def weigh(field: Field, memory: float, weight: float, learn: bool) -> None:
    """Turn this row's sizes into evidence, times `weight`, and then let the yardsticks learn them."""
    for signal in range(len(field.sizes)):
        size, limit = field.sizes[signal], _limit(field, signal)
        if signal < COUNT:
            known = size > 0 and field.yardsticks.rows[signal] >= _MEASURED_ROWS
            field.evidence[signal] = weight * min(size / limit, _MOST_EVIDENCE) if known else 0.0
        if learn and not math.isnan(size):
            ordinary = max(2.5 * usual_peak(field.yardsticks, signal), 4 * field.yardsticks.bulk[signal])
            measure(field.yardsticks, signal, size, ordinary, memory)
