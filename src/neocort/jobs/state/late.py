"""Scoring late rows where they belong in time.

Out of turn, they would look like faults to a key's model and would spoil what it expects next. So a model
that is then thrown away goes through the recorded rows before and among them.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.jobs.state.history import KEPT_ROWS, Rows
from neocort.streams.fleet.partitions import Partition

_ENOUGH_ROWS = 512
"""After so many rows a new model has ended its warm-up. With fewer, a copy of the key's own stands in."""


def score_late(
    late: Partition,
    positions: NDArray[np.float64],
    past: Rows,
    new: Callable[[], Any],
    own: Callable[[], Any],
) -> list[tuple[Partition, Any]]:
    """Each run of late rows with its results. `new` makes a model, and `own` gives the key's."""
    past = past[past["timed"] & (past["filled"] > 0)]
    past = past[np.argsort(past["time"], kind="stable")]
    order = np.argsort(positions, kind="stable")
    places = past["time"].searchsorted(positions[order], "right")
    model = new() if places[0] >= _ENOUGH_ROWS else copy.deepcopy(own()) or new()
    done, outcomes = max(int(places[0]) - KEPT_ROWS, 0), []
    for place in np.unique(places).tolist():
        between, run = past[done:place], late.take(order[places == place])
        times = None if late.times is None else between["time"].astype(np.int64).view("datetime64[us]")
        model.run(between["values"].copy(), times)
        outcomes.append((run, model.run(run.values, run.times)))
        done = place
    return outcomes
