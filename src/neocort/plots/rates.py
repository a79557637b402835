"""A counter's readings as a rate, which is what a detector watches and a reader can judge."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from neocort.core.arrays import Booleans
from neocort.plots.thinning import Focus, Series

_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400}


class Rate:
    """A field's rises for each second, or for each row if it has no times. A reset is a gap."""

    def __init__(self, readings: Series) -> None:
        """Start from the points that were kept before the field was known for a counter."""
        self.series = Series()
        self._last = (np.nan, np.nan, np.nan)  # the row, time and value of the latest reading
        self._is_timed = self._is_counted = False
        self._counted_rows = 0
        self.extend(replace(readings, band=None), np.zeros(len(readings.rows), np.bool_))

    def extend(self, readings: Series, counted: Booleans) -> None:
        """Take later readings. The band of one that is `counted` becomes that of its rate."""
        self._is_timed |= bool(np.isfinite(readings.times).any())
        present = np.flatnonzero(
            np.isfinite(readings.values) & (np.isfinite(readings.times) | (not self._is_timed))
        )
        points = np.column_stack(
            (self._last, np.stack((readings.rows, readings.times, readings.values))[:, present])
        )
        rows, times, values = points[:, present.searchsorted(np.arange(len(counted)))]
        elapsed = (readings.times - times) / 1000 if self._is_timed else readings.rows - rows
        elapsed[elapsed <= 0] = np.nan
        with np.errstate(over="ignore", invalid="ignore"):
            rates = (readings.values - values) / elapsed
            band = (
                None
                if readings.band is None
                else np.where(counted, np.maximum(readings.band - values, 0) / elapsed, np.nan)
            )
        rates[(rates < 0) | np.isinf(rates)] = np.nan
        self.series = self.series.extended(readings.rows, readings.times, rates, band)
        self._last, self._counted_rows = (
            tuple(points[:, -1].tolist()),
            self._counted_rows + int(counted.sum()),
        )
        self._is_counted = bool(counted[present[-1]]) if len(present) else self._is_counted

    def suits(self, rows: int) -> bool:
        """Whether the field is a counter now, or was on most of a stream's `rows`."""
        return self._is_counted or 2 * self._counted_rows > rows

    def describe(self, width: int, foci: Iterable[Focus]) -> dict[str, object]:
        """Return the rates for the page, in the shortest unit of time in which they reach 1."""
        series = self.series.thinned(width, foci)
        highest = np.fmax.reduce(series.values, initial=0.0)
        unit = next((name for name, seconds in _UNITS.items() if highest * seconds >= 1), "second")
        unit, scale = (unit, _UNITS[unit]) if self._is_timed else ("row", 1)
        band = None if series.band is None else series.band * scale
        scaled = replace(series, values=series.values * scale, band=band)
        return {"points": scaled.packed(), "band": scaled.packed_band(), "per": unit, "scale": scale}
