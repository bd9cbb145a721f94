"""The SQLite file: private, in WAL mode, migrated on opening, and shared between processes."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from doctor.findings import CannotRun
from doctor.runtime.state_files import make_private_folder, unusable
from doctor.runtime.store.locks import exclusively
from doctor.runtime.store.schema import MIGRATIONS

BUSY_SECONDS = 10


class Database:
    """The file is made by the first write. Until then every query finds nothing."""

    def __init__(self, path: Path, migrations: Sequence[Sequence[str]] = MIGRATIONS) -> None:
        self.path = path
        self._migrations = migrations
        self._connection: sqlite3.Connection | None = None

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._explaining():
            if self._connection is None and not self.path.exists():
                return []
            return self._open().execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on the disk once the outermost block ends. Never await inside."""
        with self._explaining():
            connection = self._open()
            if connection.in_transaction:
                yield connection
                return
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                # Another process may have upgraded the file since we opened it.
                self._version(connection)
                yield connection

    def verify(self) -> None:
        """Reads the whole file, and raises if it is damaged."""
        if self.query("PRAGMA quick_check(1)") not in ([], [("ok",)]):
            raise self._unusable("it is damaged")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            make_private_folder(self.path.parent)
            # SQLite does not wait its turn when it switches to WAL, so openers queue here.
            with exclusively(self.path.with_suffix(".lock")):
                if not self.path.exists():
                    os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
                connection = sqlite3.connect(self.path, BUSY_SECONDS, isolation_level=None)
                try:
                    self._prepare(connection)
                except BaseException:
                    connection.close()
                    raise
            self._connection = connection
        return self._connection

    def _prepare(self, connection: sqlite3.Connection) -> None:
        version = self._version(connection)
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")
        for number, statements in enumerate(self._migrations[version:], version + 1):
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                for statement in statements:
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {number}")

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(self._migrations):
            message = "A newer codex-doctor wrote the chats' database."
            raise unusable(self.path, message, "Upgrade codex-doctor.")
        return version

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise self._unusable(str(error)) from None
        except OSError as error:
            raise self._unusable(str(error.strerror)) from None

    def _unusable(self, cause: str) -> CannotRun:
        hint = (
            "Check the disk and the file's permissions. If the file is damaged, move it aside: "
            "Codex still has each chat's thread."
        )
        return unusable(self.path, f"The chats' database cannot be used: {cause}.", hint)
