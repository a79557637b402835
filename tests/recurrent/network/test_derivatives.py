import numpy as np
import pytest

from neocort.experiments.rtrl import gradient_gaps
from neocort.recurrent import RecurrentNet
from neocort.recurrent.cascade.candidates import correlate

RANDOM = np.random.default_rng(0)
X, Y, MASK = RANDOM.normal(size=(3, 5, 2)), RANDOM.random((3, 5, 2)), RANDOM.choice([0, 0.5, 1], (3, 5, 2))
KINDS = ["logistic", "tanh", "linear", "softmax"]


def flat(derivatives):
    return np.concatenate([each.ravel() for each in derivatives.values()])


@pytest.mark.parametrize(("activation", "output"), list(zip(KINDS * 2, KINDS + KINDS[::-1], strict=True)))
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"feedback": "output", "decay": 0.5, "loss": "squared"},
        {"feedback": "both", "teacher_forcing": True},
    ],
)
def test_through_time_equals_finite_differences_rtrl_and_the_unrolled_network(activation, output, settings):
    network = RecurrentNet(2, 3, 2, activation=activation, output=output, **settings).fit(X, Y, epochs=1)
    assert max(gradient_gaps(network, X, Y, MASK).values()) < 1e-8
    np.testing.assert_allclose(network.unroll(5).predict(X), network.predict(X), atol=1e-12)


def test_hidden_targets_have_their_true_gradient():
    network, wanted = RecurrentNet(2, 3, 2), RANDOM.random((3, 3))
    loss, derivatives = network.gradient(X, Y, hidden_targets=wanted)
    assert loss != network.gradient(X, Y)[0]
    network.weights["hidden"][1, 2] += 1e-7
    change = network.gradient(X, Y, hidden_targets=wanted)[0] - loss
    assert derivatives["hidden"][1, 2] == pytest.approx(change / 1e-7, abs=1e-6)


def test_unequal_lengths_equal_padding_under_a_mask():
    network, lengths = RecurrentNet(2, 3, 2), [5, 0, 3]
    x, y = ([whole[:length] for whole, length in zip(each, lengths, strict=True)] for each in (X, Y))
    padded = network.gradient(X, Y, np.arange(5) < np.c_[lengths])[1]
    for method in ("bptt", "rtrl"):
        np.testing.assert_allclose(flat(network.gradient(x, y, method=method)[1]), flat(padded), atol=1e-14)
    assert [each.tolist() for each in network.predict(x)] == [network.predict(each).tolist() for each in x]


@pytest.mark.parametrize("truncate", [1, 2, 5])
def test_a_truncated_error_goes_no_further_back(truncate):
    network, x = RecurrentNet(5, 3, 1, truncate=truncate), np.eye(5)[None]
    derivatives = network.gradient(x, [[1]])[1]
    assert derivatives["hidden"][3:8].any(axis=1).tolist() == [at >= 4 - 4 % truncate for at in range(5)]
    assert derivatives["initial"].any() == (truncate == 5)


@pytest.mark.parametrize("truncate", [None, 5])
def test_an_online_step_follows_the_gradient_through_time(truncate):
    network = RecurrentNet(2, 3, 2, truncate=truncate, optimiser="momentum", rate=1, clip=None)
    expected = flat(network.weights) - flat(network.gradient(X[0], Y[0, -1])[1])
    network.run(X[0], Y[0], np.arange(5) == 4)
    np.testing.assert_allclose(flat(network.weights), expected, atol=1e-13)


def test_the_online_window_slides():
    network = RecurrentNet(5, 3, 1, truncate=2)
    before = network.weights["hidden"].copy()
    network.run(np.eye(5), np.ones(5), np.arange(5) == 4)
    assert (network.weights["hidden"] != before)[3:8].any(axis=1).tolist() == [0, 0, 0, 1, 1]


def test_large_networks_use_single_floats_and_agree_with_double():
    single, double = RecurrentNet(2, 70, 2), RecurrentNet(2, 70, 2, precision="double")
    x, y = np.tile(X, (3, 1, 1)), np.tile(Y, (3, 1, 1))
    assert single.weights["hidden"].dtype == np.float32
    np.testing.assert_allclose(flat(single.gradient(x, y)[1]), flat(double.gradient(x, y)[1]), atol=1e-5)
    assert single.update(x, y) == pytest.approx(double.update(x, y), 1e-5)
    np.testing.assert_allclose(single.predict(x), double.predict(x), atol=1e-3)


def test_candidates_climb_the_gradient_of_their_score():
    pool, data = (
        RANDOM.normal(size=(4, 3)),
        (X.reshape(-1, 2), np.array([0, 5, 5, 15]), Y.reshape(-1, 2) - Y.mean((0, 1))),
    )
    scores, gradient = correlate(pool, *data)
    for row, nudge in enumerate(1e-7 * np.eye(4)):
        change = correlate(pool + nudge[:, None], *data)[0] - scores
        np.testing.assert_allclose(gradient[row], change / 1e-7, atol=1e-5)
