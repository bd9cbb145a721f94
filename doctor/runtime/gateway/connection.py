"""One client's WebSocket, from the challenge to the close.

The first request must be `connect`, and a mistake there ends the connection. After it, a mistake
costs only the request. Requests run concurrently, and finish even if their client has left.
"""

import asyncio
import logging
import time
import uuid
from contextlib import suppress
from functools import partial

from aiohttp import WSCloseCode, WSMsgType

from doctor import __version__
from doctor.findings import DoctorError
from doctor.runtime.fleet.node_link import NodeLink
from doctor.runtime.fleet.pairings import control_in
from doctor.runtime.gateway.authentication import Admitted, Authenticator
from doctor.runtime.gateway.frame_budget import PAGE, REQUEST, Share, busy, weigh
from doctor.runtime.gateway.methods import dispatch, on_the_wire
from doctor.runtime.gateway.runtime import Runtime
from doctor.runtime.gateway.send_queue import MAX_BUFFERED_BYTES, SendQueue
from doctor.runtime.gateway.unauthenticated import Message, Peer, Socket, first_message
from doctor.runtime.store.records import now
from doctor.runtime.wire.callers import APPROVALS, Caller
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
from doctor.runtime.wire.node_commands import CONTROL_METHODS, EXTENSION, LIST_TURNS
from doctor.runtime.wire.raw_json import request_id

MAX_REQUESTS_IN_FLIGHT = 128
FLUSH_SECONDS = 1
# For those whose absence someone waits on: holders of approvals, and nodes that offer control.
PING_SECONDS = 10
# Stands in for the id of a frame that has none.
NO_ID = "invalid"
_PAGED = (LIST_TURNS, *CONTROL_METHODS)
_ENDS = (WSMsgType.CLOSE, WSMsgType.CLOSING, WSMsgType.CLOSED, WSMsgType.ERROR)

log = logging.getLogger(__name__)


