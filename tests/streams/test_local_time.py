"""Wall clocks, holidays, spans to ignore and the present moment."""

from datetime import UTC, date, datetime, timedelta, timezone
from itertools import pairwise
from zoneinfo import ZoneInfo

import holidays
import numpy as np
import pytest

from neocort import ParameterError
from neocort.core.times import HOUR, NO_TIME, as_times
from neocort.streams.local_time import (
    HOLIDAY,
    IGNORED,
    LocalClock,
    checked_holidays,
    checked_spans,
    checked_timezone,
    still_to_come,
)

YEAR = np.arange("2024-01-01", "2025-01-01", 20, "datetime64[m]").astype("datetime64[us]").view(np.int64)


def walls(zone):
    moments = YEAR.view("datetime64[us]").tolist()
    return as_times(
        [each.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)).replace(tzinfo=None) for each in moments]
    )


def flagged(clock, flag):
    local, days = clock.read(YEAR)
    return local[days & flag > 0].view("datetime64[us]")


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe", "Asia/Kolkata"])
def test_the_wall_clock_is_the_zones_whether_it_is_named_or_comes_with_the_times(zone):
    np.testing.assert_array_equal(LocalClock(zone).read(YEAR)[0], walls(zone))
    np.testing.assert_array_equal(LocalClock().read(YEAR, walls(zone) - YEAR)[0], walls(zone))


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("days_off", [None, "DE"])
def test_rows_one_at_a_time_and_across_saves_equal_all_at_once(zone, days_off):
    spans = checked_spans(["2024-03-30T22:00/2024-03-31T04:20", "2024-10-27T00:40Z/2024-10-28"], zone)
    times, offsets = YEAR.copy(), walls("America/New_York") - YEAR
    times[[0, 7000]], offsets[:50], offsets[6000:6100] = NO_TIME, NO_TIME, NO_TIME
    whole = LocalClock(zone, days_off, spans).read(times, offsets)
    clock, rows = LocalClock(zone, days_off, spans), []
    for first, stop in pairwise([0, 1, 30, 6050, 6500, len(times)]):
        rows += map(clock.read_one, times[first:stop].tolist(), offsets[first:stop].tolist())
        arrays, clock = clock.export(), LocalClock(zone, days_off, spans)
        clock.restore(arrays)
    np.testing.assert_array_equal(np.transpose(rows), whole)


def test_a_learned_clock_does_not_jump_when_a_zone_comes_late_but_follows_its_changes():
    summer = walls("America/New_York") - YEAR + 5 * HOUR
    stored = LocalClock()
    stored.restore({})
    np.testing.assert_array_equal(stored.read(YEAR, summer - 5 * HOUR)[0], YEAR + summer)
    first, then = LocalClock("Asia/Tokyo"), LocalClock("America/New_York")
    first.read(YEAR[:9])
    then.restore(first.export())
    np.testing.assert_array_equal(then.read(YEAR)[0], YEAR + 9 * HOUR + summer)


def test_times_that_are_spelled_in_several_zones_stay_on_the_first():
    offsets = np.resize([2, 0, -7], len(YEAR)) * HOUR
    np.testing.assert_array_equal(LocalClock().read(YEAR, offsets)[0], YEAR + 2 * HOUR)


def test_holidays_are_whole_local_days_of_a_country_or_its_region():
    def days(given):
        times = flagged(LocalClock("Europe/Berlin", checked_holidays(given)), HOLIDAY)
        return dict(
            zip(*np.unique(times.astype("datetime64[D]").astype(str), return_counts=True), strict=True)
        )

    assert days("de")["2024-10-03"] == days("DE")["2024-03-29"] == 72
    assert days("DE-BY").keys() - days("DE").keys() >= {"2024-01-06", "2024-11-01"}
    assert days(holidays.country_holidays("DE", subdiv="BY")) == days("de-by")
    given = ["2024-02-01", date(2024, 2, 2), np.datetime64("2024-02-03"), datetime(2024, 2, 4, 9)]
    assert list(days(given)) == [f"2024-02-0{day}" for day in range(1, 5)]
    assert days(["DE", "2024-12-24"]).keys() == {*days("DE"), "2024-12-24"}


@pytest.mark.parametrize(
    ("span", "first", "last"),
    [
        ("2024-07-01T22:00/2024-07-02T04:00", "07-01T22:00", "07-02T04:00"),
        (("2024-07-01 22:00", "2024-07-02"), "07-01T22:00", "07-02T23:40"),
        ("2024-07-01", "07-01T00:00", "07-01T23:40"),
        ([(date(2024, 7, 1), np.datetime64("2024-07-03"))], "07-01T00:00", "07-03T23:40"),
        (["2024-07-01T10:00Z/2024-07-01T08:00-04:00"], "07-01T12:00", "07-01T14:00"),
        ([(np.datetime64("2024-07-01T10:00"), datetime(2024, 7, 1, 11))], "07-01T12:00", "07-01T13:00"),
    ],
)
def test_a_span_holds_both_its_ends(span, first, last):
    spans = checked_spans(span, "Europe/Berlin")
    assert checked_spans(spans, "Europe/Berlin") == spans
    times = flagged(LocalClock("Europe/Berlin", None, spans), IGNORED).astype("datetime64[m]").astype(str)
    assert (times[0], times[-1]) == (f"2024-{first}", f"2024-{last}")


def test_a_zone_may_be_an_object_an_offset_or_in_lower_case():
    for given, hours in (ZoneInfo("Asia/Tokyo"), 9), ("asia/tokyo", 9), ("-03:30", -3.5), (UTC, 0):
        assert (
            LocalClock(checked_timezone(given)).read_one(YEAR.item(0), NO_TIME)[0] == YEAR[0] + hours * HOUR
        )
    assert checked_timezone(timezone(timedelta(hours=2))) == "UTC+02:00"


@pytest.mark.parametrize(
    ("check", "given", "words"),
    [
        (checked_timezone, "Tokio", "Asia/Tokyo"),
        (checked_timezone, "Europe", "is no time zone"),
        (checked_timezone, "", "is no time zone"),
        (checked_holidays, "XX", "ISO 3166"),
        (checked_holidays, "DE-XX", "DE has BB"),
        (checked_holidays, ["2024-13-01"], "2024-13-01"),
        (checked_holidays, [np.datetime64("NaT", "D")], "dates such as"),
        (checked_holidays, 7, "dates such as"),
        (lambda given: checked_spans(given, None), "2024-03-02/2024-03-01", "ends before it starts"),
        (lambda given: checked_spans(given, None), "2024-03-02T10:00", "a start and an end"),
        (lambda given: checked_spans(given, None), [(100, 200)], "a start and an end"),
    ],
)
def test_a_bad_control_is_named(check, given, words):
    with pytest.raises(ParameterError, match=words):
        check(given)


def test_times_with_no_zone_may_be_on_the_machines_clock(set_present):
    hours = np.arange("2024-03-01T00", "2024-03-02T00", dtype="datetime64[h]").astype("datetime64[us]")

    def first_to_come(stop, zoned):
        coming = still_to_come(np.full((stop, 1), np.nan), hours[:stop].view(np.int64), zoned=zoned)
        return None if coming is None else coming.argmax()

    set_present("2024-03-01T10:00", hours=9)
    assert (first_to_come(20, zoned=True), first_to_come(20, zoned=False)) == (11, None)
    set_present("2024-03-01T10:00", hours=-5)
    assert (first_to_come(11, zoned=False), first_to_come(24, zoned=False)) == (None, 6)
