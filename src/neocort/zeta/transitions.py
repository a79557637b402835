"""The Markov graph's kernels: counts of transitions, in a hash table that holds only those seen.

Another kernel calls `observe`, `probability` and `forget_context` on a `Transitions`. Compiled code
cannot allocate, so when `has_room` is false it returns to Python, which calls `make_room`.
"""

import numpy as np

from neocort.core.arrays import Arrays, Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import derive
from neocort.core.jit.struct import Struct, fresh, take, verify

RESET = -1
"""In place of a pattern: the sequence ends here, and no transition is counted across it."""

_EMPTY = -1
_FIRST_SLOTS = 256
_MAX_COUNT = 2**40


class Transitions(Struct):
    """Directed counts for each action, and after them one table of lag-weighted counts."""

    patterns: int
    actions: int
    max_edges: int
    edges: int = 0
    keys: Integers = fresh(np.full, _FIRST_SLOTS, _EMPTY)  # by slot: (table, source, target), or _EMPTY
    counts: Integers = fresh(np.zeros, _FIRST_SLOTS, np.int64)  # by slot
    departures: Integers  # by action and source: the sum of its directed counts
    occurrences: Integers  # by pattern
    recent: Integers  # the latest patterns, newest first, and RESET beyond the sequence's start

    stored = ("occurrences", "recent")

    def held(self) -> tuple[Integers, Integers]:
        """The keys in rising order, and their counts."""
        slots = np.flatnonzero(self.keys != _EMPTY)
        slots = slots[np.argsort(self.keys[slots])]
        return self.keys[slots], self.counts[slots]

    def make_room(self) -> None:
        """Grow the table. At the cap, forget the rarest quarter of the edges."""
        keys, counts = self.held()
        if len(keys) + len(self.recent) + 1 > self.max_edges:
            scattered = keys * 0x1E3779B97F4A7C15  # so that ties do not fall on the lowest patterns
            kept = np.lexsort((scattered, counts))[len(keys) // 4 :]
            keys, counts = keys[kept], counts[kept]
        self._place(keys, counts)

    def keep(self, patterns: Integers) -> None:
        """Forget all patterns but these, whose numbers rise, and number them again from 0."""
        numbers = np.full(self.patterns + 1, RESET)  # the last is for RESET itself
        numbers[patterns] = np.arange(len(patterns))
        keys, counts = self.held()
        shape = (self.actions + 1, self.patterns, self.patterns)
        tables, sources, targets = np.unravel_index(keys, shape)
        kept = (numbers[sources] != RESET) & (numbers[targets] != RESET)
        keys = np.ravel_multi_index((tables[kept], numbers[sources[kept]], numbers[targets[kept]]), shape)
        self._place(np.asarray(keys), counts[kept])
        self.occurrences[: len(patterns)] = self.occurrences[patterns]
        self.occurrences[len(patterns) :] = 0
        self.recent[:] = numbers[self.recent]

    def _place(self, keys: Integers, counts: Integers) -> None:
        slots = 1 << (3 * (len(keys) + len(self.recent) + 1)).bit_length()
        self.keys, self.counts, self.edges = np.full(slots, _EMPTY), np.zeros(slots, np.int64), 0
        self.departures[:] = 0
        _add_all(self, keys, counts)

    def export(self) -> Arrays:
        return super().export() | dict(zip(("keys", "counts"), self.held(), strict=True))

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        keys = take(arrays, "keys", np.int64, (None,))
        counts = take(arrays, "counts", np.int64, keys.shape)
        verify((keys >= 0) & (keys < (self.actions + 1) * self.patterns**2), "transitions")
        verify(len(keys) <= self.max_edges and (np.diff(keys) > 0).all(), "transitions")
        verify((counts > 0) & (counts < _MAX_COUNT), "transitions")
        verify((self.occurrences >= 0) & (self.occurrences < _MAX_COUNT), "occurrences")
        verify((self.recent >= RESET) & (self.recent < self.patterns), "recent patterns")
        self._place(keys.copy(), counts.copy())


@compiled
def _key(graph: Transitions, table: int, source: int, target: int) -> int:
    return (table * graph.patterns + source) * graph.patterns + target


@compiled
def _slot(graph: Transitions, key: int) -> int:
    """The slot that holds the key, or the empty one where it belongs."""
    last = len(graph.keys) - 1
    slot = derive(key, 0) & last
    while graph.keys[slot] != key and graph.keys[slot] != _EMPTY:
        slot = (slot + 1) & last
    return slot


@compiled
def _add(graph: Transitions, key: int, amount: int) -> None:
    slot = _slot(graph, key)
    graph.edges += graph.keys[slot] == _EMPTY
    graph.keys[slot] = key
    graph.counts[slot] += amount


@compiled(entry=True)
def _add_all(graph: Transitions, keys: Integers, counts: Integers) -> None:
    for edge in range(len(keys)):
        _add(graph, keys[edge], counts[edge])
        row = keys[edge] // graph.patterns
        if row < len(graph.departures):
            graph.departures[row] += counts[edge]


@compiled
def has_room(graph: Transitions) -> bool:
    """Whether `observe` may be called once more."""
    return graph.edges + len(graph.recent) + 1 <= min(graph.max_edges, len(graph.keys) // 2)


@compiled
def probability(graph: Transitions, source: int, action: int, target: int) -> float:
    """The share of the times that this action was taken from `source` that led to `target`; 0 if never."""
    count = graph.counts[_slot(graph, _key(graph, action, source, target))]
    return float(count / max(graph.departures[action * graph.patterns + source], 1))


@compiled
def forget_context(graph: Transitions) -> None:
    """End the sequence."""
    for lag in range(len(graph.recent)):
        graph.recent[lag] = RESET


@compiled
def observe(graph: Transitions, pattern: int, action: int) -> None:
    """Count the arrival of a pattern, to which the action led. It needs `has_room`."""
    recent, lags = graph.recent, len(graph.recent)
    graph.occurrences[pattern] += 1
    if recent[0] != RESET:
        _add(graph, _key(graph, action, recent[0], pattern), 1)
        graph.departures[action * graph.patterns + recent[0]] += 1
    for lag in range(lags - 1, -1, -1):
        if recent[lag] != RESET:
            _add(graph, _key(graph, graph.actions, recent[lag], pattern), lags - lag)
        recent[lag] = recent[lag - 1] if lag else pattern


@compiled(entry=True)
def observe_rows(graph: Transitions, patterns: Integers, actions: Integers, first: int, out: Floats) -> int:
    """Observe each row from `first`, after noting its probability. Returns the row at which room ran out."""
    for row in range(first, len(patterns)):
        pattern, last = patterns[row], graph.recent[0]
        if not has_room(graph):
            return row
        out[row] = 0 if pattern == RESET or last == RESET else probability(graph, last, actions[row], pattern)
        if pattern == RESET:
            forget_context(graph)
        else:
            observe(graph, pattern, actions[row])
    return len(patterns)
