"""Accepts sockets, and limits the number and input of those not yet authenticated.

This sits below HTTP and TLS, so that it counts a socket that says nothing at all, and sees bytes
before anything buffers them.
"""

import asyncio
import socket
import ssl
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from aiohttp import WSCloseCode, WSMessage, WSMsgType, web
from aiohttp.http_websocket import WSMessageTextBytes

from doctor.runtime.wire.frames import MAX_HANDSHAKE_BYTES

MAX_WAITING = 256
TLS_SECONDS = 10
_ACCEPT_PAUSE_SECONDS = 0.1
HANDSHAKE_SECONDS = 10

# Text stays bytes until it has been measured.
Socket = web.WebSocketResponse[Literal[False]]
Message = WSMessage | WSMessageTextBytes


class Peer(asyncio.Protocol):
    """Passes a connection's events on to the HTTP server's own protocol."""

    def __init__(self, waiting: "_Waiting", sock: socket.socket, inner: asyncio.Protocol) -> None:
        self.admitted = False
        self._waiting = waiting
        self._socket = sock
        self._inner = inner
        self._allowance = 0
        self._on_excess: Callable[[], None] | None = None
        # Told the size of whatever is passed on.
        self.on_data: Callable[[int], None] | None = None

    def limit(self, most_bytes: int, on_excess: Callable[[], None]) -> None:
        """Until it is admitted, whatever arrives beyond so many more bytes is thrown away."""
        self._allowance, self._on_excess = most_bytes, on_excess

    def admit(self) -> None:
        self._waiting.pop(self, None)
        self.admitted, self._on_excess = True, None

    def evict(self) -> None:
        self._waiting.pop(self, None)
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def data_received(self, data: bytes) -> None:
        if self._on_excess:
            self._allowance -= len(data)
            if self._allowance < 0:
                self._on_excess()
                return
        self._inner.data_received(data)
        if self.on_data:
            self.on_data(len(data))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._inner.connection_made(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._waiting.pop(self, None)
        self._inner.connection_lost(exc)

    def eof_received(self) -> bool | None:
        return self._inner.eof_received()

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()


# Each waiting peer's address, from the earliest arrival to the latest.
_Waiting = dict[Peer, str]


async def accept_connections(
    listener: socket.socket, server: Callable[[], asyncio.Protocol], tls: ssl.SSLContext | None
) -> None:
    """Accept connections for `server` until cancelled."""
    waiting: _Waiting = {}
    async with asyncio.TaskGroup() as starting:
        while True:
            try:
                sock, (address, *_) = await asyncio.get_running_loop().sock_accept(listener)
            except OSError:
                # Out of file descriptors, or the peer has already left.
                await asyncio.sleep(_ACCEPT_PAUSE_SECONDS)
                continue
            if len(waiting) >= MAX_WAITING:
                _make_room(waiting)
            peer = Peer(waiting, sock, server())
            waiting[peer] = address
            starting.create_task(_start(peer, sock, tls))
            # A backlog is accepted without waiting, which would starve those already here.
            await asyncio.sleep(0)


def _make_room(waiting: _Waiting) -> None:
    """Drop a waiting socket for a new one, so that idle sockets cannot lock everyone out."""
    [(busiest, _)] = Counter(waiting.values()).most_common(1)
    next(peer for peer, address in waiting.items() if address == busiest).evict()


async def _start(peer: Peer, sock: socket.socket, tls: ssl.SSLContext | None) -> None:
    try:
        await asyncio.get_running_loop().connect_accepted_socket(
            lambda: peer, sock, ssl=tls, ssl_handshake_timeout=TLS_SECONDS if tls else None
        )
    except OSError:
        peer.evict()


async def first_message(socket: Socket, peer: Peer) -> Message | None:
    """The first message, or None with the socket closed if it is too late or too large."""
    # A WebSocket's own limit is fixed for its life, and has to suit the frames that come later.
    too_large = asyncio.Event()
    peer.limit(MAX_HANDSHAKE_BYTES, too_large.set)
    receiving = asyncio.create_task(socket.receive())
    waits = (receiving, asyncio.create_task(too_large.wait()))
    try:
        await asyncio.wait(waits, timeout=HANDSHAKE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        message = receiving.result() if receiving.done() else None
        # Bytes that came along with the HTTP upgrade were here before the limit was.
        text = message.data if message and message.type is WSMsgType.TEXT else b""
        if too_large.is_set() or len(text) > MAX_HANDSHAKE_BYTES:
            await socket.close(code=WSCloseCode.MESSAGE_TOO_BIG)
        elif message is None:
            await socket.close(code=WSCloseCode.POLICY_VIOLATION)
        return None if socket.closed else message
    finally:
        for wait in waits:
            wait.cancel()
