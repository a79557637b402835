import errno
import json
import os
import shutil
import sqlite3
import struct
from contextlib import closing
from unittest import mock

import numpy as np
import polars as pl
import pytest

from neocort.jobs.state.folder import open_state
from tests.jobs.commands import detect, refusal, saved, series

KEYS = ["a", "../../up", "", "/etc/x", 'q"\n,']


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


def in_parts(tmp_path, parts, *options):
    """The output after a run on each part, with one state."""
    for part in parts:
        source = saved(part, tmp_path / "part.csv")
        detect(source, "--state", tmp_path / "state", "-o", tmp_path / "out.csv", *options)
    return (tmp_path / "out.csv").read_text()


def at_once(tmp_path, frame, *options):
    return detect(saved(frame, tmp_path / "whole.csv"), *options).out


@pytest.mark.parametrize("columns", [["time", "value"], ["value"]])
def test_runs_over_parts_equal_one_run(tmp_path, columns):
    whole = series().with_columns(pl.col("value").replace(series()["value"][320], None)).select(columns)
    whole = whole.fill_null(float("nan"))
    parts = [whole[:300], whole[300:400], whole[400:1000], whole[1000:1401], whole[1401:]]
    assert in_parts(tmp_path, parts) == at_once(tmp_path, whole)


@pytest.mark.usefixtures("small_rounds")
def test_a_fleet_goes_on_from_overlapping_exports_with_no_room_in_memory(tmp_path):
    whole = series(400, KEYS)
    parts = [whole[:703], whole[500:1201], whole[:1500], whole[1499:]]
    assert in_parts(tmp_path, parts, "--key", "host", "--memory", "0") == at_once(tmp_path, whole)
    assert {path.name for path in tmp_path.iterdir()} == {"state", "out.csv", "part.csv", "whole.csv"}
    assert len(list((tmp_path / "state/models").iterdir())) == len(KEYS)


def test_a_few_new_rows_rewrite_no_model(tmp_path, state):
    in_parts(tmp_path, [series(1100, ["a", "b"])])
    before = set(state.glob("models/*"))
    in_parts(tmp_path, [series(1110, ["a", "b"])])
    assert set(state.glob("models/*")) == before != set()


def test_skipped_rows_are_counted_and_the_header_is_still_written(tmp_path, state):
    source = saved(series(40), tmp_path / "in.csv")
    detect(source, "--state", state)
    again = detect(source, "--state", state)
    assert "skipped 40 rows that the state had learned (its latest time was 2024-03-01T03:15:00)" in again.err
    assert "skipping rows" in detect("-", "--state", state, stdin=source.read_text()).err
    assert again.out == "time,value,anomaly_score,alert,status,cause,expected,lower,upper\n"


def test_a_counted_time_is_remembered_but_row_numbers_are_not(tmp_path):
    whole = series(40).select(pl.int_range(40).alias("t"), "value")
    assert in_parts(tmp_path / "time", [whole[:25], whole[10:]]) == at_once(tmp_path, whole)
    numbered = whole.rename({"t": ""})
    assert in_parts(tmp_path / "rows", [numbered, numbered]).count("\n") == 81


def test_columns_in_another_order_go_on(tmp_path):
    whole = series(40).with_columns(other=pl.col("value") * 3)
    assert in_parts(tmp_path, [whole[:20], whole[20:].select("other", "time", "value")]) == at_once(
        tmp_path, whole
    )


@pytest.mark.parametrize(
    ("renamed", "words"),
    [
        ({"value": "load"}, "value columns 'value', not 'load'"),
        ({"time": "date"}, "time column 'time', not 'date'"),
    ],
)
def test_other_columns_or_settings_are_refused(tmp_path, state, renamed, words):
    frame = series(20)
    detect(saved(frame, tmp_path / "a.csv"), "--state", state)
    assert words in refusal(saved(frame.rename(renamed), tmp_path / "b.csv"), "--state", state)


def test_a_state_that_learned_nothing_holds_to_nothing(tmp_path, state):
    source = saved(series(20), tmp_path / "in.csv")
    refusal(source, "--state", state, "-o", tmp_path / "out.docx")
    assert detect(saved(series(20).rename({"value": "load"}), source), "--state", state).table.height == 20


def test_a_second_user_is_refused(tmp_path, state):
    with open_state(state):
        assert "in use by another process" in refusal(saved(series(5), tmp_path / "in.csv"), "--state", state)


