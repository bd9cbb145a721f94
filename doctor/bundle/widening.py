"""Taking back the access that OpenClaw's own migration grants and ours does not.

OpenClaw migrates in memory before it calls us, so only the file still shows what was off.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doctor.config.edits import Edit, Remove, Rewrite
from doctor.config.environment import Environment
from doctor.config.load import Config, ConfigFile, load_source
from doctor.config.plugins import POLICIES, Plugins
from doctor.documents.source import SourceFile
from doctor.findings import Code, Finding, Refusal, Severity
from doctor.migrate import notes
from doctor.migrate.legacy import legacy_entry
from doctor.migrate.plan import make_plan

NARROWED = Code(
    "migration.narrowed",
    Severity.INFO,
    "OpenClaw's own migration would have granted access that the config did not, and the hook "
    "took that back.",
)

# What the migration has to say of values that OpenClaw drops without a word.
_LOSSES = (notes.DROPPED, notes.OVERRIDDEN, notes.POLICY_ACTIVATED)


def load_value(value: Any, environment: Environment) -> ConfigFile:
    text = json.dumps(value, indent=0)
    return load_source(SourceFile(Path("openclaw.json"), text), environment)


def narrow(saved: Config, migrated: Config) -> Iterator[Edit | Finding]:
    """Edits that leave `migrated` no more access than our migration of `saved` would give."""
    old, new = saved.plugins, migrated.plugins
    try:
        # As plain JSON, so that nothing in the way the files are written can cause a refusal.
        plan = make_plan(load_value(saved.root.written, saved.environment))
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
    for name in ("endpoints", *POLICIES):
        if (donated := new.supervision / name) and not allowed.supervision / name:
            yield Remove(donated)
            message = f"{donated.name} is not carried over from the legacy entry. It had no effect."
            yield NARROWED.at(donated.location, message)
    yield from _plugin_switch(old, allowed, new)
    yield from _later_spellings(old, new)


def _plugin_switch(old: Plugins, allowed: Plugins, new: Plugins) -> Iterator[Edit | Finding]:
    legacy, switch = legacy_entry(old), new.codex / "enabled"
    message = f"{new.codex.name} is not switched on by the migration."
    was_donated = legacy and (legacy / "enabled").value is True
    was_overwritten = old.codex.kind != new.codex.kind == "object" and old.codex.written is not None
    if was_overwritten and switch.value is not False:
        # Such as `codex: false`. An entry that says nothing is on.
        yield Rewrite(switch, (False,))
        yield NARROWED.at(switch.location, message)
    elif was_donated and switch.value is True and not allowed.codex / "enabled":
        yield Remove(switch)
        yield NARROWED.at(switch.location, message)


def _later_spellings(old: Plugins, new: Plugins) -> Iterator[Edit | Finding]:
    """OpenClaw moves one spelling a run, and the next run would add the second one's policies."""
    first = legacy_entry(old)
    if first and not new.entries / first.key:
        for entry in new.legacy_entries:
            yield Remove(entry)
            yield NARROWED.at(entry.location, f"{entry.name} is removed: an earlier spelling wins.")
