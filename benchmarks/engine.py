"""The HTM engine beside htm.core: one thread, learning on, the two sides taking turns."""

import tracemalloc
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import HAS_PEER, NO_PEER, Figures, apart, beside_peer, each, labelled_set, timed
from neocort import SDR, Detector, SDRBatch
from neocort.encoders import DateEncoder, RandomScalarEncoder
from neocort.htm import SpatialPooler, TemporalMemory

if HAS_PEER:
    from benchmarks import peer


def classic_pipeline(data: Path) -> Figures:
    """All of NAB, with a new model for each file; making the models is not timed."""
    seconds, rows, per_file, means = Counter(), 0, [], []
    for warm in (Detector(), Detector.classic(0, 1)):
        warm.run(np.sin(np.arange(2000)))
    for name, values, times, *_ in labelled_set(data, "nab"):
        span, records = (
            (values.min(), values.max()),
            list(zip(values[:, 0].tolist(), times.tolist(), strict=True)),
        )
        plain, punishing = Detector.classic(*span), Detector.classic(*span, punishment=True)
        took, many = timed(plain.run, values, times)
        seconds.update(run=took, step=timed(each, Detector.classic(*span).step, records)[0])
        seconds.update(punishing=timed(punishing.run, values, times)[0])
        seconds.update(default=timed(Detector().run, values, times)[0])
        seconds.update(default_step=timed(each, Detector().step, records)[0])
        rows += len(values)
        if HAS_PEER:
            took, raw = apart(partial(peer.time_classic, plain.pipeline, records))
            seconds.update(
                peer=took, peer_punishing=apart(partial(peer.time_classic, punishing.pipeline, records))[0]
            )
            means.append((many.raw.mean(), raw, len(values)))
            per_file.append((f"mean raw anomaly, {Path(name).stem}", _ratio(*means[-1][:2]), ""))
    figures = [
        (label, beside_peer(seconds[ours], seconds[theirs], rows), target)
        for label, ours, theirs, target in (
            ("classic `run`, all of NAB", "run", "peer", "20 times"),
            ("classic `step`", "step", "peer", "10 times"),
            ("classic with punishment, `run`", "punishing", "peer_punishing", "10 times"),
            ("default detector `run`, beside the classic pipeline", "default", "peer", "10 times"),
            ("default detector `step`", "default_step", "peer", ""),
        )
    ]
    if not HAS_PEER:
        return [*figures, ("mean raw anomaly beside htm.core's", NO_PEER, "within a quarter")]
    ours, theirs, lengths = np.array(means).T
    close = np.count_nonzero(np.abs(ours / theirs - 1) <= 0.25)
    return [
        *figures,
        (
            "mean raw anomaly, all rows",
            _ratio(ours @ lengths / rows, theirs @ lengths / rows),
            "within a quarter",
        ),
        ("mean raw anomaly, mean of files", _ratio(ours.mean(), theirs.mean()), "within a quarter"),
        ("files on which it is within a quarter", f"{close} of {len(ours)}", ""),
        *per_file,
    ]


def poolers() -> Figures:
    """Random inputs. The local pooler competes over the radius that htm.core picks for itself, 5."""
    local = {"inputs": (28, 28), "columns": (32, 32), "active": 51, "pool_radius": 5, "inhibition_radius": 5}
    figures = []
    for label, settings, active, rows, target in (
        ("global pooler, 1,000 inputs with 50 on", {"inputs": 1000}, 50, 5000, "20 times"),
        ("the same with boosting", {"inputs": 1000, "boost": 3}, 50, 5000, ""),
        ("local pooler, 28x28 to 32x32", local, 120, 5000, "10 times"),
        ("small pooler, 100 inputs to 256 columns", {"inputs": 100, "columns": 256}, 10, 20_000, ""),
        ("large pooler, 2,000 inputs to 4,096", {"inputs": 2000, "columns": 4096}, 100, 1000, ""),
    ):
        inputs = _random(rows, np.prod(settings["inputs"]), active)
        theirs = apart(partial(peer.time_pooler, SpatialPooler(**settings), inputs)) if HAS_PEER else None
        figures += _run_and_step(label, partial(SpatialPooler, **settings), inputs, theirs, target)
    return figures


