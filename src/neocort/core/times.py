"""Times as compiled code takes them: whole microseconds since 1970."""

from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.errors import InputError

NO_TIME = np.iinfo(np.int64).min
"""A missing time: the bits of NumPy's NaT."""

HOUR = 3_600_000_000
DAY = 24 * HOUR
WEEK = 7 * DAY

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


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
