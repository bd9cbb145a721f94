"""A paired node as a host of the catalog, which lists and reads it."""

import asyncio
from collections.abc import Callable
from typing import Protocol

from doctor.runtime.catalog.catalog import describe_page
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import MAX_TURNS, HostInfo, Page, Query, Turns
from doctor.runtime.catalog.rows import Row
from doctor.runtime.fleet.node_link import NodeLink
from doctor.runtime.fleet.pairings import Pairing
from doctor.runtime.fleet.replies import page_in, turns_in
from doctor.runtime.wire.frames import Encoded, Json
from doctor.runtime.wire.node_commands import (
    CONTROL_ARCHIVE,
    CONTROL_CHATS,
    LIST_THREADS,
    LIST_TURNS,
)

HOST_PREFIX = "node:"
OFFLINE_HINT = "It needs codex-doctor node running there, and codex-doctor serve here."
LIST_SECONDS = 8.0
# Within the 30 s that the operator's commands wait, so that they can name the cause.
READ_SECONDS = 25.0


class Nodes(Protocol):
    # Held while a list is checked.
    turn: asyncio.Lock
    chat_key: Callable[[str, object], str | None]

    def link_for(self, node_id: str, command: str) -> NodeLink | None: ...


def host_id_of(node_id: str) -> str:
    return HOST_PREFIX + node_id


class NodeHost:
    def __init__(self, pairing: Pairing, label: str, nodes: Nodes) -> None:
        id, usable = pairing.node.id, pairing.usable
        can_archive, can_continue = CONTROL_ARCHIVE in usable, CONTROL_CHATS in usable
        self.info = HostInfo(
            host_id_of(id), label, "node", can_archive, LIST_SECONDS, id, can_continue
        )
        self._id = id
        self._usable = usable
        self._nodes = nodes

    async def sessions(self, query: Query) -> Page:
        search = query.search.strip() or None
        params: Json = {"limit": query.limit, "cursor": query.cursor, "searchTerm": search}
        if (link := self._nodes.link_for(self._id, LIST_THREADS)) and link.extended:
            params |= {"status": query.activity, "folders": query.folders or None}
        result = await self._invoke(LIST_THREADS, params, LIST_SECONDS)
        text = result.get("payloadJSON") if result.get("ok") is True else None
        key = (query, self.info, hash(text)) if isinstance(text, str) else None
        if link and (known := link.checked_pages.get(key)):
            return known
        # A fleet answers all at once. Checked in one stretch, the first reply would be sent on
        # only after the last, and every other client would wait as long.
        async with self._nodes.turn:
            await asyncio.sleep(0)
            page = page_in(result, query)
        has_chats = any(row.chat_key for row in page.rows)
        if has_chats:
            page = page._replace(rows=[*map(self.with_chat, page.rows)])
        if query.for_client:
            page = page._replace(rows=(), encoded=Encoded(describe_page(self.info, page, query)))
            if link and key and not has_chats:
                link.remember(key, page)
        return page

    def with_chat(self, row: Row) -> Row:
        """With our key for its chat in place of the node's."""
        if row.chat_key is None:
            return row
        return row._replace(chat_key=self._nodes.chat_key(self._id, row.chat_key))

    async def turns(self, thread_id: str, limit: int, cursor: str | None) -> Turns:
        limit = min(limit, MAX_TURNS)
        params = {"threadId": thread_id, "limit": limit, "cursor": cursor}
        try:
            async with asyncio.timeout(READ_SECONDS):
                return turns_in(await self._invoke(LIST_TURNS, params, READ_SECONDS), limit)
        except TimeoutError:
            raise CatalogError("HOST_TIMEOUT", "The host did not answer in time.") from None

    async def _invoke(self, command: str, params: Json, timeout: float) -> Json:
        if command not in self._usable:
            raise CatalogError("NODE_INVOKE_FAILED", "The node does not offer that.")
        link = self._nodes.link_for(self._id, command)
        result = await link.invoke(command, params, timeout) if link else None
        if result is None:
            raise CatalogError("NODE_OFFLINE", "The node is not connected.", OFFLINE_HINT)
        return result
