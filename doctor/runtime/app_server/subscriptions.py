"""Subscribes one connection to threads, so that it gets their events and their requests.

Codex keeps one subscription for a thread and a connection, so those who share it are counted, and
the last to leave ends it. Codex unloads a thread a minute after its last subscriber has left.
"""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from doctor.runtime.app_server.errors import AppServerError, RequestFailed
from doctor.runtime.app_server.records import Item, Thread
from doctor.runtime.app_server.thread_settings import NewThread, OpenThread
from doctor.runtime.app_server.threads import Request
from doctor.runtime.app_server.wire import Json, present

UNSUBSCRIBE_SECONDS = 5.0
Subscription = AbstractAsyncContextManager[OpenThread]


class Subscriptions:
    """Subscribes to a thread for the length of a block. Read events from `Client.watch`."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._holders = Counter[str]()

    def start(self, thread: NewThread) -> Subscription:
        return self._subscribe("thread/start", thread.params())

    def fork(
        self, source_id: str, *, ephemeral: bool = False, config: Json | None = None
    ) -> Subscription:
        params = present({"threadId": source_id, "ephemeral": ephemeral or None, "config": config})
        return self._subscribe("thread/fork", params | {"excludeTurns": True})

    def resume(
        self, thread_id: str, *, config: Json | None = None, newest_turn: bool = False
    ) -> Subscription:
        """Loads the thread if need be. Codex then sends again each request that is waiting."""
        page = {"limit": 1, "itemsView": "full"} if newest_turn else None
        params = present({"threadId": thread_id, "config": config, "initialTurnsPage": page})
        return self._subscribe("thread/resume", params | {"excludeTurns": True}, thread_id)

    async def item(self, thread_id: str, item_id: str | None) -> Item | None:
        """An item that is under way. Codex repeats a request without the item that it is about."""
        async with self.resume(thread_id, newest_turn=True) as opened:
            items = turn.items if (turn := opened.newest_turn) else []
        return next((item for item in items if item.id == item_id), None)

    @asynccontextmanager
    async def _subscribe(
        self, method: str, params: Json, id: str = ""
    ) -> AsyncIterator[OpenThread]:
        # A resume counts from before it is sent, so that another holder's leaving cannot undo it.
        self._holders[id] += 1
        refused = False
        try:
            try:
                reply = await self._request(method, params)
            except RequestFailed:
                refused = True
                raise
            opened = OpenThread(Thread.of(reply.get("thread")), reply)
            self._holders += Counter({opened.thread.id: 1})
            self._holders -= Counter({id: 1})
            id = opened.thread.id
            yield opened
        finally:
            self._holders -= Counter({id: 1})
            if id and not refused and id not in self._holders:
                with suppress(AppServerError):
                    params = {"threadId": id}
                    await self._request("thread/unsubscribe", params, timeout=UNSUBSCRIBE_SECONDS)
