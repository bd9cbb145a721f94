"""What an agent is shown of endpoints and threads. No I/O."""

import re
from typing import Any
from urllib.parse import urlsplit

from doctor.config.settings import Connection, Endpoint
from doctor.runtime.app_server.wire import Json
from doctor.runtime.catalog.rows import status_of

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
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path or '/'}{query}"


def describe_session(endpoint: Endpoint, thread: Json, *, loaded: bool, raw: bool) -> Json:
    row: Json = {"endpointId": endpoint.id, "threadId": thread["id"], "status": status_of(thread)}
    optional = {
        **{key: thread.get(key) for key in ("sessionId", "cwd", "updatedAt")},
        "source": _source_name(thread.get("source")),
        "humanAttached": loaded or None,
    }
    row |= {key: value for key, value in optional.items() if value is not None}
    if raw:
        row |= {key: excerpt(thread[key]) for key in ("preview", "name") if key in thread}
    return row


def excerpt(value: object) -> object:
    # Masked first, or the cut could leave part of a secret that no longer looks like one.
    text = redact(value)
    too_long = isinstance(text, str) and len(text) > MAX_LISTED_TEXT
    return f"{text[: MAX_LISTED_TEXT - 1]}…" if too_long else text


def _source_name(source: object) -> str | None:
    if isinstance(source, dict):
        return f"custom:{source['custom']}" if "custom" in source else min(source, default=None)
    return source if isinstance(source, str) else None
