"""Keys that come and go, and `neocort state`."""

import polars as pl
import pytest

from neocort.jobs import rounds
from tests.jobs.commands import detect, neocort, saved, series


def pods(month, *names):
    return series(12, names).with_columns(pl.col("time").str.replace("-03-", f"-{month:02}-"))


def shown(state, *options):
    ran = neocort("state", "show", state, *options)
    assert ran.status == 0, ran.err
    return [" ".join(line.split()) for line in ran.out.splitlines()[2:]]


def test_silent_keys_are_archived_do_not_count_and_come_back_with_what_they_learned(cron, monkeypatch):
    exports = [pods(3, "a", "b", "c"), pods(4, "d", "e", "c"), pods(5, "a", "f")]
    whole = cron.at_once(pl.concat(exports), "--key", "host")
    monkeypatch.setattr(rounds, "MAX_KEYS", 3)
    cron.run(*exports[:2])
    assert shown(cron.state, "--archived") == [f"host={key} archived 12 2024-03-01T00:55:00" for key in "ab"]
    assert "skipped 36 rows" in cron.run(exports[0])
    assert "neocort state forget" in cron.refusal(pods(4, "x", "y"))
    cron.run(exports[2])
    assert [line.split()[0] for line in shown(cron.state) if "active" in line] == ["host=a", "host=f"]
    assert cron.table.equals(whole)


@pytest.mark.parametrize(("host", "date"), [("b", "2042-03"), ("b", "2024-05"), ("new", "2042-03")])
def test_a_mistyped_date_archives_nothing(cron, host, date):
    frame = pods(3, "a", "b")
    cron.run(
        pl.concat(
            [frame, frame[-1].with_columns(pl.col("time").str.replace("2024-03", date), host=pl.lit(host))]
        )
    )
    assert shown(cron.state, "--archived") == []


@pytest.mark.parametrize(
    ("terms", "left"),
    [
        (["a"], {"b,0", "b,1"}),
        (["host=a", "b"], set()),
        (["a", "rack=1"], {"a,0", "b,0", "b,1"}),
        (["a,0", "b,1"], {"a,1", "b,0"}),
    ],
)
@pytest.mark.usefixtures("small_rounds")
def test_forgotten_streams_start_anew(cron, terms, left):
    frame = series(420, ["a", "b"]).with_columns(rack=pl.int_range(840) // 2 % 2)
    keys = "--key", "host", "--key", "rack"
    cron.run(frame, options=keys)
    assert not neocort("state", "forget", cron.state, *(f"--key={term}" for term in terms)).status
    assert len(list(cron.state.glob("models/*"))) == len(shown(cron.state)) == len(left)
    again = detect(cron.source, "--state", cron.state, *keys).table
    assert again.equals(cron.table.filter(~pl.format("{},{}", "host", "rack").is_in(left)))


def test_a_mistake_forgets_nothing(tmp_path, cron):
    cron.run(pods(3, "a", "b"))
    assert "choose with --key" in neocort("state", "forget", cron.state).err
    assert "has no key 'c'" in neocort("state", "forget", cron.state, "--key", "a", "--key", "c").err
    assert len(shown(cron.state)) == 2
    assert neocort("state", "show", tmp_path / "none").status == 2
    assert not (tmp_path / "none").exists()


def test_the_files_of_a_folder_are_shown_and_forgotten_by_name(tmp_path):
    for name in ("a.csv", "x/b.csv"):
        saved(series(5), tmp_path / "in" / name)
    detect(tmp_path / "in", "-o", tmp_path / "out", "--state", tmp_path / "state")
    neocort("state", "forget", tmp_path / "state", "--key", "a.csv")
    assert shown(tmp_path / "state") == ["x/b.csv active 5 2024-03-01T00:20:00"]


def test_a_key_is_shown_as_text(cron):
    cron.run(pods(3, "\x1b[2J[red]", "b"))
    assert r"\x1b[2J[red]" in shown(cron.state)[0]
