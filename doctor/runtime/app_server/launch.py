"""What a managed Codex is started with."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from doctor.config.settings import Connection
from doctor.runtime.app_server.errors import CommandMissing, HomeMissing, NotOnStdio

# With these, a command that Codex runs could act as the operator and approve itself.
_OPERATOR_CREDENTIALS = (
    "CODEX_DOCTOR_TOKEN",
    "OPENCLAW_GATEWAY_TOKEN",
    "OPENCLAW_GATEWAY_PASSWORD",
)


def managed_binary() -> Path:
    """The Codex that the `runtime` extra installs."""
    try:
        from codex_cli_bin import bundled_codex_path  # type: ignore[import-untyped]

        return Path(bundled_codex_path())
    except (ImportError, FileNotFoundError) as error:
        raise CommandMissing("The managed Codex is not installed.", detail=str(error)) from None


def command_line(connection: Connection) -> list[str]:
    # Such a Codex would neither answer nor exit, and a child that never answered is not signalled.
    if listens_elsewhere(connection.args):
        raise NotOnStdio()
    return [connection.command or str(managed_binary()), *connection.args]


def listens_elsewhere(args: Sequence[str]) -> bool:
    """Whether Codex's arguments turn it away from stdio. A wrapper's own are not judged."""
    own = args[args.index("app-server") :] if "app-server" in args else ()
    words = [word for argument in own for word in argument.split("=", 1)]
    return any(flag == "--listen" and url != "stdio://" for flag, url in pairwise(words))


def child_environment(connection: Connection, environ: Mapping[str, str]) -> dict[str, str]:
    """Our own process's variables, never those that OpenClaw's `.env` files and config add."""
    cleared = {*(name.strip() for name in connection.clear_env), *_OPERATOR_CREDENTIALS}
    child = {name: value for name, value in environ.items() if name not in cleared}
    if connection.codex_home:
        child["CODEX_HOME"] = str(connection.codex_home)
    return child


def prepare_home(connection: Connection, environ: Mapping[str, str]) -> None:
    """Create an agent's home, or the default one as Codex would. Any other may be a typo."""
    home = connection.codex_home
    if home is None or home.is_dir():
        return
    default = Path(environ.get("HOME") or Path.home(), ".codex")
    if connection.home_scope != "agent" and home != default:
        raise HomeMissing(detail=str(home))
    for folder in reversed([folder for folder in (home, *home.parents) if not folder.exists()]):
        folder.mkdir(mode=0o700, exist_ok=True)
