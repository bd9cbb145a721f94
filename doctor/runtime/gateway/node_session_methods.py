"""Sends the calls about a node's sessions to that node: archive, inbox, watch, steer and stop.

A call for a node whose control is not approved goes to the local method, which refuses it.
"""

from collections.abc import Awaitable, Callable
from functools import partial

from doctor.runtime.app_server.wire import present
from doctor.runtime.catalog.archiving import CONFIRMATION
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.rows import clip
from doctor.runtime.fleet import replies
from doctor.runtime.fleet.control import Action, NodeControl, describe_caller, offline
from doctor.runtime.fleet.live import NodeSessions
from doctor.runtime.gateway.catalog_methods import MAX_SNIPPET
from doctor.runtime.gateway.methods import Handler
from doctor.runtime.gateway.services import Services
from doctor.runtime.live.requests import not_pending
from doctor.runtime.wire.callers import Caller
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import COMMAND_OF

Forward = Callable[[str, Caller, Json], Awaitable[Json]]


def add_node_session_methods(services: Services, control: NodeControl, nodes: NodeSessions) -> None:
    methods, inbox, fleet = services.methods, services.inbox, control.fleet
    inbox.add_source(nodes)

    def node_of(method: str, host_id: str | None) -> str | None:
        """The node that takes the call, if one does."""
        if services.catalog.enabled:
            return fleet.node_offering(COMMAND_OF[method], host_id or "")
        return None

    def forward(method: str, to_node: Forward) -> None:
        @methods.wrap(method)
        async def route(inner: Handler, caller: Caller, params: Json) -> Json:
            node_id = node_of(method, params["hostId"])
            if node_id is None:
                return await inner(caller, params)
            result = await to_node(node_id, caller, params)
            return result | {"hostId": params["hostId"]} if "hostId" in result else result

    async def act(method: str, node_id: str, caller: Caller, params: Json) -> Json:
        if params.get("confirmNoOtherRunner") is False:
            raise CatalogError("CONFIRMATION_REQUIRED", CONFIRMATION)
        action = Action(node_id, params["threadId"], method, params, describe_caller(caller))
        result = await control.perform(action)
        return present(result | {"sessionKey": fleet.chat_key(node_id, result.get("sessionKey"))})

    async def search(node_id: str, caller: Caller, params: Json) -> Json:
        result = await control.call(node_id, "sessions.search", params)
        found, cursor = replies.results_in(result, params["limit"])
        results = [
            {
                "hostId": params["hostId"],
                "threadId": each["threadId"],
                "snippet": clip(str(each.get("snippet")), MAX_SNIPPET),
                "session": nodes.session(node_id, each.get("session")),
            }
            for each in found
        ]
        return present({"results": results, "nextCursor": cursor})

    for name in ("catalog.archive", "catalog.unarchive", "steer", "stop"):
        forward(f"sessions.{name}", partial(act, f"sessions.{name}"))
    forward("sessions.watch", nodes.watch)
    forward("sessions.unwatch", nodes.unwatch)
    forward("sessions.search", search)

    @methods.wrap("sessions.inbox")
    async def list_inbox(inner: Handler, caller: Caller, params: Json) -> Json:
        host_id = params["hostId"]
        node_id = node_of("sessions.inbox", host_id)
        if not services.catalog.enabled or (host_id and not node_id):
            return await inner(caller, params)
        inbox.follow(caller)
        hosts = await nodes.look(node_id)
        result = await inner(caller, {"hostId": None})
        if node_id is None:
            return result | {"hosts": result["hosts"] + hosts}
        return {
            "requests": [r for r in result["requests"] if r["hostId"] == host_id],
            "hosts": hosts,
        }

    @methods.wrap("sessions.answer")
    async def answer(inner: Handler, caller: Caller, params: Json) -> Json:
        method, id, host_id = "sessions.answer", params["requestId"], params["hostId"]
        named = node_of(method, host_id)
        if id not in inbox.requests and (named or not host_id):
            inbox.follow(caller)
            await nodes.look(named)
        request = inbox.requests.get(id)
        if request is None and (absent := named or nodes.absent_owner(id)):
            raise not_pending() if absent in fleet.links else offline()
        node_id = request and node_of(method, request["hostId"])
        if not (request and node_id):
            if named:
                raise not_pending()
            return await inner(caller, params)
        if host_id not in (None, request["hostId"]):
            raise not_pending()
        about = request.get("sessionKey"), request["kind"]
        action = Action(
            node_id, request["threadId"], method, params, describe_caller(caller), *about
        )
        return await control.perform(action) | {"hostId": request["hostId"]}
