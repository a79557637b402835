"""How many temporal groups a region has, and which name each keeps when the groups are found anew."""

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Booleans, Integers
from neocort.htm.connections.segments import NONE
from neocort.zeta.grouping import temporal_groups

if TYPE_CHECKING:
    from scipy.sparse import coo_array

_TRIALS = 8  # counts of groups to try in each round of the search


def description_length(counts: "coo_array", groups: Integers) -> float:
    """The bits that the walk takes to write down, with one code for the groups and one within each.

    Each group's code has a word for each of its patterns and one for leaving. This is the map
    equation of Rosvall and Bergstrom, less the term that does not depend on the groups.
    """
    sources, targets, size = groups[counts.row], groups[counts.col], len(groups)
    crossing = counts.data * (sources != targets)
    exits, entries = np.bincount(sources, crossing, size), np.bincount(targets, crossing, size)
    visits = np.bincount(targets, counts.data, size)
    return _bits(entries.sum()) - _bits(entries) - _bits(exits) + _bits(exits + visits)


def _bits(counts: NDArray[Any]) -> float:
    return float(np.sum(counts * np.log2(np.maximum(counts, 1))))


def best_groups(counts: "coo_array") -> Integers:
    """Each pattern's temporal group, at the count of groups that describes the transitions most briefly."""
    grouped = cache(lambda count: temporal_groups(counts, count))
    length = cache(lambda count: description_length(counts, grouped(count)))
    low, high = 1, counts.shape[0]
    while True:
        trials = np.unique(np.geomspace(low, high, _TRIALS).round().astype(int)).tolist()
        if high - low < _TRIALS:
            return grouped(min(range(low, high + 1), key=length))
        best = trials.index(min(trials, key=length))
        low, high = trials[max(best - 1, 0)], trials[min(best + 1, len(trials) - 1)]


def inherit_names(
    groups: Integers, old_names: Integers, occurrences: Integers, every_name: Integers
) -> Integers:
    """Each pattern's new name. An old name goes to the group that has most of its occurrences.

    A group that inherits none takes the first of `every_name` that was not in use, or failing that, is not.
    """
    names = np.full(groups.max() + 1, NONE)
    pairs, members = np.unique(np.column_stack((groups, old_names)), axis=0, return_inverse=True)
    taken = {NONE}
    for group, name in pairs[np.argsort(-np.bincount(members.ravel(), occurrences), kind="stable")].tolist():
        if names[group] == NONE and name not in taken:
            names[group] = name
            taken.add(name)
    free = every_name[~np.isin(every_name, names)]
    free = free[np.argsort(np.isin(free, old_names), kind="stable")]
    names[names == NONE] = free[: np.count_nonzero(names == NONE)]
    return names[groups]


def persistent(counts: "coo_array", names: Integers, size: int) -> Booleans:
    """By name: whether the walk stays in that group at least as often as it leaves."""
    sources = names[counts.row]
    return np.bincount(sources, np.where(sources == names[counts.col], counts.data, -counts.data), size) >= 0
