"""Show that the 2011 pooler's output changes more slowly than its input, and still tells sequences apart."""

from itertools import pairwise

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.batch import SDRBatch
from neocort.core.sdr import SDR
from neocort.experiments.outcome import Figure, Outcome
from neocort.htm import TemporalPooler
from neocort.plots.experiment import Heatmap, Picture, Plot, Series

SEEDS = (0, 1, 2)
HEARINGS = 40

_SEQUENCES, _LENGTH = 10, 10
_COLUMNS, _ACTIVE = 2048, 40


def sequences(count: int, length: int, seed: int) -> list[SDRBatch]:
    """Pairs of sequences that differ only in their first and last symbols."""
    generator = np.random.default_rng(seed)
    symbols = (SDR.random(_COLUMNS, _ACTIVE, generator) for _ in range(count * length))
    middles = [[next(symbols) for _ in range(length - 2)] for _ in range((count + 1) // 2)]
    return [
        SDRBatch.of([next(symbols), *middles[each // 2], next(symbols)], _COLUMNS) for each in range(count)
    ]


def hear(pooler: TemporalPooler, inputs: list[SDRBatch], learn: bool = True) -> list[SDRBatch]:
    """The outputs for each sequence, heard from its start."""
    outputs = []
    for sequence in inputs:
        pooler.reset()
        outputs.append(pooler.run(sequence, learn))
    return outputs


def likeness(first: SDR, second: SDR) -> float:
    """The share of the two's active bits that are in common."""
    return 2 * first.overlap(second) / (first.active + second.active)


def change(batches: list[SDRBatch]) -> float:
    """The mean share of the active bits that change in a step."""
    return float(np.mean([1 - likeness(*pair) for batch in batches for pair in pairwise(batch)]))


def resemblances(heard: list[SDRBatch], known: list[SDRBatch]) -> Floats:
    """By sequence heard, step and known sequence: the likeness to the known one's second output."""
    return np.array([[[likeness(sdr, other[1]) for other in known] for sdr in batch] for batch in heard])


def told_apart(heard: list[SDRBatch], known: list[SDRBatch]) -> float:
    """The share of the steps in the shared middles that resemble their own sequence and no other as much."""
    middles = resemblances(heard, known)[:, 2:-1]
    best = middles == middles.max(axis=2, keepdims=True)
    return float(np.mean((best == np.eye(len(known), dtype=np.bool_)[:, None]).all(axis=2)))


def _in_columns(outputs: list[SDRBatch]) -> list[SDRBatch]:
    unit = outputs[0].size // _COLUMNS
    return [SDRBatch.of([SDR(_COLUMNS, sdr.sparse // unit) for sdr in batch], _COLUMNS) for batch in outputs]


def run() -> Outcome:
    """Train a default pooler on each of `SEEDS`."""
    rows = []
    for seed in SEEDS:
        pooler, inputs = TemporalPooler(seed=seed), sequences(_SEQUENCES, _LENGTH, seed)
        lessons = [hear(pooler, inputs) for _ in range(HEARINGS)]
        known, cells = lessons[-1], hear(pooler, inputs, learn=False)
        columns, unlearned = (
            _in_columns(cells),
            hear(pooler, sequences(_SEQUENCES, _LENGTH, seed + 100), False),
        )
        changes = [change(each) / change(inputs) for each in (cells, columns, unlearned)]
        apart = [
            told_apart(*pair) for pair in ((cells, known), (columns, _in_columns(known)), (inputs, inputs))
        ]
        rows.append([*changes, *apart])
    labels = [
        *(
            f"Change in a step, as a share of the input's: {kind}"
            for kind in ("cells", "columns", "new sequences")
        ),
        *(f"Steps at which the sequence is told apart: {kind}" for kind in ("cells", "columns", "the input")),
    ]
    figures = [
        Figure(label, mean, form=".1%") for label, mean in zip(labels, np.mean(rows, axis=0), strict=True)
    ]
    notes = [
        f"{_SEQUENCES} sequences of {_LENGTH} symbols, in pairs that differ only at their ends, each heard "
        f"{HEARINGS} times. Means over {len(SEEDS)} seeds; the charts show the last.",
        "Change is the share of the active bits of two successive steps that they do not have in common.",
        "A step of the shared middle is told apart if its own sequence's second step is the most like it.",
        "The source gives no figures. New sequences are not slowed, since nothing in them is predicted.",
    ]
    return Outcome("the temporal pooler of Numenta 2011.", figures, _charts(inputs, lessons), notes)


def _charts(inputs: list[SDRBatch], lessons: list[list[SDRBatch]]) -> list[Picture]:
    hearings, names = (
        range(1, len(lessons) + 1),
        [f"{each // 2 + 1}{'ab'[each % 2]}" for each in range(len(inputs))],
    )
    curves = [
        Series("Input", hearings, [change(inputs)] * len(lessons)),
        Series("Output cells", hearings, [change(outputs) for outputs in lessons]),
    ]
    steps = [str(step + 1) for step in range(len(inputs[0]))]
    held = [
        [output.overlap(symbol) / symbol.active for symbol in inputs[0]]
        for output in _in_columns(lessons[-1])[0]
    ]
    middle = resemblances(lessons[-1], lessons[-1])[:, len(steps) // 2]
    return [
        Plot(
            "The output steadies with practice",
            "Hearing",
            "Bits that change in a step",
            curves,
            y_format=".0%",
        ),
        Heatmap(
            "The symbols whose columns are in the output", "Symbol", "Step", held, columns=steps, rows=steps
        ),
        Heatmap(
            "Likeness of output cells",
            "Sequence, at step 2",
            "Sequence, halfway",
            middle,
            columns=names,
            rows=names,
        ),
    ]
