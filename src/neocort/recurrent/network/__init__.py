"""The recurrent network, as users call it."""

import math
import sys
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats
from neocort.core.checks import choice, flag, positive, real, require, whole
from neocort.core.errors import InputError
from neocort.core.model import Model
from neocort.gradients.activations import ACTIVATIONS
from neocort.gradients.checks import learning_parameters
from neocort.gradients.dense import dense
from neocort.gradients.losses import LOSSES
from neocort.gradients.optimisers import descent, split
from neocort.recurrent.network.bptt import DIFFERENTIATE, HIDDEN, LEARN, OUTPUTS
from neocort.recurrent.network.cell import Cell, tape
from neocort.recurrent.network.rtrl import differentiate, stream
from neocort.recurrent.network.state import Recurrent, initialise, shapes
from neocort.recurrent.network.training import Plan, Trainer
from neocort.recurrent.network.unrolled import Unrolled
from neocort.recurrent.scaling import output_kind, standardise, unscaled
from neocort.recurrent.sequences import NO_TARGETS, Sequences, Series, read_inputs, read_row, read_targets

MAX_TRUNCATION = 10_000

_MAX_HIDDEN_IN_DOUBLE = 64
_BATCH, _STEPS = 32, 8  # taken together where nothing is learned


@dataclass(frozen=True, eq=False)
class RecurrentNet(Model[Recurrent]):
    """One hidden layer with feedback, trained by backpropagation through time or in real time.

    `fit`, `update` and `predict` take whole sequences, each from the learned initial state. `step` and
    `run` follow one stream, and learn as they go.

    Args:
        inputs, hidden, outputs: The numbers of units.
        seed: Decides the first weights, the restarts and the order of the sequences.
        activation: The hidden units: "tanh", "logistic", "linear" or "softmax".
        output: The output units, likewise. With "auto", the first `fit` chooses softmax for one-hot
            targets, logistic for other zeros and ones, and linear for the rest. A network that first
            learns by `update`, `step` or `run` stays linear and unscaled.
        feedback: What the hidden units see of the step before: "hidden", "output" or "both".
        decay: The share of the fed-back outputs that stays for another step, as in Jordan's state units.
        truncate: The most steps that an error travels back. With None the gradient is exact: `fit`
            backpropagates through whole sequences, and `step` uses real-time recurrent learning.
        teacher_forcing: Feed back an output's target, where there is one, in place of the output.
        loss, optimiser, momentum: As for `gradients.FeedforwardNet`. The loss is averaged over steps.
        rate: The learning rate. By default 0.1 for momentum, and for Adam 0.02, or less for many units.
        clip: A longer gradient is shortened to this length. None never does.
        spread: The standard deviation of the first weights. By default it follows the fan-in.
        standardise: The first `fit` centres and scales the inputs, and the targets of linear outputs.
        precision: "double" or "single". By default, double up to 64 hidden units.

    >>> bits = np.random.default_rng(0).integers(2, size=(100, 8, 1))
    >>> parity = RecurrentNet(1, 4, 1).fit(bits, bits.cumsum(axis=1) % 2)
    >>> parity.predict([[1], [0], [1], [1]]).round().ravel()
    array([1., 1., 0., 1.])

    Rumelhart, Hinton and Williams 1986, "Learning representations by back-propagating errors"; Williams
    and Zipser 1989, "A learning algorithm for continually running fully recurrent neural networks".
    """

    inputs: int = 1
    hidden: int = 16
    outputs: int = 1
    seed: int = 0
    _: KW_ONLY
    activation: str = "tanh"
    output: str = "auto"
    feedback: str = "hidden"
    decay: float = 0.0
    truncate: int | None = None
    teacher_forcing: bool = False
    loss: str = "matching"
    optimiser: str = "adam"
    rate: float | None = None
    momentum: float = 0.9
    clip: float | None = 1.0
    spread: float | None = None
    standardise: bool = True
    precision: str | None = None

    @classmethod
    def elman(cls, inputs: int, hidden: int, outputs: int, seed: int = 0, **settings: Any) -> Self:
        """Elman's 1990 network: the context copies the hidden units, and errors stop there."""
        settings.setdefault("truncate", 1)
        return cls(inputs, hidden, outputs, seed, **settings)

    @classmethod
    def jordan(cls, inputs: int, hidden: int, outputs: int, seed: int = 0, **settings: Any) -> Self:
        """Jordan's network: the context is a decaying sum of the outputs, and errors stop there."""
        usual: dict[str, Any] = {"feedback": "output", "decay": 0.5, "truncate": 1, "teacher_forcing": True}
        return cls(inputs, hidden, outputs, seed, **(usual | settings))

    def _checked(self) -> dict[str, Any]:
        sizes = {name: whole(name, getattr(self, name), 1) for name in ("inputs", "hidden", "outputs")}
        own: dict[str, Any] = {
            "output": choice("output", self.output, ("auto", *ACTIVATIONS)),
            "feedback": choice("feedback", self.feedback, ("hidden", "output", "both")),
            "decay": real("decay", self.decay, 0, 1),
            "teacher_forcing": flag("teacher_forcing", self.teacher_forcing),
            "standardise": flag("standardise", self.standardise),
        }
        if self.truncate is not None:
            own["truncate"] = whole("truncate", self.truncate, 1, MAX_TRUNCATION)
        if self.clip is not None:
            own["clip"] = positive("clip", self.clip)
        if self.precision is not None:
            own["precision"] = choice("precision", self.precision, ("double", "single"))
        for name in ("decay", "teacher_forcing"):
            require(not own[name] or own["feedback"] != "hidden", f'{name} needs feedback="output" or "both"')
        weights = sum(map(math.prod, shapes(**sizes, feedback=own["feedback"])))
        return sizes | own | learning_parameters(self, weights)

    def _new_state(self) -> Recurrent:
        parts = shapes(self.inputs, self.hidden, self.outputs, self.feedback)
        rate = self.rate or (0.1 if self.optimiser == "momentum" else min(0.02, 0.4 / self.hidden))
        dtype = self.precision or ("double" if self.hidden <= _MAX_HIDDEN_IN_DOUBLE else "single")
        size, clip = sum(map(math.prod, parts)), self.clip or math.inf
        every = descent(size, self.optimiser, rate, self.momentum, clip, dtype)
        weights, gradient = split(every.weights, parts), split(every.gradient, parts)
        cell = Cell(
            loss=LOSSES.index(self.loss),
            copied=0 if self.feedback == "output" else self.hidden,
            decay=self.decay,
            forced=self.teacher_forcing,
            descent=every,
            initial=weights[0][0],
            initial_gradient=gradient[0][0],
            hidden=dense(self.activation, weights[1], gradient[1], len(weights[0][0])),
            output=dense(self.output.replace("auto", "linear"), weights[2], gradient[2], self.hidden),
            inputs=unscaled(self.inputs),
            outputs=unscaled(self.outputs),
        )
        initialise(cell, np.random.default_rng(self.seed), self.spread)
        online = stream(cell, self.truncate or 1)
        return Recurrent(truncate=self.truncate or 0, cell=cell, stream=online, tape=tape(cell, 0, 0))

    @property
    def weights(self) -> dict[str, Floats]:
        """Writable views of the "initial" context and the "hidden" and "output" weights, a row a sender.

        The hidden units' senders are the context, the inputs and the bias. The outputs' are the hidden
        units and the bias. They act on standardised data.
        """
        cell = self.state.cell
        return {"initial": cell.initial, "hidden": cell.hidden.weights, "output": cell.output.weights}

    @property
    def output_units(self) -> str:
        """The kind of the output units, which "auto" leaves to the first `fit`."""
        return ACTIVATIONS[self.state.cell.output.kind]

    @property
    def curve(self) -> Floats:
        """The mean loss in each epoch of the latest `fit`, over all its attempts."""
        return self.state.curve.copy()

    @property
    def attempts(self) -> list[int]:
        """Where in `curve` each attempt began. More than one means that `fit` restarted."""
        return list(self.state.attempts.tolist())

    def fit(
        self,
        x: Series,
        y: Series,
        mask: Series | None = None,
        *,
        hidden_targets: Series | None = None,
        epochs: int | None = None,
        batch_size: int = 16,
        restarts: int = 20,
        tolerance: float = 1e-4,
        hold_out: float = 0.125,
        jitter: float = 0.2,
        progress: bool | None = None,
    ) -> Self:
        """Learn from whole sequences, going on from the present weights, and end any stream.

        Args:
            x: (batch, time, inputs), a list of (time, inputs) of unequal lengths, or one such.
            y: `y[:, t]` answers `x[:, :t + 1]`. Without a time axis, it is for each sequence's last step.
            mask: The weight of each target, as (time,), (batch, time) or (batch, time, units). An axis
                of length one is repeated. A target that it leaves out may be NaN.
            hidden_targets: Activities wanted of the hidden units. The mask's units axis then has the
                outputs and, after them, these.
            epochs: Train for exactly this many, at a constant rate. By default it trains until the loss
                stops falling, cuts the rate on the way, and restarts from new weights if it is stuck.
            restarts: The most restarts. The best weights of all attempts are kept.
            tolerance: Stop at this share of the loss of always answering the mean.
            hold_out: Given 64 sequences or more, this share of them chooses the best weights, so that
                noise is not learned. Data that can be learned exactly is learned in full.
            jitter: With logistic or softmax outputs, the context is shaken by up to this much for a while
                once the task is solved, and in an attempt that follows one that learned noise.
            progress: Show the epoch and loss on standard error. By default, if that is a terminal.

        Raises:
            DivergenceError: Training ran away. The network keeps its last good weights.
        """
        data, state = self._examples(x, y, mask, hidden_targets), self.state
        plan = Plan(
            None if epochs is None else whole("epochs", epochs, 0),
            min(whole("batch_size", batch_size, 1), len(data.starts) - 1),
            whole("restarts", restarts, 0),
            real("tolerance", tolerance, 0, 1),
            real("hold_out", hold_out, 0, 0.5),
            real("jitter", jitter, 0, 1),
            bool(sys.stderr and sys.stderr.isatty()) if progress is None else flag("progress", progress),
            self.spread,
            self.seed,
        )
        state.window(data, plan.batch_size)  # refuses a tape that is too large before anything changes
        with self.lock:
            if not state.fitted:
                cell, own = state.cell, data.first_targets(self.outputs)
                cell.output.kind, state.fitted = output_kind(self.output, own.y, own.mask), 1
                if self.standardise:
                    standardise(cell.inputs, cell.outputs, cell.output.kind, own)
            Trainer(state, data, plan).train()
        return self

    def update(self, x: Series, y: Series, mask: Series | None = None) -> float:
        """One training step on these sequences as one batch. Returns their mean loss before it.

        Raises:
            DivergenceError: The gradient ran away, and the step is not made.
        """
        data, state = self._examples(x, y, mask), self.state
        count = len(data.starts) - 1
        with self.lock:
            (loss,) = state.sweep(data, np.arange(count)[None], count, state.window(data, count), LEARN)
            if math.isnan(loss):
                raise state.diverged()
            state.fitted = 1
        return float(loss * self.outputs / data.mask.sum())

    def predict(self, x: Series) -> Any:
        """The outputs at every step, as (batch, time, outputs), or arranged as `x` was if not so."""
        return self._record(x, OUTPUTS, self.outputs)

    def activities(self, x: Series) -> Any:
        """The hidden units' activities at every step, arranged likewise."""
        return self._record(x, HIDDEN, self.hidden)

    def gradient(
        self,
        x: Series,
        y: Series,
        mask: Series | None = None,
        *,
        hidden_targets: Series | None = None,
        method: str = "bptt",
    ) -> tuple[float, dict[str, Floats]]:
        """The mean loss, and its derivatives in the shape of `weights`, by "bptt" or "rtrl".

        Nothing is learned. `truncate` shortens the first method, and the second is always exact.
        """
        exact = choice("method", method, ("bptt", "rtrl")) == "rtrl"
        require(hidden_targets is None or not exact, 'hidden_targets need method="bptt"')
        data, state, cell = self._examples(x, y, mask, hidden_targets), self.state, self.state.cell
        order, weight = np.arange(len(data.starts) - 1), data.mask.sum() / self.outputs
        with self.lock:
            if exact:
                loss = differentiate(cell, data)
            else:
                size = min(len(order), _BATCH)
                (loss,) = state.sweep(data, order[None], size, state.window(data, size), DIFFERENTIATE)
            parts = cell.initial_gradient, cell.hidden.gradient, cell.output.gradient
            derivatives = {name: part / weight for name, part in zip(self.weights, parts, strict=True)}
            cell.descent.gradient[:] = 0
        return float(loss / weight), derivatives

    def unroll(self, steps: int) -> Unrolled:
        """The layered network that equals this one over `steps` steps, each with a copy of the weights."""
        with self.lock:
            return Unrolled(self.state.cell, whole("steps", steps, 1, MAX_TRUNCATION))

    def step(self, x: ArrayLike, y: ArrayLike | None = None, learn: bool = True) -> Floats:
        """Take the stream's next input and return the outputs. Then learn from the target `y`, if any.

        Raises:
            ParameterError: Real-time recurrent learning would need more than 1 GiB.
            DivergenceError: Learning ran away. That change is not made, and the stream starts afresh.
        """
        inputs, targets, mask = read_row(x, "x", self.inputs, "linear"), NO_TARGETS, NO_TARGETS
        if y is not None:
            targets, mask = read_row(y, "y", self.outputs, self.output_units), np.ones((1, self.outputs))
        with self.lock:
            return np.asarray(self.state.follow(inputs, targets, mask, learn)[0])

    def run(
        self, x: ArrayLike, y: ArrayLike | None = None, mask: ArrayLike | None = None, learn: bool = True
    ) -> Floats:
        """`step` on each row of (time, units) arrays, faster. The mask is (time,) or (time, outputs)."""
        data, layout = read_inputs(x, self.inputs)
        if layout.axes is None or len(layout.axes) > 1:
            raise InputError(f"run follows one stream, so x must have shape (time, {self.inputs})")
        if y is None and mask is not None:
            raise InputError("a mask weighs targets, so it needs y")
        if y is not None:
            data = read_targets(data, layout, y, self.outputs, self.output_units, mask)
        with self.lock:
            return self.state.follow(data.x, data.y, data.mask, learn)

    def reset(self) -> None:
        """End the stream: the next `step` starts from the initial state."""
        with self.lock:
            self.state.stream.depth = 0

    def _examples(self, x: Series, y: Series, mask: Series | None, hidden: Series | None = None) -> Sequences:
        data, layout = read_inputs(x, self.inputs)
        wanted = None if hidden is None else (hidden, self.hidden)
        return read_targets(data, layout, y, self.outputs, self.output_units, mask, wanted).learnable()

    def _record(self, x: Series, mode: int, units: int) -> Any:
        data, layout = read_inputs(x, self.inputs)
        order = np.arange(len(data.starts) - 1) if layout.axes else np.argsort(np.diff(data.starts))
        with self.lock:
            rows = self.state.sweep(data, order[None], min(len(order), _BATCH) or 1, _STEPS, mode, units)
        return layout.arrange(rows)
