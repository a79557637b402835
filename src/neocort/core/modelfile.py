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

from neocort.core.atomic import replacing
from neocort.core.errors import ModelFileError

VERSION = 1

_HEADER = "neocort.json"

# NumPy parses each array's header with `ast`, which some Python 3.11 releases cannot do on two threads.
_parsing = threading.Lock()


def write_model(path: str | os.PathLike[str], description: Any, arrays: dict[str, NDArray[Any]]) -> None:
    """Replace `path` atomically with a JSON description and its arrays."""
    numbers = {name: array.item() for name, array in arrays.items() if _is_number(array)}
    members: dict[str, Any] = {name: array for name, array in arrays.items() if name not in numbers}
    header = {"version": VERSION, "model": description, "numbers": numbers}
    header["sha256"] = _checksum(header, members)
    members[_HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **members)


def read_model(path: str | os.PathLike[str]) -> tuple[Any, dict[str, NDArray[Any]]]:
    """What `write_model` wrote, once its version and checksum are verified."""
    with Path(path).open("rb") as file:
        try:
            with _parsing, NpzFile(file, allow_pickle=False) as archive:
                if any(member.compress_type for member in archive.zip.infolist()):  # type: ignore[union-attr]
                    raise ValueError("it is compressed")  # and so could unpack to any size
                arrays = {name: np.asarray(archive[name]) for name in archive}
            header = json.loads(arrays.pop(_HEADER).tobytes())
            version = int(header["version"])
            numbers = {name: np.array(number) for name, number in header.get("numbers", {}).items()}
        except Exception as error:  # damage surfaces from zipfile and NumPy as a dozen unrelated types
            raise ModelFileError(f"it is truncated, damaged, or not a neocort model ({error})") from None
    if version > VERSION:
        raise ModelFileError(f"it has format version {version}, newer than {VERSION}: upgrade neocort")
    if version != VERSION or header.pop("sha256", None) != _checksum(header, arrays):
        raise ModelFileError("its checksum does not match, so it was altered after it was saved")
    return header.get("model"), arrays | numbers


def _is_number(array: NDArray[Any]) -> bool:
    """Lone numbers go in the header, since each member of the archive takes time to write and read."""
    return array.ndim == 0 and array.dtype in (np.int64, np.float64)


def _checksum(header: Any, arrays: dict[str, NDArray[Any]]) -> str:
    layout = [(name, arrays[name].dtype.str, arrays[name].shape) for name in sorted(arrays)]
    digest = hashlib.sha256(json.dumps([header, layout], sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
