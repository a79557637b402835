"""What `neocort detect` tells of bands, incidents, recoveries and missing values, and its controls."""

import gzip
import time
from signal import SIGKILL

import numpy as np
import pandas as pd
import polars as pl
import pytest

from neocort import Detector
from neocort.jobs.output import Output
from tests.jobs import victim
from tests.jobs.commands import Cron, detect, neocort, refusal, saved

ROWS, RISE, FALL = 2000, 1000, 1600
TIMES = pd.date_range("2024-03-26", periods=ROWS, freq="5min", tz="Europe/Berlin")
BAND = ["expected", "lower", "upper"]


def stream(seed=0, **more):
    values = np.random.default_rng(seed).normal(250, 2, ROWS).round(2)
    values[RISE : RISE + 3] += 100
    values[FALL : FALL + 20] = np.random.default_rng(seed).normal(20, 2, 20).round(2)
    times = [each.isoformat() for each in TIMES]
    return pl.DataFrame(
        {"time": times, **{name: [cell] * ROWS for name, cell in more.items()}, "load": values}
    )


def fleet():
    both = pl.concat([stream(host="=a"), stream(1, host="b")]).with_row_index()
    return both.sort(pl.col("index") % ROWS, maintain_order=True).drop("index")


def blank_from(frame, row):
    return frame.with_columns(load=pl.when(pl.int_range(pl.len()) < row).then("load"))


def faults(table):
    return [row for row in (RISE, FALL) if table["alert"][row : row + 3].sum()]


def utc(row):
    return TIMES[row].tz_convert("UTC").strftime("%Y-%m-%dT%H:%M:%SZ")


def read(path):
    if path.suffix == ".parquet":
        return pl.read_parquet(path)
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if path.suffix == ".jsonl":
        return pl.read_ndjson(data, infer_schema_length=None)
    return pl.read_csv(data, separator="\t" if path.suffix == ".tsv" else ",", infer_schema_length=None)


@pytest.fixture
def cron(tmp_path):
    return Cron(tmp_path)


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet"])
def test_the_band_keeps_its_digits(tmp_path, name):
    frame = stream().with_columns(load=8e9 + (2048 * (pl.col("load") - 250)).round())
    detect(saved(frame, tmp_path / "in.csv"), "-o", tmp_path / name)
    many = Detector().run(frame["load"].to_numpy(), TIMES)
    np.testing.assert_array_equal(
        read(tmp_path / name)[BAND].to_numpy().T, [getattr(many, part) for part in BAND]
    )


def test_an_inputs_own_columns_keep_their_names(tmp_path):
    table = detect(saved(stream(upper=300), tmp_path / "in.csv"), "--ignore", "upper").table
    assert table.columns[-3:] == [f"anomaly_{part}" for part in BAND]
    assert table["upper"].unique().to_list() == [300]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.jsonl", "out.parquet"])
def test_an_output_that_has_no_band_yet_goes_on(tmp_path, monkeypatch, name):
    cron, whole, write = Cron(tmp_path, name), stream(note='two\n"lines"'), Output.write
    with monkeypatch.context() as patch:
        patch.setattr(
            Output,
            "write",
            lambda o, rows, columns, wanted: write(o, rows, dict([*columns.items()][:4]), wanted),
        )
        cron.run(whole[:600], options=["--ignore", "note"])
    before = read(cron.output)
    cron.run(whole[:900], whole, options=["--ignore", "note"])
    after = read(cron.output)
    assert (
        after[:600]
        .drop(BAND)
        .fill_null("")
        .equals(before.with_columns(cause=pl.col("cause").cast(pl.String)).fill_null(""))
    )
    assert (after.height, after["upper"][:600].count(), after["upper"][600:].null_count()) == (ROWS, 0, 0)


def test_the_table_has_a_row_for_each_incident(tmp_path):
    rows = detect(
        saved(fleet()[: 2 * (FALL + 10)], tmp_path / "in.csv"), "--incidents", tmp_path / "i.csv"
    ).table
    table = read(tmp_path / "i.csv")
    assert " ".join(table.columns) == "host start end ongoing severity fields seen expected cause peak"
    assert table["cause"].to_list() == rows.filter(alert=1)["cause"].to_list()
    last = table.filter(start=utc(FALL))
    assert last["host", "end", "ongoing", "fields"].rows() == [
        (host, utc(FALL + 9), 1, "load") for host in ("'=a", "b")
    ]
    assert table.filter(start=utc(RISE))["ongoing"].to_list() == [0, 0]
    assert (last["seen"] < 30).all()
    assert (last["expected"] > 200).all()


