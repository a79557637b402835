"""Learn a model of Gymnasium's Taxi and of two other worlds by exploring them, and plan on it."""

from itertools import pairwise
from typing import Any

import numpy as np

from neocort.core.extras import needing
from neocort.experiments.outcome import Figure, Outcome
from neocort.motor import Agent, Episodes
from neocort.plots.experiment import Heatmap, Picture, Plot, Series

SEEDS = (0, 1, 2)
STEPS = (1000, 3000, 6000, 10_000, 30_000, 100_000)
EPISODES = 200

_LAKE, _CLIFF = "FrozenLake-v1", "CliffWalking-v1"
_CLIFF_SHAPE, _CLIFF_GOAL = (4, 12), 47


def make(name: str) -> Any:
    """A Gymnasium environment."""
    with needing("gymnasium"):
        import gymnasium

    return gymnasium.make(name)


def taxi(seed: int) -> list[Episodes]:
    """How a default agent plays after each of `STEPS` steps of exploring."""
    world = make("Taxi-v4")
    agent = Agent.for_environment(world, seed=seed)
    return [agent.learn(world, stop - start).play(world, EPISODES) for start, stop in pairwise((0, *STEPS))]


def explored(name: str, steps: int, seed: int) -> tuple[Agent, Episodes]:
    """A default agent that has explored a world, and how it then plays."""
    world = make(name)
    agent = Agent.for_environment(world, seed=seed).learn(world, steps)
    return agent, agent.play(world, EPISODES)


def run() -> Outcome:
    """Measure a default agent on each of `SEEDS`."""
    played, fewer = [taxi(seed) for seed in SEEDS], STEPS[-1] // 5
    success = np.mean([[each.finished.mean() for each in row] for row in played], axis=0)
    returns = np.mean([[each.returns.mean() for each in row] for row in played], axis=0)
    lakes, cliffs = ([explored(name, fewer, seed) for seed in SEEDS] for name in (_LAKE, _CLIFF))
    figures = [
        Figure(f"Taxi-v4 after {STEPS[-1]:,} steps: success", success[-1], form=".1%"),
        Figure(f"Taxi-v4 after {STEPS[-1]:,} steps: mean return", returns[-1], form=".2f"),
        Figure(f"{_LAKE}, slippery, after {fewer:,} steps: success", _mean_return(lakes), form=".1%"),
        Figure(f"{_CLIFF} after {fewer:,} steps: mean return", _mean_return(cliffs), form=".1f"),
    ]
    curve = [Series("Agent", STEPS, success)]
    charts = [
        Plot("Taxi-v4", "Steps explored", "Passengers delivered", curve, y_format=".0%", log_x=True),
        _distances(cliffs[0][0]),
    ]
    notes = [
        f"Means over {len(SEEDS)} seeds, each of {EPISODES} episodes with learning off.",
        "The agent sees only states, rewards and the ends of episodes. It explores what it has tried least.",
        "The shortest way past the cliff earns -13. The lake's ice makes some failures unavoidable.",
    ]
    source = "prediction put to action, after Hawkins and George 2007, who give no figures."
    return Outcome(source, figures, charts, notes)


def _mean_return(results: list[tuple[Agent, Episodes]]) -> float:
    return float(np.mean([episodes.returns for _, episodes in results]))


def _distances(agent: Agent) -> Picture:
    states = range(_CLIFF_GOAL + 1)
    steps = [
        len(agent.route(state, _CLIFF_GOAL)) if agent.value(state, _CLIFF_GOAL) else np.nan
        for state in states
    ]
    title = f"{_CLIFF}: the planned steps to the goal. The cliff is blank"
    return Heatmap(title, "Column", "Row", np.reshape(steps, _CLIFF_SHAPE))
