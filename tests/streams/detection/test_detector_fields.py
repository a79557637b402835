"""Many fields, and the ways of passing them."""

import re
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from neocort import Detector, InputError
from tests.streams.generated import START, clock, daily, noise


def test_a_fault_in_one_field_of_twenty_is_caught_and_named():
    values = np.column_stack(
        [(daily if place % 2 else noise)(seed=place) * 10.0**place for place in range(20)]
    )
    values[START : START + 60, 6] = values[START, 6]
    causes = Detector(fields=[f"m{place}" for place in range(20)]).run(values, clock(4000)).causes
    (cause,) = (cause for row, cause in causes.items() if START <= row < START + 300)
    assert len(causes) <= 2
    assert cause.startswith(f"m6: stuck at {values[START, 6]:,.0f} for ")


def wandering(seed, rows=4000):
    return np.convolve(noise(rows + 29, seed), np.hanning(30), "valid")


@pytest.mark.parametrize("others", [0, 38])
def test_fields_that_stop_moving_together_are_caught(others):
    rows, start = 1600, 1400
    load, heat = wandering(0, rows), wandering(0, rows)
    blend = np.clip((np.arange(rows) - start) / 20, 0, 1)
    heat = (1 - blend) * heat + blend * wandering(1, rows) + noise(rows, 2) / 10
    values = np.column_stack([load, *(noise(rows, 10 + place) for place in range(others)), 70 - 3 * heat])
    causes = Detector(fields=["load", *map(str, range(others)), "heat"]).run(values).causes
    row = min(row for row, cause in causes.items() if "moves with" in cause)
    assert start < row < start + 40
    assert causes[row].startswith(("heat: no longer moves with load (", "load: no longer moves with heat ("))
    assert not Detector().run(heat).alert[start:].any()


def test_a_constant_or_missing_field_harms_no_other():
    values = daily()
    values[START] += 40
    alone = Detector().run(values)
    beside = Detector().run(np.column_stack([np.full(4000, 7.0), values, np.full(4000, np.nan)]))
    assert np.array_equal(beside.score, alone.score)
    assert list(beside.causes) == [START]
    assert beside.causes[START] == alone.causes[START].replace("value: ", "field 1: ")


def test_a_cause_names_the_worst_three_fields_and_counts_the_rest():
    values = np.random.default_rng(0).normal(size=(1000, 5))
    values[900] = 20, -90, 40, 20, 200
    cause = Detector(fields=list("abcde")).run(values).causes[900]
    assert re.sub(r", expected about -?0[.\d]*", "", cause) == "e: 200; b: -90; c: 40; and 2 more"


COLUMNS = {
    "when": clock(500).astype("datetime64[us]"),
    "host": ["a"] * 500,
    "cpu": noise(500),
    "mem": noise(500, 1),
}
COLUMNS["mem"][450] = 50


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_comes_back_as_the_same_kind_with_the_results(kind):
    expected = Detector(fields=["cpu", "mem"]).run(np.c_[COLUMNS["cpu"], COLUMNS["mem"]], COLUMNS["when"])
    table = Detector().run(kind(COLUMNS))
    assert type(table) is type(kind(COLUMNS))
    assert np.asarray(table["host"]).tolist() == COLUMNS["host"]
    for name, column in expected.columns().items():
        np.testing.assert_array_equal(np.asarray(table[name]), column)
    assert list(expected.causes) == [450]
    assert expected.causes[450].startswith("mem: 50, expected about ")


def test_a_pandas_index_of_zoned_times_is_the_time_and_is_kept():
    table = pd.DataFrame(COLUMNS).set_index("when").tz_localize("UTC").tz_convert("Asia/Tokyo")
    result = Detector().run(table)
    assert result.index.equals(table.index)
    assert result["status"].tolist() == Detector().run(pl.DataFrame(COLUMNS))["status"].to_list()


def test_later_tables_and_mappings_are_matched_by_name():
    table, detector = pl.DataFrame(COLUMNS), Detector()
    detector.run(table[:400])
    detector.run(table[400:450].select("mem", "when", "cpu"))
    assert detector.step({"mem": 50}, COLUMNS["when"][450]).cause.startswith("mem: 50, expected about ")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: d.step(1.0), "takes 2 fields a row, not 1"),
        (lambda d: d.step({"gpu": 1}), "no field 'gpu'"),
        (lambda d: d.step([1, "x"]), "real numbers"),
        (lambda d: d.step([1, 2], time=5), "datetime"),
        (lambda d: d.step([[1, 2]]), "one row"),
        (lambda d: d.run(np.zeros((2, 2, 2))), "shape"),
        (lambda d: d.run(np.zeros((3, 2)), [datetime(2024, 1, 1)]), "1 times for 3 rows"),
        (lambda d: d.run(pl.DataFrame({"cpu": [1]})), "no column 'mem'"),
        (lambda d: d.run(pl.DataFrame({"cpu": [1], "mem": ["x"]})), "'mem' holds String"),
        (
            lambda d: d.run(pl.DataFrame({"cpu": [1], "mem": [1], "status": [1]})),
            "already has a column 'status'",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(Detector(fields=["cpu", "mem"]))
