"""When evidence is news: it starts a fault, or the fault under way has become another."""

import math

from neocort.core.jit.compiler import compiled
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
)
from neocort.streams.detection.evidence import Evidence
from neocort.streams.detection.fault import (
    ECHO_ROWS,
    GAP,
    HOLD,
    WORSE,
    Fault,
    onset_rows,
    size_of,
)
from neocort.streams.detection.recovery import follow, notice_return
from neocort.streams.statistics.scale import WILD

_WARY = 1.5  # Just after a fault, a new one on its side needs so much more evidence.
_WARY_ROWS = 75.0  # That fades over so many rows, or this time if it is less.
_WARY_TIME = 7.0 * HOUR
_FADINGS = 5.0  # After so many of either, even a huge fault hides no other.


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
    values, size = evidence.values, size_of(fault, errors)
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
    return shape if abs(values[shape]) >= 1 and fault.shape_rows > ECHO_ROWS <= fault.age else -1


@compiled
def judge(fault: Fault, errors: Errors, evidence: Evidence, interval: float) -> None:
    """Take the evidence of a row that has a value."""
    values, level = evidence.values, _strongest(evidence, OFFSET, NOISE)
    fault.is_news = fault.is_back = 0
    fault.calm_rows, fault.jump_rows = fault.calm_rows + 1, fault.jump_rows + 1
    fault.shape_rows, fault.far_rows = fault.shape_rows + 1, fault.far_rows + 1
    if fault.is_active:
        notice_return(fault, errors, evidence)
    far = max(abs(values[JUMP]), abs(values[level]))
    fault.far_rows = 0 if far >= 1 else fault.far_rows
    heard = SLOW_COURSE if fault.far_rows > ECHO_ROWS else PARTED  # The slow region's echo is twice as long.
    shape = _strongest(evidence, NOISE, COUNT if fault.far_rows > 2 * ECHO_ROWS else heard)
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
        fault.jump_rows = 0 if abs(values[JUMP]) >= HOLD else fault.jump_rows
        fault.shape_rows = 0 if abs(values[shape]) >= HOLD else fault.shape_rows
        follow(fault, errors, evidence, 0.0 if fault.is_back else fault.evidence, interval)


@compiled
def judge_blank(fault: Fault, evidence: float) -> None:
    """Take the evidence of a row that has no value."""
    fault.is_news, fault.is_back, fault.evidence = 0, 0, evidence
    if evidence >= 1:
        fault.is_news = not (fault.is_active and fault.reason == GAP)
        fault.is_active, fault.reason, fault.side, fault.age, fault.has_returned = 1, GAP, 0, 0, 1
        fault.calm_rows = 0
