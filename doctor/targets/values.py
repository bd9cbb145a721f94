"""Plain JSON values, and paths into them."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from doctor.config.tree import KeyPath as KeyPath

# `$${NAME}` is an escape, and no reference.
REFERENCE = re.compile(r"(?<!\$)\$\{([A-Z_][A-Z0-9_]*)\}")


def at(value: Any, *path: str | int, default: Any = None) -> Any:
    for key in path:
        in_list = isinstance(value, list) and isinstance(key, int) and key < len(value)
        if not (in_list or (isinstance(value, dict) and key in value)):
            return default
        value = value[key]
    return value


def object_at(value: Any, *path: str | int) -> dict[str, Any]:
    found = at(value, *path)
    return found if isinstance(found, dict) else {}


def texts_at(value: Any, *path: str | int) -> list[str]:
    found = at(value, *path)
    return [item for item in found if isinstance(item, str)] if isinstance(found, list) else []


def leaves(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Every scalar, with its path."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from leaves(child, (*path, key))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from leaves(child, (*path, index))
    else:
        yield path, value


def map_text(value: Any, change: Callable[[str], Any], keys: bool = False) -> Any:
    """A copy with every string changed, and with `keys` every key."""
    if isinstance(value, dict):
        return {change(k) if keys else k: map_text(v, change, keys) for k, v in value.items()}
    if isinstance(value, list):
        return [map_text(item, change, keys) for item in value]
    return change(value) if isinstance(value, str) else value
