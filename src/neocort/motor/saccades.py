"""The eye's kernels: weigh the remembered views by each glimpse, and choose where to look next."""

import math

import numpy as np

from neocort.core.arrays import Booleans, Bytes, Floats, Indices, Integers, Singles
from neocort.core.jit.bits import list_bits, wide
from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, load
from neocort.core.jit.struct import Struct

CHOOSE = -1
"""In place of a position: the eye chooses."""

FAR = 2**31 - 1
"""The distance of the padding after the last view."""

_BATCH = 2048  # views whose distances stay in the nearest cache
_PLAUSIBLE = 10.0  # nats behind the best view, beyond which a view counts for nothing
_PREDICTING = 5.0  # and beyond which it plays no part in choosing where to look
_MAX_PREDICTING = 256  # of more views than this, an even sample is used


class Views(Struct):
    """Remembered images and their shifted copies, cut into the patches that the fovea can see."""

    precision: float  # the nats for each unit of squared difference
    labels: Integers  # by view
    by_place: Bytes  # by position, pixel and view
    by_view: Bytes  # by view, then position and pixel as one axis
    first_position: int = CHOOSE  # the first position, which is the same for every image

    distances: Indices  # scratch, by view: squared, over the glimpses so far
    plausible: Indices  # scratch: a list of views
    weights: Floats  # scratch, by class
    sums: Singles  # scratch, by class, then position and pixel
    seen: Booleans  # scratch, by position


@compiled
def _glimpse(views: Views, position: int, patch: Bytes) -> int:
    """Add each view's distance from the patch, and return the least of the totals."""
    least = np.int32(FAR)
    for first in range(0, len(views.labels), _BATCH):
        distances = views.distances[first : min(first + _BATCH, len(views.labels))]
        for pixel in range(len(patch)):
            shades, shade = views.by_place[position, pixel][first:], np.int16(patch[pixel])
            for view in range(len(distances)):
                gap = np.int16(np.int16(shades[view]) - shade)
                distances[view] += np.uint16(gap * gap)
        for view in range(len(distances)):
            least = min(least, distances[view])
    views.seen[position] = True
    return wide(least)


@compiled
def _list_plausible(views: Views, least: int, margin: float) -> int:
    """List the views within `margin` nats of the best, and count them."""
    count, limit = 0, int(min(least + margin / views.precision + 1, FAR))
    for start in range(0, len(views.distances), LANES):
        count = list_bits(views.plausible, count, load(views.distances, start) < limit, start)
    return count


@compiled
def _likelihood(views: Views, view: int, least: int) -> float:
    """A view's likelihood, over that of the best."""
    return math.exp((least - views.distances[view]) * views.precision)


@compiled
def _posterior(views: Views, least: int, out: Floats) -> None:
    """Each class's probability: its share of the views' likelihoods."""
    total = 0.0
    for view in views.plausible[: _list_plausible(views, least, _PLAUSIBLE)]:
        weight = _likelihood(views, view, least)
        out[views.labels[view]] += weight
        total += weight
    for label in range(len(out)):
        out[label] /= total


@compiled
def _predict_patches(views: Views, least: int, most: int) -> None:
    """For each class, sum its plausible views into `sums` by their likelihoods, and those into `weights`."""
    count = _list_plausible(views, least, _PREDICTING)
    for label in range(len(views.weights)):
        views.weights[label] = 0
    for place in range(0, count, -(-count // most)):
        view = views.plausible[place]
        label, weight = views.labels[view], np.float32(_likelihood(views, view, least))
        sums, shades, kept = views.sums[label], views.by_view[view], np.float32(views.weights[label] > 0)
        for pixel in range(len(sums)):
            sums[pixel] = kept * sums[pixel] + weight * np.float32(shades[pixel])
        views.weights[label] += weight


@compiled
def _disagreement(views: Views, position: int) -> float:
    """The variance between the classes' predicted patches, times the sum of the weights."""
    size, spread = views.by_place.shape[1], 0.0
    for pixel in range(position * size, (position + 1) * size):
        total = weight = 0.0
        for label in range(len(views.weights)):
            if views.weights[label]:
                spread += np.float64(views.sums[label, pixel]) ** 2 / views.weights[label]
                total, weight = total + views.sums[label, pixel], weight + views.weights[label]
        spread -= total**2 / weight
    return spread


@compiled
def _saccade(views: Views, least: int, most: int) -> int:
    """The unseen position where the plausible classes' predictions differ most."""
    _predict_patches(views, least, most)
    best, widest = CHOOSE, -math.inf
    for position in range(len(views.seen)):
        spread = -math.inf if views.seen[position] else _disagreement(views, position)
        if spread > widest:
            best, widest = position, spread
    return best


@compiled(entry=True)
def look_at(views: Views, patches: Bytes, paths: Integers, beliefs: Floats) -> None:
    """Glimpse each image along its path, choosing where that says `CHOOSE`.

    `beliefs` receives the belief after each of as many of the last glimpses as it has room for.
    """
    for image in range(len(patches)):
        least = 0
        for view in range(len(views.labels)):
            views.distances[view] = 0
        for position in range(len(views.seen)):
            views.seen[position] = False
        for turn in range(paths.shape[1]):
            if paths[image, turn] == CHOOSE and not turn:
                paths[image, turn] = views.first_position
            if paths[image, turn] == CHOOSE:
                paths[image, turn] = _saccade(views, least, _MAX_PREDICTING if turn else len(views.labels))
            least = _glimpse(views, paths[image, turn], patches[image, paths[image, turn]])
            if paths.shape[1] - turn <= beliefs.shape[1]:
                _posterior(views, least, beliefs[image, turn - paths.shape[1]])
