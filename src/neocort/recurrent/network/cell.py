"""A recurrent network's state, and one time step through it in each direction.

    hidden(t) = f([context(t), input(t), 1] @ hidden weights)
    output(t) = g([hidden(t), 1] @ output weights)

The context is what is fed back: the hidden activities of the step before, a decaying sum of the
earlier outputs, or the one beside the other. Its first value is learned.
"""

from typing import Any

import numpy as np

from neocort.core.arrays import Arrays, Floats
from neocort.core.jit.arrays import add, copy, fill, flattened
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, aligned, take, verify
from neocort.gradients.activations import ACTIVATIONS, activate, pull_back
from neocort.gradients.dense import Dense, accumulate, backward, forward, transpose
from neocort.gradients.losses import compare
from neocort.gradients.optimisers import Descent
from neocort.recurrent.scaling import Scaling


class Wiring(Struct):
    """The weights, as views of `descent`, and how they are used."""

    loss: int
    copied: int  # hidden units in the context; the rest of it holds the outputs
    decay: float
    forced: int  # targets take the outputs' place in the context
    jitter: float = 0.0  # the hidden units in the context are off by up to this much
    descent: Descent
    initial: Floats
    initial_gradient: Floats
    hidden: Dense
    output: Dense
    inputs: Scaling
    outputs: Scaling

    stored = ("descent", "inputs", "outputs")

    def export(self) -> Arrays:
        return super().export() | {"kind": np.array(self.output.kind)}

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        self.output.kind = int(take(arrays, "kind", np.int64, ()))
        verify(0 <= self.output.kind < len(ACTIVATIONS), "kind of output unit")


class Tape(Struct):
    """The stack of activities. With `width` sequences side by side, step t starts at row t * width."""

    width: int = 1
    senders: Floats  # the context and then the inputs, for one step more than the others
    hidden: Floats
    hidden_deltas: Floats
    outputs: Floats
    output_deltas: Floats
    targets: Floats
    mask: Floats
    returned: Floats  # by sequence: the errors of the context
    spare: Floats  # by sequence and output

    stored = ("senders", "hidden", "outputs", "mask")


def tape(wiring: Wiring, steps: int, width: int) -> Tape:
    """Room for `steps` steps of `width` sequences."""
    senders, context, rows = len(wiring.hidden.weights) - 1, len(wiring.initial), steps * width
    outputs, hidden = wiring.output.reverse.shape
    shapes = {"senders": (rows + width, senders), "returned": (width, context), "spare": (width, outputs)}
    shapes |= dict.fromkeys(("hidden", "hidden_deltas"), (rows, hidden))
    shapes |= dict.fromkeys(("outputs", "output_deltas", "targets", "mask"), (rows, outputs))
    arrays: dict[str, Any] = {name: aligned(shape, wiring.initial.dtype) for name, shape in shapes.items()}
    return Tape(**arrays)


@compiled
def present(wiring: Wiring, tape: Tape, row: int, x: Floats, y: Floats, weights: Floats, source: int) -> None:
    """Put a row of the data, scaled, on a row of the tape. A negative `source` is past a sequence's end."""
    inputs, mask = tape.senders[row, len(wiring.initial) :], tape.mask[row]
    for unit in range(len(inputs)):
        value = x[source, unit] if source >= 0 else wiring.inputs.shift[unit]
        inputs[unit] = (value - wiring.inputs.shift[unit]) / wiring.inputs.scale[unit]
    if source < 0 or len(y) == 0:
        fill(mask, 0.0)
        return
    for unit in range(len(mask)):
        mask[unit] = weights[source, unit]
        tape.targets[row, unit] = (y[source, unit] - wiring.outputs.shift[unit]) / wiring.outputs.scale[unit]


@compiled
def report(wiring: Wiring, tape: Tape, row: int, outputs: Floats) -> None:
    """Put a row of the tape's outputs in `outputs`, in the user's scale."""
    for unit in range(len(outputs)):
        outputs[unit] = tape.outputs[row, unit] * wiring.outputs.scale[unit] + wiring.outputs.shift[unit]


