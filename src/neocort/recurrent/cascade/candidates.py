"""The hidden units of cascade-correlation, each of which sees its own last activity.

Arrays have a row for each step of each sequence, and a column for each unit.
"""

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.gradients.activations import TANH, slope, tanh
from neocort.gradients.dense import accumulate, forward


@compiled(entry=True)
def apply_self_loops(sums: Floats, loops: Floats, starts: Integers) -> None:
    """Turn the sums from other units into activities in place: v(t) = f(sum(t) + loop * v(t - 1))."""
    for sequence in range(len(starts) - 1):
        for row in range(starts[sequence], starts[sequence + 1]):
            if row > starts[sequence]:
                for unit in range(len(loops)):
                    sums[row, unit] += loops[unit] * sums[row - 1, unit]
            for unit in range(len(loops)):
                sums[row, unit] = tanh(sums[row, unit])


@compiled(entry=True)
def backpropagate(active: Floats, loops: Floats, starts: Integers, errors: Floats, gradient: Floats) -> None:
    """Turn errors into deltas in place, and add the derivatives by the loops to `gradient`.

    Fahlman carries each weight's derivative forward. One error carried backward gives the same sums.
    """
    for sequence in range(len(starts) - 1):
        for row in range(starts[sequence + 1] - 1, starts[sequence] - 1, -1):
            for unit in range(len(loops)):
                errors[row, unit] *= slope(TANH, active[row, unit])
            if row > starts[sequence]:
                for unit in range(len(loops)):
                    errors[row - 1, unit] += loops[unit] * errors[row, unit]
                    gradient[unit] += active[row - 1, unit] * errors[row, unit]


def activities_of(weights: Floats, senders: Floats, starts: Integers) -> Floats:
    """The activities of units whose weights are rows for the senders, then the bias, then the loop."""
    active = np.empty((len(senders), weights.shape[1]))
    forward(weights[:-1], senders, active)
    apply_self_loops(active, weights[-1], starts)
    return active


def correlate(weights: Floats, senders: Floats, starts: Integers, residuals: Floats) -> tuple[Floats, Floats]:
    """Each candidate's score, the sum over outputs of |covariance with the residual|, and its gradient.

    The residuals have mean zero.
    """
    active, gradient = activities_of(weights, senders, starts), np.zeros_like(weights)
    covariances = np.zeros((residuals.shape[1] + 1, weights.shape[1]))
    accumulate(covariances, residuals, active)
    covariances[-1], errors = 0, np.empty_like(active)
    forward(np.sign(covariances), residuals, errors)
    backpropagate(active, weights[-1], starts, errors, gradient[-1])
    accumulate(gradient[:-1], senders, errors)
    return np.abs(covariances).sum(axis=0), gradient
