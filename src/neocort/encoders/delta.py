"""The encoder for changes."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from neocort.core.arrays import Indices
from neocort.core.checks import as_floats, require
from neocort.core.jit.struct import Struct
from neocort.core.model import Model
from neocort.encoders.base import Encoder, flat
from neocort.encoders.logarithmic import LogEncoder
from neocort.encoders.scalar import RandomScalarEncoder, ScalarEncoder

_LARGEST = np.finfo(np.float64).max


class Latest(Struct):
    """The latest value that was not missing."""

    value: float = math.nan

    stored = ("value",)


@dataclass(frozen=True, eq=False)
class DeltaEncoder(Model[Latest], Encoder):
    """The change from one value to the next, so that a pattern is the same at any level.

    Unlike other encoders it remembers the latest value, across calls, and so is saved as a model.
    The first value has no bits on. The change after a missing value is from the one before that.

    Args:
        encoder: The encoder of numbers that the changes go to.

    >>> encoder = DeltaEncoder(ScalarEncoder(-2, 2, size=5, active=1))
    >>> list(encoder.encode([100, 101])), encoder.encode(99)
    ([SDR(5, []), SDR(5, [3])], SDR(5, [0]))

    Purdy 2016, "Encoding data for HTM systems".
    """

    encoder: ScalarEncoder | RandomScalarEncoder | LogEncoder

    def _checked(self) -> dict[str, Any]:
        valid = isinstance(self.encoder, ScalarEncoder | RandomScalarEncoder | LogEncoder)
        require(valid, f"encoder must encode numbers, as RandomScalarEncoder(0.1) does, not {self.encoder!r}")
        return {}

    def _new_state(self) -> Latest:
        return Latest()

    @property
    def size(self) -> int:  # type: ignore[override]
        """The number of bits."""
        return self.encoder.size

    def positions(self, values: Any) -> Indices:
        numbers = flat(as_floats(values))
        present, changes = np.isfinite(numbers), np.full(len(numbers), np.nan)
        with self.lock, np.errstate(over="ignore"):
            series = np.concatenate([[self.state.value], numbers[present]])
            changes[present] = (series[1:] - series[:-1]).clip(-_LARGEST, _LARGEST)
            self.state.value = series[-1]
        return self.encoder.positions(changes)

    def reset(self) -> None:
        """Forget the latest value, so that the next is a first one."""
        with self.lock:
            self.state.value = math.nan
