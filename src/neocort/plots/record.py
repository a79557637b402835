"""What a detection report remembers of one stream."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Booleans, Bytes, Floats
from neocort.core.errors import InputError
from neocort.plots.spans import Spans, known
from neocort.plots.thinning import Focus, Series, bucket_width, milliseconds
from neocort.streams.detections import INCIDENT, LEARNING, NORMAL, STATUSES

_TOTAL_POINTS = 2**21
_MAX_POINTS = 2**17


class _Batch(NamedTuple):
    times: Floats
    columns: Floats  # the score, then the fields
    alert: Booleans
    status: Bytes


class StreamRecord:
    """One stream's series, scores and incidents in bounded memory. It pickles, so a worker can fill it.

    Each series keeps about `points` points at most overall, and more round the strongest incidents.

    >>> record = StreamRecord(["load"])
    >>> record.add(values=[1.0, 9.0], score=[0.0, 0.9], alert=[0, 1], status=[1, 2], causes={1: "load high"})
    >>> record.describe()["incidents"]
    [{'first': 1, 'last': 1, 'start': None, 'end': None, 'peak': 0.9, 'note': 'load high'}]
    """

    def __init__(self, fields: Sequence[str]) -> None:
        self.fields = tuple(map(str, fields))
        self.rows = 0
        self.points = points_for(len(self.fields) + 1)
        self._series = [Series() for _ in range(len(self.fields) + 1)]
        self._incidents, self._learning = Spans(), Spans()
        self._status = LEARNING
        self._earliest = self._latest = np.nan
        self._advancing_rows = 0
        self._absorbed_rows = 0
        self._waiting: list[_Batch] = []
        self._waiting_causes: dict[int, str] = {}

    def add(
        self,
        *,
        values: ArrayLike,
        score: ArrayLike,
        alert: ArrayLike,
        status: ArrayLike,
        times: ArrayLike | None = None,
        causes: Mapping[int, str] | None = None,
    ) -> None:
        """Take the stream's next rows. The arguments are those of `DetectionReport.add`."""
        batch = _checked(len(self.fields), times, values, score, alert, status)
        count = len(batch.alert)
        noted = {self.rows + int(row): str(text) for row, text in (causes or {}).items()}
        if any(not self.rows <= row < self.rows + count for row in noted):
            raise InputError(f"causes are keyed by row within the batch, which has {count} rows")
        if count == 0:
            return
        self._waiting.append(batch)
        self._waiting_causes |= noted
        self.rows += count
        if self.rows - self._absorbed_rows >= self.points // 2 or len(self._waiting) >= self._max_waiting:
            self._absorb()

    def shrink(self, points: int) -> None:
        """Keep fewer points from now on, to leave room for other streams."""
        if points < self.points:
            self.points = points
            self._absorb()

    def describe(self) -> dict[str, object]:
        """Return all that the page shows of this stream."""
        self._absorb()
        width, foci = bucket_width(self.rows, self.points), list(self._incident_foci())
        score, *fields = (series.thinned(width, foci).packed() for series in self._series)
        return {
            "rows": self.rows,
            "bucket": width,
            "status": STATUSES[self._status],
            "start": known(self._earliest),
            "end": known(self._latest),
            "advancingRows": self._advancing_rows,
            "peak": round(float(np.fmax.reduce(self._series[0].values, initial=0.0)), 4),
            "incidentCount": self._incidents.count,
            "incidents": self._incidents.describe(),
            "learning": self._learning.describe(),
            "score": score,
            "fields": [{"name": name, "points": fields[place]} for place, name in enumerate(self.fields)],
        }

    @property
    def _max_waiting(self) -> int:
        """How many small batches may wait, so that thinning costs each row about the same."""
        return max(16, self.points // 32)

    @property
    def _reach(self) -> int:
        """How many rows are kept whole on each side of an incident's start and end."""
        return min(self.points // 8, 128)

    def _absorb(self) -> None:
        if self._waiting:
            self._append(_Batch(*map(np.concatenate, zip(*self._waiting, strict=True))))
        listed = min(max(self.points // 8, 32), 2000)
        self._incidents.limit(listed, self._waiting_causes)
        self._learning.limit(listed, {})
        self._waiting, self._waiting_causes, self._absorbed_rows = [], {}, self.rows
        # The newest rows stay fine, because the next batch may open with an alert.
        foci = [*self._incident_foci(), *self._foci_round(self.rows)]
        width = bucket_width(self.rows, self.points)
        self._series = [series.thinned(width, foci) for series in self._series]

    def _append(self, batch: _Batch) -> None:
        rows, score = np.arange(self._absorbed_rows, self.rows), batch.columns[:, 0]
        never = np.zeros(len(rows), bool)
        self._incidents.add(rows, batch.times, score, batch.alert | (batch.status == INCIDENT), batch.alert)
        self._learning.add(rows, batch.times, np.zeros(len(rows)), batch.status == LEARNING, never)
        self._status = int(batch.status[-1])
        self._follow_clock(batch.times)
        pairs = zip(self._series, batch.columns.T, strict=True)
        self._series = [series.extended(rows, batch.times, column) for series, column in pairs]

    def _follow_clock(self, times: Floats) -> None:
        """Count the rows that move time forward: a time axis suits the stream only if most do."""
        clock = np.fmax.accumulate(np.append(self._latest, times))
        self._advancing_rows += int(np.count_nonzero(~np.isnan(times) & ~(times <= clock[:-1])))
        self._earliest, self._latest = np.fmin.reduce(times, initial=self._earliest), clock[-1]

    def _incident_foci(self) -> Iterator[Focus]:
        detailed = self._incidents.strongest(min(max(self.points // (8 * self._reach), 4), 100))
        for first, last in detailed[["first", "last"]].tolist():
            yield from self._foci_round(first)
            yield Focus(last - self._reach, last + self._reach, 1)
            yield Focus(first, last, bucket_width(last - first + 1, 4 * self._reach))

    def _foci_round(self, row: int) -> Iterator[Focus]:
        yield Focus(row - self._reach, row + self._reach, 1)
        yield Focus(row - 16 * self._reach, row + 16 * self._reach, 32)


def points_for(series: int) -> int:
    """Return the points that each of so many series may keep: a power of two, so that it changes seldom."""
    fewest = 256 if series <= 2**14 else 64  # below these a chart says little, so the total gives way
    share = min(max(_TOTAL_POINTS // series, fewest), _MAX_POINTS)
    return 1 << (share.bit_length() - 1)


def _checked(
    fields: int,
    times: ArrayLike | None,
    values: ArrayLike,
    score: ArrayLike,
    alert: ArrayLike,
    status: ArrayLike,
) -> _Batch:
    """Return a copy of the rows, as the caller may reuse its arrays."""
    count = np.size(score)
    for name, column in {"score": score, "alert": alert, "status": status, "times": times}.items():
        if column is not None and np.shape(column) != (count,):
            raise InputError(f"{name} has shape {np.shape(column)}, but {count} scores need ({count},)")
    if np.shape(values) != (count, fields) and (fields, np.shape(values)) != (1, (count,)):
        raise InputError(f"values have shape {np.shape(values)}, not (rows, fields) = ({count}, {fields})")
    codes = np.asarray(status)
    if not ((codes == LEARNING) | (codes == NORMAL) | (codes == INCIDENT)).all():
        raise InputError("status must be 0 (learning), 1 (normal) or 2 (incident)")
    if times is not None and np.asarray(times).dtype.kind != "M":
        raise InputError(f"times must be datetime64, not {np.asarray(times).dtype}")
    score = np.asarray(score, np.float32)  # further digits would only swell the page
    columns = np.column_stack((score, values)).astype(np.float64, copy=False)
    columns[np.isinf(columns)] = np.nan
    elapsed = np.full(count, np.nan) if times is None else milliseconds(np.asarray(times))
    return _Batch(elapsed, columns, np.array(alert, bool), codes.astype(np.uint8))
