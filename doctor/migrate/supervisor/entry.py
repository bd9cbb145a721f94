"""Moves the legacy entry to `codex.config.supervision`."""

from collections.abc import Iterator

from doctor.config.load import Config
from doctor.config.plugins import LEGACY, POLICIES, Plugins, naming
from doctor.config.tree import Setting
from doctor.editing.edits import Changed, Edit, Put, Remove
from doctor.findings import Finding
from doctor.migrate import notes
from doctor.migrate.supervisor.legacy import gains_endpoints, legacy_entry, was_running

_TYPES = {"endpoints": list, **dict.fromkeys(POLICIES, bool)}


def write_supervision(config: Config) -> Iterator[Edit | Finding]:
    plugins = config.plugins
    entry = legacy_entry(plugins)
    if entry is None:
        return
    supervision = plugins.supervision
    running = was_running(plugins)
    if running:
        yield Put((plugins.codex / "enabled").path, True, first=True)
    yield from _move_switch(plugins, entry / "enabled", supervision / "enabled", running)

    withheld = not running and (supervision / "enabled").value is True
    for old in (entry / "config").members:
        new = supervision / old.key
        if old.key not in _TYPES:
            yield notes.dropped(old, "the plugin had no such setting")
        elif not isinstance(old.written, _TYPES[old.key]):
            yield notes.dropped(
                old, f"it is not {'a list' if old.key == 'endpoints' else 'a boolean'}"
            )
        elif withheld and not new:
            yield notes.NOT_CARRIED.at(
                old.location,
                f"{old.name} is not carried over. The legacy plugin was off and supervision is "
                "already on, so it would take effect for the first time.",
                hint=f"If you want it, set {new.name} yourself.",
            )
        elif running and old.written is True and not new and gains_endpoints(config):
            yield notes.OTHER_ENDPOINTS.at(
                old.location,
                f"{old.name} is not carried over. It was granted for the legacy entry's "
                "endpoints, and supervision reaches others.",
                hint=f"To grant it for those too, set {new.name} yourself.",
            )
        else:
            yield Put(new.path, old)


def remove_entries(config: Config) -> Iterator[Edit | Finding]:
    plugins = config.plugins
    moved = legacy_entry(plugins)
    for entry in plugins.legacy_entries:
        yield Remove(entry, replaced_by=plugins.supervision.path if moved else None)
        if entry.kind != "object":
            yield notes.dropped(entry, "it is no object")
        for member in entry.members:
            if member.key not in ("enabled", "config"):
                yield notes.dropped(member, "supervision has no such setting")
            elif not moved or member is not moved / member.key:
                yield notes.dropped(member, "another spelling of the plugin's id overrides it")
            elif member.key == "config" and member.kind != "object":
                yield notes.dropped(member, "it is no object")
        yield from _overridden_copies(entry)


def _move_switch(
    plugins: Plugins, old: Setting, new: Setting, running: bool
) -> Iterator[Edit | Finding]:
    if old and not isinstance(old.written, bool):
        yield notes.dropped(old, "only true switched the plugin on, so it counts as off")
    yield Put(new.path, Changed(old, running) if old else running)
    if old.written is not True or running:
        return
    if not naming(LEGACY, plugins.deny):
        yield notes.NOT_ALLOWED.at(
            plugins.allow.location,
            f"plugins.allow leaves {LEGACY} out, so it was off and migrates as off.",
            hint=f"To switch it on, allow codex and set {new.name} to true.",
        )
    elif not new:
        yield notes.dropped(old, "plugins.deny kept the plugin off, so it migrates as off")


def _overridden_copies(entry: Setting) -> Iterator[Finding]:
    """Values that a repeated key or a later file had already put out of effect."""
    for setting in (entry, *entry.members, *(entry / "config").members):
        in_effect = {body.document for body in setting.bodies}
        for node in setting.definitions[:-1]:
            is_merged = node.kind != "scalar" and node.document in in_effect
            if not is_merged or node.parent is setting.definitions[-1].parent:
                place = node.document.file.locate(node.key_start, setting.name)
                message = f"This {setting.name} is dropped: a later one overrides it."
                yield notes.DROPPED.at(place, message)
