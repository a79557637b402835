"""The wall clock on which a report shows a stream's times."""

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Floats
from neocort.core.errors import InputError
from neocort.core.times import NO_TIME, find_zone, zone_offsets

_MAX_CHANGES = 400  # two centuries of daylight saving; a stream with more mixes its zones


class Zone:
    """A stream's offsets from UTC, each with the time from which it holds, in milliseconds."""

    def __init__(self) -> None:
        self.name: str | None = None
        self._changes: list[list[float]] = []

    def follow(self, times: Floats, offsets: Floats) -> None:
        """Take some rows' times and offsets. Either may be NaN."""
        if len(self._changes) <= _MAX_CHANGES:
            rows = np.column_stack((times, offsets))[np.isfinite(times + offsets)]
            before = self._changes[-1][1] if self._changes else np.nan
            self._changes += rows[np.diff(rows[:, 1], prepend=before) != 0][: _MAX_CHANGES + 1].tolist()

    def describe(self) -> dict[str, object] | None:
        """Return the zone for the page, or None if the times have none."""
        if len(self._changes) > _MAX_CHANGES:
            return {"name": None, "changes": [[0, 0]]}
        return {"name": self.name, "changes": sorted(self._changes)} if self._changes else None


def wall_offsets(times: Floats, timezone: str | None, offsets: ArrayLike | None) -> Floats | None:
    """Return how many milliseconds each row's wall clock is ahead of UTC, if that is known."""
    if timezone is not None:
        utc = np.where(np.isnan(times), NO_TIME, np.nan_to_num(times * 1000).astype(np.int64))
        offsets = zone_offsets(find_zone(timezone), utc).view("timedelta64[us]")
    if offsets is None:
        return None
    if np.shape(offsets) != times.shape or np.asarray(offsets).dtype.kind != "m":
        raise InputError(f"offsets must be timedelta64, of shape {times.shape}")
    return np.asarray(np.asarray(offsets) / np.timedelta64(1, "ms"))
