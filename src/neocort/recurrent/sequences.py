"""Users' sequences, targets and masks, checked and laid end to end for the kernels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocort.core.arrays import Floats, Integers
from neocort.core.checks import as_floats, by_row, is_sequence
from neocort.core.errors import InputError
from neocort.gradients.checks import finite, output_range, within
from neocort.gradients.optimisers import MAX_VALUE

Series = ArrayLike | Sequence[ArrayLike]
"""Sequences as (batch, time, units), or as a list of (time, units) of any lengths, or one (time, units)."""

NO_TARGETS = np.zeros((0, 0))


class Sequences(NamedTuple):
    """Rows of all sequences. Sequence i has the rows from `starts[i]` to `starts[i + 1]`."""

    x: Floats
    y: Floats  # 0 where the mask is
    mask: Floats  # in the shape of y
    starts: Integers

    def first_targets(self, units: int) -> "Sequences":
        """The same with the targets of the first units alone."""
        y, mask = (np.ascontiguousarray(each[:, :units]) for each in (self.y, self.mask))
        return Sequences(self.x, y, mask, self.starts)

    def learnable(self) -> "Sequences":
        """The same, unless they have no target at all."""
        if not np.count_nonzero(self.mask):
            raise InputError("there is no target to learn from: the sequences are empty or the mask is all 0")
        return self


class Layout(NamedTuple):
    """How the user's sequences were arranged."""

    starts: Integers
    axes: tuple[int, ...] | None  # (batch, time) or (time,); None for unequal lengths

    def arrange(self, rows: NDArray[Any]) -> Any:
        """Rows, arranged as the sequences were."""
        if self.axes is None:
            return np.split(rows, self.starts[1:-1])
        return rows.reshape(*self.axes, rows.shape[1])

    def split(self, values: Series, name: str) -> list[Floats]:
        """An array for each of the sequences of unequal length."""
        parts, count = list(by_row(values)) if is_sequence(values) else [], len(self.starts) - 1
        if len(parts) != count:
            raise InputError(f"{name} must have an entry for each of the {count} sequences of x")
        return [as_floats(part, f"{name}[{place}]") for place, part in enumerate(parts)]


def read_inputs(x: Series, units: int) -> tuple[Sequences, Layout]:
    """Sequences without targets. Where there is one unit, its axis may be left out."""
    if _is_ragged(x):
        parts = [_one_sequence(part, f"x[{place}]", units) for place, part in enumerate(x)]  # type: ignore[arg-type]
        rows, layout = np.concatenate(parts), Layout(np.cumsum([0, *map(len, parts)]), None)
    else:
        array = _as_array(x, "x")
        if array.shape == (0,) or (units == 1 and array.ndim in (1, 2) and array.shape[1:] != (1,)):
            array = array.reshape(*array.shape, units)
        if array.ndim not in (2, 3) or array.shape[-1] != units:
            raise InputError(
                f"x must have shape (batch, time, {units}) or (time, {units}), not {array.shape}"
            )
        count = len(array) if array.ndim == 3 else 1
        rows = finite(array, "x").reshape(-1, units)
        layout = Layout(np.arange(count + 1) * array.shape[-2], array.shape[:-1])
    return Sequences(rows, NO_TARGETS, NO_TARGETS, layout.starts), layout


def read_targets(
    data: Sequences,
    layout: Layout,
    y: Series,
    units: int,
    output: str,
    mask: Series | None,
    hidden: tuple[Series, int] | None = None,
) -> Sequences:
    """The sequences with targets for `units` outputs of this kind, and then any for so many hidden units."""
    targets, weights = _targets(y, "y", units, layout)
    if hidden is not None:
        more, given = _targets(hidden[0], "hidden_targets", hidden[1], layout)
        targets, weights = np.hstack([targets, more]), np.hstack([weights, given])
    if mask is not None:
        weights *= _mask(mask, targets.shape[1], layout)
        targets = np.where(weights > 0, targets, 0.0)
    _check(targets[:, :units], "y", layout, output)
    if hidden is not None:
        _check(targets[:, units:], "hidden_targets", layout, "linear")
    return Sequences(data.x, targets, weights, data.starts)


