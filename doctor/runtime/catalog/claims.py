"""Which threads belong to chats, and which ones chats still need."""

import hashlib
import os
import uuid
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from urllib.parse import urlsplit

from doctor.config.settings import Connection
from doctor.encoding import well_formed
from doctor.runtime.catalog.rows import Row
from doctor.runtime.store.records import Chat
from doctor.runtime.store.store import Store


def home_id(connection: Connection) -> str:
    """Tells apart the places where threads live. A new binary or token leaves it the same."""
    if connection.codex_home:
        place = os.path.realpath(connection.codex_home)
    else:
        url = urlsplit(connection.url or "")
        place = url.netloc.rpartition("@")[2].lower() + url.path.rstrip("/")
    return hashlib.sha256(os.fsencode(place)).hexdigest()[:16]


def canonical_id(thread_id: str) -> str:
    """Codex's own spelling. It also accepts capitals, and ids without hyphens."""
    try:
        return str(uuid.UUID(thread_id.strip()))
    except ValueError:
        return well_formed(thread_id)


def chat_for(thread_id: str, home: str, chats: Sequence[Chat]) -> Chat | None:
    """The chat that continuing this thread opens, if there is one already."""
    newest_first = sorted(chats, key=lambda chat: -chat.created_at)
    here = [chat for chat in newest_first if chat.binding.home == home]
    branches = (chat for chat in here if chat.source_thread == thread_id)
    owners = (chat for chat in here if chat.binding.thread_id == thread_id)
    return next(branches, None) or next(owners, None)


def hold_on(thread_id: str, chats: Sequence[Chat]) -> str | None:
    """Why a thread must not be archived. Any home counts, since two routes can lead to one."""
    for chat in chats:
        if chat.binding.thread_id == thread_id:
            return "BOUND"
        # Until its first turn has ended, a branch may have to be made from the source again.
        if chat.source_thread == thread_id and chat.binding.state != "active":
            return "BRANCH_PENDING"
    return None


class Claims:
    def __init__(self, store: Store) -> None:
        self._store = store

    def mark(self, rows: Sequence[Row], home: str) -> list[Row]:
        """The rows with their chats, less the threads that we started for a chat."""
        chats = self._store.chats.concerning([row.thread_id for row in rows])
        if not chats:
            return list(rows)
        ours = {chat.binding.thread_id for chat in chats if chat.binding.state != "attached"}
        return [
            row._replace(
                chat_key=chat.key if (chat := chat_for(row.thread_id, home, chats)) else None,
                hold=hold_on(row.thread_id, chats),
            )
            for row in rows
            if row.thread_id not in ours
        ]

    def with_holds(self, rows: Sequence[Row]) -> list[Row]:
        chats = self._store.chats.concerning([row.thread_id for row in rows])
        return [row._replace(hold=hold_on(row.thread_id, chats)) for row in rows]

    def lock(self, thread_id: str) -> AbstractAsyncContextManager[None]:
        """Held while a thread is continued, attached or archived, so that these never overlap."""
        return self._store.locks.holding(f"thread {canonical_id(thread_id)}")
