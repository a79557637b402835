"""The temporal pooler's step, by the rules of 2011: activate, predict, and apply the queued updates."""

import numpy as np

from neocort.core.arrays import Arrays, Bytes, Indices, Integers
from neocort.core.jit.bits import list_bits, lowest_bit, unsigned, wide
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import derive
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
    has_room,
)
from neocort.htm.temporal_memory.kernel import TemporalMemoryState, grow_synapses, least_used_cell
from neocort.htm.temporal_pooler.updates import SegmentUpdates, enqueue

PREDICTIVE, THROUGH_LEARNING = 1, 2

_SPARSE = {"active": 1, "learning": 1, "predictive": THROUGH_LEARNING, "match_overlaps": 255}
"""The arrays that are stored as their entries above zero, and the most that one may be."""


class TemporalPoolerState(Struct):
    """A temporal pooler's state. Arrays by cell are padded to whole lanes."""

    memory: TemporalMemoryState  # its settings, step count and segments; the cells' states are below
    reach: int
    queue: SegmentUpdates = fresh(SegmentUpdates)
    serial: Count = 0  # how many segments have ever been made

    active: Bytes  # by step, as a ring, and cell
    learning: Bytes  # likewise
    predictive: Bytes  # by cell: 0, PREDICTIVE or THROUGH_LEARNING
    match_overlaps: Bytes  # by cell: the active synapses of its best matching segment, or 0
    match_serials: Integers  # by cell: that segment, if there is one

    listed: Indices  # scratch: a list of cells
    learners: Indices  # scratch: the learning cells of step `learners_step`
    learner_count: int = 0
    learners_step: int = NONE

    stored = ("memory", "queue", "serial")

    def export(self) -> Arrays:
        arrays = super().export() | {"match_serials": self.match_serials[self.match_overlaps > 0]}
        for name in _SPARSE:
            values = getattr(self, name).ravel()
            arrays |= {f"{name}.places": np.flatnonzero(values), f"{name}.values": values[values > 0]}
        return arrays

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        cells = len(self.memory.segments.segment_counts)
        for name, most in _SPARSE.items():
            array, places = getattr(self, name), take(arrays, f"{name}.places", np.int64, (None,))
            values = take(arrays, f"{name}.values", np.uint8, places.shape)
            verify((places >= 0) & (places < array.size) & (places % array.shape[-1] < cells), "cells")
            verify(values <= most, "cells")
            array.ravel()[places] = values
        matched = np.flatnonzero(self.match_overlaps)
        self.match_serials[matched] = take(arrays, "match_serials", np.int64, matched.shape)
        verify(self.match_serials >= 0, "serial numbers")
        verify((self.queue.cells < cells) & (self.queue.source_steps < self.memory.steps), "queue")

    def reset(self) -> None:
        """End a sequence. Its open predictions are neither right nor wrong, so their updates are dropped."""
        latest = self.memory.steps - 1
        self.active[latest % len(self.active)] = self.learning[latest % len(self.active)] = 0
        self.predictive[:] = self.match_overlaps[:] = self.queue.count = 0

    def make_room(self, columns: Indices) -> None:
        """Make room for a learning step on these columns."""
        layer = self.memory.segments
        layer.make_room(_max_new_segments(self, columns))
        self.queue.reserve(2 * layer.count + len(columns))


@compiled(entry=True)
def _max_new_segments(state: TemporalPoolerState, columns: Indices) -> int:
    """A step makes at most one segment for each active column, and one for each predictive cell in those."""
    layer, new = state.memory.segments, len(columns)
    for column in columns:
        for cell in range(column * layer.cells_per_column, (column + 1) * layer.cells_per_column):
            new += state.predictive[unsigned(cell)] > 0
    return min(new, layer.max_segments)


@compiled
def _can_learn(state: TemporalPoolerState, columns: Indices) -> bool:
    layer, queue = state.memory.segments, state.queue
    queue_fits = queue.count + 2 * layer.count + len(columns) <= len(queue.cells)
    return queue_fits and has_room(layer, _max_new_segments(state, columns))


@compiled
def _slot(state: TemporalPoolerState, step: int) -> int:
    """Where the rings hold a step."""
    return unsigned(step % len(state.active))


@compiled
def _clear(flags: Bytes) -> None:
    for start in range(0, len(flags), LANES):
        store(flags, start, 0)


@compiled
def _list(flags: Bytes, others: Bytes, out: Indices) -> int:
    """List in rising order the cells that are above zero in either array, and count them."""
    count = 0
    for start in range(0, len(flags), LANES):
        mask = max(load(flags, start), load(others, start)) > 0
        if mask:
            count = list_bits(out, count, mask, start)
    return count


