"""Turns a migrated config into the edits that the JavaScript hook applies."""

from collections.abc import Iterator
from typing import Any

from doctor.config.tree import KeyPath, Setting
from doctor.editing.edits import Changed, parts, source_of

Patch = list[dict[str, Any]]


def patch(setting: Setting, value: Any) -> Patch:
    """Each edit sets, removes or splices at a `path`. `value` is one of a revision's `values`."""
    return list(_edits(setting, [value]))


def _edits(setting: Setting, values: list[Any]) -> Iterator[dict[str, Any]]:
    if values == [setting]:
        return
    is_edited = len(values) == 1 and isinstance(values[0], Changed) and values[0].old is setting
    content = values[0].value if is_edited else None
    if isinstance(content, dict) and setting.kind == "object":
        for key in setting.children | content:
            yield from _edits(setting / key, [content[key]] if key in content else [])
    elif isinstance(content, list) and setting.items:
        # From the end backwards, so that one edit does not move the items of the next.
        for item, group in reversed(_by_item(setting, content).items()):
            yield from _edits(item, group)
    else:
        yield _edit(setting.path, values)


def _by_item(setting: Setting, values: list[Any]) -> dict[Setting, list[Any]]:
    groups: dict[Setting, list[Any]] = {item: [] for item in setting.items}
    current = setting / 0
    for value in values:
        source = source_of(value)
        if source and source in groups and source.path > current.path:
            current = source
        groups[current].append(value)
    return groups


def _edit(path: KeyPath, values: list[Any]) -> dict[str, Any]:
    """One edit. A moved value may be a secret, so the edit names where to copy it from."""
    copies = [
        {"to": to, "from": part.path} for to, part in parts(values) if isinstance(part, Setting)
    ]
    return {"path": path, "values": _without_copies(values)} | (
        {"copies": copies} if copies else {}
    )


def _without_copies(value: Any) -> Any:
    if isinstance(value, Changed):
        return _without_copies(value.value)
    if isinstance(value, dict):
        return {key: _without_copies(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_without_copies, value))
    return None if isinstance(value, Setting) else value
