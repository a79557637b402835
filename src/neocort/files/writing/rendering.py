"""Output rows as CSV or JSON Lines."""

import io
import json
import re
from dataclasses import dataclass
from typing import Protocol

import polars as pl

from neocort.tables.source import escape_name

_FORMULA = r"^(?: *[=+\-@]|[\t\r])"
_NUMBER = r"^ *[-+](?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)? *$"
_MINUS_TEXT = re.compile(rb"\n-(?![0-9]+\.?[0-9]*(?:e-?[0-9]+)?\n)")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Rendering(Protocol):
    @property
    def typed(self) -> bool:
        """Whether numbers and instants are written differently from text."""

    def header(self, columns: list[str]) -> bytes: ...

    def rows(self, frame: pl.DataFrame) -> bytes: ...

    def continues(self, first_line: bytes, columns: list[str]) -> bool:
        """Whether rows with these columns may follow a file that begins with `first_line`."""


@dataclass(frozen=True)
class Delimited:
    """CSV in which text that a spreadsheet would run as a formula has an apostrophe before it."""

    separator: str
    typed: bool = False

    def header(self, columns: list[str]) -> bytes:
        return self.rows(pl.DataFrame([columns], orient="row"))

    def rows(self, frame: pl.DataFrame) -> bytes:
        columns = [flattened(escape_name(cells)) for cells in frame.get_columns()]
        data = self._written(columns)
        if self._may_hold_formula(data):
            return self._written(
                [_defused(cells) if cells.dtype == pl.String else cells for cells in columns]
            )
        return data

    def _written(self, columns: list[pl.Series]) -> bytes:
        buffer = io.BytesIO()
        pl.DataFrame(columns).write_csv(buffer, include_header=False, separator=self.separator)
        return buffer.getvalue()

    def _may_hold_formula(self, data: bytes) -> bool:
        """A look at the written bytes, each cell on a line, costs far less than a search of each column."""
        cells = b"\n" + data.translate(bytes.maketrans(b" +@\t\r" + self.separator.encode(), b"=====\n"))
        return b'"' in cells or b"\n=" in cells or _MINUS_TEXT.search(cells) is not None

    def continues(self, first_line: bytes, columns: list[str]) -> bool:
        return first_line == self.header(columns).splitlines(keepends=True)[0]


class JsonLines:
    typed = True

    def header(self, columns: list[str]) -> bytes:
        return b""

    def rows(self, frame: pl.DataFrame) -> bytes:
        columns = [
            cells if cells.dtype.is_nested() else flattened(escape_name(cells)).alias(cells.name)
            for cells in frame
        ]
        return pl.DataFrame(columns).write_ndjson().encode()

    def continues(self, first_line: bytes, columns: list[str]) -> bool:
        try:
            first = json.loads(first_line)
        except ValueError:
            return False
        return isinstance(first, dict) and list(first) == columns


def for_terminal(data: bytes) -> bytes:
    """Rows with each control character spelled out, so that no cell can move the cursor or give a command."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], data.decode()).encode()


def _defused(cells: pl.Series) -> pl.Series:
    formula = (cells.str.contains(_FORMULA) & ~cells.str.contains(_NUMBER)).fill_null(False)
    return ("'" + cells).zip_with(formula, cells).alias(cells.name)


def flattened(cells: pl.Series) -> pl.Series:
    """A column as numbers, truth values or text."""
    dtype = cells.dtype
    if dtype == pl.String or dtype.is_numeric() or dtype == pl.Boolean:
        return cells
    if isinstance(dtype, pl.Datetime):
        zone = {None: "", "UTC": "Z"}.get(dtype.time_zone, "%:z")
        return cells.dt.to_string(f"%Y-%m-%d{'T' if zone else ' '}%H:%M:%S%.f{zone}")
    if dtype.is_temporal():
        return cells.dt.to_string("iso")
    if dtype == pl.Binary:
        return cells.bin.encode("hex")
    if dtype.is_nested():
        texts = [None if cell is None else json.dumps(cell, default=str) for cell in cells.to_list()]
        return pl.Series(cells.name, texts, dtype=pl.String)
    return cells.cast(pl.String)
