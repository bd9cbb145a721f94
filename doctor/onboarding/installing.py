"""Installing the codex plugin through OpenClaw, without letting it near the user's config.

`openclaw plugins install` rewrites its config as plain JSON, dropping every comment. The record
of an install is in OpenClaw's state database, so the command is given a copy to rewrite instead.
"""

import json
import os
import tempfile
from pathlib import Path

from doctor.config.edits import Remove, intended_value
from doctor.config.environment import Environment
from doctor.config.load import Config
from doctor.config.packages import PLUGIN_PACKAGE
from doctor.config.plugins import CODEX
from doctor.findings import Code, Severity
from doctor.probes.outcome import Outcome
from doctor.probes.plugin import find_plugin, probe_plugin
from doctor.probes.quoting import known_secrets, quoted
from doctor.probes.waiting import run_command

INSTALL_FAILED = Code(
    "onboard.install-failed", Severity.ERROR, "OpenClaw did not install the codex plugin."
)
GATEWAY_RUNNING = Code(
    "onboard.gateway-running",
    Severity.ERROR,
    "A running OpenClaw Gateway would install the plugin itself, and rewrite the config.",
)

INSTALL_DEADLINE = 600.0
_LAST_LINES = 3
_COMMAND = ("plugins", "install", PLUGIN_PACKAGE)
_BY_HAND = f"openclaw {' '.join(_COMMAND)}"


def check_installable(environment: Environment) -> Outcome:
    locks = environment.state_dir.glob("tmp/openclaw*/gateway.*.lock")
    if not any(map(_is_held, locks)):
        return Outcome("not installed")
    message = (
        "OpenClaw's Gateway is running. It would install the plugin itself, and rewrite the "
        "config without its comments."
    )
    hint = f"Stop it and onboard again. If you can spare the comments, run '{_BY_HAND}' first."
    return Outcome("not installed", [GATEWAY_RUNNING.at(None, message, hint)])


async def install_plugin(openclaw: Path, config: Config, environment: Environment) -> Outcome:
    # A Gateway may have started while the user made up their mind.
    if (blocked := check_installable(environment)).findings:
        return blocked
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "openclaw.json")
        copy.write_text(_installers_copy(config))
        environ = {
            **environment.variables,
            "OPENCLAW_CONFIG_PATH": str(copy),
            "OPENCLAW_STATE_DIR": str(environment.state_dir),
            "NO_COLOR": "1",
        }
        status, output = await run_command([openclaw, *_COMMAND], environ, INSTALL_DEADLINE)
    # A config that selects the codex runtime makes OpenClaw fetch the plugin as it starts, and
    # then fail because the plugin is there.
    if status == 0 or ("already exists" in output and find_plugin(config, openclaw)):
        # npm reports success even when it could not fetch Codex's binary, which is optional to it.
        arrived = probe_plugin(config, environment) if find_plugin(config, openclaw) else None
        return Outcome(f"installed {PLUGIN_PACKAGE}", arrived.findings if arrived else ())
    secrets = known_secrets(config, config.root)
    last_words = quoted("\n".join(output.splitlines()[-_LAST_LINES:]), secrets)
    message = f"'{_BY_HAND}' failed: {last_words or f'exit status {status}'}."
    hint = "Correct that and onboard again."
    return Outcome("not installed", [INSTALL_FAILED.at(None, message, hint)])


def _installers_copy(config: Config) -> str:
    """All of the config, so that its install policy applies, but for the plugin's entry.

    OpenClaw takes an entry without a plugin for a broken upgrade, and records it as such.
    """
    removals = map(Remove, config.plugins.spellings(CODEX))
    return json.dumps(intended_value(config.root, removals))


def _is_held(lock: Path) -> bool:
    try:
        pid = json.loads(lock.read_bytes())["pid"]
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (OSError, ValueError, LookupError, TypeError, OverflowError):
        return False
    return True
