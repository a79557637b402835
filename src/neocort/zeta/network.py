"""`Network`: a tree of nodes, with a top node that knows the classes."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocort.core.arrays import Arrays, Floats, Indices, Integers, Singles
from neocort.core.checks import LARGEST_SEED, as_floats, flag, positive, require, whole
from neocort.core.errors import InputError
from neocort.core.jit.struct import Struct, fresh, take, verify
from neocort.core.labels import as_classes, export_classes, restore_classes
from neocort.core.model import Model
from neocort.zeta.chains import Chains
from neocort.zeta.codebook import MAX_VALUE, Codebook, Members, in_range, members, scaled
from neocort.zeta.feedback import posterior, render, send_down
from neocort.zeta.levels import Level, NodeGrid
from neocort.zeta.movies import rescaled, shifted, translations
from neocort.zeta.node import Node
from neocort.zeta.prediction import next_frames

_SWEPT_VIEWS, _SWEEP_REACH = 400, 8
_MAX_VIEWS = 50_000
_VALUES_AT_ONCE = 1 << 18


class Tree(Struct):
    """The codebooks of the levels and then of the top node, and what the top node was taught."""

    codebooks: tuple[Codebook, ...]
    brightest: float = 0.0  # the greatest value in the movies, by which input is divided; 0 until trained
    class_counts: Integers = fresh(np.zeros, (0, 3), np.int64)  # rows of top pattern, class and count
    exemplars: Indices = fresh(np.zeros, (0, 0), np.int32)  # by top pattern: the lower ones in a view of it

    stored = ("codebooks", "brightest", "class_counts", "exemplars")
    resizable = (("class_counts", 0), ("exemplars", 0), ("exemplars", 1))


@dataclasses.dataclass(frozen=True, eq=False)
class Network(Model[Tree]):
    """A Zeta 1 network (George and Jaros 2007). The defaults are its Pictures network, a strict tree.

    `fit` trains it on still images. Or `watch` trains the levels on any movies, and `teach` the top node.
    Zero is the background, and NaN is a hidden pixel.

    >>> from neocort.zeta import line_drawings
    >>> images, names = line_drawings(each=1)
    >>> network = Network().fit(images[:3], names[:3], views=10)
    >>> network.predict(images[:3]).tolist()
    ['anchor', 'bench', 'bottle']
    >>> network.layout
    [(8, 8), (4, 4), (1, 1)]
    """

    shape: tuple[int, ...] = (32, 32)
    """The rows and columns of a frame, and its channels if it has any."""

    levels: tuple[Level, ...] = (
        Level(4, patterns=192, groups=24),
        Level(2, patterns=1200, groups=120, lags=4),
    )
    """From the bottom. The top node sees all of the last."""

    top_patterns: int = 20_000
    """The cap on the top node's patterns. The most frequent are kept."""

    summing: bool = False
    fuzzy: bool = False
    """As in `Node`. With `summing`, the messages of a strict tree without floors are exact."""

    tremor: int = 1
    """A still image's class scores are averaged over all shifts of up to this many pixels."""

    leak: float = 0.2
    """The chance, at each frame of a sequence, that a node's cause has changed."""

    seed: int = 0

    def _checked(self) -> dict[str, Any]:
        valid = isinstance(self.shape, tuple | list) and len(self.shape) in (2, 3)
        require(valid, "shape must have 2 or 3 sides")
        shape = tuple(whole("shape", side, 1) for side in self.shape)
        require(math.prod(shape) <= 1 << 22, "shape must hold at most 4,194,304 values")
        valid = isinstance(self.levels, tuple | list) and all(isinstance(each, Level) for each in self.levels)
        require(valid and 1 <= len(self.levels) <= 16, "levels must be from 1 to 16 Level objects")
        return {
            "shape": shape,
            "levels": tuple(self.levels),
            "top_patterns": whole("top_patterns", self.top_patterns, 2, 1 << 20),
            "summing": flag("summing", self.summing),
            "fuzzy": flag("fuzzy", self.fuzzy),
            "tremor": whole("tremor", self.tremor, 0, 4),
            "leak": positive("leak", self.leak, 1),
            "seed": whole("seed", self.seed, 0, LARGEST_SEED),
        }

    def _new_state(self) -> Tree:
        grids: list[NodeGrid] = []
        for level in self.levels:
            grids.append(self._grid(level, grids))
        grids.append(self._top(grids))
        vars(self).update(_grids=grids, _classes=np.array([]), _chains=[], _taught=None)
        return Tree(codebooks=tuple(grid.node.state for grid in grids))

    def _grid(self, level: Level, lower: list[NodeGrid]) -> NodeGrid:
        below, groups = (lower[-1].shape, lower[-1].level.groups) if lower else (self.shape, 0)
        return NodeGrid(level, below, groups, self.summing, self.fuzzy)

    def _top(self, lower: list[NodeGrid]) -> NodeGrid:
        most = max(min(self.top_patterns, (1 << 26) // len(lower[-1].wiring)), 2)
        return self._grid(Level(None, patterns=most, floor=lower[-1].level.floor), lower)

    @property
    def _all(self) -> list[NodeGrid]:
        grids: list[NodeGrid] = vars(self)["_grids"]
        return grids

    @property
    def nodes(self) -> list[Node]:
        """The node that stands for all those of each level, and last the top node."""
        return [grid.node for grid in self._all]

    @property
    def layout(self) -> list[tuple[int, int]]:
        """The rows and columns of nodes at each level, and last the top."""
        return [grid.shape for grid in self._all]

    @property
    def classes(self) -> NDArray[Any]:
        """The sorted labels that the top node was taught. Empty before `teach`."""
        classes: NDArray[Any] = vars(self)["_classes"].copy()
        return classes

    def fit(self, images: ArrayLike, labels: Any, views: int = 40) -> Self:
        """Train afresh on still images: `watch` them sweep by, and `teach` their classes.

        Each is also shown in other sizes and places, to make `views` of it, or 50,000 in all.
        """
        frames, rng = self._frames(images), np.random.default_rng(self.seed)
        classes, numbers = as_classes(labels, len(frames))
        copies = max(min(whole("views", views, 1), _MAX_VIEWS // len(frames)), 1)
        shown = np.array([*frames, *(rescaled(frame, rng) for _ in range(copies - 1) for frame in frames)])
        across, down = translations(shown[rng.permutation(len(shown))[:_SWEPT_VIEWS]], _SWEEP_REACH)
        with self.lock:
            self.watch(each[:: rng.choice([-1, 1])] for each in (*across, *down))
            return self.teach(shown, classes[np.tile(numbers, copies)])

    def watch(self, movies: Iterable[ArrayLike]) -> Self:
        """Train the levels afresh on movies, one after another from the bottom. It needs no labels."""
        clips = [clip for each in movies if len(clip := self._frames(each))]
        if not clips:
            raise InputError("there must be at least one movie, with at least one frame")
        below: NDArray[Any] = np.concatenate(clips)
        ends, rng = np.cumsum([len(clip) for clip in clips]), np.random.default_rng(self.seed)
        with self.lock:
            vars(self).update(state=self._new_state())
            self.state.brightest = max(float(below.max()), -float(below.min())) or 1.0
            below /= self.state.brightest
            for grid in self._all[:-1]:
                grid.memorise(below, rng)
                winners = grid.winners(below)
                grid.learn_sequences(winners, ends)
                below = grid.winning_groups(winners)
        return self

    def teach(self, images: ArrayLike, labels: Any) -> Self:
        """Train the top node afresh, and leave the levels as they are."""
        with self.lock:
            below: NDArray[Any] = self._scaled(images, hidden=False)
            classes, numbers = as_classes(labels, len(below))
            *levels, _ = self._all
            winners = []
            for grid in levels:
                winners.append(grid.winners(below))
                below = grid.winning_groups(winners[-1])
            top = self._all[-1] = self._top(levels)
            top.memorise(below, np.random.default_rng(self.seed))
            won = top.winners(below)[:, 0]
            pairs, counts = np.unique(won * len(classes) + numbers, return_counts=True)
            patterns, firsts = np.unique(won, return_index=True)
            self.state.exemplars = np.zeros((top.node.state.count, self._node_ends()[-1]), np.int32)
            self.state.exemplars[patterns] = np.hstack([each[firsts] for each in winners])
            self.state.codebooks = tuple(grid.node.state for grid in self._all)
            self._adopt(classes, np.column_stack([*np.divmod(pairs, len(classes)), counts]))
        return self

    def _adopt(self, classes: NDArray[Any], class_counts: Integers) -> None:
        self.state.class_counts = np.ascontiguousarray(class_counts)
        patterns, numbers, counts = class_counts.T
        taught = members(patterns, numbers, counts.astype(np.float64), len(classes))
        vars(self).update(_classes=classes, _chains=[], _taught=taught if len(classes) else None)

    def _stages(self, taught: bool = False) -> list[tuple[NodeGrid, Members]]:
        """Each level with its groups, and the top node with its classes if it has been taught."""
        stages = [(grid, grid.node.members()) for grid in self._all[:-1]]
        if vars(self)["_taught"]:
            return [*stages, (self._all[-1], vars(self)["_taught"])]
        if taught:
            raise InputError("the top node knows no classes yet: call teach or fit first")
        return stages

    def _priors(self) -> Floats:
        counts = np.bincount(self.state.class_counts[:, 1], self.state.class_counts[:, 2]).astype(np.float64)
        counts /= counts.sum()
        return counts

    def messages(self, images: ArrayLike) -> list[Singles]:
        """What each level sends up, by image, row, column and group, scaled to a maximum of 1."""
        with self.lock:
            below, found = self._scaled(images), []
            for grid, pairs in self._stages()[: len(self.levels)]:
                below = scaled(grid.weigh(below, pairs))
                found.append(below.reshape(len(below), *grid.shape, grid.level.groups))
            return found

    def predict_proba(self, images: ArrayLike) -> Floats:
        """The probability of each of `classes` for each still image."""
        with self.lock:
            frames, (*levels, (top, taught)) = self._scaled(images), self._stages(taught=True)
            scores, shifts = np.zeros((len(frames), len(self.classes))), range(-self.tremor, self.tremor + 1)
            for first in range(0, len(frames), step := 1 + _VALUES_AT_ONCE // math.prod(self.shape)):
                for down, right in ((down, right) for down in shifts for right in shifts):
                    below = shifted(frames[first : first + step], down, right)
                    for grid, pairs in levels:
                        below = scaled(grid.weigh(below, pairs))
                    scores[first : first + step] += top.weigh(below, taught)[:, 0]
            return self._posterior(scaled(scores / len(shifts) ** 2))

    def _posterior(self, messages: Floats) -> Floats:
        chances = messages * self._priors()
        chances /= chances.sum(axis=1, keepdims=True)
        return chances

    def predict(self, images: ArrayLike) -> NDArray[Any]:
        """The likeliest class of each still image."""
        return np.asarray(self.classes[self.predict_proba(images).argmax(axis=1)])

    def step(self, frame: ArrayLike) -> Floats:
        """The probability of each class, given this frame and those since `reset`. It learns nothing."""
        chances: Floats = self.run(as_floats(frame, "the frame")[None])[0]
        return chances

    def run(self, frames: ArrayLike) -> Floats:
        """`step` on each frame."""
        with self.lock:
            shown, stages = self._scaled(frames), self._stages(taught=True)
            messages = np.empty((len(shown), len(self.classes)))
            for row, frame in enumerate(shown):
                below: NDArray[Any] = frame
                for (grid, _), chains in zip(stages, self._sequence(), strict=True):
                    below = chains.advance(grid.weigh(below[None], None)[0], self.leak)
                messages[row] = below[0]
            return self._posterior(messages)

    def _sequence(self) -> list[Chains]:
        chains: list[Chains] = vars(self)["_chains"]
        if not chains:
            for grid, pairs in self._stages(taught=True):
                chains.append(Chains(pairs, grid.node.graph.directed(), len(grid.wiring), self.summing))
        return chains

    def reset(self) -> None:
        """End a sequence: the next frame is judged by itself."""
        with self.lock:
            for chains in vars(self)["_chains"]:
                chains.activity[:] = 0

    def beliefs(self, image: ArrayLike, label: Any = None) -> list[Floats]:
        """For each level and the top, each node's belief in each pattern, from above and below.

        Args:
            label: A class to impose. By default, the top node decides.
        """
        with self.lock:
            below, stages = self._scaled(as_floats(image, "the image")[None]), self._stages(label is not None)
            passed = []
            for grid, pairs in stages:
                passed.append((grid, pairs, below[0], grid.weigh(below, None)[0]))
                below = scaled(grid.weigh(below, pairs))
            expected = self._expected(label) if len(self.classes) else np.ones(below.shape[1:])
            found: list[Floats] = []
            exemplars: list[NDArray[Any]] = []
            for grid, pairs, received, evidence in reversed(passed):
                exemplar = exemplars.pop() if exemplars else None
                found.insert(0, posterior(grid, pairs, evidence, expected, exemplar))
                if grid is self._all[-1] and not self.summing:
                    exemplars = np.split(self.state.exemplars[found[0].argmax()], self._node_ends()[:-1])
                if grid.node.child_groups:
                    expected = send_down(grid, found[0], received)
            return found

    def _node_ends(self) -> Integers:
        return np.cumsum([len(grid.wiring) for grid in self._all[:-1]])

    def _expected(self, label: Any) -> Floats:
        if label is None:
            return self._priors()[None]
        if label not in self.classes.tolist():
            raise InputError(f"{label!r} is not among the network's classes")
        return np.array([[each == label for each in self.classes.tolist()]], np.float64)

    def reconstruct(self, images: ArrayLike, label: Any = None) -> Floats:
        """Images as the network believes them to be: cleaned of noise, and with hidden pixels filled in."""
        with self.lock:
            frames = self._frames(images, hidden=True)
            painted = [render(self._all[0], self.beliefs(frame, label)[0]) for frame in frames]
            shape = np.shape(images) if len(frames) == 1 else frames.shape
            return np.reshape(painted, shape) * self.state.brightest

    def imagine(self, label: Any) -> Floats:
        """The image that the network expects of a class, when it sees nothing."""
        return self.reconstruct(np.full(self.shape, np.nan), label)

    def foresee(self, frames: ArrayLike, steps: int = 1) -> Singles:
        """The `steps` frames that follow a movie. Its last two frames tell which way things are moving."""
        with self.lock:
            shown = self._scaled(frames, hidden=False)
            if not len(shown):
                raise InputError("there must be at least one frame to predict from")
            return next_frames(self._all[0], shown, whole("steps", steps, 1, 10_000)) * self.state.brightest

    def _scaled(self, images: ArrayLike, hidden: bool = True) -> Singles:
        if not self.state.brightest:
            raise InputError("the network is untrained: call fit or watch first")
        return self._frames(images, hidden) / np.float32(self.state.brightest)

    def _frames(self, images: Any, hidden: bool = False) -> Singles:
        is_single = type(images) is np.ndarray and images.dtype == np.float32
        frames = images if is_single else as_floats(images, "images")
        if frames.shape in (self.shape, (0,)):
            frames = frames.reshape(-1, *self.shape)
        if frames.shape[1:] != self.shape:
            raise InputError(
                f"each image must have the shape {self.shape}, but together they have {frames.shape}"
            )
        if not in_range(frames, hidden):
            raise InputError("images must be finite; NaN, for a hidden pixel, serves only in inference")
        return frames.astype(np.float32, copy=False)

    def _export(self) -> Arrays:
        activity = [chains.activity.ravel() for chains in vars(self)["_chains"]]
        own = {"activity": np.concatenate([np.zeros(0), *activity])}
        return super()._export() | export_classes(self.classes) | own

    def _restore(self, arrays: Arrays) -> None:
        super()._restore(arrays)
        for node in self.nodes:
            node.verify_groups()
        classes, class_counts = restore_classes(arrays), self.state.class_counts
        verify(self.state.brightest == 0 or 1e-30 < self.state.brightest <= MAX_VALUE, "brightness")
        *lower, top = (node.state.count for node in self.nodes)
        verify((class_counts >= (0, 0, 1)) & (class_counts < (top, len(classes), 2**40)), "class counts")
        verify(len(np.unique(class_counts[:, 1])) == len(classes), "class counts")
        exemplars, counts = self.state.exemplars, np.repeat(lower, np.diff(self._node_ends(), prepend=0))
        verify(exemplars.shape == ((top, len(counts)) if len(classes) else (0, 0)), "exemplars")
        verify((exemplars >= 0) & (exemplars < counts[: exemplars.shape[1]]), "exemplars")
        self._adopt(classes, class_counts)
        activity = take(arrays, "activity", np.float64, (None,))
        if len(activity):
            verify(len(classes) and ((activity >= 0) & (activity <= 1)).all(), "activity")
            ends = np.cumsum([chains.activity.size for chains in self._sequence()])
            verify(len(activity) == ends[-1], "activity")
            for chains, part in zip(self._sequence(), np.split(activity, ends[:-1]), strict=True):
                chains.activity[:] = part.reshape(chains.activity.shape)
