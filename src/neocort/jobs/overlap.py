"""Recognising the leading rows of an input that a model has learned already."""

import json
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.files import Batch, Layout
from neocort.tables import column_names


class Mark(NamedTuple):
    """How far one key's model has come."""

    latest: float | None = None
    """The latest time learned."""
    rows: int = 0
    """The rows from the first that bore it onward. Any others have the same time, an earlier one or none."""
    checksum: int = 0
    """Of that first row's values."""

    def after(self, positions: NDArray[np.float64], values: NDArray[Any]) -> "Mark":
        """The mark once these rows are learned too."""
        latest = float(np.fmax.reduce(positions, initial=-np.inf))
        if latest <= (-np.inf if self.latest is None else self.latest):
            return self._replace(rows=self.rows + len(positions))
        first = int((positions == latest).argmax())
        return Mark(latest, len(positions) - first, _checksum(values, first))


class Overlap:
    """Follows one key's rows from the start of an input until the first that is new."""

    def __init__(self, mark: Mark) -> None:
        self._mark = mark
        self._left = 0 if mark.latest is None else mark.rows
        self._began_earlier = self._reached = False

    def count(self, positions: NDArray[np.float64], values: NDArray[Any]) -> int:
        """How many of the next rows are learned already."""
        if not self._left or self._mark.latest is None:
            return 0
        start = 0
        if not self._reached:
            recent = positions >= self._mark.latest
            start = _first(recent)
            self._began_earlier |= not np.isnan(positions[:start]).all()
            if start == len(positions):
                return start if self._began_earlier else 0
            self._reached = True
            repeats = (
                positions[start] == self._mark.latest and _checksum(values, start) == self._mark.checksum
            )
            if not (self._began_earlier or repeats):  # It goes on where the last input ended.
                self._left = 0
                return 0
        known = _first(positions[start : start + self._left] > self._mark.latest)
        self._left = self._left - known if start + known == len(positions) else 0
        return start + known


def is_timed(layout: Layout, chosen: bool) -> bool:
    """Whether the time column can tell old rows from new. Row numbers start afresh in each export."""
    if layout.time is None:
        return False
    return (
        layout.calendar
        or chosen
        or not (column_names.is_made_up(layout.time) or column_names.means_row_number(layout.time))
    )


def reach_of(marks: Iterable[Mark], layout: Layout) -> str:
    """For a message, the latest time learned. A wrong one far ahead would explain why rows are skipped."""
    latest = max((mark.latest for mark in marks if mark.latest is not None), default=None)
    if latest is None:
        return ""
    shown = np.datetime64(int(latest // 1e6), "s") if layout.calendar else f"{latest:.15g}"
    return f" (its latest time was {shown})"


def positions_of(batch: Batch) -> NDArray[np.float64]:
    """Each row's time as a number, or NaN: microseconds since 1970, or whatever the time column counts."""
    if batch.times is not None:
        return np.where(np.isnat(batch.times), np.nan, batch.times.view(np.int64))
    cells = batch.frame[str(batch.layout.time)]
    if cells.dtype == pl.String:
        cells = cells.str.strip_chars().str.replace(",", ".", literal=True)
    counts = cells.cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.isfinite(counts), counts, np.nan)


def _first(flags: NDArray[np.bool_]) -> int:
    return int(np.argmax(flags)) if flags.any() else len(flags)


def _checksum(values: NDArray[Any], row: int) -> int:
    return zlib.crc32(json.dumps(values[row : row + 1].tolist()).encode())
