"""Results in each format, and what becomes of an earlier output."""

import csv
import io
import re
import resource
import signal
from contextlib import contextmanager
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neocort.core.errors import InputError
from neocort.files import OutputError, ReadOptions, open_table, open_writer, output_name
from neocort.files.writing.rendering import Delimited

NAMES = ["out.csv", "out.tsv", "out.csv.gz", "out.jsonl", "out.ndjson.gz", "out.parquet"]


def rows(start, stop):
    return pl.DataFrame({"level": np.arange(start, stop) + 0.5, "note": ["x"] * (stop - start)})


def levels(start, stop):
    return rows(start, stop)["level"].to_list()


def as_csv(frame):
    output = io.BytesIO()
    with open_writer(output) as writer:
        writer.write_frame(frame)
    return output.getvalue().decode()


def write(path, *frames, **options):
    with open_writer(path, **options) as writer:
        for frame in frames:
            writer.write_frame(frame)
        return writer.checkpoint()


def fail_after(path, frame, **options):
    with open_writer(path, **options) as writer:
        writer.write_frame(frame)
        raise KeyboardInterrupt


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("step", [1, -1])
def test_a_table_is_written_in_its_own_order(read, tmp_path, small_batches, name, step):
    source = tmp_path / "in.csv"
    times = [datetime(2025, 1, 1) + timedelta(hours=hour) for hour in range(300)]
    source.write_text("when,level\n" + "".join(f"{time},{time.hour}\n" for time in times[::step]))
    table = open_table(source)
    with open_writer(tmp_path / name, newest_first=table.layout.newest_first) as writer:
        for batch in table.batches():
            writer.write(batch, {"half": batch.values[:, 0] / 2})
    written = read(tmp_path / name)
    assert (written.layout.newest_first, written.times) == (step < 0, times)
    assert written.rows == [[time.hour, time.hour / 2] for time in times]


def test_typed_formats_get_numbers_and_instants_and_no_column_is_lost(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("when,host,alert,input_alert\n2025-01-01T01:00:00+01:00,007,1.5,2\n")
    with open_writer(tmp_path / "out.parquet") as writer:
        for batch in open_table(source, ReadOptions(keys=("host",))).batches():
            writer.write(batch, {"alert": [0], "score": np.array([np.nan])})
    assert pl.read_parquet(tmp_path / "out.parquet").row(0, named=True) == {
        "when": datetime(2025, 1, 1, tzinfo=UTC),
        "host": "007",
        "input_input_alert": 1.5,
        "input_alert": 2,
        "alert": 0,
        "score": None,
    }


@pytest.mark.parametrize("repeats", [1, 20])
@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "-1\n=2"])
def test_formulas_stay_text(text, repeats):
    written = as_csv(pl.DataFrame({text: [text] * repeats, "number": ["-1.5e3"] * repeats, "float": -2.5}))
    header, *body = csv.reader(io.StringIO(written, newline=""))
    assert (header[0], body) == (f"'{text}", [[f"'{text}", "-1.5e3", "-2.5"]] * repeats)


@given(
    text=st.none() | st.text(st.sampled_from('a1 ,"\n\r=-.é'), max_size=5),
    number=st.none() | st.floats(),
    single=st.floats(width=32),
    instant=st.datetimes(),
)
def test_one_row_is_written_as_it_is_among_many(text, number, single, instant):
    schema = {
        "text": pl.String,
        "number": pl.Float64,
        "single": pl.Float32,
        "at": pl.Datetime,
        "flag": pl.Boolean,
    }
    row = pl.DataFrame([(text, number, single, instant, True)], schema, orient="row")
    header, line = as_csv(row).split("\n", 1)
    assert as_csv(pl.concat([row] * 20)) == f"{header}\n{line * 20}"


def test_every_stored_type_can_be_written_as_text():
    frame = pl.DataFrame(
        {"a": [date(2025, 1, 2)], "b": [time(3)], "c": [timedelta(seconds=4)], "d": [[5]], "e": [b"\xff"]}
    )
    assert as_csv(frame) == "a,b,c,d,e\n2025-01-02,03:00:00,PT4S,[5],ff\n"


def test_no_rows_still_give_a_header():
    assert as_csv(rows(0, 1).clear()) == "level,note\n"


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("keep", [None, "all"])
def test_a_failed_run_leaves_the_earlier_output_whole(tmp_path, name, keep):
    path = tmp_path / name
    write(path, rows(0, 5))
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        fail_after(path, rows(5, 500), keep=keep)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@pytest.mark.parametrize("name", NAMES)
def test_earlier_rows_are_kept_up_to_a_mark(read, tmp_path, name):
    path = tmp_path / name
    mark = write(path, rows(0, 5), rows(5, 400), keep="all")
    write(path, rows(400, 410), keep="all")
    assert read(path).values == levels(0, 410)
    write(path, rows(400, 403), keep=mark)
    assert read(path).values == levels(0, 403)


