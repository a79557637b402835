"""A node's kernels: memorising patterns, the evidence for each, and the message to the parent."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Arrays, Floats, Integers, Singles
from neocort.core.jit.bits import lowest_bit
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load, padded, store
from neocort.core.jit.struct import Struct, take, verify
from neocort.zeta.transitions import Transitions

MAX_VALUE = 1e15
"""Beyond this, a sum of squares could overflow."""

_NEGLIGIBLE = 30  # in log evidence


class Codebook(Struct):
    """Patterns in panels of `LANES`, with their Markov graph and their groups."""

    child_groups: int  # 0 at the bottom, where patterns are not tuples of groups
    reserved: int  # 1 if pattern 0 is the blank one
    max_square: float  # the squared distance within which a vector is a known pattern
    precision: float  # 1 / sigma ** 2
    count: int = 0
    panels: Singles  # by panel, input and lane
    frequencies: Integers  # by pattern: how often it has won
    group_of: Integers  # by pattern, or -1
    grouped_at: int = -1  # how many patterns the graph had seen when `group_of` was found
    graph: Transitions
    scores: Singles  # by pattern: what `_find_distances` last found

    stored = ("grouped_at", "graph")

    def patterns(self) -> Singles:
        """A row for each pattern."""
        used = self.panels[: padded(self.count) // LANES]
        return used.transpose(0, 2, 1).reshape(-1, used.shape[1])[: self.count].copy()

    def forget_rarest(self) -> None:
        """Forget a quarter of the patterns, and number the rest again in the same order."""
        order = self.reserved + np.argsort(self.frequencies[self.reserved :], kind="stable")
        kept = np.delete(np.arange(self.count), order[: math.ceil(len(order) / 4)])
        self._place(self.patterns()[kept], self.frequencies[kept])
        self.graph.keep(kept)
        self.grouped_at = -1

    def _place(self, patterns: Singles, frequencies: Integers) -> None:
        self.count = len(patterns)
        panel, lane = np.divmod(np.arange(self.count), LANES)
        self.panels[panel, :, lane] = patterns
        self.frequencies[:] = self.group_of[:] = -1
        self.frequencies[: self.count] = frequencies

    def export(self) -> Arrays:
        used = {name: getattr(self, name)[: self.count].copy() for name in ("frequencies", "group_of")}
        return super().export() | used | {"patterns": self.patterns()}

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        patterns = take(arrays, "patterns", np.float32, (None, self.panels.shape[1]))
        frequencies = take(arrays, "frequencies", np.int64, (len(patterns),))
        groups = take(arrays, "group_of", np.int64, (len(patterns),))
        verify(self.reserved <= len(patterns) <= len(self.frequencies), "number of patterns")
        verify(np.abs(patterns) <= MAX_VALUE, "patterns")
        verify(not self.child_groups or ((patterns >= 0) & (patterns < self.child_groups)).all(), "patterns")
        verify((frequencies >= 0) & (frequencies < 2**62), "frequencies")
        verify(not self.graph.occurrences[len(patterns) :].any(), "occurrences")
        self._place(patterns, frequencies)
        self.group_of[: self.count] = groups


class Members(Struct):
    """P(pattern | group), as a list of the pairs that have any, in order of group."""

    starts: Integers  # by group: its first pair
    patterns: Integers  # by pair
    chances: Floats  # by pair

    @property
    def groups(self) -> Integers:
        """Each pair's group."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


def members(patterns: Integers, groups: Integers, weights: Floats, count: int) -> Members:
    """Memberships in `count` groups, from a weight for each (pattern, group). Repeated pairs add up."""
    stride = int(patterns.max(initial=0)) + 1
    pairs, places = np.unique(groups * stride + patterns, return_inverse=True)
    groups, patterns = np.divmod(pairs, stride)
    weights = np.bincount(places, weights).astype(np.float64)
    return Members(
        starts=np.searchsorted(groups, np.arange(count + 1)),
        patterns=patterns,
        chances=weights / np.bincount(groups, weights)[groups],
    )


def in_range(values: NDArray[Any], missing: bool = False) -> bool:
    """Whether all are within `MAX_VALUE`, or with `missing` are NaN."""
    return bool((np.fmax if missing else np.maximum).reduce(np.abs(values), None, initial=0) <= MAX_VALUE)


def scaled(logs: NDArray[Any]) -> NDArray[Any]:
    """Messages with a maximum of 1, from their logarithms. One that allows nothing says nothing."""
    flat = np.maximum(logs, np.finfo(logs.dtype).min).reshape(-1, logs.shape[-1])
    flat -= np.maximum.reduceat(flat.ravel(), np.arange(0, flat.size, flat.shape[1]))[:, None]
    messages: NDArray[Any] = np.exp(flat, out=flat).reshape(logs.shape)
    return messages


