"""Keys against SplitMix64 in NumPy. Stored models depend on every bit of them."""

import numpy as np
import pytest
from scipy.stats import chisquare

from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import below, derive

EDGES = [0, 1, -1, 2**32 - 1, 2**32, 2**63 - 1, -(2**63)]


@compiled(entry=True)
def _draw(key, labels, count, out):
    for place in range(len(labels)):
        out[0, place] = derive(key, labels[place])
        out[1, place] = below(out[0, place], count)


@compiled(entry=True)
def reduce(key, count):
    return below(key, count)


def draw(key, labels, count=1):
    """Each label's key, and that key as a number under `count`."""
    out = np.empty((2, len(labels)), np.int64)
    _draw(key, np.array(labels), count, out)
    return out


@pytest.mark.parametrize("key", EDGES)
def test_a_key_is_that_output_of_splitmix64(key):
    labels = np.array([*EDGES, *np.random.default_rng(0).integers(-(2**63), 2**63, 50)])
    word = np.array([key]).view(np.uint64) + (labels.view(np.uint64) + 1) * 0x9E3779B97F4A7C15
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9
    word = (word ^ word >> 27) * 0x94D049BB133111EB
    np.testing.assert_array_equal(draw(key, labels)[0].view(np.uint64), word ^ word >> 31)


@pytest.mark.parametrize("count", [1, 2, 1000, 2**31 - 1])
def test_the_extreme_keys_give_the_first_and_the_last_number(count):
    assert [reduce(key, count) for key in (0, -(2**63), -1, 2**32 - 1)] == [0, 0, count - 1, count - 1]


def test_draws_are_uniform_and_unrelated_to_their_neighbours():
    first, second = (draw(key, range(20_000), 7)[1] for key in (0, 1))
    for pairs in (7 * first + second, 7 * first[::2] + first[1::2]):
        assert chisquare(np.bincount(pairs, minlength=49)).pvalue > 0.001
