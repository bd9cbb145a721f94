"""What a migration reports about itself."""

from doctor.findings import Code, Severity

NOT_ALLOWED = Code(
    "migration.not-allowed",
    Severity.WARNING,
    "plugins.allow left the legacy plugin out, so it was off and migrates as off.",
)
NOT_CARRIED = Code(
    "migration.not-carried",
    Severity.WARNING,
    "The legacy plugin was off while supervision is already on. Carrying its endpoints and "
    "policies over would put them into effect for the first time.",
)
TOOL_POLICY = Code(
    "migration.tool-policy",
    Severity.INFO,
    "A tool policy named the legacy plugin, and now names its five tools instead.",
)
BAD_DESTINATION = Code(
    "migration.bad-destination",
    Severity.ERROR,
    "codex, config or supervision is neither an object nor null. Overwriting it could switch on "
    "what was meant to be off.",
)
WOULD_WIDEN = Code(
    "migration.would-widen",
    Severity.ERROR,
    "The migration would give agents tools that they do not have: plugins.allow would let codex "
    "wake up supervision, or a tool policy that allows codex would come to cover the five tools.",
)
VARIABLE_LIST = Code(
    "migration.variable-list",
    Severity.ERROR,
    "A list of plugins or tools takes a name from a ${VAR}, so the right edit cannot be known.",
)
SHARED_CONFLICT = Code(
    "migration.shared-conflict",
    Severity.ERROR,
    "Two configs include one file, and need it changed in different ways.",
)
SHARED = Code(
    "migration.shared-file",
    Severity.WARNING,
    "Another config includes a file that changes, and has to be migrated as well.",
)
NOW_IN_EFFECT = Code(
    "migration.now-in-effect",
    Severity.WARNING,
    "A list allowed the legacy plugin while it was off. What takes its place there is on.",
)
DENIAL_IDLE = Code(
    "migration.denial-idle",
    Severity.WARNING,
    "plugins.deny named the legacy plugin, which never kept supervision's tools from agents.",
)
TOOLS_DENIED = Code(
    "migration.tools-denied",
    Severity.WARNING,
    "A tool policy denies codex, which now stands for the five supervision tools too.",
)
POLICY_ACTIVATED = Code(
    "migration.policy-activated",
    Severity.WARNING,
    "A policy already written under supervision takes effect, now that supervision is on.",
)
DROPPED = Code(
    "migration.dropped", Severity.WARNING, "A legacy value has no counterpart and is removed."
)
OVERRIDDEN = Code(
    "migration.overridden",
    Severity.WARNING,
    "A legacy value loses to a different one that is already written under supervision.",
)
ALREADY_SET = Code(
    "migration.already-set", Severity.INFO, "supervision already has the legacy value."
)
INCLUDE_UNUSED = Code(
    "migration.include-unused",
    Severity.INFO,
    "The legacy entry included a file. Its values moved, and the file is left as it was.",
)
REPAIRED = Code("repair.made", Severity.INFO, "A fault with one right answer is repaired.")
