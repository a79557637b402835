"""What a detector returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Booleans, Bytes, Floats

STATUSES = ("learning", "normal", "incident")
LEARNING, NORMAL, INCIDENT = range(len(STATUSES))

Verdicts = tuple[Floats, Floats, Bytes]
"""What a detector's kernel writes for each row: its score, its raw anomaly and its status."""


def verdicts(rows: int) -> Verdicts:
    """Room for so many rows' verdicts."""
    return np.empty(rows), np.empty(rows), np.empty(rows, np.uint8)


class Detection(NamedTuple):
    """The verdict on one row."""

    score: float
    """From 0 to 1, on one scale for every stream. At default sensitivity an incident starts at 0.5."""
    alert: bool
    """Whether an incident starts on this row."""
    raw: float
    """The share of the temporal memory's active columns that burst."""
    status: str
    """learning, normal or incident."""
    cause: str
    """On an alert, the fields and the kind of fault; otherwise empty."""


@dataclass(frozen=True, eq=False)
class Detections:
    """The verdicts on many rows: each attribute of `Detection`, as an array."""

    score: Floats
    alert: Booleans
    raw: Floats
    status_code: Bytes
    """Each row's place in `STATUSES`."""
    causes: dict[int, str]
    """The cause of each alert, by row."""

    @classmethod
    def of(cls, written: Verdicts, causes: dict[int, str]) -> "Detections":
        """From a kernel's verdicts, and the cause of each alert by row."""
        score, raw, status = written
        alert = np.zeros(len(score), np.bool_)
        alert[list(causes)] = True
        return cls(score, alert, raw, status, causes)

    @property
    def status(self) -> NDArray[np.object_]:
        """Each row's status as text."""
        return np.array(STATUSES, object)[self.status_code]

    @property
    def cause(self) -> NDArray[np.object_]:
        """Each row's cause as text."""
        causes = np.full(len(self), "", object)
        causes[list(self.causes)] = list(self.causes.values())
        return causes

    def columns(self) -> dict[str, NDArray[Any]]:
        """The columns that `neocort detect` adds to each row."""
        alerts = self.alert.astype(np.int8)
        return {"anomaly_score": self.score, "alert": alerts, "status": self.status, "cause": self.cause}

    def __len__(self) -> int:
        return len(self.score)
