"""Who did what. Entries outlive their chats."""

from doctor.runtime.store.database import Database
from doctor.runtime.store.records import AuditEntry, now

# An action is named so until its outcome is known, and if it was refused.
REQUESTED, REFUSED = "-requested", "-refused"
ARCHIVE_REQUESTED = f"archive{REQUESTED}"


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(
        self,
        actor: str,
        action: str,
        chat_key: str | None = None,
        thread_id: str | None = None,
        subject: str | None = None,
        host_id: str | None = None,
        outcome: str = "ok",
    ) -> int:
        """Add an entry. Returns its id."""
        outcome = "unknown" if action.endswith(REQUESTED) else outcome
        entry = AuditEntry(now(), actor, action, chat_key, thread_id, subject, host_id, outcome)
        with self._database.transaction() as sql:
            cursor = sql.execute("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", entry)
        assert cursor.lastrowid
        return cursor.lastrowid

    def settle(
        self, entry_id: int, action: str | None, outcome: str = "ok", thread_id: str | None = None
    ) -> None:
        """Turn an intent into the action that was taken, or withdraw it if none was."""
        with self._database.transaction() as sql:
            if action:
                changes = "action = ?, outcome = ?, thread_id = coalesce(?, thread_id)"
                sql.execute(
                    f"UPDATE audit SET {changes} WHERE id = ?",
                    (action, outcome, thread_id, entry_id),
                )
            else:
                sql.execute("DELETE FROM audit WHERE id = ?", (entry_id,))

    def newest(self, limit: int, offset: int = 0) -> list[AuditEntry]:
        sql = f"SELECT {', '.join(AuditEntry._fields)} FROM audit ORDER BY id DESC LIMIT ? OFFSET ?"
        return [AuditEntry(*row) for row in self._database.query(sql, limit, offset)]
