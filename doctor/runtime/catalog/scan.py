"""Lists straight from Codex, without an index, for a short-lived process."""

from doctor.runtime.catalog.hosts import MAX_LIMIT, Page, Query
from doctor.runtime.catalog.paging import Entry, Place, ReadBatch, matching, position_after

MAX_BATCHES = 10


async def scan(read: ReadBatch, query: Query) -> Page:
    """Reads a bounded number of batches, and gives a cursor if that was not all."""
    place = Place.of(query.cursor)
    found: list[Entry] = []
    for _ in range(MAX_BATCHES):
        wanted = query.limit - len(found)
        size = wanted if place.exact and not query.filtered else MAX_LIMIT
        batch = await read(place.native, size, rescan=place.native is None)
        entries = batch.entries[0 if place.exact else position_after(batch.entries, place) :]
        found += matching(entries, query)
        if len(found) <= query.limit and batch.next_cursor is None:
            return Page([entry.row for entry in found])
        if len(found) >= query.limit:
            del found[query.limit :]
            return Page([entry.row for entry in found], found[-1].place.cursor)
        passed = entries[-1].place._replace(exact=True) if entries else place
        place = passed._replace(native=batch.next_cursor)
    return Page([entry.row for entry in found], place.cursor)
