"""A task for a hierarchy: a sentence's first word decides its last, across words that all sentences share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neocort.core.sdr import SDR

SIZE, ACTIVE = 1024, 20

Sentence = list[list[int]]
"""Each word's symbols."""


@dataclass(frozen=True)
class Language:
    """Words are numbered as cues, shared words, then endings. Each is a random walk over its own symbols."""

    cues: int = 4
    shared: int = 2
    symbols: int = 4
    lengths: tuple[int, int] = (4, 8)
    seed: int = 0

    @cached_property
    def generator(self) -> np.random.Generator:
        """The source of every random choice."""
        return np.random.default_rng(self.seed)

    @cached_property
    def codes(self) -> list[SDR]:
        """Each symbol as an input."""
        count = (2 * self.cues + self.shared) * self.symbols
        return [SDR.random(SIZE, ACTIVE, self.generator) for _ in range(count)]

    def sentence(self) -> Sentence:
        """A new sentence."""
        cue, first_ending = int(self.generator.integers(self.cues)), self.cues + self.shared
        return [self._walk(word) for word in (cue, *range(self.cues, first_ending), first_ending + cue)]

    def _walk(self, word: int) -> list[int]:
        length = self.generator.integers(self.lengths[0], self.lengths[1] + 1)
        moves = self.generator.integers(1, max(self.symbols, 2), length)
        places = (self.generator.integers(self.symbols) + moves.cumsum()) % self.symbols
        return list((word * self.symbols + places).tolist())

    def encode(self, words: Sentence) -> list[SDR]:
        """The words' symbols as inputs, end to end."""
        return [self.codes[symbol] for word in words for symbol in word]

    def endings(self) -> list[list[SDR]]:
        """The inputs of each ending's symbols."""
        first = (self.cues + self.shared) * self.symbols
        return [
            self.codes[start : start + self.symbols] for start in range(first, len(self.codes), self.symbols)
        ]

    def ending(self, sentence: Sentence) -> int:
        """Which of `endings` a sentence has."""
        return sentence[-1][0] // self.symbols - self.cues - self.shared

    def word(self, symbol: int) -> str:
        """The name of the word that a symbol is in."""
        kinds = (("cue", self.cues), ("shared", self.shared), ("ending", self.cues))
        names = [f"{kind} {each + 1}" for kind, count in kinds for each in range(count)]
        return names[symbol // self.symbols]