def memories() -> Figures:
    """Random sequences of 20, heard 20 times."""
    figures = []
    for label, sequences, settings, target in (
        ("memory alone, 50 sequences", 50, {}, "10 times"),
        ("the same with punishment", 50, {"punishment": 0.01}, ""),
        ("memory alone, 5 sequences", 5, {}, ""),
        ("memory alone, 150 sequences", 150, {}, ""),
    ):
        inputs = SDRBatch.of(list(_random(20 * sequences, 2048, 40)) * 20, 2048)
        theirs = apart(partial(peer.time_memory, TemporalMemory(**settings), inputs)) if HAS_PEER else None
        figures += _run_and_step(label, partial(TemporalMemory, **settings), inputs, theirs, target)
    return figures


def encoders(rows: int = 20_000) -> Figures:
    """The classic pipeline's two encoders."""
    numbers = np.random.default_rng(0).normal(0, 50, rows)
    times = np.datetime64("2024-01-01", "us") + np.arange(rows) * np.timedelta64(5, "m")
    figures = []
    for label, ours, other, values in (
        ("random scalar encoder", RandomScalarEncoder(1), lambda: peer.scalar_encoder(1), numbers),
        ("date encoder", DateEncoder(time_of_day_radius=9.49), lambda: peer.date_encoder(), times),
    ):
        ours.encode(values[:2]), ours.encode(values[0])
        singles = [(value,) for value in values.tolist()]
        theirs = timed(each, other().encode, singles)[0] if HAS_PEER else None
        figures.append((f"{label}, an array", beside_peer(timed(ours.encode, values)[0], theirs, rows), ""))
        figures.append(
            (f"{label}, one value", beside_peer(timed(each, ours.encode, singles)[0], theirs, rows), "")
        )
    return figures


def new_models() -> Figures:
    """All that Python allocates for one, and the median of 20 times to make one."""
    figures = []
    for label, make, target in (
        ("a new classic model", lambda: Detector.classic(0, 100), "3.5 MB, 20 ms"),
        ("a new default detector", Detector, "2 MB"),
    ):
        milliseconds = np.median([timed(make)[0] for _ in range(20)]) * 1e3
        tracemalloc.start()
        held = make(), tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        figures.append((label, f"{held[1] / 1e6:.2f} MB, {milliseconds:.1f} ms", target))
    return figures


def at_the_cap() -> Figures:
    """Endless novelty, in ten equal parts: the size of the model and the time a row in each."""
    noise = np.random.default_rng(0).normal(50, 15, (10, 100_000))
    times = np.datetime64("2024-01-01") + np.arange(noise.size).reshape(noise.shape) * np.timedelta64(5, "m")
    figures = []
    for label, model, parts in (
        ("classic, 1,000,000 noisy rows", Detector.classic(0, 100), zip(noise, times, strict=True)),
        ("default detector, the same", Detector(), zip(noise, times, strict=True)),
        (
            "memory, 200,000 random SDRs",
            TemporalMemory(),
            ((_random(20_000, 2048, 40, s),) for s in range(10)),
        ),
    ):
        costs = [(timed(model.run, *part)[0] / len(part[0]) * 1e6, model.nbytes / 1e6) for part in parts]
        speeds, sizes = (" ".join(f"{cost:.3g}" for cost in column) for column in zip(*costs, strict=True))
        figures.append((label, f"MB: {sizes}; µs: {speeds}", "stops at the cap, then flat"))
    return figures


def _ratio(ours: float, theirs: float) -> str:
    return f"{ours:.4f}, htm.core {theirs:.4f}: {ours / theirs:.2f}"


def _random(rows: int, size: int, active: int, seed: int = 0) -> SDRBatch:
    generator = np.random.default_rng(seed)
    return SDRBatch.of([SDR.random(size, active, generator) for _ in range(rows)], size)


def _run_and_step(label: str, make: Callable, inputs: SDRBatch, theirs: float | None, target: str) -> Figures:
    make().run(inputs[:100]), make().step(inputs[0])
    run, step = timed(make().run, inputs)[0], timed(each, make().step, [(row,) for row in inputs])[0]
    return [
        (f"{label}, `run`", beside_peer(run, theirs, len(inputs)), target),
        (f"{label}, `step`", beside_peer(step, theirs, len(inputs)), ""),
    ]
