"""Line drawings to learn from, and distortions of them as an unsteady hand would make."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocort.core.arrays import Booleans, Bytes, Floats, Integers
from neocort.core.checks import LARGEST_SEED, as_floats, real, whole
from neocort.core.errors import InputError

# Each stroke is a path of points, and each point is two digits: right and down, from 0 to 8.
_STROKES = {
    "anchor": "40 48, 22 62, 05 08 88 85",
    "bench": "04 84, 14 18, 74 78, 14 10 70 74",
    "bottle": "30 50 53 73 78 18 13 33 30",
    "bridge": "00 80 88 68 64 24 28 08 00",
    "cart": "00 10 15 85 81 11, 25 28 48 45, 55 58 78 75",
    "chair": "10 18, 14 74 78",
    "comb": "08 00 80 88, 30 38, 50 58",
    "envelope": "00 80 88 08 00 45 80",
    "flag": "18 10 80 84 14",
    "house": "04 40 84 04 08 88 84",
    "key": "02 32 36 06 02, 34 84 87, 64 67",
    "kite": "40 74 48 14 40, 14 74",
    "maze": "08 00 80 88 28 23 53 55",
    "ship": "05 85 68 28 05, 45 40 73 43",
    "signpost": "40 48, 01 41, 03 43, 01 03, 44 84 86 46",
    "tent": "08 40 88 08, 40 48",
}


def line_drawings(each: int = 8, size: int = 32, seed: int = 0) -> tuple[Bytes, NDArray[np.str_]]:
    """Sixteen things, each drawn `each` times in varied sizes and places, with ink as 255; and their names.

    >>> images, names = line_drawings(each=2)
    >>> images.shape, names[:3].tolist()
    ((32, 32, 32), ['anchor', 'anchor', 'bench'])
    """
    rng = np.random.default_rng(whole("seed", seed, 0, LARGEST_SEED))
    names = np.repeat(list(_STROKES), whole("each", each, 1, 100_000))
    images = np.zeros((len(names), whole("size", size, 16, 4096), size), np.uint8)
    for image, name in zip(images, names, strict=True):
        extent = np.minimum(rng.uniform(0.5, 0.85) * rng.uniform(0.85, 1.15, 2), 1) * (size - 1)
        corner = rng.uniform(0.2, 0.8, 2) * (size - 1 - extent)
        for stroke in _STROKES[name].split(", "):
            points = np.rint(
                corner + extent * [(int(point[1]) / 8, int(point[0]) / 8) for point in stroke.split()]
            )
            _ink(image, np.linspace(points[:-1], points[1:], 2 * size).reshape(-1, 2))
    return images, names


def distort(images: ArrayLike, strength: float = 1.0, seed: int = 0) -> Bytes:
    """Drawings of light lines on zeros, each bent, made shaky, stretched and moved, with gaps and specks.

    >>> images, _ = line_drawings(each=1)
    >>> bool((distort(images, strength=0) == images).all()), bool((distort(images) == images).all())
    (True, False)
    """
    clean, rng = as_floats(images, "images"), np.random.default_rng(whole("seed", seed, 0, LARGEST_SEED))
    strength = real("strength", strength, 0, 4)
    if clean.ndim != 3 or min(clean.shape[1:]) < 2:
        raise InputError(f"images must have the shape (n, height, width), not {clean.shape}")
    out = np.zeros(clean.shape, np.uint8)
    for drawing, image in zip(clean, out, strict=True):
        points = _stroke_points(drawing > drawing.max() / 2)
        if len(points):
            _ink(image, _warped(points, np.array(image.shape), strength, rng))
        image[rng.random(image.shape) < strength * rng.choice([0, 0.1, 0.2])] = 0
        image[rng.random(image.shape) < strength * rng.choice([0, 0, 0.005, 0.02])] = 255
    return out


def _ink(image: Bytes, points: Floats) -> None:
    image[tuple(np.rint(points).astype(int).T)] = 255


def _stroke_points(ink: Booleans) -> Floats:
    """The inked pixels, and points between neighbours, so that a stretched line stays whole."""
    pixels, padded = np.argwhere(ink), np.pad(ink, 1)
    points: list[NDArray[Any]] = [pixels]
    for step in np.array([(0, 1), (1, 0), (1, 1), (1, -1)]):
        linked = pixels[padded[tuple((pixels + 1 + step).T)]]
        points += [linked + step / 3, linked + step * 2 / 3]
    return np.concatenate(points)


def _warped(points: Floats, shape: Integers, strength: float, rng: np.random.Generator) -> Floats:
    """Points moved by a slow wave, a quick one and a linear map, and then brought back within the shape."""
    unit, centre = shape.max() / 32, points.mean(axis=0)
    for width, most in ((8, 1.6), (2, 0.8)):
        phases = (points[:, None] * rng.normal(0, 1 / (width * unit), (8, 2))).sum(axis=2)
        waves, amplitude = np.sin(phases + rng.uniform(0, 7, 8)), strength * unit * rng.uniform(0, most) / 2
        points = points + amplitude * (waves[..., None] * rng.normal(size=(8, 2))).sum(axis=1)
    linear = ((points - centre)[:, None] * rng.normal(0, 0.1, (2, 2))).sum(axis=2)
    points = points + strength * (linear + rng.normal(0, 1.5 * unit, 2))
    points -= np.minimum(points.min(axis=0), 0)
    inside: Floats = points * (shape - 1) / np.maximum(points.max(axis=0), shape - 1)
    return inside
