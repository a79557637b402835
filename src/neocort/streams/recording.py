"""Running a model over a stream, and recording its cells on the rows that are worth a look."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neocort.core.arrays import Datetimes, Floats
from neocort.core.batch import SDRBatch
from neocort.core.model import rebuild
from neocort.core.sdr import SDR
from neocort.htm import SpatialPooler, TemporalMemory
from neocort.streams import probes
from neocort.streams.detection.kernel import DetectorState
from neocort.streams.detections import INCIDENT, NORMAL, Detections
from neocort.streams.detector import Detector
from neocort.streams.probes import Frame, Outline

MAX_ROWS = 2000
"""A stream up to this long is recorded whole, and a longer one in windows of this many rows in all."""

COMPANION_ROWS = 24_000
"""How many rows the textbook region learns beside a default detector, besides those that are recorded."""

_BEFORE, _AFTER = 90, 110  # a window's rows round its centre
_MAX_CHECKPOINTS, _MIN_STRIDE = 64, 20_000
_CELLS_PER_CALL = 100_000

Progress = Callable[[float], None]


@dataclass
class Window:
    """Consecutive rows, and what the regions did on them."""

    rows: range
    centre: int
    frames: list[list[Frame]]
    """By region. One for an earlier row may come first, to say what was predicted."""
    evidence: list[Floats] = field(default_factory=list)
    """By row, from the default detector."""
    learned: int = 0
    """The earlier rows that the companion had learned."""


@dataclass
class Recording:
    """A whole stream's scores, with the cells of some windows of it."""

    found: Detections
    regions: list[Outline]
    windows: list[Window]
    """The most wanted first."""
    threshold: float | None = None
    """The score that starts an incident. None if the scores are a memory's raw anomaly."""
    name: str = ""
    values: Floats | None = None
    times: Datetimes | None = None
    bucket: float = 0.0
    """How far apart two values are when the classic encoder moves one bit."""


def choose_windows(centres: Iterable[int], rows: int, regions: int) -> list[Window]:
    """Empty windows round as many of the centres as fit, in their order. Those that touch become one.

    >>> [(window.rows, window.centre) for window in choose_windows([5000, 0, 5100], 9000, 1)]
    [(range(4910, 5210), 5000), (range(0, 200), 0)]
    """
    chosen, kept = np.full(rows, rows <= MAX_ROWS), []
    for centre in centres:
        kept.append(centre)
        first = max(min(centre - _BEFORE, rows - _BEFORE - _AFTER), 0)
        chosen[first : first + _BEFORE + _AFTER] = True
        if np.count_nonzero(chosen) + _BEFORE + _AFTER > MAX_ROWS:
            break
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).tolist()
    runs, windows = list(map(range, edges[::2], edges[1::2])), dict[range, Window]()
    for centre in kept:
        run = next(run for run in runs if centre in run)
        windows.setdefault(run, Window(run, centre, [[] for _ in range(regions)]))
    return list(windows.values())


def _centres(found: Detections, name: str, row: int | None) -> list[int]:
    """The row asked for, the first incident, both ends, and the other incidents: this field's, strongest."""
    alerts, last = np.flatnonzero(found.alert), len(found) - 1
    asked = [] if row is None else [row]
    if not len(alerts):
        highest = int(found.score.argmax()) if found.score.any() else last
        return [*asked, highest, last, 0, *np.linspace(0, last, 8, dtype=int).tolist()]
    peaks = np.maximum.reduceat(found.score * (found.status_code == INCIDENT), alerts)
    others = np.array([not _names(found.causes[alert], name) for alert in alerts.tolist()])
    return [*asked, int(alerts[0]), last, 0, *alerts[np.lexsort((-peaks, others))].tolist()]


def _names(cause: str, name: str) -> bool:
    return any(f"; {words}{name}: " in f"; {cause}" for words in ("", "rate of "))


