"""Rows that are ready for a model, and how chunks of cells become them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.core.times import NO_TIME, find_zone, zone_offsets
from neocort.tables.column_names import means_identifier
from neocort.tables.columns import Columns, ColumnType
from neocort.tables.key_columns import as_labels
from neocort.tables.layout import Layout
from neocort.tables.messages import OptionNeededError, Warn, counted, quoted
from neocort.tables.roles import infer_layout
from neocort.tables.source import Chunk, escape_name
from neocort.tables.time_column import at_clock

Results = Mapping[str, NDArray[Any] | Sequence[Any] | pl.Series]
"""The columns to add to a batch, by name, each with one entry for each row."""

_MOST_WORDS = 5
"""How many of a column's distinct words a message quotes."""


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of a table, oldest first."""

    layout: Layout
    frame: pl.DataFrame
    """The columns to repeat in the output: text from a text file, stored types from a typed one."""
    times: NDArray[np.datetime64] | None
    """In microseconds, NaT where missing. None without calendar time."""
    values: NDArray[np.float64]
    """Rows by fields, NaN where missing."""
    lines: NDArray[np.int64]
    """Where each row is in the input, from 1."""
    progress: float = 0.0
    """The share of the table that is done after this batch. Always 0 for live input."""
    zoned: bool = False
    """Whether `times` are UTC, as opposed to the time on an unknown clock."""
    offsets: NDArray[np.int64] | None = None
    """If the times name a zone, how far each wall clock is ahead of UTC, in microseconds, or NO_TIME."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def keys(self) -> pl.DataFrame:
        """The key columns as text, with "" for an empty cell."""
        endings = dict(self.layout.endings)
        texts = {
            name: as_labels(escape_name(self.frame[name]), endings.get(name)) for name in self.layout.keys
        }
        return pl.DataFrame(
            {name: cells.fill_null("") if cells.has_nulls() else cells for name, cells in texts.items()}
        )

    @property
    def symbols(self) -> pl.DataFrame:
        """The text columns that were named as values, with null for an empty cell."""
        return pl.DataFrame([self.frame[name].cast(pl.String) for name in self.layout.symbols])

    def take(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> "Batch":
        """Some of the rows, chosen by a slice, by indices or by a mask."""
        chosen = np.arange(len(self))[rows]
        times = None if self.times is None else self.times[chosen]
        offsets = None if self.offsets is None else self.offsets[chosen]
        frame, values, lines = self.frame[chosen], self.values[chosen], self.lines[chosen]
        return replace(self, frame=frame, times=times, values=values, lines=lines, offsets=offsets)

    def beside(self, results: Results, *, typed: bool = False) -> pl.DataFrame:
        """The output rows. An input column that has a result's name gets `input_` before its own.

        With `typed`, values and times that were text become numbers and instants.
        """
        echoed = self._typed_columns() if typed else self.frame.get_columns()
        taken = {*results, *self.frame.columns}
        for position, cells in enumerate(echoed):
            if (name := cells.name) in results:
                while name in taken:
                    name = f"input_{name}"
                taken.add(name)
                echoed[position] = cells.alias(name)
        added = [pl.Series(name, column, nan_to_null=True) for name, column in results.items()]
        return pl.DataFrame(echoed + added)

    def _typed_columns(self) -> list[pl.Series]:
        columns = {cells.name: cells for cells in self.frame.get_columns()}
        for name in self.layout.values:
            if columns[name].dtype == pl.String:
                columns[name] = columns[name].cast(pl.Float64)
        time = self.layout.time
        if time is not None and self.times is not None and columns[time].dtype == pl.String:
            columns[time] = pl.Series(time, self.times).cast(pl.Datetime("us", "UTC" if self.zoned else None))
        return list(columns.values())


def joined_offsets(batches: Sequence[Batch]) -> NDArray[np.int64] | None:
    """The offsets of all the rows of some batches, if any has them."""
    if all(batch.offsets is None for batch in batches):
        return None
    return np.concatenate(
        [np.full(len(each), NO_TIME) if each.offsets is None else each.offsets for each in batches]
    )


class Converter:
    """Turns chunks into batches. With `warn`, an unreadable cell is reported and missing, not an error."""

    def __init__(self, columns: Columns, warn: Warn | None = None) -> None:
        self.layout, self._time_column = infer_layout(columns)
        self._readers = {name: columns.number_reader(name) for name in self.layout.values}
        self._echoed = self.layout.echoed
        self._absent = [name for name in self.layout.keys if name not in columns.types]
        self._row_word, self._zones = columns.hints.row_word, dict(columns.hints.zones)
        self._ignorable = (
            self.layout.values if len(self.layout.values) > 1 and not columns.options.values else ()
        )
        self._words: dict[str, dict[str, int]] = {}
        """For each column, the first few words that stood in place of numbers, each with its first line."""
        self._word_counts: Counter[str] = Counter()
        self._warn = warn
        earlier = columns.earlier
        self._mark_option = "--decimal" if earlier and earlier.decimal else None
        self._order_option = "--date-order" if earlier and earlier.date_order else None
        self.warnings = [
            f"column {quoted([name])} now holds numbers, but stays left out since it held text before; "
            f"start a new --state to model it, or pass --ignore {quoted([name])}"
            for name in self.layout.texts
            if columns.types[name] is ColumnType.NUMBERS
            and not (columns.options.values or means_identifier(name))
        ]
        """What the user must be told about the columns' roles."""

    def fits(self, chunk: Chunk) -> bool:
        """Whether a chunk from another reading of the table has the columns of this one."""
        return {*self._echoed} <= {*chunk.cells.columns, *self._absent}

    def convert(self, chunk: Chunk) -> Batch:
        cells = chunk.cells
        if absent := [name for name in self._absent if name not in cells.columns]:
            cells = cells.hstack([pl.Series(name, dtype=pl.String).clear(cells.height) for name in absent])
        echo = {name: escape_name(cells.get_column(name)) for name in self._echoed}
        times, offsets = self._read_times(chunk, echo)
        values = np.empty((chunk.cells.height, len(self._readers)))
        for field, (name, reader) in enumerate(self._readers.items()):
            numbers = reader.read(echo[name])
            for row in numbers.unreadable:
                self._report(chunk, row, name, reader.explain(echo[name][row]), self._mark_option)
            if numbers.words:
                self._note_words(chunk, numbers.words, name)
            values[:, field], echo[name] = numbers.values, numbers.echo
        zoned = bool(self._time_column and self._time_column.reader and self._time_column.reader.zoned)
        frame = pl.DataFrame(
            [cells if cells.name == name else cells.alias(name) for name, cells in echo.items()]
        )
        return Batch(self.layout, frame, times, values, chunk.lines, chunk.progress, zoned, offsets)

    def _read_times(
        self, chunk: Chunk, echo: dict[str, pl.Series]
    ) -> tuple[NDArray[np.datetime64] | None, NDArray[np.int64] | None]:
        """The rows' times, and their offsets from UTC."""
        time_column = self._time_column
        if time_column is None or time_column.reader is None:
            return None, None
        instants = time_column.reader.read(echo[time_column.column])
        clock = time_column.read_clock(chunk.cells)
        for name, read in ((time_column.column, instants), (time_column.clock, clock)):
            if name is not None and read is not None:
                for row in read.unreadable:
                    cell = quoted([str(echo[name][row])])
                    self._report(
                        chunk, row, name, f"{cell} is not a time like the others", self._order_option
                    )
        echo[time_column.column] = instants.echo
        offsets = (instants if clock is None else clock).offsets
        if (zone := self._zones.get(time_column.column)) is not None:
            offsets = zone_offsets(find_zone(zone), instants.values.view(np.int64))
        return at_clock(instants.values, clock), offsets

    def word_warnings(self) -> list[str]:
        """A message for each column that has held words since the last call, unless all were reported."""
        messages = [
            f"column {quoted([name])}: {counted(self._word_counts[name], 'word')} in place of numbers "
            f"({quoted(words)}; the first on {self._row_word} {min(words.values())}); treated as missing"
            for name, words in self._words.items()
            if self._word_counts[name] > len(words) or self._warn is None
        ]
        self._words, self._word_counts = {}, Counter()
        return messages

    def _note_words(self, chunk: Chunk, rows: Sequence[int], column: str) -> None:
        self._word_counts[column] += len(rows)
        words = self._words.setdefault(column, {})
        for row, word in zip(rows, escape_name(chunk.cells[column]).gather(list(rows)), strict=True):
            if word not in words and len(words) < _MOST_WORDS:
                words[word] = int(chunk.lines[row])
                if self._warn is not None:
                    self._report(chunk, row, column, f"{quoted([word])} is not a number")

    def _report(self, chunk: Chunk, row: int, column: str, problem: str, option: str | None = None) -> None:
        """`option` overrides what was remembered of the column's format."""
        message = f"{self._row_word} {chunk.lines[row]}, column {quoted([column])}: {problem}"
        if self._warn is None:
            remedy = "correct or empty the cell"
            ignoring = f", or pass --ignore {quoted([column])}" * (column in self._ignorable)
            changed = f", or pass {option} if the format has changed" if option else ""
            raise OptionNeededError(message, remedy + ignoring + changed, remedy)
        self._warn(f"{message}; treated as missing")
