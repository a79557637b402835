"""From evidence to incidents: one alert when one starts, and an end when the stream recovers."""

from neocort.core.compiler import compiled
from neocort.core.struct import Arrays, Struct, verify
from neocort.streams.detections import INCIDENT, LEARNING, NORMAL

_CALM = 0.5
_CALM_ROWS = 10


class Incidents(Struct):
    """Whether the stream is in an incident, and the verdict on its latest row."""

    sensitivity: float
    status: int = LEARNING
    calm_rows: int = 0
    alert: int = 0
    score: float = 0.0

    stored = ("status", "calm_rows")

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        verify(self.status in (LEARNING, NORMAL, INCIDENT), "status")


@compiled
def judge(incidents: Incidents, evidence: float, ready: bool) -> None:
    """Take a row's evidence, on the scale where 1 starts an incident at default sensitivity."""
    incidents.score = evidence / (1 + evidence)
    weighed = evidence * incidents.sensitivity
    incidents.calm_rows = incidents.calm_rows + 1 if weighed < _CALM else 0
    incidents.alert = ready and weighed >= 1 and incidents.status != INCIDENT
    if incidents.alert:
        incidents.status = INCIDENT
    elif ready and (incidents.status == LEARNING or incidents.calm_rows >= _CALM_ROWS):
        incidents.status = NORMAL


@compiled
def pass_over(incidents: Incidents) -> None:
    """Take a row with no values. It is no evidence either way."""
    incidents.score, incidents.alert = 0.0, 0
