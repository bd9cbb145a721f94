"""A connection to a gateway, ours or OpenClaw's."""

import asyncio
import itertools
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress

import aiohttp

from doctor import __version__
from doctor.runtime.wire.addresses import check_url
from doctor.runtime.wire.errors import GatewayError, Unreachable
from doctor.runtime.wire.frames import (
    MAX_FRAME_BYTES,
    PROTOCOL,
    SILENT_TICKS,
    TICK_SECONDS,
    Event,
    Frame,
    Json,
    Request,
    Response,
    decode,
    encode,
)

_CLOSING_SECONDS = 2

# Builds the parameters of `connect` from the gateway's challenge, `{nonce, ts}`.
Greeting = Callable[[Json], Json]


def as_operator(token: str | None, scopes: Sequence[str] = ("operator.write",)) -> Greeting:
    return lambda challenge: {
        "minProtocol": PROTOCOL,
        "maxProtocol": PROTOCOL,
        "client": {"id": "cli", "mode": "cli", "version": __version__, "platform": sys.platform},
        "role": "operator",
        "scopes": list(scopes),
        "auth": {"token": token} if token else {},
    }


class GatewayClient:
    """Calls a gateway. Calls may overlap, and have no deadline: use `asyncio.timeout`."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse, on_event: Callable[[Event], None]):
        self.hello: Json = {}
        self._socket = socket
        self._on_event = on_event
        self._ids = itertools.count(1)
        self._waiting: dict[str, asyncio.Future[Json | Exception]] = {}
        self._reader = asyncio.create_task(self._read())

    async def call(self, method: str, params: Json) -> Json:
        """Call a method. Raises GatewayError for a refusal, Unreachable if the link is lost."""
        if self._reader.done():
            raise _lost()
        request = Request(str(next(self._ids)), method, params)
        reply: asyncio.Future[Json | Exception] = asyncio.get_running_loop().create_future()
        self._waiting[request.id] = reply
        try:
            await self._socket.send_str(encode(request))
            outcome = await reply
        except ConnectionError:
            raise _lost() from None
        finally:
            del self._waiting[request.id]
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def closed(self) -> None:
        """Wait until the connection ends."""
        await asyncio.shield(self._reader)

    async def close(self) -> None:
        # The close frame queues behind whatever a vanished gateway has not read.
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLOSING_SECONDS):
                await self._socket.close()
        await self._reader

    async def _read(self) -> None:
        try:
            with suppress(Unreachable):
                while True:
                    match await _receive(self._socket):
                        case Event() as event:
                            self._on_event(event)
                        case Response(id, outcome):
                            self._settle(id, outcome)
        finally:
            for id in self._waiting:
                self._settle(id, _lost())

    def _settle(self, id: str, outcome: Json | Exception) -> None:
        reply = self._waiting.get(id)
        if reply and not reply.done():
            reply.set_result(outcome)


@asynccontextmanager
async def connect(
    url: str,
    greeting: Greeting,
    on_event: Callable[[Event], None] = lambda event: None,
    timeout: float = 30,
    heartbeat: float | None = None,
) -> AsyncIterator[GatewayClient]:
    """Connect and authenticate within `timeout` seconds, or raise TimeoutError.

    After `heartbeat` seconds of silence we ping, and hang up if no answer comes in half as long.
    """
    check_url(url)
    deadline = asyncio.get_running_loop().time() + timeout
    async with aiohttp.ClientSession(middlewares=(_refuse_redirects,)) as session:
        async with asyncio.timeout_at(deadline):
            socket = await _open(session, url, heartbeat)
            challenge = await _receive(socket)
        if not (isinstance(challenge, Event) and challenge.name == "connect.challenge"):
            raise Unreachable("The server does not speak the gateway protocol.")
        client = GatewayClient(socket, on_event)
        try:
            async with asyncio.timeout_at(deadline):
                client.hello = await client.call("connect", greeting(challenge.payload))
            yield client
        finally:
            await client.close()


async def _open(
    session: aiohttp.ClientSession, url: str, heartbeat: float | None
) -> aiohttp.ClientWebSocketResponse:
    patience = aiohttp.ClientWSTimeout(ws_receive=SILENT_TICKS * TICK_SECONDS, ws_close=1)
    try:
        return await session.ws_connect(
            url, max_msg_size=MAX_FRAME_BYTES, timeout=patience, heartbeat=heartbeat
        )
    except aiohttp.ClientSSLError:
        message = "The gateway's TLS certificate could not be verified."
        raise Unreachable(f"{message} To trust a private one, set SSL_CERT_FILE.") from None
    except aiohttp.WSServerHandshakeError as error:
        raise Unreachable(f"The server declined the WebSocket (HTTP {error.status}).") from None
    except (aiohttp.ClientError, OSError, UnicodeError):
        raise Unreachable("No gateway answers at that address.") from None


async def _refuse_redirects(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    response = await send(request)
    if 300 <= response.status < 400:
        response.close()
        raise Unreachable("The server redirects elsewhere, and the token does not follow.")
    return response


async def _receive(socket: aiohttp.ClientWebSocketResponse) -> Frame:
    try:
        message = await socket.receive()
        if message.type is aiohttp.WSMsgType.TEXT:
            return decode(message.data)
    except TimeoutError:
        raise _lost() from None
    except GatewayError:
        raise Unreachable("The server does not speak the gateway protocol.") from None
    raise _lost()


def _lost() -> Unreachable:
    return Unreachable("The connection to the gateway was lost.")
