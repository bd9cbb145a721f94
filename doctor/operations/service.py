"""Installs, shows and removes `serve` or `node` as a user service."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from doctor.config.environment import Environment
from doctor.config.load import load_or_empty
from doctor.documents.writing import files
from doctor.findings import CannotRun, Code, Finding, Location, Refusal, Severity
from doctor.runtime.client.route import TOKEN_VARIABLE
from doctor.runtime.live_settings import LiveSettings
from doctor.runtime.state_files import read_state, unusable, write_state
from doctor.services.definition import (
    MARK,
    RESTART_SECONDS,
    VARIABLES_OPTION,
    Service,
    private_variables,
    service_name,
    unit_variables,
)
from doctor.services.launchd import Launchd
from doctor.services.manager import Manager
from doctor.services.systemd import Systemd

UNIT_UNUSABLE = Code(
    "service.unit", Severity.ERROR, "The service's file cannot be written, or is not ours."
)
NOT_RUNNING = Code("service.not-running", Severity.ERROR, "The service is not running.")

SYSTEM = sys.platform
VARIABLES_VERSION = 1
# A port that is taken, or a token that is refused, ends the process within this time.
SETTLE_SECONDS = 3


class ServiceState(NamedTuple):
    name: str
    path: Path
    # None if it is not installed.
    unit: str | None
    # None if the manager could not be asked.
    running: bool | None
    log_command: str
    variables_file: Path
    variable_names: list[str]
    limit: str | None
    problem: Finding | None


class UserService:
    def __init__(self, command: str, environment: Environment) -> None:
        self._command = command
        self._environment = environment
        self._name = service_name(command, environment)
        kind = Launchd if SYSTEM == "darwin" else Systemd
        self._manager: Manager = kind(self._name, environment)
        self._variables_file = environment.doctor_dir / f"service-{command}.json"
        self._log = environment.doctor_dir / f"service-{command}.log"

    def install(
        self, options: Sequence[str], token: str | None, config: Path | None
    ) -> ServiceState:
        """Write the unit and start it. `options` must hold no secret and no relative path."""
        environment, home = self._environment, self._environment.user_home
        self._read_unit()
        public = unit_variables(environment)
        private = private_variables(environment, _config_texts(config, environment))
        private |= {TOKEN_VARIABLE: token} if token else {}
        # Invalid settings stop us here, where the user sees the finding.
        LiveSettings(config, Environment({"HOME": str(home), **public, **private}, home)).current()
        # -P keeps a folder named `doctor` in the home from standing in for us.
        program = [sys.executable, "-P", "-m", "doctor", self._command]
        argv = [*program, *options, f"{VARIABLES_OPTION}={self._variables_file}"]
        pause = RESTART_SECONDS[self._command]
        unit = self._manager.text(Service(self._name, argv, home, public, self._log, pause))
        write_state(self._variables_file, VARIABLES_VERSION, {"variables": private})
        with self._using_unit():
            self._manager.path.parent.mkdir(parents=True, exist_ok=True)
            files.replace(self._manager.path, unit.encode())
        try:
            self._manager.start()
        except Refusal as error:
            return self._state(None, error.finding)
        time.sleep(SETTLE_SECONDS)
        return self.show()

    def show(self) -> ServiceState:
        if self._read_unit() is None:
            hint = f"Run codex-doctor {self._command} --service install, with your usual options."
            return self._state(False, NOT_RUNNING.at(None, "No service is installed.", hint))
        try:
            if self._manager.is_running():
                return self._state(True, None)
        except Refusal as error:
            return self._state(None, error.finding)
        hint = f"Its log says why: {self._manager.log_command(self._log)}"
        return self._state(False, NOT_RUNNING.at(None, "The service is not running.", hint))

    def remove(self) -> ServiceState:
        """Stop the service and delete its files. Chats, pairings and the log stay."""
        problem = None
        if self._read_unit() is not None:
            try:
                self._manager.stop()
            except Refusal as error:
                problem = error.finding
        with self._using_unit():
            self._manager.path.unlink(missing_ok=True)
            self._variables_file.unlink(missing_ok=True)
        return self._state(None if problem else False, problem)

    def _state(self, running: bool | None, problem: Finding | None) -> ServiceState:
        saved = self._variables_file
        return ServiceState(
            self._name,
            self._manager.path,
            self._read_unit(),
            running,
            self._manager.log_command(self._log),
            saved,
            sorted(saved_variables(saved)) if saved.exists() else [],
            self._manager.limit() if running else None,
            problem,
        )

    def _read_unit(self) -> str | None:
        with self._using_unit():
            content = files.content_of(self._manager.path)
        if content is not None and MARK.encode() not in content:
            message = "codex-doctor did not write this file, so it leaves the service alone."
            where = Location(str(self._manager.path))
            raise Refusal(UNIT_UNUSABLE.at(where, message, "Move it away to install ours."))
        return None if content is None else content.decode(errors="replace")

    @contextmanager
    def _using_unit(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"The service's file cannot be used: {error.strerror}."
            raise CannotRun(UNIT_UNUSABLE.at(Location(str(self._manager.path)), message)) from None


def saved_variables(path: Path) -> dict[str, str]:
    """Read what `install` kept for the service. Without it, the service must not start."""
    hint = "Delete it, and install the service again."
    match read_state(path, VARIABLES_VERSION, hint):
        case {"variables": dict(saved)} if all(isinstance(each, str) for each in saved.values()):
            return saved
    raise unusable(path, "The service's variables are missing or damaged.", hint)


def _config_texts(config: Path | None, environment: Environment) -> list[str]:
    texts = [source.text for source in load_or_empty(config, environment).sources]
    codex_home = Path(environment.get("CODEX_HOME") or environment.user_home / ".codex")
    # It names the variable that holds a provider's key.
    with suppress(OSError):
        texts.append((codex_home / "config.toml").read_text("utf-8", "replace"))
    return texts
