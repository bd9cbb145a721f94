"""Mistakes that our gateway and OpenClaw's must both refuse, with the same codes."""

from collections.abc import Callable
from typing import NamedTuple

import pytest

from doctor.runtime.wire.client import connect
from doctor.runtime.wire.errors import GatewayError
from tests.support.nodes import SCOPES, SimulatedNode


class Refusal(NamedTuple):
    name: str
    attempt: Callable
    code: str
    detail: str

    async def check(self, gateway):
        with pytest.raises(GatewayError) as refusal:
            await self.attempt(gateway)
        assert (refusal.value.code, refusal.value.details["code"]) == (self.code, self.detail)


def greeting_with(*, token=None, challenge=lambda real: {}, device=None, **fields):
    """A new node's `connect`, signed for a changed challenge or changed after signing."""

    async def attempt(gateway):
        def greeting(real):
            params = SimulatedNode().greeting(token=token or gateway.token)(real | challenge(real))
            return params | {"device": params["device"] | (device or {})} | fields

        async with connect(gateway.url, greeting):
            pass

    return attempt


async def without_a_device(gateway):
    def greeting(challenge):
        params = SimulatedNode().greeting(token=gateway.token)(challenge)
        return {key: value for key, value in params.items() if key != "device"}

    async with connect(gateway.url, greeting):
        pass


async def unapproved(gateway):
    refusal = await SimulatedNode().refusal(gateway)
    async with gateway.operator(SCOPES) as operator:
        await operator.call("device.pair.reject", {"requestId": refusal.details["requestId"]})
    raise refusal


async def revoked(gateway):
    async with (
        SimulatedNode().paired(gateway, approve=False) as node,
        gateway.operator(SCOPES) as operator,
    ):
        await operator.call("node.pair.remove", {"nodeId": node.id})
        await node.client.closed()
    raise await node.refusal(gateway, deviceToken=node.client.hello["auth"]["deviceToken"])


async def without_the_scope(gateway):
    async with gateway.operator(["operator.write"]) as operator:
        await operator.call("device.pair.list", {})


def _invalid(name, attempt, detail):
    return Refusal(name, attempt, "INVALID_REQUEST", detail)


REFUSALS = (
    _invalid("wrong token", greeting_with(token="wrong"), "AUTH_TOKEN_MISMATCH"),
    _invalid(
        "replayed",
        greeting_with(challenge=lambda real: {"nonce": "of-an-earlier-connection"}),
        "DEVICE_AUTH_NONCE_MISMATCH",
    ),
    _invalid(
        "expired",
        greeting_with(challenge=lambda real: {"ts": real["ts"] - 200_000}),
        "DEVICE_AUTH_SIGNATURE_EXPIRED",
    ),
    _invalid(
        "not what was signed",
        greeting_with(scopes=["operator.admin"]),
        "DEVICE_AUTH_SIGNATURE_INVALID",
    ),
    _invalid(
        "another's id", greeting_with(device={"id": "0" * 64}), "DEVICE_AUTH_DEVICE_ID_MISMATCH"
    ),
    Refusal("no device", without_a_device, "NOT_PAIRED", "DEVICE_IDENTITY_REQUIRED"),
    Refusal("unapproved", unapproved, "NOT_PAIRED", "PAIRING_REQUIRED"),
    _invalid("revoked", revoked, "AUTH_DEVICE_TOKEN_MISMATCH"),
    Refusal("missing scope", without_the_scope, "FORBIDDEN", "MISSING_SCOPE"),
)
