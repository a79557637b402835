"""Learn with no teacher but the next moment: a correction, a name, a movement's result, a moving ball."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from neocort.core.arrays import Floats
from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.claims import claim, clearly_lower
from neocort.experiments.tasks.leabra import (
    SEEDS,
    TEXTBOOK,
    settling,
)
from neocort.leabra import Expectation, Layer, Trials, over_seeds
from neocort.plots.experiment import Picture, Plot, Series, Tiles

Episodes = Floats
"""[episode, moment, unit], with the senses side by side. The last moment follows from those before."""

_LETTERS, _SIDE, _TRACK = 5, 3, 8


class _World(NamedTuple):
    """The first sense is the one whose outcome is scored."""

    model: Expectation
    episodes: Episodes


def _pair(first: Floats, then: Floats) -> Episodes:
    """Episodes in which the second sense is followed by the first."""
    return np.stack([np.hstack([0 * then, first]), np.hstack([then, 0 * first])], axis=1)


def _reading() -> _World:
    """Words of two letters sound as they are spelled, except the last."""
    spelled = np.eye(_LETTERS)[list(product(range(_LETTERS), repeat=2))]
    sounds = spelled.copy()
    sounds[-1, 0] = spelled[0, 0]
    senses = [Layer("heard", (2, _LETTERS), 2), Layer("seen", (2, _LETTERS), 2, role="input")]
    return _World(Expectation(senses), _pair(*np.reshape([spelled, sounds], (2, len(spelled), -1))))


def _naming() -> _World:
    """Ten things, each a random picture, are followed by their names, each a random sound."""
    pictures, names = np.random.default_rng(0).permuted(np.tile(np.arange(25) < 5, (2, 10, 1)), axis=2) * 1.0
    senses = [Layer("heard", (5, 5), 5), Layer("seen", (5, 5), 5, role="input")]
    return _World(Expectation(senses), _pair(pictures, names))


def _reaching() -> _World:
    """A hand on a grid is moved one step, unless the edge stops it, and is then seen there."""
    moves = (-1, 0), (1, 0), (0, -1), (0, 1)
    places, episodes = np.eye(_SIDE**2).reshape(_SIDE, _SIDE, -1), []
    for place, (move, command) in product(np.ndindex(_SIDE, _SIDE), zip(moves, np.eye(4), strict=True)):
        reached = tuple(np.clip(np.add(place, move), 0, _SIDE - 1))
        episodes.append([[*places[place], *command], [*places[reached], *0 * command]])
    senses = [Layer("seen", (_SIDE, _SIDE), 1), Layer("movement", 4, 1, role="input")]
    return _World(Expectation(senses), np.array(episodes))


def _watching() -> _World:
    """A ball rolls between two walls. It takes two moments to tell which way."""
    path = [*range(_TRACK), *range(_TRACK - 2, 0, -1)]
    episodes = np.eye(_TRACK)[[np.roll(path, -start)[:3] for start in range(len(path))]]
    return _World(Expectation([Layer("seen", (1, _TRACK), 1)], span=2), episodes)


_WORLDS: dict[str, Callable[[], _World]] = {
    "A spoken correction": _reading,
    "Seen, then heard": _naming,
    "A movement, then seen": _reaching,
    "Seen, then seen": _watching,
}


def _play(model: Expectation, episodes: Episodes, learn: bool) -> tuple[Trials, slice]:
    """The episodes as one stream, with silence before each. Returns its trials, and which are outcomes."""
    stream = np.pad(episodes, ((0, 0), (model.span, 0), (0, 0)))
    _, moments, units = stream.shape
    return model.run(stream.reshape(-1, units), learn), slice(moments - 1, None, moments)


def _train(model: Expectation, episodes: Episodes, rounds: int) -> Floats:
    """Live through all episodes in a new order each round. Returns each round's mean surprise."""
    random = np.random.default_rng(model.seed)
    trials, outcomes = _play(model, np.vstack([random.permutation(episodes) for _ in range(rounds)]), True)
    return np.asarray(trials.sse[outcomes].reshape(rounds, -1).mean(axis=1))


