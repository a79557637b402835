"""Recurrent networks as guessers of the next symbol, for the high-order task.

Each sees a symbol as 25 random numbers, guesses before it learns, and passes over the stream once.
"""

import threading
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Floats, Integers
from neocort.experiments.tasks.high_order import Guesser
from neocort.recurrent import RecurrentNet

NAMED = 32
"""Symbols below this have an output each. All others share one."""

_CODE, _HIDDEN, _TRUNCATION, _STRIDE = 25, 64, 16, 8
_RATE, _GATED_RATE = 0.001, 0.008
_seeding = threading.Lock()  # PyTorch has one generator for all threads


def _guesser(seed: int, follow: Callable[[Floats, Integers], Floats]) -> Guesser:
    def guess(symbols: Integers, top: int) -> NDArray[np.object_]:
        codes = np.random.default_rng(seed).uniform(-1, 1, (symbols.max() + 1, _CODE))
        scores = follow(codes[symbols], np.roll(symbols, -1).clip(max=NAMED))
        return np.argsort(-scores[:, :NAMED], axis=1)[:, :top].astype(object)

    return guess


def plain_network(seed: int, factor: float = 1) -> Guesser:
    """`RecurrentNet`, which at every symbol learns through the last 16, at `factor` times the rate."""
    network = RecurrentNet(
        _CODE, _HIDDEN, NAMED + 1, seed, output="softmax", truncate=_TRUNCATION, rate=factor * _RATE
    )
    return _guesser(seed, lambda x, following: network.run(x, np.eye(NAMED + 1)[following]))


def gated_network(kind: str, seed: int, factor: float = 1) -> Guesser:
    """PyTorch's "LSTM" or "GRU", which after every 8 symbols learns from the last 16."""
    import torch

    with _seeding, torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        cell, readout = getattr(torch.nn, kind)(_CODE, _HIDDEN), torch.nn.Linear(_HIDDEN, NAMED + 1)
    weights = [*cell.parameters(), *readout.parameters()]
    optimiser = torch.optim.Adam(weights, factor * _GATED_RATE, fused=True)

    def follow(x: Floats, following: Integers) -> Floats:
        inputs, targets, state = torch.tensor(x, dtype=torch.float32), torch.tensor(following), None
        scores = np.zeros((len(x), NAMED + 1))
        for new in range(0, len(x), _STRIDE):
            window = slice(max(new + _STRIDE - _TRUNCATION, 0), new + _STRIDE)
            answers = readout(cell(inputs[window], state)[0])
            scores[new : window.stop] = answers[new - window.start :].detach().numpy()
            if new:
                with torch.no_grad():
                    state = cell(inputs[window][:_STRIDE], state)[1]
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(answers, targets[window]).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
            optimiser.step()
        return scores

    return _guesser(seed, follow)
