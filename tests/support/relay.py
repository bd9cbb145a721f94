"""Stands between a node and its gateway, to hold or lose the frame of a test's choice."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress

import aiohttp
from aiohttp import web

from doctor.runtime.wire.node_commands import EVENTS_METHOD, INVOKE_EVENT, RESULT_METHOD


class Relay:
    """Frames are named `call METHOD`, `reply METHOD`, `event NAME` or `event chat.event KIND`."""

    def __init__(self, upstream, trusting):
        self.upstream = upstream
        self.url = None
        self.is_open = True
        self.passed = []
        self._trusting = trusting
        self._calls = {}
        self._transports = set()
        self._trap = None

    def hold(self, name):
        """A future for the arrival of that frame. Its result lets the frame, and later ones, go."""
        self._trap = name, asyncio.get_running_loop().create_future()
        return self._trap[1]

    def cut(self):
        """End every connection, and take no other until `is_open` is set."""
        self.is_open = False
        for transport in self._transports:
            transport.abort()

    async def accept(self, request):
        if not self.is_open:
            raise web.HTTPServiceUnavailable
        self._transports.add(transport := request.transport)
        node = web.WebSocketResponse(max_msg_size=0)
        with suppress(aiohttp.ClientError, ConnectionError):
            async with (
                aiohttp.ClientSession() as session,
                session.ws_connect(self.upstream, ssl=self._trusting, max_msg_size=0) as gateway,
            ):
                await node.prepare(request)
                ways = self._copy(node, gateway), self._copy(gateway, node)
                tasks = [asyncio.create_task(way) for way in ways]
                try:
                    while not (transport.is_closing() or any(task.done() for task in tasks)):
                        await asyncio.wait(tasks, timeout=0.05, return_when=asyncio.FIRST_COMPLETED)
                finally:
                    for task in tasks:
                        task.cancel()
        self._transports.discard(transport)
        transport.abort()
        return node if node.prepared else web.Response(status=502)

    async def _copy(self, source, sink):
        with suppress(ConnectionError):
            async for message in source:
                if message.type is not aiohttp.WSMsgType.TEXT:
                    return
                names = self._names(json.loads(message.data))
                if self._trap and self._trap[0] in names:
                    (_, arrived), self._trap, released = self._trap, None, asyncio.Event()
                    arrived.set_result(released.set)
                    await released.wait()
                await sink.send_str(message.data)
                self.passed += names

    def _names(self, frame):
        if frame.get("event") == INVOKE_EVENT:
            call = frame["payload"]
            method = json.loads(call["paramsJSON"]).get("method", call["command"])
            self._calls[call["id"]] = method
            return [f"call {method}"]
        if frame.get("method") == RESULT_METHOD:
            return [f"reply {self._calls.get(frame['params']['id'])}"]
        if frame.get("method") == EVENTS_METHOD:
            events = json.loads(frame["params"]["eventsJSON"])
            return [f"event {name} {_kind(payload)}".strip() for name, payload, _ in events]
        return []


def _kind(payload):
    event = payload.get("event", {})
    return event.get("item", {}).get("raw", {}).get("status") or event.get("type", "")


@asynccontextmanager
async def relaying(upstream, address="127.0.0.1", tls=None, trusting=True):
    relay, app = Relay(upstream, trusting), web.Application()
    app.router.add_get("/", relay.accept)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, address, 0, ssl_context=tls).start()
    relay.url = f"{'wss' if tls else 'ws'}://{address}:{runner.addresses[0][1]}"
    try:
        yield relay
    finally:
        relay.cut()
        await runner.cleanup()
