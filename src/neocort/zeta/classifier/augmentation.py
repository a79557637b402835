"""Data augmentation for the classifier's training views: shaky lines, gaps, specks and stray strokes."""

import math

import numpy as np

from neocort.core.arrays import Singles
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import below, derive
from neocort.zeta.classifier.retina import Sketch

_SIDE = 32  # the lengths below are in pixels of an image this large
_AMPLITUDE = 1.2
_MAX_GAPS, _MAX_STROKES, _MAX_SPECKS = 8, 4, 50
_STROKE = 5


def augmented(drawn: Sketch, key: int) -> Sketch:
    """The sketch as a random key changes it. The key 0 leaves it as it is."""
    if key:
        _perturb(drawn.ink, key, ink := np.empty_like(drawn.ink))
    return drawn._replace(ink=ink) if key else drawn


@compiled
def _share(key: int, label: int) -> float:
    """A random number from 0 to 1."""
    return below(derive(key, label), 1 << 20) / (1 << 20)


@compiled
def _amount(key: int, most: int) -> int:
    """None in half of the cases, and otherwise up to the most."""
    return int(max(2 * _share(key, 0) - 1, 0.0) * (most + 1))


@compiled
def _displacement(key: int, place: float) -> float:
    """A slow wave and a quick one."""
    slow = _share(key, 0) * math.sin(place * 0.4 * _share(key, 1) + 7 * _share(key, 2))
    quick = 0.7 * _share(key, 3) * math.sin(place * 1.5 * _share(key, 4) + 7 * _share(key, 5))
    return _AMPLITUDE * (slow + quick)


@compiled
def _square(image: Singles, y: float, x: float, side: float, value: float) -> None:
    width = max(round(side), 1)
    top, left = round(y - (width - 1) / 2), round(x - (width - 1) / 2)
    for row in range(max(top, 0), min(top + width, image.shape[0])):
        for column in range(max(left, 0), min(left + width, image.shape[1])):
            image[row, column] = value


@compiled(entry=True)
def _perturb(ink: Singles, key: int, out: Singles) -> None:
    """Put in `out` a perturbed copy of the ink. The key decides how."""
    rows, columns = ink.shape
    unit = math.sqrt(rows * columns) / _SIDE
    for column in range(columns):
        down = round(unit * _displacement(derive(key, 1), column / unit))
        for row in range(rows):
            out[row, column] = ink[min(max(row + down, 0), rows - 1), column]
    for row in range(rows):
        right = round(unit * _displacement(derive(key, 2), row / unit))
        for step in range(columns):
            column = step if right > 0 else columns - 1 - step  # so that each is read before it is written
            out[row, column] = out[row, min(max(column + right, 0), columns - 1)]
    for gap in range(3 * _amount(derive(key, 3), _MAX_GAPS)):
        own = derive(derive(key, 4), gap)
        _square(out, rows * _share(own, 0), columns * _share(own, 1), 3 * unit, 0.0)
    for speck in range(_amount(derive(key, 5), _MAX_SPECKS)):
        own = derive(derive(key, 6), speck)
        _square(out, rows * _share(own, 0), columns * _share(own, 1), unit, min(unit, 1.0) ** 2)
    for stroke in range(_amount(derive(key, 7), _MAX_STROKES)):
        own = derive(derive(key, 8), stroke)
        y, x, heading = rows * _share(own, 0), columns * _share(own, 1), 2 * math.pi * _share(own, 2)
        for step in range(round(_STROKE * unit * (0.5 + _share(own, 3)))):
            _square(out, y + step * math.sin(heading), x + step * math.cos(heading), unit, min(unit, 1.0))
