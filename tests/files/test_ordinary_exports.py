"""Exports as real programs write them, with closing text, words, periods and unusual types."""

import io
import json
import os
import pty
import uuid
import zipfile
from datetime import datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from PIL import Image

from neocort.core.errors import InputError
from neocort.files import ReadOptions, open_stream, open_writer, read_image
from neocort.files.whole import read_columns

START = datetime(2025, 1, 1)
DAYS = [START + timedelta(days=day) for day in range(30)]
LEVELS = [day * 37 % 11 + 0.5 for day in range(30)]
CLEAN = "day,level\n" + "".join(f"{day:%F},{level}\n" for day, level in zip(DAYS, LEVELS, strict=True))


def live(text):
    warnings = []
    batches = list(open_stream(io.BytesIO(text.encode()), ReadOptions(), warnings.append).batches())
    return batches[0].layout, np.concatenate([batch.values[:, 0] for batch in batches]).tolist(), warnings


@pytest.mark.parametrize("spelling", ["%d.%m.%y", "%d/%m/%y", "%m/%d/%y", "%y-%m-%d"])
def test_the_order_that_keeps_the_rows_in_order_wins(read, spelling):
    days = [
        datetime(*day)
        for day in [(2022, 10, 27), (2022, 12, 19), (2022, 12, 22), (2024, 8, 10), (2024, 9, 1)]
    ]
    assert read("day,level\n" + "".join(f"{day:{spelling}},1\n" for day in days)).times == days


@pytest.mark.parametrize(
    "footer",
    [
        ",\nExported by a meter app 2.0,\nThank you for using it,\n",
        "End",
        "Thank you, and goodbye, dear customer\n",
        "\nRows exported,30\nCreated,2025-02-01\n",
        "Min,0.5\nMax,10.5\nAverage:,5\nStd,3\n",
        "------\n30 rows selected.\n",
    ],
)
def test_what_follows_the_data_is_left_out_and_said(read, small_batches, footer):
    table = read(CLEAN + footer)
    assert (table.times, table.values) == (DAYS, LEVELS)
    assert table.warnings[-1].endswith("left out")


def test_a_last_row_is_no_footer(read):
    assert read(CLEAN + "2025-01-31,no data at all\n").values == [*LEVELS, None]
    assert read("level\n1\n2\n3\nunavailable\n").values == [1, 2, 3, None]
    with pytest.raises(InputError, match=r"line 32, column 'day'.*; correct or empty the cell$"):
        read(CLEAN + "tomorrow,5\n")


def test_totals_on_a_stream_are_left_out():
    assert live(CLEAN + "Total,165\n")[1:] == (
        LEVELS,
        ["standard input: line 32 sums up the others; left out"],
    )


@pytest.mark.parametrize(
    "spelling",
    [
        "{0:%F %R} to {1:%F %R}",
        "{0:%d.%m.%Y %R} - {1:%d.%m.%Y %R} (CET/CEST)",
        "{0:%F}\u2013{1:%F}",
        "{0:%d %b %Y} - {1:%d %b %Y}",
        "{0:%F %R} - 23:59",
        "{0:%FT%TZ}/{1:%FT%TZ}",
        "von {0:%d.%m.%Y} bis {1:%d.%m.%Y}",
    ],
)
def test_a_period_stands_for_its_start(read, spelling):
    rows = "".join(f"{spelling.format(day, day + timedelta(1))},1\n" for day in DAYS)
    assert read("period,level\n" + rows).times == DAYS


