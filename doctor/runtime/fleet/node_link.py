"""Invokes commands on a connected node, and matches their results."""

import asyncio
import json
import uuid
from collections.abc import Callable
from typing import NamedTuple

from doctor.runtime.catalog.hosts import Page
from doctor.runtime.store.records import now
from doctor.runtime.wire.callers import Caller
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import INVOKE_EVENT
from doctor.runtime.wire.raw_json import ends

# A smaller difference between two clocks may be only the delay of the network.
MAX_DELAY_MS = 2000
# For each of two pages: the sidebar's, and that of the list of sessions.
MAX_REMEMBERED_BYTES = 48 * 1024


class Invocation(NamedTuple):
    id: str
    command: str
    result: asyncio.Future[Json | None]


class NodeLink:
    """One connection's invocations, so that no node can answer for another."""

    def __init__(
        self, caller: Caller, node_id: str, disconnect: Callable[[], None], extended: bool
    ) -> None:
        self.caller = caller
        self.node_id = node_id
        self.extended = extended
        self.since = now()
        # Most lists are as they were the last time, and need not be parsed and checked again.
        self.checked_pages: dict[object, Page] = {}
        self._behind_ms = 0
        self._disconnect = disconnect
        self._waiting: dict[str, Invocation] = {}

    async def invoke(self, command: str, params: Json, timeout: float) -> Json | None:
        """The node's result, unchecked, or None if it went away. The caller keeps the time."""
        id = str(uuid.uuid4())
        result: asyncio.Future[Json | None] = asyncio.get_running_loop().create_future()
        self._waiting[id] = Invocation(id, command, result)
        given = {key: value for key, value in params.items() if value is not None}
        request = {
            "id": id,
            "nodeId": self.node_id,
            "command": command,
            "paramsJSON": json.dumps(given),
            "timeoutMs": round(timeout * 1000),
            "idempotencyKey": id,
        }
        try:
            self.caller.emit(INVOKE_EVENT, request)
            return await result
        finally:
            del self._waiting[id]

    def remember(self, key: object, page: Page) -> None:
        if page.encoded and len(page.encoded.text) <= MAX_REMEMBERED_BYTES:
            self.checked_pages = dict([*self.checked_pages.items()][-1:]) | {key: page}

    def note_time(self, its_time: int) -> None:
        behind = now() - its_time
        self._behind_ms = behind if abs(behind) > MAX_DELAY_MS else 0

    def by_our_clock(self, request: Json) -> Json:
        """With its times converted, so that a node's clock cannot make it seem older or expired."""
        keys = request.keys() & {"createdAtMs", "expiresAtMs"}
        return request | {key: request[key] + self._behind_ms for key in keys}

    def answered_by(self, frame: bytes) -> Invocation | None:
        """The invocation that an unparsed frame names, if its result is still awaited."""
        fields = ends(frame)
        named = (each for id, each in self._waiting.items() if id.encode() in fields)
        return next((each for each in named if not each.result.done()), None)

    def settle(self, id: str, result: Json | None) -> bool:
        """Whether anyone was still waiting."""
        waiting = self._waiting.get(id)
        if waiting is None or waiting.result.done():
            return False
        waiting.result.set_result(result)
        return True

    def close(self) -> None:
        self._disconnect()
        for id in self._waiting:
            self.settle(id, None)
