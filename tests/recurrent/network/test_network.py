import copy
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

from neocort import InputError, ParameterError
from neocort.gradients import DivergenceError
from neocort.recurrent import RecurrentNet

X, Y = np.random.default_rng(0).normal(size=(2, 4, 6, 2))


def delayed(x, steps):
    return np.pad(x, ((0, 0), (steps, 0), (0, 0)))[:, :-steps]


def bits(count, length, seed=0):
    return np.random.default_rng(seed).integers(2, size=(count, length, 1))


def test_defaults_learn_an_echo_that_holds_on_longer_sequences():
    network, new = RecurrentNet(1, 6, 1).fit(x := bits(100, 10), delayed(x, 2)), bits(5, 300, 1)
    assert network.output_units == "logistic"
    assert (network.predict(new).round() == delayed(new, 2)).all()
    assert network.curve[-1] < network.curve[0] / 100


def test_defaults_learn_the_next_symbol_as_probabilities():
    tune = np.eye(3)[np.array([0, 1, 0, 2])[(np.arange(2)[:, None] * 2 + np.arange(1, 10)) % 4]]
    network = RecurrentNet(3, 4, 3).fit(tune[:, :-1], tune[:, 1:])
    assert network.output_units == "softmax"
    np.testing.assert_allclose(network.predict(tune[:, :-1]), tune[:, 1:], atol=0.05)


@pytest.mark.parametrize("scale", [1e-9, 1e6])
def test_defaults_learn_real_values_at_any_scale(scale):
    x = np.random.default_rng(0).normal(size=(120, 6, 1))
    network = RecurrentNet(1, 4, 1).fit(scale * (x[:100] + 50), scale * (delayed(x[:100], 1) - 20))
    assert np.std(network.predict(scale * (x[100:] + 50)) / scale + 20 - delayed(x[100:], 1)) < 0.1


def test_held_out_sequences_keep_noise_from_being_learned():
    x, noise = np.random.default_rng(0).normal(size=(2, 264, 2, 1))
    fits = (
        RecurrentNet(1, 12, 1).fit(x[:64], (x + noise)[:64], restarts=0, hold_out=share)
        for share in (0.25, 0)
    )
    held, unheld = (np.mean((network.predict(x[64:]) - x[64:]) ** 2) for network in fits)
    assert held < unheld / 2


def test_a_stuck_network_restarts_and_says_so(capsys):
    x, stuck = bits(32, 6), RecurrentNet(1, 4, 1)
    for weights in stuck.weights.values():
        weights[...] = 0
    assert copy.deepcopy(stuck).fit(x, delayed(x, 1), restarts=0).curve[-1] > 0.5
    assert capsys.readouterr().err == ""
    stuck.fit(x, delayed(x, 1), progress=True)
    assert (stuck.predict(x).round() == delayed(x, 1)).all()
    assert stuck.curve[stuck.attempts[1] - 1] > 0.5
    assert f"attempt {len(stuck.attempts)}, epoch {len(stuck.curve):,}" in capsys.readouterr().err


def test_the_initial_state_is_learned():
    network = RecurrentNet(1, 2, 1).fit(np.zeros(4), [1, 0, 0, 0])
    assert network.predict(np.zeros(4)).round().ravel().tolist() == [1, 0, 0, 0]
    assert np.abs(network.weights["initial"]).max() > 0.1


@pytest.mark.parametrize("make", [RecurrentNet.elman, RecurrentNet.jordan])
def test_the_classic_networks_learn_to_hold_a_bit(make):
    x = bits(40, 8) * bits(40, 8, 1)
    network = make(1, 4, 1).fit(x, x.cumsum(axis=1) > 0)
    assert (network.predict(x).round() == (x.cumsum(axis=1) > 0)).all()


def test_the_seed_decides_a_fit():
    first, again, other = (
        RecurrentNet(2, 3, 2, seed).fit(X, Y, epochs=9, batch_size=3) for seed in (1, 1, 2)
    )
    assert len(first.curve) == 9
    assert first.predict(X).tolist() == again.predict(X).tolist() != other.predict(X).tolist()


def test_a_stream_answers_as_predict_does_and_reset_starts_it_again():
    network = RecurrentNet(2, 5, 2).fit(X, Y, epochs=2)
    for sequence, expected in zip(X, network.predict(X), strict=True):
        network.reset()
        assert (network.run(sequence, Y[0], learn=False) == expected).all()


def test_every_form_of_mask_and_target_means_the_same():
    network, last = RecurrentNet(2, 3, 2), np.arange(6) == 5
    masks = [last, np.tile(last, (4, 1)), last[None, :, None], np.broadcast_to(last[:, None], Y.shape)]
    losses = [network.gradient(X, np.where(last[:, None], Y, np.nan), mask)[0] for mask in masks]
    assert losses == [network.gradient(X, Y[:, -1])[0]] * 4
    assert not network.gradient(X, Y, [[[1, 0]]])[1]["output"][:, 1].any()
    ragged = [X[0], X[1, :3]], [Y[0], Y[1, :3]]
    assert (
        network.gradient(ragged[0], [Y[0, -1], Y[1, 2]])[0] == network.gradient(*ragged, [last, [0, 0, 1]])[0]
    )
    assert not network.gradient(*ragged, [[[1, 0]]])[1]["output"][:, 1].any()


def test_ordinary_forms_of_input_are_read():
    network, x = RecurrentNet(1, 3, 1), bits(4, 6)
    expected = network.predict(x)
    for form in (x.tolist(), x.astype(bool), x.astype(np.float32), np.asfortranarray(x), x[..., 0], list(x)):
        assert (network.predict(form) == expected).all()
    assert (network.predict(x[0]) == network.predict(x[0, :, 0])).all()
    assert [network.predict(np.zeros(shape)).shape for shape in [(0, 6, 1), (4, 0, 1)]] == [
        (0, 6, 1),
        (4, 0, 1),
    ]


