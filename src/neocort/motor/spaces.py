"""Discrete spaces, and the numbers from 0 by which an agent knows their members."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from neocort.core.arrays import Integers
from neocort.core.checks import is_sequence, require, whole
from neocort.core.errors import InputError
from neocort.core.extras import needing

Member = int | tuple[int, ...]

_FURTHEST_START = 2**53


@dataclass(frozen=True)
class Space:
    """Whole numbers from `first` on, `sizes` of them. With tuples, a member is a tuple of such numbers."""

    sizes: Member
    first: Member

    @classmethod
    def checked(cls, name: str, sizes: Any, first: Any) -> "Space":
        """From a model's parameters, of which `name` is the one that gives the sizes."""
        start = f"first_{name.removesuffix('s')}"
        if not is_sequence(sizes):
            return cls(whole(name, sizes, 1), whole(start, first, -_FURTHEST_START, _FURTHEST_START))
        firsts = first if is_sequence(first) else [first] * len(sizes)
        require(0 < len(sizes) == len(firsts) <= 32, f"{name} and {start} must have one length, from 1 to 32")
        return cls(
            tuple(whole(name, size, 1) for size in sizes),
            tuple(whole(start, each, -_FURTHEST_START, _FURTHEST_START) for each in firsts),
        )

    @classmethod
    def of(cls, space: Any, name: str) -> "Space":
        """From Gymnasium's `Discrete`, a flat `MultiDiscrete`, or a `Tuple` of `Discrete`."""
        with needing("gymnasium"):
            from gymnasium.spaces import Discrete, MultiDiscrete, Tuple

        if isinstance(space, Discrete):
            return cls(int(space.n), int(space.start))
        if isinstance(space, MultiDiscrete) and space.nvec.ndim == 1:
            return cls(tuple(space.nvec.tolist()), tuple(space.start.tolist()))
        parts = [part for part in space if isinstance(part, Discrete)] if isinstance(space, Tuple) else []
        if parts and len(parts) == len(space):
            return cls(tuple(int(part.n) for part in parts), tuple(int(part.start) for part in parts))
        raise InputError(f"the environment's {name} must be discrete, not {space}")

    @property
    def count(self) -> int:
        """How many members there are."""
        return self.sizes if isinstance(self.sizes, int) else math.prod(self.sizes)

    def numbers(self, members: Any, name: str) -> Integers:
        """The number of each of a sequence of members."""
        shape = np.shape(self.sizes)
        try:
            given = np.asarray(members)
        except ValueError:
            given = np.asarray(None)
        if given.shape == (0,):
            return np.zeros(0, np.int64)
        if given.dtype.kind not in "biuf" or not given.ndim or given.shape[1:] != shape:
            form = f"{shape[0]} whole numbers" if shape else "a whole number"
            raise InputError(f"each {name} must be {form}")
        places = given.astype(np.float64).reshape(len(given), -1) - self.first
        valid = ((places >= 0) & (places < self.sizes) & (places == np.floor(places))).all(axis=1)
        if not valid.all():
            span = f"from {self.first} to {self.member(self.count - 1)}"
            raise InputError(f"each {name} must be whole and {span}, not {given[~valid][0].tolist()}")
        return np.asarray(np.ravel_multi_index(tuple(places.astype(np.int64).T), np.atleast_1d(self.sizes)))

    def number(self, member: Any, name: str) -> int:
        """The number of one member."""
        if isinstance(self.first, int) and isinstance(member, int | np.integer):
            number = int(member) - self.first
            if 0 <= number < self.count:
                return number
        elif isinstance(member, tuple) and all(isinstance(part, int | np.integer) for part in member):
            return _tuple_number(self, member, name)
        return int(self.numbers([member], name)[0])

    def member(self, number: int) -> Any:
        """The member that has a number."""
        if isinstance(self.first, int):
            return int(number) + self.first
        return tuple(np.add(np.unravel_index(number, self.sizes), self.first).tolist())


@lru_cache(maxsize=2**14)
def _tuple_number(space: Space, member: tuple[int, ...], name: str) -> int:
    return int(space.numbers([member], name)[0])
