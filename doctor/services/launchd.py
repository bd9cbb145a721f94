"""A user service under launchd."""

import os
import plistlib
import shlex
import time
from pathlib import Path

from doctor.config.environment import Environment
from doctor.findings import Refusal
from doctor.services.definition import MARK, Service
from doctor.services.manager import MANAGER_FAILED, run_manager

# launchctl's exit codes that are answers, not failures.
_NO_SUCH_PROCESS, _IN_PROGRESS, _NO_SUCH_SERVICE = 3, 36, 113
# launchd kills a service that has not ended 20 seconds after it was asked to.
_UNLOAD_SECONDS = 30


class Launchd:
    def __init__(self, name: str, environment: Environment) -> None:
        self._domain = f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{name}"
        self.path = environment.user_home / "Library" / "LaunchAgents" / f"{name}.plist"

    def text(self, service: Service) -> str:
        job = {
            "Label": service.name,
            "ProgramArguments": list(service.argv),
            "WorkingDirectory": str(service.folder),
            "EnvironmentVariables": dict(service.variables),
            "RunAtLoad": True,
            "KeepAlive": True,
            "ThrottleInterval": service.restart_seconds,
            # Otherwise macOS throttles the commands that a chat runs.
            "ProcessType": "Interactive",
            "StandardOutPath": str(service.log),
            "StandardErrorPath": str(service.log),
        }
        return f"{plistlib.dumps(job, sort_keys=False).decode()}<!-- {MARK} -->\n"

    def start(self) -> None:
        self.stop()
        run_manager("launchctl", "enable", self._target)
        run_manager("launchctl", "bootstrap", self._domain, str(self.path))

    def stop(self) -> None:
        accepted = (0, _NO_SUCH_PROCESS, _IN_PROGRESS, _NO_SUCH_SERVICE)
        run_manager("launchctl", "bootout", self._target, accepted=accepted)
        # That returns before the service is gone, and until then loading it again fails.
        deadline = time.monotonic() + _UNLOAD_SECONDS
        while self._description():
            if time.monotonic() > deadline:
                raise Refusal(MANAGER_FAILED.at(None, "launchd has not unloaded the service."))
            time.sleep(0.2)

    def is_running(self) -> bool:
        return "\n\tstate = running\n" in self._description()

    def log_command(self, log: Path) -> str:
        return shlex.join(["tail", "-f", str(log)])

    def limit(self) -> str | None:
        return "It runs while you are logged in."

    def _description(self) -> str:
        """Empty if the service is not loaded."""
        return run_manager("launchctl", "print", self._target, accepted=(0, _NO_SUCH_SERVICE))
