"""Rows that wait in the state for a later run: a last line with no end, and blank rows not yet filled in.

A later input usually has such a row again, and takes its place. If it goes on without, the row is released.
"""

import base64
import os
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.files import Batch, LastLine, Layout
from neocort.jobs.job import Key
from neocort.jobs.rounds import Buffer
from neocort.jobs.state.folder import State
from neocort.tables.messages import quoted

_TAIL_BYTES = 4096


@dataclass
class _Held:
    rows: Any
    """A batch as JSON data, or None for a line that could not be read or has been scored since."""
    text: str | None = None
    """The line, unless these are blank rows."""
    path: str | None = None
    size: int = 0
    tail: int = 0
    """The CRC-32 of the file's last bytes."""

    def fate(self) -> str:
        """What has become of the line's file: unchanged, grown or gone."""
        if self.path is None or _tail(Path(self.path), self.size) != self.tail:
            return "gone"
        return "grown" if Path(self.path).stat().st_size > self.size else "unchanged"


class Pending:
    """The rows that a state holds back, as one input meets them."""

    def __init__(self, state: State, source: Path | None) -> None:
        self._state = state
        self._path = None if source is None else os.fspath(source.resolve())
        self._size = 0 if source is None else source.stat().st_size
        held = [_Held(**each) for each in state.ledger.read("held", None)]
        self._held = [each for each in held if not self._is_settled(each)]
        self.blanks: list[Batch] = []
        """The blank rows of this input that wait."""
        self._blanks: list[_Held] = []
        self._changed = len(held) != len(self._held)
        self.last_line = LastLine([each.text for each in self._held if each.text is not None])

    @property
    def has_rows(self) -> bool:
        return any(each.rows is not None for each in self._held)

    def hold_blanks(self, batch: Batch) -> None:
        """Keep rows that have no values yet."""
        self.blanks.append(batch)
        self._blanks.append(_Held(_packed(batch)))
        self._changed = True

    def release_blanks(self, due: NDArray[np.bool_]) -> list[Batch]:
        """Let go of some of this input's blank rows, which a mask chooses."""
        if not due.any():
            return []
        batches, self.blanks, self._blanks, self._changed = self.blanks, [], [], True
        masks = np.split(due, np.cumsum([len(batch) for batch in batches[:-1]], dtype=np.intp))
        for batch, mask in zip(batches, masks, strict=True):
            if not mask.all():
                self.hold_blanks(batch.take(~mask))
        return [batch.take(mask) for batch, mask in zip(batches, masks, strict=True) if mask.any()]

    def hold_line(self) -> None:
        """Keep the input's last line if it had no end, and let go of lines that need no more watching."""
        line, held, self._blanks = self.last_line, self._held + self._blanks, []
        self._held = [each for each in held if each.rows is not None or self._is_unchanged(each)]
        self._changed |= len(held) != len(self._held) or line.text is not None
        if line.text is not None:
            tail = 0 if self._path is None else _tail(Path(self._path), self._size) or 0
            rows = None if line.row is None else _packed(line.row)
            self._held.append(_Held(rows, line.text, self._path, self._size, tail))

    def release(
        self, layout: Layout, arrived: Mapping[Key, NDArray[np.float64]], timed: bool
    ) -> Iterator[Batch]:
        """The held rows that are due, now that rows with these times have arrived for these keys."""
        for held in self._held:
            if held.rows is None:
                continue
            batch = _unpacked(held.rows, layout, dict(self._state.ledger.read_all("added")))
            if batch is None:
                continue
            again, due = np.zeros((2, len(batch)), np.bool_)
            partitions, positions = Buffer(timed, batch).split()
            for partition in partitions:
                own, times = positions[partition.rows], arrived.get(partition.key, np.empty(0))
                again[partition.rows] = np.isin(own, times)
                covered = bool(again.all() and times[0] < own[0])
                due[partition.rows] = ~(own > np.fmax.reduce(times, initial=-np.inf))
            if held.text is not None:
                again[:], due[:] = self._judge_line(held, timed, covered, bool(due.all()))
            if (again | due).any():
                waiting = ~(again | due)
                held.rows, self._changed = _packed(batch.take(waiting)) if waiting.any() else None, True
            if (due & ~again).any():
                yield batch.take(due & ~again)

    def summary(self) -> list[str]:
        """What to say of a line that this run held back."""
        if (text := self.last_line.text) is None:
            return []
        return [
            f"held back the last line, {quoted([text])}, which has no line end and may be half written; "
            "a later run scores it once it is ended or unchanged"
        ]

    def save(self) -> None:
        """Make what is held part of the next commit."""
        if self._changed:
            self._state.ledger.clear("held")
            for each in self._held + self._blanks:
                self._state.ledger.add("held", None, vars(each))
            self._changed = False

    def _judge_line(self, held: _Held, timed: bool, covered: bool, passed: bool) -> tuple[bool, bool]:
        """Whether this input has the line, and whether it is due. Without times, many lines begin alike.

        `covered` says that the input has a row at the line's time and an earlier one, and `passed` that it
        has come as far.
        """
        fate, here = held.fate(), held.path == self._path
        again = (covered or held.text in self.last_line.found) if timed else here and fate == "unchanged"
        return again, (passed or not timed) if here or fate == "gone" else fate == "unchanged"

    def _is_settled(self, held: _Held) -> bool:
        """Whether this file has gone on from a line. Another line may well begin with the same text."""
        here = held.path is not None and held.path == self._path
        return here and held.fate() in (("grown",) if held.rows else ("grown", "gone"))

    def _is_unchanged(self, held: _Held) -> bool:
        same_stream = held.path is self._path is None and self.last_line.text is None
        return held.fate() == "unchanged" or (same_stream and held.text in self.last_line.found)


def _tail(path: Path, size: int) -> int | None:
    try:
        with path.open("rb") as file:
            file.seek(max(size - _TAIL_BYTES, 0))
            return zlib.crc32(file.read(min(size, _TAIL_BYTES)))
    except OSError:
        return None


def _packed(batch: Batch) -> dict[str, Any]:
    cells = batch.frame.write_ipc_stream(None, compression="zstd").getvalue()
    return {
        "cells": base64.b64encode(cells).decode(),
        "fields": batch.layout.values + batch.layout.symbols,
        "times": None if batch.times is None else batch.times.view(np.int64).tolist(),
        "values": batch.values.tolist(),
        "lines": batch.lines.tolist(),
        "zoned": batch.zoned,
        "offsets": None if batch.offsets is None else batch.offsets.tolist(),
    }


def _unpacked(rows: dict[str, Any], layout: Layout, added: dict[str, str]) -> Batch | None:
    """The batch with the columns that the input has now, unless it has other fields."""
    if tuple(rows["fields"]) != layout.values + layout.symbols:
        return None
    frame = pl.read_ipc_stream(base64.b64decode(rows["cells"]))
    columns = [
        frame.get_column(name, default=pl.Series(name, [added.get(name) or None] * frame.height, pl.String))
        for name in layout.echoed
    ]
    times = None if rows["times"] is None else np.array(rows["times"], np.int64).view("datetime64[us]")
    batch = Batch(layout, pl.DataFrame(columns), times, np.array(rows["values"]), np.array(rows["lines"]))
    offsets = None if rows.get("offsets") is None else np.array(rows["offsets"], np.int64)
    return replace(batch, zoned=rows["zoned"], offsets=offsets)
