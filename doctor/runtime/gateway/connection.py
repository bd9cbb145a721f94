"""One client's WebSocket, from the challenge to the close.

The first request must be `connect`, and a mistake there ends the connection. After it, a mistake
costs only the request. Requests run concurrently, and finish even if their client has left.
"""

import asyncio
import logging
import uuid
from collections.abc import Callable
from contextlib import suppress

from aiohttp import WSCloseCode, WSMessage, WSMsgType, web

from doctor import __version__
from doctor.findings import DoctorError
from doctor.report.terminal import printable
from doctor.runtime.gateway.admission import Admission, Admitted
from doctor.runtime.gateway.first_message import first_message
from doctor.runtime.gateway.lobby import Visitor
from doctor.runtime.gateway.methods import Caller, Identity, dispatch
from doctor.runtime.gateway.node_link import NodeLink
from doctor.runtime.gateway.outbox import MAX_BUFFERED_BYTES, Outbox
from doctor.runtime.gateway.pairings import Pairing
from doctor.runtime.gateway.runtime import Runtime
from doctor.runtime.state_files import STATE_UNUSABLE
from doctor.runtime.store.records import now
from doctor.runtime.wire.errors import UNAVAILABLE, GatewayError, invalid
from doctor.runtime.wire.frames import (
    MAX_FRAME_BYTES,
    PROTOCOL,
    SILENT_TICKS,
    TICK_SECONDS,
    Event,
    Json,
    Request,
    Response,
    decode,
    encode,
)
from doctor.runtime.wire.params import Params

MAX_REQUESTS_IN_FLIGHT = 128
# Stands in for the id of a frame that has none.
NO_ID = "invalid"
_ENDS = (WSMsgType.CLOSE, WSMsgType.CLOSING, WSMsgType.CLOSED, WSMsgType.ERROR)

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
        self._disconnect = disconnect
        self._runtime = runtime
        self._outbox = Outbox(socket.send_str, disconnect)
        self._requests: set[asyncio.Task[None]] = set()

    async def serve(self, admission: Admission, visitor: Visitor) -> None:
        try:
            if admitted := await self._handshake(admission, visitor):
                visitor.admit()
                await self._attend(*admitted)
        finally:
            self._outbox.close()
        await asyncio.gather(*self._requests)

    async def _attend(self, identity: Identity, pairing: Pairing | None) -> None:
        caller = Caller(self._id, identity, self._address, self._outbox.emit)
        ticks = asyncio.create_task(self._tick(with_ping=pairing is not None))
        try:
            if pairing is None:
                with self._runtime.attending(caller):
                    await self._take_requests(caller, None)
            else:
                link = NodeLink(caller, pairing.node.id, self._disconnect)
                with self._runtime.fleet.attending(link), suppress(TimeoutError):
                    # A laptop that sleeps closes nothing. It only stops answering pings.
                    await self._take_requests(caller, SILENT_TICKS * TICK_SECONDS)
        finally:
            ticks.cancel()

    async def _tick(self, *, with_ping: bool) -> None:
        with suppress(ConnectionError):
            while True:
                await asyncio.sleep(TICK_SECONDS)
                self._outbox.emit("tick", {"ts": now()})
                if with_ping:
                    await self._socket.ping()

    async def _handshake(self, admission: Admission, visitor: Visitor) -> Admitted | None:
        challenge = {"nonce": str(uuid.uuid4()), "ts": now()}
        self._outbox.put(Event("connect.challenge", challenge))
        if (message := await first_message(self._socket, visitor)) is None:
            return None
        request = Request(NO_ID, "", None)
        try:
            request = _request_in(message)
            if request.method != "connect":
                raise invalid("The first request must be connect.", "CONNECT_REQUIRED")
            admitted = admission.admit(Params(request.params), challenge, self._address)
        except (GatewayError, DoctorError) as error:
            await self._turn_away(request.id, _on_the_wire(error))
            return None
        self._outbox.put(Response(request.id, self._hello(*admitted)))
        return admitted

    async def _turn_away(self, id: str, error: GatewayError) -> None:
        with suppress(ConnectionError):
            await self._socket.send_str(encode(Response(id, error)))
        mismatch = error.details.get("code") == "PROTOCOL_MISMATCH"
        code = WSCloseCode.PROTOCOL_ERROR if mismatch else WSCloseCode.POLICY_VIOLATION
        await self._socket.close(code=code)

    def _hello(self, identity: Identity, pairing: Pairing | None) -> Json:
        own_token = {"deviceToken": pairing.token} if pairing else {}
        return {
            "type": "hello-ok",
            "protocol": PROTOCOL,
            "server": {"version": __version__, "connId": self._id},
            "features": {"methods": [*self._runtime.methods], "events": [*self._runtime.events]},
            "snapshot": {},
            "auth": {"role": identity.role, "scopes": sorted(identity.scopes), **own_token},
            "policy": {
                "maxPayload": MAX_FRAME_BYTES,
                "maxBufferedBytes": MAX_BUFFERED_BYTES,
                "tickIntervalMs": TICK_SECONDS * 1000,
            },
        }

    async def _take_requests(self, caller: Caller, patience: float | None) -> None:
        # No variable here holds a message, or each idle node's last reply would stay in memory.
        while self._take(caller, await self._socket.receive(patience)):
            pass

    def _take(self, caller: Caller, message: WSMessage) -> bool:
        """Whether the connection goes on."""
        if message.type in _ENDS:
            return False
        try:
            request = _request_in(message)
        except GatewayError as error:
            self._outbox.put(Response(NO_ID, error))
            return True
        if len(self._requests) >= MAX_REQUESTS_IN_FLIGHT:
            busy = GatewayError(
                UNAVAILABLE, "Too many requests are under way.", {"code": "BUSY"}, retry_after=1
            )
            self._outbox.put(Response(request.id, busy))
        else:
            task = asyncio.create_task(self._answer(caller, request))
            self._requests.add(task)
            task.add_done_callback(self._requests.discard)
        return True

    async def _answer(self, caller: Caller, request: Request) -> None:
        outcome: Json | GatewayError
        try:
            outcome = await dispatch(self._runtime.methods, caller, request.method, request.params)
        except (GatewayError, DoctorError) as error:
            outcome = _on_the_wire(error)
        except Exception:
            log.exception("%s failed", request.method)
            outcome = GatewayError(UNAVAILABLE, "The gateway failed. Its log says why.")
        self._outbox.put(Response(request.id, outcome))


def _on_the_wire(error: GatewayError | DoctorError) -> GatewayError:
    if isinstance(error, GatewayError):
        return error
    # The finding names files, so it stays on this side of the wire.
    finding = error.finding
    if finding.code is STATE_UNUSABLE:
        log.error("%s", printable(f"{finding.location}: {finding.message}"))
        message, code = "The gateway cannot use its state. Its log says why.", "STATE_UNUSABLE"
    else:
        message = "The gateway's settings are invalid. Run codex-doctor on its machine."
        code = "SETTINGS_INVALID"
    return GatewayError(UNAVAILABLE, message, {"code": code, "checkId": finding.code.id})


def _request_in(message: WSMessage) -> Request:
    frame = decode(message.data) if message.type is WSMsgType.TEXT else None
    if not isinstance(frame, Request):
        raise invalid("A client sends requests, as text.", "BAD_FRAME")
    return frame
