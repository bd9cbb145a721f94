"""The gateway's listener."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import WSCloseCode, web

from doctor.findings import CannotRun, Code, Severity
from doctor.runtime.gateway.admission import Admission, origin_allowed
from doctor.runtime.gateway.connection import ClientConnection
from doctor.runtime.gateway.runtime import Runtime
from doctor.runtime.wire.frames import MAX_FRAME_BYTES, TICK_SECONDS

CANNOT_LISTEN = Code("gateway.cannot-listen", Severity.ERROR, "The gateway's port is not free.")

LOOPBACK = "127.0.0.1"
MAX_CONNECTIONS = 900
CLOSING_SECONDS = 2


@asynccontextmanager
async def listening(runtime: Runtime, token: str, port: int) -> AsyncIterator[str]:
    """Serve `runtime` on loopback and yield the URL. Port 0 takes any free one."""
    sockets = _Sockets(runtime, Admission(token))
    app = web.Application()
    app.router.add_get("/", sockets.accept)
    app.on_shutdown.append(sockets.close_all)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=CLOSING_SECONDS)
    await runner.setup()
    ticks = asyncio.create_task(_tick(runtime))
    try:
        await _bind(runner, port)
        yield f"ws://{LOOPBACK}:{runner.addresses[0][1]}"
    finally:
        ticks.cancel()
        await runner.cleanup()


async def _bind(runner: web.AppRunner, port: int) -> None:
    try:
        await web.TCPSite(runner, LOOPBACK, port, backlog=MAX_CONNECTIONS).start()
    except OSError as error:
        message = f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}."
        hint = "A gateway may be running already. Stop it, or choose another --port."
        raise CannotRun(CANNOT_LISTEN.at(None, message, hint)) from None


class _Sockets:
    def __init__(self, runtime: Runtime, admission: Admission) -> None:
        self._runtime = runtime
        self._admission = admission
        self._open: set[web.WebSocketResponse] = set()

    async def accept(self, request: web.Request) -> web.StreamResponse:
        if not origin_allowed(request.headers.get("Origin"), f"{request.scheme}://{request.host}"):
            raise web.HTTPForbidden(text="Pages from other origins may not connect.")
        transport = request.transport
        if transport is None or len(self._open) >= MAX_CONNECTIONS:
            raise web.HTTPServiceUnavailable(text="Too many connections.")
        socket = web.WebSocketResponse(
            max_msg_size=MAX_FRAME_BYTES, compress=False, timeout=CLOSING_SECONDS
        )
        await socket.prepare(request)
        self._open.add(socket)
        try:
            client = ClientConnection(socket, request.remote or "", transport.abort, self._runtime)
            await client.serve(self._admission)
        finally:
            self._open.discard(socket)
        return socket

    async def close_all(self, _: web.Application) -> None:
        closing = [socket.close(code=WSCloseCode.GOING_AWAY) for socket in self._open]
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*closing), CLOSING_SECONDS)


async def _tick(runtime: Runtime) -> None:
    while True:
        await asyncio.sleep(TICK_SECONDS)
        for caller in runtime.callers:
            caller.emit("tick", {"ts": round(time.time() * 1000)})
