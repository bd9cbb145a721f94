"""The commands that a node answers on one connection."""

import json
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from doctor.encoding import encode
from doctor.runtime.catalog.catalog import describe_session
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import (
    DEFAULT_LIMIT,
    MAX_LIMIT,
    MAX_PAGE_BYTES,
    MAX_TURNS,
    Host,
    Query,
)
from doctor.runtime.catalog.local import LocalHost
from doctor.runtime.catalog.rows import MAX_PATH, MAX_TEXT, Row
from doctor.runtime.node.events import EventSender
from doctor.runtime.node.status import StatusReports
from doctor.runtime.wire.errors import invalid
from doctor.runtime.wire.frames import MAX_FRAME_BYTES, Json
from doctor.runtime.wire.node_commands import (
    CONTROL_METHODS,
    LIST_THREADS,
    LIST_TURNS,
    MAX_CURSOR,
    MAX_THREAD_ID,
)
from doctor.runtime.wire.schema import Schema, integer, optional_text, text, texts

if TYPE_CHECKING:
    from doctor.runtime.node.control import Control

# OpenClaw's Gateway may ask for so many turns. A page of ours still holds MAX_TURNS at most.
_MOST_TURNS = 50
# For the fields around the payload.
_ENVELOPE_BYTES = 8192

_INVOCATION = Schema(command=text(), paramsJSON=optional_text(MAX_FRAME_BYTES))
_CURSOR = optional_text(MAX_CURSOR)
_ROW_LIMIT, _TURN_LIMIT = integer(1, MAX_LIMIT, DEFAULT_LIMIT), integer(1, _MOST_TURNS, MAX_TURNS)
_THREADS = Schema(limit=_ROW_LIMIT, searchTerm=optional_text(MAX_TEXT), cursor=_CURSOR)
_FILTERS = Schema(status=optional_text(), folders=texts(MAX_PATH))
_TURNS = Schema(threadId=text(MAX_THREAD_ID), limit=_TURN_LIMIT, cursor=_CURSOR)

Commands = Mapping[str, Callable[[object], Awaitable[Json]]]


class Offering(NamedTuple):
    host: LocalHost
    control: "Control | None"
    # Whether the settings still allow it.
    stands: Callable[[], bool]

    def names(self, *, extended: bool) -> list[str]:
        return [LIST_THREADS, LIST_TURNS, *(CONTROL_METHODS if extended and self.control else ())]

    @contextmanager
    def commands(self, events: EventSender | None) -> Iterator[Commands]:
        """There are `events` only for a gateway that speaks our extension."""
        commands = reading_commands(self.host)
        with ExitStack() as stack:
            if events:
                reports = stack.enter_context(closing(StatusReports(self.host, events)))
                commands[LIST_THREADS] = partial(_list_with_status, self.host, reports)
            if events and self.control:
                stack.enter_context(self.control.connected(events))
                commands |= {name: partial(self.control.run, name) for name in CONTROL_METHODS}
            yield commands


def reading_commands(host: Host) -> dict[str, Callable[[object], Awaitable[Json]]]:
    return {LIST_THREADS: partial(_list_threads, host), LIST_TURNS: partial(_list_turns, host)}


async def _list_threads(
    host: Host,
    params: object,
    describe: Callable[[Row], Json] = Row.to_json,
) -> Json:
    limit, search, cursor = _THREADS.read(params).values()
    status, folders = _FILTERS.read(params).values()
    page = await host.sessions(Query(limit, search or "", cursor, status, tuple(folders or ())))
    # A row cuts its own text to the Gateway's limits. An id cannot be cut, so its row stays here.
    rows = (row for row in page.rows if 0 < len(row.thread_id) <= MAX_THREAD_ID)
    cursor = {"nextCursor": page.next_cursor} if page.next_cursor else {}
    return {"sessions": [*map(describe, rows)], **cursor}


async def _list_with_status(host: LocalHost, reports: StatusReports, params: object) -> Json:
    reports.start()
    page = await _list_threads(host, params, partial(describe_session, host.info))
    return page | {"daemon": host.describe_daemon()}


async def _list_turns(host: Host, params: object) -> Json:
    page = await host.turns(*_TURNS.read(params).values())
    cursors = {"nextCursor": page.next_cursor, "backwardsCursor": page.backwards_cursor}
    return {"data": page.turns, **cursors}


async def run_command(commands: Commands, request: Json) -> str:
    """The result as JSON text. Raises CatalogError or GatewayError."""
    request = _INVOCATION.read(request)
    command = commands.get(request["command"])
    if command is None:
        raise invalid("This node has no such command.")
    try:
        params = json.loads(request["paramsJSON"] or "{}")
    except (ValueError, RecursionError):
        raise invalid("paramsJSON is not JSON.") from None
    payload = await command(params)
    text = json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
    # The frame escapes the text once more, so a page within its own limit can still overflow it.
    if (
        len(encode(text)) > MAX_PAGE_BYTES
        or len(json.dumps(text)) > MAX_FRAME_BYTES - _ENVELOPE_BYTES
    ):
        raise CatalogError("PAGE_TOO_LARGE", "That page of the transcript is too large to send.")
    return text
