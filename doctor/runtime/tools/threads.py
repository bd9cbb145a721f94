"""Finding and reading threads on endpoints. Nothing here loads or subscribes to one."""

import asyncio
import json
from typing import Any

from doctor.config.settings import Endpoint
from doctor.runtime.app_server.errors import (
    AppServerError,
    BadReply,
    EmptyThread,
    ReplyTooLarge,
    StorageFailed,
    ThreadNotFound,
)
from doctor.runtime.app_server.wire import Json
from doctor.runtime.catalog.rows import status_of
from doctor.runtime.tools.access import Access, in_time
from doctor.runtime.tools.errors import NO_TARGET, ToolRefusal

PAGE_SIZE = 100
MAX_PAGES = 100
MAX_TURNS = 200
MAX_TRANSCRIPT_CHARACTERS = 4 * 2**20

# Naming any kind loses the Atlas and ChatGPT threads, so these are listed apart from the default.
_OTHER_SOURCES = ["exec", "appServer", "subAgent", "unknown"]


def _rows(reply: Json, kind: type) -> list[Any]:
    rows = reply.get("data")
    if not isinstance(rows, list) or not all(isinstance(row, kind) for row in rows):
        raise BadReply()
    if kind is dict and not all(isinstance(row.get("id"), str) for row in rows):
        raise BadReply()
    return rows


async def _collect(
    access: Access,
    endpoint: Endpoint,
    method: str,
    params: Json,
    kind: type,
    limit: int,
    **first: object,
) -> list[Any]:
    """Up to `limit` rows. Keywords change the parameters of the first page alone."""
    rows: list[Any] = []
    cursors: list[object] = [None]
    page_size = PAGE_SIZE
    while len(cursors) <= MAX_PAGES:
        page_size = min(page_size, limit - len(rows))
        page = {**params, "limit": page_size, "cursor": cursors[-1]}
        try:
            reply = await access.request(endpoint, method, page if rows else page | first)
        except ReplyTooLarge:  # Each thread comes with the whole of its first message.
            if page_size == 1:
                raise
            page_size = max(page_size // 4, 1)
            continue
        rows += _rows(reply, kind)
        cursor = reply.get("nextCursor")
        if not cursor or len(rows) >= limit:
            return rows[:limit]
        if cursor in cursors:
            break
        cursors.append(cursor)
    raise BadReply("Codex's list does not come to an end.")


async def read_thread(access: Access, endpoint: Endpoint, thread_id: str) -> Json:
    thread = (await access.request(endpoint, "thread/read", {"threadId": thread_id})).get("thread")
    if not isinstance(thread, dict) or not isinstance(thread.get("id"), str):
        raise BadReply()
    return thread


async def loaded_threads(access: Access, endpoint: Endpoint) -> list[Json]:
    async def read(thread_id: str) -> Json | None:
        try:
            return await read_thread(access, endpoint, thread_id)
        except ThreadNotFound:  # Unloaded since it was listed.
            return None
        except StorageFailed:  # A corrupt rollout must not hide the other sessions.
            return {"id": thread_id}

    ids = await _collect(access, endpoint, "thread/loaded/list", {}, str, PAGE_SIZE * MAX_PAGES)
    return [thread for thread in await asyncio.gather(*map(read, dict.fromkeys(ids))) if thread]


async def stored_threads(access: Access, endpoint: Endpoint, limit: int) -> list[Json]:
    """The newest threads that are not archived, of every source and model provider."""
    query = {
        "archived": False,
        "modelProviders": [],
        # The other orders skip threads whose timestamps tie at the edge of a page.
        "sortKey": "recency_at",
        "useStateDbOnly": True,
    }
    others = {**query, "sourceKinds": _OTHER_SOURCES}
    # One slower page finds recent rollouts that Codex's database lacks, and adds them to it.
    rows = await _collect(access, endpoint, "thread/list", query, dict, limit, useStateDbOnly=False)
    rows += await _collect(access, endpoint, "thread/list", others, dict, limit)
    threads = {row["id"]: row for row in rows}
    return sorted(threads.values(), key=_recency, reverse=True)[:limit]


def _recency(thread: Json) -> float:
    time = thread.get("recencyAt") or thread.get("updatedAt")
    return time if isinstance(time, int | float) else 0


async def locate(access: Access, thread_id: str, endpoint_id: str | None) -> tuple[Endpoint, Json]:
    """The endpoint that a call means, and the thread as that endpoint sees it now."""
    named = [each for each in access.endpoints if endpoint_id in (None, each.id)]
    if not named:
        known = ", ".join(each.id for each in access.endpoints)
        raise ToolRefusal(NO_TARGET, "There is no such endpoint.", f"The endpoints are: {known}.")
    if len(named) == 1:
        return named[0], await in_time(read_thread(access, named[0], thread_id))
    return _choose(await access.ask_each(lambda each: read_thread(access, each, thread_id)))


def _choose(answers: list[tuple[Endpoint, Json | AppServerError]]) -> tuple[Endpoint, Json]:
    found = [(endpoint, thread) for endpoint, thread in answers if isinstance(thread, dict)]
    # Endpoints that share a home can all read a thread, but only one can have it loaded.
    found = [each for each in found if status_of(each[1]) != "notLoaded"] or found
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


async def turn_page(access: Access, endpoint: Endpoint, params: Json) -> tuple[list[Json], object]:
    """Turns, newest first, and the cursor to older ones."""
    try:
        reply = await access.request(endpoint, "thread/turns/list", params)
    except EmptyThread:
        return [], None
    return _rows(reply, dict), reply.get("nextCursor")


async def newest_turns(
    access: Access, endpoint: Endpoint, thread_id: str
) -> tuple[list[Json], bool]:
    """The turns that fit the limits, oldest first, and whether older ones were left out."""
    turns: list[Json] = []
    cursor: object = None
    size, page_size = 0, PAGE_SIZE
    while True:
        params = {"threadId": thread_id, "itemsView": "full", "limit": page_size, "cursor": cursor}
        try:
            page, cursor = await turn_page(access, endpoint, params)
        except ReplyTooLarge:
            if page_size > 1:
                page_size //= 10
                continue
            if turns:
                return turns[::-1], True
            raise
        for turn in page:
            size += len(json.dumps(turn, ensure_ascii=False))
            if turns and size > MAX_TRANSCRIPT_CHARACTERS:
                return turns[::-1], True
            turns.append(turn)
        if not (page and cursor) or len(turns) >= MAX_TURNS:
            return turns[:MAX_TURNS][::-1], bool(page and cursor) or len(turns) > MAX_TURNS
