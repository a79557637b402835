"""Telling the rows of an input that were scored before from those that are new."""

import json
import zlib
import zoneinfo
from collections import Counter
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.times import HOUR
from neocort.files import Layout
from neocort.jobs.state.history import History, Rows, repeats
from neocort.jobs.state.watermarks import Watermark
from neocort.tables.column_names import means_identifier

Mask = NDArray[np.bool_]

_REPEATING = 0.02  # Where this share of rows repeat a time, a time does not name a row.
_COINCIDENCE = 0.025  # Values that are less likely than this to recur are taken for the same rows.
_RECENT_ROWS = 64  # over which that chance is judged
_SLIGHT = 0.25  # A change of less than this share of the noise is a revision.
_TELLING_ROWS = 8  # So many rows with other values show another series.
_OPENING_ROWS = 3  # An input that begins with so many distinct known rows is the same series.


class AmbiguousOverlapError(Exception):
    """The values cannot tell whether some rows were scored. It carries the first of them, and the reason."""


class Overlap:
    """Follows one key through one input. Each row of the history stands for at most one row of it.

    Args:
        history: What was scored.
        mark: The key's mark as the input begins.
        choice: What the user wants done in doubt: "skip" or "score".
        layout: The input's columns.
    """

    def __init__(self, history: History, mark: Watermark, choice: str | None, layout: Layout) -> None:
        self.revised = 0
        """How many known rows had other values."""
        self.clock_put_back = False
        self.refilled: Mask | np.bool_ = np.False_
        """Which of the latest rows fill in blanks of rows that were scored."""
        self._history, self._mark, self._choice, self._layout = history, mark, choice, layout
        self._latest = mark.latest
        self._claimed = np.zeros(mark.rows, np.bool_)
        self._furthest = -np.inf
        self._votes: Counter[str] = Counter()

    def known(self, rows: Rows, values: NDArray[Any]) -> Mask:
        """Which of the input's next rows were scored before. It may raise `AmbiguousOverlapError`."""
        times, begins = rows["time"], self._furthest == -np.inf
        furthest = np.maximum.accumulate(np.append(self._furthest, times))
        self._furthest, in_order = furthest[-1], times > furthest[:-1]
        self.refilled = np.False_
        if self._latest == -np.inf or times.min() > self._latest:
            return np.zeros(len(rows), np.bool_)
        leading = times == -np.inf
        anchors = times[~leading] if self._furthest > -np.inf else np.array([self._latest])
        past, places = self._history.around(anchors, all_earlier=bool(leading.any()))
        past, places = past[places < len(self._claimed)], places[places < len(self._claimed)]
        since = anchors.min()
        if leading.any():  # Rows with no time that open an input may follow any row up to its first time.
            since = past["time"][past["time"] < since].max(initial=-np.inf)
        near = past["timed"] | ((past["time"] >= since) & (past["time"] <= anchors.max()))
        free = near & ~self._claimed[places]
        twins = _pair(rows, past, free, by_values=True)
        shared = rows["timed"] & np.isin(times, past["time"][past["timed"]])
        if begins and (twins < 0).any():
            if self._is_split(rows, values, shared, past, places):
                return np.zeros(len(rows), np.bool_)
            free &= ~self._claimed[places]
            twins = _pair(rows, past, free, by_values=True)
        if self._mark.checksum is not None:
            self._meet_layout_1(rows, values)
        free[twins[twins >= 0]] = False
        known: Mask = (twins >= 0) | (~leading & (times <= self._mark.floor))
        rivals = np.full(len(rows), -1)
        rivals[~known & shared] = _pair(rows[~known & shared], past, free & past["timed"], by_values=False)
        turns = np.append(places, len(self._claimed))[np.maximum(twins, rivals)]  # New rows come last.
        in_order &= np.diff(turns, prepend=-1) > 0  # A row that was scored before its time was misdated.
        same = self._settle(rows, past, (twins >= 0) & shared, rivals, in_order)
        known = (known | same) & ~(self.clock_put_back & _in_hour_to(times, self._latest))
        self._claimed[places[np.maximum(twins, np.where(same, rivals, -1))[(twins >= 0) | same]]] = True
        return known

    def _meet_layout_1(self, rows: Rows, values: NDArray[Any]) -> None:
        """Learn what can be learned from the one row that layout 1 knew, if the input has it."""
        mark, row = self._mark, int((rows["time"] == self._latest).argmax())
        if rows["time"][row] != self._latest or not row:
            return
        if mark.floor == -np.inf and row + 1 < len(rows):  # Its year is mistyped, and it stands in its turn.
            mark.floor = rows["time"][row - 1]
        named = any(means_identifier(column) for column, _ in self._layout.labels)
        if named and self._choice != "skip" and _crc(values, row) != mark.checksum:
            if self._choice is None:
                raise AmbiguousOverlapError(row, "has other values than were scored at its time")
            mark.floor = -np.inf
        mark.checksum = None

    def _is_split(
        self, rows: Rows, values: NDArray[Any], shared: Mask, past: Rows, places: NDArray[np.intp]
    ) -> bool:
        """Whether the input takes up among the rows of one time, where an earlier one was cut off.

        Equal values may then be chance. An overlap would repeat the end of what was scored at that time.
        """
        if not shared.any() or (rows["time"][shared] != (time := rows["time"][shared][0])).any():
            return False
        at_time = past["timed"] & (past["time"] == time)
        scored, given = past[at_time], rows["digest"][shared]
        first = int(shared.argmax())
        if not scored["digest"].all():
            return first == 0 and time == self._latest and self._mark.checksum not in (None, _crc(values, 0))
        if len(scored) == len(given) and not _repeating(rows, past):
            return False
        ending, goes_on = scored["digest"], (rows["time"] > time).any()
        if first and not goes_on:  # The input ends where what was scored begins.
            ending, given = ending[::-1], given[::-1]
        recent = past["digest"][past["time"] <= time][-_RECENT_ROWS:]
        if joint := _joint(ending, given):
            if not first:  # What the last run scored before the overlap is not in this input.
                self._claimed[places[at_time][np.flatnonzero(scored["opens"]).max(initial=0) : -joint]] = True
            changes = np.diff(given[:joint], prepend=0) != 0
            if _chances(given[:joint][changes], recent).prod() <= _COINCIDENCE:
                return False
            if joint == len(ending) and self._choice is None:
                raise AmbiguousOverlapError(
                    first, "repeats the time and values of the last rows scored, as rows here often do"
                )
            return self._choice != "skip"
        alike = given[np.isin(given, ending)]
        rare = _chances(alike, recent).min(initial=1) * len(given) <= _COINCIDENCE
        end_is_missing = goes_on and ending[-1] not in given and not scored["opens"][1:].any()
        return bool(len(alike) and (end_is_missing or not rare))

    def _settle(self, rows: Rows, past: Rows, equal: Mask, rivals: NDArray[np.intp], in_order: Mask) -> Mask:
        """Which rows are those that were scored at their times, although their values are not the same."""
        contested = rivals >= 0
        if not self._votes and len(opening := np.flatnonzero(equal | contested)[:_OPENING_ROWS]):
            self._votes["opening"] = len(set(rows["digest"][opening[equal[opening]]].tolist()))
        self._votes["equal"] += int(np.count_nonzero(equal))
        if not contested.any():
            return contested
        earlier = past[rivals]
        contested &= rows["filled"] <= earlier["filled"]  # A row that fills in a blank is news.
        forgotten: Mask = contested & (earlier["digest"] == 0)
        if _repeating(rows, past):
            return forgotten
        self.refilled = (rivals >= 0) & ~contested
        emptier = (rows["values"] == earlier["values"]) | np.isnan(rows["values"])
        stale: Mask = contested & emptier.all(axis=1)
        changed: Mask = contested & in_order & ~forgotten & ~stale
        slight = emptier | (np.abs(rows["values"] - earlier["values"]) <= _SLIGHT * _noise(past["values"]))
        self._votes["slight"] += int(np.count_nonzero(changed & slight.all(axis=1)))
        self._votes["other"] += int(np.count_nonzero(changed & ~slight.all(axis=1)))
        if changed.any() and not self._are_revisions(rows["time"], changed):
            return forgotten | stale
        self.revised += int(np.count_nonzero(changed))
        return forgotten | stale | changed

    def _are_revisions(self, times: NDArray[np.float64], changed: Mask) -> bool:
        """Whether the rows with other values belong to the series that was scored."""
        equal, slight, other = (self._votes[name] for name in ("equal", "slight", "other"))
        if self._votes["opening"] == _OPENING_ROWS or self._choice == "skip":
            return True
        if (
            slight + other > equal
            and self._layout.calendar
            and _in_hour_to(times[changed], self._latest).all()
        ):
            self.clock_put_back = self.clock_put_back or _comes_twice(times[changed][0])
        if self.clock_put_back or equal + slight + other == 1:
            return False
        if other <= equal + slight or (equal and other < _TELLING_ROWS):
            return True
        if other >= _TELLING_ROWS and self._choice is None:
            reason = f"is the first of {other:,} rows with other values than were scored at their times"
            raise AmbiguousOverlapError(int(changed.argmax()), reason)
        return False


