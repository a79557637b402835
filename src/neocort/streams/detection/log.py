"""The incident log: which fields belong to which incident, and each incident's start, peak and end.

It reads only what a kernel writes for each row. Every alert starts one incident, which takes the fields that
are its reasons away from any earlier one. A field that turns faulty with no alert joins the latest open
incident. An incident is over when none of its fields is faulty.
"""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from neocort.core.arrays import Arrays, Integers
from neocort.core.jit.struct import MAX_COUNT, json_array, take, taking_json, verify
from neocort.core.times import NO_TIME
from neocort.streams.detections import (
    EXPECTED,
    FAULTY,
    INCIDENT,
    SEEN,
    SEVERITY,
    STARTS,
    Incident,
    Verdicts,
)

Moment = tuple[int, int]
"""A row's number, and its time or else the latest one before it."""

_NUMBERS = ("rows", "count", "time")


class News(NamedTuple):
    """What some rows have shown."""

    ended: list[Incident]
    recoveries: dict[int, list[Incident]]
    """By row of the call."""


@dataclass
class _Entry:
    """An open incident. Fields are given by their places."""

    number: int
    cause: str
    start: Moment
    end: Moment
    peak: Moment
    members: list[int]
    worst: list[int]
    """The members at the peak, worst first."""
    severity: float = -1.0
    seen: float = np.nan
    expected: float = np.nan
    read_to: int = 0
    """The first row of the present batch that the figures above do not yet include."""


class IncidentLog:
    """The open incidents of one stream, and how many rows and incidents it has had."""

    def __init__(self) -> None:
        self.rows, self.count, self.time = 0, 0, NO_TIME
        self.open: dict[int, _Entry] = {}
        """By number, oldest first."""

    def pass_row(self, time: int) -> None:
        """Take a row that is not in an incident, while none is open."""
        self.rows += 1
        if time != NO_TIME:
            self.time = time

    def take(
        self,
        out: Verdicts,
        times: Integers,
        causes: Mapping[int, str],
        names: Sequence[str],
        news: News,
        first: int = 0,
    ) -> None:
        """Take the verdicts on some rows and their alerts' causes, and add to `news`.

        `first` is the place of the first of these rows among those of the call.
        """
        if not len(times):
            return
        if self.open or INCIDENT in out.status.tobytes():
            _Batch(self, out, times, names).read(causes, news, first)
        self.time = _latest(times, self.time)
        self.rows += len(times)

    def incidents(self, news: News, names: Sequence[str]) -> list[Incident]:
        """Those that have ended and those that go on, in order of start."""
        ongoing = [_publish(entry, names, ongoing=True) for entry in self.open.values()]
        return sorted(news.ended + ongoing, key=lambda incident: incident.number)

    def forget_ended(self) -> None:
        """Number the open incidents from 1, as if there had been no others."""
        self.open = {place: replace(entry, number=place) for place, entry in enumerate(self.open.values(), 1)}
        self.count = len(self.open)

    def copy(self) -> "IncidentLog":
        """A log that goes on by itself."""
        other = IncidentLog()
        entries = {
            number: replace(entry, members=entry.members.copy()) for number, entry in self.open.items()
        }
        vars(other).update(vars(self), open=entries)
        return other

    def export(self) -> Arrays:
        """The log as a model file holds it."""
        numbers = {f"log.{name}": np.array(getattr(self, name), np.int64) for name in _NUMBERS}
        return numbers | {"log.open": json_array([astuple(entry)[:-1] for entry in self.open.values()])}

    def restore(self, arrays: Arrays, field_count: int) -> None:
        """Take back what `export` gave. A model that was stored with no log starts an empty one."""
        if not any(name.startswith("log.") for name in arrays):
            return
        self.rows, self.count, self.time = (take(arrays, f"log.{n}", np.int64, ()).item() for n in _NUMBERS)
        verify(0 <= self.rows < MAX_COUNT and 0 <= self.count < MAX_COUNT, "log of incidents")
        with taking_json(arrays, "log.open", "log of incidents") as stored:
            entries = [_restored(*entry) for entry in stored]
        members = [place for entry in entries for place in entry.members]
        places = members + [place for entry in entries for place in entry.worst]
        self.open = {entry.number: entry for entry in entries}
        verify(all(0 <= place < field_count for place in places), "log of incidents")
        verify(len(set(members)) == len(members) and len(self.open) == len(entries), "log of incidents")
        verify(all(entry.members and entry.number <= self.count for entry in entries), "log of incidents")