@compiled
def _queue_match(state: TemporalPoolerState, cell: int) -> None:
    """Queue growth for the cell's segment that best matched the step before, or for a new one."""
    if state.memory.steps:
        serial = state.match_serials[cell] if state.match_overlaps[cell] else NONE
        enqueue(state.queue, cell, serial, state.memory.steps - 1, 1)


@compiled
def best_matching_cell(state: TemporalPoolerState, column: int) -> int:
    """The cell with the best matching segment; of equals, the oldest's. Failing that, the least used cell."""
    size, best, most = state.memory.segments.cells_per_column, NONE, 0
    for cell in range(column * size, (column + 1) * size):
        overlap = wide(state.match_overlaps[cell])
        if overlap > most or (0 < overlap == most and state.match_serials[cell] < state.match_serials[best]):
            best, most = cell, overlap
    return least_used_cell(state.memory, column) if best == NONE else best


@compiled
def compute_active_state(state: TemporalPoolerState, columns: Indices, learn: bool) -> None:
    """Phase 1: predictive cells of active columns become active, and each such column has a learning cell."""
    memory, size, bursts = state.memory, state.memory.segments.cells_per_column, 0
    active, learning = state.active[_slot(state, memory.steps)], state.learning[_slot(state, memory.steps)]
    _clear(active)
    _clear(learning)
    for column in columns:
        best = 0
        for cell in range(column * size, (column + 1) * size):
            best = max(best, wide(state.predictive[unsigned(cell)]))
        for cell in range(column * size, (column + 1) * size):
            active[unsigned(cell)] = best == 0 or state.predictive[unsigned(cell)] > 0
            learning[unsigned(cell)] = state.predictive[unsigned(cell)] == THROUGH_LEARNING
        bursts += best == 0
        if best < THROUGH_LEARNING:
            chosen = best_matching_cell(state, column)
            active[chosen] = learning[chosen] = 1
            if learn:
                _queue_match(state, chosen)
    memory.anomaly = bursts / max(len(columns), 1)


@compiled
def _list_matching_segments(state: TemporalPoolerState) -> int:
    """List in `segments.chosen` every segment that matches the active cells, and count them."""
    layer, active, count = state.memory.segments, state.active[_slot(state, state.memory.steps)], 0
    compute_overlaps(layer, state.listed[: _list(active, active, state.listed)])
    for start in range(0, layer.blocks_used * BLOCK, LANES):
        mask = load(layer.overlaps, start) >= state.memory.matching_threshold
        count = list_bits(layer.chosen, count, mask, start)
    return count


@compiled
def compute_predictive_state(state: TemporalPoolerState, matching: Indices, learn: bool) -> None:
    """Phase 2: a cell with an active segment is predictive, and queues that segment and one a step back."""
    memory, layer, threshold = state.memory, state.memory.segments, state.memory.activation_threshold
    active, learning = state.active[_slot(state, memory.steps)], state.learning[_slot(state, memory.steps)]
    _clear(state.predictive)
    for segment in matching:
        cell = layer.cells[segment]
        through_learning = compute_activity(layer, segment, learning) >= threshold
        if compute_activity(layer, segment, active) >= threshold:
            state.predictive[cell] = max(wide(state.predictive[cell]), PREDICTIVE + through_learning)
            if learn:
                enqueue(state.queue, cell, layer.born[segment], memory.steps, 0)
    if learn:
        for cell in state.listed[: _list(state.predictive, state.predictive, state.listed)]:
            if not learning[cell]:  # which has that update already
                _queue_match(state, cell)


@compiled
def _keep_best_matches(state: TemporalPoolerState, matching: Indices) -> None:
    """Keep each cell's best matching segment for the next step; of equals, the oldest."""
    layer = state.memory.segments
    _clear(state.match_overlaps)
    for segment in matching:
        cell, overlap, serial = layer.cells[segment], layer.overlaps[segment], layer.born[segment]
        most = state.match_overlaps[cell]
        if overlap > most or (overlap == most and serial < state.match_serials[cell]):
            state.match_overlaps[cell], state.match_serials[cell] = overlap, serial


