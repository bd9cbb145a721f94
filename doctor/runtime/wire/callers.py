"""An authenticated client and its scopes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from doctor.report.terminal import printable
from doctor.runtime.wire.frames import Json

READ = "operator.read"
WRITE = "operator.write"
ADMIN = "operator.admin"
PAIRING = "operator.pairing"
APPROVALS = "operator.approvals"
SCOPES = frozenset({READ, WRITE, ADMIN, PAIRING, APPROVALS})


class Identity(NamedTuple):
    """Who a client proved to be, and what it may do."""

    role: str
    scopes: frozenset[str]
    # What the client calls itself. Untrusted text.
    name: str

    def holds(self, scope: str) -> bool:
        implied = ADMIN in self.scopes or (scope == READ and WRITE in self.scopes)
        return implied or scope in self.scopes


@dataclass(frozen=True, eq=False)
class Caller:
    """One authenticated connection, or the command line when it runs in process."""

    id: str
    identity: Identity
    address: str
    # Sends an event. It never waits or fails, however slow or absent the client is.
    emit: Callable[[str, Json], None]
    # The browser's pass that the connection stands on, unless it gave the token.
    browser_pass: str | None = field(default=None, repr=False)
    # Whether it has stopped answering pings, though its connection is still open.
    is_silent: Callable[[], bool] = lambda: False
    # The bytes that are queued for it.
    backlog: Callable[[], int] = lambda: 0
    # On a node, raises once the lease under which it acts has ended.
    check_lease: Callable[[], None] = lambda: None

    @property
    def actor(self) -> str:
        """Who this is, for the audit log."""
        return actor_of(self.identity.name, self.address)


def actor_of(name: str, address: str) -> str:
    return printable(f"{name} at {address}")


def broadcast(callers: Iterable[Caller], scope: str, event: str, payload: Json) -> None:
    for caller in callers:
        if caller.identity.holds(scope):
            caller.emit(event, payload)
