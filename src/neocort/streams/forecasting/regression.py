"""A robust ridge regression that learns online and slowly forgets."""

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct

_ROWS = 1000.0
_RIDGE = 30.0  # each weight is drawn to 0 as if by so many rows, times the share left unexplained
_FAR = 8.0  # a row with a clue beyond this counts as one at this distance


class Regression(Struct):
    """The weighted normal equations, and their solution so far."""

    gram: Floats
    moments: Floats
    counts: Floats  # by clue: the rows on which it was not 0
    weights: Floats
    error: float = 0.0  # the mean size of the residuals
    change: float = 0.0  # and of the outcomes

    stored = ("gram", "moments", "counts", "weights", "error", "change")


def new_regression(clues: int) -> Regression:
    """A regression that answers 0."""
    moments, counts, weights = np.zeros((3, clues))
    return Regression(gram=np.zeros((clues, clues)), moments=moments, counts=counts, weights=weights)


@compiled
def estimate(regression: Regression, clues: Floats) -> float:
    """The weighted sum of the clues."""
    total = 0.0
    for clue in range(len(regression.weights)):
        total += regression.weights[clue] * clues[clue]
    return total


@compiled
def drop(regression: Regression, clue: int) -> None:
    """Forget a clue whose meaning has changed."""
    regression.moments[clue] = regression.counts[clue] = regression.weights[clue] = 0.0
    for other in range(len(regression.weights)):
        regression.gram[clue, other] = regression.gram[other, clue] = 0.0


@compiled
def _importance(regression: Regression, clues: Floats, outcome: float) -> float:
    """Huber's weight for a row, lessened if its clues lie far out."""
    error, reach = abs(outcome - estimate(regression, clues)), _FAR
    rows = min(regression.counts[0] + 1, 200.0)
    regression.error += (min(error, 1 + 10 * regression.error) - regression.error) / rows
    regression.change += (min(abs(outcome), 1 + 10 * regression.change) - regression.change) / rows
    for clue in range(len(regression.weights)):
        reach = max(reach, abs(clues[clue]))
    return (_FAR / reach) ** 2 / max(error, regression.error, 1e-3)


@compiled
def fit(regression: Regression, clues: Floats, outcome: float) -> None:
    """Add a row to the equations, and make one Gauss-Seidel sweep toward their solution."""
    importance, kept = _importance(regression, clues, outcome), 1 - 1 / _ROWS
    ridge = _RIDGE * (regression.error + 1e-3) / (regression.change + 1e-3)
    for clue in range(len(regression.weights)):
        row, share = regression.gram[clue], importance * clues[clue]
        for other in range(len(row)):
            row[other] = kept * row[other] + share * clues[other]
        regression.moments[clue] = kept * regression.moments[clue] + share * outcome
        regression.counts[clue] = kept * regression.counts[clue] + (share != 0)
    for clue in range(len(regression.weights)):
        row, regression.weights[clue] = regression.gram[clue], 0.0
        if regression.counts[clue] > 0.1:
            unexplained = regression.moments[clue] - estimate(regression, row)
            regression.weights[clue] = unexplained / (
                row[clue] * (1 + ridge / regression.counts[clue]) + 1e-9
            )
        elif row[clue]:  # long silent, and fading toward denormal floats
            drop(regression, clue)
