"""What a network takes from the first data that it is fitted to: its output units, and the scales."""

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.struct import Struct, verify
from neocort.gradients.activations import ACTIVATIONS, LINEAR, LOGISTIC, SOFTMAX
from neocort.gradients.losses import evaluate_loss
from neocort.gradients.optimisers import MAX_VALUE
from neocort.recurrent.sequences import Sequences


class Scaling(Struct):
    """By unit, what lies between the user's values and the network's."""

    shift: Floats
    scale: Floats

    stored = ("shift", "scale")

    def inward(self, values: Floats) -> Floats:
        """The user's values as the network's."""
        return np.asarray((values - self.shift) / self.scale)

    def outward(self, values: Floats) -> Floats:
        """The network's values as the user's."""
        return np.asarray(values * self.scale + self.shift)

    def measure(self, values: Floats, weights: Floats) -> None:
        """Centre each unit and divide by its deviation, or by a half if it is all zeros and ones."""
        self.shift[:] = mean = _mean(values, weights)
        deviation = np.sqrt(_mean((values - mean) ** 2, weights))
        deviation = np.where(deviation > 1e-12 * np.abs(mean), deviation, np.maximum(np.abs(mean), 1))
        self.scale[:] = np.where(_binary(values).all(axis=0), 0.5, deviation)

    def validate(self) -> None:
        verify((np.abs([self.shift, self.scale]) <= 2 * MAX_VALUE) & (self.scale > 0), "scaling")


def unscaled(units: int) -> Scaling:
    """A scaling that changes nothing."""
    return Scaling(shift=np.zeros(units), scale=np.ones(units))


def standardise(inputs: Scaling, outputs: Scaling, kind: int, data: Sequences) -> None:
    """Measure the inputs, and the targets if the outputs are linear."""
    inputs.measure(data.x, np.ones((len(data.x), 1)))
    if kind == LINEAR:
        outputs.measure(data.y, data.mask)


def output_kind(output: str, y: Floats, mask: Floats) -> int:
    """For "auto": softmax for rows that are distributions, logistic for other zeros and ones, else linear."""
    if output != "auto":
        return ACTIVATIONS.index(output)
    rows = mask.any(axis=1)
    if y.shape[1] > 1 and mask[rows].all() and y.min() >= 0 and np.allclose(y[rows].sum(axis=1), 1, 0, 1e-6):
        return SOFTMAX
    return LOGISTIC if _binary(y).all() else LINEAR


def loss_of_the_mean(loss: int, kind: int, y: Floats, mask: Floats) -> float:
    """The summed loss of a network that ignores its input, by which all other losses are judged."""
    answers = np.tile(_mean(y, mask), (len(y), 1))
    return evaluate_loss(loss, kind, answers, y, mask, np.empty_like(answers))


def _binary(values: Floats) -> Floats:
    return np.asarray((values == 0) | (values == 1))


def _mean(values: Floats, weights: Floats) -> Floats:
    return np.asarray((values * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300))