@compiled
def _find_distances(codebook: Codebook, vector: Singles) -> None:
    """Each pattern's squared distance, over the inputs that are not NaN. Unlike groups are 1 apart."""
    panels, scores, inputs = codebook.panels, codebook.scores, len(vector)
    most = np.float32(1 if codebook.child_groups else math.inf)
    for start in range(0, codebook.count, LANES):
        store(scores, start, 0)
        total = load(scores, start)
        for place in range(inputs):
            if not math.isnan(vector[place]):
                gap = load(panels, start * inputs + place * LANES) - vector[place]
                total = total + min(gap * gap, most)
        store(scores, start, total)


@compiled
def _nearest(codebook: Codebook) -> int:
    """The first pattern with the least score, or -1 if there is none."""
    scores, best, least = codebook.scores, -1, np.float32(math.inf)
    for start in range(0, codebook.count, LANES):
        closer = load(scores, start) < least
        while closer:
            pattern = start + lowest_bit(closer)
            if pattern >= codebook.count:
                break
            best, least = pattern, scores[pattern]
            closer = load(scores, start) < scores[pattern]
    return best


@compiled(entry=True)
def match_rows(codebook: Codebook, vectors: Singles, learn: bool, winners: Integers) -> int:
    """Find each row's pattern, memorising those that are new. Returns the number done before it was full."""
    for row in range(len(vectors)):
        _find_distances(codebook, vectors[row])
        winner = _nearest(codebook)
        if learn and (winner < 0 or codebook.scores[winner] > codebook.max_square):
            if codebook.count == len(codebook.frequencies):
                return row
            winner, codebook.count = codebook.count, codebook.count + 1
            codebook.frequencies[winner] = 0
            for place in range(vectors.shape[1]):
                codebook.panels[winner // LANES, place, winner % LANES] = vectors[row, place]
        codebook.frequencies[winner] += learn
        winners[row] = winner
    return len(vectors)


@compiled
def _log_evidence(codebook: Codebook, seen: Singles, pattern: int, logs: Singles) -> None:
    """A pattern's log evidence at `LANES` nodes, from what they have `seen` by input, group and lane."""
    own, lane = codebook.panels[pattern // LANES], pattern % LANES
    store(logs, 0, 0)
    total = load(logs, 0)
    if codebook.child_groups:
        for place in range(len(own)):
            total = total + load(seen, (place * codebook.child_groups + int(own[place, lane])) * LANES)
        store(logs, 0, total)
    else:
        for place in range(len(own)):
            gap = load(seen, place * LANES) - own[place, lane]
            total = total + max(gap * gap, 0)  # NaN is not the greater, so a missing input adds nothing
        store(logs, 0, total * -codebook.precision)


@compiled
def _pool_group(
    codebook: Codebook, members: Members, group: int, summing: bool, seen: Singles, work: Singles
) -> None:
    """Put a group's log evidence in `work[0]`: its best pattern's, or the sum over P(pattern | group)."""
    best, logs, totals = work[0], work[1], work[2]
    pairs = range(members.starts[group], members.starts[group + 1])
    store(best, 0, -math.inf)
    for pair in pairs:
        _log_evidence(codebook, seen, members.patterns[pair], logs)
        store(best, 0, max(load(best, 0), load(logs, 0)))
    if summing:
        store(totals, 0, 0)
        for pair in pairs:
            _log_evidence(codebook, seen, members.patterns[pair], logs)
            for lane in range(LANES):
                if logs[lane] > best[lane] - _NEGLIGIBLE:
                    totals[lane] += members.chances[pair] * math.exp(logs[lane] - best[lane])
        for lane in range(LANES):
            best[lane] += math.log(totals[lane])


@compiled(entry=True)
def send_up(
    codebook: Codebook,
    members: Members,
    summing: bool,
    below: Singles,
    wiring: Integers,
    seen: Singles,
    work: Singles,
    out: Singles,
) -> None:
    """The log evidence for each group in `out[frame * nodes + node]`, from `below[frame, wiring[node]]`."""
    for first in range(0, len(out), LANES):
        lanes = min(LANES, len(out) - first)
        for lane in range(lanes):
            frame, node = divmod(first + lane, len(wiring))
            for place in range(wiring.shape[1]):
                message = below[frame, wiring[node, place]]
                for group in range(len(message)):
                    seen[place, group, lane] = message[group]
        for group in range(out.shape[1]):
            _pool_group(codebook, members, group, summing, seen, work)
            for lane in range(lanes):
                out[first + lane, group] = work[0, lane]
