"""What is particular to `neocort detect`: its model, its alerts, its summary and its report."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.checks import positive
from neocort.core.errors import InputError
from neocort.files import Layout
from neocort.jobs.detection.controls import Controls
from neocort.jobs.detection.report import Drawing, drawing, from_excerpt, to_excerpt
from neocort.jobs.job import ResultColumns, Stream, rows_in_streams, write_report
from neocort.streams import Detections, Detector, EventDetector
from neocort.streams.detections import INCIDENT, LEARNING
from neocort.streams.fleet.partitions import Partition
from neocort.streams.local_time import checked_timezone
from neocort.tables.messages import counted, quoted


class DetectionTask:
    """The task of finding anomalies, for `neocort.jobs.runner.run`."""

    def __init__(
        self,
        sensitivity: float = 1.0,
        *,
        controls: Controls | None = None,
        alerts_only: bool = False,
        recoveries: bool = False,
        until_alert: bool = False,
        report: Path | None = None,
        title: str = "Anomaly report",
    ) -> None:
        self.rows = self.alerts = self.recalled_alerts = 0
        self._sensitivity = positive("--sensitivity", sensitivity)
        self._alerts_only, self._until_alert = alerts_only, until_alert
        self._controls, self._recoveries = controls or Controls(), recoveries
        self._statuses: dict[Stream, int] = {}
        self._path, self._timezone = report, checked_timezone(self._controls.timezone)
        if report is not None:
            from neocort.plots import DetectionReport

            self._report = DetectionReport(title, threshold=1 / (1 + sensitivity))

    @property
    def answered(self) -> bool:
        return self._until_alert and self.alerts + self.recalled_alerts > 0

    def model(self, layout: Layout) -> Any:
        controls = self._controls.parameters(layout)
        if not layout.symbols:
            return Detector(fields=layout.values, sensitivity=self._sensitivity, **controls)
        if len(layout.symbols + layout.values) > 1:
            text = quoted(layout.symbols[:1])
            raise InputError(f"column {text} holds text, which is modelled alone: make it the only --value")
        return EventDetector(fields=layout.symbols, sensitivity=self._sensitivity)

    def select(self, columns: ResultColumns) -> NDArray[np.bool_] | None:
        return (columns["alert"] != 0) | (columns["cause"] != "") if self._alerts_only else None

    def columns(self, results: Detections, beside: Collection[str]) -> ResultColumns:
        columns = results.columns(beside)
        for row, over in results.recoveries.items() if self._recoveries else ():
            told = (f"recovered: {incident.cause or ', '.join(incident.fields)}" for incident in over)
            columns["cause"][row] = "; ".join(filter(None, (columns["cause"][row], *told)))
        return columns

    def observe(self, stream: Stream, partition: Partition, results: Detections) -> None:
        self.rows += len(results)
        self.alerts += int(np.count_nonzero(results.alert))
        self._statuses[stream] = results.status_code[-1]
        if self._path is not None:
            self._draw(stream, drawing(partition, results))

    def excerpt(self, partition: Partition, results: Detections) -> Any:
        return to_excerpt(partition, results) if results.causes else None

    def recall(self, stream: Stream, excerpt: Any) -> None:
        self.recalled_alerts += len(excerpt["causes"])
        if self._path is not None:
            self._draw(stream, from_excerpt(excerpt))

    def _draw(self, stream: Stream, drawn: Drawing) -> None:
        fields = stream.fields if drawn["values"].size else ()
        self._report.add(stream.name, fields=fields, timezone=self._timezone, **drawn)

    def note_failure(self, name: str, reason: str) -> None:
        if self._path is not None:
            self._report.failures[name] = reason

    def finish(self) -> list[str]:
        lines = [f"{rows_in_streams(self.rows, len(self._statuses))}, {counted(self.alerts, 'alert')}"]
        if self.recalled_alerts:
            lines.append(f"{counted(self.recalled_alerts, 'more alert')} from a run that ended early")
        lines += self._ended(INCIDENT, "still in an incident at the end")
        lines += self._ended(LEARNING, "still learning at the end, so no alert was possible yet")
        if self._path is not None:
            self._report.streams = dict(sorted(self._report.streams.items()))
            lines.append(write_report(self._report.write, self._path, self.rows + self.recalled_alerts))
        return lines

    def _ended(self, status: int, words: str) -> list[str]:
        names = sorted(stream.name for stream, last in self._statuses.items() if last == status)
        if len(self._statuses) == 1:
            return [words] * len(names)
        return [f"{counted(len(names), 'stream')} {words}: {quoted(names, 3)}"] if names else []
