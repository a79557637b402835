"""The store of distal segments and their synapses, and the operations that learning makes on it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Arrays, Bytes, Indices, Integers
from neocort.core.jit.bits import count_bits, highest_bit, lowest_bit, unsigned, wide
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, gather, least, load, padded, prefetch, store, where
from neocort.core.jit.struct import Struct, aligned, fresh, take, verify
from neocort.htm.connections.axons import Axons, attach, count_overlaps, detach, new_axons
from neocort.htm.connections.signatures import WORDS, add_to_signature, set_signature
from neocort.htm.permanence import ONE

BLOCK = 16
"""Segments are allotted to a column this many at a time, so that one load covers their counts."""

NONE = -1

_FIRST_BLOCKS = 48  # growing holds the GIL, so a small memory should seldom need to

_BY_SEGMENT = (
    *("sources", "permanences", "signatures", "sizes", "connected_sizes", "cells", "born", "used"),
    *("active_masks", "overlaps", "chosen", "active_before"),
)


class Segments(Struct):
    """Every segment of a layer. A segment is a row of the arrays; a row of size 0 is free.

    No result depends on which row a segment has, or on the order of its synapses.
    """

    cells_per_column: int
    cell_bits: int  # the low bits of a cell's number that a signature ignores
    connected: int
    synapses_per_segment: int
    segments_per_cell: int
    max_segments: int

    count: int = 0
    blocks_used: int = 0
    first_blocks: Indices  # by column
    next_blocks: Indices = fresh(np.zeros, 0, np.int32)  # by block: the same column's next one
    segment_counts: Bytes  # by cell: its number of segments
    axons: Axons  # kept only if `indexed`
    indexed: int = 0
    signed: int = 0  # whether `signatures` are kept
    rewired: int = 0  # set whenever a synapse comes or goes

    sources: NDArray[Any]  # by segment and synapse: the presynaptic cell
    permanences: NDArray[np.int16]  # by segment and synapse; 0 after the last synapse
    signatures: Integers = fresh(np.zeros, (0, WORDS), np.int64)  # by segment: see `signatures`
    sizes: Bytes = fresh(np.zeros, 0, np.uint8)  # how many synapses
    connected_sizes: Bytes = fresh(np.zeros, 0, np.uint8)  # how many connected synapses
    cells: Indices = fresh(np.zeros, 0, np.int32)
    born: Integers = fresh(np.zeros, 0, np.int64)  # the step in which it was made
    used: Integers = fresh(np.zeros, 0, np.int64)  # the step in which it last learned

    active_masks: NDArray[np.uint32]  # scratch: the active synapses, as `compute_activity` last found them
    overlaps: Bytes = fresh(np.zeros, 0, np.uint8)  # scratch: how many active synapses, of any permanence
    chosen: Indices = fresh(np.zeros, 0, np.int32)  # scratch: a list of segments
    active_before: Indices = fresh(np.zeros, 1, np.int32)  # scratch: a running count of its active ones

    def make_room(self, new: int) -> None:
        """Make room for `new` segments in different columns. At the cap, forget the stalest quarter."""
        if self.count + new > self.max_segments:
            live = np.flatnonzero(self.sizes)
            excess = self.count - self.max_segments + max(self.max_segments // 4, new)
            cutoff = np.partition(self.used[live], excess - 1)[excess - 1]
            _destroy_all(self, live[self.used[live] <= cutoff])
        # All segments and a quarter to spare, a part-full block for each column, and this step's.
        most_blocks = 5 * self.max_segments // (4 * BLOCK) + 1 + len(self.first_blocks) + new
        if self.blocks_used + new > most_blocks:
            self.restore(self.export())  # packs the blocks that forgetting has left part empty
        if self.blocks_used + new > len(self.next_blocks):
            self._resize(min(max(2 * self.blocks_used + 2 * new, _FIRST_BLOCKS), most_blocks))

    def keep_index(self) -> None:
        """From now on, keep the axons too."""
        self.indexed = 1
        self.restore(self.export())

    def _resize(self, blocks: int) -> None:
        rows = self.blocks_used * BLOCK
        for name in _BY_SEGMENT:
            old = getattr(self, name)
            new = aligned((blocks * BLOCK + LANES, *old.shape[1:]), old.dtype)
            new[:rows] = old[:rows]
            setattr(self, name, new)
        self.next_blocks = np.resize(self.next_blocks, blocks)
        if self.indexed:
            self.axons.reserve(min(blocks * BLOCK, self.max_segments) * self.synapses_per_segment)

    def export(self) -> Arrays:
        """The segments in order of cell and age, with their synapses end to end."""
        live = np.flatnonzero(self.sizes)
        live = live[np.lexsort((self.born[live], self.cells[live]))]
        permanences = self.permanences[live]
        present = permanences > 0
        synapses = {"sources": self.sources[live][present], "permanences": permanences[present]}
        return {name: getattr(self, name)[live] for name in ("cells", "sizes", "born", "used")} | synapses

    def restore(self, arrays: Arrays) -> None:
        cells = take(arrays, "cells", np.int32, (None,))
        sizes = take(arrays, "sizes", np.uint8, cells.shape)
        born, used = (take(arrays, name, np.int64, cells.shape) for name in ("born", "used"))
        sources = take(arrays, "sources", self.sources.dtype, (int(sizes.sum()),))
        permanences = take(arrays, "permanences", np.int16, sources.shape)
        verify((cells >= 0) & (cells < len(self.segment_counts)), "segments")
        verify(len(cells) <= self.max_segments, "segments")
        verify(np.bincount(cells) <= self.segments_per_cell, "segments")
        verify((sizes > 0) & (sizes <= self.synapses_per_segment), "segments")
        verify((sources < len(self.axons.heads)) & (permanences > 0) & (permanences <= ONE), "synapses")

        self.count = self.blocks_used = self.signed = 0
        self.first_blocks[:], self.segment_counts[:] = NONE, 0
        self.axons = new_axons(len(self.axons.heads))
        self._resize(int(np.ceil(np.bincount(cells // self.cells_per_column) / BLOCK).sum()))
        verify(_create_all(self, cells, sizes, born, used, sources, permanences), "synapses")


def new_segments(columns: int, cells_per_column: int, sources: int, **limits: Any) -> Segments:
    """An empty store, whose synapses may come from `sources` cells."""
    width = padded(limits["synapses_per_segment"])
    return Segments(
        cells_per_column=cells_per_column,
        cell_bits=cells_per_column.bit_length() - 1,
        **limits,
        first_blocks=np.full(columns, NONE, np.int32),
        segment_counts=np.zeros(columns * cells_per_column, np.uint8),
        axons=new_axons(sources),
        sources=np.zeros((0, width), np.uint16 if sources <= 2**16 else np.uint32),
        permanences=np.zeros((0, width), np.int16),
        active_masks=np.zeros((0, width // LANES), np.uint32),
    )


@compiled
def has_room(layer: Segments, new: int) -> bool:
    """Whether `new` segments fit. Compiled code cannot allocate: if not, Python calls `make_room`."""
    return layer.count + new <= layer.max_segments and layer.blocks_used + new <= len(layer.next_blocks)


@compiled
def at_least(counts: Bytes, block: int, threshold: int) -> int:
    """The mask of the block's segments whose count reaches `threshold`."""
    return (load(counts, block * BLOCK) >= threshold) & ((1 << BLOCK) - 1)  # type: ignore[no-any-return]


