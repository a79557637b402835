"""What a user may tell a detector about each field: which way matters, by how much, and what kind it is."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from neocort.core.arrays import Floats, Integers
from neocort.core.checks import choice, real, require
from neocort.tables.messages import quoted

DIRECTIONS = {"both": 0, "up": 1, "down": -1}
KINDS = ("auto", "gauge", "counter")
AUTO, GAUGE, COUNTER = range(len(KINDS))

DEFAULTS: dict[str, Any] = {"direction": "both", "min_change": 0.0, "kind": "auto"}

_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "direction": partial(choice, options=DIRECTIONS),
    "min_change": partial(real, low=0),
    "kind": partial(choice, options=KINDS),
}


class FieldControls(NamedTuple):
    """The controls as a kernel takes them, each with an entry for each field."""

    direction: Integers
    """1 if only a rise is a fault, -1 if only a fall is, and 0 for both."""
    min_change: Floats
    kind: Integers
    """`AUTO`, `GAUGE` or `COUNTER`."""


def checked_control(control: str, given: Any, called: str | None = None) -> Any:
    """One value for all fields, or else sorted pairs of a field's name and its value, which JSON can hold."""
    check, called = _CHECKS[control], called or control
    if isinstance(given, tuple) and all(isinstance(pair, tuple) and len(pair) == 2 for pair in given):
        given = dict(given)
    if not isinstance(given, Mapping):
        return check(called, given)
    pairs = sorted((str(name), check(f"{called} of {name!r}", value)) for name, value in given.items())
    return tuple(pairs) or DEFAULTS[control]


def named_fields(controls: Mapping[str, Any]) -> tuple[str, ...]:
    """The fields that checked controls name."""
    pairs = (pair for given in controls.values() if isinstance(given, tuple) for pair in given)
    return tuple(dict.fromkeys(name for name, _ in pairs))


def require_fields(called: str, named: Sequence[str], names: Sequence[str], remedy: str = "") -> None:
    """Refuse a control that names a field which the stream lacks."""
    if unknown := sorted({*named} - {*names}):
        there = f"the fields are {quoted(names, 20)}" if len(names) > 1 else f"the field is {quoted(names)}"
        require(False, f"{called} names {quoted(unknown[:1])}, but {there}{remedy}")


def field_controls(controls: Mapping[str, Any], names: Sequence[str]) -> FieldControls:
    """Checked controls for these fields. One that a control does not name gets its default."""

    def each(control: str) -> list[Any]:
        if not isinstance(given := controls[control], tuple):
            return [given] * len(names)
        by_name = dict(given)
        return [by_name.get(name, DEFAULTS[control]) for name in names]

    return FieldControls(
        np.array([DIRECTIONS[word] for word in each("direction")], np.int64),
        np.array(each("min_change"), np.float64),
        np.array([KINDS.index(word) for word in each("kind")], np.int64),
    )
