"""Independent pieces of work on all cores. Threads suffice, because kernels release the GIL."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

ONE_AT_A_TIME = threading.RLock()
"""Held while a model's arrays are made. NumPy lets go of the GIL for each, so two threads that did this
together would take turns all the way through, and then stay in step and meet again."""


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """`map` on threads, by default one a core. If it is abandoned, the calls under way finish and no more.

    >>> list(in_threads(abs, [-1, 2, -3]))
    [1, 2, 3]
    """
    if threads == 1:
        yield from map(work, items)
    else:
        with ThreadPoolExecutor(threads or cores()) as executor:
            yield from executor.map(work, items)
