"""InfluxDB's annotated CSV: several tables in one file, each with its own header."""

from collections.abc import Iterator
from dataclasses import replace

from neocort.core.errors import InputError
from neocort.files.delimited import Dialect
from neocort.files.heading import Row, is_empty
from neocort.files.names import export_hints
from neocort.files.records import Record, record_source
from neocort.files.source import Source
from neocort.files.text import TextFile

_ANNOTATIONS = ("#group", "#datatype", "#default")


def is_influx(start: str) -> bool:
    return start.lstrip().startswith((",result,table,", *(f"{name}," for name in _ANNOTATIONS)))


def influx_source(file: TextFile) -> Source:
    """All the tables as one. The columns that group a table's rows are the keys."""
    grouping: dict[str, None] = {}
    results: set[str | None] = set()

    def records() -> Iterator[Record]:
        for record in _records(file, grouping):
            results.add(record.fields.get("result"))
            yield record

    source = record_source(records)
    hints = export_hints(["result", "table", "_time"]) if source.hints.time is None else source.hints
    keys = [name for name in grouping if name not in hints.bookkeeping] if grouping else list(hints.keys)
    keys = ["result"] * (len(results) > 1) + keys
    return Source(source.chunks, replace(hints, time=source.hints.time, keys=tuple(keys), separator=","))


def _records(file: TextFile, grouping: dict[str, None]) -> Iterator[Record]:
    """The data rows. Notes in `grouping` the columns that `#group` marks."""
    annotations: dict[str, Row] = {}
    header: Row = []
    for block in file.blocks():
        for row, count in Dialect(",").records(block.lines()):
            line = block.line + count - 1
            if is_empty(row) or row[0] in _ANNOTATIONS:
                if header:
                    annotations, header = {}, []
                annotations[row[0] if row else ""] = row[1:]
            elif not header or row[1:3] == ["result", "table"]:
                header = row[1:]
                marks = zip(header, annotations.get("#group", []), strict=False)
                grouping.update(dict.fromkeys(name for name, mark in marks if mark == "true"))
            else:
                yield Record(
                    _fields(header, row[1:], annotations.get("#default"), line), line, block.progress
                )


def _fields(header: Row, row: Row, defaults: Row | None, line: int) -> dict[str, str | None]:
    if header == ["error", "reference"]:
        raise InputError(f"line {line} is an error from InfluxDB: {row[:1]}")
    if len(row) != len(header):
        raise InputError(f"line {line} has {len(row)} cells under a header of {len(header)}; export it again")
    defaults = defaults if defaults and len(defaults) == len(row) else row
    return {name: cell or default or None for name, cell, default in zip(header, row, defaults, strict=True)}
