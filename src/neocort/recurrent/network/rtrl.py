"""Learning from one unending stream, with a change of the weights at every step.

Real-time recurrent learning (Williams and Zipser 1989) carries forward the sensitivity of the context
to each weight, which gives the exact gradient. The truncated form backpropagates over the latest steps.
"""

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.errors import ParameterError
from neocort.core.jit.arrays import add, as_row, copy, fill, flattened, flushed
from neocort.core.jit.compiler import compiled
from neocort.core.jit.products import add_product
from neocort.core.jit.struct import Struct, verify
from neocort.gradients.activations import SOFTMAX, slope
from neocort.gradients.dense import Dense
from neocort.gradients.optimisers import MAX_VALUE, descend
from neocort.recurrent.network.bptt import DIFFERENTIATE, LEARN
from neocort.recurrent.network.cell import (
    Cell,
    Tape,
    advance,
    backpropagate,
    is_forced,
    load_row,
    read_outputs,
    score,
    tape,
    transpose_weights,
)
from neocort.recurrent.sequences import Sequences

MAX_SENSITIVITY_BYTES = 2**30


class Stream(Struct):
    """Where a stream has got to."""

    tape: Tape
    depth: int = 0  # steps on the tape
    opening: int = 0  # the tape still reaches back to the initial state
    tracking: int = 0  # the sensitivities are those of the present context
    loss: float = 0.0
    sensitivities: Floats  # by context unit and weight; no weights until RTRL begins
    of_hidden: Floats  # the same for the hidden units
    of_outputs: Floats  # and for the outputs, if they are fed back

    stored = ("tape", "depth", "opening", "tracking", "sensitivities")
    resizable = (("sensitivities", 1),)

    def track(self, weights: int) -> None:
        """Make room for the sensitivities to this many weights, or refuse if they would be too many."""
        names = ("sensitivities", "of_hidden", "of_outputs")
        needed = sum(len(getattr(self, name)) for name in names) * weights * self.sensitivities.itemsize
        if needed > MAX_SENSITIVITY_BYTES:
            raise ParameterError(
                f"real-time recurrent learning needs {needed / 2**30:,.1f} GiB of memory for this network, "
                f"and the limit is {MAX_SENSITIVITY_BYTES >> 30} GiB: use fewer units, truncate=N, or fit"
            )
        for name in names:
            setattr(self, name, np.zeros((len(getattr(self, name)), weights), self.sensitivities.dtype))

    def resume(self, weights: int) -> None:
        """After `restore`, verify the stream, whose sensitivities are to no weights or to `weights`."""
        kept = self.sensitivities
        verify(kept.shape[1] in (0, weights) and 0 <= self.depth <= len(self.tape.hidden), "stream")
        verify({self.opening, self.tracking} <= {0, 1}, "stream")
        for values in (kept, *self.tape.export().values()):
            verify(np.abs(values) < MAX_VALUE**2, "stream")
        self.track(kept.shape[1])
        self.sensitivities[:] = kept


def stream(cell: Cell, steps: int) -> Stream:
    """A stream at its start, that keeps its latest `steps` steps."""
    context, dtype = len(cell.initial), cell.initial.dtype
    return Stream(
        tape=tape(cell, steps, 1),
        sensitivities=np.zeros((context, 0), dtype),
        of_hidden=np.zeros((len(cell.hidden.transposed), 0), dtype),
        of_outputs=np.zeros((context - cell.copied, 0), dtype),
    )


def weights_in_the_loop(cell: Cell) -> int:
    """How many weights the context depends on. They come first in the row of all weights."""
    outside = cell.output.weights.size if len(cell.initial) == cell.copied else 0
    return len(cell.descent.weights) - outside


@compiled
def _drop_oldest(rows: Floats) -> None:
    for row in range(1, len(rows)):
        copy(rows[row - 1], rows[row])


@compiled
def _make_room(cell: Cell, stream: Stream) -> None:
    tape = stream.tape
    if stream.depth == 0:
        copy(tape.senders[0, : len(cell.initial)], cell.initial)
        stream.opening, stream.tracking = 1, 0
    elif stream.depth == len(tape.hidden):
        for rows in (tape.senders, tape.hidden, tape.outputs, tape.mask):
            _drop_oldest(rows)
        stream.depth -= 1
        stream.opening = 0


