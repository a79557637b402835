"""What `--report` gives the page."""

import errno
import json
import re
from unittest import mock

import numpy as np
import polars as pl
import pytest

from neocort.jobs.detect import DetectionTask
from neocort.jobs.job import Stream
from tests.jobs.commands import neocort, saved

HOUR = 3_600_000


def load(rows=1500, suffix="+02:00"):
    values = np.random.default_rng(0).normal(100, 1, 1500).round(2)
    values[1200:1210] = 900
    times = np.datetime64("2024-06-01T00:00:00") + np.arange(1500) * np.timedelta64(5, "m")
    return pl.DataFrame({"time": [f"{time}{suffix}" for time in times], "load": values})[:rows]


def shown(path):
    return json.loads(re.search('id="data">(.*?)</script>', path.read_text("utf-8"))[1])


@pytest.mark.parametrize(
    ("suffix", "options", "name", "hours"),
    [("+02:00", (), None, 2), ("Z", (), None, 0), ("Z", ("--timezone", "Asia/Tokyo"), "Asia/Tokyo", 9)],
)
def test_it_has_the_zone_the_band_and_the_incident(tmp_path, suffix, options, name, hours):
    source, page = saved(load(suffix=suffix), tmp_path / "in.csv"), tmp_path / "report.html"
    assert not neocort("detect", source, "--report", page, *options).status
    (stream,) = shown(page)["streams"]
    assert stream["zone"] == {"name": name, "changes": [[stream["start"], hours * HOUR]]}
    assert stream["step"] == HOUR / 12
    assert stream["fields"][0]["band"]
    assert [stream["incidents"][0][part] for part in ("first", "fields", "seen")] == [1200, ["load"], 900]


@pytest.mark.parametrize("command", ["detect", "forecast"])
def test_it_names_each_file_that_failed(tmp_path, command):
    saved(load(50, ""), tmp_path / "in/good.csv")
    (tmp_path / "in/bad.csv").write_text('time,load\n2024-01-01,1\n2024-01-02,"2\n')
    assert neocort(command, tmp_path / "in", "--report", tmp_path / "report.html").status == 2
    ((name, reason),) = shown(tmp_path / "report.html")["failures"]
    assert (name, reason[:6]) == ("bad.csv", "line 3")


@pytest.mark.parametrize("is_told", [True, False])
def test_an_incident_that_spans_two_runs_is_listed_once_and_whole(tmp_path, is_told):
    page = tmp_path / "report.html"
    neocort("detect", saved(load(), tmp_path / "in.csv"), "--report", page)
    whole = shown(page)["streams"][0]["incidents"][0]
    options = "--state", tmp_path / "state", "-o", tmp_path / "out.csv", "--report", page
    with mock.patch(
        "neocort.plots.detection.write_page", side_effect=None if is_told else OSError(errno.EIO, "", "x")
    ):
        neocort("detect", saved(load(1204), tmp_path / "in.csv"), *options)
    assert not neocort("detect", saved(load(), tmp_path / "in.csv"), *options).status
    (stream,) = shown(page)["streams"]
    (found,) = (each for each in stream["incidents"] if each["start"] == whole["start"])
    assert all(found[part] == whole[part] for part in ("end", "severity", "note", "ongoing"))
    assert (found["earlier"], found["first"]) == ((True, 0) if is_told else (False, 64))
    assert len(stream["zone"]["changes"]) == 1


def test_an_excerpt_that_release_0_1_kept_is_drawn(tmp_path):
    columns = {"values": [[1.0], [9.0]], "score": [0.1, 0.9], "alert": [False, True], "status": [1, 2]}
    columns["times"] = ["2024-03-01T00:00:00.000000", "NaT"]
    task = DetectionTask(report=tmp_path / "report.html")
    task.recall(Stream("in.csv", (), ("load",)), {"columns": columns, "causes": [[1, "load is high"]]})
    task.finish()
    (incident,) = shown(tmp_path / "report.html")["streams"][0]["incidents"]
    assert (incident["first"], incident["note"]) == (1, "load is high")
