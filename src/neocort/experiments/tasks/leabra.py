"""What the Leabra experiments share: their source, their charts, and how a claim is judged."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocort.experiments.outcome import Figure
from neocort.leabra import History, Network
from neocort.leabra.events import Patterns
from neocort.plots.experiment import Heatmap, Plot, Series

TEXTBOOK = 'O\'Reilly and Munakata 2000, "Computational Explorations in Cognitive Neuroscience"'
SEEDS = 20


def bits(text: str) -> NDArray[np.float64]:
    """Patterns written as words of 0 and 1.

    >>> bits("10 01").tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    return np.array([list(word) for word in text.split()], float)


def claim(text: str, holds: object) -> Figure:
    """A claim of the source, beside what was found."""
    return Figure(f"Claim: {text}", "holds" if holds else "does not hold", "holds")


def clearly_lower(ours: ArrayLike, others: ArrayLike) -> bool:
    """Whether the mean over seeds is lower, by more than twice the standard error of the differences."""
    gains = np.subtract(others, ours)
    return bool(gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains)))


def unsettled(histories: Sequence[History]) -> Figure:
    """The share of the phases of these fits that did not settle."""
    phases = sum(np.count_nonzero(history.cycles) for history in histories)
    return Figure(
        "Phases that did not settle", sum(each.unsettled for each in histories) / phases, form=".2%"
    )


def learning_curves(title: str, groups: Mapping[str, Sequence[History]]) -> Plot:
    """Each group's mean error by epoch. A fit that stopped early keeps its last error."""
    series = []
    for name, histories in groups.items():
        epochs = max(history.epochs for history in histories)
        curves = [np.pad(history.curve, (0, epochs - history.epochs), "edge") for history in histories]
        series.append(Series(name, range(1, epochs + 1), np.mean(curves, axis=0).round(4)))
    return Plot(title, "Epoch", "Summed squared error", series)


def settling(title: str, network: Network, x: Patterns, y: Patterns | None, layer: str) -> Heatmap:
    """A layer's activity in each cycle of one event: the minus phase, and then any plus phase."""
    minus, plus = (phase.act[layer] for phase in network.trace(x, y))
    cycles = [f"minus {n + 1}" for n in range(len(minus))] + [f"plus {n + 1}" for n in range(len(plus))]
    units = [str(unit + 1) for unit in range(minus.shape[1])]
    values = np.vstack([minus, plus]).T.astype(float).round(3)
    return Heatmap(title, "Phase and cycle", f"Unit of {layer}", values, columns=cycles, rows=units)


def fields(network: Network, receiver: str, shape: Sequence[int]) -> list[NDArray[np.float64]]:
    """Each unit's receptive field: its effective weights from the input, as a picture."""
    weights = network.weights("input", receiver, effective=True)
    return list(weights.astype(float).round(2).reshape(-1, *shape))
