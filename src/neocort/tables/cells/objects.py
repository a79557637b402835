"""Columns of pandas, Arrow or Python objects as Polars columns. Neither pandas nor Arrow is imported."""

import numbers
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.core.times import as_time
from neocort.tables.cells import stored

_NUMBERS = (numbers.Real, Decimal)
_CONTAINERS = (list, tuple, set, dict, np.ndarray)


def from_pandas(name: str, column: Any) -> pl.Series:
    """A Series or an Index. Instants with a zone come out in UTC."""
    dtype, cells = column.dtype, column.array
    if isinstance(dtype, np.dtype):
        return from_numpy(name, np.asarray(cells))
    if hasattr(cells, "to_timestamp"):  # periods
        return from_numpy(name, np.asarray(cells.to_timestamp()))
    if hasattr(cells, "left") and cells.left.dtype.kind == "M":  # intervals of time
        return from_pandas(name, cells.left)
    if hasattr(cells, "tz_convert"):
        return from_numpy(name, np.asarray(cells.tz_convert(None)))
    if hasattr(dtype, "pyarrow_dtype") or getattr(dtype, "storage", None) == "pyarrow":
        return from_arrow(name, cells.__arrow_array__())
    if dtype.kind in "iuf":
        whole = dtype.kind != "f" and not cells.isna().any()
        return from_numpy(name, np.asarray(cells) if whole else cells.to_numpy(np.float64, na_value=np.nan))
    return from_objects(name, np.asarray(cells, object).tolist())


def from_arrow(name: str, column: Any) -> pl.Series:
    if getattr(column.type, "tz", None):  # Polars knows fewer zones than Arrow does.
        column = column.cast("int64").cast(f"timestamp[{column.type.unit}]")
    return from_polars(name, pl.Series(name, column))


def from_polars(name: str, cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Object:
        return from_objects(name, cells.to_list())
    return stored.plain(cells if cells.name == name else cells.alias(name), uuids=stored.holds_uuids(cells))


def from_numpy(name: str, cells: NDArray[Any]) -> pl.Series:
    kind = cells.dtype.kind
    if kind in "Mm":
        return pl.Series(name, cells.astype(f"{kind}8[us]"))
    if kind in "biuf":
        return pl.Series(
            name, cells.astype(np.float64 if kind == "f" else cells.dtype.newbyteorder("="), copy=False)
        )
    return from_objects(name, cells.tolist())


def from_objects(name: str, cells: Sequence[Any]) -> pl.Series:
    """Numbers or times if all cells are such, and otherwise text, which is then read as a file's is."""
    types = set(map(type, cells))
    if types == {str}:
        return pl.Series(name, cells, pl.String)
    if any(issubclass(kind, _CONTAINERS) for kind in types):
        return pl.Series(name, dtype=pl.List(pl.Null)).clear(len(cells))
    cells = [None if _is_missing(cell) else cell for cell in cells]
    types = {type(cell) for cell in cells if cell is not None}

    def all_are(*kinds: type) -> bool:
        return bool(types) and all(issubclass(kind, kinds) for kind in types)

    if all_are(bool, np.bool_):
        return pl.Series(name, [cell if cell is None else bool(cell) for cell in cells], pl.Boolean)
    if all_are(timedelta, np.timedelta64):
        return from_numpy(name, np.array(cells, "timedelta64[us]"))
    if all_are(*_NUMBERS):
        with suppress(OverflowError):
            return pl.Series(name, np.array(cells, np.float64))
    if types and all(
        issubclass(kind, date | np.datetime64) or hasattr(kind, "to_timestamp") for kind in types
    ):
        return pl.Series(name, np.array(list(map(as_time, cells))).view("datetime64[us]"))
    texts = (cell if cell is None else str(cell).encode(errors="replace").decode() for cell in cells)
    return pl.Series(name, list(texts), pl.String)


def _is_missing(cell: Any) -> bool:
    """None, NaN, NaT, or the NA of pandas, which is neither equal nor unequal to itself."""
    return cell is None or ((same := cell == cell) is not True and same is not np.True_)
