"""Reading one field of the default detector: what it expected of a row, its evidence, and its memory."""

import math
from typing import NamedTuple

import numpy as np

from neocort.core.arrays import Floats, Singles
from neocort.core.jit.compiler import compiled
from neocort.streams.detection.errors import COUNT
from neocort.streams.detection.field import Field
from neocort.streams.detection.kernel import DetectorState
from neocort.streams.expectation.memory import HORIZONS, INPUTS, Region
from neocort.streams.expectation.model import PREDICTORS, SEASONAL, Expectation, blend
from neocort.streams.expectation.partners import NO_FIELD, is_proved
from neocort.streams.statistics.scale import WILD

NO_REASON = -1

_MOST_SURPRISE = 4 * WILD
_UNKNOWN = np.full(len(PREDICTORS), np.nan)


class Reading(NamedTuple):
    """A field just after a row. A counter's figures are rates, in a second or else in a row."""

    value: float = math.nan
    expected: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    baseline: float = math.nan
    low: float = math.nan
    """The baseline's range."""
    high: float = math.nan
    has_calendar: bool = False
    is_counter: bool = False
    is_ready: bool = False
    is_news: bool = False
    reason: int = NO_REASON
    """While the field is in an incident, the place in `evidence` of what raised it."""
    partner: int = NO_FIELD
    evidence: Floats = np.full(COUNT + 1, np.nan)
    """By error, with its sign, and last that of missing values. 1 is the limit, and NaN is no telling."""
    predictions: Floats = _UNKNOWN
    shares: Floats = _UNKNOWN
    """Each predictor's part in `expected`. All are 0 where that follows the baseline alone."""


class Tick(NamedTuple):
    """A region of the sequence memory just after a tick."""

    row: int
    is_upset: bool
    """Whether it has stopped learning, because a fault, a gap or a job is in its window."""
    has_learned: bool
    window: Floats
    """Oldest first, up to this tick."""
    cells: Singles
    """How active each is."""
    predicted: Floats
    """By horizon: what was predicted for this tick, or NaN."""
    likely: Floats
    """How far off each of those was expected to be."""
    coming: Floats
    """By horizon: what these cells predict."""


@compiled(entry=True)
def _blend_all(model: Expectation) -> float:
    return blend(model, len(model.predictions))


@compiled(entry=True)
def partner_of(state: DetectorState, place: int) -> int:
    """The field that this one has been shown to follow, or `NO_FIELD`."""
    return int(state.partners.partners[place]) if is_proved(state.partners, place) else NO_FIELD


class FieldReader:
    """Reads a field after each of some consecutive rows. It changes nothing in the detector."""

    def __init__(self, state: DetectorState, place: int, row: int) -> None:
        """Start just before `row`, with the latest tick of each region."""
        self._state, self._place, self._scratch = state, place, Expectation()
        self.readings: list[Reading] = []
        self._mark()
        self.ticks = [
            [_tick(region, usual, row - 1)] if region.count else []
            for region, usual in zip(self._field.model.regions, self._usual, strict=True)
        ]

    @property
    def _field(self) -> Field:
        return self._state.fields[self._place]

    def _mark(self) -> None:
        """Keep what the next row is judged by, since learning from that row changes it."""
        model = self._field.model
        self._scratch.losses[:] = model.losses
        self._counts = [region.count for region in model.regions]
        self._usual = [[scale.mean for scale in region.usual] for region in model.regions]

    def pass_over(self) -> None:
        """Take a row that the detector did not look at."""
        self.readings.append(Reading())

    def read(self, row: int) -> None:
        """Take the row that the detector has just taken."""
        field, state = self._field, self._state
        model = field.model
        self.readings.append(
            Reading(
                *(field.value, field.expected, field.lower, field.upper),
                *(model.baseline, model.low, model.high),
                has_calendar=model.schedule.days > 0,
                is_counter=bool(state.counters[self._place].is_counter),
                is_ready=bool(field.is_ready),
                is_news=bool(field.is_news),
                reason=field.fault.reason if field.is_told else NO_REASON,
                partner=partner_of(state, self._place),
                evidence=_evidence(field),
                predictions=model.predictions.copy(),
                shares=self._shares(model.predictions, field.expected),
            )
        )
        for ticks, region, count, usual in zip(
            self.ticks, model.regions, self._counts, self._usual, strict=True
        ):
            if region.count and region.count != count:
                ticks.append(_tick(region, usual, row))
        self._mark()

    def _blend(self, predictions: Floats) -> float:
        self._scratch.predictions[:] = predictions
        return _blend_all(self._scratch)

    def _shares(self, predictions: Floats, expected: float) -> Floats:
        """A blend is linear, so a predictor's share is the blend of 1 for it and 0 for the others."""
        alone, is_absent = np.eye(len(predictions)), np.isnan(predictions)
        if not is_absent.all() and self._blend(predictions) == expected:
            return np.array([self._blend(np.where(is_absent, np.nan, each)) for each in alone])
        shares: Floats = alone[SEASONAL] * (predictions[SEASONAL] == expected)
        return shares


def _evidence(field: Field) -> Floats:
    if math.isnan(field.value):
        return np.append(np.full(COUNT, np.nan), field.fault.evidence)
    values, errors = field.evidence.values, field.errors
    is_blind = np.isnan(errors.sizes) | np.isinf(errors.floors) | (not field.is_ready)
    return np.append(np.where(is_blind & (values == 0), np.nan, values), 0.0)


def _tick(region: Region, usual: list[float], row: int) -> Tick:
    """`usual` has each horizon's usual error from before the tick."""
    window, lags = np.roll(region.ticks, -region.count), len(region.origins)
    values = region.origins[:, None] + region.units[:, None] * region.outputs[:, ::2]
    predicted, likely = np.full((2, len(HORIZONS)), np.nan)
    for place, horizon in enumerate(HORIZONS if region.count > HORIZONS[-1] else ()):
        lag, surprise = (region.count - 1 - horizon) % lags, region.surprises[place]
        predicted[place] = values[lag, place]
        if 0 < surprise < _MOST_SURPRISE:
            likely[place] = abs(window[-1] - predicted[place]) / surprise
        else:  # A surprise at either end of its range no longer tells what it was measured by.
            reach = math.log(_MOST_SURPRISE)
            likely[place] = usual[place] * math.exp(
                np.clip(region.outputs[lag, 2 * place + 1], -reach, reach)
            )
    now = (region.count - 1) % lags
    cells = region.codes[now, INPUTS:].copy()
    return Tick(row, region.upset > 0, region.learned > 0, window, cells, predicted, likely, values[now])
