"""What a user service runs, whichever system manages it. No I/O."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from doctor.config.environment import Environment

# Tells our units from one that the user wrote under the same name.
MARK = "Written by codex-doctor. Installing the service again replaces it."
# A gateway locks an address out after ten refusals in a minute, so a node takes its time.
RESTART_SECONDS = {"serve": 5, "node": 30}
VARIABLES_OPTION = "--service-variables"

_FOLDERS = ("CODEX_HOME", "CODEX_SQLITE_HOME")
_PLAIN = ("PATH", "LANG", "OPENCLAW_PROFILE")
_SETTINGS = re.compile(
    r"(?:OPENCLAW|OPENAI|CODEX_DOCTOR|SSL_CERT)_\w+|CODEX_(?:API_KEY|CA_CERTIFICATE)|(?i:\w+_proxy)"
)
# The service manager sets its own.
_OF_THE_LOGIN = re.compile(r"HOME|USER|LOGNAME|SHELL|TERM|(?:OLD)?PWD|SHLVL|_|XDG_RUNTIME_DIR")


class Service(NamedTuple):
    name: str
    argv: Sequence[str]
    folder: Path
    # Only those that cannot hold a secret, since other users may read a unit.
    variables: Mapping[str, str]
    log: Path
    restart_seconds: int


def service_name(command: str, environment: Environment) -> str:
    """One name for each state folder, so that profiles do not replace each other's service."""
    state = environment.state_dir
    own = re.fullmatch(r"\.(?:openclaw|clawdbot)(-[A-Za-z0-9_-]+)?", state.name)
    if own and state.parent == environment.user_home:
        return f"codex-doctor-{command}{own[1] or ''}"
    return f"codex-doctor-{command}-{hashlib.sha256(bytes(state)).hexdigest()[:8]}"


def unit_variables(environment: Environment) -> dict[str, str]:
    """The variables that lead the service to the same files and programs as the user's shell."""
    variables = {name: value for name in _PLAIN if (value := environment.get(name))}
    variables |= {
        name: str(environment.cwd / value) for name in _FOLDERS if (value := environment.get(name))
    }
    resolved = {
        "OPENCLAW_HOME": environment.home,
        "OPENCLAW_STATE_DIR": environment.state_dir,
        "OPENCLAW_CONFIG_PATH": environment.config_path,
    }
    return variables | {name: str(path) for name, path in resolved.items() if environment.get(name)}


def private_variables(environment: Environment, configs: Sequence[str]) -> dict[str, str]:
    """The other variables that are settings, or that one of the `configs` names.

    Some of them limit access, so a service that lacked them would be looser than the shell's.
    """
    named = {word for text in configs for word in re.findall(r"\w+", text)}
    public = unit_variables(environment)
    return {
        name: value
        for name, value in sorted(environment.variables.items())
        if (name in named or _SETTINGS.fullmatch(name))
        and not (name in public or _OF_THE_LOGIN.fullmatch(name))
    }