@compiled
def _reset_sensitivities(stream: Stream) -> None:
    """No weight has moved the context yet, except that the first context is itself a row of weights."""
    fill(flattened(stream.sensitivities), 0.0)
    for unit in range(len(stream.sensitivities)):
        stream.sensitivities[unit, unit] = stream.opening


@compiled
def _propagate(
    layer: Dense, first: int, senders: Floats, active: Floats, below: Floats, above: Floats
) -> None:
    """A layer's sensitivities from its senders': p[k, ij] = f'(k) (sum of w[l, k] p[l, ij] + [k = j] z[i]).

    The layer's own weights start at column `first`.
    """
    units = len(above)
    fill(flattened(above), 0.0)
    add_product(above, layer.transposed, below, False)
    for unit in range(units):
        for sender in range(len(senders)):
            above[unit, first + sender * units + unit] += senders[sender]
        above[unit, first + len(senders) * units + unit] += 1
    for column in range(above.shape[1] if layer.kind == SOFTMAX else 0):
        mean = 0.0
        for unit in range(units):
            mean += active[unit] * above[unit, column]
        for unit in range(units):
            above[unit, column] -= mean
    for unit in range(units):
        gain, row = active[unit] if layer.kind == SOFTMAX else slope(layer.kind, active[unit]), above[unit]
        for column in range(len(row)):
            row[column] = flushed(gain * row[column])


@compiled
def _update_sensitivities(cell: Cell, stream: Stream) -> None:
    """Carry the sensitivities one step on. A forced output depends on no weight."""
    tape, context, copied = stream.tape, len(cell.initial), cell.copied
    _propagate(cell.hidden, context, tape.senders[0], tape.hidden[0], stream.sensitivities, stream.of_hidden)
    copy(flattened(stream.sensitivities[:copied]), flattened(stream.of_hidden))
    if context > copied:
        first = context + cell.hidden.weights.size
        _propagate(cell.output, first, tape.hidden[0], tape.outputs[0], stream.of_hidden, stream.of_outputs)
    for unit in range(context - copied):
        row, free = stream.sensitivities[copied + unit], not is_forced(cell, tape, 0, unit)
        for column in range(len(row)):
            row[column] = flushed(cell.decay * row[column] + free * stream.of_outputs[unit, column])


@compiled
def _add_gradient(cell: Cell, stream: Stream) -> float:
    """Add the newest step's derivatives to the gradient. Returns the weight of its targets."""
    tape, tracked = stream.tape, stream.sensitivities.shape[1]
    fill(flattened(tape.output_deltas), 0.0)
    fill(flattened(tape.hidden_deltas), 0.0)
    loss, weight = score(cell, tape, stream.depth - 1, stream.depth)
    stream.loss += loss
    transpose_weights(cell)
    if tracked and not stream.tracking:
        _reset_sensitivities(stream)
    if weight > 0:
        backpropagate(cell, tape, stream.depth)
        if tracked:
            gradient = as_row(cell.descent.gradient[:tracked])
            add_product(gradient, tape.context_errors, stream.sensitivities, False)
        elif stream.opening:
            add(cell.initial_gradient, tape.context_errors[0])
    if tracked:
        _update_sensitivities(cell, stream)
    return weight


@compiled(entry=True)
def follow(
    cell: Cell, stream: Stream, x: Floats, y: Floats, mask: Floats, mode: int, outputs: Floats
) -> bool:
    """Take the rows in turn, and put the answers in `outputs`. False if learning diverged."""
    for row in range(len(x)):
        _make_room(cell, stream)
        load_row(cell, stream.tape, stream.depth, x, y, mask, row)
        advance(cell, stream.tape, stream.depth)
        read_outputs(cell, stream.tape, stream.depth, outputs[row])
        stream.depth += 1
        weight = _add_gradient(cell, stream) if mode >= DIFFERENTIATE else 0.0
        stream.tracking = mode >= DIFFERENTIATE and stream.sensitivities.shape[1] > 0
        if mode == LEARN and weight > 0 and not descend(cell.descent, 1.0):
            return False
    return True


def differentiate(cell: Cell, data: Sequences) -> float:
    """Add the derivatives of whole sequences to the gradient, and return their summed loss."""
    own = stream(cell, 1)
    own.track(weights_in_the_loop(cell))
    for x, y, mask in zip(*(np.split(rows, data.starts[1:-1]) for rows in data[:3]), strict=True):
        own.depth = 0
        follow(cell, own, x, y, mask, DIFFERENTIATE, np.empty_like(y))
    return own.loss
