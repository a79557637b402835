"""The spatial pooler, as users call it."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Booleans, Floats, Indices, Integers, Singles
from neocort.core.batch import Batch, SDRBatch
from neocort.core.checks import LARGEST_SEED, flag, positive, real, require, whole
from neocort.core.jit.simd import LANES, padded
from neocort.core.jit.struct import aligned
from neocort.core.model import Model
from neocort.core.sdr import SDR, as_sdr
from neocort.htm.permanence import ONE, fixed, permanence
from neocort.htm.spatial_pooler.inhibition import new_topology
from neocort.htm.spatial_pooler.kernel import (
    OUTSIDE_POOL,
    SpatialPoolerState,
    compute_rows,
    init_potential_pools,
)

MAX_PERMANENCES = 2**30

Shape = int | tuple[int, ...]


@dataclass(frozen=True, eq=False)
class SpatialPooler(Model[SpatialPoolerState]):
    """Turns inputs of any density into sparse sets of active columns, keeping like inputs alike.

    Its memory is fixed: a little over two bytes for each pair of a column and an input.

    Args:
        inputs: The number of input bits, or their (height, width).
        columns: The number of columns, or their (height, width).
        active: How many columns win; by default 2%. Under local inhibition it sets the density.
        pool: The share of the inputs within a column's reach that it can connect to.
        pool_radius: How far, in inputs, a column reaches from the input under it. None is all of them.
        inhibition_radius: How far, in columns, a column competes. None is global inhibition.
        wrap: Whether both radii continue over the edges, as on a ring or a torus.
        stimulus_threshold: The overlap that a column needs before it can compete.
        connected: The permanence at which a synapse connects.
        increment: What a winner adds to its synapses from inputs that are on.
        decrement: What it takes from the others.
        boost: Overlaps are multiplied by exp(boost x (density - active duty cycle)). 0 is no boosting.
        duty_period: The number of steps that duty cycles average over.
        min_duty_share: A column stimulated less than this share as often as its busiest neighbour
            has all its permanences raised.
        seed: Decides the pools and the first permanences.

    >>> pooler = SpatialPooler(inputs=400)
    >>> pattern = SDR.random(400, 40, seed=1)
    >>> columns = pooler.step(pattern)
    >>> columns.active, columns.overlap(pooler.step(pattern.with_noise(0.1, seed=2))) > 20
    (40, True)

    Cui, Ahmad and Hawkins 2017, "The HTM spatial pooler".
    """

    inputs: Shape
    columns: Shape = 2048
    _: KW_ONLY
    active: int | None = None
    pool: float = 0.8
    pool_radius: int | None = None
    inhibition_radius: int | None = None
    wrap: bool = False
    stimulus_threshold: int = 2
    connected: float = 0.2
    increment: float = 0.003
    decrement: float = 0.0005
    boost: float = 0.0
    duty_period: int = 1000
    min_duty_share: float = 0.001
    seed: int = 0

    def _checked(self) -> dict[str, Any]:
        inputs, columns = _shape("inputs", self.inputs), _shape("columns", self.columns)
        input_count, column_count = math.prod(_sheet(inputs)), math.prod(_sheet(columns))
        require(
            padded(input_count) * padded(column_count) <= MAX_PERMANENCES,
            f"inputs x columns must be at most {MAX_PERMANENCES:,}, not {input_count * column_count:,}",
        )
        active = max(column_count // 50, 1) if self.active is None else self.active
        radii = {"pool_radius": self.pool_radius, "inhibition_radius": self.inhibition_radius}
        return {
            "inputs": inputs,
            "columns": columns,
            "active": whole("active", active, 1, column_count),
            "pool": positive("pool", self.pool, 1),
            **{name: whole(name, far, 1, 2**31) for name, far in radii.items() if far is not None},
            "wrap": flag("wrap", self.wrap),
            "stimulus_threshold": whole("stimulus_threshold", self.stimulus_threshold, 1, input_count),
            "connected": permanence("connected", self.connected, zero=False),
            "increment": permanence("increment", self.increment),
            "decrement": permanence("decrement", self.decrement),
            "boost": real("boost", self.boost, 0),
            "duty_period": whole("duty_period", self.duty_period, 1, 10**6),
            "min_duty_share": real("min_duty_share", self.min_duty_share, 0, 1),
            "seed": whole("seed", self.seed, 0, LARGEST_SEED),
        }

    def _new_state(self) -> SpatialPoolerState:
        inputs, columns = math.prod(_sheet(self.inputs)), math.prod(_sheet(self.columns))
        winners = self.active or 0
        permanences = aligned((columns, padded(inputs)), np.int16)
        permanences[:, inputs:] = OUTSIDE_POOL
        if self.pool_radius is not None:
            permanences[:, :inputs][~self._reach(self.pool_radius)] = OUTSIDE_POOL
        init_potential_pools(permanences, self.pool, fixed(self.connected), self.seed)
        scores = aligned(padded(columns), np.float32)
        state = SpatialPoolerState(
            columns=columns,
            winners=winners,
            stimulus_threshold=self.stimulus_threshold,
            connected=fixed(self.connected),
            increment=fixed(self.increment),
            decrement=fixed(self.decrement),
            boost=self.boost,
            duty_period=self.duty_period,
            min_duty_share=self.min_duty_share,
            topology=new_topology(
                _sheet(self.columns), self.inhibition_radius, self.wrap, winners / columns, self.seed
            ),
            permanences=permanences,
            active_duty=aligned(padded(columns), np.float32),
            overlap_duty=aligned(padded(columns), np.float32),
            min_duty=aligned(padded(columns) + LANES, np.float32),
            connected_to=aligned((inputs, padded(columns) // LANES), np.uint32),
            on=aligned(padded(inputs), np.int16),
            inputs_on=np.zeros(inputs, np.int32),
            overlaps=aligned(padded(columns), np.int16 if inputs < 2**15 else np.int32),
            active=np.zeros(columns + 1, np.int32),
            changed=np.zeros(inputs + 1, np.int32),
            changes=aligned(padded(inputs), np.int16),
            scores=scores,
            score_bits=scores.view(np.int32),
        )
        state.connect()
        return state

    def _reach(self, radius: int) -> Booleans:
        """For each column and input, whether the input is within `radius` of the one under the column."""
        near = []
        for inputs, columns in zip(_sheet(self.inputs), _sheet(self.columns), strict=True):
            centres = (2 * np.arange(columns) + 1) * inputs // (2 * columns)
            distances = np.abs(centres[:, None] - np.arange(inputs))
            near.append((np.minimum(distances, inputs - distances) if self.wrap else distances) <= radius)
        return np.asarray(np.kron(*near), np.bool_)

    def step(self, bits: SDR | ArrayLike, learn: bool = True) -> SDR:
        """The active columns for one input: an SDR or a dense array of bits."""
        state = self.state
        indices = as_sdr(bits, len(state.connected_to), "the input").sparse
        with self.lock:
            starts, out = self._lone_row
            starts[1] = len(indices)
            compute_rows(state, indices, starts, bool(learn), out)
            return SDR.unchecked(state.columns, out[0, : state.active_count].copy())

    @cached_property
    def _lone_row(self) -> tuple[Integers, Indices]:
        """Room for the bounds and the active columns of a batch of one."""
        return np.zeros(2, np.int64), np.empty((1, self._max_winners()), np.int32)

    def run(self, inputs: Batch, learn: bool = True) -> SDRBatch:
        """The active columns for each input in turn. It equals `step` on each, and is faster."""
        batch = SDRBatch.of(inputs, len(self.state.connected_to))
        starts, rows = batch.starts.copy(), 2**20 // self._max_winners() + 1
        indices, counts = [np.zeros(0, np.int32)], [np.zeros(0, np.int64)]
        with self.lock:
            for first in range(0, len(batch), rows):
                part = starts[first : first + rows + 1]
                out = np.full((len(part) - 1, self._max_winners()), -1, np.int32)
                compute_rows(self.state, batch.indices, part, bool(learn), out)
                indices.append(out[out >= 0])
                counts.append(np.count_nonzero(out >= 0, axis=1))
        return SDRBatch(self.state.columns, np.concatenate(indices), np.concatenate(counts))

    def _max_winners(self) -> int:
        return self.state.winners if self.inhibition_radius is None else self.state.columns

    @property
    def permanences(self) -> Floats:
        """A copy, by column and input, with NaN outside each column's pool."""
        held = self.state.permanences[:, : len(self.state.connected_to)]
        return np.where(held == OUTSIDE_POOL, np.nan, held / ONE)

    @property
    def active_duty_cycles(self) -> Singles:
        """How often each column has won lately, from 0 to 1."""
        return self.state.active_duty[: self.state.columns].copy()

    @property
    def overlap_duty_cycles(self) -> Singles:
        """How often each column has reached the stimulus threshold lately, from 0 to 1."""
        return self.state.overlap_duty[: self.state.columns].copy()


def _shape(name: str, shape: Any) -> Shape:
    if not isinstance(shape, tuple | list):
        return whole(name, shape, 1)
    require(len(shape) in (1, 2), f"{name} must have one or two dimensions, not {shape!r}")
    return tuple(whole(name, side, 1) for side in shape)


def _sheet(shape: Shape) -> tuple[int, int]:
    """(height, width): one dimension is a single row."""
    sides = (1, shape) if isinstance(shape, int) else (1, *shape)
    return sides[-2], sides[-1]
