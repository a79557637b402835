"""Reports as single HTML pages that work offline. Arrays in, one file out."""

from neocort.plots.detection import DetectionReport
from neocort.plots.forecast import ForecastReport
from neocort.plots.record import StreamRecord

__all__ = ["DetectionReport", "ForecastReport", "StreamRecord"]
