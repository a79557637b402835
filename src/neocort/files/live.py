"""A table that is still being written: standard input, or any other stream of bytes."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import polars as pl

from neocort.core.errors import InputError
from neocort.files import limits
from neocort.files.footer import without_totals
from neocort.files.formats.delimited import CsvParser
from neocort.files.formats.dialect import find_dialect
from neocort.files.formats.heading import HEAD_ROWS, count_data
from neocort.files.formats.influx import InfluxTables, is_influx
from neocort.files.formats.records import (
    Records,
    Schema,
    document_source,
    is_document,
    is_json,
    json_records,
    record_chunks,
    schema_of,
)
from neocort.files.last_line import LastLine
from neocort.files.text import Lines, decode, ended, find_encoding, split_lines, whole_lines
from neocort.tables.batch import Batch, Converter
from neocort.tables.cells.date_formats import NOT_A_TIME
from neocort.tables.column_names import export_hints
from neocort.tables.columns import Columns, take_sample
from neocort.tables.layout import Layout, known_names, optional_fields
from neocort.tables.messages import NoRows, Warn, naming, quoted
from neocort.tables.options import ReadOptions
from neocort.tables.source import Chunk, Hints


class LiveTable:
    """A table on a stream, with the columns' roles taken from the first rows to arrive."""

    def __init__(
        self,
        stream: io.BufferedIOBase,
        options: ReadOptions,
        warn: Warn,
        name: str,
        earlier: Layout | None = None,
        last_line: LastLine | None = None,
    ) -> None:
        self._name, self._options, self._earlier, self._last_line = name, options, earlier, last_line
        self._say = warn
        self._held = False
        """Whether the line that is held back is being tried as a row."""
        self._faulty = False
        self._whole: Callable[[], Iterator[Chunk]] | None = None
        """Reads a JSON document again. It has come whole, so it is judged as a file is."""
        with naming(name):
            chunks, hints = self._open(_pieces(stream, options.encoding, complete=last_line is None))
            for message in hints.warnings:
                self._warn(message)
            chunks = without_totals(chunks, lambda line, what: self._warn(f"line {line} {what}; left out"))
            first = next(chunks, None)
            if first is None or self._held:
                self._read_held_line(first, hints)
                raise NoRows
            sample = first.cells if self._whole is None else take_sample(self._whole())
            self._converter = Converter(Columns(sample, self._whole, hints, options, earlier), self._warn)
            for message in self._converter.warnings:
                self._warn(message)
            if self._converter.layout.newest_first and first.cells.height > 2:
                raise InputError("has its newest row first, which a stream cannot be; pass it as a file")
        self._chunks, self._hints = chain([first], chunks), hints
        self.layout = self._converter.layout = replace(self._converter.layout, newest_first=False)

    def batches(self) -> Iterator[Batch]:
        """Each row as soon as its line has come, and lines that are already waiting as one batch."""
        # A first row cannot show a key, so say when a repeated time suggests that one was left out.
        doubtful = self.layout.left_out if not self.layout.keys else ()
        latest = NOT_A_TIME
        for batch in self._converted():
            if doubtful and batch.times is not None:
                times = np.append(latest, batch.times)
                latest, repeats = times[-1], batch.lines[times[1:] == times[:-1]]
                if len(repeats):
                    advice = f"if {quoted(doubtful)} tells series apart, name it with --key"
                    self._warn(f"line {repeats[0]} repeats a time; {advice}")
                    doubtful = ()
            yield batch

    def _converted(self) -> Iterator[Batch]:
        with naming(self._name):
            held = None
            for chunk in self._chunks:
                if self._held:
                    held = chunk
                    break
                try:
                    yield self._converter.convert(chunk)
                except InputError:  # A cell can be read in two ways, and only its own row may suffer.
                    for row in range(chunk.cells.height):
                        yield self._convert_row(Chunk(chunk.cells[row], chunk.lines[row : row + 1]))
            for message in self._converter.word_warnings():
                self._say(f"{self._name}: {message}")
            self._read_held_line(held, self._hints, self._converter)

    def _warn(self, message: str) -> None:
        if not self._held:
            self._say(f"{self._name}: {message}")
        else:
            self._faulty = True

    def _holding_back(self, arriving: Iterator[Lines]) -> Iterator[Lines]:
        """The lines. One that is held back comes too, without an end, but what it gives is not passed on."""
        for line, text in arriving:
            if self._last_line is not None:
                self._last_line.look_in(text)
                self._held = not text.endswith("\n") and self._last_line.holds_back(text)
            yield line, text if self._held else ended(text)

    def _read_held_line(self, row: Chunk | None, hints: Hints, converter: Converter | None = None) -> None:
        """Try the held-back line as a row. Without `converter` it is the only one, and shows the layout."""
        if self._last_line is None or not self._held or self._faulty:
            return
        if row is None:  # It is a header or a comment.
            self._last_line.text = None
            return
        with suppress(InputError):
            columns = Columns(row.cells, None, hints, self._options, self._earlier)
            batch = (converter or Converter(columns, self._warn)).convert(row)
            self._last_line.row = None if self._faulty else batch

    def _convert_row(self, row: Chunk) -> Batch:
        try:
            return self._converter.convert(row)
        except InputError as error:
            self._warn(f"line {row.lines[0]}, {error}; treated as missing")
            kept = (*self.layout.keys, *self.layout.copied)
            emptied = [cells if cells.name in kept else cells.clear(1) for cells in row.cells]
            return self._converter.convert(Chunk(pl.DataFrame(emptied), row.lines))

    def _open(self, pieces: Iterator[str]) -> tuple[Iterator[Chunk], Hints]:
        known = known_names(self._options, self._earlier)
        opening = _await_line(pieces)
        pieces = chain([opening], pieces)
        if is_document(opening, live=True):  # It says nothing until it is whole.
            source = document_source(pieces, optional_fields(self._earlier))
            self._whole = source.chunks
            return source.chunks(), source.hints
        lines = whole_lines(pieces)
        start = _await_data(lines, self._options.separator, known)
        if not start.strip() and start.count("\n") < HEAD_ROWS:
            raise NoRows
        first = whole_lines([start]) if self._last_line else [(1, start)]
        arriving = self._holding_back(chain(first, lines))
        if is_json(start):
            chunks, names = self._record_chunks(json_records(arriving, self._warn))
            return chunks, export_hints(names)
        if is_influx(start):
            tables = InfluxTables(start, self._warn)
            tables.numbers_only = not (self._earlier.symbols if self._earlier else self._options.values)
            chunks, names = self._record_chunks(tables.read(arriving))
            return chunks, tables.hints(names)
        parser = CsvParser(start, self._options, known, self._warn)
        return parser.chunks(arriving), parser.heading.hints

    def _record_chunks(self, arriving: Iterator[Records]) -> tuple[Iterator[Chunk], list[str]]:
        """The fields are those of the first records and those of the earlier input."""
        first = list(islice((records for records in arriving if any(records.rows)), 1))
        schema = dict.fromkeys(schema_of(first, self._earlier.echoed if self._earlier else ()), pl.String)
        return self._fitted(chain(first, arriving), schema), list(schema)

    def _fitted(self, arriving: Iterator[Records], schema: Schema) -> Iterator[Chunk]:
        known = set(schema)
        for records in arriving:
            for row, line in zip(records.rows, records.lines, strict=True):
                if len(known) < limits.COLUMNS and (new := row.keys() - known):
                    self._warn(f"line {line} has the new field {quoted(sorted(new))}; left out")
                    known |= new
            yield from record_chunks([records], schema)


