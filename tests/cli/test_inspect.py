import json

import polars as pl
import pytest

from neocort.streams.inspection import recording
from tests.jobs.commands import SPIKE, detect, neocort, saved, series


@pytest.fixture(autouse=True)
def few_rows(monkeypatch):
    for name, value in {"MAX_ROWS": 40, "_BEFORE": 10, "_AFTER": 10, "COMPANION_ROWS": 100}.items():
        monkeypatch.setattr(recording, name, value)


def inspected(source, *options):
    page = source.with_suffix(".html")
    ran = neocort("inspect", source, "-o", page, *options)
    assert (ran.status, ran.out) == (0, ""), ran.err
    return json.loads(page.read_text("utf-8").split('id="data">')[1].split("</script>")[0]), ran.err


@pytest.fixture
def fleet(tmp_path):
    frame = series(keys=("a", "b")).with_row_index()
    load = pl.when(pl.col("index") == 2 * 900 + 1).then(70_000).otherwise(pl.col("index") % 7)
    value = pl.when(pl.col("value") == 50).then(50).otherwise(pl.col("index") % 5)
    return saved(frame.with_columns(value=value, load=load).drop("index"), tmp_path / "in.csv")


def test_it_shows_the_stream_and_field_of_the_gravest_incident_with_the_incidents_of_detect(fleet):
    data, said = inspected(fleet, "--key", "host", "--sensitivity", 1.2)
    rows = detect(fleet, "--key", "host", "--sensitivity", 1.2).table.filter(host="b").with_row_index()
    alerts = rows.filter(alert=1).select("index", "cause").rows()
    assert sorted((incident["first"], incident["cause"]) for incident in data["incidents"]) == alerts
    assert (data["opening"], data["name"], data["rows"]) == (900, "load", 1600)
    assert "in.csv: b: 1,600 rows" in said
    assert "one of 2 streams (--stream chooses) and one of 2 fields (--field chooses)" in said


def test_options_choose_the_stream_the_field_and_the_row(fleet):
    data, _ = inspected(fleet, "--key", "host", "--stream", "a", "--field", "load", "--row", 700)
    assert (data["opening"], data["name"], data["incidents"][0]["first"]) == (699, "load", SPIKE)


def test_a_later_and_graver_incident_chooses_the_stream(tmp_path):
    rows = [(key, row % 7 + row * 37 % 11 / 20) for row in range(900) for key in "ab"]
    rows[2 * 500], rows[2 * 800 + 1] = ("a", 70.0), ("b", 7e4)
    source = saved(pl.DataFrame(rows, ["host", "load"], orient="row"), tmp_path / "in.csv")
    assert inspected(source, "--key", "host")[0]["opening"] == 800
    assert inspected(source, "--key", "host", "--stream", "a")[0]["opening"] == 500


def test_it_takes_the_controls_of_detect(fleet):
    options = ("--key", "host", "--stream", "b")
    assert 900 in [each["first"] for each in inspected(fleet, *options)[0]["incidents"]]
    data, _ = inspected(fleet, *options, "--direction", "load=down", "--timezone", "+05:30")
    assert 900 not in [each["first"] for each in data["incidents"]]
    assert data["zone"]["changes"][0][1] == 5.5 * 3_600_000


@pytest.mark.parametrize("text", ["x\n1\n", "x;y\n1,5;\n2,5;3\n;\n"])
def test_a_few_rows_make_a_page(tmp_path, text):
    (tmp_path / "in.csv").write_text(text)
    data, _ = inspected(tmp_path / "in.csv")
    assert data["incidents"] == []
    assert data["windows"][0]["length"] == data["rows"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-"], "takes one file"),
        (["."], "takes one file"),
        (["absent.csv"], "no such file"),
        (["in.csv", "-o", "in.csv"], "is the input"),
        (["in.csv", "-o", "out.csv"], "ends in .html"),
        (["in.csv", "-o", "absent/out.html"], "cannot be written"),
        (["in.csv", "--field", "cpu"], "none of 'value', 'load'"),
        (["in.csv", "--key", "host", "--stream", "c"], "none of 'a', 'b'"),
        (["in.csv", "--ignore", "host", "--stream", "a"], "has one stream"),
        (["in.csv", "--key", "host", "--stream", "a", "--row", 0], "from 1 to 1,600"),
        (["in.csv", "--value", "host"], "holds text"),
    ],
)
def test_bad_input_is_refused_in_one_line(fleet, monkeypatch, arguments, cause):
    monkeypatch.chdir(fleet.parent)
    ran = neocort("inspect", *arguments)
    assert ran.status == 2
    assert cause in ran.err.splitlines()[-1]
    assert [path.name for path in fleet.parent.iterdir()] == ["in.csv"]
