"""Nodes and their requests in the shapes of OpenClaw's pairing methods and events."""

from doctor.runtime.gateway.applicants import Applicant
from doctor.runtime.gateway.node_link import NodeLink
from doctor.runtime.gateway.pairings import Node, Pairing, Request
from doctor.runtime.wire.frames import Json


def device_request(applicant: Applicant) -> Json:
    return _device(applicant.node) | _request(applicant.request) | {"remoteIp": applicant.address}


def paired_device(pairing: Pairing) -> Json:
    return _device(pairing.node) | {"approvedAtMs": pairing.paired_at}


def command_request(node: Node, request: Request) -> Json:
    return _node(node) | _request(request) | {"commands": sorted(node.commands)}


def paired_node(pairing: Pairing) -> Json:
    approval = {"commands": sorted(pairing.approved), "approvedAtMs": pairing.paired_at}
    return _node(pairing.node) | approval


def node_status(pairing: Pairing, link: NodeLink | None) -> Json:
    status = paired_node(pairing) | {
        "commands": sorted(pairing.usable),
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
    if pairing.request:
        return "pending-reapproval" if pairing.approved else "pending-approval"
    withdrawn = pairing.approved and not pairing.node.commands
    return "approved" if pairing.usable or withdrawn else "unapproved"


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
