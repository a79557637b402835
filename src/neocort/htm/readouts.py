"""Readouts, as users call them: from SDRs to labels, now or some steps ahead."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocort.core.batch import Batch, SDRBatch
from neocort.core.checks import positive, require, whole
from neocort.core.errors import InputError
from neocort.core.sdr import SDR, as_sdr
from neocort.htm.ranking import Ranking, as_mapping
from neocort.htm.softmax import Horizons, classify_rows, foresee_rows, horizons
from neocort.htm.vocabulary import Label, LabelModel, as_label, as_labels

MOST_INPUTS = 2**24
MOST_LABELS = 2**16
LONGEST_HORIZON = 100_000


@dataclass(frozen=True, eq=False)
class _Readout(LabelModel[Horizons]):
    inputs: int = 2048
    _: KW_ONLY
    rate: float = 1.0
    max_labels: int = 1024

    _kernel: ClassVar[Callable[..., None]]

    def _checked(self) -> dict[str, Any]:
        return {
            "inputs": whole("inputs", self.inputs, 1, MOST_INPUTS),
            "rate": positive("rate", self.rate, 1000),
            "max_labels": whole("max_labels", self.max_labels, 2, MOST_LABELS),
        }

    def _most_labels(self) -> int:
        return self.max_labels

    @property
    def labels(self) -> tuple[Label, ...]:
        """The labels that it knows, in order of arrival."""
        return tuple(self._vocabulary.labels)

    def _step(self, sdr: SDR | ArrayLike, label: Any, learn: bool, top: int) -> list[dict[Label, float]]:
        bits, label = as_sdr(sdr, self.inputs, "the input").sparse, as_label(label, "a label")
        top = self._top(top)
        with self.lock:
            slot = np.array((self._vocabulary.slot(label, learn, self.state),), np.int32)
            slots, best = self._advance(bits, np.array((0, len(bits))), len(bits), slot, learn, top)
            labels = self._vocabulary.labels
            return [as_mapping(labels, slots[0, place], best[0, place]) for place in range(slots.shape[1])]

    def _run(self, sdrs: Batch, labels: Any, learn: bool, top: int) -> Ranking:
        batch, top = SDRBatch.of(sdrs, self.inputs), self._top(top)
        given = [None] * len(batch) if labels is None else as_labels(labels, "labels")
        if len(given) != len(batch):
            raise InputError(f"there are {len(given)} labels for {len(batch)} SDRs")
        shape, most_bits = (len(batch), len(self.state.layers), top), np.diff(batch.starts).max(initial=0)
        ranking = Ranking(np.empty(shape, object), np.empty(shape, np.float32))
        with self.lock:
            for rows, slots in self._vocabulary.pieces(list(given), learn, self.state):
                starts = batch.starts[rows.start : rows.stop + 1].copy()
                found, best = self._advance(batch.indices, starts, most_bits, slots, learn, top)
                ranking.labels[rows], ranking.probabilities[rows] = self._vocabulary.names(found), best
        return ranking

    def _top(self, top: int) -> int:
        return top if type(top) is int and 0 <= top <= MOST_LABELS else whole("top", top, 0, MOST_LABELS)

    def _advance(
        self,
        bits: NDArray[np.int32],
        starts: NDArray[np.int64],
        most_bits: int,
        labels: NDArray[np.int32],
        learn: bool,
        top: int,
    ) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        state = self.state
        state.make_room(len(self._vocabulary.labels), most_bits)
        shape = (len(labels), len(state.layers), top)
        slots, best = np.empty(shape, np.int32), np.empty(shape, np.float32)
        type(self)._kernel(state, bits, starts, labels, bool(learn), slots, best)
        return slots, best


@dataclass(frozen=True, eq=False)
class Classifier(_Readout):
    """Learns online which label goes with an SDR: a softmax layer over its active bits.

    A label is a string or a number, and None is no label.

    Args:
        inputs: The size of the SDRs.
        rate: How far one wholly wrong answer moves a label's score, in nats. It is shared among
            the active bits, so it does not depend on how many there are.
        max_labels: The cap on memory, at 4 bytes for each input and label. At it, the stalest
            quarter of the labels is forgotten.

    >>> cat, dog = SDR.random(2048, 40, seed=1), SDR.random(2048, 40, seed=2)
    >>> classifier = Classifier(2048)
    >>> classifier.run([cat, dog] * 20, ["cat", "dog"] * 20).labels[-2:]
    array([['cat'],
           ['dog']], dtype=object)
    >>> {label: round(chance, 1) for label, chance in classifier.step(dog.with_noise(0.2, seed=3)).items()}
    {'dog': 0.9, 'cat': 0.1}

    Cui, Ahmad and Hawkins 2016, "Continuous online sequence learning with an unsupervised neural
    network model".
    """

    _kernel = classify_rows

    def _new_state(self) -> Horizons:
        return horizons(self.inputs, (0,), self.rate, self.max_labels)

    def step(self, sdr: SDR | ArrayLike, label: Any = None, *, top: int = 5) -> dict[Label, float]:
        """The `top` likeliest labels and their probabilities, best first. Then it learns `label`, if any."""
        return self._step(sdr, label, True, top)[0]

    def run(self, sdrs: Batch, labels: Any = None, *, top: int = 1) -> Ranking:
        """`step` on each row, faster, as arrays of shape (n, top). Without labels it only classifies."""
        found, probabilities = self._run(sdrs, labels, True, top)
        return Ranking(found[:, 0], probabilities[:, 0])


@dataclass(frozen=True, eq=False)
class Predictor(_Readout):
    """Learns online which label comes some steps after an SDR, for several horizons at once.

    Args:
        inputs: The size of the SDRs, such as a temporal memory's `cells`.
        horizons: The numbers of steps ahead, each at least 1.
        rate: As for `Classifier`.
        max_labels: As for `Classifier`. Each horizon has weights of its own.

    >>> days = [SDR.random(2048, 40, seed=day) for day in range(3)]
    >>> predictor = Predictor(2048, horizons=(1, 2))
    >>> predictor.run(days * 20, ["Mon", "Tue", "Wed"] * 20).labels[-1, :, 0]
    array(['Mon', 'Tue'], dtype=object)
    >>> list(predictor.step(days[0], "Mon", top=1)[2])
    ['Wed']

    Cui, Ahmad and Hawkins 2016, "Continuous online sequence learning with an unsupervised neural
    network model".
    """

    horizons: Sequence[int] = (1,)

    _kernel = foresee_rows

    def _checked(self) -> dict[str, Any]:
        given = self.horizons if isinstance(self.horizons, Iterable) else (self.horizons,)
        steps = tuple(whole("each of horizons", step, 1, LONGEST_HORIZON) for step in given)
        require(0 < len(steps) == len(set(steps)), "horizons must be one or more distinct numbers")
        return super()._checked() | {"horizons": steps}

    def _new_state(self) -> Horizons:
        return horizons(self.inputs, self.horizons, self.rate, self.max_labels)

    def step(
        self, sdr: SDR | ArrayLike, label: Any = None, learn: bool = True, *, top: int = 5
    ) -> dict[int, dict[Label, float]]:
        """Take the present SDR and label. Returns, by horizon, the `top` likeliest labels, best first."""
        return dict(zip(self.horizons, self._step(sdr, label, learn, top), strict=True))

    def run(self, sdrs: Batch, labels: Any = None, learn: bool = True, *, top: int = 1) -> Ranking:
        """`step` on each row, faster, as arrays of shape (n, horizons, top). Row t forecasts t + horizon."""
        return self._run(sdrs, labels, learn, top)

    def reset(self) -> None:
        """End a sequence: no later label is linked to an earlier SDR."""
        with self.lock:
            self.state.sizes[:] = 0
