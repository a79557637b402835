"""Encoders for numbers."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from neocort.core.arrays import Floats, Indices
from neocort.core.checks import as_floats, flag, positive, real, require, whole
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import below, derive
from neocort.encoders.base import MAX_BITS, Encoder, flat, hash_parameters, unused_positions

_EXACT = 2.0**53


@compiled
def encode_run(share: float, size: int, periodic: bool, first_bit: int, out: Indices) -> None:
    """Fill `out` with adjacent bits, `share` of the way along the `size` bits from `first_bit`."""
    active = len(out)
    start = int(share * size + 0.5) % size if periodic else int(share * (size - active) + 0.5)
    wrapped = max(start + active - size, 0)
    for place in range(active):
        out[place] = first_bit + (place if place < wrapped else start + place - wrapped)


@compiled
def bucket_of(value: float, resolution: float) -> int:
    """The whole number of resolutions in a finite value. Where floats grow sparser, each pair is a bucket."""
    steps = value / resolution
    if abs(steps) < _EXACT:
        return math.floor(steps)
    rank = (1 << 53) + (np.float64(abs(value)).view(np.int64) >> 1)
    return rank if value > 0 else -rank  # type: ignore[return-value]


@compiled
def hash_bucket(bucket: int, size: int, key: int, out: Indices) -> None:
    """Fill `out` with a bucket's bits: one in each equal stripe. The next bucket moves one of them."""
    active = len(out)
    lap, turn = divmod(bucket, active)
    width, spare = divmod(size, active)
    for stripe in range(active):
        draw = derive(key, (lap + (stripe < turn)) * active + stripe)
        out[stripe] = stripe * width + min(stripe, spare) + below(draw, width + (stripe < spare))


@compiled(entry=True)
def _encode_runs(values: Floats, low: float, high: float, size: int, periodic: bool, out: Indices) -> None:
    span = high / 2 - low / 2  # in halves, since a whole span can overflow
    for row in range(len(values)):
        if math.isfinite(values[row]):
            offset = values[row] / 2 - low / 2
            share = (offset % span if periodic else min(max(offset, 0.0), span)) / span
            encode_run(share, size, periodic, 0, out[row])


@compiled(entry=True)
def _hash_buckets(values: Floats, resolution: float, size: int, key: int, out: Indices) -> None:
    for row in range(len(values)):
        if math.isfinite(values[row]):
            hash_bucket(bucket_of(values[row], resolution), size, key, out[row])


@dataclass(frozen=True)
class ScalarEncoder(Encoder):
    """A run of adjacent bits that slides along as the value goes from `low` to `high`.

    Args:
        low: The least value. Anything under it encodes as it does.
        high: The greatest value, likewise.
        size: The number of bits.
        active: The number of bits that are on.
        periodic: Whether `high` is `low` again, as with angles. Values outside then wrap round.

    >>> ScalarEncoder(0, 10, size=13, active=3).encode(4)
    SDR(13, [4, 5, 6])
    >>> ScalarEncoder(0, 360, size=12, active=3, periodic=True).encode([330, 690])[1]
    SDR(12, [0, 1, 11])

    Purdy 2016, "Encoding data for HTM systems".
    """

    low: float
    high: float
    _: KW_ONLY
    size: int = 400
    active: int = 21
    periodic: bool = False

    def _checked(self) -> dict[str, Any]:
        low, high = real("low", self.low), real("high", self.high)
        require(low / 2 < high / 2, f"low ({low}) must be under high ({high})")
        size = whole("size", self.size, 2, MAX_BITS)
        active = whole("active", self.active, 1, size - 1)
        periodic = flag("periodic", self.periodic)
        return {"low": low, "high": high, "size": size, "active": active, "periodic": periodic}

    def positions(self, values: Any) -> Indices:
        numbers = flat(as_floats(values))
        out = unused_positions(len(numbers), self.active)
        _encode_runs(numbers, self.low, self.high, self.size, self.periodic, out)
        return out


@dataclass(frozen=True)
class RandomScalarEncoder(Encoder):
    """The random distributed scalar encoder: hashed bits for any number, with no range to give.

    Values a resolution apart differ in at most one bit, and values `active` resolutions apart
    share bits only by chance.

    Args:
        resolution: The width of a bucket, in the value's unit.
        size: The number of bits.
        active: The number of bits that are on.
        seed: Decides the hash.

    >>> encoder = RandomScalarEncoder(resolution=0.5)
    >>> [encoder.encode(10).overlap(encoder.encode(value)) for value in (10.2, 10.5, 11)]
    [21, 20, 19]

    Purdy 2016, "Encoding data for HTM systems".
    """

    resolution: float
    _: KW_ONLY
    size: int = 400
    active: int = 21
    seed: int = 0

    def _checked(self) -> dict[str, Any]:
        return hash_parameters(self) | {"resolution": positive("resolution", self.resolution)}

    def positions(self, values: Any) -> Indices:
        numbers = flat(as_floats(values))
        out = unused_positions(len(numbers), self.active)
        _hash_buckets(numbers, self.resolution, self.size, self.seed, out)
        return out
