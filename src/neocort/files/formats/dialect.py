"""Finding how the lines of a text table are split into cells.

The separator is judged by the numbers and times that it sets apart. General sniffers, such as those of DuckDB
and CleverCSV, favour the most columns, and so split at decimal commas and within a column of tags.
"""

import importlib.util
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from neocort.files import limits
from neocort.files.formats.heading import CellType, Row, cell_type, count_data
from neocort.tables.cells.numbers import parse_quantity

_SEPARATORS = "\t;,|"
DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)
ONE_COLUMN = "\x1f"

# The parser of the `csv` module keeps its limit on a cell for the whole program, so we load our own copy.
_SPEC: Any = importlib.util.find_spec("_csv")
_csv = importlib.util.module_from_spec(_SPEC)
_SPEC.loader.exec_module(_csv)
_csv.field_size_limit(limits.LINE_CHARACTERS)


@dataclass(frozen=True)
class Dialect:
    separator: str
    spaced: bool = False
    """Whether spaces follow each separator."""

    def records(self, lines: list[str]) -> Iterator[tuple[Row, int]]:
        """Each row with the count of lines read so far, which exceeds those given if a quote is open."""
        if self.separator == " ":
            lines = [line.replace("\t", " ").strip().removeprefix("# ") for line in lines]
        ended = (line + "\n" for line in [*lines, ""])
        reader = _csv.reader(ended, delimiter=self.separator, skipinitialspace=self.spaced)
        try:
            for row in reader:
                if row or reader.line_num <= len(lines):
                    yield row, reader.line_num
        except _csv.Error:  # An open quote has made a cell longer than any line may be.
            yield [""], len(lines) + 1

    def rows(self, lines: list[str]) -> list[Row]:
        return [row for row, _ in self.records(lines)]


def find_dialect(lines: list[str], given: str | None) -> Dialect:
    """The dialect under which the most cells are numbers and times."""
    declared = DECLARED.fullmatch(lines[0]) if lines else None
    separator = given or (declared[1] if declared and declared[1].isascii() and declared[1] != '"' else None)
    filled = [line for line in lines if line.strip()]
    if separator is not None:
        return _dialect(separator, filled)
    present = [separator for separator in _SEPARATORS if any(separator in line for line in filled)]
    limits.check_columns(max((line.count(mark) for mark in present for line in filled), default=0) // 8)
    scores = {dialect: _score(dialect, filled) for dialect in (_dialect(mark, filled) for mark in present)}
    best = max(scores, key=scores.__getitem__, default=None)
    whole, spaces = Dialect(ONE_COLUMN), Dialect(" ", spaced=True)
    if best and scores[best][0]:
        return whole if _has_decimal_commas(filled) else best
    if all(map(_is_timestamp, filled[1:][-10:] or filled)):
        return whole
    return spaces if _score(spaces, filled)[1] > _score(whole, filled)[1] else whole


def _dialect(separator: str, lines: list[str]) -> Dialect:
    gaps = sum(line.count(separator + " ") for line in lines)
    return Dialect(separator, separator == " " or gaps * 2 > sum(line.count(separator) for line in lines))


def _score(dialect: Dialect, lines: list[str]) -> tuple[bool, int, int]:
    """Whether a dialect splits the rows at all, how much data it finds, and how many rows are as wide."""
    rows = dialect.rows(lines)
    widths = Counter(map(len, rows[len(rows) // 2 :]))
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    usual = [row for row in rows if len(row) == width]
    return width > 1, sum(map(count_data, rows[-10:])), len(usual)


def _is_timestamp(line: str) -> bool:
    """Whether a line is only a time. A number at its end may be a value, and not an hour or an offset."""
    return cell_type(line) is CellType.TIME and cell_type(line.split()[-1]) is not CellType.NUMBER


def _has_decimal_commas(lines: list[str]) -> bool:
    """Whether the commas belong to the numbers of a single column, as its header shows."""
    lone = not any(separator in lines[0] for separator in _SEPARATORS) and not count_data(lines[:1])
    numbers = sum(parse_quantity(line, ",") is not None for line in lines[1:])
    return (
        lone
        and numbers >= 0.9 * (len(lines) - 1)
        and not any("," in line for line in lines[1:2] if not count_data([line]))
    )
