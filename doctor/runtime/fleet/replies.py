"""Validates a node's replies. Only checked, bounded, named fields are passed on."""

import json
import math
from itertools import chain

from doctor.encoding import encode
from doctor.runtime.app_server.wire import present
from doctor.runtime.catalog.archiving import InDoubt
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import MAX_PAGE_BYTES, Page, Query, Turns
from doctor.runtime.catalog.rows import MAX_FLAG, MAX_FLAGS, MAX_PATH, MAX_TEXT, Row, clip
from doctor.runtime.catalog.title_search import fold, words_of
from doctor.runtime.wire.errors import GatewayError
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import MAX_CURSOR, MAX_PAGE_VALUES, MAX_THREAD_ID
from doctor.runtime.wire.raw_json import count_values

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


def page_in(result: Json, query: Query) -> Page:
    payload = _payload(result, MAX_LIST_BYTES)
    rows = map(_row, _records(payload.get("sessions"), "threadId", query.limit))
    # OpenClaw's own node also matches the first message of an untitled session.
    words = words_of(query.search)
    found = [row for row in rows if not words or _has_words(row, words)]
    return Page(found, _cursor(payload.get("nextCursor")), daemon_in(payload))


def _has_words(row: Row, words: list[str]) -> bool:
    title = fold(row.title or "")
    return all(word in title for word in words)


def turns_in(result: Json, limit: int) -> Turns:
    payload = _payload(result, MAX_PAGE_BYTES)
    turns = _records(payload.get("data"), "id", limit)
    # Items reach clients as they are, so they must survive being encoded again.
    if not _is_plain(turns):
        raise invalid_reply()
    return Turns(turns, _cursor(payload.get("nextCursor")), _cursor(payload.get("backwardsCursor")))


def result_in(invoked: Json) -> Json:
    """The result of a method that was called on the node. Raises the node's refusal."""
    try:
        payload = _payload(invoked, MAX_PAGE_BYTES)
    except CatalogError as error:
        raise InDoubt(error.reason, error.message, error.hint) from None
    if isinstance(result := payload.get("result"), dict) and _is_plain(result):
        return result
    if "error" not in payload:
        raise InDoubt("NODE_INVOKE_FAILED", invalid_reply().message)
    refusal = GatewayError.from_json(payload["error"])
    kind = InDoubt if refusal.details.get("inDoubt") else CatalogError
    hint = _text(refusal.details.get("hint"))
    raise kind(clip(refusal.reason, MAX_FLAG), clip(refusal.message, MAX_PATH), hint)


def events_in(text: str) -> list[tuple[str, Json, str | None]]:
    """Each event's name, its payload, and the subscriber that it is for."""
    events = []
    batch = _payload({"ok": True, "payloadJSON": f'{{"events":{text}}}'}, MAX_PAGE_BYTES)["events"]
    for event in batch if isinstance(batch, list) and _is_plain(batch) else [None]:
        match event:
            case [str(name), dict(payload), (str() | None) as subscriber]:
                events.append((name, payload, subscriber))
            case _:
                raise invalid_reply()
    return events


def row_in(session: object) -> Row:
    return _row(*_records([session], "threadId", 1))


def thread_id_in(payload: Json) -> str:
    return str(_records([payload], "threadId", 1)[0]["threadId"])


def results_in(result: Json, limit: int) -> tuple[list[Json], str | None]:
    return _records(result.get("results"), "threadId", limit), _cursor(result.get("nextCursor"))


def daemon_in(payload: Json) -> Json | None:
    match payload:
        case {"daemon": {"state": str(state), **rest}}:
            return present({"state": clip(state, MAX_FLAG), "notice": _text(rest.get("notice"))})
    return None


def _payload(result: Json, most_bytes: int) -> Json:
    if result.get("ok") is not True:
        raise _failure(result.get("error"))
    text = result.get("payloadJSON")
    try:
        if not isinstance(text, str):
            text = json.dumps(result.get("payload"), ensure_ascii=False)
        if not _fits(encode(text), most_bytes):
            raise CatalogError(_TOO_LARGE, _FAILURES[_TOO_LARGE])
        payload = json.loads(text)
    except (ValueError, RecursionError):
        raise invalid_reply() from None
    if not isinstance(payload, dict):
        raise invalid_reply()
    return payload


def _fits(text: bytes, most_bytes: int) -> bool:
    return len(text) <= most_bytes and count_values(text, MAX_PAGE_VALUES) <= MAX_PAGE_VALUES


def _records(value: object, id_key: str, most: int) -> list[Json]:
    if not (isinstance(value, list) and len(value) <= most):
        raise invalid_reply()
    for record in value:
        id = record.get(id_key) if isinstance(record, dict) else None
        if not (isinstance(id, str) and 0 < len(id) <= MAX_THREAD_ID):
            raise invalid_reply()
    return value


def _row(session: Json) -> Row:
    if session.get("archived") is not False:
        raise invalid_reply()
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
        chat_key=_text(field("sessionKey")),
        # The node knows why, and says so when it is asked to archive.
        hold="BOUND" if field("canArchive") is False else None,
    )


def _flags(flags: list[object]) -> tuple[str, ...]:
    return tuple(filter(None, (_text(flag, MAX_FLAG) for flag in flags[:MAX_FLAGS])))


def _text(value: object, units: int = MAX_TEXT) -> str | None:
    if type(value) is not str or not value:
        return None
    # The call is worth saving in a fleet's list, which has hundreds of thousands of these.
    return value if len(value) * 2 <= units else clip(value, units)


def _time(value: object) -> int | None:
    return value if type(value) is int and 0 <= value <= 2**53 else None


def _cursor(value: object) -> str | None:
    if value is None or (isinstance(value, str) and len(value) <= MAX_CURSOR):
        return value
    raise invalid_reply()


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


def invalid_reply() -> CatalogError:
    return CatalogError("NODE_INVOKE_FAILED", "The node's reply is not valid.")
