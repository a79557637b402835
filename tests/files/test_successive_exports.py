"""One export of many: the earlier layout, inputs without rows, and a last line that may be cut short."""

import gzip
import io
import json
from dataclasses import asdict, replace
from datetime import datetime

import polars as pl
import pytest

from neocort.core.errors import InputError
from neocort.files import LastLine, Layout, NoRows, ReadOptions, open_stream, open_table


@pytest.fixture(params=["file", "stream"])
def opened(request, tmp_path):
    def opened(content, options=None, **more):
        data = content.encode() if isinstance(content, str) else content
        if request.param == "stream":
            return open_stream(io.BytesIO(data), options or ReadOptions(), pytest.fail, **more)
        (tmp_path / "export").write_bytes(data)
        return open_table(tmp_path / "export", options, pytest.fail, **more)

    return opened


def stored(layout):
    return Layout(**json.loads(json.dumps(asdict(layout))))


GERMAN = "Zeit;Nr;Ort;Werk;a;b\n" + "".join(
    f"{day}/03/2024;{2 * day + place};{town};Nord;{day % 3},5;{day * 7 % 5}\n"
    for day in range(20, 30)
    for place, town in enumerate(["Ulm", "Köln"])
)


def test_a_layout_says_how_cells_were_read(opened):
    layout = opened(GERMAN).layout
    assert (layout.date_order, layout.decimal, layout.labels) == ("dmy", ",", (("Werk", "Nord"),))
    assert stored(layout) == layout
    plain = opened("time,level\n1700000000000,1\n").layout
    assert (plain.date_order, plain.decimal, plain.time_unit) == (None, None, "ms")


def test_the_earlier_layout_settles_what_one_row_cannot(opened):
    earlier = stored(opened(GERMAN).layout)
    table = opened("b;a;Werk;Ort;Nr;Zeit\n;1.234;Süd;Ulm;99;01/04/2024\n", earlier=earlier)
    (batch,) = table.batches()
    assert (table.layout.keys, table.layout.values) == (("Ort",), ("a", "b"))
    assert (batch.times.tolist(), batch.values[0, 0]) == ([datetime(2024, 4, 1)], 1234)
    assert (table.layout.date_order, table.layout.decimal) == ("dmy", ",")


def test_evidence_and_options_win_over_the_earlier_layout(opened):
    earlier = opened(GERMAN).layout
    (batch,) = opened("Zeit;Ort;a;b\n04/13/2024;Ulm;1.5;2\n04/14/2024;Ulm;2.5;2\n", earlier=earlier).batches()
    assert (batch.times[0].item(), batch.values[0].tolist()) == (datetime(2024, 4, 13), [1.5, 2])
    assert (batch.layout.date_order, batch.layout.decimal) == ("mdy", ".")
    options = ReadOptions(date_order="mdy", keys=("Werk",), values=("b",))
    (batch,) = opened("Zeit;Werk;Ort;a;b\n01/04/2024;N;Ulm;1;2\n", options, earlier=earlier).batches()
    assert (batch.times.item().month, batch.layout.keys, batch.layout.values) == (1, ("Ort", "Werk"), ("b",))


@pytest.mark.parametrize(
    ("unit", "cell", "time"),
    [
        ("count", "45000", None),
        ("ms", "1500", datetime(1970, 1, 1, 0, 0, 1, 500_000)),
        ("s", "1735689600000", datetime(2025, 1, 1)),
    ],
)
def test_a_numeric_time_keeps_its_unit(opened, unit, cell, time):
    earlier = Layout("x", unit != "count", (), ("n",), time_unit=unit)
    (batch,) = opened(f"n,x\n1,{cell}\n", earlier=earlier).batches()
    assert (batch.layout.values, batch.times if time is None else batch.times.item()) == (("n",), time)


def test_a_label_under_which_times_now_repeat_is_a_further_key(opened):
    text = "Zeit;Werk;Ort;a;b\n01/04/2024;Nord;Ulm;1;2\n01/04/2024;Süd;Ulm;1;2\n"
    assert opened(text, earlier=opened(GERMAN).layout).layout.keys == ("Ort", "Werk")


def test_a_plain_table_must_keep_its_keys(opened):
    with pytest.raises(InputError, match="no column 'Ort', which told the series apart"):
        opened("Zeit;a;b\n01/04/2024;1;2\n", earlier=opened(GERMAN).layout)


INFLUX = "#group,false,false,false,false,true\n,result,table,_time,_value,host\n"