@compiled
def prefetch_segment(layer: Segments, segment: int) -> None:
    """Start to bring a segment's synapses into the cache."""
    prefetch(layer.sources, segment * layer.sources.shape[1])
    prefetch(layer.permanences, segment * layer.sources.shape[1])


@compiled
def compute_activity(layer: Segments, segment: int, active: Bytes) -> int:
    """Count a segment's synapses from active cells into `overlaps`, and return how many are connected."""
    potential = connected = 0
    row = unsigned(segment)
    for word in range(layer.active_masks.shape[1]):
        permanences = load(layer.permanences[row], word * LANES)
        active_mask = gather(active, layer.sources[row], word * LANES) & (permanences > 0)
        layer.active_masks[row, word] = active_mask
        potential += count_bits(active_mask)
        connected += count_bits(active_mask & (permanences >= layer.connected))
        if layer.sizes[row] <= (word + 1) * LANES:
            break
    layer.overlaps[row] = potential
    return connected


@compiled
def compute_overlaps(layer: Segments, active: Indices) -> None:
    """Count every segment's synapses from these cells into `overlaps`. The layer must be `indexed`."""
    for start in range(0, layer.blocks_used * BLOCK, LANES):
        store(layer.overlaps, start, 0)
    count_overlaps(layer.axons, active, layer.overlaps)


