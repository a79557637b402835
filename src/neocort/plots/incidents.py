"""A detector's incidents, placed among the rows of a report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neocort.core.arrays import Booleans, Floats
from neocort.plots.spans import known
from neocort.plots.thinning import milliseconds
from neocort.streams.detections import Incident


@dataclass
class Placed:
    """An incident with its first, worst and last rows. An `earlier` one began before the report."""

    incident: Incident
    first: int
    worst: int
    last: int
    earlier: bool
    ongoing: bool = False

    @property
    def rank(self) -> tuple[float, int]:
        """The gravest come first, and of equals the longest."""
        return -self.incident.severity, self.first - self.last


class PlacedIncidents:
    """Counts every incident, and keeps the gravest and those that go on."""

    def __init__(self) -> None:
        self.count = 0
        self._ended: list[Placed] = []
        self._open: dict[tuple[Any, str], Placed] = {}  # not by number, which changes if a model is rewound

    def add(
        self, incidents: Sequence[Incident], offset: int, times: Floats, alert: Booleans, faulty: Booleans
    ) -> None:
        """Take the incidents that were open in a batch whose first row is `offset`.

        Each alert starts one, so those that are new are the last of them, in order.
        """
        for each in self._open.values():  # One that is not given again ended on rows that the report lacks.
            each.ongoing = False
        alerts, calm = np.flatnonzero(alert).tolist(), np.flatnonzero(np.append(~faulty, True))
        starts = [None] * (len(incidents) - len(alerts)) + alerts[max(len(alerts) - len(incidents), 0) :]
        for incident, start in zip(incidents, starts, strict=True):
            key, first = (incident.start, incident.cause), start or 0
            if (placed := self._open.pop(key, None)) is None:
                placed = Placed(incident, offset + first, offset + first, offset + first, start is None)
                self.count += 1
            stop = int(calm[calm.searchsorted(first)])
            for name, moment in (("worst", incident.peak), ("last", incident.end)):
                if isinstance(moment, np.datetime64):
                    row = first + _last_until(times[first:stop], _time(moment))
                elif placed.earlier:
                    row = stop - 1 - (incident.end - moment)
                else:
                    row = min(placed.first + moment - incident.start - offset, stop - 1)
                if row >= first:
                    setattr(placed, name, offset + int(row))
            placed.incident, placed.ongoing = incident, incident.ongoing
            if incident.ongoing:
                self._open[key] = placed
            else:
                self._ended.append(placed)

    def limit(self, count: int) -> None:
        """Forget all but the `count` gravest of those that have ended."""
        self._ended += [self._open.pop(key) for key, placed in list(self._open.items()) if not placed.ongoing]
        self._ended = sorted(self._ended, key=lambda placed: placed.rank)[:count]

    def gravest(self, count: int) -> list[Placed]:
        """Just after `limit`: so many of those that have ended, and of those that go on."""
        return self._ended[:count] + sorted(self._open.values(), key=lambda placed: placed.rank)[:count]

    def describe(self) -> list[dict[str, Any]]:
        """Return the incidents for the page, gravest first."""
        ranked = sorted([*self._ended, *self._open.values()], key=lambda placed: placed.rank)
        return list(map(_described, ranked))


def _described(placed: Placed) -> dict[str, Any]:
    incident, is_timed = placed.incident, isinstance(placed.incident.start, np.datetime64)
    moments = {"start": incident.start, "end": incident.end, "worstTime": incident.peak}
    return {
        "first": placed.first,
        "last": placed.last,
        "worst": placed.worst,
        **{name: known(_time(moment)) if is_timed else None for name, moment in moments.items()},
        "rows": None if is_timed else int(incident.end - incident.start + 1),
        "severity": float(f"{min(incident.severity, 1e300):.6g}"),
        "note": incident.cause,
        "fields": list(incident.fields),
        "seen": incident.seen if math.isfinite(incident.seen) else None,
        "expected": incident.expected if math.isfinite(incident.expected) else None,
        "earlier": placed.earlier,
        "ongoing": placed.ongoing,
    }


def _time(moment: np.datetime64) -> float:
    return float(milliseconds(np.asarray(moment)))


def _last_until(times: Floats, time: float) -> int:
    """The last row that has this time, or else the last before it, or -1."""
    rows = np.flatnonzero(times == time)
    return int((rows if len(rows) else np.flatnonzero(times < time)).max(initial=-1))
