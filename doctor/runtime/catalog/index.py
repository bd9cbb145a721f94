"""Every row of one home in memory, so that a list or a search asks Codex nothing.

Codex announces nothing that other processes do, so the index polls, at three speeds: the newest
batch, where new and running threads are; a sweep of the database, for older threads that were
renamed, archived or restored; and a rescan of the files, for rollouts copied in from elsewhere.
An index that fails, or that nobody uses, is dropped, and the next request builds it again.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from itertools import cycle, islice
from typing import NamedTuple

from doctor.runtime.app_server.paging import pages
from doctor.runtime.catalog.errors import CatalogError, catalog_errors
from doctor.runtime.catalog.hosts import MAX_LIMIT, Page, Query
from doctor.runtime.catalog.paging import (
    Batch,
    Entry,
    Place,
    ReadBatch,
    insert,
    matching,
    merge,
    position_after,
)
from doctor.runtime.catalog.rows import Row

# Which polls of the newest batch are rescans. One costs several times a look in the database.
NEWEST_RESCANS = (False, False, False, True)


class Pace(NamedTuple):
    """The intervals of the index's refreshing, in seconds."""

    newest: float = 5
    sweep: float = 20
    first_rescan: float = 60
    rescan: float = 600
    unused: float = 900
    # How long a request waits for an unfinished index, before it settles for a cursor.
    patience: float = 5
    # Sweeps are at least this many times their own duration apart, however large the home.
    sweep_rest: float = 4
    # The same while attached: the daemon is the user's, and announces what is done through it.
    attached_sweep_rest: float = 100
    # The same for the batches of a rescan, which is in no hurry.
    rest: float = 20


class TitleIndex:
    def __init__(self, read: ReadBatch, pace: Pace, attached: Callable[[], bool] = bool) -> None:
        self._read = read
        self._attached = attached
        self._pace = pace
        self._entries: list[Entry] = []
        self._complete = False
        self._used_at = 0.0
        # Rows that we know to have gone or changed, and when, so that no earlier read undoes it.
        self._edits: dict[str, tuple[float, Row | None]] = {}
        self._changed = asyncio.Event()
        self._task: asyncio.Task[Exception | None] | None = None
        self._stopped = False

    def start(self) -> asyncio.Task[Exception | None]:
        if self._stopped:
            raise _gone()
        self._used_at = time.monotonic()
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run())
        return self._task

    def stop(self) -> None:
        self._stopped = True
        self._changed.set()
        if self._task:
            self._task.cancel()

    async def page(self, query: Query) -> Page:
        place = Place.of(query.cursor)
        task = self.start()
        settle_at = time.monotonic() + self._pace.patience
        while True:
            entries = self._entries
            first = position_after(entries, place)
            found = [*islice(matching(islice(entries, first, None), query), query.limit + 1)]
            rows = [entry.row for entry in found[: query.limit]]
            if len(found) > query.limit:
                return Page(rows, found[-2].place.cursor)
            if self._complete:
                return Page(rows)
            patience = settle_at - time.monotonic()
            if entries and patience <= 0:
                return Page(rows, (entries[-1].place if first < len(entries) else place).cursor)
            with suppress(TimeoutError):
                async with asyncio.timeout(patience if entries else None):
                    await self._changed.wait()
            if self._stopped:
                raise _gone()
            if task.done():
                raise task.result() or _gone()

    def forget(self, thread_id: str) -> None:
        self._edit(thread_id, None)

    def put(self, row: Row) -> None:
        if not any(entry.row == row for entry in self._entries[:MAX_LIMIT]):
            self._edit(row.thread_id, row)

    def _edit(self, thread_id: str, row: Row | None) -> None:
        if self._task and not self._task.done():
            at = time.monotonic()
            self._edits[thread_id] = at, row
            self._publish(self._entries, at)

    async def _run(self) -> Exception | None:
        """Returns the failure that ended it, for the requests that are waiting."""
        try:
            took = await self._build()
            async with asyncio.TaskGroup() as group:
                rescans = group.create_task(self._rescan())
                sweeps = group.create_task(self._sweep(took))
                await self._follow_newest()
                rescans.cancel()
                sweeps.cancel()
        except Exception as error:
            return error.exceptions[0] if isinstance(error, ExceptionGroup) else error
        finally:
            self._complete = False
            self._publish([], time.monotonic())
        return None

    async def _build(self) -> float:
        began = first_at = time.monotonic()
        entries: list[Entry] = []
        async for batch in self._batches():
            first_at = first_at if entries else time.monotonic()
            entries += batch.entries
            self._complete = batch.next_cursor is None
            self._publish(entries, began)
        # The wait for Codex to start says nothing about the cost of a sweep.
        return time.monotonic() - first_at

    async def _follow_newest(self) -> None:
        rescans = cycle(NEWEST_RESCANS)
        while time.monotonic() - self._used_at < self._pace.unused:
            await asyncio.sleep(self._pace.newest)
            began = time.monotonic()
            head = await self._read(None, MAX_LIMIT, rescan=next(rescans))
            self._publish(merge(head, self._entries), began)

    async def _sweep(self, took: float) -> None:
        while True:
            rest = self._pace.attached_sweep_rest if self._attached() else self._pace.sweep_rest
            await asyncio.sleep(max(self._pace.sweep, took * rest))
            began = time.monotonic()
            swept = [entry async for batch in self._batches() for entry in batch.entries]
            # A thread that was used meanwhile has moved to the top, behind the sweep's back.
            head = await self._read(None, MAX_LIMIT, rescan=False)
            self._publish(merge(head, swept), began)
            self._edits = {id: edit for id, edit in self._edits.items() if edit[0] >= began}
            took = time.monotonic() - began

    async def _rescan(self) -> None:
        """Codex adds what it finds to its database, where the next sweep sees it."""
        await asyncio.sleep(self._pace.first_rescan)
        while True:
            with suppress(CatalogError):
                asked_at = time.monotonic()
                async for _ in self._batches(rescan=True):
                    await asyncio.sleep((time.monotonic() - asked_at) * self._pace.rest)
                    asked_at = time.monotonic()
            await asyncio.sleep(self._pace.rescan)

    async def _batches(self, *, rescan: bool = False) -> AsyncIterator[Batch]:
        def read(native: str | None, limit: int) -> Awaitable[Batch]:
            return self._read(native, limit, rescan=rescan or native is None)

        with catalog_errors():
            async for batch in pages(read):
                yield batch

    def _publish(self, entries: list[Entry], read_since: float) -> None:
        if edits := {id: row for id, (at, row) in self._edits.items() if at >= read_since}:
            entries = [entry for entry in entries if entry.row.thread_id not in edits]
            for row in filter(None, edits.values()):
                # While the index is being built, a row beyond its end is still to come.
                if self._complete or (
                    entries and (row.recency_at or 0) >= entries[-1].place.recency
                ):
                    insert(entries, row)
        self._entries = entries
        self._changed.set()
        self._changed = asyncio.Event()


def _gone() -> CatalogError:
    return CatalogError("UNKNOWN_HOST", "That host has left the catalog.")
