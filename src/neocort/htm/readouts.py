"""Readouts, as users call them: from SDRs to labels, now or some steps ahead."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Indices, Singles
from neocort.core.batch import Batch, SDRBatch
from neocort.core.checks import as_horizons, positive, whole
from neocort.core.errors import InputError
from neocort.core.labels import MISSING, Label, LabelModel, as_label, as_labels
from neocort.core.sdr import SDR, as_sdr
from neocort.htm.ranking import Ranking, as_mapping, as_top
from neocort.htm.softmax import Horizons, horizons, read_one, read_rows

MAX_INPUTS = 2**24
MAX_LABELS = 2**16
MAX_HORIZON = 100_000


@dataclass(frozen=True, eq=False)
class _Readout(LabelModel[Horizons]):
    inputs: int = 2048
    _: KW_ONLY
    rate: float = 1.0
    max_labels: int = 1024

    def _checked(self) -> dict[str, Any]:
        return {
            "inputs": whole("inputs", self.inputs, 1, MAX_INPUTS),
            "rate": positive("rate", self.rate, 1000),
            "max_labels": whole("max_labels", self.max_labels, 2, MAX_LABELS),
        }

    def _max_labels(self) -> int:
        return self.max_labels

    @property
    def labels(self) -> tuple[Label, ...]:
        """The labels that it knows, in order of arrival."""
        return tuple(self._vocabulary.labels)

    def _step(self, sdr: SDR | ArrayLike, label: Any, learn: bool, top: int) -> list[dict[Label, float]]:
        bits, label = as_sdr(sdr, self.inputs, "the input").sparse, as_label(label, "a label")
        state, vocabulary = self.state, self._vocabulary
        with self.lock:
            slots, best = self._lone_ranking(as_top(top))
            slot = vocabulary.slot(label, True, state) if learn else MISSING
            while not read_one(state, bits, slot, slots, best):
                state.make_room(slot + 1, len(bits))
            return list(map(as_mapping, repeat(vocabulary.labels), slots.tolist(), best.tolist()))

    def _lone_ranking(self, top: int) -> tuple[Indices, Singles]:
        """Room for one row's ranking, kept from step to step while `top` stays."""
        own = vars(self)
        if own.get("_top") != top:
            shape = (len(self.state.layers), min(top, self.max_labels))
            own.update(_top=top, _room=(np.empty(shape, np.int32), np.empty(shape, np.float32)))
        return own["_room"]  # type: ignore[no-any-return]

    def _run(self, sdrs: Batch, labels: Any, learn: bool, top: int) -> Ranking:
        batch, state, vocabulary = SDRBatch.of(sdrs, self.inputs), self.state, self._vocabulary
        unlabelled: list[Label | None] = [None] * len(batch)
        given = unlabelled if labels is None else as_labels(labels, "labels")
        if len(given) != len(batch):
            raise InputError(f"there are {len(given)} labels for {len(batch)} SDRs")
        shape = (len(batch), len(state.layers), as_top(top))
        ranking = Ranking(np.empty(shape, object), np.empty(shape, np.float32))
        with self.lock:
            for rows, slots in vocabulary.pieces(given if learn else unlabelled, True, state):
                starts = batch.starts[rows.start : rows.stop + 1].copy()
                state.make_room(len(vocabulary.labels), np.diff(starts).max())
                found = np.empty((len(slots), *shape[1:]), np.int32)
                read_rows(state, batch.indices, starts, slots, found, ranking.probabilities[rows])
                ranking.labels[rows] = vocabulary.names(found)
        return ranking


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

    def _checked(self) -> dict[str, Any]:
        return super()._checked() | {"horizons": as_horizons(self.horizons, MAX_HORIZON)}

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
