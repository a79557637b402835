"""Spellings of times, and the order of day and month."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neocort.core.errors import InputError

MOMENT = datetime(2025, 3, 14, 15, 9)


def column(cells, name="time"):
    return f"{name},level\n" + "".join(f'"{cell}",{row * 7 % 5}\n' for row, cell in enumerate(cells))


def hours(start, count, step=1):
    return [start + timedelta(hours=hour * step) for hour in range(count)]


@pytest.mark.parametrize(
    "cell",
    [
        "2025-03-14T15:09",
        "2025-03-14 15:09:00,000",
        " 2025-03-14  15:09:00 ",
        "2025-03-14T16:09:00+01:00",
        "2025-03-14 10:09:00-05",
        "2025-03-14T20:39:00.000+0530",
        "2025-03-14 15:09:00 UTC",
        "2025-03-14 16:09:00 +0100 CET",
        "2025-03-14T16:09:00+01:00[Europe/Paris]",
        "2025-03-14 08:09:00 PDT",
        "Fri Mar 14 2025 16:09:00 GMT+0100 (Central European Standard Time)",
        "Fri, 14 Mar 2025 15:09:00 GMT",
        "Fri Mar 14 15:09:00 UTC 2025",
        "Friday, March 14th, 2025 at 3:09 p.m.",
        "Mar 14, 2025 @ 15:09:00.000",
        "14/Mar/2025:15:09:00 +0000",
        "14-MAR-25 15:09",
        "14. März 2025 15:09",
        "14/03/2025 15:09",
        "3/14/25 3:09:00 PM",
        "14.03.25, 15:09",
        "2025.03.14 15:09",
        "2025年3月14日 15:09",
        "14.03.2025 15.09.00",
        "2025-03-14_15-09-00",
        "20250314T150900Z",
        "20250314150900",
        "1741964940",
        "1741964940.000",
        "1.74196494E+12",
        "1741964940000000",
        "1741964940000000000",
        "45730.63125",
    ],
)
def test_spellings(read, cell):
    assert read(column([cell])).times == [MOMENT]


@pytest.mark.parametrize(
    "cell",
    [
        "2025-03-01",
        "20250301",
        "2025-03",
        "Mar 2025",
        "03/2025",
        "1 March 2025",
        "2025-03-01 00",
        "28.02.2025 24:00",
    ],
)
def test_spellings_without_a_clock(read, cell):
    assert read(column([cell])).times == [datetime(2025, 3, 1)]


@given(
    start=st.datetimes(datetime(1980, 1, 1), datetime(2060, 1, 1)).map(
        lambda time: time.replace(microsecond=0)
    ),
    step=st.sampled_from([7, 24, 168]),
    spelling=st.sampled_from(
        [
            "%d/%m/%Y %H:%M:%S",
            "%m/%d/%Y %I:%M:%S %p",
            "%d.%m.%Y %X",
            "%Y/%m/%d %X",
            "%d %B %Y %X",
            "%m/%d/%y %X",
        ]
    ),
    backwards=st.booleans(),
)
def test_any_regular_series_is_read_in_time_order(read, start, step, spelling, backwards):
    times = hours(start, 120, step)
    cells = [time.strftime(spelling) for time in times]
    assert read(column(cells[::-1] if backwards else cells)).times == times


@given(
    start=st.datetimes(datetime(1980, 1, 1), datetime(2090, 1, 1)).map(
        lambda time: time.replace(microsecond=0)
    ),
    scale=st.sampled_from([1, 10**3, 10**6, 10**9]),
)
def test_epoch_times_in_any_unit(read, start, scale):
    times = hours(start, 5)
    assert read(column(int(time.replace(tzinfo=UTC).timestamp()) * scale for time in times)).times == times


@pytest.mark.parametrize("spelling", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%y-%m-%d %H:%M"])
def test_spacing_decides_the_order(read, spelling):
    times = hours(datetime(2011, 4, 3), 60)
    assert read(column(time.strftime(spelling) for time in times)).times == times


def test_a_late_row_decides_the_order_of_early_ones(read, small_batches):
    table = read(column(["03/04/2025"] * 500 + ["03/13/2025"]))
    assert table.times[0] == datetime(2025, 3, 4)


@pytest.mark.parametrize(
    "cells", [["03/04/2025 10:00", "03/04/2025 11:00"], ["01/01/2025", "02/01/2025", "03/01/2025"]]
)
def test_an_ambiguous_order_is_asked(read, cells):
    with pytest.raises(InputError, match=r"column 'time': .* ambiguous .* --date-order dmy"):
        read(column(cells))
    assert read(column(cells), date_order="dmy").times[-1].day == 3
    assert read(column(cells), date_order="mdy").times[-1].month == 3


def test_an_order_that_makes_no_difference_is_not_asked(read):
    assert read(column(["04/04/2025"])).times == [datetime(2025, 4, 4)]


@pytest.mark.parametrize(
    ("usual", "odd"),
    [("13/04/2025", "04/13/2025"), ("2025-02-28", "2025-02-30"), ("1741964940", "1741964940000")],
)
def test_a_late_row_that_does_not_fit_is_refused(read, small_batches, usual, odd):
    with pytest.raises(InputError, match=f"line 502, column 'time': '{odd}'"):
        read(column([usual] * 500 + [odd]))


def test_spellings_may_vary_within_a_column_and_cells_may_be_empty(read):
    table = read(column(["2025-03-14", "2025-03-14 15:09", "", "NaT", "2025-03-14T15:09:00.5"]))
    assert table.times == [datetime(2025, 3, 14), MOMENT, None, None, MOMENT.replace(microsecond=500_000)]


def test_a_change_of_offset_gives_evenly_spaced_instants(read):
    cells = ["2025-10-26T02:30:00+02:00", "2025-10-26T02:30:00+01:00"]
    table = read(column(cells))
    assert table.times == hours(datetime(2025, 10, 26, 0, 30), 2)
    assert table.frame["time"].to_list() == cells


def test_date_and_time_of_day_in_two_columns(read):
    table = read("Date,Time,level\n14/03/2025,3:09 PM,1\n14/03/2025,16:09:00,2\n")
    assert (table.times, table.frame.columns) == (hours(MOMENT, 2), ["Date", "Time", "level"])


def test_the_unit_can_be_given(read):
    assert read(column([0, 1500]), time_unit="ms").times[1] == datetime(1970, 1, 1, 0, 0, 1, 500_000)
    assert read(column([45730, 45731]), time_unit="count").times is None
