"""Sends the calls that act on a node's chat to that node. Reading is served from our copy."""

from functools import partial

from doctor.runtime.chats.approvals import ALLOW, DENY
from doctor.runtime.chats.slash import is_command
from doctor.runtime.fleet.chats import NodeChats
from doctor.runtime.fleet.control import NodeControl, describe_caller, offline
from doctor.runtime.gateway.catalog_methods import locate
from doctor.runtime.gateway.chat_methods import required_text
from doctor.runtime.gateway.methods import Handler
from doctor.runtime.gateway.services import Services
from doctor.runtime.store.remote import RemoteChat
from doctor.runtime.wire.callers import Caller
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import CONTROL_CHATS

# A client asks this before it lets its user type.
ORIGIN_SECONDS = 3.0


def add_node_chat_methods(
    services: Services, control: NodeControl, remote: NodeChats, *, lasting: bool
) -> None:
    methods, approvals = services.methods, services.chats.approvals

    def chat_of(params: Json) -> RemoteChat | None:
        return remote.replicas.get(required_text(params, "sessionKey"))

    @methods.wrap("sessions.catalog.continue")
    async def continue_(inner: Handler, caller: Caller, params: Json) -> Json:
        node_id = control.fleet.node_offering(CONTROL_CHATS, locate(params)[0])
        if node_id and services.catalog.enabled:
            return await remote.continue_(node_id, params, caller)
        return await inner(caller, params)

    @methods.wrap("chat.send")
    async def send(inner: Handler, caller: Caller, params: Json) -> Json:
        if (chat := chat_of(params)) is None:
            return await inner(caller, params)
        # No node connects to a command that runs by itself, so its sender would wait for ever.
        if not (lasting or control.fleet.is_revoked(chat.node_id, CONTROL_CHATS)):
            raise offline()
        message = {name: required_text(params, name) for name in ("idempotencyKey", "message")}
        deliver = remote.command if is_command(message["message"]) else remote.send
        return await deliver(chat, message | {"again": params["again"]}, caller)

    @methods.wrap("chat.abort")
    async def abort(inner: Handler, caller: Caller, params: Json) -> Json:
        if (chat := chat_of(params)) is None:
            return await inner(caller, params)
        return await remote.abort(chat, params["runId"] or None, caller)

    @methods.wrap("chat.origin")
    async def origin(inner: Handler, caller: Caller, params: Json) -> Json:
        if (chat := chat_of(params)) is None:
            return await inner(caller, params)
        asking = {"sessionKey": chat.node_key}
        result = await control.call(chat.node_id, "chat.origin", asking, seconds=ORIGIN_SECONDS)
        return {"movedOn": result.get("movedOn") is True}

    async def resolve(method: str, inner: Handler, caller: Caller, params: Json) -> Json:
        waiting = remote.requests.waiting.get(params["id"])
        is_own = any(each.id == params["id"] for each in approvals.waiting)
        if waiting is None or is_own or params.get("decision", DENY) not in (ALLOW, DENY):
            return await inner(caller, params)
        return await control.perform(waiting.answered_by(method, params, describe_caller(caller)))

    for method in ("plugin.approval.resolve", "question.resolve"):
        methods.wrap(method)(partial(resolve, method))

    @methods.wrap("plugin.approval.list", "question.list")
    async def list_(inner: Handler, caller: Caller, params: Json) -> Json:
        [(kind, own)] = (await inner(caller, params)).items()
        return {kind: own + remote.requests.pending(questions=kind == "questions")}
