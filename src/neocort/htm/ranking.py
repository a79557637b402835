"""The likeliest labels, in order."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Indices, Singles
from neocort.core.checks import whole
from neocort.core.jit.bits import lowest_bit
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load
from neocort.core.labels import MISSING, Label

_MAX_RANKED = 2**24


class Ranking(NamedTuple):
    """The likeliest labels of many rows. Along the last axis they run from the likeliest down."""

    labels: NDArray[np.object_]
    """None where the model knew too few labels."""
    probabilities: Singles


@compiled
def rank(chances: Singles, known: int, slots: Indices, best: Singles) -> None:
    """Fill `slots` and `best` with the greatest of `chances[:known]`; of equals, the lowest slot first."""
    last = len(slots) - 1
    for place in range(len(slots)):
        slots[place], best[place] = MISSING, 0
    for start in range(0, known if last >= 0 else 0, LANES):
        mask = (load(chances, start) > best[last]) & ((1 << min(known - start, LANES)) - 1)
        while mask:
            slot, place = start + lowest_bit(mask), last
            mask &= mask - 1
            if chances[slot] > best[last]:
                while place and chances[slot] > best[place - 1]:
                    slots[place], best[place] = slots[place - 1], best[place - 1]
                    place -= 1
                slots[place], best[place] = slot, chances[slot]


def as_top(top: Any) -> int:
    """How many labels a caller wants ranked. The usual case is quick, since `step` checks it each time."""
    return top if type(top) is int and 0 <= top <= _MAX_RANKED else whole("top", top, 0, _MAX_RANKED)


def as_mapping(labels: Sequence[Label], slots: list[int], best: list[float]) -> dict[Label, float]:
    """What `rank` gave, as each label's probability."""
    return {labels[slot]: best[place] for place, slot in enumerate(slots) if slot != MISSING}
