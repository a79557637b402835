"""The times of the rows that a default detector of format 2 recalls.

It stored only the last row's time. But each slot of its clock holds the mean of that slot's rows, so a slot
that equals the mean of some rows dates them, and the empty slots are the gaps.
"""

import numpy as np

from neocort.core.arrays import Arrays, Floats, Integers
from neocort.core.migrations.field import Field, fingerprints
from neocort.core.times import DAY, NO_TIME

_SLOT_LEAD = 0.499  # the share of a slot that lies before its point on the grid
_DRIFT = 0.04  # the stored interval moves by 2% a row when times are uneven
_ROUND_STEPS = np.outer([1e6, 60e6, 3600e6], [1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 24, 30]).ravel()
_ROUNDING = 1e-12
_FEWEST_ROWS = 512  # are kept, even if their times are in doubt


class Clock:
    """Times here are microseconds after the last row's, and so none is positive."""

    def __init__(self, arrays: Arrays) -> None:
        self.last, self.slots_a_day = int(arrays["clock.last"]), int(arrays["clock.slots_a_day"])
        steps = arrays["clock.first_steps"][: int(arrays["clock.steps"])]
        first_step = float(np.median(steps)) if len(steps) else 0.0
        step = float(arrays["clock.interval"]) or first_step
        nearest = float(_ROUND_STEPS[np.abs(_ROUND_STEPS - step).argmin()])
        self.step = nearest if abs(nearest - step) < _DRIFT * step else step
        self.has_changed = abs(first_step - step) > step / 3
        self._slot = DAY / max(self.slots_a_day, 1)
        self._origin = int(arrays["clock.origin"]) - self.last - _SLOT_LEAD * self._slot
        self.slot_rows = max(round(self._slot / self.step), 1) if self.slots_a_day else 1
        self._grid = self.step if self.step < 2 * self._slot else self._slot  # months are whole days apart

    def slots(self, times: Floats) -> Integers:
        """The slot of each time."""
        return np.floor((times - self._origin) / self._slot).astype(np.int64)

    def last_in(self, slots: Integers) -> Floats:
        """The time of each slot's last row, if the rows come evenly."""
        return np.floor((self._origin + (slots + 1) * self._slot) / self._grid) * self._grid

    def absolute(self, times: Floats) -> Integers:
        """Microseconds since 1970. With no interval to go by, only the last row has a time."""
        known = (self.last != NO_TIME) & ((np.arange(len(times)) == len(times) - 1) | (self.step > 0))
        return np.where(known, self.last + np.rint(times).astype(np.int64), NO_TIME)

    def date(self, field: Field, count: int) -> Floats:
        """The times of the last `count` rows, or of fewer if the interval has changed since the first."""
        if not (len(field.by_slot) and count):
            return np.linspace((1 - count) * self.step, 0, count)
        by_row = np.r_[np.full(count - len(field.by_row), np.nan), field.by_row]
        rows, slots = _matches(by_row, field.by_slot, self.slot_rows, field.run_length)
        first_slot = field.last_slot + 1 - len(field.by_slot)
        rows, known = np.r_[rows, count - 1], np.r_[self.last_in(first_slot + slots), 0]
        filled = _filled(by_row, field.was_frozen), _filled(field.by_slot, field.was_frozen)
        times = self._across_gaps(rows, known, *filled, first_slot)
        has_gap = np.r_[True, np.diff(known) > (np.diff(rows) + 0.5) * self.step][
            rows.searchsorted(range(count))
        ]
        times = np.where(has_gap, times, np.interp(range(count), rows, known))
        first = max(min(rows[0], count - _FEWEST_ROWS), 0) if self.has_changed else 0
        return np.minimum(np.rint(times[first:] / self._grid) * self._grid, 0)

    def _across_gaps(
        self, dated: Integers, known: Floats, rows: Integers, slots: Integers, first: int
    ) -> Floats:
        """Times for all rows, from the `known` ones of the `dated`, by sharing `rows` evenly among `slots`.

        Those are the rows and slots that hold a value, and slots are counted from the `first`.
        """
        counted = np.minimum(np.diff(rows, prepend=rows[0]), self.slot_rows).cumsum()
        skipped = (first + slots - np.arange(len(slots))) * self._slot + self._origin
        places = np.minimum(slots.searchsorted(self.slots(known) - first), len(slots) - 1)
        anchors, pace = counted[rows.searchsorted(dated)], min(self.step, self._slot)
        gapless = (
            np.interp(counted, anchors, known - skipped[places]) - np.maximum(anchors[0] - counted, 0) * pace
        )
        times = gapless + skipped[np.clip(gapless // self._slot, 0, len(slots) - 1).astype(np.int64)]
        clocked = np.r_[gapless[:-1] >= 0, True]  # the clock started after the first rows
        rows, times, every = rows[clocked], times[clocked], np.arange(rows[-1] + 1)
        return np.asarray(np.interp(every, rows, times) - np.maximum(rows[0] - every, 0) * self.step)


def _filled(departures: Floats, was_frozen: bool) -> Integers:
    """The places that hold a row, and the last. After rows that were not learned, there is no telling."""
    return np.flatnonzero(np.r_[np.isfinite(departures[:-1]) | was_frozen, True])


def _matches(by_row: Floats, by_slot: Floats, slot_rows: int, length: int) -> tuple[Integers, Integers]:
    """Rising pairs of a row and the slot that it ends: those whose means match each other and no others."""
    means = (
        np.convolve(np.r_[np.full(slot_rows - 1, np.nan), by_row], np.ones(slot_rows), "valid") / slot_rows
    )
    have, wanted = fingerprints(means[:-1], length, slot_rows), fingerprints(by_slot[:-1], length)
    order, slack = np.argsort(have), _ROUNDING * np.abs(wanted)
    first, stop = have[order].searchsorted(wanted - slack), have[order].searchsorted(wanted + slack, "right")
    slots = np.flatnonzero((stop - first == 1) & np.isfinite(wanted))
    rows = order[first[slots]]
    while (falls := np.diff(rows) <= 0).any():
        rising = ~(np.r_[falls, False] | np.r_[False, falls])
        rows, slots = rows[rising], slots[rising]
    return rows, slots
