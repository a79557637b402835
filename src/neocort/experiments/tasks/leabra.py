"""What the Leabra experiments share: their source, their figures and their charts."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from neocort.core.arrays import Floats
from neocort.experiments.outcome import Figure
from neocort.leabra import Network
from neocort.leabra.events import Patterns
from neocort.plots.experiment import Heatmap, Plot, Series, Tiles

TEXTBOOK = 'O\'Reilly and Munakata 2000, "Computational Explorations in Cognitive Neuroscience"'
SEEDS = 20


def bits(text: str) -> Floats:
    """Patterns written as words of 0 and 1.

    >>> bits("10 01").tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    return np.array([list(word) for word in text.split()], float)


def unsettled(*groups: Iterable[Network]) -> Figure:
    """The share of the phases of these networks' latest fits that did not settle."""
    histories = [network.history for group in groups for network in group]
    phases = sum(np.count_nonzero(history.cycles) for history in histories)
    share = sum(history.unsettled for history in histories) / phases
    return Figure("Phases that did not settle", share, form=".2%")


def learning_curves(title: str, groups: Mapping[str, Sequence[Network]]) -> Plot:
    """Each group's mean error by epoch. A fit that stopped early keeps its last error."""
    series = []
    for name, networks in groups.items():
        epochs = max(network.history.epochs for network in networks)
        curves = [np.pad(each.curve, (0, epochs - each.history.epochs), "edge") for each in networks]
        series.append(Series(name, range(1, epochs + 1), np.mean(curves, axis=0).round(4)))
    return Plot(title, "Epoch", "Summed squared error", series)


def settling(title: str, network: Network, x: Patterns, y: Patterns | None, layer: str) -> Heatmap:
    """A layer's activity in each cycle of one event: the minus phase, and then any plus phase."""
    minus, plus = (phase.act[layer] for phase in network.trace(x, y))
    cycles = [f"minus {n + 1}" for n in range(len(minus))] + [f"plus {n + 1}" for n in range(len(plus))]
    units = [str(unit + 1) for unit in range(minus.shape[1])]
    values = np.vstack([minus, plus]).T.astype(float).round(3)
    return Heatmap(title, "Phase and cycle", f"Unit of {layer}", values, columns=cycles, rows=units)


def field_tiles(title: str, networks: Mapping[str, Network], shape: Sequence[int], most: int = 30) -> Tiles:
    """The first hidden units' receptive fields: their effective weights from the input, as pictures."""
    weights = {name: each.weights("input", "hidden", effective=True) for name, each in networks.items()}
    rows = {name: list(w[:most].astype(float).round(2).reshape(-1, *shape)) for name, w in weights.items()}
    return Tiles(title, rows, span=(0, 1))
