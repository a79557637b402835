"""The coordinate encoders' kernel: the highest-ranking landmarks near a point of an endless grid.

Each point of the grid is a landmark. So is one hashed point in each box of 2 to a side, each of 4
to a side, and so on. A larger box's landmark outranks a smaller one's, and a hash ranks equals.
A search from the largest boxes down thus costs the same for any radius.
"""

from neocort.core.arrays import Indices, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import below, derive

LEVELS = 24
MAX_RADIUS = 2**LEVELS


@compiled
def _landmark(centre: Integers, radius: int, level: int, box: int, key: int) -> tuple[int, bool]:
    """The hash of the landmark in one of the boxes round `centre`, and whether it is within `radius`."""
    rest = box
    for middle in centre:
        first = (middle - radius) >> level
        rest, step = divmod(rest, ((middle + radius) >> level) - first + 1)
        key = derive(key, first + step)
    rest, distance = box, 0
    for axis in range(len(centre)):
        first = (centre[axis] - radius) >> level
        rest, step = divmod(rest, ((centre[axis] + radius) >> level) - first + 1)
        offset = ((first + step) << level) + below(derive(key, axis), 1 << level) - centre[axis]
        distance += offset * offset
    return key, distance <= radius * radius


@compiled
def _insert(ranks: Integers, first: int, count: int, rank: int) -> int:
    """Keep the highest ranks in `ranks[first:count]`, falling. Returns the new count."""
    place = count
    while place > first and ranks[place - 1] < rank:
        if place < len(ranks):
            ranks[place] = ranks[place - 1]
        place -= 1
    if place < len(ranks):
        ranks[place] = rank
    return min(count + 1, len(ranks))


@compiled
def _highest(centre: Integers, radius: int, seed: int, ranks: Integers) -> int:
    """Fill `ranks` with the hashes of the highest landmarks within `radius`, and count them."""
    count, level = 0, LEVELS
    while count < len(ranks) and level >= 0:
        boxes, first, key = 1, count, derive(seed, level)
        for middle in centre:
            boxes *= ((middle + radius) >> level) - ((middle - radius) >> level) + 1
        for box in range(boxes):
            rank, near = _landmark(centre, radius, level, box, key)
            if near:
                count = _insert(ranks, first, count, rank)
        level -= 1
    return count


@compiled(entry=True)
def encode_points(
    centres: Integers, radii: Integers, size: int, seed: int, ranks: Integers, out: Indices
) -> None:
    """Put in each row of `out` a bit for each of its landmarks. A row of radius 0 is missing."""
    for row in range(len(centres)):
        if radii[row]:
            for place in range(_highest(centres[row], radii[row], seed, ranks)):
                out[row, place] = below(ranks[place], size)
