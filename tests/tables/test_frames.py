"""Data frames and Series give what their plain arrays and times give."""

import datetime as dt
import pickle
import subprocess
import sys
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from neocort import Detector, Fleet, Forecaster, InputError, ModelFileError, inspect
from neocort.core.model import rebuild
from neocort.streams import EventDetector
from neocort.tables.frames import Frame

TIMES = pd.date_range("2024-03-10", periods=120, freq="h", unit="us")
INSTANTS = TIMES.to_numpy().view(np.int64).tolist()
SECONDS = np.array(INSTANTS) // 10**6
LOAD = np.round(50 + 10 * np.sin(np.arange(120) / 4), 2)
INDIA = dt.timezone(dt.timedelta(hours=5, minutes=30))
ZONED = TIMES.tz_localize("UTC")


def forecasts():
    return Forecaster().run(LOAD, TIMES.to_numpy()).point[:, 0].tolist()


@pytest.mark.parametrize(
    "times",
    [
        TIMES,
        TIMES.as_unit("s"),
        TIMES.to_period("h"),
        TIMES.to_period("h").astype(object),
        TIMES.astype(str),
        TIMES.astype(object),
        TIMES.strftime("%d.%m.%Y %H:%M").astype(object),
        ZONED.tz_convert("dateutil/America/New_York"),
        ZONED.tz_convert(INDIA),
        ZONED.tz_convert(INDIA).astype(object),
        ZONED.tz_convert(INDIA).astype(pd.ArrowDtype(pa.timestamp("s", "+05:30"))),
        pd.CategoricalIndex(TIMES),
        pd.Index(SECONDS),
        pd.Index(SECONDS * 1000, "Int64"),
    ],
    ids=lambda times: str(times.dtype),
)
@pytest.mark.parametrize(
    "holder",
    [
        lambda times: pd.DataFrame({"timestamp": times, "load": LOAD}),
        lambda times: pd.DataFrame({"Unnamed: 0": range(120), "load": LOAD, "ts": times}),
        lambda times: pd.DataFrame({"load": LOAD}, times),
        lambda times: pd.Series(LOAD, times),
        lambda times: pd.Series(LOAD, pd.MultiIndex.from_arrays([["a"] * 120, times.rename("time")])),
    ],
)
def test_times_are_found_wherever_and_however_they_are_held(holder, times):
    for table in (holder(times), holder(times).iloc[::-1]):
        rows = Frame(table).read()
        assert (rows.times.tolist(), rows.values.tolist()) == (INSTANTS, LOAD[:, None].tolist())


@pytest.mark.parametrize("times", [TIMES.to_period("h"), ZONED.tz_convert(INDIA), TIMES.astype(str), SECONDS])
def test_times_in_an_arrow_table(times):
    table = pa.Table.from_pandas(pd.DataFrame({"time": times, "load": LOAD}))
    assert Forecaster().run(table)["forecast_1"].to_pylist() == forecasts()


@pytest.mark.parametrize(
    "cells",
    [
        pd.array([1.5, None, 3], "Float32"),
        pd.array([1.5, None, 3], "double[pyarrow]"),
        pd.array([Decimal("1.5"), None, Decimal(3)], pd.ArrowDtype(pa.decimal128(4, 2))),
        pd.array(["1,5", None, "3"], "string[python]"),
        pd.Categorical([1.5, None, 3]),
        pd.arrays.SparseArray([1.5, np.nan, 3]),
        np.array([1.5, np.nan, 3], np.float16),
        [Decimal("1.5"), None, Decimal(3)],
        [1.5, "-", 3],
        pd.Series([1.5, 10**309, 3], dtype=object),
        [1.5, pd.NA, 3],
        ["1.5", "n/a", "3"],
    ],
)
def test_numbers_of_any_type(cells):
    np.testing.assert_equal(Frame(pd.DataFrame({"x": cells})).read().values[:, 0], [1.5, np.nan, 3])


