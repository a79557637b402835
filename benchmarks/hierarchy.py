"""The temporal pooler, hierarchies, the eye and the agent, beside a peer where there is one."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.common import Figures, each, timed
from neocort import SDRBatch
from neocort.experiments.planning import make
from neocort.experiments.tasks.images import read_images
from neocort.experiments.tasks.sentences import SIZE, Language
from neocort.experiments.temporal_pooling import HEARINGS, hear, sequences
from neocort.hierarchy import Hierarchy
from neocort.htm import TemporalPooler
from neocort.motor import Agent, Eye


def temporal_pooler() -> Figures:
    """Ten sequences of ten symbols, with learning on. htm.core has no such pooler."""
    inputs, figures = sequences(10, 10, seed=0) * HEARINGS, []
    hear(TemporalPooler(), inputs[:40])
    for output in ("cells", "columns"):
        pooler, stepped = TemporalPooler(output=output), TemporalPooler(output=output)
        seconds = {"run": timed(hear, pooler, inputs)[0], "step": 0.0}
        for sequence in inputs:
            stepped.reset()
            seconds["step"] += timed(each, stepped.step, list(zip(sequence)))[0]
        figures += [
            (f"`{call}`, {output}", _per(took, 10 * len(inputs)), "") for call, took in seconds.items()
        ]
    return [*figures, ("memory once trained", f"{pooler.nbytes / 1e6:.0f} MB", "")]


def regions() -> Figures:
    """A thousand sentences of the two-regions task, with learning on."""
    language, figures = Language(), []
    rows = SDRBatch.of([code for _ in range(1000) for code in language.encode(language.sentence())], SIZE)
    Hierarchy(SIZE).run(rows[:500])
    for levels in (1, 2):
        model = Hierarchy(SIZE, levels)
        figures += [
            (f"`run`, {levels} levels", _per(timed(model.run, rows)[0], len(rows)), ""),
            (
                f"`step`, {levels} levels",
                _per(timed(each, Hierarchy(SIZE, levels).step, list(zip(rows)))[0], len(rows)),
                "",
            ),
            (f"memory, {levels} levels", f"{model.nbytes / 1e6:.0f} MB", ""),
        ]
    return figures


def eye(data: Path) -> Figures:
    """USPS in four glimpses, beside scikit-learn's SVC on the 64 pixels that the eye visits most."""
    training, test = read_images(data, "usps")
    Eye().fit(training.images[:50], training.labels[:50])
    fitting, model = timed(Eye().fit, *training)
    predicting, named = timed(model.predict, test.images)
    figures = [("eye: fit and predict", _result(fitting, predicting, named, test.labels), "90%")]
    if not find_spec("sklearn"):
        return [*figures, ("SVC", "scikit-learn is not importable", "")]
    from sklearn.svm import SVC

    visits = np.bincount(model.look(training.images[:500]).paths.ravel(), minlength=len(model.positions))
    seen = np.zeros(training.images.shape[1:], bool)
    for top, left in model.positions[np.argsort(-visits)[: model.glimpses]]:
        seen[top : top + model.fovea, left : left + model.fovea] = True
    fitting, peer = timed(SVC().fit, training.images[:, seen] / 255, training.labels)
    predicting, named = timed(peer.predict, test.images[:, seen] / 255)
    return [*figures, ("SVC: fit and predict", _result(fitting, predicting, named, test.labels), "")]


def agent() -> Figures:
    """Taxi-v4: exploring beside the environment alone, and planning beside bettermdptools."""
    world, steps = make("Taxi-v4"), 100_000
    Agent.for_environment(world).learn(world, 100)
    exploring, model = timed(Agent.for_environment(world).learn, world, steps)
    actions = np.random.default_rng(0).integers(model.actions, size=steps).tolist()
    alone = timed(each, world.unwrapped.step, list(zip(actions)))[0]
    planning = timed(model.value, 0)[0]
    figures = [
        (
            "`learn`",
            f"{_per(exploring, steps)}, of which the bare environment takes {_per(alone, steps)}",
            "",
        ),
        ("`step`", _per(timed(each, model.step, [(0, 0, -1.0, 100)] * 5000)[0], 5000), ""),
        ("`act`", _per(timed(each, model.act, [(0,)] * 5000)[0], 5000), ""),
    ]
    if not find_spec("bettermdptools"):
        return [*figures, ("a plan", f"{planning * 1e3:.2f} ms; bettermdptools is not importable", "")]
    from bettermdptools.algorithms.planner import Planner

    peer = timed(Planner(world.unwrapped.P).value_iteration_vectorized, model.discount)[0]
    beside = f"{planning * 1e3:.2f} ms, bettermdptools {peer * 1e3:.1f} ms: {peer / planning:.1f} times"
    return [*figures, ("a plan", beside, "")]


def _per(seconds: float, rows: int) -> str:
    return f"{seconds / rows * 1e6:.1f} µs"


def _result(fitting: float, predicting: float, named: np.ndarray, labels: np.ndarray) -> str:
    return f"{fitting:.2f} s and {predicting:.2f} s; {np.mean(named == labels):.1%} right"
