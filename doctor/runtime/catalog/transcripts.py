"""Pages of a transcript, from the newest item back.

Hosts page by turn and clients by item, so one window of turns can make several pages. A cursor
names the window and the next item in it, counted from the start of its turn, so that it stays
right while the thread grows.
"""

import asyncio
import json
from collections.abc import Iterator
from typing import NamedTuple

from doctor.runtime.app_server.records import Item, Turn
from doctor.runtime.catalog import cursors
from doctor.runtime.catalog.errors import CatalogError, bad_cursor
from doctor.runtime.catalog.hosts import MAX_PAGE_BYTES, MAX_TURNS, Host, Turns
from doctor.runtime.catalog.items import items_of, transcript_item
from doctor.runtime.catalog.rows import Json

DEFAULT_ITEMS = 20
MAX_ITEMS = 50
KEPT_WINDOWS = 2
KEPT_SECONDS = 30


class _Mark(NamedTuple):
    native: str | None
    # How many turns the window has.
    size: int
    # The turn to go on in, and how many of its items are still to come.
    turn_id: str | None = None
    remaining: int = 0


class TranscriptPage(NamedTuple):
    items: list[Json]
    next_cursor: str | None


class Transcripts:
    def __init__(self) -> None:
        # Half-read windows. Without them a turn of 1,000 items would be fetched 20 times.
        self._kept: dict[tuple[str, str, str], Turns] = {}

    async def read(
        self, host: Host, thread_id: str, limit: int, cursor: str | None
    ) -> TranscriptPage:
        mark = _mark_of(cursor) if cursor else _Mark(None, MAX_TURNS)
        window = self._kept.pop((host.info.id, thread_id, cursor or ""), None)
        if window is None:
            size = mark.size if mark.turn_id else min(limit, MAX_TURNS)
            window = await _fetch(host, thread_id, size, mark.native)
        items, rest = _cut(window, mark, limit)
        next_cursor = cursors.pack("turns", *rest) if rest else None
        if next_cursor and rest and rest.turn_id:
            self._keep((host.info.id, thread_id, next_cursor), window)
        return TranscriptPage(items, next_cursor)

    def _keep(self, key: tuple[str, str, str], window: Turns) -> None:
        self._kept[key] = window
        if len(self._kept) > KEPT_WINDOWS:
            del self._kept[next(iter(self._kept))]
        asyncio.get_running_loop().call_later(KEPT_SECONDS, self._kept.pop, key, None)


def _mark_of(cursor: str) -> _Mark:
    match cursors.unpack(cursor):
        case ["turns", str() | None as native, int(size), str() | None as turn_id, int(remaining)]:
            if 1 <= size <= MAX_TURNS and remaining >= 0:
                return _Mark(native, size, turn_id, remaining)
    raise bad_cursor()


async def _fetch(host: Host, thread_id: str, size: int, native: str | None) -> Turns:
    """As many turns, up to `size`, as fit in a page."""
    while True:
        try:
            return await host.turns(thread_id, size, native)
        except CatalogError as error:
            if error.reason != "PAGE_TOO_LARGE":
                raise
            if size == 1:
                raise _too_large() from error
            size //= 2


def _cut(window: Turns, mark: _Mark, limit: int) -> tuple[list[Json], _Mark | None]:
    items: list[Json] = []
    room = MAX_PAGE_BYTES
    for turn, source, remaining in _items_from(window, mark):
        if len(items) < limit:
            item = transcript_item(source, turn)
            if (size := len(json.dumps(item))) > MAX_PAGE_BYTES:
                item |= {"raw": {"type": source.type}, "truncated": True}
                size = len(json.dumps(item))
            room -= size
            if room >= 0:
                items.append(item)
                continue
        native = mark.native or window.backwards_cursor
        return items, _Mark(native, len(window.turns), turn.id, remaining)
    return items, _Mark(window.next_cursor, MAX_TURNS) if window.next_cursor else None


def _items_from(window: Turns, mark: _Mark) -> Iterator[tuple[Turn, Item, int]]:
    """Each item from the mark on, with its turn and its number in that turn."""
    ids = [turn["id"] for turn in window.turns]
    if mark.turn_id and mark.turn_id not in ids:
        raise bad_cursor()
    for turn in map(Turn.of, window.turns[ids.index(mark.turn_id) if mark.turn_id else 0 :]):
        items = items_of(turn)[: mark.remaining if turn.id == mark.turn_id else None]
        for number in range(len(items), 0, -1):
            yield turn, items[number - 1], number


def _too_large() -> CatalogError:
    return CatalogError(
        "PAGE_TOO_LARGE",
        "The next part of this transcript is larger than 20 MiB.",
        "Read it in Codex, on its own machine.",
    )
