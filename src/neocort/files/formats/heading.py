"""Finding the header among the first rows of a table: below titles, above units, or absent."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from enum import Enum, auto

from neocort.files import limits
from neocort.tables import column_names
from neocort.tables.cells import date_formats
from neocort.tables.cells.numbers import any_quantity, is_missing
from neocort.tables.cells.units import UNITS
from neocort.tables.source import Hints, unique_names

Row = list[str]

HEAD_ROWS = 200
_JUDGED_COLUMNS = 64
_TYPE_NAMES = frozenset(["datetime", "float", "int", "string", "bool", "list", "sdr"])
_DESCRIPTION = re.compile(
    r"\[.*\]|\(.*\)|[-=+:| ]*|[TSRCL]|UTC|units?|[ymdhs]{2,4}([-/.: T]+[ymdhs]{1,4})+", re.I
)
_COMMENTED = re.compile(r"# (?!of\b)")  # a header as NumPy writes it, but not "# of calls"


class CellType(Enum):
    BLANK = auto()
    NUMBER = auto()
    TIME = auto()
    WORD = auto()


@dataclass(frozen=True)
class Heading:
    names: list[str]
    header: Row | None
    """The header as it is written."""
    start: int
    """How many rows come before the data."""
    hints: Hints


def cell_type(cell: str) -> CellType:
    if is_missing(cell):
        return CellType.BLANK
    if (quantity := any_quantity(cell)) and quantity.unit in UNITS:
        return CellType.NUMBER
    timed = date_formats.is_date(cell) or date_formats.CLOCK_ONLY.fullmatch(cell.strip())
    return CellType.TIME if timed else CellType.WORD


def count_data(row: Row) -> int:
    """How many of a row's cells are numbers or times."""
    return sum(cell_type(cell) in (CellType.NUMBER, CellType.TIME) for cell in row[:_JUDGED_COLUMNS])


def is_empty(row: Row) -> bool:
    return not any(cell.strip() for cell in row)


def find_heading(rows: list[Row], named: tuple[str, ...] = ()) -> Heading:
    """Split the first rows into what describes the table and what is data. `named` are known columns."""
    limits.check_columns(max(map(len, rows), default=0))
    naming_all = [index for index, row in enumerate(rows) if len(named) > 1 and set(named) <= set(row)]
    body = _body_kinds(rows)
    first = _first_data_row(rows, body)
    position = _header_position(rows[:first], body, named, rows[first : first + 20])
    if naming_all and position not in naming_all and not count_data(list(named)):  # Few rows can mislead.
        position, first = naming_all[0], len(rows)
    width = _usual_width(rows[first:])
    if position is None:
        generated = ["value"] if width == 1 else [f"column_{number + 1}" for number in range(width)]
        start = next((index for index, row in enumerate(rows) if not _is_comment(row, width)), 0)
        return Heading(generated, None, start, Hints(has_header=False, notes=_skipped(rows[:start])))
    start = position + 1
    # In a single column, a row that says nothing is a missing value.
    while start < first and _describes(rows[start]) and (width > 1 or not all(map(is_missing, rows[start]))):
        start += 1
    columns = _column_names(rows[position], rows[start:])
    typed = any(map(_gives_types, rows[position + 1 : start]))
    notes = _skipped(rows[:position] + rows[position + 1 : start])
    hints = replace(column_names.export_hints(columns), date_order="mdy" if typed else None, notes=notes)
    return Heading(columns, rows[position], start, hints)


