"""Movies of a still image that moves, grows and turns, from which nodes learn what stays the same."""

import math

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats, Singles
from neocort.core.checks import as_floats, positive, real, whole
from neocort.core.errors import InputError
from neocort.core.jit.compiler import compiled
from neocort.zeta.codebook import in_range

_MAX_SAMPLES = 16  # along each side of a frame's pixel


def _as_image(image: ArrayLike) -> Singles:
    """One image as a matrix of finite numbers."""
    pixels = as_floats(image, "the image")
    if pixels.ndim != 2 or not pixels.size or not in_range(pixels):
        raise InputError(f"the image must be a matrix of finite numbers; its shape is {pixels.shape}")
    return pixels.astype(np.float32)


def movie(
    image: ArrayLike, frames: int = 16, shift: tuple[float, float] = (0, 0), scale: float = 1, turn: float = 0
) -> Singles:
    """Frames in which an image changes evenly, from itself to its last pose. Beyond it lie zeros.

    Args:
        shift: The pixels that it has moved down and to the right by the last frame.
        scale: Its last size, as a multiple of its first.
        turn: The degrees that it has turned anticlockwise about its centre.

    >>> movie([[9, 0, 0]], frames=3, shift=(0, 2))[:, 0]
    array([[9., 0., 0.],
           [0., 9., 0.],
           [0., 0., 9.]], dtype=float32)
    """
    pixels, times = _as_image(image), np.linspace(0, 1, whole("frames", frames, 1, 100_000))
    down, right = (real("shift", each, -1e6, 1e6) for each in shift)
    angles, sizes = np.radians(real("turn", turn) * times), positive("scale", scale, 1e3) ** times
    poses = affine_poses(np.outer(times, (down, right)), sizes, angles)
    poses[:, :2, 2] += (np.array(pixels.shape) - 1) / 2
    out = np.empty((len(times), *pixels.shape), np.float32)
    warp(pixels, poses, False, 0.0, out)
    return out


def sweeps(image: ArrayLike, reach: int = 8) -> list[Singles]:
    """Four movies that carry an image rightwards, leftwards, down and up, one pixel a frame.

    Each runs from `reach` pixels before the image's own place to as many after it.

    >>> [each.shape for each in sweeps(np.eye(8), reach=2)]
    [(5, 8, 8), (5, 8, 8), (5, 8, 8), (5, 8, 8)]
    """
    (across,), (down,) = translations(_as_image(image)[None], whole("reach", reach, 1, 10_000))
    return [across, across[::-1], down, down[::-1]]


def translations(images: Singles, reach: int) -> list[Singles]:
    """For each image, a movie that carries it rightwards; and likewise downwards."""
    steps = np.arange(-reach, reach + 1)[:, None]
    return [np.stack([shifted(images, *each) for each in steps * way], axis=1) for way in ((0, 1), (1, 0))]


def shifted(images: Singles, down: int, right: int) -> Singles:
    """Images moved by whole pixels, with zeros in the place that they leave."""
    out = np.roll(images, (down, right), (1, 2))
    out[:, : max(down, 0)] = out[:, max(out.shape[1] + min(down, 0), 0) :] = 0
    out[:, :, : max(right, 0)] = out[:, :, max(out.shape[2] + min(right, 0), 0) :] = 0
    return out


def rescaled(image: Singles, rng: np.random.Generator) -> Singles:
    """The ink of an image at another size and place. Thin lines stay thin and sharp."""
    size = math.exp(rng.normal(0, 0.15))
    for _ in range(2):
        rows = len(image)
        inked = np.flatnonzero(image.reshape(rows, -1).any(axis=1))
        if len(inked):
            ink = image[inked[0] : inked[-1] + 1]
            length = min(round((len(ink) - 1) * size * math.exp(rng.normal(0, 0.08))) + 1, rows)
            first = round(inked[0] + (len(ink) - length) / 2 + rng.normal(0, rows / 16))
            first = min(max(first, 0), rows - length)
            image = np.zeros_like(image)
            image[first : first + length] = _stretched(ink, length)
        image = image.swapaxes(0, 1)
    return image


def _stretched(rows: Singles, length: int) -> Singles:
    """Rows that fall together keep all their ink, and a new row has what both its neighbours have."""
    places = np.rint(np.linspace(0, length - 1, len(rows)))
    firsts = np.searchsorted(places, np.arange(length))
    out = np.maximum.reduceat(rows, firsts)
    new = places[firsts] != np.arange(length)
    out[new] = np.minimum(out[new], rows[firsts[new] - 1])
    return out


def affine_poses(shifts: Floats, sizes: Floats, angles: Floats) -> Floats:
    """The poses, for `warp`, that show an image scaled and turned about the origin, and then shifted."""
    cosines, sines = np.cos(angles) / sizes, np.sin(angles) / sizes
    poses = np.tile(np.eye(3), (len(sizes), 1, 1))
    poses[:, :2, :2] = np.array([[cosines, sines], [-sines, cosines]]).transpose(2, 0, 1)
    poses[:, :2, 2] = -(poses[:, :2, :2] * shifts[:, None]).sum(axis=2)
    return poses


@compiled
def _bilinear(image: Singles, y: float, x: float, extend: bool) -> float:
    """The image between its pixels. Beyond its edge lie zeros, or with `extend` the edge again."""
    rows, columns = image.shape
    if extend:
        y, x = min(max(y, 0.0), rows - 1.0), min(max(x, 0.0), columns - 1.0)
    if not (-1 < y < rows and -1 < x < columns):
        return 0.0
    top, left, total = int(y + 1) - 1, int(x + 1) - 1, 0.0
    for row in (top, top + 1):
        for column in (left, left + 1):
            if 0 <= row < rows and 0 <= column < columns:
                total += image[row, column] * (1 - abs(y - row)) * (1 - abs(x - column))
    return total


@compiled(entry=True)
def warp(image: Singles, poses: Floats, extend: bool, blur: float, out: Singles) -> None:
    """A frame for each pose: a 3x3 matrix from (down, right, 1) of the frame's centre to the image's pixels.

    A frame's pixel is the mean of samples over `1 + blur` times its width, close enough to miss no line.
    """
    middle_row, middle_column = (out.shape[1] - 1) / 2, (out.shape[2] - 1) / 2
    for frame in range(len(poses)):
        pose = poses[frame]
        stride = max(math.hypot(pose[0, 0], pose[1, 0]), math.hypot(pose[0, 1], pose[1, 1]))
        samples = max(round(min(stride * (1 + blur), _MAX_SAMPLES)), 2 if blur else 1)
        gap = (1 + blur) / samples
        out[frame] = 0
        for sample in range(samples * samples):
            down = (sample // samples - (samples - 1) / 2) * gap - middle_row
            right = (sample % samples - (samples - 1) / 2) * gap - middle_column
            for row in range(out.shape[1]):
                for column in range(out.shape[2]):
                    y = pose[0, 0] * (row + down) + pose[0, 1] * (column + right) + pose[0, 2]
                    x = pose[1, 0] * (row + down) + pose[1, 1] * (column + right) + pose[1, 2]
                    out[frame, row, column] += _bilinear(image, y, x, extend) / samples**2
