"""Quickprop (Fahlman 1988): each weight jumps to the bottom of a parabola through its last two slopes."""

from collections.abc import Callable

import numpy as np

from neocort.core.arrays import Floats

GROWTH = 1.75
"""A step is at most this many times the one before."""

_DECAY = 1e-5
_GAIN = 0.01  # the change of the loss that counts as progress


def next_step(slope: Floats, last_slope: Floats, last_step: Floats, rate: float) -> Floats:
    """The jump, and a plain step downhill too unless the slope has changed its sign.

    >>> next_step(np.array([-2.0]), np.array([6.0]), np.array([-4.0]), 0.1)  # x * x, from 3 to -1
    array([1.])
    """
    fall = last_slope - slope
    ratio = np.divide(slope, fall, out=np.zeros_like(slope), where=fall != 0)
    still_steep = (slope - GROWTH / (1 + GROWTH) * last_slope) * last_step <= 0
    jump = np.where(still_steep, GROWTH, ratio.clip(-GROWTH, GROWTH)) * last_step
    return np.asarray(jump - rate * slope * (slope * last_step <= 0))


def minimise(
    weights: Floats, objective: Callable[[], tuple[float, Floats]], rate: float, epochs: int, patience: int
) -> list[float]:
    """Change `weights` until the loss stalls, and leave them at its least. Returns each epoch's loss.

    `objective` gives the loss and its gradient at the present weights.
    """
    step, last_slope, best = np.zeros_like(weights), np.zeros_like(weights), weights.copy()
    losses: list[float] = []
    least, mark, deadline = np.inf, np.inf, patience
    while len(losses) < min(epochs, deadline):
        loss, gradient = objective()
        losses.append(loss)
        if loss < least:
            least, best = loss, weights.copy()
        if not abs(loss - mark) <= _GAIN * abs(loss):
            mark, deadline = loss, len(losses) + patience
        slope = gradient + _DECAY * weights
        step, last_slope = next_step(slope, last_slope, step, rate), slope
        weights += step
    weights[:] = best
    return losses
