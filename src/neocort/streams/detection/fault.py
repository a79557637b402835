"""A field's fault: when one starts, when it is news again, and when it is over."""

import math

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, fresh, verify
from neocort.core.times import DAY, HOUR
from neocort.streams.detection.errors import COUNT, JOB, JUMP, NOISE, OFFSET, PARTED, SLOW_COURSE, Errors, outside
from neocort.streams.detection.evidence import Evidence, limit_of
from neocort.streams.statistics.trend import ratio

GAP = COUNT
"""The reason of a fault whose values are missing. Every other reason is an error."""

LONG_AGO = 2**31

WORSE = 2.5
"""A fault that has grown so many times is news again."""

_HOLD = 0.45  # So much evidence keeps a fault going.
_XOPP = 0.0
_XPREV = 0.0
_XANY = 0.0
_CALM_ROWS = 5  # without it end a fault.
_FADING_CALM = 0.125  # of its age: the rows more that one needs if it has not jumped back,
_MOST_CALM = 50  # up to so many
_WARY = 1.5  # Just after a fault, a new one on its side needs so much more evidence.
_WARY_ROWS = 76.0
_WARY_TIME = 8.96 * HOUR
_FADINGS = 5.0  # After so many of either, even a huge fault hides no other.
_ECHO_ROWS = 150  # For so long the memory and the partner go on feeling a value that was far off.
_ONSET_ROWS = 10.0
_ONSET_TIME = 0.25 * HOUR


class Fault(Struct):
    """Sizes are distances from the baseline, once that is moved to where the field was before the fault."""

    is_active: int = 0
    reason: Count = 0
    side: int = 0  # 1 above, -1 below, and 0 for a fault of shape
    held: float = 0.0  # the residual before the fault
    age: Count = 0  # rows since it was last news
    worst: Floats = fresh(np.zeros, 2)  # below and above: the size that was last news
    peak: float = 0.0  # the most evidence
    jump_peak: float = 0.0  # the most of a jump, since there last was none for a few rows
    calm_rows: Count = LONG_AGO  # since it was last felt
    clear_rows: Count = 0  # since its evidence was last past the limit
    jump_rows: Count = LONG_AGO  # since a jump was part of a fault
    shape_rows: Count = LONG_AGO  # since a wrong shape was
    far_rows: Count = LONG_AGO  # since the value was far off
    has_returned: int = 0  # whether the value has jumped back

    is_news: int = 0
    is_back: int = 0  # whether it jumped back on this row
    evidence: float = 0.0

    stored = (
        *("is_active", "reason", "side", "held", "age", "worst", "peak", "jump_peak"),
        *("calm_rows", "clear_rows", "jump_rows", "shape_rows", "far_rows", "has_returned"),
    )

    def validate(self) -> None:
        verify(self.reason <= GAP and self.side in (-1, 0, 1), "fault")


@compiled
def onset_rows(interval: float) -> float:
    """What happens within so many rows of an alert belongs to it."""
    return min(_ONSET_ROWS, _ONSET_TIME / interval)


@compiled
def severity(fault: Fault) -> float:
    """1 at the limit, and about 1 more for each doubling. A wrong shape of ordinary values adds half that."""
    is_shape = not fault.side and fault.reason != GAP and fault.far_rows > 0
    return math.log2(1 + (math.sqrt(fault.evidence) if is_shape else fault.evidence))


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
def _needed(rows: int, interval: float, more: float) -> float:
    """The evidence that a fault needs so many rows after another."""
    fading = min(_WARY_ROWS, _WARY_TIME / interval)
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
def _begin(fault: Fault, errors: Errors, evidence: Evidence, reason: int) -> None:
    """Start a fault, or make news of the one under way."""
    if not fault.is_active or fault.reason == GAP:
        held = errors.offset if reason < OFFSET else min(max(errors.offset, errors.below), errors.above)
        fault.held, fault.peak = errors.offset if reason >= JOB else held, 0.0
        fault.worst[0] = fault.worst[1] = 0.0
    fault.side = (1 if evidence.values[reason] > 0 else -1) if reason <= JOB else 0
    fault.is_active = fault.is_news = 1
    fault.reason, fault.age, fault.has_returned = reason, 0, 0