@compiled
def _find(layer: Segments, cell: int, serial: int) -> int:
    """The cell's segment with that serial number, or NONE if it has gone."""
    block = wide(layer.first_blocks[unsigned(cell) // unsigned(layer.cells_per_column)])
    while block != NONE:
        mask = (load(layer.born, block * BLOCK) == serial) & at_least(layer.sizes, block, 1)
        if mask:
            return block * BLOCK + lowest_bit(mask)
        block = layer.next_blocks[block]
    return NONE


@compiled
def _candidates(state: TemporalPoolerState, cell: int, source_step: int) -> int:
    """List in `listed` that step's learning cells in other columns than the cell's, and count them."""
    if state.learners_step != source_step:
        learning = state.learning[_slot(state, source_step)]
        state.learners_step, state.learner_count = source_step, _list(learning, learning, state.learners)
    size, count = state.memory.segments.cells_per_column, 0
    first = cell - cell % size
    for source in state.learners[: state.learner_count]:
        state.listed[count] = source
        count += not first <= source < first + size
    return count


@compiled
def _reinforce(state: TemporalPoolerState, cell: int, serial: int, source_step: int, grows: int) -> None:
    """Raise the synapses that were active and lower the rest, then grow up to `new_synapses` active ones."""
    memory, layer = state.memory, state.memory.segments
    segment, wanted = NONE, memory.new_synapses
    if serial != NONE:
        segment = _find(layer, cell, serial)
        if segment == NONE:
            return
        compute_activity(layer, segment, state.active[_slot(state, source_step)])
        wanted -= adapt_segment(layer, segment, memory.increment, -memory.decrement)
        layer.used[segment] = memory.steps
        if not (grows and wanted > 0 and layer.sizes[segment]):
            return
    count = _candidates(state, cell, source_step)
    if segment == NONE:
        if not (count and has_room(layer, 1)):
            return
        segment = create_segment(layer, cell, state.serial)
        layer.used[segment] = memory.steps
        state.serial += 1
    key = derive(derive(derive(memory.seed, memory.steps), layer.born[segment]), source_step)
    grow_synapses(memory, segment, wanted, state.listed[:count], key, state.active[_slot(state, source_step)])


@compiled
def _weaken(state: TemporalPoolerState, cell: int, serial: int, source_step: int) -> None:
    """Lower the synapses that made a prediction which failed."""
    layer = state.memory.segments
    segment = _find(layer, cell, serial)
    if segment != NONE:
        compute_activity(layer, segment, state.active[_slot(state, source_step)])
        adapt_segment(layer, segment, -state.memory.punishment, 0)


@compiled
def adapt_segments(state: TemporalPoolerState) -> None:
    """Phase 3: learning cells apply their updates, and cells that stop predicting apply theirs in reverse."""
    queue, now = state.queue, state.memory.steps
    learning, count, queue.count = state.learning[_slot(state, now)], queue.count, 0
    for place in range(count):
        cell, serial = queue.cells[place], queue.serials[place]
        source_step, grows = queue.source_steps[place], wide(queue.grows[place])
        if learning[unsigned(cell)]:
            _reinforce(state, cell, serial, source_step, grows)
        elif not state.predictive[unsigned(cell)]:
            _weaken(state, cell, serial, source_step)
        elif now - source_step < state.reach:
            enqueue(queue, cell, serial, source_step, grows)


@compiled
def _output(state: TemporalPoolerState, unit: int, out: Indices) -> int:
    """List the active and predictive cells, as units of that many cells, and count them."""
    count, last = 0, NONE
    found = _list(state.active[_slot(state, state.memory.steps)], state.predictive, state.listed)
    for cell in state.listed[:found]:
        index = wide(unsigned(cell) // unsigned(unit))
        out[count] = index
        count, last = count + (index != last), index
    return count


@compiled(entry=True)
def compute_rows(
    state: TemporalPoolerState,
    columns: Indices,
    starts: Integers,
    learn: bool,
    unit: int,
    out: Indices,
    ends: Integers,
) -> int:
    """Step through a batch, writing the outputs end to end. Returns the rows done before it needed room.

    `ends` starts with a zero, and receives where each row's output ends.
    """
    for row in range(len(starts) - 1):
        inputs = columns[starts[row] : starts[row + 1]]
        if ends[row] + len(state.predictive) >= len(out) or (learn and not _can_learn(state, inputs)):
            return row
        state.learners_step = NONE
        compute_active_state(state, inputs, learn)
        matching = state.memory.segments.chosen[: _list_matching_segments(state)]
        compute_predictive_state(state, matching, learn)
        _keep_best_matches(state, matching)
        if not learn:
            state.queue.count = 0
        adapt_segments(state)
        ends[row + 1] = ends[row] + _output(state, unit, out[ends[row] :])
        state.memory.steps += 1
    return len(starts) - 1
