"""The kernels of the Hopfield network: its learning rules, and settling.

Weights are kept at N times their value, which makes Hebb's whole numbers and their sums exact.
"""

import numpy as np

from neocort.core.arrays import Floats, Indices, Singles
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import verify
from neocort.recurrent.patterns import AssociativeMemory

MAX_WEIGHT = 1e30
_ROUNDING = 1e-5  # a field that is smaller than this counts as zero
_SPANNED = 1e-5  # a pattern whose squared distance from the span is smaller lies in it


class Attractors(AssociativeMemory):
    """A Hopfield network's state."""

    stored = ("count", "off", "weights", "diagonal", "order")

    count: int = 0
    off: int = -1
    weights: Singles
    """(units, units): symmetric, with a zero diagonal."""
    diagonal: Singles
    """The projector's diagonal, which the pseudo-inverse rule needs to go on learning."""
    order: Indices
    """The order in which a sweep visits the units."""
    fields: Singles
    """Scratch: each unit's summed input."""
    spare: Singles
    """Scratch: a state of two sweeps ago, or what is left of a pattern."""

    def validate(self) -> None:
        super().validate()
        weights, units = self.weights, len(self.order)
        verify(np.abs(weights).max() < MAX_WEIGHT and np.array_equal(weights, weights.T), "weights")
        verify(weights.diagonal() == 0, "weights")
        verify(np.abs(self.diagonal) <= 2 * units, "diagonal")
        verify(np.sort(self.order) == np.arange(units), "order")


@compiled
def _send(net: Attractors, unit: int, amount: float) -> None:
    fields, weights, scale = net.fields, net.weights[unit], np.float32(amount)
    for other in range(len(fields)):
        fields[other] += scale * weights[other]


@compiled
def _sum_fields(net: Attractors, state: Singles) -> None:
    net.fields[:] = 0
    for unit in range(len(state)):
        _send(net, unit, state[unit])


@compiled
def _storkey(net: Attractors, pattern: Singles) -> None:
    """Hebb's rule, less what the field from all other units already says of each pair."""
    _sum_fields(net, pattern)
    fields, share = net.fields, np.float32(1 / len(pattern))
    for unit in range(len(pattern)):
        weights, own, field = net.weights[unit], pattern[unit], fields[unit]
        for other in range(len(pattern)):
            known = own * fields[other] + pattern[other] * field - (weights[other] + weights[other])
            weights[other] += own * pattern[other] - share * known
        weights[unit] = 0


@compiled
def _remove_span(net: Attractors, rest: Singles) -> None:
    _sum_fields(net, rest)
    for unit in range(len(rest)):
        rest[unit] -= (net.fields[unit] + net.diagonal[unit] * rest[unit]) / len(rest)


@compiled
def _project(net: Attractors, pattern: Singles) -> None:
    """Widen the projector by the part of the pattern that lies outside its span."""
    rest, square = net.spare, 0.0
    for unit in range(len(rest)):
        rest[unit] = pattern[unit]
    for _ in range(2):  # the second pass removes what rounding left
        _remove_span(net, rest)
    for value in rest:
        square += value * value
    if square < _SPANNED:
        return
    scale = np.float32(len(rest) / square)
    for unit in range(len(rest)):
        weights, own = net.weights[unit], rest[unit]
        for other in range(len(rest)):
            weights[other] += own * rest[other] * scale
        net.diagonal[unit] += weights[unit]
        weights[unit] = 0


@compiled(entry=True)
def learn(net: Attractors, patterns: Singles, storkey: bool) -> None:
    """Store patterns one after another, by Storkey's rule or else the pseudo-inverse rule."""
    for row in range(len(patterns)):
        if storkey:
            _storkey(net, patterns[row])
        else:
            _project(net, patterns[row])


@compiled
def _is_unstable(net: Attractors, state: Singles, unit: int) -> bool:
    return bool(state[unit] * net.fields[unit] < -_ROUNDING * len(state))


@compiled
def _sweep_async(net: Attractors, state: Singles) -> None:
    """Each unit takes the sign of its field, and the next one feels that."""
    for unit in net.order:
        if _is_unstable(net, state, unit):
            state[unit] = -state[unit]
            _send(net, unit, 2 * state[unit])


@compiled
def _sweep_sync(net: Attractors, state: Singles) -> bool:
    """All units take the signs of their fields at once. Returns whether that undid the last sweep."""
    before, undone = net.spare, True
    for unit in range(len(state)):
        new = -state[unit] if _is_unstable(net, state, unit) else state[unit]
        undone &= new == before[unit]
        before[unit], state[unit] = state[unit], new
    for unit in range(len(state)):
        if state[unit] != before[unit]:
            _send(net, unit, 2 * state[unit])
    return undone


@compiled
def _is_fixed_point(net: Attractors, state: Singles) -> bool:
    unstable = 0
    for unit in range(len(state)):
        unstable += _is_unstable(net, state, unit)
    return unstable == 0


@compiled(entry=True)
def settle(net: Attractors, states: Singles, synchronous: bool, sweeps: int, energies: Floats) -> int:
    """Sweep each state until it rests or alternates, at most `sweeps` times, and note its energy.

    Returns how many did not come to rest.
    """
    unsettled = 0
    for row in range(len(states)):
        state, energy = states[row], 0.0
        _sum_fields(net, state)
        net.spare[:] = 0
        for _ in range(sweeps):
            if _is_fixed_point(net, state):
                break
            if not synchronous:
                _sweep_async(net, state)
            elif _sweep_sync(net, state):
                break
        unsettled += not _is_fixed_point(net, state)
        for unit in range(len(state)):
            energy -= state[unit] * net.fields[unit]
        energies[row] = energy / (2 * len(state))
    return unsettled
