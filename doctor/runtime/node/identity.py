"""What a node keeps: its key, and the token that each gateway issued to it."""

import hashlib
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from doctor.runtime.state_files import create_state, damaged, read_state, unusable, write_state
from doctor.runtime.wire.devices import from_base64, to_base64

VERSION = 1


def load_key(folder: Path) -> Ed25519PrivateKey:
    """Generated on first use."""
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


class DeviceToken:
    """One file for each URL, so that a token goes only to the gateway that issued it."""

    def __init__(self, folder: Path, url: str) -> None:
        digest = hashlib.sha256(url.rstrip("/").encode(errors="replace")).hexdigest()[:16]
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
