"""The kernels of a layered network: backpropagation of errors (Rumelhart, Hinton and Williams 1986)."""

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.jit.arrays import copy, fill, flattened, shuffle
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import derive
from neocort.core.jit.struct import Struct, verify
from neocort.gradients.activations import activate, pull_back
from neocort.gradients.dense import Dense, accumulate, backward, forward, transpose
from neocort.gradients.losses import evaluate_loss
from neocort.gradients.optimisers import Descent, descend

CHUNK = 32
"""Examples that pass through the layers together."""


class Layer(Struct):
    """A layer of units, and the weights that reach it."""

    dense: Dense
    activities: Floats
    deltas: Floats


class Perceptron(Struct):
    """The layers, from the inputs (which have no weights) to the outputs."""

    loss: int
    seed: int
    descent: Descent
    layers: tuple[Layer, ...]
    targets: Floats
    mask: Floats
    history: Floats  # by epoch: the mean loss, and the examples that were wrong

    stored = ("descent", "history")
    resizable = (("history", 0),)

    def validate(self) -> None:
        verify(np.abs(self.history[:, 1]) < 2**53, "learning curve")


@compiled
def _propagate(network: Perceptron, x: Floats, chosen: Integers) -> None:
    rows = len(chosen)
    for row in range(rows):
        copy(network.layers[0].activities[row], x[chosen[row]])
    for depth in range(1, len(network.layers)):
        layer = network.layers[depth]
        forward(layer.dense.weights, network.layers[depth - 1].activities[:rows], layer.activities[:rows])
        activate(layer.dense.kind, layer.activities[:rows])


@compiled
def _backpropagate(network: Perceptron, rows: int) -> None:
    for depth in range(len(network.layers) - 1, 0, -1):
        layer, lower = network.layers[depth], network.layers[depth - 1]
        accumulate(layer.dense.gradient, lower.activities[:rows], layer.deltas[:rows])
        if depth > 1:
            fill(flattened(lower.deltas[:rows]), 0.0)
            transpose(layer.dense.weights, layer.dense.transposed)
            backward(layer.dense.transposed, layer.deltas[:rows], lower.deltas[:rows])
            pull_back(lower.dense.kind, lower.activities[:rows], lower.deltas[:rows])


@compiled
def _is_wrong(outputs: Floats, targets: Floats) -> bool:
    wrong = False
    for unit in range(len(outputs)):
        wrong |= not abs(outputs[unit] - targets[unit]) < 0.5
    return wrong


@compiled(entry=True)
def infer(network: Perceptron, x: Floats, order: Integers, outputs: Floats) -> None:
    """Put the network's answers to the examples in `outputs`."""
    for first in range(0, len(order), CHUNK):
        chunk = slice(first, first + CHUNK)
        _propagate(network, x, order[chunk])
        copy(flattened(outputs[chunk]), flattened(network.layers[len(network.layers) - 1].activities))


@compiled(entry=True)
def differentiate(network: Perceptron, x: Floats, y: Floats, order: Integers) -> tuple[float, int]:
    """Add these examples' derivatives to the gradient. Returns their loss, and how many were wrong."""
    top, loss, wrong = network.layers[len(network.layers) - 1], 0.0, 0
    for first in range(0, len(order), CHUNK):
        chosen = order[first : first + CHUNK]
        _propagate(network, x, chosen)
        outputs, deltas = top.activities[: len(chosen)], top.deltas[: len(chosen)]
        for row in range(len(chosen)):
            copy(network.targets[row], y[chosen[row]])
            wrong += _is_wrong(outputs[row], network.targets[row])
        loss += evaluate_loss(network.loss, top.dense.kind, outputs, network.targets, network.mask, deltas)
        _backpropagate(network, len(chosen))
    return loss, wrong


@compiled(entry=True)
def train(
    network: Perceptron, x: Floats, y: Floats, order: Integers, size: int, stop: bool, history: Floats
) -> int:
    """Run an epoch for each row of `history`, in batches of `size`. Returns how many, or -1 on diverging."""
    for epoch in range(len(history)):
        shuffle(order, derive(network.seed, network.descent.updates))
        for first in range(0, len(order), size):
            batch = order[first : first + size]
            loss, wrong = differentiate(network, x, y, batch)
            if not descend(network.descent, 1 / len(batch)):
                return -1
            history[epoch, 0] += loss / len(order)
            history[epoch, 1] += wrong
        if stop and history[epoch, 1] == 0:
            return epoch + 1
    return len(history)
