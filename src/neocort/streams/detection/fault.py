"""A field's fault: when one starts, when it is news again, and when it is over."""

import math

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, fresh, verify
from neocort.core.times import DAY, HOUR
from neocort.streams.detection.errors import (
    COUNT,
    JOB,
    JUMP,
    NOISE,
    OFFSET,
    PARTED,
    SLOW_COURSE,
    Errors,
    outside,
)
from neocort.streams.detection.evidence import Evidence, limit_of
from neocort.streams.statistics.scale import WILD
from neocort.streams.statistics.trend import ratio

GAP = COUNT
"""The reason of a fault whose values are missing. Every other reason is an error."""

LONG_AGO = 2**31

WORSE = 2.5
"""A fault that has grown so many times is news again."""

_HOLD = 0.55  # So much evidence keeps a fault going.
_CALM_ROWS = 5  # without it end a fault.
_FADING_CALM = 0.15  # of its duration: the rows more that one needs if it has not jumped back
_RELAPSES = 5  # A fault that has come back more often, or has alerted twice, needs all of its duration,
_MOST_CALM = 12.0 * HOUR  # up to this.
_WARY = 1.5  # Just after a fault, a new one on its side needs so much more evidence.
_WARY_ROWS = 75.0  # That fades over so many rows, or this time if it is less.
_WARY_TIME = 7.0 * HOUR
_FADINGS = 5.0  # After so many of either, even a huge fault hides no other.
_ECHO_ROWS = 150  # For so long the memory and the partner go on feeling a value that was far off.
_ONSET_ROWS = 10.0  # What comes so soon after an alert belongs to it.
_ONSET_TIME = 0.25 * HOUR
_GROWING_ROWS = 12.0  # A fault may take so long to reach the size that its alert stands for.
_GROWING_TIME = 3.0 * HOUR


class Fault(Struct):
    """Sizes are distances from the baseline, once that is moved to where the field was before the fault."""

    is_active: int = 0
    reason: Count = 0
    side: int = 0  # 1 above, -1 below, and 0 for a fault of shape
    held: float = 0.0  # the residual before the fault
    age: Count = 0  # rows since it was last news
    duration: Count = 0  # rows, earlier bouts included
    alerts: Count = 0  # in that time
    relapses: Count = 0  # returns in that time that did not last
    worst: Floats = fresh(np.zeros, 2)  # below and above: the size that was last news
    last_size: float = 0.0  # on its side
    peak: float = 0.0  # the most evidence
    jump_peak: float = 0.0  # the most evidence of a jump, which fades
    calm_rows: Count = LONG_AGO  # since it was last felt
    clear_rows: Count = 0  # since its evidence was last past the limit
    jump_rows: Count = LONG_AGO  # since a jump was part of a fault
    shape_rows: Count = LONG_AGO  # since a wrong shape was
    far_rows: Count = LONG_AGO  # since the value was far off
    has_returned: int = 0  # whether the value is suddenly back

    is_news: int = 0
    is_back: int = 0  # whether it is back, and the level of the last rows is not
    evidence: float = 0.0

    stored = (
        *(
            "is_active",
            "reason",
            "side",
            "held",
            "age",
            "duration",
            "alerts",
            "relapses",
            "worst",
            "last_size",
            "peak",
            "jump_peak",
        ),
        *("calm_rows", "clear_rows", "jump_rows", "shape_rows", "far_rows", "has_returned"),
    )

    def validate(self) -> None:
        verify(self.reason <= GAP and self.side in (-1, 0, 1), "fault")


@compiled
def onset_rows(interval: float) -> float:
    """What happens within so many rows of an alert belongs to it."""
    return min(_ONSET_ROWS, _ONSET_TIME / interval)


@compiled
def severity(fault: Fault, is_excused: bool) -> float:
    """1 at the limit, and about 1 more for each doubling; half that for a wrong shape, or if `is_excused`."""
    is_shape = not fault.side and fault.reason != GAP and fault.far_rows > 0
    return math.log2(1 + (math.sqrt(fault.evidence) if is_shape or is_excused else fault.evidence))


@compiled
def is_off(fault: Fault) -> bool:
    """Whether the value is, or has just been, clearly away from where it should be."""
    return bool(fault.is_active and fault.side and not fault.has_returned and fault.clear_rows < _ONSET_ROWS)


@compiled
def _strongest(evidence: Evidence, first: int, stop: int) -> int:
    best = first
    for error in range(first + 1, stop):
        best = error if abs(evidence.values[error]) > abs(evidence.values[best]) else best
    return best


@compiled
def _wary_rows(interval: float) -> float:
    return min(_WARY_ROWS, _WARY_TIME / interval)


