"""A linear readout that learns by recursive least squares, in Bierman's factored form.

The factors keep the covariance positive in single precision, and take half of its room.
Bierman 1977, "Factorization methods for discrete sequential estimation".
"""

from functools import cache

import numpy as np

from neocort.core.arrays import Arrays, Floats, Integers, Singles
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load, padded, store, total
from neocort.core.jit.struct import Struct, aligned, take, verify

_PRIOR = 2.0  # the variance of a weight before anything is learned
_MEMORY = 8000.0  # updates


class Readout(Struct):
    """The weights' covariance is U D U', with ones on the diagonal of the upper triangle U."""

    weights: Singles  # by output and feature
    upper: Singles  # the columns of U above the diagonal, each filled up to whole lanes
    diagonal: Singles
    gain: Singles  # scratch, by feature
    projected: Singles  # scratch: U' times the features

    stored = ("weights", "upper", "diagonal")

    def export(self) -> Arrays:
        """What only fills the lanes is left out."""
        return super().export() | {"upper": self.upper[_triangle(len(self.diagonal))]}

    def restore(self, arrays: Arrays) -> None:
        places, upper = _triangle(len(self.diagonal)), np.zeros_like(self.upper)
        upper[places] = take(arrays, "upper", np.float32, places.shape)
        super().restore(arrays | {"upper": upper})

    def validate(self) -> None:
        verify(self.diagonal >= 0, "readout")


@cache
def _triangle(features: int) -> Integers:
    """The places in `Readout.upper` that hold U."""
    return np.flatnonzero(np.concatenate([np.arange(padded(column)) < column for column in range(features)]))


def new_readout(features: int, outputs: int) -> Readout:
    """A readout that answers 0. The features fill whole lanes."""
    return Readout(
        weights=aligned((outputs, features), np.float32),
        upper=aligned(sum(map(padded, range(features))), np.float32),
        diagonal=np.full(features, _PRIOR, np.float32),
        gain=aligned(features, np.float32),
        projected=np.zeros(features, np.float32),
    )


@compiled
def _dot(weights: Singles, start: int, features: Singles, count: int) -> float:
    sums = load(weights, start) * load(features, 0)
    for lane in range(LANES, count, LANES):
        sums = sums + load(weights, start + lane) * load(features, lane)
    return total(sums)  # type: ignore[no-any-return]


@compiled
def estimate(readout: Readout, output: int, features: Singles) -> float:
    """The weighted sum of the features."""
    return _dot(readout.weights[output], 0, features, len(features))


@compiled
def _observe(readout: Readout, features: Singles) -> float:
    """Shrink the covariance by these features. The gain is `readout.gain` over the number returned."""
    upper, gain, projected, start = readout.upper, readout.gain, readout.projected, 0
    for column in range(len(features)):
        projected[column] = features[column] + (_dot(upper, start, features, column) if column else 0)
        gain[column], start = 0.0, start + -(-column // LANES) * LANES
    variance, inverse, start = 1.0, 1.0, 0
    for column in range(len(features)):
        share, pull = readout.diagonal[column] * projected[column], projected[column] * inverse
        before, variance = variance, variance + share * projected[column]
        inverse = 1 / variance
        readout.diagonal[column] = min(
            readout.diagonal[column] * before * inverse * (1 + 1 / _MEMORY), _PRIOR
        )
        for lane in range(0, column, LANES):
            old, sums = load(upper, start), load(gain, lane)
            store(upper, start, old - sums * pull)
            store(gain, lane, sums + old * share)
            start += LANES
        gain[column] = share
    return variance


@compiled
def fit(readout: Readout, features: Singles, outcomes: Floats) -> None:
    """Learn what each output should have been for these features."""
    variance = _observe(readout, features)
    for output in range(len(outcomes)):
        weights, step = (
            readout.weights[output],
            (outcomes[output] - estimate(readout, output, features)) / variance,
        )
        for lane in range(0, len(features), LANES):
            store(weights, lane, load(weights, lane) + load(readout.gain, lane) * step)
