"""The high-order sequence task of Cui, Ahmad and Hawkins 2016, and how it is scored."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Booleans, Floats, Integers
from neocort.plots.experiment import Plot, Series
from neocort.streams import SequenceModel

NOISE_SYMBOLS = 5000
SWAP = 10_000
"""The element at which the endings swap."""
LENGTH = 20_000
WINDOW = 100
"""Accuracy is over this many of the latest sequences."""
GOAL = 0.95

_ALPHABET = 10


class Stream(NamedTuple):
    """Symbols, and the place of each sequence's last one."""

    symbols: Integers
    ends: Integers


class Task:
    """Eight sequences of 7 or 8 symbols, in pairs that share their middle. The first decides the last.

    All draw on one small alphabet. Two pairs have the same two first symbols, and each other's
    middle backwards, so that neither the first symbol nor the middle tells the ending alone.

    Args:
        seed: Decides the sequences, their order and the noise.
        endings: How many endings each sequence has, one of which is drawn each time.
    """

    def __init__(self, seed: int, endings: int = 1) -> None:
        self.endings, self._generator = endings, np.random.default_rng([seed, endings])
        self.alphabet = _ALPHABET + 2 * (endings - 1)
        self.stems: list[list[int]] = []
        self.lasts: list[list[int]] = []
        while len({tuple(stem[:2]) for stem in self.stems}) < 8:
            self.stems, self.lasts = [], []
            self._add_pairs(5)
            self._add_pairs(6)

    def _add_pairs(self, middle_length: int) -> None:
        order = self._generator.permutation(self.alphabet).tolist()
        firsts, middle = order[:2], order[2 : 2 + middle_length]
        one, other = order[-self.endings :], order[-2 * self.endings : -self.endings]
        self.stems += [[first, *way] for way in (middle, middle[::-1]) for first in firsts]
        self.lasts += [one, other, other, one]

    def stream(self, length: int, swap: float = np.inf) -> Stream:
        """Random sequences with a noise symbol after each. From element `swap`, pairs trade endings."""
        symbols: list[int] = []
        ends = []
        while len(symbols) < length:
            which, ending, noise = self._generator.integers((len(self.stems), self.endings, NOISE_SYMBOLS))
            last = self.lasts[which ^ (len(symbols) >= swap)][ending]
            symbols += [*self.stems[which], last, self.alphabet + noise]
            ends.append(len(symbols) - 2)
        return Stream(np.array(symbols), np.array(ends))


Guesser = Callable[[Integers, int], NDArray[np.object_]]
"""Takes symbols and a number of guesses, and gives for each row its guesses at the next row."""


def guesser(model: SequenceModel, learn: bool = True) -> Guesser:
    """The model's likeliest symbols as guesses."""
    return lambda symbols, top: model.run(symbols, learn, top=top).symbols


def hits(guess: Guesser, stream: Stream, endings: int = 1) -> Booleans:
    """For each sequence, whether its last symbol was among as many guesses as it has endings."""
    guesses = guess(stream.symbols, endings)[stream.ends - 1]
    return np.asarray((guesses == stream.symbols[stream.ends, None]).any(axis=1))


def accuracy(right: Booleans) -> Floats:
    """After each sequence, the share right among the latest `WINDOW`. Those before the first are wrong."""
    return np.convolve(right, np.ones(WINDOW, np.int64))[: len(right)] / WINDOW


def learning_times(stream: Stream, curve: Floats) -> tuple[float, float]:
    """The elements until accuracy first reaches the goal, and from the swap until it is back there.

    The second counts from accuracy's lowest point on. Either is infinity if it does not happen in its half.
    """
    ends, after = stream.ends[stream.ends >= SWAP], curve[stream.ends >= SWAP]
    lowest = int(after[: 2 * WINDOW].argmin())
    first, again = stream.ends[(curve >= GOAL) & (stream.ends < SWAP)], ends[lowest:][after[lowest:] >= GOAL]
    return float(min(first + 1, default=np.inf)), float(min(again + 1 - SWAP, default=np.inf))


def learning_chart(curves: list[Series]) -> Plot:
    """Accuracy by element, through the swap."""
    marks = {"endings swap": SWAP}
    return Plot("Learning and relearning", "Elements", "Accuracy", curves, y_format=".0%", marks=marks)
