"""Classifies addresses as loopback, private or public, and checks gateway URLs."""

from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

from doctor.runtime.wire.errors import Unreachable

# Named one by one: `is_global` is also false for 0.0.0.0 and for tunnels across the internet.
_PRIVATE_NETWORKS = tuple(
    map(
        ip_network,
        (
            *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"),
            *("169.254.0.0/16", "fe80::/10"),
            "100.64.0.0/10",  # Where Tailscale and similar VPNs put their machines.
        ),
    )
)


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
    if parts.scheme == "ws" and not is_private(host):
        raise Unreachable(
            "Plain ws:// would expose the token. Use wss://, or a loopback or private address."
        )


def is_private(host: str) -> bool:
    """A name could lead anywhere, so none but `localhost` counts, and none is looked up."""
    try:
        address = ip_address(host)
    except ValueError:
        return is_loopback(host)
    return address.is_loopback or any(address in network for network in _PRIVATE_NETWORKS)
