"""Two-valued patterns: reading them, and comparing them 64 units at a time."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocort.core.arrays import Booleans, Integers, Singles
from neocort.core.checks import as_floats
from neocort.core.errors import InputError
from neocort.core.jit.bits import count_bits
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, verify

MAX_UNITS = 2**14
MAX_PATTERNS = 2**24  # a float32 counts exactly up to here


class Patterns(NamedTuple):
    """Checked input: which units are on in each row, and how it was written."""

    on: Booleans
    off: int | None
    """The value that stood for off, 0 or -1. None if every unit is on."""
    single: bool
    """It was one pattern, not a table of them."""

    def answer(self, rows: NDArray[Any]) -> NDArray[Any]:
        """A result with one row for each pattern, without that axis if the input had none."""
        return rows[0] if self.single else rows


def read_patterns(values: ArrayLike, units: int, name: str) -> Patterns:
    """One pattern or a table of them, of -1 and +1, or 0 and 1."""
    array = values if type(values) is np.ndarray and values.dtype.kind in "biuf" else as_floats(values, name)
    if array.shape == (0,) or (units == 1 and array.ndim == 1 and len(array) > 1):
        array = array.reshape(-1, units)
    if array.ndim not in (1, 2) or array.shape[-1] != units:
        pictures = array.ndim > 1 and math.prod(array.shape[-2:]) == units
        remedy = f": flatten pictures with reshape(-1, {units})" if pictures else ""
        raise InputError(f"{name} must have the shape (n, {units}) or ({units},), not {array.shape}{remedy}")
    rows = array.reshape(-1, units)
    on = rows == 1
    others = rows.size - np.count_nonzero(on)
    for off in (-1, 0):
        if np.count_nonzero(rows == off) == others:
            return Patterns(on, off if others else None, array.ndim == 1)
    raise InputError(f"{name} must be two-valued, -1 and +1 or 0 and 1, but {_first_invalid(rows)}")


def _first_invalid(rows: NDArray[Any]) -> str:
    def first(where: Booleans) -> str:
        row, unit = np.unravel_index(where.argmax(), where.shape)
        return f"row {row} has {'NaN' if np.isnan(rows[row, unit]) else rows[row, unit]} at unit {unit}"

    strange = ~np.isin(rows, (-1, 0, 1))
    return first(strange) if strange.any() else f"{first(rows == -1)} and {first(rows == 0)}"


def signs(on: Booleans) -> Singles:
    """Patterns as -1 and +1."""
    return np.ascontiguousarray(on.view(np.int8) * 2 - 1, np.float32)


class AssociativeMemory(Struct):
    """What the state of every associative memory has, as fields of its own."""

    def total(self, added: Patterns) -> int:
        """How many patterns it would hold with these."""
        total: int = self.count + len(added.on)
        if not 0 < total <= MAX_PATTERNS:
            raise InputError(f"a memory holds from 1 to {MAX_PATTERNS:,} patterns, not {total:,}")
        return total

    def count_stored(self, added: Patterns) -> None:
        """Count patterns that were stored, and answer from now on as they were written."""
        self.count: int = self.total(added)
        self.off: int = self.off if added.off is None else added.off

    def require_patterns(self) -> None:
        if not self.count:
            raise InputError("the memory is empty: call fit first")

    def decoded(self, on: Booleans) -> Integers:
        """Patterns in the two values that were stored. They are int64, so that their products do not wrap."""
        return (on.view(np.int8) * (1 - self.off) + self.off).astype(np.int64)

    def validate(self) -> None:
        verify(0 <= self.count <= MAX_PATTERNS, "count")
        verify(self.off in (-1, 0), "off")


def packed(on: Booleans) -> Integers:
    """Rows of bits as (words, rows), so that one word of many rows lies together."""
    rows, length = on.shape
    padded = np.zeros((rows, -(-length // 64) * 8), np.uint8)
    padded[:, : -(-length // 8)] = np.packbits(np.ascontiguousarray(on), axis=1)
    return np.ascontiguousarray(padded.view("<i8").T)


@compiled(entry=True)
def add_products(sums: Singles, left: Integers, right: Integers, length: int) -> None:
    """Add the dot product of each left pattern with each right one, as `length` values of -1 and +1."""
    for row in range(len(sums)):
        products = sums[row]
        for word in range(len(left)):
            bits, others, same = left[word, row], right[word], min(64, length - 64 * word)
            for column in range(len(products)):
                products[column] += np.float32(np.int32(same - 2 * count_bits(bits ^ others[column])))


def hebb(weights: Singles, senders: Booleans, receivers: Booleans) -> None:
    """Hebb's rule: a weight gains 1 for each pattern in which its two units agree, and else loses 1."""
    sending = packed(senders.T)
    add_products(weights, sending, sending if receivers is senders else packed(receivers.T), len(senders))
