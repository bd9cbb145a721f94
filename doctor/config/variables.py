"""Collects variables from `.env` files and the config, and substitutes `${VAR}`."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from doctor.config.dotenv import parse_dotenv
from doctor.config.environment import Environment
from doctor.config.tree import Setting

_MAX_DOTENV_BYTES = 1024 * 1024
_REFERENCE = re.compile(r"\$(\$?)\{([A-Z_][A-Z0-9_]*)\}")
_SECRET_SHORTHAND = re.compile(r"\$([A-Z][A-Z0-9_]{0,127})|\$\{(\w+)\}")
# A config or a checked-out project must not steer which code is loaded or where traffic goes.
_STEERS_PROCESSES = re.compile(
    r"(?:LD|DYLD|BASH|GIT|NODE|NPM_CONFIG|PYTHON|PERL|RUBY|SSL|XDG)(?:_\w*|[A-Z5]*(?:PATH|OPT|LIB))"
    r"|\w*_PROXY|PATH|HOME|SHELL|ENV|IFS|PYTHON\w*|OPENCLAW_(?:INCLUDE_ROOTS|CONFIG_READONLY)",
    re.I,
)
_NOT_FROM_PROJECTS = re.compile(
    r"(?:OPENCLAW|CLAWHUB|CLOUDSDK|AWS|HOMEBREW)_\w*|\w*(?:_API_KEYS?|_OAUTH_TOKEN|DANGEROUSLY)\w*"
    r"|\w*_(?:API_HOST|API_URL|BASE_URL|ENDPOINT|HOMESERVER)|(?:GH|GITHUB|HF)_TOKEN|CODEX_HOME",
    re.I,
)


def with_dotenv_files(environment: Environment) -> Environment:
    """Add the `.env` files that OpenClaw loads. The first source to set a variable wins."""
    usual_state = environment.state_dir == environment.home / ".openclaw"
    files: list[tuple[Path, Callable[[str], bool]]] = [
        (environment.cwd / ".env", _is_safe_from_a_project),
        (environment.state_dir / ".env", bool),
    ]
    if usual_state or not environment.get("OPENCLAW_STATE_DIR"):
        files.append((environment.home / ".config/openclaw/gateway.env", bool))
    merged, unread = dict(environment.variables), {}
    for path, accepts in files:
        # `.env` is often a virtualenv.
        if not os.path.isfile(path):  # noqa: PTH113
            continue
        if not os.access(path, os.R_OK):
            unread[path] = "this user may not read it"
        elif path.stat().st_size > _MAX_DOTENV_BYTES:
            unread[path] = f"it is over the {_MAX_DOTENV_BYTES >> 20} MiB that OpenClaw reads"
        else:
            assigned = parse_dotenv(path.read_text("utf-8-sig", errors="replace"))
            merged = {name: value for name, value in assigned.items() if accepts(name)} | merged
    return Environment(merged, environment.cwd, tuple(unread.items()))


def with_config_env(variables: Mapping[str, str], root: Setting) -> Mapping[str, str]:
    """Add the config's own `env`, which fills only what is still unset or blank."""
    section = root / "env"
    own = {
        setting.key.strip(): value
        for setting in (*(section / "vars").members, *section.members)
        if setting.text
        and not references(value := setting.written)
        and not _STEERS_PROCESSES.fullmatch(setting.key.strip())
        and not variables.get(setting.key.strip(), "").strip()
    }
    return {**variables, **own} if own else variables


def references(text: str) -> list[str]:
    return [name for escape, name in _REFERENCE.findall(text) if not escape]


def secret_variable(setting: Setting) -> str | None:
    """The variable that a secret names, as `$NAME` or as a `${NAME}` that was not filled in."""
    match = _SECRET_SHORTHAND.fullmatch(setting.text or "")
    return match[1] or match[2] if match else None


def substitute(root: Setting, variables: Mapping[str, str]) -> list[tuple[Setting, str]]:
    """Fill in every string. Returns the references that are unset, and so stay as written."""
    unset: list[tuple[Setting, str]] = []

    def fill(match: re.Match[str]) -> str:
        return match[0][1:] if match[1] else variables.get(match[2]) or match[0]

    for setting in root.walk():
        written = setting.bodies[-1].scalar
        if isinstance(written, str) and "${" in written:
            setting.substituted = _REFERENCE.sub(fill, written)
            names = dict.fromkeys(references(written))
            unset += [(setting, name) for name in names if not variables.get(name)]
    return unset


def _is_safe_from_a_project(name: str) -> bool:
    return not (_STEERS_PROCESSES.fullmatch(name) or _NOT_FROM_PROJECTS.fullmatch(name))
