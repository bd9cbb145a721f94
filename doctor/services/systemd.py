"""A user service under systemd."""

import os
import re
from contextlib import suppress
from pathlib import Path

from doctor.config.environment import Environment
from doctor.findings import Refusal
from doctor.services.definition import MARK, Service
from doctor.services.manager import run_manager


class Systemd:
    def __init__(self, name: str, environment: Environment) -> None:
        self._unit = f"{name}.service"
        settings = environment.get("XDG_CONFIG_HOME") or environment.user_home / ".config"
        self.path = Path(settings, "systemd", "user", self._unit)

    def text(self, service: Service) -> str:
        program, *arguments = service.argv
        # systemd expands variables in the arguments, and not in the program's path.
        words = [program, *(word.replace("$", "$$") for word in arguments)]
        lines = [
            f"# {MARK}",
            "[Unit]",
            f"Description={service.name}",
            "StartLimitIntervalSec=0",
            "",
            "[Service]",
            "Type=exec",
            f"ExecStart={' '.join(map(_quoted, words))}",
            "WorkingDirectory=~",
            *(f"Environment={_quoted('='.join(each))}" for each in service.variables.items()),
            "Restart=always",
            f"RestartSec={service.restart_seconds}",
            "# It stops Codex itself. One killed while it indexes locks its home for 15 minutes.",
            "KillMode=process",
            "OOMPolicy=continue",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "\n".join(lines) + "\n"

    def start(self) -> None:
        run_manager("systemctl", "--user", "daemon-reload")
        run_manager("systemctl", "--user", "enable", self._unit)
        run_manager("systemctl", "--user", "restart", self._unit)

    def stop(self) -> None:
        run_manager("systemctl", "--user", "disable", "--now", self._unit)

    def is_running(self) -> bool:
        shown = run_manager("systemctl", "--user", "show", "--property=SubState", self._unit)
        return shown.strip() == "SubState=running"

    def log_command(self, log: Path) -> str:
        return f"journalctl --user --unit {self._unit}"

    def limit(self) -> str | None:
        with suppress(Refusal):
            if "=yes" in run_manager("loginctl", "show-user", str(os.getuid()), "-pLinger"):
                return None
        return "It runs while you are logged in. To keep it up always: loginctl enable-linger"


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w/.:=@+,-]+", word, re.ASCII):
        return word
    escaped = re.sub(r'[\x00-\x1f\x7f"\\]', lambda match: f"\\x{ord(match[0]):02x}", word)
    return f'"{escaped.replace("%", "%%")}"'
