"""Moving the legacy entry to `codex.config.supervision`."""

from collections.abc import Iterator

from doctor.config.edits import Edit, Put, Remove
from doctor.config.includes import INCLUDE
from doctor.config.load import Config
from doctor.config.plugins import LEGACY, POLICIES, Plugins, naming
from doctor.config.tree import Setting
from doctor.findings import Finding, Refusal
from doctor.migrate import notes
from doctor.migrate.legacy import legacy_entry, was_running

_TYPES = {"endpoints": list, **dict.fromkeys(POLICIES, bool)}


def write_supervision(config: Config) -> Iterator[Edit | Finding]:
    plugins = config.plugins
    entry = legacy_entry(plugins)
    if entry is None:
        return
    supervision = _destination(plugins)
    running = was_running(plugins)
    if running and not plugins.codex / "enabled":
        yield Put((plugins.codex / "enabled").path, True, first=True)
    yield from _move_switch(plugins, entry / "enabled", supervision / "enabled", running)

    withheld = not running and (supervision / "enabled").value is True
    for old in (entry / "config").members:
        new = supervision / old.key
        if old.key not in _TYPES:
            yield _dropped(old, "the plugin had no such setting")
        elif not isinstance(old.written, _TYPES[old.key]):
            yield _dropped(old, f"it is not {'a list' if old.key == 'endpoints' else 'a boolean'}")
        # Presence decides: an explicit false or null must beat a legacy true.
        elif new:
            yield _lost_to(old, new, same=old.written == new.written)
        elif withheld:
            yield notes.NOT_CARRIED.at(
                old.location,
                f"{old.name} is not carried over. The legacy plugin was off and supervision is "
                "already on, so it would take effect for the first time.",
                hint=f"If you want it, set {new.name} yourself.",
            )
        else:
            yield Put(new.path, old)


def remove_entries(config: Config) -> Iterator[Edit | Finding]:
    plugins = config.plugins
    moved = legacy_entry(plugins)
    for entry in plugins.legacy_entries:
        yield Remove(entry, heir=_destination(plugins).path if moved else None)
        if entry is not moved:
            is_rival = entry.kind == "object"
            yield _dropped(entry, "an earlier spelling wins" if is_rival else "it is no object")
            continue
        for member in entry.members:
            if member.key not in ("enabled", "config"):
                yield _dropped(member, "supervision has no such setting")
            elif member.key == "config" and member.kind != "object":
                yield _dropped(member, "it is no object")
        yield from _overridden_copies(entry)
        yield from _unused_includes(entry, entry / "config")


def _destination(plugins: Plugins) -> Setting:
    supervision = plugins.supervision
    for setting in (plugins.codex, plugins.settings, supervision):
        if setting.kind != "object" and setting.written is not None:
            raise Refusal(
                notes.BAD_DESTINATION.at(
                    setting.location,
                    f"{setting.name} is not an object, so the legacy settings have nowhere to go. "
                    "Overwriting it could switch on what you meant to keep off.",
                    hint="Make it an object, such as { enabled: false } under codex or "
                    "supervision, or remove it. Then migrate again.",
                )
            )
    return supervision


def _move_switch(
    plugins: Plugins, old: Setting, new: Setting, running: bool
) -> Iterator[Edit | Finding]:
    if old and not isinstance(old.written, bool):
        yield _dropped(old, "only true switched the plugin on, so it counts as off")
    elif old and new:
        yield _lost_to(old, new, same=new.written is old.written)
    if not new:
        yield Put(new.path, running, succeeds=old or None)
    if old.written is not True or running:
        return
    if not naming(LEGACY, plugins.deny):
        yield notes.NOT_ALLOWED.at(
            plugins.allow.location,
            f"plugins.allow leaves {LEGACY} out, so it was off and migrates as off.",
            hint=f"To switch it on, allow codex and set {new.name} to true.",
        )
    elif not new:
        yield _dropped(old, "plugins.deny kept the plugin off, so it migrates as off")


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


def _unused_includes(*wrappers: Setting) -> Iterator[Finding]:
    for wrapper in wrappers:
        for node in (member for each in wrapper.definitions for member in each.children):
            if node.key == INCLUDE:
                yield notes.INCLUDE_UNUSED.at(
                    node.document.file.locate(node.key_start, wrapper.name),
                    "What was included here has moved, and the included file is left as it was.",
                    hint="Delete that file if nothing else includes it.",
                )


def _dropped(setting: Setting, reason: str) -> Finding:
    return notes.DROPPED.at(setting.location, f"{setting.name} is dropped: {reason}.")


def _lost_to(old: Setting, new: Setting, same: bool) -> Finding:
    if same:
        return notes.ALREADY_SET.at(
            old.location, f"{old.name} is dropped: {new.name} says the same."
        )
    message = f"{old.name} is dropped: {new.name} is already set, and wins."
    return notes.OVERRIDDEN.at(old.location, message, "Change it there if you want the old value.")
