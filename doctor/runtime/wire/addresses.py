"""Where a token may be sent, and which pages may connect."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from doctor.runtime.wire.errors import Unreachable


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_url(url: str) -> None:
    """Refuse a URL that is not a gateway's, or that would show the token to the internet."""
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in ("ws", "wss"):
        raise Unreachable("A gateway's URL looks like ws://127.0.0.1:PORT or wss://HOST.")
    if parts.scheme == "ws" and not _is_private(host):
        raise Unreachable(
            "Plain ws:// would expose the token. Use wss://, or a loopback or private address."
        )


def _is_private(host: str) -> bool:
    try:
        return not ip_address(host).is_global
    except ValueError:
        return is_loopback(host)
