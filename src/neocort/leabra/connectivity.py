"""Which units of a projection are connected."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Booleans
from neocort.core.checks import LARGEST_SEED, positive, require, whole
from neocort.core.errors import ParameterError

Pattern = str | tuple[str, ...]
"""A name, or for each receiving unit a text of 0 and 1, which is how a model file holds a matrix."""

_NAMES = ("full", "one-to-one")


def windows(senders: Sequence[int], receivers: Sequence[int], window: Sequence[int]) -> Booleans:
    """Local receptive fields: each receiving unit sees a window, and the windows span the sending layer.

    All three arguments are shapes.

    >>> windows((4,), (3,), (2,)).astype(int)
    array([[1, 1, 0, 0],
           [0, 1, 1, 0],
           [0, 0, 1, 1]])
    """
    shapes = [np.atleast_1d(shape) for shape in (senders, receivers, window)]
    require(len(set(map(len, shapes))) == 1, "senders, receivers and window must have as many dimensions")
    axes = []
    for length, count, width in zip(*shapes, strict=True):
        slack = whole("senders", length, 1) - whole("window", width, 1, length)
        starts = np.linspace(0, slack, whole("receivers", count, 1)).round()[:, None]
        axes.append((starts <= np.arange(length)) & (np.arange(length) < starts + width))
    return np.asarray(reduce(np.kron, axes), np.bool_)


def scattered(senders: int, receivers: int, share: float, seed: int = 0) -> Booleans:
    """Each receiving unit sees its own random share of the senders.

    >>> scattered(10, 3, 0.4).sum(axis=1)
    array([4, 4, 4])
    """
    count = max(1, round(whole("senders", senders, 1) * positive("share", share, 1)))
    rows = np.tile(np.arange(senders) < count, (whole("receivers", receivers, 1), 1))
    return np.random.default_rng(whole("seed", seed, 0, LARGEST_SEED)).permuted(rows, axis=1)


def as_pattern(pattern: Any) -> Pattern:
    """A pattern as a user gives it, in the form that a model file holds."""
    problem = f"pattern must be one of {list(_NAMES)}, or a matrix of 0 and 1"
    if isinstance(pattern, str):
        require(pattern in _NAMES, f"{problem}, not {pattern!r}")
        return pattern
    try:
        matrix = np.asarray(pattern)
        if matrix.dtype.kind == "U" and matrix.ndim == 1:
            matrix = _matrix(pattern)
    except ValueError:
        raise ParameterError(problem) from None
    require(matrix.ndim == 2 and bool(((matrix == 0) | (matrix == 1)).all()), problem)
    return tuple(row.tobytes().decode() for row in matrix.astype(np.uint8) + ord("0"))


def connections(pattern: Any, senders: int, receivers: int, where: str) -> Booleans:
    """The matrix of a `Pattern`, with a row for each receiving unit."""
    if pattern == "full":
        return np.ones((receivers, senders), np.bool_)
    matrix = np.eye(senders, dtype=np.bool_) if pattern == "one-to-one" else _matrix(pattern) == 1
    needed = (receivers, senders)
    require(matrix.shape == needed, f"the pattern of {where} has shape {matrix.shape}, but needs {needed}")
    return matrix


def _matrix(rows: Sequence[str]) -> NDArray[Any]:
    return np.array([np.frombuffer(row.encode(), np.uint8) - ord("0") for row in rows])
