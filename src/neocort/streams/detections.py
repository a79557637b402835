"""What a detector returns."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Booleans, Bytes, Floats

STATUSES = ("learning", "normal", "incident")
LEARNING, NORMAL, INCIDENT = range(len(STATUSES))

COUNTED, FAULTY, STARTS = 1, 2, 4
"""A field's flags on a row: it is read as a counter, it is in an incident, it is a reason for the alert."""

SEVERITY, SEEN, EXPECTED = range(3)
"""The places of a faulty field's details."""

BAND = ("expected", "lower", "upper")

_UNSET: Any = None


class Verdicts(NamedTuple):
    """What a detector's kernel writes for each row."""

    score: Floats
    raw: Floats
    status: Bytes
    """It is `INCIDENT` whenever a field is `FAULTY`."""
    expected: Floats
    """Rows by fields, as are the next three. A kernel with no band leaves it NaN."""
    lower: Floats
    upper: Floats
    flags: Bytes
    """A field stays `FAULTY` on every row of its incident, whether or not the row has a value for it."""
    details: Floats
    """Rows by fields by `SEVERITY`, `SEEN` and `EXPECTED`. They are read only where a field is `FAULTY`."""

    def of_rows(self, first: int, stop: int) -> "Verdicts":
        """Views of some rows. Details are needed only until they are logged, so they reuse the first rows."""
        rows: list[Any] = [*(array[first:stop] for array in self[:-1]), self.details[: stop - first]]
        return Verdicts(*rows)


def verdicts(rows: int, fields: int = 1, detailed_rows: int | None = None) -> Verdicts:
    """Room for so many rows' verdicts."""
    band, flags = np.full((len(BAND), rows, fields), np.nan), np.zeros((rows, fields), np.uint8)
    details = np.empty((rows if detailed_rows is None else min(detailed_rows, rows), fields, 3))
    status = np.empty(rows, np.uint8)
    return Verdicts(np.empty(rows), np.empty(rows), status, band[0], band[1], band[2], flags, details)


@dataclass(frozen=True)
class Incident:
    """One fault, from its alert until its fields recover.

    `start`, `end` and `peak` are times (`datetime64`, in UTC if the input has a zone). In a stream that has
    no times they are row numbers, counted from 0 at the detector's first row.
    """

    number: int
    """Counts the detector's incidents from 1."""
    start: Any
    """The row of the alert."""
    end: Any
    """The last faulty row, or while the incident is ongoing the latest."""
    peak: Any
    """The worst row, which the next four attributes describe."""
    severity: float
    """How grave the fault is, from 0 with no upper bound. It ranks incidents within and between streams."""
    fields: tuple[str, ...]
    """The faulty fields, worst first."""
    seen: float
    """The worst field's value, or a counter's rate per second. It is NaN if the value was missing."""
    expected: float
    """What `seen` should have been."""
    cause: str
    """The cause that the alert gave."""
    ongoing: bool = False
    """Whether it was still open after the last row."""
    superseded: bool = False
    """Whether it ended because a new alert took over its fields, and not because they recovered."""
    key: Any = None
    """In a fleet, the stream's key."""


class _Verdict(NamedTuple):
    score: float
    """From 0 to 1, on one scale for every stream. At default sensitivity an incident starts at 0.5."""
    alert: bool
    """Whether an incident starts on this row."""
    raw: float
    """From 0 to 1: how badly the sequence memory predicted the row.

    For the default detector it is the error as a share of the field's usual swing, and the mean of that over
    the fields. For the classic pipeline and for events it is the share of active columns that burst.
    """
    status: str
    """learning, normal or incident."""
    cause: str
    """On an alert, the fields, what each held and what was expected; otherwise empty."""


class Detection(_Verdict):
    """The verdict on one row. It unpacks and compares as `score, alert, raw, status, cause`."""

    expected: Any = math.nan
    """What the row should have held: a number for one field, and an array for several."""
    lower: Any = math.nan
    """The bottom of the band that holds 99% of healthy rows."""
    upper: Any = math.nan
    """The top of that band."""
    incidents: Sequence[Incident] = ()
    """The incidents that were open on this row, those that ended on it included."""
    recoveries: Sequence[Incident] = ()
    """The incidents that were found to be over on this row."""

    def __repr__(self) -> str:
        band = "".join(f", {name}={getattr(self, name)!r}" for name in BAND)
        return f"{super().__repr__()[:-1]}{band})"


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
    expected: Floats = _UNSET
    """What each value should have been, shaped like the values. It is NaN while nothing is known."""
    lower: Floats = _UNSET
    """The bottom of the band that holds 99% of healthy rows."""
    upper: Floats = _UNSET
    """The top of that band."""
    counted: Booleans = _UNSET
    """Whether each value was read as a counter's. Its band is then that of the counter's next reading."""
    incidents: list[Incident] = field(default_factory=list)
    """Every incident that was open on any of these rows, in order of start. One may have begun earlier."""
    recoveries: dict[int, list[Incident]] = field(default_factory=dict)
    """The incidents that were found to be over, by row."""
    band_fields: tuple[str, ...] = ()
    """The names of the fields that have a band: none for the classic pipeline and for events."""

    def __post_init__(self) -> None:
        if vars(self)["expected"] is None:
            vars(self).update({name: np.full(len(self), np.nan) for name in BAND})
        if vars(self)["counted"] is None:
            vars(self)["counted"] = np.zeros(self.expected.shape, np.bool_)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle may be of a result that had no band and no incidents."""
        given = {each.name: state[each.name] for each in fields(self) if each.name in state}
        vars(self).update(state | vars(Detections(**given)))

    @classmethod
    def of(
        cls,
        written: Verdicts,
        causes: dict[int, str],
        incidents: list[Incident],
        recoveries: dict[int, list[Incident]],
        band_fields: tuple[str, ...] = (),
        *,
        flat: bool,
    ) -> Self:
        """From a kernel's verdicts. With `flat`, the one field takes no axis."""
        alert = np.zeros(len(written.score), np.bool_)
        if causes:
            alert[list(causes)] = True
        by_field = (written.expected, written.lower, written.upper, (written.flags & COUNTED).view(np.bool_))
        expected, lower, upper, counted = (array[:, 0] for array in by_field) if flat else by_field
        rows = (written.score, alert, written.raw, written.status, causes)
        return cls(*rows, expected, lower, upper, counted, incidents, recoveries, band_fields)  # type: ignore[arg-type]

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

    def columns(self, beside: Collection[str] = ()) -> dict[str, NDArray[Any]]:
        """The columns that `neocort detect` adds to each row.

        With several fields, the band's columns are `expected_NAME`, `lower_NAME` and `upper_NAME`. If one of
        its names is among those of the columns that it goes `beside`, they all get `anomaly_` before them.
        """
        alerts = self.alert.astype(np.int8)
        count = len(self.band_fields)
        band = {
            part if count == 1 else f"{part}_{name}": getattr(self, part).reshape(-1, count)[:, place]
            for place, name in enumerate(self.band_fields)
            for part in BAND
        }
        while not band.keys().isdisjoint(beside):
            band = {f"anomaly_{name}": cells for name, cells in band.items()}
        return {
            "anomaly_score": self.score,
            "alert": alerts,
            "status": self.status,
            "cause": self.cause,
            **band,
        }

    def __len__(self) -> int:
        return len(self.score)
