"""Finding the column that orders the rows, and whether it holds calendar time."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.tables import column_names
from neocort.tables.cells.numbers import Parsed, is_minority
from neocort.tables.cells.times import NumericTimeReader, TextTimeReader, TimeReader, epoch_unit
from neocort.tables.columns import Columns, ColumnType
from neocort.tables.messages import OptionNeededError, quoted
from neocort.tables.options import TimeUnit
from neocort.tables.source import escape_name

_SPREADSHEET_DAYS = (25_569, 73_051)  # 1970 to 2100
_RECENT_SECONDS = (0.95e9, 2.2e9)  # 2000 to 2039
_FENCE = 3
"""Tukey's fence for values that are far out, in interquartile ranges."""
_EPOCH = np.datetime64(0, "us")


@dataclass(frozen=True)
class TimeColumn:
    column: str
    reader: TimeReader | None
    """None if the column holds no calendar time."""
    clock: str | None = None
    clock_reader: TimeReader = field(default_factory=partial(TextTimeReader, "ymd"))

    def unit(self, columns: Columns) -> TimeUnit | None:
        if self.reader is not None:
            return self.reader.unit
        return "count" if columns.types[self.column] is ColumnType.NUMBERS else None

    def read_clock(self, cells: pl.DataFrame) -> Parsed | None:
        """The time of day, as instants on the first day of 1970."""
        if self.clock is None:
            return None
        return self.clock_reader.read("1970-01-01 " + escape_name(cells[self.clock]).cast(pl.String))

    def positions(self, columns: Columns) -> NDArray[np.float64]:
        """A number for each row of the sample that grows with time, or NaN."""
        if self.reader is None:
            numeric = columns.types[self.column] is ColumnType.NUMBERS
            return columns.numbers(self.column) if numeric else np.full(columns.sample.height, np.nan)
        times = self.reader.read(columns.cells(self.column)).values
        return (at_clock(times, self.read_clock(columns.sample)) - _EPOCH) / np.timedelta64(1, "us")


def at_clock(days: NDArray[np.datetime64], clock: Parsed | None) -> NDArray[np.datetime64]:
    return days if clock is None else days + (clock.values - _EPOCH)


def find_time_column(columns: Columns, given: str | None, taken: Collection[str]) -> TimeColumn | None:
    """The `given` column, or the likeliest of those not `taken` for another role."""
    free = [name for name in columns.types if name not in taken]
    column = given if given is not None else _likeliest(columns, free)
    if column is None:
        return None
    return _with_clock(TimeColumn(column, _reader(columns, column)), columns, free)


def counts_rows(columns: Columns, name: str) -> bool:
    """Whether a numeric column only numbers the rows, or gives their time once more."""
    first = name == columns.first
    numbered = column_names.means_row_number(name) or (
        first and column_names.is_generated(name) and columns.hints.has_header
    )
    placed = first or column_names.mentions_row_number(name)
    if not (placed or numbered or column_names.mentions_time(name) or column_names.means_time(name)):
        return False
    values = _present(columns.numbers(name))
    steps = _steps(values)
    if len(values) < 3:
        return len(values) > 0 and (column_names.means_row_number(name) or (numbered and values[0] in (0, 1)))
    if column_names.mentions_time(name) and epoch_unit(np.median(values)) and _is_ordered(_inliers(values)):
        return True
    if numbered or column_names.means_time(name):
        return _is_ordered(values) or (numbered and bool(np.mean(np.abs(steps) == 1) > 0.9))
    counted = bool(np.all(steps == 1) or np.all(steps == -1)) and values.min() in (0, 1)
    return placed and counted and not column_names.means_value(name)


def _likeliest(columns: Columns, free: list[str]) -> str | None:
    dated = [name for name in free if columns.types[name] is ColumnType.DATES]
    numeric = [name for name in free if columns.types[name] is ColumnType.NUMBERS]
    spare = len(numeric) + len(columns.holding(ColumnType.NOTHING)) > 1 or bool(columns.options.values)
    rivals = [name for name in numeric if not dated or column_names.surely_time(name)]
    counted = [name for name in rivals if _counts_time(columns, name, spare)]
    calendar = dated + [name for name in counted if _reader(columns, name) is not None]
    if calendar:
        return _highest_resolution(columns, calendar) if len(calendar) > 1 else calendar[0]
    clocks = [name for name in free if columns.types[name] is ColumnType.CLOCKS]
    wordy = [
        name for name in free if columns.types[name] is ColumnType.TEXT and column_names.surely_time(name)
    ]
    return next(iter(counted + clocks + wordy), None)


def _highest_resolution(columns: Columns, candidates: list[str]) -> str:
    """Of several calendar columns, one that tells rows apart: written dates first, then by name."""
    distinct = {name: columns.cells(name).n_unique() for name in candidates}
    fine = [name for name in candidates if 2 * distinct[name] > max(distinct.values())]
    return max(
        fine, key=lambda name: (columns.types[name] is ColumnType.DATES, column_names.surely_time(name))
    )


def _counts_time(columns: Columns, name: str, spare: bool) -> bool:
    """Whether a numeric column is the time. Unless there is a column to `spare`, it must be plain."""
    first = name == columns.first
    if not (
        first
        or column_names.means_time(name)
        or column_names.mentions_time(name)
        or not columns.hints.has_header
    ):
        return False
    values = _present(columns.numbers(name))
    if not len(values) or column_names.means_value(name):
        return False
    usual = float(np.quantile(values, 0.5, method="lower"))
    epoch = epoch_unit(usual) is not None
    if column_names.surely_time(name) and epoch:
        return True
    values = _inliers(values) if epoch else values
    if column_names.means_time(name):
        return spare and _is_ordered(values)
    if not spare or not _is_ordered(values):
        return False
    unnamed = column_names.is_generated(name)
    if epoch and (column_names.mentions_time(name) or (first and is_recent(usual))):
        return True
    return (first or epoch) and _is_regular(values) and (epoch or unnamed or values.min() == 0)


