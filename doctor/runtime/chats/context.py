"""What the parts of this package work with."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from doctor.config.settings import Settings
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.app_server.wire import Json
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.chats.binding import raced
from doctor.runtime.chats.views import describe
from doctor.runtime.store.records import Binding, Chat
from doctor.runtime.store.store import Store

CHANGED_EVENT = "sessions.changed"


class Tools(Protocol):
    """What a chat's model may call back."""

    def offered(self) -> list[Json]: ...

    async def answer(self, chat: Chat, call: Json) -> Json: ...


@dataclass(frozen=True)
class Context:
    settings: Callable[[], Settings]
    pool: Pool
    store: Store
    # Sends an event to every operator who may see it.
    emit: Callable[[str, Json], None]
    # The folder of an ordinary chat that names none.
    workspace: Callable[[], Path]

    def chat(self, key: str) -> Chat:
        if chat := self.store.chats.get(key):
            return chat
        raise CatalogError(
            "UNKNOWN_CHAT", "There is no such chat.", "Run codex-doctor chats to list them."
        )

    def describe(self, chat: Chat) -> Json:
        return describe(chat, self.settings(), running=bool(self.store.runs.open(chat.key)))

    def changed(self, key: str, reason: str) -> None:
        chat = self.store.chats.get(key)
        session = {"session": self.describe(chat)} if chat else {}
        self.emit(CHANGED_EVENT, {"sessionKey": key, "reason": reason, **session})

    def rebind(self, chat: Chat, binding: Binding) -> Chat:
        """Store the binding, provided that nobody changed it since `chat` was read."""
        if binding != chat.binding and not self.store.chats.swap_binding(
            chat.key, chat.binding, binding
        ):
            raise raced()
        return chat._replace(binding=binding)
