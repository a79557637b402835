"""What a detection report remembers of one stream."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Booleans, Bytes, Floats
from neocort.core.errors import InputError
from neocort.plots.incidents import PlacedIncidents
from neocort.plots.rates import Rate
from neocort.plots.spans import Spans, known
from neocort.plots.thinning import Focus, Series, bucket_width, milliseconds
from neocort.plots.zones import Zone, wall_offsets
from neocort.streams.detections import BAND, INCIDENT, LEARNING, NORMAL, STATUSES, Incident

_TOTAL_POINTS = 2**21
_MAX_POINTS = 2**17


class _Batch(NamedTuple):
    times: Floats
    columns: Floats  # the score, then the fields
    alert: Booleans
    status: Bytes
    band: Floats | None = None  # by row, field and part of `BAND`
    counted: Booleans | None = None
    is_logged: Booleans | None = None  # whether the row came with the detector's own incidents


class StreamRecord:
    """One stream's series, scores and incidents in bounded memory. It pickles, so a worker can fill it.

    Each series keeps about `points` points at most overall, and more round the gravest incidents.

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
        self._logged, self._zone, self._rates = PlacedIncidents(), Zone(), dict[int, Rate]()

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle may be of a record that had no detector's incidents, no zone and no rates."""
        vars(self).update(vars(StreamRecord(state["fields"])) | state)

    def add(
        self,
        *,
        values: ArrayLike,
        score: ArrayLike,
        alert: ArrayLike,
        status: ArrayLike,
        times: ArrayLike | None = None,
        causes: Mapping[int, str] | None = None,
        expected: ArrayLike | None = None,
        lower: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        counted: ArrayLike | None = None,
        incidents: Sequence[Incident] | None = None,
        timezone: str | None = None,
        offsets: ArrayLike | None = None,
    ) -> None:
        """Take the stream's next rows. The arguments are those of `DetectionReport.add`."""
        batch = _checked(len(self.fields), times, values, score, alert, status)
        batch = _with_band(batch, (expected, lower, upper), counted)
        ahead = wall_offsets(batch.times, timezone, offsets)
        count = len(batch.alert)
        noted = {self.rows + int(row): str(text) for row, text in (causes or {}).items()}
        if any(not self.rows <= row < self.rows + count for row in noted):
            raise InputError(f"causes are keyed by row within the batch, which has {count} rows")
        if count == 0:
            return
        if incidents is not None:
            self._logged.add(incidents, self.rows, batch.times, batch.alert, batch.status == INCIDENT)
            batch = batch._replace(is_logged=np.ones(count, np.bool_))
        if ahead is not None:
            self._zone.name = timezone
            self._zone.follow(batch.times, ahead)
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
        score = self._series[0].thinned(width, foci)
        steps = np.diff(score.times) / np.diff(score.rows)
        return {
            "rows": self.rows,
            "bucket": width,
            "status": STATUSES[self._status],
            "start": known(self._earliest),
            "end": known(self._latest),
            "step": float(np.median(steps[steps > 0])) if (steps > 0).any() else 0,
            "zone": self._zone.describe(),
            "advancingRows": self._advancing_rows,
            "peak": round(float(np.fmax.reduce(score.values, initial=0.0)), 4),
            "incidentCount": self._logged.count + self._incidents.count,
            "incidents": self._logged.describe() + self._incidents.describe(),
            "learning": self._learning.describe(),
            "score": score.packed(),
            "fields": [self._describe_field(place, width, foci) for place in range(len(self.fields))],
        }

    def _describe_field(self, place: int, width: int, foci: list[Focus]) -> dict[str, object]:
        name, rate = self.fields[place], self._rates.get(place)
        if rate is not None and rate.suits(self.rows):
            return {"name": name, **rate.describe(width, foci)}
        series = self._series[place + 1].thinned(width, foci)
        return {"name": name, "points": series.packed(), "band": series.packed_band()}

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
            self._append(_joined(self._waiting))
        listed = min(max(self.points // 8, 32), 2000)
        self._incidents.limit(listed, self._waiting_causes)
        self._logged.limit(listed)
        self._learning.limit(listed, {})
        self._waiting, self._waiting_causes, self._absorbed_rows = [], {}, self.rows
        # The newest rows stay fine, because the next batch may open with an alert.
        foci = [*self._incident_foci(), *self._foci_round(self.rows)]
        width = bucket_width(self.rows, self.points)
        self._series = [series.thinned(width, foci) for series in self._series]
        for rate in self._rates.values():
            rate.series = rate.series.thinned(width, foci)

    def _append(self, batch: _Batch) -> None:
        rows, score = np.arange(self._absorbed_rows, self.rows), batch.columns[:, 0]
        never = np.zeros(len(rows), bool)
        inside = (batch.alert | (batch.status == INCIDENT)) & ~(
            never if batch.is_logged is None else batch.is_logged
        )
        self._incidents.add(rows, batch.times, score, inside, batch.alert)
        self._learning.add(rows, batch.times, np.zeros(len(rows)), batch.status == LEARNING, never)
        self._status = int(batch.status[-1])
        self._follow_clock(batch.times)
        self._series[0] = self._series[0].extended(rows, batch.times, score)
        for place, values in enumerate(batch.columns.T[1:]):
            band = None if batch.band is None else batch.band[:, place].T
            counted = never if batch.counted is None else batch.counted[:, place]
            if place not in self._rates and counted.any():
                self._rates[place] = Rate(self._series[place + 1])
            if place in self._rates:
                self._rates[place].extend(Series(rows, batch.times, values, band), counted)
            if band is not None and counted.any():  # A counter's band would say little beside its readings.
                band = None if counted.all() else np.where(counted, np.nan, band)
            self._series[place + 1] = self._series[place + 1].extended(rows, batch.times, values, band)

    def _follow_clock(self, times: Floats) -> None:
        """Count the rows that move time forward: a time axis suits the stream only if most do."""
        clock = np.fmax.accumulate(np.append(self._latest, times))
        self._advancing_rows += int(np.count_nonzero(~np.isnan(times) & ~(times <= clock[:-1])))
        self._earliest, self._latest = np.fmin.reduce(times, initial=self._earliest), clock[-1]

    def _incident_foci(self) -> Iterator[Focus]:
        count = min(max(self.points // (8 * self._reach), 4), 100)
        spans, logged = (
            self._incidents.strongest(count)[["first", "last"]].tolist(),
            self._logged.gravest(count),
        )
        yield from (Focus(each.worst, each.worst, 1) for each in logged)
        for first, last in spans + [(each.first, each.last) for each in logged]:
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


def _with_band(batch: _Batch, parts: tuple[ArrayLike | None, ...], counted: ArrayLike | None) -> _Batch:
    """Return the batch with a copy of what was expected, and of which values were counters'."""
    shape = batch.columns[:, 1:].shape
    for name, part in zip((*BAND, "counted"), (*parts, counted), strict=True):
        if (
            part is not None
            and shape[1]
            and np.shape(part) not in (shape, shape[:1] if shape[1] == 1 else shape)
        ):
            raise InputError(f"{name} has shape {np.shape(part)}, but the values have {shape}")
    if not shape[1]:
        return batch
    if any(part is not None for part in parts):
        band = np.full((*shape, len(BAND)), np.nan)
        for place, part in enumerate(parts):
            band[..., place] = np.nan if part is None else np.reshape(part, shape)
        batch = batch._replace(band=band)
    return batch if counted is None else batch._replace(counted=np.array(counted, np.bool_).reshape(shape))


def _joined(batches: list[_Batch]) -> _Batch:
    """Return batches as one. Where some lack a part that others have, it is missing or false."""
    parts: list[Any] = []
    for pieces in zip(*batches, strict=True):
        if (given := next((piece for piece in pieces if piece is not None), None)) is not None:
            blank = np.array(np.nan if given.dtype.kind == "f" else 0, given.dtype)
            shapes = ((len(batch.alert), *given.shape[1:]) for batch in batches)
            pairs = zip(pieces, shapes, strict=True)
            given = np.concatenate(
                [np.full(shape, blank) if piece is None else piece for piece, shape in pairs]
            )
        parts.append(given)
    return _Batch(*parts)
