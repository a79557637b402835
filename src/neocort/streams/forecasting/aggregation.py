"""A weighted mean of rival forecasts, in which each counts as far as it would have helped of late.

This is ML-Poly on the absolute error, with forgetting: Gaillard, Stoltz and van Erven 2014,
"A second-order bound with excess losses". Its record is long, so a rival that has lately been far
worse than the others is also marked down at once.
"""

import math

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct
from neocort.streams.statistics.trend import clip

_ROWS = 2000.0
_LATE_ROWS = 30.0
_LARGEST = 4.0  # units that one row can save or lose


class Blend(Struct):
    """By rival: the error that leaning its way would have saved, and the sum of the squares of the same."""

    regrets: Floats
    squares: Floats
    errors: Floats  # each one's own, of late

    stored = ("regrets", "squares", "errors")


def new_blend(rivals: int) -> Blend:
    """A blend that follows the first rival."""
    return Blend(regrets=np.zeros(rivals), squares=np.zeros(rivals), errors=np.zeros(rivals))


@compiled
def mix(blend: Blend, rivals: Floats) -> float:
    """The blended forecast."""
    total = weighted = 0.0
    for rival in range(len(blend.regrets)):
        weight = max(blend.regrets[rival], 0.0) / (blend.squares[rival] + 1e-12)
        weight /= (blend.errors[rival] + 1e-9) ** 4
        total, weighted = total + weight, weighted + weight * rivals[rival]
    return weighted / total if total > 0 else float(rivals[0])


@compiled
def judge(blend: Blend, rivals: Floats, outcome: float) -> None:
    """Learn from what the rivals forecast and what came. No record gets too bad to come back from."""
    mixed = mix(blend, rivals)
    for rival in range(len(blend.regrets)):
        saved = clip(np.sign(outcome - mixed) * (rivals[rival] - mixed), _LARGEST)
        blend.errors[rival] += (
            min(abs(outcome - rivals[rival]), _LARGEST) - blend.errors[rival]
        ) / _LATE_ROWS
        if saved:
            blend.regrets[rival] += saved - blend.regrets[rival] / _ROWS
            blend.squares[rival] += saved * saved - blend.squares[rival] / _ROWS
            blend.regrets[rival] = max(blend.regrets[rival], -math.sqrt(blend.squares[rival]))
