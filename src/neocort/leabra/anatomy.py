"""Layers and projections: what a network is made of."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from neocort.core.checks import as_tuple, choice, flag, is_sequence, real, require, whole
from neocort.core.model import Parameters
from neocort.leabra.connectivity import as_pattern
from neocort.leabra.kernel.state import ERROR_RULES
from neocort.leabra.neurons import Logistic, PointNeuron

MAX_UNITS = 2**16
ROLES = ("input", "hidden", "output")
INHIBITIONS = {"basic": 0.25, "average": 0.6, "none": 0.0}
"""Each kind, and its usual `q`."""

RULES = {"mix": 0.01, "cpca": 1.0} | dict.fromkeys(ERROR_RULES, 0.0)
"""Each rule, and its usual `k_hebb`."""


@dataclass(frozen=True, eq=False)
class Layer(Parameters):
    """Units that compete with one another.

    Args:
        name: What projections and results call it.
        shape: The number of units, or their rows and columns.
        active: The k of k-winners-take-all: about how many units are active at once. It also scales
            what the layer sends. By default a quarter of the units.
        role: An "input" is clamped in both phases, an "output" in the plus phase, and "hidden" in neither.
        neuron: A `PointNeuron` or a `Logistic` unit. Logistic units do not compete.
        inhibition: "basic" lies between what would hold the k-th and the next unit at threshold.
            "average" lies between the means of the k and of the rest, so the number active may vary.
            With "none" only the leak opposes excitation. Where all units may win, it is fixed.
        q: Where between those two it lies, from the lower. By default 0.25 if basic and 0.6 if average.
        bias: Its units learn biases, if any projection to it learns by error.

    >>> Layer("retina", (5, 5), active=9, role="input").size
    25
    """

    name: str
    shape: int | Sequence[int]
    active: int | None = None
    _: KW_ONLY
    role: str = "hidden"
    neuron: PointNeuron | Logistic = field(default_factory=PointNeuron)
    inhibition: str = "basic"
    q: float | None = None
    bias: bool = True

    def _checked(self) -> dict[str, Any]:
        require(isinstance(self.name, str) and self.name != "", f"a layer's name must be text: {self.name!r}")
        of = f"of layer {self.name!r}"
        sides: Any = self.shape if is_sequence(self.shape) else (self.shape,)
        shape = tuple(whole(f"the size {of}", side, 1, MAX_UNITS) for side in sides)
        size = whole(f"the size {of}", math.prod(shape) if shape else 0, 1, MAX_UNITS)
        active = max(1, size // 4) if self.active is None else whole(f"active {of}", self.active, 1)
        require(active <= size, f"active {of} asks for more winners ({active}) than it has units ({size})")
        require(isinstance(self.neuron, PointNeuron | Logistic), "neuron must be PointNeuron() or Logistic()")
        inhibition = choice("inhibition", self.inhibition, INHIBITIONS)
        return {
            "shape": shape,
            "active": active,
            "role": choice("role", self.role, ROLES),
            "inhibition": inhibition,
            "q": INHIBITIONS[inhibition] if self.q is None else real("q", self.q, 0, 1),
            "bias": flag("bias", self.bias),
        }

    @cached_property
    def size(self) -> int:
        """The number of units."""
        return math.prod(self.shape)  # type: ignore[arg-type]

    @property
    def share(self) -> float:
        """The share of its units that is expected to be active."""
        return (self.active or 0) / self.size


@dataclass(frozen=True, eq=False)
class Projection(Parameters):
    """The weights from one layer to another, or to itself, and how they learn.

    Args:
        sender: A layer's name.
        receiver: A layer's name.
        rule: "cpca" is Hebbian. "delta", "backprop", "generec", "midpoint", "symmetric" and "chl" learn
            by error. "mix" is CHL with some CPCA.
        k_hebb: CPCA's share of learning. By default 0.01 for "mix", and 0 for a rule that learns by error.
        rate: The learning rate; at 0 the weights are fixed. By default 0.01, and 0.5 to logistic units.
        scale: Its strength relative to the receiver's other projections. To logistic units, a plain factor.
        pattern: "full", "one-to-one", or a matrix with a row for each receiving unit that is true at its
            senders, such as `windows` and `scattered` make. A unit never sends to itself.
        initial: The range of the random first weights. By default 0.25 to 0.75, and -0.5 to 0.5 to
            logistic units.
        symmetric: The first weights mirror those of an earlier projection that runs the other way.
        correction: How far CPCA makes up for sparse senders. At 0 it learns plain conditional probabilities.
        soft_bounds: Error moves a weight less as it nears 0 or 1. Otherwise it is only clipped there.
        contrast: The gain of the sigmoid that turns a weight w into the effective one,
            1 / (1 + (offset (1 - w) / w) ** contrast). With `offset`, 1 turns it off.
        offset: That sigmoid's offset. Above 1, it takes more than w = 0.5 to reach 0.5.

    Weights to logistic units are signed and linear, so the last three do not apply to them.

    >>> Projection("input", "hidden").k_hebb, Projection("input", "hidden", rule="chl").k_hebb
    (0.01, 0.0)
    """

    sender: str
    receiver: str
    _: KW_ONLY
    rule: str = "mix"
    k_hebb: float | None = None
    rate: float | None = None
    scale: float = 1.0
    pattern: str | ArrayLike = field(default="full", repr=False)
    initial: tuple[float, float] | None = None
    symmetric: bool = True
    correction: float = 0.4
    soft_bounds: bool = True
    contrast: int = 6
    offset: float = 1.25

    def _checked(self) -> dict[str, Any]:
        for end in (self.sender, self.receiver):
            require(isinstance(end, str), f"a projection joins layers by their names, not by {end!r}")
        rule = choice("rule", self.rule, RULES)
        k_hebb = RULES[rule] if self.k_hebb is None else real("k_hebb", self.k_hebb, 0, 1)
        require(rule != "cpca" or k_hebb == 1, f"the rule cpca is all Hebbian: k_hebb cannot be {k_hebb}")
        return {
            "rule": rule,
            "k_hebb": k_hebb,
            "rate": None if self.rate is None else real("rate", self.rate, 0, 10),
            "scale": real("scale", self.scale, 0.001, 1000),
            "pattern": as_pattern(self.pattern),
            "initial": None if self.initial is None else _as_range(self.initial),
            "symmetric": flag("symmetric", self.symmetric),
            "correction": real("correction", self.correction, 0, 1),
            "soft_bounds": flag("soft_bounds", self.soft_bounds),
            "contrast": whole("contrast", self.contrast, 1, 12),
            "offset": real("offset", self.offset, 0.1, 10),
        }

    @property
    def learns_by_error(self) -> bool:
        """Whether the difference between the phases changes its weights."""
        return self.k_hebb != 1 and self.rate != 0

    def __str__(self) -> str:
        return f"the projection from {self.sender!r} to {self.receiver!r}"


def as_parts(name: str, values: Any, kind: type) -> tuple[Any, ...]:
    """A parameter that must be some layers, or some projections."""
    parts = as_tuple(name, values)
    valid = len(parts) > 0 and all(isinstance(part, kind) for part in parts)
    require(valid, f"{name} must be one or more {kind.__name__} objects")
    return parts


def _as_range(bounds: Any) -> tuple[float, float]:
    pair = as_tuple("initial", bounds)
    require(len(pair) == 2, f"initial must be a lowest and a highest weight, not {bounds!r}")
    low = real("initial", pair[0], -100, 100)
    return low, real("the top of initial", pair[1], low, 100)