@pytest.mark.parametrize("count", [3, 90])
def test_words_among_numbers_are_missing_and_counted(read, count):
    words = ["unavailable", "E42", "no signal"] * (count // 3)
    table = read("room,state\n" + "".join(f"a,{cell}\n" for cell in [*words, *LEVELS]))
    assert table.values == [None] * count + LEVELS
    (warning,) = table.warnings
    assert (
        f"{count} words in place of numbers ('unavailable', 'E42', 'no signal'; the first on line 2)"
        in warning
    )


def test_a_word_on_a_stream_is_reported_once_and_counted_at_the_end():
    first, last = live("level\n1\n2\noff\n3\noff\n")[2]
    assert "line 4, column 'level': 'off'" in first
    assert "2 words" in last


def test_labels_hold_no_words_and_their_messages_advise_no_option_that_evaluate_lacks(tmp_path):
    path = tmp_path / "labels.csv"
    for text, message in [
        ("label\n0\n0\nx\n", "'x'.*write numbers"),
        ("day,label\n01/02/2024,1\n", "ISO 8601"),
    ]:
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            read_columns(path, ["label"], None)


def polled(name, labels, level, step=20):
    rows = [
        f"{START + timedelta(seconds=step * row + row % 2)},{labels[row % len(labels)]},{level(row)}\n"
        for row in range(300)
        if row % 41
    ]
    return f"time,{name},level\n" + "".join(rows)


@pytest.mark.parametrize(
    ("name", "labels", "gap"),
    [
        ("id", [1, 2, 3], 0),
        ("sensorId", [17, 4], 0),
        ("Device No.", range(8), 0),
        ("where", ["in", "out", "up"], 50),
    ],
)
def test_labels_that_take_turns_are_a_key(read, name, labels, gap):
    layout = read(polled(name, labels, lambda row: gap * (row % len(labels)) + row * 37 % 11 / 7)).layout
    assert (layout.keys, layout.values) == ((name,), ("level",))


@pytest.mark.parametrize(
    ("name", "labels", "step"),
    [("hour", range(24), 3600), ("phase", [1, 2, 3], 20), ("weekday", "MTWtFSs", 86_400)],
)
def test_a_measurement_or_a_weekday_that_cycles_is_no_key(read, name, labels, step):
    assert read(polled(name, labels, lambda row: 50 * (row % len(labels)), step)).layout.keys == ()


@pytest.mark.parametrize("stored", [True, False])
def test_uuids_are_keys(read, tmp_path, stored):
    ids = [uuid.UUID(int=7), uuid.UUID("12345678-1234-4234-8234-1234567890e1")] * 30
    cells = pa.array([each.bytes for each in ids], pa.binary(16)) if stored else list(map(str, ids))
    pq.write_table(pa.table({"time": sorted(DAYS * 2), "unit": cells, "level": LEVELS * 2}), tmp_path / "t")
    assert read(tmp_path / "t").keys == [(str(each),) for each in ids]


@pytest.mark.parametrize("frequency", ["Y", "Y-JUN", "Q", "Q-FEB", "M", "W", "W-WED", "D", "h", "15min", "s"])
def test_pandas_periods_in_parquet(read, tmp_path, frequency):
    periods = pd.period_range("1968-05-15", periods=30, freq=frequency)
    pd.DataFrame({"level": LEVELS}, periods).to_parquet(tmp_path / "t")
    assert read(tmp_path / "t").times == periods.start_time.tolist()


def test_a_zone_that_is_an_offset_in_parquet(read, tmp_path):
    times = pd.DatetimeIndex(DAYS, tz="UTC").tz_convert(timezone(-timedelta(hours=3, minutes=30)))
    pd.DataFrame({"time": times, "level": LEVELS}).to_parquet(tmp_path / "t")
    table = read(tmp_path / "t")
    assert (table.times, table.frame["time"].dtype.time_zone) == (DAYS, "UTC")
    assert not any(name.startswith("POLARS_IGNORE") for name in os.environ)


def test_a_workbook_of_1904_with_a_hidden_sheet_and_a_new_error(read, tmp_path):
    written = io.BytesIO()
    with xlsxwriter.Workbook(written, {"date_1904": True}) as book:
        lookup, sheet = book.add_worksheet("lookup"), book.add_worksheet("data")
        lookup.write_column(0, 0, ["rate", 1, 2, 3, 4])
        sheet.activate()
        lookup.hide()
        sheet.write_row(0, 0, ["date", "time", "level"])
        sheet.write_column(1, 0, DAYS, book.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.write_column(1, 1, [0.25] * 30, book.add_format({"num_format": "hh:mm"}))
        sheet.write_column(1, 2, LEVELS)
        sheet.write_formula(30, 2, "=A1:A9", None, "#N/A")
    with zipfile.ZipFile(written) as parts, zipfile.ZipFile(tmp_path / "t", "w") as archive:
        for name in parts.namelist():
            archive.writestr(name, parts.read(name).replace(b"#N/A", b"#SPILL!"))
    table = read(tmp_path / "t")
    assert (table.times, table.values) == ([day.replace(hour=6) for day in DAYS], [*LEVELS[:-1], None])
    assert read(tmp_path / "t", sheet="lookup").values == [1, 2, 3, 4]


def test_stored_numbers_beside_typed_decimal_commas(read, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t") as book:
        sheet = book.add_worksheet()
        for place, row in enumerate(
            [["a", "b", "c"], ["7,5", "2.034", 2.034], [2.5, "17", 1.125], ["1,25", "3", 1.001]]
        ):
            sheet.write_row(place, 0, row)
    assert read(tmp_path / "t").rows == [[7.5, 2034, 2.034], [2.5, 17, 1.125], [1.25, 3, 1.001]]


def test_tags_of_pivoted_influx_tables_are_keys(read):
    rows = "".join(
        f",_result,{row // 15},{DAYS[row]:%FT%TZ},{'ab'[row // 15]},{LEVELS[row]},8\n" for row in range(30)
    )
    layout = read(",result,table,_time,host,user,cores\n" + rows).layout
    assert (layout.keys, layout.values) == (("host",), ("user", "cores"))


@pytest.mark.parametrize("types", ["", "#datatype,string,long,dateTime:RFC3339,{},string\n"])
def test_an_influx_field_of_text_is_left_out_and_said(read, types):
    text = "".join(
        types.format(kind)
        + f",result,table,_time,_value,_field\n,,{table},2024-01-01T00:00:00Z,{cell},{field}\n\n"
        for table, (kind, cell, field) in enumerate([("string", "3 days", "age"), ("double", 5, "load")])
    )
    table = read(text)
    for values, (warning,) in [(table.values, table.warnings), live(text)[1:]]:
        assert values == [5]
        assert "the field 'age' holds text" in warning


@pytest.mark.parametrize(
    "above", ["", "#datatype,string,long\n", ",result,table,_time,_value\n,,0,2024-01-01,1\n\n"]
)
def test_an_error_from_influx_is_no_data(read, above):
    for reader in (read, live):
        with pytest.raises(InputError, match="error from InfluxDB: 'Failed'"):
            reader(above + ",error,reference\n,Failed,897\n")


@pytest.mark.parametrize("form", [{}, {"sort_keys": True}, {"indent": 1}])
@pytest.mark.parametrize("samples", [3, 60_000])
def test_prometheus_in_any_key_order_from_a_file_or_a_stream(read, form, samples):
    values = [[1_700_000_000 + row, str(row % 7)] for row in range(samples)]
    result = [
        {"metric": {"job": "a"}, "values": values},
        {"metric": {}, "histograms": [[1, {"count": "1"}]] * 2},
    ]
    text = json.dumps(
        {"status": "success", "data": {"resultType": "matrix", "result": result}, "warnings": ["partial"]},
        **form,
    )
    table = read(text)
    for layout, values, warnings in [(table.layout, table.values, table.warnings), live(text)]:
        assert (layout.keys, values) == (("job",), [row % 7 for row in range(samples)])
        assert ["'partial'" in warnings[0], "2 histogram samples" in warnings[1]] == [True, True]


def test_a_record_with_a_list_is_no_document(read):
    text = '{"time": "2024-01-01", "level": 5, "tags": [{"id": 1}]}\n'
    assert read(text).values == live(text)[1] == [5]


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_rotated_tiff_is_upright(tmp_path, mode):
    pixels = np.arange(24 * 40, dtype=np.uint8).reshape(24, 40)
    Image.fromarray(np.rot90(pixels)).convert(mode).save(tmp_path / "t.tif", tiffinfo={0x0112: 6})
    assert read_image(tmp_path / "t.tif").tolist() == pixels.tolist()


def test_no_escape_code_reaches_a_terminal():
    frame = pl.DataFrame({"\x1b[2J": ["a\x1b]0;title\x07\x9bb\u202e"]})
    screen, device = pty.openpty()
    with (
        os.fdopen(screen, "rb", 0) as shown,
        os.fdopen(device, "wb") as terminal,
        open_writer(terminal) as writer,
    ):
        writer.write_frame(frame)
        assert shown.readline() + shown.readline() == b"\\x1b[2J\r\na\\x1b]0;title\\x07\\x9bb\\u202e\r\n"
    with open_writer(piped := io.BytesIO()) as writer:
        writer.write_frame(frame)
    assert piped.getvalue().decode() == frame.write_csv()
