"""Cells to instants: written dates, epoch times in any unit, and spreadsheet day numbers."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import datetime
from itertools import chain
from typing import get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.core.times import offsets_of
from neocort.tables.cells import date_formats
from neocort.tables.cells.date_formats import NOT_A_TIME, Times
from neocort.tables.cells.numbers import Column, NumberReader, Parsed, is_minority, is_missing, sample_cells
from neocort.tables.messages import OptionNeededError, quoted
from neocort.tables.options import DateOrder, TimeUnit

_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_UNIT_NAMES = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_SPREADSHEET_DAY_OF_1970 = 25_569
_END_OF_DAY = re.compile(r"(?<=[ T])24:00(?=(:00(\.0+)?)?(?![:.\d]))")
_REMEMBERED_FORMATS = 4
_MOST_SPACINGS = 100_000


class TimeReader:
    """Reads one column as microseconds, in UTC if the cells name a zone. This one takes stored dates."""

    zoned = False
    order: DateOrder | None = None
    unit: TimeUnit | None = None

    def read(self, cells: pl.Series) -> Parsed:
        times = cells.to_numpy().astype("datetime64[us]")
        zoned = getattr(cells.dtype, "time_zone", None) is not None
        return Parsed(times, cells, [], offsets=offsets_of(cells, times.view(np.int64)) if zoned else None)

    def describe(self) -> str:
        """How the cells are read, if that is not obvious."""
        return ""


class NumericTimeReader(TimeReader):
    """Units since 1970, or a spreadsheet's days since 1900."""

    def __init__(self, unit: TimeUnit, numbers: NumberReader, *, guessed: bool) -> None:
        self.zoned = unit != "days"
        self.unit: TimeUnit = unit
        self._numbers = numbers
        self._guessed = guessed

    def read(self, cells: pl.Series) -> Parsed:
        numbers = self._numbers.read(cells)
        counts = numbers.values
        with np.errstate(over="ignore", invalid="ignore"):
            exact = self._from_days(counts) if self.unit == "days" else self._from_epoch(counts, numbers.echo)
        times = date_formats.within_calendar(exact)
        wild = np.flatnonzero(np.isnat(times) & ~np.isnan(counts)).tolist()
        rewritten = self.unit == "days" and cells.dtype == pl.String
        echo = _iso(times, cells.name, zoned=False) if rewritten else numbers.echo
        offsets = np.zeros(len(times), np.int64) if self.zoned else None
        return Parsed(times, echo, sorted([*numbers.unreadable, *numbers.words, *wild]), offsets=offsets)

    def describe(self) -> str:
        return "spreadsheet day numbers" if self.unit == "days" else f"epoch {_UNIT_NAMES[self.unit]}"

    def _from_epoch(self, counts: NDArray[np.float64], cells: pl.Series) -> Times:
        microseconds = counts * (_NANOSECONDS[self.unit] / 1000)
        if self._guessed:  # A count in a coarser unit would pass for a time early in 1970.
            microseconds[(microseconds < 1e14) & (counts >= 1e9)] = np.nan
        times = _from_microseconds(microseconds)
        if self.unit == "ns":  # More digits than a float holds.
            whole = cells.cast(pl.Int64, strict=False).cast(pl.Datetime("ns")).to_numpy().astype(times.dtype)
            return np.where(np.isnat(whole) | np.isnat(times), times, whole)
        return times

    def _from_days(self, days: NDArray[np.float64]) -> Times:
        grain = np.where(np.round(days, 7) == days, 1e6, 1e3)  # Seven decimals cannot hold a millisecond.
        return _from_microseconds(np.round((days - _SPREADSHEET_DAY_OF_1970) * 86_400e6 / grain) * grain)


def epoch_unit(count: float) -> TimeUnit | None:
    """The unit in which a count since 1970 falls between 1973 and 2100."""
    units: tuple[TimeUnit, ...] = ("s", "ms", "us", "ns")
    return next((unit for unit in units if 1e17 <= count * _NANOSECONDS[unit] < 4.1e18), None)


