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
from neocort.gradients.optimisers import LARGEST, descend
from neocort.recurrent.network.bptt import DIFFERENTIATE, LEARN
from neocort.recurrent.network.cell import (
    Tape,
    Wiring,
    advance,
    is_forced,
    present,
    report,
    reverse_weights,
    score,
    tape,
    unwind,
)
from neocort.recurrent.sequences import Sequences

MOST_SENSITIVITY_BYTES = 2**30


class Stream(Struct):
    """Where a stream has got to."""

    tape: Tape
    depth: int = 0  # steps on the tape
    opening: int = 0  # the tape still reaches back to the initial state
    traced: int = 0  # the sensitivities are those of the present context
    loss: float = 0.0
    sensitivities: Floats  # by context unit and weight; no weights until RTRL begins
    of_hidden: Floats  # the same for the hidden units
    of_outputs: Floats  # and for the outputs, if they are fed back

    stored = ("tape", "depth", "opening", "traced", "sensitivities")
    resizable = (("sensitivities", 1),)

    def track(self, weights: int) -> None:
        """Make room for the sensitivities to this many weights, or refuse if they would be too many."""
        names = ("sensitivities", "of_hidden", "of_outputs")
        needed = sum(len(getattr(self, name)) for name in names) * weights * self.sensitivities.itemsize
        if needed > MOST_SENSITIVITY_BYTES:
            raise ParameterError(
                f"real-time recurrent learning needs {needed / 2**30:,.1f} GiB of memory for this network, "
                f"and the limit is {MOST_SENSITIVITY_BYTES >> 30} GiB: use fewer units, truncate=N, or fit"
            )
        for name in names:
            setattr(self, name, np.zeros((len(getattr(self, name)), weights), self.sensitivities.dtype))

    def resume(self, weights: int) -> None:
        """After `restore`, verify the stream, whose sensitivities are to no weights or to `weights`."""
        kept = self.sensitivities
        verify(kept.shape[1] in (0, weights) and 0 <= self.depth <= len(self.tape.hidden), "stream")
        verify({self.opening, self.traced} <= {0, 1}, "stream")
        for values in (kept, *self.tape.export().values()):
            verify(np.abs(values) < LARGEST**2, "stream")
        self.track(kept.shape[1])
        self.sensitivities[:] = kept


def stream(wiring: Wiring, steps: int) -> Stream:
    """A stream at its start, that keeps its latest `steps` steps."""
    context, dtype = len(wiring.initial), wiring.initial.dtype
    return Stream(
        tape=tape(wiring, steps, 1),
        sensitivities=np.zeros((context, 0), dtype),
        of_hidden=np.zeros((len(wiring.hidden.reverse), 0), dtype),
        of_outputs=np.zeros((context - wiring.copied, 0), dtype),
    )


def weights_in_the_loop(wiring: Wiring) -> int:
    """How many weights the context depends on. They come first in the row of all weights."""
    outside = wiring.output.weights.size if len(wiring.initial) == wiring.copied else 0
    return len(wiring.descent.weights) - outside


@compiled
def _drop_oldest(rows: Floats) -> None:
    for row in range(1, len(rows)):
        copy(rows[row - 1], rows[row])


@compiled
def _make_room(wiring: Wiring, stream: Stream) -> None:
    tape = stream.tape
    if stream.depth == 0:
        copy(tape.senders[0, : len(wiring.initial)], wiring.initial)
        stream.opening, stream.traced = 1, 0
    elif stream.depth == len(tape.hidden):
        for rows in (tape.senders, tape.hidden, tape.outputs, tape.mask):
            _drop_oldest(rows)
        stream.depth -= 1
        stream.opening = 0


@compiled
def _begin_tracing(stream: Stream) -> None:
    """No weight has moved the context yet, except that the first context is itself a row of weights."""
    fill(flattened(stream.sensitivities), 0.0)
    for unit in range(len(stream.sensitivities)):
        stream.sensitivities[unit, unit] = stream.opening


@compiled
def _carry(layer: Dense, first: int, senders: Floats, active: Floats, below: Floats, above: Floats) -> None:
    """A layer's sensitivities from its senders': p[k, ij] = f'(k) (sum of w[l, k] p[l, ij] + [k = j] z[i]).

    The layer's own weights start at column `first`.
    """
    units = len(above)
    fill(flattened(above), 0.0)
    add_product(above, layer.reverse, below, False)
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
def _trace(wiring: Wiring, stream: Stream) -> None:
    """Carry the sensitivities one step on. A forced output depends on no weight."""
    tape, context, copied = stream.tape, len(wiring.initial), wiring.copied
    _carry(wiring.hidden, context, tape.senders[0], tape.hidden[0], stream.sensitivities, stream.of_hidden)
    copy(flattened(stream.sensitivities[:copied]), flattened(stream.of_hidden))
    if context > copied:
        first = context + wiring.hidden.weights.size
        _carry(wiring.output, first, tape.hidden[0], tape.outputs[0], stream.of_hidden, stream.of_outputs)
    for unit in range(context - copied):
        row, free = stream.sensitivities[copied + unit], not is_forced(wiring, tape, 0, unit)
        for column in range(len(row)):
            row[column] = flushed(wiring.decay * row[column] + free * stream.of_outputs[unit, column])


@compiled
def _add_gradient(wiring: Wiring, stream: Stream) -> float:
    """Add the newest step's derivatives to the gradient. Returns the weight of its targets."""
    tape, tracked = stream.tape, stream.sensitivities.shape[1]
    fill(flattened(tape.output_deltas), 0.0)
    fill(flattened(tape.hidden_deltas), 0.0)
    loss, weight = score(wiring, tape, stream.depth - 1, stream.depth)
    stream.loss += loss
    reverse_weights(wiring)
    if tracked and not stream.traced:
        _begin_tracing(stream)
    if weight > 0:
        unwind(wiring, tape, stream.depth)
        if tracked:
            add_product(as_row(wiring.descent.gradient[:tracked]), tape.returned, stream.sensitivities, False)
        elif stream.opening:
            add(wiring.initial_gradient, tape.returned[0])
    if tracked:
        _trace(wiring, stream)
    return weight


@compiled(entry=True)
def follow(
    wiring: Wiring, stream: Stream, x: Floats, y: Floats, mask: Floats, aim: int, outputs: Floats
) -> bool:
    """Take the rows in turn, and put the answers in `outputs`. False if learning diverged."""
    for row in range(len(x)):
        _make_room(wiring, stream)
        present(wiring, stream.tape, stream.depth, x, y, mask, row)
        advance(wiring, stream.tape, stream.depth)
        report(wiring, stream.tape, stream.depth, outputs[row])
        stream.depth += 1
        weight = _add_gradient(wiring, stream) if aim >= DIFFERENTIATE else 0.0
        stream.traced = aim >= DIFFERENTIATE and stream.sensitivities.shape[1] > 0
        if aim == LEARN and weight > 0 and not descend(wiring.descent, 1.0):
            return False
    return True


def differentiate(wiring: Wiring, data: Sequences) -> float:
    """Add the derivatives of whole sequences to the gradient, and return their summed loss."""
    own = stream(wiring, 1)
    own.track(weights_in_the_loop(wiring))
    for x, y, mask in zip(*(np.split(rows, data.starts[1:-1]) for rows in data[:3]), strict=True):
        own.depth = 0
        follow(wiring, own, x, y, mask, DIFFERENTIATE, np.empty_like(y))
    return own.loss
