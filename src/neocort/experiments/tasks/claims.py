"""How experiments sum up many seeds, and judge the claims of their sources."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from neocort.experiments.outcome import Figure


def claim(text: str, holds: object) -> Figure:
    """A claim of the source, beside what was found."""
    return Figure(f"Claim: {text}", "holds" if holds else "does not hold", "holds")


def clearly_lower(ours: ArrayLike, others: ArrayLike) -> bool:
    """Whether the mean over seeds is lower, by more than twice the standard error of the differences."""
    gains = np.subtract(others, ours)
    return bool(gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains)))


def tally(successes: Iterable[object]) -> str:
    """How many succeeded.

    >>> tally([True, False, True])
    '2 of 3'
    """
    outcomes = list(map(bool, successes))
    return f"{sum(outcomes)} of {len(outcomes)}"
