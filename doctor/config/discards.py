"""Finds values that pass OpenClaw's validation, then make the plugin drop all its settings."""

from collections.abc import Iterator

from doctor.config.load import Config
from doctor.config.schemas import shipped
from doctor.config.tree import Setting
from doctor.findings import Code, Finding, Severity

DISCARDED = Code(
    "settings.discarded",
    Severity.ERROR,
    "This value makes the plugin drop all settings. OpenClaw calls it valid, and a locked-down "
    "config then runs with full access and no approvals.",
)

_CONSEQUENCE = (
    "OpenClaw silently discards all of the codex plugin's settings, so even a locked-down config "
    "runs with full access (danger-full-access) and never asks for approval."
)
_NEVER_BLANK = (
    ("remoteWorkspaceRoot",),
    ("networkProxy", "profileName"),
    ("networkProxy", "proxyUrl"),
    ("networkProxy", "socksUrl"),
    ("cyberFailover", "model"),
)


def check_discards(config: Config) -> Iterator[Finding]:
    for setting in fatal_blanks(config):
        message = f"{setting.name} is blank. {_CONSEQUENCE}"
        yield DISCARDED.at(setting.location, message, "Remove it, or run 'codex-doctor --fix'.")
    for setting in secret_references(config):
        if violations := shipped("secret-ref").violations(setting.value):
            first = violations[0]
            fault = f"{'.'.join(map(str, first.path)) or 'it'} {first.problem}"
            if first.is_unknown_key:
                fault = "it has a key other than source, provider and id"
            yield DISCARDED.at(
                setting.location,
                f"{setting.name} is not a well-formed SecretRef: {fault}. {_CONSEQUENCE}",
                hint='Write it as { source: "env", provider: "default", id: "NAME" }.',
            )


def fatal_blanks(config: Config) -> list[Setting]:
    settings = map(config.plugins.app_server.at, _NEVER_BLANK)
    return [setting for setting in settings if isinstance(setting.value, str) and not setting.text]


def secret_inputs(config: Config) -> list[Setting]:
    server = config.plugins.app_server
    return [server / "authToken", *(server / "headers").members]


def secret_references(config: Config) -> list[Setting]:
    return [setting for setting in secret_inputs(config) if setting.kind == "object"]
