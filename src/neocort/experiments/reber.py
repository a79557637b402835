"""Learn Reber's grammar, and the embedded grammar that needs a letter remembered across a whole string."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from neocort.core.threads import in_threads
from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.claims import tally
from neocort.experiments.tasks.grammar import LETTERS, Strings, share_right, strings
from neocort.experiments.tasks.recurrent import Net, loss_curves
from neocort.plots.experiment import Graph, Picture
from neocort.recurrent import CascadeNet, RecurrentNet, extract_automaton

SEEDS = range(1000, 1020)
FEW = 5
"""The seeds of the slower learners."""

Learner = Callable[[int, Strings], Net]


class Trials(NamedTuple):
    """A network for each seed, and whether it got every one of 256 new strings right."""

    networks: Sequence[Net]
    perfect: Sequence[bool]

    def tally(self) -> str:
        """How many were perfect."""
        return tally(self.perfect)


def cascade(seed: int, known: Strings) -> CascadeNet:
    """Cascade-correlation with a pool of 32, taught the legal letters."""
    return CascadeNet(7, 7, seed, candidates=32, max_hidden=20).fit(known.letters, known.legal)


def through_time(seed: int, known: Strings) -> RecurrentNet:
    """Backpropagation through whole strings, taught the legal letters."""
    return RecurrentNet(7, 15, 7, seed).fit(known.letters, known.legal, progress=False)


def from_next_letter(seed: int, known: Strings) -> RecurrentNet:
    """The same, taught only the letter that came."""
    return RecurrentNet(7, 6, 7, seed).fit(known.letters, known.following, progress=False)


def elman(seed: int, known: Strings) -> RecurrentNet:
    """Elman's network, taught the legal letters."""
    return RecurrentNet.elman(7, 15, 7, seed).fit(known.letters, known.legal, restarts=2, progress=False)


def trials(learner: Learner, seeds: Sequence[int], embedded: bool) -> Trials:
    """Train on 128 strings, or on 256 embedded ones."""

    def trial(seed: int) -> tuple[Net, bool]:
        random = np.random.default_rng(seed)
        network = learner(seed, strings(random, 256 if embedded else 128, embedded))
        new = strings(random, 256, embedded)
        return network, share_right(network.predict(new.letters), new.legal) == 1

    return Trials(*zip(*in_threads(trial, seeds), strict=True))


def run() -> Outcome:
    """Each way of learning on each grammar."""
    grown, deep = (trials(cascade, SEEDS, embedded) for embedded in (False, True))
    whole = trials(through_time, SEEDS, False)
    solvers = [network.hidden for network, perfect in zip(*deep, strict=True) if perfect]
    figures = [
        Figure("Reber, through time: seeds perfect", whole.tally()),
        Figure("Reber, from the next letter alone", trials(from_next_letter, SEEDS[:FEW], False).tally()),
        Figure("Reber, Elman", trials(elman, SEEDS[:FEW], False).tally()),
        Figure("Reber, cascade-correlation", grown.tally()),
        Figure("Its hidden units", fmean([each.hidden for each in grown.networks]), form=".1f"),
        Figure("Its epochs", fmean([len(each.curve) for each in grown.networks]), form=",.0f"),
        Figure("Embedded, cascade-correlation", deep.tally(), "50%"),
        Figure("Its hidden units when perfect", fmean(solvers or [0]), "7 to 9", ".1f"),
        Figure("Embedded, Elman", trials(elman, SEEDS[:FEW], True).tally(), "0%"),
        Figure("Embedded, through time", trials(through_time, SEEDS[:FEW], True).tally()),
    ]
    notes = [
        "A seed is perfect if, at every step of 256 new strings, the legal letters outrank all others.",
        "The targets are the legal letters, except where the next letter alone is named. That is a cleaner "
        "signal than the next letter, so the published figures are only a guide.",
    ]
    source = "Hochreiter and Schmidhuber 1997, table 1."
    return Outcome(source, figures, _pictures(whole.networks[0], deep.networks[:FEW]), notes)


def _pictures(network: Net, grown: Sequence[Net]) -> list[Picture]:
    machine = extract_automaton(network, strings(np.random.default_rng(0), 256).letters)
    title = "The grammar that it learned, with the letters it expects"
    return [
        Graph(title, *machine.drawing(LETTERS, LETTERS), directed=True),
        loss_curves("Cascade-correlation on the embedded grammar", {f"Seed {n.seed}": n for n in grown}),
    ]
