"""Figures and timings for symbols: the readouts, the sequence model, the event detector and the encoders.

Each public function returns rows of (label, measured, target).
"""

import time
from collections.abc import Callable
from importlib.util import find_spec

import numpy as np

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
from neocort.experiments.high_order_task import SWAP, Task
from neocort.htm import Classifier, Predictor
from neocort.streams import EventDetector

SEEDS = range(2000, 2020)  # none was used in choosing the defaults

Rows = list[tuple[str, str, str]]


def high_order_figures() -> Rows:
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


def endless_symbols() -> Rows:
    """Memory while every third symbol is new."""
    model, sizes = SequenceModel(), []
    for part in range(4):
        model.run(
            [symbol for count in range(25_000) for symbol in ("open", "file", f"{part}.{count}")], top=0
        )
        sizes.append(f"{model.nbytes / 1e6:.1f}")
    return [("MB after each 25,000 new symbols", ", ".join(sizes), "stops growing")]


def event_figures() -> Rows:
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


def _microseconds(make: Callable, work: Callable, rows: int, repeats: int = 3) -> float:
    """The least time for a row, each try on a new model, so that compiling does not count."""
    best = np.inf
    for _ in range(repeats):
        model, start = make(), time.process_time()
        work(model)
        best = min(best, time.process_time() - start)
    return best / rows * 1e6


def _beside(label: str, ours: dict[str, float], peer: Callable[[], float] | None) -> Rows:
    if peer is None or find_spec("htm") is None:
        absent = "" if peer is None else " (htm.core is not importable)"
        return [(f"{label}: {way}", f"{taken:.1f} µs{absent}", "") for way, taken in ours.items()]
    theirs = peer()
    return [
        (f"{label}: {way}", f"{taken:.1f} µs, {theirs / taken:.1f} times htm.core's speed", "")
        for way, taken in ours.items()
    ]


def _peer_sdrs(sdrs: list[SDR]) -> list:
    from htm.bindings.sdr import SDR as PeerSDR  # noqa: N811

    converted = [PeerSDR(sdr.size) for sdr in sdrs]
    for theirs, ours in zip(converted, sdrs, strict=True):
        theirs.sparse = ours.sparse
    return converted


def readout_timings() -> Rows:
    """Infer and learn on each row: 40 of 65,536 cells, 100 labels, and horizons of 1 and 5."""
    generator = np.random.default_rng(0)
    known = [SDR.random(65_536, 40, generator) for _ in range(500)]
    sdrs, labels = known * 20, generator.integers(100, size=500).tolist() * 20
    batch, count = SDRBatch.of(sdrs, 65_536), len(sdrs)

    def ours(make: Callable) -> dict[str, float]:
        return {
            "step": _microseconds(make, lambda model: list(map(model.step, sdrs, labels)), count),
            "run": _microseconds(make, lambda model: model.run(batch, labels), count),
        }

    def peer(predicts: bool) -> float:
        from htm.bindings import algorithms

        rows = list(enumerate(zip(_peer_sdrs(sdrs), labels, strict=True)))

        def work(model) -> None:
            for number, (sdr, label) in rows:
                model.learn(*([number] * predicts), sdr, label)
                model.infer(sdr)

        return _microseconds(
            lambda: algorithms.Predictor([1, 5]) if predicts else algorithms.Classifier(), work, count
        )

    return [
        *_beside("Classifier", ours(lambda: Classifier(65_536)), lambda: peer(False)),
        *_beside("Predictor", ours(lambda: Predictor(65_536, (1, 5))), lambda: peer(True)),
    ]


def sequence_timings() -> Rows:
    """Learn and predict on the high-order task. The peer's memory predicts cells, and decodes no symbol."""
    symbols = Task(0).stream(SWAP).symbols.tolist()
    log, _ = _branching_log(np.random.default_rng(0), SWAP)

    def peer() -> float:
        from htm.bindings.algorithms import TemporalMemory

        codes = _peer_sdrs([SDR.random(2048, 40, seed) for seed in range(max(symbols) + 1)])
        settings = {"activationThreshold": 15, "minThreshold": 15, "maxNewSynapseCount": 32}

        def work(memory) -> None:
            for symbol in symbols:
                memory.compute(codes[symbol], True)
                memory.activateDendrites(True)
                memory.getPredictiveCells()

        return _microseconds(
            lambda: TemporalMemory([2048], 32, predictedSegmentDecrement=0.01, **settings),
            work,
            len(symbols),
            1,
        )

    def step(model: SequenceModel) -> list:
        return [(model.step(symbol), model.predict(1)) for symbol in symbols]

    sequences = {
        "step and predict": _microseconds(SequenceModel, step, len(symbols)),
        "run": _microseconds(SequenceModel, lambda model: model.run(symbols), len(symbols)),
    }
    events = {
        "step": _microseconds(EventDetector, lambda model: list(map(model.step, log)), len(log)),
        "run": _microseconds(EventDetector, lambda model: model.run(log), len(log)),
    }
    return [*_beside("SequenceModel", sequences, peer), *_beside("EventDetector", events, None)]


def encoder_timings() -> Rows:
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
    rows = []
    for encoder, values in cases:
        ours = {
            "one value": _microseconds(
                values.copy, lambda each, e=encoder: list(map(e.encode, each)), len(values)
            ),
            "a batch": _microseconds(values.copy, encoder.encode, len(values)),
        }
        rows += _beside(type(encoder).__name__, ours, None)
    return rows
