"""`MarkovGraph`: which numbered patterns follow which."""

import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats, Integers
from neocort.core.checks import whole
from neocort.core.errors import InputError
from neocort.core.model import Model
from neocort.zeta.grouping import temporal_groups
from neocort.zeta.transitions import RESET, Transitions, observe_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclasses.dataclass(frozen=True, eq=False)
class MarkovGraph(Model[Transitions]):
    """The transition memory of a Zeta 1 node (George and Jaros 2007), over any states numbered from 0.

    Only the transitions seen take memory. The tables are SciPy sparse arrays with a row for each
    source and a column for each target. Compiled code uses `state` through `zeta.transitions`.

    >>> graph = MarkovGraph(patterns=4)
    >>> graph.run([0, 1, 0, 1, RESET, 2, 3, 2, 3])
    array([0., 0., 0., 1., 0., 0., 0., 0., 1.])
    >>> graph.normalised().toarray()[0]
    array([0., 1., 0., 0.])
    >>> graph.groups(2)
    array([0, 0, 1, 1])
    """

    patterns: int = 1024
    """Patterns are numbered from 0 to one less than this."""

    actions: int = 1
    """The same for actions. Each has its own table of directed counts."""

    lags: int = 1
    """How many steps back `lagged` looks."""

    max_edges: int = 1 << 20
    """The cap on counts held in all tables, each under 100 bytes. At the cap, the rarest quarter goes."""

    def _checked(self) -> dict[str, Any]:
        patterns = whole("patterns", self.patterns, 1, 1 << 22)
        lags = whole("lags", self.lags, 1, 64)
        return {
            "patterns": patterns,
            "actions": whole("actions", self.actions, 1, min((1 << 26) // patterns, 1 << 16)),
            "lags": lags,
            "max_edges": whole("max_edges", self.max_edges, 8 * (lags + 1), 1 << 28),
        }

    def _new_state(self) -> Transitions:
        return Transitions(
            patterns=self.patterns,
            actions=self.actions,
            max_edges=self.max_edges,
            departures=np.zeros(self.actions * self.patterns, np.int64),
            occurrences=np.zeros(self.patterns, np.int64),
            recent=np.full(self.lags, RESET),
        )

    def step(self, pattern: int, action: int = 0) -> float:
        """Count the next pattern, to which `action` led, and return the chance that the graph gave it."""
        plain = type(pattern) is type(action) is int
        if plain and RESET <= pattern < self.patterns and 0 <= action < self.actions:
            return float(self._count(np.array([pattern]), np.array([action]))[0])
        return float(self.run([pattern], [action])[0])

    def run(self, patterns: ArrayLike, actions: ArrayLike | None = None) -> Floats:
        """`step` on each row. A pattern of `RESET` (-1) ends a sequence.

        `actions[t]` is the action that led from `patterns[t - 1]` to `patterns[t]`.
        """
        rows = as_numbers(patterns, "patterns", RESET, self.patterns)
        return self._count(rows, as_actions(actions, len(rows), self.actions))

    def count(self, rows: Integers, moves: Integers) -> Floats:
        """`run`, with an action for each row."""
        return self.run(rows, moves)

    def _count(self, rows: Integers, moves: Integers) -> Floats:
        """`run`, for patterns and actions that are known to be valid."""
        chances, done = np.empty(len(rows)), 0
        with self.lock:
            while (done := observe_rows(self.state, rows, moves, done, chances)) < len(rows):
                self.state.make_room()
        return chances

    def reset(self) -> None:
        """End a sequence: the next pattern is not linked to the last."""
        with self.lock:
            self.state.recent[:] = RESET

    @property
    def occurrences(self) -> Integers:
        """How often each pattern has been seen."""
        return self.state.occurrences.copy()

    def lagged(self) -> "csr_array":
        """The counts for grouping: a target `l` steps after a source adds `lags + 1 - l`."""
        return self._tables(self.actions, self.actions + 1)

    def directed(self, action: int | None = None) -> "csr_array":
        """How often each target came right after each source, under one action or under any."""
        if action is None:
            return self._tables(0, self.actions)
        return self._tables(whole("action", action, 0, self.actions - 1), action + 1)

    def by_action(self) -> "csr_array":
        """The `directed` tables of all actions, one under another: row `action * patterns + source`."""
        return self._tables(0, self.actions, self.actions)

    def normalised(self, action: int | None = None) -> "csr_array":
        """`directed`, with each row scaled to sum to 1. A source that was never left has an empty row."""
        table = self.directed(action)
        table.data /= np.repeat(table.sum(axis=1), np.diff(table.indptr))
        return table

    def groups(self, count: int, alone: ArrayLike = ()) -> Integers:
        """Each pattern's temporal group, or -1 if it was never seen. See `temporal_groups`."""
        with self.lock:
            seen, lagged = np.flatnonzero(self.state.occurrences), self.lagged()
        apart = np.flatnonzero(np.isin(seen, as_numbers(alone, "alone", 0, self.patterns)))
        groups = np.full(self.patterns, -1)
        groups[seen] = temporal_groups(lagged[seen][:, seen], count, apart)
        return groups

    def _tables(self, first: int, stop: int, stacked: int = 1) -> "csr_array":
        from scipy.sparse import csr_array

        with self.lock:
            keys, counts = self.state.held()
        size = self.patterns
        span = slice(*np.searchsorted(keys, [first * size**2, stop * size**2]))
        places = np.divmod(keys[span] % (stacked * size**2), size)
        return csr_array((counts[span].astype(np.float64), places), shape=(stacked * size, size))


def as_actions(actions: ArrayLike | None, rows: int, stop: int) -> Integers:
    """An action below `stop` for each of some rows. By default all are 0."""
    moves = np.zeros(rows, np.int64) if actions is None else as_numbers(actions, "actions", 0, stop)
    if len(moves) != rows:
        raise InputError(f"there are {rows} rows, but {len(moves)} actions")
    return moves


def as_numbers(values: ArrayLike, name: str, low: int, stop: int) -> Integers:
    """A flat sequence of whole numbers from `low` to `stop - 1`."""
    try:
        array = np.asarray(values)
    except ValueError:
        array = np.asarray(None)
    if array.ndim != 1 or array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be a flat sequence of whole numbers")
    valid = (array >= low) & (array < stop)
    if array.dtype.kind == "f":
        valid &= array == np.floor(array)
    if not valid.all():
        raise InputError(f"{name} must be whole numbers from {low} to {stop - 1}, not {array[~valid][0]}")
    return array.astype(np.int64)
