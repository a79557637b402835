"""Data frames and their rows and series, read with the same choice of columns as files."""

import sys
import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.core.checks import is_sequence
from neocort.core.errors import InputError
from neocort.core.times import as_times, offsets_of, with_offsets
from neocort.tables import column_names
from neocort.tables.batch import Converter, joined_offsets
from neocort.tables.cells import objects
from neocort.tables.columns import Columns, ColumnType, infer_type, take_sample
from neocort.tables.layout import Layout
from neocort.tables.messages import quoted, without_options
from neocort.tables.options import ReadOptions
from neocort.tables.source import escape_name, frame_source, unique_names
from neocort.tables.time_column import is_recent

_ROWS_OF_A_TREND = 3
_FEW_ROWS = 256
"""A frame with fewer rows, and the columns of the one before, has nothing new to show about their roles."""


@dataclass(frozen=True)
class Rows:
    """What a frame holds for a model, oldest first."""

    layout: Layout
    values: NDArray[Any]
    """Rows by fields, or one event for each row."""
    times: NDArray[np.int64] | None
    keys: list[Any]
    """Each row's key, if key columns were named."""
    offsets: NDArray[np.int64] | None = None
    """If the times have a zone, how far each wall clock is ahead of UTC."""

    @property
    def dated(self) -> Any:
        """The times as a model's `run` takes them, or None."""
        return None if self.times is None else with_offsets(self.times.view("datetime64[us]"), self.offsets)


