"""A detector's run over a stream, which can be taken up again at any row."""

import copy
import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from neocort.core.arrays import Datetimes, Floats, Integers
from neocort.core.model import rebuild
from neocort.core.times import with_offsets
from neocort.streams.detections import BAND, Detections
from neocort.streams.detector import Detector

Progress = Callable[[float], None]

_MAX_CHECKPOINTS, _MIN_STRIDE = 64, 20_000
_CELLS_PER_CALL = 100_000


class Replay:
    """Runs a copy of a detector that knows its fields."""

    def __init__(
        self, detector: Detector, values: Floats, times: Datetimes, offsets: Integers | None, learn: bool
    ) -> None:
        self.detector, self.row = copy.deepcopy(detector), 0
        self._values, self._times, self._offsets, self._learn = values, times, offsets, learn
        self._checkpoints: dict[int, Any] = {}

    def run_to(self, stop: int) -> Detections:
        """Take the rows up to `stop`."""
        rows, self.row = slice(self.row, stop), stop
        times = with_offsets(self._times[rows], None if self._offsets is None else self._offsets[rows])
        found: Detections = self.detector.run(self._values[rows], times, self._learn)
        return found

    def survey(self, progress: Progress) -> Detections:
        """Go through all the rows, leaving checkpoints. The result is that of one `run`."""
        rows, fields = len(self._values), len(self.detector.field_names)
        stride, parts = max(rows // _MAX_CHECKPOINTS, _MIN_STRIDE), {}
        while (first := self.row) < rows:
            if first >= stride * len(self._checkpoints):
                self._checkpoints[first] = self.detector.snapshot()
            parts[first] = self.run_to(min(first + min(_CELLS_PER_CALL // fields, _MIN_STRIDE), rows))
            progress(self.row / rows)
        return _joined(parts)

    def seek(self, row: int) -> None:
        """Be as it was just before this row."""
        nearest = max(first for first in self._checkpoints if first <= row)
        if not nearest <= self.row <= row:
            self.detector, self.row = rebuild(*self._checkpoints[nearest]), nearest
        self.run_to(row)


def _joined(parts: dict[int, Detections]) -> Detections:
    """Consecutive results, by their first rows, as one. An incident is as the last of them tells it."""
    whole: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts.values()])
        for name in ("score", "alert", "raw", "status_code", *BAND, "counted")
    }
    for name in ("causes", "recoveries"):
        by_row = ((first, getattr(part, name)) for first, part in parts.items())
        whole[name] = {first + row: each for first, told in by_row for row, each in told.items()}
    incidents = {incident.number: incident for part in parts.values() for incident in part.incidents}
    return dataclasses.replace(parts[0], incidents=list(incidents.values()), **whole)
