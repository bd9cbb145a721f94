"""Removes the access that OpenClaw's own migration grants and ours does not.

OpenClaw migrates in memory before it calls us, so only the file still shows what was off.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doctor.config.environment import Environment
from doctor.config.load import Config, ConfigFile, load_source
from doctor.config.plugins import POLICIES, Plugins
from doctor.config.tree import Setting
from doctor.documents.source import SourceFile
from doctor.editing.edits import Edit, Put, Remove, Rewrite
from doctor.findings import Code, Finding, Refusal, Severity
from doctor.migrate import notes
from doctor.migrate.engine import make_plan
from doctor.migrate.supervisor.migration import SUPERVISOR

NARROWED = Code(
    "migration.narrowed", Severity.INFO, "The hook took back access that OpenClaw granted."
)

# What the migration has to say of values that OpenClaw drops without a word.
_LOSSES = (notes.DROPPED, notes.OVERRIDDEN, notes.OTHER_ENDPOINTS, notes.POLICY_ACTIVATED)


def load_value(value: Any, environment: Environment) -> ConfigFile:
    text = json.dumps(value, indent=0)
    return load_source(SourceFile(Path("openclaw.json"), text), environment)


def narrow(saved: Config, migrated: Config) -> Iterator[Edit | Finding]:
    """Edits that leave `migrated` no more access than our migration of `saved` would give."""
    old, new = saved.plugins, migrated.plugins
    try:
        # As plain JSON, so that nothing in the way the files are written can cause a refusal.
        plan = make_plan(load_value(saved.root.written, saved.environment), [SUPERVISOR])
    except Refusal:
        allowed, stays_on = old, old.tools.on
    else:
        if not plan.revision.steps:
            return
        allowed = plan.revision.after.configs[0].plugins
        stays_on = (allowed.supervision / "enabled").value is True
        yield from (note for note in plan.notes if note.code in _LOSSES)

    switch = new.supervision / "enabled"
    if switch.value is True and not stays_on:
        yield Rewrite(switch, (False,))
        message = f"{switch.name} is set to false, since the config gave agents no such tools."
        yield NARROWED.at(switch.location, message)
    yield from _carried_settings(old, allowed, new)
    yield from _plugin_switch(old, allowed, new)
    yield from _later_spellings(old, new)


def _carried_settings(old: Plugins, allowed: Plugins, new: Plugins) -> Iterator[Edit | Finding]:
    """Remove the endpoints and policies that OpenClaw carried over and we would not."""
    first = _first_spelling(old)
    moved = (first / "config" / "endpoints").written if first else None
    has_other_endpoints = (
        not old.supervision / "endpoints"
        and (moved if isinstance(moved, list) else None)
        != (allowed.supervision / "endpoints").written
    )
    for name in ("endpoints", *POLICIES):
        carried, ours = new.supervision / name, allowed.supervision / name
        if not carried or old.supervision / name:
            continue
        if not ours or has_other_endpoints or (carried.value is True and ours.value is not True):
            yield Remove(carried)
            message = f"{carried.name} is not carried over: the config did not grant this."
            yield NARROWED.at(carried.location, message)


def _first_spelling(plugins: Plugins) -> Setting | None:
    return next((entry for entry in plugins.legacy_entries if entry.kind == "object"), None)


def _plugin_switch(old: Plugins, allowed: Plugins, new: Plugins) -> Iterator[Edit | Finding]:
    legacy, switch = _first_spelling(old), new.codex / "enabled"
    message = f"{new.codex.name} is not switched on by the migration."
    was_donated = legacy and (legacy / "enabled").value is True
    was_overwritten = old.codex.kind != new.codex.kind == "object" and old.codex.written is not None
    if was_overwritten and switch.value is not False:
        # Such as `codex: false`. An entry that says nothing is on.
        yield Rewrite(switch, (False,)) if switch else Put(switch.path, False)
        yield NARROWED.at(switch.location, message)
    elif was_donated and switch.value is True and not allowed.codex / "enabled":
        yield Remove(switch)
        yield NARROWED.at(switch.location, message)


def _later_spellings(old: Plugins, new: Plugins) -> Iterator[Edit | Finding]:
    """Remove further spellings of the entry, whose policies OpenClaw's next run would add."""
    first = _first_spelling(old)
    if first and not new.entries / first.key:
        for entry in new.legacy_entries:
            yield Remove(entry)
            message = f"{entry.name} is removed: OpenClaw has migrated another spelling of it."
            yield notes.DROPPED.at(entry.location, message, "Check the settings under supervision.")
