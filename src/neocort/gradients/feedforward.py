"""A layered network trained by backpropagation, as users call it."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats, Integers
from neocort.core.checks import as_tuple, choice, flag, require, whole
from neocort.core.errors import InputError
from neocort.core.model import Model
from neocort.gradients.activations import ACTIVATIONS
from neocort.gradients.backpropagation import CHUNK, Layer, Perceptron, differentiate, infer, train
from neocort.gradients.checks import as_examples, learning_parameters, output_range, within
from neocort.gradients.dense import dense
from neocort.gradients.losses import LOSSES
from neocort.gradients.optimisers import DivergenceError, descent, split

_RATES = {"adam": 0.01, "momentum": 0.1}
_WORK_PER_CALL = 10**8  # weights times examples; between calls, Ctrl-C is heard


@dataclass(frozen=True, eq=False)
class FeedforwardNet(Model[Perceptron]):
    """Fully connected layers, trained by backpropagation. With no hidden layer, that is the delta rule.

    Args:
        sizes: The number of units in each layer, from the inputs to the outputs.
        activation: The hidden units: "logistic", "tanh", "linear" or "softmax".
        output: The output units, likewise.
        loss: "matching" is cross-entropy for logistic and softmax outputs, and half the squared error
            for others. "squared" is always the latter. It is summed over units and averaged over examples.
        optimiser: "adam", or "momentum", which with `momentum=0` is plain gradient descent.
        rate: The learning rate. By default 0.01 for Adam and 0.1 for momentum.
        momentum: The share of the last change that carries over. For Adam, its first decay rate.
        spread: The standard deviation of the first weights. By default, one over the root of the fan-in.

    >>> x, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> FeedforwardNet((2, 8, 1)).fit(x, y).predict(x).round().ravel()
    array([0., 1., 1., 0.])

    Rumelhart, Hinton and Williams 1986, "Learning representations by back-propagating errors".
    """

    sizes: Sequence[int] = (2, 4, 1)
    _: KW_ONLY
    activation: str = "logistic"
    output: str = "logistic"
    loss: str = "matching"
    optimiser: str = "adam"
    rate: float | None = None
    momentum: float = 0.9
    spread: float | None = None
    seed: int = 0

    def _checked(self) -> dict[str, Any]:
        sizes = tuple(whole("each of sizes", size, 1) for size in as_tuple("sizes", self.sizes))
        require(len(sizes) >= 2, "sizes must list at least the inputs and the outputs")
        checked = {"sizes": sizes, "output": choice("output", self.output, ACTIVATIONS)}
        return checked | learning_parameters(self, sum((low + 1) * high for low, high in pairwise(sizes)))

    def _new_state(self) -> Perceptron:
        shapes = [(0, self.sizes[0]), *((low + 1, high) for low, high in pairwise(self.sizes))]
        rate, random = self.rate or _RATES[self.optimiser], np.random.default_rng(self.seed)
        every = descent(sum(map(math.prod, shapes)), self.optimiser, rate, self.momentum, math.inf)
        kinds = [self.activation] * (len(shapes) - 1) + [self.output]
        for weights in split(every.weights, shapes)[1:]:
            spread = (len(weights) - 1) ** -0.5 if self.spread is None else self.spread
            weights[:] = random.normal(0, spread, weights.shape)
        return Perceptron(
            loss=LOSSES.index(self.loss),
            seed=self.seed,
            descent=every,
            layers=tuple(map(_layer, kinds, split(every.weights, shapes), split(every.gradient, shapes))),
            targets=np.zeros((CHUNK, self.sizes[-1])),
            mask=np.ones((CHUNK, self.sizes[-1])),
            history=np.zeros((0, 2)),
        )

    @property
    def weights(self) -> list[Floats]:
        """Each layer's weights, as writable (senders + 1, receivers). The last row holds the biases."""
        return [layer.dense.weights for layer in self.state.layers[1:]]

    @property
    def curve(self) -> Floats:
        """The mean loss in each epoch of the latest `fit`."""
        return self.state.history[:, 0].copy()

    @property
    def mistakes(self) -> Integers:
        """How many examples had an output wrong by 0.5 or more, in each epoch of the latest `fit`."""
        return self.state.history[:, 1].astype(np.int64)

    def fit(
        self,
        x: ArrayLike,
        y: ArrayLike,
        epochs: int = 1000,
        *,
        batch_size: int = 1,
        until_correct: bool = False,
    ) -> Self:
        """Go on learning from (examples, units) arrays, in a new order each epoch.

        With `until_correct`, it stops after the first epoch without a mistake.

        Raises:
            DivergenceError: Training ran away. The weights are those from before this call.
        """
        inputs, targets = self._examples(x, y)
        history = np.zeros((whole("epochs", epochs, 0, 10**7), 2))
        size = min(whole("batch_size", batch_size, 1), len(inputs))
        stop, order, state, done = flag("until_correct", until_correct), np.arange(len(inputs)), self.state, 0
        stretch = 1 + _WORK_PER_CALL // (len(inputs) * len(state.descent.weights))
        with self.lock:
            before = state.descent.weights.copy()
            while done < epochs and not (stop and done and history[done - 1, 1] == 0):
                ran = train(state, inputs, targets, order, size, stop, history[done : done + stretch])
                if ran < 0:
                    state.descent.reset()
                    state.descent.weights[:] = before
                    raise DivergenceError(state.descent.rate)
                done += ran
            state.history = history[:done].copy()
        return self

    def predict(self, x: ArrayLike) -> Floats:
        """The outputs, as (examples, units)."""
        inputs = as_examples(x, "x", self.sizes[0])
        outputs = np.empty((len(inputs), self.sizes[-1]))
        with self.lock:
            infer(self.state, inputs, np.arange(len(inputs)), outputs)
        return outputs

    def gradient(self, x: ArrayLike, y: ArrayLike) -> tuple[float, list[Floats]]:
        """The mean loss, and its derivatives in the shape of `weights`. Nothing is learned."""
        inputs, targets = self._examples(x, y)
        with self.lock:
            loss, _ = differentiate(self.state, inputs, targets, np.arange(len(inputs)))
            derivatives = [layer.dense.gradient / len(inputs) for layer in self.state.layers[1:]]
            self.state.descent.gradient[:] = 0
        return loss / len(inputs), derivatives

    def _examples(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        inputs, targets = as_examples(x, "x", self.sizes[0]), as_examples(y, "y", self.sizes[-1])
        if not 0 < len(inputs) == len(targets):
            raise InputError(f"x has {len(inputs)} examples and y {len(targets)}: give as many, and some")
        within(targets, "y", *output_range(self.output))
        return inputs, targets


def _layer(kind: str, weights: Floats, gradient: Floats) -> Layer:
    activities, deltas = np.zeros((2, CHUNK, weights.shape[1]))
    own = dense(kind, weights, gradient, max(len(weights) - 1, 0))
    return Layer(dense=own, activities=activities, deltas=deltas)
