"""The sequence model's step: layers of temporal memory that hold ever longer contexts.

The first layer's assembly stands for the latest symbol. The second's distal input is the first, a step late,
and so it stands for two. The others are recurrent, as a plain temporal memory is, for as long as each symbol
was expected: such a run is a phrase. When a phrase starts, each takes the layer before it instead, and so
reaches one phrase further back. A memory that was always recurrent would gain new contexts at every random
branch and every turn of a cycle, and know none well. Where a long context is new, shorter ones predict.
"""

import math

import numpy as np

from neocort.core.arrays import Floats, Indices, Integers, Singles
from neocort.core.jit.bits import lowest_bit
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import derive
from neocort.core.jit.simd import LANES, load, padded, store
from neocort.core.jit.struct import aligned, fresh, verify
from neocort.core.labels import MISSING, Labelled
from neocort.encoders.scalar import hash_bucket
from neocort.htm.connections.segments import NONE, has_room
from neocort.htm.ranking import rank
from neocort.streams.symbols.assemblies import ACTIVE, AssemblyLayer, activate, deactivate, new_layer
from neocort.streams.symbols.successors import count_of, occupied, record, shares

_EXPECTED = 0.8  # a symbol with less probability than this starts a phrase
_MAX_PHRASE = 256
_PLAIN_LAYERS = 2  # those that are never recurrent
_MAX_TOTAL = 1e6  # at this, the symbols' frequencies are halved


class SequenceState(Labelled):
    """The layers, and how common each symbol is."""

    seed: int
    column_count: int
    layers: tuple[AssemblyLayer, ...]
    known: int = 0
    arrivals: int = 0  # how many symbols have ever been new
    codes: Integers  # by symbol: its place among the arrivals, which decides its columns
    frequencies: Singles  # by symbol
    total: float = 0.0  # the sum of the frequencies
    escapes: float = 1.0  # the frequency of symbols that are not known
    opening: int = 0  # a hash of how the phrase began
    phrase_length: int = 0

    columns: Indices = fresh(np.zeros, ACTIVE, np.int32)  # scratch
    inputs: Indices = fresh(np.zeros, ACTIVE, np.int32)  # scratch: the first layer's distal input
    chances: Singles  # scratch, by symbol

    stored = (
        *("layers", "known", "arrivals", "codes", "frequencies", "total", "escapes"),
        *("opening", "phrase_length"),
    )

    def make_room(self) -> None:
        """Make room for a learning step."""
        for each in self.layers:
            each.memory.make_room(ACTIVE)

    def reset(self) -> None:
        """End a sequence."""
        for each in self.layers:
            each.row, each.recognised, each.count = NONE, 0, 0

    def keep(self, slots: Integers) -> None:
        renumbered = np.full(len(self.codes), MISSING, np.int32)
        renumbered[slots] = np.arange(len(slots))
        for each in self.layers:
            each.successors.renumber(renumbered)
        self.known = len(slots)
        for array in (self.codes, self.frequencies):
            array[: self.known], array[self.known :] = array[slots], 0
        self.total = float(self.frequencies.sum(dtype=np.float64))

    def validate(self) -> None:
        verify(0 <= self.known <= len(self.codes) and 0 <= self.arrivals < 2**56, "number of symbols")
        verify((self.codes >= 0) & (self.codes <= self.arrivals), "symbols' codes")
        verify((self.frequencies >= 0) & (self.frequencies <= 2 * _MAX_TOTAL), "frequencies")
        verify(0 <= self.total <= 2 * _MAX_TOTAL and 1 <= self.escapes < 2**56, "frequencies")
        for each in self.layers:
            verify(
                (each.successors.symbols >= 0) & (each.successors.symbols < max(self.known, 1)), "successors"
            )


def new_sequence_state(
    layers: int, columns: int, cells_per_column: int, most_symbols: int, seed: int
) -> SequenceState:
    """A model that has learned nothing."""
    return SequenceState(
        seed=seed,
        column_count=columns,
        layers=tuple(new_layer(columns, cells_per_column, seed ^ place) for place in range(layers)),
        codes=np.zeros(padded(most_symbols), np.int64),
        frequencies=aligned(padded(most_symbols), np.float32),
        chances=aligned(padded(most_symbols), np.float32),
    )


@compiled
def can_learn(state: SequenceState) -> bool:
    """Whether a learning step fits. If not, Python calls `make_room`."""
    fits = True
    for place in range(len(state.layers)):
        fits &= has_room(state.layers[place].memory.segments, ACTIVE)
    return fits


@compiled
def base_rate(state: SequenceState, symbol: int) -> float:
    """A symbol's probability out of any context. For an unknown one, that of all unknown ones."""
    frequency = state.frequencies[symbol] if 0 <= symbol < state.known else state.escapes
    return max(frequency, 1e-6) / (state.total + state.escapes)