def spoiled(array, value):
    array = array.copy()
    array[1, 2, 0] = value
    return array


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X[..., :1], Y), r"x must have shape \(batch, time, 2\).*\(4, 6, 1\)"),
        ((X, Y[:, :5]), r"y must have shape \(4, 6, 2\)"),
        ((spoiled(X, np.nan), Y), r"x\[1, 2, 0\] is NaN"),
        ((X, spoiled(Y, np.inf)), r"y\[1, 2, 0\] is inf"),
        ((spoiled(X, 1e99), Y), "scale the data down"),
        (([X[0], spoiled(X, np.nan)[1, :3]], [Y[0], Y[1, :3]]), r"x\[1\]\[2, 0\] is NaN"),
        (([X[0], X[1, :3]], [Y[0], spoiled(Y, np.nan)[1, :3]]), r"y\[1\]\[2, 0\] is NaN"),
        (([X[0], X[1, :3]], [Y[0], Y[1]]), r"y\[1\] must have shape \(3, 2\)"),
        (([X[0], X[1, :3]], Y), "each of the 2 sequences"),
        ((X, Y, np.ones(5)), "mask must have shape"),
        ((X, Y, -np.ones(6)), r"mask\[0\] is -1"),
        ((X, Y, np.zeros(6)), "no target"),
        ((X[:0], Y[:0]), "no target"),
        (("text", Y), "real numbers"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(arguments, message):
    network = RecurrentNet(2, 3, 2)
    with pytest.raises(InputError, match=message):
        network.fit(*arguments)
    np.testing.assert_equal(network.snapshot(), RecurrentNet(2, 3, 2).snapshot())


def test_a_target_that_the_outputs_cannot_reach_is_refused():
    network = RecurrentNet(2, 3, 2).fit(X, Y > 0, epochs=1)
    for call in (lambda: network.fit(X, Y), lambda: network.step([0, 0], [0, 2])):
        with pytest.raises(InputError, match='logistic outputs cannot reach it, so use output="linear"'):
            call()


@pytest.mark.parametrize(
    "settings",
    [{"activation": "relu"}, {"teacher_forcing": True}, {"truncate": 0}, {"momentum": 1}, {"rate": 0}],
)
def test_an_impossible_setting_is_named(settings):
    with pytest.raises(ParameterError, match=next(iter(settings))):
        RecurrentNet(**settings)


@pytest.mark.parametrize("epochs", [None, 500])
@pytest.mark.parametrize("settings", [{"optimiser": "momentum", "clip": None, "activation": "linear"}, {}])
def test_diverging_stops_and_keeps_the_last_good_weights(settings, epochs):
    network = RecurrentNet(2, 3, 2, rate=1000, standardise=False, **settings)
    before = network.predict(X)
    with pytest.raises(DivergenceError, match="diverged at a learning rate of 1000"):
        network.fit(X, Y, epochs=epochs)
    assert (network.predict(X) == before).all()


@pytest.mark.parametrize("learn", [RecurrentNet.run, RecurrentNet.update])
def test_diverging_step_by_step_leaves_a_network_that_still_works(learn):
    network = RecurrentNet(2, 3, 2, optimiser="momentum", rate=5, clip=None)
    with pytest.raises(DivergenceError):
        [learn(network, X[0], Y[0]) for _ in range(200)]
    assert np.isfinite(copy.deepcopy(network).run(X[0])).all()


def test_too_much_memory_is_refused_before_it_is_allocated():
    network = RecurrentNet(1, 600, 1)
    tracemalloc.start()
    with pytest.raises(ParameterError, match=r"1\.6 GiB of memory"):
        network.step([1], [1])
    with pytest.raises(ParameterError, match="limit"):
        RecurrentNet(1, 10**6, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6
    with pytest.raises(InputError, match="set truncate"):
        network.fit(np.zeros(400_000), np.zeros(400_000))
    assert not network.state.fitted


def test_a_number_of_epochs_is_not_taken_for_a_mask():
    with pytest.raises(InputError, match="not be 100; give other settings by name"):
        RecurrentNet(1, 2, 1).fit(np.ones((3, 4)), np.ones((3, 4)), 100)


def test_a_mask_without_targets_is_refused():
    with pytest.raises(InputError, match="needs y"):
        RecurrentNet(1, 2, 1).run([1, 0], mask=[1, 0])


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("x", [[[1, 0, 1], [0, 1]], [[1, 0, 1], [0, 1, 1]]])
def test_sequences_and_targets_may_come_from_a_data_frame(library, x):
    network, table = RecurrentNet(1, 2, 2), library.DataFrame({"x": x, "a": [1, 2], "b": [3, 4]})
    assert network.gradient(table["x"], table[["a", "b"]])[0] == network.gradient(x, [[1, 3], [2, 4]])[0]
    network = RecurrentNet(1, 2, 1)
    assert network.gradient(x, table["a"])[0] == network.gradient(x, [1, 2])[0]
    assert network.gradient(x, table["x"], table["x"])[0] == network.gradient(x, x, x)[0]


def test_settings_may_have_capitals():
    network, x = RecurrentNet(feedback="Output", optimiser="Adam"), np.ones((2, 3))
    assert (
        network.gradient(x, x, method="RTRL")[0]
        == RecurrentNet(feedback="output").gradient(x, x, method="rtrl")[0]
    )
    with pytest.raises(ParameterError, match="decay needs"):
        RecurrentNet(feedback="Hidden", decay=0.5)
