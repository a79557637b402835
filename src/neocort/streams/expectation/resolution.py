"""A field's resolution: the changes that are too small to mean anything, however well it is predicted."""

import math

from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, fresh
from neocort.streams.statistics.scale import WILD, Scale, update_scale, week_rows

_ROUNDING = 1e-13  # of a value
_FINEST = 0.03  # of the field's swing
_COMMON_STEPS = 20.0  # So many of late make the least step an ordinary one.


class Resolution(Struct):
    """Sizes are in the field's unit."""

    last: float = math.nan
    least_step: float = math.inf  # but for 0
    steps: float = 0.0  # that were not 0, fading over four weeks or more
    swing: Scale = fresh(Scale)  # of the value from its long level
    finest: float = 0.0
    grain: float = 0.0  # the least step, as far as steps are common. Counts move by no less.

    stored = ("last", "least_step", "steps", "swing", "finest", "grain")


@compiled
def finest_change(resolution: Resolution, change: float) -> float:
    """The least change that means anything. For a field that has never moved, it is a share of this one."""
    return resolution.finest if resolution.swing.count else max(resolution.finest, _FINEST * abs(change))


@compiled
def resolved(resolution: Resolution, error: float) -> float:
    """The error, or 0 for one as slight as what is left of a running mean long after a change."""
    return 0.0 if abs(error) < resolution.finest / (WILD * WILD) else error


@compiled
def update_resolution(resolution: Resolution, value: float, level: float, interval: float) -> None:
    """Learn from a value, and the long `level` of those before it."""
    step, resolution.last = abs(value - resolution.last), value
    resolution.steps *= 1 - 1 / (4 * week_rows(interval))
    if step > _ROUNDING * abs(value):
        resolution.least_step, resolution.steps = min(resolution.least_step, step), resolution.steps + 1
    if resolution.least_step < math.inf:
        resolution.grain = resolution.least_step * min(resolution.steps / _COMMON_STEPS, 1.0) ** 4
    update_scale(resolution.swing, abs(value - level), week_rows(interval))
    resolution.finest = _ROUNDING * abs(level) + _FINEST * resolution.swing.mean
