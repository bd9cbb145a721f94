"""What an agent is shown of endpoints and threads. No I/O."""

import re
from typing import Any
from urllib.parse import urlsplit

from doctor.config.settings import Connection, Endpoint
from doctor.documents.harmless import looks_random
from doctor.runtime.app_server.records import Thread
from doctor.runtime.app_server.wire import Json, present

MASK = "[redacted]"
# Codex's preview is the whole first message, and one list may hold a thousand.
MAX_LISTED_TEXT = 1000

_SECRET_KEY = re.compile(r"password|secret|token|authorization|api[-_]?key", re.IGNORECASE)
_SECRET_TEXT = re.compile(
    r"""
      \b(?: sk- | glpat- | xox[a-z]- | gh[opsur]_ | github_pat_ ) [\w-]{12,}
    | (?<=\bBearer\ ) \ {0,8} [\w.~+/-]+ =*
    | (?<=://) [^\s/@]+ (?=@)
    """,
    re.VERBOSE | re.ASCII,
)


def redact(value: Any) -> Any:
    """Mask what looks like a credential. This catches the common shapes, not every secret."""
    if isinstance(value, str):
        return _SECRET_TEXT.sub(MASK, value)
    if isinstance(value, list):
        return [redact(item) for item in value]
    if isinstance(value, dict):
        return {
            key: MASK if isinstance(item, str) and _SECRET_KEY.search(key) else redact(item)
            for key, item in value.items()
        }
    return value


def describe_endpoint(endpoint: Endpoint) -> Json:
    connection = endpoint.connection
    row: Json = {"id": endpoint.id, "transport": "websocket"}
    if endpoint.label:
        row["label"] = endpoint.label
    if isinstance(connection, Connection):
        if connection.transport == "stdio":
            row["transport"] = "stdio-proxy"
        else:
            row["url"] = "unix://" if connection.transport == "unix" else _public_url(connection)
    return row


def _public_url(connection: Connection) -> str:
    try:
        url = urlsplit(connection.url or "")
    except ValueError:
        return MASK
    query = f"?{MASK}" if url.query else ""
    path = "/".join(MASK if looks_random(part) else part for part in url.path.split("/"))
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path or '/'}{query}"


def describe_session(endpoint: Endpoint, thread: Thread, *, loaded: bool, raw: bool) -> Json:
    row = {
        "endpointId": endpoint.id,
        "threadId": thread.id,
        "status": thread.status.type,
        "sessionId": thread.session_id,
        "cwd": thread.cwd,
        "updatedAt": thread.updated_at,
        "source": thread.source,
        "humanAttached": loaded or None,
    }
    return present(row) | (describe_text(thread) if raw else {})


def describe_text(thread: Thread) -> Json:
    """A thread's text for an agent. Titles count as transcript, being often its first message."""
    return {"preview": _excerpt(thread.preview or ""), "name": _excerpt(thread.name)}


def _excerpt(value: object) -> object:
    # Masked first, or the cut could leave part of a secret that no longer looks like one.
    text = redact(value)
    too_long = isinstance(text, str) and len(text) > MAX_LISTED_TEXT
    return f"{text[: MAX_LISTED_TEXT - 1]}…" if too_long else text
