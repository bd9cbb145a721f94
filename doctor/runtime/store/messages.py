"""The tables of messages and runs.

A run gets both of its messages when it is accepted, the reply still empty. So replies follow their
questions in the history, however many messages were queued meanwhile.
"""

from collections.abc import Iterable

from doctor.runtime.store.database import Database
from doctor.runtime.store.records import Message, Role, Run, now

_MESSAGE = ", ".join(Message._fields)
_OPEN = "state IN ('queued', 'running')"


class MessageTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, chat_key: str, messages: Iterable[Message]) -> None:
        rows = (
            (chat_key, each.run_id, each.role, each.created_at, len(each.text.encode()), each.text)
            for each in messages
        )
        with self._database.transaction() as sql:
            sql.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)

    def mirrored(self, chat_key: str) -> list[Message]:
        return self._select("chat_key = ? AND run_id IS NULL", chat_key)

    def of_run(self, run: Run, role: Role) -> Message | None:
        where = "chat_key = ? AND run_id = ? AND role = ?"
        return next(iter(self._select(where, run.chat_key, run.id, role)), None)

    def page(
        self, chat_key: str, before: int, limit: int, max_bytes: int
    ) -> tuple[list[Message], bool]:
        """The newest that fit, but at least one, oldest first; and whether there are older."""
        sizes = self._database.query(
            "SELECT id, bytes FROM messages WHERE chat_key = ? AND id < ? AND bytes > 0 "
            "ORDER BY id DESC LIMIT ?",
            *(chat_key, before, limit + 1),
        )
        first = before
        for id, size in sizes[:limit]:
            max_bytes -= size
            if max_bytes < 0 and first != before:
                break
            first = id
        where = "chat_key = ? AND id BETWEEN ? AND ? AND bytes > 0"
        messages = self._select(where, chat_key, first, sizes[0][0]) if sizes else []
        return messages, bool(sizes) and sizes[-1][0] < first

    def sizes(self) -> dict[str, int]:
        """Bytes of text, by chat."""
        return dict(self._database.query("SELECT chat_key, SUM(bytes) FROM messages GROUP BY 1"))

    def clear(self, chat_key: str) -> None:
        """The runs stay, so that a repeated idempotency key is still recognised."""
        with self._database.transaction() as sql:
            sql.execute("DELETE FROM messages WHERE chat_key = ?", (chat_key,))

    def _select(self, where: str, *values: object) -> list[Message]:
        sql = f"SELECT {_MESSAGE} FROM messages WHERE {where} ORDER BY id"
        return [Message(*row) for row in self._database.query(sql, *values)]


class RunTable:
    def __init__(self, database: Database, messages: MessageTable) -> None:
        self._database = database
        self._messages = messages

    def get(self, chat_key: str, id: str) -> Run | None:
        return next(iter(self._select("chat_key = ? AND id = ?", chat_key, id)), None)

    def open(self, chat_key: str) -> list[Run]:
        """In the order of their acceptance."""
        return self._select(f"chat_key = ? AND {_OPEN} ORDER BY rowid", chat_key)

    def latest(self, chat_key: str) -> Run | None:
        return next(iter(self._select("chat_key = ? ORDER BY rowid DESC LIMIT 1", chat_key)), None)

    def busy_chats(self) -> set[str]:
        return {key for (key,) in self._database.query(f"SELECT chat_key FROM runs WHERE {_OPEN}")}

    def accept(self, run: Run, text: str) -> None:
        """Put the run at the end of its chat. A retry moves there from where it failed."""
        with self._database.transaction() as sql:
            sql.execute("DELETE FROM messages WHERE chat_key = ? AND run_id = ?", run[:2])
            sql.execute("REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", run)
            pair = Message("user", text, now(), run.id), Message("assistant", "", now(), run.id)
            self._messages.add(run.chat_key, pair)

    def save(self, run: Run, reply: str = "") -> None:
        with self._database.transaction() as sql:
            sql.execute(
                "UPDATE runs SET state = ?, delivery = ?, turn_id = ?, error = ? "
                "WHERE chat_key = ? AND id = ?",
                (run.state, run.delivery, run.turn_id, run.error, run.chat_key, run.id),
            )
            if reply:
                sql.execute(
                    "UPDATE messages SET text = ?, bytes = ?, created_at = ? "
                    "WHERE chat_key = ? AND run_id = ? AND role = 'assistant'",
                    (reply, len(reply.encode()), now(), run.chat_key, run.id),
                )

    def _select(self, where: str, *values: object) -> list[Run]:
        sql = f"SELECT {', '.join(Run._fields)} FROM runs WHERE {where}"
        return [Run(*row) for row in self._database.query(sql, *values)]
