"""What a forecaster returns."""

import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocort.core.arrays import Floats, Singles
from neocort.core.checks import as_floats
from neocort.core.errors import InputError
from neocort.streams.statistics.quantiles import TAILS

LOWER, UPPER = 0.05, 0.95
"""The quantiles in `Forecasts.columns`."""

_DEPTHS = -np.log(2 * np.array((0.5, *TAILS)))  # between these, and beyond, a quantile moves in a line


@dataclass(frozen=True, eq=False)
class Forecasts:
    """A distribution for each horizon: arrays of shape (n, horizons) from `run`, (horizons,) from `step`.

    Row t forecasts row t + horizon. Before the stream's first value, everything is NaN.
    """

    horizons: tuple[int, ...]
    point: Floats
    """The best single forecast, and the median."""
    spread: Floats
    """The size of error to expect, in the stream's unit."""
    reaches: Singles
    """How many spreads from `point` the tracked quantiles lie, by side (below, above) and tail."""
    floor: Floats
    """By row, the least that a quantile can be: 0 until the stream has been negative."""

    def quantile(self, share: float) -> Floats:
        """The values that this share of outcomes should fall under. It is between 0 and 1, exclusive."""
        if not (isinstance(share, numbers.Real) and 0 < share < 1):
            raise InputError(f"a quantile must be a number above 0 and below 1, not {share!r}")
        above, depth = share > 0.5, -math.log(2 * min(share, 1 - share))
        outer = min(max(int(np.searchsorted(_DEPTHS, depth)), 1), len(TAILS))
        near, far = self._reach(above, outer - 1), self._reach(above, outer)
        reach = near + (far - near) * ((depth - _DEPTHS[outer - 1]) / (_DEPTHS[outer] - _DEPTHS[outer - 1]))
        return np.maximum(self.point + (reach if above else -reach) * self.spread, self.floor[..., None])

    def chance_below(self, values: ArrayLike) -> Floats:
        """The probability that each outcome is under a value, or under its own in an array like `point`."""
        limits = as_floats(values)
        if limits.ndim and limits.shape != self.point.shape:
            raise InputError(f"values must be one number or of shape {self.point.shape}, not {limits.shape}")
        above, depth = limits > self.point, np.zeros(self.point.shape)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            distance = np.abs(limits - self.point) / self.spread
            for outer in range(1, len(_DEPTHS)):
                near, far = (
                    np.where(above, self._reach(True, place), self._reach(False, place))
                    for place in (outer - 1, outer)
                )
                part = np.clip((distance - near) / (far - near), 0, 1 if outer < len(TAILS) else np.inf)
                depth += np.nan_to_num(part, posinf=1e3) * (_DEPTHS[outer] - _DEPTHS[outer - 1])
        chance = np.where(above, 1 - np.exp(-depth) / 2, np.exp(-depth) / 2)
        chance[(limits <= self.floor[..., None]) | (~above & (self.spread == 0))] = 0
        return np.where(np.isnan(limits) | np.isnan(self.point), np.nan, chance)

    def columns(self) -> dict[str, NDArray[Any]]:
        """The columns that `neocort forecast` adds to each row: the point and the 90% interval."""
        kinds = {"forecast": self.point, "lower": self.quantile(LOWER), "upper": self.quantile(UPPER)}
        return {
            f"{kind}_{horizon}": values[..., place].copy()
            for place, horizon in enumerate(self.horizons)
            for kind, values in kinds.items()
        }

    def _reach(self, above: bool, place: int) -> Floats:
        """The distance to the median at place 0, and then to each tracked quantile."""
        if not place:
            return np.zeros(self.point.shape)
        return self.reaches[..., int(above), place - 1].astype(np.float64)

    def __len__(self) -> int:
        return len(self.point)
