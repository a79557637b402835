"""Models of streams, built from the algorithms. They take arrays and data frames."""

from neocort.streams.classic import Classic
from neocort.streams.detections import Detection, Detections, Incident
from neocort.streams.detector import Detector
from neocort.streams.event_detector import EventDetector
from neocort.streams.fleet import Fleet
from neocort.streams.forecaster import Forecaster
from neocort.streams.forecasts import Forecasts
from neocort.streams.sequence_model import Predictions, SequenceModel

__all__ = [
    "Classic",
    "Detection",
    "Detections",
    "Detector",
    "EventDetector",
    "Fleet",
    "Forecaster",
    "Forecasts",
    "Incident",
    "Predictions",
    "SequenceModel",
]
