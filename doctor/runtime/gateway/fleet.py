"""The gateway's nodes: their way from a first request to approval, and their connections.

Nothing is invoked on a node unless the pairings allow it at that very moment.
"""

import asyncio
import logging
import secrets
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from doctor.findings import DoctorError, Finding
from doctor.report.terminal import printable
from doctor.runtime.gateway.applicants import Applicants
from doctor.runtime.gateway.methods import PAIRING, WRITE, Caller
from doctor.runtime.gateway.node_host import NodeHost
from doctor.runtime.gateway.node_link import NodeLink
from doctor.runtime.gateway.node_records import command_request, device_request
from doctor.runtime.gateway.pairings import Node, Pairing, Pairings
from doctor.runtime.store.records import now
from doctor.runtime.wire.errors import NOT_PAIRED, GatewayError, invalid
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import INVOKE_EVENT, LIST_THREADS

DEVICE_REQUESTED = "device.pair.requested"
DEVICE_RESOLVED = "device.pair.resolved"
COMMANDS_REQUESTED = "node.pair.requested"
COMMANDS_RESOLVED = "node.pair.resolved"
CHANGED = "node.changed"
NODE_EVENTS = (
    DEVICE_REQUESTED,
    DEVICE_RESOLVED,
    COMMANDS_REQUESTED,
    COMMANDS_RESOLVED,
    CHANGED,
    INVOKE_EVENT,
)

POLL_SECONDS = 1

log = logging.getLogger(__name__)


class Fleet:
    def __init__(self, pairings: Pairings, operators: Collection[Caller]) -> None:
        self.pairings = pairings
        self.applicants = Applicants()
        self.links: dict[str, NodeLink] = {}
        self._operators = operators
        self._turn = asyncio.Lock()
        self._reported: Finding | None = None

    def hosts(self) -> list[NodeHost]:
        offering = [each for each in self._in_force().values() if LIST_THREADS in each.usable]
        offering.sort(key=lambda pairing: (pairing.node.name.casefold(), pairing.node.id))
        return [NodeHost(pairing, self._link_for, self._turn) for pairing in offering]

    async def follow_pairings(self) -> None:
        """Disconnect the nodes that another process revokes. They are out of use already."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            for node_id in self.links.keys() - self._in_force().keys():
                self._drop(node_id)

    def arrive(self, node: Node, address: str) -> Pairing:
        """A node has proven its key and a token. Refuses one that is not paired."""
        known = self.pairings.current().get(node.id)
        if known is None:
            raise self._apply(node, address)
        if known.declaring(node) == known:
            return known
        with self.pairings.changing() as pairings:
            if node.id not in pairings:
                raise self._apply(node, address)
            pairing = pairings[node.id] = pairings[node.id].declaring(node)
        if pairing.request != known.request:
            self._ask_for_commands(pairing)
        return pairing

    @contextmanager
    def attending(self, link: NodeLink) -> Iterator[None]:
        # A node that lost its network is back before its old connection is known to be dead.
        if earlier := self.links.get(link.node_id):
            earlier.close()
        self.links[link.node_id] = link
        self._changed(link.node_id)
        try:
            yield
        finally:
            if self.links.get(link.node_id) is link:
                self._drop(link.node_id)

    def decide_device(self, request_id: str, *, approve: bool) -> Pairing:
        waiting = (each for each in self.applicants.current() if each.request.id == request_id)
        if (applicant := next(waiting, None)) is None:
            raise _unknown_request()
        node = applicant.node
        pairing = Pairing(node, secrets.token_urlsafe(32), now()).declaring(node)
        if approve:
            with self.pairings.changing() as pairings:
                pairings[node.id] = pairing
        self.applicants.remove(node.id)
        decision = _decision(request_id, "approved" if approve else "rejected")
        self._tell(PAIRING, DEVICE_RESOLVED, decision | {"deviceId": node.id})
        if approve:
            self._ask_for_commands(pairing)
            self._changed(node.id)
        return pairing

    def decide_commands(self, request_id: str, *, approve: bool) -> Pairing:
        with self.pairings.changing() as pairings:
            asking = (p for p in pairings.values() if p.request and p.request.id == request_id)
            if (pairing := next(asking, None)) is None:
                raise _unknown_request()
            approved = pairing.node.commands if approve else pairing.approved
            pairing = pairings[pairing.node.id] = replace(pairing, approved=approved, request=None)
        self._resolved(pairing.node.id, request_id, "approved" if approve else "rejected")
        return pairing

    def revoke(self, node_id: str) -> None:
        with self.pairings.changing() as pairings:
            if pairings.pop(node_id, None) is None:
                raise invalid("No such node is paired.", "UNKNOWN_NODE")
        if link := self.links.pop(node_id, None):
            link.close()
        self._resolved(node_id, "", "removed")

    def _in_force(self) -> Mapping[str, Pairing]:
        """An unusable file approves nobody, and leaves the local hosts working."""
        try:
            pairings, self._reported = self.pairings.current(), None
        except DoctorError as error:
            if error.finding != self._reported:
                self._reported = error.finding
                problem = printable(f"{error.finding.location}: {error.finding.message}")
                log.error("%s No node is used until this is fixed.", problem)
            return {}
        return pairings

    def _link_for(self, node_id: str, command: str) -> NodeLink | None:
        pairing = self._in_force().get(node_id)
        return self.links.get(node_id) if pairing and command in pairing.usable else None

    def _apply(self, node: Node, address: str) -> GatewayError:
        applicant, is_new = self.applicants.add(node, address)
        if is_new:
            log.info("%s asks to pair. See codex-doctor nodes pending.", printable(node.name))
            self._tell(PAIRING, DEVICE_REQUESTED, device_request(applicant))
        details = {
            "code": "PAIRING_REQUIRED",
            "requestId": applicant.request.id,
            "deviceId": node.id,
        }
        return GatewayError(NOT_PAIRED, "This device awaits an operator's approval.", details)

    def _ask_for_commands(self, pairing: Pairing) -> None:
        if pairing.request:
            self._tell(PAIRING, COMMANDS_REQUESTED, command_request(pairing.node, pairing.request))

    def _resolved(self, node_id: str, request_id: str, outcome: str) -> None:
        decision = _decision(request_id, outcome) | {"nodeId": node_id}
        self._tell(PAIRING, COMMANDS_RESOLVED, decision)
        if link := self.links.get(node_id):
            link.caller.emit(COMMANDS_RESOLVED, decision)
        self._changed(node_id)

    def _drop(self, node_id: str) -> None:
        self.links.pop(node_id).close()
        self._changed(node_id)

    def _changed(self, node_id: str) -> None:
        change = {"nodeId": node_id, "connected": node_id in self.links, "ts": now()}
        self._tell(WRITE, CHANGED, change)

    def _tell(self, scope: str, event: str, payload: Json) -> None:
        for operator in self._operators:
            if operator.identity.holds(scope):
                operator.emit(event, payload)


def _decision(request_id: str, outcome: str) -> Json:
    return {"requestId": request_id, "decision": outcome, "ts": now()}


def _unknown_request() -> GatewayError:
    return invalid("No such request is pending. It may have changed or expired.", "UNKNOWN_REQUEST")
