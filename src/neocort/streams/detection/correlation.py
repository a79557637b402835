"""Fields that move together: each field is compared with the one that it follows most closely."""

import math

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Arrays, Struct, verify

NOBODY = -1

_CANDIDATES = 32  # tried at a time, so that the cost of a field does not grow with their number
_TRIAL_ROWS = 128
_FIT_ROWS = 1000
_CLOSE = 0.7  # the share of a field's variance that a partner must explain


class Partners(Struct):
    """By field. `moments` and `trials` hold the means of own x own, own x other and other x other."""

    rows: int = 0
    partners: Integers
    moments: Floats
    trials: Floats  # by field and candidate
    gaps: Floats  # smoothed distance from what the partner suggests
    departures: Floats  # this row's, in units of each field's usual; NaN if missing

    stored = ("rows", "partners", "moments", "trials", "gaps")

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        verify((self.partners >= NOBODY) & (self.partners < len(self.partners)), "partners")


def new_partners(fields: int) -> Partners:
    """No field has a partner yet."""
    return Partners(
        partners=np.full(fields, NOBODY),
        moments=np.zeros((fields, 3)),
        trials=np.zeros((fields, min(fields - 1, _CANDIDATES), 3)),
        gaps=np.zeros(fields),
        departures=np.zeros(fields),
    )


@compiled
def _candidate(state: Partners, field: int, place: int) -> int:
    others = len(state.partners) - 1
    return (field + 1 + (state.rows // _TRIAL_ROWS * _CANDIDATES + place) % others) % len(state.partners)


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
    """Take the best candidate, if it leaves unexplained under half of what the partner does."""
    needed = max(_CLOSE, (1 + _explained(state.moments[field])) / 2)
    for place in range(state.trials.shape[1]):
        trial, candidate = state.trials[field, place], _candidate(state, field, place)
        better = _explained(trial) > needed and candidate != state.partners[field]
        if better:
            needed, state.partners[field], state.gaps[field] = _explained(trial), candidate, 0.0
        for moment in range(3):
            state.moments[field, moment] = trial[moment] if better else state.moments[field, moment]
            trial[moment] = 0.0


@compiled
def learn_partners(state: Partners) -> None:
    """Fit each field to its partner and to this trial's candidates."""
    for field in range(len(state.partners)):
        own = state.departures[field]
        if state.partners[field] != NOBODY:
            other = state.departures[state.partners[field]]
            _blend(state.moments[field], own, other, 1 / _FIT_ROWS, 1 / _FIT_ROWS)
        for place in range(state.trials.shape[1]):
            other = state.departures[_candidate(state, field, place)]
            _blend(state.trials[field, place], own, other, 1 / _TRIAL_ROWS, 0.0)
        if (state.rows + 1) % _TRIAL_ROWS == 0:
            _end_trial(state, field)
    state.rows += 1


@compiled
def parting(state: Partners, field: int) -> float:
    """How far the field has lately been from what its partner suggests. NaN if there is no telling."""
    partner, moments = state.partners[field], state.moments[field]
    if partner == NOBODY or _explained(moments) < _CLOSE / 2:
        return math.nan
    gap = state.departures[field] - moments[1] / moments[2] * state.departures[partner]
    if not math.isnan(gap):
        state.gaps[field] += (gap - state.gaps[field]) / 4
    return gap if math.isnan(gap) else float(state.gaps[field])
