"""From evidence to incidents: one alert when one starts, and an end when the stream recovers."""

from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, verify
from neocort.streams.detections import INCIDENT, LEARNING, NORMAL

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
def skip_row(incidents: Incidents) -> None:
    """Take a row with no values. It is no evidence either way."""
    incidents.score, incidents.alert = 0.0, 0