@compiled
def is_forced(wiring: Wiring, tape: Tape, row: int, unit: int) -> bool:
    """Whether an output's target is fed back in its place."""
    return bool(wiring.forced != 0 and tape.mask[row, unit] > 0)


@compiled
def advance(wiring: Wiring, tape: Tape, step: int) -> None:
    """Find one step's activities, and the next step's context."""
    first, last = step * tape.width, (step + 1) * tape.width
    hidden, outputs = tape.hidden[first:last], tape.outputs[first:last]
    forward(wiring.hidden.weights, tape.senders[first:last], hidden)
    activate(wiring.hidden.kind, hidden)
    forward(wiring.output.weights, hidden, outputs)
    activate(wiring.output.kind, outputs)
    copied = wiring.copied
    for row in range(first, last):
        old, new = tape.senders[row], tape.senders[row + tape.width]
        copy(new[:copied], tape.hidden[row])
        for unit in range(len(wiring.initial) - copied):
            fed = tape.targets[row, unit] if is_forced(wiring, tape, row, unit) else tape.outputs[row, unit]
            new[copied + unit] = wiring.decay * old[copied + unit] + fed


@compiled
def _receive(wiring: Wiring, tape: Tape, first: int) -> None:
    """Hand the next context's errors to the units that it was made from."""
    copied, last = wiring.copied, first + tape.width
    for lane in range(tape.width):
        add(tape.hidden_deltas[first + lane, :copied], tape.returned[lane])
        fill(tape.returned[lane, :copied], 0.0)
        errors = tape.returned[lane, copied:]
        for unit in range(len(errors)):
            tape.spare[lane, unit] = 0 if is_forced(wiring, tape, first + lane, unit) else errors[unit]
            errors[unit] *= wiring.decay
    if copied < len(wiring.initial):
        pull_back(wiring.output.kind, tape.outputs[first:last], tape.spare[: tape.width])
        add(flattened(tape.output_deltas[first:last]), flattened(tape.spare))


@compiled
def reverse_weights(wiring: Wiring) -> None:
    """Bring the transposed weights up to date."""
    transpose(wiring.hidden.weights, wiring.hidden.reverse)
    transpose(wiring.output.weights, wiring.output.reverse)


@compiled
def unwind(wiring: Wiring, tape: Tape, steps: int) -> None:
    """Pass the errors down the stack, and add each step's derivatives to the gradient.

    It starts from the loss's own output deltas and hidden errors, and leaves the errors of the first
    context in `tape.returned`.
    """
    returned, rows = tape.returned[: tape.width], steps * tape.width
    fill(flattened(returned), 0.0)
    for step in range(steps - 1, -1, -1):
        first, last = step * tape.width, (step + 1) * tape.width
        deltas = tape.hidden_deltas[first:last]
        _receive(wiring, tape, first)
        backward(wiring.output.reverse, tape.output_deltas[first:last], deltas)
        pull_back(wiring.hidden.kind, tape.hidden[first:last], deltas)
        backward(wiring.hidden.reverse, deltas, returned)
    accumulate(wiring.hidden.gradient, tape.senders[:rows], tape.hidden_deltas[:rows])
    accumulate(wiring.output.gradient, tape.hidden[:rows], tape.output_deltas[:rows])


@compiled
def score(wiring: Wiring, tape: Tape, first: int, last: int) -> tuple[float, float]:
    """Find some rows' output deltas. Returns their loss, and how many steps' worth of targets they had."""
    mask, weight = tape.mask[first:last], 0.0
    for each in flattened(mask):
        weight += each
    outputs, deltas = tape.outputs[first:last], tape.output_deltas[first:last]
    loss = compare(wiring.loss, wiring.output.kind, outputs, tape.targets[first:last], mask, deltas)
    return loss, weight / mask.shape[1]
