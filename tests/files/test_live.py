"""Streams that are read as they arrive."""

import io
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neocort.core.errors import InputError
from neocort.files import ReadOptions, limits, open_stream, open_writer


class Arriving(io.BufferedIOBase):
    """A stream that gives one piece for each read, and counts the reads."""

    def __init__(self, pieces):
        self.pieces = iter(pieces)
        self.reads = 0

    def read1(self, size=-1):
        self.reads += 1
        return next(self.pieces, b"")


def line_by_line(text, **options):
    warnings = []
    stream = Arriving(text.encode().splitlines(keepends=True))
    batches = list(open_stream(stream, ReadOptions(**options), warnings.append).batches())
    values = np.concatenate([batch.values[:, 0] for batch in batches])
    return batches, np.where(np.isnan(values), None, values).tolist(), warnings


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ([], "{}\n"),
        (["level\n"], "{}\r\n"),
        (["Title\n", "\n", "time;level\n"], "13.01.2025 10:00;{},0\n"),
        ([], "1748865600,{}\n"),
        (["t,level\n"], "0,{}\n"),
        ([], '{{"time": "2025-01-13T10:00:00Z", "level": {}}}\n'),
    ],
)
def test_each_row_is_answered_before_the_next_is_read(header, row):
    stream = Arriving(line.encode() for line in header + [row.format(value) for value in (4, 2, 9)])
    table = open_stream(stream, ReadOptions(), pytest.fail)
    seen = [(stream.reads - len(header), batch.values.tolist()) for batch in table.batches()]
    assert seen == [(1, [[4]]), (2, [[2]]), (3, [[9]])]


def test_a_key_that_the_first_row_could_not_show_is_suggested_once():
    rows = "".join(f"2025-01-0{day},{host},1\n" for day in "12" for host in "ab")
    _, values, warnings = line_by_line("time,host,level\n" + rows)
    assert len(values) == 4
    assert warnings == [
        "standard input: line 3 repeats a time; if 'host' tells series apart, name it with --key"
    ]
    assert line_by_line("time,host,level\n" + rows, keys=("host",))[2] == []


def test_waiting_lines_come_as_one_batch():
    table = open_stream(io.BytesIO(b"level\n" + b"1\n2\n" * 500), ReadOptions(), pytest.fail)
    assert [len(batch) for batch in table.batches()] == [1000]


def test_the_output_does_not_depend_on_how_the_bytes_arrive():
    rows = [f'13.01.2025 {row // 60}:{row % 60:02};"=Köln {row % 2}";{row % 7},5\r\n' for row in range(80)]
    data = ("Zeit;Ort;Höhe\r\n" + "".join(rows)).encode()

    def answers(pieces):
        output = io.BytesIO()
        with open_writer(output) as writer:
            for batch in open_stream(Arriving(pieces), ReadOptions(keys=("Ort",)), pytest.fail).batches():
                writer.write(batch, {"third": batch.values[:, 0] / 3})
        return output.getvalue()

    whole = answers([data])
    for size in (1, 2, 3, 5, 11, 15, 34, 47, 100, 400, 2000):
        assert answers(data[start : start + size] for start in range(0, len(data), size)) == whole


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("2025-01-02,oops", "line 3, column 'level': 'oops' is not a number"),
        ("2025-01-02,1,2", "line 3 has 3 cells"),
        ('2025-01-02,"1', "line 3 opens a quote"),
        ("01/02/2025,5", "line 3, column 'time': '01/02/2025' is an ambiguous date"),
    ],
)
def test_a_bad_line_is_reported_and_missing(bad, message):
    _, values, warnings = line_by_line(f"time,level\n2025-01-01,1\n{bad}\n2025-01-03,3\n")
    assert values == [1, None, 3]
    assert [message in warning for warning in warnings] == [True]


def test_an_open_quote_among_waiting_lines_costs_only_its_own_row():
    warnings = []
    text = b'level,note\n1,"a"\n2,"b\n3,"c"\n4,d\n'
    (batch,) = open_stream(io.BytesIO(text), ReadOptions(ignore=("note",)), warnings.append).batches()
    assert batch.frame.rows() == [("1", "a"), ("2", None), ("3", "c"), ("4", "d")]
    assert ["line 3 opens a quote" in warning for warning in warnings] == [True]


def test_bad_cells_in_the_first_row_do_not_end_the_stream():
    _, values, warnings = line_by_line("time,level\n2025-01-01,oops\n2025-01-02,2\n")
    assert (values, len(warnings)) == ([None, 2], 1)
    batches, values, warnings = line_by_line("time,level\noops,1\n2025-01-02,2\n")
    assert (values, len(warnings), batches[1].times.tolist()) == ([1, 2], 1, [datetime(2025, 1, 2)])


def test_broken_json_and_new_fields_are_reported():
    _, values, warnings = line_by_line('{"level": 1}\n{"lev\n{"level": 3, "more": 1}\n{"more": 2}\n')
    assert values == [1, None, 3, None]
    assert ["line 2" in warnings[0], "'more'" in warnings[1], len(warnings)] == [True, True, 2]


def test_an_empty_line_among_bare_numbers_is_a_missing_value():
    assert line_by_line("1\n\n3")[1:] == ([1, None, 3], [])


def test_symbols_start_after_their_header():
    batches = open_stream(
        Arriving([b"event\n", b"a\n", b"b\n"]), ReadOptions(values=("event",)), print
    ).batches()
    assert [batch.symbols.item() for batch in batches] == ["a", "b"]


@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        ([], "standard input: has no data rows"),
        ([b"time,level\n", b"01/01/2025,1\n"], "--date-order"),
        ([b"time,level\n2025-01-03,1\n2025-01-02,1\n2025-01-01,1\n"], "newest row first"),
        ([b"1\n", *[b"9" * limits.MEBIBYTE] * 5], "line 2 is longer"),
    ],
)
def test_refusals(pieces, message):
    with pytest.raises(InputError, match=message):
        list(open_stream(Arriving(pieces), ReadOptions(), pytest.fail).batches())


@given(
    times=st.lists(st.datetimes(datetime(1960, 1, 1), datetime(2080, 1, 1)), min_size=2, max_size=4).map(
        sorted
    ),
    spelling=st.sampled_from(
        ["%Y-%m-%dT%X.%fZ", "%Y-%m-%d %X-0330", "%d/%m/%y %I:%M %p", "%a %d %B %Y %X CET"]
    ),
)
def test_a_live_time_is_read_as_it_is_in_a_file(read, times, spelling):
    text = "time,level\n" + "".join(f"{time:{spelling}},1\n" for time in times)
    batches, _, warnings = line_by_line(text, date_order="dmy")
    table = read(text, date_order="dmy")
    assert (sorted(batch.times.item() for batch in batches), warnings) == (sorted(table.times), [])
    assert sorted(batch.frame.item(0, 0) for batch in batches) == sorted(table.frame["time"])
