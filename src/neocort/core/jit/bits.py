"""Bit operations for compiled code. A mask is an int64 whose bit `i` stands for item `i`."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from neocort.core.arrays import Indices
from neocort.core.jit.compiler import compiled


def _on_mask(emit: Callable[[Any, Any], Any]) -> Callable[[int], int]:
    def typed(_: Any, mask: Any) -> Any:
        return types.int64(types.int64), lambda context, builder, signature, masks: emit(builder, masks[0])

    function: Callable[[int], int] = intrinsic(typed)
    return function


count_bits = _on_mask(lambda builder, mask: builder.ctpop(mask))
"""How many bits are set."""

lowest_bit = _on_mask(lambda builder, mask: builder.cttz(mask, ir.IntType(1)(0)))
"""The position of the lowest set bit."""

highest_bit = _on_mask(lambda builder, mask: builder.xor(builder.ctlz(mask, ir.IntType(1)(0)), mask.type(63)))
"""The position of the highest set bit."""

wide = cast(Callable[[Any], int], np.int64)
"""An array element as an int64. Numba makes a float of a variable that is now signed and now not."""

unsigned = cast(Callable[[Any], int], np.uint32)
"""An index that is not negative, which spares the check for counting from the end."""


@compiled
def list_bits(out: Indices, count: int, mask: int, first: int) -> int:
    """Append `first` plus the position of each set bit to the `count` items of `out`. Returns the new count.

    It writes four at a time, so that the processor seldom has to guess where a mask ends.
    `out` therefore needs four places to spare.
    """
    end = count + count_bits(mask)
    while True:
        for step in range(4):
            out[unsigned(count + step)] = first + lowest_bit(mask)
            mask &= mask - 1
        count += 4
        if not mask:
            return end
