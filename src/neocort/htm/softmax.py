"""The readouts' kernels: a softmax layer over active bits, and one such layer for each horizon.

Another kernel calls `infer` and `teach` on a `Softmax`, or `foresee` on `Horizons`, with labels
numbered from 0. Compiled code cannot allocate, so Python first calls `make_room`.
"""

import math
from collections.abc import Sequence

import numpy as np

from neocort.core.arrays import Arrays, Indices, Integers, Singles
from neocort.core.jit.bits import wide
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load, padded, store
from neocort.core.jit.struct import Struct, aligned, take, verify
from neocort.core.labels import Labelled
from neocort.htm.ranking import rank

_NEGLIGIBLE = -30.0  # a score this far under the best counts as that, which keeps denormal floats out


class Softmax(Struct):
    """A weight from each input bit to each label."""

    rate: float
    most_labels: int
    known: int = 0
    weights: Singles  # by input bit and label
    chances: Singles  # by label: what `infer` last found

    def make_room(self, labels: int) -> None:
        """Make room for labels up to `labels - 1`."""
        if labels > len(self.chances):
            self._place(*self._used(), max(labels, min(2 * len(self.chances), self.most_labels)))

    def keep(self, slots: Integers) -> None:
        """Forget all labels but these, and number them again from 0."""
        rows, weights = self._used()
        self._place(rows, weights[:, slots[slots < self.known]], len(self.chances))

    def _used(self) -> tuple[Integers, Singles]:
        rows = np.flatnonzero(self.weights.any(axis=1))
        return rows, self.weights[rows, : self.known]

    def _place(self, rows: Integers, weights: Singles, labels: int) -> None:
        self.known = weights.shape[1]
        self.weights = aligned((len(self.weights), padded(labels)), np.float32)
        self.chances = aligned(padded(labels), np.float32)
        self.weights[rows, : self.known] = weights

    def export(self) -> Arrays:
        return dict(zip(("rows", "weights"), self._used(), strict=True))

    def restore(self, arrays: Arrays) -> None:
        rows = take(arrays, "rows", np.int64, (None,))
        weights = take(arrays, "weights", np.float32, (len(rows), None))
        verify((rows >= 0) & (rows < len(self.weights)), "weights")
        verify(weights.shape[1] <= self.most_labels and (np.abs(weights) < 1e20).all(), "weights")
        self._place(rows, weights, max(weights.shape[1], len(self.chances)))


def softmax(inputs: int, rate: float, most_labels: int) -> Softmax:
    """A layer that has learned nothing, with room for its first 32 labels."""
    weights, chances = aligned((inputs, LANES), np.float32), aligned(LANES, np.float32)
    return Softmax(rate=rate, most_labels=most_labels, weights=weights, chances=chances)


@compiled
def infer(layer: Softmax, bits: Indices) -> None:
    """Put each known label's probability, given the active bits, in `layer.chances`."""
    chances, width = layer.chances, len(layer.chances)
    for start in range(0, layer.known, LANES):
        store(chances, start, 0)
        scores = load(chances, start)
        for bit in bits:
            scores = scores + load(layer.weights, wide(bit) * width + start)
        store(chances, start, scores)
    best, total = chances[0], 0.0
    for label in range(layer.known):
        best = max(best, chances[label])
    for label in range(layer.known):
        chances[label] = math.exp(max(chances[label] - best, np.float32(_NEGLIGIBLE)))
        total += chances[label]
    for start in range(0, layer.known, LANES):
        store(chances, start, load(chances, start) * (1 / total))


@compiled
def _descend(layer: Softmax, bits: Indices, label: int) -> None:
    """One step of gradient descent on the label's log loss, after `infer`."""
    layer.chances[label] -= 1
    step, width = layer.rate / max(len(bits), 1), len(layer.chances)
    for start in range(0, layer.known, LANES):
        change = load(layer.chances, start) * step
        for bit in bits:
            place = wide(bit) * width + start
            store(layer.weights, place, load(layer.weights, place) - change)


@compiled
def teach(layer: Softmax, bits: Indices, label: int) -> None:
    """Learn that the active bits go with the label. It overwrites `layer.chances`."""
    layer.known = max(layer.known, label + 1)
    infer(layer, bits)
    _descend(layer, bits, label)


