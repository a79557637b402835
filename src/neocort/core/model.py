"""The contract that every model keeps."""

import dataclasses
import inspect
import os
import threading
from functools import cached_property
from importlib import import_module
from typing import Any, ClassVar, Generic, TypeVar

from neocort.core.arrays import Arrays
from neocort.core.errors import ModelFileError
from neocort.core.jit.struct import Struct
from neocort.core.migrations import Description, migrate, present_version
from neocort.core.modelfile import read_model, write_model
from neocort.core.threads import ONE_AT_A_TIME

State = TypeVar("State", bound=Struct)


@dataclasses.dataclass(frozen=True, eq=False)
class Parameters:
    """A frozen dataclass whose fields are validated when it is made, and that a model file can hold."""

    _output_is_checked: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        """Refuse a subclass that redefines a property or computes a parameter: kernels trust such sizes."""
        super().__init_subclass__(**options)
        ours = _our_class(cls)
        if ours is cls or ours._output_is_checked:
            return
        parameters = {field.name for field in dataclasses.fields(ours)}
        for name in dir(cls):
            given, own = inspect.getattr_static(cls, name, None), inspect.getattr_static(ours, name, None)
            replaced = given is not own and isinstance(own, property | cached_property)
            if replaced or (name in parameters and inspect.isdatadescriptor(given)):
                raise TypeError(f"{cls.__name__} cannot override {name}, which {ours.__name__} relies on")

    def __post_init__(self) -> None:
        vars(self).update(self._checked())

    def _checked(self) -> dict[str, Any]:
        """Refuse impossible parameters, and return the others as plain Python values."""
        raise NotImplementedError


def _our_class(kind: type[Parameters]) -> type[Parameters]:
    """The class itself, or for a user's subclass the nearest of neocort's."""
    return next(cls for cls in kind.__mro__ if cls.__module__.startswith("neocort."))


class Model(Parameters, Generic[State]):
    """Parameters, with the state that learning changes.

    A model's dataclass fields are its parameters, so `dataclasses.replace(model)` is a new model
    that has learned nothing. Saving, pickling and copying all keep what it has learned.
    """

    state: State
    """The arrays that the kernels work on. Their layout is not part of the public interface."""

    lock: threading.RLock
    """Held while a kernel runs, since kernels release the GIL."""

    def __post_init__(self) -> None:
        super().__post_init__()
        with ONE_AT_A_TIME:
            vars(self).update(lock=threading.RLock(), state=self._new_state())

    def _new_state(self) -> State:
        raise NotImplementedError

    def _export(self) -> Arrays:
        return self.state.export()

    def _restore(self, arrays: Arrays) -> None:
        self.state.restore(arrays)

    @property
    def nbytes(self) -> int:
        """The bytes that the model's arrays take now."""
        return self.state.nbytes

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, which `neocort.load` reads. A failure leaves an older file whole."""
        write_model(path, *self.snapshot())

    def snapshot(self) -> tuple[Description, Arrays]:
        """The parameters and the format's version as JSON data, and a copy of the state, for `rebuild`."""
        with self.lock:
            return _describe(self) | {"version": present_version()}, self._export()

    def __reduce__(self) -> tuple[Any, ...]:
        return rebuild, self.snapshot()


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model of any class from the file that its `save` wrote.

    Raises:
        ModelFileError: The file is truncated, altered, or from a newer release.
    """
    try:
        return rebuild(*read_model(path))
    except ModelFileError as error:
        raise ModelFileError(f"cannot load {os.fspath(path)}: {error}") from None


def rebuild(description: Description, arrays: Arrays) -> Any:
    """The model that a `snapshot` was taken of, in any version of the format, after checking all of it.

    Pickles call this function by its name and module. Those of format 1 state no version.
    """
    description, arrays = migrate(description, arrays, description.get("version", 1))
    try:
        model = _construct(description)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise ModelFileError(f"its parameters are not valid: {error}") from None
    if not isinstance(model, Model):
        raise ModelFileError("it holds no model")
    model._restore(arrays)
    return model


def _describe(value: Any) -> Any:
    if isinstance(value, Parameters):
        ours = _our_class(type(value))
        fields = {field.name: _describe(getattr(value, field.name)) for field in dataclasses.fields(ours)}
        return {"class": f"{ours.__module__.split('.')[1]}.{ours.__name__}", "parameters": fields}
    return [_describe(item) for item in value] if isinstance(value, tuple) else value


def _construct(description: Any) -> Any:
    if isinstance(description, dict):
        parameters = dict(description["parameters"])
        return _find(str(description["class"]))(**{k: _construct(v) for k, v in parameters.items()})
    return tuple(map(_construct, description)) if isinstance(description, list) else description


def _find(name: str) -> type[Parameters]:
    """The class that one of neocort's packages exports under a name such as `htm.SpatialPooler`."""
    package, _, member = name.partition(".")
    try:
        found = getattr(import_module(f"neocort.{package}"), member) if package.isalpha() else None
    except (ModuleNotFoundError, AttributeError):
        found = None
    if not (isinstance(found, type) and issubclass(found, Parameters)):
        raise ModelFileError(f"it holds a {name}, which this release of neocort does not know")
    return found
