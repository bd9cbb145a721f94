"""The SQLite file: private, in WAL mode, migrated on opening, and shared between processes."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from doctor.findings import CannotRun
from doctor.runtime.state_files import exclusively, make_private_folder, unusable
from doctor.runtime.store.schema import MIGRATIONS
from doctor.system import require_posix

BUSY_SECONDS = 10
# On macOS only fullfsync flushes the drive's cache. Other systems ignore it.
_PRAGMAS = ("fullfsync = ON", "journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON")


class Database:
    """The file is made by the first write. Until then every query finds nothing."""

    def __init__(self, path: Path, migrations: Sequence[Sequence[str]] = MIGRATIONS) -> None:
        self.path = path
        self._migrations = migrations
        self._connection: sqlite3.Connection | None = None
        self._durable = True
        self._after_commit: list[Callable[[], None]] = []

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._explaining():
            if self._connection is None and not self.path.exists():
                return []
            return self._open().execute(sql, values).fetchall()

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on the disk once the outermost block ends. Never await inside.

        One that is not `durable` outlasts a crash of this process, but maybe not a power cut.
        """
        require_posix()
        with self._explaining():
            connection = self._open()
            if connection.in_transaction:
                yield connection
                return
            if durable != self._durable:
                connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                self._durable = durable
            callbacks = self._after_commit = []
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                # Another process may have upgraded the file since we opened it.
                self._version(connection)
                yield connection
        for callback in callbacks:
            callback()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """The queries inside see nothing that another process writes meanwhile."""
        self.query("BEGIN")
        try:
            yield
        finally:
            self.query("COMMIT")

    def after_commit(self, callback: Callable[[], None]) -> None:
        """Call it once the current transaction has taken effect, if it does."""
        self._after_commit.append(callback)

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
                connection = sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)
                try:
                    self._prepare(connection)
                except BaseException:
                    connection.close()
                    raise
            self._connection, self._durable = connection, True
        return self._connection

    def _prepare(self, connection: sqlite3.Connection) -> None:
        version = self._version(connection)
        for pragma in _PRAGMAS:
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
