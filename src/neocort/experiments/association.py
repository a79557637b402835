"""Learn an easy, a hard and an impossible association under each of Leabra's rules."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from neocort.core.arrays import Floats
from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.claims import claim
from neocort.experiments.tasks.leabra import (
    SEEDS,
    TEXTBOOK,
    bits,
    learning_curves,
    settling,
    unsettled,
)
from neocort.leabra import Network, PointNeuron, over_seeds
from neocort.plots.experiment import Heatmap, Picture, Tiles

TASKS = {
    "easy": bits("1000 0100 0010 0001"),
    "hard": bits("1110 0111 0101 0110"),
    "impossible": bits("1010 0101 1100 0011"),
}
TARGETS = bits("10 10 01 01")

_RULES: dict[str, dict[str, Any]] = {
    "CPCA": {"rule": "cpca"},
    "50% Hebb": {"k_hebb": 0.5},
    "1% Hebb": {},
    "CHL": {"rule": "chl"},
    "delta": {"rule": "delta"},
    "GeneRec": {"rule": "generec"},
    "backprop": {"rule": "backprop"},
}
_PRINTED_WEIGHTS = "0.00 0.00 0.94 0.94; 0.00 0.21 1.00 0.21"


def _fitted(network: Network, task: str, seeds: int) -> list[Network]:
    return over_seeds(network, lambda new: new.fit(TASKS[task], TARGETS), seeds)


def _solved(networks: list[Network], task: str) -> int:
    return sum(bool(network.test(TASKS[task], TARGETS).correct.all()) for network in networks)


def _with_hidden_layer() -> dict[str, Network]:
    layered = partial(Network.layered, (4, 8, 2), (2, 2, 1))
    usual = layered()
    to_hidden, to_output, _ = usual.projections
    delta = [replace(to_hidden, rate=0), replace(to_output, rule="delta", k_hebb=0)]
    return {name: layered(**rule) for name, rule in _RULES.items() if name != "delta"} | {
        "delta, so the hidden weights stay fixed": Network(usual.layers, delta),
        "CHL from equal weights": layered(rule="chl", initial=(0.5, 0.5)),
    }


def printed_weights(seeds: int) -> Floats:
    """The effective weights of the source's Hebbian example, as the mean over seeds."""
    x, y = bits("0110 0011 0010 0001"), bits("01 11 10 10")
    network = Network.layered((4, 2), (2, 1), rule="cpca", neuron=PointNeuron(ceiling=1), correction=0)
    weights = over_seeds(network, lambda new: new.fit(x, y).weights("input", "output", effective=True), seeds)
    return np.asarray(np.mean(weights, axis=0, dtype=float))


def run(*, seeds: int = SEEDS) -> Outcome:
    """Train for 300 epochs, and count the seeds whose test epoch then has every output right."""
    flat = {
        (task, name): _fitted(Network.layered((4, 2), (int(x.sum(axis=1).min()), 1), **rule), task, seeds)
        for task, x in TASKS.items()
        for name, rule in _RULES.items()
    }
    deep = {name: _fitted(network, "impossible", seeds) for name, network in _with_hidden_layer().items()}
    table = {(task, name): _solved(networks, task) for (task, name), networks in flat.items()}
    hidden = {name: _solved(networks, "impossible") for name, networks in deep.items()}
    weights, most = printed_weights(seeds), 0.9 * seeds
    printed = "; ".join(" ".join(f"{weight:.2f}" for weight in row) for row in weights)
    figures = [
        *(Figure(f"Seeds of {seeds} that solve {task}: {name}", table[task, name]) for task, name in table),
        *(Figure(f"Impossible, with 8 hidden units: {name}", count) for name, count in hidden.items()),
        Figure("CPCA's effective weights in the four-event example", printed, _PRINTED_WEIGHTS),
        unsettled(*flat.values(), *deep.values()),
        claim("CPCA cannot learn every mapping", table["easy", "CPCA"] >= most and not table["hard", "CPCA"]),
        claim("50% Hebb probably fails the hard task", table["hard", "50% Hebb"] < seeds / 2),
        claim(
            "50% Hebb probably fails, whatever the task",
            max(table["easy", "50% Hebb"], hidden["50% Hebb"]) < seeds / 2,
        ),
        claim("1% Hebb usually works", min(table["hard", "1% Hebb"], hidden["1% Hebb"]) >= most),
        claim("some tasks need a hidden layer", not any(table["impossible", name] for name in _RULES)),
        claim(
            "CHL finds a solution, given hidden units and unequal first weights",
            hidden["CHL"] >= most > hidden["CHL from equal weights"],
        ),
    ]
    notes = [
        "An output is right within 0.5 of its target. Only backprop has logistic units.",
        "The source's four events are lost. 0110→01, 0011→11, 0010→10 and 0001→10 give its weights, if "
        "clamping reaches 1 and CPCA is not corrected for sparse activity: 0.21 and 0.94 are the "
        "conditional probabilities 1/2 and 2/3 after contrast enhancement.",
        "The delta rule needs a target, so a network that gives it to a hidden layer is refused.",
    ]
    return Outcome(f"{TEXTBOOK}, and a lecture on it.", figures, _charts(flat, deep, table, weights), notes)


def _charts(
    flat: dict[tuple[str, str], list[Network]],
    deep: dict[str, list[Network]],
    table: dict[tuple[str, str], int],
    printed: Floats,
) -> list[Picture]:
    rules, shown = list(_RULES), list(_RULES)[:4]
    counts = [[table[task, name] for name in rules] for task in TASKS]
    groups = {f"The {task} task": {name: flat[task, name] for name in shown} for task in TASKS}
    groups["The impossible task, with a hidden layer"] = {name: deep[name] for name in shown}
    grids = {
        task: [flat[task, name][0].weights("input", "output", effective=True) for name in shown]
        for task in TASKS
    }
    return [
        Heatmap("Seeds that solve each task", "Rule", "Task", counts, columns=rules, rows=list(TASKS)),
        *map(learning_curves, groups, groups.values()),
        Tiles(
            "Effective weights: a row for each output",
            grids,
            captions=dict.fromkeys(TASKS, shown),
            span=(0, 1),
        ),
        Heatmap(
            "The four-event example",
            "Input",
            "Output",
            printed.round(2),
            columns=["x1", "x2", "x3", "x4"],
            rows=["y1", "y2"],
        ),
        settling(
            "An impossible event settles", deep["1% Hebb"][0], TASKS["impossible"][0], TARGETS[0], "hidden"
        ),
    ]
