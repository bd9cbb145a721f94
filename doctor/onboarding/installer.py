"""Runs OpenClaw's plugin commands on a copy of the config.

`openclaw plugins install` rewrites its config as plain JSON, dropping every comment. The record
of an install is in OpenClaw's state database, so the command is given a copy to rewrite instead.
"""

import json
import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from doctor.config.environment import Environment
from doctor.config.load import Config
from doctor.editing.edits import Remove, plain
from doctor.editing.origins import edited
from doctor.findings import Code, Finding, Severity
from doctor.probes.quoting import known_secrets, quoted
from doctor.probes.waiting import Finished, run_command

GATEWAY_RUNNING = Code(
    "onboard.gateway-running", Severity.ERROR, "A running Gateway would rewrite the config."
)

DEADLINE = 600.0
_LAST_LINES = 3


class Installer(NamedTuple):
    openclaw: Path
    config: Config
    environment: Environment

    def config_without(self, *plugins: str) -> Any:
        """Copy the config, with its install policy, but without these plugins' entries.

        OpenClaw takes an entry without a plugin for a broken upgrade, and records it as such.
        """
        entries = (entry for name in plugins for entry in self.config.plugins.spellings(name))
        return plain(edited(self.config.root, list(map(Remove, entries))))

    async def run(self, copy: Any, *arguments: str | Path) -> Finished:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "openclaw.json")
            path.write_text(json.dumps(copy))
            environ = {
                **self.environment.variables,
                "OPENCLAW_CONFIG_PATH": str(path),
                "OPENCLAW_STATE_DIR": str(self.environment.state_dir),
                "NO_COLOR": "1",
            }
            return await run_command([self.openclaw, *arguments], environ, DEADLINE)

    def quote(self, text: str) -> str:
        return quoted(text, known_secrets(self.config, self.config.root))

    def quote_ending(self, finished: Finished) -> str:
        lines = finished.output.splitlines()[-_LAST_LINES:]
        return self.quote("\n".join(lines)) or f"exit status {finished.status}"


def check_gateway_stopped(environment: Environment, hint: str) -> list[Finding]:
    if not any(map(_is_held, environment.state_dir.glob("tmp/openclaw*/gateway.*.lock"))):
        return []
    message = (
        "OpenClaw's Gateway is running. It would install the plugin itself, and rewrite the "
        "config without its comments."
    )
    return [GATEWAY_RUNNING.at(None, message, hint)]


def _is_held(lock: Path) -> bool:
    try:
        pid = json.loads(lock.read_bytes())["pid"]
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (OSError, ValueError, LookupError, TypeError, OverflowError):
        return False
    return True
