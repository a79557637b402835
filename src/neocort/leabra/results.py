"""What a network reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Booleans, Floats, Integers, Singles
from neocort.leabra.anatomy import Layer
from neocort.leabra.events import side_by_side
from neocort.leabra.kernel.trials import MINUS, MINUS_CYCLES, PLUS, SSE, UNSETTLED, WRONG

Activities = dict[str, Singles]
"""By layer name, with the units on the last axis."""


@dataclass(frozen=True, eq=False, repr=False)
class _Scored:
    _scores: Singles

    @property
    def sse(self) -> Floats:
        """The summed squared error of each event's minus phase. Without targets it is 0."""
        return self._scores[..., SSE].astype(np.float64)[()]

    @property
    def correct(self) -> Booleans:
        """For each event, whether every output was within 0.5 of its target."""
        return np.equal(self._scores[..., WRONG], 0)

    @property
    def cycles(self) -> Integers:
        """The cycles of each event's minus and plus phase, on the last axis. A skipped phase has none."""
        return self._scores[..., MINUS_CYCLES:].astype(np.int64)

    @property
    def unsettled(self) -> int:
        """How many phases were still moving at their last cycle."""
        return int(self._scores[..., UNSETTLED].sum(dtype=np.int64))

    def __repr__(self) -> str:
        wrong = f"{np.count_nonzero(~self.correct)} of {self.correct.size} trials wrong"
        return f"<{type(self).__name__}: {wrong}, {self.unsettled} phases unsettled>"


@dataclass(frozen=True, eq=False, repr=False)
class Trials(_Scored):
    """Some events' trials. Each array has a row for each event, unless one event was given alone."""

    act_m: Activities
    """The activities after the minus phase: the network's own answer."""
    act_p: Activities
    """Those after the plus phase, with the targets clamped. Without that phase they equal `act_m`."""


def as_trials(layers: Sequence[Layer], scores: Singles, record: Singles, single: bool) -> Trials:
    """From the kernel's scores of one epoch, and its record of all layers."""
    rows = 0 if single else slice(None)
    return Trials(scores[rows], *(side_by_side(layers, record[rows, phase]) for phase in (MINUS, PLUS)))


@dataclass(frozen=True, eq=False, repr=False)
class History(_Scored):
    """The trials of a `fit`, as arrays of shape (epochs, events). Events keep the order of the input."""

    @property
    def epochs(self) -> int:
        """How many were run."""
        return len(self._scores)

    @property
    def curve(self) -> Floats:
        """The learning curve: each epoch's summed squared error, averaged over its events."""
        return np.asarray(self.sse.mean(axis=1))

    @property
    def mistakes(self) -> NDArray[Any]:
        """How many events were wrong in each epoch."""
        return np.asarray(np.count_nonzero(~self.correct, axis=1))

    @property
    def solved_at(self) -> float:
        """The first epoch without a mistake, counting from 1, or infinity."""
        return float(min(np.flatnonzero(self.mistakes == 0) + 1, default=np.inf))


@dataclass(frozen=True, eq=False)
class Settling:
    """One phase, cycle by cycle: arrays of shape (cycles, units), by layer name."""

    act: Activities
    potential: Activities
    """The membrane potentials. For logistic units, the net inputs."""
