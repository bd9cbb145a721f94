"""The settings, connections, store and events that all chats share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from doctor.config.settings import Settings
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.app_server.thread_settings import Tool
from doctor.runtime.app_server.wire import Json
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.chats.binding import raced
from doctor.runtime.chats.record import RunRecord
from doctor.runtime.chats.views import describe
from doctor.runtime.store.records import Binding, Chat, Run
from doctor.runtime.store.store import Store

CHANGED_EVENT = "sessions.changed"


class Tools(Protocol):
    """What a chat's model may call back."""

    def offered(self) -> list[Tool]: ...

    async def answer(self, chat: Chat, name: str, arguments: object) -> tuple[str, bool]:
        """The text for the model, and whether the call succeeded."""


@dataclass(frozen=True)
class Context:
    settings: Callable[[], Settings]
    pool: Pool
    store: Store
    # Sends an event to every operator who may see it.
    emit: Callable[[str, Json], None]
    # The folder of an ordinary chat that names none.
    workspace: Callable[[], Path]
    # Each describes the chats that it runs elsewhere, and returns None for any other.
    describers: list[Callable[[Chat], Json | None]] = field(default_factory=list)

    def chat(self, key: str) -> Chat:
        if chat := self.store.chats.get(key):
            return chat
        raise CatalogError(
            "UNKNOWN_CHAT", "There is no such chat.", "Run codex-doctor chats to list them."
        )

    def record(self, run: Run) -> RunRecord:
        return RunRecord(self.store.events, run.chat_key, run.id)

    def describe(self, chat: Chat) -> Json:
        for describer in self.describers:
            if described := describer(chat):
                return described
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
