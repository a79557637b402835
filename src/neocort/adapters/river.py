"""The detector and the forecaster as River estimators."""

import math
from collections import deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from datetime import date
from numbers import Real
from operator import attrgetter
from typing import Any

import numpy as np

from neocort.core.checks import whole
from neocort.core.errors import InputError
from neocort.core.extras import needing
from neocort.streams import detector, forecaster
from neocort.streams.controls import DEFAULTS
from neocort.streams.detections import Detection

with needing("river"):
    from river import base
    from river.time_series.base import Forecaster as RiverForecaster

Features = Mapping[Hashable, Any]

_CHECKPOINT_ROWS = 500
_KEPT_ROWS = 20_000
_EARLIEST_EPOCH = 1e8  # seconds since 1970, as a smaller count is taken for no time
_CONTROLS = (*DEFAULTS, "timezone", "holidays", "ignore_spans")
_NOTHING = Detection(0.0, False, 0.0, "learning", "")


class Detector(base.AnomalyDetector):
    """`neocort.Detector`, with `score_one` and `learn_one`.

    A feature is a number, None or the row's time. Those of the first row are watched together, and
    those that first come later get a detector of their own; an alert or the highest score counts. The
    parameters are those of `neocort.Detector`, and a control may name any feature of the first row.

    Scoring changes nothing. It takes the row on trial, so learning that same row next is free, and
    any other call first goes back to a checkpoint, which takes about a millisecond.

    >>> detector = Detector()
    >>> for row in range(600):
    ...     detector.learn_one({"load": row % 10})
    >>> detector.score_one({"load": 0}) < 0.5 < detector.score_one({"load": 500})
    True
    """

    def __init__(
        self,
        seed: int = 0,
        sensitivity: float = 1.0,
        direction: Any = "both",
        min_change: Any = 0.0,
        kind: Any = "auto",
        timezone: Any = None,
        holidays: Any = None,
        ignore_spans: Any = None,
    ) -> None:
        self.seed, self.sensitivity = seed, sensitivity
        self.direction, self.min_change, self.kind = direction, min_change, kind
        self.timezone, self.holidays, self.ignore_spans = timezone, holidays, ignore_spans
        self._detectors: list[detector.Detector] = []
        self._checkpoints: list[Callable[[], None]] = []
        self._learned: list[Features] = []  # since the checkpoints
        self._trial: tuple[Features, Detection] | None = None

    def detect_one(self, x: Features) -> Detection:
        """The whole verdict on a row, with its alert and cause, without learning it."""
        x = dict(x)
        if self._trial is None or self._trial[0] != x:
            if self._trial is not None:
                self._go_back()
            try:
                self._trial = x, self._step(x)
            except InputError:
                self._go_back()
                raise
        return self._trial[1]

    def score_one(self, x: Features) -> float:
        """The row's score from 0 to 1, without learning it. An incident starts at 0.5."""
        return self.detect_one(x).score

    def learn_one(self, x: Features) -> None:
        """Take the stream's next row."""
        self.detect_one(x)
        self._learned.append(dict(x))
        self._trial = None
        if len(self._learned) >= _CHECKPOINT_ROWS:
            self._keep_checkpoint()

    def __getstate__(self) -> dict[str, Any]:
        if self._trial is not None:
            self._go_back()
        return vars(self) | {"_checkpoints": [], "_learned": []}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: getattr(detector.Detector, name) for name in _CONTROLS} | state)
        self._keep_checkpoint()

    def _step(self, x: Features) -> Detection:
        values, time = _split(x, [name for model in self._detectors for name in model.fields])
        verdicts = [model.step(_row(values, model.fields), time) for model in self._detectors]
        if values:
            self._detectors.append(model := self._new_detector(sorted(values)))
            verdicts.append(model.step(values, time))
        return max(verdicts, key=attrgetter("alert", "score"), default=_NOTHING)

    def _new_detector(self, fields: list[str]) -> detector.Detector:
        """The first row must have each feature that a control names, if only as None, so a slip shows."""
        controls = {name: getattr(self, name) for name in _CONTROLS}
        for name in DEFAULTS if self._detectors else ():
            controls[name] = DEFAULTS[name] if isinstance(controls[name], Mapping | tuple) else controls[name]
        return detector.Detector(self.seed, sensitivity=self.sensitivity, fields=fields, **controls)

    def _keep_checkpoint(self) -> None:
        self._checkpoints, self._learned = [model._checkpoint() for model in self._detectors], []

    def _go_back(self) -> None:
        self._detectors, self._trial = self._detectors[: len(self._checkpoints)], None
        for go_back in self._checkpoints:
            go_back()
        if self._learned:
            for x in self._learned:
                self._step(x)
            self._keep_checkpoint()


class Forecaster(RiverForecaster[Features]):
    """`neocort.Forecaster`, with `learn_one` and `forecast`.

    The features of the first row are context, and one may be the row's time. The first request
    for a longer horizon than before relearns from the latest 20,000 rows.

    >>> forecaster = Forecaster()
    >>> for row in range(600):
    ...     forecaster.learn_one(row % 4)
    >>> [round(value) for value in forecaster.forecast(3)]
    [0, 1, 2]
    """

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed
        self._forecaster = forecaster.Forecaster(seed=seed)
        self._context: Sequence[str] = ()
        self._rows: deque[tuple[Any, Any]] = deque(maxlen=_KEPT_ROWS)
        self._points = np.full(1, math.nan)

    def learn_one(self, y: float, x: Features | None = None) -> None:
        """Take the stream's next value, and its context."""
        values, time = _split({} if x is None else x, self._context)
        context = self._context if self._rows else sorted(values)
        row = [y, *map(values.get, context)] if context else y
        self._points = self._forecaster.step(row, time).point
        self._context = context
        self._rows.append((row, time))

    def forecast(self, horizon: int, xs: Sequence[Features | None] | None = None) -> list[float]:
        """The next `horizon` values; NaN before the first row. Context to come, `xs`, is not used."""
        if whole("horizon", horizon, 1) > len(self._points):
            self._forecaster = forecaster.Forecaster(range(1, horizon + 1), seed=self.seed)
            self._points = np.full(horizon, math.nan)
            if self._rows:
                rows, times = zip(*self._rows, strict=True)
                self._points = self._forecaster.run(rows, times).point[-1].copy()
        points: list[float] = self._points[:horizon].tolist()
        return points


def _split(x: Features, fields: Sequence[str]) -> tuple[dict[str, Any], Any]:
    """A row's values by name, and its time if it has one. The `fields` are values in any case."""
    values, time = {}, None
    for label, value in x.items():
        name = str(label)
        if isinstance(value, (date, np.datetime64)):
            time = value
        elif name not in fields and (written := _written_time(name, value)) is not None:
            time = written
        else:
            values[name] = value
    return values, time


def _written_time(name: str, value: Any) -> Any:
    if not isinstance(value, str) and not (isinstance(value, Real) and float(value) >= _EARLIEST_EPOCH):
        return None
    from neocort.tables.cells.times import read_lone_time
    from neocort.tables.column_names import surely_time

    return read_lone_time(value if isinstance(value, str) else float(value)) if surely_time(name) else None


def _row(values: dict[str, Any], fields: Sequence[str]) -> Any:
    """Take these fields out of `values`. A lone one stands bare, which `step` reads fastest."""
    return values.pop(fields[0], None) if len(fields) == 1 else [values.pop(name, None) for name in fields]
