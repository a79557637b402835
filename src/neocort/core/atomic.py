"""Replacing a file so that readers see the old content or the new, never a part."""

import errno
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl

UNSUPPORTED = {errno.EINVAL, errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP}
"""How a file system, such as a network share or a mounted bucket, says that it has no locks or no `fsync`."""

_DRAFT = re.compile(r"\.[0-9a-f]{16}\.part")
_ABANDONED_SECONDS = 24 * 3600


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` if the block succeeds, and vanishes if not."""
    target = Path(path).resolve()
    _clear_drafts_once(target.parent)
    with naming_failure(path), _draft_beside(target) as draft:
        with draft.open("wb") as file:
            with suppress(OSError):  # There may be no target, and some file systems have no modes.
                shutil.copymode(target, draft)
            yield file
            file.flush()
            sync(file.fileno())
        draft.replace(target)


@contextmanager
def naming_failure(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put this path in an OS error that names no file, or only a draft."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or _DRAFT.search(str(error.filename))):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise


def sync(descriptor: int) -> None:
    """Wait until a file is on the disk, if its file system can tell."""
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in UNSUPPORTED:
            raise


def sync_folder(folder: Path) -> None:
    """Make the names of a folder's new files outlast a power cut, if a folder can be opened for that."""
    with suppress(PermissionError), naming_failure(folder):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


def clear_drafts(folder: Path) -> None:
    """Delete the drafts that killed processes left. A draft in use is locked, or without locks is recent."""
    with suppress(OSError):
        for draft in [folder / name for name in os.listdir(folder) if _DRAFT.fullmatch(name)]:  # noqa: PTH208
            with suppress(OSError), _locked(draft, wait=False) as locked:
                if locked or time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                    draft.unlink()


_clear_drafts_once = cache(clear_drafts)  # A fleet saves thousands of files in one folder.


@contextmanager
def _draft_beside(target: Path) -> Iterator[Path]:
    while True:
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        draft.touch(exist_ok=False)
        try:
            with _locked(draft, wait=True):
                if draft.exists():  # Another process may have cleared it before it was locked.
                    yield draft
                    return
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _locked(path: Path, wait: bool) -> Iterator[bool]:
    """Lock a file, and tell whether there are locks. Without `wait`, one in use raises BlockingIOError."""
    if sys.platform == "win32":
        yield False
        return
    with path.open("ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            locked = True
        except OSError as error:
            if error.errno not in UNSUPPORTED:
                raise
            locked = False
        yield locked