def read_lone_time(cell: str | float) -> np.datetime64 | datetime | None:
    """The instant in one cell that has no column around it, if it can be read in only one way."""
    if not isinstance(cell, str):
        unit = epoch_unit(cell)
        return None if unit is None else np.datetime64(round(cell * _NANOSECONDS[unit] / 1000), "us")
    if re.match(r"[1-9]\d{3}-\d\d-", cell):
        with suppress(ValueError):
            moment = datetime.fromisoformat(cell)
            return moment if moment.tzinfo else np.datetime64(moment, "us")
    text = date_formats.normalize(cell)
    orders = ("dmy",) if re.match(r"\d+\.", text) else get_args(DateOrder)
    formats = {date_formats.format_of(text, order) for order in orders}
    readings = (date_formats.parse(pl.Series([text]), each)[0] for each in formats if each)
    times = {time for time in readings if not np.isnat(time)}
    return times.pop() if len(times) == 1 else None


def _from_microseconds(counts: NDArray[np.float64]) -> Times:
    return np.where(np.abs(counts) < 1e18, np.round(counts), np.nan).astype("datetime64[us]")


class TextTimeReader(TimeReader):
    """Dates as text. The order of day and month, once found, holds for every row.

    Without `column` the input is live, so the order cannot wait for later rows.
    """

    def __init__(
        self,
        order: DateOrder | None,
        customary: DateOrder | None = None,
        column: Column | None = None,
        earlier: DateOrder | None = None,
    ) -> None:
        self.order = order
        self._earlier = earlier
        self._customary = customary
        self._column = column
        self._formats: list[str] = []
        self._local: bool | None = None

    def read(self, cells: pl.Series) -> Parsed:
        texts = cells if cells.dtype == pl.String else cells.cast(pl.String)
        times = _parse_formats(texts, self._formats)
        unreadable = self._read_rest(texts, times) if np.isnat(times).sum() > texts.null_count() else []
        rewritten = self._local and cells.dtype == pl.String
        echo = _iso(times, cells.name, zoned=self.zoned) if rewritten else cells
        return Parsed(
            times, echo, unreadable, offsets=date_formats.written_offsets(texts) if self.zoned else None
        )

    def describe(self) -> str:
        remarks = [_ORDER_NAMES.get(self.order or ""), self._local and "written out as ISO 8601"]
        return ", ".join(remark for remark in remarks if remark)

    def _read_rest(self, texts: pl.Series, times: Times) -> list[int]:
        """Fill in what the known formats did not fit, and return the rows that nothing fits."""
        rows = np.flatnonzero(np.isnat(times))
        rest, tried = texts[rows], self._formats
        examples = _examples(rest)
        order = self.order or self._settle_order(rest, examples)
        self._learn(examples, order)
        times[rows] = _parse_any(rest, order, [each for each in self._formats if each not in tried])
        rows = rows[np.isnat(times[rows])]
        return [
            row for row, cell in zip(rows.tolist(), texts[rows], strict=True) if not is_missing(cell or "")
        ]

    def _learn(self, examples: list[str], order: DateOrder) -> None:
        for format_ in _formats_of(examples, order):
            if self._local is None:
                self._local = not format_.startswith("%Y-%m")
                self.zoned = "z" in format_.lower()
            settled = self.order is not None or not _depends_on_order(examples)
            if settled and format_ not in self._formats:
                self._formats = [*self._formats[: _REMEMBERED_FORMATS - 1], format_]

    def _settle_order(self, cells: pl.Series, examples: list[str]) -> DateOrder:
        """The order to read `cells` in. It is kept unless every order reads them alike."""
        unsure = [text for text in examples if _depends_on_order([text])]
        if not unsure:
            unsure = [
                text
                for text in map(date_formats.normalize, _day_first_shaped(cells))
                if _depends_on_order([text])
            ]
        if not unsure:
            return "dmy"
        readings, reversals = self._possible_readings(cells, unsure[0])
        unread = all(np.isnat(times).all() for times in readings.values())
        alike = len({times.tobytes() for times in readings.values()}) == 1
        if unread or (self._column and len(readings) > 1 and alike):
            return next(iter(readings))
        self.order = self._choose_order(readings, reversals, unsure[0], cells.name)
        return self.order

    def _possible_readings(
        self, cells: pl.Series, example: str
    ) -> tuple[dict[DateOrder, Times], Counter[DateOrder]]:
        """The column's distinct times, and their reversals, under each order that reads the most.

        The earlier export's order stays among them, unless more than a few cells speak against it.
        """
        reversals: Counter[DateOrder] = Counter()
        orders: list[DateOrder] = [*get_args(DateOrder)[: 3 if _has_short_year(example) else 2]]
        readings = {order: np.array([], dtype="datetime64[us]") for order in orders}
        for texts in chain([cells], self._column() if self._column else ()):
            distinct = texts.drop_nulls().unique(maintain_order=True)
            examples = _examples(distinct)
            parsed = {order: _parse_any(distinct, order, _formats_of(examples, order)) for order in readings}
            reversals.update({order: date_formats.count_reversals(times) for order, times in parsed.items()})
            unread = {order: int(np.isnat(times).sum()) for order, times in parsed.items()}
            fewest = min(unread.values())
            readings = {
                order: _downsampled(np.union1d(readings[order], times))
                for order, times in parsed.items()
                if unread[order] == fewest
                or (order == self._earlier and is_minority(unread[order] - fewest, len(distinct)))
            }
            if len(readings) == 1:
                break
        return readings, reversals

    def _choose_order(
        self, readings: dict[DateOrder, Times], reversals: Counter[DateOrder], example: str, name: str
    ) -> DateOrder:
        if self._earlier in readings:
            return self._earlier
        orders = [order for order in readings if not reversals[order]] or list(readings)
        if "dmy" in orders and re.match(r"\d+\.", example):  # Hardly anyone writes yy.mm.dd.
            orders = [order for order in orders if order != "ymd"]
        orders = date_formats.by_spacing({order: readings[order] for order in orders})
        if len(orders) > 1 and not re.match(r"\d\d-", example):
            orders = [order for order in orders if order != "ymd"]
        customary = self._customary or ("dmy" if re.match(r"\d+\.", example) else None)
        if len(orders) == 1:
            return orders[0]
        if customary in orders:
            return customary
        choices = " or ".join(f"--date-order {order} ({_ORDER_NAMES[order]})" for order in orders)
        raise OptionNeededError(
            f"column {quoted([name])}: {quoted([example])} is an ambiguous date",
            f"pass {choices}",
            "give the dates in ISO 8601, as in 2024-03-31, or in a type for dates",
        )


