"""The readout against ridge regression in double precision."""

import numpy as np
import pytest

from neocort.core.jit.compiler import compiled
from neocort.core.jit.simd import LANES
from neocort.streams.expectation.readout import _MEMORY, estimate, fit, new_readout


def examples(rows, features, seed=0):
    """Sparse codes, and two noisy linear outcomes of each."""
    generator = np.random.default_rng(seed)
    codes = np.maximum(generator.normal(-0.4, 1, (rows, features)), 0).astype(np.float32)
    return codes, codes @ generator.normal(size=(features, 2)) + generator.normal(0, 0.3, (rows, 2))


@compiled(entry=True)
def learn(readout, code, outcome):
    """Returns the last output's estimate from before."""
    before = estimate(readout, len(outcome) - 1, code)
    fit(readout, code, outcome)
    return before


def fitted(codes, outcomes):
    readout = new_readout(codes.shape[1], outcomes.shape[1])
    for code, outcome in zip(codes, outcomes, strict=True):
        learn(readout, code, outcome)
    return readout


def ridge(codes, outcomes):
    """The weights by output. Older rows count for less, and so does the prior."""
    codes, prior = codes.astype(np.float64), new_readout(LANES, 1).diagonal[0].item()
    kept = (1 + 1 / _MEMORY) ** -np.arange(len(codes))[::-1]
    gram = (codes.T * kept) @ codes + kept[0] / prior * np.eye(codes.shape[1])
    return np.linalg.solve(gram, (codes.T * kept) @ outcomes).T


@pytest.mark.parametrize("features", [LANES, 96, 128])
@pytest.mark.parametrize(("rows", "tolerance"), [(1, 1e-5), (40, 5e-3), (5000, 1e-4)])
def test_the_weights_are_those_of_ridge_regression(rows, tolerance, features):
    codes, outcomes = examples(rows, features)
    np.testing.assert_allclose(fitted(codes, outcomes).weights, ridge(codes, outcomes), atol=tolerance)


def test_an_estimate_is_the_weighted_sum():
    codes, outcomes = examples(200, 96)
    readout = fitted(codes, outcomes)
    wanted = readout.weights[-1].astype(np.float64) @ codes[0]
    assert learn(readout, codes[0], outcomes[0]) == pytest.approx(wanted, abs=1e-4)


def test_features_that_are_long_idle_or_alike_leave_it_stable_and_able_to_learn():
    codes, outcomes = examples(31_000, 32)
    codes[:30_000, 16:], outcomes[:30_000] = 0, 0
    codes[:30_000, :16] = codes[:30_000, :1]
    weights, wanted = fitted(codes, outcomes).weights, ridge(codes, outcomes)
    np.testing.assert_allclose(weights, wanted, atol=0.1)