class Frame:
    """The columns of a data frame, a pandas Series or one row, by their names as text.

    The levels of a pandas index come first. They may be the time or keys, but no values.
    """

    def __init__(self, table: Any, series_name: str = "value") -> None:
        self.cells: dict[str, pl.Series] = {}
        self.index: list[str] = []
        self._lists: dict[str, Callable[[], list[Any]]] = {}
        self._originals: dict[str, Any] = {}
        """Each column as it was given, since the cells of instants keep no zone."""
        self._lone: tuple[str, ...] = ()
        """The name given to a Series' own values."""
        pandas = sys.modules.get("pandas")
        if isinstance(table, dict):
            for name, cell in table.items():
                self._add(name, objects.from_objects(name, [cell]), partial(list, [cell]), [cell])
        elif pandas is not None and isinstance(table, pandas.Series):
            self._lone = (unique_names([*map(str, table.index.names), series_name])[-1],)
            self._add_pandas(table.index, [(self._lone[0], table)])
        elif pandas is not None and isinstance(table, pandas.DataFrame):
            self._add_pandas(table.index, [(str(name), column) for name, column in table.items()])
        elif isinstance(table, pl.DataFrame):
            for cells in table.get_columns():
                self._add(cells.name, objects.from_polars(cells.name, cells), cells.to_list, cells)
        else:
            arrow = as_narwhals(table).to_arrow()
            for name, column in zip(arrow.column_names, arrow.columns, strict=True):
                self._add(name, objects.from_arrow(name, column), column.to_pylist, column)
        self.height = len(next(iter(self.cells.values()), ()))

    def read(
        self,
        times: Any = None,
        fields: Sequence[str] = (),
        *,
        keys: Any = None,
        wanted: Sequence[str] = (),
        earlier: Layout | None = None,
    ) -> Rows:
        """The numbers in the `fields`, or else in the columns that a file's reading would choose.

        `times` names the time column or gives the times, and `keys` names the key columns. The `wanted`
        columns are values whatever they look like. `earlier` is the layout of the model's previous frame.
        """
        options = self._options(times, self._lone or fields, keys)
        if earlier is None and self.height < _ROWS_OF_A_TREND:
            wanted = (*wanted, *filter(self._may_be_measured, self.cells))
        chosen = {*options.values, *wanted}
        numeric = any(self.cells[name].dtype.is_numeric() for name in self.cells if name not in self.index)
        for name, cells in self.cells.items():
            if cells.dtype == pl.Boolean and name not in options.keys and (name in chosen or not numeric):
                self.cells[name] = cells.cast(pl.Float64)
        if not self.height:
            layout = Layout(None, False, options.keys, options.values)
            return Rows(layout, np.empty((0, len(options.values) or 1)), None, [])
        rows = earlier and self._read_like(earlier, options)
        return rows or self._infer(options, tuple(wanted), earlier and replace(earlier, keys=()))

    def read_events(self, times: Any = None, fields: Sequence[str] = (), *, keys: Any = None) -> Rows:
        """The cells of the one column of events, as they are. By default it is the only column of text."""
        options = self._options(times, self._lone or fields, keys)
        (name,) = options.values or (self._find_events(options),)
        events = np.fromiter(self._lists[name](), object, self.height)
        if not self.height:
            return Rows(Layout(None, False, options.keys, ()), events, None, [])
        self.cells[name] = pl.Series(name, np.zeros(self.height))
        rows = self._infer(replace(options, values=(name,)), (), None)
        return replace(rows, values=events[::-1] if rows.layout.newest_first else events)

    def _add(self, name: str, cells: pl.Series, as_list: Callable[[], list[Any]], original: Any) -> None:
        if name in self.cells:
            raise InputError(f"the table has two columns named {quoted([name])}; rename one")
        self.cells[name], self._lists[name], self._originals[name] = cells, as_list, original

    def _add_pandas(self, index: Any, columns: list[tuple[str, Any]]) -> None:
        taken = {name for name, _ in columns}
        for place, label in enumerate(index.names):
            level = index.get_level_values(place) if index.nlevels > 1 else index
            name = f"level_{place}" if label is None else str(label)
            if label is None and index.nlevels == 1 and level.dtype.kind in "iuf":
                if not len(level) or not is_recent(level[0]):  # It only numbers the rows.
                    continue
                name = "timestamp"
            if name not in taken:
                self.index.append(name)
                self._add(name, objects.from_pandas(name, level), level.tolist, level)
        for name, column in columns:
            self._add(name, objects.from_pandas(name, column), column.tolist, column)

    def _options(self, times: Any, fields: Sequence[str], keys: Any) -> ReadOptions:
        if isinstance(times, str | int) or (isinstance(times, tuple) and str(times) in self.cells):
            time = str(times)
        elif times is not None:
            time = self._add_given("times", pl.Series(as_times(times).view("datetime64[us]")))
            self._originals[time] = times
        else:
            time = None
        named = list(keys) if is_sequence(keys) else [] if keys is None else [keys]
        # A Series may have a key for each row.
        if self._lone and len(named) == self.height and not {*map(str, named)} <= self.cells.keys():
            column = self._add_given("keys", pl.Series(list(map(str, named))))
            self._lists[column], named = named.copy, [column]
        if keys is not None and not named:
            raise InputError(f"keys must name columns of the table, which has {quoted(self.cells, 20)}")
        options = ReadOptions(time, tuple(fields), tuple(map(str, named)))
        for name in (*options.values, *options.keys, *([] if time is None else [time])):
            if name not in self.cells:
                raise InputError(f"the table has no column {quoted([name])}; it has {quoted(self.cells, 20)}")
        return options

    def _add_given(self, what: str, cells: pl.Series) -> str:
        if len(cells) != self.height:
            raise InputError(f"there are {len(cells)} {what} for {self.height} rows of values")
        name = unique_names([*self.cells, f"({what})"])[-1]
        self._add(name, cells.alias(name), cells.to_list, cells)
        return name

    def _may_be_measured(self, name: str) -> bool:
        """Whether a column such as `t` or `n` starts at a number that no count or time would."""
        cells = self.cells[name]
        lettered = len(name) == 1 and name not in self.index and cells.dtype.is_numeric()
        return lettered and any(
            cell not in (0, 1, None) and not is_recent(float(cell)) for cell in cells.head(1)
        )

    def _find_events(self, options: ReadOptions) -> str:
        free = [name for name in self.cells if name not in {*self.index, *options.keys, options.time}]
        free = [name for name in free if not column_names.surely_time(name)]
        types = {name: infer_type(escape_name(self.cells[name])) for name in free}
        texts = [name for name in free if types[name] is ColumnType.TEXT]
        codes = [name for name in free if types[name] in (ColumnType.NUMBERS, ColumnType.NOTHING)]
        codes = [name for name in codes if not column_names.means_row_number(name)]
        likely = ["event"] if "event" in free else texts or codes
        if len(likely) != 1:
            raise InputError(
                f"name the column of events with fields=; the table has {quoted(self.cells, 20)}"
            )
        return likely[0]

    def _read_like(self, earlier: Layout, options: ReadOptions) -> Rows | None:
        """The rows of a small frame whose types leave nothing to decide. Inference would take far longer."""
        time, cells = earlier.time, self.cells
        alike = (
            self.height < _FEW_ROWS
            and cells.keys() == {*earlier.echoed, *earlier.left_out}
            and (earlier.keys, earlier.clock) == (options.keys, None)
            and options.time in (None, time)
            and options.values in ((), earlier.values)
            and all(cells[name].dtype.is_numeric() for name in earlier.values)
        )
        if not alike:
            return None
        times = None
        if time is not None:
            dtype = cells[time].dtype
            if not (dtype in (pl.Datetime, pl.Date) if earlier.calendar else dtype.is_numeric()):
                return None
            positions = cells[time].to_numpy()
            if not (np.greater_equal if options.keys else np.greater)(positions[1:], positions[:-1]).all():
                return None
            times = as_times(positions) if earlier.calendar else None
        offsets = None if times is None else offsets_of(self._originals[str(time)], times)
        values = np.column_stack([cells[name].cast(pl.Float64).to_numpy() for name in earlier.values])
        return Rows(
            replace(earlier, newest_first=False), values, times, self._row_keys(options.keys), offsets
        )

    def _infer(self, options: ReadOptions, wanted: tuple[str, ...], earlier: Layout | None) -> Rows:
        hints = replace(
            column_names.export_hints(list(self.cells)),
            index=tuple(self.index),
            values=wanted,
            row_word="row",
        )
        if options.keys:  # The others have no say in what a fleet calls one series.
            hints = replace(hints, keys=())
        source = frame_source(pl.DataFrame(self.cells), np.arange(self.height), hints)
        with without_options():
            columns = Columns(take_sample(source.chunks()), source.chunks, hints, options, earlier)
            converter = Converter(columns)
            self._check(converter.layout, columns)
            batches = [converter.convert(chunk) for chunk in source.chunks()]
        for message in converter.word_warnings():
            warnings.warn(message, stacklevel=5)
        order = slice(None, None, -1 if converter.layout.newest_first else 1)
        times = offsets = None
        if parts := [batch.times.view(np.int64) for batch in batches if batch.times is not None]:
            times, time = np.concatenate(parts), str(converter.layout.time)
            if self.cells[time].dtype == pl.Datetime and converter.layout.clock is None:
                offsets = offsets_of(self._originals[time], times)
            else:
                offsets = joined_offsets(batches)
        return Rows(
            converter.layout,
            np.ascontiguousarray(np.concatenate([batch.values for batch in batches])[order]),
            None if times is None else times[order].copy(),
            self._row_keys(options.keys)[order],
            None if offsets is None else offsets[order],
        )

    def _check(self, layout: Layout, columns: Columns) -> None:
        for name in layout.symbols:
            raise InputError(f"column {quoted([name])} holds {self.cells[name].dtype}, not numbers")
        time = columns.options.time
        if time is not None and not layout.calendar and columns.types[time] is ColumnType.TEXT:
            raise InputError(f"column {quoted([time])} holds no times; name another with times=")
        found = () if columns.options.keys else layout.keys
        if several := [name for name in found if escape_name(self.cells[name]).n_unique() > 1]:
            raise InputError(
                f"the table holds several series, told apart by {quoted(several)}; pass the rows of one, "
                f"or give each its own model with Fleet(model).run(table, keys={several})"
            )

    def _row_keys(self, names: tuple[str, ...]) -> list[Hashable]:
        columns = [self._lists[name]() for name in names]
        return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))


def as_narwhals(table: Any) -> nw.DataFrame[Any]:
    try:
        frame: nw.DataFrame[Any] = nw.from_native(table, eager_only=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"cannot use this table: {error}") from None
    return frame
