"""The kernel that Python calls: phases make a trial, and trials an epoch."""

import math

from neocort.core.arrays import Integers, Reals
from neocort.core.jit.arrays import copy, shuffle
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import derive
from neocort.core.jit.simd import LANES, load, store
from neocort.leabra.kernel.learning import learn
from neocort.leabra.kernel.settling import clamp, cycle, rest
from neocort.leabra.kernel.state import Circuit, Units

TEST, BOTH_PHASES, LEARN, FIT = range(4)
"""Each mode adds to the one before: the minus phase, the plus phase, learning, and shuffled epochs."""

INPUT, TARGET, RECORD = range(3)
"""The rows of `columns`: where each layer starts in x, in y and in the record, or -1."""

SSE, WRONG, UNSETTLED, MINUS_CYCLES, PLUS_CYCLES = SCORES = range(5)
"""What is noted of each trial."""

MINUS, PLUS = range(2)


@compiled(entry=True)
def present(
    circuit: Circuit,
    mode: int,
    patience: int,
    x: Reals,
    y: Reals,
    columns: Integers,
    order: Integers,
    scores: Reals,
    record: Reals,
    trace: Reals,
) -> int:
    """Run an epoch for each row of `scores`, or until `patience` have been right. Returns how many.

    `scores` is [epoch, event, score]. `record` takes activities as [event, phase, unit], and `trace`
    as [phase, cycle, activity or potential, unit], if it has room for any cycles.
    """
    for epoch in range(len(scores)):
        if mode == FIT:
            shuffle(order, derive(circuit.seed, circuit.epochs))
            circuit.epochs += 1
        circuit.streak += 1
        for event in order:
            _trial(circuit, mode, x[event], y[event], columns, scores[epoch, event], record[event], trace)
            if scores[epoch, event, WRONG]:
                circuit.streak = 0
        if circuit.streak == patience:
            return epoch + 1
    return len(scores)


@compiled
def _trial(
    circuit: Circuit,
    mode: int,
    x: Reals,
    y: Reals,
    columns: Integers,
    scores: Reals,
    record: Reals,
    trace: Reals,
) -> None:
    """Without an outcome to see, the plus phase would only repeat the minus phase, and is skipped."""
    for phase in range(2):
        if phase == MINUS or (mode > TEST and len(y)):
            for layer in range(len(circuit.layers)):
                _begin(circuit.layers[layer], phase, x, y, columns[INPUT, layer], columns[TARGET, layer])
            scores[MINUS_CYCLES + phase], settled = _settle(circuit, columns, trace[phase])
            scores[UNSETTLED] += not settled
        for layer in range(len(circuit.layers)):
            units, column = circuit.layers[layer], columns[RECORD, layer]
            if phase == MINUS:
                _end_minus_phase(units, y, columns[TARGET, layer], scores)
            if column >= 0:
                copy(record[phase, column : column + units.size], units.act)
    if mode >= LEARN:
        learn(circuit)


@compiled
def _is_given(values: Reals, column: int) -> bool:
    """Targets that start with NaN are absent from this event."""
    return column >= 0 and not math.isnan(values[column])


@compiled
def _begin(units: Units, phase: int, x: Reals, y: Reals, input_column: int, target_column: int) -> None:
    rest(units)
    values, column = (y, target_column) if phase == PLUS and target_column >= 0 else (x, input_column)
    if _is_given(values, column):
        clamp(units, values, column)


@compiled
def _settle(circuit: Circuit, columns: Integers, trace: Reals) -> tuple[int, bool]:
    """Cycle until nothing moves. Returns the cycles taken, and whether that came about."""
    for count in range(circuit.cycles):
        moved = cycle(circuit)
        if len(trace):
            for layer in range(len(circuit.layers)):
                units, column = circuit.layers[layer], columns[RECORD, layer]
                copy(trace[count, 0, column : column + units.size], units.act)
                copy(trace[count, 1, column : column + units.size], units.potential)
        if not moved:
            return count + 1, True
    return circuit.cycles, False


@compiled
def _end_minus_phase(units: Units, y: Reals, column: int, scores: Reals) -> None:
    """Keep the activities, and score them. An output is wrong unless it is within 0.5 of its target."""
    for start in range(0, len(units.act), LANES):
        store(units.act_m, start, load(units.act, start))
    if _is_given(y, column):
        for unit in range(units.size):
            error = y[column + unit] - units.act[unit]
            scores[SSE] += error * error
            scores[WRONG] += abs(error) >= 0.5
