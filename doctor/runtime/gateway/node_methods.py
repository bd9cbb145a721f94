"""The operator's methods for pairing, and the one method that a node may call."""

from doctor.runtime.gateway import node_records as records
from doctor.runtime.gateway.fleet import Fleet
from doctor.runtime.gateway.methods import PAIRING, WRITE, Caller, Method, Methods, require
from doctor.runtime.store.records import now
from doctor.runtime.wire.errors import invalid
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import RESULT_METHOD
from doctor.runtime.wire.params import Params

_REQUEST = ("requestId",)
_RESULT = ("id", "nodeId", "ok", "payload", "payloadJSON", "error")


def node_methods(fleet: Fleet) -> Methods:
    async def list_nodes(caller: Caller, params: Params) -> Json:
        pairings = fleet.pairings.current().items()
        nodes = [records.node_status(pairing, fleet.links.get(id)) for id, pairing in pairings]
        return {"ts": now(), "nodes": nodes}

    async def list_devices(caller: Caller, params: Params) -> Json:
        return {
            "pending": [*map(records.device_request, fleet.applicants.current())],
            "paired": [*map(records.paired_device, fleet.pairings.current().values())],
        }

    async def approve_device(caller: Caller, params: Params) -> Json:
        pairing = fleet.decide_device(id := params.text("requestId"), approve=True)
        return {"requestId": id, "device": records.paired_device(pairing)}

    async def reject_device(caller: Caller, params: Params) -> Json:
        pairing = fleet.decide_device(id := params.text("requestId"), approve=False)
        return {"requestId": id, "deviceId": pairing.node.id}

    async def list_commands(caller: Caller, params: Params) -> Json:
        pairings = fleet.pairings.current().values()
        return {
            "pending": [records.command_request(p.node, p.request) for p in pairings if p.request],
            "paired": [records.paired_node(each) for each in pairings if each.approved],
        }

    async def approve_commands(caller: Caller, params: Params) -> Json:
        require(caller, WRITE, "Approving commands")
        pairing = fleet.decide_commands(id := params.text("requestId"), approve=True)
        return {"requestId": id, "node": records.paired_node(pairing)}

    async def reject_commands(caller: Caller, params: Params) -> Json:
        pairing = fleet.decide_commands(id := params.text("requestId"), approve=False)
        return {"requestId": id, "nodeId": pairing.node.id}

    async def revoke(caller: Caller, params: Params) -> Json:
        fleet.revoke(id := params.text("nodeId"))
        return {"nodeId": id}

    async def take_result(caller: Caller, params: Params) -> Json:
        link = fleet.links.get(params.text("nodeId"))
        if link is None or link.caller is not caller:
            raise invalid("nodeId is not this connection's.", "INVALID_PARAMS")
        awaited = link.settle(params.text("id"), params)
        return {"ok": True} if awaited else {"ok": True, "ignored": True}

    return {
        "node.list": Method(list_nodes, WRITE, ()),
        "device.pair.list": Method(list_devices, PAIRING, ()),
        "device.pair.approve": Method(approve_device, PAIRING, _REQUEST),
        "device.pair.reject": Method(reject_device, PAIRING, _REQUEST),
        "node.pair.list": Method(list_commands, PAIRING, ()),
        "node.pair.approve": Method(approve_commands, PAIRING, _REQUEST),
        "node.pair.reject": Method(reject_commands, PAIRING, _REQUEST),
        "node.pair.remove": Method(revoke, PAIRING, ("nodeId",)),
        RESULT_METHOD: Method(take_result, None, _RESULT, role="node"),
    }
