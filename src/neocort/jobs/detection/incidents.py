"""The table that `--incidents` writes: one row for each incident, which is revised until it is over."""

import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from neocort.files import open_writer
from neocort.files.writing.rendering import flattened
from neocort.jobs.job import Key
from neocort.jobs.output import CHECKPOINT_SECONDS, WORK_PER_CHECKPOINT, regular_file
from neocort.streams import Detections, Incident

_FIGURES = {
    "ongoing": pl.Int8,
    "severity": pl.Float64,
    "fields": pl.String,
    "seen": pl.Float64,
    "expected": pl.Float64,
    "cause": pl.String,
}


@dataclass(frozen=True)
class Record:
    """An incident as JSON can hold it. See `Incident`."""

    start: int
    end: int
    peak: int
    clock: str
    """What those three count: "rows", or microseconds since 1970 on a "plain" clock or in "UTC"."""
    ongoing: bool
    severity: float
    fields: str
    seen: float
    expected: float
    cause: str

    @classmethod
    def of(cls, incident: Incident, zoned: bool) -> "Record":
        start, end, peak = (int(np.int64(each)) for each in (incident.start, incident.end, incident.peak))
        clock = "rows" if isinstance(incident.start, int) else "UTC" if zoned else "plain"
        figures: dict[str, Any] = {name: getattr(incident, name) for name in _FIGURES} | {
            "fields": ", ".join(incident.fields)
        }
        return cls(start, end, peak, clock, **figures)

    @property
    def identity(self) -> tuple[int, str]:
        """What tells it from the stream's other incidents. Numbers change when a model is rewound."""
        return self.start, self.cause


def revised(
    ongoing: Sequence[Record], results: Detections, *, zoned: bool, late: bool = False
) -> list[Record]:
    """The records that a stream's next results add or change, given those that were ongoing.

    A model that is rewound for `late` rows may come to other incidents than it had told of. Those that were
    told keep their start and cause, and one that the model no longer has is over.
    """
    records = [Record.of(incident, zoned) for incident in results.incidents]
    first = len(records) - len(results.causes)
    earlier, alerted = records[:first], records[first:]
    if late:
        return [replace(record, ongoing=False) for record in alerted]
    known = {record.identity for record in ongoing}
    lost = [each for each in ongoing if each.identity not in {record.identity for record in earlier}]
    for place, record in enumerate(earlier):
        if record.identity not in known and lost:
            told = lost.pop()
            earlier[place] = replace(
                record, start=told.start, peak=max(record.peak, told.start), cause=told.cause
            )
    return [*(replace(record, ongoing=False) for record in lost), *earlier, *alerted]


class IncidentTable:
    """The incidents of all a run's inputs. The file is replaced whole, so no row is ever cut or doubled."""

    def __init__(self, path: Path, *, by_file: bool) -> None:
        self.path, self._by_file = path, by_file
        self._records: dict[tuple[str, Key, int, str], Record] = {}
        self._key_columns: dict[str, tuple[str, ...]] = {}
        self._lock = threading.Lock()
        self._changed, self._due = True, 0.0

    def __len__(self) -> int:
        return len(self._records)

    def open_file(self, file: str, key_columns: tuple[str, ...]) -> None:
        """Hear what an input's keys are called."""
        with self._lock:
            self._key_columns[file] = key_columns

    def drop_file(self, file: str) -> None:
        """Take back all of an input's records."""
        with self._lock:
            self._records = {place: record for place, record in self._records.items() if place[0] != file}

    def put(self, file: str, key: Key, records: Iterable[Record]) -> None:
        """Add or replace some of a stream's records."""
        with self._lock:
            for record in records:
                self._records[file, key, *record.identity], self._changed = record, True

    def write(self) -> None:
        with self._lock, open_writer(self.path) as writer:
            writer.write_frame(self._frame())
            self._changed = False

    def write_if_due(self) -> None:
        """Keep the table of live input fresh, in a small share of the time. A pipe gets it at the end."""
        if self._changed and (start := time.monotonic()) >= self._due and regular_file(self.path):
            self.write()
            end = time.monotonic()
            self._due = end + max(CHECKPOINT_SECONDS, WORK_PER_CHECKPOINT * (end - start))

    def _frame(self) -> pl.DataFrame:
        places = sorted(self._records, key=lambda place: (place[2], place))
        records = [self._records[place] for place in places]
        figures = [
            pl.Series(name, [getattr(record, name) for record in records]).cast(kind)
            for name, kind in _FIGURES.items()
        ]
        start, end, peak = (_moments(name, records) for name in ("start", "end", "peak"))
        own = [
            start,
            end,
            *(each.fill_nan(None) if each.dtype.is_float() else each for each in figures),
            peak,
        ]
        files = [pl.Series("file", [file for file, *_ in places], pl.String)] * self._by_file
        cells = [dict(zip(self._key_columns[file], key, strict=True)) for file, key, *_ in places]
        names = dict.fromkeys(name for _, columns in sorted(self._key_columns.items()) for name in columns)
        taken, keys = {column.name for column in files + own}, []
        for name in names:
            shown = name
            while shown in taken or (shown != name and shown in names):
                shown = f"input_{shown}"
            taken.add(shown)
            keys.append(pl.Series(shown, [each.get(name) or None for each in cells], pl.String))
        return pl.DataFrame(files + keys + own)


def _moments(name: str, records: Sequence[Record]) -> pl.Series:
    """Times or row numbers, or text if the inputs differ in which they have."""
    counts = pl.Series(name, [getattr(record, name) for record in records], pl.Int64)
    kinds: dict[str, Any] = {"rows": pl.Int64, "plain": pl.Datetime("us"), "UTC": pl.Datetime("us", "UTC")}
    clocks = {record.clock for record in records} or {"plain"}
    if len(clocks) == 1:
        return counts.cast(kinds[clocks.pop()])
    texts = {clock: flattened(counts.cast(kinds[clock])).cast(pl.String).to_list() for clock in clocks}
    return pl.Series(name, [texts[record.clock][place] for place, record in enumerate(records)])
