"""The classifier's top node: it memorises the views that it gets wrong, and weighs them by least squares.

The products and the Cholesky factor are worked out here and not by BLAS, whose rounding depends on
the number of rows and of threads.
"""

import math
from collections.abc import Iterable

import numpy as np

from neocort.core.arrays import Arrays, Integers, Singles
from neocort.core.jit.compiler import compiled
from neocort.core.jit.products import add_unfused_product
from neocort.core.jit.simd import LANES, load, padded, store
from neocort.core.jit.struct import Struct, aligned, fresh, take, verify

_RIDGE = 0.02
_MARGIN = 0.8  # a view is memorised unless its class leads by this much
_ROWS_AT_ONCE = 256
_HUGE_PIVOT = 1e6  # for a pattern so like the earlier ones that rounding is all that it would add


class TopNode(Struct):
    """Patterns of length 1, in whole panels of `LANES`, and each one's weight for each class."""

    precision: float = 0.0  # the evidence for a pattern is exp(-sharpness * squared distance)
    patterns: Singles  # by panel, input and lane; float16 holds them exactly, and is stored as its bits
    weights: Singles  # by panel of classes, pattern and lane
    squares: Singles = fresh(np.zeros, 0, np.float32)  # by pattern: its squared length, which is nearly 1

    stored = ("precision", "weights")
    resizable = (("weights", 1),)

    def evidence(self, rows: Singles) -> Singles:
        """By row and pattern."""
        nearness = product(rows, self.patterns)
        nearness -= self.squares / 2
        nearness -= _squares(rows)[:, None] / 2
        nearness *= 2 * self.precision
        return np.exp(np.minimum(nearness, 0, out=nearness), out=nearness)

    def score(self, rows: Singles) -> tuple[Singles, Singles]:
        """Each row's scores in whole lanes, near 1 for its class and 0 for others; and its best evidence."""
        parts = map(self.evidence, np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE))
        found = [(product(part, self.weights), part.max(axis=1, initial=0)) for part in parts]
        return np.concatenate([scores for scores, _ in found]), np.concatenate([best for _, best in found])

    def export(self) -> Arrays:
        return super().export() | {"patterns": self.patterns.astype(np.float16).view(np.uint16)}

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        patterns = take(arrays, "patterns", np.uint16, (None, self.patterns.shape[1], LANES)).view(np.float16)
        verify(0 <= self.precision <= 1e3 and (np.abs(patterns) <= 1).all(), "top node")
        verify(self.weights.shape[1] == len(patterns) * LANES and (abs(self.weights) < 1e6).all(), "top node")
        self.patterns = patterns.astype(np.float32, order="C")
        self.squares = _squares(self.patterns.transpose(0, 2, 1)).ravel()


def _squares(rows: Singles) -> Singles:
    return np.asarray(np.square(rows, dtype=np.float64, order="C").sum(axis=-1), np.float32)


def empty_top(inputs: int, classes: int) -> TopNode:
    """A top node with no patterns."""
    weights = np.zeros((padded(classes) // LANES, 0, LANES), np.float32)
    return TopNode(patterns=np.zeros((0, inputs, LANES), np.float32), weights=weights)


def learn_top(
    batches: Iterable[tuple[Singles, Integers]], inputs: int, classes: int, max_patterns: int
) -> TopNode:
    """A top node taught by batches of views and their classes. A batch holds a multiple of `LANES`."""
    top, most = empty_top(inputs, classes), max_patterns // LANES
    room, factor = (aligned((most, rows, LANES), np.float32) for rows in (inputs, most * LANES))
    labels = np.zeros(0, np.int64)
    for views, numbers in batches:
        if not top.precision:
            top.precision = 1 / max(2 * float(views.var(axis=0).sum()), 1e-2)
        for chosen in _hardest(top.score(views)[0][:, :classes], numbers)[: most - len(top.patterns)]:
            panel, rows = len(top.patterns), views[chosen].astype(np.float16).astype(np.float32)
            room[panel], top.patterns = rows.T, room[: panel + 1]
            top.squares = np.append(top.squares, _squares(rows))
            factor[panel, : (panel + 1) * LANES] = top.evidence(rows).T
            _extend(factor, panel)
            labels = np.append(labels, numbers[chosen])
        if len(labels) > top.weights.shape[1]:
            top.weights = aligned((len(top.weights), len(labels), LANES), np.float32)
            top.weights[labels // LANES, np.arange(len(labels)), labels % LANES] = 1
            _solve(factor, top.weights)
        if len(top.patterns) == most:
            break
    top.patterns = top.patterns.copy()
    return top


def _hardest(scores: Singles, numbers: Integers) -> Integers:
    """The views whose own class does not lead by the margin, worst first, in rows of `LANES`."""
    rows = np.arange(len(scores))
    own = scores[rows, numbers]
    scores[rows, numbers] = -np.inf
    leads = own - scores.max(axis=1)
    return np.argsort(leads, kind="stable")[: padded(int((leads < _MARGIN).sum()))].reshape(-1, LANES)


def product(rows: Singles, panels: Singles) -> Singles:
    """The matrix product with columns that are stored by panel, row and lane."""
    out = np.zeros((len(panels), len(rows), LANES), np.float32)
    _multiply(np.ascontiguousarray(rows), panels, out)
    return out.transpose(1, 0, 2).reshape(len(rows), len(panels) * LANES)


@compiled(entry=True)
def _multiply(rows: Singles, panels: Singles, out: Singles) -> None:
    for panel in range(len(panels)):
        add_unfused_product(out[panel], rows, panels[panel])


@compiled
def _eliminate(factor: Singles, columns: Singles, row: int) -> None:
    """Take from a row of `columns` the earlier ones, each times its entry in that row of the factor."""
    entries, rest = factor[row // LANES], load(columns, row * LANES)
    for earlier in range(row):
        rest = rest - load(columns, earlier * LANES) * entries[earlier, row % LANES]
    store(columns, row * LANES, rest)


@compiled
def _divide(factor: Singles, columns: Singles, row: int) -> None:
    store(columns, row * LANES, load(columns, row * LANES) * (1 / factor[row // LANES, row, row % LANES]))


@compiled(entry=True)
def _extend(factor: Singles, panel: int) -> None:
    """Turn a panel's evidence into its rows of the Cholesky factor, stored by panel, column and lane."""
    columns = factor[panel]
    for row in range((panel + 1) * LANES):
        _eliminate(factor, columns, row)
        if row // LANES == panel:
            rest = columns[row, row % LANES] + _RIDGE
            pivot = math.sqrt(rest) if rest > _RIDGE / 2 else _HUGE_PIVOT
            store(columns, row * LANES, load(columns, row * LANES) * (1 / pivot))
            columns[row, row % LANES] = pivot
        else:
            _divide(factor, columns, row)


@compiled(entry=True)
def _solve(factor: Singles, weights: Singles) -> None:
    """Turn targets into weights, by substitution forwards and then backwards."""
    for panel in range(len(weights)):
        columns = weights[panel]
        for row in range(len(columns)):
            _eliminate(factor, columns, row)
            _divide(factor, columns, row)
        for row in range(len(columns) - 1, -1, -1):
            _divide(factor, columns, row)
            entries, solved = factor[row // LANES], load(columns, row * LANES)
            for earlier in range(row):
                rest = load(columns, earlier * LANES) - solved * entries[earlier, row % LANES]
                store(columns, earlier * LANES, rest)
