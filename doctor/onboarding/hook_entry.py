"""Plans the config edits that let OpenClaw load the hook and find codex-doctor."""

import sysconfig
from collections.abc import Iterator
from pathlib import Path

from doctor.bundle.contents import PLUGIN_ID
from doctor.config.load import Config
from doctor.config.plugins import naming
from doctor.config.tree import Setting
from doctor.editing.edits import Edit, Put, Rewrite
from doctor.findings import Code, Refusal, Severity
from doctor.migrate.migration import Migration
from doctor.probes.native import on_path

SWITCHED_OFF = Code("hook.switched-off", Severity.ERROR, "The config forbids the hook.")


def hook_entry(config: Config) -> Setting:
    plugins = config.plugins
    return next(iter(plugins.spellings(PLUGIN_ID)), plugins.entries / PLUGIN_ID)


def hook_program(config: Config) -> Path | None:
    """The codex-doctor that the hook will run."""
    command = (hook_entry(config) / "config" / "command").text
    if command and Path(command).name != command:
        return config.environment.resolve(command)
    return next(on_path(command or PLUGIN_ID, config.environment), None)


def _enable_hook(config: Config) -> Iterator[Edit]:
    plugins, entry = config.plugins, hook_entry(config)
    switches = (plugins.section / "enabled", entry / "enabled")
    for choice in (*(s for s in switches if s.value is False), *naming(PLUGIN_ID, plugins.deny)):
        message = f"{choice.name} keeps the hook from running, so nothing was changed."
        hint = "Remove that setting, or repair the config without the hook: codex-doctor --fix"
        raise Refusal(SWITCHED_OFF.at(choice.location, message, hint))
    if plugins.blocked(PLUGIN_ID):
        last = plugins.allow.items[-1]
        yield Rewrite(last, (last.written, PLUGIN_ID))
    if not entry / "enabled":
        yield Put((entry / "enabled").path, True, first=True)
    command = entry / "config" / "command"
    own = Path(sysconfig.get_path("scripts"), PLUGIN_ID)
    if not command and not hook_program(config) and own.is_file():
        yield Put(command.path, str(own))


ENABLE_HOOK = Migration("enable-hook", "2026.9.5", (_enable_hook,), "The user asked for the hook.")