def open_stream(
    stream: io.BufferedIOBase,
    options: ReadOptions,
    warn: Warn,
    name: str = "standard input",
    *,
    earlier: Layout | None = None,
    last_line: LastLine | None = None,
) -> LiveTable:
    """Wait for the first row of a stream. `warn` is told of each unreadable cell, which counts as missing.

    `earlier` and `last_line` are as for `open_table`.
    """
    return LiveTable(stream, options, warn, name, earlier, last_line)


def _pieces(stream: io.BufferedIOBase, encoding: str | None, *, complete: bool) -> Iterator[str]:
    arrivals = iter(lambda: stream.read1(limits.MEBIBYTE), b"")
    first = b""
    for data in arrivals:
        first += data
        if b"\n" in data or b"\r" in data or len(first) > limits.LINE_CHARACTERS:
            break
    if first.startswith((b"\x1f\x8b", b"PAR1\x15", b"PK\x03\x04")):
        raise InputError("is not text; unpack it into the pipe, or pass it as a file")
    encoding = encoding or find_encoding(first, complete=complete)
    return decode(chain([first], arrivals), encoding, "replace", complete=complete)


def _await_line(pieces: Iterator[str]) -> str:
    """The text up to the end of the first line that holds something, with any that came along."""
    text = ""
    for piece in pieces:
        text += piece
        if "\n" in text.lstrip() or len(text) > limits.LINE_CHARACTERS:
            break
    return text


def _await_data(arriving: Iterator[Lines], separator: str | None, known: tuple[str, ...]) -> str:
    """The lines up to the first that holds data, with any that came along."""
    text = ""
    for _, more in arriving:
        text += more
        lines = [line for line in split_lines(text, HEAD_ROWS) if line.strip()]
        if is_json(text) or text.count("\n") >= HEAD_ROWS or len(text) > limits.LINE_CHARACTERS:
            break
        rows = find_dialect(lines, separator).rows(lines)
        if any(map(count_data, rows)) or any(name in row for row in rows[:-1] for name in known):
            break
    return text
