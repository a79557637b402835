"""The sequence model's step: layers of temporal memory that hold ever longer contexts.

The first layer's assembly stands for the latest symbol. The second hears the first, a step late, and
so stands for two. The others hear themselves, as a plain temporal memory does, for as long as each
symbol was expected: such a run is a phrase. When a phrase starts, each hears the layer before it instead,
and so reaches one phrase further back. A memory that only heard itself would gain new contexts at every
random branch and every turn of a cycle, and know none well. Where a long context is new, shorter
ones predict.
"""

import math

import numpy as np

from neocort.core.arrays import Floats, Indices, Integers, Singles
from neocort.core.jit.bits import lowest_bit
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import derive
from neocort.core.jit.simd import LANES, load, padded, store
from neocort.core.jit.struct import Arrays, aligned, verify
from neocort.core.labels import MISSING, Labelled
from neocort.encoders.scalar import scatter
from neocort.htm.connections.segments import NONE, has_room
from neocort.htm.ranking import rank
from neocort.streams.symbols.assemblies import ACTIVE, Layer, activate, layer, rest
from neocort.streams.symbols.successors import count_of, occupied, record, shares

_EXPECTED = 0.8  # a symbol with less probability than this starts a phrase
_LONGEST_PHRASE = 256
_PLAIN_LAYERS = 2  # those that never hear themselves
_MOST_SIGHTINGS = 1e6  # at this, the symbols' frequencies are halved


