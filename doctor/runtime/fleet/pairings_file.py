"""The pairings file: the approved nodes, and the rejected devices.

The file is the only truth. A command can change it while a gateway runs, so it is read again
whenever it has changed, and rewritten under a lock.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from doctor.runtime.fleet.pairings import Node, Pairing, Rejection, Request, control_in
from doctor.runtime.state_files import locked, read_state, stamp, unusable, write_state
from doctor.runtime.wire.errors import GatewayError
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.schema import OBJECT, Schema, integer, optional_text, text, texts

VERSION = 2
_EMPTY: Json = {"nodes": [], "rejected": []}

_ID, _LABEL = text(), optional_text()
_NODE = Schema(id=_ID, publicKey=_ID, name=_ID, platform=_LABEL, version=_LABEL, commands=texts())
_PAIRING = Schema(token=_ID, pairedAt=integer(), approved=texts(), rejected=texts(), request=OBJECT)
_REQUEST = Schema(id=_ID, at=integer())
_REJECTION = Schema(address=_LABEL, at=integer())


class Contents(NamedTuple):
    """The pairings and the rejections, both by node id."""

    nodes: dict[str, Pairing]
    rejected: dict[str, Rejection]


class Pairings:
    """Each method raises CannotRun while the file is unusable."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "gateway-pairings.json"
        self._seen: tuple[int, ...] | None = None
        self._contents = Contents({}, {})

    def current(self) -> Mapping[str, Pairing]:
        return self._load().nodes

    def rejected(self) -> Mapping[str, Rejection]:
        return self._load().rejected

    @contextmanager
    def changing(self) -> Iterator[Contents]:
        """What the block leaves in the dictionaries is stored, unless it raises."""
        with locked(self.path, VERSION, _EMPTY):
            contents = Contents(dict(self.current()), dict(self.rejected()))
            yield contents
            nodes = [*map(_pairing_record, contents.nodes.values())]
            rejected = [*map(_rejection_record, contents.rejected.values())]
            write_state(self.path, VERSION, {"nodes": nodes, "rejected": rejected})
            self._contents, self._seen = contents, stamp(self.path)

    def _load(self) -> Contents:
        if (present := stamp(self.path)) != self._seen:
            self._contents, self._seen = self._read(), present
        return self._contents

    def _read(self) -> Contents:
        hint = "Restore it, or delete it and pair each node again."
        fields = read_state(self.path, VERSION, hint) or {"version": VERSION, **_EMPTY}
        rejected: list[object] = []
        match fields:
            case {"version": 1, "nodes": list(nodes)}:
                pairings = map(_from_version_1, map(_pairing, nodes))
            case {"version": 2, "nodes": list(nodes), "rejected": list(rejected)}:
                pairings = map(_pairing, nodes)
            case _:
                raise unusable(self.path, "The file is damaged.", hint)
        try:
            return Contents(
                {each.node.id: each for each in pairings},
                {each.node.id: each for each in map(_rejection, rejected)},
            )
        except GatewayError:
            raise unusable(self.path, "The file is damaged.", hint) from None


def _from_version_1(pairing: Pairing) -> Pairing:
    """Convert a version 1 file, whose one approval grants no control."""
    rejected = frozenset() if pairing.request else pairing.node.commands - pairing.approved
    approved = pairing.approved - control_in(pairing.approved)
    return replace(pairing, approved=approved, rejected=rejected).declaring(pairing.node)


def _node_record(node: Node) -> Json:
    names = {"id": node.id, "publicKey": node.public_key, "name": node.name}
    software = {"platform": node.platform, "version": node.version}
    return names | software | {"commands": sorted(node.commands)}


def _pairing_record(pairing: Pairing) -> Json:
    return _node_record(pairing.node) | {
        "token": pairing.token,
        "pairedAt": pairing.paired_at,
        "approved": sorted(pairing.approved),
        "rejected": sorted(pairing.rejected),
        "request": pairing.request._asdict() if pairing.request else None,
    }


def _rejection_record(rejection: Rejection) -> Json:
    return _node_record(rejection.node) | {"address": rejection.address, "at": rejection.at}


def _node(record: object) -> Node:
    id, key, name, platform, version, commands = _NODE.read(record).values()
    return Node(id, key, name, platform or "", version or "", frozenset(commands or ()))


def _pairing(record: object) -> Pairing:
    token, paired_at, approved, rejected, request = _PAIRING.read(record).values()
    decisions = frozenset(approved or ()), frozenset(rejected or ())
    request = Request(**_REQUEST.read(request)) if request else None
    return Pairing(_node(record), token, paired_at, *decisions, request)


def _rejection(record: object) -> Rejection:
    return Rejection(_node(record), **_REJECTION.read(record))
