"""The one compile decorator, and the cache behind it."""

import hashlib
import io
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)

_SOURCE_ROOT = Path(__file__).parents[3]
_IMPORT = re.compile(rb"^from (neocort[\w.]*) import", re.MULTILINE)
_DIGEST_BYTES = hashlib.sha256().digest_size


@overload
def compiled(function: Function, /) -> Function: ...
@overload
def compiled(
    *, entry: bool = False, allocates: bool = False, inline: bool = True
) -> Callable[[Function], Function]: ...
def compiled(
    function: Any = None, /, *, entry: bool = False, allocates: bool = False, inline: bool = True
) -> Any:
    """Compile a function with Numba on first use.

    Args:
        entry: Python calls this function. It releases the GIL and is cached on disk. Without
            `entry`, only other compiled functions can call it, and they inline it.
        allocates: The function creates arrays. Without this it counts no references, which is
            what makes short functions free to call.
        inline: False suits a long function that is called from several places. Each copy of it
            would add seconds to the first run.
    """

    def decorate(function: Function) -> Function:
        dispatcher = numba.njit(
            nogil=entry,
            forceinline=inline and not entry,
            no_cpython_wrapper=not entry,
            no_cfunc_wrapper=True,
            error_model="numpy",
            pipeline_class=Compiler if entry else _InlineCompiler,
            _nrt=allocates,
        )(function)
        if entry:
            dispatcher._cache = _Cache(function)
        else:
            resolve = dispatcher.get_call_template
            dispatcher.get_call_template = lambda kinds, named: resolve(tuple(map(_widened, kinds)), named)
        return cast(Function, dispatcher)

    return decorate if function is None else decorate(function)


def _widened(kind: Any) -> Any:
    """Every integer argument is an int64, or each constant and width would compile its own copy."""
    return numba.int64 if isinstance(kind, numba.types.Integer) else numba.types.unliteral(kind)


class _InlineLibrary(JITCodeLibrary):
    """Code that is linked, optimised and assembled once, as part of an entry function.

    Numba would do all three again at each level of calls, which more than doubles the time to compile.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        pass

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """Its own code with all that it calls. Only an entry function asks."""
        module, reached = super()._get_module_for_linking().clone(), [self]
        for caller in reached:
            for library in caller._linking_libraries if isinstance(caller, _InlineLibrary) else ():
                if library not in reached:
                    reached.append(library)
                    module.link_in(JITCodeLibrary._get_module_for_linking(library), preserve=True)
        return module

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _InlineCompiler(Compiler):
    def __init__(self, typing_context: Any, target_context: Any, _: Any, *rest: Any) -> None:
        super().__init__(
            typing_context, target_context, _InlineLibrary(target_context.codegen(), "inline"), *rest
        )


class _Cache:
    """Numba's disk cache, keyed on all the source that a function can reach, and never required."""

    cache_path = None

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.disk: Any = None

    def load_overload(self, signature: Any, context: Any) -> Any:
        found = None
        with suppress(RuntimeError, OSError):  # RuntimeError: no cache folder is writable
            self.disk = FunctionCache(self.function)
            checked = "-checked" if numba.config.BOUNDSCHECK else ""
            self.disk._cache_file = _CacheFiles(
                self.disk.cache_path,
                self.disk._impl.filename_base + checked,
                _fingerprint(Path(self.function.__code__.co_filename)),
            )
            found = self.disk.load_overload(signature, context)
        if found is None:
            log.info("compiling %s", self.function.__qualname__, extra={"kept": self.disk is not None})
        return found

    def save_overload(self, signature: Any, result: Any) -> None:
        if self.disk is not None:
            with suppress(OSError):
                self.disk.save_overload(signature, result)


class _CacheFiles(IndexDataCacheFile):
    """Numba's index and data files, each ending in a digest. One that is damaged or stale counts as absent.

    Unchecked, a damaged file would be unpickled, and its machine code run.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        """A new index reuses the names of data files, which may then hold another signature's code."""
        stored_key, data = super().load(key) or (None, None)
        return data if stored_key == key else None

    def _load_index(self) -> Any:
        return super()._load_index() if self._is_whole(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if self._is_whole(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (content := io.BytesIO())
        with super()._open_for_write(path) as file:
            file.write(content.getvalue() + self._digest(content.getvalue()))

    def _is_whole(self, path: str) -> bool:
        try:
            content = Path(path).read_bytes()
        except OSError:
            return False
        return content[-_DIGEST_BYTES:] == self._digest(content[:-_DIGEST_BYTES])

    def _digest(self, content: bytes) -> bytes:
        return hashlib.sha256(self._source_stamp + numba.__version__.encode() + content).digest()


def _fingerprint(path: Path) -> bytes:
    """A digest of a file and of every neocort module that it imports, however indirectly."""
    reached, waiting = {path}, [path]
    while waiting:
        imported = _read(waiting.pop())[1] - reached
        reached |= imported
        waiting.extend(imported)
    return hashlib.sha256(b"".join(sorted(_read(file)[0] for file in reached))).digest()


@cache
def _read(path: Path) -> tuple[bytes, set[Path]]:
    """A file's digest and the files it imports. Importing from a package counts as all of it."""
    source = path.read_bytes()
    imported: set[Path] = set()
    for name in _IMPORT.findall(source):
        module = _SOURCE_ROOT.joinpath(*name.decode().split("."))
        imported.update(module.rglob("*.py") if module.is_dir() else [module.with_suffix(".py")])
    return hashlib.sha256(source).digest(), imported
