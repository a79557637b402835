"""What followed each assembly of cells: counts of symbols, and how much weight they get."""

import math

import numpy as np

from neocort.core.arrays import Indices, Singles
from neocort.core.jit.bits import lowest_bit
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load, store
from neocort.core.jit.struct import Struct, aligned, verify

_PRIOR = 1.0  # how many occurrences the shorter context's opinion is worth
_INITIAL_LOG_ODDS = -1.0
_MAX_LOG_ODDS = 6.0
_MAX_TOTAL = 100_000.0  # at this, counts are halved
_SLACK = 0.1
_CUSUM_LIMIT = 2.0


class SuccessorCounts(Struct):
    """A row for each assembly, with a place for each of its 32 commonest successors."""

    symbols: Indices  # by row and place
    counts: Singles  # by row and place; 0 in a free place
    totals: Singles  # the counts and `evicted`
    evicted: Singles  # occurrences of symbols that have no place any more
    squares: Singles  # the sum of the squared counts
    log_odds: Singles  # the log odds that the row predicts better than the shorter context
    cusum: Singles  # a cumulative sum of errors beyond those that the row expects

    stored = ("symbols", "counts", "totals", "evicted", "squares", "log_odds", "cusum")

    def renumber(self, slots: Indices) -> None:
        """Give each symbol its new slot. Those whose slot is negative are evicted."""
        self.symbols[...] = slots[self.symbols]
        gone = np.where(self.symbols < 0, self.counts, np.float32(0))
        self.counts -= gone
        self.evicted += gone.sum(axis=1)
        self.squares[:] = np.square(self.counts).sum(axis=1)
        np.maximum(self.symbols, 0, out=self.symbols)

    def validate(self) -> None:
        for numbers in (self.counts, self.totals, self.evicted, self.cusum):
            verify((numbers >= 0) & (numbers <= 2 * _MAX_TOTAL), "successors")
        verify(self.counts.sum(axis=1) + self.evicted <= 1.1 * self.totals + 1, "successors")
        verify(
            (np.abs(self.squares) <= 4 * _MAX_TOTAL**2) & (np.abs(self.log_odds) <= _MAX_LOG_ODDS),
            "successors",
        )


def new_successors(rows: int) -> SuccessorCounts:
    """Empty rows."""
    numbers = {name: np.zeros(rows, np.float32) for name in SuccessorCounts.stored[2:]}
    shape = (rows, LANES)
    return SuccessorCounts(symbols=aligned(shape, np.int32), counts=aligned(shape, np.float32), **numbers)


@compiled
def clear(table: SuccessorCounts, row: int) -> None:
    """Give the row to a new assembly."""
    store(table.counts[row], 0, 0)
    table.totals[row] = table.evicted[row] = table.squares[row] = table.cusum[row] = 0
    table.log_odds[row] = _INITIAL_LOG_ODDS


@compiled
def occupied(table: SuccessorCounts, row: int) -> int:
    """The mask of the row's places that hold a symbol."""
    return load(table.counts[row], 0) > 0  # type: ignore[no-any-return]


@compiled
def _holding(table: SuccessorCounts, row: int, symbol: int) -> int:
    return (load(table.symbols[row], 0) == symbol) & occupied(table, row)  # type: ignore[no-any-return]


@compiled
def count_of(table: SuccessorCounts, row: int, symbol: int) -> float:
    """How often the symbol has followed."""
    mask = _holding(table, row, symbol)
    return float(table.counts[row, lowest_bit(mask)]) if mask else 0.0


@compiled
def shares(table: SuccessorCounts, row: int) -> tuple[float, float]:
    """The probability that one count is worth, and the share that is left to the shorter context."""
    each = 1 / ((1 + math.exp(-table.log_odds[row])) * (table.totals[row] + _PRIOR))
    return each, 1 - each * (table.totals[row] - table.evicted[row])


@compiled
def _scale(table: SuccessorCounts, row: int, factor: float) -> None:
    store(table.counts[row], 0, load(table.counts[row], 0) * factor)
    table.totals[row] *= factor
    table.evicted[row] *= factor
    table.squares[row] *= factor * factor


@compiled
def _detect_change(table: SuccessorCounts, row: int, count: float) -> None:
    """Errors that run on mean that the stream has changed: all that went before then counts as one."""
    total = max(table.totals[row], 1.0)
    excess = (table.squares[row] / total - count) / total
    table.cusum[row] = max(table.cusum[row] + excess - _SLACK, 0.0)
    if table.cusum[row] > _CUSUM_LIMIT:
        _scale(table, row, 1 / total)
        table.cusum[row], table.log_odds[row] = 0, max(table.log_odds[row], 0.0)
    elif total >= _MAX_TOTAL:
        _scale(table, row, 0.5)


@compiled
def _make_place(table: SuccessorCounts, row: int, symbol: int) -> int:
    """Give the symbol a free place, or else that of the rarest."""
    counts, place = table.counts[row], lowest_bit(~occupied(table, row))
    if place == LANES:
        place = 0
        for other in range(LANES):
            place = other if counts[other] < counts[place] else place
    table.evicted[row] += counts[place]
    table.squares[row] -= counts[place] ** 2
    table.symbols[row, place], counts[place] = symbol, 0
    return place


@compiled
def record(table: SuccessorCounts, row: int, symbol: int, count: float, shorter: float) -> None:
    """Count a symbol that had `count`, and to which the shorter context gave the probability `shorter`."""
    own = (count / shorter + table.evicted[row] + _PRIOR) / (table.totals[row] + _PRIOR)
    table.log_odds[row] = min(max(table.log_odds[row] + math.log(own), -_MAX_LOG_ODDS), _MAX_LOG_ODDS)
    _detect_change(table, row, count)
    mask = _holding(table, row, symbol)
    place = lowest_bit(mask) if mask else _make_place(table, row, symbol)
    table.squares[row] += 2 * table.counts[row, place] + 1
    table.counts[row, place] += 1
    table.totals[row] += 1
