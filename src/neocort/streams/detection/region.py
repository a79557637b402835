"""A region: a temporal memory that knows the shapes that a field has made at one time scale.

Every `stride` rows the region takes a tick: the field's mean over those rows and, as a second
feature, its mean step. The latest mean picks the active columns, and the last few ticks, each
through a scalar encoder, are the distal input. A shape that no segment knows bursts and grows one.
The surprise is graded: the share of its input that the best segment lacked, times the encoder's
radius, which makes it the mean distance to the nearest known shape in the field's own unit.
"""

import math

import numpy as np

from neocort.core.arrays import Booleans, Floats, Indices
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, fresh, verify
from neocort.htm import TemporalMemory
from neocort.htm.connections.segments import best_overlap, destroy_segments, has_room
from neocort.htm.temporal_memory.kernel import TemporalMemoryState, activate_cell, compute, deactivate_cells

TICKS = 512
"""How many ticks are kept, to be learned again when the encoder's radius changes."""

ACTIVE_COLUMNS = 2

_COLUMNS = 32
_SYNAPSES = 32  # on a segment: one for each active bit of a shape
_NEW_ENOUGH = 3  # learning nearer shapes would only push rare ones out
_BITS = 256  # in the periodic encoder of each input
_GOLDEN = (math.sqrt(5) - 1) / 2  # staggers the encoders' bins, and keeps round values off their edges


class Region(Struct):
    """One time scale of one field."""

    stride: int
    length: int  # ticks in a shape
    width: int  # active bits in each input's encoder

    rows: int = 0  # in the tick under way
    sums: Floats
    tick_count: int = 0
    ticks: Floats  # a ring, by tick and feature
    learnable: Booleans = fresh(np.zeros, TICKS, np.bool_)  # a ring: whether that tick's shape was learned
    met: int = 0  # ticks taken with learning on
    replayed: int = 0  # the memory knows the ticks before this one
    radius: float = 0.0  # inputs this far apart share no bit
    origin: float = 0.0
    surprise: float = 0.0
    memory: TemporalMemoryState
    columns: Indices = fresh(np.zeros, ACTIVE_COLUMNS, np.int32)  # scratch

    stored = (
        *("rows", "sums", "tick_count", "ticks", "learnable", "met", "replayed"),
        *("radius", "origin", "surprise", "memory"),
    )

    def validate(self) -> None:
        verify(0 <= self.tick_count - self.replayed <= TICKS and self.radius >= 0, "region")
        verify(np.isfinite([self.radius, self.origin, *self.sums, *self.ticks.flat]), "region")


def new_region(stride: int, length: int, features: int, seed: int) -> Region:
    """A region that knows no shape."""
    memory = TemporalMemory(
        _COLUMNS,
        cells_per_column=1,
        external_inputs=length * features * _BITS,
        new_synapses=_SYNAPSES,
        activation_threshold=_SYNAPSES,  # a segment that took in its near misses would drift from its shape
        matching_threshold=_SYNAPSES,
        initial=0.5,
        segments_per_cell=128,
        max_segments=_COLUMNS * 128 + ACTIVE_COLUMNS,
        seed=seed,
    )
    memory.state.filter_from = 2**62  # a graded surprise needs the overlaps of segments that do not match
    return Region(
        stride=stride,
        length=length,
        width=_SYNAPSES // (length * features),
        sums=np.zeros(features),
        ticks=np.zeros((TICKS, features)),
        memory=memory.state,
    )


@compiled
def _bin(position: float) -> int:
    return int(np.floor(min(max(position, -1e15), 1e15)))


@compiled
def encode_shape(region: Region, tick: int) -> None:
    """Make the shape that ends at a tick the distal input, and choose the columns for its last mean."""
    memory, encoder = region.memory, 0
    deactivate_cells(memory)
    for age in range(region.length):
        for feature in range(region.ticks.shape[1]):
            value = region.ticks[(tick - age) % TICKS, feature] - (0.0 if feature else region.origin)
            first = _bin(value / region.radius * region.width + (encoder + 1) * _GOLDEN)
            for bit in range(first, first + region.width):
                activate_cell(memory, _COLUMNS + encoder * _BITS + bit % _BITS)
            encoder += 1
    first = _bin((region.ticks[tick % TICKS, 0] - region.origin) / region.radius + _GOLDEN)
    for place in range(ACTIVE_COLUMNS):
        region.columns[place] = (first + place) % _COLUMNS


@compiled(inline=False)
def _meet(region: Region, tick: int, learn: bool) -> int:
    """How many bits of a shape the nearest known one lacks. It is learned unless one is very near.

    Shapes that overlap it in time do not count as known, or a slow fault would excuse itself.
    """
    layer, lacking = region.memory.segments, 0
    for learning in range(1 + learn):
        encode_shape(region, tick)
        region.memory.steps = tick  # so that segments are dated by their ticks
        compute(region.memory, region.columns, learning == 1)
        if not learning:
            lacking = _SYNAPSES - best_overlap(layer, region.columns, tick - region.length + 1)
        if lacking < _NEW_ENOUGH:
            break
    return lacking


@compiled
def rescale(region: Region, radius: float, origin: float) -> None:
    """Change the encoder's radius, if it is far from this one. `catch_up` then relearns the kept ticks."""
    if radius > 0 and not region.radius / 2 < radius < region.radius * 2:
        region.radius, region.origin = radius, origin
        region.replayed = max(region.tick_count - TICKS + region.length, 0)
        destroy_segments(region.memory.segments)


@compiled
def catch_up(region: Region) -> bool:
    """Get ready for a row. False if the memory first needs room."""
    while has_room(region.memory.segments, ACTIVE_COLUMNS):
        if region.replayed == region.tick_count:
            return True
        if region.learnable[region.replayed % TICKS]:
            _meet(region, region.replayed, True)
        region.replayed += 1
    return False


@compiled
def sense(region: Region, value: float, step: float, rows: int, learn: bool) -> bool:
    """Take a value that stands for `rows` rows, and its distance from the last. True if that ends a tick."""
    region.rows += rows
    for feature in range(len(region.sums)):
        region.sums[feature] += rows * (step if feature else value)
    if region.rows < region.stride:
        return False
    tick = region.tick_count
    for feature in range(len(region.sums)):
        region.ticks[tick % TICKS, feature], region.sums[feature] = region.sums[feature] / region.rows, 0.0
    region.learnable[tick % TICKS] = learn = learn and tick >= region.length
    region.met += learn
    region.rows, region.tick_count, region.replayed = 0, tick + 1, tick + 1
    if region.radius:
        region.surprise = _meet(region, tick, learn) / _SYNAPSES * region.radius
    return True
