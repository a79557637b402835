"""Views, copies and shuffles of C-ordered arrays, for compiled code. Numba's own take seconds to compile."""

from collections.abc import Callable
from typing import Any, cast

from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from neocort.core.arrays import Integers, Reals
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import below, derive


def _view(axes: int) -> Callable[[Reals], Reals]:
    """A view with all elements along the last of its axes."""

    def typed(_: Any, array: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            whole = context.make_array(array)(context, builder, arguments[0])
            count, size = whole.nitems, whole.nitems.type(array.dtype.bitwidth // 8)
            shape, strides = [count.type(1), count][-axes:], [builder.mul(count, size), size][-axes:]
            view = context.make_array(signature.return_type)(context, builder)
            populate_array(view, whole.data, shape, strides, itemsize=size, meminfo=None)
            return view._getvalue()

        return (array.copy(ndim=axes)(array), emit) if array.layout == "C" else None

    return cast(Callable[[Reals], Reals], intrinsic(typed))


flattened = _view(1)
"""`array.reshape(-1)`."""

as_row = _view(2)
"""`array.reshape(1, -1)`."""


@compiled
def fill(array: Reals, value: float) -> None:
    """`array[:] = value`, for one axis."""
    for place in range(len(array)):
        array[place] = value


@compiled
def copy(target: Reals, source: Reals) -> None:
    """`target[:] = source[: len(target)]`, for one axis."""
    for place in range(len(target)):
        target[place] = source[place]


@compiled
def add(target: Reals, source: Reals) -> None:
    """`target += source[: len(target)]`, for one axis."""
    for place in range(len(target)):
        target[place] += source[place]


@compiled
def shuffle(order: Integers, key: int) -> None:
    """Fill `order` with a random permutation."""
    for place in range(len(order)):
        other = below(derive(key, place), place + 1)
        order[place] = order[other]
        order[other] = place


@compiled
def flushed(value: float) -> float:
    """Zero for a value so small that it would soon be a denormal float, which processors are slow at."""
    return 0.0 if abs(value) < 1e-30 else value
