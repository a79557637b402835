"""The temporal memory's step, by the rules of Hawkins and Ahmad 2016. Start reading at `compute`.

The pseudocode takes one column at a time. Here each rule runs over all the columns that it applies to, and
cells become active last, since the rules before need the previous step's.
"""

import numpy as np

from neocort.core.arrays import Arrays, Bytes, Floats, Indices, Integers
from neocort.core.jit.bits import list_bits, lowest_bit, unsigned, wide
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import below, derive
from neocort.core.jit.simd import LANES, load, store
from neocort.core.jit.struct import Count, Struct, fresh, take, verify
from neocort.htm.connections.segments import (
    BLOCK,
    NONE,
    Segments,
    adapt_segment,
    at_least,
    compute_activity,
    compute_overlaps,
    create_segment,
    create_synapse,
    destroy_weakest_synapse,
    has_room,
    has_synapse,
    keep_signatures,
    prefetch_segment,
)
from neocort.htm.connections.signatures import WORDS, min_inactive, set_signature


class TemporalMemoryState(Struct):
    """A temporal memory's state. External inputs are numbered as cells after its own."""

    activation_threshold: int
    matching_threshold: int
    new_synapses: int
    initial: int
    increment: int
    decrement: int
    punishment: int
    seed: int

    steps: Count = 0
    anomaly: float = 0.0
    segments: Segments
    is_active: Bytes  # by cell
    active: Indices
    active_count: int = 0
    winners: Indices
    winner_count: int = 0

    counted: int = 0  # whether `segments.overlaps` is that of the active cells
    steady: int = 0  # whether the last step's columns, if they came again, would choose the same segments
    columns: Indices  # the last step's, if it was steady
    column_count: int = 0
    filter_from: int = 8192  # segments; with fewer it costs more than it saves, and every overlap is counted
    filtering: int = 0
    signature: Integers = fresh(np.zeros, WORDS, np.int64)  # scratch: of the active cells
    chosen_count: int = 0  # how many of `segments.chosen` learn in this step
    ends: Indices  # scratch: where each active column's candidates end
    bursting: Indices  # scratch: the winner of each column that bursts
    column_is_active: Bytes  # scratch
    shuffled: Indices  # scratch: the winners
    picks: Indices  # scratch: those of them that a segment grows to

    stored = ("steps", "anomaly", "segments")

    def export(self) -> Arrays:
        active, winners = self.active[: self.active_count], self.winners[: self.winner_count]
        return super().export() | {"active": np.sort(active), "winners": np.sort(winners)}

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        verify(0 <= self.anomaly <= 1, "anomaly")
        active, winners = (take(arrays, name, np.int32, (None,)) for name in ("active", "winners"))
        verify((active >= 0) & (active < len(self.is_active)), "active cells")
        verify((np.diff(active) > 0).all() and (np.diff(winners) > 0).all(), "active cells")
        verify(np.isin(winners, active), "winner cells")
        self.reset()
        self.add_active(active, winners)

    def add_active(self, active: Indices, winners: Indices) -> None:
        """Make more cells active, and some of those winners. All are above the present ones."""
        self.is_active[active] = 1
        self.active[self.active_count :][: len(active)] = active
        self.winners[self.winner_count :][: len(winners)] = winners
        self.active_count += len(active)
        self.winner_count += len(winners)
        self.counted = self.steady = 0

    def reset(self) -> None:
        """Make every cell inactive, so that the next input starts a sequence."""
        self.is_active[self.active[: self.active_count]] = 0
        self.active_count = self.winner_count = self.counted = self.steady = 0

    def make_room(self, columns: int) -> None:
        """Make room for a learning step with that many active columns."""
        self.segments.make_room(columns)
        self.counted = self.steady = 0


@compiled
def deactivate_cells(memory: TemporalMemoryState) -> None:
    """Make every cell inactive."""
    for place in range(memory.active_count):
        memory.is_active[unsigned(memory.active[place])] = 0
    memory.active_count = memory.winner_count = memory.counted = memory.steady = 0


@compiled
def activate_cell(memory: TemporalMemoryState, cell: int) -> None:
    """Make an inactive cell active and a winner."""
    memory.is_active[cell] = 1
    memory.active[memory.active_count] = memory.winners[memory.winner_count] = cell
    memory.active_count += 1
    memory.winner_count += 1
    memory.counted = memory.steady = 0


