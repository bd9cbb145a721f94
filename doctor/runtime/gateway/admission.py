"""Who gets in: the page's origin, the protocol version, the token, and not too many guesses."""

import hmac
import time
from collections import deque
from collections.abc import Callable
from urllib.parse import urlsplit

from doctor.runtime.gateway.methods import SCOPES, Identity
from doctor.runtime.wire.addresses import is_loopback
from doctor.runtime.wire.errors import INVALID_REQUEST, GatewayError, invalid
from doctor.runtime.wire.frames import PROTOCOL, Json
from doctor.runtime.wire.params import Params

MAX_TOKEN_LENGTH = 4096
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


class Admission:
    """Judges `connect` requests."""

    def __init__(self, token: str) -> None:
        self._token = token
        self._attempts = Attempts()

    def admit(self, params: Params, challenge: Json, address: str) -> Identity:
        _check_protocol(params)
        if params.optional_text("role") not in (None, "operator"):
            raise invalid("This gateway admits operators only.", "WRONG_ROLE")
        client = params.section("client")
        name = client.optional_text("displayName") or client.text("id")
        scopes = SCOPES.intersection(params.texts("scopes") or ())
        self._check_token(params.section("auth").optional_text("token", MAX_TOKEN_LENGTH), address)
        return Identity("operator", scopes, name)

    def _check_token(self, token: str | None, address: str) -> None:
        self._attempts.check(address)
        if not token:
            raise invalid("The gateway needs a token.", "AUTH_TOKEN_MISSING")
        if not hmac.compare_digest(_bytes(token), _bytes(self._token)):
            self._attempts.fail(address)
            raise invalid("The token is not this gateway's.", "AUTH_TOKEN_MISMATCH")


def _check_protocol(params: Params) -> None:
    least, most = (params.integer(key, 0, 2**31) for key in ("minProtocol", "maxProtocol"))
    if not least <= PROTOCOL <= most:
        details = {"code": "PROTOCOL_MISMATCH", "expectedProtocol": PROTOCOL}
        raise GatewayError(INVALID_REQUEST, f"This gateway speaks protocol {PROTOCOL}.", details)


def _bytes(token: str) -> bytes:
    return token.encode(errors="surrogatepass")