def test_words_among_numbers_are_missing_and_other_formats_are_refused():
    with pytest.warns(UserWarning, match="column 'x': 1 word .*'off'; the first on row 1"):
        assert np.isnan(Frame(pl.DataFrame({"x": ["1", "off", "3"]})).read().values[1, 0])
    with pytest.raises(
        InputError, match=r"row 1, column 'x': '1\.2\.3' is not a number; correct or empty the cell$"
    ):
        Detector().run(pl.DataFrame({"x": ["1", "1.2.3", "3"], "y": [1, 5, 2]}))


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_newest_first_frame_is_run_oldest_first_and_keeps_its_order(kind):
    table = kind({"timestamp": SECONDS[::-1].copy(), "load": LOAD[::-1].copy()})
    assert np.asarray(Forecaster().run(table)["forecast_1"]).tolist() == forecasts()[::-1]


def test_a_series_gives_arrays_in_its_own_order():
    assert Forecaster().run(pd.Series(LOAD, TIMES)[::-1]).point[:, 0].tolist() == forecasts()[::-1]
    values = np.sin(np.arange(500) / 4)
    values[450] = 9
    series = pd.Series(values, pd.date_range("2024-01-01", periods=500, freq="min"))[::-1]
    assert list(Detector().run(series).causes) == [49]
    assert (inspect(series).opening, inspect(series, row=0).opening) == (450, 499)


def test_columns_need_no_text_for_names():
    result = Forecaster(target="2").run(pd.DataFrame({7: TIMES, 1: LOAD[::-1], 2: LOAD}), times=7)
    assert list(result.columns[:4]) == [7, 1, 2, "forecast_1"]
    nested = pd.DataFrame({("cpu", "mean"): LOAD}, TIMES)
    assert Forecaster().run(nested).iloc[:, 1].tolist() == forecasts()


HOSTS = [uuid.UUID(int=number) for number in (1, 2)]
LONG = pd.DataFrame({"time": TIMES.repeat(2), "host": HOSTS * 120, "load": LOAD.repeat(2)})


@pytest.mark.parametrize(
    "table", [LONG, LONG.set_index(["host", "time"]), LONG.set_index(["time", "host"]).load]
)
def test_several_series_are_refused_with_a_remedy_that_works(table):
    model = Forecaster()
    with pytest.raises(InputError, match=r"several series.*Fleet\(model\)\.run\(table, keys=\['host'\]\)"):
        model.run(table)
    assert model.field_names == ()
    result = Fleet(model).run(table.iloc[::-1], keys=["host"])
    points = result.point[:, 0] if isinstance(table, pd.Series) else result["forecast_1"].to_numpy()
    assert points[::-2].tolist() == forecasts()


def test_a_fleet_takes_a_series_with_a_key_for_each_row():
    result = Fleet(Forecaster()).run(LONG.set_index("time").load, keys=["a", "b"] * 120)
    assert result.point[::2, 0].tolist() == forecasts()


@pytest.mark.parametrize("times", [TIMES, SECONDS, TIMES.strftime("%m/%d/%Y %H:%M")])
@pytest.mark.parametrize("keys", [{}, {"keys": "host"}])
def test_small_frames_are_read_like_the_first_even_after_storing(times, keys):
    table = pd.DataFrame({"row": range(120), "time": times, "host": "a", "load": LOAD})
    model = Fleet(Forecaster()) if keys else Forecaster()
    points = model.run(table[:40], **keys)["forecast_1"].tolist()
    for row in range(40, 52, 2):
        model = pickle.loads(pickle.dumps(model))
        points += model.run(table[row : row + 2], **keys)["forecast_1"].tolist()
    assert points == forecasts()[:52]


@pytest.mark.parametrize("text", [b"{", b"[]", b'{"time": [1], "calendar": true, "keys": [], "values": []}'])
def test_a_forged_layout_is_refused(text):
    description, arrays = Detector().snapshot()
    with pytest.raises(ModelFileError, match="layout"):
        rebuild(description, arrays | {"layout": np.frombuffer(text, np.uint8)})


