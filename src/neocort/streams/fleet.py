"""One model for each key, on all cores, with the idle ones on disk."""

import dataclasses
import json
import os
import shutil
import tempfile
import threading
import weakref
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from neocort.core.checks import as_floats, require, whole
from neocort.core.errors import InputError, ModelFileError
from neocort.core.model import Model, load, rebuild
from neocort.core.struct import Arrays, take
from neocort.core.times import as_times
from neocort.htm.vocabulary import as_labels
from neocort.streams.detector import Detector
from neocort.streams.event_detector import EventDetector
from neocort.streams.stream_model import StreamModel

DEFAULT_MEMORY = 2 * 2**30

_OBJECT_BYTES = 64 * 2**10  # what Python adds to a model's arrays
_ROWS_PER_WEIGHING = 256
_CELLS_WORTH_THREADS = 2000


class Portion(NamedTuple):
    """Consecutive rows of one key."""

    key: Hashable
    values: NDArray[Any]
    times: NDArray[np.datetime64] | None


class Shelf(Protocol):
    """Where a pool's models are while they are not in memory."""

    def fetch(self, key: Any) -> Any:
        """The key's model, or None if it has none yet."""

    def note(self, portion: Portion, model: Any) -> None:
        """Hear that a model has taken these rows."""

    def park(self, key: Any, model: Any) -> None:
        """Keep a model that is about to leave memory."""


class ScratchShelf:
    """Models in a temporary folder that goes when the shelf does. Files are numbered: a key is no path."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._files: dict[Hashable, Path] = {}

    def fetch(self, key: Hashable) -> Any:
        return load(self._files[key]) if key in self._files else None

    def note(self, portion: Portion, model: Any) -> None:
        """Nothing is written until it must be."""

    def park(self, key: Hashable, model: Any) -> None:
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="neocort-"))
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        file = self._files.get(key, self._folder / f"{len(self._files)}.npz")
        model.save(file)
        self._files[key] = file


class Work(NamedTuple):
    """Rows for some models. It pickles, so it can be done anywhere."""

    new: Callable[[], Any]
    models: list[Any]
    """None where a new one is needed."""
    portions: Sequence[Portion]
    learn: bool
    keep: bool
    """Whether the models are wanted afterwards."""

    def do(self) -> list[tuple[Any, Any]]:
        """Each portion's model and results."""
        outcomes = []
        for known, portion in zip(self.models, self.portions, strict=True):
            model = self.new() if known is None else known
            results = model.run(portion.values, portion.times, learn=self.learn)
            outcomes.append((model if self.keep else None, results))
        return outcomes


class Engine:
    """Does work on this machine, with a thread for each core that the process may use."""

    def __init__(self, workers: int | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.threads = workers or cores or 1
        self._turns = threading.Semaphore(self.threads)  # Several pools may share the engine.

    def bundles(self, portions: Sequence[Portion]) -> list[Sequence[Portion]]:
        """The portions in the groups that are worth one piece of work."""
        return [[portion] for portion in portions]

    def do(self, work: Work) -> list[tuple[Any, Any]]:
        with self._turns:
            return work.do()


@dataclasses.dataclass
class _Resident:
    model: Any
    size: int = 0
    unweighed_rows: int = _ROWS_PER_WEIGHING


class Pool:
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
            outcomes = self._engine.do(Work(self.new, list(map(self.model, keys)), portions, learn, keep))
            for portion, (model, _) in zip(portions, outcomes, strict=True):
                self._shelf.note(portion, model)
                if not last:
                    self.admit(portion.key, model, len(portion.values))
        finally:
            self._busy.difference_update(keys)
        return [(portion, result) for portion, (_, result) in zip(portions, outcomes, strict=True)]


def in_threads(function: Callable[..., Any], items: Iterable[Any], threads: int) -> Iterator[Any]:
    """`map` on threads. If it is abandoned, the calls under way finish and no other starts."""
    if threads < 2:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as executor:
        yield from executor.map(function, items)


def maker(model: Any, **changes: Any) -> Callable[[], Any]:
    """What makes untrained models with this one's parameters. It pickles without the model's state."""
    parameters = {field.name: getattr(model, field.name) for field in dataclasses.fields(model)}
    kind: Callable[..., Any] = type(model)
    return partial(kind, **parameters | changes)


def numbering() -> defaultdict[Any, int]:
    """A mapping that gives each new key the next number."""
    return defaultdict(count().__next__)


def group_rows(numbers: NDArray[np.integer]) -> list[NDArray[np.intp]]:
    """The rows of each number that occurs, in order.

    >>> group_rows(np.array([7, 2, 7]))
    [array([1]), array([0, 2])]
    """
    if len(numbers) < 2:
        return [np.arange(1)] * len(numbers)
    narrow = numbers.astype(np.min_scalar_type(numbers.max()))  # NumPy has a radix sort for up to 16 bits
    order = np.argsort(narrow, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(narrow[order])) + 1)


