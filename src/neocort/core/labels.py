"""Labels as users give them, and the numbers by which kernels know them.

A model that is fitted sorts its labels into classes. One that learns online keeps a `Vocabulary`.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Arrays, Indices, Integers
from neocort.core.errors import InputError
from neocort.core.jit.struct import MAX_COUNT, Struct, json_array, take, taking_json, verify
from neocort.core.model import Model

Label = str | int | float | bool

MISSING = -1
"""The slot of no label."""

UNKNOWN = -2
"""The slot of a label that is new while learning is off."""

MAX_CLASSES = 4096

_ROWS_PER_CALL = 10_000  # between calls, Ctrl-C is heard
_PLAIN = {str, int, bool, type(None)}


def as_label(label: Any, name: str) -> Label | None:
    """A string or a number, as a plain Python value. None, NaN and infinity are missing."""
    if type(label) in _PLAIN:
        return label  # type: ignore[no-any-return]
    if isinstance(label, str):
        return str.__str__(label)
    if isinstance(label, int | np.integer | np.bool_):
        return bool(label) if isinstance(label, np.bool_) else int(label)
    if isinstance(label, float | np.floating):
        return float(label) if math.isfinite(label) else None
    if type(label).__name__ == "NAType":  # of pandas
        return None
    raise InputError(f"{name} must be a string, a number or None, not {type(label).__name__}")


def as_labels(labels: Any, name: str) -> list[Label | None]:
    """A sequence of labels, each as `as_label` takes it."""
    if isinstance(labels, str):
        raise InputError(f"{name} must be a sequence, not one string: use text.split() or list(text)")
    convert = (getattr(labels, way) for way in ("tolist", "to_pylist", "to_list") if hasattr(labels, way))
    try:
        if isinstance(labels, bytes | Mapping | set) or hasattr(labels, "columns"):
            raise TypeError
        items = list(next(convert, lambda: labels)())
    except TypeError:
        raise InputError(f"{name} must be a flat sequence, not {type(labels).__name__}") from None
    if _PLAIN.issuperset(map(type, items)):
        return items
    return [as_label(item, f"row {row} of {name}") for row, item in enumerate(items)]


def as_classes(labels: Any, count: int) -> tuple[NDArray[Any], Integers]:
    """The sorted classes among the labels of `count` images, and each label's place among them."""
    given = np.asarray(labels, object)
    if given.shape not in ((count,), (count, 1)):
        raise InputError(
            f"there are {count} images, so labels must have the shape ({count},), not {given.shape}"
        )
    items = as_labels(given.ravel(), "labels")
    if None in items or len({isinstance(label, str) for label in items}) > 1:
        raise InputError("labels must be all strings or all numbers, and none may be missing")
    classes, places = np.unique(np.array(items), return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"at least two classes are needed, but the labels hold only {classes.tolist()}")
    if len(classes) > MAX_CLASSES:
        raise InputError(f"there are {len(classes):,} classes, and the limit is {MAX_CLASSES:,}")
    return classes, places


def export_classes(classes: NDArray[Any]) -> Arrays:
    """The classes, for a model file."""
    return {"classes": json_array(classes.tolist())}


def restore_classes(arrays: Arrays) -> NDArray[Any]:
    """What `export_classes` was given: two or more classes, or none."""
    with taking_json(arrays, "classes", "list of classes") as labels:
        classes = as_classes(labels, len(labels))[0] if labels != [] else np.array([])
    verify(classes.tolist() == labels, "list of classes")
    return classes


class Labelled(Struct):
    """State that refers to labels by slot. A new label takes the next slot."""

    @property
    def known(self) -> int:
        """The number of labels that it has met."""
        raise NotImplementedError

    def keep(self, slots: Integers) -> None:
        """Forget all labels but these, whose slots rise, and number them again from 0."""
        raise NotImplementedError


State = TypeVar("State", bound=Labelled)


class Vocabulary:
    """Up to `capacity` labels, numbered from 0 in order of arrival."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._adopt([], [])

    def _adopt(self, labels: list[Label], last_seen: list[int]) -> None:
        self.labels, self._last_seen, self._clock = labels, last_seen, max(last_seen, default=0)
        self._slots: dict[Label | None, int] = {label: slot for slot, label in enumerate(labels)}
        self._slots[None] = MISSING

    def slot(self, label: Label | None, learn: bool, state: Labelled) -> int:
        """A label's slot. Learning admits a new label, and at the cap first forgets the stalest quarter."""
        slot = self._slots.get(label, UNKNOWN)
        if not learn or label is None:
            return slot
        self._clock += 1
        if slot != UNKNOWN:
            self._last_seen[slot] = self._clock
            return slot
        if len(self.labels) == self.capacity:
            kept = np.sort(np.argsort(self._last_seen, kind="stable")[math.ceil(self.capacity / 4) :])
            state.keep(kept)
            self._adopt([self.labels[slot] for slot in kept], [self._last_seen[slot] for slot in kept])
            self._clock += 1
        slot = self._slots[label] = len(self.labels)
        self.labels.append(label)
        self._last_seen.append(self._clock)
        return slot

    def pieces(
        self, labels: list[Label | None], learn: bool, state: Labelled
    ) -> Iterator[tuple[slice, Indices]]:
        """The rows and their slots, in pieces within which no label is forgotten."""
        first = 0
        while first < len(labels):
            slots: list[int] = []
            for label in labels[first : first + _ROWS_PER_CALL]:
                if label not in self._slots and learn and slots and len(self.labels) == self.capacity:
                    break
                slots.append(self.slot(label, learn, state))
            yield slice(first, first + len(slots)), np.array(slots, np.int32)
            first += len(slots)

    def names(self, slots: Indices) -> NDArray[np.object_]:
        """The label in each slot, and None for `MISSING`."""
        return np.array([*self.labels, None], object)[slots]

    def export(self) -> Arrays:
        """The labels as JSON, and when each was last learned."""
        return {"labels": json_array(self.labels), "last_seen": np.array(self._last_seen, np.int64)}

    def restore(self, arrays: Arrays, count: int) -> None:
        """Take back what `export` gave, which must be `count` labels."""
        with taking_json(arrays, "labels", "list of labels") as stored:
            labels: Any = as_labels(stored, "labels")
        verify(len(labels) == len(set(labels) - {None}) == count <= self.capacity, "list of labels")
        last_seen = take(arrays, "last_seen", np.int64, (count,))
        verify((last_seen >= 0) & (last_seen < MAX_COUNT), "list of labels")
        self._adopt(labels, last_seen.tolist())


class LabelModel(Model[State]):
    """A model that learns which labels there are as they come."""

    _vocabulary: Vocabulary

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(_vocabulary=Vocabulary(self._max_labels()))

    def _max_labels(self) -> int:
        raise NotImplementedError

    def _export(self) -> Arrays:
        return super()._export() | self._vocabulary.export()

    def _restore(self, arrays: Arrays) -> None:
        super()._restore(arrays)
        self._vocabulary.restore(arrays, self.state.known)
