"""The default detector's step: every field's signals, and one verdict for the row."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from neocort.core.arrays import Bytes, Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, fresh
from neocort.core.threads import ONE_AT_A_TIME
from neocort.core.times import DAY
from neocort.streams.controls import FieldControls
from neocort.streams.detection.causes import describe
from neocort.streams.detection.correlation import (
    Correlations,
    new_correlations,
    residual,
    update_correlations,
)
from neocort.streams.detection.field import Field, new_field, observe, report, scale_of, weigh
from neocort.streams.detection.incidents import Incidents, update_incidents, write_verdict
from neocort.streams.detection.region import ACTIVE_COLUMNS, catch_up
from neocort.streams.detection.signals import COUNT, DECORRELATED, SPANS
from neocort.streams.detections import COUNTED, FAULTY, INCIDENT, STARTS, Verdicts
from neocort.streams.local_time import IGNORED
from neocort.streams.statistics.clock import Clock, tick
from neocort.streams.statistics.counter import Counter, read

WARM_UP_ROWS = 300
"""A field is watched after this many values, or after a third as many if they cover two days."""

_LARGEST = 1e300  # sums of larger values could overflow
_MEMORY_DAYS = 30  # peaks fade over this time, kept within the next two numbers of rows
_SHORTEST_MEMORY, _LONGEST_MEMORY = 300.0, 8000.0
_LONGEST_CYCLE = 400  # rows; a change looks new until a whole cycle has passed, but no wait is longer
_LONGEST_BLANK = 200
_WARY_ROWS = 30  # just after an incident a new one needs half as much evidence again, fading over these rows


class DetectorState(Struct):
    """The default detector's state."""

    seed: int
    direction: Integers
    min_change: Floats
    clock: Clock = fresh(Clock)
    counters: tuple[Counter, ...]
    fields: tuple[Field, ...]
    correlations: Correlations
    incidents: Incidents

    ready: int = 0  # whether any field is past its warm-up
    cycle: int = 0  # rows in which the field with most lasting evidence comes round again
    evidence: Floats = fresh(np.zeros, COUNT)  # by signal: the most that any field gives
    weights: Floats = fresh(np.zeros, COUNT)  # by signal: how much of that counted on this row

    stored = ("clock", "counters", "fields", "correlations", "incidents")

    def advance(self, inputs: Any, row: int, stop: int, learn: bool, out: Verdicts) -> int:
        return _advance(self, inputs[0], inputs[1], inputs[3], row, stop, learn, out)

    def make_room(self) -> None:
        for place, counter in enumerate(self.counters):
            if counter.is_misread:  # values and rates have nothing in common, so the field starts again
                counter.is_counter, counter.is_misread = 1 - counter.is_counter, 0
                self.fields = (*self.fields[:place], new_field(self.seed), *self.fields[place + 1 :])
            with ONE_AT_A_TIME:
                for region in self.fields[place].regions:
                    region.memory.make_room(ACTIVE_COLUMNS)

    def explain(self, names: Sequence[str]) -> str:
        """The cause of the alert on the latest row."""
        names = [
            f"rate of {name}" if c.is_counter else name for name, c in zip(names, self.counters, strict=True)
        ]
        if self.fields[0].rows > _LONGEST_BLANK:
            return f"{names[0]}: no values"
        weights = self.weights * self.incidents.sensitivity * (1 + 1e-9)  # rounding must not hide the cause
        return describe(self.fields, names, self.correlations.correlates, weights)


def new_detector_state(controls: FieldControls, incidents: Incidents, seed: int) -> DetectorState:
    """A detector that has learned nothing."""
    field_count = len(controls.kind)
    return DetectorState(
        seed=seed,
        direction=controls.direction,
        min_change=controls.min_change,
        counters=tuple(Counter() for _ in range(field_count)),
        fields=tuple(new_field(seed) for _ in range(field_count)),
        correlations=new_correlations(field_count),
        incidents=incidents,
    )


@compiled
def _prepare(state: DetectorState) -> bool:
    """Get every field ready for a row. False if that needs Python."""
    for place in range(len(state.fields)):
        if state.counters[place].is_misread:
            return False
        for scale in range(len(state.fields[place].regions)):
            if not catch_up(state.fields[place].regions[scale]):
                return False
    return True


