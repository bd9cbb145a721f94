"""The index's races, which need a list whose timing the test controls."""

import asyncio

import pytest

from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import Query
from doctor.runtime.catalog.index import NEWEST_RESCANS, Pace, TitleIndex
from doctor.runtime.catalog.paging import batch_of
from doctor.runtime.catalog.rows import Row
from tests.support.codex import eventually


class Listing:
    """Batches of two. A reply is settled when it is asked for, and sent once `gate` is open."""

    def __init__(self, names):
        self.rows = [Row(name, "idle", name, recency_at=-n) for n, name in enumerate(names, 1)]
        self.gate = asyncio.Event()
        self.gate.set()
        self.gate_from = 0
        self.failure = None
        self.reads = 0

    async def __call__(self, native, limit, *, rescan):
        self.reads += 1
        start = int(native or 0)
        rows, more = self.rows[start : start + 2], start + 2 < len(self.rows)
        if start >= self.gate_from:
            await self.gate.wait()
        if self.failure:
            raise self.failure
        return batch_of(rows, native, str(start + 2) if more else None)


@pytest.fixture
async def open_index():
    indexes = []

    def open_index(listing, **pace):
        indexes.append(TitleIndex(listing, Pace(**pace)))
        return indexes[-1]

    yield open_index
    for index in indexes:
        index.stop()


def names(page):
    return "".join(row.thread_id for row in page.rows)


async def test_the_first_page_comes_before_the_index_is_whole(open_index):
    listing = Listing("abcdef")
    listing.gate.clear()
    listing.gate_from = 4

    assert names(await open_index(listing).page(Query(3))) == "abc"


async def test_a_search_settles_for_a_cursor_while_the_index_is_stuck(open_index):
    listing = Listing("abcdef")
    listing.gate.clear()
    listing.gate_from = 4
    index = open_index(listing, patience=0.05)

    first = await asyncio.wait_for(index.page(Query(5, "f")), 5)
    listing.gate.set()
    second = await index.page(Query(5, "f", first.next_cursor))

    assert (names(first), bool(first.next_cursor), names(second)) == ("", True, "f")


async def test_a_cursor_outlives_the_thread_that_it_names(open_index):
    index = open_index(Listing("abcdef"))
    first = await index.page(Query(3))

    index.forget("c")

    assert names(await index.page(Query(9, cursor=first.next_cursor))) == "def"


async def test_a_read_from_before_an_archive_does_not_bring_the_thread_back(open_index):
    listing = Listing("ab")
    index = open_index(listing, newest=0.01)
    await index.page(Query())
    listing.gate.clear()
    reads = listing.reads
    await eventually(lambda: listing.reads > reads)

    del listing.rows[0]
    index.forget("a")
    listing.gate.set()
    listing.gate.clear()
    await eventually(lambda: listing.reads > reads + 1)

    assert names(await index.page(Query())) == "b"


async def test_a_failing_codex_yields_an_error_and_no_stale_rows_until_it_recovers(open_index):
    listing = Listing("abc")
    index = open_index(listing, newest=0.01)
    await index.page(Query())
    listing.failure = CatalogError("APP_SERVER_UNAVAILABLE", "Down.")
    await index.start()

    with pytest.raises(CatalogError, match="Down"):
        await index.page(Query())
    listing.failure = None

    assert names(await index.page(Query())) == "abc"


async def test_an_unused_index_stops_polling_and_is_rebuilt_on_demand(open_index):
    listing = Listing("abc")
    index = open_index(listing, newest=0.01, unused=0.03)
    await asyncio.wait_for(index.start(), 5)

    del listing.rows[-1]

    assert names(await index.page(Query())) == "ab"


def test_the_default_pace_finds_even_a_copied_in_thread_within_30_seconds():
    assert Pace().newest * len(NEWEST_RESCANS) < 30
    assert any(NEWEST_RESCANS)


def test_the_default_pace_finds_a_rename_within_30_seconds_if_a_sweep_takes_5():
    assert max(Pace().sweep, 5 * Pace().sweep_rest) + 2 * 5 <= 30
