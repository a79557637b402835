"""Compare GeneRec and its variants with backpropagation: their updates, their speed, and CHL's symmetry."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np

from neocort.core.arrays import Floats
from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.claims import claim
from neocort.experiments.tasks.leabra import (
    SEEDS,
    bits,
    learning_curves,
    settling,
    unsettled,
)
from neocort.leabra import Logistic, Network, over_seeds
from neocort.plots.experiment import Picture, Plot, Series, Tiles

_RULES = ("backprop", "generec", "midpoint", "symmetric", "chl")
_SPREADS = (0.05, 0.1, 0.25, 0.5, 1.0, 2.0)
_SMALL = 0.25
_STAGES, _STAGE = 10, 30
_ENCODER = np.eye(4)

Task = tuple[Floats, Floats, int]


def _shifter() -> Task:
    """Two rows of four bits, of which the second is the first rotated left, unchanged, or rotated right."""
    rows = [row for row in product((0.0, 1.0), repeat=4) if row[:2] != row[2:]]
    x = [np.concatenate([row, np.roll(row, shift)]) for row in rows for shift in (-1, 0, 1)]
    return np.array(x), np.tile(np.eye(3), (len(rows), 1)), 12


_TASKS: dict[str, Task] = {
    "XOR": (bits("00 01 10 11"), bits("0 1 1 0"), 4),
    "4-2-4 encoder": (_ENCODER, _ENCODER, 2),
    "shifter": _shifter(),
}


def cosine(seed: int, spread: float) -> float:
    """Between GeneRec's and backpropagation's change of the hidden layer's weights, for one random event."""
    x, y = np.split(np.random.default_rng(seed).permutation(np.arange(12) % 2), [8])
    x[seed % len(x)], changes = 1, []
    for rule in ("generec", "backprop"):
        network = Network.layered(
            (8, 6, 4), seed=seed, rule=rule, neuron=Logistic(tolerance=1e-6), initial=(-spread, spread)
        )
        before = network.weights("input", "hidden")
        network.step(x, y)
        change = (network.weights("input", "hidden") - before).ravel()
        changes.append(change / np.linalg.norm(change))
    return float(changes[0] @ changes[1])


def _asymmetry(network: Network) -> list[float]:
    """The mean difference between a weight and its reverse, at first and after each stage of learning."""
    gaps = []
    for epochs in (0, *[_STAGE] * _STAGES):
        network.fit(_ENCODER, _ENCODER, epochs)
        forward, feedback = network.weights("hidden", "output"), network.weights("output", "hidden")
        gaps.append(np.abs(forward - feedback.T).mean())
    return gaps


def _symmetry(seeds: int) -> tuple[list[Figure], Picture]:
    settings: dict[str, dict[str, Any]] = {
        "CHL from symmetric weights": {"rule": "chl"},
        "GeneRec from symmetric weights": {"rule": "generec"},
        "CHL from unrelated weights, soft bounds": {"rule": "chl", "symmetric": False},
        "CHL from unrelated weights, no bounds": {"rule": "chl", "symmetric": False, "neuron": Logistic()},
    }
    networks = {name: Network.layered((4, 8, 4), (1, 2, 1), **each) for name, each in settings.items()}
    gaps = {name: np.mean(over_seeds(each, _asymmetry, seeds), 0, float) for name, each in networks.items()}
    kept, _, soft, unbounded = gaps.values()
    figures = [
        *(
            Figure(f"Asymmetry, first and last: {name}", f"{gap[0]:.3f}, {gap[-1]:.3f}")
            for name, gap in gaps.items()
        ),
        claim("CHL keeps symmetric weights symmetric", not kept.any()),
        claim("CHL draws unequal weights together, under soft bounds", soft[-1] < 0.95 * soft[0]),
        claim("CHL draws unequal weights together, by itself", unbounded[-1] < 0.95 * unbounded[0]),
    ]
    series = [Series(name, np.arange(_STAGES + 1) * _STAGE, gap) for name, gap in gaps.items()]
    return figures, Plot("A weight and its reverse", "Epoch", "Mean difference", series)


def _fitted(task: Task, rule: str, seeds: int, epochs: int) -> list[Network]:
    x, y, hidden = task
    network = Network.layered((x.shape[1], hidden, y.shape[1]), rule=rule, neuron=Logistic())
    return over_seeds(network, partial(Network.fit, x=x, y=y, epochs=epochs, patience=1), seeds)


def run(*, seeds: int = SEEDS, epochs: int = 1000) -> Outcome:
    """Logistic units throughout, but for soft bounds, which need point neurons."""
    cosines = np.array([[cosine(seed, spread) for seed in range(seeds)] for spread in _SPREADS])
    small = cosines[_SPREADS.index(_SMALL)]
    fitted = {
        name: {rule: _fitted(task, rule, seeds, epochs) for rule in _RULES} for name, task in _TASKS.items()
    }
    symmetry, symmetry_chart = _symmetry(seeds)
    figures = [
        Figure(f"Cosine with backprop's update, weights within ±{_SMALL}", small.mean(), form=".4f"),
        Figure("The least of those cosines", small.min(), form=".4f"),
        claim("GeneRec approximates backpropagation", small.min() > 0.95),
        *symmetry,
    ]
    for name, rule in product(_TASKS, _RULES):
        solved = np.array([network.history.solved_at for network in fitted[name][rule]])
        label = f"{name}, {rule}: median epochs ({np.isfinite(solved).sum()} of {seeds} solved)"
        figures.append(Figure(label, np.median(solved), form=".0f"))
    figures.append(unsettled(*(group for task in fitted.values() for group in task.values())))
    agreement = [Series("Mean", _SPREADS, cosines.mean(1)), Series("Least", _SPREADS, cosines.min(1))]
    grids = {"Encoder": [group[0].weights("input", "hidden") for group in fitted["4-2-4 encoder"].values()]}
    charts: list[Picture] = [
        Plot("GeneRec's update beside backprop's", "Largest first weight", "Cosine", agreement, log_x=True),
        symmetry_chart,
        *map(learning_curves, fitted, fitted.values()),
        Tiles("Weights to the two hidden units", grids, captions={"Encoder": _RULES}),
        settling("XOR settles under CHL", fitted["XOR"]["chl"][0], [0, 1], [1], "hidden"),
    ]
    notes = [
        "The cosine is over the weights to the hidden layer of an 8-6-4 network, where the rules differ.",
        f"The tasks stop at the first epoch without a mistake, or after {epochs:,}.",
        "CHL changes a weight and its reverse alike, so only bounds or Hebb can close a gap between them.",
        "Backpropagation needs a copy of the weights to send error backwards. GeneRec needs only activity.",
    ]
    source = (
        'O\'Reilly 1996, "Biologically plausible error-driven learning using local activation differences".'
    )
    return Outcome(source, figures, charts, notes)
