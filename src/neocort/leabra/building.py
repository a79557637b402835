"""From layers and projections to the arrays of a new network."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Booleans, Reals
from neocort.core.checks import require
from neocort.core.jit.simd import LANES, padded
from neocort.core.jit.struct import aligned
from neocort.leabra.anatomy import Layer, Projection
from neocort.leabra.connectivity import connections
from neocort.leabra.kernel.learning import refresh
from neocort.leabra.kernel.state import (
    ERROR_RULES,
    INHIBITION_KINDS,
    MAX_WEIGHT,
    Circuit,
    Synapses,
    Units,
    in_blocks,
)
from neocort.leabra.neurons import TABLE_STEPS, Logistic, PointNeuron, activation_table

_WEAKEST = 1e-4  # Powers of smaller weights would be denormal floats, which are slow.
_SCRATCH = ("bias", "bias_scale", "net", "excitation", "potential", "act", "sent", "change", "act_m", "error")


def build(layers: Sequence[Layer], projections: Sequence[Projection], cycles: int, seed: int) -> Circuit:
    """A network with random weights."""
    place = {layer.name: index for index, layer in enumerate(layers)}
    units = tuple(_units(layer, projections) for layer in layers)
    random, made = np.random.default_rng(seed), []
    draws: dict[tuple[int, int], Reals] = {}
    fan_in = [np.zeros(layer.size) for layer in layers]
    for projection in projections:
        ends = place[projection.sender], place[projection.receiver]
        sender, receiver = (layers[end] for end in ends)
        connected = connected_units(projection, sender, receiver)
        synapses = _synapses(projection, sender, receiver, ends, connected)
        synapses.scale[: receiver.size] = _scale(projection, sender, receiver, connected, projections)
        drawn = random.random(connected.shape, np.float32)
        draws[ends] = _symmetrised(drawn, ends, draws) if projection.symmetric else drawn
        low, high = _initial(projection, receiver)
        set_weights(synapses, low + (high - low) * draws[ends])
        fan_in[ends[1]] += connected.sum(axis=1)
        made.append(synapses)
    for each, count in zip(units, fan_in, strict=True):
        each.bias_scale[: each.size] = 1 / np.maximum(count, 1)
    return Circuit(layers=units, projections=tuple(made), cycles=cycles, seed=seed)


def connected_units(projection: Projection, sender: Layer, receiver: Layer) -> Booleans:
    """Which weights exist, with a row for each receiving unit."""
    connected = connections(projection.pattern, sender.size, receiver.size, str(projection))
    if sender is receiver:
        np.fill_diagonal(connected, False)
    require(bool(connected.any()), f"{projection} connects no units; a unit never sends to itself")
    return connected


def set_weights(synapses: Synapses, weights: NDArray[Any]) -> None:
    """Replace a projection's weights by a matrix with a row for each receiving unit."""
    np.clip(in_blocks(weights), synapses.lowest, synapses.highest, out=synapses.weights)
    refresh(synapses)


def _rate(projection: Projection, receiver: Layer) -> float:
    usual = 0.5 if isinstance(receiver.neuron, Logistic) else 0.01
    return usual if projection.rate is None else projection.rate


def _units(layer: Layer, projections: Sequence[Projection]) -> Units:
    incoming = [each for each in projections if each.receiver == layer.name]
    rates = [_rate(each, layer) for each in incoming if each.learns_by_error and layer.bias]
    logistic = isinstance(layer.neuron, Logistic)
    neuron = layer.neuron if isinstance(layer.neuron, PointNeuron) else PointNeuron(ceiling=1)
    table, all_win = activation_table(neuron), layer.active == layer.size and layer.inhibition != "none"
    arrays = dict(zip(_SCRATCH, aligned((len(_SCRATCH), padded(layer.size)), np.float32), strict=True))
    return Units(
        size=layer.size,
        active=cast(int, layer.active),
        inhibition=INHIBITION_KINDS.index("fixed" if all_win else layer.inhibition),
        q=cast(float, layer.q),
        logistic=logistic,
        threshold=neuron.threshold,
        leak=neuron.leak,
        dt=neuron.dt,
        ceiling=neuron.ceiling,
        tolerance=layer.neuron.tolerance,
        table=table,
        silent_below=(np.argmax(table > 0) - 1) / TABLE_STEPS,
        bias_rate=max(rates, default=0.0),
        backpropagates=layer.role == "hidden" and any(each.rule == "backprop" for each in incoming),
        changed=np.zeros(layer.size, np.uint32),
        sides=aligned(2 * LANES, np.float32),
        error_blocks=arrays["error"].reshape(-1, LANES),
        error_row=arrays["error"][None, : layer.size],
        **arrays,
    )


def _synapses(
    projection: Projection, sender: Layer, receiver: Layer, ends: tuple[int, int], connected: Booleans
) -> Synapses:
    signed, blocks = isinstance(receiver.neuron, Logistic), in_blocks(connected)
    bits = np.packbits(np.ascontiguousarray(blocks), axis=2, bitorder="little").view("<u4")[..., 0]
    return Synapses(
        sender=ends[0],
        receiver=ends[1],
        rule=ERROR_RULES.index(projection.rule if projection.rule in ERROR_RULES else "chl"),
        rate=_rate(projection, receiver),
        k_hebb=cast(float, projection.k_hebb),
        renormalise=0.5 / (0.5 - projection.correction * (0.5 - sender.share)),
        soft_bounds=projection.soft_bounds and not signed,
        contrast=0 if signed else projection.contrast,
        offset=projection.offset,
        lowest=-MAX_WEIGHT if signed else _WEAKEST,
        highest=MAX_WEIGHT if signed else 1.0,
        connected=bits.astype(np.uint32),
        scale=aligned(padded(receiver.size), np.float32),
        weights=aligned(blocks.shape, np.float32),
        effective=aligned(blocks.shape, np.float32),
        transposed=np.zeros((LANES, sender.size * (projection.rule == "backprop")), np.float32),
    )


def _scale(
    projection: Projection, sender: Layer, receiver: Layer, connected: Booleans, every: Sequence[Projection]
) -> Any:
    """A point neuron takes the mean over the senders expected to be active, and then over projections."""
    if isinstance(receiver.neuron, Logistic):
        return projection.scale
    total = sum(each.scale for each in every if each.receiver == receiver.name)
    return projection.scale / total / np.maximum(sender.share * connected.sum(axis=1), 1)


def _initial(projection: Projection, receiver: Layer) -> tuple[float, float]:
    signed = isinstance(receiver.neuron, Logistic)
    low, high = projection.initial or ((-0.5, 0.5) if signed else (0.25, 0.75))
    require(signed or 0 <= low <= high <= 1, f"the initial weights of {projection} must be from 0 to 1")
    return low, high


def _symmetrised(draws: Reals, ends: tuple[int, int], earlier: dict[tuple[int, int], Reals]) -> Reals:
    """Random numbers made to mirror themselves, or the earlier ones that run the other way."""
    return np.triu(draws) + np.triu(draws, 1).T if ends[0] == ends[1] else earlier.get(ends[::-1], draws.T).T
