"""A stream's local time: its wall clock, its holidays, and the spans that are to be ignored.

Models learn the day and the week on the wall clock, so that a rhythm of people stays in place when the clocks
change. Times come in as UTC, each with the offset that it was written in, if any.
"""

import re
import warnings
import zlib
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from time import localtime, time_ns
from typing import Any

import numpy as np

from neocort.core.arrays import Arrays, Booleans, Bytes, Floats, Integers
from neocort.core.checks import is_sequence, require
from neocort.core.errors import InputError, ParameterError
from neocort.core.jit.struct import take, verify
from neocort.core.times import DAY, HOUR, NO_TIME, SECOND, as_time, find_zone, offset_at, zone_offsets

HOLIDAY, IGNORED = 1, 2
"""A row's flags: it falls on a holiday, it lies in a span to ignore."""

CLOCK_SKEW = 60 * SECOND
"""How far a source's clock may run ahead of this machine's."""

_LARGEST_CHANGE = HOUR  # Clocks change by no more. An offset further off is another spelling of the time.
_FOREVER = 2**62
_STORED = ("shift", "first_offset", "offset", "zone")
_COUNTRY = re.compile(r"[A-Za-z]{2,}(-.+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class LocalClock:
    """Turns one stream's times into wall-clock times and flags. Its arguments are checked parameters.

    Args:
        timezone: Decides the offset of every time. Without it, a time has the offset that it came with, or
            else the latest that the stream has had.
        holidays: As `checked_holidays` gives them.
        spans: As `checked_spans` gives them.

    The clock that a model has learned on never jumps by more than an hour. If a zone comes only later, or is
    replaced, that clock stays where it was and follows the zone's changes from there.

    >>> noons = np.array(["2024-03-29T12:00", "2024-04-02T12:00"], "datetime64[us]")
    >>> local, days = LocalClock("Europe/Berlin", ("2024-03-29",)).read(noons.view(np.int64))
    >>> local.view("datetime64[us]").astype("datetime64[h]").astype(str).tolist(), days.tolist()
    (['2024-03-29T13', '2024-04-02T14'], [1, 0])
    """

    def __init__(
        self,
        timezone: str | None = None,
        holidays: str | Sequence[str] | None = None,
        spans: Sequence[tuple[str, str]] = (),
    ) -> None:
        self._zone = None if timezone is None else find_zone(timezone)
        named = (holidays,) if isinstance(holidays, str) else holidays or ()
        self._countries = [each for each in named if not _DATE.fullmatch(each)]
        self._dates = frozenset(as_time(each) // DAY for each in named if _DATE.fullmatch(each))
        self._spans = [(_edge(start), _edge(end)) for start, end in spans]
        self.zone = zlib.crc32((timezone or "").encode())
        self.shift = NO_TIME
        """How far the model's clock is ahead of UTC under the `first_offset`, once a time has come."""
        self.first_offset = self.offset = NO_TIME
        self._stretch = (0, 0, NO_TIME, 0, 0)
        """From when and until when a time that comes with this offset has this shift and these flags."""

    @property
    def is_zoned(self) -> bool:
        """Whether the stream's times are known to be UTC."""
        return self._zone is not None or self.offset != NO_TIME

    def read(self, times: Integers, offsets: Integers | None = None) -> tuple[Integers, Bytes]:
        """The wall-clock time and the flags of the stream's next rows. Any time or offset may be NO_TIME."""
        days = np.zeros(len(times), np.uint8)
        flagging = bool(self._countries or self._dates or self._spans)
        if offsets is None and self.shift == 0 and not (self.is_zoned or flagging):
            return times, days
        local, timed = times.copy(), times != NO_TIME
        if len(known := times[timed]):
            if self._zone is not None:
                offsets = zone_offsets(self._zone, known)
            else:
                offsets = np.full(len(known), NO_TIME) if offsets is None else offsets[timed]
            offsets, shifts = self._follow(offsets)
            local[timed] = known + shifts
            if flagging:
                days[timed] = self._flags(known, known + offsets)
            self._stretch = (0, 0, NO_TIME, 0, 0)
        return local, days

    def read_one(self, time: int, offset: int) -> tuple[int, int]:
        """`read` for one row, in far less time."""
        start, stop, usual_offset, shift, flags = self._stretch
        if start <= time < stop and offset == usual_offset:
            return time + shift, flags
        if time == NO_TIME:
            return time, 0
        local, days = self.read(np.array([time]), np.array([offset]))
        self._stretch = (*self._steady_around(time), offset, local.item() - time, days.item())
        return local.item(), days.item()

    def export(self) -> Arrays:
        """What the clock has seen, as a model file holds it."""
        return {f"local.{name}": np.array(getattr(self, name), np.int64) for name in _STORED}

    def restore(self, arrays: Arrays) -> None:
        """Take back what `export` gave. A model that was stored with no local clock has learned on UTC."""
        zone, self.shift, self._stretch = self.zone, 0, (0, 0, NO_TIME, 0, 0)
        if any(name.startswith("local.") for name in arrays):
            vars(self).update({name: take(arrays, f"local.{name}", np.int64, ()).item() for name in _STORED})
        offsets = (self.shift, self.first_offset, self.offset)
        verify([each == NO_TIME or abs(each) < 2 * DAY for each in offsets], "local clock")
        verify((self.first_offset == NO_TIME) == (self.offset == NO_TIME), "local clock")
        verify(self.shift != NO_TIME or self.offset == NO_TIME, "local clock")
        if self.zone != zone:
            if self.offset != NO_TIME:
                self.shift = self._shifts(np.array([self.offset])).item()
            self.zone, self.first_offset, self.offset = zone, NO_TIME, NO_TIME

    def _follow(self, given: Integers) -> tuple[Integers, Integers]:
        """Each row's offset, and how far the model's clock is ahead of UTC there."""
        if self.shift == NO_TIME:
            self.shift = 0 if given[0] == NO_TIME else given.item(0)
        offsets, missing = given, given == NO_TIME
        if missing.any():
            offsets = np.append(self.offset, given)[
                np.maximum.accumulate(np.arange(1, len(given) + 1) * ~missing)
            ]
            missing = offsets == NO_TIME
        self.offset = offsets.item(-1)
        if self.first_offset == NO_TIME:
            self.first_offset = offsets.item(missing.argmin())
        return np.where(missing, 0, offsets), self._shifts(np.where(missing, self.first_offset, offsets))

    def _shifts(self, offsets: Integers) -> Integers:
        changes = offsets - self.first_offset
        return self.shift + np.where(np.abs(changes) <= _LARGEST_CHANGE, changes, 0)

    def _flags(self, times: Integers, wall: Integers) -> Bytes:
        flags, days = np.zeros(len(times), np.uint8), wall // DAY
        if self._countries or self._dates:
            holidays = [day for day in np.unique(days).tolist() if self._is_holiday(day)]
            flags[np.isin(days, holidays)] = HOLIDAY
        earliest, latest = int(times.min()) - DAY, int(times.max()) + DAY
        for (start, start_is_utc), (end, end_is_utc) in self._spans:
            if start <= latest and end >= earliest:
                inside = ((times if start_is_utc else wall) >= start) & (
                    (times if end_is_utc else wall) <= end
                )
                flags[inside] |= IGNORED
        return flags

    def _is_holiday(self, day: int) -> bool:
        year = 1970 + np.datetime64(day, "D").astype("datetime64[Y]").astype(int).item()
        return day in self._dates or any(day in _public_holidays(code, year) for code in self._countries)

    def _steady_around(self, time: int) -> tuple[int, int]:
        """From when and until when nothing changes, around the time that was read last."""
        offset = 0 if self.offset == NO_TIME else self.offset
        start, stop = -_FOREVER, _FOREVER
        if self._zone is not None or self._countries or self._dates:
            start = (time + offset) // DAY * DAY - offset
            stop = start + DAY
        if self._zone is not None and offset_at(self._zone, start) != offset_at(self._zone, stop - 1):
            return time, time
        for (first, first_is_utc), (last, last_is_utc) in self._spans:
            for edge in (first - offset * (not first_is_utc), last + 1 - offset * (not last_is_utc)):
                start, stop = (max(start, edge), stop) if edge <= time else (start, min(stop, edge))
        return start, stop


def still_to_come(values: Floats, times: Integers, *, zoned: bool) -> Booleans | None:
    """Which rows are blank and dated after the present moment, or None if none is.

    Times with no zone may be UTC or on this machine's clock. The later reading holds, so that no outage is
    hidden, unless the rows run on past both, as they do in a table that is laid out ahead of its values.
    """
    now, latest = time_ns() // 1000 + CLOCK_SKEW, times.max(initial=NO_TIME)
    presents = (now,) if zoned else (now, now + localtime().tm_gmtoff * SECOND)
    if latest <= max(presents):
        return None
    coming: Booleans = (times > min(presents)) & ~np.isfinite(values).any(axis=1)
    return coming if coming.any() else None


def checked_timezone(given: Any, called: str = "timezone") -> str | None:
    """The name of a zone, such as Europe/Berlin or +05:30, from its name or from a `tzinfo`."""
    if given is None:
        return None
    name = given if isinstance(given, str) else str(getattr(given, "key", None) or given)
    try:
        find_zone(name)
    except InputError as error:
        raise ParameterError(f"{called}: {error}") from None
    return name


def checked_holidays(given: Any, called: str = "holidays") -> str | tuple[str, ...] | None:
    """A country's code, or else sorted codes and ISO dates."""
    if given is None:
        return None
    items = list(given) if is_sequence(given) else [given]
    if country := getattr(given, "country", None):  # A calendar of the holidays package fills itself lazily.
        items.append(country + (f"-{given.subdiv}" if given.subdiv else ""))
    named = tuple(sorted({_holiday(item, called) for item in items}))
    return named[0] if len(named) == 1 and isinstance(given, str) else named or None


def checked_spans(
    given: Any, timezone: str | None, called: str = "ignore_spans"
) -> tuple[tuple[str, str], ...]:
    """Sorted pairs of ISO times. One with an offset is an instant, and one without is on the wall clock."""
    spans = [] if given is None else list(given) if is_sequence(given) else [given]
    if (
        isinstance(given, tuple)
        and len(given) == 2
        and not any(is_sequence(e) or "/" in str(e) for e in given)
    ):
        spans = [given]
    return tuple(sorted({_span(span, timezone, called) for span in spans}))


def _holiday(item: Any, called: str) -> str:
    if isinstance(item, str) and _COUNTRY.fullmatch(item := item.strip()):
        country, dash, region = item.partition("-")
        code = country.upper() + dash + (region.upper() if len(region) <= 3 else region)
        try:
            _calendar(code, None)
        except NotImplementedError:
            raise ParameterError(f"{called}: {item!r} {_unknown_calendar(code)}") from None
        return code
    try:
        day = _as_datetime(item.astype("datetime64[D]").item() if isinstance(item, np.datetime64) else item)
    except (ValueError, TypeError):
        raise ParameterError(
            f"{called} must be a country, such as DE or DE-BY, or dates such as 2024-12-25, not {item!r}"
        ) from None
    return day.date().isoformat()


def _unknown_calendar(code: str) -> str:
    country = code.partition("-")[0]
    try:
        regions = _calendar(country, None).subdivisions
    except NotImplementedError:
        return "is no country whose holidays are known; give its ISO 3166 code, such as DE or US, or dates"
    return f"is no known region; {country} has {', '.join(regions) or 'none'}"


@lru_cache(maxsize=256)
def _calendar(code: str, year: int | None) -> Any:
    import holidays

    country, _, region = code.partition("-")
    if not isinstance(getattr(holidays, country, None), holidays.registry.EntityLoader):
        raise NotImplementedError
    with warnings.catch_warnings(action="ignore"):  # of years for which a calendar is incomplete
        return holidays.country_holidays(country, subdiv=region or None, years=year)


@lru_cache(maxsize=1024)
def _public_holidays(code: str, year: int) -> frozenset[int]:
    """In days since 1970."""
    dates = _calendar(code, year) if date.min.year < year < date.max.year else ()
    return frozenset(as_time(day) // DAY for day in dates)


def _span(given: Any, timezone: str | None, called: str) -> tuple[str, str]:
    """A lone date is that whole day, and so is a date at the end of a span."""
    ends = [end.strip() for end in given.split("/")] if isinstance(given, str) else given
    ends = list(ends) if is_sequence(ends) else [ends]
    try:
        if len(ends) == 1 and _is_day(ends[0]):
            ends *= 2
        start, end = (_span_end(each, timezone) for each in ends)
    except (ValueError, TypeError):
        raise ParameterError(
            f"{called} takes a start and an end, such as '2024-03-01T22:00/2024-03-02T04:00', "
            f"or a day, such as '2024-03-01', not {given!r}"
        ) from None
    if _is_day(ends[1]):
        end += timedelta(days=1, microseconds=-1)
    alike = (start.tzinfo is None) == (end.tzinfo is None)
    require(as_time(start) <= as_time(end) + DAY * (not alike), f"{called}: {given!r} ends before it starts")
    return start.isoformat(), end.isoformat()


def _span_end(given: Any, timezone: str | None) -> datetime:
    """A `datetime64` is an instant, as a row's is, and so is a `datetime` if there is a `timezone`."""
    if isinstance(given, np.datetime64):
        moment = _as_datetime(given.astype("datetime64[us]").item())
        return moment if _is_day(given) else moment.replace(tzinfo=UTC)
    moment = _as_datetime(given)
    is_utc = isinstance(given, datetime) and timezone is not None and moment.tzinfo is None
    return moment.replace(tzinfo=UTC) if is_utc else moment


def _is_day(given: Any) -> bool:
    if isinstance(given, np.datetime64):
        return np.datetime_data(given.dtype)[0] == "D"
    return bool(_DATE.fullmatch(given)) if isinstance(given, str) else type(given) is date


def _as_datetime(given: Any) -> datetime:
    if type(given) is date:
        return datetime.combine(given, time())
    return datetime.fromisoformat(given.isoformat() if isinstance(given, datetime) else given)


def _edge(text: str) -> tuple[int, bool]:
    """An end of a checked span, and whether it is UTC."""
    moment = datetime.fromisoformat(text)
    return as_time(moment), moment.tzinfo is not None
