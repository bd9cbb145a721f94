"""`${VAR}`: where values come from, and filling them in."""

import os
import re
from collections.abc import Callable, Mapping
from io import StringIO
from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.tree import Setting

_REFERENCE = re.compile(r"\$(\$?)\{([A-Z_][A-Z0-9_]*)\}")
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
    layers = [
        environment.variables,
        _dotenv(environment.cwd / ".env", _is_safe_from_a_project),
        _dotenv(environment.state_dir / ".env"),
    ]
    if usual_state or not environment.get("OPENCLAW_STATE_DIR"):
        layers.append(_dotenv(environment.home / ".config/openclaw/gateway.env"))
    merged = {name: value for layer in reversed(layers) for name, value in layer.items()}
    return Environment(merged, environment.cwd)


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


def _dotenv(path: Path, accepts: Callable[[str], bool] = bool) -> dict[str, str]:
    # OpenClaw passes over a file that it may not read, and `.env` is often a virtualenv.
    if not (os.access(path, os.R_OK) and path.is_file()):
        return {}
    from dotenv.parser import parse_stream

    text = path.read_text("utf-8-sig", errors="replace")
    bindings = parse_stream(StringIO(text))
    return {b.key: b.value for b in bindings if b.key and b.value is not None and accepts(b.key)}
