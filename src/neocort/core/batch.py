"""Many SDRs of one size, for the calls that take or give a whole stream."""

from collections.abc import Iterable, Iterator
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from neocort.core.arrays import Booleans, Indices, Integers
from neocort.core.checks import by_row, whole
from neocort.core.errors import InputError
from neocort.core.indices import UNUSED, are_valid_rows
from neocort.core.sdr import LARGEST_SIZE, SDR, as_bits, as_sdr


class SDRBatch:
    """A read-only sequence of SDRs, stored as one array of indices and where each row starts.

    Encoders and `run` methods make these. Wherever one is taken, so is a list of SDRs or a
    dense array with one row for each.

    >>> batch = SDRBatch.of([[0, 1, 1], [1, 0, 0]], size=3)
    >>> len(batch), batch[0], batch.dense.shape
    (2, SDR(3, [1, 2]), (2, 3))
    """

    __slots__ = ("indices", "size", "starts")

    size: int
    indices: Indices
    starts: Integers

    def __init__(self, size: int, indices: NDArray[Any], counts: ArrayLike) -> None:
        """Row `i` holds the next `counts[i]` of `indices`, which rise within each row."""
        self.size, indices = whole("size", size, 0, LARGEST_SIZE), np.asarray(indices)
        if indices.ndim != 1 or (indices.size and indices.dtype.kind not in "iu"):
            raise InputError(
                f"indices must be flat whole numbers, not {indices.dtype} of shape {indices.shape}"
            )
        if len(indices) and not 0 <= indices.min() <= indices.max() < size:
            raise InputError(f"an index is out of range for SDRs of size {size}")
        self.indices = indices.astype(np.int32)
        self.starts = np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
        self.indices.setflags(write=False)
        self.starts.setflags(write=False)
        if not are_valid_rows(self.indices, self.starts, self.size):
            raise InputError("each row of a batch must hold rising indices, as many as its count")

    @classmethod
    def from_padded(cls, size: int, rows: Indices) -> "SDRBatch":
        """From a matrix with each SDR's rising indices in a row, and -1 in the unused places."""
        used = rows != UNUSED
        return cls(size, rows[used], used.sum(axis=1))

    @classmethod
    def of(cls, rows: "Batch", size: int, name: str = "the input") -> "SDRBatch":
        """A batch, SDRs, or dense rows, each of which must have `size` bits."""
        rows = by_row(rows)
        if isinstance(rows, SDRBatch) and not SDRBatch._is_intact(rows):
            rows = SDRBatch(rows.size, rows.indices, np.diff(rows.starts))
        if isinstance(rows, np.ndarray) and rows.ndim > 1 and len(rows):
            bits = as_bits(rows).reshape(len(rows), -1)
            rows = cls(bits.shape[1], np.flatnonzero(bits) % bits.shape[1], np.count_nonzero(bits, axis=1))
        if isinstance(rows, SDRBatch):
            if rows.size != size:
                raise InputError(f"{name} has size {rows.size}, but must have size {size}")
            return rows
        if not isinstance(rows, Iterable):
            raise InputError(f"{name} must be a sequence of SDRs, not {type(rows).__name__}")
        parts = [as_sdr(row, size, f"row {place} of {name}").sparse for place, row in enumerate(rows)]
        return cls(size, np.concatenate([np.zeros(0, np.int32), *parts]), [len(part) for part in parts])

    def _is_intact(self) -> bool:
        """Whether it is still safe to give to a kernel, though its attributes can be assigned."""
        arrays = ((self.indices, np.int32), (self.starts, np.int64))
        plain = all(
            type(each) is np.ndarray and each.dtype == kind and each.ndim == 1 for each, kind in arrays
        )
        return type(self) is SDRBatch and plain and are_valid_rows(self.indices, self.starts, self.size)

    @property
    def dense(self) -> Booleans:
        """All the bits, as a new array with one row for each SDR."""
        bits = np.zeros((len(self), self.size), np.bool_)
        bits[np.repeat(np.arange(len(self)), np.diff(self.starts)), self.indices] = True
        return bits

    def __len__(self) -> int:
        return len(self.starts) - 1

    @overload
    def __getitem__(self, row: int) -> SDR: ...
    @overload
    def __getitem__(self, row: slice) -> "SDRBatch": ...
    def __getitem__(self, row: int | slice) -> "SDR | SDRBatch":
        rows = range(len(self))[row]
        if isinstance(rows, range):
            return SDRBatch.of([self[place] for place in rows], self.size)
        return SDR.unchecked(self.size, self.indices[self.starts[rows] : self.starts[rows + 1]])

    def __iter__(self) -> Iterator[SDR]:
        return (self[row] for row in range(len(self)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.dense, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return SDRBatch, (self.size, self.indices, np.diff(self.starts))

    def __repr__(self) -> str:
        return f"<SDRBatch of {len(self)} SDRs of size {self.size}>"


Batch = SDRBatch | Iterable[SDR | ArrayLike]
