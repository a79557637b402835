"""Class labels: numbering them, and keeping them in a model file."""

import json
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neocort.core.arrays import Integers
from neocort.core.errors import InputError, ModelFileError
from neocort.core.jit.struct import Arrays, take, verify

MOST_CLASSES = 4096


def numbered(labels: Any, count: int) -> tuple[NDArray[Any], Integers]:
    """The sorted classes among the labels of `count` images, and each label's place among them."""
    given = np.asarray(labels, object)
    if given.shape not in ((count,), (count, 1)):
        raise InputError(
            f"there are {count} images, so labels must have the shape ({count},), not {given.shape}"
        )
    items = [label.item() if isinstance(label, np.generic) else label for label in given.flat]
    numbers = all(isinstance(label, int | float) and math.isfinite(label) for label in items)
    if not (numbers or all(isinstance(label, str) for label in items)):
        raise InputError("labels must be all strings or all numbers, and none may be missing")
    classes, places = np.unique(np.array(items), return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"at least two classes are needed, but the labels hold only {classes.tolist()}")
    if len(classes) > MOST_CLASSES:
        raise InputError(f"there are {len(classes):,} classes, and the limit is {MOST_CLASSES:,}")
    return classes, places


def export_classes(classes: NDArray[Any]) -> Arrays:
    """The classes as JSON."""
    return {"classes": np.frombuffer(json.dumps(classes.tolist()).encode(), np.uint8)}


def restore_classes(arrays: Arrays) -> NDArray[Any]:
    """What `export_classes` was given: two or more classes, or none."""
    try:
        labels = json.loads(take(arrays, "classes", np.uint8, (None,)).tobytes())
        classes = numbered(labels, len(labels))[0] if labels != [] else np.array([])
    except (ValueError, TypeError, OverflowError, RecursionError):
        raise ModelFileError("its list of classes is not valid") from None
    verify(classes.tolist() == labels, "list of classes")
    return classes