class _Study(NamedTuple):
    curve: Floats
    foreseen: float
    surprise: float
    violation: float
    unsettled: int
    model: Expectation


def _study(model: Expectation, episodes: Episodes, rounds: int) -> _Study:
    curve, violated, size = _train(model, episodes, rounds), episodes.copy(), model.senses[0].size
    violated[:, -1, :size] = np.roll(episodes[:, -1, :size], 1, axis=1)
    (usual, outcomes), (unusual, _) = (
        _play(model, episodes, False),
        _play(model, violated, False),
    )
    means = usual.correct[outcomes].mean(), usual.sse[outcomes].mean(), unusual.sse[outcomes].mean()
    return _Study(curve, *means, usual.unsettled, model)


def _is_corrected(model: Expectation, rounds: int) -> tuple[bool, bool]:
    """Whether a reader of the regular words first says the irregular one as spelled, and later as heard."""
    episodes, size = _reading().episodes, model.senses[0].size
    said = []
    for known in (episodes[:-1], episodes):
        _train(model, known, rounds)
        trials, _ = _play(model, episodes[-1:], False)
        said.append(trials.act_m["heard"][-1] > 0.5)
    return bool((said[0] == episodes[-1, 0, size:]).all()), bool((said[1] == episodes[-1, 1, :size]).all())


def _comparison(model: Expectation, episodes: Episodes) -> dict[str, list[Floats]]:
    trials, outcomes = _play(model, episodes[-8:], False)
    sense = model.senses[0]
    phases = {"Expected": trials.act_m, "Came": trials.act_p}
    return {
        name: list(acts[sense.name][outcomes].reshape(-1, *np.ravel(sense.shape)))
        for name, acts in phases.items()
    }


def run(*, seeds: int = SEEDS, rounds: int = 100) -> Outcome:
    """In each world, the minus phase is what the network expects, and the plus phase what comes next."""
    figures, curves = [], []
    charts: list[Picture] = []
    for name, make in _WORLDS.items():
        model, episodes = make()
        studies = over_seeds(model, partial(_study, episodes=episodes, rounds=rounds), seeds)
        curve, foreseen, surprise, violation, unsettled, models = zip(*studies, strict=True)
        figures += [
            Figure(f"{name}: outcomes foreseen", np.mean(foreseen), form=".1%"),
            Figure(
                f"{name}: surprise at first, at last, and at a wrong outcome",
                ", ".join(f"{np.mean(each):.2f}" for each in (np.array(curve)[:, 0], surprise, violation)),
            ),
            Figure(f"{name}: test phases that did not settle", sum(unsettled)),
            claim(
                f"the outcome is teacher enough ({name.lower()})",
                np.mean(foreseen) > 0.9 and clearly_lower(surprise, violation),
            ),
        ]
        curves.append(Series(name, range(1, rounds + 1), np.mean(curve, axis=0)))
        charts.append(Tiles(name, _comparison(models[0], episodes), span=(0, 1)))
    title, ball = "The ball is expected at the wall, but turns early", episodes[5]
    charts.append(settling(title, models[0].network, ball[:2].ravel(), ball[0], "seen"))
    readers = over_seeds(_reading().model, partial(_is_corrected, rounds=rounds), seeds)
    regular, corrected = np.sum(readers, axis=0)
    figures += [
        Figure(f"Seeds of {seeds} that first say a new, irregular word as it is spelled", regular),
        Figure("Seeds that say it rightly after corrections", corrected),
    ]
    notes = [
        f"Means over {seeds} seeds, after {rounds} rounds of all episodes, with one set of default settings.",
        "Surprise is the summed squared error. A wrong outcome is the right one, moved by a unit.",
    ]
    plot = Plot("Surprise falls with experience", "Round", "Surprise", curves)
    return Outcome(f"the four cases of a lecture on {TEXTBOOK}.", figures, [plot, *charts], notes)
