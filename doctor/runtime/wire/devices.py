"""A device's proof of who it is: an Ed25519 signature over its `connect` and the challenge."""

import base64
import hashlib

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from doctor.runtime.wire.errors import GatewayError, invalid
from doctor.runtime.wire.frames import MAX_TOKEN_LENGTH, Json
from doctor.runtime.wire.params import Params

MAX_SKEW_MS = 120_000


def device_id(key: Ed25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()


def signed(connect: Json, key: Ed25519PrivateKey, challenge: Json) -> Json:
    """`connect` with its `device`. The time is the gateway's own, so clocks need not agree."""
    device = {
        "id": device_id(key.public_key()),
        "publicKey": to_base64(key.public_key().public_bytes_raw()),
        "signedAt": challenge.get("ts"),
        "nonce": challenge.get("nonce"),
    }
    statement, _ = _statements(Params(connect | {"device": device}))
    return connect | {"device": device | {"signature": to_base64(key.sign(statement))}}


def verify(connect: Params, challenge: Json) -> None:
    """Refuse unless the holder of `device.id`'s key signed this request for this connection."""
    device = connect.section("device")
    try:
        key = Ed25519PublicKey.from_public_bytes(from_base64(device.text("publicKey")))
    except ValueError:
        raise _refusal("PUBLIC_KEY_INVALID", "public key is not an Ed25519 key") from None
    if device.text("id") != device_id(key):
        raise _refusal("DEVICE_ID_MISMATCH", "id is not that of its key")
    if abs(device.integer("signedAt", 0, 2**53) - challenge["ts"]) > MAX_SKEW_MS:
        raise _refusal("SIGNATURE_EXPIRED", "signature has expired")
    if not device.optional_text("nonce"):
        raise _refusal("NONCE_REQUIRED", "signature does not cover the challenge")
    if device.text("nonce") != challenge["nonce"]:
        raise _refusal("NONCE_MISMATCH", "signature is for another connection")
    if not any(_holds(key, device.text("signature"), each) for each in _statements(connect)):
        raise _refusal("SIGNATURE_INVALID", "signature is not valid")


def to_base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def from_base64(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


def _statements(connect: Params) -> tuple[bytes, bytes]:
    """What is signed, in the protocol's current form and in its older one."""
    client, device, auth = map(connect.section, ("client", "device", "auth"))
    tokens = (auth.optional_text(key, MAX_TOKEN_LENGTH) for key in ("token", "deviceToken"))
    fields = [
        device.text("id"),
        client.text("id"),
        client.text("mode"),
        connect.optional_text("role") or "operator",
        ",".join(connect.texts("scopes") or ()),
        str(device.integer("signedAt", 0, 2**53)),
        next(filter(None, tokens), ""),
        device.text("nonce"),
    ]
    machine = [(client.optional_text(key) or "").lower() for key in ("platform", "deviceFamily")]
    current, older = "|".join(["v3", *fields, *machine]), "|".join(["v2", *fields])
    return current.encode(errors="replace"), older.encode(errors="replace")


def _holds(key: Ed25519PublicKey, signature: str, statement: bytes) -> bool:
    try:
        key.verify(from_base64(signature), statement)
    except (InvalidSignature, ValueError):
        return False
    return True


def _refusal(code: str, fault: str) -> GatewayError:
    return invalid(f"The device's {fault}.", f"DEVICE_AUTH_{code}")
