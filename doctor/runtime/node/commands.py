"""The two commands that a node answers. Both only read."""

import json

from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import (
    DEFAULT_LIMIT,
    MAX_LIMIT,
    MAX_PAGE_BYTES,
    MAX_TURNS,
    Host,
    Query,
)
from doctor.runtime.catalog.rows import MAX_TEXT
from doctor.runtime.wire.errors import invalid
from doctor.runtime.wire.frames import MAX_FRAME_BYTES, Json
from doctor.runtime.wire.node_commands import LIST_THREADS, LIST_TURNS, MAX_CURSOR, MAX_THREAD_ID
from doctor.runtime.wire.params import Params

# OpenClaw's Gateway may ask for so many turns. A page of ours still holds MAX_TURNS at most.
_MOST_TURNS_ASKED = 50
# For the fields around the payload.
_ENVELOPE_BYTES = 8192


async def _list_threads(host: Host, params: Params) -> Json:
    query = Query(
        params.integer("limit", 1, MAX_LIMIT, DEFAULT_LIMIT),
        params.optional_text("searchTerm", MAX_TEXT) or "",
        params.optional_text("cursor", MAX_CURSOR),
    )
    page = await host.sessions(query)
    # A row cuts its own text to the Gateway's limits. An id cannot be cut, so its row stays here.
    rows = (row for row in page.rows if 0 < len(row.thread_id) <= MAX_THREAD_ID)
    cursor = {"nextCursor": page.next_cursor} if page.next_cursor else {}
    return {"sessions": [row.to_json() for row in rows], **cursor}


async def _list_turns(host: Host, params: Params) -> Json:
    page = await host.turns(
        params.text("threadId", MAX_THREAD_ID),
        params.integer("limit", 1, _MOST_TURNS_ASKED, MAX_TURNS),
        params.optional_text("cursor", MAX_CURSOR),
    )
    cursors = {"nextCursor": page.next_cursor, "backwardsCursor": page.backwards_cursor}
    return {"data": page.turns, **cursors}


COMMANDS = {LIST_THREADS: _list_threads, LIST_TURNS: _list_turns}


async def run_command(host: Host, request: Params) -> str:
    """The result as JSON text. Raises CatalogError or GatewayError."""
    command = COMMANDS.get(request.text("command"))
    if command is None:
        raise invalid("This node has no such command.")
    try:
        params = json.loads(request.optional_text("paramsJSON", 65_536) or "{}")
    except (ValueError, RecursionError):
        raise invalid("paramsJSON is not JSON.") from None
    payload = await command(host, Params(params))
    text = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
    # The frame escapes the text once more, so a page within its own limit can still overflow it.
    if (
        len(text.encode(errors="replace")) > MAX_PAGE_BYTES
        or len(json.dumps(text)) > MAX_FRAME_BYTES - _ENVELOPE_BYTES
    ):
        raise CatalogError("PAGE_TOO_LARGE", "That page of the transcript is too large to send.")
    return text