def _reader(columns: Columns, name: str) -> TimeReader | None:
    options, cells, content = columns.options, columns.cells(name), columns.types[name]
    if content is ColumnType.OBJECTS:
        raise OptionNeededError(
            f"column {quoted([name])} holds {cells.dtype}, not times",
            "name another with --time",
            "name another",
        )
    earlier = columns.earlier if columns.earlier and columns.earlier.time == name else None
    if options.time_unit == "count" or cells.dtype == pl.Duration:
        return None
    if earlier and not earlier.calendar and content is not ColumnType.DATES and options.time_unit is None:
        return None
    whole = None if columns.live else partial(columns.whole, name)
    written = TextTimeReader(
        options.date_order, columns.hints.date_order, whole, earlier.date_order if earlier else None
    )
    unit = earlier.time_unit if earlier and earlier.calendar else None
    if content is ColumnType.NUMBERS or (unit and content is not ColumnType.DATES):
        return _number_reader(columns, name, written, unit)
    if content in (ColumnType.DATES, ColumnType.NOTHING) or (earlier and cells.dtype == pl.String):
        return written if cells.dtype == pl.String else TimeReader()
    garbled = columns.provisional and content is ColumnType.TEXT and not cells.str.contains(r"\d").any()
    return written if garbled else None


def _number_reader(
    columns: Columns, name: str, written: TimeReader, earlier: TimeUnit | None
) -> TimeReader | None:
    numbers = columns.number_reader(name)
    if columns.options.time_unit is not None:
        return NumericTimeReader(columns.options.time_unit, numbers, guessed=False)
    values = _present(columns.numbers(name))
    usual = float(np.quantile(values, 0.5, method="lower")) if len(values) else 0.0
    if earlier is not None:
        upper = float(np.quantile(values, 0.5, method="higher")) if len(values) else 0.0
        fits = earlier in (epoch_unit(usual), epoch_unit(upper))
        if fits or not is_recent(usual):
            return NumericTimeReader(earlier, numbers, guessed=fits)
    if not len(values):
        return None
    if _is_compact_date(usual):
        unread = np.isnat(written.read(columns.cells(name).drop_nulls()[:200]).values)
        if not unread.all() and is_minority(int(unread.sum()), len(unread)):
            return written
    values = _inliers(values)
    if values.min() < usual / 2 and _is_regular(values):  # Counted from a start, however far it has come.
        return None
    if unit := epoch_unit(usual):
        return NumericTimeReader(unit, numbers, guessed=True)
    days = _SPREADSHEET_DAYS[0] <= usual < _SPREADSHEET_DAYS[1] and np.ptp(values) < 20_000
    return (
        NumericTimeReader("days", numbers, guessed=True)
        if days and not column_names.mentions_time_unit(name)
        else None
    )


def is_recent(count: float) -> bool:
    """Whether a count since 1970, in seconds or a finer unit, falls in our own decades."""
    return any(_RECENT_SECONDS[0] < count / 1000**power < _RECENT_SECONDS[1] for power in range(4))


def _is_compact_date(number: float) -> bool:
    """Whether a number could be 20240301, perhaps with a time of day."""
    return any(1900 <= number / 10**digits < 2100 for digits in (4, 8, 10))


def _with_clock(time_column: TimeColumn, columns: Columns, free: list[str]) -> TimeColumn:
    """Add the time of day, if it has a column beside a column of whole days."""
    earlier = columns.earlier and columns.earlier.clock
    clocks = (
        [earlier] if earlier in free else [name for name in free if columns.types[name] is ColumnType.CLOCKS]
    )
    if time_column.reader is None or not clocks:
        return time_column
    days = time_column.reader.read(columns.cells(time_column.column)).values
    days = days[~np.isnat(days)]
    if np.any(days != days.astype("datetime64[D]")):
        return time_column
    repeated = len(np.unique(days)) < len(days)
    named = [
        name
        for name in clocks
        if name == earlier or column_names.means_time(name) or column_names.is_generated(name)
    ]
    clock = next(iter(named + clocks * repeated), None)
    return replace(time_column, clock=clock)


def _present(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The values that are there, kept small enough to be subtracted."""
    present: NDArray[np.float64] = values[~np.isnan(values)].clip(-1e300, 1e300)
    return present


def _inliers(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The values without those that are far out and of another size, as a 0 or a lost digit makes them."""
    lower, usual, upper = np.quantile(values, [0.25, 0.5, 0.75], method="nearest")
    return np.compress(np.abs(values - usual) <= max((_FENCE + 1) * (upper - lower), abs(usual) / 2), values)


def _steps(values: NDArray[np.float64]) -> NDArray[np.float64]:
    steps = np.diff(values)
    return np.compress(steps != 0, steps)


def _is_ordered(values: NDArray[np.float64]) -> bool:
    """Whether values nearly always move one way, as times do even in series that follow each other."""
    steps = _steps(values)
    if not len(steps):
        return True
    rising = np.count_nonzero(steps > 0)
    return bool(min(rising, len(steps) - rising) <= 0.1 * len(steps)) or _is_regular(values)


def _is_regular(values: NDArray[np.float64]) -> bool:
    steps = _steps(values)
    if len(steps) < 3:
        return False
    usual = np.quantile(steps, 0.5, method="lower")
    return bool(np.mean(np.abs(steps - usual) <= 0.01 * abs(usual)) >= 0.75)
