"""A model that holds one model for each key."""

import dataclasses
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from neocort.core.arrays import Arrays
from neocort.core.checks import require, whole
from neocort.core.errors import InputError
from neocort.core.jit.struct import json_array, taking_json
from neocort.core.model import Model, rebuild
from neocort.core.times import as_times, offsets_of
from neocort.streams.detections import Detection, Detections, Incident
from neocort.streams.detector import Detector
from neocort.streams.fleet.driver import DEFAULT_MEMORY, Driver, Executor, maker
from neocort.streams.fleet.partitions import Keys, Partition, scatter
from neocort.streams.fleet.store import TemporaryStore
from neocort.streams.frames import answer, check_room, is_series, is_table
from neocort.streams.stream_model import RowModel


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
        require(isinstance(self.model, RowModel), "model must be one such as Detector()")
        workers = None if self.workers is None else whole("workers", self.workers, 1)
        return {"model": maker(self.model)(), "workers": workers, "memory": whole("memory", self.memory, 0)}

    def _new_state(self) -> Driver:
        model = self.model  # It never learns, but takes the first row, so that all keys have its fields.
        vars(self)["_keys"] = {}
        new = lambda: maker(model, fields=model.field_names)()  # noqa: E731
        return Driver(new, TemporaryStore(), Executor(self.workers), self.memory)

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
        if isinstance(result, Detection) and result.incidents:
            result.incidents, result.recoveries = (
                tuple(_keyed(each, key)) for each in (result.incidents, result.recoveries)
            )
        return result

    def run(self, values: Any, times: Any = None, learn: bool = True, *, keys: Any) -> Any:
        """Take many rows of many keys, and return what the model's own `run` would for those rows.

        `keys` has a key for each row: text, a number, or a tuple of them. With a table it names one column
        or several.
        """
        with self.lock:
            if not is_table(values):
                return self._run(values, times, learn, keys)
            check_room(values, self.model.run([]))
            rows = self.model._read_table(values, times, keys)
            self.model._accept(rows)
            flat = is_series(values) and rows.values.ndim == 2
            results = self._run(rows.values[:, 0] if flat else rows.values, rows.dated, learn, rows.keys)
            return answer(values, results, newest_first=rows.layout.newest_first)

    def _run(self, values: Any, times: Any, learn: bool, keys: Any) -> Any:
        values = self.model._as_rows(values)
        offsets = None
        if times is not None:
            utc = as_times(times)
            times, offsets = utc.view("datetime64[us]"), offsets_of(times, utc)
        distinct = Keys()
        numbers = distinct.number(_row_keys(keys))
        rows = len(numbers)
        if values.shape[:1] != (rows,) or (times is not None and len(times) != rows):
            raise InputError(f"there are {rows} keys, so there must be as many rows of values and times")
        self.model.run(values[:1], learn=False)
        nothing = self.model.run(values[:0])
        partitions = distinct.split(numbers, values, times, offsets)
        vars(self)["_keys"].update(dict.fromkeys(distinct))
        return _merged(nothing, self.state.run(partitions, learn=learn), partitions, rows)

    def _admit(self, key: Hashable, model: Any, rows: int = 0) -> None:
        vars(self)["_keys"][key] = None
        self.state.admit(key, model, rows)

    def _export(self) -> Arrays:
        arrays: Arrays = {"index": json_array([self.model.field_names, self.keys])}
        arrays |= self.model._export_layout()
        for place, key in enumerate(self.keys):
            model = self.state.model(key) or self.state.new()
            arrays |= {f"{place}/{name}": array for name, array in model.snapshot()[1].items()}
        return arrays

    def _restore(self, arrays: Arrays) -> None:
        members: defaultdict[str, Arrays] = defaultdict(dict)
        for path, array in arrays.items():
            place, _, name = path.partition("/")
            members[place][name] = array
        with taking_json(arrays, "index", "list of keys") as index:
            fields, keys = index
            vars(self)["model"] = maker(self.model, fields=fields)()
            vars(self)["state"] = self._new_state()
            keys = _row_keys(keys)
        self.model._restore_layout(arrays)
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


def _merged(nothing: Any, results: list[Any], partitions: Sequence[Partition], rows: int) -> Any:
    """Many results as one. What is empty in the result of no rows holds an entry for each row, or by row."""
    changes: dict[str, Any] = {}
    for field in dataclasses.fields(nothing):
        empty, parts = getattr(nothing, field.name), [getattr(each, field.name) for each in results]
        if isinstance(empty, dict):
            pairs = zip(parts, partitions, strict=True)
            changes[field.name] = {int(each.rows[row]): part[row] for part, each in pairs for row in part}
        elif isinstance(empty, np.ndarray) and not len(empty):
            changes[field.name] = scatter(empty, parts, partitions, rows)
    if isinstance(nothing, Detections):
        changes |= _merged_incidents(results, partitions)
    return dataclasses.replace(nothing, **changes)


def _merged_incidents(results: list[Detections], partitions: Sequence[Partition]) -> dict[str, Any]:
    """All keys' incidents and recoveries. Without times, incidents go in the order of their alerts' rows."""
    placed, recoveries = list[tuple[int, Incident]](), {}
    for found, partition in zip(results, partitions, strict=True):
        if found.incidents:
            rows = partition.rows[found.alert].tolist()
            earlier = [-1] * (len(found.incidents) - len(rows))
            placed += zip(earlier + rows, _keyed(found.incidents, partition.key), strict=True)
            for row, over in found.recoveries.items():
                recoveries[int(partition.rows[row])] = _keyed(over, partition.key)
    timed = all(isinstance(incident.start, np.datetime64) for _, incident in placed)
    placed.sort(key=lambda pair: (pair[1].start, pair[0]) if timed else (pair[0],))
    return {"incidents": [incident for _, incident in placed], "recoveries": dict(sorted(recoveries.items()))}


def _keyed(incidents: Iterable[Incident], key: Any) -> list[Incident]:
    return [dataclasses.replace(incident, key=key) for incident in incidents]
