"""What a region and a hierarchy share: their settings, and the calls that take inputs."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats, Indices, Integers
from neocort.core.batch import SDRBatch
from neocort.core.checks import LARGEST_SEED, by_row, positive, require, whole
from neocort.core.errors import InputError
from neocort.core.model import Model
from neocort.core.sdr import SDR, as_sdr
from neocort.hierarchy.tree import Tree, step_rows

MAX_INPUTS = 2**15 - 1
MAX_CELLS = 2**16
MAX_PATTERNS = 2**13

Row = SDR | Sequence[SDR] | ArrayLike

_ROWS_PER_CALL = 10_000  # between calls, Ctrl-C is heard


@dataclass(frozen=True, eq=False)
class RegionModel(Model[Tree]):
    """One region or more. `Region` describes the parameters."""

    _: KW_ONLY
    columns: int = 1024
    cells_per_column: int = 16
    similarity: float = 0.7
    max_patterns: int = 1024
    seed: int = 0

    def _checked(self) -> dict[str, Any]:
        columns = whole("columns", self.columns, 128)
        cells_per_column = whole("cells_per_column", self.cells_per_column, 1)
        require(
            columns * cells_per_column <= MAX_CELLS,
            f"columns x cells_per_column must be at most {MAX_CELLS:,}",
        )
        return {
            "columns": columns,
            "cells_per_column": cells_per_column,
            "similarity": positive("similarity", self.similarity, 1),
            "max_patterns": whole("max_patterns", self.max_patterns, 4, MAX_PATTERNS),
            "seed": whole("seed", self.seed, 0, LARGEST_SEED),
        }

    def _make_room(self) -> None:
        raise NotImplementedError

    def step(self, bits: Row, learn: bool = True) -> float:
        """Take the next input, and return its surprise in bits, summed over the bottom regions.

        The input is an SDR or a dense array of bits. Several bottom regions take an SDR each, or
        those end to end. A region with no bits on has a missing input, and waits.
        """
        indices, out = as_sdr(self._joined(bits), int(self.state.starts[-1]), "the input").sparse, np.empty(1)
        self._advance(indices, np.array((0, len(indices))), learn, out)
        return float(out[0])

    def run(self, inputs: SDRBatch | Iterable[Row], learn: bool = True) -> Floats:
        """The surprise of each row in turn. It equals `step` on each, and is faster."""
        inputs = by_row(inputs)
        if isinstance(inputs, Iterable) and not isinstance(inputs, SDRBatch | np.ndarray):
            inputs = map(self._joined, inputs)
        batch = SDRBatch.of(inputs, int(self.state.starts[-1]))
        out = np.empty(len(batch))
        self._advance(batch.indices, batch.starts.copy(), learn, out)
        return out

    def reset(self) -> None:
        """End a sequence: the next input is not linked to the last."""
        with self.lock:
            self.state.reset()

    def _joined(self, row: Any) -> Any:
        if not (isinstance(row, list | tuple) and row and all(isinstance(part, SDR) for part in row)):
            return row
        sizes, wanted = [part.size for part in row], np.diff(self.state.starts).tolist()
        if sizes != wanted:
            raise InputError(f"the bottom regions take SDRs of sizes {wanted}, not {sizes}")
        return row[0].concatenate(*row[1:])

    def _advance(self, indices: Indices, starts: Integers, learn: bool, out: Floats) -> None:
        with self.lock:
            while True:
                done = step_rows(self.state, indices, starts[: _ROWS_PER_CALL + 1], bool(learn), out)
                if self.state.needs_room:
                    self._make_room()
                    self.state.stale[:] = True
                if done == len(out):
                    return
                starts, out = starts[done:], out[done:]
