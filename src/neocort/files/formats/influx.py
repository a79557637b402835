"""InfluxDB's annotated CSV: several tables in one file, each with its own header."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from neocort.core.errors import InputError
from neocort.files.formats.dialect import Dialect
from neocort.files.formats.heading import Row, is_empty
from neocort.files.formats.records import Record, Records, record_chunks, schema_of
from neocort.files.text import Lines, TextFile, split_lines
from neocort.tables.cells.numbers import any_quantity, is_missing
from neocort.tables.column_names import export_hints
from neocort.tables.messages import Warn, counted, quoted
from neocort.tables.source import Hints, Source

_ANNOTATIONS = ("#group", "#datatype", "#default")
_START = re.compile(
    r'^(?:"?#(?:group|datatype|default)"?|(?=.result.table.|.error.reference\b))([,;\t])( ?)', re.MULTILINE
)


def is_influx(start: str) -> bool:
    return _START.search(start, 0, 4096) is not None


def influx_source(file: TextFile, start: str, fields: tuple[str, ...]) -> Source:
    """All the tables as one."""
    tables = InfluxTables(start)
    schema = schema_of(tables.read(file.lines()), fields)
    if tables.has_numbers and tables.text_rows:
        tables.numbers_only = True
        schema = schema_of(tables.read(file.lines()), fields)
    return Source(
        lambda: file.chunks(lambda lines: record_chunks(tables.read(lines), schema)),
        tables.hints(list(schema)),
    )


class InfluxTables:
    """Reads the data rows, and notes the columns that `#group` marks and the names of the results.

    With `warn` the input is live, and a broken line is reported and left empty.
    """

    def __init__(self, start: str, warn: Warn | None = None) -> None:
        opening = next(_START.finditer(start))
        self._dialect = Dialect(opening[1], spaced=bool(opening[2]))
        self._first_line = start.count("\n", 0, opening.start()) + 1
        self.numbers_only = False
        """Whether to leave out the tables whose `_value` is text."""
        self.has_numbers = False
        self.text_rows: Counter[str] = Counter()
        """The rows of such tables, by field."""
        self._warn = warn
        self._varying: set[str] = set()
        """Without `#group`, the columns that are seen to be fields and not tags."""
        self._grouping: dict[str, None] = {}
        self._results: set[str | None] = set()

    def hints(self, columns: list[str]) -> Hints:
        """What the rows read so far show. The columns that group a table's rows are the keys."""
        found = export_hints(columns)
        hints = export_hints(["result", "table", "_time"]) if found.time is None else found
        marked = [name for name in self._grouping if name in columns and name not in hints.bookkeeping]
        if not self._grouping:
            tags = [name for name in columns if name not in {*self._varying, *hints.bookkeeping, "_time"}]
            marked = list(hints.keys) if "_value" in columns else tags
        keys = ["result"] * (len(self._results) > 1) + marked
        left_out = self.text_rows if self.numbers_only and self._warn is None else {}
        warnings = tuple(f"{_left_out(field)} ({counted(rows, 'row')})" for field, rows in left_out.items())
        return replace(
            hints, time=found.time, keys=tuple(keys), separator=self._dialect.separator, warnings=warnings
        )

    def read(self, arriving: Iterable[Lines]) -> Iterator[Records]:
        annotations: dict[str, Row] = {}
        header: Row = []
        first: Record = {}  # of the table that is being read
        text = False
        self.text_rows.clear()
        for start, part in arriving:
            rows, lines = [], []
            for row, count in self._dialect.records(split_lines(part)):
                line = start + count - 1
                if line < self._first_line or is_empty(row) or row[0].startswith("```"):
                    continue
                if row[0] in _ANNOTATIONS:
                    if header:
                        annotations, header = {}, []
                    annotations[row[0]] = row[1:]
                elif not header or row[1:3] in (["result", "table"], ["error", "reference"]):
                    header, first = row[1:], {}
                    marks = zip(header, annotations.get("#group", []), strict=False)
                    self._grouping |= dict.fromkeys(name for name, mark in marks if mark.lower() == "true")
                else:
                    record = self._fields(header, row[1:], annotations.get("#default"), line)
                    if record and (not first or record.get("table") != first.get("table")):
                        first = record
                        text = _holds_text(
                            record, dict(zip(header, annotations.get("#datatype", []), strict=False))
                        )
                    self._note(record, first, text)
                    if not (text and self.numbers_only):
                        rows.append(record)
                        lines.append(line)
            self._results.update(row.get("result") for row in rows if row)
            yield Records(rows, lines)

    def _note(self, record: Record, first: Record, text: bool) -> None:
        if text:
            field = first.get("_field") or "_value"
            self.text_rows[field] += 1
            if self._warn is not None and self.numbers_only and self.text_rows[field] == 1:
                self._warn(_left_out(field))
        else:
            self.has_numbers = True
        if not self._grouping and "_value" not in record:  # A tag is the same throughout a table.
            fields = (name for name, cell in record.items() if cell != first.get(name))
            numbers = (name for name, cell in record.items() if not cell or any_quantity(cell))
            self._varying.update(numbers if record is first else fields)

    def _fields(self, header: Row, row: Row, defaults: Row | None, line: int) -> Record:
        if header == ["error", "reference"]:
            raise InputError(f"line {line} is an error from InfluxDB: {row[0]!r}")
        if len(row) != len(header):
            problem = f"line {line} has {len(row)} cells under a header of {len(header)}"
            if self._warn is None:
                raise InputError(f"{problem}; export it again")
            self._warn(f"{problem}; treated as missing")
            return {}
        defaults = defaults if defaults and len(defaults) == len(row) else row
        cells = zip(header, row, defaults, strict=True)
        return {name: cell or default or None for name, cell, default in cells if name}


def _holds_text(first: Record, types: dict[str, str]) -> bool:
    """Whether the `_value` of a table is text or truth values, by its type or else by its first row."""
    cell = first.get("_value") or ""
    if "_value" in types:
        return types["_value"] in ("string", "boolean")
    return not is_missing(cell) and not ((quantity := any_quantity(cell)) and not quantity.unit)


def _left_out(field: str) -> str:
    return f"the field {quoted([field])} holds text, not numbers; left out"
