"""Lanes against NumPy, in each width and sign that kernels use."""

import numpy as np
import pytest
from numba.core.errors import TypingError

from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES, gather, least, load, padded, prefetch, store, where

INTEGERS = [np.uint8, np.int16, np.uint16, np.int32, np.int64]
FLOATS = [np.float32, np.float64]
STARTS = [0, 1, 31, LANES, 2 * LANES]  # aligned or not, and up to the array's last element
SIZE = 3 * LANES


def operands(dtype):
    """Two random rows, which start with every pair of the type's edge values."""
    generator = np.random.default_rng(0)
    if dtype in FLOATS:
        edges = [0.0, -1.5, np.finfo(dtype).max, np.inf, -np.inf, np.nan]
        rows = generator.normal(0, 100, (2, SIZE)).astype(dtype)
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        edges = [low, low + 1, 0, 1, high // 2 + 1, high]
        rows = generator.integers(low, high, (2, SIZE), dtype, endpoint=True)
    rows[:, : len(edges) ** 2] = np.reshape(np.meshgrid(*[np.array(edges, dtype)] * 2), (2, -1))
    return rows


def as_mask(flags):
    return sum(1 << int(lane) for lane in np.flatnonzero(flags))


@compiled(entry=True)
def operate(left, right, start, mask, out):
    a, b = load(left, start), load(right, start)
    store(out[0], 0, a + b)
    store(out[1], 0, a - b)
    store(out[2], 0, a * b)
    store(out[3], 0, min(a, b))
    store(out[4], 0, max(a, b))
    store(out[5], 0, where(mask, a, b))
    store(out[6], 0, where(mask, 100 - a, 7))
    store(out[7], 0, a * 3)
    return a == b, a > b, a >= b, a < b, a > 0


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_lanes_work_as_numpy_does_in_their_own_width(dtype):
    (left, right), out = operands(dtype), np.empty((8, LANES), dtype)
    for start, mask in zip(STARTS, [0, -1, 1 << 31, 0x5A5A_F00F, 1 << 32 | 1], strict=True):
        masks = operate(left, right, start, mask, out)
        a, b, chosen = left[start:][:LANES], right[start:][:LANES], mask >> np.arange(LANES) & 1
        with np.errstate(all="ignore"):  # integers wrap, and a comparison with NaN gives the second
            expected = [a + b, a - b, a * b, np.where(a < b, a, b), np.where(a > b, a, b)]
            expected += [np.where(chosen, a, b), np.where(chosen, 100 - a, dtype(7)), a * 3]
        np.testing.assert_array_equal(out, np.array(expected), strict=True)
        assert masks == tuple(map(as_mask, (a == b, a > b, a >= b, a < b, a > 0)))


@compiled(entry=True)
def shift_and_join(left, right, places, out):
    store(out, 0, load(left, 0) | load(right, 0) >> places)


@pytest.mark.parametrize("dtype", [np.int16, np.uint16])
def test_a_shift_keeps_the_sign_only_of_signed_lanes(dtype):
    (left, right), out = operands(dtype), np.empty(LANES, dtype)
    for places in (0, 1, 15):
        shift_and_join(left, right, places, out)
        np.testing.assert_array_equal(out, (left | right >> places)[:LANES])


@compiled(entry=True)
def divide(left, right, out):
    store(out, 0, load(left, 0) / load(right, 0))


def test_division_by_zero_is_as_in_numpy():
    (left, right), out = operands(np.float32), np.empty(LANES, np.float32)
    divide(left, right, out)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(out, (left / right)[:LANES])


@compiled(entry=True)
def copy_lanes(source, start, target, place):
    prefetch(source, 1 << 40)
    store(target, place, load(source, start))


def test_a_matrix_is_read_as_flat_and_a_store_touches_only_its_lanes():
    source, target = np.arange(70, dtype=np.int16).reshape(7, 10), np.full((7, 10), -1, np.int16)
    copy_lanes(source, 38, target, 3)
    assert target.ravel().tolist() == [-1] * 3 + list(range(38, 70)) + [-1] * 35


@pytest.mark.parametrize(("start", "place"), [(39, 0), (-1, 0), (0, 39), (0, -1)])
def test_under_test_a_lane_out_of_bounds_raises(start, place):
    with pytest.raises(IndexError):
        copy_lanes(np.zeros((7, 10), np.int16), start, np.zeros((7, 10), np.int16), place)


def test_a_strided_array_does_not_compile():
    with pytest.raises(TypingError):
        copy_lanes(np.zeros(4 * LANES)[::2], 0, np.zeros(LANES), 0)


@compiled(entry=True)
def look_up(flags, indices, start):
    return gather(flags, indices, start), least(load(indices, start))


@pytest.mark.parametrize(("dtype", "size"), [(np.uint16, 2**16), (np.uint32, 70_000), (np.int32, 70_000)])
def test_gather_and_least_reach_the_highest_index(dtype, size):
    generator = np.random.default_rng(1)
    flags, indices = generator.integers(2, size=size, dtype=np.uint8), generator.integers(size, size=SIZE)
    flags[-1], indices[[1, 31, SIZE - 1]] = 1, (0, size - 1, size - 1)
    for start in STARTS:
        own = indices[start:][:LANES]
        assert look_up(flags, indices.astype(dtype), start) == (as_mask(flags[own]), own.min())
    assert look_up(flags, np.full(LANES, size - 1, dtype), 0) == (2**LANES - 1, size - 1)
    with pytest.raises(IndexError):
        look_up(flags[:-1], indices.astype(dtype), 0)


def test_padding_rounds_up_to_whole_lanes():
    assert list(map(padded, (0, 1, 32, 33))) == [0, 32, 32, 64]
