"""The default detector on the labelled sets: its scores, what each part adds, and how tuning carries over.

A signal's evidence does not depend on the alerts. So it is recorded once, and the detector's own
verdict is replayed over it with some signals weighted differently.
"""

from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.common import Figures, labelled_set, timed
from neocort import Detector
from neocort.core.jit.compiler import compiled
from neocort.streams.detection.incidents import Incidents
from neocort.streams.detection.kernel import DetectorState, score_row
from neocort.streams.detection.signals import COUNT, SIGNALS
from neocort.streams.evaluation import ProfileFigures, evaluate

TARGETS = {"nab": 75, "cloud": 55, "spacecraft": 75, "servers": 55}

_PARTS = {part: np.array([signal.part == part for signal in SIGNALS]) for part in (s.part for s in SIGNALS)}
_REGIONS = np.array(["region" in signal.part for signal in SIGNALS])
_WEIGHTS = (0.0, 0.7, 0.85, 1.0, 1.2, 1.4)


def scores(data: Path) -> Figures:
    """The `alert` column at default settings, by NAB's standard profile."""
    figures = []
    for name, target in TARGETS.items():
        streams = labelled_set(data, name)
        found = evaluate(
            {s.name: (Detector().run(s.values, s.times).alert, s.labels) for s in streams}
        ).overall
        counts = f"{found.found} of {found.windows} windows, {found.false_alerts} false alerts"
        measured = f"{found.nab['standard'].score:.1f}: {counts}"
        figures.append((name, measured, f"{target}; at most {3 * found.windows} false alerts"))
    return figures


def parts(data: Path) -> Figures:
    """Score (false alerts) on each set, without each part in turn."""
    choices = {"all signals": np.ones(COUNT), **{f"without {part}": ~mask for part, mask in _PARTS.items()}}
    choices |= {"without any region": ~_REGIONS, "regions alone": _REGIONS}
    return [
        (
            label,
            " | ".join(_brief(_replayed(data, name, weights)) for name in TARGETS),
            "nab 65" * (weights is _REGIONS),
        )
        for label, weights in choices.items()
    ]


def left_out(data: Path) -> Figures:
    """Each part's weight chosen for the best mean on three sets, and scored on the fourth."""
    figures = []
    for name in TARGETS:
        others, weights = [other for other in TARGETS if other != name], np.ones(COUNT)
        for mask in list(_PARTS.values()) * 2:
            trials = [np.where(mask, weight, weights) for weight in _WEIGHTS]
            weights = max(
                trials, key=lambda trial: sum(_replayed(data, other, trial).score for other in others)
            )
        figures.append((f"{name}, left out of the choice", _brief(_replayed(data, name, weights)), ""))
    return figures


def many_fields(rows: int = 3000) -> Figures:
    """Noise in every field."""
    figures = []
    for fields in (1, 1, 20, 200):  # the first only loads the kernels
        values = np.random.default_rng(0).normal(size=(rows, fields))
        microseconds = timed(Detector().run, values)[0] / values.size * 1e6
        figures.append(
            (f"default detector, {fields} fields", f"{microseconds:.1f} µs a field and row", "flat")
        )
    return figures[1:]


def _brief(figures: ProfileFigures) -> str:
    return f"{figures.score:.1f} ({figures.false_alerts})"


@cache
def _evidence(data: Path, name: str) -> list[np.ndarray]:
    """By stream and row: each signal's evidence, the rhythm's period, and whether it was ready (or NaN)."""
    recordings = []
    for stream in labelled_set(data, name):
        detector, recording = Detector(), np.empty((len(stream.values), COUNT + 2))
        for row, values in enumerate(stream.values):
            detector.step(values, None if stream.times is None else stream.times[row])
            state = detector.state
            present = not np.isnan(state.correlations.departures).all()
            recording[row, :COUNT], recording[row, COUNT:] = (
                state.evidence,
                (state.cycle, state.ready if present else np.nan),
            )
        recordings.append(recording)
    return recordings


def _replayed(data: Path, name: str, weights: np.ndarray) -> ProfileFigures:
    return _replayed_once(data, name, tuple(weights.astype(float)))


@cache
def _replayed_once(data: Path, name: str, weights: tuple[float, ...]) -> ProfileFigures:
    state, results = Detector().state, {}
    for stream, recording in zip(labelled_set(data, name), _evidence(data, name), strict=True):
        state.incidents, alerts = Incidents(sensitivity=1.0), np.zeros(len(recording), bool)
        _replay(state, recording, np.array(weights), alerts)
        results[stream.name] = alerts, stream.labels
    return evaluate(results).overall.nab["standard"]


@compiled(entry=True)
def _replay(state: DetectorState, recording: np.ndarray, weights: np.ndarray, alerts: np.ndarray) -> None:
    for row in range(len(recording)):
        if not np.isnan(recording[row, COUNT + 1]):
            for signal in range(COUNT):
                state.evidence[signal] = recording[row, signal] * weights[signal]
            state.cycle, state.ready = recording[row, COUNT], recording[row, COUNT + 1]
            score_row(state)
            alerts[row] = state.incidents.alert
