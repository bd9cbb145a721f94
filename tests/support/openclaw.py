"""Real OpenClaw from `.peer/` (see `make peer`), in a scratch home and with loopback only.

A one-off command isolates itself. A Gateway has to share a network with its clients, so the whole
test run or benchmark goes under `loopback_only.sh`; `enter_loopback_only` does that for a script.
"""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from doctor.runtime.app_server.launch import managed_binary
from tests.support.codex import free_port
from tests.support.machine import write_script

SUPPORT = Path(__file__).parent
PEER = SUPPORT.parents[1] / ".peer"
PACKAGE = PEER / "openclaw"
LOOPBACK_ONLY = SUPPORT / "loopback_only.sh"
SCRIPT = SUPPORT / "openclaw_gateway.sh"


def has_loopback_only():
    probe = subprocess.run(["ip", "-o", "address"], capture_output=True, text=True, check=True)
    return {line.split()[1] for line in probe.stdout.splitlines()} == {"lo"}


def enter_loopback_only():
    """Start this program again in a network namespace of its own, unless it is in one."""
    if not has_loopback_only():
        os.execv(LOOPBACK_ONLY, [LOOPBACK_ONLY, sys.executable, *sys.orig_argv[1:]])


@dataclass(frozen=True)
class RunningGateway:
    url: str
    token: str
    process: subprocess.Popen


class OpenClaw:
    """One installation's worth of state, all of it under `home`."""

    def __init__(self, home, codex_home=None):
        if not (PACKAGE / "oc").is_dir():
            raise FileNotFoundError(f"OpenClaw is not in {PEER}. Run `make peer`.")
        self.home = Path(home).resolve()
        self.config = self.home / ".openclaw" / "openclaw.json"
        for folder in (self.config.parent, self.home / "tmp", self.home / ".codex"):
            folder.mkdir(parents=True, exist_ok=True)
        (self.home / ".scratch").touch()
        folders = [PACKAGE / "oc/node_modules/.bin", PEER / "node/bin", os.environ["PATH"]]
        self.variables = {
            # npm finds what it has cached by the registry that it came from.
            **{k: v for k, v in os.environ.items() if k.lower() == "npm_config_registry"},
            "PATH": os.pathsep.join(map(str, folders)),
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "CODEX_HOME": str(codex_home or self.home / ".codex"),
            "OPENCLAW_OFFLINE": "1",
            "OPENCLAW_NO_AUTO_UPDATE": "1",
            "OPENCLAW_DISABLE_BONJOUR": "1",
            "DO_NOT_TRACK": "1",
        }

    def command(self, *arguments):
        """The command line of `openclaw ARGUMENTS`. Run it with `env=self.variables`."""
        return _isolated("openclaw", *arguments)

    def run(self, *arguments, timeout=300):
        return self._finish(self.command(*arguments), timeout)

    def install_plugin(self):
        """Install the Codex plugin the official way, which `openclaw codex` and a Gateway need."""
        installed = self.home / ".installed"
        if not installed.exists():
            result = self._finish(_isolated(SCRIPT, "install", PACKAGE), timeout=600)
            assert result.returncode == 0, result.stdout + result.stderr
            installed.touch()

    @contextmanager
    def gateway(self, token="test-token", auto_approve=True):
        """Start a Gateway and return at once. It is ready when the catalog lists rows."""
        if not has_loopback_only():
            raise RuntimeError(f"Run this under {LOOPBACK_ONLY}.")
        self.install_plugin()
        port = free_port()
        automatic = {"AUTO_APPROVE": str(auto_approve).lower()}
        with self.running([SCRIPT, "run", PACKAGE, str(port), token], automatic) as process:
            yield RunningGateway(f"ws://127.0.0.1:{port}", token, process)

    @contextmanager
    def running(self, command, variables=None):
        """Keep a command running, with its output in `gateway.out`."""
        with (self.home / "gateway.out").open("w") as log:
            process = subprocess.Popen(
                command,
                env={**self.variables, **(variables or {})},
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _finish(self, command, timeout):
        return subprocess.run(
            command,
            env=self.variables,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )


def with_native_codex(tmp_path):
    """An OpenClaw with Codex on its PATH, which installs plugins from npm's cache."""
    assert has_loopback_only(), "Run this through `make interop`."
    openclaw = OpenClaw(tmp_path / "home")
    native = write_script(tmp_path / "bin/codex", f'exec "{managed_binary()}" "$@"')
    openclaw.variables |= {
        "PATH": f"{native.parent}:{openclaw.variables['PATH']}",
        "npm_config_cache": str(PACKAGE / "npm-cache"),
        "npm_config_offline": "true",
    }
    return openclaw


def _isolated(*command):
    return [str(part) for part in (command if has_loopback_only() else (LOOPBACK_ONLY, *command))]
