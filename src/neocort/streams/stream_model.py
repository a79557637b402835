"""What models of streams share: rows of named fields with times, from whatever users hold them in."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Arrays
from neocort.core.checks import LARGEST_SEED, as_floats, require, whole
from neocort.core.errors import InputError, ModelFileError
from neocort.core.jit.struct import json_array, take, taking_json, verify
from neocort.core.model import Model, State
from neocort.core.times import NO_TIME, as_time, as_times, offset_of, offsets_of
from neocort.streams.frames import answer, check_room, is_series, is_table
from neocort.tables.layout import Layout

if TYPE_CHECKING:
    from neocort.tables.frames import Rows

MAX_FIELDS = 10_000


class Results(Protocol):
    """What `run` returns for arrays."""

    def columns(self) -> dict[str, NDArray[Any]]:
        """The output columns by name. Text is an object array."""


class Block(NamedTuple):
    """Consecutive rows of one stream, as a model runs them."""

    values: NDArray[np.float64]
    """Rows by fields."""
    times: NDArray[np.int64]
    offsets: NDArray[np.int64] | None = None
    """If the times came with a zone, how far each wall clock is ahead of UTC."""
    flat: bool = False
    """Whether the values came with no axis of fields."""


class RowModel:
    """What a fleet needs of its models, beside `step`, `run` and `field_names`."""

    def _as_rows(self, values: Any) -> NDArray[Any]:
        """Values as an array that has an entry for each row."""
        return as_floats(values)

    def _read_table(self, table: Any, times: Any = None, keys: Any = None) -> "Rows":
        """What a data frame or a pandas Series holds for this model. The model does not change."""
        raise NotImplementedError

    def _accept(self, rows: "Rows") -> None:
        """Hear that rows which were read from a table are about to be run."""

    def _export_layout(self) -> Arrays:
        """How the latest table was read, if there was one, since the next may be too small to show it."""
        layout = vars(self).get("_layout")
        return {} if layout is None else {"layout": np.frombuffer(layout.to_json().encode(), np.uint8)}

    def _restore_layout(self, arrays: Arrays) -> None:
        if "layout" in arrays:
            try:
                vars(self)["_layout"] = Layout.from_json(take(arrays, "layout", np.uint8, (None,)).tobytes())
            except (ValueError, TypeError, RecursionError):
                raise ModelFileError("its layout of columns is not valid") from None


@dataclass(frozen=True, eq=False)
class StreamModel(RowModel, Model[State]):
    """A model that takes a row of numbers at a time. Unless `fields` names them, its first input decides."""

    seed: int = 0
    _: KW_ONLY
    fields: Sequence[str] = ()

    def _checked(self) -> dict[str, Any]:
        fields = (self.fields,) if isinstance(self.fields, str) else tuple(self.fields)
        require(_are_names(fields), f"fields must be at most {MAX_FIELDS:,} distinct strings")
        return {"seed": whole("seed", self.seed, 0, LARGEST_SEED), "fields": fields}

    def _state_for(self, field_count: int) -> State:
        raise NotImplementedError

    def _run(self, rows: Block, learn: bool) -> Results:
        raise NotImplementedError

    @property
    def field_names(self) -> tuple[str, ...]:
        """The names of the fields, once they are known."""
        names: tuple[str, ...] = vars(self).get("_names", self.fields)
        return names

    def _new_state(self) -> State:
        return self._state_for(max(len(self.fields), 1))

    def _first_state(self, names: tuple[str, ...]) -> State:
        """The state for the fields that the first input has."""
        return self.state if len(names) == 1 else self._state_for(len(names))

    def _bind(self, count: int, names: Sequence[str] = ()) -> None:
        """Let the first input decide the fields, and hold later ones to them."""
        if not self.field_names:
            if not 0 < count <= MAX_FIELDS:
                raise InputError(f"a row must have from 1 to {MAX_FIELDS:,} fields, not {count:,}")
            names = tuple(names) or default_names(count)
            vars(self).update(state=self._first_state(names), _names=names)
        elif count != len(self.field_names):
            raise InputError(f"the model takes {len(self.field_names)} fields a row, not {count}")

    def _take_row(self, value: Any, time: Any) -> tuple[NDArray[np.float64], NDArray[np.int64], int]:
        """One row as a batch, and its time's offset from UTC.

        The row is a number, a sequence of them, a mapping from field names, or a frame's row.
        """
        values, times = self._lone_row
        times[0], offset = as_time(time), offset_of(time)
        if isinstance(value, (float, int)) and len(self.field_names) == 1 and abs(value) < 1e308:
            values[0, 0] = value
            return values, times, offset
        names: tuple[str, ...] = ()
        if is_series(value):
            return self._take_series(value, time)
        if isinstance(value, Mapping):
            value = {str(name): number for name, number in value.items()}
            if self.field_names and (unknown := [name for name in value if name not in self.field_names]):
                raise InputError(
                    f"the model has no field {unknown[0]!r}; it has {', '.join(self.field_names)}"
                )
            names = self.field_names or tuple(value)
            value = [value.get(name) for name in names]
        values = as_floats(value)
        if values.ndim > 1:
            raise InputError(f"step takes one row, not an array of shape {values.shape}: use run")
        self._bind(values.size, names)
        return values.reshape(1, -1), times, offset

    def _take_series(self, row: Any, time: Any) -> tuple[NDArray[np.float64], NDArray[np.int64], int]:
        """A pandas Series is read as the row of a frame. One whose labels only count is a sequence."""
        from neocort.tables.frames import Frame

        if time is None and (isinstance(row.name, date | np.datetime64) or hasattr(row.name, "to_timestamp")):
            time = row.name
        labels, cells = row.index.tolist(), row.tolist()
        named = dict(zip(map(str, labels), cells, strict=True))
        if not labels or (labels == list(range(len(labels))) and named.keys() != set(self.field_names)):
            return self._take_row(cells, time)
        rows = self._read_table(Frame(named), None if time is None else [time])
        self._accept(rows)
        times = np.full(1, NO_TIME) if rows.times is None else np.array(rows.times)
        return np.array(rows.values), times, NO_TIME if rows.offsets is None else rows.offsets.item()

    def _read_table(self, table: Any, times: Any = None, keys: Any = None) -> "Rows":
        from neocort.tables.frames import Frame

        frame = table if isinstance(table, Frame) else Frame(table, self._series_name(table))
        names = self.field_names
        unnamed = names == default_names(len(names)) and not frame.cells.keys() >= set(names)
        earlier = vars(self).get("_layout")
        return frame.read(times, () if unnamed else names, keys=keys, wanted=self._wanted(), earlier=earlier)

    def _accept(self, rows: "Rows") -> None:
        """Take the fields from rows that are about to be run, and remember how they were read."""
        if len(rows.values):
            self._bind(rows.values.shape[1], rows.layout.values)
            vars(self)["_layout"] = rows.layout

    def _wanted(self) -> tuple[str, ...]:
        """The columns that parameters name as fields, if they do not name them all."""
        return ()

    def _series_name(self, table: Any) -> str:
        """What the field is called if this table is a pandas Series."""
        return (*self._wanted(), *default_names(1))[0]

    @cached_property
    def _lone_row(self) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Room for one value and its time. Making arrays would take as long as learning from them."""
        return np.empty((1, 1)), np.empty(1, np.int64)

    def run(self, values: Any, times: Any = None, learn: bool = True) -> Any:
        """Take many rows, oldest first. It equals `step` on each, and is faster.

        Args:
            values: An array of shape (n,) or (n, fields), a pandas Series, or a pandas, Polars or Arrow
                table. NaN and infinity are missing values. A table's columns are chosen as a file's are,
                and it may have its newest row first.
            times: A `datetime64` array or a sequence of datetimes. With a table it may name a column,
                and by default is the table's own time column or index.
            learn: Whether the model learns from the rows.

        Returns:
            For arrays and Series, an object of result arrays. For a table, the same kind of table with the
            result columns added.
        """
        if is_table(values):
            return self._run_table(values, times, bool(learn))
        values, utc = as_floats(values), None if times is None else as_times(times)
        if values.ndim not in (1, 2):
            raise InputError(f"values must have shape (n,) or (n, fields), not {values.shape}")
        offsets = None if utc is None else offsets_of(times, utc)
        times = np.full(len(values), NO_TIME) if utc is None else utc
        if len(times) != len(values):
            raise InputError(f"there are {len(times)} times for {len(values)} rows of values")
        flat = values.ndim == 1
        values = values[:, None].copy() if flat else np.ascontiguousarray(values)
        with self.lock:
            if len(values):
                self._bind(values.shape[1])
            return self._run(Block(values, times, offsets, flat), bool(learn))

    def _run_table(self, table: Any, times: Any, learn: bool) -> Any:
        with self.lock:
            rows = self._read_table(table, times)
            times = np.full(len(rows.values), NO_TIME) if rows.times is None else rows.times
            check_room(table, self._run(Block(rows.values[:0], times[:0]), False))
            self._accept(rows)
            results = self._run(Block(rows.values, times, rows.offsets, is_series(table)), learn)
        return answer(table, results, newest_first=rows.layout.newest_first)

    def _export(self) -> Arrays:
        return super()._export() | {"field_names": json_array(self.field_names)} | self._export_layout()

    def _restore(self, arrays: Arrays) -> None:
        self._restore_fields(arrays)
        super()._restore(arrays)

    def _restore_fields(self, arrays: Arrays) -> None:
        with taking_json(arrays, "field_names", "list of fields") as stored:
            names = tuple(stored)
            verify(_are_names(names) and self.fields in ((), names), "list of fields")
            if names:
                self._bind(len(names), names)
        self._restore_layout(arrays)


def _are_names(names: tuple[Any, ...]) -> bool:
    return all(isinstance(name, str) for name in names) and len(set(names)) == len(names) <= MAX_FIELDS


def default_names(count: int) -> tuple[str, ...]:
    return ("value",) if count == 1 else tuple(f"field {place}" for place in range(count))
