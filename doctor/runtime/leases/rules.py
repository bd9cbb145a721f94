"""Who may take and use a lease. No I/O.

Each grant to a new holder raises the fence, and an action under an older fence is refused. Times
come from one clock, that of the machine that keeps the lease.
"""

from doctor.runtime.store.leases import Lease


class Held(Exception):
    """Someone else holds the lease."""


class Stale(Exception):
    """The lease has changed hands, or has lapsed, since that fence was issued."""


def holder_of(lease: Lease, now: int) -> str | None:
    # A clock that was set back must not lengthen a lease.
    lapsed = lease.term is not None and not 0 <= now - lease.renewed_at < lease.term
    return None if lapsed else lease.holder


def acquire(lease: Lease, claimant: str, name: str, now: int, term: int | None = None) -> Lease:
    """Renew the lease, or take it if it is free. Without a `term` it lasts until released."""
    holder = holder_of(lease, now)
    if holder == claimant:
        return lease._replace(renewed_at=now)
    if holder is not None:
        raise Held
    return Lease(lease.fence + 1, claimant, name, now, term)


def release(lease: Lease, holder: str) -> Lease:
    return Lease(lease.fence) if lease.holder == holder else lease


def take_over(lease: Lease, claimant: str, name: str, now: int) -> Lease:
    """Take the lease. Its earlier holders stay displaced while someone else holds it."""
    if (holder := holder_of(lease, now)) == claimant:
        return lease
    displaced = (lease.displaced | ({holder} if holder else set())) - {claimant}
    return Lease(lease.fence + 1, claimant, name, now, None, displaced)


def check(lease: Lease, claimant: str, fence: int, now: int) -> None:
    if fence != lease.fence or holder_of(lease, now) != claimant:
        raise Stale


def answering(lease: Lease, client: str, name: str, fence: int | None, now: int) -> Lease:
    """The lease under which the client may answer.

    A client that names no fence may know nothing of leases, and could never take one over. So its
    answer takes the lease with it, unless the lease was taken over from that very client.
    """
    if fence not in (None, lease.fence):
        raise Stale
    if fence is None and client not in lease.displaced and holder_of(lease, now) != client:
        return Lease(lease.fence + 1, client, name, now, None, lease.displaced)
    return acquire(lease, client, name, now)
