"""The settings in effect for the runtime, following the config as it changes."""

from pathlib import Path

from doctor.config.connections import explicit_policy, resolve_connection
from doctor.config.endpoints import resolve_endpoints
from doctor.config.environment import Environment
from doctor.config.homes import catalog_homes
from doctor.config.limits import exec_needs_approval, unenforceable
from doctor.config.load import Config, load_or_empty
from doctor.config.settings import Settings
from doctor.config.variables import with_dotenv_files
from doctor.findings import Refusal, Severity
from doctor.runtime.state_files import stamp


class LiveSettings:
    def __init__(self, path: Path | None, environment: Environment) -> None:
        self.path = path
        self.environment = environment
        self._settings: Settings | None = None
        self._stamps: dict[Path, tuple[int, ...] | None] = {}

    def current(self) -> Settings:
        """The settings in effect. Raises DoctorError while the config is unreadable or invalid."""
        if self._settings is None or any(stamp(p) != seen for p, seen in self._stamps.items()):
            self._settings = None
            self._settings = self._read()
        return self._settings

    def _read(self) -> Settings:
        # Files are stamped before they are read, so a change in between is seen next time.
        stamps = {path: stamp(path) for path in self._stamps}
        root = self.path or self.environment.config_path
        stamps[root] = stamp(root)
        loaded = load_or_empty(self.path, with_dotenv_files(self.environment))
        self._stamps = {source.path: stamps.get(source.path) for source in loaded.sources}
        return valid_settings(loaded.configs[0])


def valid_settings(config: Config) -> Settings:
    # Without any settings there is nothing to validate, and jsonschema is slow to import.
    if config.plugins.section:
        from doctor.checks.schema import check_canonical

        for finding in check_canonical(config):
            if finding.severity is Severity.ERROR:
                raise Refusal(finding)
    return settings_of(config)


def settings_of(config: Config) -> Settings:
    plugins = config.plugins
    approval_policy, sandbox = explicit_policy(config)
    secrets = config.root / "secrets"
    tier = (plugins.app_server / "serviceTier").text
    excluded = (plugins.settings / "codexDynamicToolsExclude").items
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
        service_tier="priority" if tier == "fast" else tier,
        excluded_tools=frozenset(item.text.lower() for item in excluded if item.text),
        exec_needs_approval=exec_needs_approval(config),
        unenforceable=tuple(setting.name for setting in unenforceable(config)),
    )
