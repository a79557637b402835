"""Encoders for places: in a space of any extent, and on the Earth."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from neocort.core.arrays import Booleans, Floats, Indices
from neocort.core.checks import as_floats, positive, whole
from neocort.core.errors import InputError
from neocort.encoders.base import Encoder, hash_parameters
from neocort.encoders.landmarks import MAX_RADIUS, encode_points

_FARTHEST = 2.0**53  # grid steps
_EQUATOR_RADIUS = 6_378_137.0  # metres, by WGS 84
_ECCENTRICITY_SQUARED = 6.694_379_990_14e-3


@dataclass(frozen=True)
class _PlaceEncoder(Encoder):
    _: KW_ONLY
    size: int = 1024
    active: int = 21
    seed: int = 0

    def _checked(self) -> dict[str, Any]:
        return hash_parameters(self, 10_000)

    def _is_one(self, values: Any) -> bool:
        if super()._is_one(values):
            return True
        items = np.asarray(values, object) if isinstance(values, list | tuple) else np.asarray(values)
        return items.ndim == 1 and len(items) > 0 and not any(hasattr(item, "__len__") for item in items)

    def _bits(self, points: Floats, radii: Floats, step: float) -> Indices:
        """The positions for points and radii, on a grid of that step. A NaN radius is the least."""
        present = np.asarray(np.isfinite(points).all(axis=1))
        with np.errstate(over="ignore"):
            centres, radii = np.where(present[:, None], points, 0) / step, radii / step
        if (np.abs(centres) >= _FARTHEST).any():
            raise InputError(f"a coordinate is over {_FARTHEST * step:.3g}: use a coarser grid")
        half = points.shape[1] / 2
        least = math.ceil((self.active * math.gamma(half + 1) / math.pi**half) ** (0.5 / half))
        reach = np.where(present, np.fmin(np.fmax(radii.round(), least), MAX_RADIUS), 0).astype(np.int64)
        out, ranks = np.full((len(points), self.active), -1, np.int32), np.empty(self.active, np.int64)
        encode_points(np.floor(centres).astype(np.int64), reach, self.size, self.seed, ranks, out)
        out.sort(axis=1)
        out[:, 1:][out[:, 1:] == out[:, :-1]] = -1
        return out


def _as_rows(values: Any, least: int, most: int, form: str) -> Floats:
    """Rows of `least` to `most` numbers, padded with NaN. A row that is None is missing."""
    if isinstance(values, list | tuple) and any(row is None for row in values):
        width = max((np.size(row) for row in values if row is not None), default=least)
        values = [[None] * width if row is None else row for row in values]
    given = as_floats(values, "places")
    if len(given) and (given.ndim != 2 or not least <= given.shape[1] <= most):
        raise InputError(f"a place must be {form}, not of shape {given.shape[1:]}")
    rows = np.full((len(given), most), np.nan)
    if len(given):
        rows[:, : given.shape[1]] = np.where(np.isinf(given), np.nan, given)
    return rows


def _refuse(wrong: Booleans, numbers: Floats, rule: str) -> None:
    if wrong.any():
        raise InputError(f"{rule}, but row {wrong.argmax()} has {numbers[wrong.argmax()]}")


@dataclass(frozen=True)
class CoordinateEncoder(_PlaceEncoder):
    """Hashed bits for a point in a space without bounds. Points share bits as their surroundings overlap.

    A value is a point's coordinates, and may end with a radius of its own. Two landmarks can hash
    to one bit, so slightly fewer than `active` may be on.

    Args:
        dimensions: The number of coordinates, from 1 to 6.
        radius: Points two radii apart share bits only by chance. It is raised, if need be, until
            it takes in `active` points of the grid.
        resolution: The grid's step, in the coordinates' unit.
        size: The number of bits.
        active: The most bits that are on.
        seed: Decides the hash.

    >>> encoder = CoordinateEncoder(radius=10)
    >>> here, near, far = encoder.encode([(0, 0), (2, 1), (100, 0)])
    >>> here.overlap(near) > 15, here.overlap(far) < 3
    (True, True)

    Purdy 2016, "Encoding data for HTM systems".
    """

    dimensions: int = 2
    _: KW_ONLY
    radius: float = 5.0
    resolution: float = 1.0

    def _checked(self) -> dict[str, Any]:
        return super()._checked() | {
            "dimensions": whole("dimensions", self.dimensions, 1, 6),
            "radius": positive("radius", self.radius),
            "resolution": positive("resolution", self.resolution),
        }

    def positions(self, values: Any) -> Indices:
        count = self.dimensions
        rows = _as_rows(values, count, count + 1, f"{count} coordinates, and perhaps a radius")
        radii = rows[:, count]
        _refuse(radii < 0, radii, "a radius must not be negative")
        return self._bits(rows[:, :count], np.where(np.isnan(radii), self.radius, radii), self.resolution)


@dataclass(frozen=True)
class GeospatialEncoder(_PlaceEncoder):
    """Hashed bits for a place on the Earth, coarser at speed, so that successive readings overlap.

    A value is (latitude, longitude) in degrees, then perhaps a speed in metres a second, and then
    perhaps an altitude in metres. Distances are true everywhere: the poles and the date line are no edge.

    Args:
        scale: The grid's step, in metres. At rest, places four steps apart share hardly any bits.
        timestep: The seconds between readings. The radius is one and a half times the way gone in one.
        size: The number of bits.
        active: The most bits that are on.
        seed: Decides the hash.

    >>> encoder = GeospatialEncoder(scale=30, timestep=60)
    >>> walking = encoder.encode([(51.5, -0.120, 1), (51.5, -0.115, 1)])
    >>> driving = encoder.encode([(51.5, -0.120, 20), (51.5, -0.115, 20)])
    >>> walking[0].overlap(walking[1]) < 3, driving[0].overlap(driving[1]) > 12
    (True, True)

    Purdy 2016, "Encoding data for HTM systems".
    """

    scale: float = 30.0
    timestep: float = 60.0

    def _checked(self) -> dict[str, Any]:
        scale, timestep = positive("scale", self.scale), positive("timestep", self.timestep)
        return super()._checked() | {"scale": scale, "timestep": timestep}

    def positions(self, values: Any) -> Indices:
        latitude, longitude, speed, altitude = _as_rows(
            values, 2, 4, "(latitude, longitude), and perhaps speed and altitude"
        ).T
        _refuse(np.abs(latitude) > 90, latitude, "a latitude, which comes first, must be from -90 to 90")
        _refuse(speed < 0, speed, "a speed must not be negative")
        points = _geocentric(np.radians(latitude), np.radians(longitude), np.nan_to_num(altitude))
        with np.errstate(over="ignore"):
            return self._bits(points, 1.5 * self.timestep * speed, self.scale)


def _geocentric(latitude: Floats, longitude: Floats, altitude: Floats) -> Floats:
    """Metres from the Earth's centre along three axes."""
    normal = _EQUATOR_RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
    from_axis = (normal + altitude) * np.cos(latitude)
    north = (normal * (1 - _ECCENTRICITY_SQUARED) + altitude) * np.sin(latitude)
    return np.column_stack([from_axis * np.cos(longitude), from_axis * np.sin(longitude), north])
