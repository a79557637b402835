"""Sparse distributed representations, one at a time."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from neocort.core.arrays import Booleans, Indices
from neocort.core.checks import real, whole
from neocort.core.errors import InputError
from neocort.core.indices import INDEX, is_valid_row

LARGEST_SIZE = 2**31 - 1

Seed = int | np.random.Generator | None


class SDR:
    """A mostly-zero array of bits. It never changes: each operation returns a new one.

    Args:
        size: The number of bits.
        indices: The positions of the bits that are on, in any order.

    >>> a, b = SDR.from_dense([0, 1, 0, 0, 0, 1, 1, 1]), SDR(8, [0, 5, 6])
    >>> a.overlap(b), a | b
    (2, SDR(8, [0, 1, 5, 6, 7]))
    >>> b.noise(a), a - b
    (0.5, SDR(8, [1, 7]))

    Ahmad and Hawkins 2016, "How do neurons operate on sparse distributed representations?"
    """

    __slots__ = ("_size", "_sparse")

    def __init__(self, size: int, indices: ArrayLike = ()) -> None:
        self._size = size = whole("size", size, 1, LARGEST_SIZE)
        array = np.asarray(list(indices) if isinstance(indices, set | frozenset) else indices)
        if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
            raise InputError(
                f"indices must be a flat sequence of whole numbers, not {array.dtype} of shape "
                f"{array.shape}; for an array of bits use SDR.from_dense"
            )
        array = np.sort(array)
        if array.size and not 0 <= array[0] <= array[-1] < size:
            raise InputError(
                f"index {array[0 if array[0] < 0 else -1]} is out of range for an SDR of size {size}"
            )
        if np.count_nonzero(array[1:] == array[:-1]):
            array = np.unique(array)
        self._sparse: Indices = array.astype(np.int32)
        self._sparse.setflags(write=False)

    @classmethod
    def unchecked(cls, size: int, indices: Indices) -> "SDR":
        """Adopt int32 indices that are sorted, distinct and in range. A model refuses it if they are not."""
        sdr = object.__new__(cls)
        indices.setflags(write=False)
        sdr._size, sdr._sparse = size, indices
        return sdr

    @classmethod
    def from_dense(cls, bits: ArrayLike) -> "SDR":
        """From an array of zeros and ones. One with several dimensions is read row by row."""
        array = as_bits(bits)
        return cls.unchecked(
            whole("size", array.size, 1, LARGEST_SIZE), np.flatnonzero(array).astype(np.int32)
        )

    @classmethod
    def random(cls, size: int, active: int, seed: Seed = None) -> "SDR":
        """`active` of `size` bits, chosen uniformly."""
        active = whole("active", active, 0, whole("size", size, 1, LARGEST_SIZE))
        return cls(size, np.random.default_rng(seed).choice(size, active, replace=False))

    @property
    def size(self) -> int:
        """The number of bits."""
        return self._size

    @property
    def sparse(self) -> Indices:
        """The positions of the bits that are on, in rising order. Read-only."""
        return self._sparse

    @property
    def dense(self) -> Booleans:
        """All the bits, as a new array."""
        bits = np.zeros(self._size, np.bool_)
        bits[self._sparse] = True
        return bits

    @property
    def active(self) -> int:
        """The number of bits that are on."""
        return len(self._sparse)

    @property
    def sparsity(self) -> float:
        """The share of bits that are on."""
        return self.active / self._size

    def overlap(self, other: "SDR") -> int:
        """The number of bits that are on in both."""
        return (self & other).active

    def matches(self, other: "SDR", threshold: int) -> bool:
        """Whether the overlap reaches `threshold`."""
        return self.overlap(other) >= whole("threshold", threshold, 0)

    def union(self, *others: "SDR") -> "SDR":
        """The bits that are on in any: one SDR that stands for all of them."""
        return SDR(self._size, np.concatenate([self._sparse, *map(self._like, others)]))

    def concatenate(self, *others: "SDR") -> "SDR":
        """This SDR and the others, end to end."""
        parts = (self, *others)
        starts = np.cumsum([0, *(part.size for part in parts)])
        return SDR(starts[-1], np.concatenate([p.sparse + s for p, s in zip(parts, starts, strict=False)]))

    def subsample(self, count: int, seed: Seed = None) -> "SDR":
        """A random `count` of the bits that are on."""
        count = whole("count", count, 0, self.active)
        return SDR(self._size, np.random.default_rng(seed).choice(self._sparse, count, replace=False))

    def with_noise(self, share: float, seed: Seed = None) -> "SDR":
        """A copy in which `share` of the bits that are on have moved to bits that were off."""
        moved = round(real("share", share, 0, 1) * self.active)
        if moved > self._size - self.active:
            raise InputError(f"cannot move {moved} bits: only {self._size - self.active} are off")
        generator = np.random.default_rng(seed)
        fresh = generator.choice(np.flatnonzero(~self.dense), moved, replace=False)
        return self.subsample(self.active - moved, generator) | SDR(self._size, fresh)

    def noise(self, original: "SDR") -> float:
        """The share of `original`'s bits that this copy has lost. `original - copy` says where."""
        return (original - self).active / max(original.active, 1)

    def false_match_probability(self, threshold: int, other_active: int | None = None) -> float:
        """The exact chance that a random SDR overlaps this one in `threshold` bits or more.

        The random one has `other_active` bits on; by default, as many as this one.

        >>> f"{SDR.random(2048, 40).false_match_probability(28):.2e}"
        '2.05e-44'
        """
        drawn = self.active if other_active is None else whole("other_active", other_active, 0, self._size)
        shared = range(whole("threshold", threshold, 0), min(self.active, drawn) + 1)
        ways = sum(math.comb(self.active, k) * math.comb(self._size - self.active, drawn - k) for k in shared)
        return ways / math.comb(self._size, drawn)

    def _like(self, other: "SDR") -> Indices:
        return _of_size(other, self._size, "the other SDR").sparse

    def __or__(self, other: "SDR") -> "SDR":
        return self.union(other)

    def __and__(self, other: "SDR") -> "SDR":
        return SDR.unchecked(self._size, np.intersect1d(self._sparse, self._like(other), assume_unique=True))

    def __sub__(self, other: "SDR") -> "SDR":
        return SDR.unchecked(self._size, np.setdiff1d(self._sparse, self._like(other), assume_unique=True))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, SDR) and self._size == other.size and np.array_equal(self._sparse, other.sparse)
        )

    def __hash__(self) -> int:
        return hash((self._size, self._sparse.tobytes()))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.dense, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return SDR, (self._size, self._sparse)

    def __repr__(self) -> str:
        return f"SDR({self._size}, {self._sparse.tolist()})"


