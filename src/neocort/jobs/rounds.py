"""Gathering batches into rounds: enough rows that each key's model is worth fetching once for them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.core.errors import InputError
from neocort.files import Batch
from neocort.files.spool import Spool
from neocort.streams.fleet.partitions import Keys, Partition
from neocort.tables.batch import joined_offsets
from neocort.tables.messages import quoted

MAX_KEYS = 100_000
MAX_KEY_CHARACTERS = 4096

PIECE_CELLS = 2**16  # about a second's work, between which a run can stop or save
ROWS_PER_KEY = 2**13
ROUND_CELLS = 2**24
HELD_BYTES = 2**28
_VIEW_BYTES = 16  # what Polars takes for each text beyond its own estimate


class Buffer:
    """The batches of one round. Beyond `HELD_BYTES`, the cells that the output repeats wait on disk.

    With `timed`, it keeps each row's time as a number, even if that is no calendar time.
    """

    def __init__(self, timed: bool, *batches: Batch) -> None:
        self.keys = Keys()
        self.rows = 0
        self.last = False
        """Whether it is known that no round follows."""
        self.progress = 0.0
        self._timed = timed
        self._batches: list[Batch] = []
        self._columns: list[tuple[NDArray[Any], ...]] = []
        self._bytes = 0.0
        self._spool: Spool | None = None
        for batch in batches:
            self.add(batch)

    def add(self, batch: Batch) -> None:
        values = batch.symbols.to_series().to_numpy() if batch.layout.symbols else batch.values
        positions = _positions(batch) if self._timed else np.broadcast_to(np.nan, len(batch))
        self._columns.append((number_keys(self.keys, batch), values, positions))
        self._bytes += batch.frame.estimated_size() + _VIEW_BYTES * len(batch) * batch.frame.width
        if self._batches and self._bytes > HELD_BYTES:
            self._spool = Spool() if self._spool is None else self._spool
            self._spool.add(batch.frame)
            batch = replace(batch, frame=pl.DataFrame())
        self._batches.append(batch)
        self.rows, self.progress = self.rows + len(batch), batch.progress

    def split(self) -> tuple[list[Partition], NDArray[np.float64]]:
        """Each key's partition, and every row's time as a number or NaN."""
        numbers, values, positions = map(np.concatenate, zip(*self._columns, strict=True))
        dated = [batch.times for batch in self._batches if batch.times is not None]
        times = np.concatenate(dated) if dated else None
        return self.keys.split(numbers, values, times, joined_offsets(self._batches)), positions

    def line(self, row: int) -> int:
        """Where a row of the round is in the input."""
        for batch in self._batches:
            if row < len(batch):
                return int(batch.lines[row])
            row -= len(batch)
        raise IndexError(row)

    def batches(self) -> Iterator[tuple[Batch, slice]]:
        """Each batch, with the rows of the round that it holds."""
        spooled, start = iter(()) if self._spool is None else self._spool.forwards(), 0
        for batch in self._batches:
            whole = batch if batch.frame.width else replace(batch, frame=next(spooled))
            yield whole, slice(start, start := start + len(batch))

    def close(self) -> None:
        """Make room for the next round."""
        self._batches, self._columns = [], []
        if self._spool is not None:
            self._spool.close()


def file_rounds(batches: Iterable[Batch], timed: bool, check: Callable[[], None]) -> Iterator[Buffer]:
    """Rounds that grow with the number of keys, so that one stream or a few take little memory."""
    pieces = (piece for batch in batches for piece in _pieces(batch))
    piece = next(pieces, None)
    while piece is not None:
        with closing(Buffer(timed)) as buffer:
            most = ROUND_CELLS // max(piece.values.shape[1], 1)
            wanted = 1
            while piece is not None and buffer.rows < wanted and len(buffer.keys) <= MAX_KEYS:
                check()
                buffer.add(piece)
                wanted = min(ROWS_PER_KEY * len(buffer.keys), most) if piece.layout.keys else 0
                piece = next(pieces, None)
            buffer.last = piece is None
            yield buffer


def number_keys(keys: Keys, batch: Batch) -> NDArray[np.int32]:
    """The number of each row's key."""
    if not batch.layout.keys:
        return np.repeat(keys.number([()][: len(batch)]), len(batch))
    return keys.number(zip(*(cells.to_list() for cells in batch.keys.get_columns()), strict=True))


def key_refusal(problem: str, columns: tuple[str, ...], more: str = "") -> InputError:
    """The error for keys past one of their limits."""
    return InputError(
        f"{problem} in {quoted(columns)}, which is the limit; "
        f"check that --key names what tells the series apart{more}"
    )


def _positions(batch: Batch) -> NDArray[np.float64]:
    """Each row's time as a number, or NaN: microseconds since 1970, or whatever the time column counts."""
    if batch.times is not None:
        return np.where(np.isnat(batch.times), np.nan, batch.times.view(np.int64))
    cells = batch.frame[str(batch.layout.time)]
    if cells.dtype == pl.String:
        cells = cells.str.strip_chars().str.replace(",", ".", literal=True)
    counts = cells.cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.isfinite(counts), counts, np.nan)


def _pieces(batch: Batch) -> Iterator[Batch]:
    size = max(PIECE_CELLS // max(batch.values.shape[1], 1), 1)
    if len(batch) <= size:
        yield batch
    else:
        yield from (batch.take(slice(start, start + size)) for start in range(0, len(batch), size))
