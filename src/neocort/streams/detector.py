"""The anomaly detector, as users call it."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from neocort.core.arrays import Arrays, Booleans, Bytes, Integers
from neocort.core.checks import positive, require
from neocort.core.errors import InputError
from neocort.core.jit.struct import MAX_COUNT, Checkpoint, take, verify
from neocort.core.times import NO_TIME
from neocort.streams.classic import Classic, ClassicState
from neocort.streams.controls import DEFAULTS, checked_control, field_controls, named_fields, require_fields
from neocort.streams.detection.incidents import Incidents, detect, detect_one
from neocort.streams.detection.kernel import DetectorState, new_detector_state
from neocort.streams.detection.log import IncidentLog, News
from neocort.streams.detections import STATUSES, Detection, Detections, Verdicts, verdicts
from neocort.streams.frames import is_series
from neocort.streams.local_time import (
    LocalClock,
    checked_holidays,
    checked_spans,
    checked_timezone,
    still_to_come,
)
from neocort.streams.stream_model import Block, StreamModel, default_names

_CELLS_PER_CALL = 20_000  # between calls, Ctrl-C is heard


@dataclass(frozen=True, eq=False)
class Detector(StreamModel[DetectorState | ClassicState]):
    """Finds anomalies in a stream of one or many fields as it learns it, with nothing to tune.

    Args:
        seed: Decides the classic pipeline's random choices. The default one makes none that show.
        fields: The fields' names, for causes. By default the first input decides them.
        sensitivity: Above 1 finds more and raises more false alerts; under 1 does the opposite.
        direction: "up" if only a rise is a fault, "down" if only a fall is, or "both".
        min_change: The least departure from the expected value that is a fault, in the field's unit.
        kind: "gauge", "counter" (a running total, whose rate is watched), or "auto" to work it out.
            This and the two before it may each be a mapping from field names to such values.
        timezone: Whose wall clock the stream's days follow, such as "Europe/Berlin". Times with no zone are
            then UTC. By default it is the zone that the times come in, if they have one.
        holidays: A country's code such as "DE" or "DE-BY", or dates, or a list of both. A holiday is at first
            expected to be like a Sunday.
        ignore_spans: Pairs of a start and an end, both included, in which nothing alerts or is learned. Text
            with no offset is on the stream's wall clock, and a date is that whole day.
        pipeline: Set by `Detector.classic`.

    >>> import numpy as np
    >>> values = np.sin(np.arange(3000) / 8) + np.random.default_rng(0).normal(0, 0.05, 3000)
    >>> detector = Detector()
    >>> int(detector.run(values).alert.sum())
    0
    >>> one = detector.step(5.0)
    >>> one.alert, one.status
    (True, 'incident')
    """

    _: KW_ONLY
    sensitivity: float = 1.0
    direction: Any = "both"
    min_change: Any = 0.0
    kind: Any = "auto"
    timezone: Any = None
    holidays: Any = None
    ignore_spans: Any = ()
    pipeline: Classic | None = None

    @classmethod
    def classic(
        cls, low: float, high: float, seed: int = 0, *, punishment: bool = False, **more: Any
    ) -> "Detector":
        """The textbook pipeline for one field whose values run from about `low` to `high`.

        A random distributed scalar encoder and the time of day feed a spatial pooler, a temporal
        memory and anomaly likelihood. `punishment` selects the memory settings that forget.
        Ahmad, Lavin, Purdy and Agha 2017, "Unsupervised real-time anomaly detection for streaming data".

        >>> Detector.classic(0, 100).run([10, 20, 30] * 100).raw[[0, -1]]
        array([1., 0.])
        """
        return cls(seed, pipeline=Classic(low, high, punishment), **more)

    def _checked(self) -> dict[str, Any]:
        require(isinstance(self.pipeline, Classic | None), "pipeline must be set by Detector.classic")
        checked = super()._checked() | {"sensitivity": positive("sensitivity", self.sensitivity)}
        controls = {name: checked_control(name, getattr(self, name)) for name in DEFAULTS}
        controls["timezone"] = zone = checked_timezone(self.timezone)
        controls["holidays"] = checked_holidays(self.holidays)
        controls["ignore_spans"] = checked_spans(self.ignore_spans, zone)
        for name, value in controls.items() if self.pipeline else ():
            refusal = f"the classic detector takes no {name}; Detector() does"
            require(value == getattr(Detector, name), refusal)
        return checked | controls

    @property
    def _controls(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in DEFAULTS}

    def _wanted(self) -> tuple[str, ...]:
        return named_fields(self._controls)

    def _series_name(self, table: Any) -> str:
        own = str(table.name) if is_series(table) else None
        return own if own is not None and own in self._wanted() else default_names(1)[0]

    def _new_state(self) -> DetectorState | ClassicState:
        return self._state_of(tuple(self.fields), bound=bool(self.fields))

    def _first_state(self, names: tuple[str, ...]) -> DetectorState | ClassicState:
        return self._state_of(names) if len(names) > 1 or self._wanted() else self.state

    def _state_of(self, names: tuple[str, ...], bound: bool = True) -> DetectorState | ClassicState:
        """A state for these fields. Until a detector is `bound` to any, it has a state for one."""
        names, incidents = names or default_names(1), Incidents(sensitivity=self.sensitivity)
        if self.pipeline is not None:
            return self.pipeline.new_state(len(names), incidents, self.seed)
        remedy = "; name the fields with fields=" * (names == default_names(len(names)))
        for name, value in self._controls.items() if bound else ():
            require_fields(name, named_fields({name: value}), names, remedy)
        return new_detector_state(field_controls(self._controls, names), incidents)

    def step(self, value: Any, time: Any = None, learn: bool = True) -> Detection:
        """Take one row.

        Args:
            value: A number, a sequence with one for each field, or a mapping from field names.
                None, NaN and infinity are missing values.
            time: A `datetime` or `datetime64`, if the stream has times. A row with no values whose time
                has not come yet changes nothing.
            learn: Whether the model learns from the row.
        """
        with self.lock:
            values, times, offset = self._take_row(value, time)
            (local, days, out), names = self._lone_room, self.field_names
            local[0], days[0] = self._clock.read_one(times.item(), offset)
            blank = not math.isfinite(values.item(0))
            if blank and still_to_come(values, times, zoned=self._clock.is_zoned) is not None:
                return self._pass_over(len(names))
            inputs = (values, times, local, days)
            one = detect_one(self.state, inputs, times, bool(learn), out, self._explain, self._log, names)
            if len(names) == 1:
                one.expected, one.lower, one.upper = out.expected.item(), out.lower.item(), out.upper.item()
            else:
                one.expected, one.lower, one.upper = np.concatenate((out.expected, out.lower, out.upper))
            return one

    def _pass_over(self, field_count: int) -> Detection:
        """The verdict on a row that is still to come."""
        self._log.pass_row(NO_TIME)
        one = Detection(0.0, False, 0.0, STATUSES[self.state.incidents.status], "")
        one.incidents = tuple(self._log.incidents(News([], {}), self.field_names))
        if field_count > 1:
            one.expected, one.lower, one.upper = np.full((3, field_count), np.nan)
        return one

    @cached_property
    def _lone_room(self) -> tuple[Integers, Bytes, Verdicts]:
        """Room for one row's local time, its day's flags and its verdict."""
        return np.empty(1, np.int64), np.empty(1, np.uint8), verdicts(1, len(self.field_names))

    @cached_property
    def _clock(self) -> LocalClock:
        return LocalClock(self.timezone, self.holidays, self.ignore_spans)

    @cached_property
    def _log(self) -> IncidentLog:
        return IncidentLog()

    def _run(self, rows: Block, learn: bool) -> Detections:
        values, times = rows.values, rows.times
        if self.ignore_spans and len(times) > 1 and self._clock.shift == NO_TIME == times.max():
            raise InputError("ignore_spans needs the rows' times, and they have none; pass times=")
        names = self.field_names or default_names(max(values.shape[1], 1))
        stride = _CELLS_PER_CALL // len(names)
        out, causes, news = verdicts(len(values), len(names), stride), dict[int, str](), News([], {})
        columns = (values, times, *self._clock.read(times, rows.offsets))
        coming = still_to_come(values, times, zoned=self._clock.is_zoned)
        for first, stop in _pieces(len(values), stride, coming):
            inputs, part = tuple(column[first:stop] for column in columns), out.of_rows(first, stop)
            if coming is not None and coming[first]:
                part.score[:], part.raw[:], part.status[:] = 0.0, 0.0, self.state.incidents.status
                self._log.rows += stop - first
                continue
            found = detect(self.state, inputs, 0, stop - first, learn, part, self._explain)
            self._log.take(part, times[first:stop], found, names, news, first)
            causes |= {first + row: cause for row, cause in found.items()}
        incidents = self._log.incidents(news, names) if len(values) else []
        banded, flat = names if self.pipeline is None else (), rows.flat and len(names) == 1
        return Detections.of(out, causes, incidents, news.recoveries, banded, flat=flat)

    def _explain(self, _: int) -> str:
        return self.state.explain(self.field_names)

    def _checkpoint(self) -> Callable[[], None]:
        """A function that undoes every row from now on, as often as it is called. See `Checkpoint`."""
        state, log, clock = Checkpoint(self.state), self._log.copy(), copy.copy(self._clock)

        def go_back() -> None:
            state.go_back()
            vars(self).update(_log=log.copy(), _clock=copy.copy(clock))

        return go_back

    def _export(self) -> Arrays:
        return super()._export() | self._log.export() | self._clock.export()

    def _restore(self, arrays: Arrays) -> None:
        if "history.values" in arrays:
            self._restore_fields(arrays)
            self._replay(arrays)
        else:
            super()._restore(arrays)
            self._log.restore(arrays, len(self.field_names))
            self._clock.restore(arrays)

    def _replay(self, arrays: Arrays) -> None:
        """Learn from the rows that a migration has recovered. Only incidents that are still open are kept."""
        values = take(arrays, "history.values", np.float64, (None, max(len(self.field_names), 1)))
        times = take(arrays, "history.times", np.int64, (len(values),))
        rows = take(arrays, "history.rows", np.int64, ()).item()
        verify(len(values) <= rows < MAX_COUNT and (bool(self.field_names) or not rows), "history")
        self._log.rows = rows - len(values)
        self.run(values, times.view("datetime64[us]"))
        self._log.forget_ended()


def _pieces(rows: int, stride: int, coming: Booleans | None) -> Iterator[tuple[int, int]]:
    """Consecutive ranges of at most `stride` rows, of which either all are still to come or none is."""
    changes = [] if coming is None else (np.flatnonzero(coming[1:] != coming[:-1]) + 1).tolist()
    return pairwise(sorted({*range(0, rows, stride), *changes, rows}))
