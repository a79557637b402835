"""Where output rows go: a stream of text, or a Parquet file."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Literal, Protocol

import polars as pl
from polars.io.plugins import register_io_source

from neocort.core.atomic import replacing, sync, sync_folder
from neocort.core.errors import InputError
from neocort.files import limits
from neocort.files.formats import parquet
from neocort.files.spool import Spool
from neocort.files.writing.rendering import Rendering, for_terminal
from neocort.tables.messages import naming, quoted
from neocort.tables.source import batch_rows

Keep = int | Literal["all"] | None
"""What stays of an earlier output: nothing, all, or what it held when a checkpoint returned this mark."""


class Sink(Protocol):
    typed: bool

    def write(self, frame: pl.DataFrame) -> None: ...

    def checkpoint(self) -> int:
        """Make the rows so far durable, and return a mark for them."""


class TextSink:
    """Rows of text, each batch written through at once. In gzip each batch is a member of its own."""

    def __init__(self, file: IO[bytes], rendering: Rendering, packed: bool) -> None:
        self.typed = rendering.typed
        self._file = file
        self._rendering = rendering
        self._packed = packed
        self._terminal = file.isatty()
        self._started = False

    def write(self, frame: pl.DataFrame) -> None:
        data = self._rendering.rows(frame)
        if not self._started:
            data = self._opening(frame.columns) + data
            self._started = True
        data = for_terminal(data) if self._terminal else data
        rest = memoryview(gzip.compress(data, compresslevel=1, mtime=0) if self._packed else data)
        while rest:
            rest = rest[self._file.write(rest) :]
        self._file.flush()

    def checkpoint(self) -> int:
        return 0

    def _opening(self, columns: list[str]) -> bytes:
        return self._rendering.header(columns)


class GrowingSink(TextSink):
    """Rows added to a file in place. Nothing in it changes until the first rows are known to fit."""

    def __init__(self, file: IO[bytes], rendering: Rendering, packed: bool, keep: Keep) -> None:
        super().__init__(file, rendering, packed)
        self._size = file.seek(0, os.SEEK_END)
        self._mark = min(keep, self._size) if isinstance(keep, int) else self._size
        self._changed = False

    def checkpoint(self) -> int:
        if self._changed:
            sync(self._file.fileno())
            if not self._mark:  # The file may be new, and its name must last too.
                sync_folder(Path(self._file.name).resolve().parent)
            self._mark = self._file.seek(0, os.SEEK_END)
        return self._mark

    def take_back(self) -> None:
        """Remove what was written after the last checkpoint."""
        if self._changed:
            self._file.truncate(self._mark)

    def _opening(self, columns: list[str]) -> bytes:
        opening = self._joint(columns) if self._mark else self._rendering.header(columns)
        self._changed = True
        self.take_back()
        return opening

    def _joint(self, columns: list[str]) -> bytes:
        """What must come between the earlier rows and new ones."""
        name = self._file.name
        if not self._rendering.continues(first_line(Path(name), self._packed), columns):
            raise _other_columns(name, columns)
        self._file.seek(self._mark - 1)
        around = self._file.read(3)
        whole = b"\x1f\x8b".startswith(around[1:]) if self._packed else around.startswith(b"\n")
        if not whole and self._mark < self._size:
            raise InputError(f"{name}: is not the output that this state wrote; name another with -o")
        return b"" if whole else b"\n"


@contextmanager
def text_sink(path: Path, rendering: Rendering, packed: bool, keep: Keep) -> Iterator[Sink]:
    if path.exists() and not path.is_file():  # A device or a named pipe is not to be replaced.
        with path.open("wb", buffering=0) as device:
            yield TextSink(device, rendering, packed)
    elif keep is None:
        with replacing(path) as draft:
            yield TextSink(draft, rendering, packed)
    else:
        with path.open("a+b", buffering=0) as file:
            sink = GrowingSink(file, rendering, packed, keep)
            try:
                yield sink
                sink.checkpoint()
            finally:
                sink.take_back()


def first_line(path: Path, packed: bool) -> bytes:
    with gzip.open(path) if packed else path.open("rb") as file:
        try:
            return file.readline(4 * limits.LINE_CHARACTERS)
        except (EOFError, zlib.error):
            raise InputError(f"{path}: is damaged; remove it or name another with -o") from None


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
                    rows.sink_parquet(draft, row_group_size=2 * batch_rows(len(self._schema)))
                except pl.exceptions.PolarsError as error:
                    raise OSError(str(error).partition("\n")[0]) from None
            sync_folder(self._path.resolve().parent)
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
