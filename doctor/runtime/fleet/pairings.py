"""A node's pairing, and the rules for approving its commands. No I/O."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from doctor.runtime.store.records import now
from doctor.runtime.wire.node_commands import LIST_THREADS, is_control


class Node(NamedTuple):
    """What a node says of itself. Only the id and the key are proven."""

    id: str
    public_key: str
    name: str
    platform: str
    version: str
    commands: frozenset[str]


class Request(NamedTuple):
    """A request for one exact claim, so that approving never grants more than was shown."""

    id: str
    at: int

    @classmethod
    def new(cls) -> "Request":
        return cls(str(uuid.uuid4()), now())


class Rejection(NamedTuple):
    """A device that may not ask to pair until the operator lifts this."""

    node: Node
    address: str
    at: int


@dataclass(frozen=True)
class Pairing:
    """Each command is approved, rejected or undecided by itself, so a new one stops no other."""

    node: Node
    # Lets the node in again without a shared token. It is worthless without the node's key.
    token: str = field(repr=False)
    paired_at: int
    approved: frozenset[str] = frozenset()
    rejected: frozenset[str] = frozenset()
    # Stands for `asking`, and is None while that is empty.
    request: Request | None = None

    @property
    def usable(self) -> frozenset[str]:
        usable = self.approved & self.node.commands
        return usable if LIST_THREADS in usable else usable - control_in(usable)

    @property
    def asking(self) -> frozenset[str]:
        """The commands that await a decision. Control is asked for alone, after reading."""
        undecided = self.node.commands - self.approved - self.rejected
        reading = undecided - control_in(undecided)
        return reading if reading or LIST_THREADS not in self.usable else undecided

    def declaring(self, node: Node) -> "Pairing":
        return self._follow(replace(self, node=node))

    def approving(self) -> "Pairing":
        return self._follow(replace(self, approved=self.approved | self.asking))

    def rejecting(self, commands: frozenset[str]) -> "Pairing":
        approved, rejected = self.approved - commands, self.rejected | commands
        return self._follow(replace(self, approved=approved, rejected=rejected))

    def lifting(self) -> "Pairing":
        return self._follow(replace(self, rejected=frozenset()))

    def _follow(self, changed: "Pairing") -> "Pairing":
        standing = self.request if changed.asking == self.asking else None
        return replace(changed, request=(standing or Request.new()) if changed.asking else None)


def control_in(commands: Iterable[str]) -> frozenset[str]:
    return frozenset(filter(is_control, commands))