def as_bits(bits: ArrayLike) -> Booleans:
    """An array of zeros and ones, as booleans."""
    try:
        array = np.asarray(bits)
    except ValueError as error:
        raise InputError(f"a dense SDR must be an array of 0 and 1: {error}") from None
    if array.dtype.kind not in "biuf" or (array.dtype.kind != "b" and (array != (array == 1)).any()):
        raise InputError("a dense SDR must hold only 0 and 1; for positions use SDR(size, indices)")
    return array.astype(np.bool_, copy=False)


def as_sdr(value: SDR | ArrayLike, size: int, name: str) -> SDR:
    """An SDR, or a dense array of bits, that must have `size` bits and is safe to give to a kernel.

    An SDR is checked again here, since it may have been made unchecked or share its array.
    """
    sdr = _of_size(value, size, name)
    indices = sdr._sparse
    if indices.dtype == INDEX and indices.ndim == 1 and is_valid_row(indices, size):
        return sdr
    try:
        return SDR(size, indices)
    except InputError as error:
        raise InputError(f"{name} is not a valid SDR: {error}") from None


def _of_size(value: SDR | ArrayLike, size: int, name: str) -> SDR:
    if type(value) is SDR:
        sdr = value
    else:  # a subclass may override anything, so it is read once
        sdr = SDR(value.size, value.sparse) if isinstance(value, SDR) else SDR.from_dense(value)
    if sdr._size != size:
        raise InputError(f"{name} has size {sdr.size}, but must have size {size}")
    return sdr
