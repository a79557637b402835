"""A recurrent network as a layered one whose layers have equal weights."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Booleans, Floats
from neocort.core.errors import InputError
from neocort.gradients.activations import ACTIVATIONS, activate, pull_back
from neocort.gradients.losses import evaluate_loss
from neocort.recurrent.network.cell import Cell
from neocort.recurrent.scaling import Scaling
from neocort.recurrent.sequences import Layout, read_inputs, read_targets


class Unrolled:
    """What `RecurrentNet.unroll` returns: a layer for each step, which takes that step's input from the side.

    Attributes:
        initial: The activities that the first layer reads.
        layers: For each step, its own writable "hidden" and "output" weights, laid out as the network's.

    >>> from neocort.recurrent import RecurrentNet
    >>> network, x, y = RecurrentNet(2, 3, 1), np.ones((5, 4, 2)), np.zeros((5, 4, 1))
    >>> _, _, by_layer = network.unroll(4).gradient(x, y)
    >>> np.allclose(sum(layer["hidden"] for layer in by_layer), network.gradient(x, y)[1]["hidden"])
    True
    """

    def __init__(self, cell: Cell, steps: int) -> None:
        self._cell, self._kinds = cell, (cell.hidden.kind, cell.output.kind)
        self._inputs, self._outputs = (Scaling(**each.export()) for each in (cell.inputs, cell.outputs))
        shared = {"hidden": cell.hidden.weights, "output": cell.output.weights}
        self.initial = cell.initial.astype(float)
        self.layers = [{name: each.astype(float) for name, each in shared.items()} for _ in range(steps)]

    def predict(self, x: ArrayLike) -> Any:
        """The outputs of every layer, for (batch, steps, inputs)."""
        data, layout = read_inputs(x, len(self._inputs.shift))
        stack = self._propagate(self._by_step(data.x, layout), 0, np.zeros((len(self.layers), 1, 1)))
        outputs = np.stack([outputs for _, _, outputs in stack], axis=1)
        return layout.arrange(self._outputs.outward(outputs.reshape(-1, outputs.shape[2])))

    def gradient(
        self, x: ArrayLike, y: ArrayLike, mask: ArrayLike | None = None
    ) -> tuple[float, Floats, list[dict[str, Floats]]]:
        """The mean loss, and by plain backpropagation its derivatives by `initial` and by `layers`."""
        units, cell, (hidden_kind, output_kind) = len(self._outputs.shift), self._cell, self._kinds
        data, layout = read_inputs(x, len(self._inputs.shift))
        data = read_targets(data, layout, y, units, ACTIVATIONS[output_kind], mask)
        shares = data.mask * units / (data.mask.sum() or 1)
        targets, shares = self._by_step(self._outputs.inward(data.y), layout), self._by_step(shares, layout)
        forced = (shares > 0) & bool(cell.forced)
        stack = self._propagate(self._by_step(data.x, layout), targets, forced)
        loss, errors, found = 0.0, np.zeros((targets.shape[1], len(self.initial))), []
        for step in reversed(range(len(stack))):
            (senders, hidden, outputs), layer, copied = stack[step], self.layers[step], cell.copied
            deltas, fed = np.empty_like(outputs), np.zeros_like(outputs)
            loss += evaluate_loss(cell.loss, output_kind, outputs, targets[step], shares[step], deltas)
            fed[:, : len(self.initial) - copied] = errors[:, copied:]
            fed[forced[step]] = 0
            pull_back(output_kind, outputs, fed)
            deltas += fed
            hidden_deltas = deltas @ layer["output"][:-1].T
            hidden_deltas[:, :copied] += errors[:, :copied]
            pull_back(hidden_kind, hidden, hidden_deltas)
            errors[:, :copied] = 0
            errors = cell.decay * errors + hidden_deltas @ layer["hidden"][: len(self.initial)].T
            found.append({"hidden": _biased(senders).T @ hidden_deltas, "output": _biased(hidden).T @ deltas})
        return loss, errors.sum(axis=0), found[::-1]

    def _by_step(self, rows: Floats, layout: Layout) -> Floats:
        """Rows as (steps, batch, units)."""
        if layout.axes is None or layout.axes[-1] != len(self.layers):
            raise InputError(f"each sequence of x must have {len(self.layers)} steps, one for each layer")
        return np.ascontiguousarray(rows.reshape(-1, len(self.layers), rows.shape[1]).swapaxes(0, 1))

    def _propagate(
        self, x: Floats, targets: Any, forced: Booleans | Floats
    ) -> list[tuple[Floats, Floats, Floats]]:
        """Each layer's senders, hidden activities and outputs."""
        cell, copied = self._cell, self._cell.copied
        shapes = cell.initial.shape, cell.hidden.weights.shape, cell.output.weights.shape
        if any(
            tuple(map(np.shape, (self.initial, each["hidden"], each["output"]))) != shapes
            for each in self.layers
        ):
            raise InputError(
                f"initial and each layer's hidden and output weights must keep the shapes {shapes}"
            )
        context, stack = np.tile(self.initial, (x.shape[1], 1)), []
        for step, layer in enumerate(self.layers):
            senders = np.hstack([context, self._inputs.inward(x[step])])
            activate(self._kinds[0], hidden := _biased(senders) @ layer["hidden"])
            activate(self._kinds[1], outputs := _biased(hidden) @ layer["output"])
            fed = np.where(forced[step], targets[step], outputs) if forced.any() else outputs
            kept = self._cell.decay * context[:, copied:]
            context = np.hstack([hidden[:, :copied], kept + fed[:, : kept.shape[1]]])
            stack.append((senders, hidden, outputs))
        return stack


def _biased(activities: Floats) -> Floats:
    return np.hstack([activities, np.ones((len(activities), 1))])
