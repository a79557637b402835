"""The default detector on the labelled sets: its alerts, its band, and how well its score ranks rows."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.common import Figures, Stream, labelled_set, timed
from benchmarks.vus import period, vus_pr
from neocort import Detector
from neocort.streams import Detections
from neocort.streams.detection.errors import COUNT, ERRORS
from neocort.streams.detection.field import Field
from neocort.streams.evaluation import evaluate
from neocort.streams.expectation.memory import INPUTS

TARGETS = {
    "nab": 75, "cloud": 60, "spacecraft": 75, "servers": 60, "kpi": 72,
    "web": 80, "machines": 70, "ucr": 80, "chaos": 70, "heart": 60,
}  # fmt: skip

_TOLERANCE = 100  # rows: how near its event the highest score must be, by the UCR archive's rule
_PROFILE_ROWS = 4000  # the matrix profile compares a row with one to two times this many before it


def scores(data: Path) -> Figures:
    """The `alert` column at default settings, by NAB's standard profile, or the UCR archive's own rule."""
    return [(name, _score(_runs(data, name)), str(target)) for name, target in TARGETS.items()]


def ablations(data: Path) -> Figures:
    """The same with one part switched off in every field, and nothing else changed."""
    figures = []
    for part, switch_off in _ABLATIONS.items():

        def ablated(*, switch_off: Callable[[Field], None] = switch_off, **controls: Any) -> Field:
            switch_off(field := Field(**controls))
            return field

        with patch("neocort.streams.detection.kernel.Field", ablated):
            each = [_score(_runs.__wrapped__(data, name)).partition(":")[0] for name in TARGETS]
        figures.append((f"without {part}", " | ".join(each), ""))
    return figures


def coverage(data: Path) -> Figures:
    """The share of values outside the windows that lie in the band. A value that has no band does not."""
    figures = []
    for name in TARGETS:
        held = total = 0
        for stream, found in _runs(data, name):
            values = stream.values.reshape(found.lower.shape)
            healthy = _healthy(stream)
            held += ((found.lower <= values) & (values <= found.upper))[healthy].sum()
            total += np.isfinite(values[healthy]).sum()
        figures.append((name, f"{held / total:.2%} of healthy values in the band", "98% to 99.9%"))
    return figures


def ranking(data: Path) -> Figures:
    """The mean VUS-PR of `score`, over the streams that have an event."""
    return [
        (
            name,
            _mean_vus((stream, found.score) for stream, found in _runs(data, name) if _events(stream).any()),
            "",
        )
        for name in TARGETS
    ]


def matrix_profile(data: Path) -> Figures:
    """The same for a left matrix profile, on the sets of one field."""
    if find_spec("stumpy") is None:
        return [("left matrix profile", "stumpy is not importable", "")]
    figures = []
    for name in TARGETS:
        streams = [stream for stream in labelled_set(data, name) if _events(stream).any()]
        if all(stream.values.shape[1] == 1 for stream in streams):
            figures.append(
                (name, _mean_vus((each, _left_profile(each.values[:, 0])) for each in streams), "")
            )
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


@cache
def _runs(data: Path, name: str) -> list[tuple[Stream, Detections]]:
    streams = labelled_set(data, name)
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        found = threads.map(lambda stream: Detector().run(stream.values, stream.times), streams)
        return list(zip(streams, found, strict=True))


def _stop_learning(first_feature: int, field: Field) -> None:
    """A weight whose variance is 0 stays 0. With no weight at all, a region predicts its window's mean."""
    for region in field.model.regions:
        region.readout.diagonal[first_feature:] = 0


def _ignore(error: int, field: Field) -> None:
    """An error whose first block never ends has no limit."""
    field.evidence.calibration.rows[error::COUNT] = -np.inf


_ABLATIONS = {
    "prediction": partial(_stop_learning, 0),
    "cells": partial(_stop_learning, INPUTS),
    **{error.name: partial(_ignore, place) for place, error in enumerate(ERRORS)},
}


def _score(runs: list[tuple[Stream, Detections]]) -> str:
    return _ranked_first(runs) if all(stream.train for stream, _ in runs) else _nab_score(runs)


def _nab_score(runs: list[tuple[Stream, Detections]]) -> str:
    overall = evaluate({stream.name: (found.alert, stream.labels) for stream, found in runs}).overall
    rate = 10_000 * overall.false_alerts / sum(_healthy(stream).sum() for stream, _ in runs)
    counts = f"{overall.found} of {overall.windows} windows, {rate:.1f} false alerts in 10,000 rows"
    return f"{overall.nab['standard'].score:.1f}: {counts}"


def _ranked_first(runs: list[tuple[Stream, Detections]]) -> str:
    hits = 0
    for stream, found in runs:
        ((first, last),), highest = stream.events, stream.train + found.score[stream.train :].argmax()
        hits += first - _TOLERANCE <= highest <= last + _TOLERANCE
    return f"{100 * hits / len(runs):.1f}: the event is ranked first in {hits} of {len(runs)} streams"


def _inside(ranges: Iterable[tuple[int, ...]], rows: int) -> np.ndarray:
    inside = np.zeros(rows, bool)
    for first, last, *_ in ranges:
        inside[first : last + 1] = True
    return inside


def _healthy(stream: Stream) -> np.ndarray:
    """By row: whether it is scored, and outside every window."""
    return ~_inside([(0, stream.labels.skip - 1), *stream.labels.windows], stream.labels.rows)


def _events(stream: Stream) -> np.ndarray:
    """By scored row: whether it is in an event."""
    return _inside(stream.events, stream.labels.rows)[stream.labels.skip :]


def _mean_vus(scored: Iterable[tuple[Stream, np.ndarray]]) -> str:
    each = [
        vus_pr(_events(stream), score[stream.labels.skip :], period(stream.values))
        for stream, score in scored
    ]
    return f"VUS-PR {np.mean(each):.3f} over {len(each)} streams"


def _left_profile(values: np.ndarray) -> np.ndarray:
    """By row: the z-normalised distance from the period that ends there to the nearest earlier one."""
    import stumpy

    length, known = period(values), np.isfinite(values)
    values = values[np.maximum.accumulate(np.where(known, np.arange(len(values)), known.argmax()))]
    profile = np.zeros(len(values))
    for first in range(0, max(len(values) - _PROFILE_ROWS, 1), _PROFILE_ROWS):
        block = values[first : first + 2 * _PROFILE_ROWS]
        nearest = stumpy.stump(block, length).left_I_
        shapes = stumpy.core.z_norm(sliding_window_view(block, length), axis=1)
        distances = np.linalg.norm(shapes - shapes[nearest], axis=1) * (nearest >= 0)
        start = first + (_PROFILE_ROWS if first else length - 1)
        profile[start : first + len(block)] = distances[start - first - length + 1 :]
    return profile
