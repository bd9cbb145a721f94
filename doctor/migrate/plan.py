"""Running the rules over a file, in memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from doctor.config.edits import Edit, Stages
from doctor.config.load import Config, ConfigFile
from doctor.config.plugins import POLICIES
from doctor.config.revision import Revision, revise
from doctor.findings import Finding, Refusal
from doctor.migrate import entry, lists, notes, repairs
from doctor.migrate.legacy import legacy_entry, was_running

Rule = Callable[[Config], Iterator[Edit | Finding]]

# The order is that in which files change. Tools are denied before they can appear, the settings
# arrive before they leave, and the legacy entry is gone before its denial is lifted.
MIGRATION: tuple[Rule, ...] = (
    lists.rewrite_tool_policies,
    entry.write_supervision,
    entry.remove_entries,
    lists.rewrite_plugin_lists,
)
ALL_REPAIRS: tuple[Rule, ...] = (
    *MIGRATION,
    repairs.remove_retired_keys,
    repairs.rename_retired_approvals,
    repairs.remove_fatal_blanks,
)


class Plan(NamedTuple):
    revision: Revision
    # These point into the files as they were.
    notes: Sequence[Finding]


def make_plan(loaded: ConfigFile, rules: Sequence[Rule] = MIGRATION) -> Plan:
    found: list[Finding] = []
    plans: list[Stages] = []
    for config in loaded.configs:
        outputs = [list(rule(config)) for rule in rules]
        found += (item for items in outputs for item in items if isinstance(item, Finding))
        plans.append([[i for i in items if not isinstance(i, Finding)] for items in outputs])
    revision = revise(loaded, plans)
    for before, after in zip(loaded.configs, revision.after.configs, strict=True):
        found += _guard_access(before, after)
    return Plan(revision, found)


def _guard_access(before: Config, after: Config) -> Iterator[Finding]:
    """Judge the result as a whole, whichever rules brought it about."""
    old, new = before.plugins, after.plugins
    if old.tools.on or not new.tools.on:
        return
    if not was_running(old):
        raise Refusal(
            notes.WOULD_WIDEN.at(
                old.tools.setting.location,
                "Agents have no supervision tools now, but allowing codex in place of "
                "codex-supervisor would switch them on, since supervision.enabled is true.",
                hint="Add codex to plugins.allow if you want them, or set supervision.enabled to "
                "false if you do not. Then migrate again.",
            )
        )
    legacy = legacy_entry(old)
    for name in POLICIES:
        if legacy and new.policy(name) and (legacy / "config" / name).value is not True:
            setting = old.supervision / name
            yield notes.POLICY_ACTIVATED.at(
                setting.location,
                f"{setting.name} takes effect now. The legacy plugin ran without it.",
                hint="Remove it if agents should not have it.",
            )