def scatter(empty: NDArray[Any], parts: Iterable[Any], groups: Sequence[Any], rows: int) -> NDArray[Any]:
    """One array like `empty`, with each part at the rows of its group."""
    merged = np.zeros((rows, *empty.shape[1:]), empty.dtype)
    for part, group in zip(parts, groups, strict=True):
        merged[group] = part
    return merged


@dataclasses.dataclass(frozen=True, eq=False)
class Fleet(Model[Any]):
    """One model for each key. Its results are those of running each key's rows alone.

    Args:
        model: Whose class and parameters each key's model gets. What it has learned is not used.
        workers: How many threads to use. By default, one for each core.
        memory: The bytes of models to hold. Beyond that, the idlest wait in a temporary folder.

    >>> fleet = Fleet()
    >>> fleet.run([41.5, 0.2, 42.0], keys=["web-1", "web-2", "web-1"]).alert
    array([False, False, False])
    >>> fleet.step(0.3, key="web-2").status, fleet.keys
    ('learning', ('web-1', 'web-2'))
    """

    model: Any = dataclasses.field(default_factory=Detector)
    _: dataclasses.KW_ONLY
    workers: int | None = None
    memory: int = DEFAULT_MEMORY

    def _checked(self) -> dict[str, Any]:
        require(isinstance(self.model, StreamModel | EventDetector), "model must be one such as Detector()")
        workers = None if self.workers is None else whole("workers", self.workers, 1)
        return {"model": maker(self.model)(), "workers": workers, "memory": whole("memory", self.memory, 0)}

    def _new_state(self) -> Pool:
        model = self.model  # It never learns, but takes the first row, so that all keys have its fields.
        vars(self)["_keys"] = {}
        new = lambda: maker(model, fields=model.field_names)()  # noqa: E731
        return Pool(new, ScratchShelf(), Engine(self.workers), self.memory)

    @property
    def keys(self) -> tuple[Any, ...]:
        """Every key so far, in order of arrival."""
        return tuple(vars(self)["_keys"])

    def member(self, key: Any) -> Any:
        """A copy of one key's model."""
        with self.lock:
            if (model := self.state.model(_plain(key))) is None:
                raise InputError(f"the fleet has no key {key!r}")
            return rebuild(*model.snapshot())

    def step(self, value: Any, time: Any = None, learn: bool = True, *, key: Any) -> Any:
        """Give one row to one key's model, as its own `step` takes it."""
        key = _plain(key)
        with self.lock:
            if not self.model.field_names:
                self.model.step(value, time, learn=False)
            model = self.state.model(key) or self.state.new()
            result = model.step(value, time, learn=learn)
            self._admit(key, model, rows=1)
        return result

    def run(self, values: Any, times: Any = None, learn: bool = True, *, keys: Any) -> Any:
        """Take many rows of many keys, and return what the model's own `run` would for those rows.

        `keys` has a key for each row: text, a number, or a tuple of them. With a table it names one column
        or several.
        """
        with self.lock:
            nothing = self.state.new().run([])
            if not hasattr(values, "columns"):
                return self._run(nothing, values, times, learn, keys)
            from neocort.streams.frames import join_frame, split_frame

            join_frame(values[:0], nothing.columns())  # A clash of names must show before any change.
            row_keys, rest = _split_keys(values, [keys] if isinstance(keys, str) else list(keys))
            self.model.run(rest[:1], times if times is None or isinstance(times, str) else None, learn=False)
            numbers, instants, _ = split_frame(rest, times, self.model.field_names)
            dated = None if instants is None else instants.view("datetime64[us]")
            return join_frame(values, self._run(nothing, numbers, dated, learn, row_keys).columns())

    def _run(self, nothing: Any, values: Any, times: Any, learn: bool, keys: Any) -> Any:
        events = isinstance(self.model, EventDetector)
        values = np.array(as_labels(values, "events"), object) if events else as_floats(values)
        times = None if times is None else as_times(times).view("datetime64[us]")
        numbers = numbering()
        groups = group_rows(np.fromiter(map(numbers.__getitem__, _row_keys(keys)), np.int64))
        rows = sum(map(len, groups))
        if values.shape[:1] != (rows,) or (times is not None and len(times) != rows):
            raise InputError(f"there are {rows} keys, so there must be as many rows of values and times")
        self.model.run(values[:1], learn=False)
        portions = [
            Portion(key, values[group], None if times is None else times[group])
            for key, group in zip(numbers, groups, strict=True)
        ]
        vars(self)["_keys"].update(dict.fromkeys(numbers))
        return _merged(nothing, self.state.run(portions, learn=learn), groups, rows)

    def _admit(self, key: Hashable, model: Any, rows: int = 0) -> None:
        vars(self)["_keys"][key] = None
        self.state.admit(key, model, rows)

    def _export(self) -> Arrays:
        index = json.dumps([self.model.field_names, self.keys]).encode()
        arrays: Arrays = {"index": np.frombuffer(index, np.uint8)}
        for place, key in enumerate(self.keys):
            model = self.state.model(key) or self.state.new()
            arrays |= {f"{place}/{name}": array for name, array in model.snapshot()[1].items()}
        return arrays

    def _restore(self, arrays: Arrays) -> None:
        members: defaultdict[str, Arrays] = defaultdict(dict)
        for path, array in arrays.items():
            place, _, name = path.partition("/")
            members[place][name] = array
        try:
            fields, keys = json.loads(take(arrays, "index", np.uint8, (None,)).tobytes())
            vars(self)["model"] = maker(self.model, fields=fields)()
            vars(self)["state"] = self._new_state()
            keys = _row_keys(keys)
        except (ValueError, TypeError, RecursionError):
            raise ModelFileError("its list of keys is not valid") from None
        description = self.model.snapshot()[0]
        for number, key in enumerate(keys):
            self._admit(key, rebuild(description, members[str(number)]))


