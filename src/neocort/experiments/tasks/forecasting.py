"""What the forecasting experiments share: reading a series, scoring forecasts of it, and drawing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from neocort.core.arrays import Datetimes, Floats
from neocort.core.errors import InputError
from neocort.files import ReadOptions, open_table
from neocort.plots.experiment import Plot, Series
from neocort.streams import Forecaster, Forecasts
from neocort.streams.forecasting.backtest import Backtest, Due
from neocort.streams.forecasting.kernel import PARTS


class Readings(NamedTuple):
    """One series. Any columns of `values` after the first are context."""

    values: Floats
    times: Datetimes | None


def read_series(folder: Path, names: Sequence[str], least_rows: int = 0) -> Readings:
    """The first value column of a file with one of these names, in the folder or its folder `forecast`."""
    found = [path for name in names for path in (folder / name, folder / "forecast" / name) if path.is_file()]
    if not found:
        raise FileNotFoundError(" or ".join(names))
    batches = list(open_table(found[0], ReadOptions(), lambda _: None).batches())
    values = np.concatenate([batch.values[:, 0] for batch in batches])
    if len(values) < least_rows:
        raise InputError(f"{found[0]}: has {len(values):,} rows, and the experiment needs {least_rows:,}")
    times = [batch.times for batch in batches if batch.times is not None]
    return Readings(values, np.concatenate(times) if times else None)


@dataclass(frozen=True)
class Trial:
    """A series forecast at one horizon, and scored on the forecasts made from row `start`."""

    values: Floats
    forecasts: Forecasts
    due: Due
    start: int

    @classmethod
    def of(cls, series: Readings, horizon: int, start: int = 0, parts: Sequence[str] = PARTS) -> "Trial":
        """Run a new forecaster."""
        forecasts = Forecaster((horizon,), parts=parts).run(series.values, series.times)
        target = series.values.reshape(len(series.values), -1)[:, 0]
        due = Backtest((horizon,)).add(target, forecasts)
        return cls(target, forecasts, Due(*(each[:, 0] for each in due)), start)

    @property
    def scored(self) -> slice:
        """The rows whose outcomes count."""
        return slice(self.start + self.forecasts.horizons[0], None)

    def errors(self, last_value: bool = False) -> Floats:
        """The size of each scored error, or of that of repeating the last value."""
        return np.abs(self.values - (self.due.last_value if last_value else self.due.point))[self.scored]

    def mape(self, last_value: bool = False) -> float:
        """The sum of the errors over the sum of the values."""
        return float(np.nansum(self.errors(last_value)) / np.nansum(np.abs(self.values[self.scored])))

    def rmse(self, last_value: bool = False) -> float:
        """The root mean square error."""
        return float(np.sqrt(np.nanmean(self.errors(last_value) ** 2)))

    def inside(self) -> float:
        """The share of outcomes within the 90% interval."""
        return float(((self.due.lower <= self.values) & (self.values <= self.due.upper))[self.scored].mean())

    def chart(self, title: str, unit: str, rows: range) -> Plot:
        """Some rows, each beside what had been forecast for it."""
        lines = {
            "Actual": self.values,
            "Forecast": self.due.point,
            "5%": self.due.lower,
            "95%": self.due.upper,
        }
        return Plot(title, "Row", unit, [Series(name, rows, line[rows]) for name, line in lines.items()])

    def _error_line(self, name: str, window: int, last_value: bool = False) -> Series:
        """The mean error in each whole window of rows."""
        errors = self.errors(last_value)
        means = errors[: len(errors) // window * window].reshape(-1, window).mean(axis=1)
        return Series(name, self.scored.start + window * np.arange(1, len(means) + 1), means)

    def weekly_errors(self, alone: "Trial", unit: str, week: int) -> Plot:
        """Its mean error in each week of so many rows, beside the memory's alone and the last value's."""
        lines = [self._error_line("Forecaster", week), alone._error_line("HTM alone", week)]
        return Plot("Mean error by week", "Row", unit, [*lines, self._error_line("Last value", week, True)])
