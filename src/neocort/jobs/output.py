"""Writing results, with checkpoints after which they last."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.files import Batch, Layout, OutputError, Writer, open_writer
from neocort.files.writing.sinks import Keep
from neocort.jobs.job import ResultColumns

CHECKPOINT_SECONDS = 0.5
WORK_PER_CHECKPOINT = 20  # A slow checkpoint, such as Parquet's, is made less often.


Commit = Callable[[int, bool], None]
"""Hears where the output ends at a checkpoint, and whether that must outlast a power cut."""


class Output:
    """An output with its checkpoints."""

    def __init__(self, writer: Writer, commit: Commit | None, resumable: bool) -> None:
        self.resumable = resumable
        """Whether the rows so far can be kept if the run ends early."""
        self._writer, self._commit = writer, commit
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
        if self._commit is not None:
            self._commit(end, durable)
        self._changed &= not durable

    def checkpoint_if_due(self) -> None:
        if self._changed and self.resumable and (start := time.monotonic()) >= self._due:
            self.checkpoint()
            end = time.monotonic()
            self._due = end + max(CHECKPOINT_SECONDS, WORK_PER_CHECKPOINT * (end - start))

    def checkpoint_if_cheap(self) -> None:
        """For rows that may never come again."""
        if self._commit is not None and self._writer.grows:
            self.checkpoint(durable=False)

    def _text(self, name: str, cells: NDArray[np.object_]) -> pl.Series | list[str | None]:
        """In CSV, no text is an empty cell and not a pair of quotes."""
        texts = cells.tolist()
        return pl.Series(name, texts, pl.String) if self._writer.typed else [text or None for text in texts]


@contextmanager
def open_output(
    path: Path | None, layout: Layout, *, live: bool = False, keep: Keep = None, commit: Commit | None = None
) -> Iterator[Output]:
    """Add to `path` after what `keep` marks, or else replace it on success. Live rows grow a new file."""
    file = regular_file(path)
    keep = 0 if live and file is not None and not file.exists() else keep
    resumable = not layout.newest_first and (live or file is None or keep is not None)
    with open_writer(path or _standard_output(), newest_first=layout.newest_first, keep=keep) as writer:
        yield Output(writer, commit, resumable)


def regular_file(path: Path | None) -> Path | None:
    """The path, unless it is a pipe or a device, which cannot be cut back."""
    return path if path is not None and (path.is_file() or not path.exists()) else None


def _standard_output() -> IO[bytes]:
    """Without its buffer, which Python would try to flush at exit to a closed pipe or a full disk."""
    if sys.stdout is None:
        raise OutputError("standard output is closed; name a file with -o")
    return getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
