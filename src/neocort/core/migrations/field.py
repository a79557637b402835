"""One field of a default detector, as format 2 stored it.

Its level is the mean of the middle half of its last 128 values, and a departure is a value less the level
before it. It kept 8,192 departures by row, as many means of them by slot of the clock, and the last 512 means
of 1, 4 and 13 values. A row or slot that it did not learn holds NaN, or a copy from one season earlier.
"""

import math
from functools import cached_property

import numpy as np

from neocort.core.arrays import Arrays, Booleans, Floats, Integers

WINDOW = 128
"""The values in a level."""

_CHANCE = 1e-7  # that two runs of departures are equal by chance, once they are long enough
_LONGEST_RUN = 24


class Field:
    """Its arrays, oldest entry first. The values of a counter are its rises for each interval."""

    def __init__(self, arrays: Arrays, place: int) -> None:
        self._arrays, self._prefix = arrays, f"fields.{place}."
        self.rows, self.learned = int(self["by_row.slot"]), int(self["noise.rows"])
        self.last_slot = int(self["by_clock.slot"])
        self.is_counter = bool(arrays[f"counters.{place}.is_counter"])
        self.last_reading = float(arrays[f"counters.{place}.last"])
        self.latest = self.ticks(0)
        taken = int(self["level.count"])
        self.was_frozen = taken - self.learned > self.rows - taken
        """Whether more of the rows that it did not learn came with learning off than were missing."""

    def __getitem__(self, name: str) -> np.ndarray:
        return self._arrays[self._prefix + name]

    def ticks(self, region: int) -> Floats:
        """A region's means of the values."""
        ticks, count = self[f"regions.{region}.ticks"], int(self[f"regions.{region}.tick_count"])
        return np.asarray(ticks[_ring(len(ticks), count - 1, count), 0], np.float64)

    @cached_property
    def by_row(self) -> Floats:
        """The departure of each row, up to the latest."""
        departures = self._departures("by_row")
        departures[max(len(departures) - int(self["rows"]), 0) :] = np.nan
        return departures

    @cached_property
    def by_slot(self) -> Floats:
        """The mean departure in each slot, up to `last_slot`."""
        slots_a_day = int(self["slots_a_day"])
        is_current = slots_a_day and slots_a_day == self._arrays["clock.slots_a_day"]
        return self._departures("by_clock") if is_current else np.empty(0)

    @cached_property
    def run_length(self) -> int:
        """How many departures in a row are unlikely to recur exactly. Counts need more than measurements."""
        steps = np.diff(self.latest)
        counts = np.unique(steps[steps != 0], return_counts=True)[1]
        pairs = max(counts.sum() * (counts.sum() - 1), 1)
        alike = min(max((counts * (counts - 1)).sum() / pairs, _CHANCE), 0.5)
        return min(math.ceil(math.log(_CHANCE) / math.log(alike)), _LONGEST_RUN)

    def _departures(self, name: str) -> Floats:
        past = self[f"{name}.past"]
        departures: Floats = past[_ring(len(past), int(self[f"{name}.slot"]), int(self[f"{name}.span"]))]
        copies = _copies(departures, self.run_length)
        is_periodic = copies.sum() > 2 * (self.rows - self.learned)
        is_all_there_is = self.was_frozen and 2 * copies.sum() > len(copies)
        if not (is_periodic or is_all_there_is):
            departures[copies] = np.nan
        return departures


def fingerprints(departures: Floats, length: int, stride: int = 1) -> Floats:
    """For each departure, one number for the run of `length` that it ends, or NaN if that has a zero."""
    padded = np.r_[np.full(length * stride, np.nan), np.where(departures == 0, np.nan, departures)]
    runs = (
        padded[(age + 1) * stride :][: len(departures)] * math.sqrt(age + math.pi) for age in range(length)
    )
    return sum(runs, np.zeros(len(departures)))


def _copies(departures: Floats, length: int) -> Booleans:
    """Which departures lie in a run of `length` that came before, unless the field has stood still since."""
    prints = fingerprints(departures, length)
    _, firsts, kinds = np.unique(prints, return_index=True, return_inverse=True)
    moves = np.cumsum(prints != np.roll(prints, 1))
    ends = np.isfinite(prints) & (moves > moves[firsts[kinds]])
    copies = np.zeros(len(departures), np.bool_)
    copies[np.flatnonzero(ends)[:, None] - np.arange(length)] = True
    return copies


def _ring(size: int, last: int, count: int) -> Integers:
    return np.arange(last + 1 - min(count, size), last + 1) % size
