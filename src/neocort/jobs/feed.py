"""One input, from its batches to its output rows."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.errors import InputError
from neocort.files import Batch, Layout
from neocort.jobs import rounds
from neocort.jobs.detection.incidents import IncidentTable, Record, revised
from neocort.jobs.job import Alerting, Console, Job, Key, ResultColumns, Stream, Task, shown_time
from neocort.jobs.output import Output
from neocort.jobs.rounds import Buffer, file_rounds, key_refusal
from neocort.jobs.stopping import PAUSE, Attended, Stop, Stopped
from neocort.streams import Detections
from neocort.streams.fleet.driver import Driver, Executor, maker
from neocort.streams.fleet.partitions import Partition, scatter
from neocort.streams.fleet.store import TemporaryStore
from neocort.streams.frames import columns_beside
from neocort.streams.statistics.time_outliers import find_time_outliers
from neocort.tables.messages import counted

_ANSWERED_SECONDS = 0.25
_OUTLIERS_NAMED = 10

Outcomes = list[tuple[Partition, Any]]
"""Partitions, each with what its model's `run` returned."""


@dataclass(frozen=True)
class Context:
    """What all the inputs of a run share."""

    task: Task
    console: Console
    stop: Stop
    executor: Executor
    incidents: IncidentTable | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Held round each call of the task."""


def result_columns(model: Any, layout: Layout) -> ResultColumns:
    """The columns that a model adds to this input, with no rows."""
    return columns_beside(model.run(np.empty(0, object if layout.symbols else float)), layout.echoed)


class Feed:
    """Gives the rounds of one input to its keys' models, and their results to the output."""

    def __init__(self, job: Job, context: Context, name: str, layout: Layout, model: Any, output: Output):
        self._job, self._context, self._name, self._layout, self._output = job, context, name, layout, output
        self._source = job.source or name
        self._nothing = result_columns(model, layout)
        self._driver = Driver(maker(model), self._store(model), context.executor, job.memory)
        self._timed = layout.calendar
        self._recent: defaultdict[Key, list[float]] = defaultdict(list)
        self._outliers = 0
        self._done = 0.0
        self._alerting = context.task if isinstance(context.task, Alerting) else None
        self._ongoing: dict[Key, list[Record]] = {}
        self._assumes_utc = getattr(model, "timezone", None) is not None
        if context.incidents is not None:
            context.incidents.open_file(name, layout.keys)

    def follow(self, batches: Iterable[Batch], stream: Attended) -> None:
        """Answer each line until the stream ends or the run is stopped."""
        waited = 0.0

        def idle() -> None:
            nonlocal waited
            self._output.checkpoint_if_due()
            self._refresh_incidents()
            waited += PAUSE * self._context.task.answered
            if waited >= _ANSWERED_SECONDS:
                raise Stopped

        stream.idle = idle
        try:
            for batch in batches:
                self._take(Buffer(self._timed, batch))
                self._output.checkpoint_if_cheap()
                self._refresh_incidents()
            self._end()
        except (Stopped, BrokenPipeError):
            pass
        except InputError:
            self._output.checkpoint()
            raise
        self._output.checkpoint()

    def read(self, batches: Iterable[Batch], progress: Callable[[float], None]) -> bool:
        """Go through a file, and return whether its end was reached."""
        try:
            for buffer in file_rounds(batches, self._timed, self._context.stop.check):
                self._take(buffer, self._ticker(buffer, progress))
                if not buffer.last:
                    self._output.checkpoint_if_due()
            self._end()
        except (Stopped, BrokenPipeError):
            if not self._output.resumable:
                raise
            self._output.checkpoint()
            return False
        self._output.checkpoint()
        return True

    def summary(self) -> list[str]:
        """What there is still to say of the input's rows."""
        more = self._outliers - _OUTLIERS_NAMED
        return [f"{counted(more, 'more time')} far from those around"] * (more > 0)

    def _store(self, model: Any) -> Any:
        return TemporaryStore()

    def _end(self) -> None:
        """The whole input has been taken."""

    def _ticker(self, buffer: Buffer, progress: Callable[[float], None]) -> Callable[[int], None]:
        step = max(buffer.progress - self._done, 0) / max(buffer.rows, 1)

        def tick(rows: int) -> None:
            self._context.stop.check()
            self._done += rows * step
            progress(self._done)

        return tick

    def _take(self, buffer: Buffer, tick: Callable[[int], None] = lambda rows: None) -> None:
        partitions, positions = self._split(buffer)
        partitions = [
            self._without_outliers(each, positions, self._recent[each.key], buffer)[0] for each in partitions
        ]
        if len(self._recent) > rounds.MAX_KEYS:
            line = buffer.line(partitions[rounds.MAX_KEYS - len(self._recent)].rows[0])
            problem = f"{self._source}: line {line}: more than {rounds.MAX_KEYS:,} keys"
            raise key_refusal(problem, self._layout.keys)
        outcomes = list(
            zip(partitions, self._driver.run(partitions, last=buffer.last, tick=tick), strict=True)
        )
        self._write(buffer, outcomes)
        self._record_incidents(outcomes)
        self._observe(outcomes)

    def _split(self, buffer: Buffer) -> tuple[list[Partition], NDArray[np.float64]]:
        partitions, positions = buffer.split()
        for partition in partitions:
            if sum(map(len, partition.key)) > rounds.MAX_KEY_CHARACTERS:
                place = f"{self._source}: line {buffer.line(partition.rows[0])}"
                raise key_refusal(
                    f"{place}: over {rounds.MAX_KEY_CHARACTERS:,} characters", self._layout.keys
                )
        if self._assumes_utc and partitions:
            self._assumes_utc = False
            if partitions[0].offsets is None:
                self._context.console.say(
                    f"{self._source}: its times have no offset, so they are read as UTC; "
                    "leave out --timezone if they are on the local clock already"
                )
        return partitions, positions

    def _without_outliers(
        self, partition: Partition, positions: NDArray[np.float64], recent: list[float], buffer: Buffer
    ) -> tuple[Partition, NDArray[np.intp]]:
        """The rows with each outlying time removed, so that its row comes in turn; and where those were."""
        outliers = find_time_outliers(positions[partition.rows], recent)
        if partition.times is None or not len(outliers):
            return partition, outliers[:0]
        for row in partition.rows[outliers][: max(_OUTLIERS_NAMED - self._outliers, 0)]:
            time = shown_time(positions[row], self._layout)
            self._context.console.say(
                f"{self._source}: line {buffer.line(row)}: the time {time} is far from those around it, "
                "so the row is scored as if it came in its turn"
            )
        self._outliers += len(outliers)
        times = partition.times.copy()
        times[outliers] = np.datetime64("NaT", "us")
        return partition._replace(times=times), outliers

    def _write(self, buffer: Buffer, outcomes: Outcomes) -> None:
        columns_of = columns_beside if self._alerting is None else self._alerting.columns
        partitions, parts = (
            [partition for partition, _ in outcomes],
            [columns_of(results, self._layout.echoed) for _, results in outcomes],
        )
        columns = {
            name: scatter(empty, (part.pop(name) for part in parts), partitions, buffer.rows)
            for name, empty in self._nothing.items()
        }
        with self._context.lock:
            wanted = self._context.task.select(columns)
        if sum(len(partition.rows) for partition in partitions) < buffer.rows:
            scored = scatter(np.empty(0, np.bool_), [True] * len(partitions), partitions, buffer.rows)
            wanted = scored if wanted is None else wanted & scored
        for batch, rows in buffer.batches():
            sliced = {name: cells[rows] for name, cells in columns.items()}
            self._output.write(batch, sliced, None if wanted is None else wanted[rows])

    def _record_incidents(self, outcomes: Outcomes, late: bool = False) -> None:
        for partition, results in outcomes:
            key = partition.key
            if isinstance(results, Detections) and (results.incidents or key in self._ongoing):
                zoned = partition.offsets is not None
                records = revised(self._ongoing.get(key, ()), results, zoned=zoned, late=late)
                if not late:
                    self._ongoing[key] = [record for record in records if record.ongoing]
                    if not self._ongoing[key]:
                        del self._ongoing[key]
                self._keep_records(key, records)

    def _keep_records(self, key: Key, records: list[Record]) -> None:
        if self._context.incidents is not None:
            self._context.incidents.put(self._name, key, records)

    def _refresh_incidents(self) -> None:
        if self._context.incidents is not None:
            self._context.incidents.write_if_due()

    def _observe(self, outcomes: Outcomes) -> None:
        fields = self._layout.values + self._layout.symbols
        with self._context.lock:
            for partition, results in outcomes:
                self._context.task.observe(Stream(self._name, partition.key, fields), partition, results)
