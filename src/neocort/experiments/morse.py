"""Grow a network that reads Morse code, one bit at a time, by recurrent cascade-correlation."""

from statistics import fmean
from string import ascii_uppercase

import numpy as np

from neocort.core.arrays import Floats
from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.claims import tally
from neocort.experiments.tasks.recurrent import loss_curves
from neocort.plots.experiment import Heatmap, Picture
from neocort.recurrent import CascadeNet

SEEDS = range(1000, 1010)

_CODES = (
    ".- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- "  # A to M
    "-. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --.."
)
_LESSONS = (2, 3, 4)  # the most dots and dashes in each
_STROBE = 26


def alphabet(longest: int = 4) -> tuple[list[Floats], list[Floats]]:
    """A dot is 10 and a dash 110. At a letter's closing 0, its own output and the strobe come on."""
    x, y = [], []
    for letter, code in enumerate(_CODES.split()):
        if len(code) <= longest:
            x.append(np.array(list(map(int, code.replace(".", "10").replace("-", "110") + "0"))))
            y.append(np.zeros((len(x[-1]), _STROBE + 1)))
            y[-1][-1, [letter, _STROBE]] = 1
    return x, y


def taught(seed: int, lessons: tuple[int, ...]) -> tuple[CascadeNet, int]:
    """A network after these lessons, and the epochs that they took."""
    network = CascadeNet(1, _STROBE + 1, seed, candidates=32)
    return network, sum(len(network.fit(*alphabet(longest)).curve) for longest in lessons)


def reads_all(network: CascadeNet) -> bool:
    """Whether every output is right at every bit of every letter."""
    x, y = alphabet()
    return bool((np.vstack(network.predict(x)).round() == np.vstack(y)).all())


def run() -> Outcome:
    """Teach each of `SEEDS` the whole alphabet at once, and in lessons of longer and longer letters."""
    figures, plans = [], {"All at once": _LESSONS[-1:], "Short letters first": _LESSONS}
    results = {name: [taught(seed, lessons) for seed in SEEDS] for name, lessons in plans.items()}
    for name, each in results.items():
        figures += [
            Figure(f"{name}: seeds that read all 26", tally(reads_all(net) for net, _ in each)),
            Figure(f"{name}: hidden units", fmean([net.hidden for net, _ in each]), form=".1f"),
            Figure(f"{name}: epochs", fmean([epochs for _, epochs in each]), form=",.0f"),
        ]
    notes = [
        "The pool has 32 candidates. The state is cleared between letters, and each epoch sees all of them.",
        "There are only 26 letters, so the test is the training set.",
    ]
    source = 'Fahlman 1991, "The recurrent cascade-correlation architecture".'
    return Outcome(source, figures, _pictures(results["All at once"][0][0]), notes)


def _pictures(network: CascadeNet) -> list[Picture]:
    x, names = alphabet()[0], [*ascii_uppercase, "strobe"]
    word = np.vstack(network.predict([x[ascii_uppercase.index(letter)] for letter in "CORTEX"]))
    return [
        Heatmap("The outputs while it reads CORTEX", "Bit", "Output", word.T, rows=names),
        loss_curves("The loss falls with each new unit", {"Loss": network}),
    ]
