"""A hierarchy of regions, as users call it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import count
from typing import Any

from numpy.typing import ArrayLike

from neocort.core.checks import flag, is_sequence, require, whole
from neocort.core.sdr import SDR
from neocort.hierarchy.base import MAX_INPUTS, RegionModel
from neocort.hierarchy.region import Prediction, Region
from neocort.hierarchy.tree import NAME_SIZE, Tree, tree
from neocort.htm.connections.segments import NONE

MAX_BOTTOM_REGIONS = 256
MAX_LEVELS = 16
MAX_CHILDREN = MAX_INPUTS // NAME_SIZE


@dataclass(frozen=True, eq=False)
class Hierarchy(RegionModel):
    """Regions in a tree. A parent takes its children's groups as input, and steps only when one changes.

    So it spans longer times than they do, and it tells each child which group to expect next.
    The other parameters are those of `Region`, and hold for every region.

    Args:
        inputs: The number of input bits, or one such number for each bottom region.
        levels: How many levels there are.
        fan_in: The most children of a parent. By default, the fewest that end in one top region.
        feedback: Whether parents send their predictions down to their children.

    >>> day, night = ([SDR.random(400, 20, seed=first + note) for note in range(2)] for first in (0, 2))
    >>> hierarchy = Hierarchy(400)
    >>> surprises = hierarchy.run((day * 5 + night * 5) * 50)
    >>> lower, upper = hierarchy.regions
    >>> lower.group_of, lower.steps // upper.steps
    (array([0, 0, 1, 1]), 10)

    Hawkins and George 2007, "Hierarchical Temporal Memory: concepts, theory, and terminology".
    """

    inputs: int | Sequence[int] = 2048
    levels: int = 2
    _: KW_ONLY
    fan_in: int | None = None
    feedback: bool = True

    def _checked(self) -> dict[str, Any]:
        given: Any = self.inputs if is_sequence(self.inputs) else (self.inputs,)
        sizes = tuple(whole("inputs", size, 1, MAX_INPUTS) for size in given)
        require(0 < len(sizes) <= MAX_BOTTOM_REGIONS, f"inputs must name 1 to {MAX_BOTTOM_REGIONS} regions")
        levels = whole("levels", self.levels, 1, MAX_LEVELS)
        require(
            self.fan_in is not None or _fewest_children(len(sizes), levels) <= MAX_CHILDREN,
            f"a parent takes at most {MAX_CHILDREN} children, so {len(sizes)} regions need more levels",
        )
        return super()._checked() | {
            "inputs": sizes if given is self.inputs else sizes[0],
            "levels": levels,
            "fan_in": None if self.fan_in is None else whole("fan_in", self.fan_in, 1, MAX_CHILDREN),
            "feedback": flag("feedback", self.feedback),
        }

    def __post_init__(self) -> None:
        super().__post_init__()
        for place, region in enumerate(self.regions):
            region._join(self, place)

    def _new_state(self) -> Tree:
        sizes = [self.inputs] if isinstance(self.inputs, int) else list(self.inputs)
        bottom, parents = len(sizes), list[int]()
        fan_in = self.fan_in or _fewest_children(bottom, self.levels)
        for _ in range(self.levels - 1):
            level = range(len(parents), len(sizes))
            for first in range(0, len(level), fan_in):
                children = len(level[first : first + fan_in])
                parents += [len(sizes)] * children
                sizes.append(children * NAME_SIZE)
        parents += [NONE] * (len(sizes) - len(parents))
        regions = tuple(
            Region(
                size,
                columns=self.columns,
                cells_per_column=self.cells_per_column,
                similarity=self.similarity if place < bottom else 1,
                max_patterns=self.max_patterns,
                seed=self.seed ^ place,
            )
            for place, size in enumerate(sizes)
        )
        vars(self).update(_regions=regions)
        return tree([region.state.regions[0] for region in regions], parents, self.feedback)

    def _make_room(self) -> None:
        for region in self.regions:
            region._make_room()

    @property
    def regions(self) -> tuple[Region, ...]:
        """The regions from the bottom up, each level from left to right, to inspect."""
        return vars(self)["_regions"]  # type: ignore[no-any-return]

    @property
    def parents(self) -> tuple[int, ...]:
        """The place in `regions` of each one's parent, or -1."""
        return tuple(self.state.parents.tolist())

    def predict(self, top: int = 5) -> list[Prediction]:
        """`Region.predict` of the first region. For another, ask it in `regions`."""
        return self.regions[0].predict(top)

    def chance(self, bits: SDR | ArrayLike) -> float:
        """`Region.chance` of the first region."""
        return self.regions[0].chance(bits)


def _fewest_children(bottom: int, levels: int) -> int:
    """The least fan-in that ends in one top region."""
    return next(fan_in for fan_in in count(1) if levels == 1 or fan_in ** (levels - 1) >= bottom)
