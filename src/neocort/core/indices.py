"""Checks that indices rise and are in range. Kernels trust them, so all from outside pass one of these."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Indices, Integers
from neocort.core.jit.compiler import compiled

INDEX = np.dtype(np.int32)

UNUSED = -1
"""What fills the places of a padded row that hold no index."""


@compiled
def _rise(indices: NDArray[Any], size: int, padded: bool) -> bool:
    last, rising = -1, True
    for index in indices:
        if not (padded and index == UNUSED):
            rising &= index > last
            last = index
    return rising and last < size


@compiled(entry=True)
def is_valid_row(indices: Indices, size: int) -> bool:
    """Whether the indices rise from 0 or more to less than `size`."""
    return _rise(indices, size, False)


@compiled(entry=True)
def are_valid_rows(indices: Indices, starts: Integers, size: int) -> bool:
    """Whether `starts` cuts all of the indices into valid rows."""
    valid = len(starts) > 0 and starts[0] == 0 and starts[-1] == len(indices)
    for row in range(len(starts) - 1):
        valid = valid and starts[row] <= starts[row + 1] <= len(indices)
        valid = valid and _rise(indices[starts[row] : starts[row + 1]], size, False)
    return valid


@compiled(entry=True)
def first_invalid_row(padded: NDArray[Any], size: int) -> int:
    """The first row that is not valid, its unused places aside, or -1."""
    for row in range(len(padded)):
        if not _rise(padded[row], size, True):
            return row
    return -1


def used_indices(padded: Indices) -> Indices:
    """The first row without its unused places, as a new array. It is quicker than a mask."""
    out = np.empty(padded.shape[1], INDEX)
    count = _copy_used(padded, out)
    return out if count == len(out) else out[:count]


@compiled(entry=True)
def _copy_used(padded: Indices, out: Indices) -> int:
    count = 0
    for index in padded[0]:
        out[count] = index
        count += index != UNUSED
    return count
