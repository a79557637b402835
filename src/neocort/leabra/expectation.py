"""Learning without a teacher: the minus phase is an expectation, and the plus phase what came next."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from neocort.core.arrays import Arrays, Reals
from neocort.core.checks import LARGEST_SEED, real, require, whole
from neocort.core.errors import InputError
from neocort.core.jit.struct import Struct, verify
from neocort.core.model import Model
from neocort.leabra.anatomy import Layer, Projection, as_parts
from neocort.leabra.events import Events, Patterns, Rows, as_rows, side_by_side
from neocort.leabra.kernel.state import Circuit
from neocort.leabra.kernel.trials import BOTH_PHASES, LEARN
from neocort.leabra.network import Network
from neocort.leabra.results import Activities, Trials, as_trials

_ABSENT = np.float32(np.nan)


class DelayLine(Struct):
    """The network, and the latest moments as rows, oldest first."""

    stored = ("recent",)

    circuit: Circuit
    recent: Reals


@dataclass(frozen=True, eq=False)
class Expectation(Model[DelayLine]):
    """A network that learns from a stream of moments, by expecting each from those before it.

    A moment is the activity of each sense. A sense that is left out of it, or is all zero, is silent:
    it brings no outcome, so what was expected of it is neither scored nor corrected. After `span`
    moments of complete silence nothing is expected, so they part episodes as `reset` does.

    Args:
        senses: A `Layer` for each. One with role="input", such as a motor command, is never expected.
        hidden: The number of hidden units.
        active: How many of those are active at once. By default a quarter.
        span: How many past moments an expectation rests on.
        k_hebb: CPCA's share of learning.
        rate: The learning rate.
        seed: For the first weights.

    >>> days = np.eye(7)
    >>> week = Expectation([Layer("day", 7, active=1)])
    >>> surprise = week.run(np.tile(days, (100, 1))).sse
    >>> bool(surprise[1:8].mean() > 1 > 0.1 > surprise[-7:].mean())
    True
    >>> _ = week.step(days[3])
    >>> int(week.expected["day"].argmax())
    4

    O'Reilly and Munakata 2000, "Computational Explorations in Cognitive Neuroscience".
    """

    senses: Sequence[Layer]
    hidden: int = 64
    active: int | None = None
    _: KW_ONLY
    span: int = 1
    k_hebb: float = 0.01
    rate: float = 0.01
    seed: int = 0

    def _checked(self) -> dict[str, Any]:
        senses, hidden = as_parts("senses", self.senses, Layer), Layer("hidden", self.hidden, self.active)
        require(any(sense.role != "input" for sense in senses), "senses must include one to expect")
        require(all(sense.name != hidden.name for sense in senses), "a sense cannot be named 'hidden'")
        return {
            "senses": senses,
            "hidden": hidden.size,
            "active": hidden.active,
            "span": whole("span", self.span, 1, 100),
            "k_hebb": real("k_hebb", self.k_hebb, 0, 1),
            "rate": real("rate", self.rate, 0, 10),
            "seed": whole("seed", self.seed, 0, LARGEST_SEED),
        }

    def _new_state(self) -> DelayLine:
        past = [
            replace(sense, name=f"{sense.name}[-{age}]", role="input")
            for age in range(self.span, 0, -1)
            for sense in self.senses
        ]
        coming = [replace(sense, role="output") for sense in self.senses if sense.role != "input"]
        hidden = Layer("hidden", self.hidden, self.active, inhibition="average")
        links = [(layer, hidden) for layer in past + coming] + [(hidden, layer) for layer in coming]
        projections = [Projection(a.name, b.name, k_hebb=self.k_hebb, rate=self.rate) for a, b in links]
        vars(self)["_network"] = Network([*past, hidden, *coming], projections, seed=self.seed)
        recent = np.zeros((self.span, sum(sense.size for sense in self.senses)), np.float32)
        return DelayLine(circuit=self.network.state, recent=recent)

    def _export(self) -> Arrays:
        return super()._export() | self.network.snapshot()[1]

    def _restore(self, arrays: Arrays) -> None:
        super()._restore(arrays)
        verify((self.state.recent >= 0) & (self.state.recent <= 1), "latest moment")
        self.network._restore(arrays)

    @property
    def network(self) -> Network:
        """Its layers are "seen[-1]" for the sense "seen" a moment ago, "hidden", and "seen" as expected."""
        network: Network = vars(self)["_network"]
        return network

    @property
    def expected(self) -> Activities:
        """What it expects of each sense in the next moment."""
        with self.lock:
            act_m, expecting = self.network.test(self.state.recent.ravel()).act_m, self.state.recent.any()
        return {sense.name: act_m[sense.name] * expecting for sense in self.senses if sense.role != "input"}

    def step(self, moment: Patterns, learn: bool = True) -> Trials:
        """Take one moment. In the result, `act_m` is what was expected of it, and `sse` the surprise."""
        rows = as_rows(moment, "moment", self.senses, self.senses)
        if len(rows.values) != 1:
            raise InputError(f"step takes one moment, not {len(rows.values)}")
        return self._take(rows._replace(single=True), learn)

    def run(self, moments: Patterns, learn: bool = True) -> Trials:
        """`step` on each row, faster. An array holds all senses side by side; a mapping names some."""
        return self._take(as_rows(moments, "moments", self.senses, self.senses), learn)

    def reset(self) -> None:
        """End an episode: nothing that follows is linked to what came before."""
        with self.lock:
            self.state.recent[:] = 0

    def _take(self, moments: Rows, learn: bool) -> Trials:
        mode, network, count = LEARN if learn else BOTH_PHASES, self.network, len(moments.values)
        given = side_by_side(moments.layers, moments.values)
        senses = [given.get(sense.name, np.zeros((count, sense.size), np.float32)) for sense in self.senses]
        outcomes = [
            np.where(rows.any(axis=1, keepdims=True), rows, _ABSENT)
            for rows, sense in zip(senses, self.senses, strict=True)
            if sense.role != "input"
        ]
        with self.lock:
            stream = np.concatenate([self.state.recent, np.concatenate(senses, axis=1)])
            past = np.concatenate([stream[age : age + count] for age in range(self.span)], axis=1)
            expecting = past.any(axis=1)
            x = Rows(network._roles["input"], past[expecting], False)
            y = Rows(network._roles["output"], np.concatenate(outcomes, axis=1)[expecting], False)
            (scored,), recorded = network._present(Events(x, y), mode, network.layers)
            self.state.recent[:] = stream[count:]
        scores, record = (np.zeros((count, *each.shape[1:]), np.float32) for each in (scored, recorded))
        scores[expecting], record[expecting] = scored, recorded
        return as_trials(network.layers, scores, record, moments.single)
