"""Checks for limits that OpenClaw enforces and codex-doctor's own chats cannot."""

from collections.abc import Iterator

from doctor.config.limits import unenforceable_in_plugin
from doctor.config.load import Config
from doctor.findings import Code, Finding, Severity

UNENFORCEABLE = Code(
    "chat.limit-unenforceable",
    Severity.INFO,
    "codex-doctor's own chats cannot enforce this limit, so they take no turns.",
)


def check_chat_settings(config: Config) -> Iterator[Finding]:
    for setting in unenforceable_in_plugin(config):
        hint = "OpenClaw is not affected. To chat here, use a permission profile in Codex instead."
        yield UNENFORCEABLE.at(setting.location, UNENFORCEABLE.meaning, hint)
