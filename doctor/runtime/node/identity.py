"""Stores a node's key, and the token that each gateway issued to it."""

import hashlib
import socket
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from doctor.encoding import encode
from doctor.runtime.state_files import create_state, damaged, read_state, unusable, write_state
from doctor.runtime.wire.devices import from_base64, to_base64

VERSION = 1
MAX_NAME_LENGTH = 64


def load_key(folder: Path) -> Ed25519PrivateKey:
    """The node's key, generated on first use."""
    path = folder / "node-identity.json"
    if not path.exists():
        key = Ed25519PrivateKey.generate()
        create_state(path, VERSION, {"privateKey": to_base64(key.private_bytes_raw())})
    fields = read_state(path, VERSION) or {}
    try:
        key = Ed25519PrivateKey.from_private_bytes(from_base64(fields["privateKey"]))
    except (KeyError, TypeError, ValueError):
        raise damaged(path) from None
    if path.stat().st_mode & 0o077:
        hint = "Run chmod 600 on it. If someone may have read it, delete it and pair again."
        raise unusable(path, "Other users can open the node's private key.", hint)
    return key


def node_name(folder: Path, given: str | None) -> str:
    """The name that was last given, or else the host name."""
    path = folder / "node-name.json"
    if given:
        write_state(path, VERSION, {"name": given})
    match read_state(path, VERSION):
        case None:
            return socket.gethostname()[:MAX_NAME_LENGTH]
        case {"name": str(name)} if 0 < len(name) <= MAX_NAME_LENGTH:
            return name
    raise damaged(path)


class DeviceToken:
    """One file for each URL, so that a token goes only to the gateway that issued it."""

    def __init__(self, folder: Path, url: str) -> None:
        digest = hashlib.sha256(encode(url.rstrip("/"))).hexdigest()[:16]
        self._path = folder / f"node-token-{digest}.json"

    def read(self) -> str | None:
        match read_state(self._path, VERSION):
            case None:
                return None
            case {"token": str(token)}:
                return token
        raise damaged(self._path)

    def write(self, token: str) -> None:
        if token != self.read():
            write_state(self._path, VERSION, {"token": token})
