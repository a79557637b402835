from statistics import NormalDist

import numpy as np
import pytest

from neocort.htm import AnomalyLikelihood


def test_it_is_the_normal_distribution_of_the_recent_mean_given_its_history():
    raw = np.random.default_rng(0).random(1000)
    means = np.convolve(raw, np.ones(10) / 10)[:1000]
    expected = NormalDist(means[200:999].mean(), means[200:999].std()).cdf(means[999])
    assert AnomalyLikelihood().run(raw)[-1] == pytest.approx(expected)


def test_it_has_no_verdict_during_the_warm_up():
    assert set(AnomalyLikelihood().run([0] * 300 + [1] * 100)) == {0.5}


def test_the_same_burst_is_unlikely_in_a_calm_stream_and_ordinary_in_a_wild_one():
    burst = [1.0] * 3
    assert AnomalyLikelihood().run([0.0] * 1000 + burst)[-1] > 0.99999
    assert AnomalyLikelihood().run((burst + [0.0] * 17) * 50 + burst)[-1] < 0.95


def test_a_missing_value_is_passed_over():
    raw = np.random.default_rng(0).random(600)
    assert AnomalyLikelihood().run(np.insert(raw, 595, np.nan))[-1] == AnomalyLikelihood().run(raw)[-1]


@pytest.mark.parametrize(("learn", "accepted"), [(True, True), (False, False)])
def test_a_lasting_change_is_accepted_only_while_learning(learn, accepted):
    likelihood = AnomalyLikelihood()
    likelihood.run([0.0] * 500)
    assert (likelihood.run([0.8] * 2000, learn)[-1] < 0.9) == accepted
