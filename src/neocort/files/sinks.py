"""Where output rows go: a stream of text, or a Parquet file."""

import gzip
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Literal, Protocol

import polars as pl
from polars.io.plugins import register_io_source

from neocort.core.atomic import replacing
from neocort.core.errors import InputError
from neocort.files import limits, parquet
from neocort.files.rendering import Rendering
from neocort.files.source import naming, quoted
from neocort.files.spool import Spool

Keep = int | Literal["all"] | None
"""What stays of an earlier output: nothing, all, or what it held when a checkpoint returned this mark."""


class Sink(Protocol):
    typed: bool

    def write(self, frame: pl.DataFrame) -> None: ...

    def checkpoint(self) -> int:
        """Make the rows so far durable, and return a mark for them."""


class TextSink:
    """Rows of text, each batch written through at once. In gzip each batch is a member of its own."""

    def __init__(self, file: IO[bytes], rendering: Rendering, packed: bool, first_line: bytes = b"") -> None:
        self.typed = rendering.typed
        self._file = file
        self._rendering = rendering
        self._packed = packed
        self._first_line = first_line
        self._started = False

    def write(self, frame: pl.DataFrame) -> None:
        data = self._rendering.rows(frame)
        if not self._started:
            if not self._first_line:
                data = self._rendering.header(frame.columns) + data
            elif not self._rendering.continues(self._first_line, frame.columns):
                raise _other_columns(self._file.name, frame.columns)
            self._started = True
        rest = memoryview(gzip.compress(data, compresslevel=1, mtime=0) if self._packed else data)
        while rest:
            rest = rest[self._file.write(rest) :]
        self._file.flush()

    def checkpoint(self) -> int:
        return 0


class GrowingSink(TextSink):
    """Rows added to a file in place."""

    mark = 0

    def checkpoint(self) -> int:
        os.fsync(self._file.fileno())
        self.mark = self._file.seek(0, os.SEEK_END)
        return self.mark


@contextmanager
def text_sink(path: Path, rendering: Rendering, packed: bool, keep: Keep) -> Iterator[Sink]:
    if path.exists() and not path.is_file():  # A device or a named pipe is not to be replaced.
        with path.open("wb", buffering=0) as device:
            yield TextSink(device, rendering, packed)
    elif keep is None:
        with replacing(path) as draft:
            yield TextSink(draft, rendering, packed)
    else:
        with _appending(path, rendering, packed, keep) as sink:
            yield sink


@contextmanager
def _appending(path: Path, rendering: Rendering, packed: bool, keep: Keep) -> Iterator[Sink]:
    """Add to a file in place. A failure takes back what came after the last checkpoint."""
    with path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        kept = min(keep, size) if isinstance(keep, int) else size
        sink = GrowingSink(file, rendering, packed, _first_line(path, packed) if kept else b"")
        if kept and not packed and not _ends_a_line(file, kept):
            if kept < size:
                raise InputError(f"{path}: is not the output that this state wrote; name another with -o")
            file.write(b"\n")
        else:
            file.truncate(kept)
        sink.mark = file.seek(0, os.SEEK_END)
        try:
            yield sink
            sink.checkpoint()
        except BaseException:
            file.truncate(sink.mark)
            raise


def _ends_a_line(file: IO[bytes], offset: int) -> bool:
    file.seek(offset - 1)
    return file.read(1) == b"\n"


def _first_line(path: Path, packed: bool) -> bytes:
    with gzip.open(path) if packed else path.open("rb") as file:
        try:
            return file.readline(4 * limits.LINE_CHARACTERS)
        except EOFError:
            raise InputError(f"{path}: is cut short; remove it or name another with -o") from None


def _other_columns(name: object, columns: list[str]) -> InputError:
    return InputError(f"{name}: does not have the columns {quoted(columns)}; name another file with -o")


class ParquetSink:
    """Parquet cannot grow, so new rows wait on disk and a checkpoint writes the whole file again."""

    typed = True

    def __init__(self, path: Path, spool: Spool, keep: Keep) -> None:
        self._path = path
        self._spool = spool
        self._schema: pl.Schema | None = None
        self._earlier = 0
        if keep is not None and path.exists():
            with naming(str(path)), parquet.refusing_damage():
                rows = parquet.count_rows(parquet.scan(path))
                self._schema = parquet.scan(path).collect_schema()
            self._earlier = rows if keep == "all" else min(keep, rows)
        self._rows = self._earlier
        self._written = self._earlier if keep == "all" and self._schema else None
        self._waiting: list[pl.DataFrame] = []

    def write(self, frame: pl.DataFrame) -> None:
        self._schema = self._schema or frame.schema
        if frame.schema != self._schema:
            frame = self._conformed(frame, self._schema)
        self._waiting.append(frame)
        self._rows += frame.height
        if len(self._waiting) > 256 or frame.height > 256:
            self._spool_waiting()

    def checkpoint(self) -> int:
        if self._schema is not None and self._written != self._rows:
            self._spool_waiting()
            with replacing(self._path) as draft:
                rows = register_io_source(lambda *_: self._frames(), schema=self._schema)
                try:
                    rows.sink_parquet(draft, row_group_size=2 * limits.batch_rows(len(self._schema)))
                except pl.exceptions.PolarsError as error:
                    raise OSError(str(error).partition("\n")[0]) from None
            self._written = self._rows
        return self._rows

    def _frames(self) -> Iterator[pl.DataFrame]:
        earlier = parquet.frames(parquet.scan(self._path), self._earlier) if self._earlier else ()
        return (frame.cast(self._schema or {}) for frame in chain(earlier, self._spool.forwards()))

    def _spool_waiting(self) -> None:
        if self._waiting:
            self._spool.add(pl.concat(self._waiting, how="vertical_relaxed", rechunk=True))
            self._waiting = []

    def _conformed(self, frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
        """Rows with the types of those before them, which are widened first if they must be."""
        if frame.columns != schema.names():
            raise _other_columns(self._path, frame.columns)
        try:
            wider = pl.concat([pl.DataFrame(schema=schema), frame], how="vertical_relaxed")
        except pl.exceptions.PolarsError:
            raise InputError(
                f"{self._path}: its columns have other types; name another file with -o"
            ) from None
        self._schema = wider.schema
        return wider


@contextmanager
def parquet_sink(path: Path, keep: Keep) -> Iterator[Sink]:
    with closing(Spool(path.resolve().parent)) as spool:
        sink = ParquetSink(path, spool, keep)
        yield sink
        sink.checkpoint()
