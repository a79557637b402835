"""Training to convergence: when to slow down, when to start afresh, and when to stop."""

import math
import sys
import time
from typing import NamedTuple

import numpy as np

from neocort.core.arrays import Integers
from neocort.gradients.activations import LINEAR, LOGISTIC, SOFTMAX
from neocort.gradients.optimisers import DivergenceError
from neocort.recurrent.network.bptt import LEARN, MEASURE
from neocort.recurrent.network.state import Recurrent, initialise
from neocort.recurrent.scaling import loss_of_the_mean
from neocort.recurrent.sequences import Sequences

# Losses here are shares of the loss of answering each unit's mean.
_SOLVED = 0.004  # an attempt that ends below this needs no restart
_UNLEARNED = 0.9
_DIVERGED = 20  # this many times the loss at the start, or of the mean, is divergence
_GAIN = 0.02  # the fall that counts as progress
_ALIKE, _ENOUGH_ALIKE = 0.03, 3  # attempts that end this close have found the same level

_UPDATES_PER_CHECK = 50  # updates between looks at the loss
_PATIENCE = 700  # updates without progress before the rate is cut; later attempts wait longer
_RATE_DECAY, _MAX_DECAYS = 0.3, 3
_NOISY_STAGES = ((1.0, 800.0), (0.3, 200.0))  # shares of the rate, and updates at each
_MIN_TO_HOLD_OUT, _MAX_HELD_OUT = 64, 512

# Work is counted in multiplications and not in seconds, so that a seed decides the result.
_WORK = 1e11  # after this no attempt begins, and only a fall on the held-out sequences is progress
_OVERHEAD = 1000  # what a step costs beside its weights


class Plan(NamedTuple):
    """The settings of one `fit`, which explains them."""

    epochs: int | None
    batch_size: int
    restarts: int
    tolerance: float
    hold_out: float
    jitter: float
    progress: bool
    spread: float | None
    seed: int


