"""A generated stream with known faults, and an honest account of what the detector makes of it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neocort.jobs.detect import DetectionTask
from neocort.jobs.job import Stream
from neocort.streams import Detections, Detector
from neocort.streams.fleet.partitions import Partition

ROWS_PER_HOUR = 4
ROWS_PER_DAY = 24 * ROWS_PER_HOUR
DAYS = 42
FIELD = "requests"

_LATENESS = ROWS_PER_HOUR  # An alert this soon after a fault's end still belongs to it.


class Fault(NamedTuple):
    name: str
    rows: slice


def _fault(name: str, day: int, hour: int, hours: float) -> Fault:
    start = day * ROWS_PER_DAY + hour * ROWS_PER_HOUR
    return Fault(name, slice(start, start + round(hours * ROWS_PER_HOUR)))


FAULTS = (
    _fault("spike", 22, 3, 0.25),
    _fault("stuck sensor", 26, 9, 14),
    _fault("missing peak", 31, 8, 12),
    _fault("level shift", 38, 11, 24),
)


@dataclass(frozen=True)
class Demo:
    times: NDArray[np.datetime64]
    values: NDArray[np.float64]
    results: Detections

    def alerts_of(self, fault: Fault) -> list[int]:
        """The rows of the alerts during a fault."""
        return [row for row in self.results.causes if fault.rows.start <= row < fault.rows.stop + _LATENESS]

    @property
    def false_alerts(self) -> list[int]:
        """The rows of the alerts outside every fault."""
        explained = {row for fault in FAULTS for row in self.alerts_of(fault)}
        return [row for row in self.results.causes if row not in explained]


def generate(seed: int = 0) -> tuple[NDArray[np.datetime64], NDArray[np.float64]]:
    """Six weeks of a noisy daily rhythm, with `FAULTS` in it."""
    rows = np.arange(DAYS * ROWS_PER_DAY)
    hours = rows % ROWS_PER_DAY / ROWS_PER_HOUR
    rhythm = 200 + 600 * np.exp(-(((hours - 14) / 4.5) ** 2))
    spike, stuck, missing, shift = (fault.rows for fault in FAULTS)
    rhythm[spike] += 1000
    rhythm[missing] = rhythm[missing.start]
    rhythm[shift.start :] += 300
    values = np.round(rhythm + np.random.default_rng(seed).normal(0, 20, len(rows)), 1)
    values[stuck] = values[stuck.start]
    return np.datetime64("2024-01-01T00:00") + rows * np.timedelta64(60 // ROWS_PER_HOUR, "m"), values


def run_demo(seed: int = 0, report: Path | None = None) -> Demo:
    """Generate the stream and detect at default settings.

    >>> demo = run_demo()
    >>> len(demo.alerts_of(FAULTS[0]))
    1
    """
    times, values = generate(seed)
    results = Detector(fields=[FIELD]).run(values, times)
    if report is not None:
        task = DetectionTask(report=report, title="neocort demo")
        task.observe(
            Stream("demo", (), (FIELD,)), Partition((), values, times, np.arange(len(values))), results
        )
        task.finish()
    return Demo(times, values, results)
