"""The temporal pooler's queue: changes to segments that wait until a prediction proves right or wrong."""

import numpy as np

from neocort.core.arrays import Arrays, Booleans, Indices, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, fresh, take, verify
from neocort.htm.connections.segments import NONE

_BY_UPDATE = ("cells", "serials", "source_steps", "grows")


class SegmentUpdates(Struct):
    """Updates, oldest first. One names its segment by serial number, since the store moves its rows."""

    count: int = 0
    cells: Indices = fresh(np.zeros, 0, np.int32)
    serials: Integers = fresh(np.zeros, 0, np.int64)  # the segment's `born`, or NONE to make a new segment
    source_steps: Integers = fresh(np.zeros, 0, np.int64)  # whose active cells the segment learns from
    grows: Booleans = fresh(np.zeros, 0, np.bool_)  # whether it gains synapses from the learning cells

    def reserve(self, new: int) -> None:
        """Make room for that many more."""
        if self.count + new > len(self.cells):
            for name in _BY_UPDATE:
                setattr(self, name, np.resize(getattr(self, name), 2 * (self.count + new)))

    def export(self) -> Arrays:
        return {name: getattr(self, name)[: self.count].copy() for name in _BY_UPDATE}

    def restore(self, arrays: Arrays) -> None:
        self.count = len(take(arrays, "cells", np.int32, (None,)))
        for name in _BY_UPDATE:
            setattr(self, name, take(arrays, name, getattr(self, name).dtype, (self.count,)).copy())
        verify((self.cells >= 0) & (self.serials >= NONE) & (self.source_steps >= 0), "queue")


@compiled
def enqueue(queue: SegmentUpdates, cell: int, serial: int, source_step: int, grows: int) -> None:
    """Add an update, in room that `reserve` has made."""
    place = queue.count
    queue.cells[place], queue.serials[place] = cell, serial
    queue.source_steps[place], queue.grows[place] = source_step, grows
    queue.count += 1
