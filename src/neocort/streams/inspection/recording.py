"""Running a model over a stream, and recording its insides on the rows that are worth a look."""

import copy
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from neocort.core.arrays import Datetimes, Floats, Integers
from neocort.core.batch import SDRBatch
from neocort.core.sdr import SDR
from neocort.htm import SpatialPooler, TemporalMemory
from neocort.streams.detection.kernel import DetectorState
from neocort.streams.detections import INCIDENT, NORMAL, Detections, Incident
from neocort.streams.detector import Detector
from neocort.streams.expectation.partners import NO_FIELD
from neocort.streams.inspection import probes
from neocort.streams.inspection.probes import Frame, Outline
from neocort.streams.inspection.readings import FieldReader, Reading, Tick, partner_of
from neocort.streams.inspection.replay import Progress, Replay

MAX_ROWS = 2000
"""A stream up to this long is recorded whole, and a longer one in windows of this many rows in all."""

COMPANION_ROWS = 24_000
"""How many rows the textbook region learns beside a default detector, besides those that are recorded."""

MAX_FIELDS = 6
"""How many fields a window records."""

_BEFORE, _AFTER = 90, 110  # a window's rows round its centre


class FieldFilm(NamedTuple):
    """One field of the default detector through a window."""

    place: int
    readings: list[Reading]
    """By row."""
    ticks: list[list[Tick]]
    """By region. The latest before the window comes first."""


@dataclass
class Window:
    """Consecutive rows, and what the model did on them."""

    rows: range
    centre: int
    frames: list[Frame] = field(default_factory=list)
    """Of the temporal memory. One for the row before comes first, to say what was predicted."""
    fields: list[FieldFilm] = field(default_factory=list)
    """Of the default detector. The one to show comes first."""
    learned: int = 0
    """The earlier rows that the companion had learned."""


@dataclass
class Recording:
    """A whole stream's scores, with the insides of some windows of it."""

    found: Detections
    region: Outline
    windows: list[Window]
    """The most wanted first."""
    threshold: float | None = None
    """The score that starts an incident. None if the scores are a memory's raw anomaly."""
    names: Sequence[str] = ("",)
    place: int = 0
    """The field that `values` are of."""
    values: Floats | None = None
    times: Datetimes | None = None
    offsets: Integers | None = None
    timezone: str | None = None
    bucket: float = 0.0
    """How far apart two values are when the classic encoder moves one bit."""


def choose_windows(centres: Iterable[int], rows: int) -> list[Window]:
    """Empty windows round as many of the centres as fit, in their order. Those that touch become one.

    >>> [(window.rows, window.centre) for window in choose_windows([5000, 0, 5100], 9000)]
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
        windows.setdefault(run, Window(run, centre))
    return list(windows.values())


class _Alert(NamedTuple):
    row: int
    """0 for an incident that began before the first row."""
    incident: Incident

    def places(self, names: Sequence[str]) -> list[int]:
        """The fields that the cause names, in its order, and then the others of the incident's peak."""
        parts = f"; {self.incident.cause}"
        starts = [(parts.find(f"; {words}{name}: "), name) for name in names for words in ("", "rate of ")]
        named = [name for start, name in sorted(starts) if start >= 0]
        return [names.index(name) for name in dict.fromkeys([*named, *self.incident.fields])]


def _ranked(found: Detections) -> list[_Alert]:
    """The incidents, gravest first. Each alert starts one, after any that began before the rows."""
    rows = [0] * (len(found.incidents) - len(found.causes)) + sorted(found.causes)
    return sorted(map(_Alert, rows, found.incidents), key=lambda alert: -alert.incident.severity)


def _centres(found: Detections, alerts: Sequence[_Alert], row: int | None) -> list[int]:
    """The row asked for, the first of these alerts or else the highest score, both ends, and the others."""
    asked, last = [] if row is None else [row], len(found) - 1
    if not alerts:
        highest = int(found.score.argmax()) if found.score.any() else last
        return [*asked, highest, last, 0, *np.linspace(0, last, 8, dtype=int).tolist()]
    return [*asked, alerts[0].row, last, 0, *(alert.row for alert in alerts)]


def _alerts_in(window: Window, alerts: Sequence[_Alert], found: Detections) -> list[_Alert]:
    """Those on a window's rows. The latest comes first if the centre is in its incident."""
    inside = [alert for alert in alerts if alert.row in window.rows]
    begun = [alert for alert in alerts if alert.row <= window.centre]
    if begun and found.status_code[window.centre] == INCIDENT:
        return [max(begun, key=lambda alert: alert.row), *inside]
    return inside


def _places(
    alerts: Sequence[_Alert], state: DetectorState, names: Sequence[str], shown: int, is_chosen: bool
) -> list[int]:
    """The fields to record: the first of each alert, their partners, the alerts' others, or all of a few."""
    named = [alert.places(names) for alert in alerts[:MAX_FIELDS]]
    firsts, others = [each[0] for each in named], [place for each in named for place in each]
    firsts = [*[shown] * is_chosen, *firsts[:1], shown, *firsts]
    partners = [partner_of(state, place) for place in firsts]
    places = [*firsts, *partners, *others, *(range(len(names)) if len(names) <= MAX_FIELDS else ())]
    return [place for place in dict.fromkeys(places) if place != NO_FIELD][:MAX_FIELDS]