@compiled
def adapt_segment(layer: Segments, segment: int, active_change: int, inactive_change: int) -> int:
    """Change a segment's permanences after `compute_activity`, and remove the synapses that reach zero.

    Returns how many of its synapses were active.
    """
    potential = connected = size = 0
    row = unsigned(segment)
    for word in range(layer.active_masks.shape[1]):
        old, active = load(layer.permanences[row], word * LANES), layer.active_masks[row, word]
        new = min(max(where(active, old + active_change, old + inactive_change), 0), ONE)
        store(layer.permanences[row], word * LANES, new)
        potential += count_bits(active)
        connected += count_bits(new >= layer.connected)
        size += count_bits(new > 0)
        if layer.sizes[row] <= (word + 1) * LANES:
            break
    layer.connected_sizes[row] = connected
    if size < layer.sizes[row]:
        _prune(layer, segment)
    return potential


@compiled
def _destroy_synapse(layer: Segments, segment: int, place: int) -> None:
    """Remove a synapse, moving the last into its place."""
    row, last = unsigned(segment), unsigned(layer.sizes[unsigned(segment)] - 1)
    sources, permanences, place = layer.sources[row], layer.permanences[row], unsigned(place)
    if layer.indexed:
        detach(layer.axons, sources[place], segment)
    sources[place], permanences[place] = sources[last], permanences[last]
    permanences[last], layer.sizes[row], layer.rewired = 0, last, 1


