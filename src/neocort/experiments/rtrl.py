"""Learn from an unending stream by real-time recurrent learning, and check its gradient three ways."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Floats
from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.claims import tally
from neocort.plots.experiment import Plot, Series
from neocort.recurrent import RecurrentNet

SEEDS = range(1000, 1010)
STEPS = 20_000
RECALL_ROUNDS = 50

_TEST, _PERIOD, _NUDGE = 1000, 20, 1e-5

Task = Callable[[np.random.Generator, int], tuple[NDArray[Any], NDArray[Any]]]


def gradient_gaps(
    network: RecurrentNet, x: Floats, y: Floats, mask: Floats | None = None
) -> dict[str, float]:
    """The greatest difference between the derivatives through time and those found in three other ways."""
    _, exact = network.gradient(x, y, mask)
    _, initial, layers = network.unroll(x.shape[1]).gradient(x, y, mask)
    unrolled = {name: sum(layer[name] for layer in layers) for name in layers[0]} | {"initial": initial}
    differences = {name: np.zeros_like(each) for name, each in exact.items()}
    for name, weights in network.weights.items():
        for place, weight in np.ndenumerate(weights):
            for sign in (1, -1):
                weights[place] = weight + sign * _NUDGE
                differences[name][place] += sign * network.gradient(x, y, mask)[0] / (2 * _NUDGE)
            weights[place] = weight
    others: dict[str, Any] = {
        "finite differences": differences,
        "RTRL": network.gradient(x, y, mask, method="rtrl")[1],
        "the unrolled network": unrolled,
    }
    return {
        way: max(np.abs(found[name] - exact[name]).max() for name in exact) for way, found in others.items()
    }


def delayed_xor(random: np.random.Generator, steps: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The XOR of the two bits of three steps ago."""
    x = random.integers(2, size=(steps, 2))
    return x, np.roll(x.sum(axis=1) % 2, 3)


def first_b_after_a(random: np.random.Generator, steps: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Of four letters, signal the first b after an a, however many c and d lie between."""
    letters, y = random.choice(4, steps, p=(0.1, 0.1, 0.4, 0.4)), np.zeros(steps)
    cues = np.flatnonzero(letters < 2)
    y[cues[1:]] = np.diff(letters[cues]) == 1
    return np.eye(4)[letters], y


def online_errors(task: Task, seed: int) -> Floats:
    """Whether each answer was wrong, while learning and then for `_TEST` steps with learning off."""
    x, y = task(np.random.default_rng(seed), STEPS + _TEST)
    network = RecurrentNet(x.shape[1], 10, 1, seed, output="logistic", rate=0.005)
    outputs = np.vstack([network.run(x[:STEPS], y[:STEPS]), network.run(x[STEPS:], learn=False)])
    return np.asarray(outputs[:, 0].round() != y)


def free_run(seed: int, forced: bool) -> Floats:
    """What a network with no input does when left alone, after being taught a sine wave."""
    network = RecurrentNet(1, 4, 1, seed, feedback="both", teacher_forcing=forced, rate=0.002)
    network.run(np.zeros(STEPS), 0.5 * np.sin(2 * np.pi * np.arange(STEPS) / _PERIOD))
    return network.run(np.zeros(_TEST), learn=False)[:, 0]


def oscillates(outputs: Floats) -> bool:
    """Whether the second half has the taught period to a fifth, and at least half the taught size."""
    late = outputs[len(outputs) // 2 :]
    cycles = np.abs(np.fft.rfft(late - late.mean())).argmax()
    return bool(np.ptp(late) > 0.5 and abs(cycles * _PERIOD / len(late) - 1) < 0.2)


def recalls(seed: int, delay: int) -> bool:
    """Whether it learns to predict two sequences that differ only in their first and last symbols."""
    symbols = np.eye(delay + 1)[[[first, *range(2, delay + 1), first] for first in (0, 1)]]
    x, y = symbols[:, :-1], symbols[:, 1:]
    network = RecurrentNet(delay + 1, 4, delay + 1, seed, output="logistic", rate=0.002, spread=0.2)
    random = np.random.default_rng(seed)
    for _ in range(RECALL_ROUNDS):
        chosen = random.integers(2, size=_TEST)
        inputs, targets = np.concatenate(x[chosen]), np.concatenate(y[chosen])
        if np.abs(network.run(inputs, targets) - targets).max() < 0.25:
            return True
    return False


def run() -> Outcome:
    """Each task from each of `SEEDS`."""
    x, y = np.random.default_rng(0).normal(size=(2, 4, 12, 2))
    gaps = gradient_gaps(RecurrentNet(2, 5, 2, feedback="both", decay=0.3), x, y)
    tasks = {"Delayed XOR": delayed_xor, "First b after a": first_b_after_a}
    errors = {name: np.array([online_errors(task, seed) for seed in SEEDS]) for name, task in tasks.items()}
    ways = {"with teacher forcing": True, "without": False}
    runs = {name: [free_run(seed, forced) for seed in SEEDS] for name, forced in ways.items()}
    figures = [
        *(Figure(f"Gradient through time less that of {way}", gap, form=".0e") for way, gap in gaps.items()),
        *(
            Figure(f"{name}: seeds perfect", tally(wrong[:, STEPS:].sum(axis=1) == 0))
            for name, wrong in errors.items()
        ),
        *(Figure(f"Oscillation {name}", tally(map(oscillates, each))) for name, each in runs.items()),
        Figure("First symbol recalled after 4 steps", tally(recalls(seed, 4) for seed in SEEDS), "78%"),
        Figure("First symbol recalled after 10 steps", tally(recalls(seed, 10) for seed in SEEDS), "0%"),
    ]
    marks = range(250, STEPS + 1, 250)
    curves = [
        Series(name, marks, [each[:, at - 250 : at].mean() for at in marks]) for name, each in errors.items()
    ]
    waves = [
        Series(name.capitalize(), range(_TEST - 100, _TEST), max((one[-100:] for one in each), key=np.ptp))
        for name, each in runs.items()
    ]
    charts = [
        Plot("Learning online", "Step", "Answers wrong", curves, y_format=".0%"),
        Plot("Running free after being taught a sine wave: the liveliest seeds", "Step", "Output", waves),
    ]
    notes = [
        f"Each stream has {STEPS:,} steps, and then {_TEST:,} with learning off.",
        f"Recall has 4 hidden units and at most {_TEST * RECALL_ROUNDS:,} sequences in a row. "
        f"It needs every output within 0.25 for {_TEST:,} of them, and learns with Adam and cross-entropy.",
    ]
    return Outcome("Hochreiter and Schmidhuber 1997, table 2.", figures, charts, notes)
