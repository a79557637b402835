"""k-winners-take-all: the inhibition that leaves about k units of a layer above threshold."""

import math

import numpy as np

from neocort.core.jit.bits import count_bits
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load, store, where
from neocort.leabra.kernel.state import BASIC, FIXED, UNINHIBITED, Units
from neocort.leabra.neurons import REST

_TYPICAL_EXCITATION = 0.3
"""About the excitation that untrained weights give."""

_TIE = 1e-6


@compiled
def inhibition(units: Units) -> float:
    """The layer's inhibitory conductance."""
    if units.inhibition == UNINHIBITED:
        return 0.0
    if units.inhibition == FIXED:
        return _threshold_inhibition(units, _TYPICAL_EXCITATION)
    tied = _find_cutoff(units)
    high, low = _basic(units, tied) if units.inhibition == BASIC else _average(units, tied)
    return _threshold_inhibition(units, low + units.q * (high - low))


@compiled
def _threshold_inhibition(units: Units, excitation: float) -> float:
    """The inhibition that holds a unit of this excitation, and no bias, just at its threshold."""
    return max(0.0, excitation * (1 - units.threshold) / (units.threshold - REST) - units.leak)


@compiled
def _find_cutoff(units: Units) -> int:
    """Set `cutoff` to an excitation that k units exceed, by bisection from the last cycle's.

    A tie can prevent that. It is then the tied excitation, and the result says how many winners have it.
    """
    low, high, missing, guess = 0.0, math.inf, 0, units.cutoff
    while True:
        above = 0
        for start in range(0, len(units.excitation), LANES):
            above += count_bits(load(units.excitation, start) > guess)
        if above <= units.active:
            high, missing = guess, units.active - above
        else:
            low = guess
        if above == units.active or low >= high * (1 - _TIE) - _TIE**2:
            units.cutoff = high
            return missing
        guess = min((low + high) / 2, low + max(low, 0.5))


@compiled
def _basic(units: Units, tied: int) -> tuple[float, float]:
    """The excitations of the k-th unit and of the next."""
    if tied:
        return units.cutoff, units.cutoff
    losers = load(units.excitation, 0) * 0
    winners = losers + math.inf
    for start in range(0, len(units.excitation), LANES):
        excitation = load(units.excitation, start)
        won = excitation > units.cutoff
        winners = min(winners, where(won, excitation, math.inf))
        losers = max(losers, where(~won, excitation, 0))
    store(units.sides, 0, winners)
    store(units.sides, LANES, losers)
    high, low = units.sides[0], units.sides[LANES]
    for lane in range(1, min(units.size, LANES)):
        high, low = min(high, units.sides[lane]), max(low, units.sides[LANES + lane])
    return high, low


@compiled
def _average(units: Units, tied: int) -> tuple[float, float]:
    """The mean excitations of the k winners and of the rest."""
    winners = everyone = load(units.excitation, 0) * 0
    for start in range(0, len(units.excitation), LANES):
        excitation = load(units.excitation, start)
        winners, everyone = winners + where(excitation > units.cutoff, excitation, 0), everyone + excitation
    store(units.sides, 0, winners)
    store(units.sides, LANES, everyone)
    won, total = np.float32(tied * units.cutoff), np.float32(0)
    for lane in range(min(units.size, LANES)):
        won, total = won + units.sides[lane], total + units.sides[LANES + lane]
    return float(won / units.active), float((total - won) / (units.size - units.active))
