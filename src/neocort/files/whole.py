"""Some columns of a table, read whole, as an evaluation needs them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.core.errors import InputError
from neocort.files import Batch, Layout, ReadOptions, open_table
from neocort.tables.cells.date_formats import Times
from neocort.tables.column_names import find_column
from neocort.tables.messages import Warn, naming, quoted, without_options

_TRUTH_VALUES = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class WholeTable:
    """Some numeric columns of a file, oldest row first."""

    layout: Layout
    columns: list[NDArray[np.float64]]
    times: Times | None
    keys: pl.DataFrame
    lines: NDArray[np.int64]

    def flags(self, position: int, name: str) -> NDArray[np.bool_]:
        """Return a column that must hold only 0 and 1. An empty cell is 0."""
        column = self.columns[position]
        wrong = np.flatnonzero((column != 0) & (column != 1) & ~np.isnan(column))
        if len(wrong):
            place = f"line {self.lines[wrong[0]]}, column {quoted([name])}"
            raise InputError(f"{place}: a label must be 0 or 1, not {column[wrong[0]]:g}")
        return np.equal(column, 1)

    def groups(self) -> dict[tuple[str, ...], NDArray[np.int64]]:
        """Return the rows of each key, in order of first appearance."""
        keys = self.keys.rename({name: str(number) for number, name in enumerate(self.keys.columns)})
        grouped = keys.with_row_index("row").group_by(keys.columns, maintain_order=True).agg("row")
        return {tuple(key): np.array(rows) for *key, rows in grouped.iter_rows()}


def read_columns(
    path: Path,
    names: Sequence[str],
    time: str | None,
    keys: Sequence[str] = (),
    warn: Warn = lambda message: None,
) -> WholeTable:
    """Read columns as numbers, true and false being 1 and 0."""
    warnings: list[str] = []
    with without_options():
        table = open_table(
            path, ReadOptions(time=time, values=tuple(names), keys=tuple(keys)), warnings.append
        )
        layout, batches = table.layout, list(table.batches())
    if table.words:  # A word may well mean that a row is anomalous.
        raise InputError(f"{path}: {table.words[0].rpartition(';')[0]}; write numbers there")
    for message in warnings:
        warn(message)
    exact = [find_column(name, (*layout.values, *layout.symbols)) for name in names]
    with naming(str(path)):
        columns = [np.concatenate([_numbers(batch, name) for batch in batches]) for name in exact]
    times = [batch.times for batch in batches if batch.times is not None]
    given_keys = pl.concat(batch.keys for batch in batches)[:, : len(keys)]
    lines = np.concatenate([batch.lines for batch in batches])
    return WholeTable(layout, columns, np.concatenate(times) if times else None, given_keys, lines)


def _numbers(batch: Batch, name: str) -> NDArray[np.float64]:
    if name in batch.layout.values:
        return batch.values[:, batch.layout.values.index(name)]
    texts = batch.symbols[name].str.strip_chars()
    numbers = texts.str.to_lowercase().replace_strict(_TRUTH_VALUES, default=None, return_dtype=pl.Float64)
    wrong = (numbers.is_null() & (texts != "")).arg_true()
    if len(wrong):
        place = f"line {batch.lines[wrong[0]]}, column {quoted([name])}"
        raise InputError(f"{place}: {quoted([texts[wrong[0]]])} is not a number, true or false")
    return numbers.to_numpy()