class _Batch:
    """Reads consecutive rows into a log. It stops only where a field enters or leaves an incident."""

    def __init__(self, log: IncidentLog, out: Verdicts, times: Integers, names: Sequence[str]) -> None:
        self._log, self._out, self._times, self._names = log, out, times, names
        self._owners = {place: entry for entry in log.open.values() for place in entry.members}

    def read(self, causes: Mapping[int, str], news: News, first: int) -> None:
        flags = self._out.flags
        faulty = np.zeros((len(flags) + 1, flags.shape[1]), np.bool_)
        faulty[0, list(self._owners)], faulty[1:] = True, flags & (FAULTY | STARTS)
        changes: dict[int, list[tuple[int, int]]] = {}
        rows, places = np.nonzero((faulty[1:] != faulty[:-1]) | (flags & STARTS != 0))
        for row, place, flag in zip(
            rows.tolist(), places.tolist(), flags[rows, places].tolist(), strict=True
        ):
            changes.setdefault(row, []).append((place, flag))
        for row, changed in changes.items():
            for incident in self._change(row, changed, causes.get(row)):
                news.ended.append(incident)
                if not incident.superseded:
                    news.recoveries.setdefault(first + row, []).append(incident)
        for entry in self._log.open.values():
            self._catch_up(entry, len(flags))
            entry.read_to = 0

    def _change(self, row: int, changed: list[tuple[int, int]], cause: str | None) -> list[Incident]:
        """Move the fields whose flags have changed on a row, and return the incidents that this ends."""
        log, left = self._log, dict[int, bool]()
        for place, flag in changed:
            if (owner := self._owners.pop(place, None)) is not None:
                self._catch_up(owner, row)
                owner.members.remove(place)
                left[owner.number] = left.get(owner.number, False) or bool(flag & STARTS)
        if joining := [place for place, flag in changed if flag & (FAULTY | STARTS)]:
            if cause is not None or not log.open:  # A model stored with no log may be in an incident.
                log.count, now = log.count + 1, self._moment(row)
                log.open[log.count] = _Entry(log.count, cause or "", now, now, now, [], [], read_to=row)
            latest = next(reversed(log.open.values()))
            self._catch_up(latest, row)
            latest.members = sorted(latest.members + joining)
            self._owners |= dict.fromkeys(joining, latest)
        over = [number for number in sorted(left) if not log.open[number].members]
        return [_publish(log.open.pop(number), self._names, superseded=left[number]) for number in over]

    def _catch_up(self, entry: _Entry, stop: int) -> None:
        """Bring an incident's end and peak up to a row. Its members have not changed since the last time."""
        first, entry.read_to = entry.read_to, stop
        if first == stop:
            return
        severities = self._out.details[first:stop, entry.members, SEVERITY]
        worst = severities.max(axis=1)
        if len(felt := worst.nonzero()[0]):
            entry.end = self._moment(first + int(felt[-1]))
        if worst[peak := int(worst.argmax())] > entry.severity:
            entry.worst = [entry.members[place] for place in np.argsort(-severities[peak], kind="stable")]
            details = self._out.details[first + peak, entry.worst[0]].tolist()
            entry.severity, entry.seen, entry.expected = details[SEVERITY], details[SEEN], details[EXPECTED]
            entry.peak = self._moment(first + peak)

    def _moment(self, row: int) -> Moment:
        return self._log.rows + row, _latest(self._times[: row + 1], self._log.time)


def _latest(times: Integers, before: int) -> int:
    """The last of these times that is not missing, or else the one `before` them."""
    if (last := times.item(-1)) != NO_TIME:
        return last
    known = times[times != NO_TIME]
    return known.item(-1) if len(known) else before


def _publish(
    entry: _Entry, names: Sequence[str], ongoing: bool = False, superseded: bool = False
) -> Incident:
    timed = entry.start[1] != NO_TIME
    start, end, peak = (
        np.datetime64(time, "us") if timed else row for row, time in (entry.start, entry.end, entry.peak)
    )
    at_peak = (entry.severity, tuple(names[place] for place in entry.worst), entry.seen, entry.expected)
    return Incident(entry.number, start, end, peak, *at_peak, entry.cause, ongoing, superseded)


def _restored(number: Any, cause: Any, start: Any, end: Any, peak: Any, *rest: Any) -> _Entry:
    members, worst, severity, seen, expected = rest
    start, end, peak = ((int(row), int(np.int64(time))) for row, time in (start, end, peak))
    places = list(map(int, members)), list(map(int, worst))
    return _Entry(int(number), str(cause), start, end, peak, *places, *map(float, (severity, seen, expected)))  # type: ignore[arg-type]
