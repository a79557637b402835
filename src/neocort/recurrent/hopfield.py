"""The Hopfield network, as users call it."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats, Integers, Singles
from neocort.core.checks import LARGEST_SEED, choice, whole
from neocort.core.errors import InputError
from neocort.core.jit.struct import aligned
from neocort.core.model import Model
from neocort.recurrent.attractors import MAX_WEIGHT, Attractors, learn, settle
from neocort.recurrent.patterns import MAX_UNITS, hebb, read_patterns, signs

RULES = ("hebb", "storkey", "pseudo-inverse")
MODES = ("async", "sync")
_SPELLINGS = {
    "pseudoinverse": "pseudo-inverse",
    "pseudo_inverse": "pseudo-inverse",
    "asynchronous": "async",
    "synchronous": "sync",
}


class NotSettledWarning(RuntimeWarning):
    """Recall stopped before the state came to rest."""


def _choice(name: str, value: Any, known: tuple[str, ...]) -> str:
    return choice(name, _SPELLINGS.get(str(value).lower(), value), known)


@dataclass(frozen=True, eq=False)
class Hopfield(Model[Attractors]):
    """Stores patterns as the resting states of a network, and recalls one from a damaged copy.

    Patterns are rows of -1 and +1, or of 0 and 1. Answers use the two values that were stored.

    Args:
        units: The length of a pattern, N. The weights take 4 N² bytes, however many are stored.
        rule: "hebb" holds about 0.14 N random patterns, "storkey" about 0.4 N, and
            "pseudo-inverse" nearly N, even if they are alike.
        mode: "async" updates one unit at a time, which never raises the energy. "sync" updates
            all at once, and can alternate between two states. A unit with no net input stays as it is.
        max_sweeps: How many times recall may update every unit.
        seed: Sets the order of the units in an asynchronous sweep.

    >>> patterns = np.random.default_rng(0).choice([-1, 1], (5, 100))
    >>> memory = Hopfield(100).fit(patterns)
    >>> cue = patterns[2] * np.repeat([-1, 1], [20, 80])
    >>> np.array_equal(memory.recall(cue), patterns[2])
    True
    >>> bool(memory.energy(patterns[2]) < memory.energy(cue))
    True

    Hopfield 1982, "Neural networks and physical systems with emergent collective computational
    abilities".
    """

    units: int = 100
    rule: str = "hebb"
    _: KW_ONLY
    mode: str = "async"
    max_sweeps: int = 1000
    seed: int = 0

    def _checked(self) -> dict[str, Any]:
        return {
            "units": whole("units", self.units, 1, MAX_UNITS),
            "rule": _choice("rule", self.rule, RULES),
            "mode": _choice("mode", self.mode, MODES),
            "max_sweeps": whole("max_sweeps", self.max_sweeps, 1, 10**6),
            "seed": whole("seed", self.seed, 0, LARGEST_SEED),
        }

    def _new_state(self) -> Attractors:
        order = np.random.default_rng(self.seed).permutation(self.units).astype(np.int32)
        diagonal, fields, spare = (aligned(self.units, np.float32) for _ in range(3))
        weights = aligned((self.units, self.units), np.float32)
        return Attractors(weights=weights, diagonal=diagonal, order=order, fields=fields, spare=spare)

    @property
    def weights(self) -> Floats:
        """A copy of the (units, units) weights, which are symmetric and have a zero diagonal."""
        with self.lock:
            return self.state.weights.astype(np.float64) / self.units

    def fit(self, patterns: ArrayLike) -> Self:
        """Store these patterns, (n, units), in place of any earlier ones."""
        return self._store(patterns, keep=False)

    def partial_fit(self, patterns: ArrayLike) -> Self:
        """Store more patterns. The weights are those of one `fit` on all of them."""
        return self._store(patterns, keep=True)

    def _store(self, patterns: ArrayLike, keep: bool) -> Self:
        given = read_patterns(patterns, self.units, "patterns")
        with self.lock:
            net = self.state if keep or not self.state.count else self._new_state()
            net.total(given)
            if self.rule == "hebb":
                hebb(net.weights, given.on, given.on)
                np.fill_diagonal(net.weights, 0)
            elif self.rule == "storkey":
                _learn_unless_diverging(net, signs(given.on))
            else:
                learn(net, signs(given.on), False)
            net.count_stored(given)
            vars(self)["state"] = net
        return self

    def recall(self, cues: ArrayLike, mode: str | None = None) -> Integers:
        """The state in which each cue comes to rest, in the shape of `cues`.

        A cue that alternates, or still moves after `max_sweeps`, gives its last state and a
        `NotSettledWarning`. `mode` overrides the model's own.
        """
        states, _, unsettled = self._settle(cues, "cues", mode, self.max_sweeps)
        if unsettled:
            message = (
                f"recall did not settle for {unsettled} of {states.size // self.units} cues, and gives their "
                f"last states; mode='async' always settles, if max_sweeps (now {self.max_sweeps}) allows"
            )
            warnings.warn(message, NotSettledWarning, stacklevel=2)
        return states

    def sweep(self, states: ArrayLike, mode: str | None = None) -> Integers:
        """Each state after every unit has been updated once. Repeat it to watch a recall."""
        return self._settle(states, "states", mode, 1)[0]

    def energy(self, states: ArrayLike) -> Floats:
        """The energy -sᵀWs/2 of each state, with off as -1."""
        return self._settle(states, "states", None, 0)[1]

    def _settle(
        self, cues: ArrayLike, name: str, mode: str | None, sweeps: int
    ) -> tuple[Integers, Floats, int]:
        synchronous = (self.mode if mode is None else _choice("mode", mode, MODES)) == "sync"
        given = read_patterns(cues, self.units, name)
        states, energies = signs(given.on), np.empty(len(given.on))
        with self.lock:
            self.state.require_patterns()
            unsettled = settle(self.state, states, synchronous, sweeps, energies)
            return given.answer(self.state.decoded(states > 0)), given.answer(energies), unsettled


def _learn_unless_diverging(net: Attractors, patterns: Singles) -> None:
    before = net.weights.copy()
    learn(net, patterns, True)
    if not np.abs(net.weights).max() < MAX_WEIGHT:
        net.weights[...] = before
        raise InputError(
            f"the Storkey rule diverges on {net.count + len(patterns):,} patterns, far more than "
            f"{len(before):,} units hold; the weights are as they were"
        )
