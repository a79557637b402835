"""The matrix product against NumPy, at sizes on either side of each tile's edge."""

from itertools import product

import numpy as np
import pytest

from neocort.core.jit.compiler import compiled
from neocort.core.jit.products import add_product, add_unfused_product

SIZES = list(product([0, 1, 4, 7], [0, 1, 64, 65], [1, 7, 8, 17, 32, 41]))


@compiled(entry=True)
def multiply(out, left, right, transposed):
    add_product(out, left, right, transposed)


@compiled(entry=True)
def multiply_unfused(out, left, right):
    add_unfused_product(out, left, right)


def operands(rows, depth, columns, dtype):
    """The sums with one more row, which must not change, and the two factors."""
    generator = np.random.default_rng(0)
    shapes = (rows + 1, columns), (rows, depth), (depth, columns)
    return [generator.normal(size=shape).astype(dtype) for shape in shapes]


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-12)])
@pytest.mark.parametrize("transposed", [False, True])
def test_it_adds_the_product_and_writes_nowhere_else(dtype, tolerance, transposed):
    for size in SIZES:
        out, left, right = operands(*size, dtype)
        expected = np.vstack([out[:-1] + left @ right, out[-1:]])
        multiply(out[:-1], left.T.copy() if transposed else left, right, transposed)
        np.testing.assert_allclose(out, expected, rtol=0, atol=tolerance)


def test_a_rows_result_does_not_depend_on_the_rows_beside_it():
    together, left, right = operands(7, 65, 41, np.float32)
    alone = together.copy()
    multiply(together[:-1], left, right, False)
    for row in range(7):
        multiply(alone[row : row + 1], left[row : row + 1], right, False)
    np.testing.assert_array_equal(together, alone)


def test_unfused_it_equals_a_sum_in_order_to_the_last_bit():
    for size in SIZES:
        out, left, right = operands(*size, np.float32)
        expected = out.copy()
        for factors, terms in zip(left.T, right, strict=True):
            expected[:-1] += np.outer(factors, terms)
        multiply_unfused(out[:-1], left, right)
        np.testing.assert_array_equal(out, expected)
