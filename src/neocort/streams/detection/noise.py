"""A field's noise statistics: how noisy it is, and whether it still moves."""

import math

from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct

_RECENT_ROWS = 32
_USUAL_ROWS = 1000
_CHANGE_ROWS = 200


class NoiseStatistics(Struct):
    """Noise is the mean size of the second difference, which a smooth cycle hardly adds to."""

    rows: int = 0
    last: float = math.nan
    step: float = 0.0
    least_step: float = math.inf  # but for zero
    recent: float = 0.0
    usual: float = 0.0
    still_rows: int = 0  # since the value last changed
    change_rate: float = 0.0  # the share of rows on which it changed, up to then

    stored = ("rows", "last", "step", "least_step", "recent", "usual", "still_rows", "change_rate")


@compiled
def update_noise(noise: NoiseStatistics, value: float, scale: float, steady: bool, learn: bool) -> None:
    """Take a value. Unless the last rows were `steady` in time, it says nothing about noise."""
    step = 0.0 if math.isnan(noise.last) else value - noise.last
    bend = min(abs(step - noise.step), 6 * max(noise.usual, scale / 10))
    noise.last, noise.step, noise.rows = value, step, noise.rows + learn
    if steady:
        noise.recent += (bend - noise.recent) / min(noise.rows + 1, _RECENT_ROWS)
    if steady and learn:
        noise.usual += (bend - noise.usual) / min(noise.rows, _USUAL_ROWS)
    if step and learn:
        noise.least_step = min(noise.least_step, abs(step))
        surplus = 1 - noise.change_rate * (noise.still_rows + 1)
        noise.change_rate += surplus / (min(noise.rows, _CHANGE_ROWS) + noise.still_rows)
    noise.still_rows = 0 if step else noise.still_rows + 1


@compiled
def noise_change(noise: NoiseStatistics, least: float) -> float:
    """The log of recent over usual noise, each plus `least`. NaN if the field seldom moves."""
    pad = noise.usual / 10 + least
    if noise.change_rate < 0.5 or not pad > 0:
        return math.nan
    return math.log((noise.recent + pad) / (noise.usual + pad))
