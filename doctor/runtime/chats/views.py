"""Chats in the gateway protocol's shapes. No I/O."""

from doctor.config.settings import Settings
from doctor.runtime.app_server.wire import Json, present
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.chats.connections import connection_for
from doctor.runtime.store.records import Chat


def describe(chat: Chat, settings: Settings, *, running: bool) -> Json:
    binding = chat.binding
    source = {"hostId": chat.source_host, "threadId": chat.source_thread}
    fields = {
        "key": chat.key,
        "label": chat.label,
        "kind": "supervised" if binding.locked else "ordinary",
        "modelSelectionLocked": binding.locked,
        "binding": "pending" if binding.state == "pending" else "bound",
        "model": chat.chosen_model or binding.model,
        "modelProvider": binding.provider,
        "cwd": chat.cwd,
        "threadId": binding.thread_id,
        "source": source if chat.source_thread else None,
        "createdAt": chat.created_at,
        "updatedAt": chat.updated_at,
        "hasActiveRun": running,
        "fastMode": bool(chat.fast),
        "permissions": chat.permissions,
        "refusal": refusal_of(chat, settings),
    }
    return present(fields)


def refusal_of(chat: Chat, settings: Settings) -> Json | None:
    """Why the chat can take no turn now."""
    try:
        connection_for(chat, settings)
    except CatalogError as error:
        return present({"reason": error.reason, "message": error.message, "hint": error.hint})
    return None
