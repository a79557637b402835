"""The backtest: forecasts set beside what then happened, and beside simply repeating the last value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.streams.forecasts import LOWER, UPPER, Forecasts


class Due(NamedTuple):
    """What was forecast for each row, as arrays of shape (n, horizons). NaN where nothing was."""

    point: Floats
    lower: Floats
    upper: Floats
    last_value: Floats


class Scores(NamedTuple):
    """By horizon, over the rows that had both a value and a forecast. NaN if there were none."""

    rows: Integers
    error: Floats
    """The mean absolute error, in the stream's unit."""
    last_value_error: Floats
    inside: Floats
    """The share of values within the 90% interval."""


class Backtest:
    """Holds one stream's forecasts, batch by batch, until their rows come.

    >>> from neocort import Forecaster
    >>> values = np.arange(500.0)
    >>> backtest = Backtest([3])
    >>> backtest.add(values, Forecaster([3]).run(values)).last_value[:5, 0]
    array([nan, nan, nan,  0.,  1.])
    >>> backtest.scores.rows, backtest.scores.last_value_error
    (array([497]), array([3.]))
    """

    def __init__(self, horizons: Sequence[int]) -> None:
        self._horizons = np.array(horizons)
        self._waiting = np.full((len(Due._fields), max(horizons), len(horizons)), np.nan)
        self._sums = np.zeros((len(Scores._fields), len(horizons)))

    def add(self, values: Floats, forecasts: Forecasts) -> Due:
        """Take the target's next values and the forecasts made on those rows. Returns those made for them."""
        values = np.where(np.isfinite(values), values, np.nan)
        known = np.append(self._waiting[-1, -1, 0], values)
        last = known[np.maximum.accumulate(np.where(np.isnan(known), 0, np.arange(len(known))))][1:, None]
        made = forecasts.point, forecasts.quantile(LOWER), forecasts.quantile(UPPER), last
        held = np.concatenate((self._waiting, np.broadcast_arrays(*made)), axis=1)
        rows = np.arange(self._waiting.shape[1], held.shape[1])[:, None] - self._horizons
        due = Due(*held[:, rows, np.arange(len(self._horizons))])
        self._waiting = held[:, len(values) :].copy()
        self._tally(values[:, None], due)
        return due

    @property
    def latest(self) -> Due:
        """What was forecast on the latest row, as arrays of shape (horizons,)."""
        return Due(*self._waiting[:, -1])

    @property
    def scores(self) -> Scores:
        """The scores so far."""
        rows, *totals = self._sums
        return Scores(rows.astype(np.int64), *(totals / np.where(rows > 0, rows, np.nan)))

    def _tally(self, values: Floats, due: Due) -> None:
        with np.errstate(over="ignore"):
            error, last_error = np.abs(values - due.point), np.abs(values - due.last_value)
            inside = (due.lower <= values) & (values <= due.upper)
            self._sums += np.nansum((~np.isnan(error), error, last_error, inside), axis=1)
