"""Sends a node's events to its gateway, in order and without gaps.

An event that cannot be sent ends the connection, since a gateway catches up after a reconnect.
"""

import asyncio
import json
from collections import deque

from doctor.runtime.store.records import now
from doctor.runtime.wire.client import GatewayClient
from doctor.runtime.wire.errors import GatewayError, Unreachable
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import EVENTS_METHOD

# With several batches under way, an event seldom waits for the reply to an earlier one.
MAX_BATCHES = 16
BATCH_CHARACTERS = 128 * 1024
MAX_WAITING_CHARACTERS = 32 * 1024 * 1024


class EventSender:
    def __init__(self, client: GatewayClient, node_id: str) -> None:
        self.failed = asyncio.Event()
        self._client = client
        self._node_id = node_id
        self._waiting: deque[str] = deque()
        self._size = 0
        self._senders: set[asyncio.Task[None]] = set()

    def send(self, name: str, payload: Json, subscriber: str | None = None) -> None:
        if self._size > MAX_WAITING_CHARACTERS:
            self.failed.set()
        if self.failed.is_set():
            return
        self._waiting.append(event := json.dumps([name, payload, subscriber], ensure_ascii=False))
        self._size += len(event)
        if len(self._waiting) == 1 and len(self._senders) < MAX_BATCHES:
            self._senders.add(asyncio.create_task(self._send_waiting()))

    async def delivered(self) -> None:
        """Wait until the gateway has taken what was sent so far."""
        if self._senders:
            await asyncio.wait(self._senders)

    def close(self) -> None:
        self.failed.set()
        for task in self._senders:
            task.cancel()

    async def _send_waiting(self) -> None:
        try:
            while self._waiting:
                batch = {"nodeId": self._node_id, "ts": now(), "eventsJSON": self._next_batch()}
                await self._client.call(EVENTS_METHOD, batch)
        except (GatewayError, Unreachable):
            self.failed.set()
        finally:
            self._senders -= {asyncio.current_task()}

    def _next_batch(self) -> str:
        batch = [self._waiting.popleft()]
        size = len(batch[0])
        while self._waiting and size + len(self._waiting[0]) < BATCH_CHARACTERS:
            batch.append(self._waiting.popleft())
            size += len(batch[-1])
        self._size -= size
        return f"[{','.join(batch)}]"
