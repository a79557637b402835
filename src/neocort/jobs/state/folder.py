"""A state folder: opening it, and what it holds every run to."""

import dataclasses
import hashlib
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from neocort.core.atomic import sync_folder
from neocort.files import Layout
from neocort.jobs.job import Key
from neocort.jobs.state.incidents import Records
from neocort.jobs.state.ledger import NAME, Ledger, StateError
from neocort.jobs.state.migrations import MIGRATIONS
from neocort.jobs.state.models import Models
from neocort.jobs.state.watermarks import Watermarks


class State:
    """An open state folder. Nothing in it changes until `commit`."""

    def __init__(self, folder: Path, ledger: Ledger) -> None:
        self.folder, self.ledger = folder, ledger
        self.marks = Watermarks(ledger)
        self.models = Models(folder, ledger, self.marks)
        self.incidents = Records(ledger, self.marks)

    def hold_to(self, settings: dict[str, Any]) -> None:
        """Refuse settings other than those that anything here was learned with."""
        held = self._binding("settings", {})
        if held.get("model") == "streams.Detector":
            held.setdefault("kind", "auto")  # A state may be older than this parameter.
        for name, stored in held.items():
            if (given := settings.get(name)) != stored:
                raise StateError(
                    f"{self.folder}: was made with {name} {_shown(stored)}, not {_shown(given)}; "
                    "use the same again, or another --state"
                )
        self.ledger.put("settings", None, settings)

    def release(self, setting: str) -> None:
        """Let one setting change."""
        settings = self.ledger.get("settings", None, {})
        self.ledger.put("settings", None, {name: each for name, each in settings.items() if name != setting})

    @property
    def layout(self) -> Layout | None:
        """How the last input was read, once anything has been learned."""
        stored = self._binding("layout", None)
        return None if stored is None else Layout(**stored)

    def remember(self, layout: Layout) -> None:
        """Keep how an input was read, for the next."""
        self.ledger.put("layout", None, dataclasses.asdict(layout))

    def within(self, file: str) -> Path:
        """Where the state of one file of a folder is."""
        return self.folder / "files" / hashlib.sha256(os.fsencode(file)).hexdigest()[:32]

    def files(self, *, untold: bool = False) -> list[str]:
        """The files of a folder input, or only those whose last run may have alerts still to tell."""
        return [name for name, under_way in self.ledger.read_all("file") if under_way or not untold]

    def forget(self, key: Key) -> None:
        """Delete what a key has learned, and the record of its rows."""
        stream = self.marks.find(key).number
        self.models.replace(stream, None)
        self.ledger.execute("DELETE FROM history WHERE stream = ?", stream)
        self.ledger.put("untold", stream, None)
        self.incidents.forget(stream)
        self.marks.remove(key)

    def commit(self, *, durable: bool = True) -> None:
        """A commit is atomic and outlasts the process. A durable one also waits for the disk."""
        self.models.commit(durable=durable)

    def _binding(self, kind: str, default: Any) -> Any:
        """A state that has learned nothing holds to nothing."""
        used = self.marks.active or self.ledger.has("archived") or (self.folder / "files").exists()
        return self.ledger.get(kind, None, default) if used else default


@contextmanager
def open_state(folder: Path) -> Iterator[State]:
    """Lock a state folder, which is made if it is not there. What is not committed in the block is undone."""
    if folder.is_file() and not folder.stat().st_size:  # as `mktemp` leaves it
        folder.unlink()
    if folder.exists() and not (folder / NAME).exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise StateError(f"{folder}: is not neocort's state; name a new or empty folder with --state")
    make_folder(folder)
    with closing(Ledger(folder, MIGRATIONS)) as ledger:
        state = State(folder, ledger)
        state.models.sweep()
        try:
            yield state
        finally:
            with suppress(StateError, OSError):  # The next run sweeps too.
                state.models.sweep()


def make_folder(folder: Path) -> None:
    """Make a folder and those above it, so that they outlast a power cut."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    for path in missing:
        sync_folder(path.parent)


def _shown(setting: Any) -> str:
    if isinstance(setting, list) and setting:
        return ", ".join("=".join(each) if isinstance(each, list) else repr(each) for each in setting)
    return "(none)" if setting in (None, []) else repr(setting)
