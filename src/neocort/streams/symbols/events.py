"""The event detector's step: how strongly an event is out of place, by the successor counts."""

import math

import numpy as np

from neocort.core.arrays import Indices, Integers, Singles
from neocort.core.jit.bits import count_bits
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load
from neocort.core.jit.struct import fresh
from neocort.core.labels import MISSING, Labelled
from neocort.htm.connections.segments import NONE
from neocort.htm.ranking import rank
from neocort.streams.detection.incidents import Incidents, update_incidents, write_lone_field, write_verdict
from neocort.streams.detections import Verdicts
from neocort.streams.symbols.kernel import SequenceState, base_rate, can_learn, observe, predict
from neocort.streams.symbols.successors import count_of

_MAX_EXPECTED = 3  # events that a cause names
_WARM_UP = 200  # events
_RARITY = math.log(30)  # a context must have been met about this often before a first exception alerts
_FIRST_CONTRAST, _CONTRAST = 5.0, 12.0  # nats


class EventDetectorState(Labelled):
    """The sequence model and the incidents, and what the latest alert had expected."""

    sequences: SequenceState
    incidents: Incidents
    was_new: int = 0
    expected: Indices = fresh(np.zeros, _MAX_EXPECTED, np.int32)
    chances: Singles = fresh(np.zeros, _MAX_EXPECTED, np.float32)

    stored = ("sequences", "incidents")

    @property
    def known(self) -> int:
        return self.sequences.known

    def keep(self, slots: Integers) -> None:
        self.sequences.keep(slots)

    def advance(self, inputs: Indices, row: int, stop: int, learn: bool, out: Verdicts) -> int:
        return _advance(self, inputs, row, stop, learn, out)

    def make_room(self) -> None:
        self.sequences.make_room()


@compiled
def _poisson_deviance(count: float, expected: float) -> float:
    """Half the deviance: how unlikely, in nats, so low a Poisson count is."""
    return expected - count + count * math.log(max(count, 1e-9) / expected) if count < expected else 0.0


@compiled
def _rarity(total: float, count: float, counts: Singles) -> float:
    """How rare an event with `count` of `total` is, as evidence, beside the others' `counts`.

    The cube makes a branch that is rare but real familiar within a few occurrences. Where many events
    have come only once or twice, another such is to be expected.
    """
    rare = 0
    for start in range(0, len(counts), LANES):
        rare += count_bits((load(counts, start) > 0) & (load(counts, start) < 3))
    return math.log(total / (1 + count + rare / 2) ** 3) / _RARITY


@compiled
def _evidence(model: SequenceState, event: int) -> float:
    """The strongest case against the event: that it is new, or that a context makes.

    In that context it must be rare, and chance must not explain it: at its rate in the shorter
    context it would have come here many times by now. Long contexts are many, so they need more.
    """
    strongest, rate = 0.0, base_rate(model, event)
    if not 0 <= event < model.known and model.total:
        strongest = max(_rarity(model.total, 0.0, model.frequencies), 0.0)
    for place in range(len(model.layers)):
        table, row = model.layers[place].successors, model.layers[place].row
        if row != NONE and table.totals[row] > 0:
            count, total = count_of(table, row, event), table.totals[row]
            contrast = _poisson_deviance(count, rate * total) / (_CONTRAST if place else _FIRST_CONTRAST)
            if contrast > strongest:
                rarity = _rarity(total, count + table.evicted[row], table.counts[row])
                strongest = max(strongest, min(rarity, contrast))
            rate = count / total
    return strongest


@compiled
def _bursting(model: SequenceState, event: int) -> float:
    """The share of columns that burst in the layer that looks one event back; all, if it had no input."""
    layer = model.layers[1]
    return layer.memory.anomaly if event >= 0 and layer.row != NONE else 1.0


@compiled(entry=True)
def _advance(
    state: EventDetectorState, events: Indices, first: int, stop: int, learn: bool, out: Verdicts
) -> int:
    """See `Detecting.advance`."""
    model = state.sequences
    for row in range(first, stop):
        if learn and not can_learn(model):
            return ~row
        raw = math.nan
        if events[row] != MISSING:
            update_incidents(state.incidents, _evidence(model, events[row]), model.total >= _WARM_UP)
            if state.incidents.alert:
                state.was_new = not 0 <= events[row] < model.known
                predict(model)
                rank(model.chances, model.known, state.expected, state.chances)
            observe(model, events[row], learn)
            raw = _bursting(model, events[row])
        alert = write_verdict(state.incidents, raw, out, row)
        write_lone_field(state.incidents, math.nan, out, row)
        if alert:
            return row + 1
    return stop
