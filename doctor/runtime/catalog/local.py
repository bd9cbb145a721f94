"""A Codex home on this machine, as a host.

Listing and reading are passive: neither loads a thread or subscribes to it.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial

from doctor.config.settings import Connection, Rejection
from doctor.runtime.app_server.daemon import ATTACH_ADVICE, daemon_is_running
from doctor.runtime.app_server.errors import (
    AppServerError,
    Disconnected,
    EndlessList,
    OpenElsewhere,
)
from doctor.runtime.app_server.paging import fitting_page, pages
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.app_server.threads import Threads
from doctor.runtime.app_server.wire import Json
from doctor.runtime.catalog.archiving import archive_failure
from doctor.runtime.catalog.attachment import Attachment, Change, RowChanged, RowRemoved
from doctor.runtime.catalog.claims import Claims, canonical_id, home_id
from doctor.runtime.catalog.eligibility import refusal_to
from doctor.runtime.catalog.errors import CatalogError, catalog_errors
from doctor.runtime.catalog.hosts import MAX_TURNS, HostInfo, Page, Query, Turns
from doctor.runtime.catalog.index import Pace, TitleIndex
from doctor.runtime.catalog.large_turns import read_turns
from doctor.runtime.catalog.paging import Batch, batch_of, insert
from doctor.runtime.catalog.prefixes import complete, is_prefix
from doctor.runtime.catalog.rows import Row, is_in_catalog, row_of
from doctor.runtime.catalog.scan import scan

# Lets the App Server client's own, more telling, timeout come first.
_DEADLINE_MARGIN = 1.0
# How often a page that lost rows to our own threads is filled up again.
_MAX_REFILLS = 5


class LocalHost:
    """Serves one home. With a `pace` it keeps an index, from its first list until `close`.

    With `attach`, it asks Codex's daemon whenever one is running, and our own server otherwise.
    """

    def __init__(
        self,
        id: str,
        label: str,
        connection: Connection | Rejection,
        pool: Pool,
        pace: Pace | None,
        claims: Claims | None = None,
        *,
        attach: bool = False,
    ) -> None:
        timeout = connection.request_timeout if isinstance(connection, Connection) else 0
        self.info = HostInfo(id, label, "gateway", True, timeout + _DEADLINE_MARGIN, None, True)
        self.connection = connection
        self.threads = Threads(self._request)
        self.daemon = (
            Attachment(connection, pool) if attach and isinstance(connection, Connection) else None
        )
        self._pool = pool
        self._claims = claims
        self._index = TitleIndex(self._read_batch, pace, self._attached) if pace else None
        if self.daemon:
            self.daemon.listeners.append(self._update_index)

    def warm(self) -> None:
        if self._index:
            self._index.start()

    def close(self) -> None:
        if self._index:
            self._index.stop()
        if self.daemon:
            self.daemon.close()

    def describe_daemon(self) -> Json | None:
        if self.daemon:
            return self.daemon.describe()
        running = daemon_is_running(self.connection)
        return {"state": "unattached", "notice": ATTACH_ADVICE} if running else None

    def with_chats(self, rows: Sequence[Row]) -> list[Row]:
        """The rows with their chats, less the threads that we started for a chat."""
        if self._claims and isinstance(self.connection, Connection):
            return self._claims.mark(rows, home_id(self.connection))
        return list(rows)

    async def sessions(self, query: Query) -> Page:
        rows: list[Row] = []
        for _ in range(_MAX_REFILLS):
            page = await self._page(query)
            shown = [row for row in self.with_chats(page.rows) if query.admits(row)]
            rows += shown
            if len(shown) == len(page.rows) or not page.next_cursor:
                break
            query = query._replace(limit=query.limit - len(shown), cursor=page.next_cursor)
        return Page(rows, page.next_cursor)

    async def _page(self, query: Query) -> Page:
        daemon = self.daemon if self.daemon and await self.daemon.connected() else None
        if daemon and query.activity not in (None, "unknown"):
            return await scan(self._read_loaded, query)
        page = await (self._index.page(query) if self._index else scan(self._read_batch, query))
        if daemon is None:
            return page
        return page._replace(rows=[daemon.row(row.thread_id) or row for row in page.rows])

    async def complete(self, given: str, *, archived: bool = False) -> str:
        """The whole id of the session whose id starts so."""
        if not is_prefix(given):
            return canonical_id(given)
        with catalog_errors():
            listed = pages(partial(self.threads.page, archived=archived))
            ids = [thread.id async for page in listed for thread in page.data]
        return complete(given, ids, archived=archived)

    async def find(self, thread_id: str) -> Row:
        """A row as it is this moment, provided that a list would show it."""
        with catalog_errors():
            thread = await self.threads.read(thread_id)
        if not is_in_catalog(thread):
            raise CatalogError("NOT_FOUND", "That session is archived, or not an interactive one.")
        return row_of(thread)

    async def turns(self, thread_id: str, limit: int, cursor: str | None) -> Turns:
        await self.find(thread_id)
        with catalog_errors():
            page = await read_turns(self.threads, thread_id, cursor, min(limit, MAX_TURNS))
        return Turns([turn.raw for turn in page.data], page.next_cursor, page.backwards_cursor)

    async def archive(self, thread_id: str, last_check: Callable[[], None] = lambda: None) -> None:
        async with self._claims.lock(thread_id) if self._claims else nullcontext():
            # From here on the id is Codex's own spelling, whichever one the caller used.
            thread = await self.find(thread_id)
            family = [thread, *await self._descendants(thread.thread_id)]
            thread, *descendants = self._claims.with_holds(family) if self._claims else family
            if refusal := refusal_to("archive", thread, descendants):
                raise refusal
            last_check()
            try:
                if any(self._is_open_in_daemon(row.thread_id) for row in family):
                    raise OpenElsewhere()
                await self.threads.archive(thread.thread_id)
            except AppServerError as error:
                raise archive_failure(error) from error
        if self._index:
            self._index.forget(thread.thread_id)

    async def unarchive(self, thread_id: str) -> None:
        with catalog_errors():
            if not (await self.threads.read(thread_id)).archived:
                raise CatalogError("NOT_ARCHIVED", "That session is not archived.")
            await self.threads.unarchive(thread_id)
            thread = await self.threads.read(thread_id)
        if is_in_catalog(thread):
            self._update_index(RowChanged(row_of(thread)))

    async def search(
        self, text: str, limit: int, cursor: str | None
    ) -> tuple[list[tuple[Row, str]], str | None]:
        """The sessions whose messages hold the text, each with a snippet, and a cursor."""
        with catalog_errors():
            page, _ = await fitting_page(partial(self.threads.search, text), cursor, limit)
        snippets = {thread.id: snippet for thread, snippet in page.data}
        rows = self.with_chats([row_of(thread) for thread, _ in page.data])
        return [(row, snippets[row.thread_id]) for row in rows], page.next_cursor

    async def _descendants(self, thread_id: str) -> list[Row]:
        with catalog_errors():
            try:
                return [row_of(each) for each in await self.threads.descendants(thread_id)]
            except EndlessList:
                message = "The session's sub-agents could not all be checked."
                raise CatalogError("DESCENDANTS_UNKNOWN", message) from None

    async def _read_batch(self, native: str | None, limit: int, *, rescan: bool) -> Batch:
        read = partial(fitting_page, partial(self.threads.page, rescan=rescan), native, limit)
        with catalog_errors():
            try:
                page, _ = await read()
            except Disconnected:
                if self.daemon is None:
                    raise
                page, _ = await read()  # The daemon has gone, so our own server answers.
        batch = batch_of(
            [self._stored(row_of(each)) for each in page.data], native, page.next_cursor
        )
        if self.daemon and native is None:
            # Codex lists a terminal's session only once it has had a turn.
            listed = {thread.id for thread in page.data}
            oldest = batch.entries[-1].place.recency if page.next_cursor and listed else -1
            for row in self.daemon.rows():
                if row.thread_id not in listed and (row.recency_at or 0) > oldest:
                    insert(batch.entries, self._stored(row))
        return batch

    async def _read_loaded(self, native: str | None, limit: int, *, rescan: bool) -> Batch:
        rows = self.daemon.rows() if self.daemon else []
        rows.sort(key=lambda row: (row.recency_at or 0, row.thread_id), reverse=True)
        return batch_of(rows, None, None)

    def _stored(self, row: Row) -> Row:
        """The row for the index, without the daemon's status, which would outlast the daemon."""
        return row._replace(status="notLoaded", active_flags=()) if self.daemon else row

    def _update_index(self, change: Change) -> None:
        if self._index and isinstance(change, RowChanged):
            self._index.put(self._stored(change.row))
        elif self._index and isinstance(change, RowRemoved):
            self._index.forget(change.thread_id)

    def _is_open_in_daemon(self, thread_id: str) -> bool:
        """Whether the daemon has it open. Codex's lock stops only our server from archiving it."""
        loaded = self.daemon.statuses if self.daemon else ()
        own_server = (
            isinstance(self.connection, Connection) and self.connection.transport == "stdio"
        )
        return own_server and thread_id in loaded

    def _attached(self) -> bool:
        return bool(self.daemon and self.daemon.client)

    async def _request(self, method: str, params: Json, *, timeout: float | None = None) -> Json:
        if self.daemon and (client := await self.daemon.connected()):
            return await client.request(method, params, timeout=timeout)
        return await self._pool.request(self.connection, method, params, timeout=timeout)
