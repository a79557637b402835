"""A state's database: checksummed facts in SQLite, which gives the lock and the atomic commit."""

import json
import os
import sqlite3
import tempfile
import threading
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from neocort.core.atomic import UNSUPPORTED
from neocort.core.errors import NeocortError

NAME = "state.sqlite"

_APPLICATION = int.from_bytes(b"neoc")
_TABLE = "CREATE TABLE facts (kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, crc INT NOT NULL)"
_LOCK_SECONDS = 0.25
_FAILURES = (sqlite3.Error, UnicodeDecodeError)


class StateError(NeocortError):
    """State that cannot be used or saved: locked, damaged, from other settings, or on a full disk."""


class Ledger:
    """Lists of JSON values by kind and key. It is locked until it is closed, and only `commit` lasts."""

    def __init__(self, folder: Path, migrations: Sequence[Callable[[Path, "Ledger"], None]]) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        try:
            self._database = sqlite3.connect(folder / NAME, timeout=_LOCK_SECONDS, check_same_thread=False)
        except _FAILURES as error:
            raise self._explained(error) from None
        try:
            self._open(migrations)
        except BaseException:
            self.close()
            raise

    def _open(self, migrations: Sequence[Callable[[Path, "Ledger"], None]]) -> None:
        execute, newest = self.execute, len(migrations) + 1
        execute("PRAGMA locking_mode = EXCLUSIVE")
        execute("BEGIN EXCLUSIVE")
        application, version, check = (
            execute(f"PRAGMA {name}")[0][0] for name in ("application_id", "user_version", "integrity_check")
        )
        if application == 0 and not any(not file.name.startswith(NAME) for file in self._folder.iterdir()):
            for statement in (_TABLE, "CREATE INDEX lookup ON facts (kind, key)"):
                execute(statement)
            execute(f"PRAGMA application_id = {_APPLICATION}")
            version = 1
        elif application == _APPLICATION and version > newest:
            raise StateError(f"{self._folder}: has format version {version}, above {newest}; upgrade neocort")
        elif (application, check) != (_APPLICATION, "ok") or version < 1:
            raise self.damage(f"{NAME} is not whole")
        for reached, migrate in enumerate(migrations[version - 1 :], start=version + 1):
            migrate(self._folder, self)
            execute(f"PRAGMA user_version = {reached}")
        execute("COMMIT")
        execute("PRAGMA journal_mode = WAL")
        execute("PRAGMA synchronous = NORMAL")
        execute("PRAGMA wal_autocheckpoint = 0")  # It would hold up a live row. A durable commit does it.

    def get(self, kind: str, key: Any, default: Any = None) -> Any:
        """The value that `put` gave a key."""
        return next(iter(self.read(kind, key)), default)

    def read(self, kind: str, key: Any) -> list[Any]:
        """The values of a key, oldest first."""
        return [value for _, value in self._select("kind = ? AND key = ?", kind, json.dumps(key))]

    def read_all(self, kind: str) -> list[tuple[Any, Any]]:
        """The keys and values of a kind."""
        return self._select("kind = ?", kind)

    def has(self, kind: str) -> bool:
        """Whether there is any fact of a kind."""
        return bool(self.execute("SELECT 1 FROM facts WHERE kind = ? LIMIT 1", kind))

    def clear(self, kind: str) -> None:
        """Delete every fact of a kind."""
        self.execute("DELETE FROM facts WHERE kind = ?", kind)

    def add(self, kind: str, key: Any, value: Any) -> None:
        texts = kind, json.dumps(key), json.dumps(value)
        self.execute("INSERT INTO facts VALUES (?, ?, ?, ?)", *texts, _crc(*texts))

    def put(self, kind: str, key: Any, value: Any) -> None:
        """Replace a key's values with one, or with none if it is None."""
        self.execute("DELETE FROM facts WHERE kind = ? AND key = ?", kind, json.dumps(key))
        if value is not None:
            self.add(kind, key, value)

    def commit(self, *, durable: bool) -> None:
        """A commit is atomic and outlasts the process. A durable one also waits for the disk."""
        if self._database.in_transaction:
            self.execute("COMMIT")
        if durable:
            self.execute("PRAGMA wal_checkpoint")

    def rollback(self) -> None:
        if self._database.in_transaction:
            self.execute("ROLLBACK")

    def close(self) -> None:
        self._database.close()

    def damage(self, reason: object) -> StateError:
        return StateError(
            f"{self._folder}: is damaged ({reason}); restore a copy, or remove it to start anew"
        )

    def _select(self, condition: str, *arguments: str) -> list[tuple[Any, Any]]:
        rows = self.execute(f"SELECT * FROM facts WHERE {condition} ORDER BY rowid", *arguments)
        if any(_crc(kind, key, value) != crc for kind, key, value, crc in rows):
            raise self.damage("a checksum does not match")
        return [(json.loads(key), json.loads(value)) for _, key, value, _ in rows]

    def execute(self, statement: str, *arguments: Any) -> list[Any]:
        try:
            with self._lock:
                return self._database.execute(statement, arguments).fetchall()
        except _FAILURES as error:
            raise self._explained(error) from None

    def _explained(self, error: Exception) -> StateError:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_BUSY", "SQLITE_IOERR")) and not _has_locks(self._folder):
            return StateError(
                f"{self._folder}: is on a file system that has no locks; name a --state on a local disk"
            )
        if code.startswith("SQLITE_BUSY"):
            return StateError(f"{self._folder}: is in use by another process; let that one end")
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
            return StateError(f"{self._folder}: cannot be written: {error}")
        return self.damage(ascii(str(error)[:100]))


def _has_locks(folder: Path) -> bool:
    """SQLite says that a database is busy both if it is locked and if nothing there can be."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            if hasattr(os, "lockf"):
                os.lockf(probe.fileno(), os.F_TLOCK, 0)
    except OSError as error:
        return error.errno not in UNSUPPORTED
    return True


def _crc(*texts: object) -> int:
    return zlib.crc32("\n".join(map(str, texts)).encode())
