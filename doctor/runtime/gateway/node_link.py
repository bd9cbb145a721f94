"""A connected node, as something to invoke commands on."""

import asyncio
import json
import uuid
from collections.abc import Callable

from doctor.runtime.gateway.methods import Caller
from doctor.runtime.store.records import now
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import INVOKE_EVENT
from doctor.runtime.wire.params import Params


class NodeLink:
    """Invocations belong to one connection, so no node can answer for another."""

    def __init__(self, caller: Caller, node_id: str, disconnect: Callable[[], None]) -> None:
        self.caller = caller
        self.node_id = node_id
        self.since = now()
        self._disconnect = disconnect
        self._waiting: dict[str, asyncio.Future[Params | None]] = {}

    async def invoke(self, command: str, params: Json, timeout: float) -> Params | None:
        """The node's result, unchecked, or None if it went away. The caller keeps the time."""
        id = str(uuid.uuid4())
        result: asyncio.Future[Params | None] = asyncio.get_running_loop().create_future()
        self._waiting[id] = result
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

    def settle(self, id: str, result: Params | None) -> bool:
        """Whether anyone was still waiting."""
        waiting = self._waiting.get(id)
        if waiting is None or waiting.done():
            return False
        waiting.set_result(result)
        return True

    def close(self) -> None:
        self._disconnect()
        for id in self._waiting:
            self.settle(id, None)
