"""All static checks, in the order in which they run."""

from collections.abc import Callable, Iterator

from doctor.checks import connections, endpoints, legacy, switches, values
from doctor.config import discards, validation
from doctor.config.load import Config, ConfigFile
from doctor.config.schemas import Schema
from doctor.findings import Code, Finding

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
    switches.check_runtime_choices,
    switches.check_policies,
    values.check_duplicate_keys,
    values.check_variables,
    values.check_secret_references,
)
CODES: tuple[Code, ...] = (
    *(
        value
        for module in (legacy, validation, discards, connections, endpoints, switches, values)
        for value in vars(module).values()
        if isinstance(value, Code)
    ),
    *(fault.code for fault in connections.FAULTS.values()),
)


def check_config(config: Config, target: Schema | None = None) -> list[Finding]:
    """Findings in the order of their places. `target` stands in for our settings schema."""
    found = [*validation.check_schema(config, target)]
    found += (finding for check in CHECKS for finding in check(config))
    order = {document.file.name: number for number, document in enumerate(config.documents)}

    def place(finding: Finding) -> tuple[int, int, int]:
        source, line, column, *_ = finding.location
        return order.get(source or "", 0), line or 0, column or 0

    return sorted(found, key=place)


def check_file(loaded: ConfigFile, target: Schema | None = None) -> list[Finding]:
    return [finding for config in loaded.configs for finding in check_config(config, target)]
