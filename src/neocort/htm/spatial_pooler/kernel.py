"""The spatial pooler's step: overlap, inhibition, learning and boosting. Start at `compute_columns`."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Indices, Integers, Singles
from neocort.core.jit.bits import lowest_bit, unsigned
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import below, derive
from neocort.core.jit.simd import LANES, load, store, where
from neocort.core.jit.struct import Count, Struct, verify
from neocort.htm.permanence import ONE
from neocort.htm.spatial_pooler.inhibition import (
    Topology,
    inhibit_globally,
    inhibit_locally,
    kth_score,
    neighbourhood_maxima,
)

OUTSIDE_POOL = -1
UPDATE_PERIOD = 50
"""Learning steps between updates of the duty cycle under which a column counts as rarely stimulated."""

_MIN_DUTY = 1e-20  # keeps fading duty cycles clear of subnormal floats, which are slow
_INFINITY_BITS = 0x7F800000


class SpatialPoolerState(Struct):
    """A spatial pooler's state. Arrays over columns or inputs are padded to whole lanes."""

    columns: int
    winners: int
    stimulus_threshold: int
    connected: int
    increment: int
    decrement: int
    boost: float
    duty_period: int
    min_duty_share: float
    topology: Topology

    steps: Count = 0
    permanences: NDArray[np.int16]  # by column and input
    active_duty: Singles
    overlap_duty: Singles
    min_duty: Singles

    connected_to: NDArray[np.uint32]  # by input: a bit for each column that is connected to it
    on: NDArray[np.int16]  # by input: 1 if it is on
    inputs_on: Indices
    input_count: int = 0
    overlaps: NDArray[Any]  # always `on` times `connected_to`
    active: Indices
    active_count: int = 0

    steady: int = 0  # whether the same input would make the same columns win
    deferred: int = 0  # learning steps on the present input that the winners have yet to take
    cutoff: int = 0  # the last step's lowest winning score
    changed: Indices
    changes: NDArray[np.int16]
    scores: Singles
    score_bits: Indices  # the same memory: positive floats sort as their bits do

    stored = ("topology", "steps", "permanences", "active_duty", "overlap_duty", "min_duty")

    def validate(self) -> None:
        verify((self.permanences >= OUTSIDE_POOL) & (self.permanences <= ONE), "permanences")
        verify(self.permanences[:, len(self.connected_to) :] == OUTSIDE_POOL, "permanences")
        for shares in (self.active_duty, self.overlap_duty, self.min_duty, self.topology.tie_breakers):
            verify((shares >= 0) & (shares <= 1.001), "duty cycles")
        verify(self.min_duty[self.columns :] == 0, "duty cycles")
        self.connect()

    def connect(self) -> None:
        """Derive `connected_to` from the permanences, before any input is seen."""
        connected = self.connected <= self.permanences[:, : len(self.connected_to)].T
        packed = np.packbits(connected, axis=1, bitorder="little")
        self.connected_to.view(np.uint8)[:, : packed.shape[1]] = packed


@compiled(entry=True)
def init_potential_pools(permanences: NDArray[np.int16], share: float, connected: int, seed: int) -> None:
    """Of each column's inputs marked 0, pool `share`, and connect about half of those."""
    for column in range(len(permanences)):
        row, key = permanences[column], derive(seed, column)
        left = 0
        for bit in range(len(row)):
            left += row[bit] == 0
        wanted = max(int(share * left + 0.5), 1)
        for bit in range(len(row)):
            if row[bit] == 0:
                draw = derive(key, bit)
                pooled = below(draw, left) < wanted
                strong = connected + below(draw >> 31, ONE - connected + 1)
                weak = below(draw >> 31, connected)
                row[bit] = (strong if draw < 0 else weak) if pooled else OUTSIDE_POOL
                left, wanted = left - 1, wanted - pooled


@compiled
def _add_overlaps(pooler: SpatialPoolerState, bits: Indices, count: int, amount: int) -> None:
    for word in range(pooler.connected_to.shape[1]):
        overlaps = load(pooler.overlaps, word * LANES)
        for place in range(count):
            overlaps = where(pooler.connected_to[unsigned(bits[place]), word], overlaps + amount, overlaps)
        store(pooler.overlaps, word * LANES, overlaps)


