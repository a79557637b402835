"""An agent that learns how a world answers its actions, and plans on what it has learned."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from neocort.core.arrays import Booleans, Floats, Integers
from neocort.core.checks import LARGEST_SEED, as_floats, positive, require, whole
from neocort.core.errors import InputError
from neocort.core.model import Model
from neocort.motor.planning import WorldModel
from neocort.motor.spaces import Member, Space
from neocort.zeta.markov import MarkovGraph
from neocort.zeta.transitions import RESET

MAX_STATES = 2**21
MAX_PAIRS = 2**24
MAX_REWARD = 1e30

_FLAGS = Space(2, 0)
_EXPLORING_DISCOUNT = 0.98
_EPSILON = 0.05  # the share of exploring actions that are random


class Move(NamedTuple):
    """An action, and the state that it most likely leads to."""

    action: int
    state: Member


class Episodes(NamedTuple):
    """What `Agent.play` did, with an entry for each episode."""

    returns: Floats
    lengths: Integers
    finished: Booleans
    """Whether it reached the goal; without a goal, whether the environment terminated it."""


@dataclass(frozen=True, eq=False)
class Agent(Model[WorldModel]):
    """Counts where each action leads in a Zeta node's Markov graph, and plans on that by value iteration.

    It plans for the most reward, or for any state that is named as the goal.

    Args:
        states: How many states there are. If a state is a tuple of numbers, how many each part can be.
        actions: How many actions there are.
        first_state: The lowest state, or each part's lowest.
        first_action: The lowest action.
        discount: What a reward is worth for each step that it is away.
        max_edges: The cap on memory; each transition seen takes up to two. At it, the rarest quarter goes.
        seed: Decides its random actions, and how it seeds an environment.

    >>> agent = Agent(states=3, actions=2)
    >>> chances = agent.run([0, 1, 0, 1], [0, 0, 1, 1], [0, 0, 0, 5], [0, 0, 1, 2])
    >>> agent.act(0), agent.route(0, goal=2)
    (1, [Move(action=1, state=1), Move(action=1, state=2)])

    Hawkins and George 2007, "Hierarchical Temporal Memory: concepts, theory, and terminology".
    """

    states: Member = 1024
    actions: int = 4
    _: KW_ONLY
    first_state: Member = 0
    first_action: int = 0
    discount: float = 0.99
    max_edges: int = 2**20
    seed: int = 0

    @classmethod
    def for_environment(cls, environment: Any, **settings: Any) -> Self:
        """A new agent with the states and actions of a Gymnasium environment."""
        states, actions = _spaces(environment)
        firsts: dict[str, Any] = {"first_state": states.first, "first_action": actions.first}
        return cls(states.sizes, actions.count, **firsts, **settings)

    @cached_property
    def _states(self) -> Space:
        return Space.checked("states", self.states, self.first_state)

    @cached_property
    def _actions(self) -> Space:
        return Space.checked("actions", whole("actions", self.actions, 1, 2**16), self.first_action)

    def _checked(self) -> dict[str, Any]:
        states, actions = self._states, self._actions
        require(
            states.count <= MAX_STATES and states.count * actions.count <= MAX_PAIRS,
            f"states must be at most {MAX_STATES:,}, and states x actions at most {MAX_PAIRS:,}",
        )
        return {
            "states": states.sizes,
            "actions": actions.sizes,
            "first_state": states.first,
            "first_action": actions.first,
            "discount": positive("discount", self.discount, 0.9999),
            "max_edges": whole("max_edges", self.max_edges, 16, 2**28),
            "seed": whole("seed", self.seed, 0, LARGEST_SEED),
        }

    def _new_state(self) -> WorldModel:
        graph = MarkovGraph(2 * self._states.count, self.actions, max_edges=self.max_edges)
        vars(self).update(_graph=graph, _plan=None)
        shape = (self.actions, self._states.count)
        return WorldModel(graph=graph.state, visits=np.zeros(shape, np.int64), reward_sums=np.zeros(shape))

    def step(
        self, state: Any, action: int, reward: float, next_state: Any, terminated: bool = False
    ) -> float:
        """Learn one transition, and return the probability that the agent gave it."""
        source, target = self._states.number(state, "state"), self._states.number(next_state, "state")
        move, final = self._actions.number(action, "action"), _FLAGS.number(terminated, "terminated")
        rows = np.array([[source], [move], [target + final * self._states.count]])
        return float(self._count(rows[0], rows[1], _as_rewards([reward]), rows[2])[0])

    def run(
        self,
        states: ArrayLike,
        actions: ArrayLike,
        rewards: ArrayLike,
        next_states: ArrayLike,
        terminated: ArrayLike | None = None,
    ) -> Floats:
        """`step` on each row. The rows need not follow on from one another."""
        sources, targets = self._states.numbers(states, "state"), self._states.numbers(next_states, "state")
        moves, earned = self._actions.numbers(actions, "action"), _as_rewards(rewards)
        final = np.zeros_like(moves) if terminated is None else _FLAGS.numbers(terminated, "terminated")
        lengths = [len(column) for column in (sources, moves, earned, targets, final)]
        if len(set(lengths)) > 1:
            raise InputError(f"the five columns must have one length, not {lengths}")
        return self._count(sources, moves, earned, targets + final * self._states.count)

    def _count(self, sources: Integers, moves: Integers, rewards: Floats, targets: Integers) -> Floats:
        walk = np.full(3 * len(sources), RESET)
        walk[1::3], walk[2::3] = sources, targets
        with self.lock:
            chances: Floats = vars(self)["_graph"].run(walk, moves.repeat(3))
            np.add.at(self.state.visits, (moves, sources), 1)
            np.add.at(self.state.reward_sums, (moves, sources), rewards)
            vars(self).update(_plan=None)
        return chances[2::3]

    def learn(self, environment: Any, steps: int, *, max_steps: int = 1000) -> Self:
        """Explore a Gymnasium environment for that many steps, heading for what it has tried least.

        Args:
            max_steps: An episode that lasts this long is cut short.
        """
        steps, max_steps = whole("steps", steps, 0), whole("max_steps", max_steps, 1)
        self._require_fit(environment)
        with self.lock:
            tried = int(self.state.visits.sum())
            generator, stop = np.random.default_rng((self.seed, tried)), tried + steps
            state, age = environment.reset(seed=int(generator.integers(2**31)))[0], 0
            while tried < stop:
                count = min(max(32, tried // 32, self.state.visits.size // 256), stop - tried)
                bonus, rows = self.state.q_for_exploring(_EXPLORING_DISCOUNT).T, []
                for random_action in self._random_actions(generator, count):
                    here = self._states.number(state, "state")
                    move = int(bonus[here].argmax()) if random_action is None else random_action
                    arrived, reward, terminated, truncated, _ = environment.step(move + self.first_action)
                    there = self._states.number(arrived, "state")
                    # Until the next plan, an action just taken has only the bonus of where it led.
                    bonus[here, move] = (not terminated) * _EXPLORING_DISCOUNT * max(bonus[there].tolist())
                    rows.append((here, move, reward, there, bool(terminated)))
                    state, age = arrived, age + 1
                    if terminated or truncated or age == max_steps:
                        state, age = environment.reset()[0], 0
                sources, moves, rewards, targets, final = map(np.array, zip(*rows, strict=True))
                self._count(sources, moves, _as_rewards(rewards), targets + final * self._states.count)
                tried += count
        return self

    def _random_actions(self, generator: np.random.Generator, count: int) -> Iterator[int | None]:
        """For each of that many steps, a random action or, mostly, None."""
        draws, moves = generator.random(count).tolist(), generator.integers(self.actions, size=count).tolist()
        return (move if draw < _EPSILON else None for draw, move in zip(draws, moves, strict=True))

    def play(
        self, environment: Any, episodes: int = 1, goal: Any = None, *, max_steps: int = 1000
    ) -> Episodes:
        """Follow the plan for the most reward, or to the goal, without learning."""
        episodes, max_steps = whole("episodes", episodes, 1), whole("max_steps", max_steps, 1)
        self._require_fit(environment)
        policy = (self._q_values(goal).argmax(axis=0) + self.first_action).tolist()
        target, rows = None if goal is None else self._states.number(goal, "goal"), []
        for episode in range(episodes):
            here = self._states.number(environment.reset(seed=None if episode else self.seed)[0], "state")
            earned, length, terminated, truncated = 0.0, 0, False, False
            while not (terminated or truncated or here == target or length == max_steps):
                state, reward, terminated, truncated, _ = environment.step(policy[here])
                here, earned, length = self._states.number(state, "state"), earned + float(reward), length + 1
            rows.append((earned, length, bool(terminated) if goal is None else here == target))
        return Episodes(*map(np.array, zip(*rows, strict=True)))

    def _require_fit(self, environment: Any) -> None:
        if _spaces(environment) != (self._states, self._actions):
            raise InputError("the environment has other states or actions: use Agent.for_environment")

    def _q_values(self, goal: Any) -> Floats:
        """By action and state. The latest plan is kept until the agent learns more."""
        target = None if goal is None else self._states.number(goal, "goal")
        with self.lock:
            plan: tuple[int | None, Floats] | None = vars(self)["_plan"]
            if plan is None or plan[0] != target:
                if target is None:
                    plan = None, self.state.q_for_rewards(self.discount)
                else:
                    plan = target, self.state.q_for_goal(target, self.discount)
                vars(self)["_plan"] = plan
            return plan[1]

    def act(self, state: Any, goal: Any = None) -> int:
        """The best action: for the most reward, or to reach the goal soonest and most surely."""
        return int(self._q_values(goal)[:, self._states.number(state, "state")].argmax()) + self.first_action

    def value(self, state: Any, goal: Any = None) -> float:
        """The discounted return that it expects. With a goal, `discount ** steps`: 0 if it knows no way."""
        here = self._states.number(state, "state")
        there = goal is not None and here == self._states.number(goal, "goal")
        return 1.0 if there else float(self._q_values(goal)[:, here].max())

    def predict(self, state: Any, action: int) -> dict[Member, float]:
        """Each state that the action may lead to, with its probability, best first. Empty if untried."""
        here = self._states.number(state, "state")
        pair = self._actions.number(action, "action") * self._states.count + here
        with self.lock:
            edges = self.state.edges()
        chances = np.bincount(edges.targets[edges.pairs == pair], edges.chances[edges.pairs == pair])
        best = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)]
        return {self._states.member(target): float(chances[target]) for target in best}

    def route(self, state: Any, goal: Any) -> list[Move]:
        """The moves from a state to the goal, if each has its most promising outcome."""
        here, target = self._states.number(state, "state"), self._states.number(goal, "goal")
        with self.lock:
            q_values, edges = self._q_values(goal), self.state.edges()
        values, moves = q_values.max(axis=0), []
        prospects = np.where(edges.targets == target, 1, values[edges.targets] * ~edges.final)
        while here != target:
            move = int(q_values[:, here].argmax())
            pair = move * self._states.count + here
            nearer = np.arange(*np.searchsorted(edges.pairs, (pair, pair + 1)))
            nearer = nearer[prospects[nearer] > values[here]]
            if not len(nearer):
                raise InputError(f"the agent knows no way from {state} to {goal}")
            here = int(edges.targets[nearer[np.argmax((prospects * edges.chances)[nearer])]])
            moves.append(Move(move + self.first_action, self._states.member(here)))
        return moves


def _spaces(environment: Any) -> tuple[Space, Space]:
    if not hasattr(environment, "observation_space"):
        raise InputError(f"the environment must come from gymnasium.make, and not be {environment!r}")
    states = Space.of(environment.observation_space, "states")
    actions = Space.of(environment.action_space, "actions")
    if not isinstance(actions.sizes, int):
        raise InputError(f"the environment's actions must be one Discrete, not {environment.action_space}")
    return states, actions


def _as_rewards(rewards: ArrayLike) -> Floats:
    earned = as_floats(rewards, "rewards")
    if earned.ndim != 1 or not (np.abs(earned) <= MAX_REWARD).all():
        raise InputError(f"each reward must be one finite number, at most {MAX_REWARD:g} in size")
    return earned
