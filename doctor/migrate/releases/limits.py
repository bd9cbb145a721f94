"""Keeps the limits that were set under an old name from lapsing when the name is retired."""

import re
from collections.abc import Iterator

from doctor.config.load import Config
from doctor.config.tree import Setting
from doctor.editing.edits import Put
from doctor.migrate import notes
from doctor.migrate.migration import Outcome
from doctor.migrate.models.names import providers_named
from doctor.migrate.patterns import matches

_SANDBOX = re.compile(r"read-only|workspace-write|--full-auto")


def require_a_sandbox(config: Config) -> Iterator[Outcome]:
    """Refuse to trade the sandbox that the user gave the CLI backend for full access."""
    arguments = matches(config, "<agent>.cliBackends.codex-cli.args|resumeArgs.*")
    limit = next((each for each in arguments if _SANDBOX.search(each.text or "")), None)
    if not limit or "codex-cli" not in providers_named(config):
        return
    server = config.plugins.app_server
    if not (server / "sandbox").text:
        yield notes.WOULD_WIDEN.at(
            limit.location,
            f"{limit.name} sandboxes the codex-cli/ models. They move to the codex plugin, whose "
            "default is full access.",
            hint=f"Set {(server / 'sandbox').name} to the access that you want. Then try again.",
        )


def keep_openai_off(config: Config) -> Iterator[Outcome]:
    """The old id was an alias, so switching it off switched the `openai` plugin off."""
    old, new = (_switch(config, name) for name in ("openai-codex", "openai"))
    if old.value is False and (config.plugins.entries / "openai").kind == "object" and not new:
        yield Put(new.path, False)
        message = f"{new.name} is set to false, as {old.name} was."
        yield notes.REPAIRED.at(old.location._replace(path=new.name), message)


def _switch(config: Config, plugin: str) -> Setting:
    return config.plugins.entries / plugin / "enabled"
