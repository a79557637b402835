"""Writing results, and the commit that keeps output and state in step.

1. Before any row is added, the state records where the output ends.
2. Rows are written, and only then does the state accept what they taught.
3. A checkpoint makes the output durable, then commits the state with the output's new end.

After a crash the state is that of the last commit, and the next run cuts the output back to match it.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.core.atomic import sync_folder
from neocort.core.errors import NeocortError
from neocort.files import Batch, Layout, OutputError, Writer, open_writer
from neocort.files.writing.sinks import Keep
from neocort.files.writing.widening import widened
from neocort.jobs.job import ResultColumns
from neocort.jobs.state.folder import State

CHECKPOINT_SECONDS = 0.5
WORK_PER_CHECKPOINT = 20  # A slow checkpoint, such as Parquet's, is made less often.


class Output:
    """An output with its checkpoints. `file` is None for a pipe or a device, which cannot be cut back."""

    def __init__(self, writer: Writer, state: State | None, file: Path | None, resumable: bool) -> None:
        self.resumable = resumable
        """Whether the rows so far can be kept if the run ends early."""
        self._writer, self._state = writer, state
        self._name = None if state is None or file is None else _name(state, file)
        self._started = self._changed = False
        self._due = time.monotonic() + CHECKPOINT_SECONDS

    def write(self, batch: Batch, columns: ResultColumns, wanted: NDArray[np.bool_] | None) -> None:
        """Write the wanted rows of a batch, or all. The header is written even if there are none."""
        self._changed = True
        if wanted is not None and not wanted.all():
            if self._started and not wanted.any():
                return
            batch, columns = batch.take(wanted), {name: cells[wanted] for name, cells in columns.items()}
        texts = {name: self._text(name, cells) for name, cells in columns.items() if cells.dtype == object}
        self._writer.write(batch, {**columns, **texts})
        self._started = True

    def checkpoint(self, *, durable: bool = True) -> None:
        """Commit. Unless `durable`, the commit outlasts the process but perhaps not a power cut."""
        end = self._writer.checkpoint()
        if self._state is not None:
            if self._name is not None:
                self._state.ledger.put("output", self._name, end)
            self._state.commit(durable=durable)
        self._changed &= not durable

    def checkpoint_if_due(self) -> None:
        if self._changed and self.resumable and (start := time.monotonic()) >= self._due:
            self.checkpoint()
            end = time.monotonic()
            self._due = end + max(CHECKPOINT_SECONDS, WORK_PER_CHECKPOINT * (end - start))

    def checkpoint_if_cheap(self) -> None:
        """For rows that may never come again."""
        if self._state is not None and self._writer.grows:
            self.checkpoint(durable=False)

    def _text(self, name: str, cells: NDArray[np.object_]) -> pl.Series | list[str | None]:
        """In CSV, no text is an empty cell and not a pair of quotes."""
        texts = cells.tolist()
        return pl.Series(name, texts, pl.String) if self._writer.typed else [text or None for text in texts]


@contextmanager
def open_output(path: Path | None, state: State | None, layout: Layout, live: bool) -> Iterator[Output]:
    """Add to `path` if there is state, and otherwise replace it when the block succeeds."""
    file = path if path is not None and (path.is_file() or not path.exists()) else None
    with _keeping(file, state, layout, live) as keep:
        resumable = not layout.newest_first and (live or file is None or keep is not None)
        with open_writer(path or _standard_output(), newest_first=layout.newest_first, keep=keep) as writer:
            yield Output(writer, state, file, resumable)


@contextmanager
def _keeping(file: Path | None, state: State | None, layout: Layout, live: bool) -> Iterator[Keep]:
    """What stays of an earlier output. Only while a run may leave uncommitted rows is its end on record."""
    if file is None or state is None:
        yield 0 if live and file is not None and not file.exists() else None
        return
    name, existed = _name(state, file), file.exists()
    end = _end(file, state.ledger.get("output", name, "all"))
    added = dict(state.ledger.read_all("added"))
    if end and added and state.ledger.get("columns", name) != list(layout.echoed):
        end = _widen(file, end, state, layout, added)
    state.ledger.put("columns", name, layout.echoed if added else None)
    state.ledger.put("output", name, end)
    state.commit()
    try:
        yield end
    finally:
        with suppress(NeocortError, OSError):  # The record stays, as after a crash.
            state.ledger.rollback()
            if state.ledger.get("output", name) == _end(file, "all"):
                state.ledger.put("output", name, None)
                state.commit()
            if not existed and file.exists() and not file.stat().st_size and sys.exception():
                file.unlink()


def _widen(file: Path, end: int, state: State, layout: Layout, added: dict[str, str]) -> int:
    """Give an earlier output the key columns that were added since, and return its new end."""
    rows = widened(file, end, layout.echoed, added)
    if rows is None:
        return end
    with open_writer(file, keep=end) as writer:
        if writer.grows:
            os.truncate(file, end)
    state.ledger.put(
        "output", _name(state, file), None
    )  # From here on, all that the file holds is committed.
    state.commit()
    with open_writer(file) as writer:
        writer.write_frame(rows)
    sync_folder(file.resolve().parent)
    return _end(file, "all")


def _end(file: Path, keep: Keep) -> int:
    if not file.exists():
        return 0
    with open_writer(file, keep=keep) as writer:
        return writer.checkpoint()


def _name(state: State, file: Path) -> str:
    """The output as seen from the state, so that the two can move together."""
    try:
        return os.path.relpath(file.resolve(), state.folder.resolve())
    except ValueError:  # They are on different drives.
        return str(file.resolve())


def _standard_output() -> IO[bytes]:
    """Without its buffer, which Python would try to flush at exit to a closed pipe or a full disk."""
    if sys.stdout is None:
        raise OutputError("standard output is closed; name a file with -o")
    return getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
