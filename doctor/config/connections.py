"""Resolves `appServer` into two connections: one for ordinary chats, one for supervision."""

import ipaddress
import re
from pathlib import PureWindowsPath
from typing import Literal
from urllib.parse import urlsplit

from doctor.config.homes import codex_home
from doctor.config.load import Config
from doctor.config.settings import (
    DEFAULT_ARGS,
    Connection,
    HomeScope,
    Rejection,
    SecretRef,
    Transport,
)
from doctor.config.tree import Setting
from doctor.config.variables import secret_variable

Purpose = Literal["harness", "supervision"]

_LAUNCHERS = {"node", "npm", "npx", "pnpm", "yarn"}
_ARGUMENT = re.compile(r"""(?:"[^"]*"?|'[^']*'?|[^\s"'])+""")


def resolve_connection(config: Config, purpose: Purpose) -> Connection | Rejection:
    connection = describe_connection(config, purpose)
    return next(map(Rejection, connection_faults(config, connection)), connection)


def describe_connection(config: Config, purpose: Purpose) -> Connection:
    """The connection that the settings describe, whether or not it can be made."""
    server, environment = config.plugins.app_server, config.environment
    transport = _transport(server)
    scope = home_scope(server, purpose)
    url = (server / "url").text or ("unix://" if transport == "unix" else None)
    command = (server / "command").text or environment.get("OPENCLAW_CODEX_APP_SERVER_BIN")
    timeout = (server / "requestTimeoutMs").value
    return Connection(
        transport,
        scope,
        None if transport == "websocket" else codex_home(config, scope),
        command=command,
        args=_arguments(server / "args", environment.get("OPENCLAW_CODEX_APP_SERVER_ARGS")),
        url=url,
        auth_token=secret_of(config, server / "authToken"),
        headers=tuple(
            (header.key.strip(), secret)
            for header in (server / "headers").members
            if header.key.strip() and (secret := secret_of(config, header))
        ),
        clear_env=tuple(item.text for item in (server / "clearEnv").items if item.text),
        request_timeout=timeout / 1000 if isinstance(timeout, int | float) else 60.0,
    )


def connection_faults(config: Config, connection: Connection) -> list[str]:
    """Why the connection is rejected, in the order in which the plugin checks."""
    server = config.plugins.app_server
    transport, scope, url = connection.transport, connection.home_scope, connection.url
    has_homes = (config.plugins.settings / "sessionCatalog" / "homes").items
    faults = {
        "approval-policy-retired": (server / "approvalPolicy").value == "untrusted",
        "catalog-homes-need-stdio": has_homes and transport != "stdio",
        "command-has-inline-args": _has_inline_arguments(connection.command or ""),
        "websocket-needs-url": transport == "websocket" and not url,
        "user-scope-needs-local-transport": transport == "websocket" and scope == "user",
        "unix-needs-user-scope": transport == "unix" and scope != "user",
        "unix-needs-unix-url": transport == "unix" and not str(url).startswith("unix://"),
        "remote-needs-auth": url and lacks_auth(connection),
    }
    return [reason for reason, found in faults.items() if found]


def home_scope(server: Setting, purpose: Purpose) -> HomeScope:
    explicit = (server / "homeScope").value
    if explicit in ("agent", "user"):
        return "user" if explicit == "user" else "agent"
    return "user" if purpose == "supervision" and _transport(server) != "websocket" else "agent"


def explicit_policy(config: Config) -> tuple[str | None, str | None]:
    """The approval policy and the sandbox, where the settings or their variables choose one."""

    def chosen(key: str, variable: str, allowed: tuple[str, ...]) -> str | None:
        from_shell = config.environment.get(f"OPENCLAW_CODEX_APP_SERVER_{variable}")
        values = ((config.plugins.app_server / key).text, from_shell)
        return next((value for value in values if value in allowed), None)

    mode = chosen("mode", "MODE", ("yolo", "guardian"))
    approval = chosen("approvalPolicy", "APPROVAL_POLICY", ("never", "on-request", "on-failure"))
    sandbox = chosen("sandbox", "SANDBOX", ("read-only", "workspace-write", "danger-full-access"))
    by_mode = {
        "yolo": ("never", "danger-full-access"),
        "guardian": ("on-request", "workspace-write"),
    }
    mode_approval, mode_sandbox = by_mode.get(mode or "", (None, None))
    approval = "on-request" if approval == "on-failure" else approval
    return approval or mode_approval, sandbox or mode_sandbox


def is_remote(connection: Connection) -> bool:
    return connection.transport == "websocket" and not _is_loopback(connection.url or "")


def lacks_auth(connection: Connection) -> bool:
    has_header = any(name.lower() == "authorization" for name, _ in connection.headers)
    return is_remote(connection) and not (connection.auth_token or has_header)


def _is_loopback(url: str) -> bool:
    try:
        parts = urlsplit(url)
        # JavaScript ends the host at a backslash and Python does not, so they would disagree.
        if parts.scheme not in ("ws", "wss") or "\\" in parts.netloc:
            return False
    except ValueError:
        return False
    return is_loopback_host(parts.hostname or "")


def is_loopback_host(host: str) -> bool:
    try:
        return host.rstrip(".") == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _transport(server: Setting) -> Transport:
    transport = (server / "transport").value
    return "websocket" if transport == "websocket" else "unix" if transport == "unix" else "stdio"


def secret_of(config: Config, setting: Setting) -> str | SecretRef | None:
    if setting.kind == "object":
        return SecretRef(*(str((setting / key).value) for key in SecretRef._fields))
    if variable := secret_variable(setting):
        provider = (config.root / "secrets" / "defaults" / "env").text or "default"
        return SecretRef("env", provider, variable)
    return setting.text


def _arguments(setting: Setting, from_shell: str | None) -> tuple[str, ...]:
    if setting.kind == "array":
        return tuple(item.text for item in setting.items if item.text) or DEFAULT_ARGS
    # Quotes group words, and a backslash is an ordinary character, as in a Windows path.
    words = _ARGUMENT.findall((setting.text if setting else from_shell) or "")
    return tuple(re.sub(r"""(["'])(.*?)(?:\1|$)""", r"\2", word) for word in words) or DEFAULT_ARGS


def _has_inline_arguments(command: str) -> bool:
    match = re.fullmatch(r'(?:"([^"]+)"\s*|(\S+)\s+)\S.*', command, re.S)
    if not match:
        return False
    name = PureWindowsPath(match[1] or match[2]).name.lower()
    return name.removesuffix(".exe").removesuffix(".cmd") in _LAUNCHERS
