"""`ImageClassifier`: a retina, a Zeta 1 network that learns from movies, and a top node for the classes."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Arrays, Floats, Integers
from neocort.core.checks import LARGEST_SEED, choice, flag, require, whole
from neocort.core.errors import InputError
from neocort.core.jit.simd import LANES
from neocort.core.jit.struct import Struct, verify
from neocort.core.labels import as_classes, export_classes, restore_classes
from neocort.core.model import Model
from neocort.zeta.classifier.pathway import Pathway
from neocort.zeta.classifier.retina import FRAMINGS, Sketch, sketches
from neocort.zeta.codebook import scaled
from neocort.zeta.network import Network

_VALIDATION_IMAGES = 300
_MIN_VOTE = 0.4  # of the best framing's, or it is not used
_IMAGES_AT_ONCE = 1024
_CONFIDENCE = 12.0  # from the top nodes' scores to log odds


class Ensemble(Struct):
    """What `fit` has chosen, beside what the pathways have learned."""

    votes: Floats  # by framing: its share of the vote
    image_shape: Integers  # that of all the training images, or zeros

    stored = ("votes", "image_shape")


class Verdicts(NamedTuple):
    """For each image: its likeliest class, the probability of each class, and its familiarity."""

    labels: NDArray[Any]
    probabilities: Floats
    familiarity: Floats


@dataclasses.dataclass(frozen=True, eq=False)
class ImageClassifier(Model[Ensemble]):
    """Names images by a Zeta 1 network (George and Jaros 2007), from as few as one of each class.

    Two levels watch movies of the images and group by time what they see. Only the top node sees labels.
    Images are an array of shape (n, height, width), with or without an axis of colours, or a list of images
    of any sizes. Brightness, contrast and colour do not matter, nor does polarity unless they are photos.

    >>> from neocort.zeta import distort, line_drawings
    >>> images, names = line_drawings(each=1)
    >>> classifier = ImageClassifier().fit(images[:4], names[:4])
    >>> classifier.predict(255 - distort(images[:4], strength=0.5)).tolist()
    ['anchor', 'bench', 'bottle', 'bridge']
    """

    seed: int = 0

    framing: str = "auto"
    """What to look at: the "ink", centred and scaled; the whole "canvas", where place and size matter; or the
    whole "photo", where light and dark differ too. "auto" tries them on the training images, and lets the
    ink and one of the others vote."""

    max_patterns: int = 8192
    """The cap on the views that each framing's top node memorises, at about 2 kB each."""

    shuffled: bool = False
    """Shuffle the frames of the movies. It is a control, to measure what time contributes."""

    def _checked(self) -> dict[str, Any]:
        return {
            "framing": choice("framing", self.framing, ("auto", *FRAMINGS)),
            "seed": whole("seed", self.seed, 0, LARGEST_SEED),
            "max_patterns": whole("max_patterns", self.max_patterns, LANES, 1 << 15),
            "shuffled": flag("shuffled", self.shuffled),
        }

    def _new_state(self) -> Ensemble:
        vars(self).update(_pathways=[], _classes=np.array([]))
        return Ensemble(votes=np.zeros(len(FRAMINGS)), image_shape=np.zeros(2, np.int64))

    @property
    def classes(self) -> NDArray[Any]:
        """The sorted labels, in the order of the columns of `predict_proba`. Empty before `fit`."""
        classes: NDArray[Any] = vars(self)["_classes"].copy()
        return classes

    @property
    def framings(self) -> dict[str, float]:
        """The framings in use, each with its share of the vote."""
        return {name: float(vote) for name, vote in zip(FRAMINGS, self.state.votes, strict=True) if vote}

    @property
    def networks(self) -> dict[str, Network]:
        """For each framing in use, the levels below its top node. Their `shape` is the retina's."""
        return {pathway.framing: pathway.network for pathway in self._all}

    @property
    def nbytes(self) -> int:
        """The bytes that the model's arrays take now."""
        return sum(pathway.network.nbytes + pathway.top.nbytes for pathway in self._all)

    @property
    def _all(self) -> list[Pathway]:
        pathways: list[Pathway] = vars(self)["_pathways"]
        return pathways

    def fit(self, images: Any, labels: Any, *, watch: Any = None) -> Self:
        """Train afresh. Labels are strings or numbers.

        Args:
            watch: Other images, which need no labels, for the levels to learn from instead.
        """
        drawn, rng = sketches(images), np.random.default_rng(self.seed)
        classes, numbers = as_classes(labels, len(drawn))
        watched = drawn if watch is None else sketches(watch)
        if not watched:
            raise InputError("watch must hold at least one image")
        require(len(classes) <= self.max_patterns, f"max_patterns is below the {len(classes)} classes")
        framing = self.framing.replace("auto", "ink")
        first = Pathway.pretrained(framing, watched, self.shuffled, rng)
        votes = _weigh_framings(first, drawn, numbers, rng) if self.framing == "auto" else {self.framing: 1.0}
        pathways = [
            first if name == first.framing else Pathway.pretrained(name, watched, self.shuffled, rng)
            for name in votes
        ]
        for pathway in pathways:
            pathway.teach(drawn, numbers, self.max_patterns, rng)
        shapes = {each.shape for each in drawn}
        with self.lock:
            self.state.votes[:] = [votes.get(name, 0) / sum(votes.values()) for name in FRAMINGS]
            self.state.image_shape[:] = shapes.pop() if len(shapes) == 1 else 0
            vars(self).update(_pathways=pathways, _classes=classes)
        return self

    def classify(self, images: Any) -> Verdicts:
        """`predict`, `predict_proba` and `familiarity` at once."""
        with self.lock:
            if not self._all:
                raise InputError("the classifier is untrained: call fit first")
            drawn, classes = self._sketches(images), self.classes
            voters = list(zip(self._all, self.framings.values(), strict=True))
        scores, nearness = np.zeros((len(drawn), len(classes))), np.zeros(len(drawn))
        for first in range(0, len(drawn), _IMAGES_AT_ONCE):
            part = slice(first, first + _IMAGES_AT_ONCE)
            for pathway, vote in voters:
                found, nearest = pathway.top.score(pathway.describe(drawn[part]))
                scores[part] += vote * found[:, : len(classes)]
                nearness[part] += vote * nearest
        chances = scaled(scores * _CONFIDENCE)
        chances /= chances.sum(axis=1, keepdims=True)
        return Verdicts(classes[scores.argmax(axis=1)], chances, (nearness * scores.max(axis=1)).clip(0, 1))

    def predict(self, images: Any) -> NDArray[Any]:
        """The likeliest class of each image."""
        return self.classify(images).labels

    def predict_proba(self, images: Any) -> Floats:
        """The probability of each of `classes` for each image."""
        return self.classify(images).probabilities

    def familiarity(self, images: Any) -> Floats:
        """From 0 to 1, how near each image is to a memorised view, times how well it fits its class."""
        return self.classify(images).familiarity

    def _sketches(self, images: Any) -> list[Sketch]:
        """An array must match the training images, so that flattened or transposed ones are not misread."""
        known = tuple(self.state.image_shape.tolist())
        if not isinstance(images, np.ndarray) or images.dtype == object or not any(known):
            return sketches(images)
        if images.shape[1:3] != known and images.shape[:2] == known:
            return sketches([images])
        if images.shape[1:3] != known and images.shape != (0,):
            raise InputError(
                f"images must have the shape (n, {known[0]}, {known[1]}) as in training, not {images.shape}; "
                "for images of other sizes, pass a list of them"
            )
        return sketches(images)

    def _export(self) -> Arrays:
        learned = {name: array for pathway in self._all for name, array in pathway.export().items()}
        return super()._export() | export_classes(self.classes) | learned

    def _restore(self, arrays: Arrays) -> None:
        super()._restore(arrays)
        classes, votes = restore_classes(arrays), self.state.votes
        verify((votes >= 0).all() and abs(votes.sum() - bool(len(classes))) < 1e-9, "choice of framings")
        verify((self.state.image_shape >= 0) & (self.state.image_shape < 2**40), "shape of images")
        pathways = [Pathway.restored(name, arrays, len(classes)) for name in self.framings]
        vars(self).update(_pathways=pathways, _classes=classes)


