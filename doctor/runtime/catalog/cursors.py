"""Opaque cursors: a few values in one word that is safe in a shell and a URL."""

import base64
import json

from doctor.runtime.catalog.errors import bad_cursor


def pack(*values: str | int | None) -> str:
    text = json.dumps(values, separators=(",", ":"))
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def unpack(cursor: str) -> object:
    try:
        return json.loads(base64.urlsafe_b64decode(cursor + "=="))
    except (ValueError, RecursionError):
        raise bad_cursor() from None
