"""Edits to the merged config, which know nothing of files or formats."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from doctor.config.tree import KeyPath, Setting


class Put(NamedTuple):
    """Set a key, creating the objects above it. A Setting as value is copied as it is written."""

    path: KeyPath
    value: Any
    # The setting whose comments this one takes, if not the one copied.
    succeeds: Setting | None = None
    first: bool = False


class Remove(NamedTuple):
    setting: Setting
    # Where its comments go. Without an heir they stay in its place.
    heir: KeyPath | None = None


class Rewrite(NamedTuple):
    """Change a scalar. An item of a list may become several."""

    setting: Setting
    values: tuple[Any, ...]


Edit = Put | Remove | Rewrite

# When several files change, stages reach the disk in order, and each leaves a safe config.
Stages = list[list[Edit]]


def intended_value(root: Setting, edits: Iterable[Edit]) -> Any:
    """What the config must say once the edits are made, with variables left as written."""
    replaced: dict[Setting, tuple[Any, ...]] = {}
    puts = []
    for edit in edits:
        if isinstance(edit, Put):
            puts.append(edit)
        else:
            replaced[edit.setting] = edit.values if isinstance(edit, Rewrite) else ()

    def values(setting: Setting) -> tuple[Any, ...]:
        if setting in replaced:
            return replaced[setting]
        if setting.kind == "object":
            return ({child.key: value for child in setting.members for value in values(child)},)
        if setting.kind == "array":
            return ([value for item in setting.items for value in values(item)],)
        return (setting.written,)

    (result,) = values(root)
    for put in puts:
        parent = result
        for key in put.path[:-1]:
            if not isinstance(parent.get(key), dict):
                parent[key] = {}
            parent = parent[key]
        parent[put.path[-1]] = put.value.written if isinstance(put.value, Setting) else put.value
    return result
