"""The compiled pooler and memory match the slow, obvious ones, step for step."""

import numpy as np
import pytest

from neocort import SDR
from neocort.htm import SpatialPooler, TemporalMemory
from tests.htm import reference

QUICK = {"increment": 0.05, "decrement": 0.02, "duty_period": 40}
POOLERS = {
    "global": {"inputs": 90, "columns": 100, "active": 7},
    "boosted": {"inputs": 70, "columns": 64, "active": 5, "boost": 4.0},
    "starved": {
        "inputs": 90,
        "columns": 50,
        "active": 5,
        "pool": 0.3,
        "stimulus_threshold": 5,
        "min_duty_share": 0.5,
    },
    "line": {"inputs": 80, "columns": 70, "active": 10, "pool_radius": 9, "inhibition_radius": 6},
    "ring": {
        "inputs": 80,
        "columns": 70,
        "active": 10,
        "pool_radius": 9,
        "inhibition_radius": 6,
        "wrap": True,
    },
    "sheet": {"inputs": (9, 11), "columns": (5, 35), "active": 20, "pool_radius": 2, "inhibition_radius": 2},
    "boosted torus": {
        "inputs": (9, 11),
        "columns": (8, 7),
        "active": 8,
        "pool_radius": 2,
        "inhibition_radius": 2,
        "wrap": True,
        "boost": 2.0,
        "min_duty_share": 0.8,
    },
}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("settings", POOLERS.values(), ids=POOLERS.keys())
def test_pooler(settings, seed):
    fast = SpatialPooler(**settings, **QUICK, seed=seed)
    slow, generator = reference.Pooler(fast), np.random.default_rng(seed)
    bits = np.zeros(np.prod(fast.inputs), bool)
    for _ in range(220):
        redrawn = generator.random(len(bits)) < generator.choice([0, 0.1, 1])
        bits = np.where(redrawn, generator.random(len(bits)) < generator.choice([0.01, 0.2, 0.2, 0.6]), bits)
        learn = generator.random() < 0.9
        assert fast.step(bits, learn).sparse.tolist() == slow.step(bits, learn)
        assert np.array_equal(np.nan_to_num(fast.permanences), slow.permanences / reference.ONE)
    assert np.array_equal(fast.active_duty_cycles, slow.active_duty)
    assert np.array_equal(fast.overlap_duty_cycles, slow.overlap_duty)


@pytest.mark.parametrize("settings", POOLERS.values(), ids=POOLERS.keys())
def test_pooler_on_inputs_that_repeat(settings):
    fast = SpatialPooler(**settings, **QUICK)
    slow, generator = reference.Pooler(fast), np.random.default_rng(0)
    inputs = np.repeat(generator.random((25, np.prod(fast.inputs))) < 0.2, [1, 2, 3, 30, 4] * 5, axis=0)
    assert [row.sparse.tolist() for row in fast.run(inputs)] == [slow.step(bits, True) for bits in inputs]
    assert np.array_equal(np.nan_to_num(fast.permanences), slow.permanences / reference.ONE)


SMALL = {
    "columns": 40,
    "cells_per_column": 3,
    "activation_threshold": 4,
    "matching_threshold": 3,
    "new_synapses": 6,
}
MEMORIES = {
    "plain": {},
    "punishing": {"punishment": 0.07, "decrement": 0.02},
    "one cell": {"cells_per_column": 1, "initial": 0.5},
    "tight caps": {"segments_per_cell": 2, "synapses_per_segment": 7, "decrement": 0.01, "punishment": 0.01},
    "full": {"max_segments": 60, "punishment": 0.02},
    "long segments": {
        "external_inputs": 90,
        "new_synapses": 40,
        "synapses_per_segment": 70,
        "matching_threshold": 12,
        "activation_threshold": 15,
        "decrement": 0.01,
    },
    "many cells": {"cells_per_column": 5, "external_inputs": 70_000, "initial": 0.4},
}


@pytest.mark.parametrize("search", ["by column", "by signature", "by index"])
@pytest.mark.parametrize("settings", MEMORIES.values(), ids=MEMORIES.keys())
def test_memory(settings, search):
    fast = TemporalMemory(**SMALL | settings, seed=5)
    if search == "by signature":  # which only a large memory uses of itself
        fast.state.filter_from = 0
    slow, generator = reference.Memory(fast), np.random.default_rng(7)
    symbols = [SDR.random(fast.columns, 8, generator) for _ in range(6)]
    outside = min(fast.external_inputs // 3, 40)
    contexts = [SDR.random(fast.external_inputs or 1, outside, generator) for _ in range(6)]
    anomalies, symbol = [], 0
    for _ in range(300):
        if generator.random() < 0.03:
            fast.reset()
            slow.reset()
        symbol = (symbol + generator.choice([1, 1, 1, 1, 2])) % 6
        columns = symbols[symbol].with_noise(generator.choice([0, 0, 0.25, 1]), generator)
        columns = columns.subsample(generator.choice([8] * 18 + [0, 2]), generator)
        learn = generator.random() < 0.9
        external = contexts[symbol].with_noise(generator.choice([0, 0.4]), generator)
        winners = external.subsample(outside * 3 // 4, generator)
        context = {"external": external, "external_winners": winners} if outside else {}
        anomalies.append(fast.step(columns, learn, **context))
        assert anomalies[-1] == slow.step(
            columns.sparse.tolist(), learn, external.sparse.tolist(), winners.sparse.tolist()
        )
        assert fast.active_cells.sparse.tolist() == sorted(c for c in slow.active if c < fast.cells)
        assert fast.winner_cells.sparse.tolist() == sorted(c for c in slow.winners if c < fast.cells)
        if search == "by index":
            assert fast.predictive_cells.sparse.tolist() == sorted(slow.predictive())
    assert fast.segments() == slow.listing()
    assert min(a for a in anomalies if a) < 1, "nothing was ever predicted, so the comparison shows little"


@pytest.mark.parametrize("settings", MEMORIES.values(), ids=MEMORIES.keys())
def test_memory_on_columns_that_repeat(settings):
    fast = TemporalMemory(**SMALL | {"initial": 0.5} | settings, seed=5)
    slow, generator = reference.Memory(fast), np.random.default_rng(7)
    symbols = [SDR.random(fast.columns, 16, generator) for _ in range(3)]
    steady = 0
    for symbol in np.repeat(generator.integers(3, size=20), [1, 2, 60, 5] * 5):
        learn = generator.random() < 0.9
        assert fast.step(symbols[symbol], learn) == slow.step(symbols[symbol].sparse.tolist(), learn)
        assert fast.winner_cells.sparse.tolist() == sorted(slow.winners)
        steady += fast.state.steady
        if generator.random() < 0.03:
            assert fast.predictive_cells.sparse.tolist() == sorted(slow.predictive())
    assert fast.segments() == slow.listing()
    assert steady > 20, "the short way was seldom taken, so the comparison shows little"
