"""What the catalog needs from a place that has sessions."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from doctor.runtime.catalog.rows import Json, Row

LOCAL_HOST_ID = "gateway:local"
DEFAULT_LIMIT = 50
MAX_LIMIT = 100
MAX_TURNS = 20
MAX_PAGE_BYTES = 20 * 1024 * 1024


class HostInfo(NamedTuple):
    id: str
    label: str
    kind: str
    can_archive: bool
    # Seconds that a list may take before this host is reported as failed.
    deadline: float
    node_id: str | None = None


class Query(NamedTuple):
    limit: int = DEFAULT_LIMIT
    search: str = ""
    cursor: str | None = None


class Page(NamedTuple):
    """Newest first. A page may be short, or empty, and still have a cursor."""

    rows: Sequence[Row]
    next_cursor: str | None = None


class Turns(NamedTuple):
    """Codex's own turns, newest first. `backwards_cursor` leads to the first of them again."""

    turns: Sequence[Json]
    next_cursor: str | None = None
    backwards_cursor: str | None = None


class Host(Protocol):
    """Each method raises CatalogError when it fails."""

    @property
    def info(self) -> HostInfo: ...

    async def sessions(self, query: Query) -> Page: ...

    async def turns(self, thread_id: str, limit: int, cursor: str | None) -> Turns: ...

    async def archive(self, thread_id: str) -> None:
        """Called only if `info.can_archive`, and after the operator has confirmed."""
