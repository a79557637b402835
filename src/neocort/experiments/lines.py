"""Name pairs of lines that were never seen together, with more and less Hebbian learning."""

from functools import partial
from typing import NamedTuple

import numpy as np

from neocort.core.arrays import Booleans, Floats
from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.claims import claim, clearly_lower
from neocort.experiments.tasks.leabra import (
    SEEDS,
    TEXTBOOK,
    field_tiles,
    learning_curves,
    settling,
    unsettled,
)
from neocort.experiments.tasks.lines import GRID, LINES, NAMES, PAIRS, lines_found
from neocort.leabra import Network, over_seeds
from neocort.plots.experiment import Picture, Plot, Series

_SHARES = {"No Hebb": 0.0, "1% Hebb": 0.01, "5% Hebb": 0.05, "50% Hebb": 0.5}
_EPOCHS, _EARLY, _TRAINED = 100, 20, 35
_KINDS, _FLIPS = 10, 0.1


class _Result(NamedTuple):
    test_errors: int
    training_errors: int
    early_match: float
    lines: int
    extreme: float
    noisy_error: float


def _noisy_copies(prototypes: Booleans, random: np.random.Generator, copies: int) -> tuple[Booleans, Floats]:
    x = np.tile(prototypes, (copies, 1))
    return x ^ (random.random(x.shape) < _FLIPS), np.tile(np.eye(_KINDS), (copies, 1))


def _noisy_error(k_hebb: float, seed: int) -> float:
    """A task with no parts to recombine: the share of noisy copies of random pictures that is misnamed."""
    random = np.random.default_rng(seed)
    prototypes = random.permuted(np.tile(np.arange(25) < 9, (_KINDS, 1)), axis=1)
    network = Network.layered((GRID, 30, _KINDS), (9, 6, 1), k_hebb, seed, feedback=0.2)
    network.fit(*_noisy_copies(prototypes, random, 3), _EPOCHS)
    return float(1 - network.test(*_noisy_copies(prototypes, random, 30)).correct.mean())


def _study(network: Network, k_hebb: float) -> tuple[_Result, Network]:
    trained, new = np.split(np.random.default_rng(network.seed).permutation(len(PAIRS)), [_TRAINED])
    early = _network(k_hebb, network.seed).fit(PAIRS[trained], NAMES[trained], _EARLY)
    network.fit(PAIRS[trained], NAMES[trained], _EPOCHS)
    wrong = ~network.test(PAIRS, NAMES).correct
    extreme = np.abs(network.weights("input", "hidden", effective=True) - 0.5) > 0.4
    match = np.corrcoef(LINES, early.weights("input", "hidden"))[: len(LINES), len(LINES) :]
    found = match.max(axis=1).mean(), lines_found(network, "hidden")
    noisy = _noisy_error(k_hebb, network.seed)
    return _Result(wrong[new].sum(), wrong[trained].sum(), *found, extreme.mean(), noisy), network


def _network(k_hebb: float, seed: int = 0) -> Network:
    return Network.layered((GRID, 30, 10), (9, 6, 2), k_hebb, seed, feedback=0.2)


def run(*, seeds: int = SEEDS) -> Outcome:
    """Train on 35 of the 45 pairs, drawn anew for each seed, and test on the other ten."""
    results, networks = {}, {}
    for name, share in _SHARES.items():
        studies = over_seeds(_network(share), partial(_study, k_hebb=share), seeds)
        results[name] = _Result(*np.array([result for result, _ in studies]).T)
        networks[name] = [network for _, network in studies]
    measures = (
        ("Errors in 10 new pairs", ".1f"),
        (f"Errors in the {_TRAINED} trained pairs", ".1f"),
        (f"A line's correlation with its best unit's weights, after {_EARLY} epochs", ".2f"),
        ("Lines with a unit of their own at the end", ".1f"),
        ("Effective weights within 0.1 of 0 or 1", ".0%"),
        ("New noisy copies misnamed", ".1%"),
    )
    none, _, some, half = results.values()
    figures = [
        *(
            Figure(f"{label}: {name}", float(np.mean(result[place])), form=form)
            for place, (label, form) in enumerate(measures)
            for name, result in results.items()
        ),
        unsettled(*networks.values()),
        claim("Hebb helps with new combinations", clearly_lower(some.test_errors, none.test_errors)),
        claim("Hebb helps other generalisation too", clearly_lower(some.noisy_error, none.noisy_error)),
        claim("Hebb speeds the early division of labour", clearly_lower(none.early_match, some.early_match)),
        claim("Hebb pushes weights towards 0 or 1", clearly_lower(none.extreme, some.extreme)),
        claim("50% Hebb probably fails the task", np.mean(np.equal(half.training_errors, 0)) < 0.5),
    ]
    errors = [np.mean(result.test_errors) for result in results.values()]
    charts: list[Picture] = [
        Plot("New pairs", "Learning", "Errors in 10", [Series("Mean", list(results), errors, "bars")]),
        learning_curves("Training", networks),
        field_tiles("Receptive fields", {name: group[0] for name, group in networks.items()}, GRID),
        settling("The name of a pair settles", networks["5% Hebb"][0], PAIRS[5], NAMES[5], "output"),
    ]
    notes = [
        f"Means over {seeds} seeds, after {_EPOCHS} epochs. A claim about Hebb compares 5% with none. It "
        "holds if the difference is over twice its standard error.",
        f"The noisy copies are a task of their own: {_KINDS} random pictures, with {_FLIPS:.0%} of the "
        "pixels flipped, and three copies of each to learn from.",
    ]
    return Outcome(f"{TEXTBOOK}.", figures, charts, notes)
