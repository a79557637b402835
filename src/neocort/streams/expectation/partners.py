"""The other fields: each field has as its partner the one that it follows most closely, if any."""

import math

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, verify

NO_FIELD = -1

_CANDIDATES = 32  # tried at a time, so that the cost of a field does not grow with their number
_TRIAL_ROWS = 128
_FIT_ROWS = 1000
_CLOSE = 0.7  # the share of a field's variance that a partner must explain


class Partners(Struct):
    """By field. `moments` and `trials` hold the means of own x own, own x other and other x other."""

    rows: Count = 0
    partners: Integers
    ages: Integers  # rows since the partner was chosen
    moments: Floats
    trials: Floats  # by field and candidate
    residuals: Floats  # this row's, from the baseline, in units of each field's usual; NaN if missing

    stored = ("rows", "partners", "ages", "moments", "trials")

    def validate(self) -> None:
        verify((self.partners >= NO_FIELD) & (self.partners < len(self.partners)), "partners")


def new_partners(fields: int) -> Partners:
    """No field has a partner yet."""
    return Partners(
        partners=np.full(fields, NO_FIELD),
        ages=np.zeros(fields, np.int64),
        moments=np.zeros((fields, 3)),
        trials=np.zeros((fields, min(fields - 1, _CANDIDATES), 3)),
        residuals=np.zeros(fields),
    )


@compiled
def _first_candidate(state: Partners) -> int:
    return state.rows // _TRIAL_ROWS * _CANDIDATES % (len(state.partners) - 1)


@compiled
def _candidate(state: Partners, field: int, place: int) -> int:
    """The field that is so many places on among the others, for a place under twice their number."""
    count = len(state.partners)
    other = field + 1 + (place if place < count - 1 else place - count + 1)
    return other if other < count else other - count


@compiled
def _blend(moments: Floats, own: float, other: float, weight: float, fade: float) -> None:
    if not math.isnan(own + other):
        moments[0] += weight * own * own - fade * moments[0]
        moments[1] += weight * own * other - fade * moments[1]
        moments[2] += weight * other * other - fade * moments[2]


@compiled
def _explained(moments: Floats) -> float:
    return float(moments[1] ** 2 / (moments[0] * moments[2] + 1e-6))


@compiled
def _end_trial(state: Partners, field: int) -> None:
    """Take the best candidate, unless the partner has proved itself and that is not far better."""
    needed = 1 - (1 - _explained(state.moments[field])) / 4 if is_proved(state, field) else _CLOSE
    best = state.partners[field]
    for place in range(state.trials.shape[1]):
        trial = state.trials[field, place]
        if _explained(trial) > needed:
            needed, best = _explained(trial), _candidate(state, field, _first_candidate(state) + place)
        trial[0] = trial[1] = trial[2] = 0.0
    if best != state.partners[field] and (
        state.partners[field] == NO_FIELD or state.ages[field] > 2 * _TRIAL_ROWS
    ):
        state.partners[field], state.ages[field] = best, 0


@compiled
def update_partners(state: Partners) -> None:
    """Fit each field to its partner and to this trial's candidates."""
    first = _first_candidate(state)
    for field in range(len(state.partners)):
        own = state.residuals[field]
        if state.partners[field] != NO_FIELD:
            state.ages[field] += 1
            weight = 1 / min(state.ages[field], _FIT_ROWS)
            _blend(state.moments[field], own, state.residuals[state.partners[field]], weight, weight)
        for place in range(state.trials.shape[1]):
            other = state.residuals[_candidate(state, field, first + place)]
            _blend(state.trials[field, place], own, other, 1 / _TRIAL_ROWS, 0.0)
        if (state.rows + 1) % _TRIAL_ROWS == 0:
            _end_trial(state, field)
    state.rows += 1


@compiled
def is_proved(state: Partners, field: int) -> bool:
    """Whether the partner has gone on to explain the field since it was chosen, which chance would not."""
    return state.ages[field] > 2 * _TRIAL_ROWS and _explained(state.moments[field]) > _CLOSE


@compiled
def suggested(state: Partners, field: int) -> float:
    """The residual that the partner's suggests for a field. NaN if there is no telling."""
    partner, moments = state.partners[field], state.moments[field]
    if partner == NO_FIELD or state.ages[field] < _CANDIDATES or not moments[2]:
        return math.nan
    return float(moments[1] / moments[2] * state.residuals[partner])
