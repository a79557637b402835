"""What is particular to `neocort detect`: its model, its alerts, its summary and its report."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.checks import positive
from neocort.core.errors import InputError
from neocort.files import Layout
from neocort.jobs.job import ResultColumns, Stream, counted, rows_in_streams, write_report
from neocort.streams import Detections, Detector, EventDetector
from neocort.streams.detections import INCIDENT, LEARNING
from neocort.streams.pool import Portion
from neocort.tables.messages import quoted


class DetectionTask:
    """The task of finding anomalies, for `neocort.jobs.runner.run`."""

    def __init__(
        self,
        sensitivity: float = 1.0,
        *,
        alerts_only: bool = False,
        until_alert: bool = False,
        report: Path | None = None,
        title: str = "Anomaly report",
    ) -> None:
        self.rows = self.alerts = 0
        self._sensitivity = positive("--sensitivity", sensitivity)
        self._alerts_only, self._until_alert = alerts_only, until_alert
        self._statuses: dict[Stream, int] = {}
        self._path = report
        if report is not None:
            from neocort.plots import DetectionReport

            self._report = DetectionReport(title, threshold=1 / (1 + sensitivity))

    @property
    def answered(self) -> bool:
        return self._until_alert and self.alerts > 0

    def model(self, layout: Layout) -> Any:
        if not layout.symbols:
            return Detector(fields=layout.values, sensitivity=self._sensitivity)
        if len(layout.symbols + layout.values) > 1:
            text = quoted(layout.symbols[:1])
            raise InputError(f"column {text} holds text, which is modelled alone: make it the only --value")
        return EventDetector(fields=layout.symbols, sensitivity=self._sensitivity)

    def select(self, columns: ResultColumns) -> NDArray[np.bool_] | None:
        return columns["alert"].astype(np.bool_) if self._alerts_only else None

    def observe(self, stream: Stream, portion: Portion, results: Detections) -> None:
        self.rows += len(results)
        self.alerts += int(np.count_nonzero(results.alert))
        self._statuses[stream] = results.status_code[-1]
        if self._path is not None:
            numeric = portion.values.dtype != object
            self._report.add(
                stream.name,
                fields=stream.fields if numeric else (),
                values=portion.values if numeric else np.empty((len(results), 0)),
                times=portion.times,
                score=results.score,
                alert=results.alert,
                status=results.status_code,
                causes=results.causes,
            )

    def finish(self) -> list[str]:
        lines = [f"{rows_in_streams(self.rows, len(self._statuses))}, {counted(self.alerts, 'alert')}"]
        lines += self._ended(INCIDENT, "still in an incident at the end")
        lines += self._ended(LEARNING, "still learning at the end, so no alert was possible yet")
        if self._path is not None:
            self._report.streams = dict(sorted(self._report.streams.items()))
            lines.append(write_report(self._report.write, self._path, self.rows))
        return lines

    def _ended(self, status: int, words: str) -> list[str]:
        names = sorted(stream.name for stream, last in self._statuses.items() if last == status)
        if len(self._statuses) == 1:
            return [words] * len(names)
        return [f"{counted(len(names), 'stream')} {words}: {quoted(names, 3)}"] if names else []
