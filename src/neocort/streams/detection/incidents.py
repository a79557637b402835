"""From evidence to incidents: one alert when one starts, and an end when the stream recovers."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from neocort.core.arrays import Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, verify
from neocort.streams.detection.log import IncidentLog, News
from neocort.streams.detections import (
    EXPECTED,
    FAULTY,
    INCIDENT,
    LEARNING,
    NORMAL,
    SEEN,
    SEVERITY,
    STARTS,
    STATUSES,
    Detection,
    Verdicts,
)

Explain = Callable[[int], str]
"""Gives the cause of an alert on a row, just after that row."""

_CALM = 0.9
_CALM_ROWS = 5


class Incidents(Struct):
    """Whether the stream is in an incident, and the verdict on its latest row."""

    sensitivity: float
    status: int = LEARNING
    calm_rows: int = 2**31  # since the last incident was last felt
    alert: int = 0
    score: float = 0.0
    severity: float = 0.0  # the evidence, on a row where an incident is felt

    stored = ("status", "calm_rows")

    def validate(self) -> None:
        verify(self.status in (LEARNING, NORMAL, INCIDENT), "status")


@compiled
def update_incidents(incidents: Incidents, evidence: float, ready: bool) -> None:
    """Take a row's evidence, on the scale where 1 starts an incident at default sensitivity."""
    incidents.score = evidence / (1 + evidence)
    weighed = evidence * incidents.sensitivity
    ongoing = incidents.status == INCIDENT
    incidents.alert = ready and weighed >= 1 and not ongoing
    if incidents.alert or (ongoing and weighed >= _CALM):
        incidents.status, incidents.calm_rows, incidents.severity = INCIDENT, 0, evidence
    else:
        incidents.calm_rows, incidents.severity = incidents.calm_rows + 1, 0.0
        if incidents.calm_rows >= _CALM_ROWS and (ready or ongoing):
            incidents.status = NORMAL


@compiled
def write_verdict(incidents: Incidents, raw: float, out: Verdicts, row: int) -> bool:
    """Write a row's verdict, and say whether it alerts. A `raw` of NaN is a missing row, and no evidence."""
    if math.isnan(raw):
        raw, incidents.score, incidents.severity, incidents.alert = 0.0, 0.0, 0.0, 0
    out.score[row], out.raw[row], out.status[row] = incidents.score, raw, incidents.status
    return incidents.alert != 0


@compiled
def write_lone_field(incidents: Incidents, seen: float, out: Verdicts, row: int) -> None:
    """After `write_verdict`, write the flags and details of a detector that has one field and no band."""
    out.flags[row, 0] = FAULTY * (incidents.status == INCIDENT) + STARTS * (incidents.alert != 0)
    details = out.details[row, 0]
    details[SEVERITY], details[SEEN], details[EXPECTED] = incidents.severity, seen, math.nan


class Detecting(Protocol):
    """The state of any detector."""

    incidents: Incidents

    def advance(self, inputs: Any, row: int, stop: int, learn: bool, out: Verdicts) -> int:
        """Take rows up to `stop` or an alert. Returns the next row, or its complement if that needs room."""

    def make_room(self) -> None:
        """Do for the next row what compiled code cannot."""


def detect(
    state: Detecting, inputs: Any, row: int, stop: int, learn: bool, out: Verdicts, explain: Explain
) -> dict[int, str]:
    """Write the verdicts on `inputs` from `row` up to `stop`, and return the cause of each alert by row."""
    causes = {}
    while row < stop:
        row = state.advance(inputs, row, stop, learn, out)
        if row < 0:
            state.make_room()
            row = ~row
        elif state.incidents.alert:
            causes[row - 1] = explain(row - 1)
    return causes


def detect_one(
    state: Detecting,
    inputs: Any,
    times: Integers,
    learn: bool,
    out: Verdicts,
    explain: Explain,
    log: IncidentLog,
    names: Sequence[str],
) -> Detection:
    """`detect` on a batch of one row, with its entry in the log, in less time. The caller adds any band."""
    while state.advance(inputs, 0, 1, learn, out) < 0:
        state.make_room()
    alert = (status := out.status.item()) == INCIDENT and state.incidents.alert != 0
    one = Detection(out.score.item(), alert, out.raw.item(), STATUSES[status], explain(0) if alert else "")
    if status == INCIDENT or log.open:
        log.take(out, times, {0: one.cause} if alert else {}, names, news := News([], {}))
        one.incidents, one.recoveries = tuple(log.incidents(news, names)), tuple(news.recoveries.get(0, ()))
    else:
        log.pass_row(times.item())
    return one
