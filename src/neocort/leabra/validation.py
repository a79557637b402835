"""Checks that layers and projections make a network that can learn."""

from collections.abc import Iterable, Sequence

from neocort.core.checks import require
from neocort.core.jit.simd import padded
from neocort.leabra.anatomy import Layer, Projection
from neocort.leabra.neurons import Logistic

MAX_WEIGHTS = 2**28


def check_graph(layers: Sequence[Layer], projections: Sequence[Projection]) -> None:
    """Refuse a graph that names an unknown layer, is too large, or cannot carry its error signals."""
    named = {layer.name: layer for layer in layers}
    require(len(named) == len(layers), "two layers have the same name")
    require(any(layer.role == "input" for layer in layers), "no layer has role='input'")
    for projection in projections:
        for name in (projection.sender, projection.receiver):
            require(name in named, f"{projection} names the unknown layer {name!r}; there are {list(named)}")
    links = [(each.sender, each.receiver) for each in projections]
    require(len(set(links)) == len(links), "two projections have the same sender and receiver")
    weights = sum(named[sender].size * padded(named[receiver].size) for sender, receiver in links)
    require(weights <= MAX_WEIGHTS, f"the network needs {weights:,} weights; the most is {MAX_WEIGHTS:,}")
    driven = _reached("input", layers, links)
    for name in named:
        require(name in driven, f"no path leads from an input to layer {name!r}")
    informed = _reached("output", layers, [link for link in links if named[link[1]].role != "input"])
    for projection in projections:
        if projection.learns_by_error:
            _check_error_signal(projection, named, informed)
    _check_backpropagation(named, projections)


def _reached(role: str, layers: Sequence[Layer], links: Iterable[tuple[str, str]]) -> set[str]:
    """The layers of a role, and all that activity reaches from them."""
    reached = {layer.name for layer in layers if layer.role == role}
    while more := {receiver for sender, receiver in links if sender in reached} - reached:
        reached |= more
    return reached


def _check_error_signal(projection: Projection, named: dict[str, Layer], informed: set[str]) -> None:
    name = projection.receiver
    if named[name].role != "hidden" or projection.rule == "backprop":
        return
    require(
        projection.rule != "delta",
        f"the delta rule cannot train the hidden layer {name!r}, which has no targets: use 'mix' or 'chl'",
    )
    require(
        name in informed,
        f"the hidden layer {name!r} learns by error but has no feedback path from an output layer, so its "
        "two phases would never differ: add a projection back to it, or give it the rule 'cpca'",
    )


def _check_backpropagation(named: dict[str, Layer], projections: Sequence[Projection]) -> None:
    """Error goes back along the projections of that rule, which must lead forward to an output."""
    place = list(named).index
    chain = [each for each in projections if each.rule == "backprop"]
    with_error = _reached("output", list(named.values()), [(each.receiver, each.sender) for each in chain])
    for projection in chain:
        receiver = named[projection.receiver]
        problem = f"{projection} cannot use backprop"
        require(isinstance(receiver.neuron, Logistic), f"{problem}: that needs neuron=Logistic()")
        require(receiver.name in with_error, f"{problem}: no such projections lead on to an output layer")
        for each in projections:
            forward = each.receiver != receiver.name or place(each.sender) < place(each.receiver)
            require(forward, f"{problem}: {each} does not run forward, in the order of the layers")
