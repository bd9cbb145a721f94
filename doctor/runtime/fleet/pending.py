"""Devices that wait for approval. Each keeps asking, so they are held in memory only."""

import time
from collections.abc import Callable
from typing import NamedTuple

from doctor.runtime.fleet.pairings import Node, Request
from doctor.runtime.wire.errors import UNAVAILABLE, GatewayError

MAX_PENDING = 500
EXPIRY_SECONDS = 300


class PendingDevice(NamedTuple):
    node: Node
    address: str
    request: Request
    expires_at: float


class PendingDevices:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._by_id: dict[str, PendingDevice] = {}

    def current(self) -> list[PendingDevice]:
        now = self._clock()
        self._by_id = {id: each for id, each in self._by_id.items() if each.expires_at > now}
        return list(self._by_id.values())

    def add(self, node: Node, address: str) -> tuple[PendingDevice, bool]:
        """The node's application, and whether it is a new one."""
        if len(self.current()) >= MAX_PENDING and node.id not in self._by_id:
            message = "Too many devices are waiting for approval."
            raise GatewayError(UNAVAILABLE, message, {"code": "BUSY"}, retry_after=30)
        earlier = self._by_id.get(node.id)
        standing = earlier.request if earlier and earlier.node == node else None
        expires_at = self._clock() + EXPIRY_SECONDS
        self._by_id[node.id] = PendingDevice(node, address, standing or Request.new(), expires_at)
        return self._by_id[node.id], standing is None

    def remove(self, node_id: str) -> None:
        self._by_id.pop(node_id, None)
