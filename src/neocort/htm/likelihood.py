"""Anomaly likelihood: how unusual the recent raw anomaly is, against its own history."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats
from neocort.core.checks import as_floats, whole
from neocort.core.errors import InputError
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Count, Struct, verify
from neocort.core.model import Model

_MIN_DEVIATION = 0.02  # so that one bursting column in a perfectly learned stream is no event


class LikelihoodState(Struct):
    """The latest raw anomalies, and the fading mean and variance of their moving average."""

    history: int
    warm_up: int
    steps: Count = 0
    learned: Count = 0
    mean: float = 0.0
    variance: float = 0.0
    recent: Floats

    stored = ("steps", "learned", "mean", "variance", "recent")

    def validate(self) -> None:
        verify(self.learned <= self.steps, "step count")
        shares = np.append(self.recent, [self.mean, self.variance])
        verify((shares >= 0) & (shares <= 1), "anomaly history")


@compiled
def tail_probability(state: LikelihoodState, raw: float, learn: bool) -> float:
    """The chance of a moving average as high as the present one; a half during the warm-up."""
    state.recent[state.steps % len(state.recent)] = raw
    state.steps += 1
    total = 0.0
    for anomaly in state.recent:
        total += anomaly
    gap = total / min(state.steps, len(state.recent)) - state.mean
    deviation = max(math.sqrt(state.variance), _MIN_DEVIATION)
    z_score = gap / deviation if state.learned >= state.warm_up else 0.0
    if learn:
        state.learned += 1
        counted = state.learned - state.warm_up // 2  # the first anomalies only show a memory that is empty
        if counted > 0:
            weight = 1 / min(counted, state.history)
            state.mean += weight * gap
            state.variance = (1 - weight) * (state.variance + weight * gap * gap)
    return 0.5 * math.erfc(z_score / math.sqrt(2.0))


@compiled(entry=True)
def _compute_rows(state: LikelihoodState, raw: Floats, learn: bool, out: Floats) -> bool:
    """Write each row's likelihood. False, with nothing changed, if an anomaly is not from 0 to 1."""
    for anomaly in raw:
        if math.isfinite(anomaly) and not 0 <= anomaly <= 1:
            return False
    for row in range(len(raw)):
        out[row] = 1 - tail_probability(state, raw[row], learn) if math.isfinite(raw[row]) else 0.5
    return True


@dataclass(frozen=True, eq=False)
class AnomalyLikelihood(Model[LikelihoodState]):
    """Turns raw anomalies into the likelihood, from 0 to 1, that the stream is in an unusual state.

    It is the normal distribution function of the recent mean anomaly, given the history of that
    mean. An ordinary stretch gives about a half, and so do the warm-up and a missing value.

    Args:
        window: How many of the latest anomalies are averaged.
        history: The number of steps over which the history fades.
        warm_up: The steps before the first verdict. The first half of them is left out of the history.

    >>> likelihood = AnomalyLikelihood()
    >>> calm = likelihood.run([0.0, 0.1] * 500)
    >>> round(float(calm[-1]), 2), bool(likelihood.run([1.0] * 5)[-1] > 0.9999)
    (0.5, True)

    Ahmad, Lavin, Purdy and Agha 2017, "Unsupervised real-time anomaly detection for streaming data".
    """

    _: KW_ONLY
    window: int = 10
    history: int = 8000
    warm_up: int = 400

    def _checked(self) -> dict[str, Any]:
        return {name: whole(name, getattr(self, name), 1, 10**7) for name in ("window", "history", "warm_up")}

    def _new_state(self) -> LikelihoodState:
        return LikelihoodState(history=self.history, warm_up=self.warm_up, recent=np.zeros(self.window))

    def step(self, raw: float, learn: bool = True) -> float:
        """The likelihood after one more raw anomaly."""
        return float(self.run([raw], learn)[0])

    def run(self, raw: ArrayLike, learn: bool = True) -> Floats:
        """The likelihood after each raw anomaly in turn."""
        anomalies = as_floats(raw, "raw anomalies")
        out = np.empty(anomalies.size)
        with self.lock:
            if anomalies.ndim != 1 or not _compute_rows(self.state, anomalies, bool(learn), out):
                raise InputError("raw anomalies must be a flat sequence of numbers from 0 to 1")
        return out
