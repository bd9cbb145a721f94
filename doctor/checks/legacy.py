"""Checks for what is left of the retired plugin."""

from collections.abc import Iterator

from doctor.config.endpoints import ENDPOINTS_VARIABLE
from doctor.config.load import Config
from doctor.config.plugins import LEGACY, naming
from doctor.config.schemas import shipped
from doctor.findings import Code, Finding, Severity
from doctor.migrate.supervisor.legacy import (
    legacy_entry,
    other_references,
    tool_policies,
    was_running,
)

ENTRY = Code(
    "legacy.entry",
    Severity.ERROR,
    "The codex-supervisor plugin is retired. OpenClaw ignores the entry, and deleting it "
    "as OpenClaw advises would lose its settings.",
)
PLUGIN_LIST = Code("legacy.plugin-list", Severity.ERROR, "A plugin list names the retired plugin.")
TOOL_POLICY = Code(
    "legacy.tool-policy",
    Severity.ERROR,
    "A tool policy names the retired plugin. A denial no longer blocks its five tools.",
)
REFERENCE = Code(
    "legacy.reference",
    Severity.WARNING,
    "Another setting names the retired plugin. No migration can know what should replace this "
    "install record, slot, load path or MCP server.",
)
UNUSABLE_VALUE = Code("legacy.unusable-value", Severity.WARNING, "A legacy value is invalid.")
DEFAULT_ENDPOINT = Code(
    "legacy.default-endpoint",
    Severity.WARNING,
    "Supervision no longer watches the daemon by default. It starts a process of its own, which "
    "cannot see the daemon's live sessions.",
)

_MIGRATE = "Run 'codex-doctor migrate'."


def check_legacy_entry(config: Config) -> Iterator[Finding]:
    for entry in config.plugins.legacy_entries:
        yield ENTRY.at(
            entry.location,
            f"The {LEGACY} plugin is retired, so this entry has no effect. Its settings belong "
            "under plugins.entries.codex.config.supervision.",
            hint=f"{_MIGRATE} Deleting the entry would lose them.",
        )
        for violation in shipped("legacy-entry").violations(entry.value):
            setting = entry.at(violation.path)
            yield UNUSABLE_VALUE.at(
                setting.location,
                f"{setting.name} {violation.problem}, so it cannot work after the migration.",
                hint="Correct it before you migrate, if you want to keep it.",
            )


def check_legacy_references(config: Config) -> Iterator[Finding]:
    plugins = config.plugins
    for names, effect in ((plugins.allow, "allow"), (plugins.deny, "block")):
        for item in naming(LEGACY, names):
            message = f"{names.name} names the retired {LEGACY}, which does not {effect} codex."
            yield PLUGIN_LIST.at(item.location, message, _MIGRATE)
    for policy in tool_policies(config):
        effect = "blocks" if policy.key == "deny" else "allows"
        message = f"{policy.name} names {LEGACY}, which no longer {effect} the five tools."
        yield TOOL_POLICY.at(naming(LEGACY, policy)[0].location, message, _MIGRATE)
    for setting in other_references(config):
        yield REFERENCE.at(
            setting.location,
            f"{setting.name} refers to the retired {LEGACY}, and the migration leaves it alone.",
            hint="Remove it, or point it at what replaces it.",
        )


def check_default_endpoint(config: Config) -> Iterator[Finding]:
    plugins = config.plugins
    entry = legacy_entry(plugins)
    if not (entry and was_running(plugins)):
        return
    endpoints = plugins.supervision / "endpoints" or entry / "config" / "endpoints"
    words = (config.environment.get(ENDPOINTS_VARIABLE) or "local").replace(" ", "").split(",")
    uses_default = not endpoints.items and {"local", "proxy", "stdio"} & set(words)
    if uses_default and (plugins.app_server / "transport").value != "unix":
        yield DEFAULT_ENDPOINT.at(
            entry.location,
            "The default endpoint has changed. It was the running Codex daemon and is now the "
            "appServer connection, so agents no longer see the daemon's live sessions.",
            hint='To keep the daemon, add the endpoint { id: "local", transport: "websocket", '
            'url: "unix://" }.',
        )
