"""Traces each part of an edited config back to the setting that it came from."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from doctor.config.tree import KeyPath, Setting
from doctor.editing.edits import (
    Changed,
    Edit,
    Put,
    Replacements,
    Rewrite,
    map_parts,
    new_members,
    source_of,
)


def edited(root: Setting, edits: Sequence[Edit]) -> Any:
    """The config once the edits are made. What they leave alone is its own `Setting`."""
    replaced = {
        edit.setting: edit.values if isinstance(edit, Rewrite) else ()
        for edit in edits
        if not isinstance(edit, Put)
    }
    added: defaultdict[KeyPath, dict[str | int, Any]] = defaultdict(dict)
    replacements, tops = Replacements(edits), new_members(root, edits)
    for path, value in tops.items():
        added[path[:-1]][path[-1]] = _coming_from(replacements.near(path), value)
    paths = (*tops, *(setting.path for setting in replaced))
    touched = {path[:length] for path in paths for length in range(len(path))}

    def values(setting: Setting) -> list[Any]:
        if setting in replaced:
            return [_coming_from(setting, value) for value in replaced[setting]]
        if setting.path not in touched:
            return [setting]
        if setting.kind == "array":
            items = [value for item in setting.items for value in values(item)]
            return [Changed(setting, [*items, *added[setting.path].values()])]
        members = {each.path[-1]: value for each in setting.members for value in values(each)}
        return [Changed(setting, members | added[setting.path])]

    return values(root)[0]


def origin(config: Any, path: KeyPath) -> Setting:
    """The setting that a path of the edited config came from, or else the nearest one above."""
    found = (source_of(_part(config, path[:length])) for length in range(len(path), -1, -1))
    return next(filter(None, found))


def through(earlier: Any, value: Any) -> Any:
    """Restate a value made from the result of `earlier` in terms of what that was made from."""
    if isinstance(value, Setting):
        return _part(earlier, value.path)
    if isinstance(value, Changed):
        return Changed(origin(earlier, value.old.path), through(earlier, value.value))
    return map_parts(value, lambda part: through(earlier, part))


def _part(value: Any, path: KeyPath) -> Any:
    for key in path:
        content = value.value if isinstance(value, Changed) else value
        value = content / key if isinstance(content, Setting) else content[key]
    return value


def _coming_from(setting: Setting | None, value: Any) -> Any:
    return Changed(setting, value) if setting and not source_of(value) else value