def _body_kinds(rows: list[Row]) -> dict[int, CellType]:
    """The columns that hold numbers or times, judged from the later rows."""
    filled = [row for row in rows if not is_empty(row)]
    votes: dict[int, Counter[CellType]] = {}
    later = filled[len(filled) // 2 :][-20:]
    for row in [row for row in later if count_data(row)] or [row for row in filled if count_data(row)][-20:]:
        for column, cell in enumerate(row[:_JUDGED_COLUMNS]):
            if (kind := cell_type(cell)) is not CellType.BLANK:
                votes.setdefault(column, Counter())[kind] += 1
    usual = {column: counts.most_common(1)[0][0] for column, counts in votes.items()}
    return {column: kind for column, kind in usual.items() if kind is not CellType.WORD}


def _fit(row: Row, body: dict[int, CellType]) -> tuple[list[CellType], int]:
    """The kinds in which a row agrees with the body, and the number of cells in which it does not."""
    found = [(cell_type(row[column]), kind) for column, kind in body.items() if column < len(row)]
    agreed = [kind for kind, expected in found if kind is expected]
    return agreed, sum(kind not in (expected, CellType.BLANK) for kind, expected in found)


def _first_data_row(rows: list[Row], body: dict[int, CellType]) -> int:
    """The first row that surely is data. Rows between it and the header may be data with bad cells."""
    width = _usual_width(rows[len(rows) // 2 :])
    for index, row in enumerate(rows):
        agreed, clashes = _fit(row, body)
        if not agreed or _is_comment(row, width) or (index == 0 and _numbers_the_columns(rows)):
            continue
        dated = CellType.TIME in agreed and body.get(0) is CellType.TIME
        if (dated or not clashes) and not _header_follows(rows, index, body):
            return index
    return len(rows)


def _header_follows(rows: list[Row], index: int, body: dict[int, CellType]) -> bool:
    """Whether a row that looks like data, such as `Rows,399`, is a detail above the header."""
    kinds = [cell_type(cell) for cell in rows[index][:_JUDGED_COLUMNS] if cell.strip()]
    if len(kinds) > 1 and kinds[0] is not CellType.WORD and not _fit(rows[index], body)[1]:
        return False
    for row in rows[index + 1 : index + 12]:
        if row in rows[:index] and not is_empty(row):
            return False
        if len(body) > 1 and _fit(row, body)[1] == len(body) and not count_data(row):
            return not any(_fit(above, body)[1] == len(body) for above in rows[:index])
    return False


def _numbers_the_columns(rows: list[Row]) -> bool:
    """Whether the first row is the header that pandas gives to unnamed columns, above fractions."""
    cells = rows[0][1:] if rows[0][0] == "" else rows[0]
    counted = len(rows[0]) > 1 and cells == [str(number) for number in range(len(cells))]
    return counted and len(rows) > 1 and (rows[0][0] == "" or all("." in cell for cell in rows[1]))


def _header_position(
    rows: list[Row], body: dict[int, CellType], named: tuple[str, ...], data: list[Row]
) -> int | None:
    labels = {
        place
        for row in data
        if count_data(row)
        for place in enumerate(row[:_JUDGED_COLUMNS])
        if cell_type(place[1]) is CellType.WORD
    }
    filled = {index: row for index, row in enumerate(rows) if not all(map(is_missing, row))}
    width = max(body, default=0) + 1
    candidates = [index for index, row in filled.items() if not _is_comment(row, min(width, 2))]
    if not candidates:
        return None

    def score(index: int) -> tuple[bool | int, ...]:
        row = rows[index]
        cells = [cell.strip() for cell in row if cell.strip()]
        known = any(map(column_names.surely_time, cells)) or any(map(column_names.means_value, cells))
        if not body:  # All is text, so only its place tells the header from the data.
            return any(name in cells for name in named), len(cells), -index
        set_apart = index < candidates[-1] and is_empty(rows[index + 1])
        lone = len(row) == 1 and " " not in cells[0] and not set_apart
        return (
            any(name in cells for name in named),
            len(row) >= width - 1 and not (index > candidates[0] and _describes(row)),
            known and len(cells) >= len(body),
            not _fit(row, body)[0],
            min(len(cells), width),
            len(set(cells)) > 1 and labels.isdisjoint(enumerate(row)),  # A row of data may hold only words.
            lone,
            -index if lone or _fit(row, body)[0] else index,
        )

    return max(candidates, key=score)


def _is_comment(row: Row, width: int) -> bool:
    """Whether a row is empty, a title or a comment, in a table `width` columns wide."""
    if is_empty(row) or row[0].startswith("```"):
        return True
    return width > 1 and len(row) == 1 and cell_type(row[0]) is CellType.WORD


def _gives_types(row: Row) -> bool:
    """Whether this is the row below the header in NuPIC's files, whose dates have the month first."""
    cells = {cell.strip() for cell in row} - {""}
    return "datetime" in cells and cells <= _TYPE_NAMES and len(cells) > 1


def _describes(row: Row) -> bool:
    """Whether a row gives the columns' units or types."""
    cells = [cell.strip() for cell in row]
    known = [cell in UNITS or cell in _TYPE_NAMES or bool(_DESCRIPTION.fullmatch(cell)) for cell in cells]
    return not count_data(row) and (all(known) or (cells[0] == "" and sum(known) * 2 >= len(cells) > 2))


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row) for row in rows if not is_empty(row))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _column_names(header: Row, data: list[Row]) -> list[str]:
    filled = [row for row in data if not is_empty(row)]
    numbered = [row[0].strip() for row in filled[:3]] == ["1", "2", "3"]
    if numbered and _usual_width(filled) == len(header) + 1 and filled[0][-1].strip():
        header = ["", *header]  # R leaves the column of row names out of its header.
    commented = len(header) > 1 and _COMMENTED.match(header[0])
    return unique_names([header[0][2:] if commented else header[0], *header[1:]])


def _skipped(rows: list[Row]) -> tuple[str, ...]:
    count = sum(not is_empty(row) for row in rows)
    return (f"skipped {count} title or description row{'s' * (count > 1)}",) if count else ()
