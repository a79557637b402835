"""Dialects, headings, encodings and broken lines."""

import csv
import gzip
import io
import subprocess
import sys
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neocort.core.errors import InputError, ParameterError
from neocort.files import ReadOptions, open_table

TIMES = [datetime(2025, 1, 30) + timedelta(hours=hour) for hour in range(150)]
VALUES = [(hour * 37 % 101) / 4 - 5 for hour in range(150)]
HEADER = "when,level\n"
ROWS = "".join(f"{time},{value}\n" for time, value in zip(TIMES, VALUES, strict=True))
CLEAN = HEADER + ROWS

FORMS = {
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaced": CLEAN.replace(",", ", "),
    "quoted": '"' + CLEAN.rstrip().replace(",", '","').replace("\n", '"\n"') + '"\n',
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": HEADER + ROWS.replace("\n", ",\n"),
    "title": "Level report, January\n\n" + CLEAN,
    "details": "Exported,2025-02-06\nRows,150\nBy,me\n\n" + CLEAN,
    "comments": "# station 7\n# made by logger; version 2\n" + CLEAN,
    "dated title": "2025-02-06,Plant 4\n\n" + CLEAN,
    "closing comment": CLEAN + "# end of export\n",
    "group names": ",Tank\n" + CLEAN,
    "units": HEADER + "UTC,mm\n" + ROWS,
    "empty rows": CLEAN.replace("0\n2025-02-01", "0\n\n  \n,\n2025-02-01") + ",\n\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "two files joined": CLEAN.replace("2025-02-01 00", HEADER + "2025-02-01 00"),
    "row numbers": "".join(
        f"{row - 1 if row else ''},{line}\n" for row, line in enumerate(CLEAN.splitlines())
    ),
    "row names from R": HEADER + "".join(f"{row},{line}\n" for row, line in enumerate(ROWS.splitlines(), 1)),
    "columns reversed": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
    "newest first": HEADER + "".join(reversed(ROWS.splitlines(keepends=True))),
    "gzip": gzip.compress(CLEAN.encode()),
    "utf-16 big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
}


@pytest.mark.parametrize("batches", ["one", "many"])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_result(read, request, form, batches):
    if batches == "many":
        request.getfixturevalue("small_batches")
    table = read(FORMS[form])
    assert (table.layout.time, table.layout.values) == ("when", ("level",))
    assert (table.times, table.values) == (TIMES, VALUES)


def test_a_totals_row_is_left_out_and_reported(read):
    table = read(CLEAN + "Total,1234.5\n")
    assert table.values == VALUES
    assert "line 152 sums up" in table.warnings[0]


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("1.5\n2\n", ["value"], [[1.5], [2]]),
        ("Report\n\nlevel\n1\n", ["level"], [[1]]),
        ("NaN\n2\n", ["value"], [[None], [2]]),
        ("4,5\n1,7\n", ["column_1", "column_2"], [[4, 5], [1, 7]]),
        ("2025-01-01,4\n2025-01-02,1\n", ["column_1", "column_2"], [[4], [1]]),
        ("level\n1,5\n2,25\n3\n", ["level"], [[1.5], [2.25], [3]]),
        ("tank level\n\n1\n\n3\n\n\n", ["tank level"], [[None], [1], [None], [3]]),
        ("level\n\n1\n\n2\n\n3\n\n", ["level"], [[1], [2], [3]]),
        ("# a b\n 4.5   1\n 2.5  12\n", ["a", "b"], [[4.5, 1], [2.5, 12]]),
        ("0,1\n0.5,0.25\n0.75,0.5\n", ["0", "1"], [[0.5, 0.25], [0.75, 0.5]]),
        ("date,2023,2024\n2025-01-01,4,5\n", ["date", "2023", "2024"], [[4, 5]]),
        ("a,a\n4,5\n", ["a", "a_2"], [[4, 5]]),
        ("a,b\n,\nNA,NA\n4,5\n", ["a", "b"], [[None, None], [4, 5]]),
        ("a,b\n-,-\n4,5\n", ["a", "b"], [[4, 5]]),
        ("a,b\n4,5\n6\n", ["a", "b"], [[4, 5], [6, None]]),
    ],
)
def test_small_tables(read, text, columns, rows):
    table = read(text)
    assert (table.frame.columns, table.rows) == (columns, rows)


def test_a_long_gap_in_a_single_column_keeps_its_rows(read, small_batches):
    assert read("level\n1\n" + "\n" * 300 + "2\n" + "\n" * 300).values == [1, *[None] * 300, 2]