@pytest.mark.parametrize("name", NAMES)
def test_rows_before_a_checkpoint_survive_a_failure(read, tmp_path, name):
    def run():
        with open_writer(tmp_path / name, keep="all") as writer:
            for start in (0, 5):
                writer.write_frame(rows(start, start + 5))
                writer.checkpoint()
            writer.write_frame(rows(10, 15))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run()
    assert read(tmp_path / name).values == levels(0, 10)


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl.gz"])
def test_text_grows_in_place_and_loses_a_torn_end(read, tmp_path, name):
    path = tmp_path / name
    mark = write(path, rows(0, 5), keep="all")
    inode = path.stat().st_ino
    with path.open("ab") as file:
        file.write(path.read_bytes()[:7])
    write(path, rows(5, 7), keep=mark)
    assert (read(path).values, path.stat().st_ino) == (levels(0, 7), inode)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("keep", ["all", 1])
def test_rows_are_not_added_under_other_columns(tmp_path, name, keep):
    path = tmp_path / name
    mark = write(path, rows(0, 5), keep="all")
    write(path, rows(5, 9), keep="all")
    before = path.read_bytes()
    with pytest.raises(InputError, match="does not have the columns"):
        write(path, rows(9, 10).rename({"note": "other"}), keep=keep if keep == "all" else mark)
    assert path.read_bytes() == before


def test_parquet_widens_a_column_to_hold_new_rows(tmp_path):
    write(tmp_path / "out.parquet", pl.DataFrame({"level": [1]}))
    write(tmp_path / "out.parquet", pl.DataFrame({"level": [1.5]}), keep="all")
    assert pl.read_parquet(tmp_path / "out.parquet")["level"].to_list() == [1, 1.5]


@contextmanager
def files_of_at_most(size):
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limit[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("keep", [None, "all"])
def test_a_full_disk_is_one_clear_error(tmp_path, name, keep):
    path = tmp_path / name
    write(path, rows(0, 5000))
    before = path.read_bytes()
    with (
        pytest.raises(OutputError, match=f"{name}: cannot be written: .*too large"),
        files_of_at_most(len(before) + 99),
    ):
        write(path, rows(5000, 5400), *[rows(5400, 20_000)] * (keep is None), keep=keep)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@pytest.mark.parametrize(("name", "message"), [("out.xlsx", r"\.csv"), ("absent/out.csv", "No such file")])
def test_an_impossible_output_is_refused_at_once(tmp_path, name, message):
    with pytest.raises(OutputError, match=message), open_writer(tmp_path / name):
        pytest.fail("the output was opened")


def test_names_in_a_folder_of_results():
    names = [output_name(Path(name)).name for name in ("a.csv.gz", "a.parquet", "a.xlsx", "a.json")]
    assert names == ["a.csv.gz", "a.parquet", "a.xlsx.csv", "a.json.csv"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("odd", ["^{}.*$", "{} (°C), *", '"{}"'])
def test_odd_column_names_pass_through_every_format(read, tmp_path, name, odd):
    columns = [odd.format(role) for role in ("when", "host", "level")]
    cells = [(f"{28 - row // 2}.01.2025", "=ab"[row % 2 :], f"{row % 5},5") for row in range(40)]
    with (tmp_path / "in.csv").open("w", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *cells])
    table = open_table(tmp_path / "in.csv")
    with open_writer(tmp_path / name, newest_first=True) as writer:
        for batch in table.batches():
            writer.write(batch, {})
    written = read(tmp_path / name)
    assert (written.frame.columns, written.values) == (columns, [row % 5 + 0.5 for row in range(40)][::-1])


@given(st.text(' \t\r\n"=+-@,.e1x', min_size=1, max_size=5), st.sampled_from(",\t"), st.booleans())
@settings(max_examples=400)
def test_exactly_the_cells_that_a_spreadsheet_would_run_get_an_apostrophe(text, separator, first):
    frame = pl.DataFrame({"a": [text if first else "1"], "b": ["1" if first else text]})
    (row,) = csv.reader(
        io.StringIO(Delimited(separator).rows(frame).decode(), newline=""), delimiter=separator
    )
    signed = re.fullmatch(r" *[-+](1+\.?1*|\.1+)(e[-+]?1+)? *", text)
    runs = text[0] in "\t\r" or (text.lstrip(" ")[:1] in tuple("=+-@") and not signed)
    assert row[not first] == "'" * runs + text
