"""Running many models by key: on threads, within a budget of memory, with the idle ones on a shelf."""

import dataclasses
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

from neocort.core.threads import cores, in_threads
from neocort.streams.fleet.portions import Portion
from neocort.streams.fleet.shelf import ScratchShelf, Shelf

DEFAULT_MEMORY = 2 * 2**30

_OBJECT_BYTES = 64 * 2**10  # what Python adds to a model's arrays
_ROWS_PER_WEIGHING = 256
_CELLS_WORTH_THREADS = 2000


class Engine:
    """Does work on this machine, with a thread for each core that the process may use."""

    def __init__(self, workers: int | None = None) -> None:
        self.threads = workers or cores()
        self._turns = threading.Semaphore(self.threads)  # Several drivers may share the engine.

    def bundles(self, portions: Sequence[Portion]) -> list[Sequence[Portion]]:
        """The portions in the groups that are worth one piece of work."""
        return [[portion] for portion in portions]

    def do(self, work: Callable[[], Any]) -> Any:
        """Call a function. It pickles, so another engine may call it anywhere."""
        with self._turns:
            return work()


@dataclasses.dataclass
class _Resident:
    model: Any
    size: int = 0
    unweighed_rows: int = _ROWS_PER_WEIGHING


class Driver:
    """Runs models by key, and keeps the most recently used in `memory` bytes and the rest on a shelf."""

    def __init__(self, new: Callable[[], Any], shelf: Shelf, engine: Engine, memory: int) -> None:
        self.new, self._shelf, self._engine, self._memory = new, shelf, engine, memory
        self._residents: OrderedDict[Hashable, _Resident] = OrderedDict()
        self._busy: set[Hashable] = set()
        self._lock = threading.Lock()
        self.nbytes = 0

    def model(self, key: Hashable) -> Any:
        """The key's model from memory or from the shelf, or None."""
        resident = self._residents.get(key)
        return self._shelf.fetch(key) if resident is None else resident.model

    def run(
        self,
        portions: Sequence[Portion],
        *,
        learn: bool = True,
        last: bool = False,
        tick: Callable[[int], None] = lambda rows: None,
    ) -> list[Any]:
        """The results of portions with distinct keys. After the `last` run no model is held.

        `tick` is told how many more rows are done, and may raise to abandon the rest.
        """
        ordered = sorted(portions, key=lambda portion: portion.key not in self._residents)
        bundles = self._engine.bundles(ordered)
        threads = min(self._engine.threads, len(bundles))
        advance = partial(self._advance, learn=learn, last=last)
        threaded = sum(portion.values.size for portion in portions) >= _CELLS_WORTH_THREADS
        results: dict[Hashable, Any] = {}
        for done in in_threads(advance, bundles, threads if threaded else 1):
            results |= {portion.key: result for portion, result in done}
            tick(sum(len(portion.values) for portion, _ in done))
        return [results[portion.key] for portion in portions]

    def admit(self, key: Hashable, model: Any, rows: int = 0) -> None:
        """Hold a model that has just taken some rows, and park the idlest to make room."""
        with self._lock:
            resident = self._residents.setdefault(key, _Resident(model))
            self._residents.move_to_end(key)
            resident.model = model
            resident.unweighed_rows += rows
            if resident.unweighed_rows >= _ROWS_PER_WEIGHING:
                before, resident.size = resident.size, model.nbytes + _OBJECT_BYTES
                resident.unweighed_rows = 0
                self.nbytes += resident.size - before
            while self.nbytes > self._memory and (idle := self._idlest(key)):
                self._shelf.park(idle[0], self._residents[idle[0]].model)
                self.nbytes -= self._residents.pop(idle[0]).size

    def _idlest(self, spared: Hashable) -> tuple[Hashable] | None:
        return next(((key,) for key in self._residents if key not in self._busy and key != spared), None)

    def _advance(self, portions: Sequence[Portion], learn: bool, last: bool) -> list[tuple[Portion, Any]]:
        keys = [portion.key for portion in portions]
        keep = not (last and isinstance(self._shelf, ScratchShelf))
        with self._lock:
            self._busy.update(keys)
        try:
            models = list(map(self.model, keys))
            outcomes = self._engine.do(partial(_run_each, self.new, models, portions, learn, keep))
            for portion, (model, _) in zip(portions, outcomes, strict=True):
                self._shelf.note(portion, model)
                if not last:
                    self.admit(portion.key, model, len(portion.values))
        finally:
            self._busy.difference_update(keys)
        return [(portion, result) for portion, (_, result) in zip(portions, outcomes, strict=True)]


def _run_each(
    new: Callable[[], Any], models: list[Any], portions: Sequence[Portion], learn: bool, keep: bool
) -> list[tuple[Any, Any]]:
    """Each portion's model, if it is to be kept, and its results. A model that is None is made new."""
    outcomes = []
    for known, portion in zip(models, portions, strict=True):
        model = new() if known is None else known
        outcomes.append((model if keep else None, model.run(portion.values, portion.times, learn=learn)))
    return outcomes


def maker(model: Any, **changes: Any) -> Callable[[], Any]:
    """What makes untrained models with this one's parameters. It pickles without the model's state."""
    parameters = {field.name: getattr(model, field.name) for field in dataclasses.fields(model)}
    kind: Callable[..., Any] = type(model)
    return partial(kind, **parameters | changes)
