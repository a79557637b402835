"""Running many models by key: on threads, within a budget of memory, with the idle ones on a store."""

import dataclasses
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

from neocort.core.threads import cores, in_threads
from neocort.streams.fleet.partitions import Partition
from neocort.streams.fleet.store import Store, TemporaryStore

DEFAULT_MEMORY = 2 * 2**30

_OBJECT_BYTES = 64 * 2**10  # what Python adds to a model's arrays
_ROWS_PER_WEIGHING = 256
_CELLS_WORTH_THREADS = 2000


class Executor:
    """Does work on this machine, with a thread for each core that the process may use."""

    def __init__(self, workers: int | None = None) -> None:
        self.threads = workers or cores()
        self._turns = threading.Semaphore(self.threads)  # Several drivers may share the executor.

    def bundles(self, partitions: Sequence[Partition]) -> list[Sequence[Partition]]:
        """The partitions in the groups that are worth one piece of work."""
        return [[partition] for partition in partitions]

    def do(self, work: Callable[[], Any]) -> Any:
        """Call a function. It pickles, so another executor may call it anywhere."""
        with self._turns:
            return work()


@dataclasses.dataclass
class _Resident:
    model: Any
    size: int = 0
    unweighed_rows: int = _ROWS_PER_WEIGHING


class Driver:
    """Runs models by key, and keeps the most recently used in `memory` bytes and the rest on a store."""

    def __init__(self, new: Callable[[], Any], store: Store, executor: Executor, memory: int) -> None:
        self.new, self._store, self._executor, self._memory = new, store, executor, memory
        self._residents: OrderedDict[Hashable, _Resident] = OrderedDict()
        self._busy: set[Hashable] = set()
        self._lock = threading.Lock()
        self.nbytes = 0

    def model(self, key: Hashable) -> Any:
        """The key's model from memory or from the store, or None."""
        resident = self._residents.get(key)
        return self._store.fetch(key) if resident is None else resident.model

    def run(
        self,
        partitions: Sequence[Partition],
        *,
        learn: bool = True,
        last: bool = False,
        tick: Callable[[int], None] = lambda rows: None,
    ) -> list[Any]:
        """The results of partitions with distinct keys. After the `last` run no model is held.

        `tick` is told how many more rows are done, and may raise to abandon the rest.
        """
        ordered = sorted(partitions, key=lambda partition: partition.key not in self._residents)
        bundles = self._executor.bundles(ordered)
        threads = min(self._executor.threads, len(bundles))
        advance = partial(self._advance, learn=learn, last=last)
        threaded = sum(partition.values.size for partition in partitions) >= _CELLS_WORTH_THREADS
        results: dict[Hashable, Any] = {}
        for done in in_threads(advance, bundles, threads if threaded else 1):
            results |= {partition.key: result for partition, result in done}
            tick(sum(len(partition.values) for partition, _ in done))
        return [results[partition.key] for partition in partitions]

    def admit(self, key: Hashable, model: Any, rows: int = 0) -> None:
        """Hold a model that has just taken some rows, and spill the idlest to make room."""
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
                self._store.spill(idle[0], self._residents[idle[0]].model)
                self.nbytes -= self._residents.pop(idle[0]).size

    def drop(self, key: Hashable) -> None:
        """Let go of a key's model, so that it is next fetched from the store."""
        with self._lock:
            if key in self._residents:
                self.nbytes -= self._residents.pop(key).size

    def _idlest(self, spared: Hashable) -> tuple[Hashable] | None:
        return next(((key,) for key in self._residents if key not in self._busy and key != spared), None)

    def _advance(
        self, partitions: Sequence[Partition], learn: bool, last: bool
    ) -> list[tuple[Partition, Any]]:
        keys = [partition.key for partition in partitions]
        keep = not (last and isinstance(self._store, TemporaryStore))
        with self._lock:
            self._busy.update(keys)
        try:
            models = list(map(self.model, keys))
            outcomes = self._executor.do(partial(_run_each, self.new, models, partitions, learn, keep))
            for partition, (model, _) in zip(partitions, outcomes, strict=True):
                self._store.note(partition, model)
                if not last:
                    self.admit(partition.key, model, len(partition.values))
        finally:
            self._busy.difference_update(keys)
        return [(partition, result) for partition, (_, result) in zip(partitions, outcomes, strict=True)]


def _run_each(
    new: Callable[[], Any], models: list[Any], partitions: Sequence[Partition], learn: bool, keep: bool
) -> list[tuple[Any, Any]]:
    """Each partition's model, if it is to be kept, and its results. A model that is None is made new."""
    outcomes = []
    for known, partition in zip(models, partitions, strict=True):
        model = new() if known is None else known
        outcomes.append((model if keep else None, model.run(partition.values, partition.dated, learn=learn)))
    return outcomes


def maker(model: Any, **changes: Any) -> Callable[[], Any]:
    """What makes untrained models with this one's parameters. It pickles without the model's state."""
    parameters = {field.name: getattr(model, field.name) for field in dataclasses.fields(model)}
    kind: Callable[..., Any] = type(model)
    return partial(kind, **parameters | changes)
