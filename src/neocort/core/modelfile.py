"""The model file: a NumPy `.npz` archive of named arrays and a JSON header."""

import hashlib
import json
import os
import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from neocort.core.arrays import Arrays
from neocort.core.atomic import replacing
from neocort.core.errors import ModelFileError
from neocort.core.migrations import Description, require_known

_HEADER = "neocort.json"

# Under NumPy 2.0 and 2.1, release 0.1 stored this argument of `savez` as an array, outside the checksum.
_STRAY_MEMBER = "allow_pickle"

# NumPy parses each array's header with `ast`, which some Python 3.11 releases cannot do on two threads.
_parsing = threading.Lock()


def write_model(path: str | os.PathLike[str], description: Description, arrays: Arrays) -> None:
    """Replace `path` atomically with a snapshot: a JSON description, which has its version, and arrays."""
    numbers = {name: array.item() for name, array in arrays.items() if _is_number(array)}
    members: dict[str, Any] = {name: array for name, array in arrays.items() if name not in numbers}
    model = dict(description)
    header = {"version": model.pop("version"), "model": model, "numbers": numbers}
    header["sha256"] = _checksum(header, members)
    members[_HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with replacing(path) as file:
        np.savez(file, **members)


def read_model(path: str | os.PathLike[str]) -> tuple[Description, Arrays]:
    """What `write_model` wrote, once its version and checksum are verified."""
    with Path(path).open("rb") as file:
        try:
            with _parsing, NpzFile(file, allow_pickle=False) as archive:
                if any(member.compress_type for member in archive.zip.infolist()):  # type: ignore[union-attr]
                    raise ValueError("it is compressed")  # and so could unpack to any size
                arrays = {name: np.asarray(archive[name]) for name in archive if name != _STRAY_MEMBER}
            header = json.loads(arrays.pop(_HEADER).tobytes())
            version = header["version"]
            numbers = {name: np.array(number) for name, number in header.get("numbers", {}).items()}
        except Exception as error:  # damage surfaces from zipfile and NumPy as a dozen unrelated types
            raise ModelFileError(f"it is truncated, damaged, or not a neocort model ({error})") from None
    require_known(version)
    if header.pop("sha256", None) != _checksum(header, arrays):
        raise ModelFileError("its checksum does not match, so it was altered after it was saved")
    if not isinstance(model := header.get("model"), dict):
        raise ModelFileError("it holds no model")
    return model | {"version": version}, arrays | numbers


def _is_number(array: NDArray[Any]) -> bool:
    """Lone numbers go in the header, since each member of the archive takes time to write and read."""
    return array.ndim == 0 and array.dtype in (np.int64, np.float64)


def _checksum(header: Any, arrays: Arrays) -> str:
    layout = [(name, arrays[name].dtype.str, arrays[name].shape) for name in sorted(arrays)]
    digest = hashlib.sha256(json.dumps([header, layout], sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
