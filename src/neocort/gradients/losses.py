"""The error at the output units, for compiled code."""

import math

from neocort.core.arrays import Floats
from neocort.core.jit.compiler import compiled
from neocort.gradients.activations import LOGISTIC, SOFTMAX, pull_back

LOSSES = ("matching", "squared")
MATCHING, SQUARED = range(2)

_MIN_PROBABILITY = 1e-30


@compiled
def _relative_entropy(target: float, probability: float) -> float:
    return target * math.log(target / max(probability, _MIN_PROBABILITY)) if target > 0 else 0.0


@compiled(entry=True)
def evaluate_loss(
    loss: int, kind: int, outputs: Floats, targets: Floats, mask: Floats, deltas: Floats
) -> float:
    """The loss summed over (rows, units), each weighted by `mask`. Its derivatives go in `deltas`.

    Those are by the units' summed inputs. The matching loss of logistic and softmax units is the
    cross-entropy less the targets' own entropy, so a perfect answer costs 0. Any other loss is half
    the squared error.
    """
    entropic, total = loss == MATCHING and (kind == LOGISTIC) | (kind == SOFTMAX), 0.0
    for row in range(len(outputs)):
        mass = 0.0
        for unit in range(outputs.shape[1]):
            output, target, weight = outputs[row, unit], targets[row, unit], mask[row, unit]
            deltas[row, unit] = weight * (output - target)
            if not entropic:
                total += 0.5 * weight * (output - target) * (output - target)
            elif weight > 0:
                mass += weight * target
                total += weight * _relative_entropy(target, output)
                if kind == LOGISTIC:
                    total += weight * _relative_entropy(1.0 - target, 1.0 - output)
        if entropic and kind == SOFTMAX:
            for unit in range(outputs.shape[1]):
                deltas[row, unit] += (mass - mask[row, unit]) * outputs[row, unit]
    if not entropic:
        pull_back(kind, outputs, deltas)
    return total
