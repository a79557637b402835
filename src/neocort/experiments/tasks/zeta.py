"""What the Zeta 1 experiments share: scoring, and pictures of what a node has learned."""

import numpy as np

from neocort.experiments.tasks.images import Examples
from neocort.plots.experiment import Graph, Picture, Tiles
from neocort.zeta import ImageClassifier, Network

ZETA_SOURCE = "George and Jaros 2007, The HTM Learning Algorithms."

_GROUPS_SHOWN, _PATTERNS_SHOWN = 10, 6
_WEAKEST_LINK = 0.12


def accuracy(model: ImageClassifier | Network, test: Examples) -> float:
    """The share of the images that it names rightly."""
    return float(np.mean(model.predict(test.images) == test.labels))


def node_charts(network: Network) -> list[Picture]:
    """The Markov graph and the groups of the bottom node, for its most frequent groups and patterns."""
    node = network.nodes[0]
    group_of, seen = node.group_of, node.graph.occurrences[: len(node.patterns)]
    totals = np.bincount(group_of[group_of > 0], seen[group_of > 0])
    by_frequency = np.argsort(-seen, kind="stable")
    members = {
        group: by_frequency[group_of[by_frequency] == group][:_PATTERNS_SHOWN]
        for group in np.argsort(-totals, kind="stable")[: min(_GROUPS_SHOWN, len(totals) - 1)]
    }
    shown = np.concatenate(list(members.values()))
    pictures = node.patterns.reshape(len(seen), np.ravel(network.levels[0].field or 1)[0], -1).round(2)
    chances = node.graph.normalised()[shown][:, shown].tocoo()
    links = [
        (int(source), int(target), float(chance), "")
        for source, target, chance in zip(chances.row, chances.col, chances.data, strict=True)
        if source != target and chance >= _WEAKEST_LINK
    ]
    names = [f"Pattern {pattern}" for pattern in shown]
    return [
        Graph(
            "A bottom node's Markov graph, coloured by group",
            names,
            links,
            groups=group_of[shown],
            pictures=list(pictures[shown]),
        ),
        Tiles(
            "The groups' patterns",
            {f"Group {group}": list(pictures[each]) for group, each in members.items()},
        ),
    ]
