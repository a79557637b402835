"""Input and targets as users give them, turned into the rows that the kernel reads."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Integers, Singles
from neocort.core.checks import as_floats
from neocort.core.errors import InputError
from neocort.gradients.checks import within
from neocort.leabra.anatomy import Layer

Patterns = ArrayLike | Mapping[str, ArrayLike]
"""Activities from 0 to 1: by layer name, or one array with the layers side by side."""


class Rows(NamedTuple):
    """The activities of some layers, side by side, with a row for each event."""

    layers: Sequence[Layer]
    values: Singles
    single: bool
    """One event was given, without an axis for events."""


class Events(NamedTuple):
    """Inputs and their targets. Without targets, `y` has no layers."""

    x: Rows
    y: Rows


def as_events(
    x: Patterns, y: Patterns | None, inputs: Sequence[Layer], outputs: Sequence[Layer], every: Sequence[Layer]
) -> Events:
    """Check inputs and targets, alone and against each other."""
    given = as_rows(x, "x", inputs, every)
    if y is None:
        return Events(given, Rows((), np.zeros((len(given.values), 0), np.float32), given.single))
    targets = as_rows(y, "y", outputs, every)
    if len(given.values) != len(targets.values):
        raise InputError(f"x has {len(given.values)} events, but y has {len(targets.values)}")
    for layer in targets.layers:
        if layer in given.layers:
            raise InputError(f"layer {layer.name!r} is in both x and y")
    return Events(given, targets)


def as_rows(patterns: Patterns, name: str, usual: Sequence[Layer], every: Sequence[Layer]) -> Rows:
    """An array is for the `usual` layers. A mapping may name any of `every`."""
    if not isinstance(patterns, Mapping):
        return _as_block(patterns, name, usual)
    if not patterns:
        raise InputError(f"{name} names no layer")
    parts = [_as_block(part, f"{name}[{key!r}]", [find(every, key)]) for key, part in patterns.items()]
    counts = {part.layers[0].name: len(part.values) for part in parts}
    if len(set(counts.values())) > 1:
        raise InputError(f"the layers of {name} have different numbers of events: {counts}")
    values = np.hstack([part.values for part in parts])
    return Rows(tuple(part.layers[0] for part in parts), values, all(part.single for part in parts))


def side_by_side(layers: Sequence[Layer], values: Singles) -> dict[str, Singles]:
    """Each layer's part of the last axis, by name."""
    parts, column = {}, 0
    for layer in layers:
        parts[layer.name] = values[..., column : column + layer.size]
        column += layer.size
    return parts


@lru_cache(64)
def columns_of(every: Sequence[Layer], *groups: Sequence[Layer]) -> Integers:
    """For each group of layers that lie side by side, where each of `every` starts in it, or -1."""
    table = np.full((len(groups), len(every)), -1)
    for row, group in zip(table, groups, strict=True):
        row[[every.index(layer) for layer in group]] = np.cumsum([0, *(layer.size for layer in group)])[:-1]
    return table


def find(layers: Sequence[Layer], name: str) -> Layer:
    """The layer of this name."""
    for layer in layers:
        if layer.name == name:
            return layer
    raise InputError(f"unknown layer {name!r}; there are {[layer.name for layer in layers]}")


def _as_block(patterns: ArrayLike, name: str, layers: Sequence[Layer]) -> Rows:
    if not layers:
        raise InputError(f"no layer has role='output' to take {name}")
    values, width = as_floats(patterns, name), sum(layer.size for layer in layers)
    shape = values.shape
    many = len(shape) > 1 and math.prod(shape[1:]) == width
    single = not many and shape in ((width,), layers[0].shape if len(layers) == 1 else None)
    if not (many or single or shape == (0,) or (width == 1 and len(shape) <= 1)):
        names = " and ".join(repr(layer.name) for layer in layers)
        raise InputError(f"{name} must have shape (events, {width}) to fit layer {names}, not {shape}")
    within(values.reshape(shape or 1), name, 0, 1, "activities must lie in that range, so scale the data")
    return Rows(layers, values.reshape(-1, width).astype(np.float32), single or not shape)
