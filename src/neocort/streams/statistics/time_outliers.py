"""Finding times that are far from those around them, as a mistyped year is."""

import numpy as np
from numpy.typing import NDArray

from neocort.core.times import DAY

FAR = 180 * DAY
_FAR_STEPS = 20


def find_time_outliers(times: NDArray[np.float64], recent: list[float]) -> NDArray[np.intp]:
    """The rows whose times cannot be right. `recent` has up to two times before them, and is moved on.

    An outlying time is far from the time before it, and from the one after, and does not lie between them.

    >>> find_time_outliers(np.array([0.0, 1, 2, 4000, 4, 5, 900, 901]) * DAY, [])
    array([3])
    """
    timed = np.flatnonzero(times == times)
    known = np.concatenate([[np.nan] * (2 - len(recent)), recent, times[timed], [np.nan] * 2])
    recent[:] = [*recent, *times[timed[-2:]].tolist()][-2:]
    if not len(timed) or np.fmax.reduce(known) - np.fmin.reduce(known) <= FAR:
        return timed[:0]
    second_before, before, own, after, second_after = (known[start:][: len(timed)] for start in range(5))
    step = np.where(np.isnan(second_before), np.abs(second_after - after), np.abs(before - second_before))
    distance = np.fmin(np.abs(own - before), np.abs(own - after))
    between = (own - before) * (after - own) > 0
    return np.compress((distance > np.maximum(FAR, _FAR_STEPS * step)) & ~between, timed)
