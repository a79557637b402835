"""A field's texture from row to row: how noisy it is, and whether it still moves."""

import math

from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct

_RECENT_ROWS = 32
_USUAL_ROWS = 1000
_LIVELY_ROWS = 200


class Texture(Struct):
    """Noise is the mean size of the second difference, which a smooth rhythm hardly adds to."""

    rows: int = 0
    last: float = math.nan
    step: float = 0.0
    least_step: float = math.inf  # but for zero
    noise: float = 0.0
    usual_noise: float = 0.0
    still_rows: int = 0  # since the value last changed
    liveliness: float = 0.0  # the share of rows on which it changed, up to then

    stored = ("rows", "last", "step", "least_step", "noise", "usual_noise", "still_rows", "liveliness")


@compiled
def feel(texture: Texture, value: float, scale: float, steady: bool, learn: bool) -> None:
    """Take a value. Unless the last rows were `steady` in time, it says nothing about noise."""
    step = 0.0 if math.isnan(texture.last) else value - texture.last
    bend = min(abs(step - texture.step), 6 * max(texture.usual_noise, scale / 10))
    texture.last, texture.step, texture.rows = value, step, texture.rows + learn
    if steady:
        texture.noise += (bend - texture.noise) / min(texture.rows + 1, _RECENT_ROWS)
    if steady and learn:
        texture.usual_noise += (bend - texture.usual_noise) / min(texture.rows, _USUAL_ROWS)
    if step and learn:
        texture.least_step = min(texture.least_step, abs(step))
        surplus = 1 - texture.liveliness * (texture.still_rows + 1)
        texture.liveliness += surplus / (min(texture.rows, _LIVELY_ROWS) + texture.still_rows)
    texture.still_rows = 0 if step else texture.still_rows + 1


@compiled
def noise_change(texture: Texture, least: float) -> float:
    """The log of recent over usual noise, each plus `least`. NaN if the field seldom moves."""
    pad = texture.usual_noise / 10 + least
    if texture.liveliness < 0.5 or not pad > 0:
        return math.nan
    return math.log((texture.noise + pad) / (texture.usual_noise + pad))
