"""Teach a 2-3-1 recurrent network to add 8 bits, read off its four states, and add 1,000 bits."""

from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from neocort.core.arrays import Floats, Integers
from neocort.core.threads import in_threads
from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.claims import tally
from neocort.experiments.tasks.recurrent import LECTURE, loss_curves
from neocort.gradients import FeedforwardNet
from neocort.plots.experiment import Graph, Heatmap, Picture, Plot, Series
from neocort.recurrent import Automaton, RecurrentNet, extract_automaton

SEEDS = range(1000, 1100)
LAYERED_EPOCHS = 100
SETTINGS: dict[str, dict[str, Any]] = {
    "Logistic units": {
        "activation": "logistic",
        "optimiser": "momentum",
        "rate": 0.5,
        "spread": 0.1,
        "standardise": False,
    },
    "Defaults": {},
}

_BITS, _LONG, _WIDEST = 8, 1000, 16
_STATES = ("no carry, print 0", "no carry, print 1", "carry, print 0", "carry, print 1")
_EXAMPLE = ("00110100", "01001101")


class Trial(NamedTuple):
    """What became of one seed."""

    network: RecurrentNet
    adds: bool
    adds_unrestarted: bool
    has_the_machine: bool
    explained: float
    """The share of the hidden activities' variance that the four states account for."""


def states_of(x: Integers) -> Integers:
    """After each column of two bits, least significant first: twice the carry, plus the printed digit."""
    states, carry = np.zeros(x.shape[:2], np.int64), np.zeros(len(x), np.int64)
    for column in range(x.shape[1]):
        states[:, column] = x[:, column].sum(axis=1) + carry
        carry = states[:, column] // 2
    return states


def _adds(network: RecurrentNet, x: Integers) -> bool:
    return bool((network.predict(x)[..., 0].round() == states_of(x) % 2).all())


