"""Inhibition: which columns win, given their scores."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from neocort.core.arrays import Indices, Singles
from neocort.core.jit.bits import count_bits, lowest_bit
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load, padded, store, where
from neocort.core.jit.struct import Struct


class Topology(Struct):
    """The columns as a sheet, framed by a margin that makes every neighbourhood a full rectangle."""

    height: int
    width: int
    reach_down: int
    reach_across: int
    column_at: Indices  # for each place in the framed sheet: its column, or -1
    sheet: Singles  # scratch: a value for each place
    quotas: Singles  # by row and lane: how many may win in that column's neighbourhood
    tie_breakers: Singles

    stored = ("tie_breakers",)


def new_topology(
    shape: tuple[int, int], radius: int | None, wrap: bool, density: float, seed: int
) -> Topology:
    """The sheet for local inhibition, or an empty one if `radius` is None."""
    height, width = shape if radius is not None else (0, 0)
    reach = [max(min(radius or 0, (side - 1) // (1 + wrap)), 0) for side in (height, width)]
    column_at = np.arange(height * width, dtype=np.int32).reshape(height, width)
    quotas = np.zeros((height, padded(width)), np.float32)
    if radius is not None:
        margins = [(far, far) for far in reach]
        frame: Any = {"mode": "wrap"} if wrap else {"constant_values": -1}
        column_at = np.pad(column_at, margins, **frame)
        windows = sliding_window_view(column_at >= 0, (2 * reach[0] + 1, 2 * reach[1] + 1))
        quotas[:, :width] = np.maximum(np.round(density * windows.sum(axis=(2, 3))), 1)
        column_at = np.pad(column_at, [(0, 0), (0, padded(width) - width)], constant_values=-1)
    return Topology(
        height=height,
        width=width,
        reach_down=reach[0],
        reach_across=reach[1],
        column_at=column_at,
        sheet=np.zeros(column_at.shape, np.float32),
        quotas=quotas,
        tie_breakers=(np.random.default_rng(seed).random(height * width) / 100).astype(np.float32),
    )


@compiled
def _count_at_least(scores: NDArray[Any], cutoff: int) -> int:
    count = 0
    for start in range(0, len(scores), LANES):
        count += count_bits(load(scores, start) >= cutoff)
    return count


@compiled
def kth_score(scores: NDArray[Any], k: int, guess: int, floor: int, ceiling: int) -> int:
    """The highest cutoff from `floor` to `ceiling` that `k` scores reach, or else `floor`.

    The search strides out from `guess`. The cutoff moves little between steps, so two passes
    over the scores usually settle it.
    """
    low, high, stride = floor, ceiling, 1
    cutoff = min(max(guess, low + 1), high)
    while low < high:
        if _count_at_least(scores, cutoff) >= k:
            low, cutoff = cutoff, cutoff + stride
        else:
            high, cutoff = cutoff - 1, cutoff - stride
        stride *= 2
        if not low < cutoff <= high:
            cutoff, stride = (low + high + 1) // 2, high - low
    return low


@compiled
def inhibit_globally(scores: NDArray[Any], k: int, cutoff: int, winners: Indices) -> int:
    """List the columns above `cutoff`, and the first of those at it until there are `k`."""
    ties_left = k
    for start in range(0, len(scores), LANES):
        ties_left -= count_bits(load(scores, start) > cutoff)
    count = 0
    for start in range(0, len(scores), LANES):
        mask = load(scores, start) >= cutoff
        while mask:
            column = start + lowest_bit(mask)
            mask &= mask - 1
            tied = scores[column] == cutoff
            ties_left -= tied
            winners[count] = column
            count += (ties_left >= 0) | (not tied)
    return count


@compiled
def _spread(topology: Topology, values: Singles) -> None:
    for y in range(topology.sheet.shape[0]):
        for x in range(topology.sheet.shape[1]):
            column = topology.column_at[y, x]
            topology.sheet[y, x] = values[column] if column >= 0 else 0


@compiled
def inhibit_locally(topology: Topology, scores: Singles, winners: Indices) -> int:
    """List the scoring columns that fewer than their quota of neighbours beat."""
    for column in range(len(topology.tie_breakers)):
        scores[column] += topology.tie_breakers[column] if scores[column] > 0 else np.float32(0)
    _spread(topology, scores)
    count = 0
    for y in range(topology.height):
        for x in range(0, topology.width, LANES):
            own = load(topology.sheet[y + topology.reach_down], x + topology.reach_across)
            room = load(topology.quotas[y], x)
            for down in range(2 * topology.reach_down + 1):
                for across in range(2 * topology.reach_across + 1):
                    room = where(load(topology.sheet[y + down], x + across) > own, room - 1, room)
            mask = (room > 0) & (own > 0)
            while mask:
                winners[count] = y * topology.width + x + lowest_bit(mask)
                mask &= mask - 1
                count += 1
    return count


@compiled
def neighbourhood_maxima(topology: Topology, values: Singles, out: Singles) -> None:
    """For each column, the largest of `values` in its neighbourhood. `out` has `LANES` to spare."""
    _spread(topology, values)
    for y in range(topology.height):
        for x in range(0, topology.width, LANES):
            most = load(topology.sheet[y], x)
            for down in range(2 * topology.reach_down + 1):
                for across in range(2 * topology.reach_across + 1):
                    most = max(most, load(topology.sheet[y + down], x + across))
            store(out, y * topology.width + x, most)
