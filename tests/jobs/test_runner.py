import dataclasses

import numpy as np
import polars as pl
import pytest

from neocort.jobs import rounds
from neocort.jobs.job import Job, Stream
from neocort.jobs.runner import run
from tests.jobs.commands import detect, neocort, refusal, saved, scores_alone, series


@pytest.mark.usefixtures("small_rounds")
@pytest.mark.parametrize("options", [["--workers", "1"], ["--workers", "3", "--memory", "0"]])
def test_a_fleet_equals_each_key_alone_in_input_order(tmp_path, monkeypatch, options):
    monkeypatch.setattr("neocort.streams.fleet.driver._CELLS_WORTH_THREADS", 0)
    frame = series(500, ["a", "b", "c"]).with_columns(metric=pl.int_range(1500) // 3 % 2)
    table = detect(saved(frame, tmp_path / "in.csv"), "--key", "host", "--key", "metric", *options).table
    assert table.select(frame.columns).equals(frame)
    for _, rows in table.group_by("host", "metric"):
        assert rows["anomaly_score"].to_list() == scores_alone(rows).tolist()


@pytest.mark.usefixtures("small_rounds")
def test_a_newest_first_file_is_scored_oldest_first_and_written_in_its_own_order(tmp_path):
    frame = series(300, ["a", "b"])
    backwards = detect(saved(frame.reverse(), tmp_path / "new.csv")).table
    assert backwards.reverse().equals(detect(saved(frame, tmp_path / "old.csv")).table)


def test_a_folder_gives_the_same_tree_and_a_bad_file_holds_up_no_other(tmp_path):
    folder = tmp_path / "in"
    good = [saved(series(30, seed=seed), folder / name) for seed, name in enumerate(["a.csv", "x/z.csv"])]
    (folder / "b.csv").write_text("name\nann\nbob\n")
    for _ in range(2):  # The results lie inside the folder, and are no input the second time.
        ran = neocort("detect", folder, "-o", folder / "out", "--workers", "2")
        assert ran.status == 2
        assert "b.csv: has no numeric column" in ran.err
        assert "1 of 3 files failed" in ran.err
    for path in good:
        assert (folder / "out" / path.relative_to(folder)).read_text() == detect(path).out


def test_nothing_is_written_over_an_input(tmp_path):
    source = saved(series(5), tmp_path / "in/in.csv")
    saved(series(5), tmp_path / "in/in/in.csv")
    (tmp_path / "link.csv").hardlink_to(source)
    for option in ("-o", "--report", "--state"):
        assert "is the input" in refusal(source, option, tmp_path / "link.csv")
    assert "is the input" in refusal(source.parent, "-o", source.parent)
    assert "one of the inputs" in refusal(source.parent, "-o", tmp_path)
    assert "one of the inputs" in refusal(source.parent, "--report", source)
    assert "is the output" in refusal(source, "-o", tmp_path / "x.csv", "--report", tmp_path / "x.csv")
    assert source.read_text() == series(5).write_csv()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["none.csv"], "no such file"),
        (["empty.csv"], "empty.csv"),
        (["folder"], "with -o"),
        (["folder", "-o", "out"], "holds no"),
        (["in.csv", "-o", "folder"], "is a folder"),
        (["in.csv", "-o", "none/out.csv"], "cannot be written"),
        (["in.csv", "-o", "/dev/full"], "No space left"),
        (["in.csv", "--report", "none/out.html"], "cannot be written"),
        (["in.csv", "--state", "folder", "-o", "folder/out.csv"], "inside the state"),
        (["in.csv", "--value", "nope"], "'nope' is not a column"),
        (["in.csv", "--sensitivity", "nan"], "--sensitivity"),
    ],
)
def test_bad_input_is_one_line(tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    saved(series(5), tmp_path / "in.csv")
    (tmp_path / "empty.csv").touch()
    (tmp_path / "folder").mkdir()
    assert words in refusal(*arguments)


def test_too_many_keys_and_too_long_a_key_are_refused_before_any_work(tmp_path):
    many = pl.DataFrame({"id": np.arange(rounds.MAX_KEYS + 1), "value": 1.5})
    assert "more than 100,000 keys" in refusal(saved(many, tmp_path / "many.csv"), "--key", "id")
    long = saved(series(3, ["a", "b" * 5000]), tmp_path / "long.csv")
    assert "line 3: over 4,096 characters" in refusal(long, "--key", "host")


def test_keys_are_told_apart_in_a_large_batch(tmp_path):
    frame = series(1500, ["a", "", "b"]).with_columns(rack=pl.int_range(4500) % 2)
    detect(saved(frame, tmp_path / "in.csv"), "--key", "host", "--key", "rack", "-o", tmp_path / "out.csv")
    scores = pl.read_csv(tmp_path / "out.csv")["anomaly_score"]
    for first in range(6):
        assert scores[first::6].to_list() == scores_alone(frame[first::6]).tolist()


def test_streams_have_distinct_names():
    keys = [("a, b", "c"), ("a", "b, c"), ("'a", "b'", "c"), ("", "c")]
    assert len({Stream("file", key, ()).name for key in keys}) == len(keys)


@dataclasses.dataclass
class RunningTotal:
    """A model, its results, its task and its console, none of which knows of detection."""

    total: float = 0.0
    nbytes, answered = 8, False

    def run(self, values, times=None, learn=True):
        totals = self.total + np.cumsum(values)
        self.total += values.sum()
        return type("Totals", (), {"columns": lambda _: {"total": totals}})()

    def model(self, layout):
        return RunningTotal()

    def finish(self):
        return []

    select = observe = say = progress = lambda *_: None


@pytest.mark.usefixtures("small_rounds")
def test_the_runner_takes_any_model(tmp_path):
    source = saved(series(200, ["a", "b"]).with_columns(value=2.0), tmp_path / "in.csv")
    assert run(Job(source, tmp_path / "out.csv"), RunningTotal(), RunningTotal()) == 0
    assert pl.read_csv(tmp_path / "out.csv")["total"].to_list() == np.arange(2, 402, 2).repeat(2).tolist()
