"""What every encoder does."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Indices
from neocort.core.batch import SDRBatch
from neocort.core.checks import LARGEST_SEED, whole
from neocort.core.errors import InputError
from neocort.core.indices import INDEX, UNUSED, first_invalid_row, used_indices
from neocort.core.model import Parameters
from neocort.core.sdr import LARGEST_SIZE, SDR

MAX_BITS = 2**24


class Encoder(Parameters):
    """A fixed mapping from values to SDRs. A missing value has no bits on.

    A subclass gives `size` and `positions`. `encode` refuses positions that break their rule.
    """

    size: int

    _output_is_checked = True

    def _checked(self) -> dict[str, Any]:
        return {}

    def positions(self, values: Any) -> Indices:
        """One row for each value: the rising positions of its bits, with -1 in unused places."""
        raise NotImplementedError

    def encode(self, values: Any) -> Any:
        """An `SDR` for one value, or an `SDRBatch` for a sequence of them."""
        if self._is_one(values):
            size, positions = self._valid_positions([values])
            return SDR.unchecked(size, used_indices(positions))
        return SDRBatch.from_padded(*self._valid_positions(values))

    def _valid_positions(self, values: Any) -> tuple[int, Indices]:
        """The size and the positions, which a subclass may have got wrong."""
        size, found, name = self.size, np.asarray(self.positions(values)), type(self).__name__
        if not (type(size) is int and 0 < size <= LARGEST_SIZE):
            size = whole(f"{name}.size", size, 1, LARGEST_SIZE)
        if found.ndim != 2 or found.dtype.kind not in "iu" or not _has_rows(values, len(found)):
            raise InputError(
                f"{name}.positions must give a row of whole numbers for each value, "
                f"not {found.dtype} of shape {found.shape}"
            )
        wide = found if found.dtype == INDEX else found.astype(np.float64)  # no value wraps round
        if (row := first_invalid_row(wide, size)) >= 0:
            raise InputError(
                f"{name}.positions gave {found[row]} for value {row}, but positions must rise within "
                f"the range 0 to {size - 1}, with {UNUSED} in unused places"
            )
        return size, found if wide is found else found.astype(INDEX)

    def _is_one(self, values: Any) -> bool:
        return not hasattr(values, "__len__") or isinstance(values, str | bytes | np.generic)


def _has_rows(values: Any, count: int) -> bool:
    """Whether there are so many values. The length of a mapping of columns says nothing of that."""
    return not hasattr(values, "__len__") or len(values) == count or isinstance(values, Mapping)


def hash_parameters(encoder: Any, max_active: int = MAX_BITS) -> dict[str, Any]:
    """The checked `size`, `active` and `seed` of an encoder whose bits are hashed."""
    size = whole("size", encoder.size, 2, MAX_BITS)
    active = whole("active", encoder.active, 1, min(size // 2, max_active))
    return {"size": size, "active": active, "seed": whole("seed", encoder.seed, 0, LARGEST_SEED)}


def unused_positions(rows: int, active: int) -> Indices:
    """Positions with every place unused."""
    positions = np.empty((rows, active), np.int32)
    positions.fill(UNUSED)
    return positions


def flat(values: NDArray[Any]) -> NDArray[Any]:
    """The values, which must be one-dimensional."""
    if values.ndim != 1:
        raise InputError(
            f"an encoder takes one value or a flat sequence, not an array of shape {values.shape}"
        )
    return values
