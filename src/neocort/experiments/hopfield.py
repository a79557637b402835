"""Fill a Hopfield network until it collapses, under three rules, and compare a Hamming network."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from neocort.core.arrays import Booleans, Floats, Integers
from neocort.experiments.outcome import Figure, Outcome
from neocort.plots.experiment import Plot, Series, Tiles
from neocort.recurrent import HammingNetwork, HebbianAssociator, Hopfield

_NAMES = {"hebb": "Hebb", "storkey": "Storkey", "pseudo-inverse": "Pseudo-inverse"}
_LOADS = np.r_[2:21, 22:61:2, 65:96:5, 99, 100] / 100
_RETAINED = 0.9  # the overlap above which a pattern counts as recalled
_PROBES = 100
_SIDE, _LETTERS = 20, "ABCDEFGH"


def _flipped(patterns: Integers, share: float, generator: np.random.Generator) -> Integers:
    """Copies in each of which exactly this share of the units is flipped."""
    flips = np.where(np.arange(patterns.shape[1]) < round(share * patterns.shape[1]), -1, 1)
    return np.asarray(patterns * generator.permuted(np.broadcast_to(flips, patterns.shape), axis=1))


def _retained(states: Integers, patterns: Integers) -> float:
    return float(np.mean((states * patterns).mean(axis=1) > _RETAINED))


def _filling(rule: str, patterns: Integers, generator: np.random.Generator) -> Floats:
    """At each load, the shares that are retained from themselves, retained from 10% noise, and at rest."""
    memory, stored, shares = Hopfield(patterns.shape[1], rule), 0, np.zeros((len(_LOADS), 3))
    for place, count in enumerate(np.rint(_LOADS * memory.units).astype(int)):
        memory.partial_fit(patterns[stored:count])
        stored, probes = count, generator.permutation(patterns[:count])[:_PROBES]
        clean, noisy = memory.recall(probes), memory.recall(_flipped(probes, 0.1, generator))
        shares[place] = _retained(clean, probes), _retained(noisy, probes), (clean == probes).all(1).mean()
    return shares


def _last_load(held: Booleans) -> float:
    """The highest load up to which something has always held."""
    return float(_LOADS[np.logical_and.accumulate(held)].max(initial=0))


def _capacity(units: int, generator: np.random.Generator) -> tuple[list[Figure], list[Plot]]:
    patterns = generator.choice([-1, 1], (units, units))
    shares = {rule: _filling(rule, patterns, generator) for rule in _NAMES}
    limits = {"hebb": 1 / (2 * math.log(units)), "storkey": 1 / math.sqrt(2 * math.log(units))}
    criteria: tuple[tuple[str, int, float, dict[str, float]], ...] = (
        ("half still recalled", 0, 0.5, {"hebb": 0.14}),
        ("90% exactly at rest", 2, 0.9, limits | {"pseudo-inverse": 1.0}),
        ("half recalled from 10% noise", 1, 0.5, {}),
    )
    figures = []
    for (label, column, least, published), rule in product(criteria, _NAMES):
        load = _last_load(shares[rule][:, column] >= least)
        figures.append(Figure(f"{_NAMES[rule]}: patterns a unit, {label}", load, published.get(rule), ".2f"))
    charts = [
        Plot(
            title,
            "Patterns a unit",
            "Recalled",
            [Series(_NAMES[rule], _LOADS, found[:, column]) for rule, found in shares.items()],
            y_format=".0%",
            marks={"0.14": 0.14},
        )
        for column, title in enumerate(["Starting on a pattern", "Starting from 10% noise"])
    ]
    return figures, charts


def _descent(units: int, generator: np.random.Generator) -> tuple[list[Figure], Plot]:
    """Both update modes from random states, in a network at a tenth of a pattern for each unit."""
    memory = Hopfield(units).fit(generator.choice([-1, 1], (units // 10, units)))
    starts, energies, alternating = generator.choice([-1, 1], (50, units)), {}, {}
    for mode in ("async", "sync"):
        path = [starts]
        for _ in range(100):
            path.append(memory.sweep(path[-1], mode))
        energies[mode] = np.array([memory.energy(states) for states in path])
        alternating[mode] = np.mean((path[-1] == path[-3]).all(axis=1) & (path[-1] != path[-2]).any(axis=1))
    figures = [
        Figure("Asynchronous sweeps that raised the energy", (np.diff(energies["async"].T) > 0).sum(), 0),
        Figure("Random starts that end alternating, asynchronous", alternating["async"], 0, ".0%"),
        Figure("Random starts that end alternating, synchronous", alternating["sync"], "some", ".0%"),
    ]
    series = [
        Series(name, range(31), energies[mode][:31].mean(axis=1))
        for mode, name in (("async", "Asynchronous"), ("sync", "Synchronous"))
    ]
    return figures, Plot("Settling from random states", "Sweeps", "Mean energy", series)


def _hamming(generator: np.random.Generator) -> list[Figure]:
    prototypes, cues = generator.choice([-1, 1], (200, 64)), generator.choice([-1, 1], (2000, 64))
    network, distances = HammingNetwork(64).fit(prototypes), (cues[:, None] != prototypes).sum(axis=2)
    nearest, match = distances == distances.min(axis=1, keepdims=True), network.match(cues)
    same = (network.winners(cues) == nearest).all(axis=1).mean()
    return [
        Figure("Hamming network: cues whose winners are brute force's", same, 1, ".1%"),
        Figure(
            "Cues reported as tied, beside brute force", match.tied.mean(), np.mean(nearest.sum(1) > 1), ".1%"
        ),
        Figure("Mean rounds of MAXNET among 200 prototypes", match.rounds.mean(), form=".1f"),
    ]


def _letter(letter: str) -> Integers:
    image, font = Image.new("L", (_SIDE, _SIDE)), ImageFont.load_default(_SIDE)
    ImageDraw.Draw(image).text((_SIDE / 2, _SIDE / 2), letter, 255, font, "mm", stroke_width=1)
    return np.where(np.asarray(image).ravel() > 127, 1, -1)


def _letters(generator: np.random.Generator) -> tuple[list[Figure], Tiles]:
    """Pictures are alike, in their blank ground above all, and that is what Hebb's rule cannot bear."""
    letters = np.array([_letter(letter) for letter in _LETTERS])
    cues = _flipped(letters, 0.2, generator)
    recalled = {name: Hopfield(_SIDE**2, rule).fit(letters).recall(cues) for rule, name in _NAMES.items()}
    recalled["Hamming network"] = HammingNetwork(_SIDE**2).fit(letters).recall(cues)
    codes = generator.choice([-1, 1], letters.shape)
    associator = HebbianAssociator(_SIDE**2, _SIDE**2).fit(codes, letters)
    recalled["Associator, from noisy random codes"] = associator.recall(_flipped(codes, 0.2, generator))
    figures = [
        Figure(f"Of {len(letters)} letters, exactly restored: {name}", (found == letters).all(axis=1).sum())
        for name, found in recalled.items()
    ]
    rows: dict[str, Sequence[Integers]] = {
        name: list(pictures.reshape(-1, _SIDE, _SIDE))
        for name, pictures in {"Stored": letters, "Cue": cues, **recalled}.items()
    }
    return figures, Tiles("Letters with a fifth of their units flipped", rows)


def run(*, units: int = 1000) -> Outcome:
    """The experiment, with random patterns of this length."""
    generator = np.random.default_rng(0)
    capacity, curves = _capacity(units, generator)
    descent, energy = _descent(units, generator)
    letters, pictures = _letters(generator)
    source = (
        "the collapse at 0.14 is from Folli, Leonetti and Ruocco 2017. Those for exact rest are the usual "
        "limits for large N: 1/(2 ln N), 1/√(2 ln N) and 1. They are guides, not pass marks."
    )
    notes = [
        f"One network of {units:,} units for each rule is filled with the same random patterns. At each "
        f"load, up to {_PROBES} of them are recalled asynchronously.",
        f"A pattern is recalled if its overlap with the resting state is above {_RETAINED}.",
        "At one pattern a unit, the pseudo-inverse weights are zero: every state is at rest, and nothing "
        "is restored. Recall from noise is the fairer measure.",
    ]
    return Outcome(
        source, capacity + descent + _hamming(generator) + letters, [*curves, energy, pictures], notes
    )