@compiled
def _prepare_search(memory: TemporalMemoryState) -> None:
    """Count every segment's active synapses through the axons, or without those, get ready to filter."""
    layer = memory.segments
    if layer.indexed and not memory.counted:
        compute_overlaps(layer, memory.active[: memory.active_count])
        memory.counted = 1
    memory.filtering = not layer.indexed and layer.count >= memory.filter_from
    if memory.filtering:
        keep_signatures(layer)
        set_signature(memory.signature, memory.active[: memory.active_count], layer.cell_bits)


@compiled
def _filter(memory: TemporalMemoryState, block: int, mask: int) -> int:
    """Those of a block's segments in `mask` that may be matching. The others' overlaps count as 0."""
    layer, kept = memory.segments, 0
    if not memory.filtering:
        return mask
    while mask:
        place = lowest_bit(mask)
        mask &= mask - 1
        segment = unsigned(block * BLOCK + place)
        layer.overlaps[segment] = 0
        most = wide(layer.sizes[segment]) - min_inactive(layer.signatures[segment], memory.signature)
        kept |= wide(most >= memory.matching_threshold) << place
    return kept


@compiled
def _list_candidates(memory: TemporalMemoryState, columns: Indices) -> int:
    """List, column by column, the segments that may be active, and count them."""
    layer, threshold, count = memory.segments, memory.activation_threshold, 0
    bounds = layer.overlaps if layer.indexed else layer.connected_sizes
    for place in range(len(columns)):
        block = wide(layer.first_blocks[unsigned(columns[place])])
        while block != NONE:
            mask = _filter(memory, block, at_least(bounds, block, threshold))
            count = list_bits(layer.chosen, count, mask, block * BLOCK)
            block = layer.next_blocks[unsigned(block)]
        memory.ends[place] = count
    return count


@compiled
def activate_dendrites(memory: TemporalMemoryState, columns: Indices) -> int:
    """Choose the columns' active segments. Lists the columns without one in `bursting`, and counts them."""
    layer, threshold, count = memory.segments, memory.activation_threshold, 0
    candidates = _list_candidates(memory, columns)
    for place in range(candidates):
        prefetch_segment(layer, layer.chosen[place + 4])
        count += compute_activity(layer, layer.chosen[place], memory.is_active) >= threshold
        layer.active_before[place + 1] = count
    for place in range(candidates):  # apart, or each count would wait for the place of the last store
        layer.chosen[unsigned(layer.active_before[place])] = layer.chosen[place]
    memory.chosen_count, bursts, before = count, 0, 0
    for place in range(len(columns)):
        so_far = layer.active_before[unsigned(memory.ends[place])]
        memory.bursting[unsigned(bursts)] = columns[place]
        bursts, before = bursts + (so_far == before), so_far
    return bursts


@compiled
def best_matching_segment(memory: TemporalMemoryState, column: int) -> int:
    """The column's matching segment with the most active synapses; of equals, the oldest."""
    layer, best, most = memory.segments, NONE, memory.matching_threshold
    bounds, activation = layer.overlaps if layer.indexed else layer.sizes, memory.activation_threshold
    block = wide(layer.first_blocks[column])
    while block != NONE:
        mask = at_least(bounds, block, most)
        counted = 0 if layer.indexed else mask & at_least(layer.connected_sizes, block, activation)
        mask = counted & at_least(layer.overlaps, block, most) | _filter(memory, block, mask & ~counted)
        while mask:
            segment = block * BLOCK + lowest_bit(mask)
            mask &= mask - 1
            if not counted >> segment % BLOCK & 1:  # in the search for active segments
                compute_activity(layer, segment, memory.is_active)
            potential = wide(layer.overlaps[segment])
            if potential > most or (
                potential == most and (best == NONE or layer.born[segment] < layer.born[best])
            ):
                best, most = segment, potential
        block = layer.next_blocks[block]
    return best


