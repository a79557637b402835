"""Recurrent and layered networks, timed beside PyTorch on one thread."""

from collections.abc import Callable
from importlib.util import find_spec

import numpy as np

from benchmarks.common import Figures, timed
from neocort.gradients import FeedforwardNet
from neocort.recurrent import RecurrentNet

LENGTH, INPUTS = 20, 2
TARGETS = {(1, 3): "20 times", (1, 32): "10 times", (32, 32): "2 times", (32, 256): "level"}


def _torch():
    if find_spec("torch") is None:
        return None
    import torch

    torch.set_num_threads(1)
    return torch


def _side_by_side(ours: Callable, peer: Callable | None) -> str:
    """The median times of a call, taken in alternating bursts so that both meet the same machine."""
    times: list[list[float]] = [[], []]
    for _ in range(8):
        for work, taken in zip((ours, peer), times, strict=True):
            for _ in range(12 if work else 0):
                taken.append(timed(work)[0])
    own = np.median(times[0]) * 1e6
    if peer is None:
        return f"{own:,.1f} µs; torch is not importable"
    theirs = np.median(times[1]) * 1e6
    return f"{own:,.1f} µs, torch {theirs:,.0f} µs: {theirs / own:.1f} times"


def _torch_step(torch, answer: Callable, modules: list, x: np.ndarray, y: np.ndarray) -> Callable:
    """A training step on squared error with momentum, which is torch's faster optimiser."""
    optimiser = torch.optim.SGD(torch.nn.ModuleList(modules).parameters(), 0.01, 0.9)
    inputs, targets = torch.tensor(x, dtype=torch.float32), torch.tensor(y, dtype=torch.float32)

    def step() -> None:
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(answer(inputs), targets).backward()
        optimiser.step()

    return step


def _networks(batch: int, hidden: int) -> tuple:
    """Our training step and prediction, and torch's."""
    random, torch = np.random.default_rng(0), _torch()
    x, y = random.normal(size=(batch, LENGTH, INPUTS)), random.normal(size=(batch, LENGTH, 1))
    network = RecurrentNet(INPUTS, hidden, 1)
    ours = (lambda: network.update(x, y)), (lambda: network.predict(x))
    if torch is None:
        return ours, (None, None)
    rnn, readout = torch.nn.RNN(INPUTS, hidden, batch_first=True), torch.nn.Linear(hidden, 1)
    inputs = torch.tensor(x, dtype=torch.float32)

    def answer(rows):
        return readout(rnn(rows)[0])

    return ours, (
        _torch_step(torch, answer, [rnn, readout], x, y),
        torch.inference_mode()(lambda: answer(inputs)),
    )


def training_step() -> Figures:
    """`update` with its defaults (Adam, clipping, checks of the input) and `predict`, on 20 steps."""
    steps, answers = [], []
    for batch in (1, 32):
        for hidden in (3, 32, 256):
            (ours, peer), size = _networks(batch, hidden), f"batch {batch}, {hidden} hidden"
            steps.append(
                (f"Training step, {size}", _side_by_side(ours[0], peer[0]), TARGETS.get((batch, hidden), ""))
            )
            answers.append((f"Prediction, {size}", _side_by_side(ours[1], peer[1]), ""))
    return steps + answers


def online_step() -> Figures:
    """`step` with a target, beside one truncated step of `torch.nn.RNNCell`. Torch has no RTRL."""
    rows, torch, x, y = [], _torch(), np.ones(INPUTS), np.ones(1)
    for hidden in (3, 32):
        peer = None
        if torch:
            layers = [torch.nn.RNNCell(INPUTS, hidden), torch.nn.Linear(hidden, 1)]
            peer = _torch_step(torch, torch.nn.Sequential(*layers), layers, x, y)
        for name, truncate in (("Elman", 1), ("RTRL", None)):
            step = RecurrentNet(INPUTS, hidden, 1, truncate=truncate).step
            rows.append(
                (f"{name} step, {hidden} hidden", _side_by_side(lambda step=step: step(x, y), peer), "")
            )
    return rows


def layered_step() -> Figures:
    """One update of a layered network, through `fit`."""
    rows, torch, random = [], _torch(), np.random.default_rng(0)
    for batch, sizes in ((1, (25, 49, 25)), (32, (256, 256, 10))):
        x, y, peer = random.random((batch, sizes[0])), random.random((batch, sizes[2])), None
        if torch:
            layers = [torch.nn.Linear(*sizes[:2]), torch.nn.Sigmoid(), torch.nn.Linear(*sizes[1:])]
            peer = _torch_step(torch, torch.nn.Sequential(*layers), layers, x, y)
        fit = FeedforwardNet(sizes, output="linear", optimiser="momentum", rate=0.001).fit
        ours = _side_by_side(lambda fit=fit, x=x, y=y: fit(x, y, 1, batch_size=len(x)), peer)
        rows.append((f"Layers of {sizes}, batch {batch}", ours, ""))
    return rows
