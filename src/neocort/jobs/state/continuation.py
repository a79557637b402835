"""Going on from a state: which rows of an input are new, which came late, and which must wait."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from neocort.core.times import DAY
from neocort.files import Layout
from neocort.jobs import rounds
from neocort.jobs.job import Job, Key, shown_time
from neocort.jobs.rounds import Buffer, key_refusal
from neocort.jobs.state.folder import State
from neocort.jobs.state.history import History, Rows, as_rows
from neocort.jobs.state.ledger import StateError
from neocort.jobs.state.overlap import AmbiguousOverlapError, Mask, Overlap
from neocort.jobs.state.watermarks import Watermark
from neocort.streams.fleet.partitions import Partition
from neocort.streams.statistics.time_outliers import FAR
from neocort.tables import column_names
from neocort.tables.messages import counted

_SWEEPS = 24  # How often silent keys are looked for, in the time that it takes to fall silent.
_LEAP = DAY / 2  # A last row so far ahead of the one before may be misdated, and makes no other row late.


class _Key:
    """One key's way through one input."""

    def __init__(self, mark: Watermark, overlap: Overlap) -> None:
        self.mark, self.overlap = mark, overlap
        leaps = mark.recent[1:] == [mark.last] and mark.last - mark.recent[0] > _LEAP
        self.frontier = mark.recent[0] if leaps else mark.last
        """Until the input reaches this time, its new rows are late."""
        self.time = -np.inf
        self.opened = False


