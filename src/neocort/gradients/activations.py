"""Logistic, tanh, linear and softmax units and their slopes, for compiled code."""

import math

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.jit.arrays import flattened
from neocort.core.jit.compiler import compiled

ACTIVATIONS = ("logistic", "tanh", "linear", "softmax")
LOGISTIC, TANH, LINEAR, SOFTMAX = range(4)

_SATURATED = 60.0  # a sum beyond this counts as this, which keeps infinities and denormal floats out
_ROUNDER = 1.5 * 2**52  # adding it leaves the nearest whole number in a float's lowest bits
_SERIES = tuple(1 / math.factorial(power) for power in range(12))


@compiled
def _power_of_two(rounded: float) -> float:
    """Two to the whole number in the lowest bits of a float."""
    return float(np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64))


@compiled
def _exponential(power: float) -> float:
    """`math.exp` to 14 digits, in plain arithmetic so that loops over it vectorise."""
    power = _SATURATED if power > _SATURATED else power
    power = -_SATURATED if power < -_SATURATED else power
    rounded = power * (1 / math.log(2)) + _ROUNDER
    rest = power - (rounded - _ROUNDER) * math.log(2)
    square, terms = rest * rest, _SERIES
    fourth = square * square
    low = terms[0] + terms[1] * rest + (terms[2] + terms[3] * rest) * square
    middle = terms[4] + terms[5] * rest + (terms[6] + terms[7] * rest) * square
    high = terms[8] + terms[9] * rest + (terms[10] + terms[11] * rest) * square
    return float((low + (middle + high * fourth) * fourth) * _power_of_two(rounded))


@compiled
def logistic(total: float) -> float:
    """The activity, from 0 to 1, of a logistic unit with this summed input."""
    return 1 / (1 + _exponential(-total))


@compiled
def tanh(total: float) -> float:
    """The activity, from -1 to 1, of a tanh unit with this summed input."""
    return 2 * logistic(2 * total) - 1


@compiled
def slope(kind: int, activity: float) -> float:
    """How fast a unit's activity rises with its summed input. Softmax units need `pull_back`."""
    return activity * (1 - activity) if kind == LOGISTIC else 1 - activity * activity if kind == TANH else 1.0


@compiled(entry=True)
def activate(kind: int, sums: Floats) -> None:
    """Turn summed inputs, of shape (rows, units), into activities in place."""
    flat = flattened(sums)
    if kind == SOFTMAX:
        for row in range(len(sums)):
            _softmax(sums[row])
    elif kind == LOGISTIC:
        for place in range(len(flat)):
            flat[place] = logistic(np.float64(flat[place]))
    elif kind == TANH:
        for place in range(len(flat)):
            flat[place] = tanh(np.float64(flat[place]))


@compiled
def _softmax(sums: Floats) -> None:
    largest, total = sums[0], 0.0
    for unit in range(len(sums)):
        largest = max(largest, sums[unit])
    for unit in range(len(sums)):
        sums[unit] = _exponential(np.float64(sums[unit] - largest))
    for unit in range(len(sums)):
        total += sums[unit]
    for unit in range(len(sums)):
        sums[unit] *= 1 / total


@compiled(entry=True)
def pull_back(kind: int, activities: Floats, errors: Floats) -> None:
    """Turn derivatives by the activities into derivatives by the summed inputs, in place."""
    if kind == SOFTMAX:
        for row in range(len(errors)):
            mean = 0.0
            for unit in range(errors.shape[1]):
                mean += errors[row, unit] * activities[row, unit]
            for unit in range(errors.shape[1]):
                errors[row, unit] = activities[row, unit] * (errors[row, unit] - mean)
    elif kind != LINEAR:
        flat, active = flattened(errors), flattened(activities)
        for place in range(len(flat)):
            flat[place] *= slope(kind, active[place])
