import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from neocort.plots.thinning import Focus, Series, bucket_width, milliseconds

columns = st.lists(st.integers(-5, 5) | st.just(np.nan), min_size=1, max_size=200)


def series_of(values):
    return Series(np.arange(len(values)), np.arange(len(values)) * 10.0, np.array(values, float))


@given(columns, st.sampled_from([2, 8, 32]))
def test_every_bucket_keeps_its_extremes_as_real_points(values, width):
    whole = series_of(values)
    thin = whole.thinned(2).thinned(width)
    np.testing.assert_array_equal(thin.values, whole.values[thin.rows])
    np.testing.assert_array_equal(thin.times, whole.times[thin.rows])
    assert len(thin.rows) <= 2 * -(-len(values) // width) + 2
    for bucket in np.unique(whole.rows // width):
        for extreme in (np.fmin, np.fmax):
            kept, given_values = (each.values[each.rows // width == bucket] for each in (thin, whole))
            np.testing.assert_equal(extreme.reduce(kept), extreme.reduce(given_values))


def test_a_focus_keeps_every_row():
    thin = series_of(np.arange(1000)).thinned(512, [Focus(100, 120, 1), Focus(0, 300, 64)])
    assert set(range(100, 121)) | {63, 64} <= set(thin.rows)
    assert len(thin.rows) < 45


@given(st.integers(1, 10**12), st.integers(256, 10**6))
def test_the_bucket_width_meets_the_budget(rows, points):
    width = bucket_width(rows, points)
    assert width.bit_count() == 1
    assert (rows if width == 1 else 2 * rows / width) <= points


def test_times_that_cannot_be_drawn_are_missing():
    times = np.array(["1970-01-01T00:00:01.5", "NaT", "12000-01-01"], "datetime64[ms]")
    np.testing.assert_array_equal(milliseconds(times), [1500, np.nan, np.nan])
