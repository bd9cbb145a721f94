"""Lists, reads, makes and removes chats. What a locked chat refuses is refused here."""

import secrets
from contextlib import suppress
from pathlib import Path

from doctor.runtime.app_server.wire import Json
from doctor.runtime.catalog import cursors
from doctor.runtime.catalog.errors import CatalogError, bad_cursor
from doctor.runtime.chats.binding import advance, check_unlocked
from doctor.runtime.chats.connections import check_plugin_active
from doctor.runtime.chats.context import Context
from doctor.runtime.chats.messages import ReplyEvents, message_page
from doctor.runtime.chats.runner import Runner
from doctor.runtime.state_files import make_private_folder
from doctor.runtime.store.events import LAST
from doctor.runtime.store.records import Chat

KEY_PREFIX = "agent:main:chat:"
# OpenClaw's clients take this chat for granted, so it is made when it is first addressed.
MAIN_KEY = "agent:main:main"


class ChatRegistry:
    def __init__(self, context: Context, runner: Runner, replies: ReplyEvents) -> None:
        self._replies = replies
        self._context = context
        self._store = context.store
        self._runner = runner

    def find(self, key: str) -> Chat:
        if key in ("main", MAIN_KEY):
            return self._store.chats.get(MAIN_KEY) or self.create("Main chat", key=MAIN_KEY)
        return self._context.chat(key)

    def page(self, limit: int, offset: int) -> Json:
        chats = self._store.chats.newest(limit + 1, offset)
        sessions = [self._context.describe(chat) for chat in chats[:limit]]
        return {"sessions": sessions, "hasMore": len(chats) > limit}

    def history(self, chat: Chat, limit: int, before: int) -> Json:
        messages, more = message_page(self._store.events, chat.key, before, limit)
        history = {"sessionKey": chat.key, "sessionId": chat.key.rpartition(":")[2]}
        body: Json = {"session": self._context.describe(chat), "messages": messages}
        if in_flight := self._replies.in_flight(chat.key):
            body["inFlightRun"] = in_flight
        return history | body | {"hasMore": more}

    def items(self, chat: Chat, limit: int, cursor: str | None) -> Json:
        """A page of the record. The events after its `seq` bring it up to date."""
        match cursors.unpack(cursor) if cursor else ["items", LAST, LAST]:
            case ["items", int(exchange), int(place)] if 0 <= exchange | place <= LAST:
                with self._store.database.snapshot():
                    items, more = self._store.events.items(chat.key, (exchange, place), limit)
                    seq = self._store.events.newest(chat.key)
            case _:
                raise bad_cursor()
        older = {"nextCursor": cursors.pack("items", *items[0]["order"])} if more else {}
        return {"session": self._context.describe(chat), "items": items, "seq": seq, **older}

    def create(
        self, label: str | None, cwd: str | None = None, model: str | None = None, key: str = ""
    ) -> Chat:
        """An ordinary chat. Its thread is started by its first turn."""
        check_plugin_active(self._context.settings())
        folder = self.folder(cwd)
        label = label or f"Chat in {Path(folder or 'Codex').name or folder}"
        key = key or KEY_PREFIX + secrets.token_hex(6)
        chat = self._store.chats.add(Chat(key, label, folder, chosen_model=model))
        self._context.changed(key, "create")
        return chat

    def folder(self, cwd: str | None) -> str | None:
        """Where an ordinary chat works. A WebSocket server's folders are not ours to check."""
        settings = self._context.settings()
        if getattr(settings.harness, "transport", None) == "websocket":
            return cwd or settings.workspace_dir
        if not cwd:
            try:
                make_private_folder(workspace := self._context.workspace())
            except OSError as error:
                message = f"The default workspace cannot be made: {error.strerror}."
                hint = "Name a folder for the chat, or change appServer.defaultWorkspaceDir."
                raise CatalogError("BAD_FOLDER", message, hint) from None
            return str(workspace)
        with suppress(OSError):
            if Path(cwd).is_absolute() and Path(cwd).is_dir():
                return cwd
        message = "A chat's folder must be an absolute path that exists on the gateway."
        raise CatalogError("BAD_FOLDER", message)

    def patch(self, chat: Chat, label: str | None = None, model: str | None = None) -> None:
        if model:
            check_unlocked(chat.binding, "change its model")
        changes = {"label": label or chat.label, "chosen_model": model or chat.chosen_model}
        self._store.chats.update(chat.key, **changes)
        self._context.changed(chat.key, "patch")

    def reset(self, chat: Chat) -> None:
        """Forget the messages and the thread. Codex keeps the thread."""
        check_unlocked(chat.binding, "be reset")
        with self._runner.while_idle(chat.key), self._store.transaction():
            chat = self._context.chat(chat.key)
            self._context.rebind(chat, advance(chat.binding, "detach"))
            # The runs stay, so that a repeated idempotency key is still recognised.
            self._store.events.append(chat.key, {"type": "reset"})
        self._context.changed(chat.key, "reset")

    def delete(self, chat: Chat) -> None:
        check_unlocked(chat.binding, "be deleted")
        with self._runner.while_idle(chat.key):
            self._store.chats.delete(chat.key)
        self._context.changed(chat.key, "delete")