class ClientConnection:
    def __init__(
        self,
        socket: Socket,
        address: str,
        transport: asyncio.Transport,
        runtime: Runtime,
    ) -> None:
        self._id = str(uuid.uuid4())
        self._socket = socket
        self._address = address
        self._disconnect = transport.abort
        self._share = Share(runtime.budget, transport)
        self._runtime = runtime
        send = partial(socket.send_frame, opcode=WSMsgType.TEXT)
        self._send_queue = SendQueue(send, transport.abort)
        self._requests: set[asyncio.Task[None]] = set()
        self._heard_at = time.monotonic()

    async def serve(self, authenticator: Authenticator, peer: Peer) -> None:
        try:
            if admitted := await self._handshake(authenticator, peer):
                peer.admit()
                peer.on_data = self._on_data
                await self._run(admitted)
        finally:
            peer.on_data = None
            self._share.taken()
            self._send_queue.close()
        await asyncio.gather(*self._requests)

    def _on_data(self, size: int) -> None:
        self._heard_at = time.monotonic()
        self._share.arrived(size)

    def _is_silent(self) -> bool:
        return time.monotonic() - self._heard_at > SILENT_TICKS * PING_SECONDS

    async def _run(self, admitted: Admitted) -> None:
        identity, pairing, browser_pass, _ = admitted
        caller = Caller(
            self._id,
            identity,
            self._address,
            self._send_queue.emit,
            browser_pass,
            self._is_silent,
            self._send_queue.backlog,
        )
        timers = [asyncio.create_task(self._tick(with_ping=pairing is not None))]
        if identity.holds(APPROVALS) or (pairing and control_in(pairing.node.commands)):
            timers.append(asyncio.create_task(self._ping(drop_if_silent=pairing is not None)))
        try:
            if browser_pass:
                await self._run_until_signed_out(caller, browser_pass)
            elif pairing is None:
                with self._runtime.callers.connected(caller):
                    await self._take_requests(caller, None)
            else:
                link = NodeLink(caller, pairing.node.id, self._disconnect, admitted.extended)
                with self._runtime.fleet.connected(link), suppress(TimeoutError):
                    await self._take_requests(caller, link)
        finally:
            for timer in timers:
                timer.cancel()

    async def _run_until_signed_out(self, caller: Caller, secret: str) -> None:
        assert self._runtime.passes
        try:
            async with asyncio.timeout(None) as deadline:
                with (
                    self._runtime.passes.watching(secret, lambda: deadline.reschedule(0)),
                    self._runtime.callers.connected(caller),
                ):
                    await self._take_requests(caller, None)
        except TimeoutError:
            # The reply to the sign-out itself may still be waiting.
            await self._send_queue.finish(FLUSH_SECONDS)
            await self._socket.close(code=WSCloseCode.POLICY_VIOLATION, drain=False)

    async def _tick(self, *, with_ping: bool) -> None:
        with suppress(ConnectionError):
            while True:
                await asyncio.sleep(TICK_SECONDS)
                self._send_queue.emit("tick", {"ts": now()})
                if with_ping:
                    await self._socket.ping()

    async def _ping(self, *, drop_if_silent: bool) -> None:
        with suppress(ConnectionError):
            while not (drop_if_silent and self._is_silent()):
                await asyncio.sleep(PING_SECONDS)
                await self._socket.ping()
            self._disconnect()

    async def _handshake(self, authenticator: Authenticator, peer: Peer) -> Admitted | None:
        challenge = {"nonce": str(uuid.uuid4()), "ts": now(), EXTENSION: 1}
        self._send_queue.put(Event("connect.challenge", challenge))
        if (message := await first_message(self._socket, peer)) is None:
            return None
        request = Request(NO_ID, "", None)
        try:
            request = _request_in(message)
            if request.method != "connect":
                raise invalid("The first request must be connect.", "CONNECT_REQUIRED")
            admitted = authenticator.admit(request.params, challenge, self._address)
        except (GatewayError, DoctorError) as error:
            await self._refuse(request.id, on_the_wire(error))
            return None
        self._send_queue.put(Response(request.id, self._hello(admitted)))
        return admitted

    async def _refuse(self, id: str, error: GatewayError) -> None:
        with suppress(ConnectionError):
            await self._socket.send_str(encode(Response(id, error)))
        mismatch = error.details.get("code") == "PROTOCOL_MISMATCH"
        code = WSCloseCode.PROTOCOL_ERROR if mismatch else WSCloseCode.POLICY_VIOLATION
        await self._socket.close(code=code)

    def _hello(self, admitted: Admitted) -> Json:
        identity, pairing, browser_pass, _ = admitted
        own_token = {"deviceToken": pairing.token} if pairing else {}
        own_token |= {"pass": browser_pass} if browser_pass else {}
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

    async def _take_requests(self, caller: Caller, link: NodeLink | None) -> None:
        # A laptop that sleeps closes nothing. It only stops answering pings.
        patience = SILENT_TICKS * TICK_SECONDS if link else None
        # No variable here holds a message, or each idle node's last reply would stay in memory.
        while self._take(caller, link, await self._socket.receive(patience)):
            self._share.taken()

    def _take(self, caller: Caller, link: NodeLink | None, message: Message) -> bool:
        """Whether the connection goes on."""
        if message.type in _ENDS:
            return False
        budget = self._runtime.budget
        try:
            weight = self._weigh(message.data, link)
        except GatewayError as error:
            self._send_queue.put(Response(request_id(message.data) or NO_ID, error))
            return True
        try:
            request = _request_in(message)
        except GatewayError as error:
            self._send_queue.put(Response(NO_ID, error))
            return True
        if len(self._requests) >= MAX_REQUESTS_IN_FLIGHT:
            self._send_queue.put(Response(request.id, busy()))
        else:
            task = asyncio.create_task(self._answer(caller, request))
            self._requests.add(task)
            task.add_done_callback(self._requests.discard)
            budget.held += weight
            task.add_done_callback(lambda _: budget.release(weight))
        return True

    def _weigh(self, frame: bytes, link: NodeLink | None) -> int:
        """Refuses a frame that is too heavy. There is always room for a result that we await."""
        if not (link and (invocation := link.answered_by(frame))):
            self._runtime.budget.check_room(weight := weigh(frame, REQUEST))
            return weight
        try:
            return weigh(frame, PAGE if invocation.command in _PAGED else REQUEST)
        except GatewayError:
            link.settle(invocation.id, {"error": {"code": "PAGE_TOO_LARGE"}})
            raise

    async def _answer(self, caller: Caller, request: Request) -> None:
        passes = self._runtime.passes
        try:
            if passes and caller.browser_pass and not passes.is_live(caller.browser_pass):
                raise invalid("The pass has ended.", "AUTH_TOKEN_MISMATCH")
            result = await dispatch(self._runtime.methods, caller, request.method, request.params)
        except (GatewayError, DoctorError) as error:
            # Kept in a variable, it would form a cycle with its traceback, which holds the request.
            self._send_queue.put(Response(request.id, on_the_wire(error)))
        except Exception:
            log.exception("%s failed", request.method)
            failure = GatewayError(UNAVAILABLE, "The gateway failed. Its log says why.")
            self._send_queue.put(Response(request.id, failure))
        else:
            self._send_queue.put(Response(request.id, result))


def _request_in(message: Message) -> Request:
    frame = decode(message.data) if message.type is WSMsgType.TEXT else None
    if not isinstance(frame, Request):
        raise invalid("A client sends requests, as text.", "BAD_FRAME")
    return frame
