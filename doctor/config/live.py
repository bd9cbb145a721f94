"""The settings in effect for the runtime, following the config as it changes."""

from pathlib import Path

from doctor.config.connections import explicit_policy, resolve_connection
from doctor.config.endpoints import resolve_endpoints
from doctor.config.environment import Environment
from doctor.config.homes import catalog_homes
from doctor.config.load import Config, load_or_empty
from doctor.config.settings import Settings
from doctor.config.variables import with_dotenv_files
from doctor.findings import Refusal, Severity

_Stamp = tuple[int, int, int, int] | None


class LiveSettings:
    def __init__(self, path: Path | None, environment: Environment) -> None:
        self.path = path
        self.environment = environment
        self._settings: Settings | None = None
        self._stamps: dict[Path, _Stamp] = {}

    def current(self) -> Settings:
        """Raises DoctorError while the config is unreadable or invalid. Defaults never stand in."""
        if self._settings is None or any(_stamp(p) != stamp for p, stamp in self._stamps.items()):
            self._settings = None
            self._settings = self._read()
        return self._settings

    def _read(self) -> Settings:
        # Files are stamped before they are read, so a change in between is seen next time.
        stamps = {path: _stamp(path) for path in self._stamps}
        root = self.path or self.environment.config_path
        stamps[root] = _stamp(root)
        loaded = load_or_empty(self.path, with_dotenv_files(self.environment))
        self._stamps = {source.path: stamps.get(source.path) for source in loaded.sources}
        return valid_settings(loaded.configs[0])


def valid_settings(config: Config) -> Settings:
    # Without any settings there is nothing to validate, and jsonschema is slow to import.
    if config.plugins.section:
        from doctor.config.validation import check_canonical

        for finding in check_canonical(config):
            if finding.severity is Severity.ERROR:
                raise Refusal(finding)
    return settings_of(config)


def settings_of(config: Config) -> Settings:
    plugins = config.plugins
    approval_policy, sandbox = explicit_policy(config)
    secrets = config.root / "secrets"
    return Settings(
        plugin_active=plugins.active.on,
        catalog=plugins.catalog.on,
        tools=plugins.tools.on,
        allow_raw_transcripts=plugins.policy("allowRawTranscripts"),
        allow_write_controls=plugins.policy("allowWriteControls"),
        harness=resolve_connection(config, "harness"),
        supervision=resolve_connection(config, "supervision"),
        endpoints=resolve_endpoints(config),
        catalog_homes=catalog_homes(config),
        approval_policy=approval_policy,
        sandbox=sandbox,
        workspace_dir=(plugins.app_server / "defaultWorkspaceDir").text,
        secrets=secrets.value if secrets.kind == "object" else {},
        variables=config.environment.variables,
    )


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
