"""Prediction of a movie's next frames from the bottom level's transitions."""

import dataclasses

import numpy as np

from neocort.core.arrays import Singles
from neocort.zeta.levels import NodeGrid

_MIN_VARIANCE = 0.003


def next_frames(bottom: NodeGrid, frames: Singles, steps: int) -> Singles:
    """The frames that follow these, each predicted from the two before it.

    The bottom node looks at every place, since a line that is about to enter one field lies in another
    already. A pixel is the mean of the nodes' predictions, weighted by their certainty and by how well
    their patterns fit. A pair of patterns that never came is judged by its second alone.
    """
    node, size = bottom.node, bottom.level.patterns
    everywhere = NodeGrid(dataclasses.replace(bottom.level, stride=1), bottom.below, 0, False, False)
    everywhere.node = node
    patterns = np.zeros((size, node.inputs))
    patterns[: node.state.count] = node.patterns
    by_pair, by_last = node.graph.by_action(), node.graph.directed()
    moments = np.hstack([patterns, patterns**2, np.ones((size, 1))])
    fallback, places = by_last @ moments + moments * 1e-6, everywhere.wiring.ravel()
    seen = list(frames[-2:])
    for _ in range(steps):
        winners = everywhere.winners(np.array(seen[-2:]))
        last, earlier = winners[-1], winners[0] if len(winners) == 2 else size
        sums = by_pair[earlier * size + last] @ moments + fallback[last] / fallback[last, -1:] * 0.1
        means, squares = np.split(sums[:, :-1] / sums[:, -1:], 2, axis=1)
        misfit = ((everywhere.fields(seen[-1][None])[0] - patterns[last]) ** 2).mean(axis=1, keepdims=True)
        weights = 1 / (squares - means**2 + misfit + _MIN_VARIANCE)
        frame = np.bincount(places, (weights * means).ravel()) / np.bincount(places, weights.ravel())
        seen.append(frame.reshape(frames.shape[1:]).astype(np.float32))
    return np.array(seen[-steps:])
