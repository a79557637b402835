"""The forecaster, as users call it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.checks import as_horizons, require, whole
from neocort.core.errors import InputError
from neocort.streams.forecasting.kernel import PARTS, ForecasterState, Outputs, advance, new_forecaster_state
from neocort.streams.forecasting.tile_coding import ACTIVE
from neocort.streams.forecasts import Forecasts
from neocort.streams.statistics.quantiles import TAILS
from neocort.streams.stream_model import MAX_FIELDS, Block, StreamModel

LONGEST_HORIZON = 10_000
MAX_WAITING = 100_000
"""The cap on the sum of the horizons, which is the number of forecasts that wait for their rows."""

_CELLS_PER_CALL = 20_000  # between calls, Ctrl-C is heard


@dataclass(frozen=True, eq=False)
class Forecaster(StreamModel[ForecasterState]):
    """Forecasts a stream some rows ahead as it learns it, with no range, period or tuning given.

    Args:
        horizons: The numbers of rows ahead, each at least 1.
        seed: Decides the memory's random choices.
        fields: The fields' names. By default the first input decides them.
        target: The name or the place of the field to forecast. The others are context.
        parts: Which of memory, trend, seasons and context to use. `("memory",)` is HTM alone.

    >>> values = 50 + 10 * np.sin(np.arange(2000) * 2 * np.pi / 40)
    >>> forecaster = Forecaster(horizons=(1, 10))
    >>> forecaster.run(values).point.shape
    (2000, 2)
    >>> ahead = forecaster.step(50.0)
    >>> ahead.point.round()
    array([52., 60.])
    >>> bool((ahead.quantile(0.05) < ahead.quantile(0.95)).all())
    True

    Cui, Ahmad and Hawkins 2016, "Continuous online sequence learning with an unsupervised neural
    network model".
    """

    horizons: Sequence[int] = (1,)
    _: KW_ONLY
    seed: int = 0
    target: int | str = 0
    parts: Sequence[str] = PARTS

    def _checked(self) -> dict[str, Any]:
        shared = super()._checked()
        horizons = as_horizons(self.horizons, LONGEST_HORIZON)
        require(sum(horizons) <= MAX_WAITING, f"horizons must add up to at most {MAX_WAITING:,}")
        named = tuple(self.parts) if isinstance(self.parts, list | tuple | set) else (self.parts,)
        parts = tuple(part for part in PARTS if part in named)
        require(0 < len(parts) == len(named), f"parts must be some of {', '.join(PARTS)}, not {self.parts!r}")
        fields, target = shared["fields"], self.target
        if isinstance(target, str):
            require(not fields or target in fields, f"target {target!r} is not among the fields {fields}")
        else:
            target = whole("target", target, 0, (len(fields) or MAX_FIELDS) - 1)
        return shared | {"horizons": horizons, "parts": parts, "target": target}

    def _state_for(self, field_count: int) -> ForecasterState:
        place = self._place(self.fields) if self.fields else 0
        return new_forecaster_state(self.horizons, field_count, place, self.parts, self.seed)

    def _bind(self, count: int, names: Sequence[str] = ()) -> None:
        if not self.field_names and count:
            place = self._place(names or [""] * count)
            super()._bind(count, names)
            self.state.target = place
        super()._bind(count, names)

    def _wanted(self) -> tuple[str, ...]:
        return (self.target,) if isinstance(self.target, str) else ()

    def _place(self, names: Sequence[str]) -> int:
        """Where the target is in a row."""
        if isinstance(self.target, int) and self.target < len(names):
            return self.target
        if self.target and self.target in names:
            return names.index(self.target)
        known = f"the fields {', '.join(names)}" if any(names) else f"{len(names)} unnamed fields"
        raise InputError(f"target {self.target!r} is not among {known}")

    def step(self, value: Any, time: Any = None, learn: bool = True) -> Forecasts:
        """Take one row, and forecast from it.

        Args:
            value: A number, a sequence with one for each field, or a mapping from field names.
                None, NaN and infinity are missing values.
            time: A `datetime` or `datetime64`, if the stream has times.
            learn: Whether the model learns from the row. It follows the stream either way.
        """
        with self.lock:
            values, times, _ = self._take_row(value, time)
            out, (point, spread, reaches, floor) = self._lone_forecast
            self._advance(values, times, 0, 1, bool(learn), out)
            return Forecasts(tuple(self.horizons), point.copy(), spread.copy(), reaches.copy(), floor.copy())

    @cached_property
    def _lone_forecast(self) -> tuple[Outputs, Any]:
        """Room for one row's forecasts, as a batch and as that row."""
        out = self._room(1)
        return out, tuple(array[0, ...] for array in out)

    def _room(self, rows: int) -> Outputs:
        """The arrays of `Forecasts`, to be filled."""
        shape = (rows, len(self.horizons))
        return np.empty(shape), np.empty(shape), np.empty((*shape, 2, len(TAILS)), np.float32), np.empty(rows)

    def _run(self, block: Block, learn: bool) -> Forecasts:
        values, times = block.values, block.times
        rows, stride = len(values), _CELLS_PER_CALL // (values.shape[1] + len(self.horizons))
        out = self._room(rows)
        for first in range(0, rows, stride):
            self._advance(values, times, first, min(first + stride, rows), learn, out)
        return Forecasts(tuple(self.horizons), *out)

    def _advance(
        self, values: Floats, times: Integers, row: int, stop: int, learn: bool, out: Outputs
    ) -> None:
        while (row := advance(self.state, values, times, row, stop, learn, out)) < stop:
            self.state.coder.memory.make_room(ACTIVE)
