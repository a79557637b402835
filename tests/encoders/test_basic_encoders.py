from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neocort import SDR, InputError, ParameterError
from neocort.encoders import (
    CategoryEncoder,
    CompositeEncoder,
    DateEncoder,
    RandomScalarEncoder,
    ScalarEncoder,
)

finite = st.floats(allow_nan=False, allow_infinity=False)
NUMERIC = [
    ScalarEncoder(-5, 5),
    ScalarEncoder(0, 360, periodic=True),
    ScalarEncoder(-1e308, 1e308),
    RandomScalarEncoder(1),
    RandomScalarEncoder(1e-300),
]


@pytest.mark.parametrize("encoder", NUMERIC, ids=repr)
@given(values=st.lists(finite, max_size=5))
def test_any_number_has_all_its_bits_alone_or_in_an_array(encoder, values):
    batch = encoder.encode(np.array(values))
    assert list(batch) == [encoder.encode(value) for value in values]
    assert all(sdr.active == 21 for sdr in batch)


@pytest.mark.parametrize("encoder", NUMERIC, ids=repr)
def test_a_missing_number_has_no_bits(encoder):
    assert not encoder.encode([np.nan, np.inf, -np.inf, None]).dense.any()


def test_a_scalar_slides_from_end_to_end_and_stops_there():
    starts = [sdr.sparse[0] for sdr in ScalarEncoder(10, 20, size=15, active=5).encode([-99, 10, 13, 20, 99])]
    assert starts == [0, 0, 3, 10, 10]


def test_a_periodic_scalar_joins_its_ends():
    encode = ScalarEncoder(0, 360, size=360, active=20, periodic=True).encode
    assert encode(355).overlap(encode(5)) == encode(100).overlap(encode(110)) == 10
    assert encode(-10) == encode(350) == encode(710)


@pytest.mark.parametrize(
    ("start", "resolution"),
    [(0, 1), (-7, 1), (2**32 - 3, 1), (-(2**45), 1), (1e300, 1e295), (1e-300, 1e-305)],
)
def test_random_overlap_falls_with_distance_anywhere(start, resolution):
    near, *others = RandomScalarEncoder(resolution).encode(
        start + resolution * np.array([0.5, 0.6, 1.5, 10.5, 99.5])
    )
    same, next_to, halfway, far = (near.overlap(other) for other in others)
    assert (same, next_to >= 20, 11 <= halfway <= 14, far <= 5) == (21, True, True, True)


def test_huge_values_stay_distinct():
    values = [0, 2**32, 2**64, -(2**64), 1e299, 1e300, -1e300]
    dense = RandomScalarEncoder(1e-10).encode(values).dense.astype(int)
    assert np.triu(dense @ dense.T, 1).max() <= 5


def test_the_classic_time_of_day_has_54_bits():
    assert DateEncoder(time_of_day_radius=9.49).size == 54


@pytest.mark.parametrize(
    ("part", "same", "near", "far"),
    [
        ("time_of_day", "1969-07-20T23:50", "2024-01-01T00:10", "2023-12-31T12:00"),
        ("day_of_week", "1969-07-20T23:50", "2024-01-01T01:00", "2024-01-03T23:50"),
        ("season", "2019-12-31T23:50", "2024-01-05T00:00", "2023-07-01T00:00"),
    ],
)
def test_each_part_of_a_date_is_a_cycle(part, same, near, far):
    encode = DateEncoder(**{"time_of_day": 0, part: 21}).encode
    sunday_night = encode(datetime(2023, 12, 31, 23, 50))
    assert encode(same) == sunday_night
    assert 18 <= encode(near).overlap(sunday_night) < 21
    assert encode(far).overlap(sunday_night) == 0


def test_the_weekend_is_saturday_and_sunday():
    week = np.datetime64("2024-01-01") + np.arange(7)
    assert DateEncoder(time_of_day=0, weekend=1).encode(week).dense[:, 1].tolist() == [0] * 5 + [1] * 2


def test_every_spelling_of_a_time_encodes_alike():
    noon = datetime(2024, 3, 1, 12)
    zoned = noon.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=-5)))
    encoder = DateEncoder(day_of_week=5, weekend=5, season=5)
    spellings = [noon, zoned, pd.Timestamp(noon), np.datetime64(noon, "ns"), "2024-03-01 12:00"]
    assert (
        {encoder.encode(time) for time in spellings}
        == set(encoder.encode(spellings))
        == {encoder.encode(noon)}
    )
    assert not encoder.encode([None, pd.NaT, np.datetime64("NaT", "s")]).dense.any()


def test_categories_share_no_bit():
    dense = CategoryEncoder(["a", "b", 3], active=4).encode(["a", "b", 3, "other", None]).dense.astype(int)
    assert np.array_equal(dense @ dense.T, np.diag([4, 4, 4, 4, 0]))


RECORDS = [{"load": 0.5, "mode": "on"}, {"load": None, "mode": "off"}]
LOAD, MODE = ScalarEncoder(0, 1), CategoryEncoder(["on", "off"])


@pytest.mark.parametrize(
    "table", [list, pl.DataFrame, pd.DataFrame, lambda rows: pl.DataFrame(rows).to_dict()]
)
def test_a_composite_joins_its_fields(table):
    encoder = CompositeEncoder({"load": LOAD, "mode": MODE})
    joined = [LOAD.encode(row["load"]).concatenate(MODE.encode(row["mode"])) for row in RECORDS]
    assert list(encoder.encode(table(RECORDS))) == [encoder.encode(row) for row in RECORDS] == joined
    assert SDR.from_dense(joined[0].dense[encoder.span("mode")]) == MODE.encode("on")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ScalarEncoder(1, 1), ParameterError, "low"),
        (lambda: ScalarEncoder(0, np.inf), ParameterError, "high"),
        (lambda: ScalarEncoder(0, 1, size=21), ParameterError, "active"),
        (lambda: RandomScalarEncoder(0), ParameterError, "resolution"),
        (lambda: DateEncoder(time_of_day=0), ParameterError, "needs bits"),
        (lambda: CategoryEncoder(["a", "a"]), ParameterError, "distinct"),
        (lambda: CategoryEncoder("abc"), ParameterError, "sequence"),
        (lambda: CompositeEncoder({"a": 3}), ParameterError, "fields"),
        (lambda: LOAD.encode("high"), InputError, "real numbers"),
        (lambda: LOAD.encode([[1, 2]]), InputError, "shape"),
        (lambda: DateEncoder().encode(1709251200), InputError, "datetime"),
        (lambda: CompositeEncoder({"load": LOAD}).encode({"lode": 1}), InputError, "no field 'load'"),
        (
            lambda: CompositeEncoder({"a": LOAD, "b": LOAD}).encode({"a": [1], "b": [1, 2]}),
            InputError,
            "rows",
        ),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
