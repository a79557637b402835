"""Which rows of an export are scored, and when."""

import numpy as np
import polars as pl
import pytest

from tests.jobs.commands import SPIKE, Cron, neocort, saved, series


def changed(frame, row, **cells):
    chosen = pl.int_range(pl.len()).is_in(np.atleast_1d(row).tolist())
    return frame.with_columns(
        pl.when(chosen).then(pl.lit(cell)).otherwise(name).alias(name) for name, cell in cells.items()
    )


def alerts(table):
    return table.filter(alert=1)["time"].to_list()


@pytest.mark.parametrize("year", ["2042", "2025", "2014"])
@pytest.mark.parametrize("row", [0, 1, 300, 499])
def test_a_mistyped_year_is_reported_and_harms_no_other_row(cron, year, row):
    right = series()
    typed = changed(right, row, time=year + right["time"][row][4:])
    assert f"line {row + 2}: the time {year}-" in cron.run(typed[:500])
    assert "far from" not in cron.run(typed[:900], typed[900:])
    assert cron.table.select(typed.columns).equals(typed)
    assert alerts(cron.table) == [right["time"][SPIKE]]
    assert cron.table.equals(cron.at_once(typed))


def test_a_mistyped_year_leaves_the_forecasts_as_they_were(tmp_path):
    cron, right = Cron(tmp_path, command="forecast"), series(1000)
    cron.run(changed(right, 700, time="2042" + right["time"][700][4:]))
    assert cron.table["forecast_1"].equals(cron.at_once(right)["forecast_1"])


def test_a_long_pause_is_no_mistake(cron):
    after = series(50).with_columns(pl.col("time").str.replace("2024", "2026"))
    assert "far from" not in cron.run(series(50), after)


@pytest.mark.parametrize("spike", [100, 700, SPIKE])
@pytest.mark.parametrize("overlapping", [True, False])
def test_late_rows_are_scored_once_and_only_their_spike_alerts(cron, spike, overlapping):
    whole = changed(changed(series(), SPIKE, value=series()["value"][SPIKE - 1]), spike, value=50.0)
    late = whole[spike - 5 : spike + 5]
    cron.run(whole[:1500].join(late, "time", "anti", maintain_order="left"))
    second = whole if overlapping else pl.concat([late, whole[1500:]])
    assert "scored 10 late rows" in cron.run(second)
    cron.run(second)
    assert cron.table.select(whole.columns).sort("time").equals(whole)
    assert alerts(cron.table) == [whole["time"][spike]]


@pytest.mark.parametrize(("first", "options"), [(900, []), (5500, []), (5500, ["--memory", "0"])])
def test_late_rows_leave_the_model_as_if_they_had_come_in_time(tmp_path, first, options):
    """It starts again from its first row, or from its file."""
    cron, whole = Cron(tmp_path, command="forecast"), series(first + 400)
    gap = first + 100
    cron.run(whole[:first], pl.concat([whole[:gap], whole[gap + 20 : gap + 200]]), whole, options=options)
    expected = cron.at_once(whole)
    assert cron.table[-120:-100].equals(expected[gap : gap + 20])
    assert cron.table[-100:].equals(expected[-100:])


def test_late_rows_from_before_the_model_file_are_scored_by_a_stand_in(tmp_path):
    cron, whole = Cron(tmp_path, command="forecast"), series(6000)
    prompt = pl.concat([whole[:5000], whole[5020:]])
    cron.run(prompt[:5500], whole)
    late = cron.table[5500:5520]
    assert (late["forecast_1"] - whole["value"][5001:5021]).abs().max() < 0.25
    assert cron.table[5520:].equals(cron.at_once(prompt)[5500:])


@pytest.mark.parametrize("lag", [1, 10])
def test_a_column_that_lags_raises_no_alert_but_for_its_spike(cron, lag):
    whole = series(1500).with_columns(other=np.random.default_rng(1).normal(5, 1, 1500))
    for end in (1300, 1350, SPIKE + 1, 1450):
        cron.run(changed(whole, range(end - lag, end), value=None)[:end])
    assert alerts(cron.table) == [whole["time"][SPIKE]]


def test_a_row_that_was_dated_a_day_ahead_does_not_hide_the_real_one(cron):
    whole = series()
    typed = changed(whole, SPIKE - 288, time=whole["time"][SPIKE])
    cron.run(typed[: SPIKE - 287], typed[SPIKE - 300 : SPIKE - 100], typed[SPIKE - 110 :])
    assert cron.table.select(typed.columns).equals(typed)
    assert whole["time"][SPIKE] in alerts(cron.table)


@pytest.mark.parametrize("between", ["", "time,value\n", None])
def test_a_held_line_gives_way_to_a_row_with_its_time(cron, between):
    whole = series(60)
    half = whole[:51].write_csv().rpartition(",")[0] + ",5"
    cron.run(half, whole[:20] if between is None else between, whole[40:])
    assert cron.table.equals(cron.at_once(whole))


@pytest.mark.usefixtures("small_rounds")
@pytest.mark.parametrize("keys", [(), ("a", "b")])
def test_blank_future_rows_wait_until_they_are_filled_in(cron, keys, set_present):
    whole, hosts = series(keys=keys), len(keys) or 1
    whole = changed(whole, range(140 * hosts, 320 * hosts), value=None)
    for filled in (1000, 1390, 1390):
        set_present(whole["time"][filled * hosts - 1])
        said = cron.run(changed(whole, range(filled * hosts, whole.height), value=None))
        assert f"held back {(1600 - filled) * hosts} blank rows" in said.replace("1,200", "1200")
    set_present(whole["time"][-1])
    cron.run(whole)
    assert cron.table.equals(cron.at_once(whole))


