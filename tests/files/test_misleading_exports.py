"""Exports that are small, or have a few wild cells, and so could be read unlike the others of their feed."""

import io
import json
from datetime import datetime

import numpy as np
import polars as pl
import pytest

from neocort.core.errors import InputError
from neocort.files import Layout, ReadOptions, open_stream, open_table

HOURS = [f"2024-03-01 {hour:02}:00" for hour in range(24)]
LOAD = [f"{hour * 7 % 11}.5" for hour in range(24)]


def csv(separator=",", **columns):
    rows = [list(columns), *zip(*columns.values(), strict=False)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def with_cells(cells, changes):
    return [changes.get(row, cell) for row, cell in enumerate(cells)]


@pytest.fixture
def read(tmp_path):
    def read(content, earlier=None, warn=pytest.fail, **options):
        path = tmp_path / "export"
        content(path) if callable(content) else path.write_text(content)
        earlier = earlier and Layout.from_json(earlier.layout.to_json())
        (batch,) = open_table(path, ReadOptions(**options), warn, earlier=earlier).batches()
        return batch

    return read


@pytest.mark.parametrize(("known", "typo"), [("13/03/2024", "04/13/2024"), ("03/13/2024", "13/04/2024")])
@pytest.mark.parametrize(("rows", "wrong"), [(24, [0]), (24, [5, 9, 23]), (2, [1]), (1, [0])])
def test_a_few_cells_do_not_overturn_the_date_order(read, known, typo, rows, wrong):
    earlier = read(csv(time=[f"{known} 00:00"], load=LOAD))
    times = [f"{typo if row in wrong else '01/04/2024'} {row:02}:00" for row in range(rows)]
    with pytest.raises(InputError, match=rf"line {wrong[0] + 2}, column 'time'.*--date-order"):
        read(csv(time=times, load=LOAD), earlier)
    messages, stream = [], io.BytesIO(csv(time=times, load=LOAD).encode())
    table = open_stream(stream, ReadOptions(), messages.append, earlier=earlier.layout)
    assert np.flatnonzero(np.isnat(next(table.batches()).times)).tolist() == wrong
    assert (table.layout.date_order, len(messages)) == (earlier.layout.date_order, len(wrong))


@pytest.mark.parametrize(("mark", "other"), [",.", ".,"])
@pytest.mark.parametrize("spelling", ["{}", "1{mark}2{:02}"])
def test_a_few_cells_do_not_overturn_the_decimal_mark(read, mark, other, spelling):
    earlier = read(csv(";", time=HOURS, load=[f"1{mark}5"]))
    cells = [spelling.format(row * 7 % 24, mark=mark) for row in range(24)]
    with pytest.raises(InputError, match=r"line 5, column 'load'.*--decimal"):
        read(csv(";", time=HOURS, load=with_cells(cells, {3: f"2{other}5", 9: f"3{other}5"})), earlier)
    lone = read(csv(";", time=HOURS, load=[f"2{other}5"]), earlier)
    assert (lone.values.item(), lone.layout.decimal) == (2.5, mark)


def test_one_cell_does_not_overturn_the_time_unit(read):
    earlier = read(csv(time=[1709251200000], load=LOAD))
    with pytest.raises(InputError, match="line 3, column 'time'"):
        read(csv(time=[1709251260000, 1709251320], load=LOAD), earlier)


@pytest.mark.parametrize("name", ["time", "created_at"])
@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize(("rows", "wild"), [(24, {0: 0}), (6, {3: 0}), (24, {7: 170925120, 23: -1})])
def test_wild_epoch_cells_are_far_off_times(read, name, scale, rows, wild):
    seconds = with_cells([1709251200 + 60 * row for row in range(rows)], wild)
    text = csv(**{name: [count * scale for count in seconds]}, load=LOAD)
    first = read(text)
    for batch in (first, read(text, first)):
        assert batch.times.astype("datetime64[s]").astype(int).tolist() == seconds


def test_a_wild_cell_among_day_numbers_or_compact_dates(read):
    days = read(csv(date=with_cells(range(45352, 45376), {5: 0}), load=LOAD))
    assert days.times[0].item() == datetime(2024, 3, 1)
    for scale in (1, 10_000):
        dates = with_cells([day * scale for day in range(20240301, 20240325)], {5: 0})
        with pytest.raises(InputError, match="line 7, column 'date'"):
            read(csv(date=dates, load=LOAD))


@pytest.mark.parametrize("name", ["host_id", "deviceId", "node", "Sensor No."])
@pytest.mark.parametrize("rows", [1, 24])
def test_a_constant_identifier_is_a_label_and_then_a_key(read, name, rows):
    first = read(csv(time=HOURS, **{name: [101] * rows}, load=LOAD))
    assert (first.layout.values, first.layout.labels) == (("load",), ((name, "101"),))
    assert read(csv(time=HOURS, **{name: [101.0]}, load=LOAD), first).layout.labels == ((name, "101"),)
    both = read(csv(time=HOURS[:1] * 2, **{name: [101.0, 102.0]}, load=LOAD), first)
    assert both.keys[name].to_list() == ["101", "102"]


def test_a_single_tick_shows_a_numeric_key(read):
    layout = read(csv(time=HOURS[:1] * 3, node=[1, 2, 3], load=LOAD)).layout
    assert (layout.keys, layout.values) == (("node",), ("load",))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("cpu_node", [0.25] * 24),
        ("cpu_node", [2.0] * 24),
        ("errors_per_host", [0] * 24),
        ("source", [1.5] * 24),
        ("unit", ["3 kW"] * 24),
        ("meter", [1234] * 24),
        ("temp_room", [21] * 24),
        ("node", [5, 5, 5, 9, 4, 4, 7]),
    ],
)
def test_measurements_named_like_identifiers_stay_values(read, name, cells):
    assert read(csv(time=HOURS, **{name: cells}, load=LOAD)).layout.values == (name, "load")


