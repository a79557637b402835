"""The Hamming network: a layer that scores each prototype, and MAXNET, which silences all but the best."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Arrays, Booleans, Floats, Integers, Singles
from neocort.core.checks import whole
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import verify
from neocort.core.model import Model
from neocort.recurrent.patterns import AssociativeMemory, add_products, packed, read_patterns

MAX_UNITS = 2**24
_SCORES_AT_ONCE = 2**16


class Prototypes(AssociativeMemory):
    """A Hamming network's state."""

    stored = ("count", "off", "words")
    resizable = (("words", 1),)

    count: int = 0
    off: int = -1
    words: Integers

    def validate(self) -> None:
        super().validate()
        verify(self.count == self.words.shape[1], "count")


class Match(NamedTuple):
    """How each cue's competition ended."""

    nearest: Integers
    """The number of the nearest prototype. Of several that tie, the first."""
    distance: Integers
    """How many units of the cue differ from it."""
    tied: Booleans
    """Another prototype is as near. `winners` names them all."""
    rounds: Integers
    """The rounds of inhibition that MAXNET took."""


@compiled
def _inhibit(activities: Floats, alive: Integers, count: int, total: float) -> int:
    """Each unit loses a share of the others' activity. Returns how many live on, which it moves to the front.

    The share stays under one over the number of rivals, so the leader always lives.
    """
    share, kept = 1 / (count + 1), 0
    for place in range(count):
        activity = activities[place] - share * (total - activities[place])
        activities[kept], alive[kept] = activity, alive[place]
        kept += activity > 0
    return kept


@compiled
def _compete(activities: Floats, alive: Integers) -> tuple[int, int]:
    """Inhibit until all that live are equal. Returns how many live, and the rounds that it took."""
    count, rounds = len(alive), 0
    while True:
        total, unequal = 0.0, False
        for place in range(count):
            total += activities[place]
            unequal |= activities[place] != activities[0]
        if not unequal:
            return count, rounds
        count, rounds = _inhibit(activities, alive, count, total), rounds + 1


@compiled(entry=True, allocates=True)
def maxnet(products: Singles, units: int, winners: Booleans, rounds: Integers) -> None:
    """For each row of dot products, let the prototypes compete, starting from their matching units."""
    activities, alive = np.empty(products.shape[1]), np.empty(products.shape[1], np.int64)
    for row in range(len(products)):
        for prototype in range(len(alive)):
            activities[prototype], alive[prototype] = (units + products[row, prototype]) / 2, prototype
        count, rounds[row] = _compete(activities, alive)
        for place in range(count):
            winners[row, alive[place]] = True


@dataclass(frozen=True, eq=False)
class HammingNetwork(Model[Prototypes]):
    """Finds the stored prototype that differs from a cue in the fewest units, and reports ties.

    Patterns are rows of -1 and +1, or of 0 and 1. Unlike a Hopfield network it has no false
    memories, and no capacity but memory: one bit for each unit of each prototype.

    Args:
        units: The length of a pattern.

    >>> network = HammingNetwork(4).fit([[1, 1, 1, 1], [1, 1, 0, 0], [0, 0, 0, 1]])
    >>> match = network.match([[0, 0, 0, 0], [1, 1, 1, 0]])
    >>> match.nearest, match.distance, match.tied
    (array([2, 0]), array([1, 1]), array([False,  True]))
    >>> network.winners([1, 1, 1, 0])
    array([ True,  True, False])
    """

    units: int = 100

    def _checked(self) -> dict[str, Any]:
        return {"units": whole("units", self.units, 1, MAX_UNITS)}

    def _new_state(self) -> Prototypes:
        return Prototypes(words=packed(np.empty((0, self.units), bool)))

    def _restore(self, arrays: Arrays) -> None:
        super()._restore(arrays)
        verify(self.state.words[-1] & ~packed(np.ones((1, self.units), bool))[-1] == 0, "words")

    def fit(self, prototypes: ArrayLike) -> Self:
        """Store these prototypes, (n, units), in place of any earlier ones."""
        return self._store(prototypes, keep=False)

    def partial_fit(self, prototypes: ArrayLike) -> Self:
        """Store more prototypes, which are numbered on from the earlier ones."""
        return self._store(prototypes, keep=True)

    def _store(self, prototypes: ArrayLike, keep: bool) -> Self:
        given = read_patterns(prototypes, self.units, "prototypes")
        with self.lock:
            state = self.state if keep else self._new_state()
            state.count_stored(given)
            state.words = np.ascontiguousarray(np.hstack([state.words, packed(given.on)]))
            vars(self)["state"] = state
        return self

    def match(self, cues: ArrayLike) -> Match:
        """For each cue: the nearest prototype, its distance, and whether another ties with it."""
        given = read_patterns(cues, self.units, "cues")
        nearest, distance, rounds = np.empty((3, len(given.on)), np.int64)
        tied = np.empty(len(given.on), bool)
        with self.lock:
            for rows, products, winners, taken in self._competitions(given.on):
                rounds[rows] = taken
                nearest[rows], tied[rows] = winners.argmax(axis=1), np.count_nonzero(winners, axis=1) > 1
                distance[rows] = (self.units - products[np.arange(len(products)), nearest[rows]]) / 2
        return Match(*map(given.answer, (nearest, distance, tied, rounds)))

    def predict(self, cues: ArrayLike) -> Integers:
        """The number of each cue's nearest prototype. Of several that tie, the first."""
        return self.match(cues).nearest

    def recall(self, cues: ArrayLike) -> Integers:
        """Each cue's nearest prototype itself, in the two values that were stored."""
        with self.lock:
            words = np.ascontiguousarray(self.state.words.T[self.predict(cues)], "<i8")
            return self.state.decoded(np.unpackbits(words.view(np.uint8), -1, self.units).view(bool))

    def winners(self, cues: ArrayLike) -> Booleans:
        """For each cue and prototype, whether it is among the nearest: the units that MAXNET leaves on."""
        given = read_patterns(cues, self.units, "cues")
        with self.lock:
            found = np.empty((len(given.on), self.state.count), bool)
            for rows, _, winners, _ in self._competitions(given.on):
                found[rows] = winners
        return given.answer(found)

    def _competitions(self, cues: Booleans) -> Iterator[tuple[slice, Singles, Booleans, Integers]]:
        """A few cues at a time: their rows, dot products, winners and rounds."""
        state = self.state
        state.require_patterns()
        stride = max(1, _SCORES_AT_ONCE // state.count)
        for start in range(0, len(cues), stride):
            rows = slice(start, start + stride)
            shape = (len(cues[rows]), state.count)
            products, winners = np.zeros(shape, np.float32), np.zeros(shape, bool)
            rounds = np.empty(shape[0], np.int64)
            add_products(products, packed(cues[rows]), state.words, self.units)
            maxnet(products, self.units, winners, rounds)
            yield rows, products, winners, rounds
