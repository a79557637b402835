"""What the benchmarks share: the labelled data sets, a stopwatch, and the peer if it is there."""

import json
import multiprocessing
import time
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from neocort.files import ReadOptions, open_table
from neocort.streams.evaluation import Labels

Figures = list[tuple[str, str, str]]
"""Rows of what was measured, the result, and its target."""

HAS_PEER = find_spec("htm") is not None
NO_PEER = "htm.core is not importable"


class Stream(NamedTuple):
    name: str
    values: np.ndarray
    times: np.ndarray | None
    labels: Labels
    events: list[tuple[int, int]]  # as their publishers labelled them; the windows, if a set has no others
    train: int  # rows that are known to be clean, in a set that is ranked


@cache
def labelled_set(data: Path, name: str) -> list[Stream]:
    """The streams of `data/name`, which holds `data/` and `windows.json`."""
    streams = []
    for file, entry in json.loads((data / name / "windows.json").read_text()).items():
        batches = list(open_table(data / name / "data" / file, ReadOptions(), print).batches())
        values = np.concatenate([batch.values for batch in batches])
        times = None if batches[0].times is None else np.concatenate([batch.times for batch in batches])
        labels = Labels.from_windows(entry["rows"], entry["windows"], entry["skip"])
        events = entry.get("events", entry["windows"])
        streams.append(Stream(file, values, times, labels, events, entry.get("train", 0)))
    return streams


def each(step: Callable, rows: list[tuple]) -> list:
    """One call for each row of arguments."""
    return [step(*row) for row in rows]


def timed(work: Callable, *arguments: object, **options: object) -> tuple[float, object]:
    """The seconds that a call took, and its result."""
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def apart(work: Callable[[], object]) -> object:
    """The result of a call in a process of its own.

    htm.core makes millions of small allocations, and slows down in a heap that its earlier models have used.
    """
    forks = multiprocessing.get_context("fork")
    results = forks.SimpleQueue()
    process = forks.Process(target=lambda: results.put(work()))
    process.start()
    result = results.get()
    process.join()
    return result


def beside_peer(ours: float, peer: float | None, rows: int) -> str:
    """Two totals of seconds, as microseconds a row and their ratio."""
    own = f"{ours / rows * 1e6:.1f} µs"
    return (
        f"{own}; {NO_PEER}"
        if not peer
        else f"{own}, htm.core {peer / rows * 1e6:.0f} µs: {peer / ours:.1f} times"
    )
