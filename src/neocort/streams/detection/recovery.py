"""When a fault is over: at once if the value jumps back, and after a calm stretch if it fades."""

from neocort.core.jit.compiler import compiled
from neocort.core.times import HOUR
from neocort.streams.detection.errors import JOB, JUMP, NOISE, OFFSET, Errors, outside
from neocort.streams.detection.evidence import Evidence, limit_of
from neocort.streams.detection.fault import ECHO_ROWS, GAP, HOLD, ONSET_ROWS, WORSE, Fault, size_of
from neocort.streams.statistics.trend import ratio

_CALM_ROWS = 5  # with too little evidence end a fault.
_FADING_CALM = 0.15  # of its duration: the rows more that one needs if it has not jumped back
_RELAPSES = 5  # A fault that has come back more often, or has alerted twice, needs all of its duration,
_MOST_CALM = 12.0 * HOUR  # up to this.
_GROWING_ROWS = 12.0  # A fault may take so long to reach the size that its alert stands for.
_GROWING_TIME = 3.0 * HOUR


@compiled
def _displacement(fault: Fault, errors: Errors, evidence: Evidence) -> float:
    """The evidence that the value is away from where it was, which says less as that time recedes."""
    size = outside(errors, fault.held)
    near, far = limit_of(evidence, errors, JUMP, size), limit_of(evidence, errors, OFFSET, size)
    return ratio(size, max(near, far * min(fault.age / ONSET_ROWS / 2, 1.0)))


@compiled
def _notice_side(fault: Fault, errors: Errors, evidence: Evidence) -> None:
    """Notice a value that is suddenly back. Amid swings of its size, that means nothing.

    A jump toward where the value should be is no evidence, unless it goes far beyond.
    """
    size, worst = fault.side * size_of(fault, errors), fault.worst[1 if fault.side > 0 else 0]
    is_restless = (fault.alerts > 1 or evidence.values[NOISE] > HOLD) and fault.peak < 2 * WORSE
    is_restless = is_restless or fault.relapses > _RELAPSES
    is_sudden = size < worst / 2 < fault.last_size - size and not (fault.has_returned or is_restless)
    fault.has_returned = fault.has_returned or is_sudden
    if fault.side * evidence.values[JUMP] < 0 and (
        size > -worst / 2 or abs(_displacement(fault, errors, evidence)) < 1
    ):
        fault.is_back = fault.has_returned and abs(evidence.values[JUMP]) >= HOLD
        evidence.values[JUMP] = 0.0


@compiled
def _has_come_free(errors: Errors, evidence: Evidence) -> bool:
    """Whether the value has jumped to the baseline, from either side, as that of a stuck sensor does."""
    is_right = abs(errors.residual) < abs(errors.offset) / 2 and abs(evidence.values[OFFSET]) < HOLD
    return bool(is_right and abs(evidence.values[JUMP]) >= 1)


@compiled
def notice_return(fault: Fault, errors: Errors, evidence: Evidence) -> None:
    """Notice the end of a fault under way, and take the jump back out of the evidence."""
    if fault.reason not in (JUMP, GAP) and _has_come_free(errors, evidence):
        fault.is_back, fault.has_returned, evidence.values[JUMP] = 1, 1, 0.0
    elif fault.side:
        _notice_side(fault, errors, evidence)


@compiled
def _note_worst(fault: Fault, errors: Errors, evidence: Evidence) -> None:
    """Note how far an alert's fault goes. On its own side that counts as no less than a jump's limit."""
    for place, side in enumerate((-1, 1)):
        least = 0.0 if fault.side == -side else limit_of(evidence, errors, JUMP, float(side))
        fault.worst[place] = max(fault.worst[place], side * size_of(fault, errors), least)


@compiled
def follow(fault: Fault, errors: Errors, evidence: Evidence, felt: float, interval: float) -> None:
    """Keep a fault going while it is felt. One that fades ends later than one that jumps back."""
    is_placed = fault.side and fault.reason != JOB and fault.age < ECHO_ROWS
    fault.evidence = max(felt, fault.side * _displacement(fault, errors, evidence) if is_placed else 0.0)
    if fault.has_returned and not fault.is_back and fault.evidence >= HOLD:
        fault.has_returned, fault.relapses = 0, fault.relapses + 1
    fault.clear_rows = 0 if fault.evidence >= 1 else fault.clear_rows + 1
    fault.peak, fault.age = max(fault.peak, felt), fault.age + 1
    fault.duration, fault.last_size = fault.duration + 1, fault.side * size_of(fault, errors)
    if fault.age <= max(min(_GROWING_ROWS, _GROWING_TIME / interval), 1.0):
        _note_worst(fault, errors, evidence)
    is_flapping = fault.alerts > 1 or fault.relapses > _RELAPSES
    fading = min(fault.duration * (1.0 if is_flapping else _FADING_CALM), ECHO_ROWS, _MOST_CALM / interval)
    if fault.evidence >= HOLD:
        fault.calm_rows = 0
    elif fault.calm_rows >= _CALM_ROWS + (0 if fault.has_returned else fading):
        fault.is_active = 0
