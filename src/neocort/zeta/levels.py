"""A level of a network: where its nodes lie, and the one codebook that they share."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from neocort.core.arrays import Integers, Singles
from neocort.core.checks import real, require, whole
from neocort.core.jit.compiler import compiled
from neocort.core.model import Parameters
from neocort.zeta.codebook import Members
from neocort.zeta.node import Node
from neocort.zeta.transitions import RESET

_SAMPLES_A_PATTERN = 100
_MAX_INPUTS = 1 << 24  # of all the nodes of a level
_INPUTS_AT_ONCE = 1 << 20


@dataclasses.dataclass(frozen=True, eq=False)
class Level(Parameters):
    """The settings of one level of a `Network`. Those not explained here are `Node`'s."""

    field: int | tuple[int, int] | None = 2
    """The rows and columns of pixels, or of children, that a node sees. None is all of them."""

    stride: int | tuple[int, int] | None = None
    """The step from one node's field to the next. By default the field, which makes a strict tree."""

    patterns: int = 256
    """The cap on patterns. The most frequent are kept."""

    groups: int = 32
    lags: int = 2
    distance: float = 0.0
    sigma: float = 1.0
    floor: float = 0.02

    contrast: float = 0.0
    """Above 0, a bottom node takes away its field's mean, and scales it towards a length of 1 unless it is
    fainter than this. It then sees edges alone, and feedback draws those."""

    def _checked(self) -> dict[str, Any]:
        node = Node(1, self.groups, self.distance, self.sigma, self.lags, 1, 2, blank=True, floor=self.floor)
        return {
            "field": _pair("field", self.field),
            "stride": _pair("stride", self.stride),
            "patterns": whole("patterns", self.patterns, 2, 1 << 20),
            "contrast": real("contrast", self.contrast, 0, 1e6),
        } | {name: getattr(node, name) for name in ("groups", "lags", "distance", "sigma", "floor")}


def _pair(name: str, value: Any) -> tuple[int, ...] | None:
    sides = value if isinstance(value, tuple | list) else (value, value)
    require(len(sides) == 2, f"{name} must be one number or two, not {value!r}")
    return None if value is None else tuple(whole(name, side, 1) for side in sides)


class NodeGrid:
    """The nodes of one level, over a grid of children or of pixels with channels."""

    def __init__(
        self, level: Level, below: tuple[int, ...], child_groups: int, summing: bool, fuzzy: bool
    ) -> None:
        self.level, self.below = level, below
        field: Any = level.field or below[:2]
        stride: Any = level.stride or field
        require(all(np.less_equal(field, below[:2])), f"a field of {field} does not fit in {below[:2]}")
        starts = [
            np.unique(np.minimum(np.arange(0, side, step), side - width))
            for side, width, step in zip(below, field, stride, strict=False)
        ]
        self.shape = (len(starts[0]), len(starts[1]))
        inputs = math.prod((*field, *below[2:]))
        require(math.prod(self.shape) * inputs <= _MAX_INPUTS, f"a level has over {_MAX_INPUTS:,} inputs")
        places = sliding_window_view(np.arange(math.prod(below)).reshape(*below[:2], -1), field, (0, 1))
        self.wiring = np.moveaxis(places[np.ix_(*starts)], 2, -1).reshape(-1, inputs).copy()
        """For each node, the flat index of each of its inputs. The last fields end at the edge."""
        require(child_groups > 0 or level.patterns <= 4096, "the bottom level holds at most 4,096 patterns")
        self.node = Node(
            inputs,
            level.groups,
            level.distance,
            level.sigma,
            level.lags,
            actions=1 if child_groups else level.patterns + 1,
            max_patterns=level.patterns,
            summing=summing,
            fuzzy=fuzzy,
            blank=True,
            child_groups=child_groups,
            floor=level.floor,
        )

    def fields(self, frames: NDArray[Any]) -> Singles:
        """What each node sees of each frame of pixels, or of winning groups."""
        out = np.empty((len(frames), *self.wiring.shape), np.float32)
        flat = np.require(frames.reshape(len(frames), math.prod(self.below)), np.float32, ["C", "W"])
        _gather(flat, self.wiring, 0.0 if self.node.child_groups else self.level.contrast, out)
        return out

    def weigh(self, below: Singles, pairs: Members | None) -> Singles:
        """Log evidence by frame, node and group of `pairs` (or pattern), from pixels or messages."""
        if self.node.child_groups:
            return self.node.weigh(self.node.floored(below), self.wiring, pairs)
        own = np.arange(self.wiring.size).reshape(self.wiring.shape)
        return self.node.weigh(self.fields(below).reshape(len(below), own.size, 1), own, pairs)

    def winners(self, frames: NDArray[Any]) -> Integers:
        """The nearest pattern by frame and node."""
        parts = np.array_split(frames, 1 + len(frames) * self.wiring.size // _INPUTS_AT_ONCE)
        found = [self.node.match(self.fields(part).reshape(-1, self.node.inputs)) for part in parts]
        return np.concatenate(found).reshape(len(frames), len(self.wiring))

    def winning_groups(self, winners: Integers) -> Integers:
        """The groups of these patterns. One that no movie showed counts as blank."""
        return np.maximum(self.node.group_of, 0)[winners]

    def memorise(self, frames: NDArray[Any], rng: np.random.Generator) -> None:
        """Memorise the most frequent patterns in a sample of the frames."""
        wanted = _SAMPLES_A_PATTERN * self.level.patterns
        sample = rng.permutation(len(frames))[: max(wanted * 8 // len(self.wiring), 16)]
        fields = self.fields(frames[sample]).reshape(-1, self.node.inputs)
        fields = rng.permutation(fields[fields.any(axis=1)])
        if self.level.distance:
            self.node.memorise(fields[:wanted])
        else:
            keys = fields.view(f"V{4 * self.node.inputs}")
            _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
            self.node.memorise(fields[firsts[np.lexsort((firsts, -counts))][: self.level.patterns - 1]])

    def learn_sequences(self, winners: Integers, ends: Integers) -> None:
        """Count the transitions at every node, in movies that end before the frames `ends`.

        At the bottom, the pattern before the last serves as the action, so that the graph knows which
        way a line is moving. At a movie's start, it is one more than the last pattern's number.
        """
        for first in range(0, winners.shape[1], step := 1 + _INPUTS_AT_ONCE // len(winners)):
            patterns = np.insert(winners[:, first : first + step], ends, RESET, axis=0).T.ravel()
            earlier = np.roll(patterns, 2) % (self.level.patterns + 1)
            self.node.graph.run(patterns, None if self.node.child_groups else earlier)


@compiled(entry=True)
def _gather(frames: Singles, wiring: Integers, contrast: float, out: Singles) -> None:
    inputs = wiring.shape[1]
    for frame in range(len(frames)):
        for node in range(len(wiring)):
            total = squares = 0.0
            for place in range(inputs):
                value = float(frames[frame, wiring[node, place]])
                out[frame, node, place] = value
                total, squares = total + value, squares + value * value
            if contrast:
                mean = total / inputs
                gain = 1 / math.sqrt(max(squares - total * mean, 0.0) + contrast**2)
                for place in range(inputs):
                    out[frame, node, place] = (out[frame, node, place] - mean) * gain
