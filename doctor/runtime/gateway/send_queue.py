"""Queues one client's outgoing frames, so that a slow client delays only itself."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from contextlib import suppress

from doctor.runtime.wire.errors import INVALID_REQUEST, GatewayError
from doctor.runtime.wire.frames import MAX_FRAME_BYTES, Event, Frame, Json, Response, encode

MAX_BUFFERED_BYTES = 2 * MAX_FRAME_BYTES


class SendQueue:
    """Sends frames in order, and disconnects a client that falls too far behind."""

    def __init__(self, send: Callable[[bytes], Awaitable[None]], disconnect: Callable[[], None]):
        self._disconnect = disconnect
        self._queue: asyncio.Queue[bytes] = asyncio.Queue()
        self._bytes = 0
        self._seq = itertools.count(1)
        self._open = True
        self._writer = asyncio.create_task(self._write(send))

    def put(self, frame: Frame) -> None:
        if not self._open:
            return
        # As bytes, or a large frame would be held in both forms while it is sent.
        text = encode(frame).encode()
        # A client would hang up on such a frame, and never learn why.
        if len(text) >= MAX_FRAME_BYTES and isinstance(frame, Response):
            text = encode(Response(frame.id, _too_large())).encode()
        self._bytes += len(text)
        self._queue.put_nowait(text)
        if self._bytes > MAX_BUFFERED_BYTES:
            self.close()
            self._disconnect()

    def emit(self, name: str, payload: Json) -> None:
        self.put(Event(name, payload, next(self._seq)))

    def backlog(self) -> int:
        return self._bytes

    async def finish(self, seconds: float) -> None:
        """Take no more frames, and give those that are waiting so long to leave."""
        self._open = False
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._queue.join()

    def close(self) -> None:
        self._open = False
        self._writer.cancel()

    async def _write(self, send: Callable[[bytes], Awaitable[None]]) -> None:
        with suppress(ConnectionError):
            while True:
                text = await self._queue.get()
                await send(text)
                self._bytes -= len(text)
                self._queue.task_done()
                # Or each idle client's last frame would stay in memory.
                del text


def _too_large() -> GatewayError:
    details = {"code": "REPLY_TOO_LARGE", "hint": "Ask for a lower limit, or for fewer hosts."}
    return GatewayError(INVALID_REQUEST, "The reply would be larger than 25 MiB.", details)
