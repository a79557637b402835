"""How columns get their roles."""

from datetime import datetime, timedelta

import pytest

from neocort.core.errors import InputError
from neocort.files import ReadOptions, open_table


def table_of(header, rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def at(minute):
    return datetime(2025, 1, 1) + timedelta(minutes=minute)


def noise(row):
    return row * 37 % 11 + 0.5


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("t", lambda row: row),
        ("Time (s)", lambda row: 30_000 + row * 0.25),
        ("elapsed", lambda row: row**1.5),
        ("x", lambda row: row / 10),
        ("year", lambda row: 1950 + row),
        ("time", lambda row: f"10:{row:02}:00"),
        ("", lambda row: row),
    ],
)
def test_a_time_without_a_calendar_is_no_value(read, name, cell):
    table = read(table_of(f"{name},level", [(cell(row), noise(row)) for row in range(50)]))
    assert (table.layout.values, table.times, table.frame.width) == (("level",), None, 2)


def test_measurements_with_time_in_their_name_and_counters_are_values(read):
    rows = [(at(row), noise(row), noise(row + 1), 1_700_000_000 + row**2) for row in range(50)]
    assert read(table_of("when,time,response_time,bytes", rows)).layout.values == (
        "time",
        "response_time",
        "bytes",
    )


def test_row_numbers_and_a_second_time_are_left_out_and_said(read):
    rows = [(row + 1, at(row), 1_735_689_600 + 60 * row, noise(row), "fine") for row in range(50)]
    layout = read(table_of("No.,when,epoch,level,remark", rows)).layout
    assert (layout.time, layout.values, layout.left_out) == ("when", ("level",), ("No.", "epoch", "remark"))
    assert "left out 'No.', 'epoch', 'remark'" in layout.description


def test_a_lone_ramp_is_a_value(read):
    assert read(table_of("count", [(row,) for row in range(9)])).values == list(range(9))


@pytest.mark.parametrize(
    "hosts",
    [
        ["a", "b", "c"],
        ["1a", "1b", "1c", "1d"],
        ["1m", "5m", "15m"],
        ["0.5", "0.99"],
        ["192.168.100.101", "192.168.100.102"],
        ["007", "7", "8"],
        [f"h{number}" for number in range(100)],
    ],
)
def test_interleaved_series_are_found(read, small_batches, hosts):
    rows = [(at(row), host, noise(row), "ok" if row % 3 else "bad") for row in range(30) for host in hosts]
    table = read(table_of("when,host,level,state", rows))
    assert (table.layout.keys, table.layout.values) == (("host",), ("level",))
    assert table.keys == [(host,) for host in hosts] * 30
    assert "key 'host'" in table.layout.description


def test_series_that_follow_each_other_are_found_beyond_the_first_batch(read, small_batches):
    rows = [
        (at(row), host, part, noise(row)) for host in "ab" for row in range(300) for part in ("cpu", "disk")
    ]
    assert read(table_of("when,host,part,level", rows)).layout.keys == ("host", "part")


@pytest.mark.parametrize("per_minute", [1, 6])
def test_a_label_that_splits_nothing_is_no_key(read, per_minute):
    rows = [(at(row // per_minute), ["on", "off"][row % 2], row * 7 % 50, noise(row)) for row in range(300)]
    layout = read(table_of("when,state,size,level", rows)).layout
    assert (layout.keys, layout.values, layout.left_out) == ((), ("size", "level"), ("state",))


def test_series_that_each_run_newest_first(read):
    rows = [(at(-row), host, noise(row)) for host in "abc" for row in range(4)]
    table = read(table_of("when,host,level", rows), keys=("host",))
    assert table.layout.newest_first
    assert table.times[:4] == [at(-3), at(-2), at(-1), at(0)]


def test_a_brief_step_back_changes_no_order(read):
    minutes = [5, 0, 1, 2, 2, 3, 4]
    assert read(table_of("when,level", [(at(minute), 1) for minute in minutes])).times == list(
        map(at, minutes)
    )


def test_an_empty_column_is_a_missing_field_unless_text_comes_later(read, small_batches):
    rows = [(noise(row), "", "late" if row == 400 else "", 3 if row == 450 else "") for row in range(500)]
    table = read(table_of("level,spare,note,rare", rows))
    assert (table.layout.values, table.layout.left_out) == (("level", "spare", "rare"), ("note",))
    assert table.rows[450][1:] == [None, 3]


def test_named_roles_and_the_order_of_the_output(read):
    text = "label,b,host,a,when\n01,1,x,2,2025-01-01\n"
    table = read(text, time="WHEN", values=("a",), keys=("host",), ignore=("label",))
    assert table.frame.rows(named=True) == [{"when": "2025-01-01", "host": "x", "a": "2", "label": "01"}]
    assert table.layout.left_out == ("b",)


def test_text_named_as_a_value_is_passed_on(tmp_path):
    path = tmp_path / "events.csv"
    path.write_text("event,user\nlogin,ann\n,bob\nlogout,ann\n")

    (batch,) = open_table(path, ReadOptions(values=("event",))).batches()
    assert batch.symbols["event"].to_list() == ["login", None, "logout"]
    assert batch.values.shape == (3, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"values": ("c",)}, "'c' is not a column; there are 'a', 'b'"),
        ({"time": "a", "keys": ("a",)}, "two options"),
    ],
)
def test_wrong_names_are_refused(read, options, message):
    with pytest.raises(InputError, match=message):
        read("a,b\n1,2\n", **options)


@pytest.mark.parametrize("step", [1, -1])
def test_batches_are_bounded_and_report_progress(tmp_path, small_batches, step):
    path = tmp_path / "long.csv"
    path.write_text(table_of("when,level", [(at(row * step), noise(row)) for row in range(2000)]))
    batches = list(open_table(path).batches())
    progress = [batch.progress for batch in batches]
    assert max(map(len, batches)) <= 64
    assert (progress, progress[-1]) == (sorted(progress), 1)
    assert [line for batch in batches for line in batch.lines] == list(range(2, 2002))[::step]
    assert batches[0].take(batches[0].lines % 2 == 0).lines.tolist() == [
        n for n in batches[0].lines if n % 2 == 0
    ]


def test_a_constant_identifier_is_no_value(read):
    assert read(table_of("level,id", [(noise(row), 7) for row in range(9)])).layout.values == ("level",)


def test_numbered_series_that_follow_each_other(read, small_batches):
    rows = [(at(row), unit, noise(row)) for unit in (4, 9) for row in range(300)]
    layout = read(table_of("when,unit,level", rows)).layout
    assert (layout.keys, layout.values) == (("unit",), ("level",))


def test_uneven_epoch_times_under_any_name(read):
    table = read(table_of("seen,level", [(1_735_689_600 + 60 * row**2, noise(row)) for row in range(9)]))
    assert table.times == [at(row**2) for row in range(9)]


def test_labels_that_look_like_dates_or_numbers_take_no_role(read):
    rows = [("1.2.13", "192.168.100.101", 1_735_689_600 + 60 * row, noise(row), row + 1) for row in range(50)]
    layout = read(table_of("version,address,ts,level,Lfd. Nr.", rows)).layout
    assert (layout.time, layout.values) == ("ts", ("level",))
