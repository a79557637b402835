"""A state's models.

A key's model is its last model file, and a journal in the ledger of the few rows learned since. Model files
are never overwritten, so the ledger's commit is the only moment at which the state changes.
"""

import json
import re
import secrets
from collections.abc import Callable, Iterable
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from neocort.core.atomic import sync_folder
from neocort.core.model import load, rebuild
from neocort.core.times import NO_TIME, ZonedTimes
from neocort.jobs.job import Key
from neocort.jobs.state.ledger import Ledger, StateError
from neocort.jobs.state.watermarks import Watermark, Watermarks
from neocort.streams import Detector
from neocort.streams.fleet.partitions import Partition
from neocort.streams.local_time import still_to_come
from neocort.tables.messages import quoted

JOURNAL_ROWS = 1024
"""The most rows that are kept in place of writing their model again."""

ADJUSTABLE = ("sensitivity", "direction", "min_change", "timezone", "holidays", "ignore_spans")
"""The parameters that may change between runs, since what a model has learned still holds."""

_MODEL_FILE = re.compile(r"[0-9a-f]{32}\.npz|\.[0-9a-f]+\.part")


class Models:
    """A store of models that lasts. Changes are noted, then accepted once their output is written."""

    def __init__(self, folder: Path, ledger: Ledger, marks: Watermarks) -> None:
        self._state_folder, self._folder, self._ledger, self._marks = folder, folder / "models", ledger, marks
        self._new: Callable[[], Any] = lambda: None
        self._model: Any = None
        self._parameters: dict[str, Any] = {}
        self._journal_rows: dict[int, int] = {}
        self._noted: list[tuple[int, Partition | str]] = []
        self._uncommitted: set[str] = set()
        self._superseded: list[str] = []

    def use(self, new: Callable[[], Any], model: Any) -> None:
        """Hear what makes a key's first model, and take this run's adjustable parameters from one."""
        self._new, self._model = new, model
        given = {name: getattr(model, name) for name in ADJUSTABLE if hasattr(model, name)}
        self._parameters = {  # Each entry of a journal repeats these, so unused controls are left out.
            name: value
            for name, value in given.items()
            if name == "sensitivity" or value != getattr(type(model), name)
        }

    def saved(self, stream: int) -> Any:
        """A stream's model as its file has it, without the journal, or None."""
        model = self._from_file(stream)
        return None if model is None else _adjusted(model, self._parameters)

    def _from_file(self, stream: int) -> Any:
        name = self._ledger.get("model", stream)
        return None if name is None else load(self._folder / name)

    def fetch(self, key: Key) -> Any:
        return self.load(self._marks.active[key].number)

    def load(self, stream: int) -> Any:
        """A stream's model with all that was accepted, or None. Each call makes another."""
        model = self._from_file(stream)
        self._journal_rows[stream] = 0
        for parameters, entries in groupby(self._ledger.read("rows", stream), itemgetter("parameters")):
            rows = [row for entry in entries for row in _journalled(entry)]
            values, times, offsets = zip(*rows, strict=True)
            model = _adjusted(self._new() if model is None else model, parameters)
            kind = float if isinstance(values[0], list) else object
            model.run(
                np.array(values, kind), ZonedTimes(np.array(times, "datetime64[us]"), np.array(offsets))
            )
            self._journal_rows[stream] += len(rows)
        return None if model is None else _adjusted(model, self._parameters)

    def note(self, partition: Partition, model: Any) -> None:
        stream = self._marks.active[partition.key].number
        rows = self._journal_rows[stream] + len(partition.values)
        self._noted.append((stream, partition if rows <= JOURNAL_ROWS else self._save(model)))
        self._journal_rows[stream] = rows if rows <= JOURNAL_ROWS else 0

    def spill(self, key: Key, model: Any) -> None:
        """All that it has learned is noted already."""

    def accept(self) -> set[int]:
        """Make what was noted part of the next commit, and return the streams that have new files."""
        noted, self._noted = self._noted, []
        for stream, change in noted:
            if isinstance(change, Partition):
                self._journal(stream, change)
            else:
                self.replace(stream, change)
                self._uncommitted.add(change)
        return {stream for stream, change in noted if isinstance(change, str)}

    def rewind(self, mark: Watermark, rows: Partition, keep_file: bool) -> None:
        """Make these the only rows that a stream has learned since its model file, or without one, at all."""
        self._ledger.put("rows", mark.number, None)
        if not keep_file:
            self.replace(mark.number, None)
            mark.saved = -np.inf
        self._journal(mark.number, rows)
        self._marks.save(rows.key)

    def replace(self, stream: int, name: str | None) -> None:
        """Give a stream another model file, or none, and an empty journal."""
        for old in self._ledger.read("model", stream):
            if old in self._uncommitted:
                (self._folder / old).unlink()
            else:
                self._superseded.append(old)
        self._ledger.put("model", stream, name)
        self._ledger.put("rows", stream, None)

    def commit(self, *, durable: bool) -> None:
        """Commit the ledger, after the model files that it names and before deleting those it does not."""
        if self._uncommitted:
            sync_folder(self._folder)
        self._ledger.commit(durable=durable)
        self._uncommitted = set()
        while durable and self._superseded:  # Until then, a power cut could bring back the need for them.
            (self._folder / self._superseded.pop()).unlink(missing_ok=True)

    def sweep(self) -> None:
        """Go back to the last commit, and delete the model files that it does not use."""
        self._ledger.rollback()
        self._ledger.commit(durable=True)
        wanted = {name for _, name in self._ledger.read_all("model")}
        found = {file.name for file in self._folder.glob("*") if _MODEL_FILE.fullmatch(file.name)}
        if missing := wanted - found:
            raise self._ledger.damage(f"the model file {quoted(sorted(missing), 1)} is missing")
        for name in found - wanted:
            (self._folder / name).unlink()

    def _journal(self, stream: int, rows: Partition) -> None:
        """Rows that were still to come are left out, since their time may have come by the replay."""
        rows = without_rows_to_come(rows, self._model)
        times = [None] * len(rows.values) if rows.times is None else _microseconds(rows.times)
        offsets = {} if rows.offsets is None else {"offsets": rows.offsets.tolist()}
        if times:
            entry = {
                "times": times,
                **offsets,
                "values": rows.values.tolist(),
                "parameters": self._parameters,
            }
            self._ledger.add("rows", stream, entry)

    def _save(self, model: Any) -> str:
        name = f"{secrets.token_hex(16)}.npz"
        try:
            if not self._folder.exists():
                self._folder.mkdir(exist_ok=True)
                sync_folder(self._state_folder)
            model.save(self._folder / name)
        except OSError as error:
            raise StateError(f"{self._state_folder}: cannot be written: {error.strerror or error}") from None
        return name


