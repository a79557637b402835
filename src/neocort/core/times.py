"""Times as compiled code takes them: whole microseconds since 1970, and their offsets from UTC."""

import re
import zoneinfo
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.errors import InputError

NO_TIME = np.iinfo(np.int64).min
"""A missing time: the bits of NumPy's NaT."""

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
WEEK = 7 * DAY

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_FIXED_ZONE = re.compile(r"(?:UTC|GMT)?([-+])([01]?\d)(?::?([0-5]\d))?")
_ZONED_DAYS = (-700_000, 2_900_000)  # within the years that a `datetime` can hold


@dataclass(frozen=True)
class ZonedTimes:
    """Instants, each with the offset that it was written in. Every model takes these as its times."""

    utc: NDArray[np.datetime64]
    offsets: NDArray[np.int64]
    """How far each wall clock is ahead of UTC, or NO_TIME."""


def with_offsets(utc: NDArray[np.datetime64] | None, offsets: NDArray[np.int64] | None) -> Any:
    """Times as a model's `run` takes them."""
    return utc if utc is None or offsets is None else ZonedTimes(utc, offsets)


def as_time(time: Any) -> int:
    """One time: a `datetime`, `date`, `datetime64`, period or ISO text. A zone is converted to UTC."""
    if isinstance(time, str):
        try:
            time = datetime.fromisoformat(time)
        except ValueError:
            raise InputError(f"{time!r} is not an ISO 8601 time") from None
    if time is None or (isinstance(time, datetime | float) and time != time):  # NaN, or the NaT of pandas
        return NO_TIME
    if isinstance(time, datetime):
        return (time - (_EPOCH if time.tzinfo is None else _UTC_EPOCH)) // _MICROSECOND
    if isinstance(time, np.datetime64 | date):
        return int(np.array(time, "datetime64[us]").view(np.int64))
    if hasattr(time, "to_timestamp"):  # A period of pandas counts as its start.
        return as_time(time.to_timestamp())
    raise InputError(f"a time must be a datetime or a datetime64, not {time!r}")


def as_times(times: Any) -> NDArray[np.int64]:
    """A sequence of times, each as `as_time` takes it."""
    if isinstance(times, ZonedTimes):
        times = times.utc
    if isinstance(times, list) and len(times) == 1:  # NumPy is slow to inspect a datetime
        return np.array([as_time(times[0])])
    stored = getattr(times, "array", times)  # pandas would give these one object at a time.
    if getattr(stored, "tz", None) is not None and hasattr(stored, "tz_convert"):
        times = stored.tz_convert(None)
    array = np.asarray(times)
    if array.ndim != 1:
        raise InputError(f"times must be one-dimensional, not of shape {array.shape}")
    if array.dtype.kind == "M":
        return array.astype("datetime64[us]").view(np.int64)
    return np.array([as_time(time) for time in array.tolist()], np.int64)


def offset_of(time: Any) -> int:
    """How far the wall clock of a time that `as_time` has taken is ahead of UTC, or NO_TIME."""
    if isinstance(time, str):
        time = datetime.fromisoformat(time)
    if getattr(time, "tzinfo", None) is None:
        return NO_TIME
    return int(time.utcoffset() // _MICROSECOND)


def offsets_of(times: Any, utc: NDArray[np.int64]) -> NDArray[np.int64] | None:
    """`offset_of` each of the times that `as_times` made `utc` of, or None if none has a zone."""
    if isinstance(times, ZonedTimes):
        return times.offsets
    kind = getattr(times, "dtype", None) or getattr(times, "type", None)
    kind = getattr(kind, "pyarrow_dtype", kind)
    if zone := getattr(kind, "tz", None) or getattr(kind, "time_zone", None):  # pandas and Arrow; Polars
        return zone_offsets(find_zone(zone) if isinstance(zone, str) else zone, utc)
    if not isinstance(times, list | tuple):
        times = np.asarray(times)
        if times.dtype.kind == "M":
            return None
    offsets = np.fromiter(map(offset_of, times), np.int64, len(utc))
    return offsets if (offsets != NO_TIME).any() else None


@lru_cache(maxsize=64)
def find_zone(name: str) -> tzinfo:
    """The zone with a name such as Europe/Berlin, in any case, or with a fixed offset such as +05:30."""
    if fixed := _FIXED_ZONE.fullmatch(name):
        sign = -1 if fixed[1] == "-" else 1
        return timezone(sign * timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0)))
    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        known = {each.lower(): each for each in sorted(zoneinfo.available_timezones())}
    if name.lower() in known:
        return zoneinfo.ZoneInfo(known[name.lower()])
    known |= {each.rpartition("/")[2].lower(): each for each in known.values()}
    nearest = [known[each] for each in get_close_matches(name.lower(), known, 1, cutoff=0.8)]
    raise InputError(f"{name!r} is no time zone; give a name such as {(*nearest, 'Europe/Berlin')[0]}")


def offset_at(zone: tzinfo, time: int) -> int:
    """How far a zone's wall clock is ahead of UTC at an instant."""
    time = min(max(time, _ZONED_DAYS[0] * DAY), _ZONED_DAYS[1] * DAY)
    return offset_of((_UTC_EPOCH + timedelta(microseconds=time)).astimezone(zone))


def zone_offsets(zone: tzinfo, utc: NDArray[np.int64]) -> NDArray[np.int64]:
    """`offset_at` each instant. The zone is asked of each day's ends, and a change is found by bisection."""
    edges, offsets = [NO_TIME], [NO_TIME]
    for day in np.unique(utc[utc != NO_TIME] // DAY).tolist():
        before, after = day * DAY, (day + 1) * DAY - 1
        edges.append(max(before, NO_TIME + 1))
        offsets.append(offset_at(zone, before))
        if (last := offset_at(zone, after)) != offsets[-1]:
            while after - before > 1:
                middle = (before + after) // 2
                before, after = (before, middle) if offset_at(zone, middle) == last else (middle, after)
            edges.append(after)
            offsets.append(last)
    return np.array(offsets)[np.searchsorted(edges, utc, "right") - 1]
