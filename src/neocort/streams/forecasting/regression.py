"""A robust ridge regression that learns online and slowly forgets."""

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct

_ROWS = 1000.0
_RIDGE = 30.0  # each weight is drawn to 0 as if by so many rows, times the share left unexplained
_FAR = 8.0  # a row with a feature beyond this counts as one at this distance


class Regression(Struct):
    """The weighted normal equations, and their solution so far."""

    gram: Floats
    moments: Floats
    counts: Floats  # by feature: the rows on which it was not 0
    weights: Floats
    error: float = 0.0  # the mean size of the residuals
    change: float = 0.0  # and of the outcomes

    stored = ("gram", "moments", "counts", "weights", "error", "change")


def new_regression(features: int) -> Regression:
    """A regression that answers 0."""
    moments, counts, weights = np.zeros((3, features))
    return Regression(gram=np.zeros((features, features)), moments=moments, counts=counts, weights=weights)


@compiled
def estimate(regression: Regression, features: Floats) -> float:
    """The weighted sum of the features."""
    total = 0.0
    for feature in range(len(regression.weights)):
        total += regression.weights[feature] * features[feature]
    return total


@compiled
def drop(regression: Regression, feature: int) -> None:
    """Forget a feature whose meaning has changed."""
    regression.moments[feature] = regression.counts[feature] = regression.weights[feature] = 0.0
    for other in range(len(regression.weights)):
        regression.gram[feature, other] = regression.gram[other, feature] = 0.0


@compiled
def _importance(regression: Regression, features: Floats, outcome: float) -> float:
    """Huber's weight for a row, lessened if its features lie far out."""
    error, reach = abs(outcome - estimate(regression, features)), _FAR
    rows = min(regression.counts[0] + 1, 200.0)
    regression.error += (min(error, 1 + 10 * regression.error) - regression.error) / rows
    regression.change += (min(abs(outcome), 1 + 10 * regression.change) - regression.change) / rows
    for feature in range(len(regression.weights)):
        reach = max(reach, abs(features[feature]))
    return (_FAR / reach) ** 2 / max(error, regression.error, 1e-3)


@compiled
def fit(regression: Regression, features: Floats, outcome: float) -> None:
    """Add a row to the equations, and make one Gauss-Seidel sweep toward their solution."""
    importance, kept = _importance(regression, features, outcome), 1 - 1 / _ROWS
    ridge = _RIDGE * (regression.error + 1e-3) / (regression.change + 1e-3)
    for feature in range(len(regression.weights)):
        row, share = regression.gram[feature], importance * features[feature]
        for other in range(len(row)):
            row[other] = kept * row[other] + share * features[other]
        regression.moments[feature] = kept * regression.moments[feature] + share * outcome
        regression.counts[feature] = kept * regression.counts[feature] + (share != 0)
    for feature in range(len(regression.weights)):
        row, regression.weights[feature] = regression.gram[feature], 0.0
        if regression.counts[feature] > 0.1:
            unexplained = regression.moments[feature] - estimate(regression, row)
            regression.weights[feature] = unexplained / (
                row[feature] * (1 + ridge / regression.counts[feature]) + 1e-9
            )
        elif row[feature]:  # long silent, and fading toward denormal floats
            drop(regression, feature)
