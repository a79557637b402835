"""Backpropagation through time (Rumelhart, Hinton and Williams 1986), over batches of sequences."""

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.jit.arrays import add, copy, fill, flattened
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import derive
from neocort.gradients.optimisers import descend
from neocort.recurrent.network.cell import (
    Cell,
    Tape,
    advance,
    backpropagate,
    load_row,
    read_outputs,
    score,
    transpose_weights,
)
from neocort.recurrent.sequences import Sequences

OUTPUTS, HIDDEN, MEASURE, DIFFERENTIATE, LEARN = range(5)
"""What a pass is for: recording either layer, the loss, the gradient, or changing the weights."""


@compiled
def _source(data: Sequences, sequence: int, time: int) -> int:
    """The row of a sequence's step, or -1 past its end."""
    row = data.starts[sequence] + time
    return int(row if row < data.starts[sequence + 1] else -1)


@compiled
def _add_noise(cell: Cell, context: Floats, row: int) -> None:
    key = derive(cell.descent.updates, row)
    for unit in range(cell.copied):
        context[unit] += cell.jitter * derive(key, unit) * 2.0**-63


@compiled
def _unroll_window(cell: Cell, tape: Tape, data: Sequences, batch: Integers, start: int, steps: int) -> None:
    for step in range(steps):
        for lane in range(len(batch)):
            source = _source(data, batch[lane], start + step)
            load_row(cell, tape, step * len(batch) + lane, data.x, data.y, data.mask, source)
            if cell.jitter > 0:
                _add_noise(cell, tape.senders[step * len(batch) + lane], step * len(batch) + lane)
        advance(cell, tape, step)


@compiled
def _score_hidden(tape: Tape, data: Sequences, batch: Integers, start: int, rows: int) -> tuple[float, float]:
    """As `score`, for targets beyond the outputs'. Those are the hidden units', with squared error."""
    outputs, loss, weight = tape.outputs.shape[1], 0.0, 0.0
    fill(flattened(tape.hidden_deltas[:rows]), 0.0)
    for row in range(rows if data.y.shape[1] > outputs else 0):
        source = _source(data, batch[row % len(batch)], start + row // len(batch))
        for unit in range(tape.hidden.shape[1] if source >= 0 else 0):
            share = data.mask[source, outputs + unit]
            error = tape.hidden[row, unit] - data.y[source, outputs + unit]
            tape.hidden_deltas[row, unit] = share * error
            loss, weight = loss + 0.5 * share * error * error, weight + share / outputs
    return loss, weight


@compiled
def _record(cell: Cell, tape: Tape, mode: int, row: int, into: Floats) -> None:
    if mode == OUTPUTS:
        read_outputs(cell, tape, row, into)
    else:
        copy(into, tape.hidden[row])


@compiled
def _pass(
    cell: Cell, tape: Tape, data: Sequences, batch: Integers, window: int, mode: int, records: Floats
) -> float:
    """Take a batch to its end, `window` steps at a time. Returns its loss, or NaN if it diverged."""
    tape.width, width, context, longest, total = len(batch), len(batch), len(cell.initial), 0, 0.0
    for lane in range(width):
        longest = max(longest, data.starts[batch[lane] + 1] - data.starts[batch[lane]])
        copy(tape.senders[lane, :context], cell.initial)
    for start in range(0, longest, window):
        steps = min(window, longest - start)
        _unroll_window(cell, tape, data, batch, start, steps)
        if mode < MEASURE:
            for row in range(steps * width):
                source = _source(data, batch[row % width], start + row // width)
                if source >= 0:
                    _record(cell, tape, mode, row, records[source])
        else:
            loss, weight = score(cell, tape, 0, steps * width)
            hidden_loss, hidden_weight = _score_hidden(tape, data, batch, start, steps * width)
            total, weight = total + loss + hidden_loss, weight + hidden_weight
            if mode > MEASURE and weight > 0:
                transpose_weights(cell)
                backpropagate(cell, tape, steps)
                for lane in range(width if start == 0 else 0):
                    add(cell.initial_gradient, tape.context_errors[lane])
                if mode == LEARN and not descend(cell.descent, 1 / weight):
                    return np.nan
        for lane in range(width):
            copy(tape.senders[lane, :context], tape.senders[steps * width + lane])
    return total


@compiled(entry=True)
def sweep(
    cell: Cell,
    tape: Tape,
    data: Sequences,
    orders: Integers,
    size: int,
    window: int,
    mode: int,
    records: Floats,
) -> None:
    """Run an epoch for each row of `orders`, in batches of `size` sequences.

    `records` gets the activities that are asked for, by row of the data, or else each epoch's summed loss.
    """
    for epoch in range(len(orders)):
        for first in range(0, orders.shape[1], size):
            loss = _pass(cell, tape, data, orders[epoch, first : first + size], window, mode, records)
            if mode >= MEASURE:
                records[epoch, 0] += loss
            if np.isnan(loss):
                return
