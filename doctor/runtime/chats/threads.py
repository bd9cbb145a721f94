"""Gets a chat's thread loaded for a turn: resumed if it has one, or else made.

We stay subscribed for the length of a turn only. Codex then lets go of the thread after a minute,
and the user can open it natively.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack

from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.errors import (
    OpenElsewhere,
    RequestFailed,
    ThreadNotFound,
)
from doctor.runtime.app_server.subscriptions import Subscription
from doctor.runtime.app_server.thread_settings import NewThread, OpenThread
from doctor.runtime.catalog.claims import home_id
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.chats.binding import advance
from doctor.runtime.chats.connections import connection_for
from doctor.runtime.chats.context import Context, Tools
from doctor.runtime.chats.mirror import for_the_model
from doctor.runtime.chats.policy import THREAD_CONFIG
from doctor.runtime.store.records import Chat

# The Codex of a process that has just ended holds its threads a moment longer.
HANDOVER_SECONDS = 5.0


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

    async def open(self, chat: Chat) -> tuple[Chat, OpenThread]:
        """The chat as it is bound now, and its thread."""
        if chat.binding.thread_id:
            try:
                return await self._resume(chat, chat.binding.thread_id)
            except ThreadNotFound as error:
                if chat.binding.state != "committed":
                    raise _gone("This chat's thread") from error
                chat = self._context.rebind(chat, advance(chat.binding, "vanish"))
        return await self._make(chat)

    async def _resume(self, chat: Chat, thread_id: str) -> tuple[Chat, OpenThread]:
        # Given any override, Codex reloads a loaded thread, and ends its background commands.
        loaded = (await self._client.threads.read(thread_id)).status.type != "notLoaded"
        config = None if loaded else THREAD_CONFIG
        give_up_at = time.monotonic() + HANDOVER_SECONDS
        while True:
            try:
                resume = self._client.subscriptions.resume(thread_id, config=config)
                opened = await self._subscribe(resume, "This chat's thread")
            except OpenElsewhere:
                if time.monotonic() > give_up_at:
                    raise
                await asyncio.sleep(0.1)
            else:
                model, provider = opened.model
                if chat.binding.model not in (None, model) and not chat.chosen_model:
                    self._tell(
                        f"The model was changed in Codex, from {chat.binding.model} to {model}."
                    )
                binding = chat.binding._replace(model=model, provider=provider)
                return self._context.rebind(chat, binding), opened

    async def _make(self, chat: Chat) -> tuple[Chat, OpenThread]:
        context = self._context
        home = home_id(connection_for(chat, context.settings()))
        source, effort = await self._fork_source(chat) if chat.binding.locked else (None, None)
        model, provider = source.model if source else (chat.chosen_model, None)
        tools = self._tools.offered()
        new = NewThread(
            chat.cwd, THREAD_CONFIG, model=model, provider=provider, tools=tools, effort=effort
        )
        opened = await self._subscribe(self._client.subscriptions.start(new), "The thread")
        if source and opened.model != source.model:
            message = "Codex started the branch on another model than the one that it had named."
            raise CatalogError("MODEL_MISMATCH", message, "Try again.")
        threads, thread_id = self._client.threads, opened.thread.id
        if source:
            await threads.update_settings(thread_id, source.access_overrides())
            opened = opened.with_access_of(source)
        await threads.inject(thread_id, map(for_the_model, context.store.events.mirrored(chat.key)))
        binding = advance(chat.binding, "commit", home, thread_id)
        binding = binding._replace(model=opened.model[0], provider=opened.model[1])
        # The settings may have changed while Codex was busy.
        connection_for(chat._replace(binding=binding), context.settings())
        return context.rebind(chat, binding), opened

    async def _fork_source(self, chat: Chat) -> tuple[OpenThread, str | None]:
        """A fork, which reveals the model and access to go on with, and the source's effort."""
        what, source_id = "The session that this chat continues", chat.source_thread or ""
        try:
            source = await self._client.threads.read(source_id)
            fork = await self._subscribe(
                self._client.subscriptions.fork(source_id, ephemeral=True), what
            )
        except ThreadNotFound as error:
            raise _gone(what) from error
        if source.model not in (None, model := fork.model[0]):
            self._tell(f"The session last ran on {source.model}. Codex now chooses {model}.")
        return fork, source.effort

    async def _subscribe(self, subscription: Subscription, what: str) -> OpenThread:
        try:
            return await self._stack.enter_async_context(subscription)
        except RequestFailed as error:
            if "is archived" in error.detail:
                raise _gone(what) from error
            raise


def _gone(what: str) -> CatalogError:
    message = f"{what} has been archived or deleted in Codex."
    return CatalogError("NOT_FOUND", message, "Restore it there, then try again.")
