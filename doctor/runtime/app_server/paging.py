"""Reads Codex's paged lists."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from doctor.runtime.app_server.errors import BadReply, EndlessList, ReplyTooLarge
from doctor.runtime.app_server.wire import Json

# Codex's own cap.
PAGE_SIZE = 100


class Paged(Protocol):
    @property
    def next_cursor(self) -> str | None: ...


T = TypeVar("T")
P = TypeVar("P", bound=Paged)
# Takes a cursor and a limit.
ReadPage = Callable[[str | None, int], Awaitable[P]]


@dataclass(frozen=True)
class Page(Generic[T]):
    data: list[T]
    next_cursor: str | None = None
    backwards_cursor: str | None = None


def page_of(reply: Json, parse: Callable[[Any], T]) -> Page[T]:
    data, cursor = reply.get("data"), reply.get("nextCursor")
    if not (isinstance(data, list) and isinstance(cursor, str | None)):
        raise BadReply()
    return Page([parse(each) for each in data], cursor, reply.get("backwardsCursor"))


async def fitting_page(read: ReadPage[P], cursor: str | None, limit: int) -> tuple[P, int]:
    """Read one page, with a smaller limit if the reply is too large. Returns the limit used."""
    while True:
        try:
            return await read(cursor, limit), limit
        except ReplyTooLarge:
            if limit == 1:
                raise
            limit = max(limit // 4, 1)


async def pages(
    read: ReadPage[P], size: int = PAGE_SIZE, *, at_most: float = math.inf
) -> AsyncIterator[P]:
    """Read every page. Raises EndlessList if a cursor repeats, or past `at_most` pages."""
    cursor, limit, seen = None, size, set[str]()
    while True:
        page, limit = await fitting_page(read, cursor, limit)
        yield page
        if not (cursor := page.next_cursor):
            return
        if cursor in seen or len(seen) + 1 >= at_most:
            raise EndlessList()
        seen.add(cursor)
        limit = min(limit * 2, size)
