"""The commit protocol, under real signals and real write errors."""

import errno
import gzip
import os
import random
import signal
import subprocess
import sys
from unittest import mock

import polars as pl
import pytest

from neocort.jobs.state.ledger import Ledger
from tests.jobs import victim
from tests.jobs.commands import Cron, detect, neocort, refusal, saved, series


def content(path):
    if path.suffix == ".parquet":
        return pl.read_parquet(path).rows()
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


PHASES = [
    ("open_state",),
    ("_take", "_write"),
    ("_take", "_take", "_write"),
    ("_keeping",),
    ("_take", "_take", "accept"),
    ("_take", "_take", "checkpoint_if_due"),
]
INPUTS = {
    "one stream": lambda: series(900),
    "fleet": lambda: series(400, keys=["a", "b", "c"]),
    "no times": lambda: series(900).drop("time"),
    "repeated times": lambda: series(900).with_columns(pl.col("time").str.slice(0, 10)),
    "newest first": lambda: series(900).reverse(),
}


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("one stream", "out.csv"),
        ("one stream", "out.parquet"),
        ("fleet", "out.csv.gz"),
        ("no times", "out.jsonl"),
        ("repeated times", "out.csv"),
        ("newest first", "out.csv"),
    ],
)
def test_reruns_after_kills_equal_one_run(tmp_path, kind, name):
    source = saved(INPUTS[kind](), tmp_path / "in.csv")
    detect(source, "-o", tmp_path / f"whole-{name}")
    arguments = source, "-o", tmp_path / name, "--state", tmp_path / "state"
    chance, log = random.Random(kind + name), tmp_path / "log"
    for since in PHASES:
        moment = chance.randrange(1, 25)
        status = victim.run(*arguments, log=log, signal=signal.SIGKILL, moment=moment, since=since)
        assert status == -signal.SIGKILL, log.read_text()
    assert ("skipped" in detect(*arguments).err) == (kind != "newest first")
    assert content(tmp_path / name) == content(tmp_path / f"whole-{name}")
    assert len(list((tmp_path / "state").glob("models/*"))) <= (3 if kind == "fleet" else 1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_what_is_done(tmp_path, number):
    source, log = saved(series(900), tmp_path / "in.csv"), tmp_path / "log"
    arguments = source, "-o", tmp_path / "out.csv", "--state", tmp_path / "state"
    assert victim.run(*arguments, log=log, signal=number, moment=40) == 128 + number
    assert "run it again" in log.read_text()
    done = pl.read_csv(tmp_path / "out.csv").height
    assert 0 < done < 900
    assert f"skipped {done} rows" in detect(*arguments).err
    assert (tmp_path / "out.csv").read_text() == detect(source).out


def test_a_signal_without_state_leaves_the_earlier_output(tmp_path):
    source, output = saved(series(900), tmp_path / "in.csv"), tmp_path / "results" / "out.csv"
    saved(series(3), output)
    assert victim.run(source, "-o", output, log=tmp_path / "log", signal=signal.SIGTERM, moment=2) == 143
    assert pl.read_csv(output).height == 3
    assert list(output.parent.iterdir()) == [output]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_full_disk_is_one_line_and_loses_nothing(tmp_path, name):
    whole = series(1500).with_columns(note=pl.int_range(1500).hash().cast(pl.String) + "x" * 200)
    source, log = saved(whole, tmp_path / "in.csv"), tmp_path / "log"
    arguments = source, "--ignore", "note", "-o", tmp_path / name, "--state", tmp_path / "state"
    for room in (500, 5_000, 15_000, 30_000, 45_000):
        assert victim.run(*arguments, log=log, file_bytes=room) == 2
        assert "cannot be written" in log.read_text().splitlines()[-1]
    detect(*arguments)
    detect(source, "--ignore", "note", "-o", tmp_path / f"whole-{name}")
    assert content(tmp_path / name) == content(tmp_path / f"whole-{name}")


def test_a_closed_pipe_ends_a_file_quietly_and_a_rerun_gives_the_rest(tmp_path):
    source = saved(series(3000), tmp_path / "in.csv")
    command = [sys.executable, "-m", "neocort", "detect", source, "--state", tmp_path / "state"]
    # Only a process of its own shows what Python does with a closed pipe as it exits.
    with subprocess.Popen(command, bufsize=0, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait() == 0
        assert b"Error" not in process.stderr.read()
    assert detect(source, "--state", tmp_path / "state").table.height == 3000


@pytest.mark.usefixtures("small_rounds")
def test_a_bad_cell_leaves_the_earlier_output_whole(tmp_path):
    output = tmp_path / "out.csv"
    detect(saved(series(50), tmp_path / "a.csv"), "-o", output, "--state", tmp_path / "state")
    before = output.read_bytes()
    bad = tmp_path / "b.csv"
    bad.write_text(series(90).write_csv() + "2025-01-01T00:00:00,1.2.3\n")
    for state in ([], ["--state", tmp_path / "state"]):
        assert "line 92, column 'value'" in refusal(bad, "-o", output, *state)
        assert output.read_bytes() == before


def test_rows_that_others_add_between_runs_are_never_cut(tmp_path):
    output, first, second = tmp_path / "out.csv", ["--state", tmp_path / "1"], ["--state", tmp_path / "2"]
    detect(saved(series(10), tmp_path / "in.csv"), "-o", output, *first)
    detect(tmp_path / "in.csv", "-o", output, *second)
    detect(saved(series(15), tmp_path / "in.csv"), "-o", output, *first)
    assert pl.read_csv(output).height == 25


def test_a_rotated_output_starts_again_with_a_header(tmp_path):
    arguments = "-o", tmp_path / "out.csv", "--state", tmp_path / "state"
    detect(saved(series(10), tmp_path / "in.csv"), *arguments)
    (tmp_path / "out.csv").unlink()
    detect(saved(series(15), tmp_path / "in.csv"), *arguments)
    assert pl.read_csv(tmp_path / "out.csv")["time"].equals(series(15)["time"][10:])


def test_a_folder_goes_on_after_a_signal_and_a_kill(tmp_path):
    sources = [saved(series(400, seed=seed), tmp_path / f"in/{seed}.csv") for seed in range(2)]
    arguments, log = (
        (tmp_path / "in", "-o", tmp_path / "out", "--state", tmp_path / "state"),
        tmp_path / "log",
    )
    assert victim.run(*arguments, log=log, signal=signal.SIGTERM, moment=1, since=("_take",) * 2) == 143
    since = "run_file", "run_file", "_take", "_take", "accept"
    assert victim.run(*arguments, log=log, signal=signal.SIGKILL, moment=1, since=since) == -signal.SIGKILL
    detect(*arguments)
    for source in sources:
        assert (tmp_path / "out" / source.name).read_text() == detect(source).out


def test_a_full_temporary_folder_is_named(tmp_path):
    source, log = saved(series(300, ["a", "b"]), tmp_path / "in.csv"), tmp_path / "log"
    assert victim.run(source, "-o", "/dev/null", "--memory", "0", log=log, file_bytes=1000) == 2
    assert "set TMPDIR" in log.read_text()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("folder", [False, True])
def test_an_alert_is_told_by_the_run_after_one_that_ended_early(tmp_path, number, folder):
    source, report = saved(series(1900), tmp_path / "in/in.csv"), tmp_path / "report.html"
    output = tmp_path / ("out/in.csv" if folder else "out.csv")
    paths = (source.parent, "-o", output.parent) if folder else (source, "-o", output)
    arguments = *paths, "--state", tmp_path / "state", "--fail-on-alert", "--report", report
    assert victim.run(*arguments, log=tmp_path / "log", signal=number, moment=1, since=("_take",) * 12)
    assert pl.read_csv(output)["alert"].sum() == 1
    report.unlink(missing_ok=True)
    if folder:
        source.rename(source.with_name("next.csv"))
        saved(series(10), source.with_name("next.csv"))
    rerun = neocort("detect", *arguments)
    assert (rerun.status, "1 more alert from a run that ended early" in rerun.err) == (1, True)
    assert "value: 50, expected about" in report.read_text("utf-8")
    assert neocort("detect", *arguments).status == 0


def test_an_alert_is_told_though_all_rows_were_saved_before_the_report_failed(cron, monkeypatch):
    options = "--fail-on-alert", "--report", cron.output.with_suffix(".html")
    with monkeypatch.context() as patch:
        patch.setattr(
            "neocort.plots.detection.write_page", mock.Mock(side_effect=OSError(errno.EIO, "", "x"))
        )
        assert cron.attempt(series(), *options).status == 2
    assert cron.attempt(series()[:0], *options).status == 1
    assert options[-1].exists()


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_the_name_of_a_new_output_is_on_disk_before_the_state_counts_on_it(tmp_path, monkeypatch, name):
    events, commit = [], Ledger.commit
    monkeypatch.setattr(os, "fsync", lambda descriptor: events.append(os.fstat(descriptor).st_ino))
    monkeypatch.setattr(
        Ledger, "commit", lambda self, **how: (events.append(self.has("mark")), commit(self, **how))
    )
    (tmp_path / "results").mkdir()
    Cron(tmp_path, f"results/{name}").run(series(20))
    assert (tmp_path / "results").stat().st_ino in events[: events.index(True)]


@pytest.mark.usefixtures("small_rounds")
def test_a_file_system_may_refuse_to_sync_or_to_change_modes(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", mock.Mock(side_effect=OSError(errno.EINVAL, "Invalid argument")))
    monkeypatch.setattr(os, "chmod", mock.Mock(side_effect=OSError(errno.EPERM, "Operation not permitted")))
    cron = Cron(tmp_path, "out.parquet")
    cron.run(series(300), series(600))
    assert pl.read_parquet(cron.output).height == 600


def test_a_draft_that_a_killed_run_left_is_cleared_by_the_next(tmp_path):
    arguments = saved(series(900), tmp_path / "in.csv"), "-o", tmp_path / "out.csv"
    victim.run(*arguments, log=tmp_path / "log", signal=signal.SIGKILL, moment=2)
    assert len(list(tmp_path.glob(".*.part"))) == 1
    detect(*arguments)
    assert not list(tmp_path.glob(".*.part"))
