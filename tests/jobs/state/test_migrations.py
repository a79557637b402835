"""State folders of earlier layouts go on. An archive in `stored` is one layout: never remake it.

Each folder of an archive has a `state` and its output as the release left them, the next input, the command
in `command.json`, and what the release gave for the whole input in one run. The default detector's
verdicts on new rows are today's, so the release's say only whether it may still be learning.
"""

import json
import re
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path
from unittest import mock

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from neocort.jobs.state.history import History
from tests.jobs.commands import neocort

STORED = Path(__file__).parent / "stored"
VERDICT = ["anomaly_score", "alert", "status", "cause"]


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    def enter(name):
        with tarfile.open(STORED / "1.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
        monkeypatch.chdir(tmp_path / name)
        return json.loads(Path("command.json").read_text())

    return enter


def table(stem):
    (path,) = Path().glob(f"{stem}*")
    rows = pl.read_parquet(path) if path.suffix == ".parquet" else pl.read_csv(path, infer_schema_length=None)
    return rows.drop("^(expected|lower|upper)(_[a-z]+)?$")


def assert_gone_on(before):
    """The output keeps its rows, has each new one once, and is no more often learning than the release's."""
    found, expected = table("out"), table("expected")
    assert_frame_equal(found[: before.height], before)
    assert_frame_equal(found.drop(VERDICT), expected.drop(VERDICT))
    assert not ((found["status"] == "learning") & (expected["status"] != "learning")).any()


@pytest.mark.parametrize("name", ["forecast", "events"])
def test_a_stored_state_and_its_output_go_on_as_the_release_would_have(unpack, name):
    command = unpack(name)
    assert table("out").height < table("expected").height
    for _ in range(2):
        ran = neocort(*command)
        assert ran.status == 0, ran.err
        assert_frame_equal(table("out"), table("expected"), abs_tol=1e-4)


@pytest.mark.parametrize("name", ["fleet", "folder", "counted_time", "killed"])
def test_a_stored_detector_goes_on_as_if_todays_had_taken_all_the_rows(unpack, name):
    command = unpack(name)
    before = table("out")
    assert before.height < table("expected").height
    for _ in range(2):
        ran = neocort(*command)
        assert ran.status == 0, ran.err
        assert_gone_on(before)
    afresh = [re.sub("^(state|out)", r"new_\1", word) for word in command]
    assert not neocort(*afresh).status
    assert_frame_equal(table("out")[before.height :], table("new_out")[before.height :], abs_tol=1e-3)


def test_a_state_that_a_mistyped_year_had_stopped_scores_the_rows_that_it_dropped(unpack):
    command = unpack("mistyped_year")
    before = table("out")
    assert before.height == 1100
    assert not neocort(*command).status
    assert_gone_on(before)


@pytest.mark.parametrize(("name", "start"), [("counted_time", 70), ("counted_time", 71), ("fleet", 1300)])
def test_an_export_that_begins_about_where_the_release_ended_goes_on(unpack, name, start):
    command = unpack(name)
    before = table("out")
    pl.read_csv("in.csv", infer_schema=False)[start:].write_csv("in.csv")
    assert not neocort(*command).status
    assert_gone_on(before)


def test_a_migration_that_fails_leaves_the_old_layout_whole(unpack, monkeypatch):
    command = unpack("fleet")

    def dump():
        with closing(sqlite3.connect("state/state.sqlite")) as database:
            return list(database.iterdump()), database.execute("PRAGMA user_version").fetchall()

    before = dump()
    monkeypatch.setattr(History, "add", mock.Mock(side_effect=[None, MemoryError]))
    assert neocort(*command).status == 2
    assert dump() == before


def test_a_stored_state_is_not_given_another_host_or_a_new_key_unawares(unpack):
    command = unpack("mistyped_year")
    rows = pl.read_csv("in.csv", infer_schema=False).with_columns(host=pl.lit("a"))
    pl.concat([rows, rows.with_columns(host=pl.lit("b"))]).write_csv("both.csv")
    both = [command[0], "both.csv", *command[2:]]
    assert "run once on an export of only that series" in neocort(*both).err
    rows.with_columns(host=pl.lit("b"), value=pl.lit("1")).write_csv("in.csv")
    assert "give it its own --state" in neocort(*command).err
    rows.write_csv("in.csv")
    assert neocort(*command).status == neocort(*both).status == 0
    assert table("out")["host"].to_list() == ["a"] * 1500 + ["b"] * 1500
