"""`Struct`: a model's numbers and NumPy arrays, which Python and compiled code share in place."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Annotated, Any, ClassVar, TypeVar, cast, dataclass_transform

import numpy as np
from numba import from_dtype, types
from numpy.typing import DTypeLike, NDArray

from neocort.core.arrays import Arrays, Bytes
from neocort.core.errors import ModelFileError
from neocort.core.jit.pointers import StructTupleType, StructType

Value = TypeVar("Value")

Count = Annotated[int, "count"]
"""An integer field that counts up from 0. `Struct.restore` refuses one that is negative or could overflow."""

MAX_COUNT = 2**62

_CACHE_LINE = 64


def aligned(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape if isinstance(shape, tuple) else (shape,)) * np.dtype(dtype).itemsize
    block = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -block.ctypes.data % _CACHE_LINE
    return np.ndarray(shape, dtype, block, start)


def fresh(make: Callable[..., Value], *arguments: Any) -> Value:
    """The default of a field that is no number: each struct gets its own `make(*arguments)`."""
    return cast(Value, partial(make, *arguments))


def verify(condition: Any, what: str) -> None:
    """Refuse stored state unless `condition` holds everywhere."""
    if not np.all(condition):
        raise ModelFileError(f"its {what} is not valid")


def take(arrays: Arrays, name: str, dtype: DTypeLike, shape: tuple[int | None, ...]) -> NDArray[Any]:
    """The stored array of this name, type and shape. `None` in `shape` allows any length."""
    if name not in arrays:
        raise ModelFileError(f"it lacks the array {name}")
    array = arrays[name]
    verify(array.dtype == dtype and array.ndim == len(shape), name)
    verify([wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)], name)
    return array


def json_array(value: Any) -> Bytes:
    """Plain data as an array, for a model file."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


@contextmanager
def taking_json(arrays: Arrays, name: str, what: str) -> Iterator[Any]:
    """What `json_array` was given. If it cannot be parsed, or the block cannot use it, it is refused."""
    try:
        yield json.loads(take(arrays, name, np.uint8, (None,)).tobytes())
    except (ValueError, TypeError, OverflowError, RecursionError):
        raise ModelFileError(f"its {what} is not valid") from None


@dataclass_transform(kw_only_default=True, eq_default=False)
class Struct:
    """Annotated fields that a compiled function reads and writes as attributes, through one argument.

    A field is an `int`, a `Count`, a `float`, a C-ordered array, a struct, or a tuple of like structs.
    Python may replace any field with another of its type; compiled code may assign only numbers.
    """

    stored: ClassVar[tuple[str, ...]] = ()
    """The fields that a model file holds. The rest follow from these and the parameters."""

    resizable: ClassVar[tuple[tuple[str, int], ...]] = ()
    """Each stored array that grows, with an axis whose length the file decides."""

    _numbers: ClassVar[dict[str, "_Number"]]
    _references: ClassVar[list[str]]

    def __init__(self, **fields: Any) -> None:
        cls: Any = type(self)
        names = cls._references
        references = {name: fields[name] if name in fields else getattr(cls, name)() for name in names}
        numba_type, slots = _layout(cls, tuple(map(_kind, references.values())))
        table = np.zeros(slots, np.int64)
        vars(self).update(
            _numba_type_=numba_type,
            _address=table.ctypes.data,
            _integers=table.data,
            _floats=table.view(np.float64).data,
        )
        for name, value in references.items():
            self._point_to(name, value)
        for name, number in cls._numbers.items():
            number.__set__(self, fields.get(name, number.default))

    def __init_subclass__(cls) -> None:
        cls._numbers = {
            name: _Number(name, "_floats" if annotation is float else "_integers", getattr(cls, name, None))
            for name, annotation in cls.__annotations__.items()
            if annotation in (int, Count, float)
        }
        cls._references = [name for name in cls.__annotations__ if name not in cls._numbers]
        for name, number in cls._numbers.items():
            setattr(cls, name, number)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._numbers:
            self._numbers[name].__set__(self, value)
        elif _kind(value) == _kind(vars(self)[name]):
            self._point_to(name, value)
        else:
            raise TypeError(f"{name} must stay a {vars(self)['_numba_type_'].fields[name][0]}")

    def _point_to(self, name: str, value: Any) -> None:
        """Hold an array, a struct or a tuple of structs, and write in the table where it is."""
        own = vars(self)
        if isinstance(value, np.ndarray):
            words = (value.ctypes.data, *value.shape)
        elif isinstance(value, Struct):
            words = (vars(value)["_address"],)
        else:
            own[f"_{name}_table"] = table = np.array(
                [len(value), *(item._address for item in value)], np.int64
            )
            words = (table.ctypes.data,)
        for slot, word in enumerate(words, own["_numba_type_"].fields[name][1]):
            own["_integers"][slot] = word
        own[name] = value

    def __reduce__(self) -> Any:
        raise TypeError("a struct holds addresses: copy or pickle its model instead")

    @property
    def nbytes(self) -> int:
        """The bytes in every array that this struct reaches."""
        held = map(vars(self).__getitem__, self._references)
        return sum(sum(part.nbytes for part in each) if type(each) is tuple else each.nbytes for each in held)

    def export(self) -> Arrays:
        """The stored fields as named arrays. A nested struct's names are prefixed with its own."""
        arrays: Arrays = {}
        for name in self.stored:
            for path, part in self._parts(name):
                if isinstance(part, Struct):
                    arrays |= {f"{path}.{inner}": array for inner, array in part.export().items()}
                else:
                    arrays[path] = np.array(part)
        return arrays

    def restore(self, arrays: Arrays) -> None:
        """Take back what `export` gave, and `validate` it."""
        for name in self.stored:
            for path, part in self._parts(name):
                if isinstance(part, Struct):
                    prefix = f"{path}."
                    part.restore(
                        {k.removeprefix(prefix): a for k, a in arrays.items() if k.startswith(prefix)}
                    )
                elif free := [axis for field, axis in self.resizable if field == name]:
                    shape = tuple(None if axis in free else size for axis, size in enumerate(part.shape))
                    setattr(self, name, take(arrays, path, part.dtype, shape).copy())
                elif isinstance(part, np.ndarray):
                    part[...] = take(arrays, path, part.dtype, part.shape)
                else:
                    number = take(arrays, path, np.array(part).dtype, ()).item()
                    if type(self).__annotations__[name] == Count:
                        verify(0 <= number < MAX_COUNT, f"count of {name}")
                    setattr(self, name, number)
        self.validate()

    def validate(self) -> None:
        """After `restore`, a subclass verifies each index here, and derives what is not stored."""

    def _parts(self, name: str) -> Iterator[tuple[str, Any]]:
        value = getattr(self, name)
        if isinstance(value, tuple):
            yield from ((f"{name}.{place}", item) for place, item in enumerate(value))
        else:
            yield name, value


