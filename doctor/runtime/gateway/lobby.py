"""Sockets that have yet to prove anything: how many may wait, and how much each may send.

This sits below HTTP and TLS, so that it counts a socket that says nothing at all, and sees bytes
before anything buffers them.
"""

import asyncio
import socket
import ssl
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

MAX_WAITING = 256
TLS_SECONDS = 10
_ACCEPT_PAUSE_SECONDS = 0.1


class Visitor(asyncio.Protocol):
    """Passes a connection's events on to the HTTP server's own protocol."""

    def __init__(self, lobby: "_Lobby", sock: socket.socket, inner: asyncio.Protocol) -> None:
        self.admitted = False
        self._lobby = lobby
        self._socket = sock
        self._inner = inner
        self._allowance = 0
        self._on_excess: Callable[[], None] | None = None

    def limit(self, most_bytes: int, on_excess: Callable[[], None]) -> None:
        """Until it is admitted, whatever arrives beyond so many more bytes is thrown away."""
        self._allowance, self._on_excess = most_bytes, on_excess

    def admit(self) -> None:
        self._lobby.pop(self, None)
        self.admitted, self._on_excess = True, None

    def evict(self) -> None:
        self._lobby.pop(self, None)
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def data_received(self, data: bytes) -> None:
        if self._on_excess:
            self._allowance -= len(data)
            if self._allowance < 0:
                self._on_excess()
                return
        self._inner.data_received(data)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._inner.connection_made(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._lobby.pop(self, None)
        self._inner.connection_lost(exc)

    def eof_received(self) -> bool | None:
        return self._inner.eof_received()

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()


# Each waiting visitor's address, from the earliest arrival to the latest.
_Lobby = dict[Visitor, str]


async def receive_visitors(
    listener: socket.socket, server: Callable[[], asyncio.Protocol], tls: ssl.SSLContext | None
) -> None:
    """Accept connections for `server` until cancelled."""
    lobby: _Lobby = {}
    async with asyncio.TaskGroup() as greetings:
        while True:
            try:
                sock, (address, *_) = await asyncio.get_running_loop().sock_accept(listener)
            except OSError:
                # Out of file descriptors, or the peer has already left.
                await asyncio.sleep(_ACCEPT_PAUSE_SECONDS)
                continue
            if len(lobby) >= MAX_WAITING:
                _make_room(lobby)
            visitor = Visitor(lobby, sock, server())
            lobby[visitor] = address
            greetings.create_task(_greet(visitor, sock, tls))
            # A backlog is accepted without waiting, which would starve those already here.
            await asyncio.sleep(0)


def _make_room(lobby: _Lobby) -> None:
    """Turning newcomers away instead would let a few idle sockets lock everyone out."""
    [(busiest, _)] = Counter(lobby.values()).most_common(1)
    next(visitor for visitor, address in lobby.items() if address == busiest).evict()


async def _greet(visitor: Visitor, sock: socket.socket, tls: ssl.SSLContext | None) -> None:
    try:
        await asyncio.get_running_loop().connect_accepted_socket(
            lambda: visitor, sock, ssl=tls, ssl_handshake_timeout=TLS_SECONDS if tls else None
        )
    except OSError:
        visitor.evict()
