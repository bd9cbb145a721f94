"""The gateway's stored token, and how commands find a gateway that is running.

A running gateway holds a lock on its record. A record that nobody holds is a crash's leftover, and
its port may be anyone's by now, so the token is never sent there.
"""

import hmac
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from doctor.config.environment import Environment
from doctor.encoding import encode
from doctor.runtime.state_files import create_state, damaged, read_state, staged
from doctor.system import lock_file

VERSION = 1


class RunningGateway(NamedTuple):
    url: str
    token: str
    # What decides whose sessions it serves. A command that differs here must not use it.
    serves: list[str]


def token_path(environment: Environment) -> Path:
    return environment.doctor_dir / "gateway-token.json"


def stored_token(environment: Environment) -> str:
    """The gateway's token, generated on first use."""
    path = token_path(environment)
    if not path.exists():
        create_state(path, VERSION, {"token": secrets.token_urlsafe(32)})
    token = (read_state(path, VERSION) or {}).get("token")
    if not (isinstance(token, str) and token):
        raise damaged(path)
    return token


def join_token(token: str) -> str:
    """Lets a node ask to be paired, and nothing else. The gateway's token cannot be had from it."""
    digest = hmac.new(encode(token, exact=True), b"node join token 1", "sha256")
    return f"join-{digest.hexdigest()[:40]}"


def sessions_served(config: Path | None, environment: Environment) -> list[str]:
    codex_home = environment.get("CODEX_HOME") or environment.user_home / ".codex"
    return [os.path.realpath(path) for path in (config or environment.config_path, codex_home)]


@contextmanager
def announced(gateway: RunningGateway, environment: Environment) -> Iterator[None]:
    for leftover in _records(environment):
        if not _is_held(leftover):
            leftover.unlink(missing_ok=True)
    path = environment.doctor_dir / f"gateway-running-{secrets.token_hex(6)}.json"
    with ExitStack() as stack:
        with staged(path, VERSION, gateway._asdict()) as file:
            lock_file(stack.enter_context(Path(file.name).open()).fileno())
            Path(file.name).replace(path)
        stack.callback(path.unlink, missing_ok=True)
        yield


def running_gateways(environment: Environment) -> Iterator[RunningGateway]:
    for path in filter(_is_held, _records(environment)):
        match read_state(path, VERSION):
            case {"url": str(url), "token": str(token), "serves": list(serves)}:
                yield RunningGateway(url, token, serves)


def our_gateway(config: Path | None, environment: Environment) -> RunningGateway | None:
    """The running gateway that serves the sessions that a command would, if there is one."""
    served = sessions_served(config, environment)
    return next((each for each in running_gateways(environment) if each.serves == served), None)


def _records(environment: Environment) -> list[Path]:
    return sorted(environment.doctor_dir.glob("gateway-running-*.json"))


def _is_held(path: Path) -> bool:
    try:
        with path.open() as file:
            lock_file(file.fileno(), shared=True, wait=False)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
