"""Output rows as CSV or JSON Lines."""

import io
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import polars as pl

from neocort.tables.source import workable

_FORMULA = r"^(?: *[=+\-@]|[\t\r])"
_NUMBER = r"^ *[-+](?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)? *$"
_STARTS_FORMULA, _IS_NUMBER = re.compile(_FORMULA).match, re.compile(_NUMBER).fullmatch
_FEW_ROWS = 8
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
        return self._line(map(_defused, columns)).encode()

    def rows(self, frame: pl.DataFrame) -> bytes:
        columns = [_flattened(workable(cells)) for cells in frame.get_columns()]
        if frame.height <= _FEW_ROWS:  # Live output cannot wait for Polars to plan a query.
            return "".join(map(self._line, zip(*map(_texts, columns), strict=True))).encode()
        buffer = io.BytesIO()
        safe = [_defused_column(cells) if cells.dtype == pl.String else cells for cells in columns]
        pl.DataFrame(safe).write_csv(buffer, include_header=False, separator=self.separator)
        return buffer.getvalue()

    def few_rows(self, frame: pl.DataFrame, added: Iterable[Any]) -> bytes | None:
        """What `rows` gives for a few rows of text and their results, without building a frame of them."""
        if frame.height > _FEW_ROWS or any(dtype != pl.String for dtype in frame.dtypes):
            return None
        columns = [*map(_texts, frame.get_columns()), *map(_result_texts, added)]
        return "".join(map(self._line, zip(*columns, strict=True))).encode()

    def continues(self, first_line: bytes, columns: list[str]) -> bool:
        return first_line == self.header(columns).splitlines(keepends=True)[0]

    def _line(self, cells: Iterable[str | None]) -> str:
        return self.separator.join(map(self._quoted, cells)) + "\n"

    def _quoted(self, cell: str | None) -> str:
        if cell is None:
            return ""
        if cell == "" or self.separator in cell or '"' in cell or "\n" in cell or "\r" in cell:
            return '"' + cell.replace('"', '""') + '"'
        return cell


class JsonLines:
    typed = True

    def header(self, columns: list[str]) -> bytes:
        return b""

    def rows(self, frame: pl.DataFrame) -> bytes:
        columns = [
            cells if cells.dtype.is_nested() else _flattened(workable(cells)).alias(cells.name)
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


def _defused(text: str) -> str:
    return f"'{text}" if _STARTS_FORMULA(text) and not _IS_NUMBER(text) else text


def _defused_column(cells: pl.Series) -> pl.Series:
    if _all_numbers(cells.head(1)) and _all_numbers(cells):
        return cells
    suspect = cells.str.contains(_FORMULA)
    if not suspect.any():
        return cells
    formula = (suspect & ~cells.str.contains(_NUMBER)).fill_null(False)
    return ("'" + cells).zip_with(formula, cells).alias(cells.name) if formula.any() else cells


def _all_numbers(cells: pl.Series) -> bool:
    finite = np.isfinite(cells.cast(pl.Float64, strict=False).to_numpy())
    return bool(np.count_nonzero(finite) + cells.null_count() == len(cells))


def _texts(cells: pl.Series) -> list[str | None]:
    if cells.dtype == pl.String:
        return [cell and _defused(cell) for cell in cells.to_list()]
    return cells.cast(pl.String).to_list()


def _result_texts(cells: Any) -> list[str | None]:
    kind = cells.dtype.char if isinstance(cells, np.ndarray) else "O"
    if kind in np.typecodes["AllInteger"]:
        return list(map(str, cells.tolist()))
    if kind == "d":
        return _texts(pl.Series([cell if cell == cell else None for cell in cells.tolist()]))
    if isinstance(cells, list) and all(cell is None or isinstance(cell, str) for cell in cells):
        return [cell and _defused(cell) for cell in cells]
    return _texts(_flattened(pl.Series(cells, nan_to_null=True)))


def _flattened(cells: pl.Series) -> pl.Series:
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
