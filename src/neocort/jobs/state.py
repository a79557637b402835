"""What a run leaves for the next. `docs/command.md` gives the layout.

A key's model is its last model file, and the few rows learned since, which are kept in the ledger. Model
files are never overwritten, so the ledger's commit is the only moment at which the state changes.
"""

import hashlib
import os
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from neocort.core.model import load
from neocort.core.times import NO_TIME
from neocort.jobs.job import Key
from neocort.jobs.ledger import NAME, Ledger, StateError
from neocort.jobs.overlap import Mark
from neocort.streams.pool import Portion
from neocort.tables.messages import quoted

JOURNAL_ROWS = 1024
"""The most rows that are kept in place of writing their model again."""

_MODEL_FILE = re.compile(r"[0-9a-f]{32}\.npz|\.[0-9a-f]+\.part")


class State:
    """A shelf of models that lasts. Changes are noted, then accepted once their output is written."""

    def __init__(self, folder: Path, ledger: Ledger) -> None:
        self.folder, self.ledger = folder, ledger
        self.marks = {tuple(key): Mark(*mark) for key, mark in ledger.read_all("mark")}
        self.new: Callable[[], Any] = lambda: None
        """Makes the model that a key's first rows went to."""
        self._models = folder / "models"
        self._journal_rows: dict[Any, int] = {}
        self._noted: list[Portion | tuple[Any, str]] = []
        self._uncommitted: set[str] = set()
        self._superseded: list[str] = []

    def hold_to(self, settings: dict[str, Any]) -> None:
        """Refuse settings other than those that anything here was learned with."""
        for name, stored in self.settings.items():
            if (given := settings.get(name)) != stored:
                raise StateError(
                    f"{self.folder}: was made with {name} {_shown(stored)}, not {_shown(given)}; "
                    "use the same again, or another --state"
                )
        self.ledger.put("settings", None, settings)

    @property
    def settings(self) -> dict[str, Any]:
        """What the state is held to. Until it has learned something, that is nothing."""
        used = self.marks or (self.folder / "files").exists()
        return dict(self.ledger.get("settings", None, {})) if used else {}

    def within(self, file: str) -> Path:
        """Where the state of one file of a folder is."""
        (self.folder / "files").mkdir(exist_ok=True)
        return self.folder / "files" / hashlib.sha256(os.fsencode(file)).hexdigest()[:32]

    def fetch(self, key: Key) -> Any:
        model = None if (name := self.ledger.get("model", key)) is None else load(self._models / name)
        journal = self.ledger.read("rows", key)
        values = [row for entry in journal for row in entry["values"]]
        self._journal_rows[key] = len(values)
        if values:
            model = self.new() if model is None else model
            times = np.array([time for entry in journal for time in entry["times"]], "datetime64[us]")
            model.run(np.array(values, float if isinstance(values[0], list) else object), times)
        return model

    def note(self, portion: Portion, model: Any) -> None:
        rows = self._journal_rows[portion.key] + len(portion.values)
        self._noted.append(portion if rows <= JOURNAL_ROWS else (portion.key, self._save(model)))
        self._journal_rows[portion.key] = rows if rows <= JOURNAL_ROWS else 0

    def park(self, key: Key, model: Any) -> None:
        """All that it has learned is noted already."""

    def accept(self, marks: dict[Key, Mark]) -> None:
        """Make what was noted part of the next commit, with each key's new mark."""
        for change in self._noted:
            if isinstance(change, Portion):
                times = [None] * len(change.values) if change.times is None else _microseconds(change.times)
                self.ledger.add("rows", change.key, {"times": times, "values": change.values.tolist()})
            else:
                self._replace_model(*change)
        self._noted = []
        for key, mark in marks.items():
            self.ledger.put("mark", key, mark)
        self.marks |= marks

    def commit(self, *, durable: bool = True) -> None:
        if self._uncommitted and os.name == "posix":  # The new files' names must last as well.
            descriptor = os.open(self._models, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        self.ledger.commit(durable=durable)
        self._uncommitted = set()
        while durable and self._superseded:  # Until then, a power cut could bring back the need for them.
            (self._models / self._superseded.pop()).unlink(missing_ok=True)

    def sweep(self) -> None:
        """Go back to the last commit, and delete the model files that it does not use."""
        self.ledger.rollback()
        self.ledger.commit(durable=True)
        wanted = {name for _, name in self.ledger.read_all("model")}
        found = {file.name for file in self._models.glob("*") if _MODEL_FILE.fullmatch(file.name)}
        if missing := wanted - found:
            raise self.ledger.damage(f"the model file {quoted(sorted(missing), 1)} is missing")
        for name in found - wanted:
            (self._models / name).unlink()

    def _save(self, model: Any) -> str:
        name = f"{secrets.token_hex(16)}.npz"
        try:
            self._models.mkdir(exist_ok=True)
            model.save(self._models / name)
        except OSError as error:
            raise StateError(f"{self.folder}: cannot be written: {error.strerror or error}") from None
        return name

    def _replace_model(self, key: Any, name: str) -> None:
        for old in self.ledger.read("model", key):
            if old in self._uncommitted:
                (self._models / old).unlink()
            else:
                self._superseded.append(old)
        self._uncommitted.add(name)
        self.ledger.put("model", key, name)
        self.ledger.put("rows", key, None)


@contextmanager
def open_state(folder: Path) -> Iterator[State]:
    """Lock a state folder, which is made if it is not there. What is not committed in the block is undone."""
    if folder.is_file() and not folder.stat().st_size:  # as `mktemp` leaves it
        folder.unlink()
    if folder.exists() and not (folder / NAME).exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise StateError(f"{folder}: is not neocort's state; name a new or empty folder with --state")
    folder.mkdir(parents=True, exist_ok=True)
    with closing(Ledger(folder)) as ledger:
        state = State(folder, ledger)
        state.sweep()
        try:
            yield state
        finally:
            with suppress(StateError, OSError):  # The next run sweeps too.
                state.sweep()


def _microseconds(times: Any) -> list[int | None]:
    return [None if time == NO_TIME else time for time in times.view(np.int64).tolist()]


def _shown(setting: Any) -> str:
    if isinstance(setting, list) and setting:
        return ", ".join(map(repr, setting))
    return "(none)" if setting in (None, []) else repr(setting)
