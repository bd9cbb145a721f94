"""Nodes and their requests in the shapes of OpenClaw's pairing methods and events."""

from doctor.runtime.fleet.node_link import NodeLink
from doctor.runtime.fleet.pairings import Node, Pairing, Rejection, Request, control_in
from doctor.runtime.fleet.pending import PendingDevice
from doctor.runtime.wire.frames import Json


def device_request(device: PendingDevice) -> Json:
    return _device(device.node) | _request(device.request) | {"remoteIp": device.address}


def paired_device(pairing: Pairing) -> Json:
    return _device(pairing.node) | {"approvedAtMs": pairing.paired_at}


def rejected_device(rejection: Rejection) -> Json:
    return _device(rejection.node) | {"remoteIp": rejection.address, "rejectedAtMs": rejection.at}


def command_request(pairing: Pairing, request: Request) -> Json:
    asked = {"commands": sorted(pairing.asking), "control": bool(control_in(pairing.asking))}
    return _node(pairing.node) | _request(request) | asked


def paired_node(pairing: Pairing) -> Json:
    approval = {"commands": sorted(pairing.approved), "approvedAtMs": pairing.paired_at}
    return _node(pairing.node) | approval


def node_status(pairing: Pairing, label: str, link: NodeLink | None) -> Json:
    status = paired_node(pairing) | {
        "commands": sorted(pairing.usable),
        "rejectedCommands": sorted(pairing.rejected & pairing.node.commands),
        "label": label,
        "control": _control_state(pairing),
        "paired": True,
        "connected": link is not None,
        "approvalState": _approval_state(pairing),
    }
    if pairing.request:
        status["pendingRequestId"] = pairing.request.id
    if link:
        status |= {"connectedAtMs": link.since, "remoteIp": link.caller.address}
    return status


def _approval_state(pairing: Pairing) -> str:
    if pairing.request and not control_in(pairing.asking):
        return "pending-reapproval" if pairing.approved else "pending-approval"
    withdrawn = pairing.approved and not pairing.node.commands
    return "approved" if pairing.usable or withdrawn else "unapproved"


def _control_state(pairing: Pairing) -> str:
    if not (offered := control_in(pairing.node.commands)):
        return "not-offered"
    if offered & pairing.usable:
        return "approved"
    return "rejected" if offered <= pairing.rejected else "pending"


def _device(node: Node) -> Json:
    return {
        "deviceId": node.id,
        "publicKey": node.public_key,
        "displayName": node.name,
        "platform": node.platform,
        "role": "node",
        "roles": ["node"],
        "scopes": [],
    }


def _node(node: Node) -> Json:
    return {
        "nodeId": node.id,
        "displayName": node.name,
        "platform": node.platform,
        "version": node.version,
    }


def _request(request: Request) -> Json:
    return {"requestId": request.id, "ts": request.at}
