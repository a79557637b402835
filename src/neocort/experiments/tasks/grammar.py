"""Reber's grammar, plain and embedded, as strings and as arrays."""

from typing import NamedTuple

import numpy as np

from neocort.core.arrays import Floats

LETTERS = "BTPSXVE"

_MOVES = ({"T": 1, "P": 2}, {"S": 1, "X": 3}, {"T": 2, "V": 4}, {"X": 2, "S": 5}, {"P": 3, "V": 5}, {"E": 6})


class Strings(NamedTuple):
    """For each string, a row for every letter but the last."""

    letters: list[Floats]
    following: list[Floats]
    """The letter that came next."""
    legal: list[Floats]
    """All that could have come next."""


def _plain(random: np.random.Generator) -> list[tuple[str, str]]:
    """The letters after the B, each with the letters that were legal in its place."""
    state, steps = 0, []
    while state < len(_MOVES):
        legal = "".join(_MOVES[state])
        steps.append((legal[random.integers(len(legal))], legal))
        state = _MOVES[state][steps[-1][0]]
    return steps


def _embedded(random: np.random.Generator) -> list[tuple[str, str]]:
    key = "TP"[random.integers(2)]
    return [(key, "TP"), ("B", "B"), *_plain(random), (key, key), ("E", "E")]


def _rows(groups: list[str]) -> Floats:
    return np.array([[letter in group for letter in LETTERS] for group in groups], float)


def strings(random: np.random.Generator, count: int, embedded: bool = False) -> Strings:
    """Random strings. An embedded one is B, T or P, a plain string, the same letter again, and E."""
    made = Strings([], [], [])
    for _ in range(count):
        letters, legal = map(list, zip(*(_embedded if embedded else _plain)(random), strict=True))
        made.letters.append(_rows(["B", *letters[:-1]]))
        made.following.append(_rows(letters))
        made.legal.append(_rows(legal))
    return made


def share_right(outputs: list[Floats], legal: list[Floats]) -> float:
    """The share of strings in which, at every step, each legal letter is ranked above all others."""
    pairs = zip(outputs, legal, strict=True)
    margins = [
        np.where(on, out, np.inf).min(axis=1) - np.where(on, -np.inf, out).max(axis=1) for out, on in pairs
    ]
    return float(np.mean([(margin > 0).all() for margin in margins]))
