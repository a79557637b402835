"""The learning rules. A sender's activity x is a number, and its receivers' y and weights w are lanes."""

from typing import Any

from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load, store, where
from neocort.gradients.activations import LOGISTIC, slope
from neocort.gradients.dense import backward, transpose
from neocort.leabra.kernel.state import (
    BACKPROP,
    CHL,
    GENEREC,
    MAX_WEIGHT,
    MIDPOINT,
    SYMMETRIC,
    Circuit,
    Synapses,
    Units,
)

Lanes = Any

_MIN_BIAS_ERROR = 0.1


@compiled
def _cpca(x_plus: float, y_plus: Lanes, w: Lanes, renormalise: float) -> Lanes:
    """While the receiver is active, the weight moves towards the sender's activity."""
    return y_plus * (renormalise * x_plus - w)


@compiled
def _delta(x_minus: float, error: Lanes) -> Lanes:
    """Each weight changes by the receiver's error times the sender's activity."""
    return error * x_minus


@compiled
def _generec(x: float, y_minus: Lanes, y_plus: Lanes) -> Lanes:
    """The delta rule, with the difference between the phases as the error."""
    return (y_plus - y_minus) * x


@compiled
def _midpoint(x_minus: float, x_plus: float, y_minus: Lanes, y_plus: Lanes) -> Lanes:
    """GeneRec with the sender's mean activity."""
    return _generec((x_minus + x_plus) / 2, y_minus, y_plus)


@compiled
def _symmetric(x_minus: float, x_plus: float, y_minus: Lanes, y_plus: Lanes) -> Lanes:
    """GeneRec, plus what it would do to the weight that runs the other way."""
    return _generec(x_minus, y_minus, y_plus) + y_minus * (x_plus - x_minus)


@compiled
def _chl(x_minus: float, x_plus: float, y_minus: Lanes, y_plus: Lanes) -> Lanes:
    """Contrastive Hebbian learning, which is both of those adjustments at once."""
    return y_plus * x_plus - y_minus * x_minus


@compiled
def _by_error(rule: int, x_minus: float, x_plus: float, y_minus: Lanes, y_plus: Lanes, error: Lanes) -> Lanes:
    if rule == CHL:
        return _chl(x_minus, x_plus, y_minus, y_plus)
    if rule == GENEREC:
        return _generec(x_minus, y_minus, y_plus)
    if rule == MIDPOINT:
        return _midpoint(x_minus, x_plus, y_minus, y_plus)
    if rule == SYMMETRIC:
        return _symmetric(x_minus, x_plus, y_minus, y_plus)
    return _delta(x_minus, error)


@compiled
def _softly_bounded(change: Lanes, w: Lanes) -> Lanes:
    """A rise shrinks as the weight nears 1, and a fall as it nears 0."""
    return max(change, 0) * (1 - w) + min(change, 0) * w


@compiled
def _backpropagate(synapses: Synapses, sender: Units, receiver: Units) -> None:
    """Add to the senders' errors what comes back through a copy of the weights."""
    for block in range(len(synapses.effective)):
        transpose(synapses.effective[block], synapses.transposed)
        backward(synapses.transposed, receiver.error_blocks[block : block + 1], sender.error_row)


@compiled
def _find_error(circuit: Circuit, layer: int) -> None:
    """A unit's error is its own change between the phases, unless it is backpropagated."""
    units = circuit.layers[layer]
    for start in range(0, len(units.act), LANES):
        difference = load(units.act, start) - load(units.act_m, start)
        store(units.error, start, difference * (1 - units.backpropagates))
    if units.backpropagates:
        for index in range(len(circuit.projections)):
            synapses = circuit.projections[index]
            if synapses.sender == layer and synapses.rule == BACKPROP:
                _backpropagate(synapses, units, circuit.layers[synapses.receiver])
        for unit in range(units.size):
            units.error[unit] *= slope(LOGISTIC, units.act_m[unit])


@compiled
def learn(circuit: Circuit) -> None:
    """Change every weight and bias, after both phases."""
    for layer in range(len(circuit.layers) - 1, -1, -1):
        _find_error(circuit, layer)
        _learn_biases(circuit.layers[layer])
    for index in range(len(circuit.projections)):
        synapses = circuit.projections[index]
        if synapses.rate:
            _learn_weights(synapses, circuit.layers[synapses.sender], circuit.layers[synapses.receiver])


@compiled
def _learn_biases(units: Units) -> None:
    least = 0.0 if units.logistic else _MIN_BIAS_ERROR
    for start in range(0, len(units.act), LANES):
        error = load(units.error, start)
        change = where(max(error, 0 - error) >= least, error, 0) * units.bias_rate
        store(units.bias, start, min(max(load(units.bias, start) + change, -MAX_WEIGHT), MAX_WEIGHT))


@compiled
def _learn_weights(synapses: Synapses, sender: Units, receiver: Units) -> None:
    rule, k_hebb, rate, soft = synapses.rule, synapses.k_hebb, synapses.rate, synapses.soft_bounds
    renormalise, lowest, highest = synapses.renormalise, synapses.lowest, synapses.highest
    for block in range(len(synapses.weights)):
        weights, start = synapses.weights[block], block * LANES
        y_minus, y_plus = load(receiver.act_m, start), load(receiver.act, start)
        error = load(receiver.error, start)
        for unit in range(sender.size):
            x_minus, x_plus, w = sender.act_m[unit], sender.act[unit], load(weights, unit * LANES)
            change = _cpca(x_plus, y_plus, w, renormalise) * k_hebb
            if x_minus or x_plus:
                by_error = _by_error(rule, x_minus, x_plus, y_minus, y_plus, error)
                change = change + (_softly_bounded(by_error, w) if soft else by_error) * (1 - k_hebb)
            elif not k_hebb:
                continue
            store(weights, unit * LANES, min(max(w + change * rate, lowest), highest))
            _enhance_contrast(synapses, block, unit)


@compiled
def _enhance_contrast(synapses: Synapses, block: int, unit: int) -> None:
    """Renew a sender's strengths: w^gain / (w^gain + (offset (1 - w))^gain), if connected, and scaled."""
    w, effective = load(synapses.weights[block], unit * LANES), synapses.effective[block, unit]
    scale = where(synapses.connected[block, unit], load(synapses.scale, block * LANES), 0)
    if not synapses.contrast:
        store(effective, 0, w * scale)
        return
    strong, weak = _power(w, synapses.contrast), _power(synapses.offset * (1 - w), synapses.contrast)
    store(effective, 0, strong * scale / (strong + weak))


@compiled
def _power(base: Lanes, exponent: int) -> Lanes:
    square = base * base
    result = base if exponent % 2 else square
    for _ in range((exponent - 1) // 2):
        result = result * square
    return result


@compiled(entry=True)
def refresh(synapses: Synapses) -> None:
    """Renew all strengths, after Python has set the weights."""
    for block in range(len(synapses.weights)):
        for unit in range(synapses.weights.shape[1]):
            _enhance_contrast(synapses, block, unit)
