"""Excel workbooks. A sheet is read whole, so its size is checked first."""

import io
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
from neocort.tables.cells.numbers import voted_mark
from neocort.tables.messages import NoRows, OptionNeededError, quoted
from neocort.tables.source import Source, frame_source

_FILLED_CELL = re.compile(rb"""c\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")
_ERROR_TYPE = re.compile(rb"""(<(?:\w+:)?c\s[^<>]{0,200}?\bt=)["']e["']""")
_DAY_ZERO = r"^(1899-12-3[01]|1904-01-01) "  # A time of day is stored on it, in Excel's two calendars.
_DAMAGE = (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)


def workbook_source(path: Path, wanted_sheet: str | None, known: tuple[str, ...]) -> Source:
    try:
        _check_size(path)
        try:
            workbook = fastexcel.read_excel(path.read_bytes())
            sheet, cells = _choose_sheet(workbook, wanted_sheet)
        except fastexcel.CalamineError:
            workbook = fastexcel.read_excel(_with_errors_as_text(path))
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


def _with_errors_as_text(path: Path) -> bytes:
    """The library refuses a whole sheet for one of Excel's newer errors, such as #SPILL!."""
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(copy, "w") as mended:
        for member in archive.infolist():
            mended.writestr(member.filename, _ERROR_TYPE.sub(rb'\1"str"', archive.read(member)))
    return copy.getvalue()


def _head(cells: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in cells.head(HEAD_ROWS).rows()]


def _choose_sheet(workbook: fastexcel.ExcelReader, wanted: str | None) -> tuple[str, pl.DataFrame]:
    """The sheet that was asked for, or the first visible one with more than a stray number."""
    if wanted is not None and wanted not in workbook.sheet_names:
        raise InputError(
            f"--sheet {quoted([wanted])} is not a sheet; there are {quoted(workbook.sheet_names)}"
        )
    fallback: tuple[str, pl.DataFrame] | None = None
    hidden = []
    for name in workbook.sheet_names if wanted is None else [wanted]:
        sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if wanted is None and sheet.visible != "visible":
            hidden.append(name)
            continue
        cells = _sheet_cells(workbook, name, pl.DataFrame(sheet))
        if sum(count_data(row) > 0 for row in _head(cells)) > 2:
            return name, cells
        fallback = fallback or ((name, cells) if cells.height else None)
    if fallback is None and hidden:
        problem = f"has no data rows on a visible sheet, and hides {quoted(hidden)}"
        raise OptionNeededError(problem, "to read a hidden sheet, name it with --sheet", "unhide the sheet")
    if fallback is None:
        raise NoRows
    return fallback


def _sheet_cells(workbook: fastexcel.ExcelReader, name: str, texts: pl.DataFrame) -> pl.DataFrame:
    """Every cell as text. The library rounds numbers that it turns into text, so they are read apart."""
    limits.check_columns(texts.width)
    numbers = pl.DataFrame(workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="float"))
    columns = [_exact(text, number) for text, number in zip(texts, numbers, strict=True)]
    if "," in map(voted_mark, texts):  # Numbers typed as text have decimal commas, so stored ones must too.
        stored = pl.DataFrame(workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="boolean"))
        commas = (cells.str.replace(".", ",", literal=True) for cells in columns)
        columns = [
            new.zip_with(flags.is_not_null(), old)
            for new, old, flags in zip(commas, columns, stored, strict=True)
        ]
    return pl.DataFrame(columns)


def _exact(text: pl.Series, number: pl.Series) -> pl.Series:
    rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
    return number.cast(pl.String).zip_with(rounded, text.str.replace(_DAY_ZERO, ""))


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
