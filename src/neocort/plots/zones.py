"""The wall clock on which a report shows a stream's times."""

import numpy as np

from neocort.core.arrays import Floats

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
