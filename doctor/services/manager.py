"""What we need of a service manager, and running its command."""

import subprocess
from pathlib import Path
from typing import Protocol

from doctor.findings import Code, Refusal, Severity
from doctor.services.definition import Service

MANAGER_FAILED = Code(
    "service.manager", Severity.ERROR, "systemd or launchd is missing, or refused the request."
)
_TIMEOUT_SECONDS = 120


class Manager(Protocol):
    """The manager of one service. Methods that ask the system raise Refusal if it fails."""

    @property
    def path(self) -> Path: ...

    def text(self, service: Service) -> str: ...

    def start(self) -> None:
        """Start it anew, and at every login."""

    def stop(self) -> None:
        """Stop it, and start it no more."""

    def is_running(self) -> bool: ...

    def log_command(self, log: Path) -> str: ...

    def limit(self) -> str | None:
        """When it will not be running, and what changes that."""


def run_manager(*command: str, accepted: tuple[int, ...] = (0,)) -> str:
    """Run the command and return its output. `accepted` are the exit codes that are answers."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except OSError as error:
        cause = str(error.strerror)
    except subprocess.TimeoutExpired:
        cause = f"no answer within {_TIMEOUT_SECONDS} seconds"
    else:
        if done.returncode in accepted:
            return done.stdout
        cause = " ".join(done.stderr.split()).rstrip(".") or f"exit code {done.returncode}"
    raise Refusal(MANAGER_FAILED.at(None, f"{command[0]} failed: {cause}."))