@compiled
def _observe(state: DetectorState, values: Floats, learn: bool) -> float:
    """Show each field its value. Returns the mean share of bursting columns, or NaN if all are missing."""
    bursting = present = 0.0
    for place in range(len(values)):
        field, value = state.fields[place], values[place]
        value = min(max(value, -_LARGEST), _LARGEST) if math.isfinite(value) else math.nan
        observe(field, state.clock, read(state.counters[place], value, state.clock.elapsed, learn), learn)
        if math.isnan(field.departure):
            state.correlations.departures[place] = math.nan
        else:
            swings = field.departure / scale_of(field) if field.departure else 0.0
            state.correlations.departures[place] = min(max(swings, -4.0), 4.0)
            bursting, present = bursting + field.regions[0].memory.anomaly, present + 1
    return bursting / present


@compiled
def _crowd_weight(state: DetectorState) -> float:
    """Chance strikes sooner among many fields that vary, so each counts for a little less."""
    varying = 0
    for place in range(len(state.fields)):
        varying += scale_of(state.fields[place]) > 0
    return 1 / (1 + math.log(varying) / 25) if varying > 1 else 1.0


@compiled
def _gather_evidence(state: DetectorState, learn: bool) -> None:
    interval = state.clock.interval
    memory = min(max(_MEMORY_DAYS * DAY / interval, _SHORTEST_MEMORY), _LONGEST_MEMORY)
    weight, strongest = _crowd_weight(state), 0.0
    state.ready = state.cycle = 0
    for signal in range(COUNT):
        state.evidence[signal] = 0.0
    for place in range(len(state.fields)):
        field = state.fields[place]
        report(field, DECORRELATED, abs(residual(state.correlations, place)), 0.5)
        rows = field.noise.rows
        ready = rows > WARM_UP_ROWS or (3 * rows > WARM_UP_ROWS and rows * interval >= 2 * DAY)
        matters = field.departure * state.direction[place] >= 0 or not state.direction[place]
        matters = matters and not abs(field.departure) < state.min_change[place]
        weigh(field, memory, weight * ready * matters, learn)
        state.ready |= ready
        for signal in range(COUNT):
            state.evidence[signal] = max(state.evidence[signal], field.evidence[signal])
            if SPANS[signal] and field.evidence[signal] > strongest:
                strongest, state.cycle = field.evidence[signal], field.by_row.period * 5 // 4
    if learn and len(state.fields) > 1:
        update_correlations(state.correlations)


@compiled
def score_row(state: DetectorState) -> None:
    """Judge the row by its strongest signal, discounting what the last incident may have left behind."""
    since, cycle = state.incidents.calm_rows + 1, state.cycle if state.cycle <= _LONGEST_CYCLE else 0
    ongoing, strongest = state.incidents.status == INCIDENT, 0.0
    weight = 1.0 if ongoing else 1 / (1 + math.exp(-since / _WARY_ROWS) / 2)
    for signal in range(COUNT):
        span = max(SPANS[signal], cycle) if SPANS[signal] else 0
        state.weights[signal] = weight if ongoing or since > span else 0.0
        strongest = max(strongest, state.evidence[signal] * state.weights[signal])
    update_incidents(state.incidents, strongest, state.ready != 0)


@compiled
def _write_fields(state: DetectorState, values: Floats, out: Verdicts, row: int) -> None:
    for place in range(len(state.fields)):
        field, incidents = state.fields[place], state.incidents
        level, reach = field.level.value if field.level.count else math.nan, 3 * scale_of(field)
        out.expected[row, place], out.lower[row, place] = level, level - reach
        out.upper[row, place] = level + reach
        flags = COUNTED * state.counters[place].is_counter + FAULTY * (incidents.status == INCIDENT)
        out.flags[row, place] = flags + STARTS * incidents.alert
        out.details[row, place, 0] = 0.0
        for signal in range(COUNT if incidents.severity else 0):
            out.details[row, place, 0] = max(out.details[row, place, 0], field.evidence[signal])
        out.details[row, place, 1], out.details[row, place, 2] = values[place], level


@compiled(entry=True)
def _advance(
    state: DetectorState,
    values: Floats,
    times: Integers,
    days: Bytes,
    first: int,
    stop: int,
    learn: bool,
    out: Verdicts,
) -> int:
    """See `Detecting.advance`."""
    for row in range(first, stop):
        if not _prepare(state):
            return ~row
        tick(state.clock, times[row], learn)
        raw = math.nan if days[row] & IGNORED else _observe(state, values[row], learn)
        if not math.isnan(raw):
            _gather_evidence(state, learn)
            score_row(state)
        elif state.fields[0].rows > _LONGEST_BLANK and not days[row] & IGNORED:
            raw = 0.0
            update_incidents(state.incidents, 2.0, state.fields[0].noise.rows > WARM_UP_ROWS)
        alert = write_verdict(state.incidents, raw, out, row)
        _write_fields(state, values[row], out, row)
        if alert:
            return row + 1
    return stop
