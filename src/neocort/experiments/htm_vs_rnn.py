"""Test the claims made for HTM against recurrent networks: context, continual learning, noise and tuning."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from neocort.core.arrays import Floats
from neocort.core.threads import in_threads
from neocort.experiments.high_order import paper_model
from neocort.experiments.outcome import Figure, Outcome
from neocort.experiments.tasks.baselines import NAMED, gated_network, plain_network
from neocort.experiments.tasks.high_order import (
    LENGTH,
    NOISE_SYMBOLS,
    SWAP,
    WINDOW,
    Guesser,
    Stream,
    Task,
    accuracy,
    guesser,
    hits,
    learning_chart,
    learning_times,
)
from neocort.plots.experiment import Plot, Series
from neocort.streams import SequenceModel

SEEDS = range(1000, 1002)

_DETOUR, _RETURN, _ENDINGS, _FACTORS = 5000, 30, 4, (0.25, 4)
_ELEMENTS = np.arange(0, LENGTH + 1, 100)


class Claim(NamedTuple):
    """What is claimed, and the figure that tests it."""

    name: str
    measure: str
    is_a_time: bool = False  # so less is better


CLAIMS = (
    Claim("Shared beginnings", "elements to reach 95%", True),
    Claim("Continual learning", "elements to relearn", True),
    Claim("Not forgetting", f"accuracy after {_DETOUR:,} elements of another task"),
    Claim("Noise", "accuracy with a wrong symbol in half the sequences"),
    Claim("Several endings", f"accuracy with {_ENDINGS}"),
    Claim("No tuning", "worst accuracy with the main setting 4 times off"),
)


def sequence_model(seed: int, factor: float = 1) -> Guesser:
    """`SequenceModel`, with `factor` times its cells."""
    return guesser(SequenceModel(seed, cells_per_column=int(SequenceModel.cells_per_column * factor)))


def networks() -> dict[str, Callable[..., Guesser]]:
    """The recurrent rivals that can run here."""
    gated = ("LSTM", "GRU") if find_spec("torch") else ()
    return {"RecurrentNet": plain_network} | {kind: partial(gated_network, kind) for kind in gated}


def task_sequence(seed: int) -> Stream:
    """The task with its swap, then another task in other symbols, and then the first as it was left."""
    task, shift = Task(seed), NAMED // 2
    other = Task(seed + 1).stream(_DETOUR)
    parts = [
        task.stream(LENGTH, SWAP),
        Stream(other.symbols + shift, other.ends),
        task.stream(10 * _RETURN, 0),
    ]
    offsets = np.cumsum([0, *(len(part.symbols) for part in parts[:-1])])
    ends = np.concatenate([part.ends + offset for part, offset in zip(parts, offsets, strict=True)])
    scored = len(ends) - len(parts[2].ends) + _RETURN
    return Stream(np.concatenate([part.symbols for part in parts]), ends[:scored])


def noisy(seed: int) -> Stream:
    """The task, with noise in place of one of the five symbols before the last in half the sequences."""
    stream, random = Task(seed).stream(SWAP), np.random.default_rng(seed)
    spoiled = stream.ends[random.random(len(stream.ends)) < 0.5]
    noise = random.integers(NAMED, NOISE_SYMBOLS, len(spoiled))
    stream.symbols[spoiled - random.integers(1, 6, len(spoiled))] = noise
    return stream


def scores(model: Callable[..., Guesser], seed: int) -> tuple[list[float], Floats]:
    """A figure for each of `CLAIMS`, and the curve of learning and relearning."""

    def final(guess: Guesser, stream: Stream, endings: int = 1) -> float:
        return float(hits(guess, stream, endings)[-WINDOW:].mean())

    whole = task_sequence(seed)
    right, first = hits(model(seed), whole), whole.ends < LENGTH
    stream, curve = Stream(whole.symbols, whole.ends[first]), accuracy(right[first])
    figures = [
        *learning_times(stream, curve),
        right[-_RETURN:].mean(),
        final(model(seed), noisy(seed)),
        final(model(seed), Task(seed, _ENDINGS).stream(SWAP), _ENDINGS),
        min(final(model(seed, factor), Task(seed).stream(SWAP)) for factor in _FACTORS)
        if model is not paper_model
        else np.nan,
    ]
    return figures, np.interp(_ELEMENTS, stream.ends, curve)


def verdict(claim: Claim, ours: float, rivals: list[float]) -> str:
    """Whether HTM beats the best network: by a fifth of the time, or by five points of accuracy."""
    if claim.is_a_time:
        ahead, behind = ours < 0.8 * min(rivals), min(rivals) < 0.8 * ours
    else:
        ahead, behind = ours > max(rivals) + 0.05, max(rivals) > ours + 0.05
    return "ahead" if ahead else "behind" if behind else "level"


def run() -> Outcome:
    """Give every model the same streams, from each of `SEEDS`."""
    rivals, memories = networks(), {"SequenceModel": sequence_model, "One memory": paper_model}
    means, curves, figures = {}, [], []
    for name, model in (memories | rivals).items():
        each, lines = zip(*in_threads(partial(scores, model), SEEDS), strict=True)
        means[name] = np.mean(each, axis=0)
        curves.append(Series(name, _ELEMENTS, np.mean(lines, axis=0)))
    for place, claim in enumerate(CLAIMS):
        found = {name: float(row[place]) for name, row in means.items() if not np.isnan(row[place])}
        others, form = [found[name] for name in rivals], ",.0f" if claim.is_a_time else ".0%"
        verdicts = [f"{name} {verdict(claim, found[name], others)}" for name in memories if name in found]
        figures.append(Figure(f"{claim.name}: {claim.measure}", ", ".join(verdicts), "HTM ahead"))
        figures += [Figure(f"{claim.name}, {name}", value, form=form) for name, value in found.items()]
    shares = [place for place, claim in enumerate(CLAIMS) if not claim.is_a_time]
    bars = [
        Series(name, [CLAIMS[at].name for at in shares], row[shares], "bars") for name, row in means.items()
    ]
    charts = [learning_chart(curves), Plot("The other claims", "", "Accuracy", bars, y_format=".0%")]
    source = "A Korean introduction to HTM, after Numenta's own comparison."
    return Outcome(source, figures, charts, _notes(len(rivals) > 1))


def _notes(gated: bool) -> list[str]:
    return [
        f"Means over {len(SEEDS)} tasks of the high-order experiment. Each model sees the same stream once, "
        f"and guesses before it learns. Accuracy is read at element {SWAP:,}.",
        f"Never means not within {SWAP:,} elements, on at least one task.",
        "One memory is a TemporalMemory with the settings of Cui, Ahmad and Hawkins 2016. SequenceModel's "
        "defaults and the networks' size and rates were chosen on other tasks of this kind.",
        "The networks have 64 hidden units, and one output for all noise symbols, which favours them.",
        "The main setting is a network's learning rate, and SequenceModel's cells for each column.",
        "LSTM and GRU learn every 8 symbols, and RecurrentNet at each. All look back over 16."
        if gated
        else "With PyTorch installed, an LSTM and a GRU run too.",
    ]
