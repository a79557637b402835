"""Parquet, JSON, workbooks, folders, and the limits on each."""

import gzip
import json
import zipfile
from datetime import date, datetime, time
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from neocort.core.errors import InputError
from neocort.files import ReadOptions, limits, list_tables, open_table

NOON = datetime(2025, 6, 2, 12)


def test_parquet_keeps_its_types(read, tmp_path):
    frame = pl.DataFrame(
        {
            "at": pl.Series([datetime(2025, 6, 2, 14)])
            .dt.replace_time_zone("Europe/Berlin")
            .dt.cast_time_unit("ns"),
            "unit": [7],
            "count": [2**60 + 1],
            "price": [Decimal("1.25")],
            "tags": [["a"]],
        }
    )
    frame.write_parquet(tmp_path / "a [1].parquet")
    table = read(tmp_path / "a [1].parquet", keys=("unit",), ignore=("tags",))
    assert (table.times, table.keys, table.rows) == ([NOON], [("7",)], [[2.0**60, 1.25]])
    assert table.frame.equals(frame)


def test_parquet_from_pandas_in_many_batches(read, tmp_path, small_batches):
    index = pd.date_range(NOON, periods=700, freq="min").repeat(2)[::-1]
    frame = pd.DataFrame(
        {"host": pd.Categorical(["a", "b"] * 700), "level": [1.5, float("inf")] * 700}, index
    )
    frame.to_parquet(tmp_path / "a.parquet")
    table = read(tmp_path / "a.parquet")
    assert (table.layout.keys, table.layout.newest_first) == (("host",), True)
    assert (table.times, table.values) == (index[::-1].tolist(), [None, 1.5] * 700)


def test_parquet_with_dates_and_times_of_day(read, tmp_path):
    pl.DataFrame({"day": [date(2025, 6, 2)], "time": [time(12)], "level": [1]}).write_parquet(
        tmp_path / "a.pq"
    )
    assert read(tmp_path / "a.pq").times == [NOON]


def test_damaged_parquet_is_refused(read, tmp_path):
    path = tmp_path / "a.parquet"
    pl.DataFrame({"level": range(100)}).write_parquet(path)
    with pytest.raises(InputError, match="not a readable Parquet file"):
        read(path.read_bytes()[:-30])


