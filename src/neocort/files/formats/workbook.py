"""Excel workbooks. A sheet is read whole, so its size is checked first."""

import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import IO

import fastexcel
import numpy as np
import polars as pl

from neocort.core.errors import InputError
from neocort.files import limits
from neocort.files.formats.heading import HEAD_ROWS, count_data, find_heading
from neocort.tables.messages import NoRows, quoted
from neocort.tables.source import Source, frame_source

_FILLED_CELL = re.compile(rb"""c\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")
_DAMAGE = (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)


def workbook_source(path: Path, wanted_sheet: str | None, known: tuple[str, ...]) -> Source:
    try:
        _check_size(path)
        workbook = fastexcel.read_excel(path.read_bytes())
        sheet, cells = _choose_sheet(workbook, wanted_sheet)
    except _DAMAGE as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"is not a readable xlsx workbook ({reason}); save it as xlsx or CSV") from None
    heading = find_heading(_head(cells), known)
    notes = (f"sheet {quoted([sheet])}",) * (len(workbook.sheet_names) > 1) + heading.hints.notes
    data = cells[heading.start :, : len(heading.names)]
    data.columns = heading.names[: data.width]
    filled = data.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series().fill_null(False)
    wanted = filled.to_numpy() | (data.width == 1)
    lines = np.arange(heading.start + 1, cells.height + 1)[wanted]
    return frame_source(data.filter(wanted), lines, replace(heading.hints, row_word="row", notes=notes))


def _head(cells: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in cells.head(HEAD_ROWS).rows()]


def _choose_sheet(workbook: fastexcel.ExcelReader, wanted: str | None) -> tuple[str, pl.DataFrame]:
    """The sheet that was asked for, or the first with more than a stray number."""
    if wanted is not None and wanted not in workbook.sheet_names:
        raise InputError(
            f"--sheet {quoted([wanted])} is not a sheet; there are {quoted(workbook.sheet_names)}"
        )
    fallback: tuple[str, pl.DataFrame] | None = None
    for name in workbook.sheet_names if wanted is None else [wanted]:
        cells = _sheet_cells(workbook, name)
        if sum(count_data(row) > 0 for row in _head(cells)) > 2:
            return name, cells
        fallback = fallback or ((name, cells) if cells.height else None)
    if fallback is None:
        raise NoRows
    return fallback


def _sheet_cells(workbook: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    """Every cell as text. The library rounds numbers that it turns into text, so they are read apart."""
    texts = pl.DataFrame(workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string"))
    limits.check_columns(texts.width)
    numbers = pl.DataFrame(workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="float"))
    return pl.DataFrame([_exact(text, number) for text, number in zip(texts, numbers, strict=True)])


def _exact(text: pl.Series, number: pl.Series) -> pl.Series:
    rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
    clock = text.str.replace(r"^1899-12-3[01] ", "")  # A time of day is stored on day zero.
    return number.cast(pl.String).zip_with(rounded, clock)


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise InputError(
                f"unpacks to more than {limits.WORKBOOK_BYTES // limits.MEBIBYTE} MiB, which is the limit; "
                "save it as CSV"
            )
        if not any(name.lower().endswith("workbook.xml") for name in archive.namelist()):
            raise InputError("is a zip archive but no xlsx workbook; unpack it, or save it as xlsx or CSV")
        for member in archive.infolist():
            with archive.open(member) as part:  # Reading to the end proves the declared size.
                if _extent(part) > limits.SHEET_CELLS:
                    raise InputError(
                        f"a sheet spans more than {limits.SHEET_CELLS:,} cells, which is the limit; "
                        "clear stray cells, or save it as CSV"
                    )


def _extent(part: IO[bytes]) -> int:
    """The area from A1 to the farthest filled cell, all of which the library would allocate."""
    rows = columns = 0
    tail = b""
    while (data := part.read(limits.MEBIBYTE)) and rows * columns <= limits.SHEET_CELLS:
        if cells := _FILLED_CELL.findall(tail + data):
            letters, numbers = map(set, zip(*cells, strict=True))
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *map(_column_number, letters))
        tail = data[-256:]
    return rows * columns


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters.upper())))
