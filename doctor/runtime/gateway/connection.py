"""One client's WebSocket, from the challenge to the close.

The first request must be `connect`, and a mistake there ends the connection. After it, a mistake
costs only the request. Requests run concurrently, and finish even if their client has left.
"""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

from aiohttp import WSCloseCode, WSMessage, WSMsgType, web

from doctor import __version__
from doctor.findings import DoctorError
from doctor.runtime.gateway.admission import Admission
from doctor.runtime.gateway.methods import Caller, Identity, dispatch
from doctor.runtime.gateway.outbox import MAX_BUFFERED_BYTES, Outbox
from doctor.runtime.gateway.runtime import Runtime
from doctor.runtime.wire.errors import UNAVAILABLE, GatewayError, invalid
from doctor.runtime.wire.frames import (
    MAX_FRAME_BYTES,
    MAX_HANDSHAKE_BYTES,
    PROTOCOL,
    TICK_SECONDS,
    Event,
    Json,
    Request,
    Response,
    decode,
    encode,
)
from doctor.runtime.wire.params import Params

HANDSHAKE_SECONDS = 10
MAX_REQUESTS_IN_FLIGHT = 128
# Stands in for the id of a frame that has none.
NO_ID = "invalid"

log = logging.getLogger(__name__)


class ClientConnection:
    def __init__(
        self,
        socket: web.WebSocketResponse,
        address: str,
        disconnect: Callable[[], None],
        runtime: Runtime,
    ) -> None:
        self._id = str(uuid.uuid4())
        self._socket = socket
        self._address = address
        self._runtime = runtime
        self._outbox = Outbox(socket.send_str, disconnect)
        self._requests: set[asyncio.Task[None]] = set()

    async def serve(self, admission: Admission) -> None:
        try:
            if identity := await self._handshake(admission):
                caller = Caller(self._id, identity, self._address, self._outbox.emit)
                with self._runtime.attending(caller):
                    await self._take_requests(caller)
        finally:
            self._outbox.close()
        await asyncio.gather(*self._requests)

    async def _handshake(self, admission: Admission) -> Identity | None:
        challenge = {"nonce": str(uuid.uuid4()), "ts": round(time.time() * 1000)}
        self._outbox.put(Event("connect.challenge", challenge))
        try:
            async with asyncio.timeout(HANDSHAKE_SECONDS):
                message = await self._socket.receive()
        except TimeoutError:
            await self._socket.close(code=WSCloseCode.POLICY_VIOLATION)
            return None
        if message.type is WSMsgType.TEXT and len(message.data.encode()) > MAX_HANDSHAKE_BYTES:
            await self._socket.close(code=WSCloseCode.MESSAGE_TOO_BIG)
            return None
        request = Request(NO_ID, "", None)
        try:
            request = _request_in(message)
            if request.method != "connect":
                raise invalid("The first request must be connect.", "CONNECT_REQUIRED")
            identity = admission.admit(Params(request.params), challenge, self._address)
        except GatewayError as error:
            await self._turn_away(request.id, error)
            return None
        self._outbox.put(Response(request.id, self._hello(identity)))
        return identity

    async def _turn_away(self, id: str, error: GatewayError) -> None:
        with suppress(ConnectionError):
            await self._socket.send_str(encode(Response(id, error)))
        mismatch = error.details.get("code") == "PROTOCOL_MISMATCH"
        code = WSCloseCode.PROTOCOL_ERROR if mismatch else WSCloseCode.POLICY_VIOLATION
        await self._socket.close(code=code)

    def _hello(self, identity: Identity) -> Json:
        return {
            "type": "hello-ok",
            "protocol": PROTOCOL,
            "server": {"version": __version__, "connId": self._id},
            "features": {"methods": [*self._runtime.methods], "events": [*self._runtime.events]},
            "snapshot": {},
            "auth": {"role": identity.role, "scopes": sorted(identity.scopes)},
            "policy": {
                "maxPayload": MAX_FRAME_BYTES,
                "maxBufferedBytes": MAX_BUFFERED_BYTES,
                "tickIntervalMs": TICK_SECONDS * 1000,
            },
        }

    async def _take_requests(self, caller: Caller) -> None:
        async for message in self._socket:
            try:
                request = _request_in(message)
            except GatewayError as error:
                self._outbox.put(Response(NO_ID, error))
                continue
            if len(self._requests) >= MAX_REQUESTS_IN_FLIGHT:
                busy = GatewayError(
                    UNAVAILABLE, "Too many requests are under way.", {"code": "BUSY"}, retry_after=1
                )
                self._outbox.put(Response(request.id, busy))
                continue
            task = asyncio.create_task(self._answer(caller, request))
            self._requests.add(task)
            task.add_done_callback(self._requests.discard)

    async def _answer(self, caller: Caller, request: Request) -> None:
        outcome: Json | GatewayError
        try:
            outcome = await dispatch(self._runtime.methods, caller, request.method, request.params)
        except GatewayError as error:
            outcome = error
        except DoctorError as error:
            # The finding names files, so it stays on this side of the wire.
            message = "The gateway's settings are invalid. Run codex-doctor on its machine."
            details = {"code": "SETTINGS_INVALID", "checkId": error.finding.code.id}
            outcome = GatewayError(UNAVAILABLE, message, details)
        except Exception:
            log.exception("%s failed", request.method)
            outcome = GatewayError(UNAVAILABLE, "The gateway failed. Its log says why.")
        self._outbox.put(Response(request.id, outcome))


def _request_in(message: WSMessage) -> Request:
    frame = decode(message.data) if message.type is WSMsgType.TEXT else None
    if not isinstance(frame, Request):
        raise invalid("A client sends requests, as text.", "BAD_FRAME")
    return frame
