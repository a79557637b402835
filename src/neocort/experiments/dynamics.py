"""Train recurrent networks to settle, to oscillate, to be chaotic, and to hold several bits for long."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from neocort.core.arrays import Booleans, Floats
from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.recurrent import LECTURE
from neocort.plots.experiment import Graph, Picture, Plot, Series
from neocort.recurrent import RecurrentNet, extract_automaton

RESTARTS = 10

_PERIOD, _GROWTH, _BITS, _HOLD = 12, 3.9, 3, 10_000


class Demo(NamedTuple):
    """One kind of behaviour."""

    figures: list[Figure]
    picture: Picture


def lyapunov(network: RecurrentNet) -> float:
    """By how many nats a step a tiny kick to the input grows, once the network has run for a while."""
    starts, x = np.arange(100, 500), np.zeros((401, 530, network.inputs))
    x[np.arange(len(starts)), starts] = 1e-9
    hidden = network.activities(x)
    gaps = np.linalg.norm(hidden[:-1] - hidden[-1], axis=2) + 1e-300
    early, late = (gaps[np.arange(len(starts)), starts + wait] for wait in (3, 15))
    return float(np.log(late / early).mean() / 12)


def attractors() -> Demo:
    """A point is shown for one step. Its class, of three, is the target of all units in the last steps."""
    random, turns = np.random.default_rng(0), np.exp(2j * np.pi * np.arange(3) / 3)
    classes, x = random.integers(3, size=600), np.zeros((600, 200, 2))
    x[:, 0] = np.column_stack([turns.real, turns.imag])[classes] + random.normal(0, 0.2, (600, 2))
    y, mask = np.repeat(np.eye(3)[classes[:300], None], 12, axis=1), np.arange(12) >= 8
    network = RecurrentNet(2, 3, 3, standardise=False)
    network.fit(x[:300, :12], y, mask, hidden_targets=1.8 * y - 0.9, restarts=RESTARTS, progress=False)
    hidden, answers = network.activities(x[300:]), network.predict(x[300:])[:, -1].argmax(axis=1)
    right, move = np.mean(answers == classes[300:]), np.abs(np.diff(hidden[:, -2:], axis=1)).max()
    figures = [
        Figure("Attractors: new points classified after 200 steps", right, form=".1%"),
        Figure("Attractors: points where they end", len(np.unique(hidden[:, -1].round(3), axis=0))),
        Figure("Attractors: greatest move in the last step", move, form=".0e"),
    ]
    steps = [Series(f"Step {at + 1}", hidden[:, at, 0], hidden[:, at, 1], "dots") for at in (0, 1, 199)]
    return Demo(figures, Plot("Settling into point attractors", "Hidden unit 1", "Hidden unit 2", steps))


def oscillator() -> Demo:
    """With no input, follow a sine wave for four periods."""
    wave = np.sin(2 * np.pi * np.arange(4 * _PERIOD) / _PERIOD)
    network = RecurrentNet(1, 4, 1).fit(np.zeros_like(wave), wave, restarts=RESTARTS, progress=False)
    x = np.zeros(1200)
    x[80] = 3
    outputs = network.predict(x)[:, 0]
    rises = np.flatnonzero(np.diff(np.sign(outputs[200:])) > 0)
    figures = [
        Figure(f"Oscillator: period after a kick (taught {_PERIOD})", np.diff(rises).mean(), form=".2f"),
        Figure("Oscillator: amplitude after 1,000 steps (taught 1)", np.ptp(outputs[1000:]) / 2, form=".2f"),
        Figure("Oscillator: Lyapunov exponent", lyapunov(network), form=".2f"),
    ]
    line, marks = Series("Output", range(160), outputs[:160]), {"end of the lesson": len(wave), "kick": 80}
    return Demo(figures, Plot("An oscillator", "Step", "Output", [line], marks=marks))


def chaos() -> Demo:
    """Learn the logistic map under teacher forcing, and then run on the network's own outputs."""
    orbit = np.array(list(accumulate(range(1999), lambda now, _: _GROWTH * now * (1 - now), initial=0.3)))
    y, network = orbit.reshape(100, 20), RecurrentNet(1, 8, 1, feedback="output", teacher_forcing=True)
    mask = np.where(np.arange(20) == 0, 1e-9, 1)  # the first value is fed back, but cannot be foreseen
    network.fit(np.zeros_like(y), y, mask, restarts=RESTARTS, progress=False)
    free = network.predict(np.zeros(2100))[100:, 0]
    visited = np.histogram(free, 50, (orbit.min(), orbit.max()))[0] > 0
    figures = [
        Figure("Chaos: Lyapunov exponent", lyapunov(network), form=".2f"),
        Figure("Chaos: that of the map itself", np.log(np.abs(_GROWTH * (1 - 2 * orbit))).mean(), form=".2f"),
        Figure("Chaos: share of the range that it visits", visited.mean(), form=".0%"),
    ]
    pairs = [Series("Running free", free[:300], free[1:301], "dots")]
    return Demo(figures, Plot("Chaos: each output against the one before", "Output", "Next output", pairs))


def _switching(random: np.random.Generator, count: int, steps: int) -> tuple[Floats, Booleans]:
    """Pulses that set or clear each bit, beside an input that means nothing, and the bits that result."""
    x = random.choice([-1, 0, 1], (count, steps, _BITS + 1), p=(0.15, 0.7, 0.15))
    latest = np.maximum.accumulate(np.arange(steps)[:, None] * (x != 0), axis=1)
    return x, (np.take_along_axis(x, latest, axis=1) > 0)[..., :_BITS]


def memory() -> Demo:
    """Three hidden units hold three bits, which are set and cleared independently."""
    random, network = np.random.default_rng(0), RecurrentNet(_BITS + 1, _BITS, _BITS)
    network.fit(*_switching(random, 200, 20), restarts=RESTARTS, progress=False)
    x, y = _switching(random, 50, _HOLD + 20)
    x[:, 20:, :_BITS] = 0
    held = (network.predict(x)[:, -1].round() == y[:, 19]).mean()
    single = np.vstack([np.eye(_BITS + 1)[:_BITS], -np.eye(_BITS + 1)[:_BITS]])
    machine = extract_automaton(network, single[random.integers(len(single), size=(50, 40))])
    figures = [
        Figure(f"Memory: bits held through {_HOLD:,} steps of distraction", held, form=".0%"),
        Figure(f"Memory: states of {_BITS} hidden units", len(machine.outputs), 2**_BITS),
    ]
    nodes, links = machine.drawing()
    moves = [(source, target, weight, "") for source, target, weight, _ in links if source != target]
    return Demo(figures, Graph("Three units, eight states", nodes, moves, directed=True))


def run() -> Outcome:
    """Train one network for each behaviour."""
    shown = [attractors(), oscillator(), chaos(), memory()]
    notes = [
        "A Lyapunov exponent is 0 on a cycle and above 0 in chaos.",
        "The memory is trained on 20 steps. A machine needs a state for each pattern of its three bits.",
        "The source also names planning and the assignment of reward, with no method. Targets on the last "
        "steps alone, as for the attractors, are the nearest thing here.",
    ]
    figures = [figure for each in shown for figure in each.figures]
    return Outcome(LECTURE, figures, [each.picture for each in shown], notes)
