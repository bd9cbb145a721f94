"""Pages through a home's threads, from the most recently used to the least.

A cursor names the last row delivered, which an index can find, and holds a cursor of Codex's, from
which a process without an index can read on. So it works in either, and after a restart.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Awaitable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from doctor.runtime.catalog import cursors
from doctor.runtime.catalog.errors import bad_cursor
from doctor.runtime.catalog.hosts import Query
from doctor.runtime.catalog.rows import Row
from doctor.runtime.catalog.title_search import fold, words_of


class Place(NamedTuple):
    """A position in the list, just after one thread."""

    recency: int
    thread_id: str
    # Codex's cursor, and whether it leads to this very place or to somewhere before it.
    native: str | None
    exact: bool

    @classmethod
    def of(cls, cursor: str | None) -> "Place":
        if not cursor:
            return START
        match cursors.unpack(cursor):
            case ["list", int(recency), str(thread_id), str() | None as native, bool(exact)]:
                return cls(recency, thread_id, native, exact)
        raise bad_cursor()

    @property
    def cursor(self) -> str:
        return cursors.pack("list", *self)


START = Place(2**53, "", None, True)


class Entry(NamedTuple):
    row: Row
    folded_title: str
    place: Place


class Batch(NamedTuple):
    """One page of Codex's list."""

    entries: list[Entry]
    next_cursor: str | None


class ReadBatch(Protocol):
    def __call__(self, native: str | None, limit: int, *, rescan: bool) -> Awaitable[Batch]:
        """With `rescan`, Codex also looks for rollouts that its database lacks, which is slow."""


def batch_of(rows: Sequence[Row], native: str | None, next_cursor: str | None) -> Batch:
    def entry(row: Row) -> Entry:
        exact = row is rows[-1] and next_cursor is not None
        place = Place(row.recency_at or 0, row.thread_id, next_cursor if exact else native, exact)
        return Entry(row, fold(row.title or ""), place)

    return Batch([entry(row) for row in rows], next_cursor)


def position_after(entries: Sequence[Entry], place: Place) -> int:
    """Where to go on from `place`, even if its thread has since been used or archived."""
    first = bisect_left(entries, -place.recency, key=_age)
    end = bisect_right(entries, -place.recency, lo=first, key=_age)
    tied = [entry.row.thread_id for entry in entries[first:end]]
    if place.thread_id in tied:
        return first + tied.index(place.thread_id) + 1
    # Codex breaks ties by id, descending.
    return next((first + n for n, id in enumerate(tied) if id < place.thread_id), end)


def matching(entries: Iterable[Entry], query: Query) -> Iterator[Entry]:
    words, admits_all = words_of(query.search), not (query.activity or query.folders)
    for entry in entries:
        # Spelt out, as all() would make a search five times as slow.
        for word in words:
            if word not in entry.folded_title:
                break
        else:
            if admits_all or query.admits(entry.row):
                yield entry


def insert(entries: list[Entry], row: Row, native: str | None = None) -> None:
    """Put a row that Codex did not list in its place. `native` leads to the first entry."""
    (entry,) = batch_of([row], native, None).entries
    at = position_after(entries, entry.place)
    if at:
        entry = entry._replace(place=entry.place._replace(native=entries[at - 1].place.native))
    entries.insert(at, entry)


def merge(head: Batch, older: Sequence[Entry]) -> list[Entry]:
    """A fresh first batch, then whatever of an earlier listing lies beyond it."""
    if head.next_cursor is None:
        return head.entries
    fresh = {entry.row.thread_id for entry in head.entries}
    beyond = older[position_after(older, head.entries[-1].place) :] if fresh else older
    return head.entries + [entry for entry in beyond if entry.row.thread_id not in fresh]


def _age(entry: Entry) -> int:
    return -entry.place.recency
