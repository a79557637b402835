"""Reading a temporal memory's cells out of a running model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Bytes, Indices
from neocort.core.jit.compiler import compiled
from neocort.htm.connections.segments import compute_activity
from neocort.htm.temporal_memory.kernel import TemporalMemoryState
from neocort.streams.classic import ClassicState

NOTHING: Indices = np.empty(0, np.int32)


@dataclass(frozen=True)
class Outline:
    """A region's build."""

    kind: str
    """companion, classic, memory, or pooler for a memory that was added to one."""
    name: str
    columns: int
    depth: int
    threshold: int
    """The active connected synapses that make a segment active."""
    encoders: Sequence[tuple[str, int]]
    """The name and size of each part of the encoding."""
    external: Sequence[int] = ()
    """The size of each group of external inputs, which are numbered after the cells."""


class Frame(NamedTuple):
    """A region just after one step."""

    row: int
    step: int
    anomaly: float
    bits: Indices
    active: Indices
    """The active cells, then the active external inputs."""
    winners: Indices
    owners: Indices
    """The cell of each active segment."""
    born: Indices
    """The step in which each of those segments was made."""
    synapses: Indices
    """The sources of each one's connected synapses, in a row, with -1 in the other places."""


@compiled(entry=True)
def _compute_activity(memory: TemporalMemoryState, activity: Bytes) -> None:
    for segment in range(len(activity)):
        if memory.segments.sizes[segment]:
            activity[segment] = compute_activity(memory.segments, segment, memory.is_active)


def _activity(memory: TemporalMemoryState) -> Bytes:
    """For each segment, how many of its connected synapses are from active cells."""
    activity = np.zeros(len(memory.segments.sizes), np.uint8)
    _compute_activity(memory, activity)
    return activity


def _cells(memory: TemporalMemoryState) -> tuple[Indices, Indices]:
    return np.sort(memory.active[: memory.active_count]), np.sort(memory.winners[: memory.winner_count])


def _segments(memory: TemporalMemoryState, active: NDArray[Any]) -> tuple[Any, ...]:
    """A frame's last three fields."""
    layer = memory.segments
    chosen = active[np.argsort(layer.cells[active], kind="stable")]
    connected = layer.permanences[chosen] >= layer.connected
    synapses = np.where(connected, layer.sources[chosen].astype(np.int32), np.int32(-1))
    return layer.cells[chosen], layer.born[chosen], synapses


def read_memory(memory: TemporalMemoryState, row: int, bits: Indices = NOTHING) -> Frame:
    """A temporal memory now. Its active segments predict the next step."""
    active = np.flatnonzero(_activity(memory) >= memory.activation_threshold)
    return Frame(row, memory.steps - 1, memory.anomaly, bits, *_cells(memory), *_segments(memory, active))


def outline_classic(state: ClassicState, kind: str, timed: bool) -> Outline:
    """The build of a classic detector's one region."""
    encoders = [("Value", state.value_size), ("Time of day", state.clock_size)][: 1 + timed]
    depth, threshold = state.memory.segments.cells_per_column, state.memory.activation_threshold
    return Outline(kind, "Textbook region", state.pooler.columns, depth, threshold, encoders)


def read_classic(state: ClassicState, row: int, timed: bool) -> Frame:
    """A classic detector just after a row that had a value, with a time if `timed`."""
    return read_memory(state.memory, row, np.sort(state.bits[: None if timed else state.value_active]))
