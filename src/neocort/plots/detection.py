"""The page of `neocort detect --report`."""

import os
from collections.abc import Mapping, Sequence

from numpy.typing import ArrayLike

from neocort.core.errors import InputError
from neocort.plots.page import write_page
from neocort.plots.record import StreamRecord, points_for
from neocort.streams.detections import Incident


class DetectionReport:
    """Gathers a detector's output, batch by batch and for any number of streams, into one offline page.

    `threshold` is the score at which the page draws the alert line; None draws none.

    >>> import pathlib, tempfile
    >>> report = DetectionReport("Web servers")
    >>> report.add(
    ...     "web-1", fields=["load"], values=[[1.0], [9.0], [1.0]], score=[0.0, 0.9, 0.1],
    ...     alert=[False, True, False], status=[1, 2, 1], causes={1: "load is unusually high"},
    ... )
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     report.write(pathlib.Path(folder, "report.html"))
    """

    def __init__(self, title: str = "Anomaly report", *, threshold: float | None = 0.5) -> None:
        self.title = title
        self.threshold = threshold
        self.streams: dict[str, StreamRecord] = {}
        self.failures: dict[str, str] = {}
        """Why each input that could not be read failed, by its name. The page lists them first."""
        self._series = 0

    def __setstate__(self, state: dict[str, object]) -> None:
        """A pickle may be of a report that had no failures."""
        vars(self).update({"failures": {}} | state)

    def add(
        self,
        stream: str,
        *,
        fields: Sequence[str],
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
        """Take the next n rows of `stream`.

        `values` is (n, fields) with NaN where missing, and `times` is datetime64, with NaT where missing.
        `status` is 0 for learning, 1 for normal and 2 for incident. `causes` holds a text for each alert,
        keyed by its row in this batch.

        `expected`, `lower`, `upper`, `counted` and `incidents` are those of a detector's `Detections`.
        Without `incidents`, one lasts from an alert to recovery or the next alert, and ranks by peak score.

        With a `timezone` such as "Europe/Berlin", or each row's `offsets` from UTC as timedelta64, the times
        are UTC and the page shows them on that wall clock.
        """
        record = self.streams.get(stream) or StreamRecord(fields)
        if record.fields != tuple(map(str, fields)):
            raise InputError(f"stream {stream!r} had the fields {list(record.fields)}, not {list(fields)}")
        record.add(
            values=values, score=score, alert=alert, status=status, times=times, causes=causes,
            expected=expected, lower=lower, upper=upper, counted=counted, incidents=incidents,
            timezone=timezone, offsets=offsets,
        )  # fmt: skip
        if stream not in self.streams:
            self.include(stream, record)

    def include(self, stream: str, record: StreamRecord) -> None:
        """Take over a record that was filled elsewhere, in place of any of the same name."""
        before = points_for(max(self._series, 1))
        if stream in self.streams:
            self._series -= len(self.streams[stream].fields) + 1
        self.streams[stream] = record
        self._series += len(record.fields) + 1
        points = points_for(self._series)
        for each in self.streams.values() if points < before else (record,):
            each.shrink(points)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the page, replacing `path` atomically. More rows may be added afterwards."""
        streams = [{"name": str(name), **record.describe()} for name, record in self.streams.items()]
        data = {"threshold": self.threshold, "streams": streams, "failures": sorted(self.failures.items())}
        write_page(
            path,
            self.title,
            data,
            ("zone.js", "incident.js", "band.js", "stream.js", "overview.js", "detection.js"),
        )
