"""One field of the default detector: its expectation, its errors and its fault."""

import math

from neocort.core.jit.arrays import fill
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, fresh
from neocort.core.times import DAY
from neocort.streams.detection.errors import (
    COUNT,
    JOB,
    JUMP,
    PARTED,
    Errors,
    forget_fault,
    forget_jump,
    measure,
    measure_memory,
)
from neocort.streams.detection.evidence import Evidence, learn_errors, weigh
from neocort.streams.detection.fault import GAP, WORSE, Fault, is_off
from neocort.streams.detection.gaps import Gaps
from neocort.streams.detection.judgement import judge, judge_blank
from neocort.streams.expectation.band import ABOVE, BELOW, Band, reach, update_band
from neocort.streams.expectation.memory import span_of
from neocort.streams.expectation.model import (
    MEMORY,
    PREDICTORS,
    Expectation,
    blend,
    observe,
    restart,
    unpredicted,
    upset,
)
from neocort.streams.expectation.resolution import resolved
from neocort.streams.expectation.spread import JOB_SHARE
from neocort.streams.statistics.scale import WILD, update_scale, week_rows
from neocort.streams.statistics.trend import ratio

WARM_UP_ROWS = 300
"""A field is watched after this many values, or after a third as many if they cover two days."""

_PREDICTORS = len(PREDICTORS)
_FIRST_ROWS = 20  # From then on, a gross spike alerts.
_UPSETTING = 20.0  # The memory does not learn from a value that is off by so much evidence.
_JOB_REACH = 2 * JOB_SHARE  # of its height
_RECORD = 0.03  # of the range so far, beyond it
_GROSS = 3.0  # the same during warm-up
_UNNOTICED = 1e-4  # of itself: how far a field that has been exactly constant may move


class Field(Struct):
    """A counter's field holds its rate."""

    direction: int
    min_change: float
    model: Expectation = fresh(Expectation)
    band: Band = fresh(Band)
    errors: Errors = fresh(Errors)
    evidence: Evidence = fresh(Evidence)
    gaps: Gaps = fresh(Gaps)
    fault: Fault = fresh(Fault)
    is_told: int = 0  # whether the fault has been one that the controls let through
    is_ready: int = 0
    low: float = math.inf  # of all values
    high: float = -math.inf
    constant: float = math.nan  # the only value that the field has had, until it clearly leaves it
    partner_age: Count = 0

    value: float = math.nan
    gap: float = 0.0  # the evidence that a missing value gives
    raw: float = 0.0
    expected: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    strongest: float = 0.0  # evidence
    is_news: int = 0
    is_excused: int = 0  # whether the value is like earlier ones, on a weekday that has not been seen

    stored = (
        *("model", "band", "errors", "evidence", "gaps", "fault"),
        *("is_told", "is_ready", "low", "high", "constant", "partner_age"),
    )


@compiled
def sense(field: Field, value: float, learn: bool) -> None:
    """Take the row's value, or NaN, and size the errors that need no other field."""
    field.value = value
    if not math.isnan(value):
        field.raw = unpredicted(field.model, value)
        if field.model.count:
            measure(field.errors, field.model, value, learn)


@compiled
def _tolerance(field: Field) -> float:
    return 0.0 if math.isnan(field.constant) else _UNNOTICED * abs(field.constant)


@compiled
def _set_band(field: Field, is_held: bool) -> None:
    """While the value is off, what is expected stays where it was before.

    Where a job may start or end, the band covers the field both with it and without.
    """
    model, fault = field.model, field.fault
    if is_held or not model.level.count:
        field.expected = model.baseline + fault.held * fault.is_active
    else:
        field.expected = model.local if model.is_edge else blend(model, _PREDICTORS)
    low, high, spread = field.expected, field.expected, model.spread.of_jump
    if model.is_edge:
        low, high, spread = min(low, model.schedule.low), max(high, model.schedule.high), model.spread.of_hour
        low -= _JOB_REACH * max(model.anchor.value - low, 0.0)
        high += _JOB_REACH * max(high - model.anchor.value, 0.0)
    least = _tolerance(field) + model.resolution.finest / WILD
    field.lower = low - spread * reach(field.band, BELOW) - least
    field.upper = high + spread * reach(field.band, ABOVE) + least


@compiled
def _has_followed(field: Field) -> bool:
    """Whether the prediction has followed the value away from the baseline, and so would show no fault."""
    away = abs(field.value - field.model.baseline - field.fault.held)
    return field.lower <= field.value <= field.upper or abs(field.value - field.expected) < away / 2


