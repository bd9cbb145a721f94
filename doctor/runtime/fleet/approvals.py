"""The operator's decisions on devices and their commands."""

import logging
import secrets
from collections.abc import Callable, Collection

from doctor.report.terminal import printable
from doctor.runtime.fleet.pairings import Node, Pairing, Rejection, control_in
from doctor.runtime.fleet.pairings_file import Pairings
from doctor.runtime.fleet.pending import MAX_PENDING, PendingDevice, PendingDevices
from doctor.runtime.fleet.records import command_request, device_request
from doctor.runtime.store.records import now
from doctor.runtime.wire.callers import PAIRING, Caller, broadcast
from doctor.runtime.wire.errors import NOT_PAIRED, UNAVAILABLE, GatewayError, invalid
from doctor.runtime.wire.frames import Json

DEVICE_REQUESTED = "device.pair.requested"
DEVICE_RESOLVED = "device.pair.resolved"
COMMANDS_REQUESTED = "node.pair.requested"
COMMANDS_RESOLVED = "node.pair.resolved"
PAIRING_EVENTS = (DEVICE_REQUESTED, DEVICE_RESOLVED, COMMANDS_REQUESTED, COMMANDS_RESOLVED)

log = logging.getLogger(__name__)


class Approvals:
    """`on_decision` gets the id of a paired node whose rights have changed, and the decision."""

    def __init__(
        self,
        pairings: Pairings,
        operators: Collection[Caller],
        on_decision: Callable[[str, Json | None], None],
    ) -> None:
        self.pending = PendingDevices()
        self._pairings = pairings
        self._operators = operators
        self._on_decision = on_decision

    def sign_in(self, node: Node, address: str) -> Pairing:
        """A node has proven its key and a token. Refuses one that is not paired."""
        known = self._pairings.current().get(node.id)
        if known is None:
            raise self._refusal(node, address)
        if known.declaring(node) == known:
            return known
        return self._change(node.id, lambda pairing: pairing.declaring(node))

    def decide_device(self, request_id: str, *, approve: bool) -> Pairing:
        waiting = (each for each in self.pending.current() if each.request.id == request_id)
        if (device := next(waiting, None)) is None:
            raise _unknown_request()
        node = device.node
        pairing = Pairing(node, secrets.token_urlsafe(32), now()).declaring(node)
        with self._pairings.changing() as (nodes, rejected):
            if approve:
                nodes[node.id] = pairing
            else:
                rejected[node.id] = Rejection(node, device.address, now())
        self.pending.remove(node.id)
        decision = _decision(request_id, "approved" if approve else "rejected")
        self._tell(DEVICE_RESOLVED, decision | {"deviceId": node.id})
        if approve:
            self._ask_for_commands(pairing)
            self._on_decision(node.id, None)
        return pairing

    def decide_commands(self, request_id: str, *, approve: bool) -> Pairing:
        def is_asking(pairing: Pairing) -> bool:
            return pairing.request is not None and pairing.request.id == request_id

        def decide(pairing: Pairing) -> Pairing:
            if not is_asking(pairing):
                raise _unknown_request()
            return pairing.approving() if approve else pairing.rejecting(pairing.asking)

        if (asking := next(filter(is_asking, self._pairings.current().values()), None)) is None:
            raise _unknown_request()
        decision = _decision(request_id, "approved" if approve else "rejected")
        return self._change(asking.node.id, decide, decision)

    def end_control(self, node_id: str) -> None:
        """Withdraw a node's approval for control. Reading goes on."""

        def reject(pairing: Pairing) -> Pairing:
            return pairing.rejecting(control_in(pairing.approved | pairing.node.commands))

        self._change(node_id, reject, _decision("", "rejected"))

    def lift(self, node_id: str) -> None:
        """What was rejected awaits approval again."""
        if node_id not in self._pairings.rejected():
            self._change(node_id, Pairing.lifting, _decision("", "lifted"))
            return
        with self._pairings.changing() as (_, rejected):
            rejection = rejected.pop(node_id, None)
        if rejection and len(self.pending.current()) < MAX_PENDING:
            self._add_pending(rejection.node, rejection.address)

    def revoke(self, node_id: str) -> None:
        with self._pairings.changing() as (nodes, _):
            if nodes.pop(node_id, None) is None:
                raise _unknown_node()
        self._resolved(node_id, _decision("", "removed"))

    def _change(
        self, node_id: str, change: Callable[[Pairing], Pairing], decision: Json | None = None
    ) -> Pairing:
        with self._pairings.changing() as (nodes, _):
            if (before := nodes.get(node_id)) is None:
                raise _unknown_node()
            pairing = nodes[node_id] = change(before)
        if decision:
            self._resolved(node_id, decision)
        if pairing.request != before.request:
            self._ask_for_commands(pairing)
        return pairing

    def _refusal(self, node: Node, address: str) -> GatewayError:
        if node.id in self._pairings.rejected():
            # With this code, a node of any version waits instead of giving up.
            message = "The operator rejected this device. To undo that, on the gateway:"
            message += f" codex-doctor nodes lift {node.id[:16]}"
            return GatewayError(UNAVAILABLE, message, {"code": "PAIRING_REJECTED"}, retry_after=5)
        request_id = self._add_pending(node, address).request.id
        details = {"code": "PAIRING_REQUIRED", "requestId": request_id, "deviceId": node.id}
        return GatewayError(NOT_PAIRED, "This device awaits an operator's approval.", details)

    def _add_pending(self, node: Node, address: str) -> PendingDevice:
        device, is_new = self.pending.add(node, address)
        if is_new:
            log.info("%s asks to pair. See codex-doctor nodes pending.", printable(node.name))
            self._tell(DEVICE_REQUESTED, device_request(device))
        return device

    def _ask_for_commands(self, pairing: Pairing) -> None:
        if pairing.request:
            self._tell(COMMANDS_REQUESTED, command_request(pairing, pairing.request))

    def _resolved(self, node_id: str, decision: Json) -> None:
        decision = decision | {"nodeId": node_id}
        self._tell(COMMANDS_RESOLVED, decision)
        self._on_decision(node_id, decision)

    def _tell(self, event: str, payload: Json) -> None:
        broadcast(self._operators, PAIRING, event, payload)


def _decision(request_id: str, outcome: str) -> Json:
    return {"requestId": request_id, "decision": outcome, "ts": now()}


def _unknown_request() -> GatewayError:
    return invalid("No such request is pending. It may have changed or expired.", "UNKNOWN_REQUEST")


def _unknown_node() -> GatewayError:
    return invalid("No such node is paired.", "UNKNOWN_NODE")
