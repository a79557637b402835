"""`Node`: memorised patterns, their Markov graph, and their temporal groups."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocort.core.arrays import Arrays, Floats, Integers, Singles
from neocort.core.checks import as_floats, flag, positive, real, require, whole
from neocort.core.errors import InputError
from neocort.core.jit.simd import LANES, padded
from neocort.core.jit.struct import aligned, verify
from neocort.core.model import Model
from neocort.zeta.chains import Chains
from neocort.zeta.codebook import (
    MAX_VALUE,
    Codebook,
    Members,
    in_range,
    match_rows,
    members,
    scaled,
    send_up,
)
from neocort.zeta.grouping import temporal_groups
from neocort.zeta.markov import MarkovGraph, as_actions, as_numbers

_UNTRAINED = "the node has learned nothing yet: call run first"


@dataclasses.dataclass(frozen=True, eq=False)
class Node(Model[Codebook]):
    """A Zeta 1 node (George and Jaros 2007). It learns which vectors come, and which follow which.

    Patterns that follow one another form a group, which stands for their common cause. The groups
    are found anew whenever they are needed after learning.

    >>> node = Node(inputs=2, groups=2)
    >>> node.run([[0, 1], [0, 2], [0, 1], [0, 2], [5, 0], [6, 0], [5, 0], [6, 0]])
    array([0, 1, 0, 1, 2, 3, 2, 3])
    >>> node.group_of
    array([0, 0, 1, 1])
    >>> node.infer([[5.4, 0.2]]).round(3)
    array([[0., 1.]])
    """

    inputs: int = 16
    """The length of a vector."""

    groups: int = 16
    """The most groups."""

    distance: float = 0.0
    """A vector is memorised if every pattern is further than this; otherwise the nearest one wins."""

    sigma: float = 1.0
    """The evidence for a pattern is `exp(-(its distance / sigma) ** 2)`."""

    lags: int = 2
    """How many steps apart two patterns still count as following each other, for grouping."""

    actions: int = 1
    """How many actions the graph tells apart."""

    max_patterns: int = 1024
    """The cap. A full node forgets the rarest quarter, and numbers the rest again in the same order."""

    summing: bool = False
    """A group's evidence is the sum over P(pattern | group), in place of its best pattern's."""

    fuzzy: bool = False
    """A pattern also belongs to each group that follows it, by that share. It needs `summing`."""

    blank: bool = False
    """Pattern 0 is the vector of zeros, and is group 0 by itself, since it neighbours everything."""

    child_groups: int = 0
    """Above 0, this is a higher node. It learns tuples of the winning groups of `inputs` children that
    have this many each, and infers from their messages, of shape (rows, inputs, child_groups)."""

    floor: float = 0.02
    """Added to the children's messages, so that one bad child cannot veto a pattern."""

    def _checked(self) -> dict[str, Any]:
        inputs, summing = whole("inputs", self.inputs, 1, 1 << 20), flag("summing", self.summing)
        require(summing or not flag("fuzzy", self.fuzzy), "fuzzy needs summing=True")
        return {
            "inputs": inputs,
            "groups": whole("groups", self.groups, 1 + flag("blank", self.blank), 1 << 16),
            "distance": real("distance", self.distance, 0, MAX_VALUE),
            "sigma": real("sigma", self.sigma, 1 / MAX_VALUE, MAX_VALUE),
            "lags": whole("lags", self.lags, 1, 64),
            "actions": whole("actions", self.actions, 1),
            "max_patterns": whole("max_patterns", self.max_patterns, 2, min((1 << 26) // inputs, 1 << 20)),
            "summing": summing,
            "fuzzy": bool(self.fuzzy),
            "blank": bool(self.blank),
            "child_groups": whole("child_groups", self.child_groups, 0, (1 << 22) // inputs),
            "floor": real("floor", self.floor, 0, 1),
        }

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self.graph).update(lock=self.lock)

    def _new_state(self) -> Codebook:
        graph = MarkovGraph(self.max_patterns, self.actions, self.lags)
        vars(self).update(_graph=graph, _members=None)
        return Codebook(
            child_groups=self.child_groups,
            reserved=int(self.blank),
            max_square=self.distance**2,
            precision=self.sigma**-2,
            count=int(self.blank),
            panels=aligned((padded(self.max_patterns) // LANES, self.inputs, LANES), np.float32),
            frequencies=np.zeros(self.max_patterns, np.int64),
            group_of=np.full(self.max_patterns, -1),
            graph=graph.state,
            scores=aligned(padded(self.max_patterns), np.float32),
        )

    def _restore(self, arrays: Arrays) -> None:
        super()._restore(arrays)
        self.verify_groups()

    def verify_groups(self) -> None:
        """Refuse stored groups that are out of range."""
        verify((self.state.group_of >= -1) & (self.state.group_of < self.groups), "groups")

    def step(self, vector: ArrayLike, action: int = 0) -> int:
        """Learn the next vector, to which `action` led, and return the number of its pattern."""
        return int(self.run(as_floats(vector, "the vector")[None], [action] if action else None)[0])

    def run(self, vectors: ArrayLike, actions: ArrayLike | None = None) -> Integers:
        """`step` on each row."""
        rows = self._vectors(vectors)
        return self._learn(rows, as_actions(actions, len(rows), self.actions))

    def memorise(self, vectors: ArrayLike) -> Integers:
        """Learn the patterns of vectors in any order, and leave the graph alone. Returns their numbers."""
        return self._learn(self._vectors(vectors), None)

    def _learn(self, rows: Singles, actions: Integers | None) -> Integers:
        winners, first = np.empty(len(rows), np.int64), 0
        with self.lock:
            while True:
                stop = first + match_rows(self.state, rows[first:], True, winners[first:])
                if actions is not None:
                    self.graph._count(winners[first:stop], actions[first:stop])
                if stop == len(rows):
                    return winners
                self.state.forget_rarest()
                first = stop

    def reset(self) -> None:
        """End a sequence: the next vector is not linked to the last."""
        self.graph.reset()

    def nearest(self, vectors: ArrayLike) -> Integers:
        """The number of the pattern nearest to each row, without learning. NaN is a missing input."""
        return self.match(self._vectors(vectors, missing=True))

    def match(self, rows: Singles) -> Integers:
        """`nearest`, for a matrix of single floats whose values are known to be in range."""
        if rows.shape[1:] != (self.inputs,):
            raise InputError(f"each row must have {self.inputs} inputs, but the shape is {rows.shape}")
        winners = np.empty(len(rows), np.int64)
        with self.lock:
            if not self.state.count:
                raise InputError(_UNTRAINED)
            match_rows(self.state, rows, False, winners)
        return winners

    @property
    def graph(self) -> MarkovGraph:
        """The transitions between the patterns. Its tables have `max_patterns` rows."""
        graph: MarkovGraph = vars(self)["_graph"]
        return graph

    @property
    def patterns(self) -> Singles:
        """The memorised vectors, a row each."""
        with self.lock:
            return self.state.patterns()

    @property
    def group_of(self) -> Integers:
        """Each pattern's group, or -1 if the graph has never seen it."""
        with self.lock:
            self._regroup()
            return self.state.group_of[: self.state.count].copy()

    @property
    def membership(self) -> Floats:
        """P(pattern | group), with a row for each group."""
        with self.lock:
            pairs, table = self.members(), np.zeros((self.groups, self.state.count))
        table[pairs.groups, pairs.patterns] = pairs.chances
        return table

    def _regroup(self) -> None:
        """Group the patterns, if the graph has changed. Groups beyond the limit, the rarest, become one."""
        state, occurrences = self.state, self.state.graph.occurrences
        if state.grouped_at == occurrences.sum():
            return
        seen = np.union1d(np.flatnonzero(occurrences[: state.count]), np.arange(state.reserved))
        groups = temporal_groups(self.graph.lagged()[seen][:, seen], self.groups, range(state.reserved))
        totals = np.bincount(groups, occurrences[seen]).astype(np.float64)
        totals[: state.reserved] = np.inf
        surplus = np.argsort(-totals, kind="stable")[self.groups - 1 :]
        groups[np.isin(groups, surplus)] = surplus.min(initial=len(seen))
        state.group_of[:] = -1
        state.group_of[seen] = np.unique(groups, return_inverse=True)[1]
        state.grouped_at = int(occurrences.sum())
        vars(self).update(_members=None)

    def members(self) -> Members:
        """`membership` in the sparse form that kernels take."""
        with self.lock:
            self._regroup()
            if vars(self)["_members"] is None:
                vars(self).update(_members=self._find_members())
            found: Members = vars(self)["_members"]
            return found

    def _find_members(self) -> Members:
        group_of, priors = self.state.group_of, np.maximum(self.graph.occurrences, 1.0)
        patterns = owners = np.flatnonzero(group_of >= 0)
        weights = priors[patterns]
        if not len(patterns):
            raise InputError(_UNTRAINED)
        if self.fuzzy:
            links = self.graph.normalised().tocoo()
            sources, targets = group_of[links.row], group_of[links.col]
            across = (sources != targets) & (np.minimum(sources, targets) >= self.state.reserved)
            patterns, owners = np.append(patterns, links.row[across]), np.append(owners, links.col[across])
            weights = np.append(weights, priors[links.row[across]] * links.data[across])
        return members(patterns, group_of[owners], weights, self.groups)

    def evidence(self, inputs: ArrayLike) -> Floats:
        """The logarithm of the evidence for each pattern, for each row. NaN is a missing input."""
        return self.weigh(self._below(inputs), np.arange(self.inputs)[None])[:, 0].astype(np.float64)

    def infer(self, inputs: ArrayLike) -> Floats:
        """The message to the parent for each row: the evidence for each group, scaled to a maximum of 1."""
        logs = self.weigh(self._below(inputs), np.arange(self.inputs)[None], self.members())
        return scaled(logs[:, 0].astype(np.float64))

    def follow(self, inputs: ArrayLike, leak: float = 0.2) -> Floats:
        """`infer` on a sequence, in which the earlier rows say what to expect of the later.

        Args:
            leak: The chance, at each row, that the group has changed.
        """
        with self.lock:
            evidence, leak = self.evidence(inputs), positive("leak", leak, 1)
            chains = Chains(self.members(), self.graph.directed(), 1, self.summing)
        return np.reshape([chains.advance(row[None], leak) for row in evidence], (-1, self.groups))

    def predict(self, inputs: ArrayLike, steps: int = 1, action: int | None = None) -> Floats:
        """For each row, the probability of each pattern `steps` later, under one action or under any.

        From a pattern that was never left, it expects each pattern as often as it has come.
        """
        with self.lock:
            evidence, count = self.evidence(inputs), self.state.count
            table = self.graph.normalised(action)[:count, :count]
            priors = self.graph.occurrences[:count] + 1e-9
        chances, unknown = scaled(evidence) * priors, table.sum(axis=1) == 0
        for _ in range(whole("steps", steps, 1, 10_000)):
            chances = chances @ table + chances[:, unknown].sum(axis=1, keepdims=True) * priors / priors.sum()
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def surprise(self, inputs: ArrayLike) -> Floats:
        """For each row after the first, minus the log of its evidence under the last row's prediction."""
        from scipy.special import logsumexp

        with self.lock, np.errstate(divide="ignore"):
            joint = self.evidence(inputs)[1:] + np.log(self.predict(inputs)[:-1])
            return np.asarray(-logsumexp(joint, axis=1))

    def weigh(self, below: Singles, wiring: Integers, pairs: Members | None = None) -> Singles:
        """Log evidence by frame, node and group of `pairs` (or pattern), for nodes that share this memory.

        `below[frame, wiring[node]]` holds a node's inputs: single values, or `floored` messages.
        """
        with self.lock:
            if not self.state.count:
                raise InputError(_UNTRAINED)
            if pairs is None:
                each = np.arange(self.state.count + 1)
                pairs = Members(starts=each, patterns=each[:-1], chances=np.ones(self.state.count))
            self._require_fit(below, wiring, pairs)
            out = np.empty((len(below) * len(wiring), len(pairs.starts) - 1), np.float32)
            seen = aligned((self.inputs, below.shape[2], LANES), np.float32)
            work = aligned((3, LANES), np.float32)
            send_up(self.state, pairs, self.summing, below, wiring, seen, work, out)
            return out.reshape(len(below), len(wiring), out.shape[1])

    def _require_fit(self, below: Singles, wiring: Integers, pairs: Members) -> None:
        if below.shape[2:] != (max(self.child_groups, 1),) or wiring.shape[1:] != (self.inputs,):
            raise InputError(f"the shapes {below.shape} and {wiring.shape} do not fit this node's inputs")
        for indices, stop in (
            (wiring, below.shape[1]),
            (pairs.patterns, self.state.count),
            (pairs.starts, min(len(pairs.patterns), len(pairs.chances)) + 1),
        ):
            if indices.size and not 0 <= indices.min() <= indices.max() < stop:
                raise InputError("the wiring or the groups name inputs or patterns that this node lacks")

    def floored(self, messages: NDArray[Any]) -> Singles:
        """Children's messages as the logarithms that `weigh` takes."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(messages + self.floor), np.float32)

    def _below(self, inputs: ArrayLike) -> Singles:
        if not self.child_groups:
            return self._vectors(inputs, missing=True)[..., None]
        messages, shape = as_floats(inputs, "messages"), (self.inputs, self.child_groups)
        if messages.shape[1:] != shape or (messages < 0).any() or (messages > MAX_VALUE).any():
            raise InputError(f"each row must be messages of shape {shape}, finite and not negative")
        return self.floored(np.nan_to_num(messages, nan=1.0))

    def _vectors(self, vectors: ArrayLike, missing: bool = False) -> Singles:
        rows = as_floats(vectors, "vectors")
        if rows.shape == (0,) or (rows.ndim == 1 and self.inputs == 1):
            rows = rows.reshape(-1, self.inputs)
        if rows.ndim < 2 or math.prod(rows.shape[1:]) != self.inputs:
            raise InputError(
                f"each row must be a vector of {self.inputs} inputs, but the shape is {rows.shape}"
            )
        if self.child_groups:
            as_numbers(rows.ravel(), "a tuple's groups", 0, self.child_groups)
        if not in_range(rows, missing):
            raise InputError(f"vectors must be finite, and at most {MAX_VALUE:g} in size")
        return rows.reshape(len(rows), self.inputs).astype(np.float32)
