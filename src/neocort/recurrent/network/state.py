"""All of a recurrent network's state: how it is made, and how the kernels are run on it."""

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.errors import InputError
from neocort.core.jit.struct import Struct, fresh, verify
from neocort.gradients.activations import LOGISTIC
from neocort.gradients.optimisers import DivergenceError
from neocort.recurrent.network.bptt import LEARN, OUTPUTS, sweep
from neocort.recurrent.network.cell import Tape, Wiring, tape
from neocort.recurrent.network.rtrl import Stream, follow, stream, weights_in_the_loop
from neocort.recurrent.sequences import Sequences

MOST_TAPE_BYTES = 2**31

_GAIN = 0.8


class Recurrent(Struct):
    """The weights, the stream, and what the latest `fit` left."""

    truncate: int  # 0 for never
    settled: int = 0  # it has learned something, so its output units and scales stay as they are
    wiring: Wiring
    stream: Stream
    tape: Tape  # working room for batches
    curve: Floats = fresh(np.zeros, 0)
    attempts: Integers = fresh(np.zeros, 0, np.int64)

    stored = ("wiring", "stream", "settled", "curve", "attempts")
    resizable = (("curve", 0), ("attempts", 0))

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

    def follow(self, x: Floats, y: Floats, mask: Floats, learn: bool) -> Floats:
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

    def validate(self) -> None:
        self.stream.resume(0 if self.truncate else weights_in_the_loop(self.wiring))
        verify((self.attempts >= 0) & (self.attempts <= len(self.curve)), "learning curve")


def shapes(inputs: int, hidden: int, outputs: int, feedback: str) -> list[tuple[int, int]]:
    """Of the initial context, the hidden weights and the output weights."""
    context = hidden * (feedback != "output") + outputs * (feedback != "hidden")
    return [(1, context), (context + inputs + 1, hidden), (hidden + 1, outputs)]


def scramble(wiring: Wiring, random: np.random.Generator, spread: float | None, gain: float = 1) -> None:
    """Draw new weights, with this standard deviation or with one that follows `gain` and the fan-in."""
    context = len(wiring.initial)
    for block in (wiring.hidden.weights[:context], wiring.hidden.weights[context:], wiring.output.weights):
        deviation = gain * _GAIN * len(block) ** -0.5 if spread is None else spread
        block[:] = random.normal(0, deviation, block.shape)
    wiring.initial[:] = 0
    wiring.initial[: wiring.copied] = 0.5 * (wiring.hidden.kind == LOGISTIC)
