"""Context: the fields whose moves come before the target's, and by how many rows."""

import math

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Arrays, Struct, verify
from neocort.streams.statistics.trend import SMOOTHING_ROWS, clip, follow_rises, ratio

MOST_LEADERS = 6
LONGEST_LEAD = 62
CLUES_A_LEADER = 2 + len(SMOOTHING_ROWS)
NOBODY = -1

_KEPT = LONGEST_LEAD + 2
_ROWS = 1000  # the memory of the correlations and the paces
_REVIEW_ROWS = 16
_SIGNIFICANT = 4.0  # standard errors
_BETTER = 1.25
_WILD = 200.0  # usual steps


class Leaders(Struct):
    """Each context field's latest values, and the seats of the few that the regression hears."""

    rows: int = 0
    counts: Floats  # by field: the values seen
    paces: Floats  # the mean step
    values: Floats  # by field and age
    steps: Floats  # by field and age, in paces
    products: Floats  # by field and lead: the sum of step x the target's surprise
    squares: Floats  # the sum of the squares of the same
    fields: Integers  # by seat
    leads: Integers  # by seat, in rows
    rates: Floats  # by seat: the field's usual step over the target's, when it was seated
    rises: Floats  # by seat: those of the field as it was `leads` ago

    stored = (
        *("rows", "counts", "paces", "values", "steps"),
        *("products", "squares", "fields", "leads", "rates", "rises"),
    )

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        verify((self.fields >= NOBODY) & (self.fields < len(self.paces)), "leading fields")
        verify((self.leads >= 0) & (self.leads <= LONGEST_LEAD), "leading fields")


def new_leaders(fields: int) -> Leaders:
    """So many context fields, of which none leads yet."""
    seats = min(2 * fields, MOST_LEADERS)
    values, steps, products, squares = np.zeros((4, fields, _KEPT))
    return Leaders(
        counts=np.zeros(fields),
        paces=np.zeros(fields),
        values=values,
        steps=steps,
        products=products,
        squares=squares,
        fields=np.full(seats, NOBODY),
        leads=np.zeros(seats, np.int64),
        rates=np.zeros(seats),
        rises=np.zeros((seats, len(SMOOTHING_ROWS))),
    )


@compiled
def hear(leaders: Leaders, field: int, value: float) -> None:
    """Take a context field's value. If that is NaN, the field keeps its last one."""
    values, steps = leaders.values[field], leaders.steps[field]
    first = not leaders.counts[field] and not math.isnan(value)
    for age in range(_KEPT - 1, 0, -1):
        values[age], steps[age] = value if first else values[age - 1], steps[age - 1]
    steps[0] = 0.0
    if not math.isnan(value):
        leaders.counts[field] += 1
        step, pace = value - values[1], leaders.paces[field]
        size = min(abs(step), _WILD * pace) if pace else abs(step)
        leaders.paces[field] += (size - pace) / min(leaders.counts[field], _ROWS)
        values[0], steps[0] = value, clip(ratio(step, leaders.paces[field]), 10.0)


@compiled
def pass_on(leaders: Leaders) -> None:
    """Once every field is heard, follow the step of each leader that reaches the target on this row."""
    for seat in range(len(leaders.fields)):
        if leaders.fields[seat] != NOBODY:
            values, lead = leaders.values[leaders.fields[seat]], leaders.leads[seat]
            limit = _WILD * leaders.paces[leaders.fields[seat]]
            follow_rises(leaders.rises[seat], values[lead] - values[lead + 1], limit)


@compiled
def correlate(leaders: Leaders, surprise: float) -> None:
    """Set the target's unforeseen move, in units of its usual one, against every earlier step."""
    leaders.rows += 1
    for field in range(len(leaders.paces)):
        products, squares, steps = leaders.products[field], leaders.squares[field], leaders.steps[field]
        for lead in range(_KEPT):
            product = steps[lead] * surprise
            products[lead] += product - products[lead] / _ROWS
            squares[lead] += product * product - squares[lead] * (2 / _ROWS)


@compiled
def _evidence(leaders: Leaders, field: int, lead: int) -> float:
    """How many standard errors the correlation is from none."""
    if field == NOBODY:
        return 0.0
    return float(abs(leaders.products[field, lead]) / math.sqrt(leaders.squares[field, lead] + 1))


@compiled
def _rival(leaders: Leaders, field: int, lead: int) -> int:
    """The seat to win: the field's own at a nearby lead, or the weaker of its two, or else the weakest."""
    weakest, own, held = 0, 0, 0
    least = own_least = math.inf
    for seat in range(len(leaders.fields)):
        evidence = _evidence(leaders, leaders.fields[seat], leaders.leads[seat])
        if evidence < least:
            weakest, least = seat, evidence
        if leaders.fields[seat] == field:
            if abs(leaders.leads[seat] - lead) <= 1:
                return seat
            held += 1
            if evidence < own_least:
                own, own_least = seat, evidence
    return own if held >= 2 else weakest


@compiled
def review(leaders: Leaders, pace: float) -> int:
    """Now and then, seat the best field and lead that clearly beats its rival. Returns the seat, if any."""
    seat, chosen, chosen_lead, most = NOBODY, NOBODY, 0, _SIGNIFICANT
    for field in range(len(leaders.paces) if leaders.rows % _REVIEW_ROWS == 0 else 0):
        for lead in range(1, LONGEST_LEAD + 1):
            evidence = _evidence(leaders, field, lead)
            if evidence > most:
                rival = _rival(leaders, field, lead)
                if evidence > _BETTER * _evidence(leaders, leaders.fields[rival], leaders.leads[rival]):
                    seat, chosen, chosen_lead, most = rival, field, lead, evidence
    if seat != NOBODY:
        leaders.fields[seat], leaders.leads[seat] = chosen, chosen_lead
        leaders.rates[seat] = leaders.paces[chosen] / pace
        for place in range(len(SMOOTHING_ROWS)):
            leaders.rises[seat, place] = 0.0
    return seat


@compiled
def leader_clues(leaders: Leaders, horizon: int, target_unit: float, clues: Floats) -> None:
    """Fill `clues` with each leader's moves that have yet to reach the target, as far as the horizon."""
    for seat in range(len(leaders.fields)):
        field, lead, own = leaders.fields[seat], leaders.leads[seat], clues[seat * CLUES_A_LEADER :]
        if field != NOBODY:
            values, unit, age = (
                leaders.values[field],
                leaders.rates[seat] * target_unit,
                max(lead - horizon, 0),
            )
            own[0] = ratio(values[age] - values[lead], unit)
            own[1] = ratio(values[age] - values[age + 1], unit)
            for place in range(len(SMOOTHING_ROWS)):  # these explain the target's own rises
                own[2 + place] = ratio(leaders.rises[seat, place], unit)
