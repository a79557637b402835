"""A state's keys: how far each has come, and the archive of those that have fallen silent."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from neocort.jobs.job import Key
from neocort.jobs.state.ledger import Ledger

SILENT_STEPS = 100
"""A key is archived after so many of the streams' usual steps without a row, and at least a day."""


@dataclass
class Watermark:
    """How far one key has come. Times are microseconds since 1970, or whatever the time column counts."""

    number: int
    """Names the stream in the ledger, whatever becomes of its key."""
    rows: int = 0
    """How many rows were scored."""
    latest: float = -math.inf
    """The greatest time among them."""
    last: float = -math.inf
    """The time of the last row that had a value and came in its turn."""
    recent: list[float] = field(default_factory=list)
    """The last two times that came in their turn."""
    saved: float = -math.inf
    """What `last` was when its model file was written."""
    floor: float = -math.inf
    """Layout 1 kept no history, so rows up to this time count as scored."""
    checksum: int | None = None
    """Where layout 1 kept no values, the CRC-32 that it had for the first row just above the floor."""

    @property
    def end(self) -> float:
        """When the key was last heard from."""
        return self.last if self.last > -math.inf else self.latest


class Watermarks:
    """The mark of every key. Those of archived keys stay in the ledger until they are asked for."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.active = self._read("mark")

    def archived(self) -> dict[Key, Watermark]:
        """The keys that have fallen silent."""
        return self._read("archived")

    def find(self, key: Key) -> Watermark:
        """A key's mark. If the key is new, so is the mark, and it has no number until it is activated."""
        return self.active.get(key) or Watermark(**self._ledger.get("archived", key, {"number": 0}))

    def activate(self, key: Key, mark: Watermark) -> None:
        """Count a key among the active ones, since it has rows to score."""
        if key not in self.active:
            if not mark.number:
                mark.number = self._ledger.get("streams", None, 0) + 1
                self._ledger.put("streams", None, mark.number)
            self.active[key] = mark
            self._ledger.put("archived", key, None)
            self.save(key)

    def save(self, key: Key) -> None:
        """Make an active key's mark part of the next commit."""
        self._ledger.put("mark", key, vars(self.active[key]))

    def silence(self, least: float) -> float:
        """The time without a row after which a key is silent."""
        steps = [abs(mark.recent[1] - mark.recent[0]) for mark in self.active.values() if mark.recent[1:]]
        return max(least, SILENT_STEPS * float(np.median(steps or 0))) or math.inf

    def archive(self, keys: Iterable[Key]) -> None:
        """Stop counting these keys. All that they learned is kept, and a new row brings them back."""
        for key in keys:
            self._ledger.put("archived", key, vars(self.active.pop(key)))
            self._ledger.put("mark", key, None)

    def extend_keys(self, cells: Key) -> None:
        """Add cells to every key, for new key columns."""
        for kind in ("mark", "archived"):
            for key, mark in self._ledger.read_all(kind):
                self._ledger.put(kind, key, None)
                self._ledger.put(kind, [*key, *cells], mark)
        self.active = self._read("mark")

    def remove(self, key: Key) -> None:
        """Delete a key's mark."""
        self.active.pop(key, None)
        for kind in ("mark", "archived"):
            self._ledger.put(kind, key, None)

    def _read(self, kind: str) -> dict[Key, Watermark]:
        return {tuple(key): Watermark(**mark) for key, mark in self._ledger.read_all(kind)}
