"""One input with a state: only its new rows are scored, and the state changes in step with the output."""

import hashlib
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.threads import in_threads
from neocort.files import Batch, Layout
from neocort.jobs.detection.incidents import Record
from neocort.jobs.feed import Feed, Outcomes
from neocort.jobs.job import Key
from neocort.jobs.rounds import Buffer
from neocort.jobs.state.continuation import Continuation, is_timed
from neocort.jobs.state.folder import State
from neocort.jobs.state.late import score_late
from neocort.jobs.state.models import without_rows_to_come
from neocort.jobs.state.pending import Pending
from neocort.streams import Detector
from neocort.streams.fleet.driver import maker
from neocort.streams.fleet.partitions import Partition

_TELLING_BLANKS = (
    3  # Fewer blank rows at the end of a file are no outage, and are not worth loading a model for.
)


class StateFeed(Feed):
    """A feed that goes on from a state, and scores only the rows that are new to it.

    `columns` is remembered once some rows are accepted. `reread` gives a file's batches once more, and live
    input has None.
    """

    def __init__(
        self,
        *feed: Any,
        state: State,
        columns: Layout,
        pending: Pending,
        reread: Callable[[], Iterable[Batch]] | None,
    ) -> None:
        self._state, self._pending = state, pending
        self._unsaved_columns = [columns]
        super().__init__(*feed)
        job, layout = self._job, self._layout
        self._timed = is_timed(layout, job)
        for key, record in state.incidents.read(only_ongoing=True):
            self._ongoing.setdefault(key, []).append(record)
        # Times cannot always tell where a run was cut off, so the same file also goes on by counting rows.
        self._digest = None if job.source is None else _digest(job.source)
        self._resumed = state.ledger.get("unfinished", self._digest, 0)
        last_filled = None if reread is None else cache(partial(self._last_filled, reread))
        self._rows = Continuation(state, job, layout, last_filled, self._resumed)

    def summary(self) -> list[str]:
        return [*super().summary(), *self._rows.summary(), *self._pending.summary()]

    def _store(self, model: Any) -> Any:
        self._model = model
        self._state.models.use(maker(model), model)
        return self._state.models

    def _end(self) -> None:
        row = self._pending.last_line.row
        self._release(*([], np.empty(0)) if row is None else Buffer(self._timed, row).split())
        self._release_outages()
        self._pending.hold_line()
        self._pending.save()
        self._state.ledger.put("unfinished", self._digest, None)

    def _take(self, buffer: Buffer, tick: Callable[[int], None] = lambda rows: None) -> None:
        partitions, positions = self._split(buffer)
        if self._pending.has_rows:
            self._release(partitions, positions)
        skipping = self._rows.counts["skipped"]
        self._score(self._rows, buffer, partitions, positions, tick)
        if self._digest is not None:
            self._state.ledger.put("unfinished", self._digest, max(self._rows.taken, self._resumed))
        elif self._rows.counts["skipped"] and not skipping:  # The count may be a long time coming.
            self._context.console.say(
                f"{self._name}: skipping rows that the state has learned{self._rows.reach}"
            )

    def _release(self, partitions: list[Partition], positions: NDArray[np.float64]) -> None:
        """Score the held rows that these have gone past, as an input of their own."""
        arrived = {partition.key: positions[partition.rows] for partition in partitions}
        for batch in self._pending.release(self._layout, arrived, self._timed):
            self._score_held(batch)

    def _release_outages(self) -> None:
        """Score a key's last blank rows after all, if values have been missing so long that it alerts.

        A copy of its model tries them. While it finds no fault they go on waiting to be filled in.
        """
        blanks = self._pending.blanks
        if not blanks or not isinstance(self._model, Detector):
            return
        with closing(Buffer(self._timed, *blanks)) as buffer:
            due = np.zeros(buffer.rows, np.bool_)
            for partition in buffer.split()[0]:
                self._context.stop.check()
                past = without_rows_to_come(partition, self._model)
                if len(past.rows) >= _TELLING_BLANKS and self._is_outage(past):
                    due[past.rows] = True
                    self._driver.drop(past.key)  # The last round left no model up to date in memory.
        self._rows.counts["blank"] -= int(np.count_nonzero(due))
        for batch in self._pending.release_blanks(due):
            self._score_held(batch)

    def _is_outage(self, blanks: Partition) -> bool:
        stream = self._state.marks.find(blanks.key).number
        model = self._state.models.load(stream) if stream else None
        if model is None:
            return False
        found = model.run(blanks.values, blanks.dated)
        return any(each.ongoing and math.isnan(each.seen) for each in found.incidents) or bool(found.causes)

    def _score_held(self, batch: Batch) -> None:
        buffer, rows = Buffer(self._timed, batch), Continuation(self._state, self._job, self._layout)
        self._score(rows, buffer, *buffer.split(), lambda rows: None)

    def _score(
        self,
        rows: Continuation,
        buffer: Buffer,
        partitions: list[Partition],
        positions: NDArray[np.float64],
        tick: Callable[[int], None],
    ) -> None:
        timely, late, waiting = rows.sort(buffer, partitions, positions)
        tick(buffer.rows - sum(len(partition.rows) for partition in timely))
        score = partial(self._score_late, rows, positions)
        threads = min(self._context.executor.threads, len(late) or 1)
        outcomes = [each for runs in in_threads(score, late, threads) for each in runs]
        late_runs = len(outcomes)
        outliers, marks = {}, self._state.marks.active
        for place, each in enumerate(timely):
            timely[place], outliers[each.key] = self._without_outliers(
                each, positions, marks[each.key].recent, buffer
            )
        outcomes += zip(timely, self._driver.run(timely, last=buffer.last, tick=tick), strict=True)
        self._write(buffer, outcomes)
        for batch, part in buffer.batches() if waiting.any() else ():
            if waiting[part].any():
                self._pending.hold_blanks(batch.take(waiting[part]))
        self._pending.save()
        for partition, results in outcomes if self._alerting else ():
            if self._alerting and (excerpt := self._alerting.excerpt(partition, results)) is not None:
                self._state.ledger.add("untold", marks[partition.key].number, [partition.key, excerpt])
        self._record_incidents(outcomes[:late_runs], late=True)
        self._record_incidents(outcomes[late_runs:])
        rows.accept(outliers)
        while self._unsaved_columns:
            self._state.remember(self._unsaved_columns.pop())
        self._observe(outcomes)

    def _keep_records(self, key: Key, records: list[Record]) -> None:
        self._state.incidents.keep(self._state.marks.active[key].number, records)
        super()._keep_records(key, records)

    def _score_late(self, rows: Continuation, positions: NDArray[np.float64], late: Partition) -> Outcomes:
        self._context.stop.check()
        mark = self._state.marks.active[late.key]
        past = rows.history(mark).with_values()
        return score_late(late, positions[late.rows], past, mark, self._state.models, self._driver)

    def _last_filled(self, reread: Callable[[], Iterable[Batch]]) -> Mapping[Key, float]:
        times = {}
        for batch in reread():
            self._context.stop.check()
            symbols = batch.layout.symbols and batch.symbols.to_series().is_not_null().to_numpy()
            filled = ~np.isnan(batch.values).all(axis=1) if batch.layout.values else symbols
            partitions, positions = Buffer(self._timed, batch.take(np.asarray(filled))).split()
            for partition in partitions:
                if len(known := positions[partition.rows][~np.isnan(positions[partition.rows])]):
                    times[partition.key] = known[-1]
        return times


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
