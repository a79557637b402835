"""The default detector's step: every field's expectation and fault, and one verdict for the row."""

import math
from collections.abc import Sequence
from typing import Any

from neocort.core.arrays import Bytes, Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, fresh
from neocort.core.times import NO_TIME
from neocort.streams.controls import AUTO, COUNTER, FieldControls
from neocort.streams.detection.calibration import (
    BLOCK_ROWS,
    Calibration,
    calibrate,
    forget_error,
    new_calibration,
    usual_peak,
)
from neocort.streams.detection.causes import describe
from neocort.streams.detection.errors import PARTED, smooth
from neocort.streams.detection.fault import LONG_AGO, WORSE, onset_rows, severity
from neocort.streams.detection.field import Field, conclude, sense
from neocort.streams.detection.gaps import update_gaps
from neocort.streams.detection.incidents import Incidents, write_verdict
from neocort.streams.detections import (
    COUNTED,
    EXPECTED,
    FAULTY,
    INCIDENT,
    LEARNING,
    NORMAL,
    SEEN,
    SEVERITY,
    STARTS,
    Verdicts,
)
from neocort.streams.expectation.model import PARTNER, expect
from neocort.streams.expectation.partners import Partners, is_proved, new_partners, suggested, update_partners
from neocort.streams.local_time import HOLIDAY, IGNORED
from neocort.streams.statistics.clock import Clock, tick
from neocort.streams.statistics.counter import Counter, read
from neocort.streams.statistics.scale import WILD
from neocort.streams.statistics.trend import clip, ratio

_LARGEST = 1e300  # sums of larger values could overflow
_UNREST_ROWS = 50.0
_UNREST = 20.0  # what a row at the limit counts as
_MOST_UNREST = 1.5  # More evidence counts as this.
_CROWD = 0.02  # Limits rise by this share of the logarithm of the number of fields,
_RESTLESS = 0.76  # and to this share of the usual peak of all fields' evidence,
_MOST_RESTLESS = 5.0  # though by no more than this.


class DetectorState(Struct):
    """The default detector's state."""

    clock: Clock = fresh(Clock)
    counters: tuple[Counter, ...]
    fields: tuple[Field, ...]
    partners: Partners
    crowd: Calibration = fresh(new_calibration, 1)  # of the most evidence that any field gives
    incidents: Incidents
    alert_rows: Count = LONG_AGO  # since the last alert
    alert_peak: float = 0.0  # the most evidence since then
    unrest: float = 0.0  # a running mean in which high evidence counts most
    utc_offset: int = 0  # of the latest row that had a time

    stored = (
        *("clock", "counters", "fields", "partners", "crowd", "incidents"),
        *("alert_rows", "alert_peak", "unrest", "utc_offset"),
    )

    def advance(self, inputs: Any, row: int, stop: int, learn: bool, out: Verdicts) -> int:
        values, times, local, days = inputs
        return _advance(self, values, times, local, days, row, stop, learn, out)

    def make_room(self) -> None:
        """Values and rates have nothing in common, so a field that was misread starts again."""
        fields = list(self.fields)
        for place, counter in enumerate(self.counters):
            if counter.is_misread:
                counter.is_counter, counter.is_misread = 1 - counter.is_counter, 0
                fields[place] = Field(direction=fields[place].direction, min_change=fields[place].min_change)
        self.fields = tuple(fields)

    def explain(self, names: Sequence[str]) -> str:
        """The cause of the alert on the latest row."""
        return describe(self.fields, self.counters, self.partners.partners, names, self.clock.interval)


def new_detector_state(controls: FieldControls, incidents: Incidents) -> DetectorState:
    """A detector that has learned nothing."""
    directions, changes, kinds = (control.tolist() for control in controls)
    return DetectorState(
        counters=tuple(Counter(is_counter=kind == COUNTER, is_settled=kind != AUTO) for kind in kinds),
        fields=tuple(Field(direction=d, min_change=c) for d, c in zip(directions, changes, strict=True)),
        partners=new_partners(len(kinds)),
        incidents=incidents,
    )


@compiled
def _sense(state: DetectorState, values: Floats, local_time: int, day: int, learn: bool) -> None:
    """Show each field its value. A counter's rate is in a second, or in a row if there are no times."""
    clock, is_ignored = state.clock, day & IGNORED != 0
    for place in range(len(values)):
        field, counter, value = state.fields[place], state.counters[place], values[place]
        value = clip(value, _LARGEST) if math.isfinite(value) and not is_ignored else math.nan
        field.gap = 0.0 if is_ignored else update_gaps(field.gaps, math.isnan(value), clock.interval, learn)
        rate = read(counter, value, clock.seconds, learn)
        expect(field.model, clock, local_time, day & HOLIDAY != 0)
        sense(field, rate if math.isnan(rate) else clip(rate, _LARGEST), learn)
        errors, is_known = field.errors, field.model.count and not math.isnan(rate)
        swings = clip(ratio(errors.residual, errors.swing.mean), WILD)
        state.partners.residuals[place] = swings if is_known else math.nan


@compiled
def _consult_partners(state: DetectorState, learn: bool) -> None:
    """Predict each field from its partner. One with a fault, or on another clock, says nothing."""
    partners = state.partners
    for place in range(len(state.fields)):
        field, swings = state.fields[place], suggested(partners, place)
        if partners.ages[place] < field.partner_age:
            forget_error(field.evidence.calibration, PARTED)
        field.partner_age, partner = partners.ages[place], state.fields[max(partners.partners[place], 0)]
        is_wild = abs(partners.residuals[partners.partners[place]]) == WILD
        is_apart = partner.model.basis != field.model.basis
        if is_wild or is_apart or (partner.fault.is_active and partner.fault.side):
            swings = math.nan
        smooth(field.errors, PARTED, abs(partners.residuals[place] - swings))
        if is_proved(partners, place):
            residual = swings * field.errors.swing.mean
            field.model.predictions[PARTNER] = field.model.baseline + residual
        else:
            field.errors.floors[PARTED] = math.inf
    if learn:
        update_partners(partners)


