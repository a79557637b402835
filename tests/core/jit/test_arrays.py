"""Views, copies and shuffles against NumPy."""

from collections import Counter

import numpy as np
import pytest
from numba.core.errors import TypingError
from scipy.stats import chisquare

from neocort.core.jit.arrays import add, as_row, copy, fill, flattened, flushed, shuffle
from neocort.core.jit.compiler import compiled


@compiled(entry=True)
def through_views(array, source, out):
    """Double the array's elements in place, and read it back as one row."""
    flat, row = flattened(array), as_row(array)
    add(flat, flat)
    copy(out[0], row[0])
    copy(out[1], source)
    add(out[1], source)
    fill(out[2], 0.1)
    return len(flat), row.shape


@compiled(entry=True)
def permute(order, key):
    shuffle(order, key)


@compiled(entry=True)
def flush(value):
    return flushed(value)


@pytest.mark.parametrize(("dtype", "axes"), [(np.float64, ()), (np.float32, (2,))])
@pytest.mark.parametrize("shape", [(0, 3), (1, 1), (3, 11)])
def test_views_share_memory_and_copies_stop_at_the_target(dtype, axes, shape):
    array = np.random.default_rng(0).normal(size=(*axes, *shape)).astype(dtype)
    doubled, source = 2 * array, np.arange(array.size + 5, dtype=dtype)
    out = np.full((3, array.size), np.nan, dtype)
    assert through_views(array, source, out) == (array.size, (1, array.size))
    np.testing.assert_array_equal(array, doubled)
    np.testing.assert_array_equal(out, [doubled.ravel(), 2 * source[:-5], np.full(array.size, 0.1, dtype)])


def test_a_view_of_a_strided_array_does_not_compile():
    with pytest.raises(TypingError):
        through_views(np.zeros((4, 4))[:, ::2], np.zeros(8), np.zeros((3, 8)))


def shuffled(length, key):
    order = np.full(length, -1)
    permute(order, key)
    return tuple(order.tolist())


@pytest.mark.parametrize("length", [0, 1, 2, 1000])
def test_a_shuffle_is_a_permutation_that_its_key_decides(length):
    assert sorted(shuffled(length, -5)) == list(range(length))
    assert shuffled(length, -5) == shuffled(length, -5)


def test_every_order_is_equally_likely():
    counts = Counter(shuffled(4, key) for key in range(4800))
    assert len(counts) == 24
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_only_tiny_values_are_flushed():
    assert list(map(flush, (1e-31, -1e-31, 5e-324, 1e-29, -1.0, np.inf))) == [0, 0, 0, 1e-29, -1, np.inf]
