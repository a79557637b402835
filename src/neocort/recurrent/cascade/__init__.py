"""Recurrent cascade-correlation, as users call it."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.checks import LARGEST_SEED, choice, real, whole
from neocort.core.jit.struct import Struct, verify
from neocort.core.model import Model
from neocort.gradients.activations import ACTIVATIONS, LINEAR, activate
from neocort.gradients.dense import accumulate, forward
from neocort.gradients.losses import MATCHING, evaluate_loss
from neocort.gradients.optimisers import MAX_VALUE
from neocort.recurrent.cascade.candidates import activities_of, correlate
from neocort.recurrent.cascade.quickprop import minimise
from neocort.recurrent.scaling import Scaling, output_kind, standardise, unscaled
from neocort.recurrent.sequences import Sequences, Series, read_inputs, read_targets

MAX_UNITS = 4096

_OUTPUT_RATE, _OUTPUT_EPOCHS = 1.0, 150
_CANDIDATE_RATE, _CANDIDATE_EPOCHS = 5.0, 150
_PATIENCE = 16
_SPREAD = 1.0
_MARGIN, _LINEAR_MARGIN = 0.4, 0.1


class Cascade(Struct):
    """The weights. The senders are the inputs and then the hidden units, in order of arrival."""

    kind: int
    fitted: int = 0  # it has been fitted, so its output units and scales stay as they are
    inputs: Scaling
    outputs: Scaling
    hidden: Floats  # by sender, bias and loop, and by unit; zero from a unit's own place on
    output: Floats  # by sender and bias, and by output
    curve: Floats  # by epoch: the mean loss, and the hidden units

    stored = ("kind", "fitted", "inputs", "outputs", "hidden", "output", "curve")
    resizable = (("hidden", 0), ("hidden", 1), ("output", 0), ("curve", 0))

    def validate(self) -> None:
        senders = len(self.inputs.shift) + self.hidden.shape[1]
        verify((len(self.hidden), len(self.output)) == (senders + 2, senders + 1), "layout")
        verify(0 <= self.kind < len(ACTIVATIONS), "kind of output unit")
        verify([(np.abs(each) < MAX_VALUE**2).all() for each in (self.hidden, self.output)], "weights")
        verify(np.abs(self.curve[:, 1]) <= MAX_UNITS, "learning curve")


@dataclass(frozen=True, eq=False)
class CascadeNet(Model[Cascade]):
    """A recurrent network that starts with no hidden units, and adds one at a time.

    The outputs learn until they stall. Then a pool of candidates, each with a loop to itself and a weight
    from every input and earlier unit, learns to follow the remaining error. The best is frozen into the
    network. Quickprop trains both, on all sequences at once.

    Args:
        inputs, outputs: The numbers of units.
        seed: Decides the candidates' first weights.
        output: The output units, as for `RecurrentNet`.
        candidates: The size of the pool.
        max_hidden: `fit` stops at this many hidden units.

    >>> bits = np.random.default_rng(0).integers(2, size=(50, 6, 1))
    >>> any_so_far = CascadeNet(1, 1).fit(bits, bits.cumsum(axis=1) > 0)
    >>> any_so_far.predict([0, 0, 1, 0, 0]).round().ravel()
    array([0., 0., 1., 1., 1.])

    Fahlman 1991, "The recurrent cascade-correlation architecture".
    """

    inputs: int = 1
    outputs: int = 1
    seed: int = 0
    _: KW_ONLY
    output: str = "auto"
    candidates: int = 8
    max_hidden: int = 32

    def _checked(self) -> dict[str, Any]:
        sizes = ("inputs", "outputs", "candidates")
        return {name: whole(name, getattr(self, name), 1, MAX_UNITS) for name in sizes} | {
            "seed": whole("seed", self.seed, 0, LARGEST_SEED),
            "output": choice("output", self.output, ("auto", *ACTIVATIONS)),
            "max_hidden": whole("max_hidden", self.max_hidden, 0, MAX_UNITS),
        }

    def _new_state(self) -> Cascade:
        return Cascade(
            kind=ACTIVATIONS.index(self.output.replace("auto", "linear")),
            inputs=unscaled(self.inputs),
            outputs=unscaled(self.outputs),
            hidden=np.zeros((self.inputs + 2, 0)),
            output=np.zeros((self.inputs + 1, self.outputs)),
            curve=np.zeros((0, 2)),
        )

    @property
    def hidden(self) -> int:
        """How many hidden units it has now."""
        return int(self.state.hidden.shape[1])

    @property
    def curve(self) -> Floats:
        """The mean loss in each epoch of the latest `fit`, the candidates' epochs too."""
        return self.state.curve[:, 0].copy()

    @property
    def growth(self) -> Integers:
        """How many hidden units it had in each epoch of `curve`."""
        return self.state.curve[:, 1].astype(np.int64)

    def fit(self, x: Series, y: Series, mask: Series | None = None, *, margin: float | None = None) -> Self:
        """Add units until every output is within `margin` of its target. Units from an earlier call stay.

        The data is as for `RecurrentNet.fit`. The margin is by default 0.4, or for linear outputs a
        tenth of the targets' standard deviation.
        """
        state, (data, layout) = self.state, read_inputs(x, self.inputs)
        data = read_targets(data, layout, y, self.outputs, ACTIVATIONS[state.kind], mask).learnable()
        margin = None if margin is None else real("margin", margin, 0)
        with self.lock:
            if not state.fitted:
                state.kind, state.fitted = output_kind(self.output, data.y, data.mask), 1
                standardise(state.inputs, state.outputs, state.kind, data)
            usual = _LINEAR_MARGIN if state.kind == LINEAR else _MARGIN
            allowed = usual if margin is None else margin / state.outputs.scale
            senders, y, curve = self._senders(data), state.outputs.inward(data.y), []
            while True:
                losses = self._train_outputs(senders, y, data.mask)
                curve += [(loss, self.hidden) for loss in losses]
                errors = self._outputs(senders) - y
                if (np.abs(errors) * (data.mask > 0) <= allowed).all() or self.hidden >= self.max_hidden:
                    break
                senders, epochs = self._recruit(senders, data.starts, errors * data.mask)
                curve += [(min(losses), self.hidden - 1)] * epochs
            state.curve = np.array(curve)
        return self

    def predict(self, x: Series) -> Any:
        """The outputs at every step, arranged as `x` was."""
        data, layout = read_inputs(x, self.inputs)
        with self.lock:
            return layout.arrange(self.state.outputs.outward(self._outputs(self._senders(data))))

    def activities(self, x: Series) -> Any:
        """The hidden units' activities at every step, arranged likewise."""
        data, layout = read_inputs(x, self.inputs)
        with self.lock:
            return layout.arrange(self._senders(data)[:, self.inputs :])

    def _senders(self, data: Sequences) -> Floats:
        senders = np.hstack([self.state.inputs.inward(data.x), np.zeros((len(data.x), self.hidden))])
        for column, weights in enumerate(self.state.hidden.T, self.inputs):
            senders[:, column] = activities_of(weights[:, None].copy(), senders, data.starts)[:, 0]
        return senders

    def _outputs(self, senders: Floats) -> Floats:
        outputs = np.empty((len(senders), self.outputs))
        forward(self.state.output, senders, outputs)
        activate(self.state.kind, outputs)
        return outputs

    def _train_outputs(self, senders: Floats, y: Floats, mask: Floats) -> list[float]:
        shares, deltas = mask * self.outputs / mask.sum(), np.empty_like(y)

        def objective() -> tuple[float, Floats]:
            loss = evaluate_loss(MATCHING, self.state.kind, self._outputs(senders), y, shares, deltas)
            accumulate(gradient := np.zeros_like(self.state.output), senders, deltas)
            return loss, gradient

        return minimise(self.state.output, objective, _OUTPUT_RATE, _OUTPUT_EPOCHS, _PATIENCE)

    def _recruit(self, senders: Floats, starts: Integers, errors: Floats) -> tuple[Floats, int]:
        """Train a pool and install its best unit. Returns the senders with it, and the epochs taken."""
        state, count = self.state, senders.shape[1]
        random = np.random.default_rng([self.seed, count])
        pool = random.uniform(-_SPREAD, _SPREAD, (count + 2, self.candidates))
        residuals = errors - errors.mean(axis=0)
        residuals /= np.abs(residuals).sum() or 1

        def objective() -> tuple[float, Floats]:
            scores, gradient = correlate(pool, senders, starts, residuals)
            return -scores.max(), -gradient

        epochs = len(minimise(pool, objective, _CANDIDATE_RATE / count, _CANDIDATE_EPOCHS, _PATIENCE))
        winner = pool[:, [correlate(pool, senders, starts, residuals)[0].argmax()]].copy()
        state.hidden = np.ascontiguousarray(np.insert(np.hstack([state.hidden, winner]), count, 0, axis=0))
        state.output = np.insert(state.output, count, 0, axis=0)
        return np.hstack([senders, activities_of(winner, senders, starts)]), epochs