@compiled
def _needed(rows: int, interval: float, more: float) -> float:
    """The evidence that a fault needs so many rows after another."""
    fading = _wary_rows(interval)
    return 1 + more * math.exp(-rows / fading) if rows < _FADINGS * fading else 1.0


@compiled
def _size(fault: Fault, errors: Errors) -> float:
    return (errors.residual - fault.held) / errors.spread


@compiled
def _displacement(fault: Fault, errors: Errors, evidence: Evidence) -> float:
    """The evidence that the value is away from where it was, which says less as that time recedes."""
    size = outside(errors, fault.held)
    near, far = limit_of(evidence, errors, JUMP, size), limit_of(evidence, errors, OFFSET, size)
    return ratio(size, max(near, far * min(fault.age / _ONSET_ROWS / 2, 1.0)))


@compiled
def _begin(fault: Fault, errors: Errors, evidence: Evidence, reason: int, interval: float) -> None:
    """Start a fault, or make news of the one under way. A relapse goes on from where the last one faded."""
    if not fault.is_active or fault.reason == GAP:
        fault.held, fault.peak = errors.offset if reason in (JUMP, JOB) else 0.0, 0.0
        if fault.has_returned or fault.calm_rows > _wary_rows(interval):
            fault.worst[0] = fault.worst[1] = fault.jump_peak = 0.0
            fault.duration = fault.alerts = fault.relapses = 0
    fault.side = (1 if evidence.values[reason] > 0 else -1) if reason <= JOB else 0
    fault.is_active = fault.is_news = 1
    fault.reason, fault.age, fault.has_returned = reason, 0, 0
    fault.alerts += 1


@compiled
def _fresh_news(fault: Fault, evidence: Evidence, level: int, shape: int, interval: float) -> int:
    """The error that starts a fault on this row, or -1. One on the side of the last needs more at first."""
    values = evidence.values
    wary = _WARY if fault.side * values[JUMP] >= 0 or not fault.has_returned else 0.0
    if abs(values[JUMP]) >= _needed(fault.jump_rows, interval, wary):
        return JUMP
    needed = _needed(fault.calm_rows, interval, max(_WARY, 0.0 if fault.has_returned else fault.peak))
    return level if abs(values[level]) >= needed else shape if abs(values[shape]) >= needed else -1


@compiled
def _further_news(
    fault: Fault, errors: Errors, evidence: Evidence, level: int, shape: int, interval: float
) -> int:
    """The error that is news during a fault, or -1.

    That is a jump far beyond its latest ones, a value much further off on either side, or a new wrong shape.
    """
    values, size = evidence.values, _size(fault, errors)
    if fault.age < onset_rows(interval):
        return JUMP if fault.age > 2 and abs(values[JUMP]) > WORSE * fault.peak else -1
    noisier = math.exp(errors.sizes[NOISE]) if errors.sizes[NOISE] > 0 else 1.0
    if abs(values[JUMP]) >= max(WORSE * fault.jump_peak, noisier):
        return JUMP
    reason = level if abs(values[level]) > abs(values[JUMP]) else JUMP
    is_away = abs(values[reason]) >= noisier and (values[reason] > 0) == (size > 0)
    worse = math.sqrt(WORSE) if fault.age * interval > DAY else WORSE  # After a day, less is worth telling.
    if is_away and abs(size) > worse * fault.worst[1 if size > 0 else 0]:
        return reason
    return shape if abs(values[shape]) >= 1 and fault.shape_rows > _ECHO_ROWS <= fault.age else -1


@compiled
def _notice_return(fault: Fault, errors: Errors, evidence: Evidence) -> None:
    """Notice a value that is suddenly back. Amid swings of its size, that means nothing.

    A jump toward where the value should be is no evidence, unless it goes far beyond.
    """
    size, worst = fault.side * _size(fault, errors), fault.worst[1 if fault.side > 0 else 0]
    is_restless = (fault.alerts > 1 or evidence.values[NOISE] > _HOLD) and fault.peak < 2 * WORSE
    is_restless = is_restless or fault.relapses > _RELAPSES
    is_sudden = size < worst / 2 < fault.last_size - size and not (fault.has_returned or is_restless)
    fault.has_returned = fault.has_returned or is_sudden
    if fault.side * evidence.values[JUMP] < 0 and (
        size > -worst / 2 or abs(_displacement(fault, errors, evidence)) < 1
    ):
        fault.is_back = fault.has_returned and abs(evidence.values[JUMP]) >= _HOLD
        evidence.values[JUMP] = 0.0


@compiled
def _has_come_free(errors: Errors, evidence: Evidence) -> bool:
    """Whether the value has jumped to the baseline, from either side, as that of a stuck sensor does."""
    is_right = abs(errors.residual) < abs(errors.offset) / 2 and abs(evidence.values[OFFSET]) < _HOLD
    return bool(is_right and abs(evidence.values[JUMP]) >= 1)


