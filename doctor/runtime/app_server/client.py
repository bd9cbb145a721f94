"""One connection to a Codex App Server.

Each side numbers its own requests, so ids collide: a message with a `method` is the server's own,
whatever its id. An overloaded Codex drops requests without a word, so ours are capped and each
has a deadline.
"""

import asyncio
import itertools
import time
from functools import partial

from doctor import __version__
from doctor.runtime.app_server import wire
from doctor.runtime.app_server.errors import (
    AppServerError,
    BadReply,
    Disconnected,
    ReplyTooLarge,
    TimedOut,
    TooOld,
    classify,
    failed_start,
)
from doctor.runtime.app_server.events import Watch, event_of
from doctor.runtime.app_server.subscriptions import Subscriptions
from doctor.runtime.app_server.threads import Threads
from doctor.runtime.app_server.wire import Channel, Json, Oversized, ServerInfo

# Codex records this as the `originator` of the threads that we start.
CLIENT_NAME = "codex-doctor"
# A server's first client becomes the `originator` of all its threads, other clients' too, in their
# rollouts and model requests. Codex exempts this name, which its own probe of the daemon uses.
OBSERVER_NAME = "codex_app_server_daemon"
MAX_IN_FLIGHT = 32
_MAX_WARNINGS = 20


class Client:
    info: ServerInfo

    def __init__(self, channel: Channel, timeout: float) -> None:
        self.timeout = timeout
        self.threads = Threads(self.request)
        self.subscriptions = Subscriptions(self.request)
        self.opened_at = time.time()
        # Codex sends these with its handshake, before anyone can watch.
        self.config_warnings: list[str] = []
        self._channel = channel
        self._ids = itertools.count(1)
        self._slots = asyncio.Semaphore(MAX_IN_FLIGHT)
        self._pending: dict[int, asyncio.Future[Json | AppServerError]] = {}
        self._watches: dict[str | None, list[Watch]] = {}
        self._started = False
        self._ended = asyncio.Event()
        self._reader = asyncio.create_task(self._read())
        self._lifetime = asyncio.create_task(self._release_at_end())

    @property
    def pid(self) -> int | None:
        """The child's process id, if the server is our child."""
        return getattr(self._channel, "pid", None)

    @property
    def closed(self) -> bool:
        return self._ended.is_set()

    async def handshake(self, name: str = CLIENT_NAME) -> None:
        """Initialize the connection, with no deadline: a large home's first start is slow."""
        hello = {
            "clientInfo": {"name": name, "title": CLIENT_NAME, "version": __version__},
            "capabilities": {"experimentalApi": True},
        }
        try:
            reply = await self._exchange("initialize", hello)
            self._started = True
            self.info = wire.read_server_info(reply)
            await self._send({"method": "initialized"})
        except Disconnected:
            await self.close()
            raise failed_start(self._channel.exit_detail) from None

    async def request(
        self, method: str, params: Json | None = None, *, timeout: float | None = None
    ) -> Json:
        """The reply's result. The deadline includes the wait for a free slot."""
        try:
            async with asyncio.timeout(self.timeout if timeout is None else timeout), self._slots:
                return await self._exchange(method, params or {})
        except TooOld as error:
            found, needed = self.info.version, wire.COMPLETE_VERSION
            message = f"Codex {found} is too old for this: {needed} or later is needed."
            raise TooOld(message, detail=error.detail) from None
        except TimeoutError:
            raise TimedOut(detail=method) from None

    def watch(self, thread_id: str | None = None) -> Watch:
        """Collect one thread's events, or all events, from now on. Sends nothing."""
        watch = Watch(partial(self._forget, thread_id))
        self._watches.setdefault(thread_id, []).append(watch)
        if self.closed:
            watch.close(Disconnected())
        return watch

    async def wait_closed(self) -> None:
        """Returns once the connection has ended and been released, for whatever reason."""
        await asyncio.shield(self._lifetime)

    async def close(self) -> None:
        self._end()
        await self.wait_closed()

    async def _exchange(self, method: str, params: Json) -> Json:
        request_id = next(self._ids)
        reply = self._pending[request_id] = asyncio.Future[Json | AppServerError]()
        try:
            await self._send({"id": request_id, "method": method, "params": params})
            outcome = await reply
        finally:
            del self._pending[request_id]
        if isinstance(outcome, AppServerError):
            raise outcome
        return outcome

    async def _send(self, message: Json) -> None:
        if self.closed:
            raise Disconnected(detail=self._channel.exit_detail)
        await self._channel.send(wire.encode(message))

    async def _read(self) -> None:
        try:
            async for data in self._channel.messages():
                if isinstance(data, Oversized):
                    self._settle(data.reply_id, ReplyTooLarge())
                elif message := wire.decode(data):
                    self._dispatch(message)
        finally:
            self._end()

    def _dispatch(self, message: Json) -> None:
        if "method" in message:
            self._publish(message)
        elif "error" in message:
            self._settle(message.get("id"), classify(message["error"]))
        else:
            result = message.get("result")
            self._settle(message.get("id"), result if isinstance(result, dict) else BadReply())

    def _settle(self, request_id: object, outcome: Json | AppServerError) -> None:
        reply = self._pending.get(request_id) if type(request_id) is int else None
        if reply and not reply.done():
            reply.set_result(outcome)

    def _publish(self, message: Json) -> None:
        event = event_of(message, self._send)
        if event.method == "configWarning" and len(self.config_warnings) < _MAX_WARNINGS:
            parts = (wire.text_in(event.params, key) for key in ("summary", "details"))
            self.config_warnings.append("\n".join(filter(None, parts)))
        for key in {None, event.thread_id}:
            for watch in tuple(self._watches.get(key, ())):
                watch.deliver(event)

    def _forget(self, thread_id: str | None, watch: Watch) -> None:
        self._watches[thread_id].remove(watch)
        if not self._watches[thread_id]:
            del self._watches[thread_id]

    def _end(self) -> None:
        self._ended.set()
        detail = self._channel.exit_detail
        for request_id in self._pending:
            self._settle(request_id, Disconnected(detail=detail))
        for watch in tuple(itertools.chain(*self._watches.values())):
            watch.close(Disconnected(detail=detail))

    async def _release_at_end(self) -> None:
        try:
            await self._ended.wait()
        finally:
            await self._channel.close(started=self._started)
            self._reader.cancel()