def _plain(key: Any) -> Hashable:
    """A key as JSON can hold it. Missing keys are all None, and a date or the like is its text."""
    if isinstance(key, tuple | list | np.ndarray):
        return tuple(map(_plain, key))
    key = key.item() if isinstance(key, np.number | np.bool_ | np.str_) else key
    if (same := key == key) is not True and same is not np.True_:  # NaN, NaT, or the NA of pandas
        return None
    return key if isinstance(key, str | int | float | None) else str(key)


def _row_keys(keys: Any) -> list[Hashable]:
    if isinstance(keys, str) or not isinstance(keys, Iterable):
        raise InputError("with arrays, keys must have one key for each row")
    return [key if type(key) is str else _plain(key) for key in keys]


def _split_keys(table: Any, names: list[Any]) -> tuple[list[Any], Any]:
    """Each row's key, and the table without the columns that hold it."""
    import narwhals as nw

    frame = nw.from_native(table, eager_only=True)
    if not names or any(name not in frame.columns for name in names):
        raise InputError(f"keys must name columns of the table, which has {frame.columns}")
    columns = [frame.get_column(name).to_list() for name in names]
    return columns[0] if len(names) == 1 else list(zip(*columns, strict=True)), frame.drop(names).to_native()


def _merged(nothing: Any, results: list[Any], groups: Sequence[Any], rows: int) -> Any:
    """Many results as one. What is empty in the result of no rows holds an entry for each row, or by row."""
    changes: dict[str, Any] = {}
    for field in dataclasses.fields(nothing):
        empty, parts = getattr(nothing, field.name), [getattr(each, field.name) for each in results]
        if isinstance(empty, dict):
            pairs = zip(parts, groups, strict=True)
            changes[field.name] = {int(group[row]): part[row] for part, group in pairs for row in part}
        elif isinstance(empty, np.ndarray) and not len(empty):
            changes[field.name] = scatter(empty, parts, groups, rows)
    return dataclasses.replace(nothing, **changes)
