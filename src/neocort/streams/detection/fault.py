"""A field's fault: what is kept of it from row to row, and how grave it is."""

import math

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, fresh, verify
from neocort.core.times import HOUR
from neocort.streams.detection.errors import (
    COUNT,
    Errors,
)

GAP = COUNT
"""The reason of a fault whose values are missing. Every other reason is an error."""

LONG_AGO = 2**31

WORSE = 2.5
"""A fault that has grown so many times is news again."""

HOLD = 0.55
"""So much evidence keeps a fault going."""

ECHO_ROWS = 150
"""For so long the memory and the partner go on feeling a value that was far off."""

ONSET_ROWS = 10.0
"""What comes so soon after an alert belongs to it."""

_ONSET_TIME = 0.25 * HOUR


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
        *("is_active", "reason", "side", "held", "age", "duration", "alerts", "relapses"),
        *("worst", "last_size", "peak", "jump_peak"),
        *("calm_rows", "clear_rows", "jump_rows", "shape_rows", "far_rows", "has_returned"),
    )

    def validate(self) -> None:
        verify(self.reason <= GAP and self.side in (-1, 0, 1), "fault")


@compiled
def onset_rows(interval: float) -> float:
    """What happens within so many rows of an alert belongs to it."""
    return min(ONSET_ROWS, _ONSET_TIME / interval)


@compiled
def size_of(fault: Fault, errors: Errors) -> float:
    """How far the value is above where the field was before the fault."""
    return (errors.residual - fault.held) / errors.spread


@compiled
def severity(fault: Fault, is_excused: bool) -> float:
    """1 at the limit, and about 1 more for each doubling; half that for a wrong shape, or if `is_excused`."""
    is_shape = not fault.side and fault.reason != GAP and fault.far_rows > 0
    return math.log2(1 + (math.sqrt(fault.evidence) if is_shape or is_excused else fault.evidence))


@compiled
def is_off(fault: Fault) -> bool:
    """Whether the value is, or has just been, clearly away from where it should be."""
    return bool(fault.is_active and fault.side and not fault.has_returned and fault.clear_rows < ONSET_ROWS)
