"""What the stream runner is given: where to read and write, what to compute, and whom to tell."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from neocort.files import Layout, ReadOptions
from neocort.streams.fleet.driver import DEFAULT_MEMORY
from neocort.streams.fleet.partitions import Partition
from neocort.tables.messages import counted

Key = tuple[str, ...]
"""The cells of the key columns. Without any, the only key is `()`."""

ResultColumns = dict[str, NDArray[Any]]
"""What a model adds to the rows, by the name of each column."""


@dataclass(frozen=True)
class Job:
    """The options that every command over streams has."""

    source: Path | None
    """A file or a folder. None is standard input."""
    output: Path | None = None
    """None is standard output."""
    reading: ReadOptions = field(default_factory=ReadOptions)
    state: Path | None = None
    report: Path | None = None
    """The task writes it. The runner only checks beforehand that it can."""
    workers: int | None = None
    memory: int = DEFAULT_MEMORY
    """The bytes of models to hold in memory."""
    scheduler: str | None = None
    overlap: Literal["skip", "score"] | None = None
    """What becomes of rows at times that the state has scored, where their values leave it in doubt."""
    incidents: Path | None = None
    """Where to write the table of incidents, for a model that finds them."""


class Stream(NamedTuple):
    """The rows that one model takes."""

    file: str
    """Its path below the input folder, or its name."""
    key: Key
    fields: tuple[str, ...]

    @property
    def name(self) -> str:
        """What to call it. No two streams of a run have the same."""
        cells = (repr(cell) if not cell or ", " in cell or cell[0] in "'\"" else cell for cell in self.key)
        return f"{self.file}: {', '.join(cells)}" if self.key else self.file


class Task(Protocol):
    """What is particular to one command. The runner never calls it from two threads at once."""

    @property
    def answered(self) -> bool:
        """Whether live input may be left at its next pause."""

    def model(self, layout: Layout) -> Any:
        """An untrained model for these columns. Each key gets one with its class and parameters.

        Its `run(values, times, learn=True)` returns an object with `columns()`, for no rows too. The
        values are `(rows, fields)` numbers, or `(rows,)` strings if the layout has symbols.
        """

    def select(self, columns: ResultColumns) -> NDArray[np.bool_] | None:
        """Which rows to write, or None for all."""

    def observe(self, stream: Stream, partition: Partition, results: Any) -> None:
        """See the next rows of a stream, once they are written, with what the model's `run` returned."""

    def note_failure(self, name: str, reason: str) -> None:
        """Hear that a file of a folder has failed, so that a report can say so."""

    def finish(self) -> list[str]:
        """Write any report, and return the lines that sum the run up."""


@runtime_checkable
class Alerting(Protocol):
    """A task with news that must reach the user, even if the run that found it ends early."""

    def columns(self, results: Any, beside: Collection[str]) -> ResultColumns:
        """The columns to write for what a model's `run` returned, beside the input's own."""

    def excerpt(self, partition: Partition, results: Any) -> Any:
        """What the state must keep of these rows until `finish` has told of them, as JSON data, or None."""

    def recall(self, stream: Stream, excerpt: Any) -> None:
        """Take up an excerpt that an earlier run did not get to tell."""


class Console(Protocol):
    """Standard error."""

    def say(self, line: str) -> None: ...

    def progress(self, share: float) -> None:
        """Hear how much of the work is done, from 0 to 1."""


def shown_time(time: float, layout: Layout) -> str:
    """For a message, a time in microseconds since 1970, or in whatever the time column counts."""
    return str(np.datetime64(int(time // 1e6), "s")) if layout.calendar else f"{time:.15g}"


def rows_in_streams(rows: int, streams: int) -> str:
    """How a run's summary begins."""
    return counted(rows, "row") + f" in {streams:,} streams" * (streams > 1)


def write_report(write: Callable[[Path], None], path: Path, rows: int) -> str:
    """Write a report, unless that would replace the last with an empty one. Returns the line to say."""
    if not rows:
        return f"no new rows, so {path} was not written"
    write(path)
    return f"report written to {path}"
