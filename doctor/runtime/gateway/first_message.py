"""Reading the one message that a stranger may send."""

import asyncio

from aiohttp import WSCloseCode, WSMessage, WSMsgType, web

from doctor.runtime.gateway.lobby import Visitor
from doctor.runtime.wire.frames import MAX_HANDSHAKE_BYTES

HANDSHAKE_SECONDS = 10


async def first_message(socket: web.WebSocketResponse, visitor: Visitor) -> WSMessage | None:
    """None, with the socket closed, for one that is too late or too large."""
    # A WebSocket's own limit is fixed for its life, and has to suit the frames that come later.
    too_large = asyncio.Event()
    visitor.limit(MAX_HANDSHAKE_BYTES, too_large.set)
    receiving = asyncio.create_task(socket.receive())
    waits = (receiving, asyncio.create_task(too_large.wait()))
    try:
        await asyncio.wait(waits, timeout=HANDSHAKE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        message = receiving.result() if receiving.done() else None
        # Bytes that came along with the HTTP upgrade were here before the limit was.
        text = message.data if message and message.type is WSMsgType.TEXT else ""
        if too_large.is_set() or len(text.encode()) > MAX_HANDSHAKE_BYTES:
            await socket.close(code=WSCloseCode.MESSAGE_TOO_BIG)
        elif message is None:
            await socket.close(code=WSCloseCode.POLICY_VIOLATION)
        return None if socket.closed else message
    finally:
        for wait in waits:
            wait.cancel()