class Sequences(Labelled):
    """The layers, and how common each symbol is."""

    seed: int
    column_count: int
    layers: tuple[Layer, ...]
    known: int = 0
    arrivals: int = 0  # how many symbols have ever been new
    codes: Integers  # by symbol: its place among the arrivals, which decides its columns
    frequencies: Singles  # by symbol
    sightings: float = 0.0  # the sum of the frequencies
    novelties: float = 1.0  # the frequency of symbols that are not known
    opening: int = 0  # a hash of how the phrase began
    phrase_length: int = 0

    columns: Indices  # scratch
    inputs: Indices  # scratch: what the first layer hears
    chances: Singles  # scratch, by symbol

    stored = (
        *("layers", "known", "arrivals", "codes", "frequencies", "sightings", "novelties"),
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

    @property
    def label_count(self) -> int:
        return self.known

    def keep(self, slots: Integers) -> None:
        renumbered = np.full(len(self.codes), MISSING, np.int32)
        renumbered[slots] = np.arange(len(slots))
        for each in self.layers:
            each.tallies.renumber(renumbered)
        self.known = len(slots)
        for array in (self.codes, self.frequencies):
            array[: self.known], array[self.known :] = array[slots], 0
        self.sightings = float(self.frequencies.sum(dtype=np.float64))

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        verify(0 <= self.known <= len(self.codes) and 0 <= self.arrivals < 2**56, "number of symbols")
        verify((self.codes >= 0) & (self.codes <= self.arrivals), "symbols' codes")
        verify((self.frequencies >= 0) & (self.frequencies <= 2 * _MOST_SIGHTINGS), "frequencies")
        verify(0 <= self.sightings <= 2 * _MOST_SIGHTINGS and 1 <= self.novelties < 2**56, "frequencies")
        for each in self.layers:
            verify((each.tallies.symbols >= 0) & (each.tallies.symbols < max(self.known, 1)), "tallies")


def sequences(layers: int, columns: int, cells_per_column: int, most_symbols: int, seed: int) -> Sequences:
    """A model that has learned nothing."""
    return Sequences(
        seed=seed,
        column_count=columns,
        layers=tuple(layer(columns, cells_per_column, seed ^ place) for place in range(layers)),
        codes=np.zeros(padded(most_symbols), np.int64),
        frequencies=aligned(padded(most_symbols), np.float32),
        chances=aligned(padded(most_symbols), np.float32),
        columns=np.zeros(ACTIVE, np.int32),
        inputs=np.zeros(ACTIVE, np.int32),
    )


@compiled
def can_learn(state: Sequences) -> bool:
    """Whether a learning step fits. If not, Python calls `make_room`."""
    fits = True
    for place in range(len(state.layers)):
        fits &= has_room(state.layers[place].memory.segments, ACTIVE)
    return fits


@compiled
def base_rate(state: Sequences, symbol: int) -> float:
    """A symbol's probability out of any context. For an unknown one, that of all unknown ones."""
    frequency = state.frequencies[symbol] if 0 <= symbol < state.known else state.novelties
    return max(frequency, 1e-6) / (state.sightings + state.novelties)


@compiled
def _weigh(state: Sequences, symbol: int, learn: bool) -> float:
    """The probability that the active assemblies gave the symbol. Learning counts it in their tallies."""
    chance = base_rate(state, symbol)
    for place in range(len(state.layers)):
        table, row = state.layers[place].tallies, state.layers[place].row
        if row != NONE:
            count, (each, remainder) = count_of(table, row, symbol), shares(table, row)
            if learn:
                record(table, row, symbol, count, chance)
            chance = max(each * count + remainder * chance, 1e-300)
    return chance


@compiled
def _count(state: Sequences, symbol: int) -> None:
    if symbol == state.known:
        state.known += 1
        state.arrivals += 1
        state.novelties += 1
        state.codes[symbol] = state.arrivals
    state.frequencies[symbol] += 1
    state.sightings += 1
    if state.sightings >= _MOST_SIGHTINGS:
        for start in range(0, state.known, LANES):
            store(state.frequencies, start, load(state.frequencies, start) * 0.5)
        state.sightings, state.novelties = state.sightings / 2, max(state.novelties / 2, 1)


@compiled
def _can_go_on(state: Sequences, own: Layer) -> bool:
    """Whether the layer's assembly is part of a phrase whose start has come before."""
    return own.recognised != 0 or (own.row != NONE and state.phrase_length > 0)


@compiled
def _in_phrase(state: Sequences, symbol: int, chance: float) -> bool:
    """A phrase ends at a surprise, or where it begins again, so that a cycle closes on itself."""
    pairs = state.layers[_PLAIN_LAYERS - 1]
    opening = derive(state.codes[symbol], 0 if pairs.row == NONE else pairs.owners[pairs.row])
    goes_on = chance >= _EXPECTED and opening != state.opening and state.phrase_length < _LONGEST_PHRASE
    if goes_on and _can_go_on(state, state.layers[_PLAIN_LAYERS]):
        return True
    state.opening = opening
    return False


@compiled
def _advance(state: Sequences, symbol: int, chance: float, learn: bool) -> None:
    """Activate each layer's assembly, the last first, since each may hear how the one before it was."""
    in_phrase = _in_phrase(state, symbol, chance)
    scatter(state.codes[symbol] * ACTIVE, state.column_count, state.seed, state.columns)
    scatter(state.codes[symbol] * ACTIVE, len(state.layers[0].alive), ~state.seed, state.inputs)
    for place in range(len(state.layers) - 1, -1, -1):
        own, recurrent = state.layers[place], in_phrase and place >= _PLAIN_LAYERS
        heard = own if recurrent else state.layers[max(place - 1, 0)]
        if place == 0 or heard.recognised or (recurrent and _can_go_on(state, own)):
            activate(own, state.columns, heard.cells[: heard.count] if place else state.inputs, learn)
        else:
            rest(own)
    state.phrase_length = state.phrase_length + 1 if in_phrase else 0


@compiled
def hear(state: Sequences, symbol: int, learn: bool) -> float:
    """Take the next symbol, once `can_learn` holds. Returns its surprise in bits."""
    if symbol == MISSING:
        return 0.0
    chance = _weigh(state, symbol, learn)
    if learn:
        _count(state, symbol)
    if symbol >= 0:
        _advance(state, symbol, chance, learn)
    else:
        for place in range(len(state.layers)):
            rest(state.layers[place])
    return max(-math.log2(chance), 0.0)


@compiled
def expect(state: Sequences) -> None:
    """Put each known symbol's probability of coming next in `state.chances`."""
    left = 1.0
    for place in range(len(state.layers)):
        own = state.layers[place]
        left *= 1.0 if own.row == NONE else shares(own.tallies, own.row)[1]
    weight = left / (state.sightings + state.novelties)
    for start in range(0, state.known, LANES):
        store(state.chances, start, load(state.frequencies, start) * weight)
    left = 1.0
    for place in range(len(state.layers) - 1, -1, -1):
        table, row = state.layers[place].tallies, state.layers[place].row
        if row != NONE:
            mask, (each, remainder) = occupied(table, row), shares(table, row)
            while mask:
                entry = lowest_bit(mask)
                mask &= mask - 1
                state.chances[table.symbols[row, entry]] += left * each * table.counts[row, entry]
            left *= remainder


@compiled(entry=True)
def rank_next(state: Sequences, slots: Indices, best: Singles) -> None:
    """Rank the symbols that may come next."""
    expect(state)
    rank(state.chances, state.known, slots, best)


@compiled(entry=True)
def hear_one(state: Sequences, symbol: int, learn: bool) -> float:
    """As `hear`, but negative if it first needs room."""
    return hear(state, symbol, learn) if not learn or can_learn(state) else -1.0


@compiled(entry=True)
def hear_rows(
    state: Sequences,
    symbols: Indices,
    first: int,
    learn: bool,
    surprises: Floats,
    slots: Indices,
    best: Singles,
) -> int:
    """Step through a batch from row `first`. Returns the row that needs room, or the number of rows."""
    for row in range(first, len(symbols)):
        surprises[row] = hear_one(state, symbols[row], learn)
        if surprises[row] < 0:
            return row
        if slots.shape[1]:
            rank_next(state, slots[row], best[row])
    return len(symbols)
