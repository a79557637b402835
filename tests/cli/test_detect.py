import logging
import os
import pty
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from neocort.cli import terminal
from tests.jobs.commands import SPIKE, detect, neocort, refusal, saved, scores_alone, series


@pytest.fixture
def source(tmp_path):
    return saved(series(), tmp_path / "in.csv")


def test_each_row_gets_the_detectors_verdict(source):
    ran = detect(source)
    assert ran.table.columns == [
        "time",
        "value",
        "anomaly_score",
        "alert",
        "status",
        "cause",
        "expected",
        "lower",
        "upper",
    ]
    assert ran.table["anomaly_score"].to_list() == scores_alone(series()).tolist()
    assert ran.table.row(SPIKE)[3:5] == (1, "incident")
    assert "time 'time'; value 'value'" in ran.err
    assert "1,600 rows" in ran.err
    assert "learning" not in ran.err


@pytest.mark.parametrize(("name", "read"), [("out.parquet", pl.read_parquet), ("out.jsonl", pl.read_ndjson)])
def test_the_outputs_name_gives_its_format(source, name, read):
    assert detect(source, "-o", source.with_name(name)).out == ""
    assert read(source.with_name(name))["alert"].to_list() == detect(source).table["alert"].to_list()


def test_a_run_that_ends_while_learning_says_so(tmp_path):
    assert "still learning" in detect(saved(series(20), tmp_path / "a.csv")).err
    frame = series(keys=["old", "new"]).filter((pl.col("host") == "old") | (pl.int_range(3200) > 3190))
    err = detect(saved(frame, tmp_path / "b.csv"), "--key", "host").err
    assert "1 stream still learning" in err
    assert "b.csv: new" in err


def test_alerts_only_and_fail_on_alert(source, tmp_path):
    ran = neocort("detect", source, "--alerts-only", "--fail-on-alert")
    assert ran.status == 1
    assert ran.table.equals(detect(source).table.filter(alert=1))
    quiet = detect(saved(series(50), tmp_path / "quiet.csv"), "--alerts-only", "--fail-on-alert")
    assert quiet.out == "time,value,anomaly_score,alert,status,cause,expected,lower,upper\n"


def test_sensitivity_reaches_the_detector(source):
    assert detect(source, "--sensitivity", "1e-12").table["alert"].sum() == 0


def test_an_ignored_column_is_copied_and_not_modelled(source, tmp_path):
    labelled = saved(series().with_columns(label=pl.int_range(1600) % 7), tmp_path / "labelled.csv")
    table = detect(labelled, "--ignore", "label").table
    assert table.drop("label").equals(detect(source).table)
    assert table["label"][6] == 6


def test_the_report_has_every_stream_of_a_folder(tmp_path):
    saved(series(keys=["north", "south"]), tmp_path / "in/fleet.csv")
    saved(series(30), tmp_path / "in/single.csv")
    assert detect(tmp_path / "in", "--report", tmp_path / "report.html").out == ""
    page = (tmp_path / "report.html").read_text()
    assert all(f'"{name}"' in page for name in ("fleet.csv: north", "fleet.csv: south", "single.csv"))


def test_compiling_is_announced_once(capsys):
    with terminal.open_terminal():
        for kernel in "ab":
            logging.getLogger("neocort.core.jit.compiler").info("compiling %s", kernel, extra={"kept": True})
    assert capsys.readouterr().err.count("compiling for first use") == 1


def test_data_cannot_control_the_terminal(capsys):
    terminal.say("a\x1b[2J\nb é")
    assert capsys.readouterr().err == "a\\x1b[2J\\nb é\n"


def test_the_bar_is_only_on_a_terminal(monkeypatch, capsys):
    def work():
        with terminal.open_terminal() as console:
            console.progress(0.5)

    monkeypatch.setattr(terminal, "_PATIENCE_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    work()
    assert capsys.readouterr().err == ""
    screen, device = pty.openpty()
    with (
        os.fdopen(screen, "rb", 0) as shown,
        os.fdopen(device, "w") as stderr,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stderr", stderr)
        work()
        seen = b""
        while b"\x1b[?25h" not in seen:  # The cursor is back.
            seen += shown.read(1000)
    assert b"50%" in seen


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "neocort", "detect", "--help"]
    imported = {line.split()[-1] for line in subprocess.run(command, capture_output=True).stderr.splitlines()}
    assert b"typer" in imported
    assert not imported & {b"numpy", b"polars", b"numba"}


def test_a_text_column_finds_an_event_out_of_order_with_keys_state_and_live_input(tmp_path, monkeypatch):
    monkeypatch.setattr("neocort.jobs.state.models.JOURNAL_ROWS", 500)
    events = np.array(["open", "read", "close"] * 300, object).repeat(2)
    events[[40, 1604]] = None, "open"
    frame = series(900, ["a", "b"]).with_columns(event=pl.Series(events.tolist()))
    options = "--value", "event", "--key", "host"
    whole = detect(saved(frame, tmp_path / "in.csv"), *options, "--report", tmp_path / "report.html")
    assert "event: 'open' out of order" in whole.table["cause"][1604]
    options += "--state", tmp_path / "state", "-o", tmp_path / "out.csv"
    detect("-", *options, stdin=frame[:301].write_csv())
    for rows in (1500, 1800):
        detect(saved(frame[:rows], tmp_path / "in.csv"), *options)
    assert (tmp_path / "out.csv").read_text() == whole.out
    assert "modelled alone" in refusal(tmp_path / "in.csv", "--value", "event", "--value", "value")
