"""What a node sends back is outside input: only checked, bounded, named fields get past here."""

import json
import math
from itertools import chain

from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import MAX_PAGE_BYTES, Page, Query, Turns
from doctor.runtime.catalog.rows import MAX_FLAG, MAX_FLAGS, MAX_PATH, MAX_TEXT, Row, clip
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import MAX_CURSOR, MAX_THREAD_ID
from doctor.runtime.wire.params import Params

# Room for 100 rows with every field at its limit and every character escaped.
MAX_LIST_BYTES = 6 * 1024 * 1024
MAX_DEPTH = 100

_STATUSES = ("idle", "active", "notLoaded")
_TOO_LARGE = "PAGE_TOO_LARGE"
# A node's own words may hold its paths, so only these failures are told apart.
_FAILURES = {
    "NOT_FOUND": "The node has no such session in its catalog.",
    "INVALID_THREAD_ID": "That is not a thread id.",
    "INVALID_CURSOR": "That cursor is not valid here.",
    _TOO_LARGE: "The node's reply is too large.",
    "UNREADABLE": "Codex on the node cannot read that session.",
    "STILL_STARTING": "Codex is still starting on the node.",
    "APP_SERVER_UNAVAILABLE": "Codex is not available on the node.",
}


def page_in(result: Params, query: Query) -> Page:
    payload = _payload(result, MAX_LIST_BYTES)
    rows = map(_row, _records(payload.get("sessions"), "threadId", query.limit))
    # OpenClaw's own node also matches the first message of an untitled session.
    needle = query.search.strip().casefold()
    found = [row for row in rows if needle in (row.title or "").casefold()]
    return Page(found, _cursor(payload.get("nextCursor")))


def turns_in(result: Params, limit: int) -> Turns:
    payload = _payload(result, MAX_PAGE_BYTES)
    turns = _records(payload.get("data"), "id", limit)
    # Items reach clients as they are, so they must survive being encoded again.
    if not _is_plain(turns):
        raise _garbage()
    return Turns(turns, _cursor(payload.get("nextCursor")), _cursor(payload.get("backwardsCursor")))


def _payload(result: Params, most_bytes: int) -> Json:
    if result.unchecked("ok") is not True:
        raise _failure(result.unchecked("error"))
    text = result.unchecked("payloadJSON")
    try:
        if not isinstance(text, str):
            text = json.dumps(result.unchecked("payload"), ensure_ascii=False)
        if len(text.encode(errors="replace")) > most_bytes:
            raise CatalogError(_TOO_LARGE, _FAILURES[_TOO_LARGE])
        payload = json.loads(text)
    except (ValueError, RecursionError):
        raise _garbage() from None
    if not isinstance(payload, dict):
        raise _garbage()
    return payload


def _records(value: object, id_key: str, most: int) -> list[Json]:
    if not (isinstance(value, list) and len(value) <= most):
        raise _garbage()
    for record in value:
        id = record.get(id_key) if isinstance(record, dict) else None
        if not (isinstance(id, str) and 0 < len(id) <= MAX_THREAD_ID):
            raise _garbage()
    return value


def _row(session: Json) -> Row:
    if session.get("archived") is not False:
        raise _garbage()
    field = session.get
    status, flags = field("status"), field("activeFlags")
    return Row(
        session["threadId"],
        status if status in _STATUSES else "error",
        # OpenClaw's `fallbackName` is the first message, which no row of ours may hold.
        None if field("untitled") else _text(field("name")),
        _text(field("cwd"), MAX_PATH),
        _flags(flags) if isinstance(flags, list) else (),
        _time(field("createdAt")),
        _time(field("updatedAt")),
        _time(field("recencyAt")),
        _text(field("source")),
        _text(field("modelProvider")),
        _text(field("cliVersion")),
        _text(field("gitBranch")),
    )


def _flags(flags: list[object]) -> tuple[str, ...]:
    return tuple(filter(None, (_text(flag, MAX_FLAG) for flag in flags[:MAX_FLAGS])))


def _text(value: object, units: int = MAX_TEXT) -> str | None:
    return clip(value, units) if type(value) is str and value else None


def _time(value: object) -> int | None:
    return value if type(value) is int and 0 <= value <= 2**53 else None


def _cursor(value: object) -> str | None:
    if value is None or (isinstance(value, str) and len(value) <= MAX_CURSOR):
        return value
    raise _garbage()


def _is_plain(value: object) -> bool:
    """Whether it is of modest depth, with no number that JSON lacks."""
    level = [value]
    for _ in range(MAX_DEPTH):
        if not all(math.isfinite(each) for each in level if type(each) is float):
            return False
        containers = (each for each in level if isinstance(each, dict | list))
        level = [*chain.from_iterable(c.values() if isinstance(c, dict) else c for c in containers)]
    return not level


def _failure(error: object) -> CatalogError:
    code = error.get("code") if isinstance(error, dict) else None
    if isinstance(code, str) and code in _FAILURES:
        return CatalogError(code, _FAILURES[code])
    return CatalogError("NODE_INVOKE_FAILED", "The node could not answer.", "Its log says why.")


def _garbage() -> CatalogError:
    return CatalogError("NODE_INVOKE_FAILED", "The node's reply is not valid.")