@compiled
def calculate_overlap(pooler: SpatialPoolerState, bits: Indices) -> None:
    """Count each column's connected inputs that are on, by correcting the last counts for what changed."""
    on, changed = pooler.on, pooler.changed
    risen = 0
    for bit in bits:
        changed[unsigned(risen)] = bit
        risen += on[unsigned(bit)] == 0
        on[unsigned(bit)] = 2
    fallen = 0
    for place in range(pooler.input_count):
        bit = unsigned(pooler.inputs_on[place])
        changed[unsigned(risen + fallen)] = bit
        fallen += on[bit] == 1
        on[bit] = 0
    for place in range(len(bits)):
        pooler.inputs_on[place] = bits[place]
        on[unsigned(bits[place])] = 1
    pooler.input_count = len(bits)
    if risen + fallen > len(bits):
        for start in range(0, len(pooler.overlaps), LANES):
            store(pooler.overlaps, start, 0)
        _add_overlaps(pooler, pooler.inputs_on, len(bits), 1)
    elif risen + fallen:
        _add_overlaps(pooler, changed, risen, 1)
        _add_overlaps(pooler, changed[risen:], fallen, -1)


@compiled
def boost_overlaps(pooler: SpatialPoolerState) -> None:
    """Score the stimulated columns, favouring those that have won less than their share."""
    share = pooler.winners / pooler.columns
    for column in range(pooler.columns):
        overlap = pooler.overlaps[column]
        score = float(overlap) if overlap >= pooler.stimulus_threshold else 0.0
        if pooler.boost and score:
            score *= math.exp(min(max(pooler.boost * (share - pooler.active_duty[column]), -60.0), 60.0))
        pooler.scores[column] = score


@compiled
def inhibit_columns(pooler: SpatialPoolerState) -> int:
    """List the winning columns in `active`, and count them."""
    k, winners = pooler.winners, pooler.active
    if not (pooler.boost or pooler.topology.height):
        if pooler.input_count < pooler.stimulus_threshold:
            return 0
        pooler.cutoff = kth_score(
            pooler.overlaps, k, pooler.cutoff, pooler.stimulus_threshold, pooler.input_count
        )
        return inhibit_globally(pooler.overlaps, k, pooler.cutoff, winners)
    boost_overlaps(pooler)
    if pooler.topology.height:
        return inhibit_locally(pooler.topology, pooler.scores, winners)
    pooler.cutoff = kth_score(pooler.score_bits, k, pooler.cutoff, 1, _INFINITY_BITS)
    return inhibit_globally(pooler.score_bits, k, pooler.cutoff, winners)


