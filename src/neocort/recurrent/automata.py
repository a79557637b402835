"""The finite state machine that a trained network has learned."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Floats, Integers
from neocort.core.checks import real, whole
from neocort.core.errors import InputError
from neocort.recurrent.cascade import CascadeNet
from neocort.recurrent.network import RecurrentNet
from neocort.recurrent.sequences import Series, read_inputs

UNKNOWN = -1
MAX_SYMBOLS = 256

_SHRINK, _TRIALS = 0.7, 16  # of the radius within which activities count as one state


@dataclass(frozen=True, eq=False)
class Automaton:
    """A machine that reads a symbol, moves, and then prints. It starts in state 0.

    Attributes:
        alphabet: The symbols, as rows of input.
        transitions: By state and symbol, the next state, or -1 if that move was never seen.
        outputs: By state, 1 for each output unit that is above `threshold`. A start that is never
            entered again prints nothing, and has -1.
    """

    alphabet: Floats
    transitions: Integers
    outputs: Integers
    threshold: float = 0.5

    def states(self, x: Series) -> Any:
        """The state after each step, as (batch, time) or as `x` is arranged. -1 from an unseen move on."""
        data, layout = read_inputs(x, self.alphabet.shape[1])
        arranged = layout.arrange(self._walk(data.x, data.starts)[:, None])
        return [each[:, 0] for each in arranged] if layout.axes is None else arranged[..., 0]

    def predict(self, x: Series) -> Any:
        """What it prints at each step, arranged as `x` was. -1 from an unseen move on."""
        data, layout = read_inputs(x, self.alphabet.shape[1])
        states = self._walk(data.x, data.starts)
        return layout.arrange(np.where(states[:, None] == UNKNOWN, UNKNOWN, self.outputs[states]))

    def agreement(self, network: RecurrentNet | CascadeNet, x: Series) -> float:
        """The share of steps at which it prints what the network answers."""
        same = _rows(self.predict(x)) == (_rows(network.predict(x)) > self.threshold)
        return float(same.all(axis=1).mean()) if len(same) else 1.0

    def minimised(self) -> "Automaton":
        """The machine with the fewest states that prints the same, numbered in order of reach."""
        groups, count, is_silent = _number(self.outputs)[1], 0, self.outputs[0, 0] < 0
        while groups.max() + 1 > count:
            count = groups.max() + 1
            moves = np.where(self.transitions == UNKNOWN, UNKNOWN, groups[self.transitions])
            groups = _number(np.column_stack([groups, moves]))[1]
        moves = np.where(self.transitions == UNKNOWN, UNKNOWN, groups[self.transitions])
        twins = [at for at in range(1, len(moves)) if (moves[at] == moves[0]).all()]
        start = min(twins, key=lambda at: self.outputs[at].tolist(), default=0) if is_silent else 0
        kept, places = [start], {UNKNOWN: UNKNOWN, groups[start]: 0}
        for state in kept:  # it grows on the way
            for group, following in zip(moves[state], self.transitions[state], strict=True):
                if group not in places:
                    places[group] = len(kept)
                    kept.append(following)
        transitions = np.array([[places[group] for group in moves[state]] for state in kept])
        return Automaton(self.alphabet, transitions, self.outputs[kept], self.threshold)

    def drawing(
        self, inputs: Sequence[str] = (), outputs: Sequence[str] = ()
    ) -> tuple[list[str], list[tuple[int, int, float, str]]]:
        """The nodes and links of a `plots.experiment.Graph`. With names for units, labels list those on."""
        for name, names, rows in (("inputs", inputs, self.alphabet), ("outputs", outputs, self.outputs)):
            if len(names) not in (0, rows.shape[1]):
                raise InputError(f"{name} must name each of the {rows.shape[1]} units, not {len(names)}")
        printed = [_name(row, outputs) if row[0] >= 0 else "start" for row in self.outputs]
        nodes = [f"{state}: {name}" for state, name in enumerate(printed)]
        labels: dict[tuple[int, int], list[str]] = {}
        for (state, symbol), following in np.ndenumerate(self.transitions):
            if following != UNKNOWN:
                labels.setdefault((state, int(following)), []).append(_name(self.alphabet[symbol], inputs))
        return nodes, [(*ends, 1.0, ", ".join(names)) for ends, names in labels.items()]

    def to_dot(self, inputs: Sequence[str] = (), outputs: Sequence[str] = ()) -> str:
        """`drawing` in the language of Graphviz."""
        nodes, links = self.drawing(inputs, outputs)
        lines = [f"{at} [label={_quoted(name)}]" for at, name in enumerate(nodes)]
        lines += [f"{source} -> {target} [label={_quoted(label)}]" for source, target, _, label in links]
        return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"

    def _walk(self, rows: Floats, starts: Integers) -> Integers:
        known = {tuple(symbol): place for place, symbol in enumerate(self.alphabet.tolist())}
        symbols = [known.get(tuple(row), UNKNOWN) for row in rows.tolist()]
        table = np.pad(self.transitions, (0, 1), constant_values=UNKNOWN).tolist()
        firsts, state = set(starts.tolist()), 0
        states = [state := table[0 if at in firsts else state][symbol] for at, symbol in enumerate(symbols)]
        return np.array(states, np.int64)


def extract_automaton(
    network: RecurrentNet | CascadeNet, x: Series, *, threshold: float = 0.5, max_states: int = 300
) -> Automaton:
    """The minimised machine that the network follows on the sequences `x`, whose rows are symbols.

    Activities that lie close together and give the same answer count as one state. What counts as close
    shrinks until the machine agrees with the network at every step, or needs more than `max_states`.
    The machine that agreed most is returned, so check its `agreement` on other sequences.

    >>> bits = np.random.default_rng(0).integers(2, size=(100, 8, 1))
    >>> parity = RecurrentNet(1, 4, 1).fit(bits, bits.cumsum(axis=1) % 2)
    >>> machine = extract_automaton(parity, bits)
    >>> machine.transitions.tolist(), machine.outputs.tolist(), machine.agreement(parity, np.ones(500))
    ([[0, 1], [1, 0]], [[0], [1]], 1.0)
    """
    threshold, most = real("threshold", threshold), whole("max_states", max_states, 1)
    data, _ = read_inputs(x, network.inputs)
    alphabet, symbols = _number(data.x)
    if not 0 < len(alphabet) <= MAX_SYMBOLS:
        raise InputError(f"x must be made of 1 to {MAX_SYMBOLS} different rows, and it has {len(alphabet)}")
    points = _rows(network.activities(x))
    answers, printed = _number((_rows(network.predict(x)) > threshold).astype(np.int64))
    radius, best, found = float(np.linalg.norm(np.ptp(points, axis=0))), -1.0, None
    for trial in range(_TRIALS):
        within = radius * _SHRINK**trial
        transitions, prints, states = _cluster_states(points, printed, symbols, data.starts, within, most)
        if len(states) < len(points):
            break
        if (share := float(np.mean(prints[states] == printed))) > best:
            outputs = np.where(prints[:, None] == UNKNOWN, UNKNOWN, answers[prints])
            best, found = share, Automaton(alphabet, transitions, outputs, threshold)
        if best == 1:
            break
    if found is None:
        raise InputError(
            f"the network gives {len(answers):,} different answers, which max_states={most} cannot hold"
        )
    return found.minimised()


def _cluster_states(
    points: Floats, printed: Integers, symbols: Integers, starts: Integers, radius: float, most: int
) -> tuple[Integers, Integers, list[int]]:
    """Walk the sequences. A new move leads to the nearest like state within `radius`, or founds one.

    Returns the transitions, each state's answer, and the states visited until there were too many.
    """
    count, firsts = symbols.max() + 1, set(starts.tolist())
    table, state = [[UNKNOWN] * count], 0
    founders: list[int] = []  # the row that founded each state but the start
    visited: list[int] = []
    for row, symbol in enumerate(symbols.tolist()):
        moves = table[0 if row in firsts else state]
        if moves[symbol] == UNKNOWN:
            distances = np.linalg.norm(points[founders] - points[row], axis=1)
            distances[printed[founders] != printed[row]] = np.inf
            if distances.min(initial=np.inf) <= radius:
                moves[symbol] = 1 + int(distances.argmin())
            elif len(founders) == most:
                break
            else:
                moves[symbol] = len(table)
                table.append([UNKNOWN] * count)
                founders.append(row)
        visited.append(state := moves[symbol])
    return np.array(table), np.append(UNKNOWN, printed[founders]), visited


def _number(rows: NDArray[Any]) -> tuple[NDArray[Any], Integers]:
    """The different rows, and the place of each row among them."""
    different, places = np.unique(rows, axis=0, return_inverse=True)
    return different, places.ravel()


def _rows(arranged: Any) -> NDArray[Any]:
    if isinstance(arranged, list):
        return np.concatenate(arranged)
    return np.asarray(arranged.reshape(np.prod(arranged.shape[:-1]), arranged.shape[-1]))


def _name(values: Iterable[float], names: Sequence[str]) -> str:
    if len(names):
        return " ".join(name for name, value in zip(names, values, strict=True) if value > 0) or "none"
    return " ".join(f"{value:g}" for value in values)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
