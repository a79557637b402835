"""A few days of a field, each as five-minute slots that hold a mean value and the largest error."""

import math

import numpy as np

from neocort.core.arrays import Arrays, Floats, Integers, Singles
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, take
from neocort.core.times import DAY
from neocort.streams.statistics.trend import clip

SLOTS = 288
"""In a day. A slot's number is its day's times this, plus its place in the day."""

SLOT = DAY // SLOTS
NO_DAY = -(2**40)

_BY_SLOT = ("values", "errors")
_LARGEST = 1e30  # that single precision holds


class Days(Struct):
    """A ring of days. Each has its own origin and unit, so that single precision serves any field."""

    numbers: Integers
    origins: Floats
    units: Floats
    values: Singles  # by day and slot; NaN where nothing was seen
    errors: Singles

    stored = ("numbers", "origins", "units", "values", "errors")

    def export(self) -> Arrays:
        """Only the days that are in use take room."""
        return super().export() | {name: getattr(self, name)[self.numbers != NO_DAY] for name in _BY_SLOT}

    def restore(self, arrays: Arrays) -> None:
        is_used = take(arrays, "numbers", np.int64, self.numbers.shape) != NO_DAY
        whole = {name: np.zeros_like(self.values) for name in _BY_SLOT}
        for name, slots in whole.items():
            slots[is_used] = take(arrays, name, np.float32, (int(is_used.sum()), SLOTS))
        super().restore(arrays | whole)


def new_days(count: int) -> Days:
    """Room for so many days."""
    origins, units = np.zeros((2, count))
    values, errors = np.zeros((2, count, SLOTS), np.float32)
    return Days(numbers=np.full(count, NO_DAY), origins=origins, units=units, values=values, errors=errors)


@compiled
def value_at(days: Days, slot: int) -> float:
    """A slot's mean value, or NaN."""
    row = slot // SLOTS % len(days.numbers)
    if days.numbers[row] != slot // SLOTS:
        return math.nan
    return float(days.origins[row] + days.units[row] * days.values[row, slot % SLOTS])


@compiled(inline=False)
def extremes(days: Days, first: int, last: int) -> tuple[float, float, float]:
    """The least and greatest value and the largest error from one slot to another. Empty: inf, -inf, 0."""
    low, high, error = math.inf, -math.inf, 0.0
    for day in range(first // SLOTS, last // SLOTS + 1):
        row = day % len(days.numbers)
        if days.numbers[row] == day:
            least, most, worst = np.float32(np.inf), np.float32(-np.inf), np.float32(0)
            for place in range(max(first - day * SLOTS, 0), min(last + 1 - day * SLOTS, SLOTS)):
                value, size = days.values[row, np.uint64(place)], days.errors[row, np.uint64(place)]
                least, most = value if value < least else least, value if value > most else most
                worst = size if size > worst else worst
            if least <= most:
                origin, unit = days.origins[row], days.units[row]
                low, high = min(low, origin + unit * least), max(high, origin + unit * most)
                error = max(error, unit * worst)
    return low, high, error


@compiled(inline=False)
def write(days: Days, first: int, last: int, value: float, error: float, origin: float) -> None:
    """Fill the slots from one to another. A day that this begins takes the oldest's place, and `origin`."""
    for day in range(first // SLOTS, last // SLOTS + 1):
        row = day % len(days.numbers)
        if days.numbers[row] != day:
            days.numbers[row], days.origins[row], days.units[row] = day, origin, 0.0
            for place in range(SLOTS):
                days.values[row, place], days.errors[row, place] = math.nan, 0.0
        rise = value - days.origins[row]
        unit = days.units[row] = days.units[row] or max(abs(rise), error)
        rise, size = (clip(rise / unit, _LARGEST), min(error / unit, _LARGEST)) if unit else (0.0, 0.0)
        for place in range(max(first - day * SLOTS, 0), min(last + 1 - day * SLOTS, SLOTS)):
            days.values[row, place], days.errors[row, place] = rise, size