@compiled
def _conclude(state: DetectorState, learn: bool) -> None:
    """Judge every field. Among many restless fields, each needs more evidence."""
    varying, most, sensitivity = 0, 0.0, state.incidents.sensitivity
    for place in range(len(state.fields)):
        varying += state.fields[place].model.scale.mean > 0
    peak = usual_peak(state.crowd, 0, 0.0)
    restless = min(max(_RESTLESS * peak, 1.0), _MOST_RESTLESS) if varying > 1 and peak < math.inf else 1.0
    weight = 1 / (restless * (1 + _CROWD * math.log(varying))) if varying > 1 else 1.0
    for place in range(len(state.fields)):
        field = state.fields[place]
        conclude(field, weight, sensitivity, state.clock.interval, learn)
        most = max(most, 0.0 if math.isnan(field.value) else field.fault.evidence * restless / sensitivity)
    if learn and varying > 1:
        calibrate(state.crowd, 0, most, 1.0, BLOCK_ROWS)


@compiled
def _write_field(field: Field, counter: Counter, alert: bool, out: Verdicts, row: int, place: int) -> None:
    """A counter's band is that of its next reading."""
    base, duration = (counter.base, counter.duration) if counter.is_counter else (0.0, 1.0)
    expected, lower, upper = field.expected * duration, field.lower * duration, field.upper * duration
    if math.isnan(field.expected):  # A field that has started again expects its last reading.
        base, expected, lower, upper = counter.base, 0.0, 0.0, 0.0
    out.expected[row, place] = base + expected
    out.lower[row, place], out.upper[row, place] = base + lower, base + upper
    is_reason = alert and field.is_news
    out.flags[row, place] = COUNTED * counter.is_counter + FAULTY * field.is_told + STARTS * is_reason
    if field.is_told:
        details, is_felt = out.details[row, place], not field.fault.calm_rows
        details[SEVERITY] = severity(field.fault, field.is_excused != 0) if is_felt else 0.0
        details[SEEN], details[EXPECTED] = field.value, field.expected
        if counter.is_counter and field.value < 0:  # A counter cannot fall, so its rate would say nothing.
            details[SEEN], details[EXPECTED] = counter.last, base + expected


@compiled
def _is_joined(state: DetectorState, evidence: float) -> bool:
    """Whether a field's new fault belongs to another's alert: it comes just after, and is not far worse."""
    is_soon = state.incidents.status == INCIDENT and state.alert_rows + 1 < onset_rows(state.clock.interval)
    return is_soon and len(state.fields) > 1 and evidence < WORSE * state.alert_peak


@compiled
def _score(state: DetectorState, evidence: float) -> float:
    """A row's evidence from 0 to 1. The rows amid and after a fault keep some, though under the limit."""
    state.unrest += (_UNREST * min(evidence, _MOST_UNREST) ** 4 - state.unrest) / _UNREST_ROWS
    evidence = max(evidence, state.unrest / (1 + state.unrest))
    return evidence / (1 + evidence)


@compiled
def _write(state: DetectorState, out: Verdicts, row: int) -> bool:
    """Write the row's verdict, and say whether it alerts. Faults that start together share an alert."""
    incidents, is_news, is_faulty, is_ready = state.incidents, False, False, False
    strongest = gravest_news = raw = present = 0.0
    for place in range(len(state.fields)):
        field = state.fields[place]
        is_news, is_faulty = is_news or field.is_news != 0, is_faulty or field.is_told != 0
        is_ready, strongest = is_ready or field.is_ready != 0, max(strongest, field.strongest)
        gravest_news = max(gravest_news, field.fault.evidence * field.is_news)
        if not math.isnan(field.value):
            raw, present = raw + field.raw, present + 1
    incidents.alert = is_news and not _is_joined(state, gravest_news)
    state.alert_rows = 0 if incidents.alert else state.alert_rows + 1
    state.alert_peak = strongest if incidents.alert else max(state.alert_peak, strongest)
    incidents.status = INCIDENT if is_faulty else NORMAL if is_ready else LEARNING
    incidents.score = _score(state, strongest / incidents.sensitivity) if present or is_faulty else 0.0
    for place in range(len(state.fields)):
        _write_field(state.fields[place], state.counters[place], incidents.alert != 0, out, row, place)
    return write_verdict(incidents, raw / present if present else 0.0, out, row)


@compiled(entry=True)
def _advance(
    state: DetectorState,
    values: Floats,
    times: Integers,
    local: Integers,
    days: Bytes,
    first: int,
    stop: int,
    learn: bool,
    out: Verdicts,
) -> int:
    """See `Detecting.advance`."""
    for row in range(first, stop):
        for place in range(len(state.counters)):
            if state.counters[place].is_misread:
                return ~row
        tick(state.clock, times[row], learn)
        if times[row] != NO_TIME:
            state.utc_offset = local[row] - times[row]
        local_time = NO_TIME if state.clock.last == NO_TIME else state.clock.last + state.utc_offset
        _sense(state, values[row], local_time, days[row], learn)
        if len(state.fields) > 1:
            _consult_partners(state, learn)
        _conclude(state, learn)
        if _write(state, out, row):
            return row + 1
    return stop
