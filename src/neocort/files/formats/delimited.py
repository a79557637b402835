"""CSV and its relatives: from lines to chunks of cells."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, repeat

import numpy as np
import polars as pl

from neocort.core.errors import InputError
from neocort.files import limits
from neocort.files.formats.dialect import DECLARED, ONE_COLUMN, find_dialect
from neocort.files.formats.heading import HEAD_ROWS, Heading, Row, count_data, find_heading, is_empty
from neocort.files.text import SAVE_AS_UTF8, Lines, TextFile, ended, split_lines
from neocort.tables import source
from neocort.tables.messages import OptionNeededError, Warn
from neocort.tables.options import ReadOptions
from neocort.tables.source import Chunk, Source, batch_rows, escape_name

_BACKLOG = 4096  # Live input with fewer characters waiting is not worth starting Polars for.
_COMMENT_STARTS = ("# ", "```")
_PROBED_COLUMNS = 8
"""In how many columns a row is searched for a sign of content, before it is judged cell by cell."""


class CsvParser:
    """Turns lines into chunks of text cells.

    With `warn` the input is live: a row is one line, and a broken line is reported and left empty.
    """

    def __init__(
        self, head: str, options: ReadOptions, known: tuple[str, ...], warn: Warn | None = None
    ) -> None:
        lines = split_lines(head, HEAD_ROWS)
        self._dialect = find_dialect(lines, options.separator)
        if DECLARED.fullmatch(lines[0]):
            lines[0] = ""
        records = list(self._dialect.records(lines))
        heading = find_heading([row for row, _ in records], known)
        separator = None if self._dialect.separator == ONE_COLUMN else self._dialect.separator
        self.heading: Heading = replace(heading, hints=replace(heading.hints, separator=separator))
        self._first_line = 1 + (records[heading.start - 1][1] if heading.start else 0)
        self._warn = warn
        self._width = len(heading.names)
        self._double_spaced = len(lines) > 5 and all(lines[::2]) and not any(lines[1::2])

    def chunks(self, arriving: Iterable[Lines]) -> Iterator[Chunk]:
        """The rows below the heading, without empty rows, comments and repeats of the header."""
        unclosed = ""  # The lines of a row whose quote is still open.
        for line, text in self._bounded(arriving):
            line, text = line - unclosed.count("\n"), unclosed + text
            chunk, unclosed = self._parse_regular(line, text), ""
            if chunk is None:
                chunk, unclosed = self._parse_irregular(line, text)
                line += text.count("\n", 0, -len(unclosed))
            if len(unclosed) > limits.LINE_CHARACTERS:
                raise limits.long_line(line)
            if chunk.cells.height:
                yield chunk
        if unclosed:
            raise InputError(f"line {line} opens a quote that is never closed; close or remove it")

    def _bounded(self, arriving: Iterable[Lines]) -> Iterator[Lines]:
        most = batch_rows(self._width)
        for line, text in arriving:
            if (above := self._first_line - line) > 0:
                line, text = self._first_line, "".join(text.split("\n", above)[above:])
            if text.count("\n") > most:
                lines = split_lines(text)
                for start in range(0, len(lines), most):
                    yield line + start, "\n".join(lines[start : start + most]) + "\n"
            elif text:
                yield line, text

    def _parse_regular(self, line: int, text: str) -> Chunk | None:
        """Parse with Polars, or return None unless each line is one well-formed row."""
        dialect, count = self._dialect, text.count("\n")
        commented = any(start[0] in text and f"\n{start}" in f"\n{text}" for start in _COMMENT_STARTS)
        if (
            (self._warn and len(text) < _BACKLOG)
            or commented
            or dialect.separator == " "
            or (dialect.spaced and '"' in text)
        ):
            return None
        # A first line of our own fixes the width, and keeps Polars from taking the text for compressed data.
        data = (dialect.separator.join("_" * self._width) + "\n" + text).encode(errors="replace")
        schema = dict.fromkeys(map(str, range(self._width)), pl.String)
        try:
            cells = pl.read_csv(data, has_header=False, separator=dialect.separator, schema=schema)[1:]
        except pl.exceptions.PolarsError:
            return None
        if cells.height != count:
            return None
        if dialect.spaced or '""' in text:
            texts = pl.all().str.strip_chars_start(" ") if dialect.spaced else pl.all()
            cells = cells.select(texts.replace("", None))
        chunk = self._without_filler(Chunk(cells, np.arange(line, line + count)))
        chunk.cells.columns = self.heading.names
        return chunk

    def _without_filler(self, chunk: Chunk) -> Chunk:
        """Only the rows in which no cell plainly holds data are judged one by one."""
        wanted = np.zeros(len(chunk.lines), dtype=np.bool_)
        names = chain(self.heading.header or (), repeat(""))
        for cells, name in zip(islice(chunk.cells, _PROBED_COLUMNS), names, strict=False):
            wanted |= ((cells >= "!") & (cells <= "~") & (cells != name)).fill_null(False).to_numpy()
            if wanted.all():
                return chunk
        rows = chunk.cells.filter(~wanted).rows()
        kept = {row: not self._is_filler([cell or "" for cell in row]) for row in set(rows)}
        wanted[~wanted] = list(map(kept.__getitem__, rows))
        return chunk.filter(wanted)

    def _parse_irregular(self, line: int, text: str) -> tuple[Chunk, str]:
        """Parse with the csv module, and hand back the lines of a row whose quote is still open."""
        lines = split_lines(text)
        suspect = ("#", "`", *filter(None, (self.heading.header or [])[:1]))
        cells: Row = []  # Row after row. A list for each would keep the garbage collector busy.
        numbers, done, width = [], 0, self._width
        for row, end in self._records(line, lines):
            if end > len(lines):
                break
            plain = len(row) == width and row[0].strip() and not row[0].startswith(suspect)
            if plain or not self._is_filler(row):
                if not plain and len(row) < width and not text.endswith("\n"):
                    self._report(f"line {line} is cut short")
                cells += row if plain else self._fitted(row, line + done)
                numbers.append(line + done)
            done = end
        columns = [
            pl.Series(name, [cell or None for cell in cells[column::width]], pl.String)
            for column, name in enumerate(self.heading.names)
        ]
        return Chunk(pl.DataFrame(columns), np.array(numbers, np.int64)), "".join(map(ended, lines[done:]))

    def _records(self, line: int, lines: list[str]) -> Iterator[tuple[Row, int]]:
        """As `Dialect.records`, except that a live row ends with its line even within quotes."""
        done = 0
        for row, end in self._dialect.records(lines):
            if self._warn is not None and end > done + 1:
                break
            yield row, (done := end)
        for index in range(done, len(lines)):
            row, end = next(self._dialect.records([lines[index]]))
            if end > 1:
                self._report(f"line {line + index} opens a quote that it does not close")
                row = [*row[:-1], ""]
            yield row, index + 1

    def _is_filler(self, row: Row) -> bool:
        if is_empty(row):  # In a single column, an empty line is how most programs write a missing value.
            return self._width > 1 or self._double_spaced
        header = self.heading.header or []
        repeated = row[: len(header)] == header and is_empty(row[len(header) :])
        return repeated or (row[0].startswith(_COMMENT_STARTS) and is_empty(row[1:]))

    def _fitted(self, row: Row, line: int) -> Row:
        if len(row) > self._width and not is_empty(row[self._width :]):
            if not count_data(row):  # A sentence with commas, which may be closing text.
                return [self._dialect.separator.join(row)] + [""] * (self._width - 1)
            self._report(f"line {line} has {len(row)} cells where the table has {self._width} columns")
            return [""] * self._width
        return row[: self._width] + [""] * (self._width - len(row))

    def _report(self, problem: str) -> None:
        if self._warn is None:
            remedy = "correct the line, with quotes around any cell that holds the separator"
            raise OptionNeededError(problem, f"{remedy}, or name another with --separator", remedy)
        self._warn(f"{problem}; treated as missing")


def delimited_source(file: TextFile, options: ReadOptions, known: tuple[str, ...]) -> Source:
    parser = CsvParser(_head(file), options, known)

    def chunks() -> Iterator[Chunk]:
        found = file.chunks(parser.chunks)
        return _without_empty_end(found) if len(parser.heading.names) == 1 else found

    return Source(chunks, parser.heading.hints)


def _head(file: TextFile) -> str:
    """Enough lines to find the heading in, even if they are long."""
    text = ""
    for _, lines in file.lines():
        text += lines
        if text.count("\n") >= HEAD_ROWS or len(text) > 2 * limits.LINE_CHARACTERS:
            break
    if text.count("\0", 0, 4096) > 3:
        raise OptionNeededError(
            "is not a text table, Parquet or xlsx", "if it is UTF-16, pass --encoding utf-16-le", SAVE_AS_UTF8
        )
    return text


def _without_empty_end(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """A single column without the empty lines after its last value, which stand for nothing."""
    held = range(0)
    for chunk in chunks:
        column = chunk.cells.to_series()
        filled = (escape_name(column).str.strip_chars() != "").arg_true()
        if not filled.is_empty():
            for start in range(0, len(held), source.BATCH_ROWS):
                lines = np.array(held[start : start + source.BATCH_ROWS], dtype=np.int64)
                yield Chunk(column.clear(len(lines)).to_frame(), lines, chunk.progress)
            end = filled[-1] + 1
            yield Chunk(chunk.cells[:end], chunk.lines[:end], chunk.progress)
            held = range(int(chunk.lines[end - 1]) + 1, int(chunk.lines[end - 1]) + 1 + len(column) - end)
        else:
            first = held.start if held else int(chunk.lines[0])
            held = range(first, first + len(held) + len(column))
