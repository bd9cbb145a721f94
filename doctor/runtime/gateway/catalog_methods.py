"""`sessions.catalog.*`: parameters in, the catalog's answer out."""

from doctor.runtime.catalog.catalog import Catalog
from doctor.runtime.catalog.claims import canonical_id
from doctor.runtime.catalog.hosts import DEFAULT_LIMIT, MAX_LIMIT, Query
from doctor.runtime.catalog.transcripts import DEFAULT_ITEMS, MAX_ITEMS
from doctor.runtime.gateway.methods import WRITE, Caller, Method, Methods
from doctor.runtime.store.audit import AuditLog
from doctor.runtime.wire.errors import invalid
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.params import Params

CATALOG_ID = "codex"
HOST_EVENT = "sessions.catalog.host"
MAX_SEARCH = 500
MAX_CURSOR = 8192

# OpenClaw's clients may send the last two. With one agent, and one home a host, they add nothing.
LOCATOR = ("catalogId", "hostId", "threadId", "agentId", "sourceHomeId")
_LIST = ("catalogId", "agentId", "search", "limitPerHost", "hostIds", "cursors", "progressId")


def catalog_methods(catalog: Catalog, audit: AuditLog) -> Methods:
    async def list_(caller: Caller, params: Params) -> Json:
        catalog_id = params.optional_text("catalogId")
        _check_catalog(catalog_id or CATALOG_ID)
        limit = params.integer("limitPerHost", 1, MAX_LIMIT, DEFAULT_LIMIT)
        query = Query(limit, params.optional_text("search", MAX_SEARCH) or "")
        host_ids, cursors = params.texts("hostIds"), params.text_map("cursors", MAX_CURSOR)
        progress_id = params.optional_text("progressId")
        if not catalog_id and not catalog.enabled:
            return {"catalogs": []}

        def on_host(host: Json) -> None:
            if progress_id:
                progress = {"progressId": progress_id, "agentId": "main"}
                caller.emit(HOST_EVENT, progress | {"catalog": _catalog([host])})

        return {"catalogs": [_catalog(await catalog.sessions(query, host_ids, cursors, on_host))]}

    async def read(caller: Caller, params: Params) -> Json:
        limit = params.integer("limit", 1, MAX_ITEMS, DEFAULT_ITEMS)
        cursor = params.optional_text("cursor", MAX_CURSOR)
        return await catalog.read(*locate(params), limit, cursor)

    async def archive(caller: Caller, params: Params) -> Json:
        host_id, thread_id = locate(params)
        await catalog.archive(host_id, thread_id, confirmed=params.flag("confirmNoOtherRunner"))
        audit.record(caller.actor, "archive", thread_id=canonical_id(thread_id), subject=host_id)
        return {"ok": True}

    return {
        "sessions.catalog.list": Method(list_, WRITE, _LIST),
        "sessions.catalog.read": Method(read, WRITE, (*LOCATOR, "limit", "cursor")),
        "sessions.catalog.archive": Method(archive, WRITE, (*LOCATOR, "confirmNoOtherRunner")),
    }


def locate(params: Params) -> tuple[str, str]:
    """The host and the thread that a request is about."""
    _check_catalog(params.text("catalogId"))
    return params.text("hostId"), params.text("threadId")


def _check_catalog(catalog_id: str) -> None:
    if catalog_id != CATALOG_ID:
        raise invalid(f"The only catalog here is {CATALOG_ID}.", "UNKNOWN_CATALOG")


def _catalog(hosts: list[Json]) -> Json:
    capabilities = {"continueSession": True, "archive": True}
    return {"id": CATALOG_ID, "label": "Codex", "capabilities": capabilities, "hosts": hosts}
