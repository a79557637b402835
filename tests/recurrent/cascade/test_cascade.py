import numpy as np
import pytest

from neocort import InputError
from neocort.recurrent import CascadeNet
from neocort.recurrent.cascade.quickprop import GROWTH, minimise, next_step

BITS = np.random.default_rng(0).integers(2, size=(30, 6, 1))


def test_quickprop_finds_the_bottom_of_a_bowl_and_stops():
    weights, bottom = np.zeros(3), np.array([3.0, -40, 0.5])
    losses = minimise(
        weights, lambda: (1 + ((weights - bottom) ** 2).sum(), 2 * (weights - bottom)), 0.1, 500, 5
    )
    assert weights == pytest.approx(bottom, abs=0.05)
    assert len(losses) < 30


def test_a_step_grows_no_faster_than_the_limit():
    assert next_step(np.array([1.0, 5]), np.ones(2), -np.ones(2), 0).tolist() == [-GROWTH] * 2


def test_a_task_without_memory_needs_no_hidden_unit():
    assert CascadeNet().fit(BITS, 1 - BITS).hidden == 0


def test_hidden_units_are_frozen_and_outlast_a_fit():
    network = CascadeNet().fit(BITS, BITS.cumsum(axis=1) > 0)
    before, later = network.activities(BITS), BITS.cumsum(axis=1) > 2
    assert (network.fit(BITS, later).predict(BITS).round() == later).all()
    assert 0 < before.shape[2] < network.hidden == network.growth[-1]
    assert network.curve.shape == network.growth.shape
    assert (network.activities(BITS)[..., : before.shape[2]] == before).all()


def test_real_targets_on_the_last_step_are_met_to_the_margin():
    total = 100 * BITS.sum(axis=1) + 1000
    network = CascadeNet().fit(BITS, total, margin=30)
    assert np.abs(network.predict(BITS)[:, -1] - total).max() <= 30


def test_growth_stops_at_the_cap():
    assert CascadeNet(max_hidden=2).fit(BITS, BITS[::-1]).hidden == 2


def test_nan_is_named():
    with pytest.raises(InputError, match=r"y\[0, 0, 0\] is NaN"):
        CascadeNet().fit(BITS, BITS * np.nan)
