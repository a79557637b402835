"""The encoder for numbers that span orders of magnitude."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neocort.core.arrays import Indices
from neocort.core.checks import as_floats, positive, require
from neocort.encoders.base import Encoder
from neocort.encoders.scalar import ScalarEncoder


@dataclass(frozen=True)
class LogEncoder(Encoder):
    """A run of adjacent bits that slides with the value's logarithm, so equal ratios overlap equally.

    Args:
        low: The least value, above 0. Anything under it, 0 and negatives too, encodes as it does.
        high: The greatest value. Anything over it encodes as it does.
        size: The number of bits.
        active: The number of bits that are on.

    >>> list(LogEncoder(1, 1000, size=8, active=2).encode([1, 10, 100]))
    [SDR(8, [0, 1]), SDR(8, [2, 3]), SDR(8, [4, 5])]

    Purdy 2016, "Encoding data for HTM systems".
    """

    low: float
    high: float
    _: KW_ONLY
    size: int = 400
    active: int = 21

    def _checked(self) -> dict[str, Any]:
        low, high = positive("low", self.low), positive("high", self.high)
        require(math.log(low) < math.log(high), f"low ({low}) must be under high ({high})")
        return {"low": low, "high": high, "size": self._linear.size, "active": self._linear.active}

    @cached_property
    def _linear(self) -> ScalarEncoder:
        return ScalarEncoder(math.log(self.low), math.log(self.high), size=self.size, active=self.active)

    def positions(self, values: Any) -> Indices:
        numbers = as_floats(values)
        return self._linear.positions(np.log(np.where(np.isinf(numbers), np.nan, numbers.clip(self.low))))