def without_rows_to_come(rows: Partition, model: Any) -> Partition:
    """The rows that this kind of model takes. A detector passes over blank rows whose time has not come."""
    if not isinstance(model, Detector) or rows.times is None:
        return rows
    zoned = rows.offsets is not None or model.timezone is not None
    coming = still_to_come(rows.values, rows.times.view(np.int64), zoned=zoned)
    return rows if coming is None else rows.take(~coming)


def _adjusted(model: Any, parameters: dict[str, Any]) -> Any:
    """The model with these parameters, and all that it has learned. Any that they lack has its default."""
    wanted = {name: getattr(type(model), name) for name in ADJUSTABLE if hasattr(model, name)} | parameters
    if json.dumps([getattr(model, name) for name in wanted]) == json.dumps([*wanted.values()]):
        return model
    description, arrays = model.snapshot()
    return rebuild(description | {"parameters": description["parameters"] | wanted}, arrays)


def _journalled(entry: dict[str, Any]) -> Iterable[tuple[Any, int | None, int]]:
    """Each row's values, time and offset."""
    offsets = entry.get("offsets") or [NO_TIME] * len(entry["times"])
    return zip(entry["values"], entry["times"], offsets, strict=True)


def _microseconds(times: Any) -> list[int | None]:
    return [None if time == NO_TIME else time for time in times.view(np.int64).tolist()]
