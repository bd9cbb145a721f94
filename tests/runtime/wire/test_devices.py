import json
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from doctor.runtime.wire.devices import read_connect, signed, to_base64, verify
from doctor.runtime.wire.errors import GatewayError

# Requests whose signatures OpenClaw 2026.9.5 accepted.
VECTORS = json.loads((Path(__file__).parents[3] / "fixtures/nodes/signatures.json").read_text())
CHALLENGE, CONNECT = VECTORS["node"]["challenge"], VECTORS["node"]["connect"]


@pytest.mark.parametrize("role", VECTORS)
def test_a_signature_that_openclaw_accepted_holds(role):
    assert verify(read_connect(VECTORS[role]["connect"]), VECTORS[role]["challenge"]) is None


def test_the_older_form_of_signature_holds():
    key = Ed25519PrivateKey.generate()
    device = signed(CONNECT, key, CHALLENGE)["device"]
    text = f"v2|{device['id']}|node-host|node|node||{CHALLENGE['ts']}|test-token|{device['nonce']}"
    device["signature"] = to_base64(key.sign(text.encode()))

    assert verify(read_connect(CONNECT | {"device": device}), CHALLENGE) is None


def device_with(**fields):
    return {"device": CONNECT["device"] | fields}


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"role": "operator"}, "SIGNATURE_INVALID"),
        ({"auth": {"token": "another\ud800"}}, "SIGNATURE_INVALID"),
        (device_with(signature="ü"), "SIGNATURE_INVALID"),
        (device_with(publicKey="AAAA"), "PUBLIC_KEY_INVALID"),
        (device_with(nonce=""), "NONCE_REQUIRED"),
        (device_with(signedAt=CHALLENGE["ts"] + 120_001), "SIGNATURE_EXPIRED"),
    ],
)
def test_any_change_to_a_signed_request_is_refused(change, code):
    with pytest.raises(GatewayError) as refusal:
        verify(read_connect(CONNECT | change), CHALLENGE)

    assert refusal.value.details["code"] == f"DEVICE_AUTH_{code}"
