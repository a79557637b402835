"""The event detector's step: how strongly an event is out of place, by the sequence model's tallies."""

import math

from neocort.core.arrays import Bytes, Floats, Indices, Integers, Singles
from neocort.core.jit.bits import count_bits
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load
from neocort.core.labels import MISSING, Labelled
from neocort.htm.connections.segments import NONE
from neocort.htm.ranking import rank
from neocort.streams.detection.incidents import Incidents, judge, pass_over
from neocort.streams.symbols.kernel import Sequences, base_rate, can_learn, expect, hear_one
from neocort.streams.symbols.successors import count_of

_WARM_UP = 200  # events
_RARITY = math.log(30)  # a context must have been met about this often before a first exception alerts
_FIRST_CONTRAST, _CONTRAST = 5.0, 12.0  # nats


class Events(Labelled):
    """The sequence model and the incidents, and what the latest alert had expected."""

    sequences: Sequences
    incidents: Incidents
    was_new: int = 0
    expected: Indices
    chances: Singles

    stored = ("sequences", "incidents")

    @property
    def label_count(self) -> int:
        return self.sequences.known

    def keep(self, slots: Integers) -> None:
        self.sequences.keep(slots)


@compiled
def _shortfall(count: float, expected: float) -> float:
    """How unlikely, in nats, so low a Poisson count is."""
    return expected - count + count * math.log(max(count, 1e-9) / expected) if count < expected else 0.0


@compiled
def _rarity(total: float, count: float, counts: Singles) -> float:
    """How rare an event with `count` of `total` is, on the scale of `judge`, beside the others' `counts`.

    The cube makes a branch that is rare but real familiar within a few sightings. Where many events
    have come only once or twice, another such is to be expected.
    """
    oddities = 0
    for start in range(0, len(counts), LANES):
        oddities += count_bits((load(counts, start) > 0) & (load(counts, start) < 3))
    return math.log(total / (1 + count + oddities / 2) ** 3) / _RARITY


@compiled
def _evidence(model: Sequences, event: int) -> float:
    """The strongest case against the event: that it is new, or that a context makes.

    In that context it must be rare, and chance must not explain it: at its rate in the shorter
    context it would have come here many times by now. Long contexts are many, so they need more.
    """
    strongest, rate = 0.0, base_rate(model, event)
    if not 0 <= event < model.known and model.sightings:
        strongest = max(_rarity(model.sightings, 0.0, model.frequencies), 0.0)
    for place in range(len(model.layers)):
        table, row = model.layers[place].tallies, model.layers[place].row
        if row != NONE and table.totals[row] > 0:
            count, total = count_of(table, row, event), table.totals[row]
            contrast = _shortfall(count, rate * total) / (_CONTRAST if place else _FIRST_CONTRAST)
            if contrast > strongest:
                rarity = _rarity(total, count + table.lost[row], table.counts[row])
                strongest = max(strongest, min(rarity, contrast))
            rate = count / total
    return strongest


@compiled
def _bursting(model: Sequences, event: int) -> float:
    """The share of columns that burst in the layer that hears one event back; all, if it heard nothing."""
    layer = model.layers[1]
    return layer.memory.anomaly if event >= 0 and layer.row != NONE else 1.0


@compiled(entry=True)
def watch_events(
    state: Events,
    events: Indices,
    first: int,
    learn: bool,
    scores: Floats,
    raws: Floats,
    statuses: Bytes,
) -> int:
    """Take rows up to the last or an alert. Returns the next row, or its complement if that needs room."""
    model = state.sequences
    for row in range(first, len(events)):
        if learn and not can_learn(model):
            return ~row
        if events[row] == MISSING:
            raws[row] = 0
            pass_over(state.incidents)
        else:
            judge(state.incidents, _evidence(model, events[row]), model.sightings >= _WARM_UP)
            if state.incidents.alert:
                state.was_new = not 0 <= events[row] < model.known
                expect(model)
                rank(model.chances, model.known, state.expected, state.chances)
            hear_one(model, events[row], learn)
            raws[row] = _bursting(model, events[row])
        scores[row], statuses[row] = state.incidents.score, state.incidents.status
        if state.incidents.alert:
            return row + 1
    return len(events)
