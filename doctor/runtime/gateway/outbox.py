"""What waits to be sent to one client, so that a slow client holds up only itself."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from contextlib import suppress

from doctor.runtime.wire.errors import INVALID_REQUEST, GatewayError
from doctor.runtime.wire.frames import MAX_FRAME_BYTES, Event, Frame, Json, Response, encode

MAX_BUFFERED_BYTES = 2 * MAX_FRAME_BYTES


class Outbox:
    """Frames leave in the order they were put. A client too far behind is disconnected."""

    def __init__(self, send: Callable[[str], Awaitable[None]], disconnect: Callable[[], None]):
        self._disconnect = disconnect
        self._queue: asyncio.Queue[str] = asyncio.Queue()
        self._bytes = 0
        self._seq = itertools.count(1)
        self._open = True
        self._writer = asyncio.create_task(self._write(send))

    def put(self, frame: Frame) -> None:
        if not self._open:
            return
        text = encode(frame)
        # A client would hang up on such a frame, and never learn why.
        if len(text) >= MAX_FRAME_BYTES and isinstance(frame, Response):
            text = encode(Response(frame.id, _too_large()))
        self._bytes += len(text)
        self._queue.put_nowait(text)
        if self._bytes > MAX_BUFFERED_BYTES:
            self.close()
            self._disconnect()

    def emit(self, name: str, payload: Json) -> None:
        self.put(Event(name, payload, next(self._seq)))

    def close(self) -> None:
        self._open = False
        self._writer.cancel()

    async def _write(self, send: Callable[[str], Awaitable[None]]) -> None:
        with suppress(ConnectionError):
            while True:
                text = await self._queue.get()
                await send(text)
                self._bytes -= len(text)


def _too_large() -> GatewayError:
    details = {"code": "REPLY_TOO_LARGE", "hint": "Ask for a lower limit, or for fewer hosts."}
    return GatewayError(INVALID_REQUEST, "The reply would be larger than 25 MiB.", details)
