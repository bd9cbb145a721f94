"""Signs and verifies a device's `connect` request with its Ed25519 key."""

import base64
import hashlib

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from doctor.encoding import encode
from doctor.runtime.wire.errors import GatewayError, invalid
from doctor.runtime.wire.frames import MAX_TOKEN_LENGTH, Json
from doctor.runtime.wire.schema import OBJECT, Schema, integer, optional_text, text, texts

MAX_SKEW_MS = 120_000

_TEXT, _TOKEN = optional_text(), optional_text(MAX_TOKEN_LENGTH)
_SECTIONS = dict.fromkeys(("client", "device", "auth"), OBJECT)
_CONNECT = Schema(role=_TEXT, scopes=texts(), commands=texts(), caps=texts(), **_SECTIONS)
_CLIENT_KEYS = ("id", "mode", "displayName", "platform", "version", "deviceFamily")
_CLIENT = Schema(**dict.fromkeys(_CLIENT_KEYS, _TEXT))
_AUTH = Schema(token=_TOKEN, deviceToken=_TOKEN)
_DEVICE = Schema(publicKey=text(), id=text(), signedAt=integer(), nonce=_TEXT, signature=text())


def read_connect(params: object) -> Json:
    """The checked parameters of `connect`, with None for each that is absent."""
    connect = _CONNECT.read(params)
    client, auth = _CLIENT.read(connect["client"]), _AUTH.read(connect["auth"])
    return connect | {"client": client, "auth": auth}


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
    statement, _ = _statements(read_connect(connect), device)
    return connect | {"device": device | {"signature": to_base64(key.sign(statement))}}


def verify(connect: Json, challenge: Json) -> None:
    """Refuse unless the holder of `device.id`'s key signed this request for this connection."""
    device = _DEVICE.read(connect["device"])
    try:
        key = Ed25519PublicKey.from_public_bytes(from_base64(device["publicKey"]))
    except ValueError:
        raise _refusal("PUBLIC_KEY_INVALID", "public key is not an Ed25519 key") from None
    if device["id"] != device_id(key):
        raise _refusal("DEVICE_ID_MISMATCH", "id is not that of its key")
    if abs(device["signedAt"] - challenge["ts"]) > MAX_SKEW_MS:
        raise _refusal("SIGNATURE_EXPIRED", "signature has expired")
    if not device["nonce"]:
        raise _refusal("NONCE_REQUIRED", "signature does not cover the challenge")
    if device["nonce"] != challenge["nonce"]:
        raise _refusal("NONCE_MISMATCH", "signature is for another connection")
    if not any(_holds(key, device["signature"], each) for each in _statements(connect, device)):
        raise _refusal("SIGNATURE_INVALID", "signature is not valid")


def to_base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def from_base64(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")


def _statements(connect: Json, device: Json) -> tuple[bytes, bytes]:
    """What is signed, in the protocol's current form and in its older one."""
    client, auth = connect["client"], connect["auth"]
    fields = [
        device["id"],
        client["id"] or "",
        client["mode"] or "",
        connect["role"] or "operator",
        ",".join(connect["scopes"] or ()),
        str(device["signedAt"]),
        auth["token"] or auth["deviceToken"] or "",
        str(device["nonce"]),
    ]
    machine = [(client[key] or "").lower() for key in ("platform", "deviceFamily")]
    current, older = "|".join(["v3", *fields, *machine]), "|".join(["v2", *fields])
    return encode(current), encode(older)


def _holds(key: Ed25519PublicKey, signature: str, statement: bytes) -> bool:
    try:
        key.verify(from_base64(signature), statement)
    except (InvalidSignature, ValueError):
        return False
    return True


def _refusal(code: str, fault: str) -> GatewayError:
    return invalid(f"The device's {fault}.", f"DEVICE_AUTH_{code}")
