"""The encoder for categories."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neocort.core.arrays import Indices
from neocort.core.checks import require, whole
from neocort.core.errors import InputError
from neocort.encoders.base import MAX_BITS, Encoder

Category = str | int | float | bool


@dataclass(frozen=True)
class CategoryEncoder(Encoder):
    """A block of bits for each category, so that no two overlap, and a last block for all others.

    Args:
        categories: Distinct strings or numbers.
        active: The number of bits in a block.

    >>> encoder = CategoryEncoder(["red", "green"], active=2)
    >>> encoder.encode("green"), encoder.encode("mauve"), encoder.encode(None)
    (SDR(6, [2, 3]), SDR(6, [4, 5]), SDR(6, []))

    Purdy 2016, "Encoding data for HTM systems".
    """

    categories: Sequence[Category]
    _: KW_ONLY
    active: int = 21

    def _checked(self) -> dict[str, Any]:
        require(not self._is_one(self.categories), f"categories must be a sequence, not {self.categories!r}")
        categories = tuple(item.item() if isinstance(item, np.generic) else item for item in self.categories)
        plain = all(isinstance(item, Category) and item == item for item in categories)
        require(
            plain and 0 < len(categories) == len(set(categories)),
            "categories must be distinct strings or numbers",
        )
        return {
            "categories": categories,
            "active": whole("active", self.active, 1, MAX_BITS // (len(categories) + 1)),
        }

    @cached_property
    def _blocks(self) -> dict[Any, int]:
        return {category: block for block, category in enumerate(self.categories)}

    @property
    def size(self) -> int:  # type: ignore[override]
        """The number of bits."""
        return (len(self.categories) + 1) * self.active

    def positions(self, values: Any) -> Indices:
        known, other = self._blocks, len(self.categories)
        try:
            found = [known.get(v, -1 if v is None or v != v else other) for v in values]
        except (TypeError, ValueError) as error:
            raise InputError(f"a category must be a string or a number: {error}") from None
        blocks = np.array(found, np.int32)[:, None]
        return np.where(blocks >= 0, blocks * self.active + np.arange(self.active, dtype=np.int32), blocks)
