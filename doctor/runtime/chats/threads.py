"""Getting a chat's thread loaded for a turn: resumed if it has one, or else made.

We stay subscribed for the length of a turn only. Codex then lets go of the thread after a minute,
and the user can open it natively.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress

from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.errors import (
    AppServerError,
    BadReply,
    OpenElsewhere,
    RequestFailed,
    ThreadNotFound,
)
from doctor.runtime.app_server.wire import Json
from doctor.runtime.catalog.claims import home_id
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.rows import status_of
from doctor.runtime.chats.binding import advance
from doctor.runtime.chats.connections import connection_for
from doctor.runtime.chats.context import Context, Tools
from doctor.runtime.chats.mirror import as_model_input
from doctor.runtime.chats.policy import NEW_THREAD, THREAD_CONFIG
from doctor.runtime.store.records import Chat

# The Codex of a process that has just ended holds its threads a moment longer.
HANDOVER_SECONDS = 5.0
UNSUBSCRIBE_SECONDS = 5.0


class ThreadOpener:
    """What it subscribes to is released when `stack` ends."""

    def __init__(
        self,
        context: Context,
        tools: Tools,
        client: Client,
        stack: AsyncExitStack,
        tell: Callable[[str], None],
    ) -> None:
        self._context = context
        self._tools = tools
        self._client = client
        self._stack = stack
        self._tell = tell

    async def open(self, chat: Chat) -> tuple[Chat, Json]:
        """The chat as it is bound now, and its thread."""
        if chat.binding.thread_id:
            try:
                return await self._resume(chat, chat.binding.thread_id)
            except ThreadNotFound as error:
                if chat.binding.state != "committed":
                    raise _gone("This chat's thread") from error
                chat = self._context.rebind(chat, advance(chat.binding, "vanish"))
        return await self._make(chat)

    async def _resume(self, chat: Chat, thread_id: str) -> tuple[Chat, Json]:
        params: Json = {"threadId": thread_id, "excludeTurns": True}
        # Given any override, Codex reloads a loaded thread, and ends its background commands.
        if status_of(await read_thread(self._client, thread_id)) == "notLoaded":
            params["config"] = THREAD_CONFIG
        give_up_at = time.monotonic() + HANDOVER_SECONDS
        while True:
            try:
                reply = await self._subscribe("thread/resume", params, "This chat's thread")
            except OpenElsewhere:
                if time.monotonic() > give_up_at:
                    raise
                await asyncio.sleep(0.1)
            else:
                binding = chat.binding._replace(**_model_in(reply))
                return self._context.rebind(chat, binding), reply["thread"]

    async def _make(self, chat: Chat) -> tuple[Chat, Json]:
        context = self._context
        home = home_id(connection_for(chat, context.settings()))
        model = await self._native_model(chat) if chat.binding.locked else {}
        params = {
            **NEW_THREAD,
            "config": THREAD_CONFIG,
            "threadSource": "appServer",
            "cwd": chat.cwd,
            "dynamicTools": self._tools.offered(),
            "model": model.get("model", chat.chosen_model),
            "modelProvider": model.get("provider"),
        }
        reply = await self._subscribe("thread/start", params, "The thread")
        if model and _model_in(reply) != model:
            message = "Codex started the branch on another model than the one that it had named."
            raise CatalogError("MODEL_MISMATCH", message, "Try again.")
        thread = reply["thread"]
        if history := as_model_input(context.store.messages.mirrored(chat.key)):
            injection = {"threadId": thread["id"], "items": history}
            await self._client.request("thread/inject_items", injection)
        binding = advance(chat.binding, "commit", home, thread["id"])._replace(**_model_in(reply))
        # The settings may have changed while Codex was busy.
        connection_for(chat._replace(binding=binding), context.settings())
        return context.rebind(chat, binding), thread

    async def _native_model(self, chat: Chat) -> Json:
        """The model that Codex itself would go on with, which only a fork reveals."""
        what, source_id = "The session that this chat continues", chat.source_thread or ""
        params = {**NEW_THREAD, "threadId": source_id, "ephemeral": True, "excludeTurns": True}
        try:
            before = (await read_thread(self._client, source_id)).get("model")
            model = _model_in(await self._subscribe("thread/fork", params, what))
        except ThreadNotFound as error:
            raise _gone(what) from error
        if before not in (None, model["model"]):
            self._tell(f"The session last ran on {before}. Codex now chooses {model['model']}.")
        return model

    async def _subscribe(self, method: str, params: Json, what: str) -> Json:
        try:
            reply = await self._client.request(method, params)
        except RequestFailed as error:
            if "is archived" in error.detail:
                raise _gone(what) from error
            raise
        self._stack.push_async_callback(unsubscribe, self._client, thread_in(reply)["id"])
        return reply


def thread_in(reply: Json) -> Json:
    match reply:
        case {"thread": {"id": str()} as thread}:
            return dict(thread)
    raise BadReply()


async def read_thread(client: Client, thread_id: str) -> Json:
    return thread_in(await client.request("thread/read", {"threadId": thread_id}))


async def unsubscribe(client: Client, thread_id: str) -> None:
    with suppress(AppServerError):
        params = {"threadId": thread_id}
        await client.request("thread/unsubscribe", params, timeout=UNSUBSCRIBE_SECONDS)


def _model_in(reply: Json) -> Json:
    match reply:
        case {"model": str(model), "modelProvider": str(provider)}:
            return {"model": model, "provider": provider}
    raise BadReply()


def _gone(what: str) -> CatalogError:
    message = f"{what} has been archived or deleted in Codex."
    return CatalogError("NOT_FOUND", message, "Restore it there, then try again.")
