"""The page of `neocort forecast --report`."""

import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Datetimes, Floats
from neocort.plots.experiment import plain
from neocort.plots.page import write_page
from neocort.plots.record import points_for
from neocort.plots.thinning import Focus, Series, bucket_width, milliseconds

ERROR_ROWS = 100
"""The errors are drawn as means over so many rows."""

_LINES = ("point", "lower", "upper", "error", "lastValueError")
_MAX_WAITING = 256  # small batches, before they are thinned


class _Record:
    """One stream's values, and the `_LINES` of each horizon, in bounded memory."""

    def __init__(self, field: str, horizons: int) -> None:
        self.field, self.rows = field, 0
        self.scores: dict[str, object] = {}
        self.series = [Series() for _ in range(1 + len(_LINES) * horizons)]
        self.waiting: list[tuple[Floats, Floats, Floats]] = []
        self.waiting_rows = 0
        self._errors = np.full((ERROR_ROWS, 2, horizons), np.nan)

    def absorb(self, points: int) -> None:
        """Add the waiting rows to the series and thin them. The latest rows stay whole."""
        if self.waiting:
            times, values, due = map(np.concatenate, zip(*self.waiting, strict=True))
            lines = np.concatenate((due[:, :3], self._mean_errors(values, due[:, [0, 3]])), axis=1)
            columns = np.column_stack((values, lines.transpose(0, 2, 1).reshape(len(values), -1)))
            columns[np.isinf(columns)] = np.nan
            rows = np.arange(self.rows, self.rows + len(values))
            pairs = zip(self.series, columns.T, strict=True)
            self.series = [series.extended(rows, times, column) for series, column in pairs]
            self.rows, self.waiting, self.waiting_rows = self.rows + len(values), [], 0
        width, latest = bucket_width(self.rows, points), [Focus(self.rows - points // 4, self.rows, 1)]
        self.series = [series.thinned(width, latest) for series in self.series]

    def describe(self, points: int) -> dict[str, object]:
        self.absorb(points)
        values, *lines = (series.packed() for series in self.series)
        starts = range(0, len(lines), len(_LINES))
        return {
            "field": self.field,
            "rows": self.rows,
            "bucket": bucket_width(self.rows, points),
            "values": values,
            "lines": [dict(zip(_LINES, lines[start:], strict=False)) for start in starts],
            "scores": plain(self.scores),
        }

    def _mean_errors(self, values: Floats, forecasts: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            errors = np.concatenate((self._errors, np.abs(values[:, None, None] - forecasts)))
            self._errors = errors[-ERROR_ROWS:].copy()
            totals, counts = (
                np.lib.stride_tricks.sliding_window_view(each, ERROR_ROWS, axis=0)[1:].sum(axis=-1)
                for each in (np.nan_to_num(errors), ~np.isnan(errors))
            )
            means: Floats = totals / counts
        return means


class ForecastReport:
    """Gathers forecasts beside their outcomes, batch by batch and for any number of streams, into one page.

    >>> import pathlib, tempfile
    >>> report, due = ForecastReport([1]), np.array([[np.nan], [1.5]])
    >>> report.add("web-1", "load", np.array([1.0, 2.0]), None, due, due - 1, due + 1, due - 0.5)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     report.write(pathlib.Path(folder, "report.html"))
    """

    def __init__(self, horizons: Sequence[int], title: str = "Forecast report") -> None:
        self.horizons, self.title = tuple(horizons), title
        self.failures: dict[str, str] = {}
        """Why each input that could not be read failed, by its name. The page lists them first."""
        self._records: dict[str, _Record] = {}

    def __setstate__(self, state: dict[str, object]) -> None:
        """A pickle may be of a report that had no failures."""
        vars(self).update({"failures": {}} | state)

    def add(self, stream: str, field: str, values: Floats, times: Datetimes | None, *due: Floats) -> None:
        """Take the next n rows of `stream`.

        `due` is four arrays of shape (n, horizons) of what had been forecast for those rows: the
        point, the lower and upper bounds, and the last value.
        """
        if stream not in self._records:
            before = self._points
            self._records[stream] = _Record(field, len(self.horizons))
            for record in self._records.values() if self._points < before else ():
                record.absorb(self._points)
        record = self._records[stream]
        elapsed = np.full(len(values), np.nan) if times is None else milliseconds(times)
        if len(values):
            record.waiting.append((elapsed, np.array(values), np.stack(due, axis=1)))
            record.waiting_rows += len(values)
        if record.waiting_rows >= self._points // 2 or len(record.waiting) >= _MAX_WAITING:
            record.absorb(self._points)

    def conclude(self, stream: str, **scores: NDArray[np.generic]) -> None:
        """Give a stream's figures by horizon.

        The page shows `rows`, `error`, `last_value_error` and `inside`, and the latest forecast's
        `point`, `lower` and `upper`.
        """
        self._records[stream].scores = dict(scores)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the page, replacing `path` atomically."""
        records, points = self._records, self._points
        streams = [{"name": name, **records[name].describe(points)} for name in sorted(records)]
        data = {"horizons": self.horizons, "errorRows": ERROR_ROWS, "streams": streams}
        data["failures"] = sorted(self.failures.items())
        write_page(path, self.title, data, ("forecast.js",))

    @property
    def _points(self) -> int:
        """The lines are noisier than a detector's scores and pack less well, so each gets half as many."""
        return points_for(2 * max(len(self._records), 1) * (1 + len(_LINES) * len(self.horizons)))
