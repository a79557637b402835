"""Feedback: a parent's expectation meets a node's evidence, down to the pixels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Floats, Integers
from neocort.zeta.codebook import Members, scaled
from neocort.zeta.levels import NodeGrid

_TIE_BREAK = 1e-3  # the power of P(pattern | group) when seeking the one best explanation
_EXEMPLAR_BONUS = 1.1


def posterior(
    grid: NodeGrid, pairs: Members, evidence: NDArray[Any], expected: Floats, exemplars: Integers | None
) -> Floats:
    """Each node's probability for each pattern, from their log evidence and the parent's message.

    Without `summing` it is 1 for the best pattern, so that the children agree on one explanation.
    Where the evidence is silent, each node's pattern among `exemplars` is the best of its group.
    """
    summing = grid.node.summing
    weights = expected[:, pairs.groups] * pairs.chances ** (1 if summing else _TIE_BREAK)
    priors = np.zeros(evidence.shape)
    (np.add if summing else np.maximum).at(priors.T, pairs.patterns, weights.T)
    if exemplars is not None:
        priors[np.arange(len(priors)), exemplars] *= _EXEMPLAR_BONUS
    with np.errstate(divide="ignore"):
        beliefs = scaled(evidence + np.log(priors))
    if not summing:
        beliefs = np.arange(beliefs.shape[1]) == beliefs.argmax(axis=1)[:, None]
    total: Floats = beliefs / beliefs.sum(axis=1, keepdims=True)
    return total


def send_down(grid: NodeGrid, beliefs: Floats, messages: NDArray[Any]) -> Floats:
    """What each child should expect, given the messages that they sent. Several parents' are multiplied.

    A child's own message is divided out. The floor, which let a pattern survive a child that disagreed,
    in turn lets that child keep its own opinion.
    """
    node, logs = grid.node, np.zeros(messages.shape)
    slack = node.floor / messages.sum(axis=1, keepdims=True)
    owners, patterns = np.nonzero(beliefs)
    for children, groups in zip(grid.wiring.T, node.patterns.astype(np.int64).T, strict=True):
        shares = np.zeros((len(beliefs), node.child_groups))
        np.add.at(shares, (owners, groups[patterns]), beliefs[owners, patterns])
        shares /= np.maximum(messages[children] + np.float64(node.floor), 1e-300)
        with np.errstate(divide="ignore"):
            logs[children] += np.log(shares + slack[children] * shares.sum(axis=1, keepdims=True))
    return scaled(logs)


def render(bottom: NodeGrid, beliefs: Floats) -> Floats:
    """The pixels that the bottom nodes believe in. Where fields overlap, their mean."""
    fields = np.einsum("np,pi->ni", beliefs, bottom.node.patterns)
    places, size = bottom.wiring.ravel(), np.prod(bottom.below)
    pixels = np.bincount(places, fields.ravel(), size) / np.maximum(np.bincount(places, minlength=size), 1)
    return pixels.reshape(bottom.below)
