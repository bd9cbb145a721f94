"""Installs OpenClaw's codex plugin."""

from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.load import Config
from doctor.config.plugins import CODEX
from doctor.findings import Code, Severity
from doctor.onboarding.installer import Installer, check_gateway_stopped
from doctor.packages.archive import PLUGIN_PACKAGE
from doctor.probes.outcome import Outcome
from doctor.probes.plugin import find_plugin, probe_plugin

INSTALL_FAILED = Code(
    "onboard.install-failed", Severity.ERROR, "OpenClaw did not install the plugin."
)

_COMMAND = ("plugins", "install", PLUGIN_PACKAGE)
_BY_HAND = f"openclaw {' '.join(_COMMAND)}"


def check_installable(environment: Environment) -> Outcome:
    hint = f"Stop it and onboard again. If you can spare the comments, run '{_BY_HAND}' first."
    return Outcome("not installed", check_gateway_stopped(environment, hint))


async def install_plugin(openclaw: Path, config: Config, environment: Environment) -> Outcome:
    # A Gateway may have started while the user made up their mind.
    if (blocked := check_installable(environment)).findings:
        return blocked
    installer = Installer(openclaw, config, environment)
    finished = await installer.run(installer.config_without(CODEX), *_COMMAND)
    is_there = find_plugin(config, openclaw)
    # A config that selects the codex runtime makes OpenClaw fetch the plugin as it starts, and
    # then fail because the plugin is there.
    if finished.status == 0 or ("already exists" in finished.output and is_there):
        # npm reports success even when it could not fetch Codex's binary, which is optional to it.
        findings = probe_plugin(config, environment).findings if is_there else ()
        return Outcome(f"installed {PLUGIN_PACKAGE}", findings)
    message = f"'{_BY_HAND}' failed: {installer.quote_ending(finished)}."
    hint = "Correct that and onboard again."
    return Outcome("not installed", [INSTALL_FAILED.at(None, message, hint)])
