"""What the catalog needs from a place that has sessions."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from doctor.runtime.catalog.rows import Json, Row
from doctor.runtime.wire.frames import Encoded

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
    can_continue: bool = False


class Query(NamedTuple):
    limit: int = DEFAULT_LIMIT
    search: str = ""
    cursor: str | None = None
    activity: str | None = None
    # Spellings of one folder, in or below which a session must work.
    folders: tuple[str, ...] = ()
    # Whether the rows only go on to a client, so that a host may give them as `Page.encoded`.
    for_client: bool = False

    @property
    def filtered(self) -> bool:
        return bool(self.search or self.activity or self.folders)

    def admits(self, row: Row) -> bool:
        """Whether a row passes the activity and folder filters. Titles are matched elsewhere."""
        if self.activity not in (None, row.activity):
            return False
        inside = (_as_folder(row.cwd or "").startswith(_as_folder(each)) for each in self.folders)
        return not self.folders or (row.cwd is not None and any(inside))


def _as_folder(path: str) -> str:
    return path.replace("\\", "/").rstrip("/") + "/"


class Page(NamedTuple):
    """A page of rows, newest first. It may be short, or empty, and still have a cursor."""

    rows: Sequence[Row]
    next_cursor: str | None = None
    # What a node says of Codex's daemon there.
    daemon: Json | None = None
    encoded: Encoded | None = None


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