def test_json_lines_with_nesting_gaps_and_late_fields(read, small_batches):
    lines = ['{"ts": 1748865600, "cpu": {"user": 1}}'] * 200 + ["", '{"cpu": {"user": NaN}, "disk": "2.5"}']
    table = read("\n".join(lines))
    assert (table.layout.values, table.times[0], table.times[-1]) == (("cpu.user", "disk"), NOON, None)
    assert (table.rows[0], table.rows[-1]) == ([1, None], [None, 2.5])


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "wrap", [lambda rows: rows, lambda rows: {"data": rows}, lambda rows: {"ok": 1, "rows": rows}]
)
def test_a_json_list_of_records(read, wrap, indent):
    table = read(json.dumps(wrap([{"time": "2025-06-02T12:00:00", "level": 4}]), indent=indent))
    assert (table.times, table.values) == ([NOON], [4])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n{"a": \n', "line 2 is not a JSON object"),
        ('{"a": 1}\n{"a": 2}, {"a": 3}\n', "line 2 is not a JSON object"),
        ('{"a": 1}\n[1]\n', "line 2 is not a JSON object"),
        ('{"a": 1}\n{"a": 2}\n{"a": "3x"}\n', "line 3, column 'a': '3x'"),
        ('{"a": 1}\n' + '{"a":' * 5000 + "1" + "}" * 5000, "line 2"),
        ('{"data": {"resultType": "matrix", "result": [1]}}', "not the answer to a query for series"),
    ],
)
def test_bad_json_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.fixture
def workbook(tmp_path):
    """Write sheets, given as rows by their number, and return the path."""

    def write(**sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy hh:mm"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in rows.items():
                    sheet.write_row(number - 1, 0, row)
        return path

    return write


def test_a_workbook_with_a_cover_sheet_a_title_and_an_empty_row(read, workbook):
    data = {
        2: ["Report"],
        4: ["when", "level"],
        5: [NOON, 1.234567890123e-12],
        7: [NOON, 3],
        8: [NOON, "#N/A"],
    }
    path = workbook(cover={1: ["About"]}, data=data, other={1: ["depth"], 2: [9]})
    table = read(path)
    assert (table.times, table.values) == ([NOON] * 3, [1.234567890123e-12, 3, None])
    assert "sheet 'data'" in table.layout.description
    assert read(path, sheet="other").values == [9]
    with pytest.raises(InputError, match="there are 'cover', 'data', 'other'"):
        read(path, sheet="absent")


def test_a_workbook_with_times_of_day(read, workbook):
    assert read(workbook(data={1: ["Date", "Time", "level"], 2: [NOON.date(), time(12), 1]})).times == [NOON]


def test_a_bad_cell_in_a_workbook_has_its_row_number(read, workbook):
    with pytest.raises(InputError, match="row 6, column 'level'"):
        read(workbook(data={3: ["when", "level"], 4: [NOON, 1], 5: [NOON, 2], 6: [NOON, "0ops"]}))


def test_a_far_cell_is_refused_before_its_sheet_is_allocated(read, workbook):
    with pytest.raises(InputError, match="spans more than 20,000,000 cells"):
        read(workbook(data={1: ["level"], 1_000_000: [None] * 16_000 + [1]}))


def test_a_workbook_that_unpacks_too_far_is_refused(read, workbook, monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 2**20)
    path = workbook(data={1: ["level"], 2: [1]})
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2**20)
    with pytest.raises(InputError, match="unpacks to more than 1 MiB"):
        read(path)


def test_parquet_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PARQUET_CELLS", 10**6)
    pl.select(value=pl.repeat(1.0, 4 * 10**6)).write_parquet(tmp_path / "flat.parquet", row_group_size=10**7)
    with pytest.raises(InputError, match="200 for each of its bytes"):
        open_table(tmp_path / "flat.parquet", ReadOptions())


def test_a_huge_text_in_parquet_is_refused(read, tmp_path):
    notes = ["short", "x" * (limits.PARQUET_TEXT_BYTES + 1)]
    pl.DataFrame({"level": [1, 2], "^note$": notes}).write_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match=r"row 2, column .*note.* 4,194,304 bytes"):
        read(tmp_path / "a.parquet")


def test_gzip_that_unpacks_too_far_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "GZIP_BYTES", 2**20)
    with pytest.raises(InputError, match="200 times its size"):
        read(gzip.compress(b"1\n" * 2**21))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "a\n1\n" + "9" * (limits.LINE_CHARACTERS + 1), "line 3 is longer"),
        (lambda: "a,b\n" + "1,x\n" * 300 + '1,"' + ("x" * 1024 + "\n") * 2**12, "line 302"),
        (lambda: "a," * 10_001 + "\n" + "1," * 10_001, "more than 10,000 columns"),
        (lambda: "".join(f'{{"a{number}": 1}}\n' for number in range(10_001)), "more than 10,000 columns"),
    ],
)
def test_limits(read, make, message):
    with pytest.raises(InputError, match=message):
        read(make())


def test_the_tables_of_a_folder(tmp_path):
    tables = ["a.CSV", "b/c.jsonl.gz", "b/d/e.parquet", "f.xlsx"]
    for name in [*tables, "README.txt", "g.png", ".h.csv", ".git/i.csv", "~$f.xlsx"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert list_tables(tmp_path) == [tmp_path / name for name in tables]


def test_a_field_without_a_name_is_given_one(read, tmp_path):
    assert read('{"level": 1, "": 2.5}\n', values=("level", "column_2")).rows == [[1, 2.5]]
    pd.DataFrame({"level": [1], "": [2.5]}).to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet", values=("level", "column_2")).rows == [[1, 2.5]]
