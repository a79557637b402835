"""Random numbers for compiled code, as pure functions of a key.

A model's whole random state is its seed and its step count. Each choice derives a key from them
and from what it is for, so no result depends on the order in which choices are made.
"""

import numpy as np

from neocort.core.jit.compiler import compiled

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)


@compiled
def derive(key: int, label: int) -> int:
    """A new key that looks unrelated to `key` and to other labels' keys (SplitMix64's output function)."""
    word = np.uint64(key) + np.uint64(label) * _GOLDEN + _GOLDEN
    word = (word ^ (word >> np.uint64(30))) * _FIRST
    word = (word ^ (word >> np.uint64(27))) * _SECOND
    return np.int64(word ^ (word >> np.uint64(31)))  # type: ignore[return-value]


@compiled
def below(key: int, count: int) -> int:
    """The key as a whole number from 0 to `count - 1`, for a count under 2**31."""
    return ((key & 0xFFFFFFFF) * count) >> 32
