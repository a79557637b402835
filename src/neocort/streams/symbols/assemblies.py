"""A temporal memory whose winner cells are read as assemblies: one for each symbol in each context."""

from typing import Any

import numpy as np

from neocort.core.arrays import Bytes, Indices, Integers
from neocort.core.jit.bits import unsigned, wide
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, fresh, verify
from neocort.htm import TemporalMemory
from neocort.htm.connections.segments import NONE
from neocort.htm.temporal_memory.kernel import TemporalMemoryState, activate_cell, compute, deactivate_cells
from neocort.streams.symbols.successors import SuccessorCounts, clear, new_successors

ACTIVE = 20
"""The columns of a symbol, and so the cells of an assembly."""

THRESHOLD = 6
"""The cells that are enough to activate a segment, and to recognise an assembly."""

_MAX_FILTERED = 128  # cells in a column; past this, keeping an index costs less than filtering them all

_SETTINGS: dict[str, Any] = {
    "activation_threshold": THRESHOLD,
    "matching_threshold": THRESHOLD,
    "new_synapses": ACTIVE,
    "synapses_per_segment": ACTIVE,
    "initial": 0.5,  # one presentation connects
    "increment": 0.0,
    "decrement": 0.5,  # a synapse from a cell that has left its assembly goes at once
    "segments_per_cell": 1,  # so a cell is in one assembly
}


class AssemblyLayer(Struct):
    """A temporal memory, which assembly each of its cells is in, and the assembly that is active.

    Assemblies are numbered from 1, and each has the row of successor counts that is its number's remainder.
    """

    memory: TemporalMemoryState
    successors: SuccessorCounts
    alive: Bytes  # by cell
    assemblies: Integers  # by cell; 0 for none
    owners: Integers  # by row: its assembly
    referenced: Bytes  # by row: whether it was recognised since the last search for a row came by
    newest: Count = 0

    row: int = NONE  # of the active assembly
    recognised: int = 0  # whether that assembly was there before
    cells: Indices = fresh(np.zeros, 2 * ACTIVE, np.int32)  # its living cells
    count: int = 0
    votes: Bytes  # scratch, by row

    stored = (
        *("memory", "successors", "alive", "assemblies", "owners", "referenced", "newest"),
        *("row", "recognised", "cells", "count"),
    )

    def validate(self) -> None:
        verify((self.cells >= 0) & (self.cells < len(self.alive)), "active assembly")
        verify(0 <= self.count <= len(self.cells) and NONE <= self.row < len(self.owners), "active assembly")
        verify(len(np.unique(self.cells[: self.count])) == self.count, "active assembly")
        verify(self.assemblies >= 0, "assemblies")


def new_layer(columns: int, cells_per_column: int, seed: int) -> AssemblyLayer:
    """A layer that has learned nothing."""
    cells = columns * cells_per_column
    memory = TemporalMemory(columns, cells_per_column, max_segments=cells + ACTIVE, seed=seed, **_SETTINGS)
    memory.state.segments.cell_bits = 0  # a column's segments connect to different cells of the same columns
    memory.state.filter_from = 0
    if cells_per_column > _MAX_FILTERED:
        memory.state.segments.keep_index()
    rows = 1 << (cells // ACTIVE).bit_length()
    return AssemblyLayer(
        memory=memory.state,
        successors=new_successors(rows),
        alive=np.ones(cells, np.uint8),
        assemblies=np.zeros(cells, np.int64),
        owners=np.full(rows, NONE, np.int64),
        referenced=np.zeros(rows, np.uint8),
        votes=np.zeros(rows, np.uint8),
    )


@compiled
def _collect(layer: AssemblyLayer, bursts: int, learn: bool) -> int:
    """List the living predicted cells, and after them those that learning recruited. Counts the first."""
    memory, count = layer.memory, 0
    for column_winner in memory.bursting[:bursts]:
        memory.is_active[unsigned(column_winner)] = 0
    for cell in memory.winners[: memory.winner_count]:
        if memory.is_active[cell] and layer.alive[cell] and count < ACTIVE:
            layer.cells[count] = cell
            count += 1
    predicted = count
    for cell in memory.bursting[:bursts]:
        memory.is_active[cell] = 1
        if learn and layer.alive[cell]:
            layer.cells[count] = cell
            count += 1
    layer.count = count
    return predicted


@compiled
def _vote(layer: AssemblyLayer, predicted: int) -> int:
    """The row of the assembly with most predicted cells, at least `THRESHOLD`; of equals, the lowest."""
    best, most, last = NONE, THRESHOLD, len(layer.owners) - 1
    for cell in layer.cells[:predicted]:
        row = layer.assemblies[cell] & last
        layer.votes[row] += layer.owners[row] == layer.assemblies[cell]
        if layer.votes[row] > most or (layer.votes[row] == most and (best == NONE or row < best)):
            best, most = row, wide(layer.votes[row])
    for cell in layer.cells[:predicted]:
        layer.votes[layer.assemblies[cell] & last] = 0
    return best


@compiled
def _new_assembly(layer: AssemblyLayer) -> int:
    """The row of a new assembly: the next whose own is not `referenced` (the clock algorithm)."""
    while True:
        layer.newest += 1
        row = layer.newest & (len(layer.owners) - 1)
        if not layer.referenced[row]:
            layer.owners[row] = layer.newest
            clear(layer.successors, row)
            return row
        layer.referenced[row] = 0


@compiled
def _recruit(layer: AssemblyLayer, predicted: int) -> None:
    """Recruited cells, and those whose assembly is forgotten, join the active assembly or start one."""
    free, last = 0, len(layer.owners) - 1
    for place in range(layer.count):
        cell = layer.cells[place]
        if place >= predicted or layer.owners[layer.assemblies[cell] & last] != layer.assemblies[cell]:
            layer.assemblies[cell] = 0
            free += 1
    if layer.recognised:
        layer.referenced[layer.row] = 1
    elif free >= THRESHOLD:
        layer.row = _new_assembly(layer)
    if free and layer.row != NONE:
        for cell in layer.cells[: layer.count]:
            layer.assemblies[cell] = layer.assemblies[cell] or layer.owners[layer.row]


@compiled
def deactivate(layer: AssemblyLayer) -> None:
    """No assembly is active."""
    layer.row, layer.recognised, layer.count = NONE, 0, 0


@compiled
def activate(layer: AssemblyLayer, columns: Indices, context: Indices, learn: bool) -> None:
    """Find the assembly for a symbol's columns after the `context` cells. Learning makes one if need be."""
    deactivate_cells(layer.memory)
    for cell in context:
        activate_cell(layer.memory, cell)
    bursts = round(compute(layer.memory, columns, learn) * len(columns))
    predicted = _collect(layer, bursts, learn)
    layer.row = _vote(layer, predicted)
    layer.recognised = layer.row != NONE
    if learn:
        _recruit(layer, predicted)
    if layer.row == NONE:
        layer.count = 0
