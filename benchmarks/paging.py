"""The default detector on generated metrics: how often it pages when all is well, and when it is not."""

from collections.abc import Callable

import numpy as np
from scipy.signal import lfilter

from benchmarks.common import Figures
from neocort import Detector

INTERVALS = (15, 60, 300, 900, 3600)

_DAYS, _SETTLED_DAYS, _SEEDS = 49, 21, 5


class Weeks:
    """Seven weeks from a Monday. A fault starts on the `day` of the sixth Wednesday."""

    def __init__(self, seed: int, interval: int) -> None:
        self.random, self.interval = np.random.default_rng([interval, seed]), interval
        seconds = np.arange(0, _DAYS * 86_400, interval)
        self.days, self.times = seconds / 86_400, np.datetime64("2026-02-02T00:00:00") + seconds
        self.hours, self.day = self.days % 1 * 24, 37 + self.random.integers(10, 16) / 24
        office = 1 / (1 + np.exp(2 * (np.abs(self.hours - self.random.uniform(12, 14)) - 4.5)))
        self.busy = 0.3 + office * np.where(self.days % 7 < 5, 1, self.random.uniform(0.2, 0.6))

    def noise(self, size: float, minutes: float = 0) -> np.ndarray:
        kept = np.exp(-self.interval / 60 / minutes) if minutes else 0.0
        return lfilter([size * np.sqrt(1 - kept**2)], [1, -kept], self.random.normal(size=len(self.days)))

    def fault(self, hours: float = np.inf) -> np.ndarray:
        return (self.days >= self.day - 1e-9) & (self.days < self.day + hours / 24 - 1e-9)

    def traffic(self) -> np.ndarray:
        return self.random.poisson(2000 * self.busy * (1 + self.noise(0.02, 30))).astype(float)

    def latency(self) -> np.ndarray:
        return 20 + self.random.gamma(12, 1 + self.busy)

    def temperature(self) -> np.ndarray:
        return np.round(21 + 2 * np.sin(2 * np.pi * self.days) + self.noise(0.15, 90) + self.noise(0.05), 1)

    def jobs(self, on_days: np.ndarray, every_hours: int = 24) -> np.ndarray:
        late = self.random.uniform(0, 0.15, _DAYS)[self.days.astype(int)]
        is_running = on_days & ((self.hours - 2 - late) % every_hours < 1.2)
        return 10 + self.noise(1) + is_running * (70 + self.noise(5))


Make = Callable[[Weeks], np.ndarray]

HEALTHY: dict[str, Make] = {
    "traffic": Weeks.traffic,
    "traffic that grows": lambda w: w.traffic() * (1 + w.days / 150),
    "a counter of it": lambda w: np.cumsum(w.traffic()),
    "latency": Weeks.latency,
    "temperature": Weeks.temperature,
    "rare errors": lambda w: w.random.poisson(w.interval / 1800, len(w.days)).astype(float),
    "a job on working days": lambda w: w.jobs(w.days % 7 < 5),
    "a job on Sundays": lambda w: w.jobs(w.days % 7 >= 6),
    "a job every six hours": lambda w: w.jobs(w.days >= 0, 6),
    "a disk that fills": lambda w: 30 + w.days / 2 + w.noise(0.02, 120),
    "a heap that is collected": lambda w: 200 + 500 * (w.days * 7.3 % 1) + w.noise(5),
}

FAULTS: dict[str, tuple[Make, float]] = {
    "an outage": (lambda w: w.traffic() * ~w.fault(1), 0.25),
    "traffic down 30%": (lambda w: w.traffic() * (1 - 0.3 * w.fault(3)), 1),
    "a counter that stops": (lambda w: np.cumsum(w.traffic() * ~w.fault(2)), 0.25),
    "latency doubled": (lambda w: w.latency() * (1 + w.fault(2)), 1),
    "a room that warms 1 degree an hour": (lambda w: w.temperature() + 24 * (w.days - w.day) * w.fault(), 3),
    "a stuck sensor": (lambda w: np.where(w.fault(), (t := w.temperature())[w.fault().argmax()], t), 24),
    "a skipped job": (lambda w: w.jobs(w.days.astype(int) != 38), 19),
    "a job that does not end": (lambda w: np.maximum(w.jobs(w.days >= 0), 80 * (w.days > 38.11)), 19),
    "no values for a day": (lambda w: np.where(w.fault(24), np.nan, w.traffic()), 13),
}
"""Each with the hours after the fault's `day` by which an alert must come."""


def healthy() -> Figures:
    """Alerts a week from the fourth week on, at each interval."""

    def alerts(make: Make, weeks: Weeks) -> float:
        found = Detector().run(make(weeks), weeks.times).alert
        return found[weeks.days >= _SETTLED_DAYS].sum() * 7 / (_DAYS - _SETTLED_DAYS)

    return _table({name: lambda weeks, make=make: alerts(make, weeks) for name, make in HEALTHY.items()})


def faults() -> Figures:
    """The share of faults that alert in time, at each interval."""

    def caught(make: Make, hours: float, weeks: Weeks) -> float:
        stop = np.searchsorted(weeks.days, weeks.day + hours / 24, "right")
        return Detector().run(make(weeks)[:stop], weeks.times[:stop]).alert[weeks.fault()[:stop]].any()

    return _table({name: lambda weeks, each=each: caught(*each, weeks) for name, each in FAULTS.items()})


def _table(measures: dict[str, Callable[[Weeks], float]]) -> Figures:
    means = {
        name: [np.mean([measure(Weeks(seed, interval)) for seed in range(_SEEDS)]) for interval in INTERVALS]
        for name, measure in measures.items()
    }
    means["mean"] = list(np.mean(list(means.values()), axis=0))
    return [(name, " | ".join(f"{mean:.2f}" for mean in each), "") for name, each in means.items()]