class Checkpoint:
    """A struct as it is now, to go back to. It is far quicker than a snapshot, and cannot be saved."""

    def __init__(self, struct: Struct) -> None:
        self._fields: list[tuple[dict[str, Any], dict[str, Any]]] = []
        self._contents: list[tuple[Any, Any]] = []
        self._keep(struct)

    def _keep(self, struct: Struct) -> None:
        own = vars(struct)
        self._fields.append((own, own.copy()))
        self._contents.append((own["_integers"].obj, own["_integers"].obj.copy()))
        for value in own.values():
            if isinstance(value, np.ndarray):
                self._contents.append((value, value.copy()))
            elif isinstance(value, (Struct, tuple)):
                for part in value if isinstance(value, tuple) else (value,):
                    self._keep(part)

    def go_back(self) -> None:
        """Undo every change since, arrays that were replaced included."""
        for own, fields in self._fields:
            own.update(fields)
        for array, contents in self._contents:
            array[...] = contents


class _Number:
    """A field that lives in the struct's table. On the class, it is the field's default."""

    def __init__(self, name: str, slots: str, default: float | None) -> None:
        self.name, self.slots, self.default = name, slots, default

    def __get__(self, struct: Any, _: type) -> Any:
        if struct is None:
            return self.default
        return getattr(struct, self.slots)[struct._numba_type_.fields[self.name][1]]

    def __set__(self, struct: Any, value: float) -> None:
        getattr(struct, self.slots)[struct._numba_type_.fields[self.name][1]] = value


def _kind(value: Any) -> Any:
    """A struct's Numba type, or that of a tuple of them. An array's dtype and dimensions compare faster."""
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise TypeError("a struct's arrays are C-ordered")
        return value.dtype, value.ndim
    if isinstance(value, Struct):
        return vars(value)["_numba_type_"]
    (item,) = set(map(_kind, value))
    return StructTupleType(item)


@cache
def _layout(cls: Any, kinds: tuple[Any, ...]) -> tuple[StructType, int]:
    fields, slots, found = {}, 0, dict(zip(cls._references, kinds, strict=True))
    for name, annotation in cls.__annotations__.items():
        kind = found.get(name, types.float64 if annotation is float else types.int64)
        kind = types.Array(from_dtype(kind[0]), kind[1], "C") if isinstance(kind, tuple) else kind
        fields[name] = (kind, slots)
        slots += 1 + getattr(kind, "ndim", 0)
    return StructType(cls.__name__, fields), slots
