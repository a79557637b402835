"""An eye that recognises an image from a few glimpses, as users call it."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from neocort.core.arrays import Arrays, Bytes, Floats, Integers
from neocort.core.checks import LARGEST_SEED, as_floats, real, require, whole
from neocort.core.errors import InputError
from neocort.core.jit.simd import LANES, padded
from neocort.core.jit.struct import take, verify
from neocort.core.labels import as_classes, export_classes, restore_classes
from neocort.core.model import Model
from neocort.motor.saccades import CHOOSE, FAR, Views, look_at
from neocort.zeta.markov import as_numbers

MAX_SIDE = 128
MAX_GLIMPSED = 2**15  # pixels, whose squared differences must sum within 31 bits

_SHIFTS = ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0))
_SCALES_APART = 100
_IMAGES_PER_CALL = 256  # between calls, Ctrl-C is heard


class Looks(NamedTuple):
    """What the eye did, by image and glimpse."""

    paths: Integers
    """The position, as a row of `Eye.positions`."""

    beliefs: Floats
    """The probability of each of `Eye.classes` after that glimpse."""


@dataclass(frozen=True, eq=False)
class Eye(Model[Views]):
    """Classifies an image through a small fovea, looking next where the plausible classes differ most.

    It remembers the training images, and copies of them shifted by a pixel. Each glimpse makes
    some of those more plausible, and they predict what each class would show elsewhere.

    Args:
        fovea: The side of the square that a glimpse sees, in pixels.
        glimpses: How many it takes of each image.
        sigma: A view that differs from a glimpse by this share of the range of shades, as a root mean
            square, becomes e times less likely.
        max_pixels: The cap on the images remembered, at about 11 bytes a pixel. Past it, a sample is kept.
        seed: Decides that sample.

    >>> images = np.zeros((2, 8, 8))
    >>> images[1, 5:, 5:] = 1
    >>> eye = Eye(glimpses=1).fit(images, ["blank", "corner"])
    >>> eye.positions[eye.look(images).paths[0]], eye.predict(images).tolist()
    (array([[4, 4]]), ['blank', 'corner'])

    Hawkins and George 2007, "Hierarchical Temporal Memory: concepts, theory, and terminology".
    """

    fovea: int = 4
    glimpses: int = 4
    _: KW_ONLY
    sigma: float = 0.15
    max_pixels: int = 2**23
    seed: int = 0

    def _checked(self) -> dict[str, Any]:
        fovea, glimpses = whole("fovea", self.fovea, 1, MAX_SIDE), whole("glimpses", self.glimpses, 1)
        require(
            fovea**2 * glimpses <= MAX_GLIMPSED,
            f"fovea x fovea x glimpses must be at most {MAX_GLIMPSED:,}",
        )
        return {
            "fovea": fovea,
            "glimpses": glimpses,
            "sigma": real("sigma", self.sigma, 0.001, 10),
            "max_pixels": whole("max_pixels", self.max_pixels, 2, 2**28),
            "seed": whole("seed", self.seed, 0, LARGEST_SEED),
        }

    def _new_state(self) -> Views:
        blank = np.zeros((0, self.fovea, self.fovea), np.uint8)
        none = _Exemplars(blank, np.zeros(0, np.int64), np.array([]), np.array([0.0, 1.0]))
        vars(self).update(_exemplars=none)
        return self._views(none)

    @property
    def _remembered(self) -> "_Exemplars":
        return vars(self)["_exemplars"]  # type: ignore[no-any-return]

    def _views(self, exemplars: "_Exemplars") -> Views:
        height, width = exemplars.images.shape[1:]
        framed = np.pad(exemplars.images, ((0, 0), (1, 1), (1, 1)), "edge")
        shifted = [framed[:, 1 + down :, 1 + right :][:, :height, :width] for down, right in _SHIFTS]
        patches = self._patches(np.concatenate(shifted))
        count, positions, pixels = patches.shape
        views = Views(
            precision=1 / (pixels * (255 * self.sigma) ** 2),
            labels=np.tile(exemplars.labels, len(_SHIFTS)),
            by_place=np.ascontiguousarray(patches.transpose(1, 2, 0)),
            by_view=patches.reshape(count, positions * pixels),
            distances=np.full(padded(count), FAR, np.int32),
            plausible=np.zeros(count + LANES, np.int32),
            weights=np.zeros(len(exemplars.classes)),
            sums=np.zeros((len(exemplars.classes), positions * pixels), np.float32),
            seen=np.zeros(positions, np.bool_),
        )
        if count:
            path = np.full((1, 1), CHOOSE)
            look_at(views, patches[:1], path, np.zeros((1, 1, len(exemplars.classes))))
            views.first_position = path[0, 0]
        return views

    def _corners(self, shape: tuple[int, ...]) -> Integers:
        rows, columns = (np.minimum(np.arange(0, side, self.fovea), side - self.fovea) for side in shape)
        return np.column_stack((rows.repeat(len(columns)), np.tile(columns, len(rows))))

    def _patches(self, images: Bytes) -> Bytes:
        """By image, position and pixel."""
        rows, columns = self._corners(images.shape[1:]).T
        windows = sliding_window_view(images, (self.fovea, self.fovea), axis=(1, 2))[:, rows, columns]
        return np.ascontiguousarray(windows).reshape(len(images), len(rows), self.fovea**2)

    def _export(self) -> Arrays:
        images, labels, classes, span = self._remembered
        arrays: Arrays = {"images": images.copy(), "labels": labels.copy(), "span": span.copy()}
        return arrays | export_classes(classes)

    def _restore(self, arrays: Arrays) -> None:
        images, span = take(arrays, "images", np.uint8, (None,) * 3), take(arrays, "span", np.float64, (2,))
        labels, classes = take(arrays, "labels", np.int64, images.shape[:1]), restore_classes(arrays)
        verify(self.fovea <= min(images.shape[1:]) <= max(images.shape[1:]) <= MAX_SIDE, "images")
        verify(images.size <= self.max_pixels and -1e31 < span[0] < span[1] < 1e31, "images")
        verify(np.array_equal(np.unique(labels), np.arange(len(classes))), "labels")
        self._adopt(_Exemplars(images.copy(), labels.copy(), classes, span.copy()))

    def _adopt(self, exemplars: "_Exemplars") -> None:
        views = self._views(exemplars)
        with self.lock:
            vars(self).update(_exemplars=exemplars, state=views)

    def fit(self, images: ArrayLike, labels: Any) -> Self:
        """Train afresh on images of shape (n, height, width). Labels are strings or numbers."""
        pixels = _as_images(images)
        classes, numbers = as_classes(labels, len(pixels))
        if not self.fovea <= min(pixels.shape[1:]) <= max(pixels.shape[1:]) <= MAX_SIDE:
            raise InputError(
                f"an image's sides must be from {self.fovea} to {MAX_SIDE}, not {pixels.shape[1:]}"
            )
        room = self.max_pixels // pixels[0].size
        if room < len(classes):
            raise InputError(f"max_pixels must hold an image of each of the {len(classes)} classes")
        order = np.random.default_rng(self.seed).permutation(len(pixels))
        firsts = np.isin(np.arange(len(order)), np.unique(numbers[order], return_index=True)[1])
        kept = np.sort(np.concatenate((order[firsts], order[~firsts]))[:room])
        low, high = pixels.min(), pixels.max()
        span = np.array([low, high if high > low else low + abs(low) + 1])
        self._adopt(_Exemplars(_shades(pixels[kept], span), numbers[kept], classes, span))
        return self

    @property
    def classes(self) -> NDArray[Any]:
        """The sorted labels. Empty before `fit`."""
        return self._remembered.classes.copy()

    @property
    def positions(self) -> Integers:
        """The top row and left column of each place that the fovea can take. They tile the image."""
        return self._corners(self._remembered.images.shape[1:])

    def look(self, images: ArrayLike, paths: ArrayLike | None = None) -> Looks:
        """Take the glimpses of each image. An image with fewer positions than `glimpses` is seen whole.

        Args:
            paths: Positions to visit in place of its own choices: one path for all images, or one for each.
        """
        return self._look(images, paths, self.glimpses)

    def _look(self, images: ArrayLike, paths: ArrayLike | None, most_beliefs: int) -> Looks:
        with self.lock:
            remembered, _, classes, span = self._remembered
            if not len(classes):
                raise InputError("the eye is untrained: call fit first")
            pixels = _as_images(images, remembered.shape[1:])
            _require_scale(pixels, span)
            followed = self._paths(paths, len(pixels))
            beliefs = np.zeros((len(pixels), min(followed.shape[1], most_beliefs), len(classes)))
            for first in range(0, len(pixels), _IMAGES_PER_CALL):
                rows = slice(first, first + _IMAGES_PER_CALL)
                look_at(self.state, self._patches(_shades(pixels[rows], span)), followed[rows], beliefs[rows])
        return Looks(followed, beliefs)

    def _paths(self, paths: ArrayLike | None, count: int) -> Integers:
        positions = len(self.state.seen)
        longest = min(self.glimpses, positions)
        if paths is None:
            return np.full((count, longest), CHOOSE)
        given = as_floats(paths, "paths")
        if not given.ndim or given.shape[:-1] not in ((), (count,)) or not 0 < given.shape[-1] <= longest:
            raise InputError(f"paths must be one path, or one for each image, of 1 to {longest} positions")
        numbers = as_numbers(given.ravel(), "positions", 0, positions).reshape(given.shape)
        return np.array(np.broadcast_to(numbers, (count, given.shape[-1])), order="C")

    def predict_proba(self, images: ArrayLike) -> Floats:
        """The probability of each of `classes` for each image, after the last glimpse."""
        return self._look(images, None, 1).beliefs[:, 0]

    def predict(self, images: ArrayLike) -> NDArray[Any]:
        """The likeliest class of each image."""
        with self.lock:
            return self.classes[self.predict_proba(images).argmax(axis=1)]  # type: ignore[no-any-return]


class _Exemplars(NamedTuple):
    images: Bytes
    labels: Integers
    classes: NDArray[Any]
    span: Floats  # the values that became shades 0 and 255


def _as_images(images: ArrayLike, shape: tuple[int, ...] | None = None) -> Floats:
    pixels = as_floats(images, "images")
    if shape and pixels.shape == (0,):
        return pixels.reshape(0, *shape)
    if pixels.ndim != 3 or pixels.shape[1:] != (shape or pixels.shape[1:]):
        sides = ", ".join(map(str, shape or ("height", "width")))
        raise InputError(f"images must have the shape (n, {sides}), not {pixels.shape}")
    if pixels.size and not -1e30 <= pixels.min() <= pixels.max() <= 1e30:
        raise InputError("images must hold finite numbers")
    return pixels


def _require_scale(pixels: Floats, span: Floats) -> None:
    """Shades from 0 to 1 after training on 0 to 255, or the reverse, would all look alike."""
    contrast = np.ptp(pixels) / np.ptp(span) if pixels.size else 0
    if 0 < contrast < 1 / _SCALES_APART or contrast > _SCALES_APART:
        raise InputError(
            f"images have shades from {pixels.min():g} to {pixels.max():g}, but those of training ran "
            f"from {span[0]:g} to {span[1]:g}; scale them alike"
        )


def _shades(pixels: Floats, span: Floats) -> Bytes:
    return np.asarray((pixels.clip(*span) - span[0]) / (span[1] - span[0]) * 255 + 0.5, np.uint8)
