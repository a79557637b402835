"""What follows the data of a table: totals, and closing text."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from neocort.files.formats.heading import CellType, cell_type, count_data
from neocort.tables.column_names import means_time, mentions_time
from neocort.tables.source import Chunk

_MOST_ROWS = 50
_JUDGED_ROWS = 20
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|average|avg|mean|mittelwert|median|min|max|minimum|maximum|count"
    r"|std|stdev|rows|\(\d+ rows?\)):?",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d]{3}")
_RULE = re.compile(r"[-=*_#+ ]{3,}")
_SENTENCE_WORDS = 3

LeaveOut = Callable[[int, str], None]
"""Takes a row's line, and what it is."""


def without_footer(chunks: Iterator[Chunk], leave_out: LeaveOut) -> Iterator[Chunk]:
    """A file's chunks, without the rows below its data."""
    waiting: deque[Chunk] = deque()
    for chunk in chunks:
        waiting.append(chunk)
        while sum(len(each.lines) for each in waiting) - len(waiting[0].lines) >= _MOST_ROWS + _JUDGED_ROWS:
            yield waiting.popleft()
    if not waiting:
        return
    tail = _MOST_ROWS + _JUDGED_ROWS
    cells = pl.concat([each.cells.tail(tail) for each in waiting]).tail(tail)
    lines = np.concatenate([each.lines[-tail:] for each in waiting])[-tail:]
    if cells.height < _MOST_ROWS and _is_only_footer(cells):
        return
    footer = _footer(_texts(cells), lines.tolist())
    for line, what in footer.items():
        leave_out(line, what)
    end = min(footer, default=np.inf)
    kept = [each.filter(each.lines < end) for each in waiting if each.lines[0] < end]
    yield from kept[:-1]
    yield Chunk(kept[-1].cells, kept[-1].lines, 1.0)


def without_totals(chunks: Iterator[Chunk], leave_out: LeaveOut) -> Iterator[Chunk]:
    """A stream's chunks, without a row of totals at the end of what has arrived."""
    above: list[list[str]] = []
    for chunk in chunks:
        if not above and len(chunk.lines) < _MOST_ROWS and _is_only_footer(chunk.cells):
            continue
        above = above or _texts(chunk.cells.head(max(min(len(chunk.lines) - 1, _JUDGED_ROWS), 1)))
        last = chunk.cells.row(-1)
        summary = any(isinstance(cell, str) and _SUMMARY.fullmatch(cell.strip()) for cell in last)
        if summary and _is_summary_row(_texts(chunk.cells[-1:])[0], above, _usual_kinds(above)):
            leave_out(int(chunk.lines[-1]), "sums up the others")
            chunk = chunk.filter(chunk.lines < chunk.lines[-1])
        if len(chunk.lines):
            yield chunk


def _texts(cells: pl.DataFrame) -> list[list[str]]:
    """The rows as text. Only a cell that is stored as text can say anything, so any other stands as 0."""
    return [
        [cell.strip() if isinstance(cell, str) else "" if cell is None else "0" for cell in row]
        for row in cells.rows()
    ]


def _is_only_footer(cells: pl.DataFrame) -> bool:
    """Whether rows begin with a total or a sentence, and have nothing in the column named for the time."""
    timed = [*filter(means_time, cells.columns), *filter(mentions_time, cells.columns)]
    rows = _texts(cells)
    first = next(filter(None, rows[0]), "")
    sentence = len(first.split()) >= _SENTENCE_WORDS and not count_data(rows[0])
    closing = timed and (sentence or _SUMMARY.fullmatch(first))
    return bool(closing) and not any(count_data([row[cells.columns.index(timed[0])]]) for row in rows)


def _footer(rows: list[list[str]], lines: list[int]) -> dict[int, str]:
    if all(cell_type(cell) in (CellType.NUMBER, CellType.TIME) for cell in rows[-1]):
        return {}
    above = rows[: max(min(len(rows) // 2, _JUDGED_ROWS), 1)]
    kinds = _usual_kinds(above)
    apart = [later - line > 1 for line, later in pairwise(lines)]
    footer: dict[int, str] = {}
    doubtful: list[int] = []
    for place in reversed(range(max(len(rows) - _MOST_ROWS, 1), len(rows))):
        row = rows[place]
        if _is_summary_row(row, rows[:place], kinds):
            footer[lines[place]] = "sums up the others"
        elif _is_closing_text(row, kinds):
            footer[lines[place]] = "is closing text"
        elif _is_detail(row, kinds) and not all(apart):
            doubtful.append(lines[place])
        elif any(row) or not footer:
            break
        else:
            footer[lines[place]] = "is empty"
        if doubtful and (
            apart[place - 1] or lines[place] in footer
        ):  # Details count below a gap or a remark.
            footer |= dict.fromkeys(doubtful, "is closing text")
            doubtful = []
    return {line: what for line, what in sorted(footer.items()) if line > max(doubtful, default=0)}


def _usual_kinds(rows: list[list[str]]) -> list[CellType]:
    columns: Iterator[list[CellType]] = (
        [kind for kind in map(cell_type, column) if kind is not CellType.BLANK]
        for column in zip(*rows, strict=True)
    )
    return [max(CellType, key=kinds.count) for kinds in columns]


def _is_summary_row(row: list[str], above: list[list[str]], kinds: list[CellType]) -> bool:
    """Whether a row says "Total" in place of a time or a number, or has no time where others do."""
    for column, cell in enumerate(row):
        if _SUMMARY.fullmatch(cell) and all(cell != other[column] for other in above):
            timeless = any(
                not own and (kind is CellType.TIME or re.match(r"\d{10}", usual))
                for own, kind, usual in zip(row, kinds, above[0], strict=True)
            )
            first = not any(row[:column])
            return timeless or kinds[column] is CellType.TIME or (kinds[column] is CellType.NUMBER and first)
    return False


def _is_closing_text(row: list[str], kinds: list[CellType]) -> bool:
    """Whether a row holds words, and neither a time nor a number where the others do."""
    cells = [(cell, kind) for cell, kind in zip(row, kinds, strict=True) if cell]
    data = (CellType.NUMBER, CellType.TIME)
    if (
        not cells
        or not any(kind in data for kind in kinds)
        or any(kind in data and cell_type(cell) is kind for cell, kind in cells)
    ):
        return False
    text, kind = cells[0]
    sentence = len(text.split()) >= _SENTENCE_WORDS or text.endswith(":") or text.startswith(("#", "©"))
    alone = len(cells) == 1 and len(row) > 1 and row[0] == text and kind in data
    if _RULE.fullmatch(text):
        return len(row) > 1 and (alone or CellType.TIME in kinds)
    return (
        bool(_WORD.search(text))
        and cell_type(text) is CellType.WORD
        and (sentence or alone or kind is CellType.TIME)
    )


def _is_detail(row: list[str], kinds: list[CellType]) -> bool:
    """Whether a row is such as `Exported rows,399`, with a label where the others have their time."""
    return kinds[0] is CellType.TIME and cell_type(row[0]) is CellType.WORD and bool(_WORD.match(row[0]))
