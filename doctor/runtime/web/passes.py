"""Passes: stand-ins for the gateway's token that expire.

Links end up in logs and in browsers' histories, so they carry a pass and never the token. A pass is
its expiry, signed with the token. So it outlives a restart, and a new token voids it.
"""

import base64
import hmac
import re

LINK_SECONDS = 15 * 60
BROWSER_SECONDS = 24 * 60 * 60

_FORM = re.compile(r"v1\.([0-9]{1,12})\.[A-Za-z0-9_-]{43}")


def make_pass(token: str, expires: float) -> str:
    claim = f"v1.{int(expires)}"
    signature = hmac.digest(token.encode(errors="surrogatepass"), claim.encode(), "sha256")
    return f"{claim}.{base64.urlsafe_b64encode(signature).decode().rstrip('=')}"


def is_valid_pass(presented: str, token: str, now: float) -> bool:
    form = _FORM.fullmatch(presented)
    if form is None or (expires := int(form[1])) <= now:
        return False
    return hmac.compare_digest(presented, make_pass(token, expires))


def signed_in_link(gateway_url: str, token: str, now: float) -> str:
    """The pass is in the fragment, which a browser sends to no server."""
    return f"http{gateway_url.removeprefix('ws')}/#pass={make_pass(token, now + LINK_SECONDS)}"
