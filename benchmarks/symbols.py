"""Figures and timings for symbols: readouts, the sequence model, the event detector and encoders."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.common import HAS_PEER, Figures, apart, beside_peer, timed
from neocort import SDR, SDRBatch, SequenceModel
from neocort.encoders import (
    CoordinateEncoder,
    DeltaEncoder,
    GeospatialEncoder,
    LogEncoder,
    RandomScalarEncoder,
    SimHashEncoder,
)
from neocort.experiments import high_order
from neocort.experiments.tasks.high_order import SWAP, Task
from neocort.htm import Classifier, Predictor
from neocort.streams import EventDetector

if HAS_PEER:
    from benchmarks import peer

SEEDS = range(2000, 2020)  # none was used in choosing the defaults


def high_order_figures() -> Figures:
    """The high-order task at default settings, as means over `SEEDS`."""
    learning = high_order.learning(high_order.default_model, SEEDS)
    two, four = (high_order.with_endings(endings, SEEDS)[-1] for endings in (2, 4))
    (dead,) = high_order.with_dead_cells([0.4], SEEDS)
    return [
        ("High-order: elements to reach 95%", f"{learning.to_learn:,.0f}", "at most 2,500"),
        ("High-order: elements to relearn", f"{learning.to_relearn:,.0f}", "at most 1,400"),
        ("High-order: two endings", f"{two:.2%}", "100%"),
        ("High-order: four endings", f"{four:.2%}", "at least 99%"),
        ("High-order: 40% of cells dead", f"{dead:.2%}", "at least 95%"),
    ]


def endless_symbols() -> Figures:
    """Memory while every third symbol is new."""
    model, sizes = SequenceModel(), []
    for part in range(4):
        model.run(
            [symbol for count in range(25_000) for symbol in ("open", "file", f"{part}.{count}")], top=0
        )
        sizes.append(f"{model.nbytes / 1e6:.1f}")
    return [("MB after each 25,000 new symbols", ", ".join(sizes), "stops growing")]


def event_figures() -> Figures:
    """False alerts on logs that branch at random, and how many impossible transitions are found."""
    false, found, faults = 0, 0, range(3000, 20_000, 1000)
    for seed in SEEDS[:10]:
        generator = np.random.default_rng(seed)
        log, successors = _branching_log(generator, 20_000)
        false += EventDetector(seed).run(log).alert.sum()
        for row in faults:
            log[row] = int(generator.choice(np.setdiff1d(range(len(successors)), successors[log[row - 1]])))
        alert = EventDetector(seed).run(log).alert
        found += sum(alert[row : row + 2].any() for row in faults)
    return [
        ("Events: false alerts in 200,000 of branching logs", str(false), ""),
        ("Events: impossible transitions found", f"{found} of {10 * len(faults)}", ""),
    ]


def _branching_log(generator: np.random.Generator, length: int) -> tuple[list[int], list[np.ndarray]]:
    """A walk on a ring of 25 kinds of event, each with up to 3 other ways on, at uneven odds."""
    ways = [[(kind + 1) % 25, *generator.choice(25, generator.integers(4))] for kind in range(25)]
    bounds = [generator.dirichlet(np.full(len(each), 2.0)).cumsum()[:-1] for each in ways]
    log = [0]
    for luck in generator.random(length - 1):
        log.append(int(ways[log[-1]][np.searchsorted(bounds[log[-1]], luck)]))
    return log, [np.array(each) for each in ways]


def _seconds(make: Callable, work: Callable) -> float:
    """The least of three times, each on a new model, so that compiling does not count."""
    return min(timed(work, make())[0] for _ in range(3))


def _beside(label: str, ours: dict[str, float], theirs: Callable[[], float], rows: int) -> Figures:
    seconds = apart(theirs) if HAS_PEER else None
    return [(f"{label}: {way}", beside_peer(taken, seconds, rows), "") for way, taken in ours.items()]


def readout_timings() -> Figures:
    """Infer and learn on each row: 40 of 65,536 cells, 100 labels, and horizons of 1 and 5."""
    generator = np.random.default_rng(0)
    known = [SDR.random(65_536, 40, generator) for _ in range(500)]
    sdrs, labels = known * 20, generator.integers(100, size=500).tolist() * 20
    batch, figures = SDRBatch.of(sdrs, 65_536), []
    for make, horizons in ((partial(Classifier, 65_536), ()), (partial(Predictor, 65_536, (1, 5)), (1, 5))):
        ours = {
            "step": _seconds(make, lambda model: list(map(model.step, sdrs, labels))),
            "run": _seconds(make, lambda model: model.run(batch, labels)),
        }
        theirs = lambda horizons=horizons: peer.time_readout(batch, labels, horizons)  # noqa: E731
        figures += _beside(make.func.__name__, ours, theirs, len(sdrs))
    return figures


def sequence_timings() -> Figures:
    """Learn and predict on the high-order task. The peer's memory predicts cells, and decodes no symbol."""
    symbols = Task(0).stream(SWAP).symbols.tolist()
    ours = {
        "step and predict": _seconds(
            SequenceModel, lambda model: [(model.step(symbol), model.predict(1)) for symbol in symbols]
        ),
        "run": _seconds(SequenceModel, lambda model: model.run(symbols)),
    }
    codes = SDRBatch.of([SDR.random(2048, 40, symbol) for symbol in symbols], 2048)
    return _beside("SequenceModel", ours, lambda: peer.time_predictions(codes), len(symbols))


def encoder_timings() -> Figures:
    """Each encoder on one value at a time, and on all at once."""
    numbers = np.random.default_rng(0).uniform(1, 80, (2000, 3))
    cases = [
        (LogEncoder(1, 100), numbers[:, 0]),
        (DeltaEncoder(RandomScalarEncoder(1)), numbers[:, 0]),
        (CoordinateEncoder(), numbers[:, :2]),
        (GeospatialEncoder(), numbers),
        (
            SimHashEncoder(),
            [f"disk {disk} is {share}% full on node {node}" for disk, share, node in numbers.astype(int)],
        ),
    ]
    figures = []
    for encoder, values in cases:
        one = _seconds(values.copy, lambda each, encoder=encoder: list(map(encoder.encode, each)))
        batch = _seconds(values.copy, encoder.encode)
        each = "; ".join(f"{seconds / len(values) * 1e6:.1f} µs" for seconds in (one, batch))
        figures.append((f"{type(encoder).__name__}: one value; a batch", each, ""))
    return figures
