"""The sequence model for symbols, as users call it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Floats, Singles
from neocort.core.checks import LARGEST_SEED, real, require, whole
from neocort.core.labels import Label, LabelModel, State, as_label, as_labels
from neocort.htm.ranking import as_mapping, as_top
from neocort.streams.symbols.assemblies import ACTIVE
from neocort.streams.symbols.kernel import SequenceState, new_sequence_state, observe, observe_rows, rank_next

MAX_SYMBOLS = 2**24


class Predictions(NamedTuple):
    """What `SequenceModel.run` returns. Row t holds the symbols expected at t + 1."""

    surprise: Floats
    """Of each symbol, in bits."""
    symbols: NDArray[np.object_]
    """Shape (n, top), likeliest first; None where the model knew too few."""
    probabilities: Singles
    """Shape (n, top)."""


@dataclass(frozen=True, eq=False)
class SymbolModel(LabelModel[State]):
    """The parameters that models of symbols share. `SequenceModel` explains them."""

    seed: int = 0
    _: KW_ONLY
    layers: int = 4
    columns: int = 1024
    cells_per_column: int = 64
    max_symbols: int = 10_000

    def _checked(self) -> dict[str, Any]:
        columns = whole("columns", self.columns, 10 * ACTIVE)
        cells_per_column = whole("cells_per_column", self.cells_per_column, 16)
        require(columns * cells_per_column <= 2**24, f"columns x cells_per_column must be at most {2**24:,}")
        return {
            "seed": whole("seed", self.seed, 0, LARGEST_SEED),
            "layers": whole("layers", self.layers, 3, 32),
            "columns": columns,
            "cells_per_column": cells_per_column,
            "max_symbols": whole("max_symbols", self.max_symbols, 2, MAX_SYMBOLS),
        }

    def _max_labels(self) -> int:
        return self.max_symbols

    def _new_sequences(self) -> SequenceState:
        return new_sequence_state(
            self.layers, self.columns, self.cells_per_column, self.max_symbols, self.seed
        )

    @property
    def symbols(self) -> tuple[Label, ...]:
        """The symbols that it knows, in order of arrival."""
        return tuple(self._vocabulary.labels)


@dataclass(frozen=True, eq=False)
class SequenceModel(SymbolModel[SequenceState]):
    """Learns a stream of symbols (words, notes, log events) and gives the probabilities of the next.

    A symbol is a string or a number. None is a missing one, and is passed over.

    Args:
        seed: Decides each symbol's columns, and the memories' random choices.
        layers: The number of temporal memories. The first two hold the last one and two symbols.
            The third holds the whole run since the last surprise, and each further one reaches
            across one more surprise.
        columns: The columns of each memory. A symbol has 20.
        cells_per_column: How many contexts of one symbol a memory can hold. With `columns`, it is
            the cap on memory: a new context then takes cells from the others.
        max_symbols: At this cap, the stalest quarter of the symbols is forgotten.

    >>> model = SequenceModel()
    >>> for tune in ["F C E A", "F C F A"] * 20:
    ...     surprises = [model.step(note) for note in tune.split()]
    ...     model.reset()
    >>> surprises = [model.step(note) for note in "FC"]
    >>> {note: round(chance, 1) for note, chance in sorted(model.predict(top=2).items())}
    {'E': 0.5, 'F': 0.5}
    >>> round(model.step("E")), model.generate(1)
    (1, ['A'])

    Cui, Ahmad and Hawkins 2016, "Continuous online sequence learning with an unsupervised neural
    network model".
    """

    def _new_state(self) -> SequenceState:
        return self._new_sequences()

    def step(self, symbol: Any, learn: bool = True) -> float:
        """Take the next symbol, and return its surprise: -log2 of the probability that it had."""
        symbol, learn, state = as_label(symbol, "a symbol"), bool(learn), self.state
        with self.lock:
            slot = self._vocabulary.slot(symbol, learn, state)
            while (surprise := observe(state, slot, learn)) < 0:
                state.make_room()
        return surprise

    def run(self, symbols: Any, learn: bool = True, *, top: int = 1) -> Predictions:
        """Take many symbols. It equals `step` and then `predict(top)` on each, and is faster."""
        given, top = as_labels(symbols, "symbols"), as_top(top)
        shape, learn = (len(given), top), bool(learn)
        out = Predictions(np.empty(len(given)), np.empty(shape, object), np.empty(shape, np.float32))
        with self.lock:
            for rows, slots in self._vocabulary.pieces(given, learn, self.state):
                found, row = np.empty((len(slots), top), np.int32), 0
                arrays = out.surprise[rows], found, out.probabilities[rows]
                while (row := observe_rows(self.state, slots, row, learn, *arrays)) < len(slots):
                    self.state.make_room()
                out.symbols[rows] = self._vocabulary.names(found)
        return out

    def predict(self, top: int = 5) -> dict[Label, float]:
        """The `top` likeliest next symbols and their probabilities, best first.

        Over all known symbols they add up to under 1: the rest is the chance of a new one.
        """
        with self.lock:
            return as_mapping(self._vocabulary.labels, *self._rank(as_top(top)))

    def _rank(self, top: int) -> tuple[list[int], list[float]]:
        top = min(top, len(self._vocabulary.labels))
        slots, best = np.empty(top, np.int32), np.empty(top, np.float32)
        rank_next(self.state, slots, best)
        return slots.tolist(), best.tolist()

    def generate(self, steps: int, *, seed: int | None = None) -> list[Label]:
        """Continue the sequence, leaving the model as it was. A model that knows nothing returns nothing.

        Args:
            steps: The number of symbols.
            seed: With one, each symbol is drawn by its probability. Without, it is the likeliest.
        """
        steps = whole("steps", steps, 0)
        generator = None if seed is None else np.random.default_rng(whole("seed", seed, 0))
        state, made = self.state, []
        with self.lock, self._restoring():
            for _ in range(steps if state.known else 0):
                slot = self._rank(1)[0][0]
                if generator is not None:
                    bounds = np.cumsum(state.chances[: state.known], dtype=np.float64)
                    slot = int(np.searchsorted(bounds, generator.random() * bounds[-1]))
                observe(state, slot, False)
                made.append(self._vocabulary.labels[slot])
        return made

    @contextmanager
    def _restoring(self) -> Iterator[None]:
        """Afterwards the same assemblies are active, and the memories' clocks have not moved."""
        layers, phrase = self.state.layers, (self.state.opening, self.state.phrase_length)
        before = [
            (layer.row, layer.recognised, layer.count, layer.cells.copy(), layer.memory.steps)
            for layer in layers
        ]
        try:
            yield
        finally:
            self.state.opening, self.state.phrase_length = phrase
            for layer, kept in zip(layers, before, strict=True):
                layer.row, layer.recognised, layer.count, layer.cells[:], layer.memory.steps = kept

    def reset(self) -> None:
        """End a sequence: the next symbol is not linked to the last."""
        with self.lock:
            self.state.reset()

    def kill_cells(self, share: float, seed: int = 0) -> None:
        """Silence a random share of each memory's cells for good, to study fault tolerance."""
        share, generator = real("share", share, 0, 1), np.random.default_rng(whole("seed", seed, 0))
        with self.lock:
            for layer in self.state.layers:
                layer.alive[
                    generator.choice(len(layer.alive), round(share * len(layer.alive)), replace=False)
                ] = 0
            self.state.reset()
