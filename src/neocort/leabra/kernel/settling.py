"""One cycle of activity: units send what has changed, and the receivers move towards their balance."""

import numpy as np

from neocort.core.arrays import Reals
from neocort.core.jit.bits import lowest_bit, unsigned
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load, store, where
from neocort.gradients.activations import logistic
from neocort.leabra.kernel.inhibition import inhibition
from neocort.leabra.kernel.state import Circuit, Synapses, Units
from neocort.leabra.neurons import REST, TABLE_STEPS

_EXCITATION_RATE = 0.7
_MAX_STEP = 0.025
_HIGHEST = 1 - 1 / TABLE_STEPS


@compiled
def rest(units: Units) -> None:
    """Start a phase with the layer free and silent."""
    units.clamped, units.changes, units.cutoff = 0, 0, 0.0
    for start in range(0, len(units.act), LANES):
        store(units.net, start, 0)
        store(units.excitation, start, 0)
        store(units.potential, start, 0.0 if units.logistic else REST)
        store(units.act, start, 0)
        store(units.sent, start, 0)


@compiled
def clamp(units: Units, values: Reals, column: int) -> None:
    """Hold the layer at the values that start at this column."""
    units.clamped = 1
    for unit in range(units.size):
        units.act[unit] = min(values[column + unit], units.ceiling)
    _list_changes(units, 0.0)


@compiled
def cycle(circuit: Circuit) -> bool:
    """Update every free layer at once. Returns whether anything moved."""
    for index in range(len(circuit.projections)):
        synapses = circuit.projections[index]
        sender, receiver = circuit.layers[synapses.sender], circuit.layers[synapses.receiver]
        if sender.changes and not receiver.clamped:
            _send(synapses, sender, receiver)
    moved = False
    for index in range(len(circuit.layers)):
        units = circuit.layers[index]
        if units.clamped:
            units.changes = 0
            continue
        _integrate_excitation(units)
        if units.logistic:
            moved |= _update_logistic(units)
        else:
            moved |= _update_membranes(units)
            _activate(units)
        _list_changes(units, units.tolerance)
        moved |= units.changes > 0
    return moved


@compiled
def _send(synapses: Synapses, sender: Units, receiver: Units) -> None:
    for block in range(len(synapses.effective)):
        effective, net = synapses.effective[block], load(receiver.net, block * LANES)
        for place in range(sender.changes):
            unit = sender.changed[place]
            net = net + load(effective, unit * LANES) * sender.change[unit]
        store(receiver.net, block * LANES, net)


@compiled
def _integrate_excitation(units: Units) -> None:
    """The excitatory conductance follows the net input."""
    for start in range(0, len(units.act), LANES):
        excitation = load(units.excitation, start)
        store(units.excitation, start, excitation + (load(units.net, start) - excitation) * _EXCITATION_RATE)


@compiled
def _update_membranes(units: Units) -> bool:
    """Excitation pulls each potential towards 1, and leak and inhibition towards rest."""
    shunting, still = units.leak + inhibition(units), units.tolerance / 100
    dt = min(units.dt, 1 / shunting)  # A longer step would overshoot the balance, and then ring.
    moving = 0
    for start in range(0, len(units.act), LANES):
        potential = load(units.potential, start)
        bias = load(units.bias, start) * load(units.bias_scale, start)
        excitation = load(units.excitation, start) + bias
        step = dt * (excitation * (1 - potential) + shunting * (REST - potential))
        moved = min(max(potential + min(max(step, -_MAX_STEP), _MAX_STEP), 0), _HIGHEST)
        store(units.potential, start, moved)
        step = moved - potential
        moving |= (step > still) | (step < -still)
    return moving != 0


@compiled
def _activate(units: Units) -> None:
    """Look up the activity of each point neuron that is near its threshold or above."""
    for start in range(0, units.size, LANES):
        store(units.act, start, 0)
        unpadded = (1 << min(units.size - start, LANES)) - 1
        near_threshold = (load(units.potential, start) > units.silent_below) & unpadded
        while near_threshold:
            unit = unsigned(start + lowest_bit(near_threshold))
            place = units.potential[unit] * np.float32(TABLE_STEPS)
            below = np.int32(place)
            low, high = units.table[unsigned(below)], units.table[unsigned(below + 1)]
            units.act[unit] = low + (high - low) * (place - np.float32(below))
            near_threshold &= near_threshold - 1


@compiled
def _update_logistic(units: Units) -> bool:
    """A logistic unit's potential is simply its excitation and bias."""
    moving = 0
    for start in range(0, len(units.act), LANES):
        potential = load(units.excitation, start) + load(units.bias, start)
        step = potential - load(units.potential, start)
        store(units.potential, start, potential)
        moving |= (step > units.tolerance) | (step < -units.tolerance)
    for unit in range(units.size):
        units.act[unit] = logistic(float(units.potential[unit]))
    return moving != 0


@compiled
def _list_changes(units: Units, tolerance: float) -> None:
    """List for sending the units whose activity is further than this from what they last sent."""
    changes = 0
    for start in range(0, len(units.act), LANES):
        act, sent = load(units.act, start), load(units.sent, start)
        change = act - sent
        changed_lanes = (change > tolerance) | (change < -tolerance)
        store(units.change, start, change)
        store(units.sent, start, where(changed_lanes, act, sent))
        while changed_lanes:
            units.changed[unsigned(changes)] = start + lowest_bit(changed_lanes)
            changes, changed_lanes = changes + 1, changed_lanes & (changed_lanes - 1)
    units.changes = changes
