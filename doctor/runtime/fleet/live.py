"""The live sessions of nodes: their status, their part of the inbox, and who watches them."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from doctor.runtime.app_server.wire import present
from doctor.runtime.catalog.catalog import describe_session
from doctor.runtime.catalog.claims import canonical_id
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.fleet import payloads, replies
from doctor.runtime.fleet.control import NodeControl
from doctor.runtime.fleet.node_host import host_id_of
from doctor.runtime.fleet.node_link import NodeLink
from doctor.runtime.live.hosts import DAEMON_EVENT, REMOVED_EVENT, STATUS_EVENT
from doctor.runtime.live.watching import WATCH_EVENT
from doctor.runtime.wire.callers import WRITE, Caller, broadcast
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import CONTROL_LIVE, UNSUBSCRIBE

# A node that takes longer is named as unchecked, and its requests follow as events.
INBOX_SECONDS = 2.0
MAX_REQUESTS = 1000
_INBOX = "inbox"


@dataclass
class _Subscriptions:
    """What one connection of a node sends us."""

    link: NodeLink
    # None until we follow its inbox.
    requests: dict[str, Json] | None = None
    watchers: dict[str, tuple[Caller, set[str]]] = field(default_factory=dict)


class NodeSessions:
    def __init__(self, control: NodeControl, callers: Collection[Caller]) -> None:
        self.on_inbox_change: Callable[[], None] = lambda: None
        self._control = control
        self._fleet = control.fleet
        self._callers = callers
        self._nodes: dict[str, _Subscriptions] = {}
        # By node, the ids of the requests that were waiting when it left.
        self._left: dict[str, Collection[str]] = {}
        self._inbox_open = False
        self._fleet.listeners.append(self._follow_link)

    def requests(self) -> dict[str, Json]:
        return {id: r for node in self._nodes.values() for id, r in (node.requests or {}).items()}

    def absent_owner(self, request_id: str) -> str | None:
        return next((node for node, ids in self._left.items() if request_id in ids), None)

    async def look(self, node_id: str | None) -> list[Json]:
        """Follow the inbox of one node, or of all. Returns what is known of each one's daemon."""
        ids = [node_id] if node_id else self._fleet.offering(CONTROL_LIVE)
        return await asyncio.gather(*map(self._look_briefly, ids))

    def set_inbox_open(self, looked_at: bool) -> None:
        self._inbox_open = looked_at
        for node_id, node in () if looked_at else self._nodes.items():
            if node.requests is not None:
                node.requests = None
                self._unsubscribe(node_id, _INBOX)

    async def watch(self, node_id: str, caller: Caller, params: Json) -> Json:
        thread_id, threads = canonical_id(params["threadId"]), set[str]()
        if node := self._nodes.get(node_id):
            _, threads = node.watchers.setdefault(caller.id, (caller, threads))
        try:
            # Events may come before the reply.
            threads.add(thread_id)
            result = await self._control.call(
                node_id, "sessions.watch", params, subscriber=caller.id
            )
        except CatalogError:
            threads.discard(thread_id)
            raise
        finally:
            if caller not in self._callers:
                self.on_leave(caller)
        return result | {"session": self.session(node_id, result.get("session"))}

    async def unwatch(self, node_id: str, caller: Caller, params: Json) -> Json:
        if (node := self._nodes.get(node_id)) and caller.id in node.watchers:
            node.watchers[caller.id][1].discard(canonical_id(params["threadId"]))
            await self._control.call(node_id, "sessions.unwatch", params, subscriber=caller.id)
        return {"ok": True}

    def on_leave(self, caller: Caller) -> None:
        for node_id, node in self._nodes.items():
            if node.watchers.pop(caller.id, None):
                self._unsubscribe(node_id, caller.id)

    def session(self, node_id: str, given: object) -> Json:
        """A row that the node sent, as our clients get it."""
        host = self._fleet.host(node_id)
        return describe_session(host.info, host.with_chat(replies.row_in(given)))

    def take_event(self, node_id: str, name: str, payload: Json, subscriber: str | None) -> None:
        where, node = {"hostId": host_id_of(node_id)}, self._nodes.get(node_id)
        if name == STATUS_EVENT:
            self._tell(name, where | {"session": self.session(node_id, payload.get("session"))})
        elif name == REMOVED_EVENT:
            self._tell(name, where | {"threadId": replies.thread_id_in(payload)})
        elif name == DAEMON_EVENT:
            self._tell(name, present(where | {"daemon": replies.daemon_in(payload)}))
        elif node and name == WATCH_EVENT and subscriber in node.watchers:
            caller, threads = node.watchers[subscriber]
            if (thread_id := replies.thread_id_in(payload)) in threads:
                caller.emit(name, payload | where)
                if payload.get("type") == "ended":
                    threads.discard(thread_id)
        elif node and node.requests is not None and subscriber == _INBOX:
            if "request" in payload:
                self._add_request(node_id, node.requests, payload["request"])
            else:
                node.requests.pop(str(payload.get("requestId")), None)
            self.on_inbox_change()

    async def _look_briefly(self, node_id: str) -> Json:
        host = {"hostId": host_id_of(node_id), "label": self._fleet.labels()[node_id]}
        try:
            return present(host | {"daemon": await self._look(node_id)})
        except CatalogError as error:
            cause = "is not connected" if error.reason == "NODE_OFFLINE" else "did not answer"
            notice = f"The node {cause}, so what waits there is not known."
            return host | {"daemon": {"state": "unreachable", "notice": notice}}

    async def _look(self, node_id: str) -> Json | None:
        requests: dict[str, Json] = {}
        if node := self._nodes.get(node_id):
            requests = node.requests = node.requests or requests
        # The requests themselves come as events, so that a reply cannot undo a later one.
        result = await self._control.call(
            node_id, "sessions.inbox", {}, seconds=INBOX_SECONDS, subscriber=_INBOX
        )
        return replies.daemon_in(result)

    def _add_request(self, node_id: str, requests: dict[str, Json], given: object) -> None:
        request, host = payloads.inbox_request_in(given), self._fleet.host(node_id)
        request = self._fleet.links[node_id].by_our_clock(request)
        request |= {"hostId": host.info.id, "hostLabel": host.info.label}
        if "sessionKey" in request:
            request["sessionKey"] = self._fleet.chat_key(node_id, request["sessionKey"])
        if len(requests) < MAX_REQUESTS:
            requests[request["requestId"]] = present(request)

    def _follow_link(self, node_id: str) -> None:
        link, before = self._fleet.link_for(node_id, CONTROL_LIVE), self._nodes.get(node_id)
        if before and before.link is not link:
            self._left[node_id] = set(self._nodes.pop(node_id).requests or ())
            self.on_inbox_change()
            ended = {"type": "ended", "reason": "NODE_OFFLINE", "message": "The node has gone."}
            for caller, threads in before.watchers.values():
                for id in threads:
                    caller.emit(
                        WATCH_EVENT, {"hostId": host_id_of(node_id), "threadId": id} | ended
                    )
        if link and node_id not in self._nodes:
            self._nodes[node_id] = _Subscriptions(link)
            self._left.pop(node_id, None)
            if self._inbox_open:
                self._control.start(self._look(node_id))

    def _unsubscribe(self, node_id: str, subscriber: str) -> None:
        self._control.start(self._control.call(node_id, UNSUBSCRIBE, {"subscriber": subscriber}))

    def _tell(self, event: str, payload: Json) -> None:
        broadcast(self._callers, WRITE, event, payload)
