"""The tables of chats and bindings."""

import json
import sqlite3
from collections.abc import Collection
from typing import Any

from doctor.runtime.store.database import Database
from doctor.runtime.store.records import Binding, Chat, now

_CHAT = Chat._fields[:-1]
_SELECT = f"SELECT {', '.join(_CHAT + Binding._fields)} FROM chats JOIN bindings ON chat_key = key"


class ChatTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, key: str) -> Chat | None:
        return next(iter(self._select("WHERE key = ?", key)), None)

    def newest(self, limit: int = -1, offset: int = 0) -> list[Chat]:
        return self._select("ORDER BY updated_at DESC, key LIMIT ? OFFSET ?", limit, offset)

    def concerning(self, thread_ids: Collection[str]) -> list[Chat]:
        """The chats that are bound to one of these threads, or branch from one."""
        ids = "(SELECT value FROM json_each(?1))"
        keys = (
            f"SELECT chat_key FROM bindings WHERE thread_id IN {ids} "
            f"UNION SELECT key FROM chats WHERE source_thread IN {ids}"
        )
        return self._select(f"WHERE key IN ({keys})", json.dumps(list(thread_ids)))

    def add(self, chat: Chat) -> Chat:
        """The chat that now has this key, which is an earlier one if there was any."""
        with self._database.transaction() as sql:
            if existing := self.get(chat.key):
                return existing
            chat = chat._replace(created_at=now(), updated_at=now())
            sql.execute(f"INSERT INTO chats VALUES ({_marks(len(_CHAT))})", chat[:-1])
            binding = (chat.key, *chat.binding)
            sql.execute(f"INSERT INTO bindings VALUES ({_marks(len(binding))})", binding)
        return chat

    def update(self, key: str, **fields: object) -> None:
        """Set these columns, and the time of last use."""
        fields["updated_at"] = now()
        columns = ", ".join(f"{name} = ?" for name in fields)
        with self._database.transaction() as sql:
            sql.execute(f"UPDATE chats SET {columns} WHERE key = ?", (*fields.values(), key))

    def swap_binding(self, key: str, old: Binding, new: Binding) -> bool:
        """Swap the binding. False if it is no longer `old`, or the thread is another chat's."""
        columns = [f"{name} = ?" for name in Binding._fields]
        unchanged = " AND ".join(f"{name} IS ?" for name in Binding._fields)
        statement = f"UPDATE bindings SET {', '.join(columns)} WHERE chat_key = ? AND {unchanged}"
        with self._database.transaction() as sql:
            try:
                return sql.execute(statement, (*new, key, *old)).rowcount == 1
            except sqlite3.IntegrityError:
                return False

    def delete(self, key: str) -> None:
        with self._database.transaction() as sql:
            sql.execute("DELETE FROM chats WHERE key = ?", (key,))

    def _select(self, clause: str, *values: object) -> list[Chat]:
        return [_chat(row) for row in self._database.query(f"{_SELECT} {clause}", *values)]


def _chat(row: tuple[Any, ...]) -> Chat:
    chat, binding = Chat(*row[: len(_CHAT)]), Binding(*row[len(_CHAT) :])
    fast, planning = (None if flag is None else bool(flag) for flag in (chat.fast, chat.planning))
    binding = binding._replace(locked=bool(binding.locked))
    return chat._replace(fast=fast, planning=planning, binding=binding)


def _marks(count: int) -> str:
    return ", ".join("?" * count)
