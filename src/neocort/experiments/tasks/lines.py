"""Horizontal and vertical lines on a 5 by 5 grid: the world of three Leabra experiments."""

from itertools import combinations

import numpy as np

from neocort.leabra import Network

SIDE = 5
GRID = (SIDE, SIDE)

LINES = np.vstack([np.repeat(np.eye(SIDE), SIDE, axis=1), np.tile(np.eye(SIDE), SIDE)])
"""The ten lines, each as a row of 25 pixels."""

NAMES = np.array([np.eye(len(LINES))[list(pair)].sum(axis=0) for pair in combinations(range(len(LINES)), 2)])
"""All 45 pairs, each as ten units that say which lines it holds."""

PAIRS = np.minimum(NAMES @ LINES, 1)
"""Those pairs as pixels."""


def lines_found(network: Network, layer: str) -> int:
    """How many lines have a unit that gives each of their pixels twice the effective weight of any other."""
    weights, on = network.weights("input", layer, effective=True)[:, None], LINES.astype(bool)
    weakest, strongest_other = np.where(on, weights, np.inf).min(axis=2), np.where(on, 0, weights).max(axis=2)
    return int((weakest > 2 * strongest_other).any(axis=0).sum())
