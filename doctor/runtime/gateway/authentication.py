"""Authenticates `connect` requests: origin, protocol, token, device key and rate limit."""

import hmac
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlsplit

from doctor.encoding import encode
from doctor.runtime.fleet.fleet import Fleet
from doctor.runtime.fleet.pairings import Node, Pairing
from doctor.runtime.gateway.discovery import join_token
from doctor.runtime.web.passes import Passes
from doctor.runtime.wire import devices
from doctor.runtime.wire.addresses import is_loopback
from doctor.runtime.wire.callers import SCOPES, Identity
from doctor.runtime.wire.errors import INVALID_REQUEST, NOT_PAIRED, GatewayError, invalid
from doctor.runtime.wire.frames import PROTOCOL, Json
from doctor.runtime.wire.node_commands import EXTENSION
from doctor.runtime.wire.schema import Schema, integer, text

MAX_FAILURES = 10
FAILURE_SECONDS = 60

_PROTOCOLS = Schema(minProtocol=integer(0, 2**31), maxProtocol=integer(0, 2**31))


def origin_allowed(origin: str | None, own_origin: str) -> bool:
    """Whether the origin is absent, as from a program, or our own page on loopback.

    Matching the Host header is not enough, since any site can point its name at 127.0.0.1.
    """
    if origin is None:
        return True
    try:
        return origin == own_origin and is_loopback(urlsplit(origin).hostname or "")
    except ValueError:
        return False


class Attempts:
    """Recent failures by address. Past the limit even the right token waits, or guessing pays."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        # Ordered by latest failure, so that expired addresses are always at the front.
        self._failures: dict[str, deque[float]] = {}

    def check(self, address: str) -> None:
        failures = self._failures.get(address, ())
        if len(failures) < MAX_FAILURES:
            return
        wait = min(failures) + FAILURE_SECONDS - self._clock()
        if wait > 0:
            message = f"Too many failed attempts. Try again in {wait:.0f} s."
            details = {"code": "AUTH_RATE_LIMITED"}
            raise GatewayError(INVALID_REQUEST, message, details, retry_after=wait)

    def fail(self, address: str) -> None:
        now = self._clock()
        failures = self._failures.pop(address, None) or deque(maxlen=MAX_FAILURES)
        failures.append(now)
        self._failures[address] = failures
        while self._failures[oldest := next(iter(self._failures))][-1] < now - FAILURE_SECONDS:
            del self._failures[oldest]


class Admitted(NamedTuple):
    identity: Identity
    # A node's. An operator has none.
    pairing: Pairing | None = None
    # An operator's, if it came with a pass or a link.
    browser_pass: str | None = None
    # Whether a node speaks our extension of the protocol.
    extended: bool = False


class Authenticator:
    """Judges `connect` requests. Without `passes`, none is accepted."""

    def __init__(self, token: str, fleet: Fleet, passes: Passes | None = None) -> None:
        self._passes = passes
        self._token = token
        self._fleet = fleet
        self._attempts = Attempts()

    def admit(self, request: object, challenge: Json, address: str) -> Admitted:
        _check_protocol(request)
        params = devices.read_connect(request)
        role = params["role"] or "operator"
        if role not in ("operator", "node"):
            raise invalid("This gateway admits operators and nodes only.", "WRONG_ROLE")
        client = params["client"]
        name = client["displayName"] or Schema(id=text()).read(client)["id"]
        if params["device"]:
            devices.verify(params, challenge)
        if role == "node":
            pairing, extended = (
                self._pair(params, name, address),
                EXTENSION in (params["caps"] or ()),
            )
            return Admitted(Identity(role, frozenset(), name), pairing, extended=extended)
        scopes = SCOPES.intersection(params["scopes"] or ())
        token = params["auth"]["token"]
        # A lockout comes first, so that it spends no link.
        self._attempts.check(address)
        browser_pass = self._passes.redeem(token) if self._passes and token else None
        if browser_pass is None:
            self._check_token(token, address, lambda given: _same(given, self._token))
        return Admitted(Identity(role, scopes, name), browser_pass=browser_pass)

    def _pair(self, params: Json, name: str, address: str) -> Pairing:
        node, auth = _node_in(params, name), params["auth"]
        token, own = auth["token"], auth["deviceToken"]
        known = self._fleet.pairings.current().get(node.id)
        # Only the key's holder gets this far, so a lockout has nothing to protect here.
        if not (known and any(_same(each, known.token) for each in (token, own) if each)):
            if own and not token:
                message = "This device is not paired with the gateway, or no longer."
                raise invalid(message, "AUTH_DEVICE_TOKEN_MISMATCH")
            self._check_token(token, address, self._lets_nodes_ask)
        return self._fleet.approvals.sign_in(node, address)

    def _lets_nodes_ask(self, token: str) -> bool:
        return _same(token, join_token(self._token)) or _same(token, self._token)

    def _check_token(self, token: str | None, address: str, valid: Callable[[str], bool]) -> None:
        self._attempts.check(address)
        if not token:
            raise invalid("The gateway needs a token.", "AUTH_TOKEN_MISSING")
        if not valid(token):
            self._attempts.fail(address)
            raise invalid("The token is not this gateway's.", "AUTH_TOKEN_MISMATCH")


def _node_in(params: Json, name: str) -> Node:
    client, device = params["client"], params["device"]
    if not device:
        details = {"code": "DEVICE_IDENTITY_REQUIRED"}
        raise GatewayError(NOT_PAIRED, "A node must sign in with its device key.", details)
    return Node(
        device["id"],
        device["publicKey"],
        name,
        client["platform"] or "",
        client["version"] or "",
        frozenset(params["commands"] or ()),
    )


def _check_protocol(request: object) -> None:
    least, most = _PROTOCOLS.read(request).values()
    if not least <= PROTOCOL <= most:
        details = {"code": "PROTOCOL_MISMATCH", "expectedProtocol": PROTOCOL}
        raise GatewayError(INVALID_REQUEST, f"This gateway speaks protocol {PROTOCOL}.", details)


def _same(given: str, expected: str) -> bool:
    given_bytes, expected_bytes = (encode(t, exact=True) for t in (given, expected))
    return hmac.compare_digest(given_bytes, expected_bytes)
