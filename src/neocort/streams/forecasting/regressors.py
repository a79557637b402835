"""Context: the fields whose moves come before the target's, and by how many rows."""

import math

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, verify
from neocort.streams.statistics.trend import SMOOTHING_ROWS, clip, follow_rises, ratio

MAX_REGRESSORS = 6
LONGEST_LEAD = 62
REGRESSOR_FEATURES = 2 + len(SMOOTHING_ROWS)
NO_FIELD = -1

_KEPT = LONGEST_LEAD + 2
_ROWS = 1000  # the memory of the correlations and the paces
_REVIEW_ROWS = 16
_SIGNIFICANT = 4.0  # standard errors
_BETTER = 1.25
_WILD = 200.0  # usual steps


class LaggedRegressors(Struct):
    """Each context field's latest values, and the slots of the few that the regression takes."""

    rows: int = 0
    counts: Floats  # by field: the values seen
    paces: Floats  # the mean step
    values: Floats  # by field and age
    steps: Floats  # by field and age, in paces
    products: Floats  # by field and lead: the sum of step x the target's surprise
    squares: Floats  # the sum of the squares of the same
    fields: Integers  # by slot
    leads: Integers  # by slot, in rows
    rates: Floats  # by slot: the field's usual step over the target's, when it was chosen
    rises: Floats  # by slot: those of the field as it was `leads` ago

    stored = (
        *("rows", "counts", "paces", "values", "steps"),
        *("products", "squares", "fields", "leads", "rates", "rises"),
    )

    def validate(self) -> None:
        verify((self.fields >= NO_FIELD) & (self.fields < len(self.paces)), "leading fields")
        verify((self.leads >= 0) & (self.leads <= LONGEST_LEAD), "leading fields")


def new_regressors(fields: int) -> LaggedRegressors:
    """So many context fields, of which none leads yet."""
    slots = min(2 * fields, MAX_REGRESSORS)
    values, steps, products, squares = np.zeros((4, fields, _KEPT))
    return LaggedRegressors(
        counts=np.zeros(fields),
        paces=np.zeros(fields),
        values=values,
        steps=steps,
        products=products,
        squares=squares,
        fields=np.full(slots, NO_FIELD),
        leads=np.zeros(slots, np.int64),
        rates=np.zeros(slots),
        rises=np.zeros((slots, len(SMOOTHING_ROWS))),
    )


@compiled
def observe(state: LaggedRegressors, field: int, value: float) -> None:
    """Take a context field's value. If that is NaN, the field keeps its last one."""
    values, steps = state.values[field], state.steps[field]
    first = not state.counts[field] and not math.isnan(value)
    for age in range(_KEPT - 1, 0, -1):
        values[age], steps[age] = value if first else values[age - 1], steps[age - 1]
    steps[0] = 0.0
    if not math.isnan(value):
        state.counts[field] += 1
        step, pace = value - values[1], state.paces[field]
        size = min(abs(step), _WILD * pace) if pace else abs(step)
        state.paces[field] += (size - pace) / min(state.counts[field], _ROWS)
        values[0], steps[0] = value, clip(ratio(step, state.paces[field]), 10.0)


@compiled
def pass_on(state: LaggedRegressors) -> None:
    """Once every field is observed, follow the step of each regressor that reaches the target on this row."""
    for slot in range(len(state.fields)):
        if state.fields[slot] != NO_FIELD:
            values, lead = state.values[state.fields[slot]], state.leads[slot]
            limit = _WILD * state.paces[state.fields[slot]]
            follow_rises(state.rises[slot], values[lead] - values[lead + 1], limit)


@compiled
def correlate(state: LaggedRegressors, surprise: float) -> None:
    """Set the target's unforeseen move, in units of its usual one, against every earlier step."""
    state.rows += 1
    for field in range(len(state.paces)):
        products, squares, steps = state.products[field], state.squares[field], state.steps[field]
        for lead in range(_KEPT):
            product = steps[lead] * surprise
            products[lead] += product - products[lead] / _ROWS
            squares[lead] += product * product - squares[lead] * (2 / _ROWS)


@compiled
def _evidence(state: LaggedRegressors, field: int, lead: int) -> float:
    """How many standard errors the correlation is from none."""
    if field == NO_FIELD:
        return 0.0
    return float(abs(state.products[field, lead]) / math.sqrt(state.squares[field, lead] + 1))


@compiled
def _rival(state: LaggedRegressors, field: int, lead: int) -> int:
    """The slot to win: the field's own at a nearby lead, or the weaker of its two, or else the weakest."""
    weakest, own, held = 0, 0, 0
    least = own_least = math.inf
    for slot in range(len(state.fields)):
        evidence = _evidence(state, state.fields[slot], state.leads[slot])
        if evidence < least:
            weakest, least = slot, evidence
        if state.fields[slot] == field:
            if abs(state.leads[slot] - lead) <= 1:
                return slot
            held += 1
            if evidence < own_least:
                own, own_least = slot, evidence
    return own if held >= 2 else weakest


@compiled
def review(state: LaggedRegressors, pace: float) -> int:
    """Now and then, choose the best field and lead that clearly beats its rival. Returns the slot, if any."""
    slot, chosen, chosen_lead, most = NO_FIELD, NO_FIELD, 0, _SIGNIFICANT
    for field in range(len(state.paces) if state.rows % _REVIEW_ROWS == 0 else 0):
        for lead in range(1, LONGEST_LEAD + 1):
            evidence = _evidence(state, field, lead)
            if evidence > most:
                rival = _rival(state, field, lead)
                if evidence > _BETTER * _evidence(state, state.fields[rival], state.leads[rival]):
                    slot, chosen, chosen_lead, most = rival, field, lead, evidence
    if slot != NO_FIELD:
        state.fields[slot], state.leads[slot] = chosen, chosen_lead
        state.rates[slot] = state.paces[chosen] / pace
        for place in range(len(SMOOTHING_ROWS)):
            state.rises[slot, place] = 0.0
    return slot


@compiled
def regressor_features(state: LaggedRegressors, horizon: int, target_unit: float, features: Floats) -> None:
    """Fill `features` with each regressor's moves that have yet to reach the target, up to the horizon."""
    for slot in range(len(state.fields)):
        field, lead, own = state.fields[slot], state.leads[slot], features[slot * REGRESSOR_FEATURES :]
        if field != NO_FIELD:
            values, unit, age = state.values[field], state.rates[slot] * target_unit, max(lead - horizon, 0)
            own[0] = ratio(values[age] - values[lead], unit)
            own[1] = ratio(values[age] - values[age + 1], unit)
            for place in range(len(SMOOTHING_ROWS)):  # these explain the target's own rises
                own[2 + place] = ratio(state.rises[slot, place], unit)
