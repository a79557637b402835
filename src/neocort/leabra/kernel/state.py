"""A network's arrays, as its kernels see them. Its floats are single."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Reals
from neocort.core.jit.simd import LANES, padded
from neocort.core.jit.struct import Count, Struct, verify

INHIBITION_KINDS = ("basic", "average", "none", "fixed")
BASIC, AVERAGE, UNINHIBITED, FIXED = range(4)

ERROR_RULES = ("delta", "backprop", "generec", "midpoint", "symmetric", "chl")
DELTA, BACKPROP, GENEREC, MIDPOINT, SYMMETRIC, CHL = range(6)

MAX_WEIGHT = 1000.0
"""No bias or signed weight grows beyond this."""


class Units(Struct):
    """One layer. Its arrays are padded to whole lanes with units that stay silent."""

    stored = ("bias",)

    size: int
    active: int
    inhibition: int
    q: float
    logistic: int
    threshold: float
    leak: float
    dt: float
    ceiling: float
    tolerance: float
    table: Reals
    silent_below: float
    """The potential under which the table is zero."""
    bias: Reals
    bias_scale: Reals
    bias_rate: float
    backpropagates: int
    """Its error comes back along the weights that it sends through, and not from the plus phase."""
    clamped: int = 0
    net: Reals
    """The sum of all that has been sent to each unit."""
    excitation: Reals
    potential: Reals
    act: Reals
    sent: Reals
    """The activity as it was last sent."""
    changes: int = 0
    """How many units have a change to send. `changed` lists them, and `change` has its size by unit."""
    changed: NDArray[np.uint32]
    change: Reals
    cutoff: float = 0.0
    """An excitation that parts the winners from the rest."""
    sides: Reals
    """Room for two rows of lanes."""
    act_m: Reals
    error: Reals
    """What learning is to correct. By then, `act` is the plus phase's."""
    error_blocks: Reals
    error_row: Reals
    """Views of `error` for backpropagation: as [block, lane], and as one row without the padding."""


class Synapses(Struct):
    """One projection. Weights are in blocks of `LANES` receivers: [block, sender, lane]."""

    sender: int
    receiver: int
    rule: int
    rate: float
    k_hebb: float
    renormalise: float
    """CPCA's m, which scales the sender's activity."""
    soft_bounds: int
    contrast: int
    """0 for weights that are signed and linear."""
    offset: float
    lowest: float
    highest: float
    connected: NDArray[np.uint32]
    """A bit for each lane."""
    scale: Reals
    weights: Reals
    effective: Reals
    """The effective weights, times the receiver's `scale`: what a unit of activity adds to `net`."""
    transposed: Reals
    """Room for backpropagation's copy of a block, as [lane, sender]."""


class Circuit(Struct):
    """A whole network."""

    stored = ("layers", "epochs")

    layers: tuple[Units, ...]
    projections: tuple[Synapses, ...]
    cycles: int
    seed: int
    epochs: Count = 0
    streak: int = 0
    """How many epochs of this fit, up to now, have had no wrong event."""

    def validate(self) -> None:
        for units in self.layers:
            verify(np.abs(units.bias) <= MAX_WEIGHT, "bias")


def in_blocks(matrix: NDArray[Any]) -> NDArray[Any]:
    """A matrix with a row for each receiver, laid out as `Synapses` has it."""
    rows = np.zeros((padded(len(matrix)), matrix.shape[1]), matrix.dtype)
    rows[: len(matrix)] = matrix
    return rows.reshape(-1, LANES, matrix.shape[1]).transpose(0, 2, 1)


def as_matrix(blocks: NDArray[Any], receivers: int) -> NDArray[Any]:
    """The inverse of `in_blocks`, as a new array."""
    return np.array(blocks.transpose(0, 2, 1).reshape(-1, blocks.shape[1])[:receivers])
