"""Spellings of numbers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neocort.core.errors import InputError


def column(cells, separator=";"):
    return f"level{separator}note\n" + "".join(f'"{cell}"{separator}x\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1 234,5", "\u22122,5", "1\u202f000"], [1234.5, -2.5, 1000]),
        (["1'234.5", "12,34,567.5", " 7 ", "+3", "5-", ".5"], [1234.5, 1234567.5, 7, 3, -5, 0.5]),
        (["\uff11\uff12\uff0e\uff15", "1"], [12.5, 1]),
        (["1,5E+03", "1.000"], [1500, 1000]),
        (["5,25 €", "-1 €", "3"], [5.25, -1, 3]),
        (["900", "1.2 K", "3 Mil"], [900, 1200, 3e6]),
        (["300 K", "301.5 K"], [300, 301.5]),
        (["2 min", "0", "30s", "1.5 hours"], [120, 0, 30, 5400]),
        (["3 widgets", "4 widgets"], [3, 4]),
        (["1e300", "1e-300", "18446744073709551616", "1e999"], [1e300, 1e-300, 2.0**64, None]),
        (["1", "", "NaN", "-inf", "null", "N/A", "-", "#DIV/0!", "#WERT!"], [1, *[None] * 8]),
        (["50,125", "49,250"], [50.125, 49.25]),
        (["50.125", "49.250"], [50.125, 49.25]),
    ],
)
@pytest.mark.parametrize("repeats", [1, 40])
def test_spellings(read, cells, values, repeats):
    assert read(column(cells * repeats)).values == values * repeats


@given(
    cents=st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=60),
    marks=st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("'", ".")]),
    separator=st.sampled_from(",;\t"),
)
def test_any_grouping_and_decimal_mark(read, cents, marks, separator):
    local = str.maketrans({",": marks[0], ".": marks[1]})
    cells = [f"{cent / 100:,.2f}".translate(local) for cent in cents]
    assert read(column(cells, separator)).values == [cent / 100 for cent in cents]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=60))
def test_plain_numbers_are_read_exactly_and_echoed_as_written(read, numbers):
    table = read(column(map(repr, numbers), ","), values=("level",))
    assert table.values == numbers
    assert table.frame["level"].to_list() == list(map(repr, numbers))


def test_a_late_row_settles_the_decimal_mark_of_early_ones(read, small_batches):
    assert read(column(["1.250"] * 500 + ["1.250,5"])).values == [1250] * 500 + [1250.5]


def test_whole_numbers_leave_the_mark_open(read, small_batches):
    assert read(column(["7", "8"] * 250 + ["1,5"])).values[-1] == 1.5


def test_a_neighbouring_column_settles_the_mark(read):
    assert read("a;b\n1.250;0,5\n980;1,5\n").values == [1250, 980]


def test_thousands_or_decimals_is_asked(read, small_batches):
    text = column(["1.250"] * 500 + ["980"])
    with pytest.raises(InputError, match=r"column 'level': '1\.250' .* --decimal"):
        read(text)
    assert read(text, decimal=",").values[0] == 1250
    assert read(text, decimal=".").values[0] == 1.25


def test_a_mark_chosen_by_custom_is_announced(read):
    assert "'50.125' read with decimal mark '.'" in read(column(["50.125"])).layout.description


@pytest.mark.parametrize(
    ("usual", "odd", "message"),
    [
        ("1,5", "2.5", "decimal mark"),
        ("1.5", "2,5", "decimal mark"),
        ("5 ms", "3 MiB", r"mixes units .*MiB and s"),
        ("5 ms", "3", "mixes units"),
        ("5", "3 kg", "mixes units"),
        ("5%", "0.05", "mixes units"),
        ("5", "1.2.3", "not a number"),
        ("5", "10²", "not a number"),
    ],
)
def test_a_late_row_in_another_convention_is_refused(read, small_batches, usual, odd, message):
    with pytest.raises(InputError, match=rf"line 502, column 'level': .*{message}"):
        read(column([usual] * 500 + [odd]))
