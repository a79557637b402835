"""A Leabra network, as users call it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Arrays, Floats, Reals
from neocort.core.checks import LARGEST_SEED, as_floats, as_tuple, choice, real, require, whole
from neocort.core.errors import InputError
from neocort.core.jit.struct import take, verify
from neocort.core.model import Model
from neocort.gradients.checks import within
from neocort.leabra.anatomy import ROLES, RULES, Layer, Projection, as_parts
from neocort.leabra.building import build, connected_units, set_weights
from neocort.leabra.events import Events, Patterns, as_events, columns_of, find, side_by_side
from neocort.leabra.kernel.state import Circuit, Synapses, as_matrix
from neocort.leabra.kernel.trials import BOTH_PHASES, FIT, LEARN, SCORES, TEST, present
from neocort.leabra.neurons import Logistic, PointNeuron
from neocort.leabra.results import History, Settling, Trials, as_trials
from neocort.leabra.validation import check_graph

_WORK_PER_CALL = 10**8  # weights times events; between calls, Ctrl-C is heard
_WORK_OF_A_TRIAL = 5000  # what even the smallest costs, counted as weights
_NO_TRACE = np.zeros((2, 0, 2, 0), np.float32)
_NEVER = -1
_CYCLES = 100


@dataclass(frozen=True, eq=False)
class Network(Model[Circuit]):
    """Layers that settle twice for each event, and projections that learn from the two phases.

    In the minus phase the inputs are clamped, and the network gives its own answer. In the plus
    phase the targets are clamped too. `Network.layered` builds the usual stack.

    Inputs `x` and targets `y` are activities from 0 to 1, with a row for each event. An array holds
    the input layers, or the output layers, side by side. A mapping by name may clamp any layers.

    Args:
        layers: The `Layer`s.
        projections: The `Projection`s between them: forward, feedback or lateral.
        cycles: The most that a phase may take. One that has not settled by then is counted.
        seed: For the first weights and the order of events.

    >>> x = [[1, 0, 1, 0], [0, 1, 0, 1], [1, 1, 0, 0], [0, 0, 1, 1]]
    >>> y = [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> network = Network.layered(sizes=(4, 8, 2), active=(2, 2, 1)).fit(x, y)
    >>> network.predict(x).round().tolist() == y
    True

    O'Reilly and Munakata 2000, "Computational Explorations in Cognitive Neuroscience".
    """

    layers: Sequence[Layer]
    projections: Sequence[Projection]
    _: KW_ONLY
    cycles: int = _CYCLES
    seed: int = 0

    @classmethod
    def layered(
        cls,
        sizes: Sequence[int | Sequence[int]] = (4, 8, 2),
        active: Sequence[int | None] | None = None,
        k_hebb: float | None = None,
        seed: int = 0,
        *,
        rule: str = "mix",
        neuron: PointNeuron | Logistic | None = None,
        feedback: float | None = None,
        cycles: int = _CYCLES,
        **settings: Any,
    ) -> Self:
        """A stack of layers: "input", "hidden" (or "hidden1", "hidden2" and so on) and "output".

        Each projects to the next, and each hidden layer hears back from the next, unless the rule is
        backprop. Inhibition is average, but basic in an output with one winner.

        Args:
            sizes: Each layer's number of units, or its rows and columns.
            active: How many units of each are active at once. By default a quarter.
            k_hebb: CPCA's share of learning. By default 0.01 for the rule "mix".
            seed: For the first weights and the order of events.
            rule: The `Projection` rule. By default CHL, mixed with CPCA.
            neuron: By default a `PointNeuron`, and `Logistic` for backprop.
            feedback: The scale of feedback, by default 1 like that of forward projections. 0 is none.
            cycles: The most that a phase may take.
            settings: Any other arguments of `Projection`, such as `rate`.
        """
        sizes, rule = as_tuple("sizes", sizes), choice("rule", rule, RULES)
        active = (None,) * len(sizes) if active is None else as_tuple("active", active)
        require(len(sizes) >= 2, "sizes must list at least the input and the output")
        require(len(active) == len(sizes), f"active has {len(active)} numbers for {len(sizes)} sizes")
        neuron = neuron or (Logistic() if rule == "backprop" else PointNeuron())
        feedback = float(rule != "backprop") if feedback is None else real("feedback", feedback, 0, 1000)
        hidden = ["hidden"] if len(sizes) == 3 else [f"hidden{n}" for n in range(1, len(sizes) - 1)]
        names = ["input", *hidden, "output"]
        layers = [_stacked(name, size, k, neuron) for name, size, k in zip(names, sizes, active, strict=True)]
        links = [(low, high, 1.0) for low, high in pairwise(names)]
        links += [(high, low, feedback) for low, high in pairwise(names[1:]) if feedback]
        settings |= {"rule": rule, "k_hebb": k_hebb}
        projections = [Projection(a, b, scale=scale, **settings) for a, b, scale in links]
        return cls(layers, projections, cycles=cycles, seed=seed)

    def _checked(self) -> dict[str, Any]:
        layers = as_parts("layers", self.layers, Layer)
        projections = as_parts("projections", self.projections, Projection)
        check_graph(layers, projections)
        return {
            "layers": layers,
            "projections": projections,
            "cycles": whole("cycles", self.cycles, 1, 100_000),
            "seed": whole("seed", self.seed, 0, LARGEST_SEED),
        }

    def _new_state(self) -> Circuit:
        return build(self.layers, self.projections, self.cycles, self.seed)

    def _export(self) -> Arrays:
        weights = (self.weights(each.sender, each.receiver) for each in self.projections)
        return super()._export() | {f"weights.{place}": each for place, each in enumerate(weights)}

    def _restore(self, arrays: Arrays) -> None:
        super()._restore(arrays)
        for place, synapses in enumerate(self.state.projections):
            shape = self.layers[synapses.receiver].size, self.layers[synapses.sender].size
            weights = take(arrays, f"weights.{place}", np.float32, shape)
            verify((min(synapses.lowest, 0) <= weights) & (weights <= synapses.highest), "weights")
            set_weights(synapses, weights)

    @property
    def history(self) -> History:
        """The trials of the latest `fit`. Files and copies leave it out."""
        if "_history" not in vars(self):
            raise AttributeError("this network has no history: call fit, after any loading or copying")
        history: History = vars(self)["_history"]
        return history

    @property
    def curve(self) -> Floats:
        """The learning curve of the latest `fit`, which is `history.curve`."""
        return self.history.curve

    def fit(
        self, x: Patterns, y: Patterns | None = None, epochs: int = 300, *, patience: int | None = None
    ) -> Self:
        """Go on learning, from all the events in a new order each epoch. `history` then tells how it went.

        Args:
            x: The inputs.
            y: The targets. Without them there is one phase, and only the Hebbian share learns.
            epochs: How many times to present each event.
            patience: Stop early, after this many epochs in a row without a wrong event.
        """
        events, remaining = self._events(x, y), whole("epochs", epochs, 0)
        count, state = len(events.x.values), self.state
        streak = _NEVER if patience is None else whole("patience", patience, 1, 2**62)
        if not count:
            raise InputError("x has no events to learn from")
        if y is None and (patience or not any(each.k_hebb for each in self.projections)):
            raise InputError(f"{'patience' if patience else 'a network with k_hebb=0'} needs the targets y")
        stretch = 1 + _WORK_PER_CALL // (count * (self._weight_count + _WORK_OF_A_TRIAL))
        parts = [np.zeros((0, count, len(SCORES)), np.float32)]
        with self.lock:
            state.streak = 0
            while remaining and state.streak != streak:
                parts.append(self._present(events, FIT, (), min(stretch, remaining), streak)[0])
                remaining -= len(parts[-1])
            vars(self)["_history"] = History(np.concatenate(parts))
        return self

    def predict(self, x: Patterns) -> Floats:
        """The output layers' activities after the minus phase, side by side. Nothing is learned."""
        if not self._roles["output"]:
            raise InputError("no layer has role='output' to predict: see act_m of test(x) instead")
        events = self._events(x, None)
        outputs = self._present(events, TEST, self._roles["output"])[1][:, 0].astype(np.float64)
        return outputs[0] if events.x.single else outputs

    def test(self, x: Patterns, y: Patterns | None = None) -> Trials:
        """A test epoch: the minus phase of each event, scored against any targets. Nothing is learned."""
        return self._trials(self._events(x, y), TEST)

    def run(self, x: Patterns, y: Patterns | None = None, learn: bool = True) -> Trials:
        """A trial of each event, in the order given."""
        return self._trials(self._events(x, y), LEARN if learn else BOTH_PHASES)

    def step(self, x: Patterns, y: Patterns | None = None, learn: bool = True) -> Trials:
        """A trial of one event."""
        return self._trials(self._event(x, y), LEARN if learn else BOTH_PHASES)

    def trace(self, x: Patterns, y: Patterns | None = None) -> tuple[Settling, Settling]:
        """One event's minus and plus phase, cycle by cycle. Nothing is learned."""
        trace = np.zeros((2, self.cycles, 2, sum(layer.size for layer in self.layers)), np.float32)
        scores, _ = self._present(self._event(x, y), BOTH_PHASES, self.layers, trace=trace)
        phases = (phase[:cycles] for phase, cycles in zip(trace, History(scores).cycles[0, 0], strict=True))
        minus, plus = ([side_by_side(self.layers, each[:, kind]) for kind in range(2)] for each in phases)
        return Settling(*minus), Settling(*plus)

    def weights(self, sender: str, receiver: str, *, effective: bool = False) -> Reals:
        """A copy of a projection's weights, with a row for each receiving unit, and 0 where there is none.

        The `effective` weights are those after contrast enhancement.
        """
        projection, synapses = self._projection(sender, receiver)
        ends = self.layers[synapses.sender], self.layers[synapses.receiver]
        with self.lock:
            weights = as_matrix(synapses.effective if effective else synapses.weights, ends[1].size)
        if effective:
            weights /= synapses.scale[: ends[1].size, None]
        weights *= connected_units(projection, *ends)
        return weights

    def set_weights(self, sender: str, receiver: str, weights: ArrayLike) -> None:
        """Replace a projection's weights, given as `weights` returns them."""
        synapses, matrix = self._projection(sender, receiver)[1], as_floats(weights, "weights")
        shape = self.layers[synapses.receiver].size, self.layers[synapses.sender].size
        if matrix.shape != shape:
            raise InputError(f"weights must have shape {shape}, a row for each receiver, not {matrix.shape}")
        within(matrix, "weights", min(synapses.lowest, 0), synapses.highest, "these units take no others")
        with self.lock:
            set_weights(synapses, matrix)

    def biases(self, layer: str) -> Reals:
        """A copy of a layer's bias weights."""
        units = self.state.layers[self.layers.index(find(self.layers, layer))]
        with self.lock:
            return units.bias[: units.size].copy()

    def _projection(self, sender: str, receiver: str) -> tuple[Projection, Synapses]:
        ends = find(self.layers, sender).name, find(self.layers, receiver).name
        for projection, synapses in zip(self.projections, self.state.projections, strict=True):
            if (projection.sender, projection.receiver) == ends:
                return projection, synapses
        raise InputError(f"there is no projection from {sender!r} to {receiver!r}")

    @cached_property
    def _roles(self) -> dict[str, tuple[Layer, ...]]:
        return {role: tuple(each for each in self.layers if each.role == role) for role in ROLES}

    @cached_property
    def _weight_count(self) -> int:
        return sum(synapses.weights.size for synapses in self.state.projections)

    def _events(self, x: Patterns, y: Patterns | None) -> Events:
        return as_events(x, y, self._roles["input"], self._roles["output"], self.layers)

    def _event(self, x: Patterns, y: Patterns | None) -> Events:
        events = self._events(x, y)
        if len(events.x.values) != 1:
            raise InputError(f"x must be one event, not {len(events.x.values)}")
        return events if events.x.single else Events(events.x._replace(single=True), events.y)

    def _trials(self, events: Events, mode: int) -> Trials:
        scores, record = self._present(events, mode, self.layers)
        return as_trials(self.layers, scores[0], record, events.x.single)

    def _present(
        self,
        events: Events,
        mode: int,
        recorded: Sequence[Layer],
        epochs: int = 1,
        patience: int = _NEVER,
        trace: Reals = _NO_TRACE,
    ) -> tuple[Reals, Reals]:
        """Run the kernel. Returns the scores, and the activities of the `recorded` layers."""
        x, y = events.x.values, events.y.values
        columns = columns_of(self.layers, events.x.layers, events.y.layers, recorded)
        scores = np.zeros((epochs, len(x), len(SCORES)), np.float32)
        record = np.empty((len(x), 2, sum(layer.size for layer in recorded)), np.float32)
        with self.lock:
            ran = present(self.state, mode, patience, x, y, columns, np.arange(len(x)), scores, record, trace)
        return scores[:ran], record


def _stacked(name: str, size: Any, active: int | None, neuron: PointNeuron | Logistic) -> Layer:
    """Average inhibition lets the number of winners vary, which a lone winner at the output should not."""
    if name.startswith("hidden"):
        return Layer(name, size, active, neuron=neuron, inhibition="average")
    layer = Layer(name, size, active, role=name, neuron=neuron)
    return layer if layer.active == 1 else replace(layer, inhibition="average", q=0.45)
