"""The encoder for dates and times."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neocort.core.arrays import Floats, Indices, Integers
from neocort.core.checks import positive, require, whole
from neocort.core.jit.compiler import compiled
from neocort.core.times import DAY, NO_TIME, WEEK, as_times
from neocort.encoders.base import Encoder, unused_positions
from neocort.encoders.scalar import encode_run

_FIRST_MONDAY = 4 * DAY
_PARTS = ("time_of_day", "day_of_week", "weekend", "season")
_PERIODS = {"time_of_day": 24.0, "day_of_week": 7.0, "season": 366.0}  # in each radius's unit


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
        checked: dict[str, Any] = {name: whole(name, getattr(self, name), 0, 10_000) for name in _PARTS}
        require(
            any(checked.values()), "a DateEncoder needs bits for time_of_day, day_of_week, weekend or season"
        )
        for name, period in _PERIODS.items():
            key = f"{name}_radius"
            radius = checked[key] = positive(key, getattr(self, key), period / 2)
            require(radius * 1000 >= period, f"{key} must be at least {period / 1000}")
        return checked

    @cached_property
    def _parts(self) -> Integers:
        """Each part's active bits and size, in the order of `_PARTS`."""
        parts = []
        for name in _PARTS:
            active = getattr(self, name)
            spread = _PERIODS[name] / getattr(self, f"{name}_radius") if name in _PERIODS else 2
            parts.append((active, math.ceil(active * spread)))
        return np.array(parts)

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        """The number of bits."""
        return int(self._parts[:, 1].sum())

    def positions(self, values: Any) -> Indices:
        times = as_times(values)
        out = unused_positions(len(times), self.time_of_day + self.day_of_week + self.weekend + self.season)
        _encode_times(times, _year_fraction(times) if self.season else np.zeros(len(times)), self._parts, out)
        return out


def _year_fraction(times: Integers) -> Floats:
    known = np.where(times == NO_TIME, 0, times)
    year = known.view("datetime64[us]").astype("datetime64[Y]")
    start, end = (
        edge.astype("datetime64[us]").view(np.int64) for edge in (year, year + np.timedelta64(1, "Y"))
    )
    return np.asarray((known - start) / (end - start))


@compiled
def day_fraction(time: int) -> float:
    """How far through its day a time is, from 0 to 1."""
    return time % DAY / DAY


@compiled(entry=True)
def _encode_times(times: Integers, seasons: Floats, parts: Integers, out: Indices) -> None:
    for row in range(len(times)):
        if times[row] != NO_TIME:
            in_week = (times[row] - _FIRST_MONDAY) % WEEK
            shares = day_fraction(times[row]), in_week / WEEK, 0.5 * (in_week >= 5 * DAY), seasons[row]
            used = first_bit = 0
            for part in range(len(parts)):
                active, size = parts[part, 0], parts[part, 1]
                if active:
                    encode_run(shares[part], size, True, first_bit, out[row, used : used + active])
                used, first_bit = used + active, first_bit + size
