"""InfluxDB's annotated CSV: several tables in one file, each with its own header."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from neocort.core.errors import InputError
from neocort.files.delimited import Dialect
from neocort.files.heading import Row, is_empty
from neocort.files.names import export_hints
from neocort.files.records import Record, record_source
from neocort.files.source import Source
from neocort.files.text import TextFile

_ANNOTATIONS = ("#group", "#datatype", "#default")
_START = re.compile(r'^(?:"?#(?:group|datatype|default)"?|(?=.result.table.))([,;\t])( ?)', re.MULTILINE)


def is_influx(start: str) -> bool:
    return _START.search(start, 0, 4096) is not None


def influx_source(file: TextFile, start: str) -> Source:
    """All the tables as one. The columns that group a table's rows are the keys."""
    opening = next(_START.finditer(start))
    dialect = Dialect(opening[1], spaced=bool(opening[2]))
    first_line = start.count("\n", 0, opening.start()) + 1
    grouping: dict[str, None] = {}
    results: set[str | None] = set()

    def records() -> Iterator[Record]:
        for record in _records(_rows(file, dialect, first_line), grouping):
            results.add(record.fields.get("result"))
            yield record

    source = record_source(records)
    hints = export_hints(["result", "table", "_time"]) if source.hints.time is None else source.hints
    columns = {name for chunk in islice(source.chunks(), 1) for name in chunk.cells.columns}
    marked = [name for name in grouping if name in columns and name not in hints.bookkeeping]
    keys = marked if grouping else list(hints.keys)
    keys = ["result"] * (len(results) > 1) + keys
    return Source(
        source.chunks, replace(hints, time=source.hints.time, keys=tuple(keys), separator=opening[1])
    )


def _rows(file: TextFile, dialect: Dialect, first_line: int) -> Iterator[tuple[Row, int, float]]:
    for block in file.blocks():
        for row, count in dialect.records(block.lines()):
            if (line := block.line + count - 1) >= first_line:
                yield row, line, block.progress


def _records(rows: Iterator[tuple[Row, int, float]], grouping: dict[str, None]) -> Iterator[Record]:
    """The data rows. Notes in `grouping` the columns that `#group` marks."""
    annotations: dict[str, Row] = {}
    header: Row = []
    for row, line, progress in rows:
        if is_empty(row) or row[0].startswith("```"):
            continue
        if row[0] in _ANNOTATIONS:
            if header:
                annotations, header = {}, []
            annotations[row[0]] = row[1:]
        elif not header or row[1:3] in (["result", "table"], ["error", "reference"]):
            header = row[1:]
            marks = zip(header, annotations.get("#group", []), strict=False)
            grouping.update(dict.fromkeys(name for name, mark in marks if mark.lower() == "true"))
        else:
            yield Record(_fields(header, row[1:], annotations.get("#default"), line), line, progress)


def _fields(header: Row, row: Row, defaults: Row | None, line: int) -> dict[str, str | None]:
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
