import numpy as np
import pytest

from neocort.gradients import FeedforwardNet
from neocort.leabra import Layer, Logistic, Network, PointNeuron, Projection, scattered
from tests.leabra.kernel.reference import Reference, activation, enhanced

EXACT = [PointNeuron(tolerance=0), Logistic(tolerance=0)]


def tangle(neuron, **rule):
    """Forward, feedback, lateral and patterned projections, among layers that do not fill their lanes."""
    layers = [
        Layer("input", 12, 4, role="input", neuron=neuron),
        Layer("wide", 40, 9, inhibition="average", neuron=neuron),
        Layer("narrow", 7, 2, neuron=neuron),
        Layer("output", 35, 3, role="output", neuron=neuron),
    ]
    links = [
        ("input", "wide", 1, scattered(12, 40, 0.6)),
        ("input", "narrow", 1, "full"),
        ("wide", "wide", 0.2, "full"),
        ("wide", "output", 1, "full"),
        ("narrow", "output", 0.5, np.tri(35, 7)),
        ("output", "wide", 0.3, "full"),
        ("wide", "narrow", 0.3, "full"),
    ]
    projections = [
        Projection(a, b, scale=scale, pattern=pattern, rate=0.3, **rule) for a, b, scale, pattern in links
    ]
    return Network(layers, projections, cycles=14, seed=4)


def event(seed):
    random = np.random.default_rng(seed)
    return random.random(12) * (random.random(12) < 0.6), random.permutation(np.arange(35) < 3) * 1.0


def test_the_activation_is_the_noisy_ratio():
    potentials = np.linspace(0, 1, 2001)
    assert PointNeuron().activation(potentials) == pytest.approx(activation(potentials), abs=1e-3)


@pytest.mark.parametrize("neuron", EXACT)
@pytest.mark.parametrize("seed", range(3))
def test_every_cycle_of_both_phases(neuron, seed):
    network, (x, y) = tangle(neuron), event(seed)
    network.step(*event(99))
    reference = Reference(network)
    for ours, clamped in zip(network.trace(x, y), ({"input": x}, {"input": x, "output": y}), strict=True):
        cycles = reference.settle(clamped, network.cycles)
        for name, act in ours.act.items():
            assert act.max() > 0.5
            assert act == pytest.approx(np.array([cycle[name] for cycle in cycles]), abs=5e-3)


@pytest.mark.parametrize("neuron", EXACT)
@pytest.mark.parametrize(
    "rule",
    [
        *({"rule": rule} for rule in ("mix", "cpca", "generec", "midpoint", "symmetric", "chl")),
        {"k_hebb": 0.5},
        {"rule": "midpoint", "k_hebb": 0.2},
        {"soft_bounds": False},
    ],
    ids=str,
)
def test_each_rule_changes_weights_and_biases_as_written(neuron, rule):
    network = tangle(neuron, **rule)
    reference = Reference(network)
    for seed in range(3):
        trial = network.step(*event(seed))
        reference.learn(trial.act_m, trial.act_p)
    for projection, weights in reference.weights.items():
        ends = projection.sender, projection.receiver
        np.testing.assert_allclose(network.weights(*ends), weights, atol=2e-4)
        effective = weights if reference.logistic else enhanced(weights)
        np.testing.assert_allclose(network.weights(*ends, effective=True), effective, atol=2e-4)
    for name, biases in reference.biases.items():
        np.testing.assert_allclose(network.biases(name), biases, atol=1e-5)


@pytest.mark.parametrize("inhibition", ["basic", "average"])
@pytest.mark.parametrize("x", [[1, 1, 1, 0.5, 0], [1, 0.7, 0.7, 0.7, 0.2], [1, 0, 0, 0, 0], [0] * 5, [1] * 5])
def test_ties_for_the_last_winner(inhibition, x):
    layers = [Layer("input", 5, role="input"), Layer("output", 5, 2, inhibition=inhibition, neuron=EXACT[0])]
    link = Projection("input", "output", rule="cpca", pattern="one-to-one", initial=(0.6, 0.6))
    network = Network(layers, [link])
    expected = Reference(network).settle({"input": x}, 60)[-1]["output"]
    assert network.test(x).act_m["output"] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(("sizes", "rule"), [((12, 40, 7, 35), "backprop"), ((12, 35), "delta")])
def test_backprop_and_delta_descend_the_gradient(sizes, rule):
    network, (x, y) = Network.layered(sizes, rule=rule, neuron=EXACT[1], rate=0.1), event(0)
    ends, baseline = [(each.sender, each.receiver) for each in network.projections], FeedforwardNet(sizes)

    def weights():
        return [np.vstack([network.weights(a, b).T, network.biases(b)]) for a, b in ends]

    before = weights()
    for theirs, ours in zip(baseline.weights, before, strict=True):
        theirs[:] = ours
    network.step(x, y)
    for old, new, gradient in zip(before, weights(), baseline.gradient(x, y)[1], strict=True):
        np.testing.assert_allclose(new - old, -0.1 * gradient, atol=1e-6)


def test_sending_only_news_hardly_changes_the_answer():
    x = np.random.default_rng(0).random((30, 20)) < 0.25
    quick, exact = (Network.layered((20, 50), neuron=neuron).predict(x) for neuron in (None, EXACT[0]))
    np.testing.assert_allclose(quick, exact, atol=0.01)
