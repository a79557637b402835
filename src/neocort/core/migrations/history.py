"""The rows that a default detector of format 2 recalls, from which a later detector can learn."""

import json

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neocort.core.arrays import Arrays, Floats
from neocort.core.migrations.field import WINDOW, Field
from neocort.core.migrations.times import Clock
from neocort.core.migrations.values import row_values, slot_values

_SCATTER_ROWS = 33
_LOST_SCATTER = 1.4  # of a rate, over the upper quartile of the steps between stored rates


def recover_history(arrays: Arrays) -> Arrays:
    """`history.values` by row and field, `history.times`, and `history.rows`, the count of all its rows.

    The last 8,192 rows come back one by one. If the clock's slots held several rows each and reach further
    back, each of those gives one row: its mean.
    """
    count = max(len(json.loads(arrays["field_names"].tobytes())), 1)
    with np.errstate(all="ignore"):
        fields, clock = [Field(arrays, place) for place in range(count)], Clock(arrays)
        values, times = _rows(fields, clock)
        if len(times) and 1 < clock.slot_rows <= WINDOW and not clock.has_changed:
            values, times = _with_slots(fields, clock, values, times)
        intervals = np.diff(times, prepend=times[:1]) / clock.step if clock.step else np.ones(len(times))
        for place, field in enumerate(fields):
            if field.is_counter and len(times):
                values[:, place] = _readings(values[:, place], intervals, field.last_reading)
        rows = np.array(max(len(times), *(field.rows for field in fields)))
        return {"history.values": values, "history.times": clock.absolute(times), "history.rows": rows}


def _rows(fields: list[Field], clock: Clock) -> tuple[Floats, Floats]:
    """The values and times of the rows, from the first that has a value."""
    fullest = max(fields, key=lambda field: (np.isfinite(field.by_row).sum(), -field.run_length))
    times = clock.date(fullest, max(len(field.by_row) for field in fields))
    values = np.full((len(times), len(fields)), np.nan)
    for place, field in enumerate(fields):
        if field.learned:
            own = row_values(field)[-len(times) :]
            values[len(times) - len(own) :, place] = own
    kept = np.isfinite(values).any(axis=1)
    if fullest.was_frozen and kept.any():  # its blank rows were not missing
        kept[-1] = True
    else:
        kept = np.logical_or.accumulate(kept)
    return values[kept], times[kept]


def _with_slots(fields: list[Field], clock: Clock, values: Floats, times: Floats) -> tuple[Floats, Floats]:
    """The rows, after one for each earlier slot that has a value."""
    first = min(
        field.last_slot + 1 - len(field.by_slot) if len(field.by_slot) else np.inf for field in fields
    )
    stop = clock.slots(times[:1]).item()
    if not 0 < stop - first <= max(len(field.by_slot) for field in fields):
        return values, times
    slots = np.arange(int(first), stop)
    means = np.column_stack(
        [
            slot_values(field, clock, slots, column, times)
            for field, column in zip(fields, values.T, strict=True)
        ]
    )
    seen = np.isfinite(means).any(axis=1)
    middles = clock.last_in(slots[seen]) - (clock.slot_rows - 1) // 2 * clock.step
    return np.r_[means[seen], values], np.r_[middles, times]


def _readings(rates: Floats, intervals: Floats, last: float) -> Floats:
    """A counter that has these rises for each interval and ends at `last`. Where it must, it was reset.

    Each stored rate was the median of three. Noise takes the place of what that smoothed away, or the
    counter's ordinary scatter would be news to the detector that learns from these readings.
    """
    readings, present = np.full(len(rates), np.nan), np.flatnonzero(np.isfinite(rates))
    if len(present):
        steps = np.pad(
            np.abs(np.diff(rates[present], prepend=rates[present[0]])), _SCATTER_ROWS // 2, "reflect"
        )
        scatter = _LOST_SCATTER * np.quantile(sliding_window_view(steps, _SCATTER_ROWS), 0.75, axis=1)
        noise = np.clip(
            np.random.default_rng(0).normal(0, 1, len(present)) * scatter, -rates[present], rates[present]
        )
        risen = (
            np.maximum(rates[present] + noise, 0) * np.diff(intervals.cumsum()[present], prepend=0)
        ).cumsum()
        counts = last - (risen[-1] - risen)
        readings[present] = np.where((counts < 0) & (last >= 0), risen, counts)
    return readings
