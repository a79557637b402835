"""The values behind the departures that a default detector of format 2 stored.

Adding each departure to the level of the values before it gives the next value. A wrong start soon fades
to one constant error, which the stored level then takes out.
"""

import math

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.migrations.field import WINDOW, Field
from neocort.core.migrations.times import Clock
from neocort.core.times import DAY

_SETTLING = 3 * WINDOW  # values after which a wrong start has faded
_GARBAGE = 1e9  # times the latest values; a level that went this far rounded the departures away
_ROUNDING = 1e-6  # of the least step
_SLOW_TICK = 13
_WEEKS_FOR_DRIFT = 1.5


def row_values(field: Field) -> Floats:
    """The value of each row in `field.by_row`. NaN where it was missing or cannot be told."""
    departures = _since_garbage(field.by_row, field.latest)
    levels = _levels(departures)
    values: Floats = departures + levels[:-1] + (float(field["level.value"]) - levels[-1])
    present = np.flatnonzero(np.isfinite(values))
    if field.rows > len(values) and len(present) > 3 * _SETTLING:
        values[present[:_SETTLING]] = np.nan
    if field.was_frozen:
        values += _offsets(field, values)
    if field.was_frozen or len(present) < min(len(field.latest), WINDOW):
        stop = max(len(values) - int(field["rows"]), 0)
        values[max(stop - len(field.latest), 0) : stop] = field.latest[::-1][:stop][::-1]
    return _snapped(values, field)


def slot_values(field: Field, clock: Clock, slots: Integers, values: Floats, times: Floats) -> Floats:
    """The mean value in each of some `slots`, which come before the rows that have these values and times.

    The level of means is not that of their rows, so each slot borrows the scatter of the rows at the same
    time on a later day. The error that is left drifts, and is set right by the rows.
    """
    means, day = _since_garbage(field.by_slot, field.latest), clock.slots_a_day
    first, day_rows = field.last_slot + 1 - len(means), round(DAY / clock.step)
    departures = np.r_[np.full(len(values), np.nan), field.by_row][-len(values) :]
    places = clock.slots(times) - first
    usable = np.isfinite(values + departures) & (places >= 0) & (places < len(means))
    if not usable.any():
        return np.full(len(slots), np.nan)
    known = _means(values[usable] - departures[usable], places[usable], len(means))
    scatter = np.zeros(day_rows)
    steps = np.rint(times[usable] / clock.step).astype(np.int64)
    scatter[steps % day_rows] = np.nan_to_num(departures[usable] - means[places[usable]])

    steps = np.arange(-len(means) * day_rows // day, 1)
    places = np.clip(clock.slots(steps.astype(np.float64) * clock.step) - first, 0, len(means) - 1)
    scatter = scatter[steps % day_rows]
    made_up = scatter + (means - _means(scatter, places, len(means)))[places]
    levels = _means(_levels(made_up)[:-1] + 0 * made_up, places, len(means))
    return np.append(means + _fitted(levels, known, day), np.nan)[np.maximum(slots - first, -1)]


def _means(values: Floats, places: Integers, count: int) -> Floats:
    return np.bincount(places, values, count) / np.bincount(places, minlength=count)


def _fitted(levels: Floats, known: Floats, day: int) -> Floats:
    """Drifting `levels`, made to join the `known` ones and to swing no more than they do."""
    both = np.flatnonzero(np.isfinite(levels + known))
    if len(both) < day / 2:
        return np.full(len(levels), np.nan)
    drift, trend = (
        _slope(levels, 7 * day if len(levels) > _WEEKS_FOR_DRIFT * 7 * day else day),
        _slope(known, day),
    )
    trend = trend if abs(trend - drift) < abs(drift) / 2 else 0.0
    ages = np.arange(len(levels)) - both[0]
    levels, known = levels - drift * ages, known - trend * ages
    swings, true_swings = levels[both] - levels[both].mean(), known[both] - known[both].mean()
    gain = np.clip(np.nan_to_num(swings @ true_swings / (swings @ swings)), 0, 1)
    return np.asarray(gain * levels + np.median((known - gain * levels)[both[:day]]) + trend * ages)


def _slope(levels: Floats, lag: int) -> float:
    rises = levels[lag:] - levels[:-lag]
    return float(np.nanmedian(rises)) / lag if np.isfinite(rises).any() else 0.0


def _since_garbage(departures: Floats, latest: Floats) -> Floats:
    """The departures, but for those up to the last time that garbage had captured the level."""
    limit = _GARBAGE * (np.median(np.abs(latest[latest != 0])) if latest.any() else math.inf)
    wild = np.flatnonzero(np.abs(departures) > limit)
    captured = wild[WINDOW // 4 :][wild[WINDOW // 4 :] - wild[: -WINDOW // 4] < WINDOW]
    return np.where(np.arange(len(departures)) > captured.max(initial=-1), departures, np.nan)


def _offsets(field: Field, values: Floats) -> Floats:
    """By row: how far the level had moved unseen while learning was off. NaN before the slowest means."""
    means, stop = field.ticks(2), len(values) - int(field["rows"]) - int(field["regions.2.rows"])
    rows = np.arange(stop - _SLOW_TICK * len(means), stop).reshape(-1, _SLOW_TICK)
    offsets = means - np.r_[values, np.nan][np.maximum(rows, -1)].mean(axis=1)
    usable = np.isfinite(offsets)
    if not usable.any():
        return np.zeros(len(values))
    every = np.arange(len(values))
    return np.where(every < rows[0, 0], np.nan, np.interp(every, rows[usable].mean(axis=1), offsets[usable]))


def _snapped(values: Floats, field: Field) -> Floats:
    """A value near one that the field is known to take is that one, so that rounding adds no noise."""
    known = np.unique(field.latest)
    if not len(known):
        return values
    nearest = known[np.searchsorted(known[:-1] / 2 + known[1:] / 2, values)]
    near = float(field["noise.least_step"]) * (0.5 if len(known) < len(field.latest) else _ROUNDING)
    return np.where(np.abs(values - nearest) < near, nearest, values)


def _levels(departures: Floats) -> Floats:
    """The level before each departure and after the last, if the first level is 0."""
    levels = np.zeros(len(departures) + 1)
    _integrate(departures, levels, np.zeros(WINDOW), np.zeros(WINDOW))
    return levels


@compiled(entry=True)
def _integrate(departures: Floats, levels: Floats, latest: Floats, ordered: Floats) -> None:
    count = 0
    for row in range(len(departures)):
        value, levels[row + 1] = levels[row] + departures[row], levels[row]
        if not math.isfinite(value):
            continue
        held, place = min(count + 1, WINDOW), count
        if count >= WINDOW:  # the new value starts in the place of the oldest
            place = 0
            while place < WINDOW - 1 and ordered[place] != latest[count % WINDOW]:
                place += 1
        while place > 0 and ordered[place - 1] > value:
            ordered[place], place = ordered[place - 1], place - 1
        while place < held - 1 and ordered[place + 1] < value:
            ordered[place], place = ordered[place + 1], place + 1
        ordered[place] = latest[count % WINDOW] = value
        count, middle, total = count + 1, ordered[held // 2], 0.0
        for rank in range(held // 4, held - held // 4):
            total += ordered[rank] - middle
        levels[row + 1] = middle + total / (held - held // 4 * 2)