def _crc(values: NDArray[Any], row: int) -> int:
    return zlib.crc32(json.dumps(values[row : row + 1].tolist()).encode())


def _repeating(*stretches: Rows) -> bool:
    return any(repeats(rows) >= _REPEATING * len(rows) for rows in stretches)


def _pair(rows: Rows, past: Rows, free: Mask, by_values: bool) -> NDArray[np.intp]:
    """For each row, the place of a free past row like it, or -1. Rows that are alike pair off in order."""

    def likeness(some: Rows) -> NDArray[np.complex128]:
        return np.asarray(np.where(some["timed"], some["time"], -np.inf) + 1j * some["digest"] * by_values)

    places = np.flatnonzero(free)
    places = places[np.argsort(~past["filled"][places], kind="stable")]  # The fullest version comes first.
    given, scored = likeness(rows), likeness(past[places])
    given_order, scored_order = given.argsort(kind="stable"), scored.argsort(kind="stable")
    given, scored = given[given_order], scored[scored_order]
    wanted = scored.searchsorted(given) + np.arange(len(given)) - given.searchsorted(given)
    found = wanted < scored.searchsorted(given, "right")
    pairs = np.full(len(rows), -1)
    pairs[given_order[found]] = places[scored_order[wanted[found]]]
    return pairs


