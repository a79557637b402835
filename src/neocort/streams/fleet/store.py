"""Where a driver's models are while they are not in memory."""

import shutil
import tempfile
import weakref
from collections.abc import Hashable
from pathlib import Path
from typing import Any, Protocol

from neocort.core.model import load
from neocort.streams.fleet.partitions import Partition


class Store(Protocol):
    """A store of models by key."""

    def fetch(self, key: Any) -> Any:
        """The key's model, or None if it has none yet."""

    def note(self, partition: Partition, model: Any) -> None:
        """Hear that a model has taken these rows."""

    def spill(self, key: Any, model: Any) -> None:
        """Keep a model that is about to leave memory."""


class TemporaryStore:
    """Models in a temporary folder that goes when the store does. Files are numbered: a key is no path."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._files: dict[Hashable, Path] = {}

    def fetch(self, key: Hashable) -> Any:
        return load(self._files[key]) if key in self._files else None

    def note(self, partition: Partition, model: Any) -> None:
        """Nothing is written until it must be."""

    def spill(self, key: Hashable, model: Any) -> None:
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="neocort-"))
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        file = self._files.get(key, self._folder / f"{len(self._files)}.npz")
        model.save(file)
        self._files[key] = file
