"""The classifier's retina: it finds the ink in an image of any size or polarity, and frames it."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Floats, Singles
from neocort.core.errors import InputError
from neocort.core.jit.compiler import compiled
from neocort.zeta.movies import warp

FRAMINGS = ("ink", "canvas", "photo")

_LUMA = (0.299, 0.587, 0.114)

_MAX_SIDE = 128  # of a sketch
_FAINT = 0.25  # of the strongest ink: less is taken for paper
_SPREADS = 4.7  # the retina's width, in standard deviations of the ink
_BLUR = 0.25


class Sketch(NamedTuple):
    """An image with its background taken away, and if it is large, cropped and shrunk."""

    ink: Singles  # at most 1 in size, and mostly positive
    sign: float  # -1 if the ink was darker than the background
    canvas: tuple[float, float, float, float]  # the image's centre and size, in the pixels of `ink`
    shape: tuple[int, ...]  # of the image
    plain: bool  # whether its border is mostly one shade


def sketches(images: Any) -> list[Sketch]:
    """Sketches of an array of images, or of a sequence of images of any sizes."""
    if hasattr(images, "__array__") and (images := np.asarray(images)).dtype != object:
        if images.ndim not in (3, 4) and images.shape != (0,):
            raise InputError(f"images must have the shape (n, height, width), not {images.shape}")
    elif isinstance(images, str | bytes) or not isinstance(images, Iterable):
        raise InputError(f"images must be an array or a list of arrays, not {type(images).__name__}")
    return [each if isinstance(each, Sketch) else sketch(each, f"image {n}") for n, each in enumerate(images)]


def sketch(image: Any, name: str) -> Sketch:
    """The sketch of a grey image, or of one whose last axis is grey, RGB or RGBA. Errors give the name."""
    pixels = _grey(image, name)
    rows, columns = shape = pixels.shape
    border = np.sort(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]))
    ink = np.empty_like(pixels)
    median = float(border[len(border) // 2]) / 2 + float(border[~(len(border) // 2)]) / 2
    strongest, skew = _subtract(pixels, median, ink)
    if not math.isfinite(skew):
        raise InputError(f"{name}: its pixels must be finite")
    plain = bool(border[len(border) * 3 // 4] - border[len(border) // 4] <= _FAINT * strongest)
    sign = -1.0 if skew < 0 else 1.0
    ink /= sign * (strongest or 1)
    if max(shape) <= _MAX_SIDE // 2:
        return Sketch(ink, sign, ((rows - 1) / 2, (columns - 1) / 2, rows, columns), shape, plain)
    ink, top, left, factor = _shrunk(_evenly_lit(ink), _FAINT) if plain else _shrunk(ink, -1)
    centre = (rows / 2 - top) / factor - 0.5, (columns / 2 - left) / factor - 0.5
    return Sketch(ink, sign, (*centre, rows / factor, columns / factor), shape, plain)


def _grey(image: Any, name: str) -> Singles:
    if getattr(image, "mode", None) in ("P", "PA", "LA", "CMYK"):  # Pillow's, whose bands are not shades
        image = image.convert("RGBA")
    try:
        pixels = np.asarray(image)
    except ValueError:
        raise InputError(f"{name}: its rows must have one length") from None
    if pixels.dtype.kind not in "biuf":
        raise InputError(f"{name}: its pixels must be numbers, not {pixels.dtype}")
    if not pixels.size or not (pixels.ndim == 2 or pixels.shape[2:] in ((1,), (3,), (4,))):
        raise InputError(
            f"{name}: its shape must be (height, width), with or without 3 or 4 colours, not {pixels.shape}"
        )
    with np.errstate(over="ignore", invalid="ignore"):
        if pixels.shape[2:] in ((), (1,)):
            return np.require(pixels.reshape(pixels.shape[:2]), np.float32, ["C", "W"])
        grey: Any = sum(pixels[..., band].astype(np.float32) * share for band, share in enumerate(_LUMA))
        return np.ascontiguousarray(_opaque(grey, pixels[..., 3]) if pixels.shape[2] == 4 else grey)


def _opaque(grey: Singles, alpha: NDArray[Any]) -> Singles:
    """A transparent image laid on white, or on black if all that shows of it is light."""
    white = np.float32(alpha.max() or 1)
    cover = alpha.astype(np.float32) / white
    paper = white if (grey[cover > 0.5] < 0.75 * white).any() else 0
    laid: Singles = grey * cover + paper * (1 - cover)
    return laid


def _evenly_lit(ink: Singles) -> Singles:
    """The ink without the plane that best fits the paper, which is how uneven light looks."""
    down, right = (np.linspace(-1, 1, side, dtype=np.float32) for side in ink.shape)
    rows, columns = (slice(None, None, 1 + side // 48) for side in ink.shape)
    sample = ink[rows, columns]
    terms = np.stack(np.broadcast_arrays(1.0, down[rows, None], right[columns]), axis=-1)
    paper = np.abs(sample) < _FAINT
    level, downward, rightward = np.linalg.lstsq(terms[paper], sample[paper])[0].astype(np.float32)
    ink -= level + downward * down[:, None]
    ink -= rightward * right
    return ink


def _shrunk(ink: Singles, faint: float) -> tuple[Singles, int, int, int]:
    """The part with more than faint ink, as means of blocks; its first row and column; a block's side."""
    marked = np.abs(ink) > faint
    rows, columns = (np.flatnonzero(marked.any(axis=axis)) for axis in (1, 0))
    if not len(rows):
        return np.zeros((1, 1), np.float32), 0, 0, max(ink.shape)
    margin = 2 + max(rows[-1] - rows[0], columns[-1] - columns[0]) // 8
    top, left = max(rows[0] - margin, 0), max(columns[0] - margin, 0)
    ink = ink[top : rows[-1] + margin + 1, left : columns[-1] + margin + 1]
    factor = -(-max(ink.shape) // _MAX_SIDE)
    means: NDArray[Any] = ink
    for _ in range(2):
        starts = np.arange(0, len(means), factor)
        means = (np.add.reduceat(means, starts) / np.diff(starts, append=len(means))[:, None]).T
    return np.ascontiguousarray(means / (np.abs(means).max() or 1), np.float32), int(top), int(left), factor


@compiled(entry=True)
def _subtract(pixels: Singles, background: float, ink: Singles) -> tuple[float, float]:
    """Fill in the ink. Returns its greatest size, and the sum of its cubes, whose sign tells its polarity."""
    strongest = cubes = 0.0
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            ink[y, x] = pixels[y, x] - background
            value = float(np.float64(ink[y, x]))
            strongest, cubes = max(strongest, abs(value)), cubes + value * value * value
    return strongest, cubes


@compiled
def _neighbouring_ink(ink: Singles, y: int, x: int) -> float:
    """The ink within two pixels of this one, beside its own."""
    around = -float(ink[y, x])
    for row in range(max(y - 2, 0), min(y + 3, ink.shape[0])):
        for column in range(max(x - 2, 0), min(x + 3, ink.shape[1])):
            around += ink[row, column]
    return around


@compiled(entry=True)
def _moments(ink: Singles, sums: Floats) -> None:
    """Add up 1, y, x, y * y, x * x and y * x over the ink. Isolated specks count for little."""
    for y in range(ink.shape[0]):
        for x in range(ink.shape[1]):
            if ink[y, x] > _FAINT / 2:
                weight = (ink[y, x] - _FAINT / 2) * min(max(_neighbouring_ink(ink, y, x) / 3, 0.02), 1.0) ** 3
                for place, term in enumerate((1, y, x, y * y, x * x, y * x)):
                    sums[place] += weight * term


def windows(drawn: Sequence[Sketch], framing: str) -> Floats:
    """For each sketch, the part to look at: its centre's row and column, its height, width and slant."""
    if framing != "ink":
        return np.array([(*each.canvas, 0.0) for each in drawn]).reshape(-1, 5)
    sums = np.zeros((len(drawn), 6))
    for each, row in zip(drawn, sums, strict=True):
        _moments(each.ink, row)
    _, y, x, yy, xx, yx = sums.T / np.maximum(sums[:, 0], 1e-9)
    tall, wide, both = yy - y * y + 0.3, xx - x * x + 0.3, yx - y * x
    slant = np.clip(both / tall, -0.6, 0.6) / 2  # only half is undone, since it may tell classes apart
    wide += slant * (slant * tall - 2 * both)
    return np.column_stack([y, x, _SPREADS * np.sqrt(tall), _SPREADS * np.sqrt(wide), slant])


def retina_shape(drawn: Sequence[Sketch], framing: str) -> tuple[int, int]:
    """Rows and columns to suit these images: 16 to 32 a side by their size, in about their proportions."""
    parts = windows(drawn, framing)
    aspect = np.clip(np.median(parts[:, 2] / parts[:, 3]) ** (0.5 if framing == "ink" else 1), 1 / 4, 4)
    size = np.median([math.sqrt(math.prod(each.shape)) for each in drawn])
    side = np.interp(size, (8, 16, 32, 96), (16, 24, 24, 32))
    return 2 * round(side * aspect**0.5 / 2), 2 * round(side / aspect**0.5 / 2)


def framed(drawn: Sequence[Sketch], framing: str, shape: tuple[int, ...]) -> Floats:
    """The pose, for `warp`, that fits each sketch to the retina. Ink keeps half of its proportions."""
    parts = windows(drawn, framing)
    steps = parts[:, 2:4] / shape
    if framing == "ink":
        steps = np.sqrt(steps * steps.max(axis=1, keepdims=True))
    poses = np.tile(np.eye(3), (len(parts), 1, 1))
    poses[:, 0, 0], poses[:, 1, 1], poses[:, 1, 0] = steps[:, 0], steps[:, 1], steps[:, 0] * parts[:, 4]
    poses[:, :2, 2] = parts[:, :2]
    return poses


def retinal_images(drawn: Sequence[Sketch], poses: Floats, framing: str, shape: tuple[int, ...]) -> Singles:
    """What falls on the retina, by sketch and by each of its poses, with the strongest ink as 1."""
    out = np.empty((*poses.shape[:2], *shape), np.float32)
    for each, own, frames in zip(drawn, poses, out, strict=True):
        warp(each.ink, own, framing == "photo", _BLUR, frames)
        if framing == "photo":
            frames *= each.sign
    out /= np.maximum(np.abs(out).max(axis=(1, 2, 3), keepdims=True), 1e-3)
    return out
