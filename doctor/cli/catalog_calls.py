"""The catalog's methods as commands use them: cursors followed, and replies checked."""

from collections.abc import AsyncIterator

from doctor.cli.link import Link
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
    link: Link, limit: int, search: str | None, host_id: str | None, cursor: str | None
) -> list[Json]:
    params = {
        "catalogId": CATALOG_ID,
        "limitPerHost": limit,
        "search": search,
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


async def fill_page(link: Link, host: Json, limit: int, search: str | None) -> Json:
    """A search may stop early with a cursor. Go on until the page is full or the list ends."""
    followed: set[str] = set()
    while len(host["sessions"]) < limit and (cursor := _cursor_of(host)):
        # One host's cursors, circular or endless, must not cost the others their rows.
        if cursor in followed or (host.get("kind") == "node" and len(followed) == _NODE_PAGES):
            break
        followed.add(cursor)
        wanted = limit - len(host["sessions"])
        more, *_ = await list_hosts(link, wanted, search, host["hostId"], cursor)
        found = [] if more.get("error") else host["sessions"] + more["sessions"]
        host = more | {"sessions": found}
    return host


async def all_local_sessions(link: Link) -> AsyncIterator[list[Json]]:
    trail, cursor = _Trail(), None
    while True:
        host, *_ = await list_hosts(link, _MAX_ROWS, None, LOCAL_HOST, cursor)
        if host.get("error"):
            raise error_of(host)
        yield host["sessions"]
        if not (cursor := trail.next(host)):
            return


async def transcript_pages(
    link: Link, where: Json, limit: int | None, cursor: str | None
) -> AsyncIterator[Json]:
    """Pages from the newest back, until they hold `limit` items or the transcript ends."""
    trail, count = _Trail(), 0
    while limit is None or count < limit:
        size = _MAX_ITEMS if limit is None else min(limit - count, _MAX_ITEMS)
        page = await link.call("sessions.catalog.read", {**where, "limit": size, "cursor": cursor})
        count += len(records(page, "items", "type"))
        yield page
        if not (cursor := trail.next(page)):
            return


def error_of(part: Json) -> GatewayError:
    """The failure that a catalog or a host reports in place of its rows."""
    error = part["error"] if isinstance(part["error"], dict) else {}
    details = {"reason": error.get("code"), "hint": error.get("hint")}
    return GatewayError(INVALID_REQUEST, str(error.get("message", "No reason given.")), details)


class _Trail:
    """Keeps a gateway whose cursors lead in a circle from holding a command forever."""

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
