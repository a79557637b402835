"""A weighted mean of experts' forecasts, in which each counts as far as it would have helped of late.

This is ML-Poly on the absolute error, with forgetting: Gaillard, Stoltz and van Erven 2014,
"A second-order bound with excess losses". Its record is long, so an expert that has lately been far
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


class Aggregation(Struct):
    """By expert: the error that leaning its way would have saved, and the sum of the squares of the same."""

    regrets: Floats
    squares: Floats
    errors: Floats  # each one's own, of late

    stored = ("regrets", "squares", "errors")


def new_aggregation(experts: int) -> Aggregation:
    """An aggregation that follows the first expert."""
    return Aggregation(regrets=np.zeros(experts), squares=np.zeros(experts), errors=np.zeros(experts))


@compiled
def aggregate(aggregation: Aggregation, experts: Floats) -> float:
    """The aggregated forecast."""
    total = weighted = 0.0
    for expert in range(len(aggregation.regrets)):
        weight = max(aggregation.regrets[expert], 0.0) / (aggregation.squares[expert] + 1e-12)
        weight /= (aggregation.errors[expert] + 1e-9) ** 4
        total, weighted = total + weight, weighted + weight * experts[expert]
    return weighted / total if total > 0 else float(experts[0])


@compiled
def update_regrets(aggregation: Aggregation, experts: Floats, outcome: float) -> None:
    """Learn from what the experts forecast and what came. No record gets too bad to come back from."""
    mixed = aggregate(aggregation, experts)
    for expert in range(len(aggregation.regrets)):
        saved = clip(np.sign(outcome - mixed) * (experts[expert] - mixed), _LARGEST)
        error = min(abs(outcome - experts[expert]), _LARGEST)
        aggregation.errors[expert] += (error - aggregation.errors[expert]) / _LATE_ROWS
        if saved:
            aggregation.regrets[expert] += saved - aggregation.regrets[expert] / _ROWS
            aggregation.squares[expert] += saved * saved - aggregation.squares[expert] / _ROWS
            aggregation.regrets[expert] = max(
                aggregation.regrets[expert], -math.sqrt(aggregation.squares[expert])
            )
