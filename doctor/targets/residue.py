"""Takes out of doctor's result what describes only the scratch machine or that run."""

import copy
import re
from typing import Any

from doctor.targets.values import at, leaves, map_text, object_at, texts_at

_ABSENT: Any = object()
_STAMPS = ("lastTouchedVersion", "lastTouchedAt")


def without_residue(before: dict[str, Any], result: dict[str, Any]) -> dict[str, Any]:
    after = _with_old_profile_ids(before, result)

    def undo(*path: str) -> None:
        _undo(before, after, path)

    for key in list(object_at(after, "wizard")):
        if key.startswith("lastRun"):
            undo("wizard", key)
    for key in _STAMPS:
        if key in object_at(after, "meta"):
            undo("meta", key)
    # It switches off each skill whose programs the machine lacks.
    for name, skill in list(object_at(after, "skills", "entries").items()):
        if at(skill, "enabled") is False:
            undo("skills", "entries", name, "enabled")
    if at(after, "agents", "entries") == {"main": {}} and not at(before, "agents", "list"):
        undo("agents", "entries")
    token = at(after, "gateway", "auth", "token")
    if isinstance(token, str) and all(token != value for _, value in leaves(before)):
        undo("gateway", "auth", "token")
        undo("gateway", "auth", "mode")
    switched_on = _switched_on(before, after)
    for name in switched_on:
        undo("plugins", "entries", name, "enabled")
    was, allowed = (texts_at(config, "plugins", "allow") for config in (before, after))
    # With a name gone from the list, a new one may be that plugin's new name.
    renamed = switched_on if set(was) - set(allowed) else []
    added = {*switched_on, *object_at(after, "channels")} - {*was, *renamed}
    if was and added & set(allowed):
        after["plugins"]["allow"] = [name for name in allowed if name not in added]
    for name, channel in list(object_at(after, "channels").items()):
        is_new = at(before, "channels", name, "enabled") is None and at(channel, "enabled") is True
        if is_new and at(before, name, "enabled") is None and at(before, "web", "enabled") is None:
            undo("channels", name, "enabled")
    # Markers say how to read what was migrated. If nothing was, the config means what it did.
    unmarked = copy.deepcopy(after)
    _undo(before, unmarked, ("meta", "migrations"))
    return unmarked if unmarked == before else after


def _with_old_profile_ids(before: Any, after: Any) -> dict[str, Any]:
    """A copy in which logins keep their ids.

    Doctor renames one in the config and the credential store together. If the config took the new
    id alone, the real doctor would give the stored login another, and the two would part.
    """
    was, now = _profile_ids(before), _profile_ids(after)
    earlier = {
        name: former
        for name in now - was
        for former in sorted(was - now, key=len)
        if re.fullmatch(rf"[^:]+:(?:\w+-)?{re.escape(former.partition(':')[2])}", name)
    }

    def restored(text: str) -> str:
        model, mark, name = text.partition("@") if "/" in text else ("", "", text)
        return model + mark + earlier.get(name, name)

    result: dict[str, Any] = map_text(after, restored, keys=True)
    return result


def _profile_ids(config: Any) -> set[str]:
    ordered = (name for _, name in leaves(object_at(config, "auth", "order")))
    return {*object_at(config, "auth", "profiles"), *(n for n in ordered if isinstance(n, str))}


def _switched_on(before: Any, after: Any) -> list[str]:
    """Plugins that doctor enabled because the config uses them, as a Gateway does at each start."""
    old, new = (object_at(config, "plugins", "entries") for config in (before, after))
    # An entry that is gone may have been renamed, and its switch with it.
    if any(at(entry, "enabled") is True for name, entry in old.items() if name not in new):
        return []
    return [
        name
        for name, entry in new.items()
        if at(entry, "enabled") is True
        and "enabled" not in object_at(old, name)
        and entry == object_at(old, name) | {"enabled": True}
    ]


def _undo(before: Any, after: Any, path: tuple[str, ...]) -> None:
    """Give a setting its earlier value, or remove it and the objects that were made for it."""
    *holder, key = path
    section, earlier = object_at(after, *holder), at(before, *path, default=_ABSENT)
    if earlier is not _ABSENT:
        section[key] = earlier
        return
    section.pop(key, None)
    if holder and not section and at(before, *holder, default=_ABSENT) is _ABSENT:
        _undo(before, after, tuple(holder))
