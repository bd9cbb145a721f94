"""The gateway's listeners: one on loopback and, if asked, one for other machines."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from aiohttp import WSCloseCode, web

from doctor.findings import CannotRun, Code, Severity
from doctor.runtime.gateway.authentication import Authenticator, origin_allowed
from doctor.runtime.gateway.connection import ClientConnection
from doctor.runtime.gateway.remote_listener import Listener
from doctor.runtime.gateway.runtime import Runtime
from doctor.runtime.gateway.unauthenticated import Peer, Socket, accept_connections
from doctor.runtime.web.serving import mount_page
from doctor.runtime.wire.frames import MAX_FRAME_BYTES

CANNOT_LISTEN = Code(
    "gateway.cannot-listen", Severity.ERROR, "The port is taken, or the address wrong."
)

LOOPBACK = "127.0.0.1"
MAX_CONNECTIONS = 1500
CLOSING_SECONDS = 2


def listening(runtime: Runtime, token: str, port: int) -> AbstractAsyncContextManager[str]:
    """Serve `runtime` and the page on loopback, and yield the URL. Port 0 takes any free one."""
    app = _application(runtime, Authenticator(token, runtime.fleet, runtime.passes))
    mount_page(app)
    hint = "A gateway may be running already. Stop it, or choose another --port."
    return _serving(app, Listener(LOOPBACK, port, None), hint)


def exposed(runtime: Runtime, token: str, remote: Listener) -> AbstractAsyncContextManager[str]:
    """Listen for other machines, with separate limits so that they cannot crowd out this one."""
    hint = "--listen needs an address of this machine, and a free port."
    # It takes no pass, so a link that leaks is of no use from another machine.
    return _serving(_application(runtime, Authenticator(token, runtime.fleet)), remote, hint)


def _application(runtime: Runtime, authenticator: Authenticator) -> web.Application:
    sockets = _Sockets(runtime, authenticator)
    app = web.Application()
    app.router.add_get("/", sockets.accept)
    app.on_shutdown.append(sockets.close_all)
    return app


@asynccontextmanager
async def _serving(app: web.Application, where: Listener, hint: str) -> AsyncIterator[str]:
    with _bind(where, hint) as listener:
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=CLOSING_SECONDS)
        await runner.setup()
        assert runner.server
        accepting = asyncio.create_task(accept_connections(listener, runner.server, where.tls))
        host = f"[{where.host}]" if listener.family is socket.AF_INET6 else where.host
        try:
            yield f"{'wss' if where.tls else 'ws'}://{host}:{listener.getsockname()[1]}"
        finally:
            accepting.cancel()
            await asyncio.wait([accepting])
            listener.close()
            await runner.cleanup()


def _bind(where: Listener, hint: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in where.host else socket.AF_INET
    try:
        listener = socket.create_server(where[:2], family=family, backlog=MAX_CONNECTIONS)
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        message = f"Cannot listen on port {where.port} of {where.host}: {cause}."
        raise CannotRun(CANNOT_LISTEN.at(None, message, hint)) from None
    listener.setblocking(False)
    return listener


class _Sockets:
    def __init__(self, runtime: Runtime, authenticator: Authenticator) -> None:
        self._runtime = runtime
        self._authenticator = authenticator
        self._open: dict[Socket, Peer] = {}

    async def accept(self, request: web.Request) -> web.StreamResponse:
        if not origin_allowed(request.headers.get("Origin"), f"{request.scheme}://{request.host}"):
            raise web.HTTPForbidden(text="Pages from other origins may not connect.")
        transport = request.transport
        admitted = sum(peer.admitted for peer in self._open.values())
        if transport is None or admitted >= MAX_CONNECTIONS:
            raise web.HTTPServiceUnavailable(text="Too many connections.")
        peer = transport.get_protocol()
        assert isinstance(peer, Peer)
        socket: Socket = web.WebSocketResponse(
            max_msg_size=MAX_FRAME_BYTES, compress=False, timeout=CLOSING_SECONDS, decode_text=False
        )
        await socket.prepare(request)
        self._open[socket] = peer
        try:
            client = ClientConnection(socket, request.remote or "", transport, self._runtime)
            await client.serve(self._authenticator, peer)
        finally:
            del self._open[socket]
        return socket

    async def close_all(self, _: web.Application) -> None:
        closing = [socket.close(code=WSCloseCode.GOING_AWAY) for socket in self._open]
        with suppress(TimeoutError):
            async with asyncio.timeout(CLOSING_SECONDS):
                await asyncio.gather(*closing)
