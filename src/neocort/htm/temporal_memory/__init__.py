"""The temporal memory, as users call it."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocort.core.arrays import Floats, Indices, Integers
from neocort.core.batch import Batch, SDRBatch
from neocort.core.checks import LARGEST_SEED, require, whole
from neocort.core.errors import InputError
from neocort.core.jit.simd import LANES
from neocort.core.model import Model
from neocort.core.sdr import SDR, as_sdr
from neocort.htm.connections.segments import new_segments
from neocort.htm.permanence import ONE, fixed, permanence
from neocort.htm.temporal_memory.kernel import TemporalMemoryState, compute_rows, list_active_segments

MAX_CELLS = 2**26

_ROWS_PER_CALL = 10_000  # between calls, Ctrl-C is heard


class Segment(NamedTuple):
    """A copy of one distal segment."""

    cell: int
    synapses: dict[int, float]
    """Each presynaptic cell's permanence. External inputs are numbered after the memory's own cells."""


@dataclass(frozen=True, eq=False)
class TemporalMemory(Model[TemporalMemoryState]):
    """Learns sequences of active columns, predicts the next, and says how much of each was a surprise.

    Cell `i` of column `c` is number `c * cells_per_column + i`.

    Args:
        columns: The number of columns.
        cells_per_column: How many contexts a column can tell apart. With 1 the memory is first-order.
        activation_threshold: The active connected synapses that make a segment active.
        matching_threshold: The active synapses, of any permanence, that make a segment matching.
        new_synapses: A learning segment grows until this many of its synapses are active.
        initial: The permanence of a new synapse.
        connected: The permanence at which a synapse connects.
        increment: What a learning segment adds to its active synapses.
        decrement: What it takes from the others.
        punishment: What a matching segment in an inactive column takes from its active synapses.
        segments_per_cell: At this cap, the cell's stalest segment makes way for a new one.
        synapses_per_segment: At this cap, the weakest inactive synapse makes way.
        max_segments: The cap on memory. At it, the stalest quarter of all segments is forgotten.
            By default 64 for each column.
        external_inputs: The size of the external distal input, if there is one.
        seed: Decides ties between cells, and which synapses grow.

    >>> memory = TemporalMemory(initial=0.5)
    >>> a, b = SDR.random(2048, 40, seed=1), SDR.random(2048, 40, seed=2)
    >>> memory.run([a, b])
    array([1., 1.])
    >>> memory.reset()
    >>> memory.step(a), memory.predicted_columns == b, memory.step(b)
    (1.0, True, 0.0)

    Hawkins and Ahmad 2016, "Why neurons have thousands of synapses".
    """

    columns: int = 2048
    cells_per_column: int = 32
    _: KW_ONLY
    activation_threshold: int = 13
    matching_threshold: int = 10
    new_synapses: int = 20
    initial: float = 0.21
    connected: float = 0.5
    increment: float = 0.1
    decrement: float = 0.1
    punishment: float = 0.0
    segments_per_cell: int = 128
    synapses_per_segment: int = 32
    max_segments: int | None = None
    external_inputs: int = 0
    seed: int = 0

    def _checked(self) -> dict[str, Any]:
        columns = whole("columns", self.columns, 1)
        cells_per_column = whole("cells_per_column", self.cells_per_column, 1)
        external_inputs = whole("external_inputs", self.external_inputs, 0)
        require(
            columns * cells_per_column + external_inputs <= MAX_CELLS,
            f"columns x cells_per_column + external_inputs must be at most {MAX_CELLS:,}",
        )
        rising = ("matching_threshold", "activation_threshold", "new_synapses", "synapses_per_segment")
        counts = {name: whole(name, getattr(self, name), 1, 255) for name in (*rising, "segments_per_cell")}
        for name, bound in zip(rising[:3], (rising[1], rising[3], rising[3]), strict=True):
            require(
                counts[name] <= counts[bound],
                f"{name} ({counts[name]}) must not exceed {bound} ({counts[bound]})",
            )
        changes = ("increment", "decrement", "punishment")
        max_segments = min(64 * columns, 2**28) if self.max_segments is None else self.max_segments
        return {
            "columns": columns,
            "cells_per_column": cells_per_column,
            "external_inputs": external_inputs,
            **counts,
            **{name: permanence(name, getattr(self, name), zero=False) for name in ("initial", "connected")},
            **{name: permanence(name, getattr(self, name)) for name in changes},
            "max_segments": whole("max_segments", max_segments, columns, 2**28),
            "seed": whole("seed", self.seed, 0, LARGEST_SEED),
        }

    def _new_state(self) -> TemporalMemoryState:
        sources = self.cells + self.external_inputs
        return TemporalMemoryState(
            activation_threshold=self.activation_threshold,
            matching_threshold=self.matching_threshold,
            new_synapses=self.new_synapses,
            initial=fixed(self.initial),
            increment=fixed(self.increment),
            decrement=fixed(self.decrement),
            punishment=fixed(self.punishment),
            seed=self.seed,
            segments=new_segments(
                self.columns,
                self.cells_per_column,
                sources,
                connected=fixed(self.connected),
                synapses_per_segment=self.synapses_per_segment,
                segments_per_cell=self.segments_per_cell,
                max_segments=self.max_segments or 0,
                indexed=int(self.punishment > 0),
            ),
            is_active=np.zeros(sources, np.uint8),
            active=np.zeros(sources + 1, np.int32),
            winners=np.zeros(sources + LANES, np.int32),
            shuffled=np.zeros(sources + LANES, np.int32),
            picks=np.zeros(self.new_synapses, np.int32),
            columns=np.zeros(self.columns, np.int32),
            ends=np.zeros(self.columns, np.int32),
            bursting=np.zeros(self.columns, np.int32),
            column_is_active=np.zeros(self.columns, np.uint8),
        )

    def step(
        self,
        columns: SDR | ArrayLike,
        learn: bool = True,
        *,
        external: SDR | ArrayLike | None = None,
        external_winners: SDR | ArrayLike | None = None,
    ) -> float:
        """Take the next active columns, and return the raw anomaly.

        Args:
            columns: An SDR or a dense array of bits.
            learn: Whether synapses change.
            external: Outside cells that are active now. With the memory's own active cells,
                they predict the next step.
            external_winners: Those of `external` that synapses may grow to; by default all.
        """
        indices = as_sdr(columns, self.columns, "the input").sparse
        alone = external is None and external_winners is None
        context = None if alone else self._external_cells(external, external_winners)
        with self.lock:
            state, (starts, anomaly) = self.state, self._lone_row
            starts[1] = len(indices)
            while not compute_rows(state, indices, starts, bool(learn), anomaly):
                state.make_room(len(indices))
            if context:
                state.add_active(*context)
            return anomaly.item()

    @cached_property
    def _lone_row(self) -> tuple[Integers, Floats]:
        """Room for the bounds and the anomaly of a batch of one."""
        return np.zeros(2, np.int64), np.empty(1)

    def run(self, columns: Batch, learn: bool = True, *, external: Batch | None = None) -> Floats:
        """The raw anomaly of each row in turn. It equals `step` on each, and is faster."""
        batch = SDRBatch.of(columns, self.columns)
        with self.lock:
            if external is None:
                anomalies = np.empty(len(batch))
                self._compute(batch.indices, batch.starts.copy(), learn, anomalies)
                return anomalies
            contexts = SDRBatch.of(external, self.external_inputs, "external (see external_inputs)")
            if len(contexts) != len(batch):
                raise InputError(f"external has {len(contexts)} rows, but the input has {len(batch)}")
            return np.array(
                [self.step(row, learn, external=cells) for row, cells in zip(batch, contexts, strict=True)]
            )

    def _compute(self, indices: Indices, starts: Integers, learn: bool, out: NDArray[Any]) -> None:
        while True:
            done = compute_rows(self.state, indices, starts[: _ROWS_PER_CALL + 1], bool(learn), out)
            if done == len(out):
                return
            starts, out = starts[done:], out[done:]
            if done < _ROWS_PER_CALL:
                self.state.make_room(int(starts[1] - starts[0]))

    def _external_cells(self, external: Any, winners: Any) -> tuple[Indices, Indices]:
        if external is None or not self.external_inputs:
            raise InputError(
                "external input needs external=, and a memory made with external_inputs= its size"
            )
        active = as_sdr(external, self.external_inputs, "external")
        chosen = active if winners is None else as_sdr(winners, self.external_inputs, "external_winners")
        if chosen is not active and (chosen - active).active:
            raise InputError("external_winners must be among the active cells of external")
        return active.sparse + self.cells, chosen.sparse + self.cells

    def reset(self) -> None:
        """End a sequence: nothing is active or predicted, and the next input is not linked to the last."""
        with self.lock:
            self.state.reset()

    @property
    def cells(self) -> int:
        """The number of cells."""
        return self.columns * self.cells_per_column

    @property
    def anomaly(self) -> float:
        """The share of the last step's active columns that burst."""
        return self.state.anomaly

    @property
    def active_cells(self) -> SDR:
        """The predicted cells of the active columns, and all cells of those that burst."""
        return self._own(self.state.active[: self.state.active_count])

    @property
    def winner_cells(self) -> SDR:
        """The active cells that stand for the input in its context, and that synapses grow to."""
        return self._own(self.state.winners[: self.state.winner_count])

    @property
    def predictive_cells(self) -> SDR:
        """The cells with an active segment: those expected in the next step."""
        return _distinct(self.cells, self._predicting())

    @property
    def predicted_columns(self) -> SDR:
        """The columns with a predictive cell."""
        return _distinct(self.columns, self._predicting() // self.cells_per_column)

    @property
    def segment_count(self) -> int:
        """The number of segments."""
        return self.state.segments.count

    def segments(self, cell: int | None = None) -> list[Segment]:
        """The segments of one cell, or of all, oldest first within each cell."""
        layer = self.state.segments
        with self.lock:
            wanted = True if cell is None else layer.cells == whole("cell", cell, 0, self.cells - 1)
            rows = np.flatnonzero((layer.sizes > 0) & wanted)
            found = []
            for row in rows[np.lexsort((layer.born[rows], layer.cells[rows]))]:
                sources, permanences = layer.sources[row, : layer.sizes[row]], layer.permanences[row] / ONE
                synapses = sorted(zip(sources.tolist(), permanences.tolist(), strict=False))
                found.append(Segment(int(layer.cells[row]), dict(synapses)))
            return found

    def _own(self, cells: Indices) -> SDR:
        return SDR.unchecked(
            self.cells, np.sort(cells[cells < self.cells] if self.external_inputs else cells)
        )

    def _predicting(self) -> Indices:
        """The cell of each active segment."""
        layer = self.state.segments
        with self.lock:
            if not layer.indexed:  # a step needs only its own columns' segments, but this needs all
                layer.keep_index()
            return layer.cells[layer.chosen[: list_active_segments(self.state)]]


def _distinct(size: int, indices: Indices) -> SDR:
    indices.sort()
    first = np.ones(len(indices), np.bool_)
    first[1:] = indices[1:] != indices[:-1]
    return SDR.unchecked(size, indices[first])
