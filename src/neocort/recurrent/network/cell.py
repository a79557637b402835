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
from neocort.gradients.losses import evaluate_loss
from neocort.gradients.optimisers import Descent
from neocort.recurrent.scaling import Scaling


class Cell(Struct):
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
    """Each step's activities. With `width` sequences side by side, step t starts at row t * width."""

    width: int = 1
    senders: Floats  # the context and then the inputs, for one step more than the others
    hidden: Floats
    hidden_deltas: Floats
    outputs: Floats
    output_deltas: Floats
    targets: Floats
    mask: Floats
    context_errors: Floats  # by sequence: the errors of the context
    fed_errors: Floats  # by sequence and output

    stored = ("senders", "hidden", "outputs", "mask")


def tape(cell: Cell, steps: int, width: int) -> Tape:
    """Room for `steps` steps of `width` sequences."""
    senders, context, rows = len(cell.hidden.weights) - 1, len(cell.initial), steps * width
    outputs, hidden = cell.output.transposed.shape
    shapes = {"senders": (rows + width, senders)}
    shapes |= {"context_errors": (width, context), "fed_errors": (width, outputs)}
    shapes |= dict.fromkeys(("hidden", "hidden_deltas"), (rows, hidden))
    shapes |= dict.fromkeys(("outputs", "output_deltas", "targets", "mask"), (rows, outputs))
    arrays: dict[str, Any] = {name: aligned(shape, cell.initial.dtype) for name, shape in shapes.items()}
    return Tape(**arrays)


@compiled
def load_row(cell: Cell, tape: Tape, row: int, x: Floats, y: Floats, weights: Floats, source: int) -> None:
    """Put a row of the data, scaled, on a row of the tape. A negative `source` is past a sequence's end."""
    inputs, mask = tape.senders[row, len(cell.initial) :], tape.mask[row]
    for unit in range(len(inputs)):
        value = x[source, unit] if source >= 0 else cell.inputs.shift[unit]
        inputs[unit] = (value - cell.inputs.shift[unit]) / cell.inputs.scale[unit]
    if source < 0 or len(y) == 0:
        fill(mask, 0.0)
        return
    for unit in range(len(mask)):
        mask[unit] = weights[source, unit]
        tape.targets[row, unit] = (y[source, unit] - cell.outputs.shift[unit]) / cell.outputs.scale[unit]


@compiled
def read_outputs(cell: Cell, tape: Tape, row: int, outputs: Floats) -> None:
    """Put a row of the tape's outputs in `outputs`, in the user's scale."""
    for unit in range(len(outputs)):
        outputs[unit] = tape.outputs[row, unit] * cell.outputs.scale[unit] + cell.outputs.shift[unit]


@compiled
def is_forced(cell: Cell, tape: Tape, row: int, unit: int) -> bool:
    """Whether an output's target is fed back in its place."""
    return bool(cell.forced != 0 and tape.mask[row, unit] > 0)


@compiled
def advance(cell: Cell, tape: Tape, step: int) -> None:
    """Find one step's activities, and the next step's context."""
    first, last = step * tape.width, (step + 1) * tape.width
    hidden, outputs = tape.hidden[first:last], tape.outputs[first:last]
    forward(cell.hidden.weights, tape.senders[first:last], hidden)
    activate(cell.hidden.kind, hidden)
    forward(cell.output.weights, hidden, outputs)
    activate(cell.output.kind, outputs)
    copied = cell.copied
    for row in range(first, last):
        old, new = tape.senders[row], tape.senders[row + tape.width]
        copy(new[:copied], tape.hidden[row])
        for unit in range(len(cell.initial) - copied):
            fed = tape.targets[row, unit] if is_forced(cell, tape, row, unit) else tape.outputs[row, unit]
            new[copied + unit] = cell.decay * old[copied + unit] + fed


@compiled
def _add_context_errors(cell: Cell, tape: Tape, first: int) -> None:
    """Hand the next context's errors to the units that it was made from."""
    copied, last = cell.copied, first + tape.width
    for lane in range(tape.width):
        add(tape.hidden_deltas[first + lane, :copied], tape.context_errors[lane])
        fill(tape.context_errors[lane, :copied], 0.0)
        errors = tape.context_errors[lane, copied:]
        for unit in range(len(errors)):
            tape.fed_errors[lane, unit] = 0 if is_forced(cell, tape, first + lane, unit) else errors[unit]
            errors[unit] *= cell.decay
    if copied < len(cell.initial):
        pull_back(cell.output.kind, tape.outputs[first:last], tape.fed_errors[: tape.width])
        add(flattened(tape.output_deltas[first:last]), flattened(tape.fed_errors))


@compiled
def transpose_weights(cell: Cell) -> None:
    """Bring the transposed weights up to date."""
    transpose(cell.hidden.weights, cell.hidden.transposed)
    transpose(cell.output.weights, cell.output.transposed)


@compiled
def backpropagate(cell: Cell, tape: Tape, steps: int) -> None:
    """Pass the errors back along the tape, and add each step's derivatives to the gradient.

    It starts from the loss's own output deltas and hidden errors, and leaves the errors of the first
    context in `tape.context_errors`.
    """
    context_errors, rows = tape.context_errors[: tape.width], steps * tape.width
    fill(flattened(context_errors), 0.0)
    for step in range(steps - 1, -1, -1):
        first, last = step * tape.width, (step + 1) * tape.width
        deltas = tape.hidden_deltas[first:last]
        _add_context_errors(cell, tape, first)
        backward(cell.output.transposed, tape.output_deltas[first:last], deltas)
        pull_back(cell.hidden.kind, tape.hidden[first:last], deltas)
        backward(cell.hidden.transposed, deltas, context_errors)
    accumulate(cell.hidden.gradient, tape.senders[:rows], tape.hidden_deltas[:rows])
    accumulate(cell.output.gradient, tape.hidden[:rows], tape.output_deltas[:rows])


@compiled
def score(cell: Cell, tape: Tape, first: int, last: int) -> tuple[float, float]:
    """Find some rows' output deltas. Returns their loss, and how many steps' worth of targets they had."""
    mask, weight = tape.mask[first:last], 0.0
    for each in flattened(mask):
        weight += each
    outputs, deltas = tape.outputs[first:last], tape.output_deltas[first:last]
    loss = evaluate_loss(cell.loss, cell.output.kind, outputs, tape.targets[first:last], mask, deltas)
    return loss, weight / mask.shape[1]
