"""What chats mean for the catalog: which threads are theirs, and which they still need."""

import hashlib
import os
import uuid
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from urllib.parse import urlsplit

from doctor.config.settings import Connection
from doctor.runtime.catalog.errors import CatalogError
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
        return thread_id.encode(errors="replace").decode()


def chat_for(thread_id: str, home: str, chats: Sequence[Chat]) -> Chat | None:
    """The chat that continuing this thread opens, if there is one already."""
    here = [chat for chat in chats if chat.binding.home == home]
    branches = (chat for chat in here if chat.source_thread == thread_id)
    owners = (chat for chat in here if chat.binding.thread_id == thread_id)
    return next(branches, None) or next(owners, None)


def hold_on(thread_id: str, chats: Sequence[Chat]) -> CatalogError | None:
    """Why a thread must not be archived. Any home counts, since two routes can lead to one."""
    for chat in chats:
        if chat.binding.thread_id == thread_id:
            return CatalogError("BOUND", "A chat runs on that session, or on a sub-agent of it.")
        # Until its first turn has ended, a branch may have to be made from the source again.
        if chat.source_thread == thread_id and chat.binding.state != "active":
            return CatalogError(
                "BRANCH_PENDING",
                "A chat continues that session, and needs it until its own first turn.",
                "Send that chat a message first.",
            )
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
                held=hold_on(row.thread_id, chats) is not None,
            )
            for row in rows
            if row.thread_id not in ours
        ]

    def check_free(self, thread_ids: Sequence[str]) -> None:
        chats = self._store.chats.concerning(thread_ids)
        for thread_id in thread_ids:
            if refusal := hold_on(thread_id, chats):
                raise refusal

    def deciding(self, thread_id: str) -> AbstractAsyncContextManager[None]:
        """Held while a thread is continued, attached or archived, so that these never overlap."""
        return self._store.locks.holding(f"thread {canonical_id(thread_id)}")
