"""A sample of a table, what each of its columns holds, and the readers for their cells."""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cache, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.tables import source
from neocort.tables.cells import date_formats
from neocort.tables.cells.numbers import NumberReader, is_numeric, sample_cells, voted_mark
from neocort.tables.layout import Layout
from neocort.tables.messages import NoRows
from neocort.tables.options import DecimalMark, ReadOptions
from neocort.tables.source import Chunk, Hints, batch_rows, escape_name

_JUDGED_DATES = 40
_ADDRESS = re.compile(r"((25[0-5]|2[0-4]\d|1?\d?\d)(\.|$)){4}")


class ColumnType(Enum):
    NOTHING = auto()
    NUMBERS = auto()
    DATES = auto()
    CLOCKS = auto()
    TEXT = auto()
    OBJECTS = auto()
    """Lists, structures and raw bytes."""


def take_sample(chunks: Iterator[Chunk]) -> pl.DataFrame:
    """The first rows, and for each column that does not vary in them, the rows where it first does."""
    first = next(chunks, None)
    if first is None:
        raise NoRows
    parts = [first.cells]
    constant = [cells.head(1) for cells in first.cells if not cells.dtype.is_nested() and _is_constant(cells)]
    window = batch_rows(first.cells.width) // 32 + 1
    room = 2 * source.BATCH_CELLS
    while constant and room > 0 and (chunk := next(chunks, None)):
        changes = {
            cell.name: escape_name(chunk.cells[cell.name]).ne_missing(cell).arg_true().first()
            for cell in constant
        }
        wanted = np.zeros(chunk.cells.height, dtype=np.bool_)
        for row in changes.values():
            if isinstance(row, int):
                wanted[row : row + window] = True
        parts.append(chunk.cells.filter(wanted))
        constant = [cell for cell in constant if changes[cell.name] is None]
        room -= parts[-1].height * parts[-1].width
    return pl.concat(parts, rechunk=True)


def _is_constant(cells: pl.Series) -> bool:
    return escape_name(cells).eq_missing(cells.head(1)).all()


def infer_type(cells: pl.Series) -> ColumnType:
    if cells.dtype.is_nested() or cells.dtype == pl.Binary:
        return ColumnType.OBJECTS
    if is_numeric(cells) and not _holds_addresses(cells):
        return ColumnType.NUMBERS
    if cells.dtype != pl.String:
        stored = {pl.Date: ColumnType.DATES, pl.Datetime: ColumnType.DATES, pl.Time: ColumnType.CLOCKS}
        return next((content for dtype, content in stored.items() if cells.dtype == dtype), ColumnType.TEXT)
    examples = sample_cells(cells, _JUDGED_DATES)
    if not examples:
        return ColumnType.NOTHING
    if sum(map(date_formats.is_date, examples)) * 2 >= len(examples):
        return ColumnType.DATES
    clocks = sum(date_formats.CLOCK_ONLY.fullmatch(cell.strip()) is not None for cell in examples)
    return ColumnType.CLOCKS if clocks * 2 >= len(examples) else ColumnType.TEXT


def _holds_addresses(cells: pl.Series) -> bool:
    """Whether cells such as 192.168.100.101 are IP addresses, not numbers with points between thousands."""
    if cells.dtype != pl.String or not _ADDRESS.fullmatch(str(cells.drop_nulls().first())):
        return False
    return all(map(_ADDRESS.fullmatch, sample_cells(cells)))


class Columns:
    """The columns of a sample. `chunks` reads the whole table again, and is None for live input.

    `earlier` is the layout of the previous export of the same feed, and settles what this one cannot show.
    """

    def __init__(
        self,
        sample: pl.DataFrame,
        chunks: Callable[[], Iterator[Chunk]] | None,
        hints: Hints,
        options: ReadOptions,
        earlier: Layout | None = None,
    ) -> None:
        self.earlier = earlier
        self._earlier_mark = earlier.decimal if earlier else None
        self.sample = sample
        self.first = sample.columns[0]
        self.hints = hints
        self.options = options
        self.types = {cells.name: infer_type(escape_name(cells)) for cells in sample}
        self.live = chunks is None
        self.provisional = self.live and sample.height < 3
        """Whether the sample is so short that one bad cell can hide what a column holds."""
        self._chunks = chunks or (lambda: iter(()))
        self._readers: dict[str, NumberReader] = {}
        self._common_mark = cache(self._find_common_mark)

    def holding(self, *types: ColumnType) -> list[str]:
        return [name for name, content in self.types.items() if content in types]

    def cells(self, name: str) -> pl.Series:
        return escape_name(self.sample[name])

    def whole(self, name: str) -> Iterator[pl.Series]:
        return (escape_name(chunk.cells[name]) for chunk in self._chunks())

    def number_reader(self, name: str) -> NumberReader:
        if name not in self._readers:
            column = partial(self.whole, name)
            self._readers[name] = NumberReader(
                self.options.decimal, self.hints.separator, column, self._common_mark, self._earlier_mark
            )
        return self._readers[name]

    def numbers(self, name: str) -> NDArray[np.float64]:
        """The sample of a column as numbers, NaN where it has none."""
        return self.number_reader(name).read(self.cells(name)).values

    def _find_common_mark(self) -> DecimalMark | None:
        texts = [self.cells(name) for name in self.holding(ColumnType.NUMBERS)]
        marks = {voted_mark(cells, self._earlier_mark) for cells in texts if cells.dtype == pl.String} - {
            None
        }
        return marks.pop() if len(marks) == 1 else None