def read_row(values: ArrayLike, name: str, units: int, kind: str) -> Floats:
    """One step's values as a row, within the reach of this kind of unit."""
    row = as_floats(values, name)
    if row.size != units or row.ndim > 1:
        raise InputError(f"{name} must have shape ({units},), not {row.shape}")
    within(row.ravel(), name, *output_range(kind))
    return row.reshape(1, units)


def _check(targets: Floats, name: str, layout: Layout, output: str) -> None:
    """Refuse a target that is NaN or out of reach, by its place in the user's array."""
    try:
        within(targets, name, *output_range(output))
    except InputError:
        arranged = layout.arrange(targets)
        for at, part in enumerate([arranged] if layout.axes else arranged):
            within(part, name if layout.axes else f"{name}[{at}]", *output_range(output))


def _is_ragged(x: Any) -> bool:
    return _is_listed(x) and len(set(map(len, x))) > 1


def _is_listed(values: Any) -> bool:
    """Whether it lists sequences one by one, as a list does, or a column of a data frame."""
    one_axis = isinstance(values, list | tuple) or len(getattr(values, "shape", ())) == 1
    return one_axis and all(map(is_sequence, values))


def _as_array(values: Any, name: str) -> Floats:
    column = not isinstance(values, list | tuple) and _is_listed(values)
    return as_floats(list(values) if column else values, name)


def _one_sequence(values: Any, name: str, units: int) -> Floats:
    array = as_floats(values, name)
    if array.shape == (0,) or (array.ndim == 1 and units == 1):
        array = array.reshape(-1, units)
    if array.ndim != 2 or array.shape[1] != units:
        raise InputError(f"{name} must have shape (time, {units}), not {array.shape}")
    return finite(array, name)


def _targets(values: Any, name: str, units: int, layout: Layout) -> tuple[Floats, Floats]:
    """Rows of targets, and a mask of those that were given."""
    if layout.axes is None:
        parts = zip(layout.split(values, name), np.diff(layout.starts).tolist(), strict=True)
        read = [_spread(part, f"{name}[{at}]", (time,), units) for at, (part, time) in enumerate(parts)]
        y, given = map(np.concatenate, zip(*read, strict=True))
        return y, given
    return _spread(_as_array(values, name), name, layout.axes, units)


def _spread(array: Floats, name: str, axes: tuple[int, ...], units: int) -> tuple[Floats, Floats]:
    """Targets with a time axis are for every step. Without one, they are for the last."""
    whole, final = (*axes, units), (*axes[:-1], units)
    if array.shape == whole or (array.shape == axes and (units == 1 or axes == (0,))):
        rows = array.reshape(-1, units)
        return rows, np.ones(rows.shape)
    if axes[-1] and (array.shape == final or (units == 1 and array.shape == final[:-1])):
        y, given = np.zeros(whole), np.zeros(whole)
        y[..., -1, :], given[..., -1, :] = array.reshape(final), 1
        return y.reshape(-1, units), given.reshape(-1, units)
    raise InputError(f"{name} must have shape {whole}, or {final} for the last step alone, not {array.shape}")


def _mask(mask: Any, units: int, layout: Layout) -> Floats:
    if not is_sequence(mask):
        raise InputError(f"mask must weigh each step, and not be {mask!r}; give other settings by name")
    if layout.axes is not None:
        return _stretch(_as_array(mask, "mask"), "mask", layout.axes, units)
    lengths = np.diff(layout.starts).tolist()
    parts = layout.split(list(by_row(mask)) * len(lengths) if len(mask) == 1 else mask, "mask")
    return np.vstack([_stretch(parts[at], f"mask[{at}]", (time,), units) for at, time in enumerate(lengths)])


def _stretch(mask: Floats, name: str, axes: tuple[int, ...], units: int) -> Floats:
    """A mask without a units axis ends in time. Axes of length one are repeated."""
    within(mask, name, 0, MAX_VALUE, "a mask weighs each target")
    try:
        stretched = np.broadcast_to(mask if mask.ndim > len(axes) else mask[..., None], (*axes, units))
    except ValueError:
        shapes = ", ".join(map(str, dict.fromkeys([axes[-1:], axes])))
        raise InputError(f"{name} must have shape {shapes} or {(*axes, units)}, not {mask.shape}") from None
    return stretched.reshape(-1, units)
