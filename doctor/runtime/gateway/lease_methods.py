"""Puts a chat's approvals under a lease: `chat.takeOver`, and a check before each answer."""

from collections.abc import Callable

from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.chats.registry import ChatRegistry
from doctor.runtime.gateway.methods import Handler, Methods
from doctor.runtime.leases.approvals import ApprovalLeases
from doctor.runtime.store.audit import REFUSED, AuditLog
from doctor.runtime.wire.callers import APPROVALS, Caller
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import action_of
from doctor.runtime.wire.schema import integer, text

_FENCE = integer() | {"type": ["integer", "null"]}
# The methods that answer a request, and the parameter that names it.
ANSWERS = {
    "plugin.approval.resolve": "id",
    "question.resolve": "id",
    "sessions.answer": "requestId",
}


def add_lease_methods(
    methods: Methods,
    leases: ApprovalLeases,
    registry: ChatRegistry,
    audit: AuditLog,
    chat_of_request: Callable[[str], str | None],
) -> None:
    @methods.add("chat.takeOver", APPROVALS, sessionKey=text())
    async def take_over(caller: Caller, params: Json) -> Json:
        key = registry.find(params["sessionKey"]).key
        leases.take_over(key, caller)
        return leases.describe(key, caller)

    @methods.add("chat.lease.list", APPROVALS)
    async def list_leases(caller: Caller, params: Json) -> Json:
        return {"leases": leases.held(caller)}

    @methods.wrap("chat.history")
    async def history(inner: Handler, caller: Caller, params: Json) -> Json:
        result = await inner(caller, params)
        return result | {"lease": leases.describe(result["sessionKey"], caller)}

    @methods.wrap("chat.send")
    async def send(inner: Handler, caller: Caller, params: Json) -> Json:
        result = await inner(caller, params)
        if result["status"] in ("started", "in_flight"):
            leases.claim_if_free(registry.find(params["sessionKey"]).key, caller)
        return result

    @methods.wrap(*ANSWERS.keys() & methods.keys(), fence=_FENCE)
    async def answer(inner: Handler, caller: Caller, params: Json) -> Json:
        if key := chat_of_request(params.get("id") or params["requestId"]):
            try:
                params |= {"fence": leases.admit_answer(key, caller, params["fence"])}
            except CatalogError as error:
                action = f"{action_of('sessions.answer', params)}{REFUSED}"
                audit.record(caller.actor, action, key, outcome=error.reason)
                raise
        return await inner(caller, params)
