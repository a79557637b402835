"""The textbook pipeline: encoders, a spatial pooler, a temporal memory and anomaly likelihood."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neocort.core.arrays import Floats, Indices, Integers
from neocort.core.checks import flag, real, require
from neocort.core.errors import InputError
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct
from neocort.core.model import Parameters
from neocort.core.times import NO_TIME
from neocort.encoders import DateEncoder, RandomScalarEncoder
from neocort.encoders.date import day_fraction
from neocort.encoders.scalar import bucket_of, encode_run, hash_bucket
from neocort.htm import AnomalyLikelihood, SpatialPooler, TemporalMemory
from neocort.htm.connections.segments import has_room
from neocort.htm.likelihood import LikelihoodState, tail_probability
from neocort.htm.spatial_pooler.kernel import SpatialPoolerState, adapt_synapses, compute_columns
from neocort.htm.temporal_memory.kernel import TemporalMemoryState, compute
from neocort.streams.detection.incidents import Incidents, update_incidents, write_lone_field, write_verdict
from neocort.streams.detections import Verdicts

PUNISHING: dict[str, Any] = {
    "activation_threshold": 20,
    "matching_threshold": 13,
    "new_synapses": 31,
    "initial": 0.24,
    "increment": 0.04,
    "decrement": 0.008,
    "punishment": 0.001,
    "synapses_per_segment": 128,
}
"""Where the memory with punishment departs from `TemporalMemory`'s defaults."""

_ALERT_CHANCE = 1e-5

# Noise keeps ever more segments active, so this cap bounds the time of a row as well as the memory.
_MAX_SEGMENTS = 32_768


class ClassicState(Struct):
    """The pipeline's parts."""

    resolution: float
    value_size: int
    clock_size: int
    value_active: int
    seed: int
    bits: Indices
    pooler: SpatialPoolerState
    memory: TemporalMemoryState
    likelihood: LikelihoodState
    incidents: Incidents

    stored = ("pooler", "memory", "likelihood", "incidents")

    def advance(self, inputs: Any, row: int, stop: int, learn: bool, out: Verdicts) -> int:
        return _advance(self, inputs[0], inputs[1], row, stop, learn, out)

    def make_room(self) -> None:
        self.memory.make_room(self.pooler.winners)

    def explain(self, names: Sequence[str]) -> str:
        """The cause of the alert on the latest row."""
        return f"{names[0]}: unfamiliar sequence of values"


@dataclass(frozen=True)
class Classic(Parameters):
    """The settings of `Detector.classic`."""

    low: float
    high: float
    punishment: bool = False

    def _checked(self) -> dict[str, Any]:
        low, high = real("low", self.low), real("high", self.high)
        require(low <= high, f"low ({low}) must not exceed high ({high})")
        return {"low": low, "high": high, "punishment": flag("punishment", self.punishment)}

    @property
    def resolution(self) -> float:
        """The width of a bucket of values."""
        return max(0.001, 1.4 * (self.high / 130 - self.low / 130))

    def new_state(self, field_count: int, incidents: Incidents, seed: int) -> ClassicState:
        """A pipeline that has learned nothing."""
        if field_count != 1:
            raise InputError(
                f"the classic detector takes one field, not {field_count}; Detector() takes many"
            )
        value, clock = RandomScalarEncoder(self.resolution), DateEncoder(time_of_day_radius=9.49)
        return ClassicState(
            resolution=value.resolution,
            value_size=value.size,
            clock_size=clock.size,
            value_active=value.active,
            seed=seed,
            bits=np.zeros(value.active + clock.time_of_day, np.int32),
            pooler=SpatialPooler(value.size + clock.size, seed=seed).state,
            memory=TemporalMemory(
                seed=seed, max_segments=_MAX_SEGMENTS, **(PUNISHING if self.punishment else {})
            ).state,
            likelihood=AnomalyLikelihood().state,
            incidents=incidents,
        )


@compiled
def _encode(state: ClassicState, value: float, time: int) -> int:
    """Put the value's bits and then the time of day's in `state.bits`, and count them."""
    hash_bucket(
        bucket_of(value, state.resolution), state.value_size, state.seed, state.bits[: state.value_active]
    )
    if time == NO_TIME:
        return state.value_active
    encode_run(day_fraction(time), state.clock_size, True, state.value_size, state.bits[state.value_active :])
    return len(state.bits)


@compiled(entry=True)
def _advance(
    state: ClassicState, values: Floats, times: Integers, row: int, stop: int, learn: bool, out: Verdicts
) -> int:
    """See `Detecting.advance`."""
    alert = False
    while row < stop and not alert and (not learn or has_room(state.memory.segments, state.pooler.winners)):
        raw = math.nan
        if math.isfinite(values[row, 0]):
            bits = state.bits[: _encode(state, values[row, 0], times[row])]
            count = compute_columns(state.pooler, bits, learn)
            raw = compute(state.memory, state.pooler.active[:count], learn)
            chance = max(tail_probability(state.likelihood, raw, learn), 1e-300)
            ready = state.likelihood.learned > state.likelihood.warm_up
            update_incidents(state.incidents, math.log(1 / chance) / math.log(1 / _ALERT_CHANCE), ready)
        alert = write_verdict(state.incidents, raw, out, row)
        write_lone_field(state.incidents, values[row, 0], out, row)
        row += 1
    adapt_synapses(state.pooler)
    return row if alert or row == stop else ~row
