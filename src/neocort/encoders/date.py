"""The encoder for dates and times."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.checks import positive, require, whole
from neocort.core.times import DAY, HOUR, NO_TIME, WEEK, as_times
from neocort.encoders.base import Encoder, side_by_side
from neocort.encoders.scalar import ScalarEncoder

_FIRST_MONDAY = 4 * DAY


@dataclass(frozen=True)
class DateEncoder(Encoder):
    """The time of day, the day of the week, the weekend and the season, end to end in that order.

    Each part is given as its number of active bits, and 0 leaves it out. Two times share no bit of
    a part once they are its radius apart. A time with a zone is taken in UTC.

    Args:
        time_of_day: Bits for the time since midnight.
        day_of_week: Bits for the time since Monday began.
        weekend: Bits for whether it is Saturday or Sunday.
        season: Bits for the time since the year began.
        time_of_day_radius: In hours.
        day_of_week_radius: In days.
        season_radius: In days.

    >>> from datetime import datetime
    >>> encoder = DateEncoder(time_of_day=0, weekend=3)
    >>> encoder.encode(datetime(2024, 3, 1)), encoder.encode(datetime(2024, 3, 2))
    (SDR(6, [0, 1, 2]), SDR(6, [3, 4, 5]))

    Purdy 2016, "Encoding data for HTM systems".
    """

    _: KW_ONLY
    time_of_day: int = 21
    day_of_week: int = 0
    weekend: int = 0
    season: int = 0
    time_of_day_radius: float = 4.0
    day_of_week_radius: float = 1.0
    season_radius: float = 91.5

    def _checked(self) -> dict[str, Any]:
        checked: dict[str, Any] = {
            name: whole(name, getattr(self, name), 0, 10_000) for name in (*_PERIODS, "weekend")
        }
        require(
            any(checked.values()), "a DateEncoder needs bits for time_of_day, day_of_week, weekend or season"
        )
        for name, period in _PERIODS.items():
            radius = checked[f"{name}_radius"] = positive(
                f"{name}_radius", getattr(self, f"{name}_radius"), period / 2
            )
            require(radius * 1000 >= period, f"{name}_radius must be at least {period / 1000}")
        return checked

    @cached_property
    def _parts(self) -> dict[str, ScalarEncoder]:
        parts: dict[str, ScalarEncoder] = {}
        for name in ("time_of_day", "day_of_week", "weekend", "season"):
            if (active := getattr(self, name)) and name in _PERIODS:
                size = math.ceil(active * _PERIODS[name] / getattr(self, f"{name}_radius"))
                parts[name] = ScalarEncoder(0, 1, size=size, active=active, periodic=True)
            elif active:
                parts[name] = ScalarEncoder(0, 1, size=2 * active, active=active)
        return parts

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        """The number of bits."""
        return sum(part.size for part in self._parts.values())

    def positions(self, values: Any) -> NDArray[np.int32]:
        times = as_times(values)
        missing = times == NO_TIME
        times = np.where(missing, 0, times)
        return side_by_side(
            [
                (part.size, part.positions(np.where(missing, np.nan, _share(name, times))))
                for name, part in self._parts.items()
            ]
        )


_PERIODS = {"time_of_day": DAY / HOUR, "day_of_week": WEEK / DAY, "season": 366.0}


def _share(part: str, times: NDArray[np.int64]) -> NDArray[Any]:
    """How far through the part's cycle each time is, from 0 to 1."""
    if part == "time_of_day":
        return times % DAY / DAY
    if part == "season":
        year = times.view("datetime64[us]").astype("datetime64[Y]")
        start, end = (edge.astype("datetime64[us]").view(np.int64) for edge in (year, year + 1))
        return np.asarray((times - start) / (end - start))
    in_week = (times - _FIRST_MONDAY) % WEEK
    return in_week / WEEK if part == "day_of_week" else in_week >= 5 * DAY