@compiled
def least_used_cell(memory: TemporalMemoryState, column: int) -> int:
    """The column's cell with the fewest segments; of equals, one at random."""
    first = column * memory.segments.cells_per_column
    counts = memory.segments.segment_counts[first : first + memory.segments.cells_per_column]
    fewest, ties = counts[0], 0
    for count in counts:
        fewest = min(fewest, count)
    for count in counts:
        ties += count == fewest
    left, place = below(derive(derive(memory.seed, memory.steps), ~column), ties), -1
    while left >= 0:
        place += 1
        left -= counts[place] == fewest
    return first + place


@compiled
def burst_column(memory: TemporalMemoryState, column: int, learn: bool) -> int:
    """The winner of a column that was not predicted. Its best matching segment is chosen, or a new one."""
    layer = memory.segments
    segment = best_matching_segment(memory, column)
    winner = least_used_cell(memory, column) if segment == NONE else wide(layer.cells[segment])
    if segment == NONE and learn and memory.winner_count:
        segment = create_segment(layer, winner, memory.steps)
    if segment != NONE:
        layer.chosen[memory.chosen_count] = segment
        memory.chosen_count += 1
    return winner


@compiled
def grow_synapses(
    memory: TemporalMemoryState, segment: int, wanted: int, candidates: Indices, key: int, spared: Bytes
) -> None:
    """Grow synapses to a random sample of `candidates`, shuffling them. At the cap, the weakest make way."""
    layer, count = memory.segments, len(candidates)
    picked = 0
    while picked < wanted and count:
        place = unsigned(below(derive(key, count), count))
        count -= 1
        source, candidates[place] = candidates[place], candidates[unsigned(count)]
        memory.picks[unsigned(picked)] = source
        picked += not has_synapse(layer, segment, source)
    for _ in range(layer.sizes[unsigned(segment)] + picked - layer.synapses_per_segment):
        destroy_weakest_synapse(layer, segment, spared)
    for place in range(picked):
        create_synapse(layer, segment, memory.picks[place], memory.initial)


@compiled
def _grow_to_winners(memory: TemporalMemoryState, segment: int, wanted: int) -> None:
    layer, count = memory.segments, memory.winner_count
    key = derive(derive(derive(memory.seed, memory.steps), layer.cells[segment]), layer.born[segment])
    for start in range(0, count, LANES):
        store(memory.shuffled, start, load(memory.winners, start))
    grow_synapses(memory, segment, wanted, memory.shuffled[:count], key, memory.is_active)


@compiled
def _sort_winners(memory: TemporalMemoryState) -> None:
    """An insertion sort: the list is out of order only within columns."""
    winners = memory.winners
    for end in range(1, memory.winner_count):
        cell, place = winners[end], end
        while place and winners[place - 1] > cell:
            winners[place] = winners[place - 1]
            place -= 1
        winners[place] = cell


@compiled
def _adapt_and_grow(memory: TemporalMemoryState) -> None:
    """Chosen segments reinforce their active synapses, weaken the others, and grow up to `new_synapses`."""
    layer, in_order = memory.segments, False
    for place in range(memory.chosen_count):
        segment = layer.chosen[place]
        layer.used[segment] = memory.steps
        wanted = memory.new_synapses - adapt_segment(layer, segment, memory.increment, -memory.decrement)
        if wanted > 0:
            if not in_order:
                _sort_winners(memory)
                in_order = True
            _grow_to_winners(memory, segment, wanted)


