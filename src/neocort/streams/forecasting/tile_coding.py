"""The temporal memory over the stream's value, step and phase, and the readout of numbers from its cells.

Each active column stands for one coarse tile of two inputs together, such as this height at this
time of day, so that near inputs share most columns (Albus 1975). A readout takes every active
column, and within each the cell that the memory predicted, which tells how the stream got there.
"""

import math

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Bytes, Floats, Indices, Singles
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import below, derive
from neocort.core.jit.struct import Struct, fresh, verify
from neocort.htm import TemporalMemory
from neocort.htm.temporal_memory.kernel import TemporalMemoryState
from neocort.streams.statistics.season import Season
from neocort.streams.statistics.trend import clip

COLUMNS = 1024
CELLS_PER_COLUMN = 8
ACTIVE = 32
READOUT_ACTIVE = 2 * ACTIVE
PADDING = COLUMNS * (1 + CELLS_PER_COLUMN)
"""A readout's inputs are the columns, then the cells. This number pads a list of them."""

_HEIGHT_TILE = 1.2  # in usual departures
_PHASE_TILES = 16.0  # in a short period
_STAGGERS = (0.618034, 0.414214)  # irrational, so that the grids' edges spread evenly
_OWN_GRIDS = 8  # these come first, and mean the same with or without a season
_MIN_RATE = 0.2
_SAMPLE = 12  # of the active cells, which a segment grows to

_NOTHING, _FINE_HEIGHT, _HEIGHT, _STEP, _FIRST, _SECOND, _THIRD = range(7)
_PAIRS = np.array(
    [(_FINE_HEIGHT, _NOTHING)] * 4
    + [(_HEIGHT, _STEP)] * 4
    + [(_HEIGHT, _FIRST)] * 8
    + [(_STEP, _SECOND)] * 4
    + [(_THIRD, _NOTHING)] * 12
)
"""The two inputs of each active column. The last three are phases or, without a season, the row before."""


class TileCoder(Struct):
    """The memory and its input."""

    memory: TemporalMemoryState
    inputs: Floats = fresh(np.zeros, _THIRD + 1)  # in tiles
    columns: Indices = fresh(np.zeros, ACTIVE, np.int32)  # scratch
    taken: Bytes = fresh(np.zeros, COLUMNS, np.uint8)  # scratch, by column
    active: NDArray[np.uint16] = fresh(
        np.full, READOUT_ACTIVE, PADDING, np.uint16
    )  # scratch: of the readouts

    stored = ("memory", "inputs")


def new_tile_coder(seed: int) -> TileCoder:
    """A coder that knows no sequence."""
    memory = TemporalMemory(
        COLUMNS,
        CELLS_PER_COLUMN,
        activation_threshold=_SAMPLE,
        matching_threshold=8,
        new_synapses=_SAMPLE,  # with more, on noise every active segment would trade synapses on every row
        initial=0.5,
        decrement=0.02,
        max_segments=12_000,
        seed=seed,
    )
    return TileCoder(memory=memory.state)


@compiled
def encode(coder: TileCoder, height: float, step: float, season: Season, seasonal: bool) -> None:
    """Choose the active columns for a row's height above the mean and its step, each in its usual size."""
    inputs, height = coder.inputs, clip(height, 8.0) / _HEIGHT_TILE
    if seasonal:
        tiles = min(season.short, _PHASE_TILES)
        inputs[_FIRST] = inputs[_SECOND] = season.short_phase * tiles
        inputs[_THIRD] = season.long_phase * season.long / season.short * tiles
    else:
        inputs[_FIRST], inputs[_SECOND], inputs[_THIRD] = 2 * inputs[_HEIGHT], inputs[_STEP], 2 * height
    inputs[_FINE_HEIGHT], inputs[_HEIGHT], inputs[_STEP] = 4 * height, height, math.asinh(clip(step, 100.0))
    for grid in range(ACTIVE):
        key = derive(coder.memory.seed, 2 * grid + (seasonal and grid >= _OWN_GRIDS))
        for axis in range(2):
            key = derive(key, int(np.floor(inputs[_PAIRS[grid, axis]] + (grid + 1) * _STAGGERS[axis])))
        column = below(key, COLUMNS)
        while coder.taken[column]:
            column = (column + 1) % COLUMNS
        coder.taken[column], coder.columns[grid] = 1, column
    for column in coder.columns:
        coder.taken[column] = 0


@compiled
def list_active(coder: TileCoder) -> None:
    """After the memory's step, fill `active`. A column that burst has no cell to add."""
    for place in range(ACTIVE):
        column, predicted, active = coder.columns[place], PADDING, 0
        for cell in range(column * CELLS_PER_COLUMN, (column + 1) * CELLS_PER_COLUMN):
            if coder.memory.is_active[cell]:
                predicted, active = COLUMNS + cell, active + 1
        coder.active[place] = column
        coder.active[ACTIVE + place] = predicted if active < CELLS_PER_COLUMN else PADDING


class Readout(Struct):
    """A weight for each column and cell. Their sum over the active ones is the answer."""

    weights: Singles = fresh(np.zeros, PADDING + 1, np.float32)
    updates: Bytes = fresh(np.zeros, PADDING + 1, np.uint8)  # by input: how often it has learned, up to 255

    stored = ("weights", "updates")

    def validate(self) -> None:
        verify(self.weights[PADDING] == 0, "readout")


@compiled
def read(readout: Readout, active: NDArray[np.uint16]) -> float:
    """The answer to these active inputs."""
    total = 0.0
    for source in active:
        total += readout.weights[source]
    return total


@compiled
def correct(readout: Readout, active: NDArray[np.uint16], error: float) -> None:
    """The delta rule: share an error among the active inputs. Those with few updates move furthest."""
    count = 0
    for source in active:
        count += source != PADDING
    for source in active:
        if source != PADDING:
            updates = readout.updates[source] = min(readout.updates[source] + 1, 255)
            readout.weights[source] += error / count * max(1 / math.sqrt(updates), _MIN_RATE)