def _weigh_framings(
    pathway: Pathway, drawn: Sequence[Sketch], numbers: Integers, rng: np.random.Generator
) -> dict[str, float]:
    """A vote for the ink and for the whole image, by how often an image's nearest neighbour has its class.

    The whole is a canvas if the images have plain borders, and otherwise a photo, unless the other does
    clearly better. A few imagined successes favour the usual choice where there are few images.
    """
    order = rng.permutation(len(drawn))
    classes = rng.permutation(numbers.max() + 1)[: _VALIDATION_IMAGES // 5]
    rows = order[np.isin(numbers[order], classes)][:_VALIDATION_IMAGES]
    sample, right = [drawn[row] for row in rows], {}
    for framing in FRAMINGS:
        views = np.rint(pathway.describe(sample, framing) * 1024)  # BLAS multiplies whole numbers exactly
        distances = (views * views).sum(axis=1) - 2 * views @ views.T
        np.fill_diagonal(distances, np.inf)
        right[framing] = numbers[rows[distances.argmin(axis=1)]] == numbers[rows]
    plain = np.mean([each.plain for each in drawn]) >= 0.25
    wide, other = ("canvas", "photo") if plain else ("photo", "canvas")
    if right[other].sum() - right[wide].sum() > 2 * math.sqrt((right[other] != right[wide]).sum()):
        wide = other
    sizes = np.bincount(numbers[rows])
    chance = (sizes * (sizes - 1)).sum() / (len(rows) - 1)
    pseudocounts = {"ink": 3 if plain else 1, wide: 1 if plain else 3}
    votes = {name: float(max(right[name].sum() - chance, 0) + extra) for name, extra in pseudocounts.items()}
    return {name: vote for name, vote in votes.items() if vote >= _MIN_VOTE * max(votes.values())}
