"""Calls the catalog's methods, following cursors and checking replies."""

from collections.abc import AsyncIterator

from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.prefixes import complete, is_prefix
from doctor.runtime.client.link import Link
from doctor.runtime.wire.errors import INVALID_REQUEST, GatewayError, Unreachable
from doctor.runtime.wire.frames import Json

CATALOG_ID = "codex"
LOCAL_HOST = "gateway:local"
_MAX_ROWS = 100
_MAX_ITEMS = 50
_NODE_PAGES = 20


def locator(thread_id: str, host_id: str = LOCAL_HOST) -> Json:
    return {"catalogId": CATALOG_ID, "hostId": host_id, "threadId": thread_id}


async def list_hosts(
    link: Link, limit: int, filters: Json, host_id: str | None, cursor: str | None
) -> list[Json]:
    host_id = host_id and await link.whole_host_id(host_id)
    params = {
        "catalogId": CATALOG_ID,
        "limitPerHost": limit,
        **filters,
        "hostIds": [host_id] if host_id else None,
        "cursors": {host_id: cursor} if cursor else None,
    }
    reply = await link.call("sessions.catalog.list", params)
    catalogs = [each for each in records(reply, "catalogs", "id") if each["id"] == CATALOG_ID]
    hosts = []
    for catalog in catalogs:
        if catalog.get("error"):
            raise error_of(catalog)
        hosts += records(catalog, "hosts", "hostId")
    for host in hosts:
        records(host, "sessions", "threadId")
    # OpenClaw answers for a host's extra homes too.
    hosts = [host for host in hosts if not host_id or host["hostId"] == host_id]
    if host_id and not hosts:
        hint = "Run codex-doctor sessions to see the hosts."
        raise GatewayError(INVALID_REQUEST, "There is no such host.", {"hint": hint})
    return hosts


async def fill_page(link: Link, host: Json, limit: int, filters: Json) -> Json:
    """A search may stop early with a cursor. Go on until the page is full or the list ends."""
    followed: set[str] = set()
    while len(host["sessions"]) < limit and (cursor := _cursor_of(host)):
        # One host's cursors, circular or endless, must not cost the others their rows.
        if cursor in followed or (host.get("kind") == "node" and len(followed) == _NODE_PAGES):
            break
        followed.add(cursor)
        wanted = limit - len(host["sessions"])
        more, *_ = await list_hosts(link, wanted, filters, host["hostId"], cursor)
        found = [] if more.get("error") else host["sessions"] + more["sessions"]
        host = more | {"sessions": found}
    return host


async def all_sessions(link: Link, host_id: str = LOCAL_HOST) -> AsyncIterator[list[Json]]:
    cursors, cursor = _Cursors(), None
    while True:
        host, *_ = await list_hosts(link, _MAX_ROWS, {}, host_id, cursor)
        if host.get("error"):
            raise error_of(host)
        yield host["sessions"]
        if not (cursor := cursors.next(host)):
            return


async def with_whole_id(link: Link, where: Json) -> Json:
    """Complete a `threadId` that is only an id's start. It only lists, so any gateway will do."""
    if not is_prefix(where["threadId"]):
        return where
    ids = [row["threadId"] async for rows in all_sessions(link, where["hostId"]) for row in rows]
    try:
        return where | {"threadId": complete(where["threadId"], ids)}
    except CatalogError as error:
        details = {"reason": error.reason, "hint": error.hint}
        raise GatewayError(INVALID_REQUEST, error.message, details) from None


def transcript_pages(
    link: Link, where: Json, limit: int | None, cursor: str | None
) -> AsyncIterator[Json]:
    """Pages from the newest back, until they hold `limit` items or the transcript ends."""
    return _item_pages(link, "sessions.catalog.read", where, limit, cursor)


async def chat_pages(
    link: Link, key: str, limit: int | None, cursor: str | None
) -> AsyncIterator[Json]:
    """The same for a chat, with each page's items newest first, as a session's are."""
    async for page in _item_pages(link, "chat.items", {"sessionKey": key}, limit, cursor):
        yield page | {"items": page["items"][::-1]}


async def _item_pages(
    link: Link, method: str, where: Json, limit: int | None, cursor: str | None
) -> AsyncIterator[Json]:
    cursors, count = _Cursors(), 0
    while limit is None or count < limit:
        size = _MAX_ITEMS if limit is None else min(limit - count, _MAX_ITEMS)
        page = await link.call(method, {**where, "limit": size, "cursor": cursor})
        count += len(records(page, "items", "type"))
        yield page
        if not (cursor := cursors.next(page)):
            return


def error_of(part: Json) -> GatewayError:
    """The failure that a catalog or a host reports in place of its rows."""
    error = part["error"] if isinstance(part["error"], dict) else {}
    details = {"reason": error.get("code"), "hint": error.get("hint")}
    return GatewayError(INVALID_REQUEST, str(error.get("message", "No reason given.")), details)


class _Cursors:
    """Follows cursors, and stops at one that repeats."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def next(self, page: Json) -> str | None:
        if not (cursor := _cursor_of(page)):
            return None
        if cursor in self._seen:
            raise Unreachable("The gateway's pages have stopped advancing. Try again shortly.")
        self._seen.add(cursor)
        return cursor


def _cursor_of(page: Json) -> str | None:
    cursor = page.get("nextCursor")
    return cursor if isinstance(cursor, str) else None


def records(parent: Json, key: str, required: str) -> list[Json]:
    found = parent.get(key)
    if isinstance(found, list) and all(
        isinstance(each, dict) and isinstance(each.get(required), str) for each in found
    ):
        return found
    raise Unreachable(f"The gateway's reply has no usable {key}.")


def last_used(session: Json) -> float | None:
    times = (session.get("recencyAt"), session.get("updatedAt"))
    return max((each for each in times if isinstance(each, int | float) and each > 0), default=None)


def title_of(session: Json) -> str:
    return str(session.get("name") or "Untitled session")
