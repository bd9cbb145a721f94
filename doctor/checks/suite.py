"""All static checks, in the order in which they run."""

from collections.abc import Callable, Iterator

from doctor.checks import chats, connections, endpoints, legacy, models, schema, switches, values
from doctor.checks.outdated import check_outdated
from doctor.config import discards
from doctor.config.load import Config, ConfigFile
from doctor.config.schemas import Schema
from doctor.findings import Code, Finding, Severity
from doctor.migrate.notes import NOT_REPAIRABLE, OUTDATED, RETIRED_KEY, RETIRED_VALUE

Check = Callable[[Config], Iterator[Finding]]

CHECKS: tuple[Check, ...] = (
    legacy.check_legacy_entry,
    legacy.check_legacy_references,
    legacy.check_default_endpoint,
    discards.check_discards,
    connections.check_connections,
    connections.check_user_home,
    endpoints.check_endpoints,
    switches.check_plugin_loads,
    models.check_plugin_is_on,
    models.check_exec_mode,
    models.check_params,
    models.check_compaction,
    models.check_retired_models,
    models.check_auth_profiles,
    switches.check_policies,
    chats.check_chat_settings,
    values.check_duplicate_keys,
    values.check_variables,
    values.check_secret_references,
)
_MODULES = (legacy, schema, discards, connections, endpoints, switches, models, values, chats)
CODES: tuple[Code, ...] = (
    *(value for module in _MODULES for value in vars(module).values() if isinstance(value, Code)),
    RETIRED_KEY,
    RETIRED_VALUE,
    OUTDATED,
    NOT_REPAIRABLE,
    *(fault.code for fault in connections.FAULTS.values()),
)


def check_config(config: Config, target: Schema | None = None) -> list[Finding]:
    """Findings in the order of their places. `target` stands in for our settings schema."""
    found = list(check_outdated(config))
    # A retired setting breaks the schema too, and its own finding says more.
    explained = {each.location.path for each in found if each.severity is Severity.ERROR}
    found += (f for f in schema.check_schema(config, target) if f.location.path not in explained)
    found += (finding for check in CHECKS for finding in check(config))
    order = {document.file.name: number for number, document in enumerate(config.documents)}

    def place(finding: Finding) -> tuple[int, int, int]:
        source, line, column, *_ = finding.location
        return order.get(source or "", 0), line or 0, column or 0

    return sorted(found, key=place)


def check_file(loaded: ConfigFile, target: Schema | None = None) -> list[Finding]:
    return [finding for config in loaded.configs for finding in check_config(config, target)]
