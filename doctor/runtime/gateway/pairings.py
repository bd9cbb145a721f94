"""Which nodes were approved, and for which commands.

The file is the only truth. A command can change it while a gateway runs, so it is read again
whenever it has changed, and rewritten under a lock.
"""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from doctor.runtime.state_files import create_state, read_state, unusable, write_state
from doctor.runtime.store.locks import exclusively
from doctor.runtime.store.records import now
from doctor.runtime.wire.errors import GatewayError
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.params import Params

VERSION = 1


class Node(NamedTuple):
    """What a node says of itself. Only the id and the key are proven."""

    id: str
    public_key: str
    name: str
    platform: str
    version: str
    commands: frozenset[str]


class Request(NamedTuple):
    """It stands for one exact claim, so approving it never grants more than was shown."""

    id: str
    at: int

    @classmethod
    def new(cls) -> "Request":
        return cls(str(uuid.uuid4()), now())


@dataclass(frozen=True)
class Pairing:
    node: Node
    # Lets the node in again without a shared token. It is worthless without the node's key.
    token: str = field(repr=False)
    paired_at: int
    approved: frozenset[str] = frozenset()
    # Set while the commands that the node declares await approval.
    request: Request | None = None

    @property
    def usable(self) -> frozenset[str]:
        return self.approved if self.node.commands == self.approved else frozenset()

    def declaring(self, node: Node) -> "Pairing":
        """A node may withdraw its commands and restore them. Any other change is a request."""
        if not node.commands or node.commands == self.approved:
            return replace(self, node=node, request=None)
        standing = self.request if node.commands == self.node.commands else None
        return replace(self, node=node, request=standing or Request.new())


class Pairings:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "gateway-pairings.json"
        self._seen: tuple[int, ...] | None = None
        self._pairings: Mapping[str, Pairing] = {}

    def current(self) -> Mapping[str, Pairing]:
        """By node id. Raises CannotRun while the file is unusable."""
        stamp = _stamp(self.path)
        if stamp != self._seen:
            self._pairings, self._seen = self._read(), stamp
        return self._pairings

    @contextmanager
    def changing(self) -> Iterator[dict[str, Pairing]]:
        """What the block leaves in the dictionary is stored, unless it raises."""
        if not self.path.exists():
            create_state(self.path, VERSION, {"nodes": []})
        # The file itself is replaced, so a lock on it would not outlast the first writer.
        with exclusively(self.path.with_suffix(".lock")):
            pairings = dict(self.current())
            yield pairings
            write_state(self.path, VERSION, {"nodes": [*map(_record, pairings.values())]})
            self._pairings, self._seen = pairings, _stamp(self.path)

    def _read(self) -> dict[str, Pairing]:
        fields = read_state(self.path, VERSION) or {"nodes": []}
        try:
            pairings = [_pairing(Params(record)) for record in fields["nodes"]]
        except (GatewayError, KeyError, TypeError):
            hint = "Restore it, or delete it and pair each node again."
            raise unusable(self.path, "The file is damaged.", hint) from None
        return {pairing.node.id: pairing for pairing in pairings}


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _record(pairing: Pairing) -> Json:
    node, request = pairing.node, pairing.request
    return {
        "id": node.id,
        "publicKey": node.public_key,
        "name": node.name,
        "platform": node.platform,
        "version": node.version,
        "commands": sorted(node.commands),
        "token": pairing.token,
        "pairedAt": pairing.paired_at,
        "approved": sorted(pairing.approved),
        "request": request._asdict() if request else None,
    }


def _pairing(record: Params) -> Pairing:
    request = record.section("request")
    return Pairing(
        Node(
            record.text("id"),
            record.text("publicKey"),
            record.text("name"),
            record.optional_text("platform") or "",
            record.optional_text("version") or "",
            frozenset(record.texts("commands") or ()),
        ),
        record.text("token"),
        record.integer("pairedAt", 0, 2**53),
        frozenset(record.texts("approved") or ()),
        Request(request.text("id"), request.integer("at", 0, 2**53)) if request else None,
    )
