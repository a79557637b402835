"""Correlated fields: each is compared with its correlate, the one that it follows most closely."""

import math

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, verify

NO_FIELD = -1

_CANDIDATES = 32  # tried at a time, so that the cost of a field does not grow with their number
_TRIAL_ROWS = 128
_FIT_ROWS = 1000
_CLOSE = 0.7  # the share of a field's variance that a correlate must explain


class Correlations(Struct):
    """By field. `moments` and `trials` hold the means of own x own, own x other and other x other."""

    rows: int = 0
    correlates: Integers
    moments: Floats
    trials: Floats  # by field and candidate
    residuals: Floats  # smoothed distance from what the correlate suggests
    departures: Floats  # this row's, in units of each field's usual; NaN if missing

    stored = ("rows", "correlates", "moments", "trials", "residuals")

    def validate(self) -> None:
        verify((self.correlates >= NO_FIELD) & (self.correlates < len(self.correlates)), "correlates")


def new_correlations(fields: int) -> Correlations:
    """No field has a correlate yet."""
    return Correlations(
        correlates=np.full(fields, NO_FIELD),
        moments=np.zeros((fields, 3)),
        trials=np.zeros((fields, min(fields - 1, _CANDIDATES), 3)),
        residuals=np.zeros(fields),
        departures=np.zeros(fields),
    )


@compiled
def _candidate(state: Correlations, field: int, place: int) -> int:
    others = len(state.correlates) - 1
    return (field + 1 + (state.rows // _TRIAL_ROWS * _CANDIDATES + place) % others) % len(state.correlates)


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
def _end_trial(state: Correlations, field: int) -> None:
    """Take the best candidate, if it leaves unexplained under half of what the correlate does."""
    needed = max(_CLOSE, (1 + _explained(state.moments[field])) / 2)
    for place in range(state.trials.shape[1]):
        trial, candidate = state.trials[field, place], _candidate(state, field, place)
        better = _explained(trial) > needed and candidate != state.correlates[field]
        if better:
            needed, state.correlates[field], state.residuals[field] = _explained(trial), candidate, 0.0
        for moment in range(3):
            state.moments[field, moment] = trial[moment] if better else state.moments[field, moment]
            trial[moment] = 0.0


@compiled
def update_correlations(state: Correlations) -> None:
    """Fit each field to its correlate and to this trial's candidates."""
    for field in range(len(state.correlates)):
        own = state.departures[field]
        if state.correlates[field] != NO_FIELD:
            other = state.departures[state.correlates[field]]
            _blend(state.moments[field], own, other, 1 / _FIT_ROWS, 1 / _FIT_ROWS)
        for place in range(state.trials.shape[1]):
            other = state.departures[_candidate(state, field, place)]
            _blend(state.trials[field, place], own, other, 1 / _TRIAL_ROWS, 0.0)
        if (state.rows + 1) % _TRIAL_ROWS == 0:
            _end_trial(state, field)
    state.rows += 1


@compiled
def residual(state: Correlations, field: int) -> float:
    """How far the field has lately been from what its correlate suggests. NaN if there is no telling."""
    correlate, moments = state.correlates[field], state.moments[field]
    if correlate == NO_FIELD or _explained(moments) < _CLOSE / 2:
        return math.nan
    gap = state.departures[field] - moments[1] / moments[2] * state.departures[correlate]
    if not math.isnan(gap):
        state.residuals[field] += (gap - state.residuals[field]) / 4
    return gap if math.isnan(gap) else float(state.residuals[field])
