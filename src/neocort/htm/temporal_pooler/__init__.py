"""The temporal pooler of 2011, as users call it."""

from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Bytes, Indices, Integers
from neocort.core.batch import Batch, SDRBatch
from neocort.core.checks import choice, require, whole
from neocort.core.jit.simd import LANES, padded
from neocort.core.jit.struct import aligned
from neocort.core.model import Model
from neocort.core.sdr import SDR, as_sdr
from neocort.htm.temporal_memory import Segment, TemporalMemory
from neocort.htm.temporal_pooler.kernel import TemporalPoolerState, compute_rows

MAX_HISTORY = 2**29

_OUTPUT_PER_CALL = 2**20  # between calls, Ctrl-C is heard


@dataclass(frozen=True, eq=False)
class TemporalPooler(Model[TemporalPoolerState]):
    """Learns to predict ever further ahead, so that its output holds steady through a known sequence.

    The output is the union of the active and the predictive cells. Its other parameters are those
    of `TemporalMemory`, whose store of segments it uses.

    Args:
        output: "cells", or "columns" for the columns that hold any of those cells.
        reach: How many steps an update may wait, and so how far ahead a cell learns to predict.
        punishment: What a cell that stops predicting takes from the synapses that made it predict.

    >>> tune = [SDR.random(2048, 40, seed=note) for note in range(6)]
    >>> pooler = TemporalPooler(output="columns")
    >>> for _ in range(12):
    ...     outputs = pooler.run(tune)
    ...     pooler.reset()
    >>> outputs[0] == tune[0].union(*tune[1:]), outputs[4] == tune[4] | tune[5]
    (True, True)

    Numenta 2011, "Hierarchical Temporal Memory including HTM Cortical Learning Algorithms".
    """

    columns: int = 2048
    cells_per_column: int = 32
    _: KW_ONLY
    output: str = "cells"
    reach: int = 12
    activation_threshold: int = 13
    matching_threshold: int = 10
    new_synapses: int = 20
    initial: float = 0.4
    connected: float = 0.5
    increment: float = 0.1
    decrement: float = 0.05
    punishment: float = 0.02
    segments_per_cell: int = 128
    synapses_per_segment: int = 32
    max_segments: int | None = None
    seed: int = 0

    @cached_property
    def _memory(self) -> TemporalMemory:
        return TemporalMemory(**{name: getattr(self, name) for name in _SHARED})

    def _checked(self) -> dict[str, Any]:
        output = choice("output", self.output, ("cells", "columns"))
        reach = whole("reach", self.reach, 1, 1000)
        require(
            self._memory.cells * (reach + 1) <= MAX_HISTORY,
            f"columns x cells_per_column x (reach + 1) must be at most {MAX_HISTORY:,}",
        )
        return {"output": output, "reach": reach} | {name: getattr(self._memory, name) for name in _SHARED}

    def _new_state(self) -> TemporalPoolerState:
        memory, cells = self._memory.state, padded(self.cells)
        memory.segments.keep_index()
        return TemporalPoolerState(
            memory=memory,
            reach=self.reach,
            active=aligned((self.reach + 1, cells), np.uint8),
            learning=aligned((self.reach + 1, cells), np.uint8),
            predictive=aligned(cells, np.uint8),
            match_overlaps=aligned(cells, np.uint8),
            match_serials=np.zeros(cells, np.int64),
            listed=np.zeros(cells + LANES, np.int32),
            learners=np.zeros(cells + LANES, np.int32),
        )

    def step(self, columns: SDR | ArrayLike, learn: bool = True) -> SDR:
        """Take the next active columns, as an SDR or a dense array of bits, and return the output."""
        indices = as_sdr(columns, self.columns, "the input").sparse
        with self.lock:
            return SDR.unchecked(self.size, self._advance(indices, np.array((0, len(indices))), learn, 1)[0])

    def run(self, columns: Batch, learn: bool = True) -> SDRBatch:
        """The output for each row in turn. It equals `step` on each, and is faster."""
        batch = SDRBatch.of(columns, self.columns)
        starts, outputs, counts = batch.starts.copy(), [np.zeros(0, np.int32)], [np.zeros(0, np.int64)]
        with self.lock:
            while len(starts) > 1:
                indices, ends = self._advance(
                    batch.indices, starts[:_OUTPUT_PER_CALL], learn, _OUTPUT_PER_CALL
                )
                outputs.append(indices)
                counts.append(np.diff(ends))
                starts = starts[len(ends) - 1 :]
        return SDRBatch(self.size, np.concatenate(outputs), np.concatenate(counts))

    def _advance(
        self, indices: Indices, starts: Integers, learn: bool, room: int
    ) -> tuple[Indices, Integers]:
        """Take one row or more, until their outputs fill `room`. Returns those, and where each ends."""
        state, unit = self.state, self.cells // self.size
        out, ends = np.empty(len(state.predictive) + room, np.int32), np.zeros(len(starts), np.int64)
        while not (done := compute_rows(state, indices, starts, bool(learn), unit, out, ends)):
            state.make_room(indices[starts[0] : starts[1]])
        return out[: ends[done]].copy(), ends[: done + 1]

    def reset(self) -> None:
        """End a sequence: nothing is active or predicted, and the updates still queued are dropped."""
        with self.lock:
            self.state.reset()

    @property
    def cells(self) -> int:
        """The number of cells."""
        return self.columns * self.cells_per_column

    @property
    def size(self) -> int:
        """The number of bits in the output."""
        return self.cells if self.output == "cells" else self.columns

    @property
    def anomaly(self) -> float:
        """The share of the last step's active columns that burst."""
        return self._memory.anomaly

    @property
    def active_cells(self) -> SDR:
        """The predictive cells of the active columns, and all cells of those that burst."""
        return self._latest(self.state.active)

    @property
    def learning_cells(self) -> SDR:
        """The active cells that applied their updates, and that synapses grow to."""
        return self._latest(self.state.learning)

    @property
    def predictive_cells(self) -> SDR:
        """The cells with an active segment: those expected within `reach` steps."""
        return SDR.from_dense(self.state.predictive[: self.cells] > 0)

    @property
    def output_cells(self) -> SDR:
        """The active and the predictive cells, whichever `output` was chosen."""
        with self.lock:
            return self.active_cells | self.predictive_cells

    @property
    def output_columns(self) -> SDR:
        """The columns that hold any of `output_cells`."""
        return SDR(self.columns, self.output_cells.sparse // self.cells_per_column)

    @property
    def queued_updates(self) -> int:
        """How many updates wait for their cell's prediction to prove right or wrong."""
        return self.state.queue.count

    @property
    def segment_count(self) -> int:
        """The number of segments."""
        return self._memory.segment_count

    def segments(self, cell: int | None = None) -> list[Segment]:
        """The segments of one cell, or of all, oldest first within each cell."""
        with self.lock:
            return self._memory.segments(cell)

    def _latest(self, ring: Bytes) -> SDR:
        with self.lock:
            return SDR.from_dense(ring[(self.state.memory.steps - 1) % len(ring), : self.cells] > 0)


_SHARED = [each.name for each in fields(TemporalPooler) if each.name not in ("output", "reach")]
