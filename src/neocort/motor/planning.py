"""Value iteration over the transitions and rewards that an agent has counted."""

from typing import NamedTuple

import numpy as np

from neocort.core.arrays import Booleans, Floats, Integers
from neocort.core.jit.compiler import compiled
from neocort.core.jit.struct import Struct, verify
from neocort.zeta.transitions import Transitions

_TOLERANCE = 1e-9


class Edges(NamedTuple):
    """The transitions seen, sorted by pair: `action * states + state`."""

    pairs: Integers
    targets: Integers
    chances: Floats
    final: Booleans  # whether it ended the episode


class WorldModel(Struct):
    """What an agent has met. In the graph, a state that ends an episode is numbered after all the others."""

    graph: Transitions
    visits: Integers  # by action and state
    reward_sums: Floats  # likewise: the sum of the rewards

    stored = ("graph", "visits", "reward_sums")

    def validate(self) -> None:
        verify((self.visits >= 0) & (self.visits < 2**40) & (np.abs(self.reward_sums) < 1e100), "rewards")
        verify(not self.graph.departures.reshape(len(self.visits), 2, -1)[:, 1].any(), "transitions")

    def known(self) -> Booleans:
        """By action and state: whether the graph says where it leads."""
        return np.asarray(self.graph.departures.reshape(len(self.visits), 2, -1)[:, 0] > 0)

    def edges(self) -> Edges:
        """The graph's directed counts, as probabilities."""
        (actions, states), (keys, counts) = self.visits.shape, self.graph.held()
        directed = slice(np.searchsorted(keys, actions * self.graph.patterns**2))
        rows, targets = np.divmod(keys[directed], self.graph.patterns)
        pairs = rows // self.graph.patterns * states + rows % self.graph.patterns
        chances = counts[directed] / self.graph.departures[rows]
        return Edges(pairs, targets % states, chances, targets >= states)

    def q_for_rewards(self, discount: float) -> Floats:
        """By action and state, the expected return. An untried action is taken to be worse than any other."""
        edges, rewards = self.edges(), self.reward_sums / np.maximum(self.visits, 1)
        rewards[~self.known()] = (min(rewards.min(), 0) * 1.001 - 1e-6) / (1 - discount)
        return _solve(edges, discount, rewards, np.full_like(rewards, -np.inf), _TOLERANCE)

    def q_for_goal(self, goal: int, discount: float) -> Floats:
        """By action and state, the expected `discount ** (steps until the goal)`."""
        edges = self.edges()
        arrives = edges.targets == goal
        arrivals = np.bincount(edges.pairs, edges.chances * arrives, self.visits.size)
        rewards = discount * arrivals.reshape(self.visits.shape).astype(np.float64)
        ending = edges._replace(final=edges.final | arrives)
        return _solve(ending, discount, rewards, np.zeros_like(rewards), _TOLERANCE)

    def q_for_exploring(self, discount: float) -> Floats:
        """By action and state: how little it has been tried, or how near it leads to one tried less."""
        novelty = 1 / (1 + self.visits.astype(np.float64))
        return _solve(self.edges(), discount, np.zeros_like(novelty), novelty, 1e-3)


def _solve(edges: Edges, discount: float, rewards: Floats, floors: Floats, tolerance: float) -> Floats:
    starts = np.concatenate([[0], np.bincount(edges.pairs, minlength=rewards.size).cumsum()])
    q_values, values = np.zeros_like(rewards), np.zeros(rewards.shape[1])
    weights = edges.chances * np.where(edges.final, 0, discount)
    while not _iterate(starts, edges.targets, weights, rewards, floors, tolerance, q_values, values):
        pass  # between calls, Ctrl-C is heard
    return q_values


@compiled(entry=True)
def _iterate(
    starts: Integers,
    targets: Integers,
    weights: Floats,
    rewards: Floats,
    floors: Floats,
    tolerance: float,
    q_values: Floats,
    values: Floats,
) -> bool:
    """Up to 100 sweeps of Bellman's equation in place, to and fro. Returns whether the values settled."""
    actions, states = rewards.shape
    for sweep in range(100):
        settled = True
        for place in range(states):
            state, best = states - 1 - place if sweep % 2 else place, -np.inf
            for action in range(actions):
                pair, total = action * states + state, rewards[action, state]
                for edge in range(starts[pair], starts[pair + 1]):
                    total += weights[edge] * values[targets[edge]]
                q_values[action, state] = max(total, floors[action, state])
                best = max(best, q_values[action, state])
            vanishing = abs(best) <= abs(values[state]) <= tolerance  # it would take for ever to reach 0
            settled &= vanishing or abs(best - values[state]) <= tolerance * abs(best)
            values[state] = best
        if settled:
            return True
    return False