@compiled
def _note_worst(fault: Fault, errors: Errors, evidence: Evidence) -> None:
    """Note how far an alert's fault goes. On its own side that counts as no less than a jump's limit."""
    for place, side in enumerate((-1, 1)):
        least = 0.0 if fault.side == -side else limit_of(evidence, errors, JUMP, float(side))
        fault.worst[place] = max(fault.worst[place], side * _size(fault, errors), least)


@compiled
def _follow(fault: Fault, errors: Errors, evidence: Evidence, felt: float, interval: float) -> None:
    """Keep a fault going while it is felt. One that fades ends later than one that jumps back."""
    is_placed = fault.side and fault.reason != JOB and fault.age < _ECHO_ROWS
    fault.evidence = max(felt, fault.side * _displacement(fault, errors, evidence) if is_placed else 0.0)
    if fault.has_returned and not fault.is_back and fault.evidence >= _HOLD:
        fault.has_returned, fault.relapses = 0, fault.relapses + 1
    fault.clear_rows = 0 if fault.evidence >= 1 else fault.clear_rows + 1
    fault.peak, fault.age = max(fault.peak, felt), fault.age + 1
    fault.duration, fault.last_size = fault.duration + 1, fault.side * _size(fault, errors)
    if fault.age <= max(min(_GROWING_ROWS, _GROWING_TIME / interval), 1.0):
        _note_worst(fault, errors, evidence)
    is_flapping = fault.alerts > 1 or fault.relapses > _RELAPSES
    fading = min(fault.duration * (1.0 if is_flapping else _FADING_CALM), _ECHO_ROWS, _MOST_CALM / interval)
    if fault.evidence >= _HOLD:
        fault.calm_rows = 0
    elif fault.calm_rows >= _CALM_ROWS + (0 if fault.has_returned else fading):
        fault.is_active = 0


@compiled
def judge(fault: Fault, errors: Errors, evidence: Evidence, interval: float) -> None:
    """Take the evidence of a row that has a value."""
    values, level = evidence.values, _strongest(evidence, OFFSET, NOISE)
    fault.is_news = fault.is_back = 0
    fault.calm_rows, fault.jump_rows = fault.calm_rows + 1, fault.jump_rows + 1
    fault.shape_rows, fault.far_rows = fault.shape_rows + 1, fault.far_rows + 1
    if fault.is_active and fault.reason not in (JUMP, GAP) and _has_come_free(errors, evidence):
        fault.is_back, fault.has_returned, values[JUMP] = 1, 1, 0.0
    elif fault.is_active and fault.side:
        _notice_return(fault, errors, evidence)
    far = max(abs(values[JUMP]), abs(values[level]))
    fault.far_rows = 0 if far >= 1 else fault.far_rows
    heard = SLOW_COURSE if fault.far_rows > _ECHO_ROWS else PARTED  # The slow region's echo is twice as long.
    shape = _strongest(evidence, NOISE, COUNT if fault.far_rows > 2 * _ECHO_ROWS else heard)
    fault.evidence = max(far, abs(values[shape]))
    if fault.evidence >= 1:
        if fault.is_active and fault.reason != GAP:
            reason = _further_news(fault, errors, evidence, level, shape, interval)
        else:
            reason = _fresh_news(fault, evidence, level, shape, interval)
        if reason >= 0:
            _begin(fault, errors, evidence, reason, interval)
        elif fault.is_active and fault.reason != GAP and not fault.side and abs(values[level]) >= 1:
            fault.side = 1 if values[level] > 0 else -1  # The wrong shape has led to a wrong level.
    if fault.is_active:
        faded = min(fault.jump_peak, WILD) * max(1 - 1 / _wary_rows(interval), 0.0)
        fault.jump_peak = max(fault.jump_peak if fault.jump_rows == 1 else faded, abs(values[JUMP]))
        fault.jump_rows = 0 if abs(values[JUMP]) >= _HOLD else fault.jump_rows
        fault.shape_rows = 0 if abs(values[shape]) >= _HOLD else fault.shape_rows
        _follow(fault, errors, evidence, 0.0 if fault.is_back else fault.evidence, interval)


@compiled
def judge_blank(fault: Fault, evidence: float) -> None:
    """Take the evidence of a row that has no value."""
    fault.is_news, fault.is_back, fault.evidence = 0, 0, evidence
    if evidence >= 1:
        fault.is_news = not (fault.is_active and fault.reason == GAP)
        fault.is_active, fault.reason, fault.side, fault.age, fault.has_returned = 1, GAP, 0, 0, 1
        fault.calm_rows = 0
