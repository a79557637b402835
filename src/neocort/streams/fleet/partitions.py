"""Splitting rows by key, and putting each key's results back in the rows' order."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neocort.core.times import with_offsets


class Partition(NamedTuple):
    """Consecutive rows of one key."""

    key: Any
    values: NDArray[Any]
    times: NDArray[np.datetime64] | None
    rows: NDArray[np.intp]
    """Where they were among the rows of all keys."""
    offsets: NDArray[np.int64] | None = None
    """If the times name a zone, how far each wall clock is ahead of UTC."""

    @property
    def dated(self) -> Any:
        """The times as a model's `run` takes them, or None."""
        return with_offsets(self.times, self.offsets)

    def take(self, chosen: slice | NDArray[Any]) -> "Partition":
        """Some of the rows, chosen by a slice, by indices or by a mask."""
        times = None if self.times is None else self.times[chosen]
        offsets = None if self.offsets is None else self.offsets[chosen]
        return Partition(self.key, self.values[chosen], times, self.rows[chosen], offsets)


class Keys:
    """Numbers keys in order of arrival.

    >>> keys = Keys()
    >>> numbers = keys.number(["b", "a", "b"])
    >>> [(each.key, each.values.tolist()) for each in keys.split(numbers, np.array([7, 8, 9]), None)]
    [('b', [7, 9]), ('a', [8])]
    """

    def __init__(self) -> None:
        self._numbers: defaultdict[Hashable, int] = defaultdict(count().__next__)

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._numbers)

    def number(self, keys: Iterable[Hashable]) -> NDArray[np.int32]:
        """The number of each key."""
        return np.fromiter(map(self._numbers.__getitem__, keys), np.int32)

    def split(
        self,
        numbers: NDArray[np.int32],
        values: NDArray[Any],
        times: NDArray[np.datetime64] | None,
        offsets: NDArray[np.int64] | None = None,
    ) -> list[Partition]:
        """Each key's partition of some rows. `numbers` are all that `number` has returned, one a row."""
        whole = Partition(None, values, times, np.arange(len(numbers)), offsets)
        if len(self) < 2:
            return [whole._replace(key=key) for key in self]
        narrow = numbers.astype(np.min_scalar_type(len(self)))  # NumPy has a radix sort for up to 16 bits
        order = np.argsort(narrow, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(narrow[order])) + 1)
        return [whole.take(rows)._replace(key=key) for key, rows in zip(self, groups, strict=True)]


def scatter(
    empty: NDArray[Any], parts: Iterable[Any], partitions: Sequence[Partition], rows: int
) -> NDArray[Any]:
    """One array like `empty`, with each part at the rows of its partition."""
    merged = np.zeros((rows, *empty.shape[1:]), empty.dtype)
    for part, partition in zip(parts, partitions, strict=True):
        merged[partition.rows] = part
    return merged