def test_fields_that_a_model_has_stay_fields():
    table = pd.DataFrame({"Unnamed: 0": range(120), "timestamp": SECONDS, "on": LOAD > 50, "load": LOAD})
    model = Detector(fields=list(table))
    assert model.run(table)["anomaly_score"].tolist() == Detector().run(table.to_numpy(float)).score.tolist()
    counting = Forecaster(target="n")
    counting.run(pd.DataFrame({"n": range(120), "load": LOAD}))
    assert counting.field_names == ("n", "load")


@pytest.mark.parametrize("indexed", [False, True])
def test_a_row_of_a_frame_is_bound_by_name_and_brings_its_time(indexed):
    table = pd.DataFrame({"time": TIMES, "host": "a", "load": LOAD, "heat": LOAD[::-1]})
    table = table.set_index("time") if indexed else table
    model = Forecaster()
    points = [
        model.step(row[::-1] if place else row).point[0] for place, (_, row) in enumerate(table.iterrows())
    ]
    assert points == Forecaster().run(table)["forecast_1"].tolist()
    with pytest.raises(InputError, match="no column 'heat'"):
        model.step(pd.Series({"load": 1.0, "other": 2.0}))
    assert model.step(pd.Series([1.0, 2.0])).point.shape == (1,)


def test_a_first_row_keeps_measurements_that_have_short_names():
    model = Detector()
    with pytest.raises(InputError, match="from 1 to"):
        model.step(pd.Series(dtype=float))
    model.step(pd.Series({"i": 0, "t": 20.5, "h": 40.0}))
    assert model.field_names == ("t", "h")


def test_a_series_may_be_the_target_and_have_intervals_for_times(read, tmp_path):
    series = pd.Series(LOAD, pd.interval_range(TIMES[0], periods=120, freq="h"), name="load")
    assert Forecaster(target="load").run(series).point[:, 0].tolist() == forecasts()
    series.to_frame().to_parquet(tmp_path / "t")
    assert read(tmp_path / "t").times == TIMES.tolist()


def test_events_in_a_frame():
    events = ["open", "read", "close"] * 200 + ["open", "close"]
    table = pd.DataFrame({"timestamp": 1_700_000_000 + np.arange(602), "action": events})[::-1]
    assert np.flatnonzero(EventDetector().run(table)["alert"]).tolist() == [0]
    assert Fleet(EventDetector()).run(table.assign(user="a"), keys="user")["alert"].iloc[0] == 1
    with pytest.raises(InputError, match="fields="):
        EventDetector().run(table.assign(user="a"))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"day": ["01/02/2024"], "x": [1]}), "ambiguous date; give the dates in ISO 8601"),
        (pd.DataFrame({"name": ["a", "b", "c"]}), "no numeric column .*; add a column of numbers$"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), "two columns named 'x'"),
        (pl.LazyFrame({"x": [1]}), "cannot use this table"),
    ],
)
@pytest.mark.filterwarnings("ignore::polars.exceptions.PerformanceWarning")
def test_a_refusal_advises_no_option_of_the_command(table, message):
    with pytest.raises(InputError, match=message):
        Detector().run(table)


def test_an_empty_frame_decides_nothing():
    model = Detector()
    assert list(model.run(pd.DataFrame({"x": LOAD})[:0]))[:2] == ["x", "anomaly_score"]
    assert model.field_names == ()


def test_arrays_need_no_library_for_tables():
    code = "import sys, neocort; neocort.Fleet().run([1.0], keys=['a']); print('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_a_constant_identifier_is_no_field_unless_the_model_has_it():
    frame = pd.DataFrame({"time": TIMES, "device_id": 7, "load": LOAD})
    model, bound = Forecaster(), Forecaster(fields=["device_id", "load"])
    model.run(frame)
    bound.run(frame)
    assert (model.field_names, bound.field_names) == (("load",), ("device_id", "load"))
