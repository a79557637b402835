"""A stream's periods, from the lag at which it matches its past best."""

import math

import numpy as np

from neocort.core.jit.compiler import compiled
from neocort.streams.statistics.lags import SeasonalLags, mismatch_at

_MAX_TURNS = 12  # short periods in a long one
_SHARES = (1e-6, 0.146, 0.382)  # of the best lag: a period that is slightly off fails at one of them
_CLEARLY = 0.75
_WHOLE_BELOW = 16  # rows: whole lags cannot tell shorter fractions apart


@compiled
def _misfit(history: SeasonalLags, period: float, parts: int) -> float:
    """The mean mismatch at a few multiples of a period, spread over the first `parts`."""
    total = 0.0
    for share in _SHARES:
        total += mismatch_at(history, int(math.ceil(share * parts) * period + 0.5))
    return total / len(_SHARES)


@compiled
def short_period(history: SeasonalLags, known: float) -> float:
    """The shortest cycle that divides the best lag. The `known` one stays on easier terms.

    It is 0 if half of that lag matches as well, as every lag does on a trend.
    """
    best = history.lags[0]
    least, flat = mismatch_at(history, best), mismatch_at(history, 0)
    short, misfit = float(best), least
    for parts in range(2, best // 2 + 1):
        period = best / parts
        peak, trough = mismatch_at(history, int(period / 2 + 0.5)), mismatch_at(history, int(period + 0.5))
        if trough < _CLEARLY * peak and (period > _WHOLE_BELOW or best % parts == 0):
            error = _misfit(history, period, parts)
            enough = flat if abs(period - known) * parts < 2 else (least + flat) / 2
            if error < enough and (period < _CLEARLY * short or error < misfit):  # no worse neighbour
                short, misfit = period, error
    is_cycle = short < best or least < _CLEARLY * mismatch_at(history, (best + 1) // 2)
    return short if is_cycle else 0.0


@compiled
def long_period(history: SeasonalLags, short: float, known_turns: float) -> float:
    """The multiple of the short period that clearly beats the known one and all shorter ones."""
    turns, least = 1.0, math.inf
    for place in range(_MAX_TURNS + 1):
        tried = float(place) if place else max(np.rint(known_turns), 1.0)
        error = mismatch_at(history, int(tried * short + 0.5))
        if error < _CLEARLY * least:
            turns, least = tried, error
    return turns * short
