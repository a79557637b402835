"""The passes through a dense layer, for compiled code.

A layer's weights have shape (senders + 1, receivers), and the last row holds the biases. Activities,
errors and deltas have a row for each example. An error is the loss's derivative by a unit's activity,
and a delta its derivative by the unit's summed input: `pull_back` turns one into the other.
"""

import numpy as np

from neocort.core.arrays import Floats, Reals
from neocort.core.jit.arrays import copy
from neocort.core.jit.compiler import compiled
from neocort.core.jit.products import add_product
from neocort.core.jit.struct import Struct
from neocort.gradients.activations import ACTIVATIONS


class Dense(Struct):
    """The weights that reach one layer, and the kind of its units."""

    kind: int
    weights: Floats
    gradient: Floats
    transposed: Floats  # the transposed weights of those senders that errors return to


def dense(activation: str, weights: Floats, gradient: Floats, senders: int) -> Dense:
    """A layer over views of a network's weights and gradient. Errors return to its first `senders`."""
    transposed = np.zeros((weights.shape[1], senders), weights.dtype)
    return Dense(
        kind=ACTIVATIONS.index(activation), weights=weights, gradient=gradient, transposed=transposed
    )


@compiled(entry=True)
def forward(weights: Floats, below: Floats, sums: Floats) -> None:
    """Put in `sums` the summed inputs that the activities `below` cause. `activate` comes next."""
    for row in range(len(sums)):
        copy(sums[row], weights[len(weights) - 1])
    add_product(sums, below, weights[: len(weights) - 1], False)


@compiled(entry=True)
def accumulate(gradient: Floats, below: Floats, deltas: Floats) -> None:
    """Add to `gradient` the derivatives by the weights, given the receivers' deltas."""
    senders = len(gradient) - 1
    add_product(gradient[:senders], below, deltas, True)
    for row in range(len(deltas)):
        for unit in range(deltas.shape[1]):
            gradient[senders, unit] += deltas[row, unit]


@compiled(entry=True)
def transpose(weights: Reals, transposed: Reals) -> None:
    """Put the weights, without any biases, in `transposed`, of shape (receivers, senders)."""
    receivers, senders = transposed.shape
    for first in range(0, senders, 8):
        band = weights[first : min(first + 8, senders)]
        for receiver in range(receivers):
            line = transposed[receiver, first:]
            for sender in range(len(band)):
                line[sender] = band[sender, receiver]


@compiled
def backward(transposed: Reals, deltas: Reals, errors: Reals) -> None:
    """Add to the senders' `errors` what the receivers' deltas send back through the transposed weights."""
    add_product(errors, deltas, transposed, False)