def test_the_table_is_the_same_across_runs_from_a_pipe_and_on_threads(cron, tmp_path):
    whole, tables = fleet(), [tmp_path / f"{name}.csv" for name in "abc"]
    rows = cron.at_once(whole, "--incidents", tables[0], "--workers", 2)
    cron.run(whole[: 2 * RISE + 2])
    cron.run(
        *(whole[: 2 * row] for row in (1500, FALL + 5, FALL + 5, ROWS, ROWS)),
        options=["--incidents", tables[1]],
    )
    piped = detect("-", "--key", "host", "--incidents", tables[2], stdin=whole.write_csv()).table
    assert tables[0].read_text() == tables[1].read_text() == tables[2].read_text()
    assert cron.table.equals(rows)
    assert piped.equals(rows)
    assert not neocort("state", "forget", cron.state, "--key", "b").status
    cron.run(whole, options=["--incidents", tables[1]])
    assert tables[0].read_text() == tables[1].read_text()


def test_an_incident_among_late_rows_is_in_the_table_once(cron, tmp_path):
    whole, options = stream(), ["--incidents", tmp_path / "i.csv"]
    cron.run(pl.concat([whole[: RISE - 5], whole[RISE + 60 : 1200]]), whole[:1300], whole, options=options)
    table = read(tmp_path / "i.csv")
    assert table["start"].to_list().count(utc(RISE)) == 1
    assert (table.height, table["ongoing"].sum()) == (cron.table["alert"].sum(), 0)


def test_a_folders_table_keeps_the_incidents_of_a_file_that_is_gone(tmp_path):
    saved(stream(), tmp_path / "in" / "a.csv")
    saved(stream().drop("time"), tmp_path / "in" / "b.csv")
    command = (
        tmp_path / "in",
        "-o",
        tmp_path / "out",
        "--state",
        tmp_path / "s",
        "--incidents",
        tmp_path / "i.csv",
    )
    detect(*command)
    table = read(tmp_path / "i.csv")
    assert {("a.csv", utc(FALL)), ("b.csv", str(FALL))} <= set(table["file", "start"].rows())
    (tmp_path / "in" / "b.csv").unlink()
    detect(*command)
    assert read(tmp_path / "i.csv").equals(table)


def test_the_table_replaces_no_other_file_of_the_run(tmp_path):
    source = saved(stream(), tmp_path / "in" / "a.csv")
    assert "is the input" in refusal(source, "--incidents", source)
    assert "is the output" in refusal(source, "-o", tmp_path / "x.csv", "--incidents", tmp_path / "x.csv")
    assert "inside the input" in refusal(source.parent, "--incidents", source)
    assert "end the output's name" in refusal(source, "--incidents", tmp_path / "x.doc")


def test_recoveries_are_told_only_on_request_and_are_no_alerts(cron):
    plain, told = (cron.at_once(stream(), "--alerts-only", *more) for more in ((), ["--recoveries"]))
    assert told.filter(alert=1).equals(plain)
    assert told.filter(alert=0)["cause"][-1] == f"recovered: {plain['cause'][-1]}"
    cron.run(stream()[: FALL + 18])
    assert cron.attempt(stream(), "--alerts-only", "--recoveries", "--fail-on-alert").status == 0
    assert cron.table["cause"][-1] == told["cause"][-1]


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        (["--direction", "up"], [RISE]),
        (["--direction", "up", "--direction", "load=down", "--kind", "gauge"], [FALL]),
        (["--min-change", "load=150", "--holidays", "DE-BY,2024-03-27"], [FALL]),
        (["--ignore-span", f"{TIMES[RISE]:%Y-%m-%d %H:%M}/{TIMES[RISE + 2]:%Y-%m-%d %H:%M}"], [FALL]),
        (["--ignore-span", "2024-03-31T08:00/2024-03-31T10:30", "--timezone", "America/New_York"], [RISE]),
    ],
)
def test_each_control_is_an_option_that_may_come_in_a_later_run(cron, options, rows):
    assert faults(cron.at_once(stream(), *options)) == rows
    cron.run(stream()[:900], options=["--kind", "gauge"] * ("--kind" in options))
    cron.run(stream()[:950], stream(), options=options)
    assert faults(cron.table) == rows
    assert "learning" not in cron.table["status"][900:]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--direction", "lod=up"], "--direction names 'lod', but the field is 'load'"),
        (["--direction", "up", "--direction", "down"], "two values"),
        (["--min-change", "5%"], "--min-change must be a finite number"),
        (["--timezone", "Berlin"], "Europe/Berlin"),
        (["--holidays", "Narnia"], "ISO 3166"),
        (["--ignore-span", "yesterday"], "a start and an end"),
        (["--value", "note", "--kind", "gauge"], "holds text"),
    ],
)
def test_a_bad_control_is_named(tmp_path, options, words):
    assert words in refusal(saved(stream(note="x")[:20], tmp_path / "in.csv"), *options)


