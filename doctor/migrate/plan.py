"""Running the rules over a file, in memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from doctor.config.edits import Edit, Stages
from doctor.config.load import Config, ConfigFile
from doctor.config.revision import Revision, revise
from doctor.findings import Finding
from doctor.migrate import entry, lists, repairs
from doctor.migrate.access import guard_access, require_known_lists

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
        require_known_lists(config)
        outputs = [list(rule(config)) for rule in rules]
        found += (item for items in outputs for item in items if isinstance(item, Finding))
        plans.append([[i for i in items if not isinstance(i, Finding)] for items in outputs])
    revision = revise(loaded, plans)
    for before, after in zip(loaded.configs, revision.after.configs, strict=True):
        found += guard_access(before, after)
    return Plan(revision, found)