@compiled
def _change_permanences(pooler: SpatialPoolerState, column: int) -> None:
    """Add `changes` to a column's pool, and follow each synapse that connects or disconnects."""
    row, changes, connected = pooler.permanences[column], pooler.changes, pooler.connected
    for start in range(0, len(row), LANES):
        old = load(row, start)
        new = min(max(old + load(changes, start), 0), ONE) | old >> 15  # which keeps OUTSIDE_POOL
        store(row, start, new)
        crossed = (old < connected) ^ (new < connected)
        while crossed:
            bit = start + lowest_bit(crossed)
            crossed &= crossed - 1
            pooler.connected_to[bit, column // LANES] ^= 1 << column % LANES
            pooler.overlaps[column] += pooler.on[bit] if row[bit] >= connected else -pooler.on[bit]


@compiled(inline=False)
def adapt_synapses(pooler: SpatialPoolerState) -> None:
    """For each deferred step, winners raise their permanences to inputs that are on and lower the rest."""
    if pooler.deferred:
        rise = min(pooler.deferred * pooler.increment, ONE)
        fall = min(pooler.deferred * pooler.decrement, ONE)
        for start in range(0, len(pooler.on), LANES):
            store(pooler.changes, start, load(pooler.on, start) * (rise + fall) - fall)
        for place in range(pooler.active_count):
            _change_permanences(pooler, pooler.active[place])
        pooler.deferred = 0


@compiled
def update_duty_cycles(pooler: SpatialPoolerState) -> bool:
    """Track how often each column is stimulated, and how often it wins. Says whether any is weak."""
    pooler.steps += 1
    weight, threshold = np.float32(1 / min(pooler.steps, pooler.duty_period)), pooler.stimulus_threshold
    kept, margins = np.float32(1) - weight, load(pooler.overlap_duty, 0)
    for start in range(0, len(pooler.overlaps), LANES):
        stimulated = load(pooler.overlaps, start) >= threshold
        faded = max(load(pooler.overlap_duty, start) * kept, _MIN_DUTY)
        duty = where(stimulated, faded + weight, faded)
        margins = min(margins, duty - load(pooler.min_duty, start))
        store(pooler.overlap_duty, start, duty)
        store(pooler.active_duty, start, max(load(pooler.active_duty, start) * kept, _MIN_DUTY))
    for place in range(pooler.active_count):
        pooler.active_duty[pooler.active[place]] += weight
    return bool(margins < 0)


@compiled
def update_min_duty_cycles(pooler: SpatialPoolerState) -> None:
    """A column is weak under a share of the highest overlap duty cycle in its neighbourhood."""
    floors, most = pooler.min_duty, np.float32(0)
    if pooler.topology.height:
        neighbourhood_maxima(pooler.topology, pooler.overlap_duty, floors)
    else:
        for duty in pooler.overlap_duty:
            most = max(most, duty)
    for column in range(len(floors)):
        busiest = floors[column] if pooler.topology.height else most
        floors[column] = busiest * pooler.min_duty_share if column < pooler.columns else 0


@compiled
def bump_up_weak_columns(pooler: SpatialPoolerState) -> None:
    """A rarely stimulated column has all its permanences raised by a tenth of the connected threshold."""
    for start in range(0, len(pooler.overlap_duty), LANES):
        weak = load(pooler.overlap_duty, start) < load(pooler.min_duty, start)
        while weak:
            for bit in range(0, len(pooler.changes), LANES):
                store(pooler.changes, bit, max(pooler.connected // 10, 1))
            _change_permanences(pooler, start + lowest_bit(weak))
            weak &= weak - 1


@compiled
def _repeats(pooler: SpatialPoolerState, bits: Indices) -> bool:
    """Whether this is the last input again, and its winners stand."""
    if not pooler.steady or len(bits) != pooler.input_count:
        return False
    shared = 0
    for bit in bits:
        shared += pooler.on[unsigned(bit)]
    return shared == len(bits)


@compiled
def compute_columns(pooler: SpatialPoolerState, bits: Indices, learn: bool) -> int:
    """One step on distinct input bits. Returns how many columns won; `pooler.active` lists them.

    Under global inhibition without boosting, learning only widens the winners' lead on the same input. So it
    is deferred while the input repeats, and then done once. Call `adapt_synapses` before returning to Python.
    """
    if not _repeats(pooler, bits):
        adapt_synapses(pooler)
        calculate_overlap(pooler, bits)
        pooler.active_count = inhibit_columns(pooler)
        pooler.steady = not (pooler.boost or pooler.topology.height)
    if learn:
        pooler.deferred += 1
        if update_duty_cycles(pooler):
            adapt_synapses(pooler)
            bump_up_weak_columns(pooler)
            pooler.steady = 0
        if pooler.steps % UPDATE_PERIOD == 0:
            update_min_duty_cycles(pooler)
    return pooler.active_count


@compiled(entry=True)
def compute_rows(
    pooler: SpatialPoolerState, bits: Indices, starts: Integers, learn: bool, out: Indices
) -> None:
    """Step through a batch, writing each row's active columns at the start of that row of `out`."""
    for row in range(len(starts) - 1):
        for place in range(compute_columns(pooler, bits[starts[row] : starts[row + 1]], learn)):
            out[row, place] = pooler.active[place]
    adapt_synapses(pooler)
