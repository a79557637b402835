"""What followed each assembly of cells: counts of symbols, and how far to trust them."""

import math

import numpy as np

from neocort.core.arrays import Indices, Singles
from neocort.core.jit.bits import lowest_bit
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load, store
from neocort.core.jit.struct import Arrays, Struct, aligned, verify

_PRIOR = 1.0  # how many sightings the shorter context's opinion is worth
_FIRST_TRUST = -1.0
_MOST_TRUST = 6.0
_MOST_TOTAL = 100_000.0  # at this, counts are halved
_SLACK = 0.1
_MOST_DOUBT = 2.0


class Tallies(Struct):
    """A row for each assembly, with a place for each of its 32 commonest successors."""

    symbols: Indices  # by row and place
    counts: Singles  # by row and place; 0 in a free place
    totals: Singles  # the counts and `lost`
    lost: Singles  # sightings of symbols that have no place any more
    squares: Singles  # the sum of the squared counts
    trust: Singles  # the log odds that the row predicts better than the shorter context
    doubt: Singles  # a cumulative sum of errors beyond those that the row expects

    stored = ("symbols", "counts", "totals", "lost", "squares", "trust", "doubt")

    def renumber(self, slots: Indices) -> None:
        """Give each symbol its new slot. Those whose slot is negative are lost."""
        self.symbols[...] = slots[self.symbols]
        gone = np.where(self.symbols < 0, self.counts, np.float32(0))
        self.counts -= gone
        self.lost += gone.sum(axis=1)
        self.squares[:] = np.square(self.counts).sum(axis=1)
        np.maximum(self.symbols, 0, out=self.symbols)

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        for numbers in (self.counts, self.totals, self.lost, self.doubt):
            verify((numbers >= 0) & (numbers <= 2 * _MOST_TOTAL), "tallies")
        verify(self.counts.sum(axis=1) + self.lost <= 1.1 * self.totals + 1, "tallies")
        verify((np.abs(self.squares) <= 4 * _MOST_TOTAL**2) & (np.abs(self.trust) <= _MOST_TRUST), "tallies")


def tallies(rows: int) -> Tallies:
    """Empty rows."""
    numbers = {name: np.zeros(rows, np.float32) for name in Tallies.stored[2:]}
    shape = (rows, LANES)
    return Tallies(symbols=aligned(shape, np.int32), counts=aligned(shape, np.float32), **numbers)


@compiled
def clear(table: Tallies, row: int) -> None:
    """Give the row to a new assembly."""
    store(table.counts[row], 0, 0)
    table.totals[row] = table.lost[row] = table.squares[row] = table.doubt[row] = 0
    table.trust[row] = _FIRST_TRUST


@compiled
def occupied(table: Tallies, row: int) -> int:
    """The mask of the row's places that hold a symbol."""
    return load(table.counts[row], 0) > 0  # type: ignore[no-any-return]


@compiled
def _holding(table: Tallies, row: int, symbol: int) -> int:
    return (load(table.symbols[row], 0) == symbol) & occupied(table, row)  # type: ignore[no-any-return]


@compiled
def count_of(table: Tallies, row: int, symbol: int) -> float:
    """How often the symbol has followed."""
    mask = _holding(table, row, symbol)
    return float(table.counts[row, lowest_bit(mask)]) if mask else 0.0


@compiled
def shares(table: Tallies, row: int) -> tuple[float, float]:
    """The probability that one count is worth, and the share that is left to the shorter context."""
    each = 1 / ((1 + math.exp(-table.trust[row])) * (table.totals[row] + _PRIOR))
    return each, 1 - each * (table.totals[row] - table.lost[row])


@compiled
def _scale(table: Tallies, row: int, factor: float) -> None:
    store(table.counts[row], 0, load(table.counts[row], 0) * factor)
    table.totals[row] *= factor
    table.lost[row] *= factor
    table.squares[row] *= factor * factor


@compiled
def _notice_change(table: Tallies, row: int, count: float) -> None:
    """Errors that run on mean that the stream has changed: all that went before then counts as one."""
    total = max(table.totals[row], 1.0)
    excess = (table.squares[row] / total - count) / total
    table.doubt[row] = max(table.doubt[row] + excess - _SLACK, 0.0)
    if table.doubt[row] > _MOST_DOUBT:
        _scale(table, row, 1 / total)
        table.doubt[row], table.trust[row] = 0, max(table.trust[row], 0.0)
    elif total >= _MOST_TOTAL:
        _scale(table, row, 0.5)


@compiled
def _make_place(table: Tallies, row: int, symbol: int) -> int:
    """Give the symbol a free place, or else that of the rarest."""
    counts, place = table.counts[row], lowest_bit(~occupied(table, row))
    if place == LANES:
        place = 0
        for other in range(LANES):
            place = other if counts[other] < counts[place] else place
    table.lost[row] += counts[place]
    table.squares[row] -= counts[place] ** 2
    table.symbols[row, place], counts[place] = symbol, 0
    return place


@compiled
def record(table: Tallies, row: int, symbol: int, count: float, shorter: float) -> None:
    """Count a symbol that had `count`, and to which the shorter context gave the probability `shorter`."""
    own = (count / shorter + table.lost[row] + _PRIOR) / (table.totals[row] + _PRIOR)
    table.trust[row] = min(max(table.trust[row] + math.log(own), -_MOST_TRUST), _MOST_TRUST)
    _notice_change(table, row, count)
    mask = _holding(table, row, symbol)
    place = lowest_bit(mask) if mask else _make_place(table, row, symbol)
    table.squares[row] += 2 * table.counts[row, place] + 1
    table.counts[row, place] += 1
    table.totals[row] += 1
