"""Writing results batch by batch, in the format that the output's name asks for."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

import polars as pl

from neocort.core.errors import NeocortError
from neocort.files.spool import Spool
from neocort.files.writing.rendering import Delimited, JsonLines, Rendering
from neocort.files.writing.sinks import Keep, Sink, TextSink, parquet_sink, text_sink
from neocort.tables.batch import Batch, Results

Destination = str | os.PathLike[str] | IO[bytes] | None

_PARQUET = (".parquet", ".pq")
_RENDERINGS: dict[str, Rendering] = {
    **dict.fromkeys([".csv", ".txt", ""], Delimited(",")),
    **dict.fromkeys([".tsv", ".tab"], Delimited("\t")),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], JsonLines()),
}


class OutputError(NeocortError):
    """Results that cannot be written: a full disk, a missing folder, a read-only file."""


class Writer:
    """Takes batches oldest first. Get one from `open_writer`."""

    def __init__(self, sink: Sink, name: str, held: Spool | None) -> None:
        self.typed = sink.typed
        """Whether the format stores types: pass it to `Batch.beside` for `write_frame`."""
        self.grows = isinstance(sink, TextSink)
        """Whether rows are added as they come, which makes a checkpoint cheap."""
        self._sink = sink
        self._name = name
        self._held = held

    def write(self, batch: Batch, results: Results) -> None:
        """Write a batch's own columns, then the results. An empty batch still gives a header."""
        self.write_frame(batch.beside(results, typed=self.typed))

    def write_frame(self, frame: pl.DataFrame) -> None:
        with _explaining(self._name):
            if self._held is None:
                self._sink.write(frame)
            else:
                self._held.add(frame)

    def checkpoint(self) -> int:
        """Make the rows so far durable, and return the mark that a later run passes as `keep`.

        It means something only if the writer was opened with `keep`. It is cheap for text and a rewrite for
        Parquet. With `newest_first` it writes out the rows held so far, so call it only after the last.
        """
        self.release()
        with _explaining(self._name):
            return self._sink.checkpoint()

    def release(self) -> None:
        """Write the rows that were held back to be reversed."""
        held, self._held = self._held, None
        if held is not None:
            for frame in held.backwards():
                self.write_frame(frame)


@contextmanager
def open_writer(output: Destination, *, newest_first: bool = False, keep: Keep = None) -> Iterator[Writer]:
    """Write to a path, or as CSV to a binary stream or (with None) standard output.

    The path is replaced only if the block succeeds. With `keep` the new rows follow an earlier file's: "all"
    of them, or those up to a mark from `Writer.checkpoint`; a failure then takes back the rows since the last
    checkpoint. With `newest_first` the rows come out in reverse, at the end.
    """
    path = Path(output) if isinstance(output, str | os.PathLike) else None
    name = "standard output" if path is None else str(path)
    with ExitStack() as stack:
        with _explaining(name):
            sink = stack.enter_context(_open_sink(output, keep))
            held = stack.enter_context(closing(Spool())) if newest_first else None
        writer = Writer(sink, name, held)
        try:
            yield writer
            writer.release()
        except BaseException as error:
            with suppress(OSError):  # On a full disk, closing the draft fails too and would hide the cause.
                stack.__exit__(type(error), error, error.__traceback__)
            raise
        with _explaining(name):
            stack.close()


def output_name(source: Path) -> Path:
    """The name for a file's results within a folder of them: its own, unless that format is only read."""
    name = source.name.lower().removesuffix(".gz")
    return source.with_name(f"{source.name}.csv") if name.endswith((".xlsx", ".xlsm", ".json")) else source


def _open_sink(output: Destination, keep: Keep) -> AbstractContextManager[Sink]:
    if not isinstance(output, str | os.PathLike):
        return nullcontext(TextSink(output or sys.stdout.buffer, Delimited(","), packed=False))
    path = Path(output)
    rendering, packed = format_of(path)
    return parquet_sink(path, keep) if rendering is None else text_sink(path, rendering, packed, keep)


def format_of(path: Path) -> tuple[Rendering | None, bool]:
    """How an output's name asks for its rows to be spelled, or None for Parquet, and whether in gzip."""
    packed = path.suffix.lower() == ".gz"
    suffix = Path(path.stem if packed else path.name).suffix.lower()
    if suffix not in _RENDERINGS and (suffix not in _PARQUET or packed):
        page = "; for a page, pass --report" * (suffix == ".html")
        raise OutputError(
            f"{path}: end the output's name in .csv, .tsv, .jsonl (or add .gz) or .parquet{page}"
        )
    return _RENDERINGS.get(suffix), packed


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"{name}: cannot be written: {error.strerror or error}") from None
