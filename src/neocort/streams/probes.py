"""Reading a region's cells out of a running model. Nothing else of `inspect` knows a model's insides."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Bytes, Floats, Indices
from neocort.core.jit.compiler import compiled
from neocort.htm.connections.segments import compute_activity
from neocort.htm.temporal_memory.kernel import TemporalMemoryState
from neocort.streams.classic import ClassicState
from neocort.streams.detection.kernel import DetectorState
from neocort.streams.detection.region import Region, encode_shape
from neocort.streams.detection.signals import FAST, SIGNALS

NOTHING: Indices = np.empty(0, np.int32)
PARTS = tuple(dict.fromkeys(signal.part for signal in SIGNALS))
"""The parts of the default detector that give evidence."""

_PART_STARTS = [[signal.part for signal in SIGNALS].index(part) for part in PARTS]


@dataclass(frozen=True)
class Outline:
    """A region's build."""

    kind: str
    """companion, classic, shapes, memory, or pooler for a memory that was added to one."""
    name: str
    columns: int
    depth: int
    threshold: int
    """The active connected synapses that make a segment active."""
    encoders: Sequence[tuple[str, int]]
    """The name and size of each part of the encoding."""
    external: Sequence[int] = ()
    """The size of each group of external inputs, which are numbered after the cells."""
    stride: int = 1
    """Rows in a step."""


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
    """The cell of each active segment, and then of each near miss."""
    misses: int
    born: Indices
    """The step in which each of those segments was made."""
    synapses: Indices
    """The sources of each one's connected synapses, in a row, with -1 in the other places."""


@compiled(entry=True)
def _compute_activity(memory: TemporalMemoryState, activity: Bytes) -> None:
    for segment in range(len(activity)):
        if memory.segments.sizes[segment]:
            activity[segment] = compute_activity(memory.segments, segment, memory.is_active)


@compiled(entry=True)
def _present_shape(region: Region) -> None:
    encode_shape(region, region.tick_count - 1)


def _activity(memory: TemporalMemoryState) -> Bytes:
    """For each segment, how many of its connected synapses are from active cells."""
    activity = np.zeros(len(memory.segments.sizes), np.uint8)
    _compute_activity(memory, activity)
    return activity


def _cells(memory: TemporalMemoryState) -> tuple[Indices, Indices]:
    return np.sort(memory.active[: memory.active_count]), np.sort(memory.winners[: memory.winner_count])


def _segments(
    memory: TemporalMemoryState, active: NDArray[Any], missed: NDArray[Any] = NOTHING
) -> tuple[Any, ...]:
    """A frame's last four fields."""
    layer = memory.segments
    chosen = np.concatenate((active[np.argsort(layer.cells[active], kind="stable")], missed))
    connected = layer.permanences[chosen] >= layer.connected
    synapses = np.where(connected, layer.sources[chosen].astype(np.int32), np.int32(-1))
    return layer.cells[chosen], len(missed), layer.born[chosen], synapses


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


def outline_shapes(state: DetectorState) -> list[Outline]:
    """The builds of the regions that the default detector has for each field."""
    outlines = []
    for signal, region in zip(SIGNALS[FAST:], state.fields[0].regions, strict=True):
        memory, features = region.memory, ("Mean", "Step") if region.stride > 1 else ("Value", "Step")
        names = [
            f"{feature}, {age * region.stride} back" if age else f"{feature}, latest"
            for age in range(region.length)
            for feature in features[: len(region.sums)]
        ]
        columns = len(memory.segments.segment_counts)
        size = (len(memory.is_active) - columns) // len(names)
        encoders, external = [(name, size) for name in names], [size] * len(names)
        build = (columns, 1, memory.activation_threshold, encoders, external, region.stride)
        outlines.append(Outline("shapes", signal.part.capitalize(), *build))
    return outlines


def mark_shapes(state: DetectorState, field: int) -> list[tuple[int, float]]:
    """What `read_shapes` must know of a field's regions from before the row."""
    return [(region.tick_count, region.radius) for region in state.fields[field].regions]


def read_shapes(
    state: DetectorState, field: int, row: int, marks: list[tuple[int, float]]
) -> list[Frame | None]:
    """A field's regions just after a row. One that took no tick gives None."""
    return [
        _read_shape(region, row, radius) if region.tick_count > ticks else None
        for region, (ticks, radius) in zip(state.fields[field].regions, marks, strict=True)
    ]


def _read_shape(region: Region, row: int, radius: float) -> Frame:
    """The latest tick. Its shape is presented again, to the segments that are older than it.

    A new radius has cleared the memory that met the shape, so such a frame is empty.
    """
    memory, tick = region.memory, region.tick_count - 1
    if not 0 < radius == region.radius:
        return Frame(row, tick, 0.0, NOTHING, NOTHING, NOTHING, *_segments(memory, NOTHING))
    _present_shape(region)
    layer, activity, lacking = memory.segments, _activity(memory), region.surprise / radius
    active = np.flatnonzero((activity >= memory.activation_threshold) & (layer.born < tick))
    best = round((1 - lacking) * memory.new_synapses)
    known = np.isin(layer.cells, region.columns) & (layer.born <= tick - region.length)
    nearest = np.flatnonzero(known & (activity == best) & (0 < best < memory.activation_threshold))
    nearest = nearest[np.unique(layer.cells[nearest], return_index=True)[1]]
    columns, inputs = np.sort(region.columns), _cells(memory)[0]
    cells = (inputs - len(layer.segment_counts), np.concatenate((columns, inputs)), columns)
    return Frame(row, tick, lacking, *cells, *_segments(memory, active, nearest))


def read_evidence(state: DetectorState, field: int) -> Floats:
    """For each of `PARTS`, the evidence from this field that counted on the latest row. 1 is the limit."""
    return np.maximum.reduceat(state.fields[field].evidence * state.weights, _PART_STARTS)