class Horizons(Labelled):
    """A softmax layer for each horizon, and the recent inputs that are waiting for their labels.

    A classifier is the one horizon of 0.
    """

    known: int = 0
    horizons: Integers
    layers: tuple[Softmax, ...]
    recent: Indices  # a ring of inputs, a row each
    sizes: Indices  # by row of the ring: its number of bits
    newest: int = 0

    stored = ("known", "layers", "sizes", "newest")

    def make_room(self, labels: int, bits: int) -> None:
        """Make room for labels up to `labels - 1`, and for inputs with that many active bits."""
        if labels > len(self.layers[0].chances):
            for layer in self.layers:
                layer.make_room(labels)
        if bits > self.recent.shape[1]:
            self.recent = np.pad(self.recent, ((0, 0), (0, bits - self.recent.shape[1])))

    def keep(self, slots: Integers) -> None:
        self.known = len(slots)
        for layer in self.layers:
            layer.keep(slots)

    def export(self) -> Arrays:
        return super().export() | {"recent": self.recent.copy()}

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        self.recent = recent = take(arrays, "recent", np.int32, (len(self.sizes), None)).copy()
        verify((recent >= 0) & (recent < len(self.layers[0].weights)), "recent inputs")
        verify((self.sizes >= 0) & (self.sizes <= recent.shape[1]), "recent inputs")
        verify(0 <= self.newest < len(self.sizes), "recent inputs")
        verify([layer.known == self.known for layer in self.layers], "number of labels")


def horizons(inputs: int, steps: Sequence[int], rate: float, most_labels: int) -> Horizons:
    """Layers that have learned nothing, one for each number of steps ahead."""
    return Horizons(
        horizons=np.array(steps, np.int64),
        layers=tuple(softmax(inputs, rate, most_labels) for _ in steps),
        recent=np.zeros((max(steps) + 1, 0), np.int32),
        sizes=np.zeros(max(steps) + 1, np.int32),
    )


@compiled
def foresee(state: Horizons, bits: Indices, label: int) -> None:
    """Take the next input and its label, negative if there is none to learn.

    Each layer learns the label from the input of its horizon ago, and then leaves its forecast from
    this input in its `chances`.
    """
    rows = len(state.sizes)
    state.newest = (state.newest + 1) % rows
    state.sizes[state.newest] = len(bits)
    for place in range(len(bits)):
        state.recent[state.newest, place] = bits[place]
    state.known = max(state.known, label + 1)
    for place in range(len(state.layers)):
        layer, row = state.layers[place], (state.newest - state.horizons[place]) % rows
        if label >= 0:
            teach(layer, state.recent[row, : state.sizes[row]], label)
        infer(layer, bits)


@compiled
def _classify(state: Horizons, bits: Indices, label: int, slots: Indices, best: Singles) -> None:
    """Rank the input's labels, and then learn its own."""
    layer = state.layers[0]
    infer(layer, bits)
    rank(layer.chances, layer.known, slots, best)
    if label >= layer.known:
        teach(layer, bits, label)
    elif label >= 0:
        _descend(layer, bits, label)
    state.known = layer.known


@compiled(entry=True)
def read_one(state: Horizons, bits: Indices, label: int, slots: Indices, best: Singles) -> bool:
    """Take a row, and rank the labels of each horizon. False, with nothing done, if it first needs room."""
    if label >= len(state.layers[0].chances) or len(bits) > state.recent.shape[1]:
        return False
    if state.horizons[0] == 0:
        _classify(state, bits, label, slots[0], best[0])
    else:
        foresee(state, bits, label)
        for place in range(len(state.layers)):
            rank(state.layers[place].chances, state.known, slots[place], best[place])
    return True


@compiled(entry=True)
def read_rows(
    state: Horizons, bits: Indices, starts: Integers, labels: Indices, slots: Indices, best: Singles
) -> None:
    """`read_one` on each row of a batch that there is room for."""
    for row in range(len(labels)):
        read_one(state, bits[starts[row] : starts[row + 1]], wide(labels[row]), slots[row], best[row])
