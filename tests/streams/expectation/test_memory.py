"""The sequence memory finds what only a prediction can."""

import numpy as np
import pytest

from neocort import Detector
from neocort.core.jit.compiler import compiled
from neocort.streams.expectation.memory import INPUTS, REGIONS, compute, new_region, prediction
from tests.streams.generated import noise

FAULT = 7000


def mackey_glass(rows, seed):
    """Mackey and Glass 1977, with a delay of 17 rows, at which it is chaotic."""
    values = (1.2 + noise(18, seed) / 10).tolist()
    for _ in range(rows + 500):
        values.append(0.9 * values[-1] + 0.2 * values[-18] / (1 + values[-18] ** 10))
    return np.array(values[-rows:])


def cut_series(seed):
    """A stretch is cut out, between two rows that agree in value and slope."""
    values = mackey_glass(FAULT + 1000, seed)
    slopes, ends = np.gradient(values), np.arange(FAULT + 100, FAULT + 600)
    seam = abs(values[ends] - values[FAULT]) + 5 * abs(slopes[ends] - slopes[FAULT])
    course = np.array([np.abs(values[end : end + 30] - values[FAULT : FAULT + 30]).mean() for end in ends])
    end = ends[np.argmin(np.where(course > 0.1, seam, np.inf))]
    return np.r_[values[:FAULT], values[end : end + 400]] + noise(FAULT + 400, seed) / 500


def early_beat(seed):
    """Beats come every 29 to 31 rows, and one after 18."""
    gaps = np.random.default_rng(seed).integers(29, 32, 260)
    beats = np.r_[FAULT - 18 - np.cumsum(gaps[:230]), FAULT - 18, FAULT, FAULT + np.cumsum(gaps[230:])]
    since = np.arange(FAULT + 400)[:, None] - beats - 4
    return np.exp(-((since / 2.5) ** 2)).sum(axis=1) + noise(FAULT + 400, seed) / 100


def unable_to_learn():
    detector = Detector()
    for region in detector.state.fields[0].model.regions:
        region.readout.diagonal[:] = 0
    return detector


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", [cut_series, early_beat])
def test_a_fault_of_timing_is_found_by_a_memory_that_learns_and_by_no_other_part(make, seed):
    values, ablated = make(seed), unable_to_learn()
    found = FAULT - 1000 + np.flatnonzero(Detector().run(values).alert[FAULT - 1000 :])
    assert sum(found < FAULT) <= 1
    assert found[found >= FAULT][0] < FAULT + 60
    assert not ablated.run(values).alert[FAULT:].any()
    assert not any(region.readout.weights.any() for region in ablated.state.fields[0].model.regions)


def test_raw_falls_as_a_sequence_is_learned_and_stays_high_on_noise():
    learned, unlearned = (each.run(mackey_glass(3000, 0)).raw for each in (Detector(), unable_to_learn()))
    assert learned[2000:].mean() < 0.05 < 0.5 < unlearned[2000:].mean()
    assert Detector().run(noise(3000)).raw[2000:].mean() > 0.5


@compiled(entry=True)
def predict_after(region, value, learn):
    compute(region, value, 0.0, learn)
    return prediction(region, 1, 0)


def taught(values, learn=True):
    """A fast region that has seen the values, and what it predicted after each for eight rows on."""
    region = new_region(*REGIONS[0])
    return region, np.array([predict_after(region, value, learn) for value in values])


def test_a_region_predicts_chaos_eight_rows_ahead_better_than_the_best_linear_model():
    values = mackey_glass(4000, 0) + noise() / 500
    pasts = np.c_[np.lib.stride_tricks.sliding_window_view(values, 36)[-1008:-8], np.ones(1000)]
    linear = pasts @ np.linalg.lstsq(pasts, values[-1000:])[0]
    ours, theirs = (np.abs(each - values[-1000:]).mean() for each in (taught(values)[1][-1008:-8], linear))
    assert ours < 0.6 * theirs


def test_a_minority_of_the_cells_is_active():
    region, _ = taught(mackey_glass(1000, 0))
    assert 0.1 < np.mean(region.codes[:, INPUTS:] > 0) < 0.5


def test_without_learning_the_weights_stay():
    assert not taught(mackey_glass(300, 0), learn=False)[0].readout.weights.any()
