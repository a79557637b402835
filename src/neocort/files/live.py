"""A table that is still being written: standard input, or any other stream of bytes."""

import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from neocort.core.errors import InputError
from neocort.files import limits
from neocort.files.formats.delimited import Splitter
from neocort.files.formats.dialect import find_dialect
from neocort.files.formats.heading import HEAD_ROWS, count_data
from neocort.files.formats.records import Schema, is_json, json_records, record_chunks, schema_of
from neocort.files.text import Block, decode, find_encoding, whole_lines
from neocort.tables.batch import Batch, Converter
from neocort.tables.cells.date_formats import NOT_A_TIME
from neocort.tables.column_names import export_hints
from neocort.tables.columns import Columns
from neocort.tables.messages import Warn, naming, quoted
from neocort.tables.options import ReadOptions
from neocort.tables.source import Chunk, Hints


class LiveTable:
    """CSV, bare numbers or JSON Lines, with the columns' roles taken from the first rows to arrive."""

    def __init__(self, stream: io.BufferedIOBase, options: ReadOptions, warn: Warn, name: str) -> None:
        self._name = name
        self._warn: Warn = lambda message: warn(f"{name}: {message}")
        with naming(name):
            chunks, hints = self._open(_blocks(stream, options.encoding), options)
            first = next(chunks, None)
            if first is None:
                raise InputError("has no data rows")
            self._converter = Converter(Columns(first.cells, None, hints, options), self._warn)
            if self._converter.layout.newest_first and first.cells.height > 2:
                raise InputError("has its newest row first, which a stream cannot be; pass it as a file")
        self._chunks = chain([first], chunks)
        self.layout = self._converter.layout = replace(self._converter.layout, newest_first=False)

    def batches(self) -> Iterator[Batch]:
        """Each row as soon as its line has come, and lines that are already waiting as one batch."""
        doubtful = self.layout.calendar and self.layout.left_out and not self.layout.keys
        return self._watching_for_keys(self._converted()) if doubtful else self._converted()

    def _watching_for_keys(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """A first row cannot show a key, so say when a repeated time suggests that one was left out."""
        latest = NOT_A_TIME
        for batch in batches:
            times = np.append(latest, () if batch.times is None else batch.times)
            latest, repeats = times[-1], batch.lines[times[1:] == times[:-1]]
            if len(repeats):
                names = quoted(self.layout.left_out)
                self._warn(
                    f"line {repeats[0]} repeats a time; if {names} tells series apart, name it with --key"
                )
                yield from chain([batch], batches)
                return
            yield batch

    def _converted(self) -> Iterator[Batch]:
        with naming(self._name):
            for chunk in self._chunks:
                try:
                    yield self._converter.convert(chunk)
                except InputError:  # A cell can be read in two ways, and only its own row may suffer.
                    for row in range(chunk.cells.height):
                        yield self._convert_row(Chunk(chunk.cells[row], chunk.lines[row : row + 1]))

    def _convert_row(self, row: Chunk) -> Batch:
        try:
            return self._converter.convert(row)
        except InputError as error:
            self._warn(f"line {row.lines[0]}, {error}; treated as missing")
            kept = (*self.layout.keys, *self.layout.copied)
            emptied = [cells if cells.name in kept else cells.clear(1) for cells in row.cells]
            return self._converter.convert(Chunk(pl.DataFrame(emptied), row.lines))

    def _open(self, blocks: Iterator[Block], options: ReadOptions) -> tuple[Iterator[Chunk], Hints]:
        head = _await_data(blocks, options)
        if is_json(head.text):
            schema = dict.fromkeys(schema_of([json_records(head, lambda _: None)]), pl.String)
            return self._json_chunks(chain([head], blocks), schema), export_hints(list(schema))
        splitter = Splitter(head, options, self._warn)
        return splitter.chunks(chain([head], blocks)), splitter.heading.hints

    def _json_chunks(self, blocks: Iterator[Block], schema: Schema) -> Iterator[Chunk]:
        known = set(schema)
        for block in blocks:
            records = json_records(block, self._warn)
            for row, line in zip(records.rows, records.lines, strict=True):
                if len(known) < limits.COLUMNS and (new := row.keys() - known):
                    self._warn(f"line {line} has the new field {quoted(sorted(new))}; left out")
                    known |= new
            yield from record_chunks(records, schema)


def open_stream(
    stream: io.BufferedIOBase, options: ReadOptions, warn: Warn, name: str = "standard input"
) -> LiveTable:
    """Wait for the first row of a stream. `warn` is told of each unreadable cell, which counts as missing."""
    return LiveTable(stream, options, warn, name)


def _blocks(stream: io.BufferedIOBase, encoding: str | None) -> Iterator[Block]:
    arrivals = iter(lambda: stream.read1(limits.MEBIBYTE), b"")
    first = b""
    for data in arrivals:
        first += data
        if b"\n" in data or b"\r" in data or len(first) > limits.LINE_CHARACTERS:
            break
    if first.startswith((b"\x1f\x8b", b"PAR1\x15", b"PK\x03\x04")):
        raise InputError("is not text; unpack it into the pipe, or pass it as a file")
    pieces = ((data, 0.0) for data in chain([first], arrivals))
    return whole_lines(decode(pieces, encoding or find_encoding(first), "replace"))


def _await_data(blocks: Iterator[Block], options: ReadOptions) -> Block:
    """The lines up to the first that holds data, with any that came along."""
    text = ""
    for block in blocks:
        text += block.text
        lines = [line for line in text.split("\n", HEAD_ROWS)[:-1] if line.strip()]
        if is_json(text) or text.count("\n") >= HEAD_ROWS or len(text) > limits.LINE_CHARACTERS:
            break
        rows = find_dialect(lines, options.separator).rows(lines)
        if any(map(count_data, rows)) or any(name in row for row in rows[:-1] for name in options.values):
            break
    return Block(text, 1)
