"""What the probes that talk to Codex share."""

from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from doctor.config.environment import Environment
from doctor.config.live import valid_settings
from doctor.config.load import Config, load_source
from doctor.config.settings import Connection, Rejection, Settings
from doctor.config.variables import with_dotenv_files
from doctor.documents.source import SourceFile
from doctor.findings import Refusal
from doctor.probes.codex_config import check_codex_config
from doctor.probes.native import find_native
from doctor.runtime.app_server.pool import Pool

NEEDS_RUNTIME = "a socket needs codex-doctor's 'runtime' extra"


def stand_in(environment: Environment) -> Config:
    """A config that says nothing."""
    source = SourceFile(Path("openclaw.json"), "{}\n", exists=False)
    return load_source(source, with_dotenv_files(environment)).configs[0]


@dataclass(eq=False, repr=False)
class Site:
    """Use with `async with`, which ends the servers that the probes started."""

    config: Config
    # The process's own variables, which children inherit.
    environment: Environment
    # The most that one probe waits.
    seconds: float
    # The user's config could not be read, and `config` is an empty stand-in.
    is_unread: bool = False
    # A running gateway's, to spare a second Codex.
    lent_pool: Pool | None = None

    async def __aenter__(self) -> Self:
        self.pool = self.lent_pool or Pool(lambda: self._valid_settings, self.environment.variables)
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        if not self.lent_pool:
            await self.pool.close()

    @cached_property
    def settings(self) -> Settings | str:
        """The settings, or why no connection may be made from them."""
        try:
            if not self.is_unread:
                settings = self._valid_settings
                return settings if settings.plugin_active else "the codex plugin is off"
        except Refusal:
            pass
        return "the config has errors"

    @cached_property
    def supervision(self) -> Connection | str:
        """Supervision's connection, or why it is better not tried."""
        if isinstance(self.settings, str):
            return self.settings
        connection = self.settings.supervision
        if isinstance(connection, Rejection):
            return "the config has errors"
        return self.approach(connection)

    def approach(self, connection: Connection) -> Connection | str:
        """The connection as it can be made here, or why it is better not tried."""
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
