"""A hierarchy's step: expectations flow down, and then the names of groups flow up."""

import numpy as np

from neocort.core.arrays import Booleans, Floats, Indices, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, verify
from neocort.encoders.scalar import hash_bucket
from neocort.hierarchy.kernel import RegionState, apply_feedback, can_learn, predict, step_region
from neocort.htm.connections.segments import NONE

NAME_SIZE, NAME_ACTIVE = 512, 16
"""A group's name, as its parent takes it, is an SDR of this size with this many bits on."""


class Tree(Struct):
    """Regions from the bottom up, each level from left to right."""

    regions: tuple[RegionState, ...]
    feedback: int
    starts: Integers  # where each bottom region's share of the input starts, and the last one's ends
    parents: Integers  # by region, or NONE
    children: Integers  # by region: its first child, and one past its last
    parts: Integers  # by region and its parent's pattern: its group in that pattern, or NONE

    stale: Booleans  # by region: whether its `chances` must be worked out anew
    moved: Booleans  # scratch, by region: whether this step changed its group
    needs_room: int = 0

    stored = ("regions", "parts")

    def validate(self) -> None:
        verify((self.parts >= NONE) & (self.parts < self.parts.shape[1]), "groups")

    def reset(self) -> None:
        """End a sequence in every region."""
        for region in self.regions:
            region.reset()
        self.stale[:] = True


def tree(regions: list[RegionState], parents: list[int], feedback: bool) -> Tree:
    """Join regions, of which `parents` gives each one's parent."""
    children = np.zeros((len(regions), 2), np.int64)
    for parent in set(parents) - {NONE}:
        children[parent] = parents.index(parent), parents.index(parent) + parents.count(parent)
    sizes = [region.patterns.votes.shape[1] for place, region in enumerate(regions) if place not in parents]
    return Tree(
        regions=tuple(regions),
        feedback=feedback,
        starts=np.cumsum([0, *sizes]),
        parents=np.array(parents),
        children=children,
        parts=np.full((len(regions), len(regions[0].chances)), NONE),
        stale=np.ones(len(regions), np.bool_),
        moved=np.zeros(len(regions), np.bool_),
    )


@compiled
def _feed_back(state: Tree) -> None:
    """Bring every region's `chances` up to date, from the top."""
    for place in range(len(state.regions) - 1, -1, -1):
        if state.stale[place]:
            predict(state.regions[place])
            if state.feedback and state.parents[place] != NONE:
                apply_feedback(state.regions[place], state.regions[state.parents[place]], state.parts[place])
            for child in range(state.children[place, 0], state.children[place, 1]):
                state.stale[child] = True
            state.stale[place] = False


@compiled
def _sensory_input(state: Tree, place: int, bits: Indices) -> int:
    """List a bottom region's share of the bits as its inputs, and count them."""
    inputs, count = state.regions[place].inputs, 0
    for bit in bits:
        if state.starts[place] <= bit < state.starts[place + 1]:
            inputs[count] = bit - state.starts[place]
            count += 1
    return count


@compiled
def _input_from_children(state: Tree, place: int) -> int:
    """List the names of its children's groups as a region's inputs, and count them. None if none is new."""
    inputs, first, count, changed = state.regions[place].inputs, state.children[place, 0], 0, False
    for child in range(first, state.children[place, 1]):
        changed |= state.moved[child]
        if state.regions[child].group != NONE:
            hash_bucket(
                state.regions[child].group * NAME_ACTIVE, NAME_SIZE, 0, inputs[count : count + NAME_ACTIVE]
            )
            for bit in range(count, count + NAME_ACTIVE):
                inputs[bit] += (child - first) * NAME_SIZE
            count += NAME_ACTIVE
    return count if changed else 0


@compiled
def _feed_forward(state: Tree, bits: Indices, learn: bool) -> float:
    """Step each region that has an input, from the bottom. Returns the bottom ones' surprise."""
    surprise = 0.0
    for place in range(len(state.regions)):
        region, at_bottom = state.regions[place], place < len(state.starts) - 1
        count = _sensory_input(state, place, bits) if at_bottom else _input_from_children(state, place)
        group, region.surprise = region.group, 0.0
        if count:
            step_region(region, region.inputs[:count], learn)
            state.stale[place] = True
            if learn:
                for child in range(state.children[place, 0], state.children[place, 1]):
                    state.parts[child, region.graph.recent[0]] = state.regions[child].group
        state.moved[place] = region.group != group
        surprise += region.surprise * at_bottom
    return surprise


@compiled(entry=True)
def step_rows(state: Tree, bits: Indices, starts: Integers, learn: bool, out: Floats) -> int:
    """Step through a batch, writing each surprise. Returns how many rows it did before it needed room.

    If it did not, `chances` are up to date, even after no rows.
    """
    row = 0
    while True:
        state.needs_room = 0
        for place in range(len(state.regions)):
            state.needs_room |= learn and not can_learn(state.regions[place])
        if state.needs_room:
            return row
        _feed_back(state)
        if row == len(starts) - 1:
            return row
        out[row] = _feed_forward(state, bits[starts[row] : starts[row + 1]], learn)
        row += 1