@compiled
def _weigh_record(field: Field, weight: float) -> None:
    """However high the errors usually peak, a wild one is evidence if the value passes all before it.

    Until their peaks are known nothing else is, and the value must pass by far more.
    """
    errors, values, width = field.errors, field.evidence.values, field.high - field.low
    beyond = field.value - min(max(field.value, field.low), field.high)
    if not field.is_ready:
        fill(values, 0.0)
        if field.model.learned > _FIRST_ROWS and (width or not math.isnan(field.constant)):
            gross = weight * ratio(beyond, _GROSS * (width or abs(beyond) / WILD))
            values[JUMP] = gross if abs(gross) >= 1 else 0.0
    elif beyond and math.copysign(1.0, beyond) * values[JUMP] > 0:
        wild = ratio(abs(errors.sizes[JUMP]), WILD * field.model.usual)
        record = min(wild, ratio(abs(beyond) - errors.grain, _RECORD * width))
        record *= weight * max(field.evidence.pace, 1.0)
        values[JUMP] = math.copysign(max(abs(values[JUMP]), record), beyond)


@compiled
def _matters(field: Field, side: int) -> bool:
    """Whether the controls let a fault on this side through, at its present size."""
    errors, fault = field.errors, field.fault
    change = abs(errors.residual - (fault.held if fault.is_active else errors.offset))
    change = max(change, 2 * abs(errors.sizes[JOB]))
    least = max(field.min_change, _tolerance(field))
    return (change >= least or not least) and field.direction in (0, side)


@compiled
def _tell(field: Field) -> None:
    """Decide whether the fault is news for the user, and what evidence the row shows."""
    fault, side = field.fault, field.fault.side
    field.is_news, field.strongest = 0, fault.evidence
    if not math.isnan(field.value):
        for error in range(PARTED, COUNT):
            echo = field.evidence.values[error]
            field.strongest = max(field.strongest, echo if fault.is_active else echo / (1 + echo))
        side = side if fault.is_active else 1 if field.value > field.expected else -1
    matters = math.isnan(field.value) or _matters(field, side)
    if not fault.is_active or (fault.is_news and fault.reason != GAP and field.direction not in (0, side)):
        field.is_told = 0
    elif matters and (fault.is_news or not field.is_told) and fault.evidence >= 1:
        field.is_told = field.is_news = 1
    field.strongest *= matters or field.is_told


@compiled
def assess(field: Field, weight: float, interval: float, learn: bool) -> None:
    """Judge the errors of a row that has a value, and let the calibration learn them."""
    weigh(field.evidence, field.errors, weight, interval)
    _weigh_record(field, weight)
    judge(field.fault, field.errors, field.evidence, interval)
    if learn:
        learn_errors(field.evidence, field.errors, interval, field.fault.is_active != 0)


@compiled
def _move_on(field: Field, interval: float, learn: bool) -> None:
    model, errors, value = field.model, field.errors, field.value
    if learn and not is_off(field.fault) and not math.isnan(field.expected):
        if not model.is_edge:
            update_band(field.band, resolved(model.resolution, value - field.expected) / model.spread.of_jump)
        update_scale(errors.swing, abs(errors.residual) / errors.spread, week_rows(interval))
    if learn:
        field.low, field.high = min(field.low, value), max(field.high, value)
    if not field.is_ready:
        days = model.learned * interval / DAY
        field.is_ready = model.learned > WARM_UP_ROWS or (3 * model.learned > WARM_UP_ROWS and days >= 2)
    if abs(value - field.constant) > _tolerance(field):
        field.constant = math.nan
    if field.low == field.high and 3 * errors.still_rows >= WARM_UP_ROWS - _FIRST_ROWS:
        field.constant = value


@compiled
def conclude(field: Field, weight: float, sensitivity: float, interval: float, learn: bool) -> None:
    """Give the row its band and its verdict, and learn from it."""
    model, fault, is_first = field.model, field.fault, not field.model.count
    fault.held = 0.0 if model.is_rebased else fault.held
    if fault.far_rows < span_of(model.regions[0]):
        model.predictions[MEMORY] = math.nan  # A fault in its window misleads it.
    _set_band(field, is_off(fault))
    is_first_weekday = model.schedule.is_timed and not model.schedule.profile.references.weekly_count
    field.is_excused = is_first_weekday and field.low <= field.value <= field.high
    observe(model, field.value, interval, learn)
    if math.isnan(field.value) or is_first:
        judge_blank(fault, sensitivity * field.gap * field.is_ready)
    else:
        measure_memory(field.errors, model)
        assess(field, weight * sensitivity, interval, learn)
        if fault.is_news and fault.side and _has_followed(field):
            _set_band(field, True)
        if abs(field.evidence.values[JUMP]) >= WORSE:
            forget_jump(field.errors)
        if fault.is_back:
            forget_fault(field.errors)
            restart(model)
        if not fault.far_rows and fault.evidence >= _UPSETTING:
            upset(model)
    model.schedule.is_faulty = is_off(fault) and fault.reason == JUMP
    _tell(field)
    if not math.isnan(field.value):
        _move_on(field, interval, learn)
