"""A state's database: checksummed facts in SQLite, which gives the lock and the atomic commit."""

import json
import sqlite3
import threading
import zlib
from pathlib import Path
from typing import Any

from neocort.core.errors import NeocortError

VERSION = 1
NAME = "state.sqlite"

_APPLICATION = int.from_bytes(b"neoc")
_TABLE = "CREATE TABLE facts (kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, crc INT NOT NULL)"
_LOCK_SECONDS = 0.25
_FAILURES = (sqlite3.Error, UnicodeDecodeError)


class StateError(NeocortError):
    """State that cannot be used or saved: locked, damaged, from other settings, or on a full disk."""


class Ledger:
    """Lists of JSON values by kind and key. It is locked until it is closed, and only `commit` lasts."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        try:
            self._database = sqlite3.connect(folder / NAME, _LOCK_SECONDS, check_same_thread=False)
        except _FAILURES as error:
            raise self._explained(error) from None
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        execute = self._execute
        execute("PRAGMA locking_mode = EXCLUSIVE")
        execute("BEGIN EXCLUSIVE")
        application, version, check = (
            execute(f"PRAGMA {name}")[0][0] for name in ("application_id", "user_version", "integrity_check")
        )
        if application == 0 and not any(not file.name.startswith(NAME) for file in self._folder.iterdir()):
            for statement in (_TABLE, "CREATE INDEX lookup ON facts (kind, key)"):
                execute(statement)
            execute(f"PRAGMA application_id = {_APPLICATION}")
            execute(f"PRAGMA user_version = {VERSION}")
        elif application == _APPLICATION and version > VERSION:
            raise StateError(
                f"{self._folder}: has format version {version}, above {VERSION}; upgrade neocort"
            )
        elif (application, version, check) != (_APPLICATION, VERSION, "ok"):
            raise self.damage(f"{NAME} is not whole")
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

    def add(self, kind: str, key: Any, value: Any) -> None:
        texts = kind, json.dumps(key), json.dumps(value)
        self._execute("INSERT INTO facts VALUES (?, ?, ?, ?)", *texts, _crc(*texts))

    def put(self, kind: str, key: Any, value: Any) -> None:
        """Replace a key's values with one, or with none if it is None."""
        self._execute("DELETE FROM facts WHERE kind = ? AND key = ?", kind, json.dumps(key))
        if value is not None:
            self.add(kind, key, value)

    def commit(self, *, durable: bool) -> None:
        """A commit is atomic and outlasts the process. A durable one also waits for the disk."""
        if self._database.in_transaction:
            self._execute("COMMIT")
        if durable:
            self._execute("PRAGMA wal_checkpoint")

    def rollback(self) -> None:
        if self._database.in_transaction:
            self._execute("ROLLBACK")

    def close(self) -> None:
        self._database.close()

    def damage(self, reason: object) -> StateError:
        return StateError(
            f"{self._folder}: is damaged ({reason}); restore a copy, or remove it to start anew"
        )

    def _select(self, condition: str, *arguments: str) -> list[tuple[Any, Any]]:
        rows = self._execute(f"SELECT * FROM facts WHERE {condition} ORDER BY rowid", *arguments)
        if any(_crc(kind, key, value) != crc for kind, key, value, crc in rows):
            raise self.damage("a checksum does not match")
        return [(json.loads(key), json.loads(value)) for _, key, value, _ in rows]

    def _execute(self, statement: str, *arguments: Any) -> list[Any]:
        try:
            with self._lock:
                return self._database.execute(statement, arguments).fetchall()
        except _FAILURES as error:
            raise self._explained(error) from None

    def _explained(self, error: Exception) -> StateError:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith("SQLITE_BUSY"):
            return StateError(f"{self._folder}: is in use by another process; let that one end")
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
            return StateError(f"{self._folder}: cannot be written: {error}")
        return self.damage(ascii(str(error)[:100]))


def _crc(*texts: object) -> int:
    return zlib.crc32("\n".join(map(str, texts)).encode())
