"""The default detector: for each field, a temporal memory of its value on a scale that it finds itself."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.compiler import compiled
from neocort.core.struct import Arrays, Struct, verify
from neocort.encoders.scalar import bucket_of, scatter
from neocort.htm import AnomalyLikelihood, TemporalMemory
from neocort.htm.likelihood import Likelihood, surprise
from neocort.htm.segments import has_room
from neocort.htm.sequencing import Memory, remember
from neocort.streams.incidents import Incidents, judge

_COLUMNS, _ACTIVE = 400, 21


class Field(Struct):
    """What is known of one field."""

    low: float = math.inf
    high: float = -math.inf
    evidence: float = 0.0
    columns: NDArray[np.int32]
    memory: Memory
    likelihood: Likelihood

    stored = ("low", "high", "memory", "likelihood")

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        verify(not math.isnan(self.high - self.low), "range")


class Watch(Struct):
    """All the fields."""

    fields: tuple[Field, ...]
    incidents: Incidents

    stored = ("fields", "incidents")

    def advance(self, *batch: Any) -> int:
        """Go through rows as `_advance` does, making room if it stopped for that."""
        row = _advance(self, *batch)
        if row < 0:
            for field in self.fields:
                field.memory.make_room(_ACTIVE)
        return row if row >= 0 else ~row

    def explain(self, names: Sequence[str]) -> str:
        """The cause of the alert on the latest row."""
        return f"{names[int(np.argmax([field.evidence for field in self.fields]))]}: unusual values"


def new_watch(field_count: int, incidents: Incidents, seed: int) -> Watch:
    """A detector that has learned nothing."""
    fields = tuple(
        Field(
            columns=np.zeros(_ACTIVE, np.int32),
            memory=TemporalMemory(_COLUMNS, 4, seed=seed).state,
            likelihood=AnomalyLikelihood().state,
        )
        for _ in range(field_count)
    )
    return Watch(fields=fields, incidents=incidents)


@compiled
def _observe(field: Field, value: float, learn: bool) -> None:
    span = max(field.high - field.low, 1e-300)
    outside = max(value - field.high, field.low - value, 0.0) / span
    if learn:
        field.low, field.high = min(field.low, value), max(field.high, value)
    scatter(bucket_of(value, 2.0 ** np.floor(math.log2(span / 50))), _COLUMNS, 0, field.columns)
    chance = max(surprise(field.likelihood, remember(field.memory, field.columns, learn), learn), 1e-300)
    field.evidence = min(max(outside / 0.2, math.log10(1 / chance) / 20), 100.0)


@compiled(entry=True)
def _advance(
    state: Watch,
    values: NDArray[np.float64],
    times: NDArray[np.int64],
    first: int,
    stop: int,
    learn: bool,
    scores: NDArray[np.float64],
    raws: NDArray[np.float64],
    statuses: NDArray[np.uint8],
) -> int:
    for row in range(first, stop):
        for place in range(len(state.fields)):
            if learn and not has_room(state.fields[place].memory.segments, _ACTIVE):
                return ~row
        evidence, raws[row], ready = 0.0, 0.0, False
        for place in range(len(state.fields)):
            field = state.fields[place]
            field.evidence = 0.0
            if math.isfinite(values[row, place]):
                _observe(field, values[row, place], learn)
                if field.likelihood.learned > field.likelihood.warm_up:
                    evidence, ready = max(evidence, field.evidence), True
                raws[row] = max(raws[row], field.memory.anomaly)
        judge(state.incidents, evidence, ready)
        scores[row], statuses[row] = state.incidents.score, state.incidents.status
        if state.incidents.alert:
            return row + 1
    return stop
