"""Keeping few points of a long series: the lowest and the highest of each bucket of rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from neocort.core.arrays import Booleans, Datetimes, Floats, Integers
from neocort.plots.page import pack

_EPOCH = np.datetime64("1970-01-01", "us")
_BAND_GRAINS = 512  # a band is kept to this share of its width
_DRAWABLE_TIMES = (-62_135_596_800_000, 253_402_300_799_000)  # the years 1 to 9999


class Focus(NamedTuple):
    """Rows from `first` to `last` that get buckets no wider than `width`."""

    first: int
    last: int
    width: int


@dataclass(frozen=True)
class Series:
    """Real points of one column in row order. Times are in milliseconds; NaN is a missing time or value.

    >>> values = np.zeros(1000)
    >>> values[617] = 9.0
    >>> series = Series(np.arange(1000), np.full(1000, np.nan), values).thinned(width=512)
    >>> series.rows.tolist(), series.values.tolist()
    ([0, 511, 512, 617, 999], [0.0, 0.0, 0.0, 9.0, 0.0])
    """

    rows: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    times: Floats = field(default_factory=lambda: np.empty(0))
    values: Floats = field(default_factory=lambda: np.empty(0))
    band: Floats | None = None
    """Three rows: what was expected at each point, and the lower and upper ends of its band."""

    def extended(self, rows: Integers, times: Floats, values: Floats, band: Floats | None = None) -> "Series":
        """Return the series with later points added."""
        if band is not None or self.band is not None:
            parts = ((self.band, len(self.rows)), (band, len(rows)))
            band = np.hstack([np.full((3, count), np.nan) if part is None else part for part, count in parts])
        return Series(np.r_[self.rows, rows], np.r_[self.times, times], np.r_[self.values, values], band)

    def thinned(self, width: int, foci: Iterable[Focus] = ()) -> "Series":
        """Return both ends and the extremes of every `width` rows, with finer buckets inside `foci`.

        Widths are powers of two, so thinning again with a wider bucket equals thinning once.
        """
        if width == 1 or len(self.rows) == 0:
            return self
        keep = _extremes(self.values, _bucket_starts(self.rows, width, foci))
        keep[[0, -1]] = True
        band = None if self.band is None else self.band[:, keep]
        return Series(self.rows[keep], self.times[keep], self.values[keep], band)

    def packed(self) -> str:
        """Return the text that `loadSeries` reads in the page."""
        return pack((self.rows, self.times, self.values))

    def packed_band(self) -> str | None:
        """Return the text that `loadBand` reads, if there is a band. Digits too fine to see are left out."""
        if self.band is None or np.isnan(self.band).all():
            return None
        with np.errstate(all="ignore"):
            grain = np.exp2(np.floor(np.log2((self.band[2] - self.band[1]) / _BAND_GRAINS)))
            rounded = np.round(self.band / grain) * grain
        return pack(np.where(np.isfinite(rounded), rounded, self.band))


def bucket_width(rows: int, points: int) -> int:
    """Return the narrowest power of two that thins `rows` rows to about `points` points at most.

    >>> bucket_width(1000, 1000), bucket_width(1001, 1000), bucket_width(1_000_000, 1000)
    (1, 4, 2048)
    """
    return 1 if rows <= points else 1 << ((2 * rows - 1) // points).bit_length()


def milliseconds(times: Datetimes) -> Floats:
    """Return milliseconds since 1970, with NaN for NaT and for years that a date axis cannot show."""
    elapsed: Floats = (times.astype("datetime64[us]") - _EPOCH) / np.timedelta64(1, "ms")
    return np.where((elapsed >= _DRAWABLE_TIMES[0]) & (elapsed <= _DRAWABLE_TIMES[1]), elapsed, np.nan)


def _bucket_starts(rows: Integers, width: int, foci: Iterable[Focus]) -> Integers:
    widths = np.full(len(rows), width)
    for focus in foci:
        inside = widths[rows.searchsorted(focus.first) : rows.searchsorted(focus.last, "right")]
        np.minimum(inside, focus.width, out=inside)
    origins = rows & -widths
    changes = (origins[1:] != origins[:-1]) | (widths[1:] != widths[:-1])
    return np.flatnonzero(np.concatenate(([True], changes)))


def _extremes(values: Floats, starts: Integers) -> Booleans:
    """Mark each bucket's first lowest and last highest point, or both ends of a bucket that is all gap."""
    ends = np.append(starts[1:], len(values))
    index = np.arange(len(values))
    is_lowest = values == np.fmin.reduceat(values, starts).repeat(ends - starts)
    is_highest = values == np.fmax.reduceat(values, starts).repeat(ends - starts)
    keep = np.zeros(len(values), bool)
    keep[np.minimum(np.minimum.reduceat(np.where(is_lowest, index, len(values)), starts), ends - 1)] = True
    keep[np.maximum(np.maximum.reduceat(np.where(is_highest, index, 0), starts), starts)] = True
    return keep
