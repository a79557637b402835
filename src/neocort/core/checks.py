"""Validation of parameters and of input, with errors that name the cause."""

import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocort.core.errors import InputError, ParameterError

LARGEST_SEED = 2**63 - 1


def require(condition: bool, message: str) -> None:
    """Refuse a parameter unless `condition` holds."""
    if not condition:
        raise ParameterError(message)


def whole(name: str, value: Any, low: int, high: float = math.inf) -> int:
    """A parameter that must be a whole number from `low` to `high`."""
    valid = isinstance(value, numbers.Integral) and not isinstance(value, bool) and low <= int(value) <= high
    require(valid, f"{name} must be a whole number {_span(low, high)}, not {value!r}")
    return int(value)


def real(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """A parameter that must be a finite number from `low` to `high`."""
    valid = isinstance(value, numbers.Real) and math.isfinite(value) and low <= float(value) <= high
    require(valid, f"{name} must be a finite number {_span(low, high)}".rstrip() + f", not {value!r}")
    return float(value)


def positive(name: str, value: Any, high: float = math.inf) -> float:
    """A parameter that must be a finite number above zero."""
    require(real(name, value, 0, high) > 0, f"{name} must be above 0")
    return float(value)


def flag(name: str, value: Any) -> bool:
    """A parameter that must be true or false."""
    require(isinstance(value, bool | np.bool_), f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """A parameter that must be one of `options`, which are lower-case. It may have capitals."""
    valid = isinstance(value, str) and value.lower() in options
    require(valid, f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return str(value).lower()


def is_sequence(value: Any) -> bool:
    """Whether a parameter holds several values, as a list, a range or an array does."""
    return np.iterable(value) and not isinstance(value, str)


def as_tuple(name: str, values: Any) -> tuple[Any, ...]:
    """A parameter that must be a sequence."""
    require(is_sequence(values), f"{name} must be a sequence, not {values!r}")
    return tuple(values)


def as_horizons(value: Any, longest: int) -> tuple[int, ...]:
    """A parameter that must be one number of steps ahead, or several distinct ones."""
    given = value if np.iterable(value) else (value,)
    steps = tuple(whole("each of horizons", step, 1, longest) for step in given)
    require(0 < len(steps) == len(set(steps)), "horizons must be one or more distinct numbers")
    return steps


def _span(low: float, high: float) -> str:
    if high < math.inf:
        return f"from {low} to {high}"
    return f"of at least {low}" if low > -math.inf else ""


def by_row(values: Any) -> Any:
    """Input to iterate over. A data frame would give its columns, so it becomes an array."""
    return np.asarray(values) if hasattr(values, "columns") else values


def as_floats(values: ArrayLike, name: str = "values") -> NDArray[np.float64]:
    """Input as a writable, C-ordered float array. `None` and masked entries become NaN."""
    try:
        array = np.asanyarray(values)
        if type(array) is np.ndarray and array.dtype == np.float64 and array.flags.carray:
            return array
        if array.dtype.kind not in "biufO":
            raise TypeError(f"they are {array.dtype}")
        floats = array.astype(np.float64, order="C")
        return floats if type(floats) is np.ndarray else np.asarray(np.ma.filled(floats, np.nan), order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be real numbers: {error}") from None
