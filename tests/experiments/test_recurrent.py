import json
from functools import partial

import numpy as np
import pytest

from neocort.experiments import addition, dynamics, elman, find_experiment, htm_vs_rnn, morse, reber, rtrl
from neocort.experiments.tasks.grammar import LETTERS, share_right, strings
from neocort.recurrent import RecurrentNet


@pytest.fixture
def figures(monkeypatch):
    """Run an experiment with smaller settings, and give its figures by label."""

    def run(module, **settings):
        for name, value in settings.items():
            monkeypatch.setattr(module, name, value)
        experiment = find_experiment(module.__name__.rpartition(".")[2].replace("_", "-"))
        data = json.loads(json.dumps(module.run().as_data(experiment)))
        return {figure["label"]: figure["measured"] for figure in data["figures"]}

    return run


def test_the_adder_carries_any_length_and_the_layered_network_does_not(figures):
    found = figures(addition, SEEDS=[0], LAYERED_EPOCHS=1)
    for name in addition.SETTINGS:
        assert found[f"{name}: seeds that add 1,000-bit numbers"] == "1 of 1"
        assert found[f"{name}: minimised automaton is the source's"] == "1 of 1"
    assert found["00110100 + 01001101, read two ticks late"] == "10000001"
    assert found["Layered network: 16-bit sums right"] < 0.05


def test_elmans_error_dips_where_the_stream_is_predictable(figures):
    found = figures(elman, SEEDS=[0], XOR_PASSES=100, SYLLABLE_PASSES=3)
    assert found["XOR: RMS error on the third bit"] < 0.45 < found["XOR: RMS error on the two random bits"]
    assert found["Syllables: RMS error on vowels"] < found["Syllables: RMS error on consonants"] / 3


def test_an_embedded_string_ends_with_its_second_letter():
    made = strings(np.random.default_rng(0), 20, embedded=True)
    texts = ["".join(LETTERS[at] for at in rows.argmax(axis=1)) for rows in made.following]
    assert all(text[1] == "B" and text[-3:] == f"E{text[0]}E" for text in texts)
    assert (share_right(made.legal, made.legal), share_right(made.following, made.legal)) == (1, 0)


def test_rebers_grammar_is_learned(figures, monkeypatch):
    monkeypatch.setattr(
        reber, "trials", lambda learner, seeds, _, full=reber.trials: full(learner, seeds, False)
    )
    monkeypatch.setattr(
        RecurrentNet, "fit", lambda self, x, y, fit=RecurrentNet.fit, **_: fit(self, x, y, epochs=40)
    )
    found = figures(reber, SEEDS=[0])
    assert found["Reber, through time: seeds perfect"] == found["Reber, cascade-correlation"] == "1 of 1"


def test_morse_is_read(figures):
    found = figures(morse, SEEDS=[0])
    assert (
        found["All at once: seeds that read all 26"]
        == found["Short letters first: seeds that read all 26"]
        == "1 of 1"
    )


def test_rtrl_learns_online(figures):
    found = figures(rtrl, SEEDS=[0], STEPS=15_000, RECALL_ROUNDS=1)
    assert found["Delayed XOR: seeds perfect"] == found["First b after a: seeds perfect"] == "1 of 1"
    assert found["Oscillation without"] == "0 of 1"
    assert rtrl.oscillates(0.5 * np.sin(np.arange(1000) * np.pi / 10))


def test_networks_settle_oscillate_wander_and_remember(figures):
    found = figures(dynamics, RESTARTS=2)
    assert found["Attractors: points where they end"] == 3
    assert found["Attractors: greatest move in the last step"] < 1e-9
    assert found["Oscillator: period after a kick (taught 12)"] == pytest.approx(12, 0.05)
    assert found["Chaos: Lyapunov exponent"] == pytest.approx(found["Chaos: that of the map itself"], 0.25)
    assert found["Memory: states of 3 hidden units"] == 8


def test_htm_learns_shared_beginnings_before_the_network_does(figures, monkeypatch):
    monkeypatch.setattr("neocort.experiments.tasks.high_order.SWAP", 1500)
    quick = {"SWAP": 1500, "LENGTH": 3000, "_DETOUR": 100, "_FACTORS": (0.25,), "find_spec": lambda _: None}
    found = figures(
        htm_vs_rnn, SEEDS=[0], paper_model=partial(htm_vs_rnn.sequence_model, factor=0.25), **quick
    )
    assert found["Shared beginnings, SequenceModel"] < 1500
    assert found["Shared beginnings, RecurrentNet"] is None
    assert found["Shared beginnings: elements to reach 95%"].startswith("SequenceModel ahead")
    assert not any("LSTM" in label for label in found)


def test_a_verdict_can_go_against_htm():
    time, share = htm_vs_rnn.CLAIMS[0], htm_vs_rnn.CLAIMS[-1]
    assert [htm_vs_rnn.verdict(time, ours, [np.inf, 100]) for ours in (70, 110, np.inf)] == [
        "ahead",
        "level",
        "behind",
    ]
    assert [htm_vs_rnn.verdict(share, ours, [0.2, 0.8]) for ours in (0.9, 0.8, 0.7)] == [
        "ahead",
        "level",
        "behind",
    ]
