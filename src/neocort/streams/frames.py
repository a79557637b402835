"""What `run` gives back for a data frame or a pandas Series. `neocort.tables.frames` reads them."""

import dataclasses
import sys
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.errors import InputError
from neocort.streams.detections import Detections


def is_table(values: Any) -> bool:
    """Whether input is a data frame, or a pandas Series that is more than an array of numbers."""
    if not is_series(values):
        return hasattr(values, "columns")
    plain = isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf"
    return not (
        plain and isinstance(values.index, sys.modules["pandas"].RangeIndex) and values.index.name is None
    )


def is_series(values: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(values, pandas.Series)


def check_room(table: Any, nothing: Any) -> None:
    """Refuse a table that has a column named like one of the results, given the results of no rows."""
    taken = _column_names(table)
    if clashes := [name for name in columns_beside(nothing, taken) if name in taken]:
        raise InputError(
            f"the table already has a column {clashes[0]!r}, which the results would replace; "
            "rename or drop it"
        )


def columns_beside(results: Any, taken: Collection[str]) -> dict[str, NDArray[Any]]:
    """The columns of any model's results. A detector's band gives way to the input's own names."""
    return results.columns(taken) if isinstance(results, Detections) else dict(results.columns())


def _column_names(table: Any) -> set[str]:
    if is_series(table):
        return set()
    return set(table.column_names if hasattr(type(table), "column_names") else table.columns)


def answer(table: Any, results: Any, *, newest_first: bool) -> Any:
    """The results in the table's own order: as further columns of a frame, and as they are for a Series."""
    if newest_first:
        results = _reversed(results)
    if is_series(table):
        return results
    import narwhals as nw

    from neocort.tables.frames import as_narwhals

    frame, columns = as_narwhals(table), columns_beside(results, _column_names(table))
    kinds = {name: nw.String() for name, column in columns.items() if column.dtype.kind == "O"}
    added = (
        nw.new_series(name, c, kinds.get(name), backend=frame.implementation) for name, c in columns.items()
    )
    return frame.with_columns(*added).to_native()


def _reversed(results: Any) -> Any:
    """Each array has an entry for each row, and each dictionary has entries by row."""
    changes: dict[str, Any] = {}
    for field in dataclasses.fields(results):
        part = getattr(results, field.name)
        if isinstance(part, dict):
            changes[field.name] = {len(results) - 1 - row: part[row] for row in reversed(part)}
        elif isinstance(part, np.ndarray):
            changes[field.name] = part[::-1].copy()
    return dataclasses.replace(results, **changes)
