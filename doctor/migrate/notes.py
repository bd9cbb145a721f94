"""The findings that migrations raise."""

from doctor.config.tree import Setting
from doctor.documents.source import SourceFile
from doctor.editing.edits import canonical
from doctor.findings import Code, Finding, Location, Severity

NOT_ALLOWED = Code(
    "migration.not-allowed", Severity.WARNING, "The legacy plugin was not allowed, so stays off."
)
NOT_CARRIED = Code(
    "migration.not-carried",
    Severity.WARNING,
    "A disabled legacy entry's settings stay behind. Supervision is on, so they would take "
    "effect for the first time.",
)
OTHER_ENDPOINTS = Code(
    "migration.other-endpoints",
    Severity.WARNING,
    "Policies granted for other endpoints stay behind.",
)
TOOL_POLICY = Code(
    "migration.tool-policy", Severity.INFO, "A tool policy now names the five tools."
)
BAD_DESTINATION = Code(
    "migration.bad-destination",
    Severity.ERROR,
    "A setting must move into a non-object. Overwriting one, such as codex: false, could switch "
    "on what was meant to be off.",
)
WOULD_WIDEN = Code("migration.would-widen", Severity.ERROR, "The migration would grant access.")
LOOSENED = Code(
    "migration.loosened", Severity.WARNING, "A retired value's only successor allows more."
)
VARIABLE_LIST = Code(
    "migration.variable-list", Severity.ERROR, "A ${VAR} in a list hides the right edit."
)
SHARED_CONFLICT = Code(
    "migration.shared-conflict", Severity.ERROR, "Two configs need one include changed differently."
)
SHARED = Code(
    "migration.shared-file",
    Severity.WARNING,
    "Another config includes a changed file. It has to be migrated as well.",
)
NOW_IN_EFFECT = Code(
    "migration.now-in-effect", Severity.WARNING, "An allowance that did nothing takes effect."
)
DENIAL_IDLE = Code(
    "migration.denial-idle",
    Severity.WARNING,
    "Denying the legacy plugin never blocked supervision.",
)
TOOLS_DENIED = Code(
    "migration.tools-denied", Severity.WARNING, "Denying codex now blocks the five tools too."
)
POLICY_ACTIVATED = Code(
    "migration.policy-activated", Severity.WARNING, "A policy under supervision takes effect."
)
DROPPED = Code(
    "migration.dropped", Severity.WARNING, "An old value is removed without replacement."
)
OVERRIDDEN = Code(
    "migration.overridden", Severity.WARNING, "An old value loses to the new place's."
)
ALREADY_SET = Code("migration.already-set", Severity.INFO, "The new place already has this value.")
INCLUDE_UNUSED = Code(
    "migration.include-unused", Severity.INFO, "An included file is no longer used."
)
REPAIRED = Code("repair.made", Severity.INFO, "A fault is repaired.")
RETIRED_KEY = Code("settings.retired-key", Severity.ERROR, "OpenClaw rejects this retired setting.")
RETIRED_VALUE = Code("settings.retired-value", Severity.ERROR, "OpenClaw has replaced this value.")
OUTDATED = Code(
    "settings.outdated",
    Severity.WARNING,
    "A model, provider, runtime or plugin was renamed. OpenClaw's validation passes the old "
    "name, which no longer works. --fix repairs it.",
)
NOT_REPAIRABLE = Code(
    "settings.not-repairable",
    Severity.ERROR,
    "An old name needs repair by hand. It comes from a variable, or the new name would grant "
    "access or change how other models are called.",
)
POLICY_LAPSED = Code(
    "settings.policy-lapsed",
    Severity.WARNING,
    "A tool policy is for a retired provider, and does not limit the models that replaced it.",
)
ROUTE_CHANGED = Code(
    "migration.route-changed",
    Severity.WARNING,
    "A model's runtime or provider settings may change.",
)

OR_FIX = "or run 'codex-doctor --fix'."


def retired_key(setting: Setting, message: str, verb: str) -> Finding:
    message = f"{message} OpenClaw rejects the config."
    return RETIRED_KEY.at(setting.location, message, f"{verb} it, {OR_FIX}")


def dropped(setting: Setting, reason: str) -> Finding:
    return DROPPED.at(setting.location, f"{setting.name} is dropped: {reason}.")


def lost_to(old: Setting, new: Setting) -> Finding:
    if canonical(old.written) == canonical(new.written):
        return ALREADY_SET.at(old.location, f"{old.name} is dropped: {new.name} says the same.")
    message = f"{old.name} is dropped: {new.name} is already set, and wins."
    return OVERRIDDEN.at(old.location, message, "Change it there if you want the old value.")


def unused_include(file: SourceFile) -> Finding:
    message = "This file is no longer included. Its values have moved, and it is left as it was."
    return INCLUDE_UNUSED.at(Location(file.name), message, "Delete it if nothing else includes it.")


def bad_destination(setting: Setting) -> Finding:
    return BAD_DESTINATION.at(
        setting.location,
        f"{setting.name} is not an object, so the settings that belong in it have nowhere to go. "
        "Overwriting it could switch on what you meant to keep off.",
        hint="Make it an object, such as { enabled: false }, or remove it. Then migrate again.",
    )
