"""The paired nodes and their connections.

Nothing is invoked on a node unless the pairings allow it at that very moment.
"""

import asyncio
import logging
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager

from doctor.findings import DoctorError, Finding
from doctor.report.terminal import printable
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.fleet.approvals import COMMANDS_RESOLVED, PAIRING_EVENTS, Approvals
from doctor.runtime.fleet.labels import labels_of
from doctor.runtime.fleet.node_host import HOST_PREFIX, NodeHost
from doctor.runtime.fleet.node_link import NodeLink
from doctor.runtime.fleet.pairings import Pairing
from doctor.runtime.fleet.pairings_file import Pairings
from doctor.runtime.store.records import now
from doctor.runtime.wire.callers import WRITE, Caller, broadcast
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import INVOKE_EVENT, LIST_THREADS, REVOKED_EVENT

CHANGED = "node.changed"
NODE_EVENTS = (*PAIRING_EVENTS, CHANGED, INVOKE_EVENT, REVOKED_EVENT)

POLL_SECONDS = 1

log = logging.getLogger(__name__)


class Fleet:
    def __init__(self, pairings: Pairings, operators: Collection[Caller]) -> None:
        self.pairings = pairings
        self.approvals = Approvals(pairings, operators, self._decided)
        self.links: dict[str, NodeLink] = {}
        # Each is told the id of a node whose connection or rights have changed.
        self.listeners: list[Callable[[str], None]] = []
        self._operators = operators
        self.turn = asyncio.Lock()
        # Our key for a chat that the node knows by another, if we have that chat.
        self.chat_key: Callable[[str, object], str | None] = lambda node_id, node_key: None
        self._reported: Finding | None = None
        self._labels: tuple[Mapping[str, Pairing], dict[str, str]] = {}, {}

    def hosts(self) -> list[NodeHost]:
        labels = self.labels()
        offering = [each for each in self.in_force().values() if LIST_THREADS in each.usable]
        offering.sort(key=lambda pairing: (pairing.node.name.casefold(), pairing.node.id))
        return [NodeHost(pairing, labels[pairing.node.id], self) for pairing in offering]

    def host(self, node_id: str) -> NodeHost:
        if pairing := self.in_force().get(node_id):
            return NodeHost(pairing, self.labels()[node_id], self)
        raise CatalogError("UNKNOWN_HOST", "There is no such host.")

    def offering(self, command: str) -> list[str]:
        """The nodes that are approved for the command, connected or not."""
        return [id for id, pairing in self.in_force().items() if command in pairing.usable]

    def node_offering(self, command: str, host_id: str) -> str | None:
        """The id of that host's node, if it is approved for the command."""
        if not host_id.startswith(HOST_PREFIX):
            return None
        pairing = self.in_force().get(host_id.removeprefix(HOST_PREFIX))
        return pairing.node.id if pairing and command in pairing.usable else None

    def is_revoked(self, node_id: str, command: str) -> bool:
        """Whether the operator has withdrawn it. An unusable file says nothing either way."""
        pairing = self.in_force().get(node_id)
        return self._reported is None and not (pairing and command in pairing.approved)

    def labels(self) -> Mapping[str, str]:
        if (pairings := self.in_force()) is not self._labels[0]:
            self._labels = pairings, labels_of([each.node for each in pairings.values()])
        return self._labels[1]

    def in_force(self) -> Mapping[str, Pairing]:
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

    def link_for(self, node_id: str, command: str) -> NodeLink | None:
        """The connection on which the command may be invoked at this moment, if any."""
        pairing = self.in_force().get(node_id)
        return self.links.get(node_id) if pairing and command in pairing.usable else None

    @contextmanager
    def connected(self, link: NodeLink) -> Iterator[None]:
        # A node that lost its network is back before its old connection is known to be dead.
        if earlier := self.links.get(link.node_id):
            earlier.close()
        self.links[link.node_id] = link
        self._changed(link.node_id)
        try:
            yield
        finally:
            if self.links.get(link.node_id) is link:
                self.links.pop(link.node_id).close()
                self._changed(link.node_id)

    async def follow_pairings(self) -> None:
        """Act on what other processes decide. A revoked node is out of use even before that."""
        seen = self.in_force()
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if (present := self.in_force()) is not seen:
                for node_id in seen.keys() | self.links.keys():
                    if node_id not in present or present[node_id] != seen.get(node_id):
                        self._decided(node_id, None)
                seen = present

    def _decided(self, node_id: str, decision: Json | None) -> None:
        if node_id not in self.in_force() and (link := self.links.pop(node_id, None)):
            link.close()
        if decision and (link := self.links.get(node_id)):
            link.caller.emit(COMMANDS_RESOLVED, decision)
        self._changed(node_id)

    def _changed(self, node_id: str) -> None:
        for listener in self.listeners:
            listener(node_id)
        change = {"nodeId": node_id, "connected": node_id in self.links, "ts": now()}
        broadcast(self._operators, WRITE, CHANGED, change)
