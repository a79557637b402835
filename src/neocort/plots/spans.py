"""Runs of rows, such as incidents, followed from batch to batch."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Booleans, Floats, Integers

_SPAN = np.dtype([("first", "i8"), ("last", "i8"), ("start", "f8"), ("end", "f8"), ("peak", "f8")])


class Spans:
    """Counts every span, and keeps the strongest: their first and last rows and times, and peak score."""

    def __init__(self) -> None:
        self.count = 0
        self.is_open = False
        self.kept: NDArray[np.void] = np.empty(0, _SPAN)
        self.notes: dict[int, str] = {}

    def add(self, rows: Integers, times: Floats, score: Floats, inside: Booleans, begins: Booleans) -> None:
        """Follow runs of `inside` through one or more rows. A run is cut in two wherever `begins` is set."""
        continues = self.is_open and inside[0] and not begins[0]
        self.is_open = bool(inside[-1])
        if not inside.any():
            return
        found = _find(rows, times, score, inside, begins)
        if continues:
            earlier, self.kept = self.kept[-1], self.kept[:-1]
            found["first"][0], found["start"][0] = earlier["first"], earlier["start"]
            found["peak"][0] = max(found["peak"][0], earlier["peak"])
        self.count += len(found) - int(continues)
        self.kept = np.concatenate((self.kept, found))

    def limit(self, count: int, notes: Mapping[int, str]) -> None:
        """Forget all but the `count` strongest and the open one. `notes` are texts by a span's first row."""
        if len(self.kept) > count:
            self.kept = self.strongest(count)
        notes = {**self.notes, **notes}
        self.notes = {row: notes[row] for row in self.kept["first"].tolist() if row in notes}

    def strongest(self, count: int) -> NDArray[np.void]:
        """Return the `count` strongest in row order, and the open one, which may yet become so."""
        chosen = np.zeros(len(self.kept), bool)
        chosen[self._ranking()[:count]] = True
        chosen[-1:] |= self.is_open
        return self.kept[chosen]

    def describe(self) -> list[dict[str, object]]:
        """Return the spans for the page, strongest first."""
        return [
            {"first": first, "last": last, "start": known(start), "end": known(end)}
            | {"peak": round(peak, 4), "note": self.notes.get(first, "")}
            for first, last, start, end, peak in self.kept[self._ranking()].tolist()
        ]

    def _ranking(self) -> Integers:
        return np.lexsort((self.kept["first"] - self.kept["last"], -self.kept["peak"]))


def known(number: float) -> float | None:
    """Return None for NaN, which JSON lacks."""
    return None if np.isnan(number) else float(number)


def _find(
    rows: Integers, times: Floats, score: Floats, inside: Booleans, begins: Booleans
) -> NDArray[np.void]:
    joined = inside[:-1] & inside[1:] & ~begins[1:]
    firsts = np.flatnonzero(inside & ~np.append(False, joined))
    lasts = np.flatnonzero(inside & ~np.append(joined, False))
    spans = np.empty(len(firsts), _SPAN)
    spans["first"], spans["last"] = rows[firsts], rows[lasts]
    spans["start"], spans["end"] = times[firsts], times[lasts]
    spans["peak"] = np.maximum.reduceat(np.where(inside, np.nan_to_num(score), 0.0), firsts)
    return spans
