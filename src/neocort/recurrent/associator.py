"""The Hebbian associator: one layer of weights from one pattern to another."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats, Integers, Singles
from neocort.core.checks import whole
from neocort.core.errors import InputError
from neocort.core.jit.struct import verify
from neocort.core.model import Model
from neocort.recurrent.patterns import MAX_UNITS, AssociativeMemory, hebb, read_patterns, signs


class Associations(AssociativeMemory):
    """An associator's state."""

    stored = ("count", "off", "weights")

    count: int = 0
    off: int = -1
    weights: Singles
    """(inputs, outputs): whole numbers."""

    def validate(self) -> None:
        super().validate()
        verify((np.abs(self.weights) <= self.count) & (self.weights == self.weights.round()), "weights")


@dataclass(frozen=True, eq=False)
class HebbianAssociator(Model[Associations]):
    """Learns in one pass which pattern goes with which: the sign of a sum of outer products.

    Recall is exact for orthogonal cues. Others disturb each other, as in a Hopfield network.
    Patterns are rows of -1 and +1, or of 0 and 1. Answers use the two values of the stored responses.

    Args:
        inputs: The length of a cue.
        outputs: The length of a response. The weights take 4 bytes for each input and output.

    >>> memory = HebbianAssociator(4, 3).fit([[1, 1, 0, 0], [1, 0, 1, 0]], [[1, 0, 0], [0, 1, 1]])
    >>> memory.recall([1, 0, 1, 0])
    array([0, 1, 1])
    """

    inputs: int = 100
    outputs: int = 100

    def _checked(self) -> dict[str, Any]:
        return {name: whole(name, getattr(self, name), 1, MAX_UNITS) for name in ("inputs", "outputs")}

    def _new_state(self) -> Associations:
        return Associations(weights=np.zeros((self.inputs, self.outputs), np.float32))

    @property
    def weights(self) -> Floats:
        """A copy of the (inputs, outputs) weights: the sum of outer products, over `inputs`."""
        with self.lock:
            return self.state.weights.astype(np.float64) / self.inputs

    def fit(self, cues: ArrayLike, responses: ArrayLike) -> Self:
        """Store these pairs, (n, inputs) and (n, outputs), in place of any earlier ones."""
        return self._store(cues, responses, keep=False)

    def partial_fit(self, cues: ArrayLike, responses: ArrayLike) -> Self:
        """Store more pairs. The weights are those of one `fit` on all of them."""
        return self._store(cues, responses, keep=True)

    def _store(self, cues: ArrayLike, responses: ArrayLike, keep: bool) -> Self:
        senders = read_patterns(cues, self.inputs, "cues")
        receivers = read_patterns(responses, self.outputs, "responses")
        if len(senders.on) != len(receivers.on):
            raise InputError(f"there are {len(receivers.on)} responses for {len(senders.on)} cues")
        with self.lock:
            state = self.state if keep else self._new_state()
            state.count_stored(receivers)
            hebb(state.weights, senders.on, receivers.on)
            vars(self)["state"] = state
        return self

    def recall(self, cues: ArrayLike) -> Integers:
        """The response to each cue. An output is on where its summed input is above zero."""
        given = read_patterns(cues, self.inputs, "cues")
        with self.lock:
            state = self.state
            state.require_patterns()
            # Sums of whole numbers are exact in a type that is wide enough, so no order of adding shows.
            exact = np.float32 if state.count * self.inputs <= 2**24 else np.float64
            return given.answer(state.decoded(np.matmul(signs(given.on), state.weights, dtype=exact) > 0))
