"""A Codex home on this machine, as a host.

Listing and reading are passive: they send `thread/list`, `thread/read` and `thread/turns/list`,
none of which loads a thread or subscribes to it.
"""

from contextlib import nullcontext
from functools import partial

from doctor.config.settings import Connection, Rejection
from doctor.runtime.app_server.errors import AppServerError, BadReply, EmptyThread
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.catalog.archiving import check_archivable, descendants_of
from doctor.runtime.catalog.claims import Claims, home_id
from doctor.runtime.catalog.errors import CatalogError, from_codex
from doctor.runtime.catalog.hosts import MAX_TURNS, HostInfo, Page, Query, Turns
from doctor.runtime.catalog.index import Pace, TitleIndex
from doctor.runtime.catalog.paging import Batch, batch_of
from doctor.runtime.catalog.rows import Json, Row, is_in_catalog, row_of
from doctor.runtime.catalog.scan import scan

# Lets the App Server client's own, more telling, timeout come first.
_DEADLINE_MARGIN = 1.0
# How often a page that lost rows to our own threads is filled up again.
_MAX_REFILLS = 5


class LocalHost:
    """With a `pace`, it keeps an index, from its first list until `close`."""

    def __init__(
        self,
        id: str,
        label: str,
        connection: Connection | Rejection,
        pool: Pool,
        pace: Pace | None,
        claims: Claims | None = None,
    ) -> None:
        timeout = connection.request_timeout if isinstance(connection, Connection) else 0
        self.info = HostInfo(id, label, "gateway", True, timeout + _DEADLINE_MARGIN)
        self.connection = connection
        self._pool = pool
        self._claims = claims
        self._index = TitleIndex(self._read_batch, pace) if pace else None

    def warm(self) -> None:
        if self._index:
            self._index.start()

    def close(self) -> None:
        if self._index:
            self._index.stop()

    async def sessions(self, query: Query) -> Page:
        if not (self._claims and isinstance(self.connection, Connection)):
            return await self._page(query)
        rows: list[Row] = []
        for _ in range(_MAX_REFILLS):
            page = await self._page(query)
            shown = self._claims.mark(page.rows, home_id(self.connection))
            rows += shown
            if len(shown) == len(page.rows) or not page.next_cursor:
                break
            query = Query(query.limit - len(shown), query.search, page.next_cursor)
        return Page(rows, page.next_cursor)

    async def _page(self, query: Query) -> Page:
        return await (self._index.page(query) if self._index else scan(self._read_batch, query))

    async def find(self, thread_id: str) -> Row:
        """A row as it is this moment, provided that a list would show it."""
        thread = (await self._request("thread/read", {"threadId": thread_id})).get("thread")
        if not (isinstance(thread, dict) and isinstance(thread.get("id"), str)):
            raise from_codex(BadReply())
        if not is_in_catalog(thread):
            raise CatalogError("NOT_FOUND", "That session is archived, or not an interactive one.")
        return row_of(thread)

    async def turns(self, thread_id: str, limit: int, cursor: str | None) -> Turns:
        await self.find(thread_id)
        params = {
            "threadId": thread_id,
            "limit": min(limit, MAX_TURNS),
            "cursor": cursor,
            "sortDirection": "desc",
            "itemsView": "full",
        }
        try:
            reply = await self._pool.request(self.connection, "thread/turns/list", params)
        except EmptyThread:
            return Turns([])
        except AppServerError as error:
            raise from_codex(error) from error
        return Turns(records_of(reply), reply.get("nextCursor"), reply.get("backwardsCursor"))

    async def archive(self, thread_id: str) -> None:
        async with self._claims.deciding(thread_id) if self._claims else nullcontext():
            # From here on the id is Codex's own spelling, whichever one the caller used.
            thread = await self.find(thread_id)
            read = partial(self._read_batch, ancestor=thread.thread_id)
            descendants = await descendants_of(thread.thread_id, read)
            check_archivable(thread, descendants)
            if self._claims:
                self._claims.check_free([row.thread_id for row in (thread, *descendants)])
            await self._request("thread/archive", {"threadId": thread.thread_id})
        if self._index:
            self._index.forget(thread.thread_id)

    async def _read_batch(
        self, native: str | None, limit: int, *, rescan: bool, ancestor: str | None = None
    ) -> Batch:
        params: Json = {
            "archived": False,
            # Left out, this would mean the configured provider alone.
            "modelProviders": [],
            # The other orders lose threads whose times are equal.
            "sortKey": "recency_at",
            "sortDirection": "desc",
            "useStateDbOnly": not rescan,
            "limit": limit,
            "cursor": native,
        }
        if ancestor:
            params["ancestorThreadId"] = ancestor
        try:
            reply = await self._request("thread/list", params)
        except CatalogError as error:
            # Each thread comes with the whole of its first message.
            if error.reason != "PAGE_TOO_LARGE" or limit == 1:
                raise
            return await self._read_batch(
                native, max(limit // 4, 1), rescan=rescan, ancestor=ancestor
            )
        rows = [row_of(thread) for thread in records_of(reply)]
        return batch_of(rows, native, reply.get("nextCursor"))

    async def _request(self, method: str, params: Json) -> Json:
        try:
            return await self._pool.request(self.connection, method, params)
        except AppServerError as error:
            raise from_codex(error) from error


def records_of(reply: Json) -> list[Json]:
    """The `data` of a paged reply."""
    data = reply.get("data")
    if isinstance(data, list) and isinstance(reply.get("nextCursor"), str | None):
        records = [each for each in data if isinstance(each, dict)]
        if len(records) == len(data) and all(isinstance(each.get("id"), str) for each in records):
            return records
    raise from_codex(BadReply())
