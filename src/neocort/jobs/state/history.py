"""The record of which rows were scored: the time of every row, and the values of the recent ones."""

import zlib
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.jobs.state.ledger import Ledger

Rows = Any
"""A structured array of one key's rows, as `as_rows` gives them."""

KEPT_ROWS = 4096
"""The values of a key's last so many rows are kept, to know them again and to give late rows their past."""

TABLE = (
    "CREATE TABLE history (stream INT NOT NULL, start INT NOT NULL, count INT NOT NULL, kept INT NOT NULL, "
    "earliest REAL NOT NULL, latest REAL NOT NULL, crc INT NOT NULL, data BLOB NOT NULL)",
    "CREATE UNIQUE INDEX by_start ON history (stream, start)",
    "CREATE INDEX by_time ON history (stream, latest)",
)

_GROWING_CELLS = 128  # A piece of the record that is smaller than this takes the next rows too.
_PIECE_CELLS = 2**16
_HEAD = np.dtype([("time", "<f8"), ("digest", "<u4"), ("filled", "<u2"), ("timed", "?"), ("opens", "?")])
_ODD = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)


@cache
def _row_type(fields: int) -> np.dtype[np.void]:
    return np.dtype([*_HEAD.descr, ("values", "<f8", (fields,))])


def as_rows(times: NDArray[np.float64], values: NDArray[Any], before: float = -np.inf) -> Rows:
    """Rows as the history holds them.

    A row has a `time`, which is that of the row before if it is not `timed`; its `values`, in which a symbol
    is its CRC-32; their `digest`; and how many of them are `filled`. The first that a run scored `opens`.
    In old rows the values are NaN, and the digest is 0 unless it is needed to tell repeated times apart.
    """
    if values.dtype == object:
        values = np.array([[np.nan if cell is None else zlib.crc32(cell.encode())] for cell in values], float)
    rows = np.zeros(len(times), _row_type(values.shape[1]))
    timed, filled = times == times, values == values
    sources = np.maximum.accumulate(np.arange(1, len(times) + 1) * timed)
    rows["time"], rows["timed"] = np.append(before, times)[sources], timed
    rows["values"], rows["filled"] = values, filled.sum(axis=1)
    mixed = np.where(filled, values + 0.0, np.inf).view(np.uint64)  # Adding 0 makes -0 and 0 alike.
    mixed += np.arange(values.shape[1], dtype=np.uint64) * _ODD[0]
    for factor in _ODD[1:]:
        mixed = (mixed ^ (mixed >> 32)) * factor
    rows["digest"] = (mixed.sum(axis=1) >> 32) | 1
    return rows


def repeats(rows: Rows) -> int:
    """How many rows have the time of the one before, other than to fill in its blanks."""
    rows = rows[rows["timed"]]
    earlier, later = rows[:-1], rows[1:]
    return int(np.count_nonzero((later["time"] == earlier["time"]) & (later["filled"] <= earlier["filled"])))


class History:
    """One stream's rows in the order in which they were scored. The ledger holds them in pieces."""

    def __init__(self, ledger: Ledger, stream: int, fields: int) -> None:
        self._ledger, self._stream, self._fields = ledger, stream, fields

    def around(self, times: NDArray[np.float64], all_earlier: bool = False) -> tuple[Rows, NDArray[np.intp]]:
        """At least the rows at these times, with the place of each in the history."""
        times = np.sort(times)
        pieces = self._ledger.execute(
            "SELECT start, earliest, latest FROM history INDEXED BY by_time "
            "WHERE stream = ? AND latest >= ? AND earliest <= ? ORDER BY start",
            *(self._stream, -np.inf if all_earlier else times[0], times[-1]),
        )
        hit = [start for start, low, high in pieces if all_earlier or times[times.searchsorted(low)] <= high]
        parts = list(map(self._read, hit))
        places = [np.arange(start, start + len(part)) for start, part in zip(hit, parts, strict=True)]
        return self._joined(parts), np.concatenate([np.empty(0, np.intp), *places])

    def with_values(self) -> Rows:
        """The rows whose values are kept."""
        starts = self._ledger.execute(
            "SELECT start FROM history WHERE stream = ? AND kept ORDER BY start", self._stream
        )
        return self._joined([self._read(start) for (start,) in starts])

    def add(self, rows: Rows, kept: bool = True) -> None:
        """Record rows that were just scored. Without `kept`, their values are not known."""
        last = self._ledger.execute(
            "SELECT start, count, kept FROM history WHERE stream = ? ORDER BY start DESC LIMIT 1",
            self._stream,
        )
        start, count, has_values = last[0] if last else (0, 0, False)
        if kept and has_values and (count + len(rows)) * self._fields <= _GROWING_CELLS:
            self._write(start, self._joined([self._read(start), rows]), kept)
            return
        start += count
        old, size = max(len(rows) - KEPT_ROWS * kept, 0), max(_PIECE_CELLS // self._fields, 1)
        for first in range(0, old, size):
            self._write(start + first, rows[:old][first : first + size], False)
        if old < len(rows):
            self._write(start + old, rows[old:], True)
        for (aged,) in self._ledger.execute(
            "SELECT start FROM history WHERE stream = ? AND start >= ? AND start + count <= ? AND kept",
            *(self._stream, start - 2 * KEPT_ROWS - _GROWING_CELLS, start + len(rows) - KEPT_ROWS),
        ):
            self._write(aged, self._read(aged), False)

    def _joined(self, parts: list[Rows]) -> Rows:
        return np.frombuffer(b"".join(part.tobytes() for part in parts), _row_type(self._fields))

    def _write(self, start: int, rows: Rows, kept: bool) -> None:
        """Without values, each time is kept as a step from the one before. Steps repeat, so pack well."""
        data = rows.tobytes()
        if not kept:
            heads = rows[list(_HEAD.names or ())].astype(_HEAD)
            heads["digest"] *= bool(repeats(rows)) | ~rows["timed"]
            heads["time"] = np.diff(rows["time"].view(np.int64), prepend=0).view(np.float64)
            data = zlib.compress(heads.tobytes())
        head = self._stream, start, len(rows), int(kept), float(rows["time"].min()), float(rows["time"].max())
        self._ledger.execute(
            "INSERT OR REPLACE INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *head, _crc(head, data), data
        )

    def _read(self, start: int) -> Rows:
        query = "SELECT * FROM history WHERE stream = ? AND start = ?"
        ((*head, crc, data),) = self._ledger.execute(query, self._stream, start)
        if not isinstance(data, bytes) or _crc(head, data) != crc:
            raise self._ledger.damage("a checksum does not match")
        if head[3]:
            return np.frombuffer(data, _row_type(self._fields))
        heads = np.frombuffer(zlib.decompress(data), _HEAD)
        rows = np.empty(len(heads), _row_type(self._fields))
        rows[list(_HEAD.names or ())], rows["values"] = heads, np.nan
        rows["time"] = heads["time"].view(np.int64).cumsum().view(np.float64)
        return rows


def _crc(head: Any, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32((np.array(head, "<f8") + 0.0).tobytes()))
