"""Installs our hook into OpenClaw, and checks that OpenClaw loads it and that it answers."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from doctor.bundle.build import build_bundle
from doctor.bundle.contents import PLUGIN_ID
from doctor.config.plugins import CODEX
from doctor.config.tree import dotted
from doctor.findings import Code, Finding, Refusal, Severity
from doctor.onboarding.hook_entry import hook_entry, hook_program
from doctor.onboarding.installer import Installer
from doctor.probes.waiting import run_command
from doctor.targets.values import KeyPath, at
from doctor.targets.verdict import Reason, reasons_in

INSTALL_FAILED = Code("hook.install-failed", Severity.ERROR, "OpenClaw did not install the hook.")
NOT_LOADED = Code("hook.not-loaded", Severity.ERROR, "The hook does not load or run.")
STILL_REJECTED = Code(
    "hook.config-still-rejected",
    Severity.WARNING,
    "OpenClaw rejects a setting that we leave. The hook is installed.",
)

# Taking one setting out can bring another fault to light.
_MAX_VALIDATIONS = 5
_ANSWER_SECONDS = 30
_UNTOUCHED = "The config is untouched. Correct that and run this again."


async def install_hook(installer: Installer, progress: Callable[[str], object]) -> list[Finding]:
    """Install the hook, and return what OpenClaw still rejects in the config. Raises Refusal."""
    await _require_answer(installer)
    copy = installer.config_without(CODEX, PLUGIN_ID)
    progress("Asking OpenClaw about the repaired config")
    rejected = await _remove_rejected(installer, copy)

    progress("Installing the hook")
    with tempfile.TemporaryDirectory() as folder:
        bundle = build_bundle(Path(folder)).path
        # These confirm a local archive, which declares no capability. The install policy holds.
        flags = ("--force", "--accept-capabilities")
        finished = await installer.run(copy, "plugins", "install", bundle, *flags)
    if finished.status != 0:
        raise _refusal(
            INSTALL_FAILED, f"OpenClaw refused the hook: {installer.quote_ending(finished)}."
        )

    progress("Checking that OpenClaw loads it")
    entries = copy.setdefault("plugins", {}).setdefault("entries", {})
    entries[PLUGIN_ID] = hook_entry(installer.config).written
    await _require_loaded(installer, copy)
    return [_still_rejected(installer, reason) for reason in rejected]


async def _require_answer(installer: Installer) -> None:
    """Require that the hook's codex-doctor runs. The bundle's own copy may lack dependencies."""
    environ = installer.environment.variables
    program = hook_program(installer.config)
    finished = program and await run_command([program, "--version"], environ, _ANSWER_SECONDS)
    if not finished or not finished.stdout.startswith(f"{PLUGIN_ID} "):
        cause = installer.quote_ending(finished) if finished else "it is not on PATH"
        setting = (hook_entry(installer.config) / "config" / "command").name
        raise _refusal(NOT_LOADED, f"The hook could not run codex-doctor: {cause}. See {setting}.")


async def _remove_rejected(installer: Installer, copy: Any) -> list[Reason]:
    """Remove from the copy the settings that OpenClaw rejects, since they stop an install."""
    rejected: list[Reason] = []
    for _ in range(_MAX_VALIDATIONS):
        finished = await installer.run(copy, "config", "validate", "--json")
        answer = _json(finished.stdout)
        if at(answer, "valid") is True:
            return rejected
        if not (reasons := reasons_in(answer, copy)):
            message = f"OpenClaw gave no verdict: {installer.quote_ending(finished)}."
            raise _refusal(INSTALL_FAILED, message)
        rejected += reasons
        paths = {_existing_part(reason.path, copy): reason for reason in reasons}
        # Later items first, so that no index shifts.
        for path in sorted(paths, key=lambda path: [(isinstance(k, str), k) for k in path])[::-1]:
            # Without its install policy, the copy would permit what the config forbids.
            if path[:2] in ((), ("security",), ("security", "installPolicy")):
                why = installer.quote(paths[path].message)
                raise _refusal(
                    INSTALL_FAILED, f"OpenClaw rejects {dotted(path) or 'the config'}: {why}."
                )
            del at(copy, *path[:-1])[path[-1]]
    raise _refusal(INSTALL_FAILED, f"OpenClaw goes on rejecting {dotted(rejected[-1].path)}.")


def _existing_part(path: KeyPath, value: Any) -> KeyPath:
    """The longest start of the path that exists in the value."""
    while at(value, *path, default=...) is ...:
        path = path[:-1]
    return path


async def _require_loaded(installer: Installer, copy: Any) -> None:
    finished = await installer.run(copy, "plugins", "inspect", PLUGIN_ID, "--runtime", "--json")
    plugin = at(_json(finished.stdout), "plugin")
    if at(plugin, "status") != "loaded" or at(plugin, "imported") is not True:
        said = at(plugin, "error") or at(plugin, "status")
        cause = installer.quote(str(said)) if said else installer.quote_ending(finished)
        raise _refusal(NOT_LOADED, f"OpenClaw installed the hook, but does not load it: {cause}.")


def _still_rejected(installer: Installer, reason: Reason) -> Finding:
    root = installer.config.root
    setting = root.at(_existing_part(reason.path, root.written))
    message = f"OpenClaw still rejects {dotted(reason.path)}: {installer.quote(reason.message)}."
    hint = "Run 'codex-doctor upgrade', which keeps your comments, or 'openclaw doctor --fix'."
    return STILL_REJECTED.at(setting.location, message, hint)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None


def _refusal(code: Code, message: str) -> Refusal:
    return Refusal(code.at(None, message, _UNTOUCHED))
