"""Defines edits of the merged config's values, independent of files and formats.

A new value is plain data, in which a `Setting` stands for a copy of that setting as it is written,
and a `Changed` for a value that replaces one. Both take the setting's comments along.
Edits inside a copied setting are made first, so the copy has them.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from doctor.config.tree import KeyPath, Setting


class Changed(NamedTuple):
    old: Setting
    value: Any


class Put(NamedTuple):
    """Set a key, creating the objects above it. An index past the end of a list appends."""

    path: KeyPath
    value: Any
    first: bool = False


class Remove(NamedTuple):
    setting: Setting
    # The setting that takes its place and its comments. Without one they stay where they are.
    replaced_by: KeyPath | None = None
    # Its meaning is kept elsewhere, so it is no loss to report.
    is_redundant: bool = False


class Rewrite(NamedTuple):
    """Change a scalar. An item of a list may become several."""

    setting: Setting
    values: tuple[Any, ...]


Edit = Put | Remove | Rewrite

# When several files change, stages reach the disk in order, and each leaves a safe config.
Stages = list[list[Edit]]


def plain(value: Any) -> Any:
    """A new value as plain data, with variables left as written."""
    if isinstance(value, Setting):
        return value.written
    return map_parts(value.value if isinstance(value, Changed) else value, plain)


def canonical(value: Any) -> str:
    """Text to compare values by. Unlike `==`, it tells true from 1, and takes NaN for itself."""
    return json.dumps(value, sort_keys=True, default=str)


def map_parts(value: Any, change: Callable[[Any], Any]) -> Any:
    """A new value with `change` applied to each part directly inside it."""
    if isinstance(value, Changed):
        return Changed(value.old, map_parts(value.value, change))
    if isinstance(value, dict):
        return {key: change(member) for key, member in value.items()}
    return list(map(change, value)) if isinstance(value, list) else value


def source_of(value: Any) -> Setting | None:
    """The setting that a new value copies or replaces."""
    if isinstance(value, Changed):
        return value.old
    return value if isinstance(value, Setting) else None


def parts(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """A new value and all within it, each with its path. A copied setting is one part."""
    yield path, value
    content = value.value if isinstance(value, Changed) else value
    if isinstance(content, dict | list):
        for key, member in content.items() if isinstance(content, dict) else enumerate(content):
            yield from parts(member, (*path, key))


def first_missing(root: Setting, path: KeyPath) -> KeyPath:
    """The start of a path, up to the first key that leads to no existing container."""
    setting = root
    for depth, key in enumerate(path[:-1], 1):
        setting /= key
        if setting.kind != ("array" if isinstance(path[depth], int) else "object"):
            return path[:depth]
    return path


def new_members(root: Setting, edits: Iterable[Edit]) -> dict[KeyPath, Any]:
    """The values that the edits add to existing objects, with puts under one new key joined."""
    added: dict[KeyPath, Any] = {}
    for put in (edit for edit in edits if isinstance(edit, Put)):
        top = first_missing(root, put.path)
        *outer, last = (top, *put.path[len(top) :])
        holder: Any = added
        for key in outer:
            holder = holder.setdefault(key, {})
        holder[last] = put.value
    return added


class Replacements:
    """Finds the removed setting whose place a new key takes, or stands beside."""

    def __init__(self, edits: Iterable[Edit]) -> None:
        self._by_prefix: dict[KeyPath, Setting] = {}
        for edit in edits:
            if isinstance(edit, Remove) and edit.replaced_by:
                for length in range(len(edit.replaced_by)):
                    self._by_prefix.setdefault(edit.replaced_by[: length + 1], edit.setting)

    def of(self, path: KeyPath) -> Setting | None:
        return self._by_prefix.get(path)

    def near(self, path: KeyPath) -> Setting | None:
        return self.of(path) or self.of(path[:-1])
