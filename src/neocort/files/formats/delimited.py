"""CSV and its relatives: from blocks of lines to chunks of cells."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from neocort.core.errors import InputError
from neocort.files import limits
from neocort.files.formats.dialect import DECLARED, ONE_COLUMN, find_dialect
from neocort.files.formats.heading import HEAD_ROWS, Heading, Row, count_data, find_heading, is_empty
from neocort.files.text import SAVE_AS_UTF8, Block, TextFile
from neocort.tables import source
from neocort.tables.messages import OptionNeededError, Warn
from neocort.tables.options import ReadOptions
from neocort.tables.source import Chunk, Source, batch_rows, workable

_REMARKS = ("# ", "```")
_FEW_LINES = 48
_FEW_CHARACTERS = 65_536


class Splitter:
    """Turns blocks of lines into chunks of text cells.

    With `warn` the input is live: a row is one line, and a broken line is reported and left empty.
    """

    def __init__(
        self, head: Block, options: ReadOptions, known: tuple[str, ...], warn: Warn | None = None
    ) -> None:
        lines = head.text.split("\n", HEAD_ROWS)[:-1]
        self._dialect = find_dialect(lines, options.separator)
        if lines and DECLARED.fullmatch(lines[0]):
            lines[0] = ""
        records = list(self._dialect.records(lines))
        heading = find_heading([row for row, _ in records], known)
        separator = None if self._dialect.separator == ONE_COLUMN else self._dialect.separator
        self.heading: Heading = replace(heading, hints=replace(heading.hints, separator=separator))
        self.first_line = head.line + (records[heading.start - 1][1] if heading.start else 0)
        self._warn = warn
        self._width = len(heading.names)
        self._double_spaced = len(lines) > 5 and all(lines[::2]) and not any(lines[1::2])

    def chunks(self, blocks: Iterable[Block]) -> Iterator[Chunk]:
        """The rows below the heading, without empty rows, comments and repeats of the header."""
        unfinished: Block | None = None
        for block in self._bounded(blocks):
            if unfinished is not None:
                block = Block(unfinished.text + block.text, unfinished.line, block.progress)
            chunk, unfinished = self._split_at_once(block), None
            if chunk is None:
                chunk, unfinished = self._split_by_row(block)
            if unfinished is not None and len(unfinished.text) > limits.LINE_CHARACTERS:
                raise limits.long_line(unfinished.line)
            if chunk.cells.height:
                yield chunk
        if unfinished is not None:
            raise InputError(f"line {unfinished.line} opens a quote that is never closed; close or remove it")

    def _bounded(self, blocks: Iterable[Block]) -> Iterator[Block]:
        most = batch_rows(self._width)
        for block in blocks:
            if block.line < self.first_line:
                block = block.after(self.first_line - block.line)
            if block.text.count("\n") <= most:
                yield block
                continue
            lines = block.lines()
            for start in range(0, len(lines), most):
                yield Block("\n".join(lines[start : start + most]) + "\n", block.line + start, block.progress)

    def _split_at_once(self, block: Block) -> Chunk | None:
        """Split with Polars, if there are many lines and each is one well-formed row."""
        count = block.text.count("\n")
        dialect = self._dialect
        few = count < _FEW_LINES and len(block.text) < _FEW_CHARACTERS
        remarked = any(start[0] in block.text and f"\n{start}" in f"\n{block.text}" for start in _REMARKS)
        if few or remarked or dialect.separator == " " or (dialect.spaced and '"' in block.text):
            return None
        # A first line of our own fixes the width, and keeps Polars from taking the text for compressed data.
        data = (dialect.separator.join("_" * self._width) + "\n" + block.text).encode(errors="replace")
        schema = dict.fromkeys(map(str, range(self._width)), pl.String)
        try:
            cells = pl.read_csv(data, has_header=False, separator=dialect.separator, schema=schema)[1:]
        except pl.exceptions.PolarsError:
            return None
        if cells.height != count:
            return None
        if dialect.spaced:
            cells = cells.select(pl.all().str.strip_chars_start(" "))
        if dialect.spaced or '""' in block.text:
            cells = cells.select(pl.all().replace("", None))
        chunk = self._without_filler(Chunk(cells, np.arange(block.line, block.line + count), block.progress))
        chunk.cells.columns = self.heading.names
        return chunk

    def _without_filler(self, chunk: Chunk) -> Chunk:
        first = chunk.cells.to_series()
        header = self.heading.header
        suspects = (first.str.strip_chars() == "").fill_null(True) | (first == (header or [""])[0])
        rows = suspects.arg_true()
        if rows.is_empty():
            return chunk
        cells = pl.all().fill_null("")
        empty = pl.all_horizontal(cells.str.strip_chars() == "") & (not self._keeps_empty_rows)
        repeated = pl.all_horizontal(
            pl.nth(index).fill_null("") == name for index, name in enumerate(header or [""])
        )
        wanted = np.ones(len(first), dtype=np.bool_)
        filler = chunk.cells[rows].select(empty | (repeated & bool(header))).to_series()
        wanted[rows.to_numpy()] = ~filler.to_numpy()
        return chunk.filter(wanted)

    @property
    def _keeps_empty_rows(self) -> bool:
        """In a single column, an empty line is how most programs write a missing value."""
        return self._width == 1 and not self._double_spaced

    def _split_by_row(self, block: Block) -> tuple[Chunk, Block | None]:
        """Split with the csv module, and hand back the lines of a row whose quote is still open."""
        lines = block.lines()
        rows, numbers, done = [], [], 0
        for row, end in self._dialect.records(lines) if self._warn is None else self._live_records(block):
            if end > len(lines):
                break
            if not self._is_filler(row):
                if block.unended and len(row) < self._width:
                    self._complain(f"line {block.line} is cut short")
                rows.append(self._fitted(row, block.line + done))
                numbers.append(block.line + done)
            done = end
        columns = zip(*rows, strict=True) if rows else [()] * self._width
        cells = [
            pl.Series(name, [cell or None for cell in column], dtype=pl.String)
            for name, column in zip(self.heading.names, columns, strict=True)
        ]
        chunk = Chunk(pl.DataFrame(cells), np.array(numbers, dtype=np.int64), block.progress)
        return chunk, block.after(done) if done < len(lines) else None

    def _live_records(self, block: Block) -> Iterator[tuple[Row, int]]:
        for index, line in enumerate(block.lines()):
            row, end = next(self._dialect.records([line]))
            if end > 1:
                self._complain(f"line {block.line + index} opens a quote that it does not close")
                row = [*row[:-1], ""]
            yield row, index + 1

    def _is_filler(self, row: Row) -> bool:
        if is_empty(row):
            return not self._keeps_empty_rows
        return row == self.heading.header or (row[0].startswith(_REMARKS) and is_empty(row[1:]))

    def _fitted(self, row: Row, line: int) -> Row:
        if len(row) > self._width and not is_empty(row[self._width :]):
            if not count_data(row):  # A sentence with commas, which may be closing text.
                return [self._dialect.separator.join(row)] + [""] * (self._width - 1)
            self._complain(f"line {line} has {len(row)} cells where the table has {self._width} columns")
            return [""] * self._width
        return row[: self._width] + [""] * (self._width - len(row))

    def _complain(self, problem: str) -> None:
        if self._warn is None:
            remedy = "correct the line, with quotes around any cell that holds the separator"
            raise OptionNeededError(problem, f"{remedy}, or name another with --separator", remedy)
        self._warn(f"{problem}; treated as missing")


def delimited_source(file: TextFile, options: ReadOptions, known: tuple[str, ...]) -> Source:
    splitter = Splitter(_head(file.blocks()), options, known)

    def chunks() -> Iterator[Chunk]:
        found = splitter.chunks(file.blocks())
        return _without_empty_end(found) if len(splitter.heading.names) == 1 else found

    return Source(chunks, splitter.heading.hints)


def _head(blocks: Iterator[Block]) -> Block:
    """Enough lines to find the heading in, even if they are long."""
    text = ""
    for block in blocks:
        text += block.text
        if text.count("\n") >= HEAD_ROWS or len(text) > 2 * limits.LINE_CHARACTERS:
            break
    if text.count("\0", 0, 4096) > 3:
        raise OptionNeededError(
            "is not a text table, Parquet or xlsx", "if it is UTF-16, pass --encoding utf-16-le", SAVE_AS_UTF8
        )
    return Block(text, 1)


def _without_empty_end(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """A single column without the empty lines after its last value, which stand for nothing."""
    held = range(0)
    for chunk in chunks:
        column = chunk.cells.to_series()
        filled = (workable(column).str.strip_chars() != "").arg_true()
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
