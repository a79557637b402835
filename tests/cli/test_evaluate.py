import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from neocort.cli.main import app


def run(*arguments):
    result = CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def folder(tmp_path):
    rows = np.arange(200)
    for name, alerts in {"[bold]a.csv": [50, 90], "b.csv": []}.items():
        alert = np.isin(rows, alerts).astype(int)
        columns = {"label": (rows == 100).astype(int), "anomaly_score": alert * rows / 100, "alert": alert}
        pl.DataFrame(columns).write_csv(tmp_path / name)
    return tmp_path


def test_the_terminal_shows_each_file_and_the_whole(folder):
    lines = [" ".join(line.split()) for line in run(folder, "--labels", "label").splitlines()]
    assert {"[bold]a.csv 94.5 1/1 1 50% -10", "b.csv 0.0 0/1 0 - -", "standard 47.25 1/2 1"} <= set(lines)
    assert "Recall 50.0% (windows labelled: 2)" in lines


def test_a_chosen_threshold_is_owned_up_to(folder):
    text = " ".join(run(folder, "--labels", "label", "--column", "anomaly_score").split())
    assert "standard 50.00 1/2 0 0.9" in text
    assert "knowing the labels" in text


def test_json_holds_every_figure(folder):
    figures = json.loads(run(folder, "--labels", "label", "--json"))
    assert figures["overall"]["nab"]["low_fp"] == {
        "score": pytest.approx(44.5),
        "found": 1,
        "false_alerts": 1,
    }
    assert figures["streams"]["b.csv"]["precision"] is None


@pytest.mark.parametrize("column", ["alert", "anomaly_score"])
def test_agrees_with_the_reference_script_from_files(public_data, tmp_path, column):
    script, corpus = public_data.parent / "tools" / "score.py", public_data / "cloud"
    if not script.is_file():
        pytest.skip("the reference scorer is not beside the public data")
    for file in (corpus / "data").glob("*.csv"):
        jump = pl.col("value").cast(pl.Float64).diff().abs()
        score = (jump / (jump + 8 * jump.mean())).fill_nan(None)
        table = pl.read_csv(file, infer_schema=False)
        table.with_columns(anomaly_score=score, alert=(score > 0.6).cast(int)).write_csv(tmp_path / file.name)
    expected = json.loads(
        subprocess.check_output([sys.executable, script, corpus, tmp_path, "--column", column])
    )
    ours = json.loads(run(tmp_path, "--labels", corpus / "windows.json", "--column", column, "--json"))
    for name, figures in ours["overall"]["nab"].items():
        assert round(figures["score"], 2) == expected[name]["score"] > 0
        assert figures["false_alerts"] == expected[name]["false_alarms"]
