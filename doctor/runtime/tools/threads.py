"""Finds and reads threads on endpoints. Nothing here loads or subscribes to one."""

import asyncio
import json

from doctor.config.settings import Endpoint
from doctor.runtime.app_server.errors import (
    AppServerError,
    ReplyTooLarge,
    StorageFailed,
    ThreadNotFound,
)
from doctor.runtime.app_server.paging import PAGE_SIZE, Page, pages
from doctor.runtime.app_server.records import Thread
from doctor.runtime.app_server.threads import MAX_PAGES, Threads
from doctor.runtime.app_server.wire import Json
from doctor.runtime.tools.access import Access, in_time
from doctor.runtime.tools.errors import NO_TARGET, ToolRefusal

MAX_TURNS = 200
MAX_TRANSCRIPT_CHARACTERS = 4 * 2**20

# Naming any kind loses the Atlas and ChatGPT threads, so these are listed apart from the default.
_OTHER_SOURCES = ["exec", "appServer", "subAgent", "unknown"]


async def loaded_threads(threads: Threads) -> list[Thread]:
    async def read(thread_id: str) -> Thread | None:
        try:
            return await threads.read(thread_id)
        except ThreadNotFound:  # Unloaded since it was listed.
            return None
        except StorageFailed:  # A corrupt rollout must not hide the other sessions.
            return Thread.of({"id": thread_id})

    return [each for each in await asyncio.gather(*map(read, await threads.loaded_ids())) if each]


async def stored_threads(threads: Threads, limit: int) -> list[Thread]:
    """The newest threads that are not archived, of every source and model provider."""

    async def newest(sources: list[str] | None) -> list[Thread]:
        async def read(cursor: str | None, size: int) -> Page[Thread]:
            # One slower page finds recent rollouts that Codex's database lacks, and adds them.
            return await threads.page(cursor, size, sources=sources, rescan=not (cursor or sources))

        found: list[Thread] = []
        async for page in pages(read, min(limit, PAGE_SIZE), at_most=2 * MAX_PAGES):
            found += page.data
            if len(found) >= limit:
                break
        return found

    both = {thread.id: thread for thread in await newest(None) + await newest(_OTHER_SOURCES)}
    return sorted(both.values(), key=lambda thread: thread.recency_at or 0, reverse=True)[:limit]


async def locate(
    access: Access, thread_id: str, endpoint_id: str | None
) -> tuple[Endpoint, Thread]:
    """The endpoint that a call means, and the thread as that endpoint sees it now."""
    named = [each for each in access.endpoints if endpoint_id in (None, each.id)]
    if not named:
        known = ", ".join(each.id for each in access.endpoints)
        raise ToolRefusal(NO_TARGET, "There is no such endpoint.", f"The endpoints are: {known}.")
    if len(named) == 1:
        return named[0], await in_time(access.threads(named[0]).read(thread_id))
    return _choose(await access.ask_each(lambda each: access.threads(each).read(thread_id)))


def _choose(answers: list[tuple[Endpoint, Thread | AppServerError]]) -> tuple[Endpoint, Thread]:
    found = [(endpoint, thread) for endpoint, thread in answers if isinstance(thread, Thread)]
    # Endpoints that share a home can all read a thread, but only one can have it loaded.
    found = [each for each in found if each[1].status.type != "notLoaded"] or found
    if len(found) == 1:
        return found[0]
    if found:
        ids = ", ".join(endpoint.id for endpoint, _ in found)
        raise ToolRefusal(
            NO_TARGET, f"Several endpoints have that session: {ids}.", "Give endpoint_id."
        )
    silent = [endpoint.id for endpoint, error in answers if not isinstance(error, ThreadNotFound)]
    hint = f"These could not be searched: {', '.join(silent)}." if silent else None
    raise ToolRefusal(NO_TARGET, "The session was not found on any endpoint.", hint)


async def newest_turns(threads: Threads, thread_id: str) -> tuple[list[Json], bool]:
    """The turns that fit the limits, oldest first, and whether older ones were left out."""
    turns: list[Json] = []
    size = 0
    try:
        async for page in threads.turn_pages(thread_id):
            for turn in page.data:
                size += len(json.dumps(turn.raw, ensure_ascii=False))
                if len(turns) == MAX_TURNS or (turns and size > MAX_TRANSCRIPT_CHARACTERS):
                    return turns[::-1], True
                turns.append(turn.raw)
            if len(turns) == MAX_TURNS:
                return turns[::-1], bool(page.next_cursor)
    except ReplyTooLarge:
        if not turns:
            raise
        return turns[::-1], True
    return turns[::-1], False
