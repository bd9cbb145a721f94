"""Checks for settings that something else keeps from taking effect."""

from collections.abc import Iterator

from doctor.config.load import Config
from doctor.config.plugins import CODEX, LEGACY, POLICIES, naming
from doctor.findings import Code, Finding, Severity

BLOCKED = Code("plugin.blocked", Severity.WARNING, "A plugin list keeps codex from loading.")
SPELT_TWICE = Code(
    "plugin.spelt-twice",
    Severity.WARNING,
    "Two entries spell codex. OpenClaw uses only the later one's settings.",
)
POLICY_UNUSED = Code(
    "supervision.policy-unused", Severity.WARNING, "A policy is set, and supervision off."
)


def check_plugin_loads(config: Config) -> Iterator[Finding]:
    plugins = config.plugins
    blocked = plugins.blocked(CODEX)
    is_wanted = (plugins.codex or plugins.legacy_entries) and (
        plugins.codex / "enabled"
    ).value is not False
    # Allowing the legacy id has its own finding, and the migration mends it.
    is_mended = blocked and blocked.setting is plugins.allow and naming(LEGACY, plugins.allow)
    if blocked and is_wanted and not is_mended:
        yield BLOCKED.at(
            blocked.setting.location,
            f"{blocked.reason}, which blocks the plugin: no catalog and no supervision.",
            hint="If you want it, add codex to plugins.allow."
            if blocked.setting is plugins.allow
            else "If you want it, take codex out of plugins.deny.",
        )
    for entry in plugins.spellings(CODEX)[1:]:
        message = f"{entry.name} and {plugins.codex.name} are one plugin, and the later one wins."
        yield SPELT_TWICE.at(entry.location, message, "Merge them into one entry named codex.")


def check_policies(config: Config) -> Iterator[Finding]:
    supervision = config.plugins.supervision
    for name in POLICIES:
        if (supervision / name).value is True and (supervision / "enabled").value is not True:
            yield POLICY_UNUSED.at(
                (supervision / name).location,
                f"Supervision is off, so {name} has no effect. It would as soon as supervision "
                "is switched on.",
                hint=f"Set supervision.enabled to true, or remove {name}.",
            )
