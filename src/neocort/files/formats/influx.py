"""InfluxDB's annotated CSV: several tables in one file, each with its own header."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from neocort.core.errors import InputError
from neocort.files.formats.dialect import Dialect
from neocort.files.formats.heading import Row, is_empty
from neocort.files.formats.records import Record, Records, record_source
from neocort.files.text import Block, TextFile
from neocort.tables.column_names import export_hints
from neocort.tables.source import Source

_ANNOTATIONS = ("#group", "#datatype", "#default")
_START = re.compile(r'^(?:"?#(?:group|datatype|default)"?|(?=.result.table.))([,;\t])( ?)', re.MULTILINE)


def is_influx(start: str) -> bool:
    return _START.search(start, 0, 4096) is not None


def influx_source(file: TextFile, start: str) -> Source:
    """All the tables as one. The columns that group a table's rows are the keys."""
    opening = next(_START.finditer(start))
    dialect = Dialect(opening[1], spaced=bool(opening[2]))
    first_line = start.count("\n", 0, opening.start()) + 1
    tables = _Tables(dialect, first_line)
    source = record_source(lambda: tables.read(file.blocks()))
    hints = export_hints(["result", "table", "_time"]) if source.hints.time is None else source.hints
    columns = {name for chunk in islice(source.chunks(), 1) for name in chunk.cells.columns}
    marked = [name for name in tables.grouping if name in columns and name not in hints.bookkeeping]
    keys = marked if tables.grouping else list(hints.keys)
    keys = ["result"] * (len(tables.results) > 1) + keys
    return Source(
        source.chunks, replace(hints, time=source.hints.time, keys=tuple(keys), separator=opening[1])
    )


class _Tables:
    """Reads the data rows, and notes the columns that `#group` marks and the names of the results."""

    def __init__(self, dialect: Dialect, first_line: int) -> None:
        self.grouping: dict[str, None] = {}
        self.results: set[str | None] = set()
        self._dialect, self._first_line = dialect, first_line

    def read(self, blocks: Iterator[Block]) -> Iterator[Records]:
        annotations: dict[str, Row] = {}
        header: Row = []
        for block in blocks:
            rows, lines = [], []
            for row, count in self._dialect.records(block.lines()):
                if (
                    (line := block.line + count - 1) < self._first_line
                    or is_empty(row)
                    or row[0].startswith("```")
                ):
                    continue
                if row[0] in _ANNOTATIONS:
                    if header:
                        annotations, header = {}, []
                    annotations[row[0]] = row[1:]
                elif not header or row[1:3] in (["result", "table"], ["error", "reference"]):
                    header = row[1:]
                    marks = zip(header, annotations.get("#group", []), strict=False)
                    self.grouping |= dict.fromkeys(name for name, mark in marks if mark.lower() == "true")
                else:
                    rows.append(_fields(header, row[1:], annotations.get("#default"), line))
                    lines.append(line)
            self.results.update(row.get("result") for row in rows)
            yield Records(rows, lines, block.progress)


def _fields(header: Row, row: Row, defaults: Row | None, line: int) -> Record:
    if header == ["error", "reference"]:
        raise InputError(f"line {line} is an error from InfluxDB: {row[:1]}")
    if len(row) != len(header):
        raise InputError(f"line {line} has {len(row)} cells under a header of {len(header)}; export it again")
    defaults = defaults if defaults and len(defaults) == len(row) else row
    return {
        name: cell or default or None
        for name, cell, default in zip(header, row, defaults, strict=True)
        if name
    }