def test_a_label_that_no_series_has_is_empty(opened):
    earlier = Layout("_time", True, ("rack",), ("_value",))
    (batch,) = opened(INFLUX + ",,0,2024-01-01T00:00:00Z,1,a\n", earlier=earlier).batches()
    assert batch.keys.rows(named=True) == [{"rack": "", "host": "a"}]


FOOTERS = ["Total,0.00\n", "\nTotal,0.00\nExported by X\n", "Sum:,0\nAverage,\n", "No rows were found\n"]


@pytest.mark.parametrize(
    "text",
    ["", "\r\n", "time,level\n", "Report,2024-01-01\n\ntime,level\n", INFLUX]
    + [f"time,level\n{footer}" for footer in FOOTERS],
)
def test_text_without_rows(opened, text):
    with pytest.raises(NoRows, match=": has no data rows"):
        opened(text, earlier=Layout("time", True, (), ("level",)), last_line=LastLine())


def test_other_formats_without_rows(tmp_path):
    path, parquet = tmp_path / "export", io.BytesIO()
    pl.DataFrame(schema={"level": pl.Float64}).write_parquet(parquet)
    answer = b'{"status":"success","data":{"resultType":"matrix","result":[]}}'
    for data in (answer, b"[]", b'{"rows": []}', parquet.getvalue(), gzip.compress(b"")):
        path.write_bytes(data)
        with pytest.raises(NoRows):
            open_table(path, last_line=LastLine())


@pytest.mark.parametrize(
    ("head", "line", "encoding"),
    [
        ("time,place,level\n", '2024-03-0{},"K{}ln, Dom",52.92', "utf-8"),
        ("time,place,level\n", "2024-03-0{},K{}ln,52.92", "cp1252"),
        ("time\tplace\tlevel\n", "2024-03-0{}\tK{}ln\t52.92", "utf-16"),
        ("", '{{"time": "2024-03-0{}", "place": "K{}ln", "level": 52.92}}', "utf-8"),
        (INFLUX, ",,0,2024-03-0{}T00:00:00Z,52.92,K{}ln", "utf-8"),
    ],
)
@pytest.mark.parametrize("rows", [0, 2])
def test_a_last_line_is_held_back_however_it_is_cut(opened, head, line, encoding, rows):
    before = head + "".join(line.format(day + 1, "o") + "\n" for day in range(rows))
    last = line.format(9, "ö")
    whole = (before + last).encode(encoding)
    for size in range(len(before.encode(encoding)) + 2, len(whole) + 1):
        held = LastLine()
        try:
            values = [row for batch in opened(whole[:size], last_line=held).batches() for row in batch.values]
        except NoRows:
            values = []
        assert values == [52.92] * rows
        assert last.startswith(held.text or "")
    assert (held.text, held.row.times.tolist()) == (last, [datetime(2024, 3, 9)])
    assert held.row.values.tolist() == [[52.92]]


def test_a_held_line_is_read_once_it_is_ended_or_unchanged(opened):
    text, cut = "time,level\n2024-03-01,1\n", "2024-03-02,5"
    for ending, values, still in [("", [1, 5], None), ("2.92\n", [1, 52.92], None), ("2", [1], cut + "2")]:
        held = LastLine([cut, "2023-01-01,7"])
        batches = list(opened(text + cut + ending, last_line=held).batches())
        assert [value for batch in batches for value in batch.values[:, 0]] == values
        assert (held.found, held.text) == ({cut}, still)


@pytest.mark.parametrize(("last", "text"), [("2024-03-02", "2024-03-02"), ("# done", None), (" ", None)])
def test_a_last_line_that_is_no_row_yet(opened, last, text):
    held = LastLine()
    list(opened(f"time,level\n2024-03-01,1\n{last}", last_line=held).batches())
    assert held == replace(held, text=text, row=None)


@pytest.mark.parametrize("data", [gzip.compress(b"level\n1\n2", mtime=0), b'[{"level": 1}, {"level": 2}]'])
def test_what_cannot_be_appended_to_is_read_whole(tmp_path, data):
    (tmp_path / "export").write_bytes(data)
    assert sum(map(len, open_table(tmp_path / "export", last_line=LastLine()).batches())) == 2


def test_a_file_is_read_as_far_as_it_went_when_opened(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("level\n1\n2\n")
    table = open_table(path)
    path.write_text("level\n1\n2\n3\n")
    assert sum(map(len, table.batches())) == 2
    path.write_text("level\n")
    with pytest.raises(InputError, match="became shorter"):
        list(table.batches())
