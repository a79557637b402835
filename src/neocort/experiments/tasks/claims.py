"""How the experiments that train from many seeds sum them up."""

from collections.abc import Iterable


def tally(successes: Iterable[object]) -> str:
    """How many succeeded.

    >>> tally([True, False, True])
    '2 of 3'
    """
    outcomes = list(map(bool, successes))
    return f"{sum(outcomes)} of {len(outcomes)}"
