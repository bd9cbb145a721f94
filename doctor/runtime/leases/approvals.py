"""On a gateway: which client answers a chat's approvals and questions.

A holder is a connection, so only the fence is stored.
"""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress

from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.leases import rules
from doctor.runtime.store.leases import Lease
from doctor.runtime.store.records import now
from doctor.runtime.store.store import Store
from doctor.runtime.wire.callers import APPROVALS, Caller
from doctor.runtime.wire.frames import Json

LEASE_EVENT = "chat.lease"
SWEEP_SECONDS = 2


class ApprovalLeases:
    """`on_hand_over` gets the chat's key, the new holder and the old one's name, and records it."""

    def __init__(
        self,
        store: Store,
        callers: Collection[Caller],
        on_hand_over: Callable[[str, Caller, str], None],
    ) -> None:
        self._store = store
        self._callers = callers
        self._on_hand_over = on_hand_over
        self._held: dict[str, Lease] = {}
        self._sweep: asyncio.TimerHandle | None = None

    def describe(self, key: str, viewer: Caller) -> Json:
        return _describe(key, self._lease(key), viewer)

    def held(self, viewer: Caller) -> list[Json]:
        return [_describe(key, lease, viewer) for key, lease in self._held.items()]

    def claim_if_free(self, key: str, caller: Caller) -> None:
        if caller in self._callers and caller.identity.holds(APPROVALS):
            with suppress(rules.Held):
                self._grant(
                    key, caller, rules.acquire(self._lease(key), caller.id, caller.actor, now())
                )

    def take_over(self, key: str, caller: Caller) -> None:
        lease = rules.take_over(self._lease(key), caller.id, caller.actor, now())
        self._grant(key, caller, lease, asked=True)

    def admit_answer(self, key: str, caller: Caller, fence: int | None) -> int:
        """Returns the fence under which the answer is given."""
        before = self._lease(key)
        try:
            lease = rules.answering(before, caller.id, caller.actor, fence, now())
        except (rules.Held, rules.Stale):
            raise _not_holder(before) from None
        self._grant(key, caller, lease)
        return self._lease(key).fence

    def check_fence(self, key: str, fence: int) -> None:
        """Refuse an admitted answer if the lease has changed hands while it waited to be sent."""
        if (lease := self._lease(key)).fence != fence:
            raise _not_holder(lease)

    def release(self, caller: Caller) -> None:
        for key, lease in tuple(self._held.items()):
            if lease.holder == caller.id:
                self._free(key)

    def end(self, key: str) -> None:
        if key in self._held:
            self._free(key)

    def _lease(self, key: str) -> Lease:
        return self._held.get(key) or Lease(self._store.leases.get(f"approvals {key}").fence)

    def _grant(self, key: str, caller: Caller, lease: Lease, *, asked: bool = False) -> None:
        before = self._held.get(key, Lease())
        if before.holder == lease.holder:
            return
        with self._store.transaction():
            # A command that runs in a process of its own may have raised it meanwhile.
            fence = max(lease.fence, self._store.leases.get(f"approvals {key}").fence + 1)
            self._store.leases.put(f"approvals {key}", Lease(fence))
            if before.holder or asked:
                self._on_hand_over(key, caller, before.name)
        self._held[key] = lease._replace(fence=fence)
        self._announce(key, self._held[key], before.holder)
        self._sweep_later()

    def _free(self, key: str) -> None:
        lease = self._held.pop(key)
        self._announce(key, rules.release(lease, lease.holder or ""), None)

    def _announce(self, key: str, lease: Lease, loser: str | None) -> None:
        for caller in self._callers:
            if caller.identity.holds(APPROVALS):
                lost = {"lost": True} if caller.id == loser else {}
                caller.emit(LEASE_EVENT, _describe(key, lease, caller) | lost)

    def _sweep_later(self) -> None:
        if self._held and self._sweep is None:
            self._sweep = asyncio.get_running_loop().call_later(SWEEP_SECONDS, self._free_silent)

    def _free_silent(self) -> None:
        """A laptop that sleeps closes no connection."""
        present = {caller.id for caller in self._callers if not caller.is_silent()}
        for key in [key for key, lease in self._held.items() if lease.holder not in present]:
            self._free(key)
        self._sweep = None
        self._sweep_later()


def _not_holder(lease: Lease) -> CatalogError:
    what = f"are held by {lease.name}" if lease.holder else "have changed hands"
    message = f"This chat's approvals {what}, so that answer was not used."
    return CatalogError("NOT_HOLDER", message, "Take them over, then answer.")


def _describe(key: str, lease: Lease, viewer: Caller) -> Json:
    holder = {"holder": lease.name} if lease.holder else {}
    return {"sessionKey": key, "fence": lease.fence, "yours": lease.holder == viewer.id, **holder}