@compiled
def punish_predicted_columns(memory: TemporalMemoryState, columns: Indices) -> None:
    """Matching segments in columns that stayed inactive weaken their active synapses."""
    layer, height = memory.segments, unsigned(memory.segments.cells_per_column)
    for column in columns:
        memory.column_is_active[column] = 1
    for start in range(0, layer.blocks_used * BLOCK, LANES):
        mask = load(layer.overlaps, start) >= memory.matching_threshold
        while mask:
            segment = start + lowest_bit(mask)
            mask &= mask - 1
            if not memory.column_is_active[unsigned(layer.cells[segment]) // height]:
                compute_activity(layer, segment, memory.is_active)
                adapt_segment(layer, segment, -memory.punishment, 0)
    for column in columns:
        memory.column_is_active[column] = 0


@compiled
def activate_predicted_columns(memory: TemporalMemoryState, active_segments: Indices) -> None:
    """The cells with an active segment become the active cells, and the winners."""
    is_active, active, winners, count = memory.is_active, memory.active, memory.winners, 0
    deactivate_cells(memory)
    for segment in active_segments:
        cell = unsigned(memory.segments.cells[unsigned(segment)])
        active[unsigned(count)] = winners[unsigned(count)] = cell
        count += 1 - is_active[cell]
        is_active[cell] = 1
    memory.active_count = memory.winner_count = count


@compiled
def activate_bursting_columns(memory: TemporalMemoryState, bursts: int) -> None:
    """All cells of each bursting column become active too, and the one that `burst_column` chose wins."""
    is_active, active, count = memory.is_active, memory.active, memory.active_count
    height = memory.segments.cells_per_column
    for place in range(bursts):
        memory.winners[count + place] = winner = memory.bursting[place]
        first, end = winner - winner % height, count + place * height
        for cell in range(height):
            active[unsigned(end + cell)], is_active[unsigned(first + cell)] = first + cell, 1
    memory.active_count, memory.winner_count = count + bursts * height, count + bursts


@compiled
def _are_active(memory: TemporalMemoryState, segments: Indices) -> bool:
    """Whether the cell of each of these segments is active."""
    count = 0
    for segment in segments:
        count += memory.is_active[unsigned(memory.segments.cells[unsigned(segment)])]
    return count == len(segments)


@compiled
def _repeats(memory: TemporalMemoryState, columns: Indices) -> bool:
    """Whether the last step was steady, and had these columns."""
    if not memory.steady or len(columns) != memory.column_count:
        return False
    differences = 0
    for place in range(len(columns)):
        differences |= columns[place] ^ memory.columns[place]
    return differences == 0


@compiled(inline=False)
def compute(memory: TemporalMemoryState, columns: Indices, learn: bool) -> float:
    """One step on distinct active columns, once `has_room` holds. Returns the share of them that burst.

    A step is steady if it leaves the same cells active, and no synapse comes or goes. If its columns then
    come again, as they do in half the rows of real streams, the same segments learn and no search is needed.
    """
    layer, repeated, bursts = memory.segments, _repeats(memory, columns), 0
    layer.rewired = 0
    if not repeated:
        _prepare_search(memory)
        bursts = activate_dendrites(memory, columns)
    predicted = memory.chosen_count
    for place in range(bursts):
        memory.bursting[place] = burst_column(memory, memory.bursting[place], learn)
    if learn:
        _adapt_and_grow(memory)
        if memory.punishment:
            punish_predicted_columns(memory, columns)
    steady, before = not (bursts or layer.rewired), memory.active_count
    if not repeated:
        steady = steady and _are_active(memory, layer.chosen[:predicted])
        activate_predicted_columns(memory, layer.chosen[:predicted])
        activate_bursting_columns(memory, bursts)
        memory.column_count = len(columns)
        for place in range(len(columns)):
            memory.columns[place] = columns[place]
    memory.steady = steady and memory.active_count == before
    memory.steps += 1
    memory.anomaly = bursts / max(len(columns), 1)
    return memory.anomaly


@compiled(entry=True)
def compute_rows(
    memory: TemporalMemoryState, columns: Indices, starts: Integers, learn: bool, out: Floats
) -> int:
    """Step through a batch, writing each anomaly. Returns how many rows it did before it needed room."""
    for row in range(len(starts) - 1):
        if learn and not has_room(memory.segments, starts[row + 1] - starts[row]):
            return row
        out[row] = compute(memory, columns[starts[row] : starts[row + 1]], learn)
    return len(starts) - 1


@compiled(entry=True)
def list_active_segments(memory: TemporalMemoryState) -> int:
    """List in `segments.chosen` every segment that the active cells activate, and count them."""
    _prepare_search(memory)
    layer, count, memory.steady = memory.segments, 0, 0
    for start in range(0, layer.blocks_used * BLOCK, LANES):
        mask = load(layer.overlaps, start) >= memory.activation_threshold
        while mask:
            layer.chosen[count] = segment = start + lowest_bit(mask)
            mask &= mask - 1
            count += compute_activity(layer, segment, memory.is_active) >= memory.activation_threshold
    return count