def _default_field(values: Floats, names: Sequence[str], cause: str) -> int:
    """The field that a cause names first, or else the one that changes most often."""
    for place, name in enumerate(names):
        if cause.startswith((f"{name}: ", f"rate of {name}: ")):
            return place
    return int(np.argmax([np.count_nonzero(np.isfinite(v[1:]) & (v[1:] != v[:-1])) for v in values.T]))


class _Replay:
    """A detector's run over a stream, which can be taken up again at any row."""

    def __init__(self, detector: Detector, values: Floats, times: Datetimes, learn: bool) -> None:
        self.detector, self.row = copy.deepcopy(detector), 0
        self._values, self._times, self._learn = values, times, learn
        self._checkpoints: dict[int, Any] = {}

    def run_to(self, stop: int) -> Detections:
        rows, self.row = slice(self.row, stop), stop
        found: Detections = self.detector.run(self._values[rows], self._times[rows], self._learn)
        return found

    def survey(self, progress: Progress) -> Detections:
        """Go through all the rows, leaving checkpoints."""
        rows, fields = self._values.shape
        stride, parts = max(rows // _MAX_CHECKPOINTS, _MIN_STRIDE), {}
        while (first := self.row) < rows:
            if first >= stride * len(self._checkpoints):
                self._checkpoints[first] = self.detector.snapshot()
            parts[first] = self.run_to(min(first + min(_CELLS_PER_CALL // fields, _MIN_STRIDE), rows))
            progress(self.row / rows)
        causes = {first + row: cause for first, part in parts.items() for row, cause in part.causes.items()}
        score, alert, raw, status = (
            np.concatenate([getattr(part, name) for part in parts.values()])
            for name in ("score", "alert", "raw", "status_code")
        )
        return Detections(score, alert, raw, status, causes)

    def seek(self, row: int) -> None:
        """Be as it was just before this row."""
        nearest = max(first for first in self._checkpoints if first <= row)
        if not nearest <= self.row <= row:
            self.detector, self.row = rebuild(*self._checkpoints[nearest]), nearest
        self.run_to(row)


def _companion(values: Floats, seed: int) -> tuple[Detector, float]:
    """A classic detector for the values' range without its wildest, and a factor that makes that visible."""
    known = values[np.isfinite(values)].clip(-1e300, 1e300)
    least, low, high, most = np.percentile(known, [0, 1, 99, 100]) if len(known) else np.zeros(4)
    reach = 5 * (high - low) or math.inf
    low, high = max(least, low - reach), min(most, high + reach)
    factor = 10.0 ** -math.floor(math.log10(high - low)) if 1e-300 < high - low < 0.1 else 1.0
    return Detector.classic(low * factor, high * factor, seed), factor


def _record_classic(detector: Any, values: Floats, times: Datetimes, window: Window, learn: bool) -> None:
    window.frames[0].append(probes.read_memory(detector.state.memory, window.rows.start - 1))
    for row in window.rows:
        detector.run(values[row : row + 1], times[row : row + 1], learn)
        if np.isfinite(values[row]):
            window.frames[0].append(probes.read_classic(detector.state, row, not np.isnat(times[row])))


def _record_companion(detector: Detector, values: Floats, times: Datetimes, windows: list[Window]) -> None:
    """In a long stream it leaves rows out, and learns only those that lead up to each window."""
    lead = len(values) if len(values) <= COMPANION_ROWS else COMPANION_ROWS // len(windows)
    reached = learned = 0
    for window in windows:
        rows = slice(max(reached, window.rows.start - lead), window.rows.start)
        detector.run(values[rows], times[rows])
        window.learned = learned + rows.stop - rows.start
        _record_classic(detector, values, times, window, True)
        reached, learned = window.rows.stop, window.learned + len(window.rows)


def _record_shapes(replay: _Replay, state: DetectorState, place: int, window: Window) -> None:
    for row in window.rows:
        marks = probes.mark_shapes(state, place)
        scored = replay.run_to(row + 1).score.item() > 0
        window.evidence.append(probes.read_evidence(state, place) * scored)
        for frames, frame in zip(
            window.frames[1:], probes.read_shapes(state, place, row, marks), strict=True
        ):
            frames.extend([frame] if frame else [])


def record_detector(
    detector: Detector,
    values: Floats,
    times: Datetimes,
    place: int | None,
    row: int | None,
    learn: bool,
    progress: Progress,
) -> Recording:
    """Run a copy of a detector that knows its fields, and record the regions of the field at `place`.

    The default detector's regions are one cell deep, so a textbook region runs beside it as a companion.
    """
    replay, names = _Replay(detector, values, times, learn), detector.field_names
    found, timed = replay.survey(progress), not np.isnat(times).all()
    place = _default_field(values, names, next(iter(found.causes.values()), "")) if place is None else place
    column, is_classic = values[:, place], detector.pipeline is not None
    textbook: Any
    textbook, factor = (detector, 1.0) if is_classic else _companion(column, detector.seed)
    regions = [probes.outline_classic(textbook.state, "classic" if is_classic else "companion", timed)]
    regions += probes.outline_shapes(detector.state) if isinstance(detector.state, DetectorState) else []
    windows = choose_windows(_centres(found, names[place], row), len(values), len(regions))
    in_order = sorted(windows, key=lambda window: window.centre)
    for window in in_order:
        replay.seek(window.rows.start)
        if isinstance(replay.detector.state, DetectorState):
            _record_shapes(replay, replay.detector.state, place, window)
        else:
            _record_classic(replay.detector, column, times, window, learn)
            replay.row = window.rows.stop
    if not is_classic:
        with np.errstate(over="ignore"):
            _record_companion(textbook, column * factor, times, in_order)
    threshold, bucket = 1 / (1 + detector.sensitivity), textbook.pipeline.resolution / factor
    return Recording(found, regions, windows, threshold, names[place], column, times, bucket)


def record_memory(
    pooler: SpatialPooler | None,
    memory: TemporalMemory | None,
    inputs: SDRBatch,
    external: SDRBatch | None,
    row: int | None,
    learn: bool,
) -> Recording:
    """Run copies of a pooler, a memory or both over SDRs. A pooler alone is given a new memory."""
    columns = inputs if pooler is None else copy.deepcopy(pooler).run(inputs, learn)
    kind, memory = ("pooler", TemporalMemory(columns.size)) if memory is None else ("memory", memory)
    raw = copy.deepcopy(memory).run(columns, learn, external=external)
    surprises = raw - np.convolve(np.r_[np.ones(20), raw[:-1]], np.full(20, 1 / 20), "valid")
    ranked = np.argsort(-surprises, kind="stable")[:100]
    leaps = ranked[surprises[ranked] > 0].tolist()
    last, asked = len(raw) - 1, [] if row is None else [row]
    windows = choose_windows([*asked, *leaps[:1], last, 0, *leaps], len(raw), 1)
    memory, reached = copy.deepcopy(memory), 0
    for window in sorted(windows, key=lambda window: window.centre):
        rows, reached = slice(reached, window.rows.start), window.rows.stop
        memory.run(columns[rows], learn, external=None if external is None else external[rows])
        window.frames[0].append(probes.read_memory(memory.state, window.rows.start - 1))
        for at in window.rows:
            context: SDR | None = None if external is None else external[at]
            memory.step(columns[at], learn, external=context)
            window.frames[0].append(probes.read_memory(memory.state, at, inputs[at].sparse))
    build = (memory.columns, memory.cells_per_column, memory.activation_threshold, [("Input", inputs.size)])
    outline = Outline(
        kind, "Temporal memory", *build, [memory.external_inputs] * (memory.external_inputs > 0)
    )
    found = Detections(raw, np.zeros(len(raw), bool), raw, np.full(len(raw), NORMAL, np.uint8), {})
    return Recording(found, [outline], windows)
