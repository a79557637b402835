"""What every format is turned into before any cell is interpreted."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from neocort.tables.options import DateOrder

# A batch is cut to these, so that memory does not depend on the length of the file.
BATCH_ROWS = 65_536
BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class Chunk:
    """Some rows of a table: text, or the types that the format itself stores."""

    cells: pl.DataFrame
    lines: NDArray[np.int64]
    """Where each row is in its file, from 1."""
    progress: float = 0.0

    def filter(self, wanted: NDArray[np.bool_]) -> "Chunk":
        return replace(self, cells=self.cells.filter(wanted), lines=self.lines[wanted])


@dataclass(frozen=True)
class Hints:
    """What a format says about its own columns."""

    time: str | None = None
    keys: tuple[str, ...] = ()
    labelled: bool = False
    """Whether the keys are labels, of which an export names only those that its series have."""
    bookkeeping: tuple[str, ...] = ()
    """Columns that describe the query and are no data."""
    index: tuple[str, ...] = ()
    """Columns that may be the time or keys, but no values."""
    values: tuple[str, ...] = ()
    """Columns that are values whatever they look like."""
    separator: str | None = None
    date_order: DateOrder | None = None
    """The format's custom, used if the dates leave their order open."""
    zones: tuple[tuple[str, str], ...] = ()
    """Columns of instants whose cells are in UTC, each with the zone that it was stored in."""
    has_header: bool = True
    row_word: str = "line"
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """What the user must be told, such as that part of the input was left out."""


@dataclass(frozen=True)
class Source:
    """A table that can be read from its start any number of times."""

    chunks: Callable[[], Iterator[Chunk]]
    hints: Hints


def frame_source(frame: pl.DataFrame, lines: NDArray[np.int64], hints: Hints) -> Source:
    """A source over a table that is already in memory."""

    def chunks() -> Iterator[Chunk]:
        size = batch_rows(frame.width)
        for start in range(0, frame.height, size):
            stop = min(start + size, frame.height)
            yield Chunk(frame[start:stop], lines[start:stop], stop / frame.height)

    return Source(chunks, hints)


def unique_names(names: Iterable[str]) -> list[str]:
    """The names as they are, except that a repeat gets a number and a blank gets its position.

    >>> unique_names(["a", "a", "a_2", ""])
    ['a', 'a_3', 'a_2', 'column_4']
    """
    given = [name if name.strip() else f"column_{number}" for number, name in enumerate(names, start=1)]
    taken = set(given)
    counts: dict[str, int] = {}
    for position, name in enumerate(given):
        counts[name] = counts.get(name, 0) + 1
        if counts[name] > 1:
            while f"{name}_{counts[name]}" in taken:
                counts[name] += 1
            given[position] = f"{name}_{counts[name]}"
            taken.add(given[position])
    return given


def escape_name(cells: pl.Series) -> pl.Series:
    """A column that Polars can work on: it would take a name such as `^cpu.*$` for a pattern."""
    name = cells.name
    return cells.alias(f" {name}") if name.startswith("^") and name.endswith("$") else cells


def batch_rows(columns: int) -> int:
    """The most rows in a batch of this width."""
    return min(BATCH_ROWS, BATCH_CELLS // max(columns, 1))