class Continuation:
    """Sorts the rounds of one input against a state, and records the rows that were scored.

    Args:
        state: What earlier runs left.
        job: The options.
        layout: The input's columns.
        last_filled: Gives the time of each key's last row with a value in the whole input. Live input has
            None, and its blank rows do not wait.
        resumed: How many rows of this very file a run that ended early has committed.
    """

    def __init__(
        self,
        state: State,
        job: Job,
        layout: Layout,
        last_filled: Callable[[], Mapping[Key, float]] | None = None,
        resumed: int = 0,
    ) -> None:
        self.counts: Counter[str] = Counter()
        """How many rows were skipped, revised, late and blank."""
        self.taken = 0
        self._state, self._layout, self._last_filled, self._resumed = state, layout, last_filled, resumed
        self._name = job.source or "standard input"
        self._choice = job.overlap or ("skip" if resumed else None)
        self._timed = is_timed(layout, job)
        self._keys: dict[Key, _Key] = {}
        self._scored: list[tuple[Key, Rows, Mask]] = []
        self._next_sweep = -np.inf
        self._latest = max((mark.last for mark in state.marks.active.values()), default=-np.inf)

    def history(self, mark: Watermark) -> History:
        return History(self._state.ledger, mark.number, max(len(self._layout.values), 1))

    def sort(
        self, buffer: Buffer, partitions: list[Partition], positions: NDArray[np.float64]
    ) -> tuple[list[Partition], list[Partition], Mask]:
        """A round's new rows that come in their turn, its late ones, and which of its rows must wait."""
        timely, late, waiting = [], [], np.zeros(buffer.rows, np.bool_)
        self._scored = []
        for partition in partitions:
            key = self._keys.get(partition.key) or self._begin(partition.key)
            rows = as_rows(positions[partition.rows], partition.values, key.time)
            key.time, new = rows["time"][-1], ~self._known(key, rows, partition, buffer)
            self.counts["skipped"] += len(new) - int(np.count_nonzero(new))
            if self._last_filled is not None and not rows["filled"][-1]:
                waiting[partition.rows] = blank = new & self._unfilled(key, rows, partition.key, buffer.last)
                new &= ~blank
            behind = new & self._late(key, rows)
            if new.any():
                self._scored.append((partition.key, rows[new], ~behind[new]))
                timely += [partition.take(new & ~behind)] if (new & ~behind).any() else []
                late += [partition.take(behind)] if behind.any() else []
        self.counts.update(late=sum(len(each.rows) for each in late), blank=int(np.count_nonzero(waiting)))
        self._admit()
        self.taken += buffer.rows
        return timely, late, waiting

    def accept(self, outliers: Mapping[Key, NDArray[np.intp]]) -> None:
        """Make the written round part of the next commit. `outliers` are places among the timely rows."""
        saved = self._state.models.accept()
        for name, rows, timely in self._scored:
            key = self._keys[name]
            rows["opens"][0], key.opened = not key.opened, True
            if self._timed:
                self.history(key.mark).add(rows)
            sound = (rows["timed"] & (rows["filled"] > 0))[timely]
            sound[outliers.get(name, slice(0))] = False
            times = rows["time"][timely][sound]
            mark = key.mark
            mark.rows, mark.latest = mark.rows + len(rows), max(mark.latest, rows["time"].max())
            mark.last = times[-1] if len(times) else mark.last
            mark.saved = mark.last if mark.number in saved else mark.saved
            self._state.marks.save(name)
        now = _present(self._keys[name].mark.recent for name, _, _ in self._scored)
        if now > self._next_sweep or len(self._state.marks.active) > rounds.MAX_KEYS:
            silent = self._silent({}, now)
            self._state.marks.archive(silent)
            for name in silent if self._last_filled is None else ():  # Live input may go on for years.
                self._keys.pop(name, None)

    def summary(self) -> Iterable[str]:
        """What became of the rows that were not simply scored."""
        skipped, revised, late, blank = map(self.counts.__getitem__, ("skipped", "revised", "late", "blank"))
        others = (
            f"; {revised:,} of them now {'has' if revised == 1 else 'have'} other values" if revised else ""
        )
        if skipped:
            yield f"skipped {counted(skipped, 'row')} that the state had learned{self.reach}{others}"
        if late:
            yield f"scored {counted(late, 'late row')}"
        if blank:
            yield f"held back {counted(blank, 'blank row')} at the end, until values or later rows come"

    @property
    def reach(self) -> str:
        """For a message, how far the state had come."""
        if self._latest == -np.inf:
            return ""
        return f" (its latest time was {shown_time(self._latest, self._layout)})"

    def _begin(self, name: Key) -> _Key:
        mark = self._state.marks.find(name)
        self._keys[name] = _Key(mark, Overlap(self.history(mark), mark, self._choice, self._layout))
        return self._keys[name]

    def _known(self, key: _Key, rows: Rows, partition: Partition, buffer: Buffer) -> Mask:
        committed: Mask = ~rows["timed"] & (partition.rows < self._resumed - self.taken)
        revised = key.overlap.revised
        try:
            known = key.overlap.known(rows, partition.values)
        except AmbiguousOverlapError as doubt:
            row, reason = doubt.args
            raise StateError(
                f"{self._name}: line {buffer.line(partition.rows[row])} {reason}; if this is another series, "
                "give it its own --state; if they are the same rows, pass --overlap skip; "
                "if they are further rows of this series, --overlap score"
            ) from None
        self.counts["revised"] += key.overlap.revised - revised
        return known | committed

    def _unfilled(self, key: _Key, rows: Rows, name: Key, whole: bool) -> Mask:
        """The blank rows after all that have values."""
        filled = rows["time"][rows["filled"] > 0][-1:].tolist()
        if not whole and self._last_filled is not None:
            filled = [self._last_filled().get(name, -np.inf)]
        unfilled: Mask = (
            rows["timed"] & (rows["filled"] == 0) & (rows["time"] > max([key.mark.last, *filled]))
        )
        return unfilled

    def _late(self, key: _Key, rows: Rows) -> Mask:
        """Once an input has reached the state's time, its own order holds, as it does without state."""
        times, frontier = rows["time"], key.frontier
        if frontier == -np.inf or key.overlap.clock_put_back or self._layout.symbols:
            return np.zeros(len(rows), np.bool_)
        near = rows["timed"] & (np.abs(times - frontier) <= FAR)
        arrived = (times >= frontier) & (near | (times == times[-1])) & ~key.overlap.refilled
        reached = np.logical_or.accumulate(arrived)
        key.frontier = -np.inf if reached[-1] else frontier
        late: Mask = near & ~reached & (times <= frontier)
        return late

    def _admit(self) -> None:
        """Count the round's keys among the active, within the limit."""
        marks = self._state.marks
        arriving = [name for name, _, _ in self._scored if name not in marks.active]
        if (count := len(marks.active) + len(arriving)) > rounds.MAX_KEYS:
            ends = {name: rows["time"][-1] for name, rows, _ in self._scored}
            now = _present(rows["time"][-2:] for _, rows, _ in self._scored)
            if count - len(self._silent(ends, now)) > rounds.MAX_KEYS:
                problem = f"{self._name}: more than {rounds.MAX_KEYS:,} keys that are not silent"
                raise key_refusal(problem, self._layout.keys, ", or drop some with `neocort state forget`")
        for name in arriving:
            marks.activate(name, self._keys[name].mark)

    def _silent(self, ends: dict[Key, float], now: float) -> list[Key]:
        """The keys whose rows ended long ago. `ends` has the times of rows that are not recorded yet."""
        marks = self._state.marks
        silence = marks.silence(DAY * self._layout.calendar)
        self._next_sweep = now + silence / _SWEEPS if silence < np.inf else now
        ends = {name: mark.end for name, mark in marks.active.items()} | ends
        return [name for name, end in ends.items() if end < now - silence]


def _present(times: Iterable[Iterable[float]]) -> float:
    """The data's own present: the second latest of some keys' times, since any one may be wrong."""
    return [-np.inf, -np.inf, *sorted(chain.from_iterable(times))][-2]


def is_timed(layout: Layout, job: Job) -> bool:
    """Whether the time column can tell old rows from new. Row numbers start afresh in each export."""
    if layout.time is None:
        return False
    numbers_rows = column_names.is_generated(layout.time) or column_names.means_row_number(layout.time)
    return layout.calendar or job.reading.time is not None or not numbers_rows