@compiled
def _news(fault: Fault, errors: Errors, evidence: Evidence, level: int, shape: int, interval: float) -> int:
    """The error that is news on this row, or -1.

    A jump is news unless it continues a run of jumps that it does not far exceed. The other errors start a
    fault, and during one they are news if the value has gone much further, or a new wrong shape has come.
    """
    values, size = evidence.values, _size(fault, errors)
    if fault.is_active and fault.reason != GAP and fault.age < onset_rows(interval):
        return JUMP if fault.age > 2 and abs(values[JUMP]) > WORSE * fault.peak else -1
    noisier = math.exp(errors.sizes[NOISE]) if fault.is_active and errors.sizes[NOISE] > 0 else 1.0
    wary = _WARY if fault.side * values[JUMP] >= 0 else _XOPP
    wary = max(wary, _XPREV * fault.jump_peak * (fault.is_active or _XANY > 0))
    is_fresh = fault.jump_rows > _CALM_ROWS or not fault.is_active
    needed = noisier * _needed(fault.jump_rows, interval, wary) if is_fresh else WORSE * fault.jump_peak
    if abs(values[JUMP]) >= max(needed, 1.0):
        return JUMP
    if not fault.is_active or fault.reason == GAP:
        needed = _needed(fault.calm_rows, interval, max(_WARY, 0.0 if fault.has_returned else fault.peak))
        return level if abs(values[level]) >= needed else shape if abs(values[shape]) >= needed else -1
    reason = level if abs(values[level]) > abs(values[JUMP]) else JUMP
    is_away = abs(values[reason]) >= 1 and (values[reason] > 0) == (size > 0)
    worse = math.sqrt(WORSE) if fault.age * interval > DAY else WORSE  # After a day, less is worth telling.
    if is_away and abs(size) > worse * fault.worst[1 if size > 0 else 0]:
        return reason
    return shape if abs(values[shape]) >= 1 and fault.shape_rows > _ECHO_ROWS <= fault.age else -1


@compiled
def _discount_return(fault: Fault, errors: Errors, evidence: Evidence) -> None:
    """A jump toward where the value should be is no evidence, unless it goes far beyond."""
    size, worst = fault.side * _size(fault, errors), fault.worst[1 if fault.side > 0 else 0]
    if fault.side * evidence.values[JUMP] < 0 and (
        size > -worst / 2 or abs(_displacement(fault, errors, evidence)) < 1
    ):
        fault.is_back = not fault.has_returned and size < worst / 2 and abs(evidence.values[JUMP]) >= _HOLD
        evidence.values[JUMP] = 0.0


@compiled
def _note_worst(fault: Fault, errors: Errors, evidence: Evidence) -> None:
    """Note how far an alert's fault goes. On its own side that counts as no less than a jump's limit."""
    for place, side in enumerate((-1, 1)):
        least = 0.0 if fault.side == -side else limit_of(evidence, errors, JUMP, float(side))
        least = least if fault.side else least / 2
        fault.worst[place] = max(fault.worst[place], side * _size(fault, errors), least)


@compiled
def _follow(fault: Fault, errors: Errors, evidence: Evidence, felt: float, interval: float) -> None:
    """Keep a fault going while it is felt. One that fades ends later than one that jumps back."""
    is_placed = fault.side and fault.reason != JOB and fault.age < _ECHO_ROWS
    fault.evidence = max(felt, fault.side * _displacement(fault, errors, evidence) if is_placed else 0.0)
    fault.has_returned = fault.is_back or (fault.has_returned and fault.evidence < _HOLD)
    fault.clear_rows = 0 if fault.evidence >= 1 else fault.clear_rows + 1
    fault.peak, fault.age = max(fault.peak, felt), fault.age + 1
    if fault.age <= max(onset_rows(interval), 1.0):
        _note_worst(fault, errors, evidence)
    fading = min(fault.age * _FADING_CALM, _MOST_CALM)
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
    if fault.is_active and fault.side:
        _discount_return(fault, errors, evidence)
    far = max(abs(values[JUMP]), abs(values[level]))
    fault.far_rows = 0 if far >= 1 else fault.far_rows
    heard = SLOW_COURSE if fault.far_rows > _ECHO_ROWS else PARTED  # The slow region's echo is twice as long.
    shape = _strongest(evidence, NOISE, COUNT if fault.far_rows > 2 * _ECHO_ROWS else heard)
    fault.evidence = max(far, abs(values[shape]))
    reason = _news(fault, errors, evidence, level, shape, interval) if fault.evidence >= 1 else -1
    if reason >= 0:
        _begin(fault, errors, evidence, reason)
    if fault.is_active:
        if abs(values[JUMP]) >= _HOLD:
            fault.jump_peak = max(fault.jump_peak * (fault.jump_rows <= _CALM_ROWS), abs(values[JUMP]), _HOLD)
            fault.jump_rows = 0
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
