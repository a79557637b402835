"""The usual size, and what garbage does to it."""

import numpy as np
import pytest

from neocort.core.jit.compiler import compiled
from neocort.streams.statistics.scale import MEMORY_ROWS, Scale, update_scale
from tests.streams.generated import noise

SIZES = 1 + np.abs(noise(1000))


@compiled(entry=True)
def update(scale, sizes, rows):
    for size in sizes:
        update_scale(scale, size, rows)


def usual(sizes, rows=MEMORY_ROWS):
    update(scale := Scale(), sizes, rows)
    return scale.mean


def test_it_is_the_mean_of_the_sizes_that_are_not_zero():
    assert usual(np.c_[SIZES, 0 * SIZES].ravel()) == pytest.approx(SIZES.mean())


@pytest.mark.parametrize("row", [0, 3, 500, 999])
@pytest.mark.parametrize("garbage", [1e6, 1e300])
def test_garbage_hardly_moves_it_even_as_the_first_size(garbage, row):
    assert usual(np.insert(SIZES, row, garbage)) == pytest.approx(SIZES.mean(), rel=0.05)


@pytest.mark.parametrize("factor", [1e-6, 1e3])
def test_it_follows_a_lasting_change(factor):
    assert usual(np.r_[SIZES, factor * SIZES], rows=100.0) == pytest.approx(factor * SIZES.mean(), rel=0.15)