def _examples(cells: pl.Series) -> list[str]:
    return [date_formats.normalize(cell) for cell in sample_cells(cells, 20)]


def _day_first_shaped(cells: pl.Series) -> list[str]:
    return cells.filter(cells.str.contains(r"^\D*\d\d?\D+\d\d?\D+\d\d")).head(20).to_list()


def _has_short_year(text: str) -> bool:
    return "%y" in (date_formats.format_of(text, "ymd") or "")


def _depends_on_order(texts: list[str]) -> bool:
    return any(date_formats.format_of(text, "dmy") != date_formats.format_of(text, "mdy") for text in texts)


def _formats_of(texts: list[str], order: DateOrder) -> list[str]:
    return list(dict.fromkeys(filter(None, (date_formats.format_of(text, order) for text in texts))))


def _downsampled(times: Times) -> Times:
    """At most about as many times as it takes to judge their spacing."""
    if len(times) <= _MOST_SPACINGS:
        return times
    return np.unique(times.astype("datetime64[h]")).astype(times.dtype)


def _parse_formats(texts: pl.Series, formats: list[str]) -> Times:
    """Each cell by the first of the formats that fits it as it stands."""
    times = date_formats.parse(texts, formats[0]) if formats else np.full(len(texts), NOT_A_TIME)
    if len(formats) > 1 and len(rows := np.flatnonzero(np.isnat(times))):
        times[rows] = _parse_formats(texts[rows], formats[1:])
    return times


def _parse_any(texts: pl.Series, order: DateOrder, likely: list[str]) -> Times:
    """Parse with the likely formats, then give each remaining cell the format of its own shape."""
    times = _parse_formats(texts, likely)
    rows = np.flatnonzero(np.isnat(times))
    shaped: dict[str | None, dict[int, str]] = defaultdict(dict)
    for row, cell in zip(rows.tolist(), texts[rows].to_list(), strict=True):
        text = date_formats.normalize(cell or "")
        shaped[date_formats.format_of(text, order)][row] = text
    for own, group in shaped.items():
        if own is not None:
            ends, counts = zip(*(_END_OF_DAY.subn("00:00", text) for text in group.values()), strict=True)
            times[list(group)] = date_formats.parse(pl.Series(ends), own) + np.array(
                counts, dtype="timedelta64[D]"
            )
    return times


def _iso(times: Times, name: str, *, zoned: bool) -> pl.Series:
    return pl.Series(name, times).dt.to_string("%Y-%m-%d %H:%M:%S%.f" + "Z" * zoned)
