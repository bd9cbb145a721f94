"""Follows the threads that Codex's daemon has loaded, whenever a daemon is running.

Codex tells every client of each change of status, so nothing here subscribes to a thread.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from doctor.config.settings import Connection
from doctor.runtime.app_server import events
from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.daemon import attached_to, daemon_is_running
from doctor.runtime.app_server.errors import AppServerError, RequestFailed
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.app_server.records import Status, Thread
from doctor.runtime.app_server.wire import COMPLETE_VERSION, Json
from doctor.runtime.catalog.rows import Row, is_in_catalog, row_of
from doctor.runtime.store.records import now
from doctor.system import is_posix

# How often we look for a daemon while there is none.
LOOK_SECONDS = 0.5
NOT_LOADED = Status("notLoaded")

log = logging.getLogger(__name__)


class DaemonChanged:
    """The daemon came or went."""


class RowChanged(NamedTuple):
    row: Row


class RowRemoved(NamedTuple):
    thread_id: str


Change = events.Event | DaemonChanged | RowChanged | RowRemoved


class Attachment:
    """Follows the daemon's loaded threads, from its creation until `close`."""

    def __init__(self, connection: Connection, pool: Pool) -> None:
        # Of each loaded thread. Only events write here once we are attached, so none is undone.
        self.statuses: dict[str, Status] = {}
        self.listeners: list[Callable[[Change], None]] = []
        self.closed = False
        self._connection = connection
        self._pool = pool
        self._client: Client | None = None
        self._threads: dict[str, Thread] = {}
        self._changed_at: dict[str, int] = {}
        self._problem: str | None = None
        self._reads: dict[str, asyncio.Task[None]] = {}
        self._look = asyncio.Event()
        self._settled = asyncio.Event()
        self._task = asyncio.create_task(self._run())

    @property
    def client(self) -> Client | None:
        return self._client if self._client and not self._client.closed else None

    async def connected(self) -> Client | None:
        """The client, after waiting for a daemon that has only just come."""
        if not (self.client or self._problem or self.closed):
            self._settled.clear()
            self._look.set()
            await self._settled.wait()
        return self.client

    def describe(self) -> Json:
        if self.client:
            return {"state": "attached"}
        if self._problem:
            return {"state": "unusable", "notice": f"Codex's daemon is not used. {self._problem}"}
        notice = (
            "Codex's daemon is not running, so no session's activity can be seen. "
            f"A terminal starts it, with Codex {COMPLETE_VERSION} or later."
        )
        return {"state": "absent", "notice": notice}

    def row(self, thread_id: str) -> Row | None:
        """The row of any loaded thread, even a sub-agent's."""
        thread, status = self._threads.get(thread_id), self.statuses.get(thread_id)
        return row_of(thread._replace(status=status)) if thread and status else None

    def parent_row(self, thread_id: str) -> Row | None:
        thread = self._threads.get(thread_id)
        return self.row(thread.parent_id) if thread and thread.parent_id else None

    def waiting_since(self, thread_id: str) -> int:
        """When its status last changed or, if we did not see that, when it was last written to."""
        thread = self._threads.get(thread_id)
        written = thread.updated_at * 1000 if thread and thread.updated_at else now()
        return self._changed_at.get(thread_id, written)

    def rows(self) -> list[Row]:
        """The loaded threads that belong in the catalog."""
        rows = (self.row(id) for id, thread in self._threads.items() if is_in_catalog(thread))
        return [row for row in rows if row]

    def close(self) -> None:
        self.closed = True
        self._task.cancel()
        self._settled.set()
        self._pool.release(attached_to(self._connection))

    async def _run(self) -> None:
        while True:
            self._look.clear()
            problem = None
            # On Windows we cannot look for the daemon. Trying to connect says so.
            may_run = not is_posix() or daemon_is_running(self._connection)
            if self._connection.transport != "stdio" or may_run:
                try:
                    await self._follow(await self._pool.client(attached_to(self._connection)))
                except AppServerError as error:
                    problem = None if self._client else str(error)
                finally:
                    self._detach()
            if problem != self._problem:
                self._problem = problem
                self._tell(DaemonChanged())
            self._settled.set()
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_SECONDS):
                    await self._look.wait()

    async def _follow(self, client: Client) -> None:
        with client.watch() as stream:
            ids = await client.threads.loaded_ids()
            for thread in await asyncio.gather(*(_read(client, id) for id in ids)):
                if thread and thread.status != NOT_LOADED:
                    self._threads[thread.id], self.statuses[thread.id] = thread, thread.status
            self._client, self._problem = client, None
            self._settled.set()
            log.info("Attached to Codex's daemon, version %s.", client.info.version)
            self._tell(DaemonChanged())
            async for event in stream:
                if thread_id := event.thread_id:
                    self._apply(client, thread_id, event)
                    self._tell(event)

    def _apply(self, client: Client, id: str, event: events.Event) -> None:
        match event:
            case events.ThreadArchived():
                if read := self._reads.pop(id, None):
                    read.cancel()
                self._unload(id)
                self._tell(RowRemoved(id))
            case events.ThreadClosed() | events.StatusChanged(status=Status("notLoaded")):
                thread = self._unload(id)
                if thread and is_in_catalog(thread):
                    self._reread(client, id)
            case events.StatusChanged(status=status):
                before, self.statuses[id] = self.statuses.get(id), status
                self._changed_at[id] = now()
                if id in self._threads:
                    self._announce(self._threads[id])
                # A turn moves the thread to the top of the list.
                if before is None or before.type != status.type:
                    self._reread(client, id)
            case events.ThreadStarted(thread=thread):
                self.statuses.setdefault(id, thread.status)
                self._threads[id] = _trimmed(thread)
                self._announce(thread)
            case events.ThreadRenamed() | events.ThreadUnarchived():
                self._reread(client, id)

    def _reread(self, client: Client, id: str) -> None:
        async def read() -> None:
            with suppress(AppServerError):
                thread = await _read(client, id)
                if thread is None:
                    if id not in self.statuses:
                        self._tell(RowRemoved(id))
                elif thread != self._threads.get(id):
                    if id in self.statuses:
                        self._threads[id] = thread
                    self._announce(thread)
            del self._reads[id]

        if earlier := self._reads.get(id):
            earlier.cancel()
        self._reads[id] = asyncio.create_task(read())

    def _announce(self, thread: Thread) -> None:
        if is_in_catalog(thread):
            status = self.statuses.get(thread.id, NOT_LOADED)
            self._tell(RowChanged(row_of(thread._replace(status=status))))

    def _unload(self, id: str) -> Thread | None:
        self._changed_at.pop(id, None)
        self.statuses.pop(id, None)
        return self._threads.pop(id, None)

    def _detach(self) -> None:
        for read in self._reads.values():
            read.cancel()
        self._reads, self._threads, self.statuses, self._changed_at = {}, {}, {}, {}
        if self._client:
            self._client = None
            log.info("No longer attached to Codex's daemon.")
            self._tell(DaemonChanged())

    def _tell(self, change: Change) -> None:
        for listener in self.listeners:
            try:
                listener(change)
            except Exception:
                log.exception("Handling a change in Codex's daemon failed")


async def _read(client: Client, thread_id: str) -> Thread | None:
    try:
        return _trimmed(await client.threads.read(thread_id))
    except RequestFailed:  # Closed before it was stored, or unreadable.
        return None


def _trimmed(thread: Thread) -> Thread:
    """The thread without its first message, which can be a megabyte."""
    return thread._replace(preview=None, raw={"path": thread.raw.get("path")})
