"""Checks `--listen`, which needs TLS unless the address is on a private network."""

import ssl
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from doctor.findings import CannotRun, Code, Location, Severity
from doctor.runtime.wire.addresses import is_private

UNSAFE_LISTEN = Code(
    "gateway.unsafe-listen", Severity.ERROR, "--listen is malformed, or would expose the token."
)
BAD_CERTIFICATE = Code(
    "gateway.certificate", Severity.ERROR, "The TLS certificate or its key cannot be used."
)

DEFAULT_PORT = 18878
MIN_TOKEN_LENGTH = 16


class Listener(NamedTuple):
    host: str
    port: int
    tls: ssl.SSLContext | None


def plan_listener(
    listen: str, token: str | None, certificate: Path | None, key: Path | None
) -> Listener:
    """Check and describe the listener. `token` is None for the generated one."""
    host, port = _address(listen)
    if certificate is None and not is_private(host):
        message = f"Without TLS, listening on {host} could show tokens and sessions to anyone."
        hint = "Add --tls-cert and --tls-key, or name this machine's address on a private network."
        raise CannotRun(UNSAFE_LISTEN.at(None, message, hint))
    if token is not None and len(token) < MIN_TOKEN_LENGTH:
        message = f"With --listen, the token needs at least {MIN_TOKEN_LENGTH} characters."
        raise CannotRun(UNSAFE_LISTEN.at(None, message, "Give none, and one is generated."))
    return Listener(host, port, _tls(certificate, key) if certificate else None)


def _address(listen: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{listen}")
        if parts.netloc == listen and parts.username is None:
            port = DEFAULT_PORT if parts.port is None else parts.port
            return str(ip_address(parts.hostname or "")), port
    except ValueError:
        pass
    message = "--listen takes an IP address of this machine, and optionally a port."
    hint = "For example 192.168.1.5, 0.0.0.0:8443 or [fd00::5]:8443."
    raise CannotRun(UNSAFE_LISTEN.at(None, message, hint))


def _tls(certificate: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # Without a password, OpenSSL would stop to ask for one.
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        cause = "" if isinstance(error, ssl.SSLError) else f": {error.strerror}"
        message = f"The certificate or its key cannot be loaded{cause}."
        hint = "Both must be PEM files, and the key must be this certificate's and unencrypted."
        raise CannotRun(BAD_CERTIFICATE.at(Location(str(certificate)), message, hint)) from None
    return context
