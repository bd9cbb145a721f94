"""Lets a command attach to Codex's daemon by itself, beside a gateway of ours that is not attached.

No call can make a gateway attach, since that would give its other clients control of the terminals.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Protocol

from doctor.runtime.wire.errors import GatewayError
from doctor.runtime.wire.frames import Json

_LOCAL = "gateway:local"


class Transport(Protocol):
    async def call(self, method: str, params: Json) -> Json: ...

    async def closed(self) -> None: ...


Opening = AbstractAsyncContextManager[Transport]


@asynccontextmanager
async def attaching(
    opening: Opening, in_process: Callable[[], Opening]
) -> AsyncIterator[Transport]:
    async with opening as gateway:
        if await _is_attached(gateway):
            yield gateway
        else:
            async with in_process() as own:
                yield _Both(gateway, own)


async def _is_attached(gateway: Transport) -> bool:
    try:
        return bool((await gateway.call("sessions.live.status", {}))["attach"])
    except GatewayError:  # An older gateway, or a connection without that scope.
        return False


class _Both:
    """Routes local sessions to this process, and nodes and chats to the gateway."""

    def __init__(self, gateway: Transport, own: Transport) -> None:
        self._gateway = gateway
        self._own = own

    async def call(self, method: str, params: Json) -> Json:
        if method == "sessions.catalog.list":
            return await self._list(method, params)
        if not _is_local(params.get("hostId", _LOCAL)):
            return await self._gateway.call(method, params)
        if method == "sessions.inbox":
            return await self._inbox(method, params)
        try:
            return await self._own.call(method, params)
        except GatewayError as error:
            of_chat = str(params.get("requestId")).startswith("plugin:")
            if of_chat or error.details.get("reason") == "CHAT_BUSY":
                return await self._gateway.call(method, params)
            raise

    async def closed(self) -> None:
        await self._gateway.closed()

    async def _list(self, method: str, params: Json) -> Json:
        own = await self._own.call(method, params)
        if (asked := params.get("hostIds")) and all(map(_is_local, asked)):
            return own
        theirs = await self._gateway.call(method, params)
        for catalog, other in zip(own["catalogs"], theirs["catalogs"], strict=False):
            catalog["hosts"] = _hosts(catalog, other)
        return own

    async def _inbox(self, method: str, params: Json) -> Json:
        own = await self._own.call(method, params)
        try:
            theirs = await self._gateway.call(method, params)
        except GatewayError as error:
            if error.details.get("code") != "UNKNOWN_METHOD":
                raise
            return own
        requests = sorted(own["requests"] + theirs["requests"], key=lambda r: r["createdAtMs"])
        return {"requests": requests, "hosts": _hosts(own, theirs)}


def _hosts(own: Json, theirs: Json) -> list[Json]:
    """This process knows the paired nodes too, but only as offline."""
    local = [host for host in own["hosts"] if _is_local(host["hostId"])]
    return local + [host for host in theirs["hosts"] if not _is_local(host["hostId"])]


def _is_local(host_id: str) -> bool:
    return host_id.startswith(_LOCAL)