def is_the_adder(machine: Automaton) -> bool:
    """Whether it is the source's machine, with the states numbered as by `states_of`."""
    moves = np.add.outer(np.arange(4) // 2, machine.alphabet.sum(axis=1))
    return np.array_equal(machine.transitions, moves) and machine.outputs.ravel().tolist() == [0, 1, 0, 1]


def trial(seed: int, settings: dict[str, Any]) -> Trial:
    """Train on 256 sums of 8 bits. The test has 20 sums of 1,000, one with a carry from end to end."""
    random = np.random.default_rng(seed)
    x, long = random.integers(2, size=(256, _BITS, 2)), random.integers(2, size=(20, _LONG, 2))
    long[:2], long[0, 0] = (1, 0), (1, 1)
    network, once = (RecurrentNet(2, 3, 1, seed, **settings) for _ in range(2))
    network.fit(x, states_of(x) % 2, progress=False)
    once = once.fit(x, states_of(x) % 2, restarts=0, progress=False) if len(network.attempts) > 1 else network
    machine, hidden, states = extract_automaton(network, x), network.activities(long[2:]), states_of(long[2:])
    scatter = sum(hidden[states == state].var(axis=0).sum() * np.mean(states == state) for state in range(4))
    faithful = is_the_adder(machine) and machine.agreement(network, long) == 1
    explained = 1 - scatter / hidden.var(axis=(0, 1)).sum()
    return Trial(network, _adds(network, long), _adds(once, long), faithful, explained)


def synchronous_activities(network: RecurrentNet, x: Floats) -> Floats:
    """The source's form of the network: all units change at once, and each connection takes one tick.

    Returns, for each tick, the two inputs, the three hidden units and the output.
    """
    weights, ticks = network.weights, np.zeros((len(x) + 2, 6))
    ticks[: len(x), :2], ticks[0, 2:5] = x, weights["initial"]
    for now, following in pairwise(ticks):
        hidden = np.hstack([now[2:5], network.state.cell.inputs.inward(now[:2]), 1]) @ weights["hidden"]
        following[2:] = expit(np.hstack([hidden, np.append(now[2:5], 1) @ weights["output"]]))
    return ticks


def accuracy_by_length(recurrent: RecurrentNet) -> tuple[list[float], list[float]]:
    """The share of sums right at 1 to 16 bits, for a layered network with room for 16 and for this one."""
    random = np.random.default_rng(0)

    def sums(count: int, bits: int) -> tuple[Integers, Integers]:
        x = random.integers(2, size=(count, _WIDEST, 2)) * (np.arange(_WIDEST) < bits)[:, None]
        return x, states_of(x) % 2

    x, y = sums(8192, _BITS)
    layered = FeedforwardNet((2 * _WIDEST, 96, _WIDEST))
    layered.fit(x.reshape(len(x), -1), y, LAYERED_EPOCHS, batch_size=32)
    tests = [sums(500, bits) for bits in range(1, _WIDEST + 1)]
    return (
        [(layered.predict(x.reshape(len(x), -1)).round() == y).all(axis=1).mean() for x, y in tests],
        [(recurrent.predict(x)[..., 0].round() == y).all(axis=1).mean() for x, y in tests],
    )


def run() -> Outcome:
    """Train a network from each of `SEEDS`, and look into the first."""
    trials = {name: [*in_threads(partial(trial, settings=each), SEEDS)] for name, each in SETTINGS.items()}
    network = trials["Logistic units"][0].network
    columns = np.array([list(map(int, each[::-1])) for each in _EXAMPLE]).T
    ticks, (layered, recurrent) = synchronous_activities(network, columns), accuracy_by_length(network)
    printed = "".join(str(round(digit)) for digit in ticks[:1:-1, 5])
    figures = [
        *(figure for name, each in trials.items() for figure in _summary(name, each)),
        Figure(f"{' + '.join(_EXAMPLE)}, read two ticks late", printed, "10000001"),
        Figure("Layered network: 8-bit sums right", layered[_BITS - 1], form=".1%"),
        Figure("Layered network: 16-bit sums right", layered[-1], "fails", ".1%"),
    ]
    notes = [
        "The logistic networks learn with momentum from small weights, and the charts show the first. "
        "The defaults are tanh units and Adam. Bits come least significant first.",
        "The source says that the network learns four hidden patterns. That holds as far as the four states "
        "explain the hidden variance; beyond that, several patterns act as one state.",
        "The layered network has 96 hidden units and room for 16 bits, and learns from 8,192 sums of 8.",
    ]
    lengths = range(1, _WIDEST + 1)
    lines = [Series("Recurrent", lengths, recurrent), Series("Layered", lengths, layered)]
    transfer = Plot("Longer numbers", "Bits", "Sums right", lines, y_format=".0%", marks={"trained": _BITS})
    return Outcome(LECTURE, figures, [*_pictures(network, ticks), transfer], notes)


def _summary(name: str, trials: list[Trial]) -> list[Figure]:
    _, adds, unrestarted, machines, explained = zip(*trials, strict=True)
    return [
        Figure(f"{name}: seeds that add 1,000-bit numbers", tally(adds)),
        Figure(f"{name}: the same without restarts", tally(unrestarted)),
        Figure(f"{name}: minimised automaton is the source's", tally(machines)),
        Figure(f"{name}: hidden variance that the four states explain", np.mean(explained), form=".0%"),
    ]


def _pictures(network: RecurrentNet, ticks: Floats) -> list[Picture]:
    x = np.random.default_rng(0).integers(2, size=(100, _BITS, 2))
    hidden, states = network.activities(x), states_of(x)
    patterns = [hidden[states == state].mean(axis=0) for state in range(4)]
    units = ["input 1", "input 2", "hidden 1", "hidden 2", "hidden 3", "output"]
    return [
        Graph(
            "The machine that it learned: each state's number and the digit that it prints",
            *extract_automaton(network, x).drawing(),
            directed=True,
        ),
        Heatmap("The mean hidden pattern of each state", "", "", patterns, columns=units[2:5], rows=_STATES),
        Heatmap(f"{' + '.join(_EXAMPLE)}, from the right", "Tick", "", ticks.T, rows=units),
        loss_curves("Learning", {"Loss": network}),
    ]