def test_a_state_holds_to_its_kinds_and_days_need_dates(cron, tmp_path):
    cron.run(stream()[:20])
    assert "was made with kind 'auto', not 'counter'" in cron.refusal(stream()[:30], "--kind", "counter")
    assert "needs dates" in refusal(saved(stream().drop("time"), tmp_path / "in.csv"), "--holidays", "DE")


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%dT%H:%M:%S%z", "%d.%m.%Y %H:%M %Z", "%a %b %d %Y %H:%M:%S GMT%z"]
)
def test_a_files_offsets_give_its_wall_clock(tmp_path, spelling):
    frame = stream().with_columns(time=pl.Series(TIMES.strftime(spelling).tolist()))
    span = f"{TIMES[FALL]:%Y-%m-%dT%H:%M}/{TIMES[FALL + 19]:%Y-%m-%dT%H:%M}"
    assert faults(detect(saved(frame, tmp_path / "in.csv"), "--ignore-span", span).table) == [RISE]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "+02:00"])
def test_so_does_the_zone_of_a_parquet_column(tmp_path, zone):
    stream().to_pandas().assign(time=TIMES.tz_convert(zone)).to_parquet(tmp_path / "in.parquet")
    span = f"{TIMES[FALL]:%Y-%m-%dT%H:%M}/{TIMES[FALL + 19]:%Y-%m-%dT%H:%M}"
    assert faults(detect(tmp_path / "in.parquet", "--ignore-span", span).table) == [RISE]


@pytest.mark.parametrize("piped", [False, True])
def test_one_keys_values_that_stay_missing_alert_once_and_recover(cron, tmp_path, piped):
    whole = fleet().with_columns(
        load=pl.when((pl.col("host") != "b") | ~pl.int_range(pl.len()).is_between(1000, 1899)).then("load")
    )
    options = ["--key", "host", "--incidents", tmp_path / "i.csv"]
    alerts = []
    for stop in (1004, 1700, 1800, 1980):
        if piped:
            detect("-", "--state", cron.state, "-o", cron.output, *options, stdin=whole[:stop].write_csv())
        else:
            cron.run(whole[:stop], options=options)
        alerts.append((cron.table.filter(pl.col("load").is_null())["alert"].sum(), cron.table.height))
    assert alerts == [(0, 1004 if piped else 1002), (1, 1700), (1, 1800), (1, 1980)]
    assert read(tmp_path / "i.csv").filter(pl.col("seen").is_null())["host"].to_list() == ["b"]
    once = cron.at_once(whole[:1980], "--key", "host")
    assert cron.table.sort("host", maintain_order=True).equals(once.sort("host", maintain_order=True))


def test_blank_rows_alert_only_once_their_time_has_long_passed(cron, set_present):
    export = blank_from(stream(), 900)
    set_present(utc(900)[:-1])
    cron.run(export)
    assert cron.table.height == 900
    assert not cron.at_once(export)["alert"][900:].sum()
    set_present(utc(1400)[:-1])
    assert "held back 599 blank rows" in cron.run(export)
    assert (cron.table.height, cron.table["alert"][900:].sum()) == (1401, 1)


def test_piped_rows_from_the_future_leave_no_trace_once_their_time_has_come(cron, set_present):
    whole = stream()[:1000]
    set_present(utc(599)[:-1])
    detect("-", "--state", cron.state, stdin=blank_from(whole, 600).write_csv())
    set_present(utc(1100)[:-1])
    assert (
        detect("-", "--state", cron.state, stdin=whole.write_csv()).table.write_csv()
        == cron.at_once(whole)[600:].write_csv()
    )


@pytest.mark.parametrize("moment", [1, 8, 20, 45, 90])
def test_a_kill_while_an_incident_is_recorded_loses_and_doubles_nothing(cron, tmp_path, moment):
    source, table = saved(stream(), tmp_path / "in.csv"), tmp_path / "i.csv"
    command = source, "--state", cron.state, "-o", cron.output, "--incidents", table
    killing = {"signal": SIGKILL, "moment": moment, "since": ("_keep_records",)}
    assert victim.run(*command, log=tmp_path / "log", **killing) == -SIGKILL
    detect(*command)
    detect(source, "--incidents", tmp_path / "whole.csv")
    assert table.read_text() == (tmp_path / "whole.csv").read_text()


def test_live_input_keeps_the_table_fresh(tmp_path):
    table = tmp_path / "i.csv"
    with victim.piped("-", "--alerts-only", "--incidents", table) as process:
        data = memoryview(stream()[: FALL + 5].write_csv().encode())
        while data:
            data = data[process.stdin.write(data) :]
        for _ in range(2400):
            if table.exists() and f"{utc(FALL + 4)},1," in table.read_text():
                break
            time.sleep(0.05)
        assert read(table)["start", "end", "ongoing"].row(-1) == (utc(FALL), utc(FALL + 4), 1)


def test_values_that_come_after_their_outage_was_told_are_scored_and_end_it(cron, tmp_path):
    whole = stream()[:RISE]
    cron.run(blank_from(whole[:800], 500), whole, whole, options=["--incidents", tmp_path / "i.csv"])
    assert cron.table["load"].drop_nulls().equals(whole["load"])
    assert cron.table["load"].null_count() == 300
    assert read(tmp_path / "i.csv").filter(pl.col("seen").is_null())["ongoing"].to_list() == [0]
