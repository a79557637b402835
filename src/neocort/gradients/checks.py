"""Validation that every network trained by gradients shares."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats
from neocort.core.checks import LARGEST_SEED, as_floats, choice, positive, real, require, whole
from neocort.core.errors import InputError
from neocort.core.jit.compiler import compiled
from neocort.gradients.activations import ACTIVATIONS
from neocort.gradients.losses import LOSSES
from neocort.gradients.optimisers import MAX_VALUE, OPTIMISERS

MAX_WEIGHTS = 2**26


def learning_parameters(network: Any, weights: int) -> dict[str, Any]:
    """The parameters that layered and recurrent networks have in common."""
    require(weights <= MAX_WEIGHTS, f"the network needs {weights:,} weights; the limit is {MAX_WEIGHTS:,}")
    require(real("momentum", network.momentum, 0, 1) < 1, "momentum must be below 1")
    return {
        "activation": choice("activation", network.activation, ACTIVATIONS),
        "loss": choice("loss", network.loss, LOSSES),
        "optimiser": choice("optimiser", network.optimiser, OPTIMISERS),
        "rate": None if network.rate is None else positive("rate", network.rate, 1e6),
        "momentum": float(network.momentum),
        "spread": None if network.spread is None else real("spread", network.spread, 0, 1e6),
        "seed": whole("seed", network.seed, 0, LARGEST_SEED),
    }


@compiled(entry=True)
def _first_outside(values: Floats, low: float, high: float) -> int:
    for place in range(len(values)):
        if not low <= values[place] <= high:
            return place
    return -1


def within(values: Floats, name: str, low: float, high: float, remedy: str) -> None:
    """Refuse the first value that is NaN or not from `low` to `high`, and say where it is."""
    if (place := _first_outside(values.ravel(), float(low), float(high))) >= 0:
        where, value = ", ".join(map(str, np.unravel_index(place, values.shape))), values.flat[place]
        if math.isfinite(value):
            raise InputError(f"{name}[{where}] is {value:g}, outside {low:g} to {high:g}: {remedy}")
        raise InputError(f"{name}[{where}] is {'NaN' if math.isnan(value) else value}, not a finite number")


def finite(values: Floats, name: str) -> Floats:
    """The values, unless one is NaN, infinite or huge."""
    within(values, name, *output_range("linear"))
    return values


def output_range(output: str) -> tuple[float, float, str]:
    """For `within`: the least and the greatest target of this kind of output unit, and the remedy."""
    if output == "linear":
        return -MAX_VALUE, MAX_VALUE, "scale the data down"
    return -1 if output == "tanh" else 0, 1, f'{output} outputs cannot reach it, so use output="linear"'


def as_examples(values: ArrayLike, name: str, units: int) -> Floats:
    """Input as (examples, units). One axis is one example, or many where there is one unit."""
    array = as_floats(values, name)
    if array.ndim == 1 and (units == 1 or len(array) in (0, units)):
        array = array.reshape(-1, units)
    if array.ndim != 2 or array.shape[1] != units:
        raise InputError(f"{name} must have shape (examples, {units}), not {array.shape}")
    return finite(array, name)
