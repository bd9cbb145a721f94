"""Who did what. Entries outlive their chats."""

from doctor.runtime.store.database import Database
from doctor.runtime.store.records import AuditEntry, now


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
    ) -> None:
        entry = AuditEntry(now(), actor, action, chat_key, thread_id, subject)
        with self._database.transaction() as sql:
            sql.execute("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?)", entry)

    def newest(self, limit: int, offset: int = 0) -> list[AuditEntry]:
        sql = f"SELECT {', '.join(AuditEntry._fields)} FROM audit ORDER BY id DESC LIMIT ? OFFSET ?"
        return [AuditEntry(*row) for row in self._database.query(sql, limit, offset)]
