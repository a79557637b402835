"""Exports whose keys, labels and settings change from run to run."""

import gzip
import json

import numpy as np
import polars as pl
import pytest

from neocort import Detector
from tests.jobs.commands import Cron, neocort, series


def rows_of(path):
    if path.suffix == ".parquet":
        return pl.read_parquet(path).rows()
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.jsonl", "out.parquet"])
@pytest.mark.parametrize("later", [False, True])
def test_one_host_and_then_another_are_kept_apart(tmp_path, name, later):
    cron, both = Cron(tmp_path, name), series(90, ["a", "=b"])
    a, b = both.filter(host="a"), both.filter(host="=b")
    parts = [a[:20], a[20:40], b[40:] if later else b, a[40:]]
    cron.run(*parts)
    pl.concat(parts).write_csv(tmp_path / "whole.csv")
    neocort("detect", tmp_path / "whole.csv", "--key", "host", "-o", tmp_path / f"whole-{name}")
    assert rows_of(cron.output) == rows_of(tmp_path / f"whole-{name}")


@pytest.mark.parametrize("first", [["a"], ["a", "b"]])
def test_exports_with_one_host_or_several_go_on_in_either_order(cron, first):
    both = series(60, ["a", "b"])
    parts = [both[:40].filter(pl.col("host").is_in(first)), both[40:80], both[80:].filter(host="b")]
    cron.run(*parts)
    assert cron.table.equals(cron.at_once(pl.concat(parts)))


@pytest.mark.parametrize("remedy", ["--key", "--ignore"])
def test_a_label_of_unknown_meaning_that_changes_is_refused_with_remedies_that_work(cron, remedy):
    whole = series(40).with_columns(box=pl.Series(["a", "b"]).gather(np.arange(40) // 20))
    cron.run(whole[:20])
    assert "column 'box' has held only 'a'" in cron.refusal(whole[20:])
    cron.run(whole[20:], options=[remedy, "box"])
    assert cron.table.equals(cron.at_once(whole, remedy, "box"))


def test_a_status_that_changes_is_no_new_series(cron):
    whole = series(40).with_columns(status=pl.Series(["ok", "bad"]).gather(np.arange(40) // 20))
    cron.run(whole[:20], whole[20:])
    assert cron.table.equals(cron.at_once(whole))


def test_another_host_on_standard_input_is_refused(cron):
    both, arguments = series(20, ["a", "b"]), ("detect", "-", "--state", cron.state)
    neocort(*arguments, stdin=both.filter(host="a").write_csv())
    assert "pass --key 'host'" in neocort(*arguments, stdin=both.filter(host="b").write_csv()).err
    assert neocort(*arguments, "--key", "host", stdin=both.write_csv()).table["host"].to_list() == ["b"] * 20


def test_a_key_cannot_be_added_once_its_series_were_learned_as_one(cron):
    frame = series(40).with_columns(rack=pl.Series(list("aab" * 14))[:40])
    cron.run(frame[:20], options=["--value", "value", "--ignore", "rack"])
    assert "name another --state" in cron.refusal(frame[20:], "--key", "rack")


def test_a_new_label_is_a_new_series(cron):
    def export(start, *metrics):
        samples = [[1709251200 + 60 * step, str(step % 7)] for step in range(start, start + 10)]
        result = [{"metric": metric, "values": samples} for metric in metrics]
        return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}})

    plain, zoned = {"host": "a"}, {"az": "x", "host": "a"}
    cron.run(export(0, plain), export(5, plain, zoned), export(0), export(10, plain))
    assert dict(cron.table.group_by("az").len().rows()) == {None: 20, "x": 10}
    assert cron.table["host"].unique().to_list() == ["a"]


def test_the_order_of_day_and_month_is_remembered(cron):
    whole = series(24).with_columns(
        time=pl.datetime_range(pl.datetime(2024, 3, 31, 12), pl.datetime(2024, 4, 1, 11), "1h").dt.strftime(
            "%d/%m/%Y %H:%M"
        )
    )
    cron.run(whole[:12], whole[12:13], whole[13:])
    assert cron.table.equals(cron.at_once(whole))


@pytest.mark.parametrize("nothing", ["", "time,value\n", "time,value"])
def test_an_export_with_no_rows_is_no_error(cron, nothing):
    whole = series(40)
    assert "has no data rows" in cron.run(nothing, whole[:20], nothing)
    assert neocort("detect", cron.source, "--state", cron.state).table.columns == cron.table.columns
    cron.run(whole[20:])
    assert cron.table.equals(cron.at_once(whole))


@pytest.mark.parametrize("rows", [(400, 700, 1000), (1100, 1200, 1300)])
def test_the_sensitivity_may_change_between_runs(cron, rows):
    whole, model, statuses = series(1300), None, []
    for start, end, sensitivity in zip((0, *rows), rows, (4.0, 0.5, 9.0), strict=False):
        cron.run(whole[:end], options=["--sensitivity", sensitivity])
        earlier, model = model, Detector(sensitivity=sensitivity)
        if earlier is not None:
            model.run([0.0], learn=False)
            model._restore(earlier._export())
        part = whole[start:end]
        statuses += list(model.run(part["value"].to_numpy(), part["time"].to_numpy().astype("M8[us]")).status)
    assert cron.table["status"].to_list() == statuses
    assert "incident" in statuses[rows[1] :]
