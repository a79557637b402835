"""All of a recurrent network's state: how it is made, and how the kernels are run on it."""

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.errors import InputError
from neocort.core.jit.struct import Struct, fresh, verify
from neocort.gradients.activations import LOGISTIC
from neocort.gradients.optimisers import DivergenceError
from neocort.recurrent.network.bptt import LEARN, OUTPUTS, sweep
from neocort.recurrent.network.cell import Cell, Tape, tape
from neocort.recurrent.network.rtrl import Stream, follow, stream, weights_in_the_loop
from neocort.recurrent.sequences import Sequences

MAX_TAPE_BYTES = 2**31

_GAIN = 0.8


class Recurrent(Struct):
    """The weights, the stream, and what the latest `fit` left."""

    truncate: int  # 0 for never
    fitted: int = 0  # it has learned something, so its output units and scales stay as they are
    cell: Cell
    stream: Stream
    tape: Tape  # working room for batches
    curve: Floats = fresh(np.zeros, 0)
    attempts: Integers = fresh(np.zeros, 0, np.int64)

    stored = ("cell", "stream", "fitted", "curve", "attempts")
    resizable = (("curve", 0), ("attempts", 0))

    def window(self, data: Sequences, size: int) -> int:
        """The steps to backpropagate through in batches of `size`, unless their tape would be too large."""
        longest = len(data.x) if len(data.starts) == 2 else int(np.diff(data.starts).max())
        window, (outputs, hidden) = min(longest, self.truncate or longest), self.cell.output.transposed.shape
        row = (data.x.shape[1] + 3 * hidden + 5 * outputs) * self.cell.initial.itemsize
        if (needed := window * size * row) > MAX_TAPE_BYTES:
            raise InputError(
                f"backpropagating through {size} x {window:,} steps needs {needed / 2**30:,.1f} GiB, "
                f"and the limit is {MAX_TAPE_BYTES >> 30} GiB: set truncate, or use smaller batches"
            )
        return window

    def sweep(
        self, data: Sequences, orders: Integers, size: int, window: int, mode: int, units: int = 0
    ) -> Floats:
        """`bptt.sweep`. Returns the activities of so many units, or else each epoch's summed loss."""
        rows, width = len(self.tape.hidden), len(self.tape.fed_errors)
        if rows < window * size or width < size:
            width = max(width, size)
            self.tape = tape(self.cell, -(-max(rows, window * size) // width), width)
        records = np.empty((len(data.x), units)) if units else np.zeros((len(orders), 1))
        sweep(self.cell, self.tape, data, orders, size, window, mode, records)
        return records if units else records[:, 0]

    def follow(self, x: Floats, y: Floats, mask: Floats, learn: bool) -> Floats:
        """`rtrl.follow`. The sensitivities are carried from the first target on."""
        tracking = self.stream.sensitivities.shape[1] > 0
        outputs = np.empty((len(x), len(self.cell.outputs.shift)))
        if learn and len(y):
            if not (tracking or self.truncate):
                self.stream.track(weights_in_the_loop(self.cell))
            self.fitted = 1
        mode = LEARN if learn and (len(y) or tracking) else OUTPUTS
        if not follow(self.cell, self.stream, x, y, mask, mode, outputs):
            raise self.diverged()
        return outputs

    def clear(self) -> None:
        """End the stream, and give back all working room."""
        self.stream, self.tape = stream(self.cell, self.truncate or 1), tape(self.cell, 0, 0)

    def diverged(self) -> DivergenceError:
        """Drop all that a runaway gradient has touched, and give the error to raise."""
        self.cell.descent.reset()
        self.clear()
        return DivergenceError(self.cell.descent.rate)

    def validate(self) -> None:
        self.stream.resume(0 if self.truncate else weights_in_the_loop(self.cell))
        verify((self.attempts >= 0) & (self.attempts <= len(self.curve)), "learning curve")


def shapes(inputs: int, hidden: int, outputs: int, feedback: str) -> list[tuple[int, int]]:
    """Of the initial context, the hidden weights and the output weights."""
    context = hidden * (feedback != "output") + outputs * (feedback != "hidden")
    return [(1, context), (context + inputs + 1, hidden), (hidden + 1, outputs)]


def initialise(cell: Cell, random: np.random.Generator, spread: float | None, gain: float = 1) -> None:
    """Draw new weights, with this standard deviation or with one that follows `gain` and the fan-in."""
    context = len(cell.initial)
    for block in (cell.hidden.weights[:context], cell.hidden.weights[context:], cell.output.weights):
        deviation = gain * _GAIN * len(block) ** -0.5 if spread is None else spread
        block[:] = random.normal(0, deviation, block.shape)
    cell.initial[:] = 0
    cell.initial[: cell.copied] = 0.5 * (cell.hidden.kind == LOGISTIC)
