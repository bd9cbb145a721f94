"""The migration that `codex-doctor migrate` makes."""

from doctor.migrate.migration import Migration, together
from doctor.migrate.supervisor import entry, lists
from doctor.migrate.supervisor.access import require_known_lists

# The order is that in which files change. Tools are denied before they can appear, and the legacy
# entry is gone before its denial is lifted.
SUPERVISOR = Migration(
    "codex-supervisor",
    "2026.7.2",
    (
        together(
            require_known_lists,
            lists.rewrite_tool_policies,
            entry.write_supervision,
            entry.remove_entries,
            lists.rewrite_plugin_lists,
        ),
    ),
    access_reason="guard_access works out what agents may do, before and after.",
)