def _liveliest(values: Floats) -> int:
    """The field that changes most often."""
    return int(np.argmax([np.count_nonzero(np.isfinite(v[1:]) & (v[1:] != v[:-1])) for v in values.T]))


def _companion(values: Floats, seed: int) -> tuple[Detector, float]:
    """A classic detector for the values' range without its wildest, and a factor that makes that visible."""
    known = values[np.isfinite(values)].clip(-1e300, 1e300)
    least, low, high, most = np.percentile(known, [0, 1, 99, 100]) if len(known) else np.zeros(4)
    reach = 5 * (high - low) or math.inf
    low, high = max(least, low - reach), min(most, high + reach)
    factor = 10.0 ** -math.floor(math.log10(high - low)) if 1e-300 < high - low < 0.1 else 1.0
    return Detector.classic(low * factor, high * factor, seed), factor


def _record_classic(detector: Any, values: Floats, times: Datetimes, window: Window, learn: bool) -> None:
    window.frames.append(probes.read_memory(detector.state.memory, window.rows.start - 1))
    for row in window.rows:
        detector.run(values[row : row + 1], times[row : row + 1], learn)
        if np.isfinite(values[row]):
            window.frames.append(probes.read_classic(detector.state, row, not np.isnat(times[row])))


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


def _record_fields(
    replay: Replay, state: DetectorState, places: list[int], values: Floats, window: Window
) -> None:
    readers = [FieldReader(state, place, window.rows.start) for place in places]
    for row in window.rows:
        is_coming = np.isnan(replay.run_to(row + 1).expected).all() and not np.isfinite(values[row]).any()
        for reader in readers:
            if is_coming:
                reader.pass_over()
            else:
                reader.read(row)
    window.fields = [
        FieldFilm(place, reader.readings, reader.ticks) for place, reader in zip(places, readers, strict=True)
    ]


def record_detector(
    detector: Detector,
    values: Floats,
    times: Datetimes,
    offsets: Integers | None = None,
    *,
    place: int | None = None,
    row: int | None = None,
    learn: bool = True,
    progress: Progress = lambda _: None,
) -> Recording:
    """Run a copy of a detector that knows its fields, and record it round its gravest incidents.

    The incidents of the field at `place` go before any other's. Beside the default detector, which has no
    temporal memory, a textbook region runs as a companion.
    """
    replay, names = Replay(detector, values, times, offsets, learn), detector.field_names
    found, timed = replay.survey(progress), not np.isnat(times).all()
    values, alerts = values.reshape(len(values), -1), _ranked(found)
    if place is not None:
        alerts.sort(key=lambda alert: place not in alert.places(names))
    windows = choose_windows(_centres(found, alerts, row), len(values))
    telling = _alerts_in(windows[0], alerts, found) or alerts
    shown = place if place is not None else telling[0].places(names)[0] if telling else _liveliest(values)
    column, is_classic = values[:, shown], detector.pipeline is not None
    textbook: Any
    textbook, factor = (detector, 1.0) if is_classic else _companion(column, detector.seed)
    region = probes.outline_classic(textbook.state, "classic" if is_classic else "companion", timed)
    in_order = sorted(windows, key=lambda window: window.centre)
    for window in in_order:
        replay.seek(window.rows.start)
        if isinstance(state := replay.detector.state, DetectorState):
            places = _places(_alerts_in(window, alerts, found), state, names, shown, place is not None)
            _record_fields(replay, state, places, values, window)
        else:
            _record_classic(replay.detector, column, times, window, learn)
            replay.row = window.rows.stop
    if not is_classic:
        with np.errstate(over="ignore"):
            _record_companion(textbook, column * factor, times, in_order)
    threshold, bucket = 1 / (1 + detector.sensitivity), textbook.pipeline.resolution / factor
    stream = (column, times, offsets, detector.timezone)
    return Recording(found, region, windows, threshold, names, shown, *stream, bucket)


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
    windows = choose_windows([*asked, *leaps[:1], last, 0, *leaps], len(raw))
    memory, reached = copy.deepcopy(memory), 0
    for window in sorted(windows, key=lambda window: window.centre):
        rows, reached = slice(reached, window.rows.start), window.rows.stop
        memory.run(columns[rows], learn, external=None if external is None else external[rows])
        window.frames.append(probes.read_memory(memory.state, window.rows.start - 1))
        for at in window.rows:
            context: SDR | None = None if external is None else external[at]
            memory.step(columns[at], learn, external=context)
            window.frames.append(probes.read_memory(memory.state, at, inputs[at].sparse))
    build = (memory.columns, memory.cells_per_column, memory.activation_threshold, [("Input", inputs.size)])
    outline = Outline(
        kind, "Temporal memory", *build, [memory.external_inputs] * (memory.external_inputs > 0)
    )
    found = Detections(raw, np.zeros(len(raw), bool), raw, np.full(len(raw), NORMAL, np.uint8), {})
    return Recording(found, outline, windows)
