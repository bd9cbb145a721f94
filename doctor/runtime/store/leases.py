"""The table of leases. A row is never deleted, so that its fence only grows."""

from typing import NamedTuple

from doctor.runtime.store.database import Database


class Lease(NamedTuple):
    fence: int = 0
    holder: str | None = None
    # The holder as people know it.
    name: str = ""
    renewed_at: int = 0
    # Milliseconds for which a renewal lasts.
    term: int | None = None
    # Connections, which no restart outlasts, so these are not stored.
    displaced: frozenset[str] = frozenset()


class LeaseTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, resource: str) -> Lease:
        sql = "SELECT fence, holder, name, renewed_at, term FROM leases WHERE resource = ?"
        return next((Lease(*row) for row in self._database.query(sql, resource)), Lease())

    def put(self, resource: str, lease: Lease) -> None:
        with self._database.transaction() as sql:
            sql.execute("REPLACE INTO leases VALUES (?, ?, ?, ?, ?, ?)", (resource, *lease[:5]))

    def release_all(self, holder: str) -> None:
        if self._database.query("SELECT 1 FROM leases WHERE holder = ?", holder):
            with self._database.transaction() as sql:
                sql.execute("UPDATE leases SET holder = NULL WHERE holder = ?", (holder,))