@pytest.mark.parametrize("line", [2, 3, 100, 151])
@pytest.mark.parametrize(("column", "name"), [(0, "when"), (1, "level")])
def test_a_bad_cell_is_named(read, small_batches, line, column, name):
    rows = [row.split(",") for row in CLEAN.splitlines()]
    rows[line - 1][column] = "0ops"
    with pytest.raises(InputError, match=rf"table\.csv: line {line}, column '{name}': '0ops'"):
        read("".join(",".join(row) + "\n" for row in rows))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no data rows"),
        (HEADER, "no data rows"),
        ("name,place\nann,here\nbob,there\n", "no numeric column"),
        (CLEAN + "2025-03-01,1,2\n", "line 152 has 3 cells"),
        (CLEAN + '2025-03-01,"1\n2025-03-02,2\n', "line 152 opens a quote"),
        (CLEAN.encode("utf-16-le"), "--encoding utf-16-le"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (b"\x89PNG\r\n\x1a\n\x81\x8d\x00", "--encoding"),
    ],
)
def test_refusals_name_their_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: cannot be read: No such file"):
        open_table(tmp_path / "absent.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("word", ["é", "Zähler", "°C", "µs", "São Tomé €", "Œuvre"])
def test_the_first_accent_may_come_late(read, small_batches, encoding, word):
    text = "level,note\n" + "1.5,plain\n" * 500 + f"2,{word}\n"
    assert read(text.encode(encoding), ignore=("note",)).frame["note"][-1] == word


def test_options_override_what_would_be_found(read):
    table = read("уровень:b\n1,5:2\n".encode("cp1251"), encoding="cp1251", separator=":")
    assert (table.layout.values, table.rows) == (("уровень", "b"), [[1.5, 2]])


def test_a_wrong_encoding_names_the_line(read):
    with pytest.raises(InputError, match="line 3 is not utf-8 text"):
        read(b"a,b\n1,x\n2,\xe4\n", encoding="utf-8")


@pytest.mark.parametrize(
    "option",
    [
        {"encoding": "rot13"},
        {"encoding": "utf-7"},
        {"separator": "ab"},
        {"decimal": ";"},
        {"date_order": "x"},
        {"time_unit": "y"},
    ],
)
def test_impossible_options_are_refused(option):
    with pytest.raises(ParameterError, match="--" + next(iter(option)).replace("_", "-")):
        ReadOptions(**option)


NOTES = st.text(st.sampled_from('ab ,;"\n\t|=é日'), max_size=6).map(lambda note: f"x{note}")


@given(
    notes=st.lists(NOTES, min_size=1, max_size=8),
    repeats=st.sampled_from([1, 30]),
    separator=st.sampled_from(",;\t|"),
)
def test_any_text_cell_survives(read, notes, repeats, separator):
    notes = (notes * repeats)[:150]
    file = io.StringIO()
    rows = [("when", "note", "level"), *zip(TIMES, notes, VALUES, strict=False)]
    csv.writer(file, delimiter=separator).writerows(rows)
    table = read(file.getvalue(), ignore=("note",))
    assert table.frame["note"].to_list() == notes
    assert table.values == VALUES[: len(notes)]


def test_quoted_line_ends_may_straddle_blocks(read, small_batches):
    table = read("level,note\n" + "".join(f'{row % 7},"a\nb\n\nc"\n' for row in range(500)), ignore=("note",))
    assert table.frame["note"].to_list() == ["a\nb\n\nc"] * 500


def test_a_stray_quote_swallows_no_rows(read):
    table = read("level,note\n" + '1,5" disk\n2,plain\n' * 100, ignore=("note",))
    assert table.frame["note"].to_list() == ['5" disk', "plain"] * 100


@pytest.mark.parametrize(
    "name", ["^a.*$", "*", "a ", 'say "hi"', "a,b", "line", "日本語", "x^", "p99", "5xx"]
)
def test_column_names_survive_exactly(read, name):
    file = io.StringIO()
    csv.writer(file).writerows(
        [("when", name), *zip(reversed(TIMES), [f"{value} ms" for value in VALUES], strict=True)]
    )
    table = read(file.getvalue())
    assert (table.frame.columns, len(table.values)) == (["when", name], 150)


@pytest.mark.parametrize("remark", ["", "# A comment keeps Polars from reading these lines.\n"])
def test_a_cell_may_be_longer_than_the_csv_module_allows(read, remark):
    limit = csv.field_size_limit()
    note = "x" * (limit + 1)
    table = read(f"level,note\n1,short\n{remark}2,{note}\n", ignore=("note",))
    assert (table.frame["note"].to_list(), csv.field_size_limit()) == (["short", note], limit)


def test_the_limit_of_the_csv_module_and_ours_do_not_affect_each_other():
    program = """
import csv, importlib, io, pkgutil
csv.field_size_limit(5)
import neocort
for module in pkgutil.iter_modules(neocort.__path__, "neocort."):
    if module.ispkg:
        importlib.import_module(module.name)
from neocort.files import ReadOptions, open_stream
table = open_stream(io.BytesIO(b"pressure\\n1234.5678\\n"), ReadOptions(), print)
print(next(table.batches()).values.item(), csv.field_size_limit())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["1234.5678", "5"]


@pytest.mark.parametrize(
    ("separator", "level", "tags"),
    [(",", "1.5", "a|b|c|d|e"), (";", "1,5", "x,y,z,w"), ("\t", "1,5", "Hall 3, 5"), ("|", "1,5", "a;b;c;d")],
)
def test_a_separator_within_every_row_s_text_splits_nothing(read, separator, level, tags):
    rows = [("when", "level", "tags"), *((str(time), level, tags) for time in TIMES)]
    table = read("Plant 4\n" + "".join(separator.join(row) + "\n" for row in rows), ignore=("tags",))
    assert (table.values, table.frame["tags"].to_list()) == ([1.5] * 150, [tags] * 150)


@pytest.mark.parametrize("filler", ["", ",,", " ,\xa0,", ",when,level"])
def test_filler_is_found_beside_a_column_without_a_name(read, filler):
    lines = [",when,level", *(f",{line}" for line in ROWS.splitlines())]
    assert read("\n".join([*lines[:90], filler, *lines[90:]]) + "\n").values == VALUES