@compiled(inline=False)
def _prune(layer: Segments, segment: int) -> None:
    """Remove the synapses at zero, and the segment if none is left."""
    row = unsigned(segment)
    for start in range((layer.sizes[row] - 1) // LANES * LANES, -1, -LANES):
        zeros = (load(layer.permanences[row], start) == 0) & ((1 << min(layer.sizes[row] - start, LANES)) - 1)
        while zeros:
            _destroy_synapse(layer, segment, start + highest_bit(zeros))
            zeros ^= 1 << highest_bit(zeros)
    if layer.signed:
        _update_signature(layer, segment)
    if layer.sizes[row] == 0:
        layer.segment_counts[layer.cells[row]] -= 1
        layer.count -= 1


@compiled
def _update_signature(layer: Segments, segment: int) -> None:
    set_signature(layer.signatures[segment], layer.sources[segment, : layer.sizes[segment]], layer.cell_bits)


@compiled
def keep_signatures(layer: Segments) -> None:
    """From now on, keep each segment's signature."""
    if not layer.signed:
        for segment in range(layer.blocks_used * BLOCK):
            _update_signature(layer, segment)
        layer.signed = 1


@compiled
def has_synapse(layer: Segments, segment: int, source: int) -> bool:
    """Whether the segment has a synapse from `source`."""
    found, row = 0, unsigned(segment)
    for start in range(0, layer.sizes[row], LANES):
        found |= (load(layer.sources[row], start) == source) & (load(layer.permanences[row], start) > 0)
    return found != 0


@compiled
def create_synapse(layer: Segments, segment: int, source: int, permanence: int) -> None:
    """Add a synapse to a segment that is under its cap."""
    row = unsigned(segment)
    place = layer.sizes[row]
    layer.sources[row, place], layer.permanences[row, place] = source, permanence
    layer.sizes[row], layer.rewired = place + 1, 1
    layer.connected_sizes[row] += permanence >= layer.connected
    if layer.indexed:
        attach(layer.axons, source, segment)
    if layer.signed:
        add_to_signature(layer.signatures[row], source, layer.cell_bits)


@compiled
def destroy_weakest_synapse(layer: Segments, segment: int, spared: Bytes) -> None:
    """Remove the weakest synapse that is not from a spared cell; of equals, the one from the lowest cell."""
    row, weakest, lowest = unsigned(segment), 0, 1 << 62
    for start in range(0, layer.sizes[row], LANES):
        sources, permanences = load(layer.sources[row], start), load(layer.permanences[row], start)
        priorities = where(gather(spared, layer.sources[row], start), permanences + ONE, permanences)
        priorities = where(permanences > 0, priorities, 3 * ONE)
        equals = priorities == least(priorities)
        source = least(where(equals, sources, -1))
        rank = least(priorities) << 32 | source
        if rank < lowest:
            weakest, lowest = start + lowest_bit(equals & (sources == source)), rank
    layer.connected_sizes[row] -= layer.permanences[row, unsigned(weakest)] >= layer.connected
    _destroy_synapse(layer, segment, weakest)
    if layer.signed:
        _update_signature(layer, segment)


@compiled
def _destroy_segment(layer: Segments, segment: int) -> None:
    for start in range(0, layer.sizes[segment], LANES):
        store(layer.permanences[segment], start, 0)
    layer.connected_sizes[segment] = 0
    _prune(layer, segment)


@compiled
def _least_recently_used(layer: Segments, cell: int) -> int:
    """The cell's segment that has gone longest without learning; of equals, the oldest."""
    oldest, block = NONE, wide(layer.first_blocks[cell // layer.cells_per_column])
    while block != NONE:
        mask = (load(layer.cells, block * BLOCK) == cell) & at_least(layer.sizes, block, 1)
        while mask:
            segment = block * BLOCK + lowest_bit(mask)
            mask &= mask - 1
            lead = layer.used[oldest] - layer.used[segment]
            if oldest == NONE or lead > 0 or (lead == 0 and layer.born[segment] < layer.born[oldest]):
                oldest = segment
        block = layer.next_blocks[block]
    return oldest


@compiled(inline=False)
def create_segment(layer: Segments, cell: int, step: int) -> int:
    """A new segment, which must be given a synapse before its column gets another segment."""
    if layer.segment_counts[cell] == layer.segments_per_cell:
        _destroy_segment(layer, _least_recently_used(layer, cell))
    column = cell // layer.cells_per_column
    block = wide(layer.first_blocks[column])
    while block != NONE and count_bits(at_least(layer.sizes, block, 1)) == BLOCK:
        block = layer.next_blocks[block]
    if block == NONE:
        block = layer.blocks_used
        layer.blocks_used += 1
        layer.next_blocks[block], layer.first_blocks[column] = layer.first_blocks[column], block
    segment = block * BLOCK + lowest_bit(~at_least(layer.sizes, block, 1))
    layer.cells[segment], layer.born[segment], layer.used[segment] = cell, step, step
    layer.active_masks[segment, 0] = layer.overlaps[segment] = 0
    layer.segment_counts[cell] += 1
    layer.count += 1
    return segment


@compiled
def destroy_segments(layer: Segments) -> None:
    """Destroy every segment."""
    for segment in range(layer.blocks_used * BLOCK):
        if layer.sizes[segment]:
            _destroy_segment(layer, segment)
    layer.blocks_used = 0
    for column in range(len(layer.first_blocks)):
        layer.first_blocks[column] = NONE


@compiled
def best_overlap(layer: Segments, columns: Indices, born_before: int) -> int:
    """The highest of `overlaps` among these columns' segments that are old enough."""
    best = 0
    for column in columns:
        block = wide(layer.first_blocks[column])
        while block != NONE:
            mask = at_least(layer.overlaps, block, min(best + 1, 255)) & at_least(layer.sizes, block, 1)
            while mask:
                segment = block * BLOCK + lowest_bit(mask)
                mask &= mask - 1
                best = max(best, wide(layer.overlaps[segment]) * (layer.born[segment] < born_before))
            block = layer.next_blocks[block]
    return best


@compiled(entry=True)
def _destroy_all(layer: Segments, segments: Integers) -> None:
    for segment in segments:
        _destroy_segment(layer, segment)


@compiled(entry=True)
def _create_all(
    layer: Segments,
    cells: Indices,
    sizes: Bytes,
    born: Integers,
    used: Integers,
    sources: NDArray[Any],
    permanences: NDArray[np.int16],
) -> bool:
    """Fill an empty store from `export`'s arrays. False if a segment lists a source twice."""
    first = 0
    for place in range(len(cells)):
        segment = create_segment(layer, cells[place], born[place])
        layer.used[segment] = used[place]
        for synapse in range(first, first + sizes[place]):
            if has_synapse(layer, segment, sources[synapse]):
                return False
            create_synapse(layer, segment, sources[synapse], permanences[synapse])
        first += sizes[place]
    return True