def _joint(scored: NDArray[np.uint32], given: NDArray[np.uint32]) -> int:
    """The most rows that end what was scored and begin what is given."""
    end, start = memoryview(scored.tobytes()), given.tobytes()
    places = np.flatnonzero(scored == given[0]).tolist()
    return next((len(scored) - place for place in places if start.startswith(end[4 * place :])), 0)


def _chances(digests: NDArray[np.uint32], recent: NDArray[np.uint32]) -> NDArray[np.float64]:
    """For each of some scored rows, how often others lately had the same values."""
    others: NDArray[np.float64] = np.count_nonzero(digests[:, None] == recent, axis=1).clip(1) - 1.0
    return others / _RECENT_ROWS


def _noise(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each field, how far two series with the same course and independent noise are apart on average."""
    bends = np.abs(np.diff(values, 2, axis=0))
    noise: NDArray[np.float64] = np.nansum(bends, axis=0) / np.isfinite(bends).sum(axis=0).clip(1) / 3**0.5
    return noise


def _in_hour_to(times: NDArray[np.float64], latest: float) -> Mask:
    return (times > latest - HOUR) & (times <= latest)


def _comes_twice(time: float) -> bool:
    """Whether the clocks of some time zone showed this time twice."""
    if not 0 < time < 2**57:
        return False
    shown = datetime(1970, 1, 1) + timedelta(microseconds=time)
    zones = map(zoneinfo.ZoneInfo, zoneinfo.available_timezones())
    return any(
        (zone.utcoffset(shown) or timedelta()) > (zone.utcoffset(shown.replace(fold=1)) or timedelta())
        for zone in zones
    )
