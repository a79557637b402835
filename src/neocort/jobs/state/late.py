"""Scoring late rows where they belong in time.

Out of turn, they would look like faults to a key's model and would spoil what it expects next. So a model
goes through the recorded rows once more, with the late rows among them.
"""

import copy
from typing import Any

import numpy as np

from neocort.core.arrays import Datetimes, Floats, Integers
from neocort.jobs.state.history import KEPT_ROWS, Rows, as_rows
from neocort.jobs.state.models import Models
from neocort.jobs.state.watermarks import Watermark
from neocort.streams.fleet.driver import Driver
from neocort.streams.fleet.partitions import Partition

_ENOUGH_ROWS = 512
"""A new model may still be warming up in so many rows, so there a copy of the key's own stands in."""


def score_late(
    late: Partition, positions: Floats, past: Rows, mark: Watermark, models: Models, driver: Driver
) -> list[tuple[Partition, Any]]:
    """Each run of late rows with its results, given the rows whose values are recorded.

    If those reach back to the key's model file or to its first row, and the late rows do not, the key's own
    model is rewound, and is then as if they had come in time. Otherwise a stand-in scores them.
    """
    order = np.argsort(positions, kind="stable")
    whole = len(past) == mark.rows and mark.floor == -np.inf
    from_file = past["time"].min(initial=np.inf) <= mark.saved < positions.min()
    since = mark.saved if from_file else -np.inf
    past = past[(past["time"] > since) & (past["time"] <= mark.last)]
    rows = np.concatenate([past, as_rows(positions[order], late.values[order])])
    sources = _in_time_order(rows, len(past))
    rows, places = rows[sources], np.flatnonzero(sources >= len(past))
    done = 0 if from_file or whole else max(places[0] - KEPT_ROWS, 0)
    if from_file:
        model = models.saved(mark.number) or driver.new()
    elif places[-1 if whole else 0] < _ENOUGH_ROWS <= mark.rows:
        model = copy.deepcopy(driver.model(late.key))
    else:
        model = driver.new()
    times = None if late.times is None else _times(rows)
    offsets = None if late.offsets is None else _offsets(late.offsets[order], places, len(rows))
    replayed = Partition(late.key, rows["values"].copy(), times, sources, offsets)
    outcomes = []
    for run in np.split(places, np.flatnonzero(np.diff(places) > 1) + 1):
        between, scored = replayed.take(slice(done, run[0])), late.take(order[sources[run] - len(past)])
        model.run(between.values, between.dated)
        outcomes.append((scored, model.run(scored.values, scored.dated)))
        done = run[-1] + 1
    if from_file or whole:
        models.rewind(mark, replayed, keep_file=from_file)
        driver.drop(late.key)
    return outcomes


def _in_time_order(rows: Rows, recorded: int) -> Any:
    """The places of the rows by time, without those recorded ones that a fuller row has replaced."""
    order = np.argsort(rows["time"], kind="stable")
    times, filled = rows["time"][order], rows["filled"][order]
    replaced = np.append((times[:-1] == times[1:]) & (filled[:-1] < filled[1:]), False)
    return order[~(replaced & (order < recorded))]


def _offsets(known: Integers, places: Any, count: int) -> Integers:
    """Offsets from UTC are not recorded, so each row takes that of the next late row, or of the last."""
    return known[np.minimum(np.searchsorted(places, np.arange(count)), len(places) - 1)]


def _times(rows: Rows) -> Datetimes:
    microseconds = np.where(rows["timed"], rows["time"], 0).astype(np.int64)
    return np.where(rows["timed"], microseconds.view("datetime64[us]"), np.datetime64("NaT", "us"))
