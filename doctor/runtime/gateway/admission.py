"""Who gets in: the page's origin, the protocol, a token, a node's key, and few guesses."""

import hmac
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlsplit

from doctor.runtime.gateway.discovery import join_token
from doctor.runtime.gateway.fleet import Fleet
from doctor.runtime.gateway.methods import SCOPES, Identity
from doctor.runtime.gateway.pairings import Node, Pairing
from doctor.runtime.web.passes import is_valid_pass
from doctor.runtime.wire import devices
from doctor.runtime.wire.addresses import is_loopback
from doctor.runtime.wire.errors import INVALID_REQUEST, NOT_PAIRED, GatewayError, invalid
from doctor.runtime.wire.frames import MAX_TOKEN_LENGTH, PROTOCOL, Json
from doctor.runtime.wire.params import Params

MAX_FAILURES = 10
FAILURE_SECONDS = 60


def origin_allowed(origin: str | None, own_origin: str) -> bool:
    """Programs send no origin. A browser must be on our own page, under a loopback name.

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


class Admission:
    """Judges `connect` requests."""

    def __init__(self, token: str, fleet: Fleet) -> None:
        self._token = token
        self._fleet = fleet
        self._attempts = Attempts()

    def admit(self, params: Params, challenge: Json, address: str) -> Admitted:
        _check_protocol(params)
        role = params.optional_text("role") or "operator"
        if role not in ("operator", "node"):
            raise invalid("This gateway admits operators and nodes only.", "WRONG_ROLE")
        client = params.section("client")
        name = client.optional_text("displayName") or client.text("id")
        if params.section("device"):
            devices.verify(params, challenge)
        if role == "node":
            return Admitted(Identity(role, frozenset(), name), self._pair(params, name, address))
        scopes = SCOPES.intersection(params.texts("scopes") or ())
        token = params.section("auth").optional_text("token", MAX_TOKEN_LENGTH)
        self._check_token(token, address, lambda given: self._is_operators(given, address))
        return Admitted(Identity(role, scopes, name))

    def _pair(self, params: Params, name: str, address: str) -> Pairing:
        node, auth = _node_in(params, name), params.section("auth")
        token, own = (auth.optional_text(key, MAX_TOKEN_LENGTH) for key in ("token", "deviceToken"))
        known = self._fleet.pairings.current().get(node.id)
        # Only the key's holder gets this far, so a lockout has nothing to protect here.
        if not (known and any(_same(each, known.token) for each in (token, own) if each)):
            if own and not token:
                message = "This device is not paired with the gateway, or no longer."
                raise invalid(message, "AUTH_DEVICE_TOKEN_MISMATCH")
            self._check_token(token, address, self._lets_nodes_ask)
        return self._fleet.arrive(node, address)

    def _is_operators(self, token: str, address: str) -> bool:
        # The page is served on loopback only, so a link that leaks is of no use elsewhere.
        has_pass = is_loopback(address) and is_valid_pass(token, self._token, time.time())
        return has_pass or _same(token, self._token)

    def _lets_nodes_ask(self, token: str) -> bool:
        return _same(token, join_token(self._token)) or _same(token, self._token)

    def _check_token(self, token: str | None, address: str, valid: Callable[[str], bool]) -> None:
        self._attempts.check(address)
        if not token:
            raise invalid("The gateway needs a token.", "AUTH_TOKEN_MISSING")
        if not valid(token):
            self._attempts.fail(address)
            raise invalid("The token is not this gateway's.", "AUTH_TOKEN_MISMATCH")


def _node_in(params: Params, name: str) -> Node:
    client, device = params.section("client"), params.section("device")
    if not device:
        details = {"code": "DEVICE_IDENTITY_REQUIRED"}
        raise GatewayError(NOT_PAIRED, "A node must sign in with its device key.", details)
    return Node(
        device.text("id"),
        device.text("publicKey"),
        name,
        client.optional_text("platform") or "",
        client.optional_text("version") or "",
        frozenset(params.texts("commands") or ()),
    )


def _check_protocol(params: Params) -> None:
    least, most = (params.integer(key, 0, 2**31) for key in ("minProtocol", "maxProtocol"))
    if not least <= PROTOCOL <= most:
        details = {"code": "PROTOCOL_MISMATCH", "expectedProtocol": PROTOCOL}
        raise GatewayError(INVALID_REQUEST, f"This gateway speaks protocol {PROTOCOL}.", details)


def _same(given: str, expected: str) -> bool:
    given_bytes, expected_bytes = (t.encode(errors="surrogatepass") for t in (given, expected))
    return hmac.compare_digest(given_bytes, expected_bytes)