@compiled
def _probability(state: SequenceState, symbol: int, learn: bool) -> float:
    """The probability that the active assemblies gave the symbol. Learning counts it as their successor."""
    chance = base_rate(state, symbol)
    for place in range(len(state.layers)):
        table, row = state.layers[place].successors, state.layers[place].row
        if row != NONE:
            count, (each, remainder) = count_of(table, row, symbol), shares(table, row)
            if learn:
                record(table, row, symbol, count, chance)
            chance = max(each * count + remainder * chance, 1e-300)
    return chance


@compiled
def _count(state: SequenceState, symbol: int) -> None:
    if symbol == state.known:
        state.known += 1
        state.arrivals += 1
        state.escapes += 1
        state.codes[symbol] = state.arrivals
    state.frequencies[symbol] += 1
    state.total += 1
    if state.total >= _MAX_TOTAL:
        for start in range(0, state.known, LANES):
            store(state.frequencies, start, load(state.frequencies, start) * 0.5)
        state.total, state.escapes = state.total / 2, max(state.escapes / 2, 1)


@compiled
def _can_go_on(state: SequenceState, layer: AssemblyLayer) -> bool:
    """Whether the layer's assembly is part of a phrase whose start has come before."""
    return layer.recognised != 0 or (layer.row != NONE and state.phrase_length > 0)


@compiled
def _in_phrase(state: SequenceState, symbol: int, chance: float) -> bool:
    """A phrase ends at a surprise, or where it begins again, so that a cycle closes on itself."""
    pairs = state.layers[_PLAIN_LAYERS - 1]
    opening = derive(state.codes[symbol], 0 if pairs.row == NONE else pairs.owners[pairs.row])
    goes_on = chance >= _EXPECTED and opening != state.opening and state.phrase_length < _MAX_PHRASE
    if goes_on and _can_go_on(state, state.layers[_PLAIN_LAYERS]):
        return True
    state.opening = opening
    return False


@compiled
def _advance(state: SequenceState, symbol: int, chance: float, learn: bool) -> None:
    """Activate each layer's assembly, the last first, since each may take the one before as it was."""
    in_phrase = _in_phrase(state, symbol, chance)
    hash_bucket(state.codes[symbol] * ACTIVE, state.column_count, state.seed, state.columns)
    hash_bucket(state.codes[symbol] * ACTIVE, len(state.layers[0].alive), ~state.seed, state.inputs)
    for place in range(len(state.layers) - 1, -1, -1):
        layer, recurrent = state.layers[place], in_phrase and place >= _PLAIN_LAYERS
        source = layer if recurrent else state.layers[max(place - 1, 0)]
        if place == 0 or source.recognised or (recurrent and _can_go_on(state, layer)):
            activate(layer, state.columns, source.cells[: source.count] if place else state.inputs, learn)
        else:
            deactivate(layer)
    state.phrase_length = state.phrase_length + 1 if in_phrase else 0


@compiled(entry=True)
def observe(state: SequenceState, symbol: int, learn: bool) -> float:
    """Take the next symbol. Returns its surprise in bits, or a negative number if it first needs room."""
    if learn and not can_learn(state):
        return -1.0
    if symbol == MISSING:
        return 0.0
    chance = _probability(state, symbol, learn)
    if learn:
        _count(state, symbol)
    if symbol >= 0:
        _advance(state, symbol, chance, learn)
    else:
        for place in range(len(state.layers)):
            deactivate(state.layers[place])
    return max(-math.log2(chance), 0.0)


@compiled
def predict(state: SequenceState) -> None:
    """Put each known symbol's probability of coming next in `state.chances`."""
    left = 1.0
    for place in range(len(state.layers)):
        layer = state.layers[place]
        left *= 1.0 if layer.row == NONE else shares(layer.successors, layer.row)[1]
    weight = left / (state.total + state.escapes)
    for start in range(0, state.known, LANES):
        store(state.chances, start, load(state.frequencies, start) * weight)
    left = 1.0
    for place in range(len(state.layers) - 1, -1, -1):
        table, row = state.layers[place].successors, state.layers[place].row
        if row != NONE:
            mask, (each, remainder) = occupied(table, row), shares(table, row)
            while mask:
                entry = lowest_bit(mask)
                mask &= mask - 1
                state.chances[table.symbols[row, entry]] += left * each * table.counts[row, entry]
            left *= remainder


@compiled(entry=True)
def rank_next(state: SequenceState, slots: Indices, best: Singles) -> None:
    """Rank the symbols that may come next."""
    predict(state)
    rank(state.chances, state.known, slots, best)


@compiled(entry=True)
def observe_rows(
    state: SequenceState,
    symbols: Indices,
    first: int,
    learn: bool,
    surprises: Floats,
    slots: Indices,
    best: Singles,
) -> int:
    """Step through a batch from row `first`. Returns the row that needs room, or the number of rows."""
    for row in range(first, len(symbols)):
        surprises[row] = observe(state, symbols[row], learn)
        if surprises[row] < 0:
            return row
        if slots.shape[1]:
            rank_next(state, slots[row], best[row])
    return len(symbols)
