"""What the server sends unasked: notifications, and requests of its own."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Self

from doctor.runtime.app_server.errors import AppServerError, Overloaded
from doctor.runtime.app_server.wire import Json

MAX_UNREAD_EVENTS = 50_000


@dataclass(frozen=True, slots=True)
class Notification:
    method: str
    params: Json


@dataclass(frozen=True, slots=True)
class ServerRequest:
    """An approval, a question or a tool call.

    Codex asks every subscriber and takes the first reply, even an error. So nothing is ever sent
    for a request unless its reader calls `respond` or `fail`.
    """

    id: int | str
    method: str
    params: Json
    _send: Callable[[Json], Awaitable[None]] = field(repr=False, compare=False)

    async def respond(self, result: Json) -> None:
        await self._send({"id": self.id, "result": result})

    async def fail(self, message: str) -> None:
        """Codex takes this as a denial."""
        await self._send({"id": self.id, "error": {"code": -32000, "message": message}})


Event = Notification | ServerRequest


def thread_of(params: Json) -> str | None:
    thread = params.get("thread")
    found = params.get("threadId") or (thread.get("id") if isinstance(thread, dict) else None)
    return found if isinstance(found, str) else None


class Watch:
    """Events in the order they arrived. Iteration raises `Disconnected` after the last one."""

    def __init__(self, forget: Callable[["Watch"], None]) -> None:
        self._forget = forget
        self._unread: asyncio.Queue[Event | AppServerError | None] = asyncio.Queue()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        event = await self._unread.get()
        if isinstance(event, Event):
            return event
        self._unread.put_nowait(event)
        raise event or StopAsyncIteration

    def deliver(self, event: Event) -> None:
        if self._unread.qsize() < MAX_UNREAD_EVENTS:
            self._unread.put_nowait(event)
        else:
            self.close(Overloaded("Codex sent events faster than they were read."))

    def close(self, error: AppServerError | None = None) -> None:
        """Stop collecting. What has already arrived can still be read."""
        if not self._closed:
            self._closed = True
            self._forget(self)
            self._unread.put_nowait(error)
