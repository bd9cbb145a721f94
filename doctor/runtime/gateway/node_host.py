"""A paired node as a host of the catalog. It can be listed and read, and nothing more."""

import asyncio
from collections.abc import Callable

from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import MAX_TURNS, HostInfo, Page, Query, Turns
from doctor.runtime.gateway.node_link import NodeLink
from doctor.runtime.gateway.node_replies import page_in, turns_in
from doctor.runtime.gateway.pairings import Pairing
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import LIST_THREADS, LIST_TURNS
from doctor.runtime.wire.params import Params

LIST_SECONDS = 8.0
# Within the 30 s that the operator's commands wait, so that they can name the cause.
READ_SECONDS = 25.0


class NodeHost:
    """`link` gives the connection on which a command may be invoked at this moment, if any."""

    def __init__(
        self, pairing: Pairing, link: Callable[[str, str], NodeLink | None], turn: asyncio.Lock
    ) -> None:
        node = pairing.node
        self.info = HostInfo(f"node:{node.id}", node.name, "node", False, LIST_SECONDS, node.id)
        self._pairing = pairing
        self._link = link
        self._turn = turn

    async def sessions(self, query: Query) -> Page:
        search = query.search.strip() or None
        params = {"limit": query.limit, "cursor": query.cursor, "searchTerm": search}
        result = await self._invoke(LIST_THREADS, params, LIST_SECONDS)
        # A fleet answers all at once. Checked in one stretch, the first reply would be sent on
        # only after the last, and every other client would wait as long.
        async with self._turn:
            await asyncio.sleep(0)
            return page_in(result, query)

    async def turns(self, thread_id: str, limit: int, cursor: str | None) -> Turns:
        limit = min(limit, MAX_TURNS)
        params = {"threadId": thread_id, "limit": limit, "cursor": cursor}
        try:
            async with asyncio.timeout(READ_SECONDS):
                return turns_in(await self._invoke(LIST_TURNS, params, READ_SECONDS), limit)
        except TimeoutError:
            raise CatalogError("HOST_TIMEOUT", "The host did not answer in time.") from None

    async def archive(self, thread_id: str) -> None:
        raise CatalogError("READ_ONLY_HOST", "Sessions on a node cannot be archived from here.")

    async def _invoke(self, command: str, params: Json, timeout: float) -> Params:
        if command not in self._pairing.usable:
            raise CatalogError("NODE_INVOKE_FAILED", "The node does not offer that.")
        link = self._link(self._pairing.node.id, command)
        result = await link.invoke(command, params, timeout) if link else None
        if result is None:
            hint = "It needs codex-doctor node running there, and codex-doctor serve here."
            raise CatalogError("NODE_OFFLINE", "The node is not connected.", hint)
        return result
