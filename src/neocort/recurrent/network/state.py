"""All of a recurrent network's state: how it is made, and how the kernels are run on it."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Arrays, Floats, Integers
from neocort.core.errors import InputError
from neocort.core.jit.struct import Struct, take, verify
from neocort.gradients.activations import ACTIVATIONS, LOGISTIC
from neocort.gradients.losses import LOSSES
from neocort.gradients.optimisers import DivergenceError, descent, split
from neocort.recurrent.network.bptt import LEARN, OUTPUTS, sweep
from neocort.recurrent.network.cell import Connections, Tape, Wiring, tape
from neocort.recurrent.network.rtrl import Stream, follow, stream, weights_in_the_loop
from neocort.recurrent.scaling import unscaled
from neocort.recurrent.sequences import Sequences

if TYPE_CHECKING:
    from neocort.recurrent.network import RecurrentNet

MOST_TAPE_BYTES = 2**31

_LARGEST_IN_DOUBLE = 64
_GAIN = 0.8


class Recurrent(Struct):
    """The weights, the stream, and what the latest `fit` left."""

    truncate: int  # 0 for never
    settled: int = 0  # it has learned something, so its output units and scales stay as they are
    wiring: Wiring
    stream: Stream
    tape: Tape  # working room for batches
    curve: Floats
    attempts: NDArray[np.int64]

    stored = ("wiring", "stream", "settled")

    def window(self, data: Sequences, size: int) -> int:
        """The steps to backpropagate through in batches of `size`, unless their stack would be too large."""
        longest = len(data.x) if len(data.starts) == 2 else int(np.diff(data.starts).max())
        window, (outputs, hidden) = min(longest, self.truncate or longest), self.wiring.output.reverse.shape
        row = (data.x.shape[1] + 3 * hidden + 5 * outputs) * self.wiring.initial.itemsize
        if (needed := window * size * row) > MOST_TAPE_BYTES:
            raise InputError(
                f"backpropagating through {size} x {window:,} steps needs {needed / 2**30:,.1f} GiB, "
                f"and the limit is {MOST_TAPE_BYTES >> 30} GiB: set truncate, or use smaller batches"
            )
        return window

    def sweep(
        self, data: Sequences, orders: Integers, size: int, window: int, aim: int, units: int = 0
    ) -> Floats:
        """`through_time.sweep`. Returns the activities of so many units, or else each epoch's summed loss."""
        rows, width = len(self.tape.hidden), len(self.tape.spare)
        if rows < window * size or width < size:
            width = max(width, size)
            self.tape = tape(self.wiring, -(-max(rows, window * size) // width), width)
        records = np.empty((len(data.x), units)) if units else np.zeros((len(orders), 1))
        sweep(self.wiring, self.tape, data, orders, size, window, aim, records)
        return records if units else records[:, 0]

    def follow(self, x: Floats, y: Floats, mask: Floats, learn: bool) -> NDArray[np.float64]:
        """`real_time.follow`. The sensitivities are carried from the first target on."""
        tracking = self.stream.sensitivities.shape[1] > 0
        outputs = np.empty((len(x), len(self.wiring.outputs.shift)))
        if learn and len(y):
            if not (tracking or self.truncate):
                self.stream.track(weights_in_the_loop(self.wiring))
            self.settled = 1
        aim = LEARN if learn and (len(y) or tracking) else OUTPUTS
        if not follow(self.wiring, self.stream, x, y, mask, aim, outputs):
            raise self.diverged()
        return outputs

    def clear(self) -> None:
        """End the stream, and give back all working room."""
        self.stream, self.tape = stream(self.wiring, self.truncate or 1), tape(self.wiring, 0, 0)

    def diverged(self) -> DivergenceError:
        """Drop all that a runaway gradient has touched, and give the error to raise."""
        self.wiring.descent.forget()
        self.clear()
        return DivergenceError(self.wiring.descent.rate)

    def export(self) -> Arrays:
        return super().export() | {"curve": self.curve.copy(), "attempts": self.attempts.copy()}

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        self.stream.resume(arrays, "stream.", 0 if self.truncate else weights_in_the_loop(self.wiring))
        self.curve = take(arrays, "curve", np.float64, (None,)).copy()
        self.attempts = take(arrays, "attempts", np.int64, (None,)).copy()
        verify((self.attempts >= 0) & (self.attempts <= len(self.curve)), "learning curve")


def shapes(inputs: int, hidden: int, outputs: int, feedback: str) -> list[tuple[int, int]]:
    """Of the initial context, the hidden weights and the output weights."""
    context = hidden * (feedback != "output") + outputs * (feedback != "hidden")
    return [(1, context), (context + inputs + 1, hidden), (hidden + 1, outputs)]


def new_state(network: "RecurrentNet") -> Recurrent:
    """The state of a network that has learned nothing."""
    parts = shapes(network.inputs, network.hidden, network.outputs, network.feedback)
    rate = network.rate or (0.1 if network.optimiser == "momentum" else min(0.02, 0.4 / network.hidden))
    dtype = network.precision or ("double" if network.hidden <= _LARGEST_IN_DOUBLE else "single")
    size, clip = sum(map(math.prod, parts)), network.clip or math.inf
    every = descent(size, network.optimiser, rate, network.momentum, clip, dtype)
    weights, gradient = split(every.weights, parts), split(every.gradient, parts)

    def connections(layer: int, kind: str) -> Connections:
        reverse = np.zeros((parts[layer][1], parts[layer - 1][1]), dtype)
        return Connections(
            kind=ACTIVATIONS.index(kind), weights=weights[layer], gradient=gradient[layer], reverse=reverse
        )

    wiring = Wiring(
        loss=LOSSES.index(network.loss),
        copied=0 if network.feedback == "output" else network.hidden,
        decay=network.decay,
        forced=network.teacher_forcing,
        descent=every,
        initial=weights[0][0],
        initial_gradient=gradient[0][0],
        hidden=connections(1, network.activation),
        output=connections(2, network.output.replace("auto", "linear")),
        inputs=unscaled(network.inputs),
        outputs=unscaled(network.outputs),
    )
    scramble(wiring, np.random.default_rng(network.seed), network.spread)
    return Recurrent(
        truncate=network.truncate or 0,
        wiring=wiring,
        stream=stream(wiring, network.truncate or 1),
        tape=tape(wiring, 0, 0),
        curve=np.zeros(0),
        attempts=np.zeros(0, np.int64),
    )


def scramble(wiring: Wiring, random: np.random.Generator, spread: float | None, gain: float = 1) -> None:
    """Draw new weights, with this standard deviation or with one that follows `gain` and the fan-in."""
    context = len(wiring.initial)
    for block in (wiring.hidden.weights[:context], wiring.hidden.weights[context:], wiring.output.weights):
        block[:] = random.normal(
            0, gain * _GAIN * len(block) ** -0.5 if spread is None else spread, block.shape
        )
    wiring.initial[:] = 0
    wiring.initial[: wiring.copied] = 0.5 * (wiring.hidden.kind == LOGISTIC)
