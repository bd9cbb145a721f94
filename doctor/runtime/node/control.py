"""Carries out a gateway's calls on a node, with the same services as a gateway's own machine.

A call reaches only the methods of its command, and only chats that a gateway has continued. An
action names its thread's lease. Once begun, it finishes even if the connection ends meanwhile.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from functools import partial

from doctor.config.environment import Environment
from doctor.config.sandboxes import MODES
from doctor.config.settings import Settings
from doctor.config.tightening import Limit
from doctor.findings import DoctorError
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.catalog.catalog import Catalog
from doctor.runtime.catalog.claims import canonical_id
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import LOCAL_HOST_ID
from doctor.runtime.catalog.local import LocalHost
from doctor.runtime.chats.approvals import UNATTENDED, Decision
from doctor.runtime.chats.messages import CHAT_EVENT
from doctor.runtime.gateway.inbox_methods import ADDED_EVENT
from doctor.runtime.gateway.methods import Handler, dispatch, on_the_wire
from doctor.runtime.gateway.services import Callers, Services, open_services
from doctor.runtime.leases.threads import ThreadLeases
from doctor.runtime.node.events import EventSender
from doctor.runtime.node.followed import FollowedChats
from doctor.runtime.store.audit import REFUSED
from doctor.runtime.store.store import Store
from doctor.runtime.wire import node_commands as protocol
from doctor.runtime.wire.callers import APPROVALS, WRITE, Caller, Identity
from doctor.runtime.wire.errors import GatewayError, invalid
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.schema import OBJECT, Schema, integer, optional_text, text, texts

_CALL = Schema(
    method=text(),
    params=OBJECT,
    caller=OBJECT,
    limit=OBJECT,
    lease=OBJECT,
    subscriber=optional_text(),
)
_CALLER = Schema(name=text(), address=optional_text(), scopes=texts())
_LEASE = Schema(threadId=text(), fence=integer())
_LIMIT = Schema(sandbox={"enum": [*MODES], "title": "a sandbox mode"}, approval=optional_text())
_GATEWAY = Identity("operator", frozenset({WRITE, APPROVALS}), "gateway")
_FOR_SUBSCRIBERS = ("sessions.watch.", "sessions.inbox.")


@asynccontextmanager
async def open_control(
    settings: Callable[[], Settings],
    environment: Environment,
    pool: Pool,
    store: Store,
    host: LocalHost,
    url: str,
) -> AsyncIterator["Control"]:
    catalog = Catalog(settings, lambda: [host])
    async with open_services(
        settings, environment, pool, store, catalog, Callers(), lasting=True
    ) as services:
        services.live.add(host)
        control = Control(services, url)
        try:
            yield control
        finally:
            await control.close()


class Control:
    """Lasts across connections, as do the turns that it runs."""

    def __init__(self, services: Services, url: str) -> None:
        self._services = services
        self._url = url
        self._store = services.chats.context.store
        self._leases = ThreadLeases(self._store, url)
        self._events: EventSender | None = None
        self._followed = FollowedChats(services.chats.context)
        self._subscribers: dict[str, tuple[Caller, ExitStack]] = {}
        self._running: set[asyncio.Task[Json]] = set()
        # It never leaves, so a request waits while the gateway is away.
        services.callers.add(Caller("gateway", _GATEWAY, url, self._send_chat_event))
        self._add_methods()

    @contextmanager
    def connected(self, events: EventSender) -> Iterator[None]:
        self._events = events
        self.release()
        announcing = asyncio.create_task(self._followed.announce_changes())
        try:
            yield
        finally:
            announcing.cancel()
            self._events = None
            self.release()

    def release(self) -> None:
        """End the gateway's leases and subscriptions."""
        self._followed.clear()
        for name in tuple(self._subscribers):
            self._unsubscribe(name)
        with suppress(DoctorError):  # They then lapse by themselves.
            self._leases.release_all()

    def cancel_queued(self) -> None:
        """Start none of the waiting messages, since a gateway that revoked us cannot stop them."""
        with suppress(DoctorError):
            for key in filter(self._is_offered, self._store.runs.busy_chats()):
                with suppress(CatalogError):  # Another process runs that chat.
                    for run in self._store.runs.open(key):
                        if run.state == "queued":
                            self._services.chats.runner.abort(key, run.id)

    async def run(self, command: str, given: object) -> Json:
        """`{result}` or `{error}`."""
        call = _CALL.read(given)
        if call["method"] not in (protocol.TAKE_LEASE, *protocol.CONTROL_METHODS[command]):
            raise invalid("That command does not carry that method.")
        task = asyncio.create_task(self._answer(call, self._caller(call)))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return await asyncio.shield(task)

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _answer(self, call: Json, caller: Caller) -> Json:
        try:
            return {"result": await self._perform(call, caller)}
        except (CatalogError, GatewayError, DoctorError) as error:
            refusal = on_the_wire(error, "node")
        action = protocol.action_of(call["method"], call["params"])
        if action and not refusal.details.get("inDoubt"):
            thread = str(call["lease"].get("threadId"))
            with suppress(DoctorError):
                self._store.audit.record(
                    caller.actor, action + REFUSED, None, thread, outcome=refusal.reason
                )
        return {"error": refusal.to_json()}

    async def _perform(self, call: Json, caller: Caller) -> Json:
        method, params = call["method"], call["params"]
        limit = Limit(**_LIMIT.read(call["limit"]))
        if method in protocol.ACTIONS:
            check = partial(self._leases.check, *_LEASE.read(call["lease"]).values())
            check()
            caller = replace(caller, check_lease=check)
        if key := params.get("sessionKey"):
            self._check_offered(str(key))
            if method == "chat.send":
                self._store.limits.put(key, limit)
        result = await dispatch(self._services.methods, caller, method, params)
        if method == "sessions.catalog.continue":
            self._offer(result["sessionKey"], limit)
        return result

    def _offer(self, key: str, limit: Limit) -> None:
        # An ordinary chat can be given any folder, and is not in the home that the node offers.
        if not self._services.chats.context.chat(key).binding.locked:
            message = "A chat on the node itself runs on that session."
            raise CatalogError("BOUND", message, "Use that chat, on its own machine.")
        self._store.limits.put(key, limit)

    def _is_offered(self, key: str | None) -> bool:
        return key is None or self._store.limits.get(key) is not None

    def _check_offered(self, key: str) -> None:
        if not self._is_offered(key):
            hint = "Continue the session again."
            raise CatalogError("UNKNOWN_CHAT", "The node has no such chat.", hint)

    def _caller(self, call: Json) -> Caller:
        name, address, scopes = _CALLER.read(call["caller"]).values()
        identity = Identity("operator", _GATEWAY.scopes.intersection(scopes or ()), name)
        subscriber = call["subscriber"]
        if subscriber in self._subscribers:
            return self._subscribers[subscriber][0]
        emit = partial(self._send_to, subscriber)
        caller = Caller(subscriber or "", identity, f"{address} via {self._url}", emit)
        if subscriber:
            self._subscribers[subscriber] = caller, (stack := ExitStack())
            stack.enter_context(self._services.callers.connected(caller))
        return caller

    def _unsubscribe(self, name: str) -> None:
        if subscription := self._subscribers.pop(name, None):
            subscription[1].close()

    def _send_to(self, subscriber: str | None, name: str, payload: Json) -> None:
        chat_key = payload.get("request", {}).get("sessionKey")
        if self._events and name.startswith(_FOR_SUBSCRIBERS) and self._is_offered(chat_key):
            self._events.send(name, payload, subscriber)

    def _send_chat_event(self, name: str, payload: Json) -> None:
        key = payload.get("sessionKey") or payload.get("request", {}).get("sessionKey")
        # That event names only the question.
        ours = key in self._followed or (self._followed and name == "question.resolved")
        # The gateway makes these from its copy of the record.
        if self._events and ours and name != CHAT_EVENT:
            self._events.send(name, payload)

    async def _once_delivered(self, result: Json) -> Json:
        if self._events:
            await self._events.delivered()
        return result

    def _add_methods(self) -> None:
        methods, chats = self._services.methods, self._services.chats

        @methods.add(protocol.TAKE_LEASE, WRITE, threadId=text())
        async def take_lease(caller: Caller, params: Json) -> Json:
            thread_id = canonical_id(params["threadId"])
            return {"threadId": thread_id, "fence": self._leases.acquire(thread_id)}

        @methods.add(protocol.UNSUBSCRIBE, WRITE, subscriber=text())
        async def unsubscribe(caller: Caller, params: Json) -> Json:
            self._unsubscribe(params["subscriber"])
            return {}

        @methods.add(protocol.FOLLOW_CHAT, WRITE, sessionKey=text())
        async def follow(caller: Caller, params: Json) -> Json:
            """Its state comes as an event, so that it is in order with the changes to it."""
            self._followed.add(key := params["sessionKey"])
            state = {
                "sessionKey": key,
                "session": chats.context.describe(chats.context.chat(key)),
                "requests": [r.to_json() for r in chats.approvals.waiting if r.chat_key == key],
            }
            self._send_chat_event(protocol.CHAT_STATE_EVENT, state)
            return await self._once_delivered({})

        @methods.add(protocol.DECLINE_UNATTENDED, WRITE, id=text(), decision=text())
        async def decline(caller: Caller, params: Json) -> Json:
            for request in chats.approvals.waiting:
                if request.id == params["id"] and self._is_offered(request.chat_key):
                    decision = Decision(None, reason=UNATTENDED)
                    questions = bool(request.prompt.questions)
                    chats.approvals.resolve(request.id, decision, questions=questions)
            return {}

        @methods.add(
            protocol.RECORD_HAND_OVER, WRITE, sessionKey=text(), subject=optional_text(1024)
        )
        async def record_hand_over(caller: Caller, params: Json) -> Json:
            key, subject = params.values()
            self._store.audit.record(caller.actor, "hand-over", key, None, subject)
            return {}

        @methods.wrap("chat.abort")
        async def abort(inner: Handler, caller: Caller, params: Json) -> Json:
            known = self._store.runs.get(params["sessionKey"], params["runId"])
            return await inner(caller, params) | {"neverArrived": known is None}

        @methods.wrap("sessions.inbox")
        async def inbox(inner: Handler, caller: Caller, params: Json) -> Json:
            result = await inner(caller, params | {"hostId": LOCAL_HOST_ID})
            for request in result["requests"]:
                caller.emit(ADDED_EVENT, {"request": request})
            return await self._once_delivered(result["hosts"][0])

        @methods.wrap("sessions.catalog.continue")
        async def continue_(inner: Handler, caller: Caller, params: Json) -> Json:
            """Only a new chat is recorded otherwise, and to the gateway any may be new."""
            thread_id = canonical_id(params["threadId"])
            known = [chat.key for chat in self._store.chats.concerning([thread_id])]
            result = await inner(caller, params)
            if result["sessionKey"] in known:
                self._store.audit.record(caller.actor, "continue", result["sessionKey"], thread_id)
            return result