def test_an_identifier_stays_a_value_if_it_was_one_or_is_alone(read):
    text = csv(time=HOURS, node=[7] * 24, load=LOAD)
    assert read(text, read(text, values=("node", "load"))).layout.values == ("node", "load")
    assert read(csv(time=HOURS, node=[7] * 24)).layout.values == ("node",)


@pytest.mark.parametrize("values", [(), ("temp", "load")])
@pytest.mark.parametrize("words", [["unavailable"], ["Unknown", "offline", "error"], ["offline"] * 4 + [3]])
def test_a_column_without_readings_is_a_missing_field(read, words, values):
    first = read(csv(time=HOURS, temp=words, load=LOAD), warn=lambda message: None, values=values)
    assert (first.layout.values, np.isnan(first.values[0, 0])) == (("temp", "load"), True)
    assert read(csv(time=HOURS, temp=[21], load=LOAD), first).values.tolist() == [[21, 0.5]]


@pytest.mark.parametrize(
    ("name", "words"),
    [("status", ["offline"]), ("level", ["error"]), ("host", ["unknown"]), ("sky", ["unknown", "clear"])],
)
def test_text_is_no_missing_field(read, name, words):
    assert read(csv(time=HOURS, **{name: words}, load=LOAD)).layout.left_out == (name,)


def test_numbers_in_a_column_that_was_left_out_as_text_are_told(read):
    batch, messages = read(csv(time=HOURS, temp=["warming up"], load=LOAD)), []
    later = csv(time=HOURS, temp=LOAD, load=LOAD)
    for _ in range(2):
        batch = read(later, batch, messages.append)
    assert ["'temp' now holds numbers" in message for message in messages] == [True, True]
    assert read(later, batch, ignore=("temp",)).layout.values == ("load",)


@pytest.mark.parametrize("form", ["{}\n", "[{}]"])
@pytest.mark.parametrize("values", [(), ("cpu", "mem")])
def test_a_field_that_no_record_has_is_missing(read, form, values):
    earlier = read(form.format(json.dumps({"time": HOURS[0], "cpu": 1, "mem": 2})))
    batch = read(form.format(json.dumps({"time": HOURS[1], "cpu": 3})), earlier, values=values)
    assert batch.layout.values == ("cpu", "mem")
    np.testing.assert_array_equal(batch.values, [[3, np.nan]])


@pytest.mark.parametrize("writer", ["write_csv", "write_ndjson", "write_parquet"])
@pytest.mark.parametrize(("before", "after"), [([1, 2], [1.0, 2.0]), ([1.0, 2.0], [1, 2])])
def test_a_whole_float_is_the_same_key_as_the_integer(read, writer, before, after):
    def export(ids):
        return getattr(pl.DataFrame({"time": HOURS[: len(ids)], "id": ids, "load": 1.5}), writer)

    first = read(export(before), keys=("id",))
    assert read(export([*after, None]), first).keys["id"].to_list() == [*map(str, before), ""]


@pytest.mark.parametrize(
    ("cells", "count"), [(["1", "1.0"], 1), (["1.10", "1.1"], 2), (["007", "7"], 2), (["1", "1.0", "1.1"], 3)]
)
def test_which_spellings_are_one_key(read, cells, count):
    assert read(csv(time=HOURS, id=cells, load=LOAD), keys=("id",)).keys.n_unique() == count


def test_keys_whose_spelling_was_not_noted_stay_as_they_are(tmp_path):
    (tmp_path / "export").write_text(csv(time=HOURS, id=["1", "1.0"], load=LOAD))
    (batch,) = open_table(tmp_path / "export", earlier=Layout("time", True, ("id",), ("load",))).batches()
    assert batch.keys["id"].to_list() == ["1", "1.0"]


def test_a_label_such_as_total_is_data_where_no_time_is_lacking(read):
    assert read("stat,load\nTotal,5\n").values.item() == 5
    assert read(f"stat,time,load\nTotal,{HOURS[0]},5\n").values.item() == 5


@pytest.mark.parametrize("cell", ["2024-03-01 10:0{}:00", "13/03/2024 1:0{} PM", "1 Mar 2024 10:0{}"])
def test_a_lone_time_column_is_not_split(read, cell):
    with pytest.raises(InputError, match="no numeric column to model among 'timestamp';"):
        read(csv(timestamp=map(cell.format, range(5))))
    assert read("2024-03-01 10:00 -10\n2024-03-01 11:00 -12\n").values.tolist() == [[-10], [-12]]
