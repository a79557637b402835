"""One way of looking at images: a retina, two levels that group by time, and a top node."""

import math
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from neocort.core.arrays import Arrays, Floats, Integers, Singles
from neocort.core.jit.simd import padded
from neocort.core.jit.struct import take, verify
from neocort.zeta.classifier.augmentation import augmented
from neocort.zeta.classifier.retina import Sketch, framed, retina_shape, retinal_images
from neocort.zeta.classifier.top_node import empty_top, learn_top
from neocort.zeta.levels import Level
from neocort.zeta.movies import affine_poses
from neocort.zeta.network import Network

_LEVELS = (
    Level(5, 2, patterns=384, groups=16, distance=0.5, sigma=0.6, contrast=0.3),
    Level(2, 1, patterns=512, groups=21, lags=4),
)
_MOVIES, _FRAMES = 100, 24
_VIEWS = 6000  # to show the top node, but from 1.5 to 40 of each image
_AUGMENTED = 0.65  # the share of distorted views that are also augmented
_AFFINE_SPREAD = 0.1  # the spread of a distorted view's linear map
_SHIFT_SPREAD = 0.7  # and of its shift, in pixels of the retina
_IMAGES_AT_ONCE = 64


class Pathway:
    """A framing, the network that has learned from it, and the top node that scores its classes."""

    def __init__(self, framing: str, shape: tuple[int, int], seed: int = 0) -> None:
        self.framing, self.network = framing, Network(shape, _LEVELS, top_patterns=2, seed=seed)
        self.pools = [_pool(nodes) for nodes in self.network.layout[-2]]
        self.outputs = len(self.pools[0]) * len(self.pools[1]) * (_LEVELS[-1].groups - 1)
        self.top = empty_top(self.outputs, 0)

    @classmethod
    def pretrained(
        cls, framing: str, drawn: Sequence[Sketch], shuffled: bool, rng: np.random.Generator
    ) -> Self:
        """One whose levels have watched sketches pass by, a pixel a frame, slowly growing and turning."""
        subjects = [drawn[row] for row in np.resize(rng.permutation(len(drawn)), _MOVIES).tolist()]
        shape = retina_shape(subjects, framing)
        pathway = cls(framing, shape, int(rng.integers(2**62)))
        times, headings = np.arange(_FRAMES) - (_FRAMES - 1) / 2, rng.integers(0, 4, _MOVIES) * np.pi / 2
        shifts = np.column_stack([np.outer(each(headings), times).ravel() for each in (np.sin, np.cos)])
        growths, turns = (np.outer(rng.normal(0, 0.01, _MOVIES), times).ravel() for _ in range(2))
        starts = framed(subjects, framing, shape) @ _distortions(np.full(_MOVIES, 1.5), rng)
        poses = starts[:, None] @ affine_poses(shifts, np.exp(growths), turns).reshape(_MOVIES, _FRAMES, 3, 3)
        frames = retinal_images(subjects, poses, framing, shape).reshape(-1, *shape)
        pathway.network.watch(np.split(rng.permutation(frames) if shuffled else frames, _MOVIES))
        return pathway

    def teach(
        self, drawn: Sequence[Sketch], numbers: Integers, max_patterns: int, rng: np.random.Generator
    ) -> None:
        """Train the top node on sketches and the numbers of their classes."""
        batches = self._training_batches(drawn, numbers, rng)
        self.top = learn_top(batches, self.outputs, numbers.max() + 1, max_patterns)

    def _training_batches(
        self, drawn: Sequence[Sketch], numbers: Integers, rng: np.random.Generator
    ) -> Iterator[tuple[Singles, Integers]]:
        """Growing batches: every image as it is, and then distorted ones, as many of each class."""
        count, sizes = len(drawn), np.bincount(numbers)
        total, first = padded(min(max(_VIEWS, count * 3 // 2), 40 * count)), 0
        again = rng.choice(count, total - count, p=1 / (sizes[numbers] * len(sizes)))
        order = np.append(rng.permutation(count), again)
        while first < total:
            rows = order[first : first + padded(min(max(128, first // 4), 4096))]
            distorted = first + np.arange(len(rows)) >= count
            keys = rng.integers(1, 2**62, len(rows)) * (distorted & (rng.random(len(rows)) < _AUGMENTED))
            views = list(map(augmented, (drawn[row] for row in rows), keys.tolist()))
            yield self.describe(views, distortions=_distortions(distorted.astype(float), rng)), numbers[rows]
            first += len(rows)

    def describe(
        self, drawn: Sequence[Sketch], framing: str | None = None, distortions: Floats | None = None
    ) -> Singles:
        """The top node's input, of length 1: the root of each region's share of each group but blank."""
        framing, shape = framing or self.framing, self.network.shape
        poses = framed(drawn, framing, shape) @ (np.eye(3) if distortions is None else distortions)
        out = np.empty((len(drawn), self.outputs), np.float32)
        for first in range(0, len(drawn), _IMAGES_AT_ONCE):
            part = slice(first, first + _IMAGES_AT_ONCE)
            images = retinal_images(drawn[part], poses[part, None], framing, shape)[:, 0]
            beliefs = self.network.messages(images)[-1]
            beliefs /= np.einsum("...g->...", beliefs)[..., None]
            count, rows, columns, groups = beliefs.shape
            bands = self.pools[0] @ beliefs.reshape(count, rows, -1)
            pooled = self.pools[1] @ bands.reshape(count, -1, columns, groups)
            regions = pooled[..., 1:].reshape(count, -1) + 1e-12
            out[part] = np.sqrt(regions / regions.sum(axis=1, keepdims=True))
        return out

    def export(self) -> Arrays:
        """All that it has learned, under names that start with its framing."""
        arrays = self.network.snapshot()[1] | self.top.export() | {"retina": np.array(self.network.shape)}
        return {f"{self.framing}.{name}": array for name, array in arrays.items()}

    @classmethod
    def restored(cls, framing: str, stored: Arrays, classes: int) -> Self:
        """The pathway that `export` was called on, after checking every part of it."""
        arrays = {name.partition(".")[2]: array for name, array in stored.items() if name.startswith(framing)}
        rows, columns = take(arrays, "retina", np.int64, (2,)).tolist()
        verify(8 <= rows <= 64 and 8 <= columns <= 64, "retina")
        pathway = cls(framing, (rows, columns))
        pathway.network._restore(arrays)
        pathway.top = empty_top(pathway.outputs, classes)
        verify(pathway.network.state.brightest, "network")
        pathway.top.restore(arrays)
        return pathway


def _distortions(strengths: Floats, rng: np.random.Generator) -> Floats:
    """Random changes of pose."""
    spreads = np.outer([1, 1, 0], [_AFFINE_SPREAD, _AFFINE_SPREAD, _SHIFT_SPREAD])
    return np.asarray(np.eye(3) + strengths[:, None, None] * rng.normal(0, spreads, (len(strengths), 3, 3)))


def _pool(nodes: int) -> Singles:
    """Overlapping Gaussian regions along one side, each about two nodes wide, or more on a long side."""
    regions = math.ceil(min(nodes / 2, 1.5 * nodes**0.5))
    width = nodes / regions
    centres = (np.arange(regions) + 0.5) * width - 0.5
    return np.exp(-2 * ((np.arange(nodes) - centres[:, None]) / width) ** 2).astype(np.float32)
