"""The same experiment over many seeds, on all cores."""

import dataclasses
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any, TypeVar

from neocort.core.checks import require, whole
from neocort.core.model import Model
from neocort.core.threads import in_threads

Learner = TypeVar("Learner", bound=Model[Any])
Result = TypeVar("Result")


def over_seeds(
    network: Learner,
    work: Callable[[Learner], Result],
    seeds: int | Iterable[int] = 20,
    *,
    workers: int | None = None,
) -> list[Result]:
    """What `work` returns for a new network like this one, from each seed. The threads change no result.

    Args:
        network: Only its parameters are used, and it stays as it is.
        work: Takes a network that has learned nothing.
        seeds: The seeds, or how many from 0.
        workers: The number of threads. By default, one for each core.

    >>> from neocort.leabra import Network
    >>> x, y = [[1, 0], [0, 1]], [[0, 1], [1, 0]]
    >>> fitted = over_seeds(Network.layered((2, 2), (1, 1)), lambda network: network.fit(x, y))
    >>> sum(bool(network.test(x, y).correct.all()) for network in fitted)
    20
    """
    require(isinstance(network, Model) and hasattr(network, "seed"), "network must be a model with a seed")
    require(isinstance(seeds, Integral | Iterable), f"seeds must be a number or a sequence, not {seeds!r}")
    chosen = seeds if isinstance(seeds, Iterable) else range(whole("seeds", seeds, 0))

    def one(seed: int) -> Result:
        return work(dataclasses.replace(network, seed=seed))  # type: ignore[call-arg]

    return list(in_threads(one, chosen, None if workers is None else whole("workers", workers, 1)))
