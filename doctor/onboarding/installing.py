"""Installing the codex plugin through OpenClaw, without letting it near the user's config.

`openclaw plugins install` rewrites its config as plain JSON, dropping every comment. The record
of an install is in OpenClaw's state database, so the command is given a copy to rewrite instead.
"""

import json
import os
import tempfile
from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.load import Config
from doctor.findings import Code, Severity
from doctor.probes.outcome import Outcome
from doctor.probes.plugin import PACKAGE
from doctor.probes.quoting import quoted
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
_COMMAND = ("plugins", "install", PACKAGE)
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
        # The whole config, so that its install policy and update channel still apply.
        copy = Path(folder, "openclaw.json")
        copy.write_text(json.dumps(config.root.written))
        environ = {
            **environment.variables,
            "OPENCLAW_CONFIG_PATH": str(copy),
            "OPENCLAW_STATE_DIR": str(environment.state_dir),
            "NO_COLOR": "1",
        }
        status, output = await run_command([openclaw, *_COMMAND], environ, INSTALL_DEADLINE)
    if status == 0:
        return Outcome(f"installed {PACKAGE}")
    filled_in = (each.substituted for each in config.root.walk() if each.substituted)
    message = f"'{_BY_HAND}' failed: {quoted(output, filled_in) or f'exit status {status}'}."
    hint = "Correct that and onboard again."
    return Outcome("not installed", [INSTALL_FAILED.at(None, message, hint)])


def _is_held(lock: Path) -> bool:
    try:
        pid = json.loads(lock.read_bytes())["pid"]
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (OSError, ValueError, LookupError, TypeError, OverflowError):
        return False
    return True
