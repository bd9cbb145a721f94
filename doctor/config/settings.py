"""The `codex` plugin's settings in effect, as typed values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

Transport = Literal["stdio", "unix", "websocket"]
HomeScope = Literal["agent", "user"]

DEFAULT_ARGS = ("app-server", "--listen", "stdio://")


class SecretRef(NamedTuple):
    """A secret held by one of the providers under the config's `secrets`."""

    source: str
    provider: str
    id: str


@dataclass(frozen=True)
class Connection:
    """How to reach one Codex App Server. Equal connections can share a client."""

    transport: Transport
    # None for a WebSocket endpoint, whose home is the server's own business.
    home_scope: HomeScope | None
    # None for WebSocket, where no local folder is involved.
    codex_home: Path | None
    # None stands for the managed Codex binary.
    command: str | None = field(default=None, repr=False)
    args: tuple[str, ...] = field(default=DEFAULT_ARGS, repr=False)
    cwd: str | None = None
    url: str | None = field(default=None, repr=False)
    auth_token: str | SecretRef | None = field(default=None, repr=False)
    headers: tuple[tuple[str, str | SecretRef], ...] = field(default=(), repr=False)
    clear_env: tuple[str, ...] = ()
    request_timeout: float = 60.0


class Rejection(NamedTuple):
    """Why the settings describe no usable connection, such as `unix-needs-user-scope`."""

    reason: str


class Endpoint(NamedTuple):
    """An App Server that the agent tools can see."""

    id: str
    label: str | None
    connection: Connection | Rejection


class CatalogHome(NamedTuple):
    """An extra Codex home from `sessionCatalog.homes`."""

    path: Path
    label: str | None


@dataclass(frozen=True)
class Settings:
    plugin_active: bool
    # Each of these four is false whenever a switch above it is off.
    catalog: bool
    tools: bool
    allow_raw_transcripts: bool
    allow_write_controls: bool
    harness: Connection | Rejection
    supervision: Connection | Rejection
    endpoints: tuple[Endpoint, ...] | Rejection
    catalog_homes: tuple[CatalogHome, ...]
    # None unless set explicitly, directly or through `appServer.mode`.
    approval_policy: str | None
    sandbox: str | None
    workspace_dir: str | None
    # The config's `secrets` section and every variable in scope, for resolving SecretRefs.
    secrets: Mapping[str, Any] = field(repr=False)
    variables: Mapping[str, str] = field(repr=False)
    service_tier: str | None = None
    excluded_tools: frozenset[str] = frozenset()
    # Whether `tools.exec` rules out running commands unguarded.
    exec_needs_approval: bool = False
    # The names of settings that limit access in a way that a chat cannot.
    unenforceable: tuple[str, ...] = ()