class Trainer:
    """One call of `fit`, on a network whose output units and scales are fixed."""

    def __init__(self, state: Recurrent, data: Sequences, plan: Plan) -> None:
        cell, count, outputs = state.cell, len(data.starts) - 1, len(state.cell.outputs.shift)
        self._state, self._data, self._plan, self._descent = state, data, plan, cell.descent
        self._window, steps = state.window(data, plan.batch_size), len(data.x) / count
        self._updates_each = math.ceil(steps / self._window) / plan.batch_size
        self._work_each = 3 * steps * (len(cell.descent.weights) + _OVERHEAD)
        self._shares = np.diff(np.append(0, data.mask.sum(axis=1).cumsum())[data.starts]) / outputs
        self._everything = np.flatnonzero(self._shares)
        own = data.first_targets(outputs)
        baseline = loss_of_the_mean(cell.loss, cell.output.kind, cell.outputs.inward(own.y), own.mask)
        self._baseline = baseline / self._shares.sum() if baseline > 1e-12 else 1.0
        self._ceiling = _DIVERGED * max(1.0, self._measure(self._everything[:_MAX_HELD_OUT]))
        self._random = np.random.default_rng([plan.seed, cell.descent.updates, 1])
        self._rate, self._spent, self._shown_at = cell.descent.rate, 0.0, time.monotonic()
        self._best, self._kept = math.inf, cell.descent.weights.copy()
        discrete = cell.output.kind in (LOGISTIC, SOFTMAX) and cell.hidden.kind != LINEAR
        self._jitter, self._noisy = plan.jitter if discrete and cell.copied else 0.0, False
        self._curve: list[float] = []
        self._attempts = [0]

    def train(self) -> None:
        """Carry out the plan, and leave the learning curve in the state, whatever happens."""
        try:
            if self._plan.epochs is None:
                self._converge()
            while len(self._curve) < (self._plan.epochs or 0):
                before = self._descent.weights.copy()
                self._train_epochs(self._everything)
                self._kept = before
        finally:
            self._descent.rate, self._state.cell.jitter = self._rate, 0.0
            self._state.curve, self._state.attempts = np.array(self._curve), np.array(self._attempts)
            self._state.clear()
            self._show("\n")

    def _converge(self) -> None:
        """Train until the loss is negligible or stops falling, and start afresh while that may help."""
        count, levels = len(self._everything), []
        held = min(int(self._plan.hold_out * count), _MAX_HELD_OUT) if count >= _MIN_TO_HOLD_OUT else 0
        validation, training = np.split(self._random.permutation(self._everything), [held])
        validation = validation if held else training
        self._validate(validation)
        while True:
            loss, level = self._attempt(training, validation)
            if loss < _SOLVED and held and self._measure(validation) > _SOLVED:
                loss, _ = self._attempt(self._everything, validation)
            if loss < max(_SOLVED, self._plan.tolerance):
                return self._train_with_noise() if self._jitter else None
            levels.append(level)
            alike = sum(each < self._best * (1 + _ALIKE) for each in levels)
            agreed = alike >= _ENOUGH_ALIKE and self._best < _UNLEARNED
            if len(levels) > self._plan.restarts or self._spent > (_WORK / 3 if agreed else _WORK):
                return self._restore_best()
            self._noisy = held > 0 and loss < level * (1 - _GAIN)  # it has learned noise
            self._attempts.append(len(self._curve))
            initialise(self._state.cell, self._random, self._plan.spread, 2 ** self._random.uniform(-1, 1.5))
            self._descent.reset()

    def _attempt(self, training: Integers, validation: Integers) -> tuple[float, float]:
        """Train until it stalls. Returns the last loss, and the least on the validation sequences."""
        marks, level = (math.inf, math.inf), math.inf
        decays, idle, patience = 0, 0.0, _PATIENCE * math.sqrt(len(self._attempts))
        while decays <= _MAX_DECAYS:
            self._descent.rate = self._rate * _RATE_DECAY**decays
            loss, updates = self._train_epochs(training)
            level, idle = min(level, self._validate(validation)), idle + updates
            if loss <= self._plan.tolerance:
                break
            if level < marks[1] * (1 - _GAIN) or (loss < marks[0] * (1 - _GAIN) and self._spent < _WORK):
                marks, idle = (min(loss, marks[0]), level), 0.0
            elif idle >= patience / (1 + decays):
                decays, idle = decays + 1, 0.0
        return loss, level

    def _train_with_noise(self) -> None:
        """Train on with a noisy context. States that withstand that do not drift on longer sequences."""
        self._kept, self._noisy = self._descent.weights.copy(), True
        for share, updates in _NOISY_STAGES:
            self._descent.rate = share * self._rate
            while updates > 0:
                updates -= self._train_epochs(self._everything)[1]
        if not self._measure(self._everything) < _SOLVED:
            self._restore_best()

    def _train_epochs(self, sequences: Integers) -> tuple[float, float]:
        """Train for a few whole epochs. Returns their loss, and about how many updates they made."""
        updates = max(1.0, len(sequences) * self._updates_each)
        remaining = (self._plan.epochs or math.inf) - len(self._curve)
        epochs = int(min(math.ceil(_UPDATES_PER_CHECK / updates), remaining))
        orders = self._random.permuted(np.tile(sequences, (epochs, 1)), axis=1)
        self._state.cell.jitter = self._jitter * self._noisy
        losses = self._state.sweep(self._data, orders, self._plan.batch_size, self._window, LEARN)
        self._state.cell.jitter = 0.0
        losses /= self._shares[sequences].sum()
        loss = float(losses.mean() / self._baseline)
        if not loss < self._ceiling:
            self._restore_best()
            raise DivergenceError(self._rate)
        self._curve += losses.tolist()
        self._spent += epochs * len(sequences) * self._work_each
        if time.monotonic() > self._shown_at + 0.5:
            self._show("\r")
        return loss, epochs * updates

    def _measure(self, sequences: Integers) -> float:
        (loss,) = self._state.sweep(self._data, sequences[None], self._plan.batch_size, self._window, MEASURE)
        return float(loss / self._shares[sequences].sum() / self._baseline)

    def _validate(self, sequences: Integers) -> float:
        """The loss on these sequences. The weights are kept if it is the least so far."""
        loss = self._measure(sequences)
        if loss < self._best:
            self._best, self._kept = loss, self._descent.weights.copy()
        return loss

    def _restore_best(self) -> None:
        self._descent.weights[:] = self._kept
        self._descent.reset()

    def _show(self, end: str) -> None:
        self._shown_at = time.monotonic()
        if self._plan.progress and self._curve:
            line = f"attempt {len(self._attempts)}, epoch {len(self._curve):,}: loss {self._curve[-1]:.3g}"
            print(f"{line:<50}", end=end, file=sys.stderr, flush=True)
