"""Gathering batches into rounds: enough rows that each key's model is worth fetching once for them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.core.errors import InputError
from neocort.files import Batch
from neocort.files.spool import Spool
from neocort.jobs.job import Key
from neocort.jobs.overlap import positions_of
from neocort.jobs.stopping import Stop
from neocort.streams.grouping import group_rows, numbering
from neocort.streams.pool import Portion
from neocort.tables.messages import quoted

MOST_KEYS = 100_000
KEY_CHARACTERS = 4096

PIECE_CELLS = 2**16  # about a second's work, between which a run can stop or save
ROWS_PER_KEY = 2**13
ROUND_CELLS = 2**24
HELD_BYTES = 2**28
_ROWS_WORTH_A_QUERY = 4096
_VIEW_BYTES = 16  # what Polars takes for each text beyond its own estimate


class Keys:
    """Gives each key of one input a number, within the limits."""

    def __init__(self, name: str, known: Iterable[Key]) -> None:
        self.listed = list(known)
        self._name = name
        self._numbers: defaultdict[Key, int] = numbering()
        for key in self.listed:
            self._numbers[key]

    def number(self, batch: Batch) -> NDArray[np.int32]:
        """The number of each row's key: its place in `listed`."""
        if not batch.layout.keys:
            self.listed = [()]
            return np.zeros(len(batch), np.int32)
        columns = [batch.frame.get_column(name) for name in batch.layout.keys]
        if any(cells.dtype != pl.String or cells.has_nulls() for cells in columns):
            columns = batch.keys.get_columns()
        if len(batch) < _ROWS_WORTH_A_QUERY:
            return self._look_up(columns, batch.lines, batch.layout.keys)
        table = pl.DataFrame({str(place): cells for place, cells in enumerate(columns)})
        firsts = table.with_row_index().select(pl.first("index").over(table.columns)).to_series().to_numpy()
        rows = np.flatnonzero(firsts == np.arange(len(batch)))
        numbers = np.empty(len(batch), np.int32)
        numbers[rows] = self._look_up(table[rows].get_columns(), batch.lines[rows], batch.layout.keys)
        return np.take(numbers, firsts)

    def _look_up(self, columns: list[pl.Series], lines: NDArray[np.int64], names: Key) -> NDArray[np.int32]:
        keys = list(zip(*(cells.to_list() for cells in columns), strict=True))
        numbers = np.fromiter(map(self._numbers.__getitem__, keys), np.int32, len(keys))
        if len(self._numbers) > len(self.listed):
            for row in np.flatnonzero(numbers >= len(self.listed)).tolist():
                if numbers[row] == len(self.listed):
                    self._enlist(keys[row], lines[row], names)
        return numbers

    def _enlist(self, key: Key, line: int, names: Key) -> None:
        too_many = len(self.listed) >= MOST_KEYS
        if too_many or sum(map(len, key)) > KEY_CHARACTERS:
            problem = f"more than {MOST_KEYS:,} keys" if too_many else f"over {KEY_CHARACTERS:,} characters"
            raise InputError(
                f"{self._name}: line {line}: {problem} in {quoted(names)}, "
                "which is the limit; check that --key names what tells the series apart"
            )
        self.listed.append(key)


class Share(NamedTuple):
    """One key's part of a round."""

    rows: NDArray[np.intp]
    """Where they are in the round."""
    portion: Portion
    positions: NDArray[np.float64]
    """Their times as numbers."""


class Round:
    """Consecutive batches. Beyond `HELD_BYTES`, the cells that the output repeats wait on disk."""

    def __init__(self, keys: Keys) -> None:
        self.rows = 0
        self.last = False
        """Whether it is known that no round follows."""
        self.progress = 0.0
        self._keys = keys
        self._batches: list[Batch] = []
        self._numbers: list[NDArray[np.int32]] = []
        self._values: list[NDArray[Any]] = []
        self._positions: list[NDArray[np.float64]] = []
        self._bytes = 0.0
        self._spool: Spool | None = None

    def add(self, batch: Batch, timed: bool) -> NDArray[np.int32]:
        """Take a batch, and return its keys' numbers."""
        self._numbers.append(self._keys.number(batch))
        self._values.append(batch.symbols.to_series().to_numpy() if batch.layout.symbols else batch.values)
        if timed:
            self._positions.append(positions_of(batch))
        self._bytes += batch.frame.estimated_size() + _VIEW_BYTES * len(batch) * batch.frame.width
        if self._batches and self._bytes > HELD_BYTES:
            self._spool = Spool() if self._spool is None else self._spool
            self._spool.add(batch.frame)
            batch = replace(batch, frame=pl.DataFrame())
        self._batches.append(batch)
        self.rows, self.progress = self.rows + len(batch), batch.progress
        return self._numbers[-1]

    def shares(self) -> Iterator[Share]:
        numbers, values = np.concatenate(self._numbers), np.concatenate(self._values)
        dated = [batch.times for batch in self._batches if batch.times is not None]
        times = np.concatenate(dated) if dated else None
        positions = np.concatenate(self._positions) if self._positions else np.broadcast_to(np.nan, self.rows)
        for rows in group_rows(numbers):
            key = self._keys.listed[numbers[rows[0]]]
            portion = Portion(key, values[rows], None if times is None else times[rows])
            yield Share(rows, portion, positions[rows] if self._positions else positions[: len(rows)])

    def batches(self) -> Iterator[Batch]:
        held = len(self._batches) - len(self._spool or ())
        yield from self._batches[:held]
        if self._spool is not None:
            for batch, frame in zip(self._batches[held:], self._spool.forwards(), strict=True):
                yield replace(batch, frame=frame)

    def close(self) -> None:
        """Make room for the next round."""
        self._batches, self._numbers, self._values, self._positions = [], [], [], []
        if self._spool is not None:
            self._spool.close()


def live_rounds(batches: Iterator[Batch], keys: Keys, timed: bool) -> Iterator[Round]:
    """Each batch as it comes. Lines that have been read are always answered."""
    for batch in batches:
        arrived = Round(keys)
        arrived.add(batch, timed)
        yield arrived


def file_rounds(batches: Iterator[Batch], keys: Keys, timed: bool, stop: Stop) -> Iterator[Round]:
    """Rounds that grow with the number of keys, so that one stream or a few take little memory."""
    pieces = (piece for batch in batches for piece in _pieces(batch))
    piece = next(pieces, None)
    while piece is not None:
        with closing(Round(keys)) as gathered:
            present: set[int] = set()
            most = ROUND_CELLS // max(piece.values.shape[1], 1)
            wanted = 1
            while piece is not None and gathered.rows < wanted:
                stop.check()
                present.update(np.flatnonzero(np.bincount(gathered.add(piece, timed))).tolist())
                wanted = min(ROWS_PER_KEY * len(present), most) if piece.layout.keys else 0
                piece = next(pieces, None)
            gathered.last = piece is None
            yield gathered


def _pieces(batch: Batch) -> Iterator[Batch]:
    size = max(PIECE_CELLS // max(batch.values.shape[1], 1), 1)
    if len(batch) <= size:
        yield batch
    else:
        yield from (batch.take(slice(start, start + size)) for start in range(0, len(batch), size))
