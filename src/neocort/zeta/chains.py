"""Inference on a sequence: each group is a Markov chain, so the past says what to expect."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Floats
from neocort.zeta.codebook import Members, scaled


class Chains:
    """The state `a(pattern, group)` of some nodes that share a memory.

    With a leak of 1, the messages equal those for a still image.
    """

    def __init__(self, pairs: Members, directed: Any, nodes: int, summing: bool) -> None:
        """`directed` is the sparse table of counts. A pair that leads nowhere in its group starts it anew."""
        from scipy.sparse import coo_array, diags_array

        self.pairs, self.groups, self.summing = pairs, pairs.groups, summing
        count, size = len(pairs.starts) - 1, len(pairs.patterns)
        links = directed[pairs.patterns][:, pairs.patterns].tocoo()
        links.data = links.data * (self.groups[links.row] == self.groups[links.col])
        totals = links.sum(axis=1)
        self.onward = (diags_array(1 / np.maximum(totals, 1)) @ links).T.tocsr()
        self.restarts = coo_array((totals == 0, (self.groups, np.arange(size))), (count, size), float).tocsr()
        self.rest = pairs.chances / count if summing else np.ones(size)
        self.activity = np.zeros((nodes, size))
        """All zeros at the start of a sequence."""

    def advance(self, evidence: NDArray[Any], leak: float) -> Floats:
        """Take the log evidence by node and pattern, and return each node's message to its parent."""
        within = self.pairs.chances if self.summing else 1.0
        restarted = (self.restarts @ self.activity.T)[self.groups].T * within
        carried = (self.onward @ self.activity.T).T + restarted
        if not self.summing:
            carried /= np.maximum(carried.max(axis=1, keepdims=True), 1e-300)
        prior = (1 - leak) * carried + leak * self.rest
        activity = scaled(evidence[:, self.pairs.patterns] + np.log(prior))
        self.activity = activity / activity.sum(axis=1, keepdims=True)
        used = np.flatnonzero(np.diff(self.pairs.starts))
        messages = np.zeros((len(activity), len(self.pairs.starts) - 1))
        pooling = np.add if self.summing else np.maximum
        messages[:, used] = pooling.reduceat(activity, self.pairs.starts[used], 1)
        messages /= messages.max(axis=1, keepdims=True)
        return messages
