"""From evidence to incidents: one alert when one starts, and an end when the stream recovers."""

import math
from collections.abc import Callable
from typing import Any, Protocol

from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, verify
from neocort.streams.detections import INCIDENT, LEARNING, NORMAL, STATUSES, Detection, Verdicts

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
        incidents.status, incidents.calm_rows = INCIDENT, 0
    else:
        incidents.calm_rows += 1
        if incidents.calm_rows >= _CALM_ROWS and (ready or ongoing):
            incidents.status = NORMAL


@compiled
def write_verdict(incidents: Incidents, raw: float, out: Verdicts, row: int) -> bool:
    """Write a row's verdict, and say whether it alerts. A `raw` of NaN is a missing row, and no evidence."""
    if math.isnan(raw):
        raw, incidents.score, incidents.alert = 0.0, 0.0, 0
    scores, raws, statuses = out
    scores[row], raws[row], statuses[row] = incidents.score, raw, incidents.status
    return incidents.alert != 0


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


def detect_one(state: Detecting, inputs: Any, learn: bool, out: Verdicts, explain: Explain) -> Detection:
    """`detect` on a batch of one row, in less time."""
    while state.advance(inputs, 0, 1, learn, out) < 0:
        state.make_room()
    scores, raws, statuses = out
    alert = (status := statuses.item()) == INCIDENT and state.incidents.alert != 0
    return Detection(scores.item(), alert, raws.item(), STATUSES[status], explain(0) if alert else "")
