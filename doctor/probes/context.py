"""Holds the config, settings and connections that the probes share."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from doctor.config.environment import Environment
from doctor.config.load import Config, load_source
from doctor.config.settings import Connection, Rejection, Settings
from doctor.config.variables import with_dotenv_files
from doctor.documents.source import SourceFile
from doctor.findings import Refusal
from doctor.probes.config_syntax import check_codex_config
from doctor.probes.native import find_native
from doctor.runtime.app_server.pool import Pool, home_connection
from doctor.runtime.live_settings import valid_settings

NEEDS_RUNTIME = "a socket needs codex-doctor's 'runtime' extra"


def empty_config(environment: Environment) -> Config:
    """An empty config, to probe the defaults with."""
    source = SourceFile(Path("openclaw.json"), "{}\n", exists=False)
    return load_source(source, with_dotenv_files(environment)).configs[0]


@dataclass(eq=False, repr=False)
class Context:
    """The shared state of one examination. Leaving `async with` ends the servers it started."""

    config: Config
    # The process's own variables, which children inherit.
    environment: Environment
    # The most that one probe waits.
    seconds: float
    # The user's config could not be read, and `config` is empty.
    config_unreadable: bool = False
    # A running gateway's pool, which saves starting a second Codex.
    shared_pool: Pool | None = None
    # The ids of the probes that run.
    probes: Collection[str] = ()

    async def __aenter__(self) -> Self:
        self.own_pool = Pool(lambda: self._valid_settings, self.environment.variables)
        self.pool = self.shared_pool or self.own_pool
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.own_pool.close()

    @cached_property
    def settings(self) -> Settings | str:
        """The settings, or why no connection may be made from them."""
        try:
            if not self.config_unreadable:
                settings = self._valid_settings
                return settings if settings.plugin_active else "the codex plugin is off"
        except Refusal:
            pass
        return "the config has errors"

    @cached_property
    def supervision(self) -> Connection | str:
        """Supervision's connection, or the reason not to try it."""
        if isinstance(self.settings, str):
            return self.settings
        connection = self.settings.supervision
        if isinstance(connection, Rejection):
            return "the config has errors"
        return self.usable(connection)

    def connection_to(self, home: Path) -> Connection | str:
        """The connection that uses a Codex home on this machine, or why none is tried."""
        if isinstance(settings := self.settings, str):
            return settings
        extra = (home_connection(settings, each) for each in settings.catalog_homes)
        for connection in (settings.supervision, settings.harness, *extra):
            if isinstance(connection, Connection) and connection.codex_home == home:
                return self.usable(connection)
        return "no connection uses this home"

    def usable(self, connection: Connection) -> Connection | str:
        """The connection as it can be made here, or the reason not to try it."""
        if connection.transport != "stdio":
            return connection if find_spec("aiohttp") else NEEDS_RUNTIME
        # Starting Codex would create the home, or try defaults that the user did not choose.
        if not (connection.codex_home and connection.codex_home.is_dir()):
            return "there is no Codex home"
        if check_codex_config(connection.codex_home):
            return "config.toml is broken"
        if connection.command or find_spec("codex_cli_bin"):
            return connection
        native = find_native(self.environment)
        return replace(connection, command=str(native)) if native else "there is no Codex to start"

    @cached_property
    def _valid_settings(self) -> Settings:
        return valid_settings(self.config)