def test_a_blank_that_was_written_is_scored_when_its_value_comes(cron):
    whole = series().with_columns(other=pl.col("value").reverse().clip(-2, 2))
    cron.run(changed(whole, SPIKE, value=None)[:1450], whole, whole, changed(whole, SPIKE, value=None))
    assert alerts(cron.table) == [whole["time"][SPIKE]]
    assert cron.table.height == whole.height + 1


def test_a_half_written_line_waits_until_it_is_ended(cron):
    whole = series(600).with_columns(pl.col("value") + 52)
    text = whole.write_csv()
    half = whole[:501].write_csv().rpartition(",")[0] + ",5"
    assert "held back the last line" in cron.run(half)
    assert cron.table.height == 500
    cron.run(text)
    assert cron.table.equals(cron.at_once(whole))


def test_a_last_line_that_stays_unchanged_is_scored_by_the_next_run(cron):
    text = series(20).write_csv().rstrip()
    assert "held back" in cron.run(text)
    for _ in range(3):
        assert "held back" not in cron.run(text)
        assert cron.table.equals(cron.at_once(series(20)))
    assert neocort("detect", cron.source).table.height == 20


@pytest.mark.parametrize("columns", [["time", "value"], ["value"]])
@pytest.mark.parametrize("way", ["one path", "new paths", "standard input"])
def test_a_held_line_is_not_lost_if_the_next_export_begins_after_it(cron, columns, way):
    whole = series(30).select(columns)
    for turn, text in enumerate([whole[:10], whole[10:11], whole[11:12], whole[12:20], whole[20:]]):
        text = text.write_csv() if turn == 4 else text.write_csv().rstrip()
        cron.source = cron.source.with_stem(str(turn * (way == "new paths")))
        if way == "standard input":
            assert not neocort("detect", "-", "--state", cron.state, "-o", cron.output, stdin=text).status
        else:
            cron.run(text)
    assert cron.table.equals(cron.at_once(whole))


def in_seconds(values, rows_a_second=5):
    seconds = np.arange(len(values)) // rows_a_second
    return pl.DataFrame(
        {"time": (np.datetime64("2024-03-01T00:00:00") + seconds).astype(str), "value": values}
    )


@pytest.mark.parametrize("kind", ["distinct", "one equal", "few values"])
def test_two_files_split_within_one_second_are_kept_whole(cron, kind):
    values = np.random.default_rng(1).normal(50, 2, 400)
    if kind == "one equal":
        values[203] = values[200]
    if kind == "few values":
        values = np.resize([1.0, 2.0, 3.0, 3.0, 1.0, 2.0, 1.0], 400)
    whole = in_seconds(values)
    cron.run(whole[:203], whole[203:])
    assert cron.table.equals(cron.at_once(whole))


def test_an_export_from_the_last_second_onward_repeats_no_row(cron):
    whole = in_seconds(np.random.default_rng(1).normal(50, 2, 400))
    cron.run(whole[:203], whole[200:305], whole[304:])
    assert cron.table.equals(cron.at_once(whole))


def test_a_new_row_may_equal_one_from_before_the_overlap_in_its_second(cron):
    values = np.random.default_rng(1).normal(50, 2, 400)
    values[204] = values[200]
    cron.run(in_seconds(values)[:203], in_seconds(values)[201:])
    assert cron.table.equals(cron.at_once(in_seconds(values)))


@pytest.mark.parametrize(("choice", "start"), [("score", 202), ("skip", 200)])
def test_a_split_that_the_values_cannot_show_is_refused_with_remedies_that_work(cron, choice, start):
    whole = in_seconds(np.zeros(400))
    cron.run(whole[:202])
    assert "line 2 repeats the time and values" in cron.refusal(whole[start:])
    cron.run(whole[start:], options=["--overlap", choice])
    assert cron.table.equals(cron.at_once(whole))


def test_another_series_at_the_same_times_is_refused(cron):
    cron.run(series(300))
    assert "give it its own --state" in cron.refusal(series(400, seed=1))
    assert "of them now have other values" in cron.run(series(400, seed=1), options=["--overlap", "skip"])
    assert cron.table.height == 400


@pytest.mark.parametrize(
    "revised",
    [
        lambda frame: changed(frame, 299, value=9.0),
        lambda frame: changed(frame, 280, value=9.0),
        lambda frame: changed(frame, range(285, 300), value=9.0),
        lambda frame: frame.with_columns(pl.col("value").round(2)),
    ],
)
def test_revised_values_are_counted_and_not_scored_again(cron, revised):
    assert "other values" in cron.run(series(300), revised(series(400))[280:])
    assert cron.table["time"].equals(series(400)["time"])


@pytest.mark.parametrize("start", [0, 330, 336, 342])
def test_the_hour_that_comes_twice_in_autumn_is_scored_twice(cron, start):
    steps = np.arange(400)
    times = np.datetime64("2024-10-25T23:00:00") + (steps - 12 * (steps >= 336)) * np.timedelta64(5, "m")
    whole = series(400).with_columns(time=times.astype(str))
    cron.run(whole[: max(start, 336)], whole[start:])
    assert cron.table.equals(cron.at_once(whole))


def test_a_newest_first_export_goes_on(cron):
    whole = series(60)
    cron.run(whole[:40].reverse(), whole[20:].reverse())
    assert cron.table.sort("time").equals(cron.at_once(whole))


def test_a_parquet_export_takes_the_place_of_held_rows(tmp_path, cron):
    whole = series(40)
    cron.run(changed(whole, range(30, 40), value=None))
    whole.write_parquet(tmp_path / "next.parquet")
    assert not neocort("detect", tmp_path / "next.parquet", "--state", cron.state, "-o", cron.output).status
    assert cron.table.equals(neocort("detect", saved(whole, tmp_path / "whole.csv")).table)
