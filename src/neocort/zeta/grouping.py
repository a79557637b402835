"""Temporal grouping: patterns that follow one another in time are merged into one group."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats, Integers
from neocort.core.checks import whole
from neocort.core.errors import InputError
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct

_NONE = -1
_MAX_SHARE = 3  # no group grows beyond this many times the mean size


def temporal_groups(counts: Any, count: int, alone: ArrayLike = ()) -> Integers:
    """The group of each pattern, given a square table, dense or sparse, of how often they follow each other.

    From single patterns, it merges again and again the two groups with the most transitions between
    them over `sqrt(volume * volume * size * size)`, where a volume is all of a group's transitions.
    Groups are numbered in the order of their first patterns. More than `count` remain if no two
    that are linked can merge within three times the mean size.

    Args:
        counts: Such as `MarkovGraph.lagged()`. Direction and the diagonal do not matter.
        count: How many groups to stop at.
        alone: Patterns that each stay a group, such as the blank one, which neighbours everything.

    >>> temporal_groups([[0, 0, 9, 1], [0, 0, 1, 9], [9, 0, 0, 0], [0, 9, 0, 0]], 2)
    array([0, 1, 0, 1])
    """
    from scipy.sparse import coo_array

    count = whole("count", count, 1)
    table = coo_array(counts, dtype=np.float64)
    size = table.shape[0]
    if table.shape != (size, size) or not (np.isfinite(table.data) & (table.data >= 0)).all():
        raise InputError("counts must be a square table of finite numbers, none of them negative")
    apart = np.isin(np.arange(size), alone)
    table.data = table.data * ((table.row != table.col) & ~apart[table.row] & ~apart[table.col])
    links = (table + table.T).tocsr()
    links.eliminate_zeros()
    state = _Groups(
        starts=links.indptr.astype(np.int64),
        neighbours=links.indices.astype(np.int64),
        weights=links.data,
        group=np.arange(size),
        following=np.full(size, _NONE),
        sizes=np.ones(size, np.int64),
        volumes=links.sum(axis=1),
        between=np.zeros(size),
        bounds=np.zeros(2 << size.bit_length()),
    )
    _agglomerate(state, size - count, max(2, _MAX_SHARE * size // count))
    return np.unique(state.group, return_inverse=True)[1]


class _Groups(Struct):
    """A symmetric sparse table, and groups that are each named after their first pattern."""

    starts: Integers
    neighbours: Integers
    weights: Floats
    group: Integers  # by pattern
    following: Integers  # by pattern: the next of its group
    sizes: Integers  # by group
    volumes: Floats  # by group
    between: Floats  # by group: its transitions with the one in hand, and otherwise zero
    bounds: Floats  # a tournament tree whose leaves bound each group's best affinity from above


@compiled
def _closest_group(state: _Groups, group: int, largest: int) -> tuple[int, float]:
    """The group that this one has the most affinity with, and that affinity."""
    closest, best, size = _NONE, 0.0, state.sizes[group]
    for summing in (True, False):
        member = group
        while member != _NONE:
            for edge in range(state.starts[member], state.starts[member + 1]):
                other = state.group[state.neighbours[edge]]
                if summing:
                    state.between[other] += state.weights[edge]
                elif state.between[other] > 0:
                    scale = (state.volumes[group] * size) * (state.volumes[other] * state.sizes[other])
                    affinity = state.between[other] / math.sqrt(scale)
                    state.between[other] = 0
                    if affinity > best and other != group and size + state.sizes[other] <= largest:
                        closest, best = other, affinity
            member = state.following[member]
    return closest, best


@compiled
def _set_bound(bounds: Floats, group: int, bound: float) -> None:
    place = len(bounds) // 2 + group
    bounds[place] = bound
    while place > 1:
        place //= 2
        bounds[place] = max(bounds[2 * place], bounds[2 * place + 1])


@compiled
def _highest_bound(bounds: Floats) -> int:
    """The group with the highest bound."""
    place = 1
    while place < len(bounds) // 2:
        place = 2 * place + (bounds[2 * place] < bounds[place])
    return place - len(bounds) // 2


@compiled
def _merge(state: _Groups, kept: int, absorbed: int) -> None:
    member = last = absorbed
    while member != _NONE:
        state.group[member] = kept
        last, member = member, state.following[member]
    state.following[last], state.following[kept] = state.following[kept], absorbed
    state.sizes[kept] += state.sizes[absorbed]
    state.volumes[kept] += state.volumes[absorbed]


@compiled(entry=True)
def _agglomerate(state: _Groups, merges: int, largest: int) -> None:
    """A merger never raises a third group's best affinity, so only the leader's need be worked out anew."""
    for group in range(len(state.group)):
        _set_bound(state.bounds, group, math.inf)
    while merges > 0 and state.bounds[1] > 0:
        group = _highest_bound(state.bounds)
        closest, affinity = _closest_group(state, group, largest)
        _set_bound(state.bounds, group, affinity)
        if closest != _NONE and affinity >= state.bounds[1]:
            _merge(state, min(group, closest), max(group, closest))
            _set_bound(state.bounds, max(group, closest), 0.0)
            _set_bound(state.bounds, min(group, closest), math.inf)
            merges -= 1
