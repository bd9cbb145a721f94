"""When a thread may be archived.

Codex asks no questions: it stops the running turn of the thread, and of every thread that this one
spawned, and archives them all. Whatever cannot be ruled out is therefore a refusal.
"""

from collections.abc import Iterable

from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import MAX_LIMIT
from doctor.runtime.catalog.paging import ReadBatch
from doctor.runtime.catalog.rows import Row

ARCHIVABLE = ("idle", "notLoaded")
MAX_DESCENDANT_BATCHES = 50

CONFIRMATION = (
    "Archiving needs your word that no other program is using the session. We cannot see every "
    "Codex client, and one could start a turn between our check and the archive."
)
_NO_INTERRUPT = "Let it finish, or stop it where it runs. Archiving is no way to interrupt."


def check_archivable(thread: Row, descendants: Iterable[Row]) -> None:
    if thread.status == "active":
        raise CatalogError("ACTIVE", "The session is running a turn.", _NO_INTERRUPT)
    if thread.status not in ARCHIVABLE:
        raise CatalogError(
            "ERRORED", "The session is in an error state.", "Look at it in Codex first."
        )
    if any(descendant.status == "active" for descendant in descendants):
        raise CatalogError("ACTIVE", "A sub-agent of the session is running a turn.", _NO_INTERRUPT)


async def descendants_of(thread_id: str, read: ReadBatch) -> list[Row]:
    """All that `read` lists, or a refusal if the list loops or outruns the limit."""
    family: dict[str, Row] = {}
    native: str | None = None
    visited: set[str] = set()
    for _ in range(MAX_DESCENDANT_BATCHES):
        batch = await read(native, MAX_LIMIT, rescan=False)
        for row in (entry.row for entry in batch.entries):
            if row.thread_id == thread_id or row.thread_id in family:
                raise _unverified()
            family[row.thread_id] = row
        if (native := batch.next_native) is None:
            return list(family.values())
        if native in visited:
            break
        visited.add(native)
    raise _unverified()


def _unverified() -> CatalogError:
    return CatalogError("DESCENDANTS_UNKNOWN", "The session's sub-agents could not all be checked.")
