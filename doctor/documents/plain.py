"""Reads plain JSON values whose shape is not known."""

from typing import Any


def field(value: Any, *keys: str) -> Any:
    """A value deep in JSON of any shape, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
