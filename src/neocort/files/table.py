"""A table in a file, read in batches of bounded size."""

import os
import re
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import polars as pl

from neocort.core.errors import InputError
from neocort.files.formats.sniffing import open_file, text_source
from neocort.files.last_line import LastLine
from neocort.files.spool import Spool
from neocort.tables.batch import Batch, Converter
from neocort.tables.columns import Columns, take_sample
from neocort.tables.layout import Layout, known_names
from neocort.tables.messages import NoRows, Warn, naming
from neocort.tables.options import ReadOptions
from neocort.tables.source import Chunk, Source, unique_names, workable

_TOTAL = re.compile(r"(grand )?totals?|sum|summe|gesamt|average|mean|\(\d+ rows?\)", re.IGNORECASE)
_TIME = r"\d:\d\d|\d[-/.]\d+[-/.]\d|^\d{10}"


class Table:
    """A file whose columns have been given their roles. It holds nothing open between readings."""

    def __init__(
        self, path: Path, options: ReadOptions, warn: Warn, earlier: Layout | None, last_line: LastLine | None
    ) -> None:
        self.path = path
        self._options, self._warn, self._earlier, self._last_line = options, warn, earlier, last_line
        self._known = known_names(options, earlier)
        self._summary: set[int] = set()
        with naming(str(path)):
            self._file = file = open_file(path, options, self._known, last_line)
            self._source = file if isinstance(file, Source) else text_source(file, options, self._known)
            try:
                sample = take_sample(self._chunks())
            except NoRows:
                self._read_held_line(None)
                raise
            self._converter = Converter(Columns(sample, self._chunks, self._source.hints, options, earlier))
        self.layout = self._converter.layout

    def batches(self) -> Iterator[Batch]:
        """Every row once, oldest first: from the last to the first if `layout.newest_first`."""
        with naming(str(self.path)):
            chunks = _reversed(self._chunks()) if self.layout.newest_first else self._chunks()
            yield from map(self._converter.convert, chunks)
        for line in sorted(self._summary):
            self._warn(f"{self.path}: {self._source.hints.row_word} {line} sums up the others; left out")
        self._read_held_line(self._converter)

    def _read_held_line(self, converter: Converter | None) -> None:
        """Try the held-back line as a row. Without `converter` it is the only one, and shows the layout."""
        last_line, file = self._last_line, self._file
        if last_line is None or isinstance(file, Source) or file.held is None:
            return
        with suppress(InputError):
            source = text_source(file.with_held_line(), self._options, self._known)
            last = next(iter(deque(source.chunks(), maxlen=1)), None)
            if last is None or last.lines[-1] < file.held.line:  # It is a header or a comment.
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
        """The source's chunks, without the totals that a spreadsheet may have below its data."""
        chunks = self._source.chunks()
        current = next(chunks, None)
        first = current
        while current is not None and first is not None:
            following = next(chunks, None)
            if following is None:
                end = _end_of_data(current.cells, first.cells)
                self._summary.update(current.lines[end:].tolist())
                current = Chunk(current.cells[:end], current.lines[:end], 1.0)
            if current.cells.height:
                yield current
            current = following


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


def _end_of_data(last: pl.DataFrame, first: pl.DataFrame) -> int:
    end = last.height
    while end > max(last.height - 3, last is first) and _sums_up(
        last[end - 1], first.head(min(end - 1, 1000) or 1)
    ):
        end -= 1
    return end


def _sums_up(row: pl.DataFrame, above: pl.DataFrame) -> bool:
    """Whether a row says "Total" in place of a time or a number, or has no time where others do."""
    cells = {name: cell for name, cell in row.row(0, named=True).items() if row[name].dtype == pl.String}
    for name, cell in cells.items():
        if cell and _TOTAL.fullmatch(cell.strip().rstrip(":")) and cell not in above[name].to_list():
            empty = [other for other, content in cells.items() if content is None]
            return _mostly(above[name], r"^\W*\d|\d{4}") or any(
                _mostly(above[other], _TIME) for other in empty
            )
    return False


def _mostly(cells: pl.Series, pattern: str) -> bool:
    return bool(workable(cells).str.contains(pattern).sum() * 2 > len(cells))


def _reversed(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    with closing(Spool()) as spool:
        for chunk in chunks:
            line_column = unique_names([*chunk.cells.columns, "line"])[-1]
            spool.add(chunk.cells.hstack([pl.Series(line_column, chunk.lines)]))
        for done, cells in enumerate(spool.backwards(), start=1):
            lines = cells.drop_in_place(cells.columns[-1]).to_numpy().astype(np.int64)
            yield Chunk(cells, lines, done / len(spool))
