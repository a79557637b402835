"""A table in a file, read in batches of bounded size."""

import os
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import polars as pl

from neocort.core.errors import InputError
from neocort.files.footer import without_footer
from neocort.files.formats.sniffing import open_file, text_source
from neocort.files.last_line import LastLine
from neocort.files.spool import Spool
from neocort.tables.batch import Batch, Converter
from neocort.tables.columns import Columns, take_sample
from neocort.tables.layout import Layout, known_names, optional_fields
from neocort.tables.messages import NoRows, Warn, naming
from neocort.tables.options import ReadOptions
from neocort.tables.source import Chunk, Source, unique_names


class Table:
    """A file whose columns have been given their roles. It holds nothing open between readings."""

    def __init__(
        self, path: Path, options: ReadOptions, warn: Warn, earlier: Layout | None, last_line: LastLine | None
    ) -> None:
        self.path = path
        self.words: list[str] = []
        """Once the batches have ended, a message for each column that held words among its numbers."""
        self._options, self._warn, self._earlier, self._last_line = options, warn, earlier, last_line
        self._known = known_names(options, earlier)
        self._fields = optional_fields(earlier)
        self._footer: dict[int, str] = {}
        with naming(str(path)):
            self._file = file = open_file(path, options, self._known, last_line)
            self._source = (
                file if isinstance(file, Source) else text_source(file, options, self._known, self._fields)
            )
            for message in self._source.hints.warnings:
                warn(f"{path}: {message}")
            try:
                sample = take_sample(self._chunks())
            except NoRows:
                self._read_held_line(None)
                raise
            self._converter = Converter(Columns(sample, self._chunks, self._source.hints, options, earlier))
        self.layout = self._converter.layout
        for message in self._converter.warnings:
            warn(f"{path}: {message}")

    def batches(self) -> Iterator[Batch]:
        """Every row once, oldest first: from the last to the first if `layout.newest_first`."""
        with naming(str(self.path)):
            chunks = _reversed(self._chunks()) if self.layout.newest_first else self._chunks()
            yield from map(self._converter.convert, chunks)
        footer = [
            f"{self._source.hints.row_word} {line} {what}; left out"
            for line, what in self._footer.items()
            if what != "is empty"
        ]
        self.words = self._converter.word_warnings()
        for message in (*self.words, *footer):
            self._warn(f"{self.path}: {message}")
        self._read_held_line(self._converter)

    def _read_held_line(self, converter: Converter | None) -> None:
        """Try the held-back line as a row. Without `converter` it is the only one, and shows the layout."""
        last_line, file = self._last_line, self._file
        if last_line is None or isinstance(file, Source) or file.held is None:
            return
        with suppress(InputError):
            source = text_source(file.with_held_line(), self._options, self._known, self._fields)
            last = next(iter(deque(source.chunks(), maxlen=1)), None)
            if last is None or last.lines[-1] < file.held[0]:  # It is a header or a comment.
                last_line.text = None
                return
            row = Chunk(last.cells[-1:], last.lines[-1:], 1.0)
            if converter is None:
                converter = Converter(
                    Columns(row.cells, lambda: iter([row]), source.hints, self._options, self._earlier)
                )
            elif not converter.fits(row):
                return
            last_line.row = converter.convert(row)

    def _chunks(self) -> Iterator[Chunk]:
        return without_footer(self._source.chunks(), self._footer.__setitem__)


def open_table(
    path: str | os.PathLike[str],
    options: ReadOptions | None = None,
    warn: Warn | None = None,
    *,
    earlier: Layout | None = None,
    last_line: LastLine | None = None,
) -> Table:
    """Find a file's format and the roles of its columns. `warn` is told of any row that is left out.

    `earlier` is the layout of the previous export of the same feed. It settles what this one is too small to
    show, and gives way to options and to plain evidence. With `last_line`, an unended last line is held back.

    Raises InputError, here or from `batches`, with one line that names the file, row, column and remedy.
    If there is no row of data, it is `NoRows`.
    """
    return Table(Path(path), options or ReadOptions(), warn or warnings.warn, earlier, last_line)


def _reversed(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    with closing(Spool()) as spool:
        for chunk in chunks:
            line_column = unique_names([*chunk.cells.columns, "line"])[-1]
            spool.add(chunk.cells.hstack([pl.Series(line_column, chunk.lines)]))
        for done, cells in enumerate(spool.backwards(), start=1):
            lines = cells.drop_in_place(cells.columns[-1]).to_numpy().astype(np.int64)
            yield Chunk(cells, lines, done / len(spool))
