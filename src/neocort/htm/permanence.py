"""Permanences, which kernels hold as 16-bit integers so that learning is exact and vectorises."""

from typing import Any

from neocort.core.checks import real, require

ONE = 10_000
"""A permanence of 1. The smallest change is therefore 0.0001."""


def fixed(permanence: float) -> int:
    """A permanence from 0 to 1, as kernels hold it."""
    return round(permanence * ONE)


def permanence(name: str, value: Any, *, zero: bool = True) -> float:
    """A parameter that is a permanence, or a change in one."""
    number = real(name, value, 0, 1)
    require(fixed(number) > 0 or (zero and number == 0), f"{name} must be at least {1 / ONE}, not {value!r}")
    return number