def test_what_is_not_state_is_left_alone(tmp_path):
    source, other = saved(series(5), tmp_path / "in.csv"), saved(series(5), tmp_path / "mine/other.csv")
    for path in (other, other.parent):
        assert "is not neocort's state" in refusal(source, "--state", path)
    assert list(other.parent.iterdir()) == [other]


def sql(statement):
    def alter(state):
        with closing(sqlite3.connect(state / "state.sqlite")) as database, database:
            database.execute(statement)

    return alter


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda state: (state / "state.sqlite").write_bytes(b""), "is damaged"),
        (lambda state: (state / "state.sqlite").write_bytes(b"x" * 5000), "is damaged"),
        (lambda state: shutil.rmtree(state / "models"), "is missing"),
        (lambda state: next(state.glob("models/*")).write_bytes(b"PK"), "truncated"),
        (sql("UPDATE facts SET value = '[1, 1, 1]' WHERE kind = 'mark'"), "checksum"),
        (sql("UPDATE history SET count = count + 1"), "checksum"),
        (sql("PRAGMA user_version = 3"), "upgrade neocort"),
    ],
)
def test_damaged_or_newer_state_is_refused_and_kept(tmp_path, state, harm, words):
    detect(saved(series(1100), tmp_path / "in.csv"), "--state", state)
    harm(state)
    models = list(state.glob("models/*"))
    assert words in refusal(saved(series(1110), tmp_path / "in.csv"), "--state", state)
    assert list(state.glob("models/*")) == models


def test_the_layout_is_the_documented_one(tmp_path, state):
    source = tmp_path / "in.csv"
    source.write_text("time,host,value\n1970-01-01 00:00:01,a,2.5\n1970-01-01 00:00:02,a,3\n")
    detect(source, "--state", state, "--key", "host", "-o", tmp_path / "out.csv")
    with closing(sqlite3.connect(state / "state.sqlite")) as database:
        facts = {
            (kind, key): json.loads(value) for kind, key, value, _ in database.execute("SELECT * FROM facts")
        }
        ((*piece, _, data),) = database.execute("SELECT * FROM history")
    assert facts["streams", "null"] == 1
    assert facts["rows", "1"] == {
        "times": [1e6, 2e6],
        "values": [[2.5], [3]],
        "parameters": {"sensitivity": 1},
    }
    ends = {
        "latest": 2e6,
        "last": 2e6,
        "recent": [1e6, 2e6],
        "saved": -np.inf,
        "floor": -np.inf,
        "checksum": None,
    }
    assert facts["mark", '["a"]'] == {"number": 1, "rows": 2, **ends}
    assert piece == [1, 0, 2, 1, 1e6, 2e6]
    assert list(struct.iter_unpack("<dIH??d", data)) == [
        (1e6, 3511352669, 1, True, True, 2.5),
        (2e6, 313808665, 1, True, False, 3),
    ]


def test_a_file_system_without_locks_is_not_said_to_be_in_use(tmp_path, state, monkeypatch):
    with open_state(state):
        monkeypatch.setattr(os, "lockf", mock.Mock(side_effect=OSError(errno.ENOLCK, "No locks available")))
        assert "has no locks" in refusal(saved(series(5), tmp_path / "in.csv"), "--state", state)


def test_the_history_of_old_rows_takes_little_room(cron):
    cron.run(series(60_000))
    assert (
        cron.state / "state.sqlite"
    ).stat().st_size < 300_000  # With their values, they would take 1,440,000.
    late = series(60_000)[100].with_columns(pl.col("time").str.replace(":00$", ":30"))
    assert "skipped 60,000 rows" in cron.run(pl.concat([series(60_000), late]).sort("time"))
    assert cron.table.height == 60_001


def test_each_file_of_a_folder_goes_on(tmp_path, state):
    folder = tmp_path / "in"
    for rows in (30, 50):
        for seed, name in enumerate(["a.csv", "deep/a.csv"]):
            saved(series(50, seed=seed)[:rows], folder / name)
        detect(folder, "-o", tmp_path / "out", "--state", state)
    for name in ("a.csv", "deep/a.csv"):
        assert (tmp_path / "out" / name).read_text() == detect(folder / name).out
    assert "input 'a folder', not 'one table'" in refusal(folder / "a.csv", "--state", state)
