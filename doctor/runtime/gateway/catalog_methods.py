"""The methods that list, read, search, archive and unarchive sessions."""

import os
from contextlib import suppress

from doctor.runtime.app_server.errors import Disconnected, TimedOut
from doctor.runtime.catalog.archiving import audited
from doctor.runtime.catalog.catalog import Catalog, describe_session
from doctor.runtime.catalog.claims import canonical_id
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import DEFAULT_LIMIT, LOCAL_HOST_ID, MAX_LIMIT, Query
from doctor.runtime.catalog.rows import ACTIVITIES, MAX_PATH, clip
from doctor.runtime.catalog.transcripts import DEFAULT_ITEMS, MAX_ITEMS
from doctor.runtime.gateway.methods import Methods
from doctor.runtime.store.audit import AuditLog
from doctor.runtime.wire.callers import WRITE, Caller
from doctor.runtime.wire.errors import invalid
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.schema import ANY, FLAG, integer, optional_text, text, texts

CATALOG_ID = "codex"
HOST_EVENT = "sessions.catalog.host"
HOST_IDS_EVENT = "sessions.catalog.hostIds"
MAX_SEARCH = 500
MAX_CURSOR = 8192
DEFAULT_RESULTS = 20
MAX_SNIPPET = 1000

# OpenClaw's clients may send the optional two. With one agent and one home, they add nothing.
LOCATOR = dict.fromkeys(("catalogId", "hostId", "threadId"), text())
LOCATOR |= {"agentId": ANY, "sourceHomeId": ANY}
HOST_ID = text() | {"default": LOCAL_HOST_ID}
_CURSOR = optional_text(MAX_CURSOR)


def add_catalog_methods(methods: Methods, catalog: Catalog, audit: AuditLog) -> None:
    @methods.add(
        "sessions.catalog.list",
        WRITE,
        catalogId=optional_text(),
        agentId=ANY,
        limitPerHost=integer(1, MAX_LIMIT, DEFAULT_LIMIT),
        search=optional_text(MAX_SEARCH),
        hostIds=texts(),
        cursors=texts(MAX_CURSOR, "object"),
        progressId=optional_text(),
        status={"enum": [*ACTIVITIES, None], "title": f"one of: {', '.join(ACTIVITIES)}"},
        cwd=optional_text(MAX_PATH),
    )
    async def list_(caller: Caller, params: Json) -> Json:
        _check_catalog(params["catalogId"] or CATALOG_ID)
        if not params["catalogId"] and not catalog.enabled:
            return {"catalogs": []}

        def on_host(host: Json) -> None:
            if params["progressId"]:
                progress = {"progressId": params["progressId"], "agentId": "main"}
                caller.emit(HOST_EVENT, progress | {"catalog": _catalog([host])})

        if params["progressId"]:
            # At once, so that a client need not wait for the slowest host to drop one that is gone.
            ids = [host.info.id for host in catalog.present_hosts()]
            caller.emit(HOST_IDS_EVENT, {"progressId": params["progressId"], "hostIds": ids})
        folders = _spellings(params["cwd"])
        query = Query(
            params["limitPerHost"], params["search"] or "", None, params["status"], folders
        )
        hosts = await catalog.sessions(query, params["hostIds"], params["cursors"] or {}, on_host)
        return {"catalogs": [_catalog(hosts)]}

    limit = integer(1, MAX_ITEMS, DEFAULT_ITEMS)

    @methods.add("sessions.catalog.read", WRITE, **LOCATOR, limit=limit, cursor=_CURSOR)
    async def read(caller: Caller, params: Json) -> Json:
        return await catalog.read(*locate(params), params["limit"], params["cursor"])

    @methods.add("sessions.catalog.archive", WRITE, **LOCATOR, confirmNoOtherRunner=FLAG)
    async def archive(caller: Caller, params: Json) -> Json:
        host_id, thread_id = locate(params)
        host = catalog.host(host_id)
        with audited(audit, caller.actor, None, canonical_id(thread_id), host.info.id):
            confirmed, check = params["confirmNoOtherRunner"], caller.check_lease
            await catalog.archive(host_id, thread_id, confirmed=confirmed, last_check=check)
        return {"ok": True}

    @methods.add("sessions.catalog.unarchive", WRITE, **LOCATOR)
    async def unarchive(caller: Caller, params: Json) -> Json:
        host_id, given = locate(params)
        host = catalog.local_host(host_id)
        thread_id = await host.complete(given, archived=True)
        caller.check_lease()
        entry = audit.record(caller.actor, "unarchive", None, thread_id, host_id)
        try:
            await host.unarchive(thread_id)
        except CatalogError as error:
            if not isinstance(error.__cause__, Disconnected | TimedOut):
                audit.settle(entry, None)
            raise
        return {"ok": True, "threadId": thread_id}

    @methods.add(
        "sessions.search",
        WRITE,
        text=text(MAX_SEARCH),
        hostId=HOST_ID,
        limit=integer(1, MAX_LIMIT, DEFAULT_RESULTS),
        cursor=_CURSOR,
    )
    async def search(caller: Caller, params: Json) -> Json:
        host = catalog.local_host(params["hostId"])
        if not params["text"].strip():
            raise invalid("text must be given.", "INVALID_PARAMS")
        found, cursor = await host.search(params["text"], params["limit"], params["cursor"])
        results = [
            {
                "hostId": host.info.id,
                "threadId": row.thread_id,
                "snippet": clip(snippet, MAX_SNIPPET),
                "session": describe_session(host.info, row),
            }
            for row, snippet in found
        ]
        return {"results": results} | ({"nextCursor": cursor} if cursor else {})


def _spellings(folder: str | None) -> tuple[str, ...]:
    """A folder as it was given, and with this machine's links resolved."""
    if not folder:
        return ()
    with suppress(ValueError):  # No path holds a NUL or half a character.
        if os.path.isabs(folder):  # noqa: PTH117
            return folder, os.path.realpath(folder)
    return (folder,)


def locate(params: Json) -> tuple[str, str]:
    """The host and the thread that a request is about."""
    _check_catalog(params["catalogId"])
    return params["hostId"], params["threadId"]


def _check_catalog(catalog_id: str) -> None:
    if catalog_id != CATALOG_ID:
        raise invalid(f"The only catalog here is {CATALOG_ID}.", "UNKNOWN_CATALOG")


def _catalog(hosts: list[Json]) -> Json:
    capabilities = {"continueSession": True, "archive": True}
    return {"id": CATALOG_ID, "label": "Codex", "capabilities": capabilities, "hosts": hosts}
