"""From a gradient to a change of the weights: momentum and Adam, for compiled code."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from neocort.core.arrays import Floats
from neocort.core.errors import NeocortError
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, aligned, verify

OPTIMISERS = ("momentum", "adam")
MOMENTUM, ADAM = range(2)

MAX_VALUE = 1e15
"""A weight, a value in the data or a gradient's length beyond this has a square that nears overflow."""

_BETA_2 = 0.999
_EPSILON = 1e-8
_FLOOR = 1e-30  # added to running means, which would otherwise decay into slow denormal floats


class DivergenceError(NeocortError, ArithmeticError):
    """Training ran away. The network keeps its last good weights."""

    def __str__(self) -> str:
        return (
            f"training diverged at a learning rate of {self.args[0]:g}, and the last good weights are kept: "
            "lower the rate, or scale the data down"
        )


class Descent(Struct):
    """All of a network's weights in one row, their gradient, and what the optimiser remembers."""

    optimiser: int
    rate: float
    momentum: float
    clip: float  # the gradient is shortened to this length
    updates: Count = 0
    weights: Floats
    gradient: Floats
    velocity: Floats
    squares: Floats

    stored = ("updates", "weights", "velocity", "squares")

    def reset(self) -> None:
        """Drop the optimiser's memory of earlier gradients."""
        self.updates = 0
        self.gradient[:] = self.velocity[:] = self.squares[:] = 0

    def validate(self) -> None:
        verify(np.abs([self.weights, self.velocity, self.squares]) < MAX_VALUE**2, "weights")
        verify(self.squares >= 0, "optimiser")


def descent(
    size: int, optimiser: str, rate: float, momentum: float, clip: float, dtype: DTypeLike = np.float64
) -> Descent:
    """Room for `size` weights, all zero."""
    rows: Any = {name: aligned(size, dtype) for name in ("weights", "gradient", "velocity", "squares")}
    return Descent(optimiser=OPTIMISERS.index(optimiser), rate=rate, momentum=momentum, clip=clip, **rows)


def split(row: Floats, shapes: Sequence[tuple[int, int]]) -> list[Floats]:
    """Views of a row of weights as matrices of these shapes."""
    parts = np.split(row, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


@compiled
def _length(row: Floats) -> float:
    """The Euclidean length, as four sums that the processor takes side by side."""
    first = second = third = fourth = 0.0
    for quartet in range(len(row) // 4):
        part = row[4 * quartet : 4 * quartet + 4]
        first, second = first + part[0] * part[0], second + part[1] * part[1]
        third, fourth = third + part[2] * part[2], fourth + part[3] * part[3]
    for place in range(len(row) - len(row) % 4, len(row)):
        first += row[place] * row[place]
    return math.sqrt(first + second + third + fourth)


@compiled(entry=True)
def descend(state: Descent, scale: float) -> bool:
    """Move the weights against `scale` times the gradient, and clear the gradient.

    False, with the weights as they were, if the gradient has run away.
    """
    weights, gradient, velocity, squares = state.weights, state.gradient, state.velocity, state.squares
    length, rate, momentum = scale * _length(gradient), state.rate, state.momentum
    if not length < MAX_VALUE:
        return False
    if length > state.clip:
        scale *= state.clip / length
    state.updates += 1
    if state.optimiser == MOMENTUM:
        for place in range(len(weights)):
            velocity[place] = momentum * velocity[place] + scale * gradient[place] + _FLOOR
            weights[place] -= rate * velocity[place]
            gradient[place] = 0
        return True
    age = float(state.updates)
    rate *= math.sqrt(1 - _BETA_2**age) / (1 - momentum**age)
    for place in range(len(weights)):
        slope = scale * gradient[place]
        velocity[place] = momentum * velocity[place] + (1 - momentum) * slope + _FLOOR
        squares[place] = _BETA_2 * squares[place] + (1 - _BETA_2) * slope * slope + _FLOOR
        weights[place] -= rate * velocity[place] / (math.sqrt(squares[place]) + _EPSILON)
        gradient[place] = 0
    return True
