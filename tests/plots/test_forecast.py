import json
import re
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from neocort.plots import ForecastReport
from tests.jobs.commands import neocort, saved, series

TRACES = "plot => plot.data.filter(trace => trace.yaxis === 'y2' && trace.mode !== 'markers')"


def command(frame, tmp_path, *options):
    """Something that `show` can open, whose `write` runs `neocort forecast --report`."""

    def write(path):
        source, output = saved(frame, tmp_path / "in.csv"), tmp_path / "out.csv"
        ran = neocort("forecast", source, "-o", output, "--report", path, *options)
        assert ran.status == 0, ran.err

    return SimpleNamespace(write=write)


def drawn(page, place):
    # A bare expression would be evaluated afresh at each try, which the page's security policy forbids.
    page.wait_for_function(f"() => document.querySelectorAll('.plot')[{place}]?.data")
    return page.locator(".plot").nth(place).evaluate(TRACES)


def test_it_draws_each_forecast_on_its_row_with_the_band_and_the_errors(show, tmp_path):
    page = show(command(series(300), tmp_path, "--horizon", 1, "--horizon", 5))
    page.get_by_label("Horizon").select_option("5")
    page.get_by_text("5 rows after the last").wait_for()
    table = pl.read_csv(tmp_path / "out.csv")
    band, actual, forecast = (trace["y"] for trace in drawn(page, 0))
    assert actual == table["value"].to_list()
    assert forecast == table["forecast_5"].shift(5).to_list()
    assert band == [*table["lower_5"][:-5], *table["upper_5"][:-5].reverse()]
    for trace, earlier in zip(drawn(page, 1), ("value", "forecast_5"), strict=True):
        assert trace["y"][-1] == pytest.approx((table["value"] - table[earlier].shift(5)).abs()[-100:].mean())


def test_many_streams_open_from_a_list_though_too_short_to_score_and_names_stay_text(show, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    page = show(command(series(2, keys=["web", name]), tmp_path, "--key", "host", "--horizon", 9))
    page.get_by_label("Find a stream").fill("img")
    page.locator("tbody tr").click()
    assert drawn(page, 0)[1]["y"] == series(2, keys=["web", name])["value"][1::2].to_list()
    assert "over 0 rows" in page.locator(".tiles").inner_text()
    assert name in page.locator("h2").inner_text()
    page.get_by_text("All streams").click()
    page.locator("tbody tr").nth(1).wait_for()


def test_a_long_stream_is_thinned_but_keeps_its_spike_and_its_latest_rows(tmp_path, unpack):
    values, report = np.random.default_rng(0).normal(size=200_000), ForecastReport([1])
    values[1234] = 99
    for part in np.split(values, 8):
        report.add("long", "load", part, None, *[part[:, None]] * 4)
    report.write(tmp_path / "report.html")
    data = re.search(r'id="data">(.*?)</script>', (tmp_path / "report.html").read_text())[1]
    rows, _, kept = unpack(json.loads(data)["streams"][0]["values"])
    assert len(rows) < 150_000
    assert kept.max() == 99
    assert (kept[-1000:] == values[-1000:]).all()
