"""On a node: which gateway may act on a thread.

A gateway takes the lease just before each action, and names its fence in the action. So an action
that was held up on the way, past the lease's term or the end of its connection, does nothing.
"""

from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.leases import rules
from doctor.runtime.store.records import now
from doctor.runtime.store.store import Store

TERM_MS = 20_000


class ThreadLeases:
    """The leases of one gateway. Other processes of this machine share the table."""

    def __init__(self, store: Store, gateway: str) -> None:
        self._store = store
        self._gateway = gateway

    def acquire(self, thread_id: str) -> int:
        """Take or renew a thread's lease. Returns the fence."""
        with self._store.transaction():
            before = self._store.leases.get(f"thread {thread_id}")
            try:
                lease = rules.acquire(before, self._gateway, self._gateway, now(), TERM_MS)
            except rules.Held:
                hint = f"Try again in {TERM_MS // 1000} s."
                raise CatalogError(
                    "LEASE_HELD", "Another gateway is using that session.", hint
                ) from None
            self._store.leases.put(f"thread {thread_id}", lease)
            if before.name not in ("", self._gateway):
                subject = f"from {before.name}"
                self._store.audit.record(self._gateway, "hand-over", None, thread_id, subject)
        return lease.fence

    def check(self, thread_id: str, fence: int) -> None:
        try:
            rules.check(self._store.leases.get(f"thread {thread_id}"), self._gateway, fence, now())
        except rules.Stale:
            message = "The request reached the node too late, and was not carried out."
            raise CatalogError("LEASE_LAPSED", message, "Try again.") from None

    def release_all(self) -> None:
        self._store.leases.release_all(self._gateway)
