"""Learn sequences whose first symbol decides the last, amid noise, and relearn them when they change."""

import copy
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Floats, Integers
from neocort.core.sdr import SDR
from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.high_order import (
    LENGTH,
    SWAP,
    WINDOW,
    Guesser,
    Task,
    accuracy,
    guesser,
    hits,
    learning_chart,
    learning_times,
)
from neocort.htm import TemporalMemory
from neocort.plots.experiment import Plot, Series
from neocort.streams import SequenceModel

SEEDS = range(1000, 1005)

_ELEMENTS = np.arange(0, LENGTH + 1, 50)
_DEAD_SHARES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)
_PUBLISHED_DEAD = {0.3: 1.0, 0.4: 0.89, 0.5: 0.52}
_PUBLISHED_ENDINGS = {2: 1.0, 4: 0.98}
_ELEMENTS_WHEN_DEAD = 5000


class Learning(NamedTuple):
    """Means over tasks."""

    to_learn: float
    to_relearn: float
    curve: Floats


def default_model(seed: int) -> Guesser:
    """`SequenceModel` as it comes."""
    return guesser(SequenceModel(seed))


def paper_model(seed: int) -> Guesser:
    """One temporal memory with the paper's settings. It guesses the symbols with most predicted columns."""
    memory = TemporalMemory(
        activation_threshold=15, matching_threshold=15, new_synapses=32, punishment=0.01, seed=seed
    )
    generator = np.random.default_rng(seed)

    def guess(symbols: Integers, top: int) -> NDArray[np.object_]:
        codes = [SDR.random(memory.columns, 40, generator) for _ in range(symbols.max() + 1)]
        owners = np.array([code.dense for code in codes], np.uint8).T.copy()
        guesses = np.empty((len(symbols), top), object)
        for row, symbol in enumerate(symbols):
            memory.step(codes[symbol])
            overlaps = owners[memory.predicted_columns.sparse].sum(axis=0, dtype=np.int16)
            best = overlaps.argpartition(-top)[-top:]
            guesses[row] = np.where(overlaps[best] > 0, best, -1)
        return guesses

    return guess


def learning(model: Callable[[int], Guesser], seeds: Sequence[int]) -> Learning:
    """How soon a model learns the endings, and the swapped ones."""
    times, curves = [], []
    for seed in seeds:
        stream = Task(seed).stream(LENGTH, SWAP)
        curve = accuracy(hits(model(seed), stream))
        times.append(learning_times(stream, curve))
        curves.append(np.interp(_ELEMENTS, stream.ends, curve))
    to_learn, to_relearn = np.mean(times, axis=0).tolist()
    return Learning(to_learn, to_relearn, np.mean(curves, axis=0))


def with_endings(endings: int, seeds: Sequence[int]) -> Floats:
    """The mean accuracy through `SWAP` elements, when each sequence has several endings."""
    curves = []
    for seed in seeds:
        stream = Task(seed, endings).stream(SWAP)
        curve = accuracy(hits(default_model(seed), stream, endings))
        curves.append(np.interp(_ELEMENTS[_ELEMENTS <= SWAP], stream.ends, curve))
    return np.asarray(np.mean(curves, axis=0))


def with_dead_cells(shares: Sequence[float], seeds: Sequence[int]) -> Floats:
    """The mean accuracy for each share of cells killed after `SWAP` elements, with learning off."""
    scores = np.empty((len(seeds), len(shares)))
    for row, seed in enumerate(seeds):
        task, trained = Task(seed), SequenceModel(seed)
        trained.run(task.stream(SWAP).symbols, top=0)
        stream = task.stream(_ELEMENTS_WHEN_DEAD)
        for column, share in enumerate(shares):
            model = copy.deepcopy(trained)
            model.kill_cells(share, seed)
            scores[row, column] = hits(guesser(model, learn=False), stream).mean()
    return np.asarray(scores.mean(axis=0))


def run() -> Outcome:
    """Measure the default model on each of `SEEDS`, and the paper's on the first."""
    ours, theirs = learning(default_model, SEEDS), learning(paper_model, SEEDS[:1])
    endings = {count: with_endings(count, SEEDS) for count in _PUBLISHED_ENDINGS}
    dead = dict(zip(_DEAD_SHARES, with_dead_cells(_DEAD_SHARES, SEEDS), strict=True))
    figures = [
        Figure("Elements to reach 95%", ours.to_learn, 7900, ",.0f"),
        Figure("Elements to relearn after the swap", ours.to_relearn, 2900, ",.0f"),
        *(
            Figure(f"Accuracy with {count} possible endings", endings[count][-1], published, ".1%")
            for count, published in _PUBLISHED_ENDINGS.items()
        ),
        *(
            Figure(f"Accuracy with {share:.0%} of cells dead", dead[share], published, ".1%")
            for share, published in _PUBLISHED_DEAD.items()
        ),
        Figure("One memory, the paper's settings: elements to reach 95%", theirs.to_learn, 7900, ",.0f"),
        Figure("One memory, the paper's settings: elements to relearn", theirs.to_relearn, 2900, ",.0f"),
    ]
    notes = [
        f"Means over {len(SEEDS)} random tasks with SequenceModel's defaults; the single memory ran on one.",
        f"Accuracy is on the last symbol, over the latest {WINDOW} sequences.",
    ]
    source = "Cui, Ahmad and Hawkins 2016, read from their figures."
    return Outcome(source, figures, _charts(ours, theirs, endings, dead), notes)


def _charts(
    ours: Learning, theirs: Learning, endings: dict[int, Floats], dead: dict[float, float]
) -> list[Plot]:
    models = [
        Series("SequenceModel", _ELEMENTS, ours.curve),
        Series("One memory, the paper's settings", _ELEMENTS, theirs.curve),
    ]
    branches = [Series(f"{count} endings", _ELEMENTS[: len(y)], y) for count, y in endings.items()]
    damage = [
        Series(name, [100 * share for share in scores], list(scores.values()), style)
        for name, scores, style in (("SequenceModel", dead, "line"), ("Published", _PUBLISHED_DEAD, "dots"))
    ]
    return [
        learning_chart(models),
        Plot("Several possible endings", "Elements", "Accuracy", branches, y_format=".0%"),
        Plot("Dead cells, with learning off", "Cells dead (%)", "Accuracy", damage, y_format=".0%"),
    ]
