"""One horizon: its forecast from what is known now, and its lessons when that forecast falls due."""

import math

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Floats, Singles
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Arrays, Struct, verify
from neocort.streams.forecasting.aggregation import Blend, judge, mix, new_blend
from neocort.streams.forecasting.regression import Regression, estimate, fit, new_regression
from neocort.streams.forecasting.tile_coding import HEARD, SILENT, Readout, correct, new_readout, read
from neocort.streams.statistics.quantiles import Band, calibrate, likely_error, new_band, note_error
from neocort.streams.statistics.trend import clip, ratio

BIAS, RECALLED, DEPARTURE, REPEATED, OWN_CLUES = range(5)
"""The places of the clues that every regression has. Other clues start at `OWN_CLUES`."""

LAST_VALUE, MEMORY, REGRESSION, SEASON, LEVEL = range(5)
"""The rivals in the blend, each a change from the last value."""

_VALUE, _UNIT, _POINT, _SPREAD, _SHAPE, _RIVALS = range(6)
_SHAPE_RATE = 0.3


class Outlook(Struct):
    """Changes are in the units that the stream had when they were forecast."""

    horizon: int
    blends: int  # if not, the memory forecasts alone
    newest: int = 0
    clues: Floats  # a ring of the forecasts that are not yet due, by row
    heard: NDArray[np.uint16]  # the same ring
    notes: Floats  # the same ring; the unit is NaN where none was made
    change: Readout
    shape: Readout  # the logarithm of how much harder than usual the forecast is
    regression: Regression
    blend: Blend
    band: Band

    stored = ("newest", "clues", "heard", "notes", "change", "shape", "regression", "blend", "band")

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        verify(0 <= self.newest < self.horizon and (self.heard <= SILENT).all(), "waiting forecasts")


def new_outlook(horizon: int, clues: int, blends: bool) -> Outlook:
    """An outlook that expects the last value."""
    return Outlook(
        horizon=horizon,
        blends=int(blends),
        clues=np.zeros((horizon, clues)),
        heard=np.full((horizon, HEARD), SILENT, np.uint16),
        notes=np.full((horizon, _RIVALS + LEVEL + 1), np.nan),
        change=new_readout(),
        shape=new_readout(),
        regression=new_regression(clues),
        blend=new_blend(LEVEL + 1),
        band=new_band(),
    )


@compiled
def settle(outlook: Outlook, value: float, unit: float, learn: bool) -> None:
    """Go to the next row, and learn from the forecast that was made for it unless its value is NaN."""
    outlook.newest = (outlook.newest + 1) % outlook.horizon
    notes, heard = outlook.notes[outlook.newest], outlook.heard[outlook.newest]
    error = value - notes[_POINT]
    if math.isnan(error):
        return
    note_error(outlook.band, abs(error) / notes[_SHAPE], 4 * unit)
    if learn and notes[_SPREAD] > 0:
        calibrate(outlook.band, ratio(error, notes[_SPREAD]))
        hardness = ratio(abs(error), notes[_SPREAD]) * notes[_SHAPE] / _hardness(outlook, heard)
        correct(
            outlook.shape, heard, _SHAPE_RATE * (min(hardness, 4.0) - 1 - read(outlook.shape, heard) / 10)
        )
    if learn and notes[_UNIT] > 0:
        change = ratio(value - notes[_VALUE], notes[_UNIT])
        correct(outlook.change, heard, clip(change - read(outlook.change, heard), 1.0))
        if outlook.blends:
            fit(outlook.regression, outlook.clues[outlook.newest], change)
            judge(outlook.blend, notes[_RIVALS:], change)


@compiled
def _hardness(outlook: Outlook, heard: NDArray[np.uint16]) -> float:
    return math.exp(clip(read(outlook.shape, heard), 3.0))


@compiled
def foresee(outlook: Outlook, heard: NDArray[np.uint16], value: float, unit: float) -> float:
    """The forecast from `value`, once this row's other clues are in the ring."""
    clues, notes = outlook.clues[outlook.newest], outlook.notes[outlook.newest]
    rivals = notes[_RIVALS:]
    for place in range(HEARD):
        outlook.heard[outlook.newest, place] = heard[place]
    clues[BIAS], clues[RECALLED] = 1.0, read(outlook.change, heard)
    rivals[LAST_VALUE], rivals[MEMORY], rivals[LEVEL] = 0.0, clues[RECALLED], -clues[DEPARTURE]
    rivals[SEASON] = clues[REPEATED]
    rivals[REGRESSION] = estimate(outlook.regression, clues)
    notes[_VALUE], notes[_UNIT], notes[_SHAPE] = value, unit, _hardness(outlook, heard)
    return value + unit * (mix(outlook.blend, rivals) if outlook.blends else float(rivals[MEMORY]))


@compiled
def commit(outlook: Outlook, point: float, unit: float, unseen: int) -> None:
    """Note the point forecast and its likely error, which grows with the rows `unseen` of late."""
    notes = outlook.notes[outlook.newest]
    spread = likely_error(outlook.band) * notes[_SHAPE] if outlook.band.count else unit
    widened = min(spread * math.sqrt(1 + unseen / outlook.horizon), max(spread, unit))
    notes[_POINT], notes[_SPREAD] = point, widened


@compiled
def latest(outlook: Outlook, reaches: Singles) -> tuple[float, float]:
    """This row's point forecast and likely error, NaN before the first value. Copies out the `reaches`."""
    for side in range(2):
        for tail in range(reaches.shape[1]):
            reaches[side, tail] = outlook.band.reaches[side, tail]
    return outlook.notes[outlook.newest, _POINT], outlook.notes[outlook.newest, _SPREAD]
