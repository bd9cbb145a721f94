"""The operator's methods for pairing, and the two that a node may call."""

from collections.abc import Callable, Sequence

from doctor.runtime.fleet import records, replies
from doctor.runtime.fleet.fleet import Fleet
from doctor.runtime.fleet.node_link import NodeLink
from doctor.runtime.gateway.methods import Methods, require
from doctor.runtime.store.records import now
from doctor.runtime.wire.callers import PAIRING, WRITE, Caller
from doctor.runtime.wire.errors import invalid
from doctor.runtime.wire.frames import MAX_FRAME_BYTES, Json
from doctor.runtime.wire.node_commands import EVENTS_METHOD, LIST_THREADS, RESULT_METHOD
from doctor.runtime.wire.schema import ANY, Schema, integer, text

_RESULT = dict.fromkeys(("ok", "payload", "payloadJSON", "error"), ANY)
# Gets the node's id, the event's name and payload, and whom it is for.
EventHandler = Callable[[str, str, Json, str | None], None]


def add_node_methods(methods: Methods, fleet: Fleet, handlers: Sequence[EventHandler]) -> None:
    approvals = fleet.approvals

    @methods.add("node.list", WRITE)
    async def list_nodes(caller: Caller, params: Json) -> Json:
        pairings, labels = fleet.pairings.current().items(), fleet.labels()
        nodes = [
            records.node_status(each, labels[id], fleet.links.get(id)) for id, each in pairings
        ]
        return {"ts": now(), "nodes": nodes}

    @methods.add("device.pair.list", PAIRING)
    async def list_devices(caller: Caller, params: Json) -> Json:
        return {
            "pending": [*map(records.device_request, approvals.pending.current())],
            "paired": [*map(records.paired_device, fleet.pairings.current().values())],
            "rejected": [*map(records.rejected_device, fleet.pairings.rejected().values())],
        }

    @methods.add("device.pair.approve", PAIRING, requestId=text())
    async def approve_device(caller: Caller, params: Json) -> Json:
        pairing = approvals.decide_device(id := params["requestId"], approve=True)
        return {"requestId": id, "device": records.paired_device(pairing)}

    @methods.add("device.pair.reject", PAIRING, requestId=text())
    async def reject_device(caller: Caller, params: Json) -> Json:
        pairing = approvals.decide_device(id := params["requestId"], approve=False)
        return {"requestId": id, "deviceId": pairing.node.id}

    @methods.add("node.pair.list", PAIRING)
    async def list_commands(caller: Caller, params: Json) -> Json:
        pairings = fleet.pairings.current().values()
        return {
            "pending": [records.command_request(p, p.request) for p in pairings if p.request],
            "paired": [records.paired_node(each) for each in pairings if each.approved],
        }

    @methods.add("node.pair.approve", PAIRING, requestId=ANY)
    async def approve_commands(caller: Caller, params: Json) -> Json:
        require(caller, WRITE, "Approving commands")
        id = Schema(requestId=text()).read(params)["requestId"]
        pairing = approvals.decide_commands(id, approve=True)
        return {"requestId": id, "node": records.paired_node(pairing)}

    @methods.add("node.pair.reject", PAIRING, requestId=text())
    async def reject_commands(caller: Caller, params: Json) -> Json:
        pairing = approvals.decide_commands(id := params["requestId"], approve=False)
        return {"requestId": id, "nodeId": pairing.node.id}

    @methods.add("node.pair.remove", PAIRING, nodeId=text())
    async def revoke(caller: Caller, params: Json) -> Json:
        approvals.revoke(id := params["nodeId"])
        return {"nodeId": id}

    @methods.add("node.pair.endControl", PAIRING, nodeId=text())
    async def end_control(caller: Caller, params: Json) -> Json:
        approvals.end_control(params["nodeId"])
        return params

    @methods.add("node.pair.lift", PAIRING, nodeId=text())
    async def lift(caller: Caller, params: Json) -> Json:
        approvals.lift(params["nodeId"])
        return params

    def link_of(caller: Caller, node_id: str) -> NodeLink:
        link = fleet.links.get(node_id)
        if link is None or link.caller is not caller:
            raise invalid("nodeId is not this connection's.", "INVALID_PARAMS")
        return link

    @methods.add(RESULT_METHOD, None, nodeId=text(), id=text(), **_RESULT)
    async def take_result(caller: Caller, params: Json) -> Json:
        awaited = link_of(caller, params["nodeId"]).settle(params["id"], params)
        return {"ok": True} if awaited else {"ok": True, "ignored": True}

    @methods.add(EVENTS_METHOD, None, nodeId=text(), ts=integer(), eventsJSON=text(MAX_FRAME_BYTES))
    async def take_events(caller: Caller, params: Json) -> Json:
        link = link_of(caller, params["nodeId"])
        link.note_time(params["ts"])
        if fleet.link_for(link.node_id, LIST_THREADS):
            for event in replies.events_in(params["eventsJSON"]):
                for handle in handlers:
                    handle(link.node_id, *event)
        return {"ok": True}
