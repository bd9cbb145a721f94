"""Pages of turns, in which a turn that is too large for one page comes in parts.

A part is the turn with some of its items, newest part first. What Codex cannot send in any part is
replaced by a notice, so that the turns before it can still be read.
"""

from contextlib import suppress
from functools import partial

from doctor.runtime.app_server.errors import ReplyTooLarge, TooOld
from doctor.runtime.app_server.paging import Page, fitting_page
from doctor.runtime.app_server.records import Item, Turn
from doctor.runtime.app_server.threads import Threads
from doctor.runtime.catalog import cursors
from doctor.runtime.catalog.errors import bad_cursor

PART_ITEMS = 16
LEFT_OUT = {
    "id": "left-out",
    "type": "notice",
    "text": "Some of this turn is left out: Codex sends it only in one piece, of over 20 MiB.",
}
# No cursor of Codex's starts with this.
_INSIDE = "~"


async def read_turns(
    threads: Threads, thread_id: str, cursor: str | None, limit: int
) -> Page[Turn]:
    """One page, newest first. Raises ReplyTooLarge only if a lower limit would help."""
    if cursor and cursor.startswith(_INSIDE):
        match cursors.unpack(cursor.removeprefix(_INSIDE)):
            case [str() | None as at_turn, str() | None as at_item, bool(is_last)]:
                return await _read_part(threads, thread_id, at_turn, at_item, is_last)
        raise bad_cursor()
    try:
        return await threads.turn_page(thread_id, cursor, limit)
    except ReplyTooLarge:
        if limit > 1:
            raise
    return await _read_part(threads, thread_id, cursor, None, True)


async def _read_part(
    threads: Threads, thread_id: str, at_turn: str | None, at_item: str | None, is_last: bool
) -> Page[Turn]:
    """Read one part of a turn. The one that `is_last` has the turn's error."""
    turns = await threads.turn_page(thread_id, at_turn, 1, "notLoaded")
    if not turns.data:
        raise bad_cursor()
    turn, anchor = turns.data[0], at_turn or turns.backwards_cursor
    try:
        read = partial(threads.item_page, thread_id, turn.id)
        items, _ = await fitting_page(read, at_item, PART_ITEMS)
    except (ReplyTooLarge, TooOld):  # One item is too large, or the history is of the older kind.
        ends = await _ends(threads, thread_id, turn, anchor)
        asked = [item for item in ends if item.type == "userMessage"]
        answer = [item for item in ends if is_last and item not in asked]
        items = Page([*answer, Item.of(LEFT_OUT), *asked])

    def inside(at: str | None, last: bool) -> str:
        return _INSIDE + cursors.pack(anchor, at, last)

    part = turn.with_items(items.data[::-1], keep_error=is_last)
    onward = inside(items.next_cursor, False) if items.next_cursor else turns.next_cursor
    return Page([part], onward, inside(at_item, is_last))


async def _ends(threads: Threads, thread_id: str, turn: Turn, at_turn: str | None) -> list[Item]:
    """The turn's question and final answer, as far as they can be had."""
    with suppress(ReplyTooLarge):
        summary = await threads.turn_page(thread_id, at_turn, 1, "summary")
        return [item for each in summary.data for item in each.items]
    with suppress(ReplyTooLarge, TooOld):
        return (await threads.item_page(thread_id, turn.id, None, 1, "asc")).data
    return []
